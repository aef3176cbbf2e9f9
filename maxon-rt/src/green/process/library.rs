//! The life of a program that is a library, inside a host that is written in C.
//!
//! The runtime runs on threads of its own. `main`'s green thread waits at a desk, where one host thread at a time
//! leaves a request and waits for the answer. Values are copied on both sides, so no green thread ever touches the
//! host's memory, and the host may be let go at any moment.
//!
//! ```text
//!   host thread:  leaves a request, wakes `main`  . . . . . . . . . . . . . . . .  takes the answer
//!   `main`:                                         takes it, runs it, answers
//! ```
//!
//! `main` counts as supervised, so a panic unwinds it and fails one call. Whatever would end a program instead, such
//! as a deadlock or a panic in an unsupervised service, ends the library: its workers stop for good, and every request
//! fails with that report.

use std::sync::{Condvar, Mutex, Once, PoisonError};

use super::runtime::{self, Backends};
use super::{halt, lifecycle};
use crate::green::descriptors::Program;
use crate::green::{Cx, Timer, Wait};
use crate::platform::fatal::{self, Exit};
use crate::platform::sync::Lock;
use crate::platform::{output, signals};
use crate::seams::scheduler::Place;

/// An argument or a result, on its way between C and the program.
#[derive(Default)]
pub enum Value {
    #[default]
    Nothing,
    Integer(i64),
    Real(f64),
    Bytes(Vec<u8>),
}

/// A result, or the reason why there is none.
pub type Answer = Result<Value, Vec<u8>>;

/// A call of one of the functions that the library exports.
pub struct Call {
    /// The function's position among them.
    pub export: i64,
    pub arguments: Vec<Value>,
    pub answer: Answer,
}

enum Request {
    Start,
    Call(Call),
    Stop,
}

struct Desk {
    request: Option<Request>,
    answer: Option<Answer>,
    /// The fiber of `main`, once it runs.
    server: Option<Cx>,
    /// Why the library has ended.
    epitaph: Option<Vec<u8>>,
}

/// What `main` is doing.
enum Phase {
    /// It sets up or releases the globals, and a panic would leave them half made.
    Fragile,
    BetweenCalls,
    InCall(Call),
}

static DESK: Mutex<Desk> = Mutex::new(Desk { request: None, answer: None, server: None, epitaph: None });
static ANSWERED: Condvar = Condvar::new();
/// How many starts have had no stop. Whoever has locked this may use the desk.
static USERS: Mutex<usize> = Mutex::new(0);
static PHASE: Mutex<Phase> = Mutex::new(Phase::Fragile);

// ---- For the host's threads

/// Sets up the globals, unless they are in use already. The first start launches the runtime.
pub fn start(program: &'static Program, system_heap: bool) -> Answer {
    static LAUNCHED: Once = Once::new();
    LAUNCHED.call_once(|| launch(program, system_heap));
    let mut users = USERS.locked();
    let answer = if *users == 0 { ask(Request::Start) } else { unless_ended() };
    answer.inspect(|_| *users += 1)
}

pub fn call(export: i64, arguments: Vec<Value>) -> Answer {
    let users = USERS.locked();
    require_started(*users)?;
    ask(Request::Call(Call { export, arguments, answer: Ok(Value::Nothing) }))
}

/// The stop that matches the first start lets the services finish, and releases the globals.
pub fn stop() -> Answer {
    let mut users = USERS.locked();
    require_started(*users)?;
    *users -= 1;
    if *users == 0 { ask(Request::Stop) } else { Ok(Value::Nothing) }
}

fn unless_ended() -> Answer {
    DESK.locked().epitaph.clone().map_or(Ok(Value::Nothing), Err)
}

fn require_started(users: usize) -> Result<(), Vec<u8>> {
    unless_ended()?;
    if users == 0 { Err("the library has not been started".into()) } else { Ok(()) }
}

fn launch(program: &'static Program, system_heap: bool) {
    fatal::divert(end);
    lifecycle::replace_main(serve);
    let run = move || runtime::run(Vec::new(), program, system_heap, Backends::BUILT_IN);
    if let Err(error) = signals::leave_to_host(|| std::thread::Builder::new().name("maxon".into()).spawn(run)) {
        DESK.locked().epitaph = Some(format!("cannot start the library's thread: {error}").into());
    }
}

