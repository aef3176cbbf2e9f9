//! Hover, definitions, references and highlights.

use std::collections::HashSet;

use lsp_types::*;
use maxon_sema::index::{Reference, Symbol};
use maxon_syntax::ast::{Stmt, StmtKind};
use maxon_syntax::{SourceMap, Span};

use super::edits;
use super::workspace::Workspace;

pub(crate) fn hover(workspace: &mut Workspace<'_>, params: HoverParams) -> Option<Hover> {
    let at = params.text_document_position_params;
    let (analysis, file) = workspace.indexed(&at.text_document.uri)?;
    let reference = analysis.reference(file, at.position)?;
    let (sources, symbol) = (analysis.sources(), &reference.symbol);
    let mut value = format!("```maxon\n{}\n```", signature(sources, symbol)?);
    value.extend(documentation(sources, symbol).map(|text| format!("\n\n{text}")));
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
    Some(Hover { contents, range: Some(analysis.range(reference.span)) })
}

pub(crate) fn definition(
    workspace: &mut Workspace<'_>,
    params: GotoDefinitionParams,
) -> Option<GotoDefinitionResponse> {
    let at = params.text_document_position_params;
    let (analysis, file) = workspace.indexed(&at.text_document.uri)?;
    let declaration = analysis.reference(file, at.position)?.symbol.declaration?;
    let (own, range) = (analysis.location(declaration), analysis.range(declaration));
    let name = analysis.sources().name(declaration.file).to_owned();
    own.or_else(|| Some(Location::new(workspace.library.write_out(&name)?, range))).map(GotoDefinitionResponse::Scalar)
}

pub(crate) fn references(workspace: &mut Workspace<'_>, params: ReferenceParams) -> Option<Vec<Location>> {
    let at = params.text_document_position;
    let (analysis, file) = workspace.analysis(&at.text_document.uri)?;
    let declaration = analysis.look_up(Some(file)).reference(file, at.position)?.symbol.declaration?;
    let analysis = analysis.look_up(None);
    let same = analysis.index().references.iter().filter(|other| other.symbol.declaration == Some(declaration));
    let wanted = same.filter(|other| params.context.include_declaration || other.span != declaration);
    Some(wanted.filter_map(|other| analysis.location(other.span)).collect())
}

/// The places in one file that mean the same as the name or label at the cursor.
pub(crate) fn highlights(
    workspace: &mut Workspace<'_>,
    params: DocumentHighlightParams,
) -> Option<Vec<DocumentHighlight>> {
    let at = params.text_document_position_params;
    let (analysis, file) = workspace.indexed(&at.text_document.uri)?;
    let highlight = |span, kind| DocumentHighlight { range: analysis.range(span), kind: Some(kind) };
    let Some(Reference { symbol, .. }) = analysis.reference(file, at.position) else {
        let labels = edits::label_pair(analysis, file, at.position)?;
        return Some(labels.map(|label| highlight(label, DocumentHighlightKind::TEXT)).into());
    };
    let ast = analysis.ast(file);
    let target_end =
        |stmt: &Stmt| if let StmtKind::Assign { target, .. } = stmt.kind { Some(ast[target].span.end) } else { None };
    let assigned: HashSet<u32> = ast.stmts.values().filter_map(target_end).collect();
    let kind = |span: Span| {
        let is_written = Some(span) == symbol.declaration || assigned.contains(&span.end);
        if is_written { DocumentHighlightKind::WRITE } else { DocumentHighlightKind::READ }
    };
    let is_same =
        |other: &&Reference| (&other.symbol.name, other.symbol.declaration) == (&symbol.name, symbol.declaration);
    Some(
        analysis.index_of(file).references.iter().filter(is_same).map(|it| highlight(it.span, kind(it.span))).collect(),
    )
}

/// A variable with its type, or else the line that declares the symbol.
pub(crate) fn signature(sources: &SourceMap, symbol: &Symbol) -> Option<String> {
    if let Some(ty) = &symbol.ty {
        return Some(format!("{} {ty}", symbol.name));
    }
    let line = lines_up_to(sources, symbol.declaration?).next()?;
    // The library's functions may go on with `__attributes(…)` or `= __intrinsic(…)`.
    let ends = [" __attributes(", " = __intrinsic(", " = __runtime("].into_iter().filter_map(|tail| line.find(tail));
    Some(line[..ends.min().unwrap_or(line.len())].into())
}

/// A declaration's comment, as the protocol has it.
pub(crate) fn markdown(sources: &SourceMap, symbol: &Symbol) -> Option<Documentation> {
    let value = documentation(sources, symbol)?;
    Some(Documentation::MarkupContent(MarkupContent { kind: MarkupKind::Markdown, value }))
}

/// The `///` lines above a declaration.
fn documentation(sources: &SourceMap, symbol: &Symbol) -> Option<String> {
    let declaration = symbol.declaration.filter(|_| symbol.kind != maxon_sema::index::SymbolKind::Parameter)?;
    let above = lines_up_to(sources, declaration).skip(1);
    let mut lines: Vec<&str> = above.map_while(|line| line.strip_prefix("///")).map(str::trim).collect();
    lines.reverse();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// The line of a span, then those before it, trimmed.
fn lines_up_to(sources: &SourceMap, span: Span) -> impl Iterator<Item = &str> {
    let (text, start) = (sources[span.file].text(), span.start as usize);
    text[..text[start..].find('\n').map_or(text.len(), |length| start + length)].rsplit('\n').map(str::trim)
}
