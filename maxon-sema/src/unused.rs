//! Aliases that nothing names, and visibility that no other file needs.
//!
//! Both go by the *mentions* that checking has noted. Checking a faulty program may stop short of one, so there every
//! word that is spelled like a declaration counts as a mention of it. That can only hide an error, never invent one.

use maxon_syntax::ast::{Decl, DeclKind, Visibility};
use maxon_syntax::{Code, Diagnostic, FileId, Span};
use rayon::prelude::*;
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

/// What each of the program's files mentions, as far as that has been worked out.
#[derive(Default)]
pub(crate) struct Usage {
    noted: FxHashMap<FileId, Mentions>,
    guessed: FxHashMap<FileId, Mentions>,
}

/// The mentions of one file, summed up.
#[derive(Default)]
struct Mentions {
    reaches: Vec<(Item, Reach)>,
    /// The types in each declaration's signature, by the position of its name.
    signatures: FxHashMap<Span, Vec<Item>>,
    /// The types in the signatures of its extensions.
    in_extensions: Vec<Item>,
}

impl Usage {
    pub fn forget(&mut self, file: FileId) {
        self.noted.remove(&file);
        self.guessed.remove(&file);
    }

    /// Sums up the files that it lacks, all of whose mentions must be in `mentions`.
    fn note(&mut self, decls: &Declarations<'_>, mentions: &[(Span, Item)]) {
        let mut by_file = vec![None; decls.files.len()];
        own_files(decls)
            .filter(|file| !self.noted.contains_key(file))
            .for_each(|it| by_file[it.index()] = Some((it, vec![])));
        for &(span, item) in mentions {
            by_file[span.file.index()].iter_mut().for_each(|(_, found)| found.push((span, item)));
        }
        let lacking: Vec<_> = by_file.into_iter().flatten().collect();
        self.noted.par_extend(lacking.into_par_iter().map(|(file, found)| (file, Mentions::of(decls, file, found))));
    }

    /// Does the same for the words that might be mentions.
    pub fn guess(&mut self, decls: &Declarations<'_>) {
        let lacking: Vec<_> = own_files(decls).filter(|file| !self.guessed.contains_key(file)).collect();
        let mut shared_aliases = FxHashMap::<&str, Vec<Item>>::default();
        for (id, alias) in decls.aliases.iter().enumerate().filter(|(_, it)| it.visibility != Visibility::Private) {
            shared_aliases
                .entry(decls.text(alias.ast.name))
                .or_default()
                .extend(decls.scopes[alias.scope].owner.map(|_| Item::Alias(id)));
        }
        let guess = |file| (file, Mentions::of(decls, file, namesakes(decls, file, &shared_aliases)));
        self.guessed.par_extend(lacking.into_par_iter().map(guess));
    }
}

impl Mentions {
    fn of(decls: &Declarations<'_>, file: FileId, mut mentions: Vec<(Span, Item)>) -> Mentions {
        let reaches: Reaches =
            mentions.iter().map(|&(_, it)| (it, distance(decls, file, decls.item_span(it).file))).collect();
        let mut summed = Mentions { reaches: reaches.into_iter().collect(), ..Mentions::default() };
        mentions.retain(|(_, item)| item.is_type());
        mentions.sort_by_key(|&(span, _)| span);
        let named_in = |region: Span| {
            let rest = &mentions[mentions.partition_point(|&(span, _)| span < Span { end: region.start, ..region })..];
            rest.iter().take_while(move |(span, _)| region.contains(*span)).map(|&(_, item)| item)
        };
        for decl in decls.files[file.index()].ast.declarations() {
            let named: Vec<_> = signature(decl).into_iter().flat_map(named_in).collect();
            if matches!(decl.kind, DeclKind::Extension(_)) {
                summed.in_extensions.extend(named);
            } else if !named.is_empty() {
                summed.signatures.insert(decl.name().span, named);
            }
        }
        summed
    }
}

fn own_files(decls: &Declarations<'_>) -> impl Iterator<Item = FileId> + Clone {
    decls.files.iter().filter(|file| !file.is_library).map(|file| file.ast.file)
}

