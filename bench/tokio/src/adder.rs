//! A task that answers each amount with the sum so far.

use tokio::sync::{mpsc, oneshot};

pub type Counter = mpsc::UnboundedSender<(u64, oneshot::Sender<u64>)>;

pub fn counter() -> Counter {
    let (handle, mut requests): (Counter, _) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        let mut sum = 0;
        while let Some((amount, reply)) = requests.recv().await {
            sum += amount;
            reply.send(sum).unwrap();
        }
    });
    handle
}

pub async fn add(counter: &Counter, amount: u64) -> u64 {
    let (reply, answer) = oneshot::channel();
    counter.send((amount, reply)).unwrap();
    answer.await.unwrap()
}
