//! A language server for Maxon: diagnostics as you type, hover, definitions, completion, renaming, outline and formatting.
//!
//! ```
//! use lsp_server::{Connection, Notification, Request};
//! use serde_json::json;
//!
//! let (server, editor) = Connection::memory();
//! editor.sender.send(Request::new(1.into(), "initialize".into(), json!({"capabilities": {}})).into())?;
//! editor.sender.send(Notification::new("initialized".into(), json!({})).into())?;
//! editor.sender.send(Request::new(2.into(), "shutdown".into(), ()).into())?;
//! editor.sender.send(Notification::new("exit".into(), ()).into())?;
//!
//! assert_eq!(maxon_cli::lsp::serve(&server, &Default::default())?, maxon_cli::lsp::Ending::AfterShutdown);
//! # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
//! ```
//!
//! The server handles one message at a time, and keeps a [`Session`](crate::Session) for each program. When the editor
//! falls silent after a change, it checks them; a further edit cancels that.

mod analysis;
mod completion;
mod cursor;
mod diagnostics;
mod edits;
mod highlight;
mod hints;
mod library;
mod navigation;
mod outline;
mod position;
mod rename;
mod server;
mod signatures;
mod sources;
mod transport;
mod uris;
mod workspace;

use lsp_server::Connection;

use crate::{Options, on_compiler_threads};

/// A message that breaks the protocol, or a failure to read or write one.
pub type Fault = Box<dyn std::error::Error + Send + Sync>;

/// How a session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The editor asked for `shutdown` first.
    AfterShutdown,
    /// It sent `exit`, or went away, without that.
    Abrupt,
}

/// Serves one editor until it ends the session. It reports what [`compile`](crate::compile) does with these options.
///
/// # Errors
/// If the editor leaves before its `initialize`, or stops reading.
pub fn serve(connection: &Connection, options: &Options) -> Result<Ending, Fault> {
    on_compiler_threads(|| server::run(connection, options))
}

/// As [`serve`], on the standard input and output of the process.
///
/// # Errors
/// As [`serve`].
pub fn serve_stdio(options: &Options) -> Result<Ending, Fault> {
    let (connection, writer) = transport::stdio();
    let ending = serve(&connection, options);
    drop(connection);
    writer.join().map_err(|_| "the output was lost")??;
    ending
}
