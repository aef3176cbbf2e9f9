use tokio::sync::mpsc;

fn main() {
    peers::run(async {
        let (links, inboxes): (Vec<_>, Vec<_>) = (0..503).map(|_| mpsc::unbounded_channel::<u64>()).unzip();
        let (done, mut last) = mpsc::unbounded_channel();
        for (index, mut inbox) in inboxes.into_iter().enumerate() {
            let (next, done) = (links[(index + 1) % links.len()].clone(), done.clone());
            tokio::spawn(async move {
                while let Some(hops) = inbox.recv().await {
                    match hops {
                        0 => done.send(index + 1).unwrap(),
                        _ => next.send(hops - 1).unwrap(),
                    }
                }
            });
        }
        links[0].send(1_500_000).unwrap();
        println!("{}", last.recv().await.unwrap());
    });
}
