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

async fn add(counter: &Counter, amount: u64) -> u64 {
    let (reply, answer) = oneshot::channel();
    counter.send((amount, reply)).unwrap();
    answer.await.unwrap()
}

fn main() {
    peers::run(async {
        let (mut counters, mut total) = (Vec::new(), 0);
        for step in 0..peers::argument() {
            let counter = counter();
            total += add(&counter, step).await;
            counters.push(counter);
        }
        println!("{} {total}", counters.len());
    });
}
