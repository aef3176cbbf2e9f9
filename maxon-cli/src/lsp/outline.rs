//! The structure of files: their declarations, and their labelled blocks.

use lsp_types::*;
use maxon_syntax::ast::{Ast, Block, Decl, DeclKind, ExprKind, FunctionBody, Handler, StmtKind, TryHandler};
use maxon_syntax::{FileId, SourceMap, Span};

use super::analysis::Analysis;
use super::workspace::Workspace;

/// How many symbols a search gives. The editor asks again as the query grows.
const MOST_SYMBOLS: usize = 500;

/// Something that an `end` closes.
#[derive(Clone, Copy)]
pub(crate) struct Labelled {
    /// The name or label that opens it, without quotes.
    pub label: Span,
    /// The same text after `end`, if it is repeated there.
    pub repeat: Option<Span>,
    /// The offset just past its `end`.
    pub end: u32,
}

pub(crate) fn labelled(sources: &SourceMap, ast: &Ast) -> Vec<Labelled> {
    let block = |block: &Block| (block.label.span, block.end.end);
    let mut found: Vec<_> =
        ast.declarations().filter(|decl| has_end(decl)).map(|decl| (decl.name().span, decl.span.end)).collect();
    for stmt in ast.stmts.values() {
        match &stmt.kind {
            StmtKind::If { branches, otherwise } => {
                found.extend(branches.iter().map(|it| &it.body).chain(otherwise.iter().map(|it| &it.body)).map(block));
            }
            StmtKind::Try { body, handler: TryHandler::Block(handler), .. } => found.extend([body, handler].map(block)),
            StmtKind::While { body, .. } | StmtKind::For { body, .. } | StmtKind::Try { body, .. } => {
                found.push(block(body))
            }
            StmtKind::Match(matched) => found.push((matched.label.span, matched.end.end)),
            _ => {}
        }
    }
    for expr in ast.exprs.values() {
        match &expr.kind {
            ExprKind::Match(matched) => found.push((matched.label.span, matched.end.end)),
            ExprKind::Try(_, Some(handler)) if let Handler::Block(_, body) = &**handler => found.push(block(body)),
            _ => {}
        }
    }
    found.sort();
    let describe = |(opener, end): (Span, u32)| {
        let text = sources.snippet(opener);
        let unquoted = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
        let label =
            if unquoted.is_some() { Span { start: opener.start + 1, end: opener.end - 1, ..opener } } else { opener };
        let text = unquoted.unwrap_or(text);
        let is_repeated =
            end > opener.end && sources[opener.file].text()[..end as usize].ends_with(&format!("'{text}'"));
        Labelled {
            label,
            repeat: is_repeated.then(|| Span { start: end - 1 - text.len() as u32, end: end - 1, ..opener }),
            end,
        }
    };
    found.into_iter().map(describe).collect()
}

fn has_end(decl: &Decl) -> bool {
    match &decl.kind {
        DeclKind::Function(function) => matches!(function.body, FunctionBody::Block(_)),
        DeclKind::Alias(_) | DeclKind::Global(_) | DeclKind::Field(_) => false,
        _ => true,
    }
}

/// Each block folds up to the line before its `end`, which may also open the next.
pub(crate) fn folds(workspace: &mut Workspace<'_>, params: FoldingRangeParams) -> Option<Vec<FoldingRange>> {
    let (analysis, file) = workspace.analysis(&params.text_document.uri)?;
    let fold = |block: Labelled| {
        let lines = analysis.range(Span { end: block.end.max(block.label.end), ..block.label });
        let end_line = lines.end.line.checked_sub(1).filter(|&last| last > lines.start.line)?;
        Some(FoldingRange { start_line: lines.start.line, end_line, ..Default::default() })
    };
    Some(labelled(analysis.sources(), analysis.ast(file)).into_iter().filter_map(fold).collect())
}

pub(crate) fn symbols(workspace: &mut Workspace<'_>, params: DocumentSymbolParams) -> Option<DocumentSymbolResponse> {
    let (analysis, file) = workspace.analysis(&params.text_document.uri)?;
    let decls = analysis.ast(file).decls.iter();
    Some(DocumentSymbolResponse::Nested(decls.filter_map(|decl| declared(analysis, decl, false)).collect()))
}

