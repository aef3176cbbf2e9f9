//! Changes to one document: formatting, a block's two labels, and quick fixes.

use std::collections::HashMap;

use lsp_types::*;
use maxon_syntax::{Edit, FileId, Span};

use super::analysis::Analysis;
use super::outline;
use super::workspace::Workspace;

/// A file that does not parse is left as it is.
pub(crate) fn format(workspace: &mut Workspace<'_>, params: DocumentFormattingParams) -> Option<Vec<TextEdit>> {
    let (analysis, file) = workspace.analysis(&params.text_document.uri)?;
    let (old, new) = (analysis.text(file), maxon_syntax::format(analysis.sources(), file).ok()?);
    Some(Vec::from_iter((old != new).then(|| TextEdit::new(analysis.range(Span::new(file, 0..old.len())), new))))
}

/// The name or label at a position, and its twin at the other end of the block.
pub(crate) fn label_pair(analysis: &Analysis, file: FileId, position: Position) -> Option<[Span; 2]> {
    let cursor = analysis.cursor(file, position);
    let blocks = outline::labelled(analysis.sources(), analysis.ast(file)).into_iter();
    blocks.filter_map(|block| Some([block.label, block.repeat?])).find(|pair| pair.iter().any(|it| it.contains(cursor)))
}

pub(crate) fn linked_labels(
    workspace: &mut Workspace<'_>,
    params: LinkedEditingRangeParams,
) -> Option<LinkedEditingRanges> {
    let at = params.text_document_position_params;
    let (analysis, file) = workspace.analysis(&at.text_document.uri)?;
    let ranges = label_pair(analysis, file, at.position)?.map(|span| analysis.range(span));
    Some(LinkedEditingRanges { ranges: ranges.into(), word_pattern: None })
}

/// The repairs of the errors on the lines that the editor asks about.
pub(crate) fn quick_fixes(workspace: &mut Workspace<'_>, params: CodeActionParams) -> Option<CodeActionResponse> {
    let admits_fixes = |kind: &CodeActionKind| [CodeActionKind::EMPTY, CodeActionKind::QUICKFIX].contains(kind);
    if params.context.only.as_ref().is_some_and(|kinds| !kinds.iter().any(admits_fixes)) {
        return Some(Vec::new());
    }
    let (analysis, file) = workspace.analysis(&params.text_document.uri)?;
    analysis.session.check();
    let is_asked =
        |range: Range| range.start.line <= params.range.end.line && params.range.start.line <= range.end.line;
    let mut actions = Vec::new();
    for diagnostic in analysis.diagnostics() {
        if diagnostic.span.is_some_and(|span| span.file == file && is_asked(analysis.range(span))) {
            actions.extend(analysis.session.fixes(diagnostic).into_iter().map(|fix| {
                CodeActionOrCommand::CodeAction(CodeAction {
                    title: fix.title,
                    kind: Some(CodeActionKind::QUICKFIX),
                    diagnostics: Some(vec![analysis.convert(diagnostic)]),
                    edit: Some(workspace_edit(analysis, fix.edits)),
                    is_preferred: Some(fix.is_certain),
                    ..Default::default()
                })
            }));
        }
    }
    Some(actions)
}

pub(crate) fn workspace_edit(analysis: &Analysis, edits: impl IntoIterator<Item = Edit>) -> WorkspaceEdit {
    let mut changes = HashMap::<_, Vec<_>>::new();
    for Edit { span, text } in edits.into_iter().filter(|edit| !(edit.text.is_empty() && edit.span.range().is_empty()))
    {
        if let Some(Location { uri, range }) = analysis.location(span) {
            changes.entry(uri).or_default().push(TextEdit::new(range, text));
        }
    }
    WorkspaceEdit::new(changes)
}
