use peers::adder::{add, counter};

fn main() {
    peers::run(async {
        let (counter, mut last) = (counter(), 0);
        for step in 0..1_000_000 {
            last = add(&counter, step).await;
        }
        println!("{last}");
    });
}
