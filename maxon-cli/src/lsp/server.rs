//! The message loop: keeps the workspace in step with the editor, and routes each request.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as note, Notification as _};
use lsp_types::request::{self as ask, Request as _};
use lsp_types::*;
use serde_json::json;

use super::diagnostics::Published;
use super::uris::Spellings;
use super::workspace::Workspace;
use super::{Ending, Fault, completion, edits, highlight, hints, navigation, outline, rename, signatures};
use crate::Options;

/// How long the server is idle before it looks at the disk, for an editor that does not watch files.
const SHORTEST_POLL: Duration = Duration::from_secs(1);
/// In a large folder it waits longer: this many times what the last look took, up to a limit.
const POLL_FACTOR: u32 = 200;
const LONGEST_POLL: Duration = Duration::from_secs(30);

pub(crate) fn run(connection: &Connection, options: &Options) -> Result<Ending, Fault> {
    let (id, mut params) = connection.initialize_start()?;
    let mut spellings = Spellings::default();
    spellings.escape_in(&mut params);
    let can_watch = params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
    let server = Server {
        connection,
        spellings,
        workspace: Workspace::new(&params, options),
        published: Published::default(),
        waiting: VecDeque::new(),
        ending: Ending::Abrupt,
        is_stale: false,
        poll: (!can_watch).then_some(SHORTEST_POLL),
    };
    let server_info = ServerInfo { name: "maxon".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
    server.respond(Response::new_ok(
        id,
        InitializeResult { capabilities: capabilities(), server_info: Some(server_info) },
    ))?;
    server.serve()
}

struct Server<'a> {
    connection: &'a Connection,
    spellings: Spellings,
    workspace: Workspace<'a>,
    published: Published,
    /// The messages that have arrived and are not handled yet.
    waiting: VecDeque<Message>,
    ending: Ending,
    /// Whether anything has changed since diagnostics were published.
    is_stale: bool,
    /// How long to be idle before looking at the disk; never, if the editor watches it.
    poll: Option<Duration>,
}

