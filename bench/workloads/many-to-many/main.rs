use tokio::sync::mpsc;

enum Message {
    Ping(usize),
    Pong,
}

fn main() {
    peers::run(async {
        let (peers, mailboxes): (Vec<_>, Vec<_>) = (0..120).map(|_| mpsc::unbounded_channel()).unzip();
        let (referee, mut ends) = mpsc::unbounded_channel();
        for (id, mut mailbox) in mailboxes.into_iter().enumerate() {
            let (peers, referee) = (peers.clone(), referee.clone());
            tokio::spawn(async move {
                let (mut seed, mut left) = (id + 1, 20_000);
                while let Some(message) = mailbox.recv().await {
                    match message {
                        Message::Ping(sender) => peers[sender].send(Message::Pong).unwrap(),
                        Message::Pong if left == 0 => referee.send(seed).unwrap(),
                        Message::Pong => {
                            (seed, left) = (seed * 48271 % 2_147_483_647, left - 1);
                            peers[seed % 120].send(Message::Ping(id)).unwrap();
                        }
                    }
                }
            });
        }
        peers.iter().for_each(|peer| peer.send(Message::Pong).unwrap());
        let mut sum = 0;
        for _ in 0..120 {
            sum += ends.recv().await.unwrap();
        }
        println!("{sum}");
    });
}
