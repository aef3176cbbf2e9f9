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
        let (counter, mut last) = (counter(), 0);
        for step in 0..600_000 {
            counter.send(Message::Bump(step)).await.unwrap();
            last = total(&counter).await;
        }
        println!("{last}");
    });
}