impl Server<'_> {
    fn serve(mut self) -> Result<Ending, Fault> {
        while let Some(message) = self.next_message()? {
            match message {
                Message::Notification(notification) if notification.method == note::Exit::METHOD => break,
                Message::Notification(notification) => self.notice(notification)?,
                Message::Request(request) => {
                    let response = self.handle(request);
                    self.respond(response)?;
                }
                Message::Response(_) => {}
            }
        }
        Ok(self.ending)
    }

    /// Diagnostics are published only when nothing is waiting, so keystrokes that arrive during an analysis are applied
    /// together and the server never falls behind.
    fn next_message(&mut self) -> Result<Option<Message>, Fault> {
        let receiver = &self.connection.receiver;
        loop {
            self.waiting.extend(receiver.try_iter());
            let is_serving = self.ending == Ending::Abrupt;
            if self.waiting.is_empty() && is_serving && self.is_stale {
                self.publish_diagnostics()?;
            }
            let waiting = self.waiting.pop_front();
            let Some(poll) = self.poll.filter(|_| is_serving && waiting.is_none()) else {
                return Ok(waiting.or_else(|| receiver.recv().ok()));
            };
            match receiver.recv_timeout(poll) {
                Err(fault) if fault.is_timeout() => {
                    let start = Instant::now();
                    let has_changed = guarded(|| self.workspace.scan()) == Some(true);
                    let pause = if has_changed { Duration::ZERO } else { start.elapsed() * POLL_FACTOR };
                    self.poll = Some(pause.clamp(SHORTEST_POLL, LONGEST_POLL));
                    self.is_stale |= has_changed;
                }
                received => return Ok(received.ok()),
            }
        }
    }

    /// Checks the programs and sends what has changed, unless a newer edit arrives first.
    fn publish_diagnostics(&mut self) -> Result<(), Fault> {
        let (receiver, waiting) = (&self.connection.receiver, Mutex::new(&mut self.waiting));
        let is_overtaken = || {
            let mut waiting = waiting.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.extend(receiver.try_iter());
            waiting.iter().any(|message| match message {
                Message::Notification(it) => it.method == note::DidChangeTextDocument::METHOD,
                Message::Request(it) => it.method == ask::Shutdown::METHOD,
                Message::Response(_) => false,
            })
        };
        let outcome = guarded(|| self.published.refresh(&mut self.workspace, &is_overtaken));
        self.is_stale = matches!(outcome, Some(None));
        for params in outcome.flatten().unwrap_or_default() {
            let mut params = json!(params);
            self.spellings.restore_in(&mut params);
            self.connection.sender.send(Notification::new(note::PublishDiagnostics::METHOD.into(), params).into())?;
        }
        Ok(())
    }

    fn notice(&mut self, mut notification: Notification) -> Result<(), Fault> {
        if notification.method == note::Initialized::METHOD && self.poll.is_none() {
            self.connection.sender.send(watch_request().into())?;
        }
        self.spellings.escape_in(&mut notification.params);
        self.is_stale |= self.apply(notification).is_some();
        Ok(())
    }

    /// Applies a notification. One that is unknown or malformed changes nothing.
    fn apply(&mut self, Notification { method, params }: Notification) -> Option<()> {
        let (uri, version, text) = match method.as_str() {
            note::Initialized::METHOD => return Some(()),
            note::DidOpenTextDocument::METHOD => {
                let opened = serde_json::from_value::<DidOpenTextDocumentParams>(params).ok()?.text_document;
                (opened.uri, opened.version, opened.text)
            }
            note::DidChangeTextDocument::METHOD => {
                let mut changed: DidChangeTextDocumentParams = serde_json::from_value(params).ok()?;
                (changed.text_document.uri, changed.text_document.version, changed.content_changes.pop()?.text)
            }
            note::DidCloseTextDocument::METHOD => {
                let closed: DidCloseTextDocumentParams = serde_json::from_value(params).ok()?;
                self.workspace.close(&closed.text_document.uri);
                return Some(());
            }
            note::DidSaveTextDocument::METHOD => {
                let saved: DidSaveTextDocumentParams = serde_json::from_value(params).ok()?;
                self.workspace.note_change_on_disk(&saved.text_document.uri);
                return Some(());
            }
            note::DidChangeWatchedFiles::METHOD => {
                let changes = serde_json::from_value::<DidChangeWatchedFilesParams>(params).ok()?.changes;
                changes.iter().for_each(|change| self.workspace.note_change_on_disk(&change.uri));
                return Some(());
            }
            _ => return None,
        };
        self.workspace.set_text(uri.clone(), version, &text);
        self.published.awaited.insert(uri);
        Some(())
    }

    fn handle(&mut self, mut request: Request) -> Response {
        self.spellings.escape_in(&mut request.params);
        let cancels = |message: &Message| matches!(message, Message::Notification(it) if it.method == note::Cancel::METHOD && it.params["id"] == json!(request.id));
        match request.method.as_str() {
            _ if self.ending == Ending::AfterShutdown => {
                refusal(&request, ErrorCode::InvalidRequest, "the server has shut down")
            }
            ask::Shutdown::METHOD => {
                self.ending = Ending::AfterShutdown;
                Response::new_ok(request.id, ())
            }
            _ if self.waiting.iter().any(cancels) => refusal(&request, ErrorCode::RequestCanceled, "it was cancelled"),
            _ => answer(&request, &mut self.workspace),
        }
    }

    fn respond(&self, mut response: Response) -> Result<(), Fault> {
        response.response_result.iter_mut().for_each(|result| self.spellings.restore_in(result));
        Ok(self.connection.sender.send(response.into())?)
    }
}

/// Runs the compiler on the editor's text. Should it panic, only this one answer is lost.
fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    let full = Some(SemanticTokensFullOptions::Bool(true));
    let tokens = SemanticTokensOptions { legend: highlight::legend(), full, ..Default::default() };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(vec![".".into()]),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: Some(vec!["(".into(), ",".into()]),
            ..Default::default()
        }),
        document_highlight_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        inlay_hint_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        folding_range_provider: Some(true.into()),
        semantic_tokens_provider: Some(tokens.into()),
        linked_editing_range_provider: Some(LinkedEditingRangeServerCapabilities::Simple(true)),
        rename_provider: Some(OneOf::Left(true)),
        code_action_provider: Some(true.into()),
        ..Default::default()
    }
}

