//! The message loop: keeps the workspace in step with the editor, and routes each request.

use std::panic::{AssertUnwindSafe, catch_unwind};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as note, Notification as _};
use lsp_types::request::{self as ask, Request as _};
use lsp_types::*;

use super::workspace::Workspace;
use super::{Ending, Fault, completion, edits, highlight, navigation, outline};
use crate::Options;

pub(crate) fn run(connection: &Connection, options: &Options) -> Result<Ending, Fault> {
    let (id, params) = connection.initialize_start()?;
    let mut workspace = Workspace::new(&serde_json::from_value(params)?, options);
    let server_info = ServerInfo { name: "maxon".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
    let result = InitializeResult { capabilities: capabilities(), server_info: Some(server_info) };
    connection.initialize_finish(id, serde_json::to_value(result)?)?;

    let publish = |uri, version, diagnostics| {
        let params = PublishDiagnosticsParams { uri, diagnostics, version };
        connection.sender.send(Notification::new(note::PublishDiagnostics::METHOD.into(), params).into())
    };
    let (mut ending, mut is_stale) = (Ending::Abrupt, false);
    for message in &connection.receiver {
        match message {
            Message::Notification(notification) if notification.method == note::Exit::METHOD => break,
            Message::Notification(notification) => match apply(notification, &mut workspace) {
                Some(Change::Closed(uri)) => {
                    publish(uri, None, Vec::new())?;
                    is_stale = true;
                }
                Some(Change::Edited) => is_stale = true,
                None => {}
            },
            Message::Request(request) => {
                let response = match request.method.as_str() {
                    _ if ending == Ending::AfterShutdown => {
                        refusal(&request, ErrorCode::InvalidRequest, "the server has shut down")
                    }
                    ask::Shutdown::METHOD => {
                        ending = Ending::AfterShutdown;
                        Response::new_ok(request.id, ())
                    }
                    _ => answer(&request, &mut workspace),
                };
                connection.sender.send(response.into())?;
            }
            Message::Response(_) => {}
        }
        // Keystrokes that arrive during an analysis are applied together, so the server never falls behind.
        if is_stale && connection.receiver.is_empty() && ending == Ending::Abrupt {
            is_stale = false;
            for (uri, version) in workspace.open_documents() {
                let diagnostics =
                    guarded(|| workspace.analysis(&uri).map(|(analysis, file)| analysis.diagnostics_of(file)));
                publish(uri, Some(version), diagnostics.flatten().unwrap_or_default())?;
            }
        }
    }
    Ok(ending)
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
        ask::Rename::METHOD => reply::<ask::Rename>(request, workspace, edits::rename),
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
    match serde_json::from_value(request.params.clone()).map(|params| guarded(|| handle(workspace, params))) {
        Ok(Some(result)) => Response::new_ok(request.id.clone(), result),
        Ok(None) => refusal(request, ErrorCode::InternalError, "the compiler failed on this text"),
        Err(fault) => refusal(request, ErrorCode::InvalidParams, &fault.to_string()),
    }
}

fn refusal(request: &Request, code: ErrorCode, message: &str) -> Response {
    Response::new_err(request.id.clone(), code as i32, message.into())
}
