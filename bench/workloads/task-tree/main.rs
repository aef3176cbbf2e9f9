use tokio::task::JoinHandle;

fn count(depth: u32) -> JoinHandle<u64> {
    tokio::spawn(async move {
        if depth == 0 {
            return 1;
        }
        let (left, right) = (count(depth - 1), count(depth - 1));
        left.await.unwrap() + right.await.unwrap() + 1
    })
}

fn main() {
    peers::run(async {
        println!("{}", count(19).await.unwrap());
    });
}
