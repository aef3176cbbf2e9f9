//! A runtime with a scheduler of its own: one queue, first in and first out, and a thread for each processor.
//!
//! ```sh
//! cargo build --release -p maxon-rt --example fifo_scheduler --features custom-start
//! maxon build server.maxon --runtime=target/release/examples/libfifo_scheduler.a
//! MAXON_SCHEDULER=fifo ./server
//! ```

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};

use maxon_rt::scheduler::{Backend, Caller, Host, Place, Processor, Scheduler, Setup, Turn};

/// The new scheduler, under the name that chooses it.
pub const FIFO: Backend = Backend { name: "fifo", create };

struct Fifo {
    host: &'static dyn Host,
    /// Until `run` gives each to a thread.
    processors: Mutex<Vec<Processor>>,
    state: Mutex<State>,
    queued: Condvar,
}

struct State {
    queue: VecDeque<Turn>,
    /// How many threads are not waiting for a turn.
    awake: usize,
}

fn create(setup: Setup) -> Box<dyn Scheduler> {
    let state = Mutex::new(State { queue: VecDeque::new(), awake: setup.processors.len() });
    Box::new(Fifo { host: setup.host, processors: Mutex::new(setup.processors), state, queued: Condvar::new() })
}

impl Fifo {
    fn work(&self, mut processor: Processor) -> ! {
        loop {
            let waiting = self.state.lock().unwrap().queue.pop_front();
            let turn = waiting.unwrap_or_else(|| self.idle(&mut processor));
            self.host.run(&mut processor, turn);
        }
    }

    fn idle(&self, processor: &mut Processor) -> Turn {
        self.host.flush(processor);
        let mut state = self.state.lock().unwrap();
        state.awake -= 1;
        loop {
            // The lock keeps other threads from starting a turn while the host looks for a deadlock.
            let is_quiet = state.awake == 0;
            if let Some(turn) = state.queue.pop_front().or_else(|| is_quiet.then(|| self.host.on_quiet())?) {
                state.awake += 1;
                return turn;
            }
            state = self.queued.wait(state).unwrap();
        }
    }
}

impl Scheduler for Fifo {
    fn run(&'static self, first: Turn) -> ! {
        self.schedule(None, first, Place::Back);
        for processor in self.processors.lock().unwrap().drain(..) {
            std::thread::spawn(move || self.work(processor));
        }
        // The main thread looks after timers and I/O.
        loop {
            self.host.sleep(None, None);
        }
    }

    /// One queue is fair by itself, so the place can be ignored.
    fn schedule(&self, _: Option<Caller>, turn: Turn, _: Place) {
        self.state.lock().unwrap().queue.push_back(turn);
        self.queued.notify_one();
    }

    fn has_work(&self, _: Caller) -> bool {
        !self.state.lock().unwrap().queue.is_empty()
    }
}

#[cfg(feature = "custom-start")]
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_start(
    argc: std::ffi::c_int,
    argv: *const *const std::ffi::c_char,
    program: &'static maxon_rt::abi::Program,
    system_heap: bool,
) -> std::ffi::c_int {
    let schedulers = &[maxon_rt::scheduler::BUILT_IN, &[FIFO]].concat();
    let backends = maxon_rt::Backends { schedulers, ..maxon_rt::Backends::BUILT_IN };
    // SAFETY: the arguments are those of `mx_main`.
    unsafe { maxon_rt::start_with(argc, argv, program, system_heap, backends) }
}
