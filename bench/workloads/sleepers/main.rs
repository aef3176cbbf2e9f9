use std::time::Duration;

async fn doze(delay: u64) -> u64 {
    for _ in 0..5 {
        tokio::time::sleep(Duration::from_millis(delay)).await;
    }
    delay
}

fn main() {
    peers::run(async {
        let sleepers: Vec<_> = (0..100_000).map(|index| tokio::spawn(doze(index % 20 + 1))).collect();
        let mut total = 0;
        for sleeper in sleepers {
            total += sleeper.await.unwrap();
        }
        println!("{total}");
    });
}
