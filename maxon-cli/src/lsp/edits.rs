//! Changes to one document: formatting, a block's two labels, and quick fixes.

use lsp_types::*;
use maxon_syntax::ast::{Binder, ExprKind, StmtKind};
use maxon_syntax::{Code, FileId, Span};

use super::analysis::Analysis;
use super::outline;
use super::workspace::Workspace;

/// A file that does not parse is left as it is.
pub(crate) fn format(workspace: &mut Workspace<'_>, params: DocumentFormattingParams) -> Option<Vec<TextEdit>> {
    let (analysis, file) = workspace.analysis(&params.text_document.uri)?;
    let (old, new) = (analysis.sources[file].text(), maxon_syntax::format(&analysis.sources, file).ok()?);
    Some(Vec::from_iter((old != new).then(|| TextEdit::new(analysis.range(Span::new(file, 0..old.len())), new))))
}

/// The name or label at a position, and its twin at the other end of the block.
fn label_pair(analysis: &Analysis, file: FileId, position: Position) -> Option<[Span; 2]> {
    let cursor = analysis.cursor(file, position);
    let blocks = outline::labelled(&analysis.sources, &analysis.parsed.files[file.index()]).into_iter();
    blocks.filter_map(|block| Some([block.label, block.repeat?])).find(|pair| pair.iter().any(|it| it.contains(cursor)))
}

pub(crate) fn linked_labels(
    workspace: &mut Workspace<'_>,
    params: LinkedEditingRangeParams,
) -> Option<LinkedEditingRanges> {
    let at = params.text_document_position_params;
    let (analysis, file) = workspace.analysis(&at.text_document.uri)?;
    let ranges = label_pair(&analysis, file, at.position)?.map(|span| analysis.range(span));
    Some(LinkedEditingRanges { ranges: ranges.into(), word_pattern: None })
}

fn edit_of(uri: Uri, edits: Vec<TextEdit>) -> WorkspaceEdit {
    WorkspaceEdit::new([(uri, edits)].into())
}

pub(crate) fn quick_fixes(workspace: &mut Workspace<'_>, params: CodeActionParams) -> Option<CodeActionResponse> {
    let admits_fixes = |kind: &CodeActionKind| [CodeActionKind::EMPTY, CodeActionKind::QUICKFIX].contains(kind);
    if params.context.only.as_ref().is_some_and(|kinds| !kinds.iter().any(admits_fixes)) {
        return Some(Vec::new());
    }
    let (analysis, file) = workspace.analysis(&params.text_document.uri)?;
    let action = |diagnostic: &maxon_syntax::Diagnostic| {
        let name = diagnostic.span.filter(|span| span.file == file && diagnostic.code == Code::UNUSED_NAME)?;
        let line = analysis.range(name).start.line;
        let (span, text) =
            (params.range.start.line..=params.range.end.line).contains(&line).then(|| removal(&analysis, name))??;
        Some(CodeActionOrCommand::CodeAction(CodeAction {
            title: format!("Remove the unused variable `{}`", analysis.sources.snippet(name)),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![analysis.convert(diagnostic)]),
            edit: Some(edit_of(
                params.text_document.uri.clone(),
                vec![TextEdit::new(analysis.range(span), text.into())],
            )),
            ..Default::default()
        }))
    };
    Some(analysis.diagnostics.iter().filter_map(action).collect())
}

/// What to replace, and with what, to be rid of a variable. Whatever its initialiser does is kept.
fn removal(analysis: &Analysis, name: Span) -> Option<(Span, &'static str)> {
    let (ast, text) = (&analysis.parsed.files[name.file.index()], analysis.sources[name.file].text());
    ast.stmts.values().find_map(|stmt| match &stmt.kind {
        StmtKind::Let { binder: Binder::Name(declared), value, .. } if declared.span == name => {
            let inside = ast.exprs.values().filter(|expr| ast[*value].span.contains(expr.span));
            if inside.into_iter().any(|expr| matches!(expr.kind, ExprKind::Call(..) | ExprKind::Await(_))) {
                return Some((Span { end: name.end, ..stmt.span }, "_"));
            }
            let start = text[..stmt.span.start as usize].trim_end_matches([' ', '\t']).len();
            let rest = text[stmt.span.end as usize..].trim_start_matches([' ', '\t', '\r']).strip_prefix('\n');
            Some((rest.map_or(stmt.span, |rest| Span::new(name.file, start..text.len() - rest.len())), ""))
        }
        StmtKind::For { binder: Binder::Name(declared), .. } if declared.span == name => Some((name, "_")),
        StmtKind::Let { binder: Binder::Tuple(_, names), .. }
        | StmtKind::For { binder: Binder::Tuple(_, names), .. } => names.contains(name).then_some((name, "_")),
        _ => None,
    })
}
