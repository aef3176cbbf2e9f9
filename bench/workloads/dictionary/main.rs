use std::collections::HashMap;

use tokio::sync::{mpsc, oneshot};

fn main() {
    peers::run(async {
        let (dictionary, mut requests) = mpsc::unbounded_channel::<(u64, Option<u64>, oneshot::Sender<u64>)>();
        tokio::spawn(async move {
            let mut entries = HashMap::new();
            while let Some((key, value, reply)) = requests.recv().await {
                let written = value.inspect(|&value| _ = entries.insert(key, value));
                reply.send(written.or_else(|| entries.get(&key).copied()).unwrap_or(0)).unwrap();
            }
        });
        let client = |id: u64| {
            let dictionary = dictionary.clone();
            tokio::spawn(async move {
                let mut sum = 0;
                for step in 0..100_000 {
                    let (reply, answer) = oneshot::channel();
                    dictionary.send((step * 7919 % 1009 * 20 + id, (step % 10 == 0).then_some(step), reply)).unwrap();
                    sum += answer.await.unwrap();
                }
                sum
            })
        };
        let mut sum = 0;
        for run in (0..20).map(client).collect::<Vec<_>>() {
            sum += run.await.unwrap();
        }
        println!("{sum}");
    });
}
