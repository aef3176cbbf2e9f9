//! The driver: one run of the compiler's stages over a project, for the command, the language server and embedders.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use maxon_codegen_c::{CProgram, Export, Library};
use maxon_mir::ir::{Phase, verify};
use maxon_mir::{AnalysisOptions, Facts, PrepareOptions, Prepared, Program};
use maxon_sema::hir;
use maxon_syntax::{Code, Diagnostic, SourceMap};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::frontend::{self, Lowered};
use crate::{Entry, Error, Options, Project, Report, Result};

/// The stack of each compiler thread: address space enough for the deepest tree that the parser accepts.
const STACK_SIZE: usize = 1 << 30;

/// A project that has been parsed, checked and analysed, whether or not it was accepted.
#[derive(Debug)]
pub struct Compilation {
    pub(crate) options: Options,
    pub(crate) sources: Arc<SourceMap>,
    /// As [`Project::directories`].
    #[cfg_attr(not(feature = "build"), expect(dead_code))]
    pub(crate) directories: Vec<PathBuf>,
    hir: Option<hir::Program>,
    analyzed: Option<(Program, Facts)>,
    /// The program, if it came as prepared MIR and so has nothing to analyse.
    given: Option<Prepared>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// Runs every stage that can refuse `project`. It touches no file.
pub fn compile(project: &Project, options: &Options) -> Compilation {
    let compilation = on_compiler_threads(|| Compilation::analyze(frontend::lower(project, options), options));
    Compilation { directories: project.directories.clone(), ..compilation }
}

/// Runs `work` on the compiler's thread pool, whose stacks are large enough for any program within the limits.
/// `RAYON_NUM_THREADS` sets its size. Use it to call a stage's crate yourself.
///
/// # Panics
/// If the system refuses the threads.
pub fn on_compiler_threads<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
        let pool = ThreadPoolBuilder::new().stack_size(STACK_SIZE).thread_name(|index| format!("maxon-{index}"));
        pool.build().expect("the system should start the compiler's threads")
    });
    POOL.install(work)
}

/// How to analyse a program in which the front end has found these faults.
pub(crate) fn analysis_options(faults: &[Diagnostic], options: &Options) -> AnalysisOptions {
    let refused = faults.iter().filter_map(|diagnostic| diagnostic.span).collect();
    let Options { rules, alias, prove_sends, .. } = options.clone();
    AnalysisOptions { refused, sandboxed: options.target.os == "Wasi", rules, alias, prove_sends }
}

pub(crate) fn in_source_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| (diagnostic.span.is_none(), diagnostic.span));
    diagnostics
}

impl Compilation {
    /// Runs the stages that follow the front end.
    pub(crate) fn analyze(lowered: Lowered, options: &Options) -> Compilation {
        let Lowered { sources, hir, mut mir, written_as, mut diagnostics } = lowered;
        let given = mir.take_if(|_| written_as == Some(Phase::Prepared)).map(Prepared::new).transpose();
        let given = given.unwrap_or_else(|fault| {
            diagnostics.push(*fault);
            None
        });
        let rules = analysis_options(&diagnostics, options);
        let analyzed = mir.map(|mir| {
            let (facts, found) = maxon_mir::analyze(&mir, &rules);
            diagnostics.extend(found);
            if diagnostics.is_empty() {
                // Generic MIR that was written by hand may be ill formed only at some of its instances.
                let check = |instances| if written_as.is_some() { verify(&instances, Phase::Prepared) } else { Ok(()) };
                diagnostics.extend(maxon_mir::instantiate(&mir, &facts).and_then(check).err().map(|fault| *fault));
            }
            (mir, facts)
        });
        Compilation {
            options: options.clone(),
            sources: Arc::new(sources),
            directories: Vec::new(),
            hir,
            analyzed,
            given,
            diagnostics: in_source_order(diagnostics),
        }
    }

    /// Every fault found, in source order. The program is accepted if there is none.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The project's files, then the standard library's.
    pub fn sources(&self) -> &SourceMap {
        &self.sources
    }

    /// The typed HIR of a Maxon program.
    pub fn hir(&self) -> Option<&hir::Program> {
        self.hir.as_ref()
    }

    /// The source MIR and what the analyses know of it. A refused program has these too, unless it could not be lowered.
    pub fn analyzed(&self) -> Option<(&Program, &Facts)> {
        self.analyzed.as_ref().map(|(mir, facts)| (mir, facts))
    }

