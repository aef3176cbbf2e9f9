//! Writes prepared MIR as C11 that calls the Maxon runtime.
//!
//! This crate decides no rule of the language. Its input says what to compute and when to step each count; it
//! chooses only layouts, names, stack checks and the split into translation units.
//!
//! ```
//! use maxon_mir::ir::{Builder, Code, Function, Operand, Program, TerminatorKind, Ty};
//! use maxon_syntax::{SourceMap, Span};
//!
//! let mut body = Builder::new([], Span::default());
//! body.terminate(TerminatorKind::Return(Operand::Int(7)));
//! let signature = Function::new("main", Span::default(), vec![], Ty::INT, None);
//! let mut program = Program::default();
//! program.entry = Some(program.functions.alloc(Function { code: Code::Body(body.finish()), ..signature }));
//!
//! let (facts, _) = maxon_mir::analyze(&program, &Default::default());
//! let prepared = maxon_mir::prepare(&program, &facts, &Default::default()).expect("nothing here is generic");
//! let c = maxon_codegen_c::emit(&prepared, &SourceMap::new(), &Default::default());
//! assert!(c.units[0].text.contains("static MxInt fn_main(MxContext *cx) {"));
//! assert!(c.units[0].text.contains("return 7;"));
//! ```

#![forbid(unsafe_code)]

mod families;
mod function;
mod library;
mod names;
mod spelling;
mod stack;
mod startup;
mod support;
mod text;
mod units;

use maxon_mir::ir::{Code, FunctionId, RuntimeFunction, Ty};
use maxon_mir::{Prepared, Program};
use maxon_syntax::SourceMap;
use rustc_hash::FxHashSet;

pub use self::library::{Export, Library};

/// What may vary in the C for one program.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Map the C back to the source with `#line`.
    pub debug: bool,
    /// The reactor that the program uses unless its environment names another.
    pub reactor: Option<String>,
    /// The scheduler that the program uses unless its environment names another.
    pub scheduler: Option<String>,
    /// The program traces its scheduling to stderr unless its environment names a file.
    pub async_trace: bool,
    /// The program takes every block from `malloc`.
    pub system_heap: bool,
    /// What the program exports, if it is a library. It then has no `main`.
    pub library: Option<Library>,
}

/// A program as C.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CProgram {
    /// What every unit includes. It is the same for all programs, and includes the runtime's `maxon_rt.h`.
    pub header: CFile,
    /// The translation units. Each declares just what it uses, so an edit changes few. The first defines `main`.
    pub units: Vec<CFile>,
    /// The `extern` functions that it calls.
    pub imports: Vec<Import>,
    /// Whether it needs the runtime's TLS engine.
    pub uses_tls: bool,
    /// What it exports, if it is a library.
    pub library: Option<Library>,
}

/// A C function that has to be linked with the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// Its name.
    pub symbol: String,
    /// Its library, as `-l` takes it.
    pub library: Option<String>,
    /// The file and the line of its declaration.
    pub place: String,
}

/// A C source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CFile {
    /// Its name, with no directory.
    pub name: String,
    /// Its contents.
    pub text: String,
}

const HEADER: &str = "maxon_prelude.h";

/// Writes a program that [`maxon_mir::prepare()`] has made. `sources` gives the lines that panics name.
pub fn emit(prepared: &Prepared, sources: &SourceMap, options: &Options) -> CProgram {
    let program = prepared.program();
    let (names, stack) = (names::Names::of(program), stack::Plan::of(program));
    let split = units::split(program, sources, &names, options.debug);
    let (is_one_unit, traces_closures) =
        (split.len() == 1, program.leftover_types().iter().any(|ty| matches!(ty, Ty::Function(_))));
    let shared = units::shared_functions(program, &split);
    let input = Input {
        program,
        sources,
        options,
        names: &names,
        stack: &stack,
        shared: &shared,
        is_one_unit,
        traces_closures,
    };
    let header = CFile { name: HEADER.into(), text: include_str!("maxon_prelude.h").into() };
    let import = |function: &maxon_mir::ir::Function| {
        let (foreign, file) = (function.foreign()?, sources.get(function.span.file)?);
        let place = format!("{}:{}", file.name(), file.line(function.span.start));
        Some(Import { symbol: foreign.symbol.clone(), library: foreign.library.clone(), place })
    };
    CProgram {
        header,
        units: units::write(input, &split),
        imports: program.functions.values().filter_map(import).collect(),
        uses_tls: program
            .functions
            .values()
            .any(|it| matches!(&it.code, Code::Runtime(it) if it.symbol == RuntimeFunction::TLS_ENGINE)),
        library: options.library.clone(),
    }
}

/// Everything that is decided before any C is written.
#[derive(Clone, Copy)]
struct Input<'a> {
    program: &'a Program,
    sources: &'a SourceMap,
    options: &'a Options,
    names: &'a names::Names,
    stack: &'a stack::Plan,
    /// The functions that are named outside their own units.
    shared: &'a FxHashSet<FunctionId>,
    is_one_unit: bool,
    /// Whether the walk may have to look into a closure.
    traces_closures: bool,
}
