//! Renames a declaration or a label everywhere, or says why it cannot.
//!
//! The places come from the index of names. The renamed program is then compiled, and the edit is offered only if it
//! has no new error and every name still means what it did.

use std::collections::{BTreeSet, HashMap};

use lsp_types::{RenameParams, WorkspaceEdit};
use maxon_sema::index::{Reference, SymbolKind, is_called_implicitly};
use maxon_syntax::ast::{Decl, DeclKind, StmtKind};
use maxon_syntax::{Edit, FileId, Span, TokenKind};

use super::analysis::Analysis;
use super::edits::workspace_edit;
use super::outline::{Labelled, labelled};
use super::sources::{Contents, Source};
use super::workspace::Workspace;

type Places = BTreeSet<Span>;

pub(crate) fn rename(workspace: &mut Workspace<'_>, params: RenameParams) -> Result<Option<WorkspaceEdit>, String> {
    let (at, name) = (params.text_document_position, params.new_name);
    let options = workspace.options;
    let Some((analysis, file)) = workspace.analysis(&at.text_document.uri) else { return Ok(None) };
    if file.index() >= analysis.files.len() {
        return Err("the standard library cannot be changed".into());
    }
    analysis.session.check();
    let analysis = analysis.look_up(None);
    let Some(places) = places(analysis, analysis.cursor(file, at.position), &name)? else { return Ok(None) };
    let edits: Vec<_> = places.iter().map(|&place| Edit::replace(place, &name)).collect();
    let mut renamed = Analysis::of(with_edits(analysis, &edits), options);
    renamed.session.check();
    compare(analysis, renamed.look_up(None), &places, &name)?;
    Ok(Some(workspace_edit(analysis, edits)))
}

/// Everywhere that the name at the cursor is written. There is nothing if the cursor is not on a name.
fn places(analysis: &Analysis, cursor: Span, new: &str) -> Result<Option<Places>, String> {
    let blocks_of = |file: FileId| labelled(analysis.sources(), analysis.ast(file));
    let blocks = blocks_of(cursor.file);
    let block = blocks.iter().find(|block| [block.label].iter().chain(&block.repeat).any(|it| it.contains(cursor)));
    let cursor = block.map_or(cursor, |block| block.label);
    let mut places = match (analysis.index().at(cursor), block) {
        (Some(reference), _) => uses_of(analysis, reference, new)?,
        (None, Some(_)) if new.contains(['\'', '\\', '\n', '\r']) => return Err(format!("`{new}` cannot be a label")),
        (None, Some(block)) => jumps_to(analysis, block, &blocks),
        (None, None) if let Some(places) = type_parameter(analysis, cursor) => require_word(new).map(|()| places)?,
        (None, None) => return Ok(None),
    };
    let files: BTreeSet<_> = places.iter().map(|place| place.file).collect();
    let closed: Vec<_> = files.into_iter().flat_map(blocks_of).filter(|block| places.contains(&block.label)).collect();
    places.extend(closed.iter().filter_map(|block| block.repeat));
    Ok(Some(places))
}

fn require_word(name: &str) -> Result<(), String> {
    let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if is_word { Ok(()) } else { Err(format!("`{name}` is not a name")) }
}

fn uses_of(analysis: &Analysis, reference: &Reference, new: &str) -> Result<Places, String> {
    require_word(new)?;
    let (symbol, index) = (&reference.symbol, analysis.index());
    let old = symbol.name.as_str();
    let declarations = symbol.declaration.map(|it| index.renamed_together(it)).unwrap_or_default();
    if declarations.is_empty() || old == "self" || declarations.iter().any(|it| it.file.index() >= analysis.files.len())
    {
        return Err(format!("`{old}` gets its name from the language or its library"));
    }
    if let Some(name) =
        [old, new].into_iter().find(|name| symbol.kind == SymbolKind::Method && is_called_implicitly(name))
    {
        return Err(format!("the language itself calls a method that is named `{name}`"));
    }
    let uses = index.references.iter().filter(|it| it.symbol.declaration.is_some_and(|it| declarations.contains(&it)));
    let places = uses.map(|it| it.span).filter(|&it| analysis.sources().snippet(it) == old).collect();
    // A local variable can be meant only in its own function.
    let is_local = symbol.kind == SymbolKind::Variable && !index.is_global(reference);
    let home = enclosing(analysis, reference.span).last().map(|decl| decl.span).filter(|_| is_local);
    match unresolved(analysis, old).find(|&word| home.is_none_or(|home| home.contains(word))) {
        Some(word) => {
            Err(format!("an error or an `#if` hides what the `{old}` at {} means", place_name(analysis, word)))
        }
        None => Ok(places),
    }
}

