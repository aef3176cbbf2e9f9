use peers::adder::{Counter, counter};
use tokio::sync::oneshot;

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
