//! Aliases that nothing names, and visibility that no other file needs.
//!
//! Both go by the *mentions* that checking has noted. Checking a faulty program may stop short of one, so there every
//! word that is spelled like a declaration counts as a mention of it. That can only hide an error, never invent one.

use maxon_syntax::ast::{Decl, DeclKind, Visibility};
use maxon_syntax::{Code, Diagnostic, FileId, Span, TokenKind};
use rustc_hash::FxHashMap;

use crate::decl::{Declarations, Entry, Item};
use crate::entry::MAIN;
use crate::findings::{Findings, error};
use crate::hir::Type;

/// The farthest that a declaration is needed from its own file.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    #[default]
    Nowhere,
    OwnFile,
    Subdirectory,
    Elsewhere,
}

type Reaches = FxHashMap<Item, Reach>;

pub(crate) fn check(decls: &Declarations<'_>, syntax: &[Diagnostic], findings: &mut Findings) {
    let is_faulty = !syntax.is_empty() || !findings.diagnostics.is_empty();
    let guessed = if is_faulty { namesakes(decls) } else { Vec::new() };
    let mentions: Vec<_> =
        findings.mentions.iter().chain(&guessed).filter(|(span, _)| !decls.is_library(span.file)).copied().collect();
    let mut reaches = Reaches::default();
    for &(span, item) in &mentions {
        let reach = reaches.entry(item).or_default();
        *reach = distance(decls, span.file, decls.item_span(item).file).max(*reach);
    }
    for (id, alias) in decls.aliases.iter().enumerate() {
        let (name, is_sound) = (alias.ast.name, alias.ty.as_ref().is_some_and(|ty| *ty != Type::Error));
        let is_checked = alias.visibility == Visibility::Private && !decls.is_library(name.span.file) && is_sound;
        if is_checked && !reaches.contains_key(&Item::Alias(id)) {
            let message = format!("the typealias `{}` is never used", decls.text(name));
            findings.report(error(Code::UNUSED_ALIAS, name.span, message).with_help("remove it"));
        }
    }

    // A file that could not be read at all might use anything.
    let files = decls.files.iter().filter(|file| !file.is_library).map(|file| file.ast.file);
    if files.clone().count() < 2 || files.clone().any(|id| decls.sources[id].unreadable(id).is_some()) {
        return;
    }
    follow_signatures(decls, mentions, &mut reaches);
    for (name, entry) in
        decls.names.all.iter().filter(|(name, entry)| !decls.is_library(entry.span.file) && *name != MAIN)
    {
        let reach = reaches.get(&entry.item).copied().unwrap_or_default();
        // A guessed mention may lie nearer than the real ones, so it cannot argue for `module`.
        if is_faulty && reach == Reach::Subdirectory {
            continue;
        }
        findings.diagnostics.extend(needless_visibility(name, entry, reach));
    }
}

fn distance(decls: &Declarations<'_>, from: FileId, home: FileId) -> Reach {
    let directory = |file: FileId| decls.files[file.index()].directory;
    match from {
        _ if from == home => Reach::OwnFile,
        _ if directory(from) != directory(home) && decls.is_within(from, home) => Reach::Subdirectory,
        _ => Reach::Elsewhere,
    }
}

/// Each word of the program, with each declaration of that spelling that it might mean.
fn namesakes(decls: &Declarations<'_>) -> Vec<(Span, Item)> {
    let mut inner_aliases = FxHashMap::<&str, Vec<Item>>::default();
    for (&(_, name), ids) in &decls.inner_aliases {
        inner_aliases.entry(name).or_default().extend(ids.iter().map(|&id| Item::Alias(id)));
    }
    let mut found = Vec::new();
    for file in decls.files.iter().filter(|file| !file.is_library).map(|file| file.ast.file) {
        let tokens = maxon_syntax::lex(file, decls.sources[file].text()).tokens;
        for span in tokens.iter().filter(|token| token.kind != TokenKind::Newline).map(|token| token.span) {
            let word = decls.sources.snippet(span);
            let top_level = decls.names.in_file(file, word).iter().chain(decls.names.shared(word)).map(|it| it.item);
            let inner = inner_aliases.get(word).into_iter().flatten().copied();
            found.extend(top_level.chain(inner).filter(|&item| decls.item_span(item) != span).map(|item| (span, item)));
        }
    }
    found
}

