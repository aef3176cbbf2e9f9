//! What a compilation depends on besides its source.

use std::path::PathBuf;
use std::sync::Arc;

use maxon_mir::Rule;
use maxon_mir::facts::alias::AliasOptions;
use maxon_syntax::Target;

/// How to compile. The default is an optimised program for this machine that starts in `main`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The machine that the program is for.
    pub target: Target,
    /// Link against musl, into an executable that needs no other file. Only for Linux.
    pub is_static: bool,
    /// Where the program starts.
    pub entry: Entry,
    /// Names of top-level string constants, each with the value that replaces its own.
    pub defines: Vec<(String, String)>,
    /// Leave out optimisation, and let a debugger step through the source.
    pub debug: bool,
    /// Keep some code for every line, as [`Compilation::build_covered`](crate::Compilation) needs. It takes `debug` too.
    pub coverage: bool,
    /// The program's default reactor, if not `auto`.
    pub reactor: Option<String>,
    /// The program's default scheduler, if not `native`.
    pub scheduler: Option<String>,
    /// Have the program trace its scheduling to stderr, unless `MAXON_TRACE` names a file.
    pub async_trace: bool,
    /// Maxon files to add to the standard library, each as its name and its text. Every program sees their `public`
    /// declarations, which may be `extern`, and only the functions that it reaches are checked.
    pub modules: Vec<(String, String)>,
    /// What else to link: objects, archives, shared libraries, or `.c` files, which are compiled first.
    pub objects: Vec<PathBuf>,
    /// Analyses of your own, which run and report like the language's.
    pub rules: Vec<Arc<dyn Rule>>,
    /// The alias analysis that the rules read, and its limits. Code is generated from the built-in one regardless.
    pub alias: AliasOptions,
    /// Refuse every send and reply that could still stop the program with exit 96.
    pub prove_sends: bool,
    /// Have the program check the alias facts as it runs, and stop with exit 97 at a wrong one.
    pub verify_facts: bool,
    /// Check the MIR after every pass, as a debug build of the compiler always does.
    pub verify: bool,
}

/// Where a program starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Entry {
    /// In `main`.
    #[default]
    Main,
    /// In another top-level function that takes nothing and returns `ExitCode`.
    Function(String),
    /// In a function that runs `test` declarations and reports [`TestEvent`](crate::TestEvent)s. The program's one
    /// argument has a `1` for each test to run and a `0` for each other.
    Tests,
    /// In each top-level `public` function, for a host that calls the C library of this name.
    Library(String),
    /// Nowhere: the source is only checked, and needs no `main`.
    None,
}