/// Asks the editor to report changes on disk. A directory that goes is reported by its own name only.
fn watch_request() -> Request {
    let watchers = json!([
        {"globPattern": "**/*.maxon"},
        {"globPattern": "**/.maxonignore"},
        {"globPattern": "**/*", "kind": WatchKind::Delete},
    ]);
    let (id, method) = ("watch".to_owned(), note::DidChangeWatchedFiles::METHOD.into());
    let registration = Registration { id: id.clone(), method, register_options: Some(json!({"watchers": watchers})) };
    Request::new(
        id.into(),
        ask::RegisterCapability::METHOD.into(),
        RegistrationParams { registrations: vec![registration] },
    )
}

fn answer(request: &Request, workspace: &mut Workspace<'_>) -> Response {
    match request.method.as_str() {
        ask::HoverRequest::METHOD => reply::<ask::HoverRequest>(request, workspace, navigation::hover),
        ask::GotoDefinition::METHOD => reply::<ask::GotoDefinition>(request, workspace, navigation::definition),
        ask::References::METHOD => reply::<ask::References>(request, workspace, navigation::references),
        ask::Completion::METHOD => reply::<ask::Completion>(request, workspace, completion::complete),
        ask::SignatureHelpRequest::METHOD => reply::<ask::SignatureHelpRequest>(request, workspace, signatures::help),
        ask::DocumentHighlightRequest::METHOD => {
            reply::<ask::DocumentHighlightRequest>(request, workspace, navigation::highlights)
        }
        ask::WorkspaceSymbolRequest::METHOD => {
            reply::<ask::WorkspaceSymbolRequest>(request, workspace, outline::search)
        }
        ask::InlayHintRequest::METHOD => reply::<ask::InlayHintRequest>(request, workspace, hints::hints),
        ask::DocumentSymbolRequest::METHOD => reply::<ask::DocumentSymbolRequest>(request, workspace, outline::symbols),
        ask::FoldingRangeRequest::METHOD => reply::<ask::FoldingRangeRequest>(request, workspace, outline::folds),
        ask::LinkedEditingRange::METHOD => reply::<ask::LinkedEditingRange>(request, workspace, edits::linked_labels),
        ask::Rename::METHOD => reply_or_refuse::<ask::Rename>(request, |params| rename::rename(workspace, params)),
        ask::Formatting::METHOD => reply::<ask::Formatting>(request, workspace, edits::format),
        ask::CodeActionRequest::METHOD => reply::<ask::CodeActionRequest>(request, workspace, edits::quick_fixes),
        ask::SemanticTokensFullRequest::METHOD => {
            reply::<ask::SemanticTokensFullRequest>(request, workspace, highlight::tokens)
        }
        method => refusal(request, ErrorCode::MethodNotFound, &format!("unknown request `{method}`")),
    }
}

fn reply<R: ask::Request>(
    request: &Request,
    workspace: &mut Workspace<'_>,
    handle: fn(&mut Workspace<'_>, R::Params) -> R::Result,
) -> Response {
    reply_or_refuse::<R>(request, |params| Ok(handle(workspace, params)))
}

/// `handle` may refuse, with the reason to show to the user.
fn reply_or_refuse<R: ask::Request>(
    request: &Request,
    handle: impl FnOnce(R::Params) -> Result<R::Result, String>,
) -> Response {
    match serde_json::from_value(request.params.clone()).map(|params| guarded(|| handle(params))) {
        Ok(Some(Ok(result))) => Response::new_ok(request.id.clone(), result),
        Ok(Some(Err(reason))) => refusal(request, ErrorCode::RequestFailed, &reason),
        Ok(None) => refusal(request, ErrorCode::InternalError, "the compiler failed on this text"),
        Err(fault) => refusal(request, ErrorCode::InvalidParams, &fault.to_string()),
    }
}

fn refusal(request: &Request, code: ErrorCode, message: &str) -> Response {
    Response::new_err(request.id.clone(), code as i32, message.into())
}
