use tokio::sync::{mpsc, oneshot};

type Counter = mpsc::UnboundedSender<(u64, oneshot::Sender<u64>)>;

fn counter() -> Counter {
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

async fn add(counter: Counter, amount: u64) -> u64 {
    let (reply, answer) = oneshot::channel();
    counter.send((amount, reply)).unwrap();
    // Dropping first lets the task end in the same turn.
    drop(counter);
    answer.await.unwrap()
}

fn main() {
    peers::run(async {
        let mut total = 0;
        for step in 0..1_000_000 {
            total += add(counter(), step).await;
        }
        println!("{total}");
    });
}