pub(crate) fn check(decls: &Declarations<'_>, syntax: &[Diagnostic], usage: &mut Usage, findings: &mut Findings) {
    let is_faulty = !syntax.is_empty() || !findings.diagnostics.is_empty();
    usage.note(decls, &findings.mentions);
    if is_faulty {
        usage.guess(decls);
    }
    let counted = &[&usage.noted, &usage.guessed][..if is_faulty { 2 } else { 1 }];
    let mut reaches = Reaches::with_capacity_and_hasher(2 * decls.names.all.len(), Default::default());
    for &(item, reach) in counted.iter().flat_map(|files| files.values()).flat_map(|file| &file.reaches) {
        reaches.entry(item).and_modify(|known| *known = reach.max(*known)).or_insert(reach);
    }
    for (_, alias) in decls.aliases.iter().enumerate().filter(|(id, _)| !reaches.contains_key(&Item::Alias(*id))) {
        let (name, is_sound) = (alias.ast.name, alias.ty.as_ref().is_some_and(|ty| *ty != Type::Error));
        if alias.visibility == Visibility::Private && !decls.is_library(name.span.file) && is_sound {
            let message = format!("the typealias `{}` is never used", decls.text(name));
            findings.report(error(Code::UNUSED_ALIAS, name.span, message).with_help("remove it"));
        }
    }

    // A file that could not be read at all might use anything.
    if own_files(decls).count() < 2 || own_files(decls).any(|id| decls.sources[id].unreadable(id).is_some()) {
        return;
    }
    follow_signatures(decls, counted, &mut reaches);
    let shared = decls.names.all.iter().filter(|(_, entry)| entry.visibility != Visibility::Private);
    for (name, entry) in shared.filter(|(name, entry)| !decls.is_library(entry.span.file) && *name != MAIN) {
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

/// Each word of a file, with each declaration of that spelling that it might mean. `shared_aliases` are those inside
/// types that other files can see.
fn namesakes(decls: &Declarations<'_>, file: FileId, shared_aliases: &FxHashMap<&str, Vec<Item>>) -> Vec<(Span, Item)> {
    let (mut found, tokens) = (Vec::new(), maxon_syntax::lex(file, decls.sources[file].text()).tokens);
    for span in tokens.iter().filter(|token| token.kind.is_word()).map(|token| token.span) {
        let word = decls.sources.snippet(span);
        let top_level = decls.names.in_file(file, word).iter().chain(decls.names.shared(word)).map(|it| it.item);
        let own_aliases = decls.inner_aliases.get(&(file, word)).into_iter().flatten().map(|&id| Item::Alias(id));
        let inner = own_aliases.chain(shared_aliases.get(word).into_iter().flatten().copied());
        found.extend(top_level.chain(inner).filter(|&item| decls.item_span(item) != span).map(|item| (span, item)));
    }
    found
}

/// Lets each type reach as far as the declarations whose signatures name it: whoever calls
/// `withTax(net Price) returns Price` uses `Price` too.
fn follow_signatures(decls: &Declarations<'_>, counted: &[&FxHashMap<FileId, Mentions>], reaches: &mut Reaches) {
    let public =
        decls.names.all.iter().filter(|(_, it)| it.visibility == Visibility::Public && !decls.is_library(it.span.file));
    // The visibility of members is not checked, so what an extension shares counts as used.
    let in_extensions = counted.iter().flat_map(|files| files.values()).flat_map(|file| &file.in_extensions).copied();
    reaches.extend(public.map(|(_, entry)| entry.item).chain(in_extensions).map(|item| (item, Reach::Elsewhere)));
    let mut pending: Vec<_> =
        reaches.iter().filter(|&(_, &reach)| reach > Reach::OwnFile).map(|(&item, &reach)| (item, reach)).collect();
    while let Some((item, reach)) = pending.pop() {
        let name = decls.item_span(item);
        for &named in counted.iter().filter_map(|files| files.get(&name.file)?.signatures.get(&name)).flatten() {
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
