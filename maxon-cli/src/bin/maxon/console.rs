//! Everything that the command writes: results on stdout; errors, the log and the progress line on stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, thread};

use clap::ColorChoice;
use maxon_cli::{Error, Format, Progress, Result};

use crate::arguments::{LogLevel, MessageFormat, Reporting};

/// How long a build runs before the progress line appears, and then between redraws.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);
const ERASE_LINE: &str = "\r\x1b[K";

pub struct Console {
    format: MessageFormat,
    color: ColorChoice,
    level: LogLevel,
    /// What the progress line says.
    activity: Arc<Mutex<String>>,
}

impl Console {
    pub fn new(reporting: &Reporting) -> Console {
        let level = reporting.log.unwrap_or(LogLevel::Info);
        Console { format: reporting.message_format, color: reporting.color, level, activity: Arc::default() }
    }

    /// Writes to stdout. A reader that has gone, as `head` does, is no error.
    pub fn print(&self, text: impl Display) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match write!(stdout, "{text}").and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::io("write to", "stdout")(error)),
            _ => Ok(()),
        }
    }

    pub fn error(&self, error: &Error) {
        let text = match (error, self.format) {
            (Error::Refused(report), MessageFormat::Human) if self.colors(&io::stderr()) => {
                report.render(Format::Colored)
            }
            (Error::Refused(report), MessageFormat::Human) => report.render(Format::Human),
            (Error::Refused(report), MessageFormat::Short) => report.render(Format::Short),
            (Error::Refused(report), MessageFormat::Json) => report.render(Format::Json),
            (_, MessageFormat::Json) => {
                format!("{}\n", serde_json::json!({ "code": null, "message": error.to_string() }))
            }
            _ => format!("error: {error}\n"),
        };
        complain(text);
    }

    /// Whether what is written to `stream` may be coloured.
    pub fn colors(&self, stream: &impl IsTerminal) -> bool {
        match self.color {
            ColorChoice::Auto => is_capable(stream) && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
            choice => choice == ColorChoice::Always,
        }
    }

    /// Follows a build, for the progress line and the log.
    pub fn observer(&self) -> Arc<dyn Fn(Progress<'_>) + Send + Sync> {
        let (activity, level) = (Arc::clone(&self.activity), self.level);
        let is_chatty = level == LogLevel::Info && self.format != MessageFormat::Json;
        Arc::new(move |progress| {
            match progress {
                Progress::Units { done, total } => set(&activity, format!("Compiling C: {done} of {total} units")),
                Progress::Runtime { target, .. } => set(&activity, format!("Building the runtime for {target}")),
                Progress::Linking(_) => set(&activity, "Linking".into()),
                _ => {}
            }
            match progress {
                Progress::Compiling(command) if level >= LogLevel::Debug => complain(format!("compile: {command:?}\n")),
                Progress::Runtime { command, .. } if level >= LogLevel::Debug => {
                    complain(format!("runtime: {command:?}\n"))
                }
                // Without a terminal there is no progress line, and a silence of minutes would look like a hang.
                Progress::Runtime { target, .. } if is_chatty && !is_capable(&io::stderr()) => {
                    complain(format!("Building the runtime for {target}, once\n"));
                }
                Progress::Linking(command) if level >= LogLevel::Debug => complain(format!("link: {command:?}\n")),
                _ => {}
            }
        })
    }

    /// Runs `work`. If that takes long, a line on the terminal says how far it has come.
    pub fn with_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.level != LogLevel::Info || !is_capable(&io::stderr()) {
            return work();
        }
        set(&self.activity, "Checking".into());
        let (working, finished) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                let (start, mut drawn) = (Instant::now(), false);
                while finished.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    let activity = self.activity.lock().map(|activity| activity.clone()).unwrap_or_default();
                    complain(format!("{ERASE_LINE}{activity} ({} s)", start.elapsed().as_secs()));
                    drawn = true;
                }
                if drawn {
                    complain(ERASE_LINE);
                }
            });
            let _working = working;
            work()
        })
    }
}

fn set(activity: &Mutex<String>, text: String) {
    if let Ok(mut activity) = activity.lock() {
        *activity = text;
    }
}

/// Writes to stderr. If that fails, there is nowhere left to say so.
fn complain(text: impl AsRef<str>) {
    let _ = io::stderr().write_all(text.as_ref().as_bytes());
}

fn is_capable(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && env::var_os("TERM").is_none_or(|terminal| terminal != "dumb")
}
