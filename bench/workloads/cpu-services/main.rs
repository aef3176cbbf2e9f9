async fn steps(share: u64) -> u64 {
    let mut total = 0;
    for mut value in share * 150_000 + 1..=(share + 1) * 150_000 {
        while value != 1 {
            value = if value & 1 == 0 { value >> 1 } else { 3 * value + 1 };
            total += 1;
        }
    }
    total
}

fn main() {
    peers::run(async {
        let searches: Vec<_> = (0..8).map(|share| tokio::spawn(steps(share))).collect();
        let mut total = 0;
        for search in searches {
            total += search.await.unwrap();
        }
        println!("{total}");
    });
}
