//! What the Tokio peers share.

pub mod adder;
pub mod tally;

use tokio::runtime::Builder;

/// Runs `main` on the runtime that is fastest for `TOKIO_WORKER_THREADS`: with one, there is no work stealing, and
/// with more `main` is a task, so that its wake-ups stay on the workers.
pub fn run(main: impl Future<Output = ()> + Send + 'static) {
    if std::env::var("TOKIO_WORKER_THREADS").as_deref() == Ok("1") {
        Builder::new_current_thread().enable_all().build().unwrap().block_on(main);
    } else {
        let runtime = Builder::new_multi_thread().enable_all().build().unwrap();
        runtime.block_on(runtime.spawn(main)).unwrap();
    }
}

/// The program's argument.
pub fn argument() -> u64 {
    std::env::args().nth(1).unwrap().parse().unwrap()
}
