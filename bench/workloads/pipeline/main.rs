use tokio::sync::mpsc;

type Item = (String, Vec<u64>);

fn main() {
    peers::run(async {
        let ((doubler, mut first), (sink, mut second)) = (mpsc::channel::<Item>(1024), mpsc::channel::<Item>(1024));
        tokio::spawn(async move {
            while let Some((label, values)) = first.recv().await {
                let doubled = values.iter().map(|value| value * 2).collect();
                sink.send(([&label, " doubled"].concat(), doubled)).await.unwrap();
            }
        });
        let total = tokio::spawn(async move {
            let mut sum = 0;
            while let Some((label, values)) = second.recv().await {
                sum += label.len() as u64 + values.iter().sum::<u64>();
            }
            sum
        });
        for item in 0..800_000 {
            doubler.send((format!("item {item}"), (item..item + 16).collect())).await.unwrap();
        }
        drop(doubler);
        println!("{}", total.await.unwrap());
    });
}
