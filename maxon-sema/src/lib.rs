//! Names and types: Maxon source in, a typed [`hir::Program`] and diagnostics out.
//!
//! ```
//! use maxon_sema::{Options, check, library};
//! use maxon_syntax::{ParseOptions, SourceMap, parse};
//!
//! let mut sources = SourceMap::new();
//! sources.add("main.maxon", "function main() returns ExitCode\n\treturn 300\nend 'main'\n");
//! let library = library::add_to(&mut sources);
//! let parsed = parse(&sources, &ParseOptions { library: library.clone(), ..ParseOptions::default() });
//! let checked = check(&sources, &parsed, &Options { library, needs_main: true, ..Options::default() });
//!
//! assert_eq!(checked.diagnostics[0].message, "300 is outside `ExitCode`, which is 0 to 255");
//! ```
//!
//! Checking goes in four steps: the declarations, the globals in the order of their dependencies, the bodies in
//! parallel, and the rules on the program as a whole. Rules that need a function's control flow or the call graph
//! belong to `maxon-mir`.

#![forbid(unsafe_code)]

mod body;
mod decl;
mod entry;
mod exports;
mod findings;
mod globals;
pub mod hir;
pub mod index;
pub mod library;
mod memory;
mod order;
mod reach;
mod types;
mod unused;

use maxon_syntax::{Diagnostic, FileId, Parsed, SourceMap, Span};

pub use self::body::MAX_EXPRESSION_DEPTH;
use self::decl::Declarations;
pub use self::entry::entry_faults;
use self::findings::Findings;
use self::index::Index;
use self::memory::Memory;
pub use self::memory::Rechecker;
pub use self::types::MAX_TYPE_SIZE;

/// What checking depends on besides the sources.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The files of the standard library, as [`library::add_to`] returns them.
    pub library: Vec<FileId>,
    /// The top-level function that the program starts in, if it is not `main`.
    pub entry: Option<String>,
    /// Whether the lack of that function is an error.
    pub needs_main: bool,
    /// Whether the program is a C library, whose [`hir::Program::exports`] are to be found.
    pub exports: bool,
    /// Whether to check the library's bodies that the program does not reach.
    pub check_whole_library: bool,
    /// New texts for top-level string constants, by name.
    pub defines: Vec<(String, String)>,
    /// Whether to fill [`Checked::index`].
    pub index: bool,
    /// The one file to index, for an editor's questions. The outcome then has nothing but that index.
    pub focus: Option<FileId>,
    /// The position whose possible names the index lists.
    pub cursor: Option<Span>,
}

/// The outcome of checking.
#[derive(Debug, Default)]
pub struct Checked {
    /// The program. It is well formed even if there are errors: a body that has one is [`hir::FunctionBody::Faulty`].
    pub program: hir::Program,
    /// The errors in source order, without those of the parser.
    pub diagnostics: Vec<Diagnostic>,
    /// What the names mean, if [`Options::index`] asks for it.
    pub index: Index,
}

/// Resolves the names and types of a parsed program, in parallel on the current rayon pool.
///
/// The result does not depend on the number of threads. Checking recurses as deep as the source nests, so the deepest
/// programs need threads with stacks of some megabytes.
pub fn check(sources: &SourceMap, parsed: &Parsed, options: &Options) -> Checked {
    let mut memory = Memory::default();
    let mut declared = match Declared::of(sources, parsed, options, &mut memory) {
        Ok(declared) => declared,
        Err(diagnostics) => return Checked { diagnostics, ..Checked::default() },
    };
    if options.focus.is_some() {
        return Checked { index: declared.index(options), ..Checked::default() };
    }
    let mut findings = declared.check(parsed, options, &mut memory);
    let index = if options.index { Index::of(&declared.decls, &mut findings) } else { Index::default() };
    Checked { program: declared.decls.program, diagnostics: findings.diagnostics, index }
}

/// A program after the first two steps, which look into no body.
struct Declared<'a> {
    decls: Declarations<'a>,
    findings: Findings,
}

impl<'a> Declared<'a> {
    /// Fails if the standard library lacks something that the language relies on.
    fn of(
        sources: &'a SourceMap,
        parsed: &'a Parsed,
        options: &Options,
        memory: &mut Memory,
    ) -> Result<Declared<'a>, Vec<Diagnostic>> {
        let mut findings = Findings::default();
        let Some(mut decls) = decl::declare(sources, parsed, options, &mut findings) else {
            return Err(findings.diagnostics);
        };
        globals::define(&mut decls, &options.defines, &mut findings);
        globals::infer_all(&mut decls, &mut memory.bodies, &mut findings);
        Ok(Declared { decls, findings })
    }

    /// The other two steps. What `memory` holds is not found out again.
    fn check(&mut self, parsed: &Parsed, options: &Options, memory: &mut Memory) -> Findings {
        let (decls, mut findings) = (&mut self.decls, self.findings.clone());
        reach::check_bodies(decls, options.check_whole_library, &mut memory.bodies, &mut findings);
        decls.program.entry = entry::find(decls, options, &mut findings);
        if options.exports {
            decls.program.exports = exports::find(decls, &mut findings);
        }
        unused::check(decls, &parsed.diagnostics, &mut memory.usage, &mut findings);
        Diagnostic::sort(&mut findings.diagnostics);
        findings
    }

    /// Indexes the file in focus.
    fn index(&mut self, options: &Options) -> Index {
        let (decls, mut findings) = (&mut self.decls, Findings::default());
        (decls.is_indexing, decls.focus, decls.cursor) = (true, options.focus, options.cursor);
        findings.mentions.extend(self.findings.mentions.iter().filter(|(span, _)| Some(span.file) == options.focus));
        options.focus.into_iter().for_each(|file| reach::check_file(decls, file, &mut findings));
        let index = Index::of(decls, &mut findings);
        (decls.is_indexing, decls.focus, decls.cursor) = (false, None, None);
        index
    }
}
