//! Inlay hints: the types of variables, and what becomes of each value that is sent.

use lsp_types::*;
use maxon_mir::FunctionView;
use maxon_mir::explain::describe_doubt;
use maxon_mir::facts::{SendKind, SendProof, sends_of};
use maxon_sema::index::{Reference, SymbolKind};
use maxon_syntax::Span;

use super::analysis::Analysis;
use super::workspace::Workspace;

pub(crate) fn hints(workspace: &mut Workspace<'_>, params: InlayHintParams) -> Option<Vec<InlayHint>> {
    let (analysis, file) = workspace.indexed(&params.text_document.uri)?;
    let shown = analysis.cursor(file, params.range.start).to(analysis.cursor(file, params.range.end));
    let names = analysis.index_of(file).references.iter().filter(|reference| shown.contains(reference.span));
    let mut hints: Vec<_> = names.filter_map(|reference| type_hint(analysis, reference)).collect();
    hints.extend(workspace.analysis(&params.text_document.uri).map(|(analysis, _)| send_hints(analysis, shown))?);
    hints.sort_by_key(|hint| hint.position);
    Some(hints)
}

/// The type of a variable where it is declared, unless its line names that type anyway.
fn type_hint(analysis: &Analysis, Reference { span, symbol }: &Reference) -> Option<InlayHint> {
    let is_declared = symbol.declaration == Some(*span) && symbol.name != "_";
    let ty = symbol.ty.as_ref().filter(|ty| is_declared && *ty != "_")?;
    let rest = analysis.text(span.file)[span.end as usize..].lines().next().unwrap_or_default().trim();
    let is_stated = match symbol.kind {
        // A closure's parameter may leave its type out.
        SymbolKind::Parameter => !rest.starts_with([',', ')']),
        _ => {
            let value = rest.trim_start_matches(['=', ' ']).strip_prefix(ty.as_str());
            value.is_some_and(|after| after.starts_with(['.', '{', ' '])) || rest.ends_with(&format!(" as {ty}"))
        }
    };
    (!is_stated && symbol.name != "self").then(|| hint(analysis, *span, ty.clone(), Some(InlayHintKind::TYPE), None))
}

/// A hint behind `span`.
fn hint(
    analysis: &Analysis,
    span: Span,
    label: String,
    kind: Option<InlayHintKind>,
    tooltip: Option<String>,
) -> InlayHint {
    InlayHint {
        position: analysis.range(span).end,
        label: label.into(),
        kind,
        tooltip: tooltip.map(Into::into),
        padding_left: Some(true),
        padding_right: None,
        text_edits: None,
        data: None,
    }
}

/// For each value that a message, a `spawn` or a reply hands to another green thread: how, and whether that is proved
/// never to stop the program. There are none while the program has a syntax error.
fn send_hints(analysis: &mut Analysis, shown: Span) -> Vec<InlayHint> {
    if shown.file.index() < analysis.files.len() {
        analysis.session.check();
    }
    let Some((program, facts)) = analysis.session.analyzed() else { return Vec::new() };
    let is_shown = |span: Span| span.file == shown.file && span.start <= shown.end && shown.start <= span.end;
    let functions: Vec<_> = program.functions.iter().filter(|(_, it)| is_shown(it.span)).map(|(id, _)| id).collect();
    let describe = |send: &SendProof| {
        let how = match send.kind {
            SendKind::Lend => "lent",
            SendKind::Move | SendKind::Reply => "moved",
            // Most are new records, so these are worth a hint only when they are in doubt.
            SendKind::Spawn | SendKind::Restart => send.doubt.as_ref().map(|_| "moved")?,
        };
        let view = FunctionView::of(program, facts, send.function)?;
        let doubt = send
            .doubt
            .as_ref()
            .map(|doubt| format!("{}. The runtime checks that.", describe_doubt(&view, send, doubt)));
        let verdict = if doubt.is_some() { "not proved" } else { "proved" };
        Some(hint(analysis, send.span, format!("{how}, {verdict}"), None, doubt))
    };
    sends_of(program, facts, &functions).iter().filter(|send| is_shown(send.span)).filter_map(describe).collect()
}
