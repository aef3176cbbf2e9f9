//! The message loop: keeps the workspace in step with the editor, and routes each request.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as note, Notification as _};
use lsp_types::request::{self as ask, Request as _};
use lsp_types::*;
use serde_json::json;

use super::uris::Spellings;
use super::workspace::Workspace;
use super::{Ending, Fault, completion, edits, highlight, navigation, outline, rename};
use crate::Options;

pub(crate) fn run(connection: &Connection, options: &Options) -> Result<Ending, Fault> {
    let (id, mut params) = connection.initialize_start()?;
    let mut spellings = Spellings::default();
    spellings.escape_in(&mut params);
    let workspace = Workspace::new(&params, options);
    let server =
        Server { connection, spellings, workspace, waiting: VecDeque::new(), ending: Ending::Abrupt, is_stale: false };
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
    /// The messages that have arrived and are not handled yet.
    waiting: VecDeque<Message>,
    ending: Ending,
    /// Whether a document has changed since diagnostics were published.
    is_stale: bool,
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
        self.waiting.extend(self.connection.receiver.try_iter());
        if self.waiting.is_empty() && self.ending == Ending::Abrupt && std::mem::take(&mut self.is_stale) {
            for (uri, version) in self.workspace.open_documents() {
                let found =
                    guarded(|| self.workspace.analysis(&uri).map(|(analysis, file)| analysis.diagnostics_of(file)));
                self.publish(uri, Some(version), found.flatten().unwrap_or_default())?;
            }
        }
        Ok(self.waiting.pop_front().or_else(|| self.connection.receiver.recv().ok()))
    }

    fn notice(&mut self, mut notification: Notification) -> Result<(), Fault> {
        self.spellings.escape_in(&mut notification.params);
        let change = apply(notification, &mut self.workspace);
        self.is_stale |= change.is_some();
        if let Some(Change::Closed(uri)) = change { self.publish(uri, None, Vec::new()) } else { Ok(()) }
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

    fn publish(&self, uri: Uri, version: Option<i32>, diagnostics: Vec<Diagnostic>) -> Result<(), Fault> {
        let mut params = json!(PublishDiagnosticsParams { uri, diagnostics, version });
        self.spellings.restore_in(&mut params);
        Ok(self.connection.sender.send(Notification::new(note::PublishDiagnostics::METHOD.into(), params).into())?)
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

enum Change {
    Edited,
    Closed(Uri),
}

/// Applies a notification. One that is unknown or malformed changes nothing.
fn apply(Notification { method, params }: Notification, workspace: &mut Workspace<'_>) -> Option<Change> {
    match method.as_str() {
        note::DidOpenTextDocument::METHOD => {
            let opened = serde_json::from_value::<DidOpenTextDocumentParams>(params).ok()?.text_document;
            workspace.set_text(opened.uri, opened.version, opened.text);
        }
        note::DidChangeTextDocument::METHOD => {
            let mut changed: DidChangeTextDocumentParams = serde_json::from_value(params).ok()?;
            let text = changed.content_changes.pop()?.text;
            workspace.set_text(changed.text_document.uri, changed.text_document.version, text);
        }
        note::DidCloseTextDocument::METHOD => {
            let uri = serde_json::from_value::<DidCloseTextDocumentParams>(params).ok()?.text_document.uri;
            workspace.close(&uri);
            return Some(Change::Closed(uri));
        }
        note::DidSaveTextDocument::METHOD | note::DidChangeWatchedFiles::METHOD => workspace.forget_analyses(),
        _ => return None,
    }
    Some(Change::Edited)
}

fn answer(request: &Request, workspace: &mut Workspace<'_>) -> Response {
    match request.method.as_str() {
        ask::HoverRequest::METHOD => reply::<ask::HoverRequest>(request, workspace, navigation::hover),
        ask::GotoDefinition::METHOD => reply::<ask::GotoDefinition>(request, workspace, navigation::definition),
        ask::References::METHOD => reply::<ask::References>(request, workspace, navigation::references),
        ask::Completion::METHOD => reply::<ask::Completion>(request, workspace, completion::complete),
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
