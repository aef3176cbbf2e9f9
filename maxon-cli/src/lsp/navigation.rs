//! Hover, definitions and references.

use lsp_types::*;
use maxon_sema::index::Symbol;
use maxon_syntax::{SourceMap, Span};

use super::workspace::Workspace;

pub(crate) fn hover(workspace: &mut Workspace<'_>, params: HoverParams) -> Option<Hover> {
    let at = params.text_document_position_params;
    let (analysis, file) = workspace.analysis(&at.text_document.uri)?;
    let reference = analysis.reference(file, at.position)?;
    let (sources, symbol) = (&analysis.sources, &reference.symbol);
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
    let (analysis, file) = workspace.analysis(&at.text_document.uri)?;
    analysis.location(analysis.reference(file, at.position)?.symbol.declaration?).map(GotoDefinitionResponse::Scalar)
}

pub(crate) fn references(workspace: &mut Workspace<'_>, params: ReferenceParams) -> Option<Vec<Location>> {
    let at = params.text_document_position;
    let (analysis, file) = workspace.analysis(&at.text_document.uri)?;
    let declaration = analysis.reference(file, at.position)?.symbol.declaration?;
    let same = analysis.index.references.iter().filter(|other| other.symbol.declaration == Some(declaration));
    let wanted = same.filter(|other| params.context.include_declaration || other.span != declaration);
    Some(wanted.filter_map(|other| analysis.location(other.span)).collect())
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

/// The `///` lines above a declaration.
pub(crate) fn documentation(sources: &SourceMap, symbol: &Symbol) -> Option<String> {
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
