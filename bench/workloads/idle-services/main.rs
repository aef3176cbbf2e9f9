use peers::adder::{add, counter};

fn main() {
    peers::run(async {
        let (mut counters, mut total) = (Vec::new(), 0);
        for step in 0..peers::argument() {
            let counter = counter();
            total += add(&counter, step).await;
            counters.push(counter);
        }
        println!("{} {total}", counters.len());
    });
}
