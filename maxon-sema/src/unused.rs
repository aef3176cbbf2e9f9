//! Aliases that nothing names, and visibility that no other file needs.

use maxon_syntax::ast::Visibility;
use maxon_syntax::{Code, Diagnostic, FileId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::decl::{Declarations, Entry, Item};
use crate::entry::MAIN;
use crate::findings::{Findings, error};
use crate::hir::Type;

/// Where the mentions of one declaration lie, seen from its own file.
#[derive(Default, Clone, Copy)]
struct Reach {
    in_file: bool,
    in_subdirectory: bool,
    elsewhere: bool,
}

/// Reports unused aliases, and returns the errors about visibility.
pub(crate) fn check(decls: &Declarations<'_>, syntax: &[Diagnostic], findings: &mut Findings) -> Vec<Diagnostic> {
    let mut reaches: FxHashMap<Item, Reach> = FxHashMap::default();
    for &(span, item) in &findings.mentions {
        let home = decls.item_span(item).file;
        if decls.is_library(home) {
            continue;
        }
        let directory = |file: FileId| decls.files[file.index()].directory;
        let reach = reaches.entry(item).or_default();
        match span.file {
            file if file == home => reach.in_file = true,
            file if directory(file) != directory(home) && decls.is_within(file, home) => reach.in_subdirectory = true,
            _ => reach.elsewhere = true,
        }
    }
    let reach = |item| reaches.get(&item).copied().unwrap_or_default();

    // Checking a faulty file may have stopped short of a mention.
    let reported = syntax.iter().chain(&findings.diagnostics);
    let faulty: FxHashSet<FileId> = reported.filter_map(|diagnostic| Some(diagnostic.span?.file)).collect();
    for (id, alias) in decls.aliases.iter().enumerate() {
        let (name, used) = (alias.ast.name, reach(Item::Alias(id)));
        let is_used = used.in_file || used.in_subdirectory || used.elsewhere;
        let is_checked = !decls.is_library(name.span.file) && !faulty.contains(&name.span.file);
        let is_sound = alias.ty.as_ref().is_some_and(|ty| *ty != Type::Error);
        if alias.visibility == Visibility::Private && !is_used && is_checked && is_sound {
            let message = format!("the typealias `{}` is never used", decls.text(name));
            findings.report(error(Code::UNUSED_ALIAS, name.span, message).with_help("remove it"));
        }
    }

    if decls.files.iter().filter(|file| !file.is_library).count() < 2 {
        return Vec::new();
    }
    let own = decls.names.all.iter().filter(|(name, entry)| !decls.is_library(entry.span.file) && *name != MAIN);
    let mut found = own.filter_map(|(name, entry)| needless_visibility(name, entry, reach(entry.item))).collect();
    Diagnostic::sort(&mut found);
    found
}

fn needless_visibility(name: &str, entry: &Entry, reach: Reach) -> Option<Diagnostic> {
    let (code, message, help) = match entry.visibility {
        _ if reach.elsewhere || matches!(entry.item, Item::Interface(_)) => return None,
        Visibility::Export if reach.in_subdirectory => (
            Code::EXPORT_COULD_BE_MODULE,
            "is exported, but used only below its own directory",
            "write `module` in place of `export`",
        ),
        Visibility::Export => (
            Code::NEEDLESS_EXPORT,
            "is exported, but no other file uses it",
            "remove `export`, or write `public` if it is for others",
        ),
        Visibility::Module if !reach.in_subdirectory => {
            (Code::NEEDLESS_MODULE, "is visible to its directory, but no other file uses it", "remove `module`")
        }
        _ => return None,
    };
    Some(error(code, entry.span, format!("`{name}` {message}")).with_help(help))
}
