//! The grammar of the command line. Doc comments here are the text of `--help`.

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::LazyLock;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum, ValueHint};
use maxon_cli::{Linkage, Target};

use crate::settings::Settings;

static VERSION: LazyLock<String> = LazyLock::new(|| {
    format!("{} ({}) ({})", env!("CARGO_PKG_VERSION"), env!("MAXON_REVISION"), Target::default().name())
});

/// Compiles Maxon programs to native executables, through C.
#[derive(Parser)]
#[command(name = "maxon", version = VERSION.as_str(), args_override_self = true)]
#[command(after_help = "`maxon FILE [ARGS]...` is short for `maxon execute FILE [ARGS]...`.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Subcommand)]
pub enum Command {
    /// Produce an executable or a C library
    Build(Build),
    /// Report a program's errors without building it
    Check(Check),
    /// Run a source file, a directory, or a task of ./tasks.maxon
    Run(Run),
    /// Run a source file or a directory
    Execute(Run),
    /// Run the `test` declarations in a directory's *.test.maxon files
    Test(Test),
    /// Rewrite source files in the standard layout
    Fmt {
        /// A file or a directory
        #[arg(default_value = ".")]
        path: PathBuf,
        /// Change nothing; exit with 1 if a file is not in that layout
        #[arg(long)]
        check: bool,
    },
    /// Print one of the graphs that the analyses work on, also for a refused program
    Graph(Graph),
    /// Print, export or measure what the analyses know, also for a refused program
    Facts(Facts),
    /// Say what a name may be or hold, and which statements and calls make it so
    Why(Why),
    /// Show the rule behind an error code, with a refused program and its fix
    Explain {
        /// Such as E3005; without one, list them all
        code: Option<String>,
    },
    /// Serve an editor, by the Language Server Protocol on stdin and stdout
    LspServer {
        /// Has no effect: some editors add it
        #[arg(long, hide = true)]
        stdio: bool,
        #[command(flatten)]
        settings: Settings,
    },
    /// Start a project
    Init {
        /// Where; created if need be
        #[arg(default_value = ".")]
        directory: PathBuf,
    },
    /// Show the build caches, or empty them
    Cache { action: Option<CacheAction> },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the version
    Version,
    #[command(external_subcommand)]
    Script(Vec<OsString>),
}

#[derive(Args)]
#[command(next_help_heading = "Reporting")]
pub struct Reporting {
    /// How to write diagnostics
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    pub message_format: MessageFormat,
    /// When to use colour; `auto` heeds NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// How much progress to show: none, error, info, debug or trace
    #[arg(long, global = true, value_name = "[CATEGORY:]LEVEL", value_parser = log_level)]
    pub log: Option<LogLevel>,
}

#[derive(Args, Clone, Default)]
pub struct Build {
    /// Files and directories that form one program, or a target of ./project.maxon
    pub paths: Vec<PathBuf>,
    /// Where to write the result
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Print a stage's result instead; `--emit=c -o DIR` writes a directory that `make` builds
    #[arg(long, value_name = "STAGE")]
    pub emit: Option<Stage>,
    /// With `--emit=c -o DIR`, write the runtime as Rust source, which `make` has Cargo build
    #[arg(long, requires = "emit", requires = "output", conflicts_with = "runtime")]
    pub runtime_source: bool,
    /// Write a C library and its header to the directory that -o names, in place of an executable
    #[arg(long, value_name = "KIND", value_parser = linkage_parser())]
    pub lib: Option<Linkage>,
    /// Also write the prepared MIR to OUTPUT.ir
    #[arg(long)]
    pub emit_ir: bool,
    /// Has no effect: there is no debug side file to leave out
    #[arg(long, hide = true)]
    pub no_debug_info: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Check {
    /// Files and directories that form one program
    #[arg(default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Print a stage's result
    #[arg(long, value_name = "STAGE")]
    pub emit: Option<Stage>,
    /// Check it as a C library, which needs no `main`
    #[arg(long)]
    pub lib: bool,
    /// First rewrite the files with every repair that needs no decision
    #[arg(long, conflicts_with = "emit")]
    pub fix: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args, Default)]