/// The declarations of every program whose names match a query, best first.
#[expect(deprecated, reason = "the struct still has the field that `tags` replaces")]
pub(crate) fn search(workspace: &mut Workspace<'_>, params: WorkspaceSymbolParams) -> Option<WorkspaceSymbolResponse> {
    let mut found = Vec::new();
    for analysis in &*workspace.programs() {
        for decl in (0..analysis.files.len()).flat_map(|at| &analysis.ast(FileId(at as u32)).decls) {
            let members = decl.members().iter().map(|member| (kind_of(member, true), member.name().span));
            let inner = members.chain(cases_of(decl).map(|case| (SymbolKind::ENUM_MEMBER, case)));
            let own = ((kind_of(decl, false), decl.name().span), None);
            for ((kind, name), container) in [own].into_iter().chain(inner.map(|it| (it, Some(decl.name().span)))) {
                let likeness = likeness(&params.query, analysis.sources().snippet(name));
                found.extend(likeness.map(|likeness| (likeness, analysis, kind, name, container)));
            }
        }
    }
    found.sort_by_key(|&(likeness, _, _, name, _)| (likeness, name.range().len()));
    let mut symbols: Vec<SymbolInformation> = Vec::new();
    for (_, analysis, kind, name, container) in found.into_iter().take(MOST_SYMBOLS) {
        let (text, location) = (|span| analysis.sources().snippet(span).to_owned(), analysis.location(name)?);
        // A file may be part of two programs.
        if symbols.iter().all(|other| other.location != location) {
            let (name, container_name) = (text(name), container.map(text));
            symbols.push(SymbolInformation { name, kind, location, container_name, tags: None, deprecated: None });
        }
    }
    Some(WorkspaceSymbolResponse::Flat(symbols))
}

/// How well a name matches what has been typed, in any case: 0 if it starts with that, 1 if it has that inside, and 2 if
/// it only has those letters in order.
pub(crate) fn likeness(typed: &str, name: &str) -> Option<u8> {
    let mut letters = name.bytes();
    if name.is_empty() || !typed.bytes().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted))) {
        return None;
    }
    Some(name.to_ascii_lowercase().find(&typed.to_ascii_lowercase()).map_or(2, |at| u8::from(at > 0)))
}

fn cases_of(decl: &Decl) -> impl Iterator<Item = Span> {
    let cases = if let DeclKind::Enum(declared) = &decl.kind { &declared.cases[..] } else { &[] };
    cases.iter().map(|case| case.name.span)
}

fn kind_of(decl: &Decl, is_member: bool) -> SymbolKind {
    match &decl.kind {
        DeclKind::Function(_) if is_member => SymbolKind::METHOD,
        DeclKind::Function(_) | DeclKind::Test(_) => SymbolKind::FUNCTION,
        DeclKind::Record(_) => SymbolKind::STRUCT,
        DeclKind::Enum(_) => SymbolKind::ENUM,
        DeclKind::Interface(_) => SymbolKind::INTERFACE,
        DeclKind::Extension(_) => SymbolKind::NAMESPACE,
        DeclKind::Alias(_) => SymbolKind::TYPE_PARAMETER,
        DeclKind::Global(global) if global.mutable => SymbolKind::VARIABLE,
        DeclKind::Global(_) => SymbolKind::CONSTANT,
        DeclKind::Field(_) => SymbolKind::FIELD,
    }
}

fn declared(analysis: &Analysis, decl: &Decl, is_member: bool) -> Option<DocumentSymbol> {
    let kind = kind_of(decl, is_member);
    let cases = cases_of(decl).filter_map(|case| symbol(analysis, SymbolKind::ENUM_MEMBER, case, case));
    let children = cases.chain(decl.members().iter().filter_map(|member| declared(analysis, member, true))).collect();
    Some(DocumentSymbol { children: Some(children), ..symbol(analysis, kind, decl.name().span, decl.span)? })
}

#[expect(deprecated, reason = "the struct still has the field that `tags` replaces")]
fn symbol(analysis: &Analysis, kind: SymbolKind, name: Span, whole: Span) -> Option<DocumentSymbol> {
    Some(DocumentSymbol {
        name: Some(analysis.sources().snippet(name)).filter(|name| !name.trim().is_empty())?.into(),
        kind,
        range: analysis.range(whole.to(name)),
        selection_range: analysis.range(name),
        detail: None,
        tags: None,
        deprecated: None,
        children: None,
    })
}
