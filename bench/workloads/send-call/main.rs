use peers::tally::{Message, counter, total};

fn main() {
    peers::run(async {
        let (counter, mut last) = (counter(), 0);
        for step in 0..600_000 {
            counter.send(Message::Bump(step)).await.unwrap();
            last = total(&counter).await;
        }
        println!("{last}");
    });
}