pub struct Run {
    /// What to run, then its arguments
    #[arg(trailing_var_arg = true, value_name = "PATH [ARGS]", value_hint = ValueHint::AnyPath)]
    pub words: Vec<OsString>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Graph {
    /// Files and directories that form one program
    #[arg(default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Which graph
    #[arg(long, default_value = "calls")]
    pub kind: GraphKind,
    /// How to write it
    #[arg(long, default_value = "dot")]
    pub format: GraphFormat,
    /// Only this function, and what it leads to
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Only what lies at most this many calls or awaits from that function, or from `main`
    #[arg(long, value_name = "N")]
    pub depth: Option<usize>,
    /// Also show the library's functions, and the records inside its types
    #[arg(long)]
    pub library: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Facts {
    /// Files and directories that form one program; with --stats, also a folder of programs
    #[arg(default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// How to write them
    #[arg(long, default_value = "text")]
    pub format: FactsFormat,
    /// Where to write them: a directory for `datalog`, and otherwise a file
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Count what is proved, what is left to run time and what is refused
    #[arg(long)]
    pub stats: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Why {
    /// A variable, parameter or global, and a line at which it is known
    #[arg(value_name = "FILE:LINE:NAME", value_parser = name_at_line)]
    pub name: (PathBuf, u32, String),
    /// Files and directories that form the program [default: FILE]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Test {
    /// The project
    #[arg(default_value = ".")]
    pub directory: PathBuf,
    /// Only tests whose name or file contains one of these, in any case
    #[arg(short = 't', long, value_name = "TEXT", value_delimiter = ',')]
    pub filter: Vec<String>,
    /// Name the tests without compiling them
    #[arg(long)]
    pub list: bool,
    /// Run each test in a process of its own
    #[arg(long)]
    pub isolate: bool,
    /// Start nothing more after this many failures
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    pub bail: Option<NonZeroUsize>,
    /// How long one process may run
    #[arg(long, value_name = "MS", default_value = "5000")]
    pub timeout: NonZeroU64,
    /// Run each test under this many schedules of the `sim` scheduler
    #[arg(long, value_name = "N")]
    pub seeds: Option<NonZeroU64>,
    /// Replay the one schedule of this seed
    #[arg(long, conflicts_with = "seeds")]
    pub seed: Option<u64>,
    /// Count the lines that the tests run, and write them to an lcov file [default: DIRECTORY/.maxon/lcov.info]
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, conflicts_with = "list")]
    pub coverage: Option<Option<PathBuf>>,
    /// Leave durations out of the report
    #[arg(long)]
    pub no_timing: bool,
    /// Report in JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FactsFormat {
    /// For people
    Text,
    /// One object, with a list of rows for each relation
    Json,
    /// A tab-separated file for each relation, and their Soufflé declarations
    Datalog,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Stage {
    /// The syntax trees
    Ast,
    /// The typed program
    Hir,
    /// The control-flow graphs that the analyses read
    Mir,
    /// The same, as the back end gets them
    PreparedMir,
    /// The C
    C,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    Human,
    Short,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum LogLevel {
    None,
    Error,
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum GraphKind {
    /// Which function calls which
    Calls,
    /// Which service awaits which
    Awaits,
    /// In each function, which value owns, borrows, moves or lends which
    Ownership,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum GraphFormat {
    Dot,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CacheAction {
    /// Remove every cached build
    Clear,
}

impl Arguments {
    /// Reads the process's arguments. If they ask for help or make no sense, answers and gives the exit status.
    pub fn read() -> std::result::Result<Arguments, ExitCode> {
        Arguments::try_parse().map_err(|error| {
            match error.get(ContextKind::InvalidArg).map(ToString::to_string) {
                Some(option) if error.kind() == ErrorKind::UnknownArgument && option.starts_with('-') => {
                    let similar = error.get(ContextKind::SuggestedArg);
                    let hint = similar.map(|similar| format!("\n  did you mean {similar}?")).unwrap_or_default();
                    eprintln!("error: unknown option: {option}{hint}");
                }
                _ => drop(error.print()),
            }
            let command = std::env::args_os().skip(1).find(|word| !word.as_encoded_bytes().starts_with(b"-"));
            match command {
                _ if !error.use_stderr() => ExitCode::SUCCESS,
                Some(command) if command == "test" => ExitCode::from(2),
                _ => ExitCode::FAILURE,
            }
        })
    }
}

fn name_at_line(text: &str) -> std::result::Result<(PathBuf, u32, String), &'static str> {
    let parts = text.rsplit_once(':').and_then(|(place, name)| Some((place.rsplit_once(':')?, name)));
    let parsed = parts.and_then(|((file, line), name)| Some((file.into(), line.parse().ok()?, name.into())));
    parsed.ok_or("write FILE:LINE:NAME, as in main.maxon:12:order")
}

fn linkage_parser() -> impl TypedValueParser<Value = Linkage> {
    let linkage = |kind: String| if kind == "static" { Linkage::Static } else { Linkage::Shared };
    PossibleValuesParser::new(["static", "shared"]).map(linkage)
}

/// Every category is accepted, and all share one level.
fn log_level(text: &str) -> std::result::Result<LogLevel, String> {
    const CATEGORIES: [&str; 8] = ["compiler", "lexer", "parser", "semantic", "ir", "codegen", "binary", "testing"];
    let (category, level) = text.split_once(':').unwrap_or((CATEGORIES[0], text));
    if !CATEGORIES.contains(&category) {
        return Err(format!("the categories are {}", CATEGORIES.join(", ")));
    }
    LogLevel::from_str(level, true).map_err(|_| "the levels are none, error, info, debug and trace".into())
}
