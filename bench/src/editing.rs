//! Measures the language server: the processor time that one keystroke costs in the generated project.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::compiler::{generate, show};

/// The name that selects these measurements.
pub const NAME: &str = "editing";

const EDITED_FILE: &str = "part12/module300.maxon";
/// Each edit is a new line after this one, in which `#` is a number that no earlier edit had.
const ANCHOR: &str = "\tvar step = 0\n";

/// What is measured, the new line, and the error that it has to get.
const EDITS: [(&str, &str, Option<&str>); 5] = [
    ("a comment", "// note #", None),
    ("a new statement", "print(\"{[#].contains(seed)}\")", None),
    ("a syntax error", "let half = # +", Some("E2004")),
    ("a type error", "print(#)", Some("E3005")),
    ("an ownership error", "var a = [#]\n\tlet b = a\n\tprint(\"{a.count()}{b.count()}\")", Some("E3102")),
];

/// What is measured, the request, and the line. The cursor is at its end.
const QUESTIONS: [(&str, &str, &str); 3] = [
    ("hover", "hover", "step = # + step"),
    ("completion of a member", "completion", "step = # + stack."),
    ("completion of a name", "completion", "step = # + st"),
];

struct Server {
    process: Child,
    output: BufReader<ChildStdout>,
    uri: String,
    original: String,
    version: u32,
}

pub fn measure(maxon: &Path, scratch: &Path, rounds: u32) -> Result<()> {
    let lines = generate(scratch, 100_000)?;
    let mut server = Server::start(maxon, &scratch.canonicalize()?)?;
    println!("ms of processor time in the language server, with {lines} lines");
    show("opening the project", &[server.milliseconds()?], |&time| time);
    for (label, line, code) in EDITS {
        let times = server.repeat(rounds, |server| {
            server.edit(line)?;
            let found = server.diagnostics()?;
            ensure!(found[0]["code"].as_str() == code, "{label} gets {found}");
            Ok(())
        })?;
        show(&format!("diagnostics for {label}"), &times, |&time| time);
    }
    for (label, method, line) in QUESTIONS {
        let mut times = Vec::new();
        for _ in 0..rounds {
            let position = server.edit(line)?;
            server.diagnostics()?;
            let params = json!({"textDocument": {"uri": server.uri}, "position": position});
            times.extend(server.repeat(1, |server| server.ask(&format!("textDocument/{method}"), &params))?);
        }
        show(label, &times, |&time| time);
    }
    let times = server.repeat(rounds, |server| {
        server.original += &format!("public let ADDED{} = 1\n", server.version);
        server.edit("").and_then(|_| server.diagnostics()).map(drop)
    })?;
    show("diagnostics for a new declaration", &times, |&time| time);
    Ok(())
}

impl Server {
    fn start(maxon: &Path, root: &Path) -> Result<Server> {
        let mut process = Command::new(maxon).arg("lsp-server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(process.stdout.take().context("the server has no output")?);
        let (folder, original) = (format!("file://{}", root.display()), fs::read_to_string(root.join(EDITED_FILE))?);
        let mut server = Server { process, output, uri: format!("{folder}/{EDITED_FILE}"), original, version: 0 };
        // An editor that watches the files spares the server from looking at them.
        let capabilities = json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}});
        server.ask("initialize", &json!({"rootUri": folder, "capabilities": capabilities}))?;
        let document = json!({"uri": server.uri, "languageId": "maxon", "version": 0, "text": server.original});
        server.send(&json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}))?;
        server.diagnostics().map(|_| server)
    }

    /// Adds a line to the original text, and gives the position of its end.
    fn edit(&mut self, line: &str) -> Result<Value> {
        self.version += 1;
        let (before, after) = self.original.split_once(ANCHOR).context("the module has changed")?;
        let line = format!("\t{}", line.replace('#', &self.version.to_string()));
        let position = json!({"line": before.lines().count() + 1, "character": line.len()});
        let changes = json!([{"text": format!("{before}{ANCHOR}{line}\n{after}")}]);
        let params = json!({"textDocument": {"uri": self.uri, "version": self.version}, "contentChanges": changes});
        self.send(&json!({"method": "textDocument/didChange", "params": params})).map(|()| position)
    }

    fn diagnostics(&mut self) -> Result<Value> {
        let version = self.version;
        Ok(self.receive(|message| message["params"]["version"] == version)?["params"]["diagnostics"].take())
    }

    fn ask(&mut self, method: &str, params: &Value) -> Result<()> {
        self.send(&json!({"id": 1, "method": method, "params": params}))?;
        let response = self.receive(|message| message["id"] == 1)?;
        ensure!(!response["result"].is_null(), "{method} gets {response}");
        Ok(())
    }

    fn repeat(&mut self, rounds: u32, step: impl Fn(&mut Server) -> Result<()>) -> Result<Vec<f64>> {
        let timed = |_| {
            let before = self.milliseconds()?;
            step(self)?;
            Ok(self.milliseconds()? - before)
        };
        (0..rounds).map(timed).collect()
    }

    /// The processor time of all its threads so far.
    fn milliseconds(&self) -> Result<f64> {
        let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
        // SAFETY: each pointer is to a local of the right type.
        let has_failed = unsafe {
            libc::clock_getcpuclockid(self.process.id().cast_signed(), &raw mut clock) != 0
                || libc::clock_gettime(clock, &raw mut time) != 0
        };
        ensure!(!has_failed, "cannot read the server's processor time");
        Ok(time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        let (body, input) = (message.to_string(), self.process.stdin.as_mut().context("the server has no input")?);
        Ok(input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?)
    }

    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                ensure!(self.output.read_line(&mut header)? > 0, "the server has ended");
            }
            let length = header.trim().trim_start_matches("Content-Length: ").parse()?;
            let message = serde_json::from_reader(self.output.by_ref().take(length))?;
            if is_wanted(&message) {
                return Ok(message);
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input first, which ends it.
        let _ = self.process.wait();
    }
}
