use tokio::sync::{mpsc, oneshot};

type Handle<T> = mpsc::UnboundedSender<(T, oneshot::Sender<i64>)>;

async fn ask<T>(handle: &Handle<T>, request: T) -> i64 {
    let (reply, answer) = oneshot::channel();
    assert!(handle.send((request, reply)).is_ok());
    answer.await.unwrap()
}

fn account() -> Handle<i64> {
    let (handle, mut changes): (Handle<i64>, _) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        let mut balance = 1_000_000;
        while let Some((amount, reply)) = changes.recv().await {
            balance += amount;
            reply.send(amount).unwrap();
        }
        balance
    });
    handle
}

fn main() {
    peers::run(async {
        let (teller, mut transfers): (Handle<(usize, usize, i64)>, _) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let accounts: Vec<_> = (0..1000).map(|_| account()).collect();
            while let Some(((source, target, amount), reply)) = transfers.recv().await {
                let taken = -ask(&accounts[source], -amount).await;
                reply.send(ask(&accounts[target], taken).await).unwrap();
            }
        });
        let customer = |id: usize| {
            let teller = teller.clone();
            tokio::spawn(async move {
                let mut moved = 0;
                for step in 0..100_000 {
                    moved += ask(&teller, ((step * 7919 + id) % 1000, (step * 31 + id) % 1000, step as i64 % 10)).await;
                }
                moved
            })
        };
        let mut moved = 0;
        for run in (0..8).map(customer).collect::<Vec<_>>() {
            moved += run.await.unwrap();
        }
        println!("{moved}");
    });
}
