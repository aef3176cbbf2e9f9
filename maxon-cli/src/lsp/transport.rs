//! Protocol messages on the standard streams.
//!
//! `lsp_server` has a transport too, but it gives up at the first malformed message, and hands over one message at a
//! time, so that a server cannot tell that more keystrokes are waiting.

use std::io::{self, BufRead, Read, Write};
use std::thread::{self, JoinHandle};

use lsp_server::{Connection, ErrorCode, Message};
use serde_json::{Value, json};

/// A connection whose queues have no limit, and the thread that writes its output until it is dropped.
pub(crate) fn stdio() -> (Connection, JoinHandle<io::Result<()>>) {
    let (server, Connection { sender, receiver }) = Connection::memory();
    thread::spawn(move || -> io::Result<()> {
        let mut input = io::stdin().lock();
        while let Some(body) = next_body(&mut input)? {
            match decode(&body) {
                Ok(message) => sender.send(message).map_err(io::Error::other)?,
                Err(reply) => {
                    let reply = reply.to_string();
                    let mut output = io::stdout().lock();
                    write!(output, "Content-Length: {}\r\n\r\n{reply}", reply.len()).and_then(|()| output.flush())?;
                }
            }
        }
        Ok(())
    });
    (server, thread::spawn(move || receiver.iter().try_for_each(|message| message.write(&mut io::stdout().lock()))))
}

/// The body of the next message. Whatever is not a header is skipped, so a wrong length costs only its own message.
fn next_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let (mut line, mut length) = (Vec::new(), None);
    while input.read_until(b'\n', &mut line)? > 0 {
        let header = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, number)) = header.rsplit_once("content-length:") {
            length = number.trim().parse().ok();
        } else if let ("", Some(length)) = (header.trim(), length) {
            let mut body = Vec::new();
            return input.take(length).read_to_end(&mut body).map(|_| Some(body));
        }
        line.clear();
    }
    Ok(None)
}

/// A message, or the error to answer it with.
fn decode(body: &[u8]) -> Result<Message, Value> {
    let refusal = |id: &Value, code: ErrorCode, fault: serde_json::Error| json!({"jsonrpc": "2.0", "id": id, "error": {"code": code as i32, "message": fault.to_string()}});
    let text = without_lone_surrogates(&String::from_utf8_lossy(body));
    let value: Value =
        serde_json::from_str(&text).map_err(|fault| refusal(&Value::Null, ErrorCode::ParseError, fault))?;
    let id = value["id"].clone();
    serde_json::from_value(value).map_err(|fault| refusal(&id, ErrorCode::InvalidRequest, fault))
}

/// An editor's text may hold half of a surrogate pair. U+FFFD stands in for it, and is as wide.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        let (length, replacement) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (12, None),
            (Some(0xD800..0xE000), _) => (6, Some("\\uFFFD")),
            _ => (if escape.starts_with("\\\\") { 2 } else { 1 }, None),
        };
        mended.extend([before, replacement.unwrap_or(&escape[..length])]);
        rest = &escape[length..];
    }
    mended + rest
}