    /// Whether the program is accepted.
    ///
    /// # Errors
    /// With the diagnostics, if it is not.
    pub fn verdict(&self) -> Result<()> {
        if self.diagnostics.is_empty() { Ok(()) } else { Err(self.refusal(self.diagnostics.clone())) }
    }

    /// The source MIR and its facts, if the program is accepted.
    ///
    /// # Errors
    /// As [`Compilation::verdict`], or if the program was given as prepared MIR.
    pub fn accepted(&self) -> Result<(&Program, &Facts)> {
        self.verdict()?;
        self.analyzed().ok_or_else(|| Error::Usage("this is prepared MIR, which has no source form to show".into()))
    }

    /// The MIR that the back end sees: monomorphic, optimised, and with every count step written out.
    ///
    /// # Errors
    /// If the program is refused.
    pub fn prepared(&self) -> Result<Prepared> {
        if let Some(given) = &self.given {
            return self.verdict().map(|()| given.clone());
        }
        let (mir, facts) = self.accepted()?;
        if mir.entry.is_none() {
            return Err(Error::coded(Code::NO_MAIN, "this program has no function to start in".into()));
        }
        if self.options.verify_facts && self.options.target.os == "Wasi" {
            return Err(Error::Usage("a WebAssembly program cannot verify the facts; build for another target".into()));
        }
        let verify = self.options.verify || cfg!(debug_assertions);
        let options = PrepareOptions { optimize: !self.options.debug, verify };
        let prepared = on_compiler_threads(|| {
            let checked = self.options.verify_facts.then(|| maxon_mir::with_fact_checks(mir, facts, &self.sources));
            let mut changed = checked.or_else(|| self.options.coverage.then(|| mir.clone()));
            if let Some(program) = changed.as_mut().filter(|_| self.options.coverage) {
                crate::line_marks::add(program, &self.sources);
            }
            match changed {
                Some(program) => maxon_mir::prepare(&program, &Facts::of(&program), &options),
                None => maxon_mir::prepare(mir, facts, &options),
            }
        });
        prepared.map_err(|found| self.refusal(found))
    }

    /// The program as C.
    ///
    /// # Errors
    /// If the program is refused.
    pub fn to_c(&self) -> Result<CProgram> {
        let prepared = self.prepared()?;
        let Options { debug, reactor, scheduler, async_trace, verify_facts: system_heap, .. } = self.options.clone();
        let library = self.library()?;
        let options = maxon_codegen_c::Options { debug, reactor, scheduler, async_trace, system_heap, library };
        Ok(on_compiler_threads(|| maxon_codegen_c::emit(&prepared, &self.sources, &options)))
    }

    /// What the program exports, if it is a library.
    fn library(&self) -> Result<Option<Library>> {
        let (Entry::Library(name), Some(hir)) = (&self.options.entry, &self.hir) else { return Ok(None) };
        let export = |export: &hir::Export| {
            let names = hir.functions[export.function].params.iter().map(|param| param.name.clone());
            Export {
                name: export.name.clone(),
                params: names.zip(export.params.clone()).collect(),
                result: export.result,
            }
        };
        let library = Library { name: name.clone(), exports: hir.exports.iter().map(export).collect() };
        // The runtime's own names start with `mx_`, and those of the program's C with the other two.
        let is_taken = |word| ["mx", "fn", "global"].contains(&word);
        if !name.starts_with(|first: char| first.is_ascii_alphabetic())
            || name.contains('/')
            || library.prefix().split('_').next().is_some_and(is_taken)
        {
            let rule = "it must start with an ASCII letter, and not with the word mx, fn or global";
            return Err(Error::Usage(format!("a library cannot be called `{name}`: {rule}; rename its source")));
        }
        Ok(Some(library))
    }

    /// The program in whichever form of MIR is at hand.
    #[cfg(feature = "build")]
    pub(crate) fn program(&self) -> Option<&Program> {
        self.given.as_ref().map(Prepared::program).or(self.analyzed().map(|(mir, _)| mir))
    }

    fn refusal(&self, diagnostics: Vec<Diagnostic>) -> Error {
        Error::Refused(Report { sources: Arc::clone(&self.sources), diagnostics })
    }
}
