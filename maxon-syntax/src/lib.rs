//! The front of the Maxon compiler: source text in, syntax trees and diagnostics out.
//!
//! ```
//! use maxon_syntax::{Format, ParseOptions, SourceMap, parse, render};
//!
//! let mut sources = SourceMap::new();
//! sources.add("main.maxon", "let answer = 42\nlet broken = 1 +\n");
//! let parsed = parse(&sources, &ParseOptions::default());
//!
//! assert_eq!(&parsed.names[parsed.files[0].decls[0].name().name], "answer");
//! assert_eq!(
//!     render(&sources, &parsed.diagnostics, Format::Short),
//!     "error E2004: main.maxon:2:17: expected an expression, found the end of the line\n",
//! );
//! ```
//!
//! Parsing always gives a tree. It reports every fault that needs neither names nor types to see: all of E1xxx, the
//! malformed constructs of E2xxx, reserved names (E2051), `otherwise` without `try` (E3058), empty blocks (E3082) and
//! the layout of patterns (E3146, E3147).

#![forbid(unsafe_code)]

pub mod ast;
mod code;
mod conditional;
mod diagnostic;
mod fix;
mod format;
mod lexer;
mod literal;
mod outline;
mod parser;
mod render;
mod source;
mod suggestion;
mod symbol;
mod token;

use std::sync::Arc;

pub use code::Code;
pub use conditional::Target;
pub use diagnostic::{Diagnostic, Label};
pub use fix::{Edit, Fix};
pub use format::format;
pub use lexer::{Lexed, lex};
pub use outline::Outline;
use rayon::prelude::*;
pub use render::{Format, render};
pub use source::{FileId, Location, SourceFile, SourceMap, Span};
pub use symbol::{Interner, Symbol};
pub use token::{Kind as TokenKind, Token};

/// How deep blocks, brackets and prefix operators may nest. Beyond it: E2015.
pub const MAX_NESTING: u32 = 256;

/// How many operators, calls and selections one expression may chain. Beyond it: E2015.
pub const MAX_CHAIN: u32 = 50_000;

/// What parsing depends on besides the text.
#[derive(Clone, Debug, Default)]
pub struct ParseOptions {
    /// What `#if` tests.
    pub target: Target,
    /// The files of the standard library, which may declare `__` names and functions without bodies.
    pub library: Vec<FileId>,
}

/// Every file of a [`SourceMap`], parsed. A clone shares the names and the trees.
#[derive(Clone, Debug)]
pub struct Parsed {
    /// The names in the trees.
    pub names: Arc<Interner>,
    /// One tree for each file, by [`FileId::index`].
    pub files: Vec<Arc<ast::Ast>>,
    /// The syntax errors, in source order.
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses every file of `sources`, in parallel on the current rayon pool.
pub fn parse(sources: &SourceMap, options: &ParseOptions) -> Parsed {
    let names = Arc::new(Interner::new());
    let files: Vec<_> = sources.files().collect();
    let (files, diagnostics): (Vec<_>, Vec<_>) =
        files.into_par_iter().map(|(id, file)| parse_file(id, file, &names, options)).unzip();
    let mut diagnostics = diagnostics.concat();
    Diagnostic::sort(&mut diagnostics);
    Parsed { names, files: files.into_iter().map(Arc::new).collect(), diagnostics }
}

impl Parsed {
    /// Parses one file again, after [`SourceMap::replace`] has changed its text.
    pub fn reparse(&mut self, sources: &SourceMap, file: FileId, options: &ParseOptions) {
        let (ast, diagnostics) = parse_file(file, &sources[file], &self.names, options);
        self.files[file.index()] = Arc::new(ast);
        self.diagnostics.retain(|diagnostic| diagnostic.span.is_some_and(|span| span.file != file));
        // A file that is too large has an error without a position, which does not say whose it is.
        let oversized = sources.files().filter(|(_, file)| file.text().len() > SourceMap::MAX_FILE_SIZE);
        self.diagnostics.extend(oversized.filter_map(|(id, file)| file.unreadable(id)).chain(diagnostics));
        Diagnostic::sort(&mut self.diagnostics);
    }
}

fn parse_file(id: FileId, file: &SourceFile, names: &Interner, options: &ParseOptions) -> (ast::Ast, Vec<Diagnostic>) {
    if let Some(error) = file.unreadable(id) {
        return (ast::Ast { file: id, damaged: true, ..ast::Ast::default() }, vec![error]);
    }
    let mut lexed = lex(id, file.text());
    conditional::select(&mut lexed, file.text(), &options.target);
    parser::parse(id, file.text(), lexed, names, options.library.contains(&id))
}
