use std::time::Duration;

fn main() {
    peers::run(async {
        let doze = |_| tokio::spawn(tokio::time::sleep(Duration::from_secs(3600)));
        let sleepers: Vec<_> = (0..peers::argument()).map(doze).collect();
        tokio::spawn(async {}).await.unwrap();
        println!("{}", sleepers.len());
    });
}
