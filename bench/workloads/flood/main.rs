use peers::tally::{Message, counter, total};
use tokio::sync::mpsc;

fn main() {
    peers::run(async {
        let (senders, counter) = (peers::argument(), counter());
        let each = 4_000_000 / senders;
        let flood = |counter: mpsc::Sender<Message>| async move {
            for step in 0..each {
                counter.send(Message::Bump(step)).await.unwrap();
            }
            each
        };
        let floods: Vec<_> = (0..senders).map(|_| tokio::spawn(flood(counter.clone()))).collect();
        let mut sent = 0;
        for flood in floods {
            sent += flood.await.unwrap();
        }
        println!("{sent} {}", total(&counter).await);
    });
}
