//! `MAXON_TRACE=file.json`: a trace in Chrome's format, which Perfetto opens. Each worker is a track, each step of a
//! green thread a slice, and spawns, messages, waits and preemptions are marks.
//!
//! The latest events are kept in memory, and written as the program ends.

use std::collections::VecDeque;
use std::fmt::{Arguments, Display, Write as _};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::operator;
use crate::green::{Context, Worker};
use crate::platform;
use crate::platform::fatal::{self, Exit};
use crate::platform::sync::Lock;

/// About 8 MB of them.
const MOST_EVENTS: usize = 100_000;

struct Trace {
    file: Box<dyn Write + Send>,
    events: VecDeque<String>,
}

static ENABLED: AtomicBool = AtomicBool::new(false);
static TRACE: Mutex<Option<Trace>> = Mutex::new(None);

pub fn start(by_default: bool) {
    let file: Box<dyn Write + Send> = match platform::variable("MAXON_TRACE") {
        Some(path) => Box::new(File::create(&path).unwrap_or_else(|error| {
            fatal::stop(Exit::Failure, format_args!("cannot write MAXON_TRACE '{path}': {error}"))
        })),
        None if by_default => Box::new(io::stderr()),
        None => return,
    };
    *TRACE.locked() = Some(Trace { file, events: VecDeque::new() });
    ENABLED.store(true, Relaxed);
    fatal::before_exit(finish);
    operator::say_last_words_on_signals();
}

/// The lock is kept while the file is written, so that an exit on another thread waits for it.
fn finish() {
    let mut trace = TRACE.locked();
    if let Some(Err(error)) = trace.take().map(Trace::write) {
        eprintln!("warning: the trace in MAXON_TRACE is incomplete: {error}");
    }
}

impl Trace {
    fn write(self) -> io::Result<()> {
        let mut file = BufWriter::new(self.file);
        file.write_all(br#"[{"ph":"M","pid":1,"name":"process_name","args":{"name":"maxon"}}"#)?;
        self.events.iter().try_for_each(|event| write!(file, ",\n{event}}}"))?;
        file.write_all(b"\n]\n")?;
        file.flush()
    }
}

/// Opens the slice of one step.
#[inline]
pub fn begin(worker: &Worker, fiber: &Context) {
    if ENABLED.load(Relaxed) {
        let green = fiber.green.get();
        record(worker, "B", format_args!("{green}"), green.id());
    }
}

#[inline]
pub fn end(worker: &Worker) {
    if ENABLED.load(Relaxed) {
        record(worker, "E", format_args!(""), 0);
    }
}

#[inline]
pub fn event(cx: &Context, verb: &str, subject: &impl Display) {
    if ENABLED.load(Relaxed) {
        mark(cx, verb, subject);
    }
}

/// Apart from `event`, so that the frame of a parked fiber has no room for formatting.
#[cold]
#[inline(never)]
fn mark(cx: &Context, verb: &str, subject: &dyn Display) {
    record(cx.worker(), "i", format_args!("{verb} {subject}"), cx.green.get().id());
}

#[cold]
fn record(worker: &Worker, phase: &str, name: Arguments<'_>, green: usize) {
    let now = worker.runtime().now();
    let mut line = format!(r#"{{"ph":"{phase}","pid":1,"tid":{},"ts":{}.{:03}"#, worker.index, now / 1000, now % 1000);
    if phase != "E" {
        let _ = write!(line, r#","name":"{}","args":{{"green thread":{green}}}"#, escape(&name.to_string()));
    }
    if let Some(Trace { events, .. }) = &mut *TRACE.locked() {
        if events.len() == MOST_EVENTS {
            events.pop_front();
        }
        events.push_back(line);
    }
}

fn escape(text: &str) -> String {
    let escape = |c: char| if c < ' ' || c == '"' || c == '\\' { format!("\\u{:04x}", c as u32) } else { c.into() };
    text.chars().map(escape).collect()
}

/// For a fiber that has just noted what it waits for. A parked fiber keeps its frames, so this adds nothing to them.
#[inline]
pub fn wait(cx: &Context) {
    #[cold]
    #[inline(never)]
    fn report(cx: &Context) {
        cx.wait.get().inspect(|wait| event(cx, "wait", wait));
    }
    if ENABLED.load(Relaxed) {
        report(cx);
    }
}