/// Lets each type reach as far as the declarations whose signatures name it: whoever calls
/// `withTax(net Price) returns Price` uses `Price` too.
fn follow_signatures(decls: &Declarations<'_>, mut mentions: Vec<(Span, Item)>, reaches: &mut Reaches) {
    mentions.retain(|(_, item)| item.is_type());
    mentions.sort_by_key(|&(span, _)| span);
    let named_in = |region: Span| {
        let rest = &mentions[mentions.partition_point(|&(span, _)| span < Span { end: region.start, ..region })..];
        rest.iter().take_while(move |(span, _)| region.contains(*span)).map(|&(_, item)| item)
    };
    let mut declarations = FxHashMap::default();
    for decl in decls.files.iter().filter(|file| !file.is_library).flat_map(|file| &file.ast.decls) {
        declarations.extend([decl].into_iter().chain(decl.members()).map(|it| (it.name().span, it)));
    }
    for (_, entry) in
        decls.names.all.iter().filter(|(_, it)| it.visibility == Visibility::Public && !decls.is_library(it.span.file))
    {
        reaches.insert(entry.item, Reach::Elsewhere);
    }
    // The visibility of members is not checked, so what an extension shares counts as used.
    let extensions = declarations.values().filter(|decl| matches!(decl.kind, DeclKind::Extension(_)));
    reaches.extend(extensions.flat_map(|decl| signature(decl)).flat_map(named_in).map(|item| (item, Reach::Elsewhere)));
    let mut pending: Vec<_> =
        reaches.iter().filter(|&(_, &reach)| reach > Reach::OwnFile).map(|(&item, &reach)| (item, reach)).collect();
    while let Some((item, reach)) = pending.pop() {
        let regions = declarations.get(&decls.item_span(item)).map(|decl| signature(decl)).unwrap_or_default();
        for named in regions.into_iter().flat_map(named_in) {
            let known = reaches.entry(named).or_default();
            if *known < reach {
                *known = reach;
                pending.push((named, reach));
            }
        }
    }
}

/// The parts of a declaration that its users can see.
fn signature(decl: &Decl) -> Vec<Span> {
    let mut regions: Vec<Span> = match &decl.kind {
        DeclKind::Function(function) => vec![function.signature],
        DeclKind::Field(field) => field.ty.iter().map(|ty| ty.span).collect(),
        DeclKind::Record(record) => record.implements.iter().map(|applied| applied.span).collect(),
        DeclKind::Enum(it) => it.cases.iter().flat_map(|case| &case.payload).map(|(_, ty)| ty.span).collect(),
        // A global has no written type, so its initialiser stands in.
        DeclKind::Alias(_) | DeclKind::Global(_) | DeclKind::Interface(_) => vec![decl.span],
        DeclKind::Extension(_) | DeclKind::Test(_) => Vec::new(),
    };
    regions.extend(decl.members().iter().filter(|member| member.visibility != Visibility::Private).flat_map(signature));
    regions
}

fn needless_visibility(name: &str, entry: &Entry, reach: Reach) -> Option<Diagnostic> {
    let (code, message, help) = match (entry.visibility, reach) {
        _ if matches!(entry.item, Item::Interface(_)) => return None,
        (Visibility::Export, Reach::Subdirectory) => (
            Code::EXPORT_COULD_BE_MODULE,
            "is exported, but used only below its own directory",
            "write `module` in place of `export`",
        ),
        (Visibility::Export, Reach::Nowhere | Reach::OwnFile) => (
            Code::NEEDLESS_EXPORT,
            "is exported, but no other file uses it",
            "remove `export`, or write `public` if it is for others",
        ),
        (Visibility::Module, Reach::Nowhere | Reach::OwnFile) => {
            (Code::NEEDLESS_MODULE, "is visible to its directory, but no other file uses it", "remove `module`")
        }
        _ => return None,
    };
    Some(error(code, entry.span, format!("`{name}` {message}")).with_help(help))
}