/// The words of this spelling in code that checking may have passed over.
fn unresolved(analysis: &Analysis, spelling: &str) -> impl Iterator<Item = Span> {
    let has_errors = analysis.diagnostics().iter().any(|diagnostic| diagnostic.span.is_some());
    let files = analysis.sources().files().take(analysis.files.len());
    let doubtful =
        files.filter(move |(_, file)| file.text().contains(spelling) && (has_errors || file.text().contains("#if")));
    doubtful.flat_map(move |(id, _)| unindexed_words(analysis, id, spelling))
}

fn unindexed_words(analysis: &Analysis, file: FileId, spelling: &str) -> impl Iterator<Item = Span> {
    let is_indexed = |word: &Span| analysis.index().references.binary_search_by_key(word, |it| it.span).is_ok();
    let tokens = maxon_syntax::lex(file, analysis.text(file)).tokens.into_iter();
    let words = tokens.filter(|token| token.kind != TokenKind::StringText).map(|token| token.span);
    words.filter(move |word| analysis.sources().snippet(*word) == spelling && !is_indexed(word))
}

/// The declarations around a position, outermost first.
fn enclosing(analysis: &Analysis, at: Span) -> impl Iterator<Item = &Decl> {
    analysis.ast(at.file).declarations().filter(move |decl| decl.span.contains(at))
}

/// The uses of the type parameter at the cursor, within the declaration that has it.
fn type_parameter(analysis: &Analysis, cursor: Span) -> Option<Places> {
    enclosing(analysis, cursor).find_map(|decl| {
        let uses = match &decl.kind {
            DeclKind::Record(it) => &it.uses,
            DeclKind::Interface(it) => &it.uses,
            DeclKind::Function(it) => &it.uses,
            _ => return None,
        };
        let places = |name: Span| -> Places {
            unindexed_words(analysis, cursor.file, analysis.sources().snippet(name))
                .filter(|&it| decl.span.contains(it))
                .collect()
        };
        uses.iter().map(|name| places(name.span)).find(|places| places.iter().any(|place| place.contains(cursor)))
    })
}

/// A block's label, with that of each `break` and `continue` that names the block.
fn jumps_to(analysis: &Analysis, block: &Labelled, blocks: &[Labelled]) -> Places {
    let text = |span| analysis.sources().snippet(span);
    let labels = analysis.ast(block.label.file).stmts.values().filter_map(|stmt| match stmt.kind {
        StmtKind::Break(label) | StmtKind::Continue(label) => {
            label.map(|it| Span { start: it.span.start + 1, end: it.span.end - 1, ..it.span })
        }
        _ => None,
    });
    let target = |jump: Span| {
        blocks.iter().rfind(|it| it.label.end <= jump.start && jump.end <= it.end && text(it.label) == text(jump))
    };
    labels.filter(|&jump| target(jump).is_some_and(|it| it.label == block.label)).chain([block.label]).collect()
}

/// `edits` are in source order.
fn with_edits(analysis: &Analysis, edits: &[Edit]) -> Vec<Source> {
    let mut files = analysis.files.clone();
    for edits in edits.chunk_by(|a, b| a.span.file == b.span.file) {
        let file = edits[0].span.file;
        files[file.index()].contents = Contents::new(Edit::apply(analysis.text(file), edits).as_bytes());
    }
    files
}

/// Refuses a renaming after which the program has a new error, or some name means another thing.
fn compare(before: &Analysis, after: &Analysis, places: &Places, name: &str) -> Result<(), String> {
    let places: Vec<_> = places.iter().collect();
    let growth = name.len() as i64 - places.first().map_or(0, |place| place.range().len()) as i64;
    let moved = |span: Span| {
        let before = |start| places.partition_point(|place| (place.file, place.start) < (span.file, start));
        (span.file, i64::from(span.start) + growth * (before(span.start) - before(0)) as i64)
    };
    let stayed = |span: Span| (span.file, i64::from(span.start));
    let old: BTreeSet<_> = before.diagnostics().iter().map(|it| (it.code, it.span.map(moved))).collect();
    if let Some(new) = after.diagnostics().iter().find(|it| !old.contains(&(it.code, it.span.map(stayed)))) {
        let place = new.span.map(|span| format!(" at {}", place_name(after, span))).unwrap_or_default();
        return Err(format!("that would be an error{place}: {}", new.message));
    }
    let meanings: HashMap<_, _> =
        after.index().references.iter().map(|it| (stayed(it.span), it.symbol.declaration.map(stayed))).collect();
    let has_changed = |it: &&Reference| meanings.get(&moved(it.span)) != Some(&it.symbol.declaration.map(moved));
    match before.index().references.iter().find(has_changed) {
        Some(it) => {
            Err(format!("the `{}` at {} would then mean something else", it.symbol.name, place_name(before, it.span)))
        }
        None => Ok(()),
    }
}

fn place_name(analysis: &Analysis, span: Span) -> String {
    format!("{}:{}", analysis.sources().name(span.file), analysis.sources().line(span))
}
