//! A task that takes one-way amounts, and tells their total when it is asked.

use tokio::sync::{mpsc, oneshot};

pub enum Message {
    Bump(u64),
    Total(oneshot::Sender<u64>),
}

pub fn counter() -> mpsc::Sender<Message> {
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

pub async fn total(counter: &mpsc::Sender<Message>) -> u64 {
    let (reply, answer) = oneshot::channel();
    counter.send(Message::Total(reply)).await.unwrap();
    answer.await.unwrap()
}