fn ask(request: Request) -> Answer {
    let mut desk = DESK.locked();
    if desk.epitaph.is_none() {
        desk.request = Some(request);
        let server = desk.server;
        drop(desk);
        if let Some(server) = server {
            server.wake(None, Place::Back);
            // A simulation expects no wake-up from another thread, and so does not end its sleep for one.
            runtime::get().is_simulated().then(|| runtime::get().driver.interrupt());
        }
        let is_pending = |desk: &mut Desk| desk.answer.is_none() && desk.epitaph.is_none();
        desk = ANSWERED.wait_while(DESK.locked(), is_pending).unwrap_or_else(PoisonError::into_inner);
    }
    desk.answer.take().unwrap_or_else(|| Err(desk.epitaph.clone().unwrap_or_default()))
}

// ---- For the runtime's threads

/// What `main` runs in place of the program's own.
fn serve(cx: Cx) -> ! {
    let program = cx.runtime().program;
    cx.green.get().supervised.set(true);
    DESK.locked().server = Some(cx);
    loop {
        let Some(request) = DESK.locked().request.take() else {
            cx.park(Wait::Outside("a call from the host"));
            recover(cx);
            continue;
        };
        let answer = match request {
            Request::Start => {
                lifecycle::begin(cx);
                enter(Phase::BetweenCalls);
                Ok(Value::Nothing)
            }
            Request::Call(call) => {
                enter(Phase::InCall(call));
                (program.main)(cx);
                recover(cx);
                let Phase::InCall(call) = enter(Phase::BetweenCalls) else { unreachable!("only `serve` sets it") };
                call.answer
            }
            Request::Stop => finish(cx),
        };
        // What the host prints next must not overtake what the call has printed.
        drop(output::flush());
        DESK.locked().answer = Some(answer);
        ANSWERED.notify_one();
    }
}

/// Returns the phase that has ended.
fn enter(phase: Phase) -> Phase {
    std::mem::replace(&mut PHASE.locked(), phase)
}

fn finish(cx: Cx) -> Answer {
    enter(Phase::Fragile);
    if !lifecycle::finish(cx) {
        // As at the end of a program, that is no failure. But the abandoned coroutines still use the globals.
        drop(output::flush());
        DESK.locked().answer = Some(Ok(Value::Nothing));
        end(0, b"the library was stopped while coroutines were waiting, so it cannot be started again");
    }
    fatal::say_last_words();
    Ok(Value::Nothing)
}

/// Ends the unwinding of `main`, once all its coroutines have unwound.
fn recover(cx: Cx) {
    let main = cx.green.get();
    while main.is_ending() && main.coroutines() > 0 {
        let _timer = Timer::after(cx, 1);
        cx.park(Wait::Outside("coroutines to unwind"));
    }
    main.ending.set(false);
    cx.fiber.unwinding.set(false);
}

/// Works on the call that is in progress.
pub fn with_call<T>(work: impl FnOnce(&mut Call) -> T) -> T {
    let Phase::InCall(call) = &mut *PHASE.locked() else { unreachable!("generated code asks only during a call") };
    work(call)
}

/// For a panic on `main`'s green thread. It fails the call, and between calls only stderr can be told.
pub fn note_panic(code: Exit, report: &[u8]) {
    let mut phase = PHASE.locked();
    match &mut *phase {
        Phase::InCall(Call { answer: answer @ Ok(_), .. }) => *answer = Err(reason(report)),
        Phase::InCall(_) => {}
        Phase::BetweenCalls => output::print(libc::STDERR_FILENO, report),
        Phase::Fragile => fatal::exit(code as i32, report),
    }
}

/// A report without its trace and its last line break.
fn reason(report: &[u8]) -> Vec<u8> {
    report[..memchr::memmem::rfind(report, b"\nStack trace:").unwrap_or(report.len())].trim_ascii_end().to_vec()
}

/// Takes the place of the process's exit.
fn end(code: i32, report: &[u8]) -> ! {
    halt::for_good();
    let epitaph = if report.is_empty() { format!("the library has exited with {code}").into() } else { reason(report) };
    DESK.locked().epitaph.get_or_insert(epitaph);
    ANSWERED.notify_one();
    loop {
        std::thread::park();
    }
}
