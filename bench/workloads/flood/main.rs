use tokio::sync::{mpsc, oneshot};

enum Message {
    Bump(u64),
    Total(oneshot::Sender<u64>),
}

fn counter() -> mpsc::Sender<Message> {
    let (handle, mut messages) = mpsc::channel(4096);
    tokio::spawn(async move {
        let (mut sum, mut batch) = (0, Vec::new());
        while messages.recv_many(&mut batch, 256).await > 0 {
            for message in batch.drain(..) {
                match message {
                    Message::Bump(amount) => sum += amount,
                    Message::Total(reply) => reply.send(sum).unwrap(),
                }
            }
        }
    });
    handle
}

async fn total(counter: &mpsc::Sender<Message>) -> u64 {
    let (reply, answer) = oneshot::channel();
    counter.send(Message::Total(reply)).await.unwrap();
    answer.await.unwrap()
}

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
