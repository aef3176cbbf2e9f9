//! From C to an executable: units are compiled in parallel, cached by content, and linked with the runtime.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fmt, fs};

use maxon_codegen_c::{CFile, CProgram};
use rayon::prelude::*;

use super::cache::{Cache, Key, Shelf};
use super::platform::{MUSL, MUSL_NAME, Platform};
use super::{foreign, runtime};
use crate::{Entry, Error, Options, Result, on_compiler_threads, output};

/// The most lines of a C compiler's complaint that an error repeats.
const MAX_QUOTED_LINES: usize = 30;

/// The C compiler, its flags, and the cache of what it has made.
#[derive(Clone)]
pub struct Toolchain {
    /// The C compiler's command: a program and any arguments, as in `["ccache", "gcc"]`. While it is `["cc"]`, a
    /// build for another target looks for a compiler that suits it.
    pub cc: Vec<String>,
    /// Flags for compiling and linking. They follow ours, so they win.
    pub cflags: Vec<String>,
    /// Flags for linking.
    pub ldflags: Vec<String>,
    /// A build of `maxon-rt` to link in place of the embedded one.
    pub runtime: Option<PathBuf>,
    /// Where objects and executables are kept.
    pub cache: Cache,
    /// Told of each step of a build, from any thread.
    pub observer: Arc<dyn Fn(Progress<'_>) + Send + Sync>,
}

/// A step of a build.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// So many units are compiled, or were found in the cache.
    Units {
        /// How many are ready.
        done: usize,
        /// How many the program has.
        total: usize,
    },
    /// A unit is not in the cache, and this command is about to compile it.
    Compiling(&'a Command),
    /// This command is about to link the program.
    Linking(&'a Command),
    /// The cache has no runtime for another machine, and one is about to be built. That takes a minute or two.
    Runtime {
        /// The machine, as Rust names it.
        target: &'a str,
        /// Cargo's command.
        command: &'a Command,
    },
}

impl Toolchain {
    /// The system's `cc`, with no flags of the user's.
    pub fn new(cache: Cache) -> Toolchain {
        Toolchain {
            cc: vec!["cc".into()],
            cflags: vec![],
            ldflags: vec![],
            runtime: None,
            cache,
            observer: Arc::new(|_| ()),
        }
    }

    /// The toolchain that `CC`, `CFLAGS` and `LDFLAGS` describe, with the user's cache.
    ///
    /// # Errors
    /// If one of them has an unclosed quote, or there is no place for the cache.
    pub fn from_env() -> Result<Toolchain> {
        let variable = |name| env::var(name).unwrap_or_default();
        let (cflags, ldflags) = (words("CFLAGS", &variable("CFLAGS"))?, words("LDFLAGS", &variable("LDFLAGS"))?);
        Toolchain { cflags, ldflags, ..Toolchain::new(Cache::from_env()?) }.with_cc(&variable("CC"))
    }

    /// Uses another C compiler: a path, or a command that is split into words as by a shell. A blank one changes nothing.
    ///
    /// # Errors
    /// If it has an unclosed quote.
    pub fn with_cc(self, command: &str) -> Result<Toolchain> {
        let cc = if Path::new(command).is_file() {
            vec![command.into()]
        } else {
            words("the C compiler's command", command)?
        };
        Ok(if cc.is_empty() { self } else { Toolchain { cc, ..self } })
    }

    /// Compiles `program` and links it into the executable `output` for this machine, which appears whole or not at all.
    ///
    /// # Errors
    /// If the C compiler is missing or fails, or the cache cannot be written.
    pub fn link(&self, program: &CProgram, debug: bool, output: &Path) -> Result<()> {
        Job::new(self, program, &Options { debug, ..Options::default() }, Vec::new())?.link(output)
    }

    /// The same with a C compiler that builds for what `options` ask, and what exactly that is.
    pub(super) fn aimed(&self, options: &Options) -> Result<(Toolchain, Platform)> {
        let (platform, cc) = Platform::asked(options)?.find_compiler(self)?;
        // A host may be loaded at any address, or be a shared library itself.
        let movable = matches!(options.entry, Entry::Library(_)).then(|| "-fPIC".to_owned());
        let cflags = movable.into_iter().chain(self.cflags.iter().cloned()).collect();
        Ok((Toolchain { cc, cflags, ..self.clone() }, platform))
    }

    /// Everything besides the C that an executable depends on.
    pub(crate) fn link_key(&self, debug: bool) -> Result<Key> {
        let key = self.compile_key(debug)?.text(format!("{:?}", self.ldflags));
        Ok(self.runtime.iter().fold(key, |key, archive| key.file(archive)))
    }

    /// Everything besides the C that an object depends on.
    fn compile_key(&self, debug: bool) -> Result<Key> {
        let mut key =
            Key::default().text(runtime::ID).text(format!("{:?}", (&self.cc, compile_flags(debug), &self.cflags)));
        if debug {
            // A debugger finds the source from the directory that the object records.
            key = key.text(format!("{:?}", env::current_dir().map_err(Error::io("find", "the working directory"))?));
        }
        Ok(self.programs().fold(key, |key, program| key.file(&program)))
    }

    /// The real paths of the programs that the C compiler's command names.
    pub(super) fn programs(&self) -> impl Iterator<Item = PathBuf> {
        self.cc.iter().filter_map(|word| which::which(word).ok()?.canonicalize().ok())
    }

    pub(super) fn is_tcc(&self) -> bool {
        self.programs().any(|program| is_tcc(&program))
    }

    /// Compiles one of the program's own C files. It is cached by its preprocessed text, which covers its headers.
    fn own_object(&self, source: &Path, debug: bool) -> Result<PathBuf> {
        let purpose = format!("compile {}", source.display());
        let invocation = |mode: &str| {
            let mut command = command(&self.cc);
            command.args(foreign::compile_flags(debug)).args(&self.cflags).arg(mode).arg(source);
            command
        };
        let name = self.compile_key(debug)?.text(run(invocation("-E"), &self.cc, &purpose)?).name() + ".o";
        self.cache.entry(Shelf::Objects, &name, |object| {
            let mut command = invocation("-c");
            command.arg("-o").arg(object);
            (self.observer)(Progress::Compiling(&command));
            run(command, &self.cc, &purpose).map(drop)
        })
    }

    fn objects(&self, program: &CProgram, debug: bool) -> Result<Vec<PathBuf>> {
        let key = self.compile_key(debug)?.text(&program.header.text);
        let (done, total) = (AtomicUsize::new(0), program.units.len());
        (self.observer)(Progress::Units { done: 0, total });
        let object = |unit: &CFile| {
            let name = key.clone().text(&unit.text).name() + ".o";
            // The draft is alone in a directory that goes away with it.
            let path =
                self.cache.entry(Shelf::Objects, &name, |draft| self.compile(program, unit, debug, &[], draft))?;
            (self.observer)(Progress::Units { done: done.fetch_add(1, Ordering::Relaxed) + 1, total });
            Ok(path)
        };
        on_compiler_threads(|| program.units.par_iter().with_max_len(1).map(object).collect())
    }

    /// Compiles one unit. Its text and its headers are written beside `object`.
    pub(super) fn compile(
        &self,
        program: &CProgram,
        unit: &CFile,
        debug: bool,
        flags: &[&str],
        object: &Path,
    ) -> Result<()> {
        let header = (program.header.name.as_str(), program.header.text.as_str());
        for (name, text) in [(runtime::HEADER_NAME, runtime::HEADER), header, (&unit.name, &unit.text)] {
            fs::write(object.with_file_name(name), text).map_err(Error::io("write", object.with_file_name(name)))?;
        }
        let mut command = command(&self.cc);
        command.args(compile_flags(debug)).args(flags).args(&self.cflags);
        command.arg("-c").arg(object.with_file_name(&unit.name)).arg("-o").arg(object);
        (self.observer)(Progress::Compiling(&command));
        run(command, &self.cc, "compile the program").map(drop)
    }
}

/// One program on its way to being linked.
pub(super) struct Job<'a> {
    pub tools: Toolchain,
    pub platform: Platform,
    pub debug: bool,
    program: &'a CProgram,
    /// What is linked besides the emitted C and the runtime. The `.c` files among these are compiled first.
    extras: Vec<PathBuf>,
}

impl<'a> Job<'a> {
    pub fn new(tools: &Toolchain, program: &'a CProgram, options: &Options, extras: Vec<PathBuf>) -> Result<Job<'a>> {
        let (tools, platform) = tools.aimed(options)?;
        Ok(Job { tools, platform, debug: options.debug, program, extras })
    }

    /// Writes an executable, which appears whole or not at all.
    pub fn link(&self, output: &Path) -> Result<()> {
        output::produce(output, |draft| self.link_to(draft, &[]))
    }

    pub fn link_to(&self, draft: &Path, flags: &[&str]) -> Result<()> {
        self.link_inputs(self.inputs()?, draft, flags)
    }

    /// As `link_to`, with these objects in place of the cache's.
    pub fn link_objects(&self, objects: Vec<PathBuf>, draft: &Path, flags: &[&str]) -> Result<()> {
        self.link_inputs([objects, self.other_inputs()?].concat(), draft, flags)
    }

    fn link_inputs(&self, inputs: Vec<PathBuf>, draft: &Path, flags: &[&str]) -> Result<()> {
        let Job { tools, platform, program, .. } = self;
        // tcc cannot link the runtime's thread-local storage, so the system's compiler links for it.
        let linker = if tools.is_tcc() { vec![linker_for_tcc()?, "-no-pie".into()] } else { tools.cc.clone() };
        let mut command = command(&linker);
        command.args(platform.link_flags(self.debug)).args(flags).args(&tools.cflags).args(inputs);
        command.args(&tools.ldflags).args(platform.libraries(program)).arg("-o").arg(draft);
        (tools.observer)(Progress::Linking(&command));
        run(command, &linker, "link the program").map(drop).map_err(|error| foreign::blame_declarations(program, error))
    }

    /// The objects and archives, in the order in which the linker takes them.
    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        let others = self.other_inputs()?;
        Ok([self.tools.objects(self.program, self.debug)?, others].concat())
    }

    /// Those that follow the program's units.
    fn other_inputs(&self) -> Result<Vec<PathBuf>> {
        let Job { tools, platform, program, debug, extras } = self;
        let archives = runtime::archives(tools, platform, program.uses_tls)?;
        let mut inputs = Vec::new();
        let musl_name = format!("{}-{}", Key::default().text(MUSL).name(), MUSL_NAME);
        let musl = platform.is_musl.then(|| runtime::unpacked(tools, &musl_name, MUSL.as_bytes())).transpose()?;
        for file in musl.iter().chain(extras).filter(|file| !foreign::is_header(file)) {
            let found = || file.canonicalize().map_err(Error::io("read", file));
            inputs.push(if foreign::is_source(file) { tools.own_object(file, *debug)? } else { found()? });
        }
        inputs.extend(archives.into_iter().map(|(_, path)| path));
        Ok(inputs)
    }
}

impl fmt::Debug for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Toolchain");
        fields.field("cc", &self.cc).field("cflags", &self.cflags).field("ldflags", &self.ldflags);
        fields.field("runtime", &self.runtime).field("cache", &self.cache).finish_non_exhaustive()
    }
}

/// Our flags for compiling. gcc, clang and tcc all take them.
pub(crate) fn compile_flags(debug: bool) -> Vec<&'static str> {
    // A fused multiply-add would make a program's arithmetic depend on the machine.
    let always = ["-std=c11", "-fno-math-errno", "-ffp-contract=off"];
    let level: &[_] = match debug {
        // Records that are laid out alike share the library's code, which must hold even if CFLAGS optimises.
        true => &["-O0", "-g", "-fno-strict-aliasing"],
        false => &[
            "-O2",
            // clang does these three unasked. They let gcc use vectors in a loop of any length, round without a call,
            // and take a check that never changes out of a loop.
            "-ftree-vectorize",
            "-fno-trapping-math",
            "-funswitch-loops",
            // Pairing neighbouring fields into vectors stalls the loads that follow their stores.
            "-fno-tree-slp-vectorize",
            // The processor reorders instructions itself, and gcc would spend 6% of its time on that.
            "-fno-schedule-insns2",
            // clang would warn of those that it has no use for.
            "-Wno-ignored-optimization-argument",
        ],
    };
    [&always[..], level].concat()
}

fn is_tcc(program: &Path) -> bool {
    program.file_name().is_some_and(|name| name.to_string_lossy().split(['-', '.']).any(|part| part == "tcc"))
}

fn linker_for_tcc() -> Result<String> {
    let usable =
        |name: &&str| which::which(name).is_ok_and(|path| path.canonicalize().is_ok_and(|path| !is_tcc(&path)));
    ["cc", "gcc", "clang"].into_iter().find(usable).map(str::to_owned).ok_or_else(|| Error::CCompiler {
        command: "tcc".into(),
        problem: "cannot link Maxon's runtime by itself; install gcc or clang, which will be used only to link".into(),
    })
}

pub(super) fn words(what: &str, text: &str) -> Result<Vec<String>> {
    shlex::split(text).ok_or_else(|| Error::Usage(format!("{what} has an unclosed quote: {text}")))
}

pub(super) fn command(words: &[String]) -> Command {
    let mut command = Command::new(words.first().map_or("cc", String::as_str));
    command.args(words.iter().skip(1)).stdin(Stdio::null());
    command
}

/// The start of a tool's complaint, to follow a message.
pub(super) fn quoted(complaint: &[u8]) -> String {
    String::from_utf8_lossy(complaint).lines().take(MAX_QUOTED_LINES).map(|line| format!("\n  {line}")).collect()
}

/// Returns what it prints.
fn run(mut command: Command, words: &[String], purpose: &str) -> Result<Vec<u8>> {
    const ADVICE: &str = "name a working one with --cc or CC";
    let problem = match command.output() {
        Ok(output) if output.status.success() => return Ok(output.stdout),
        Ok(output) => {
            let quoted = quoted(&output.stderr);
            format!("failed to {purpose} ({}); check CFLAGS and LDFLAGS, or {ADVICE}{quoted}", output.status)
        }
        Err(error) => format!("cannot be started: {error}; install gcc or clang, or {ADVICE}"),
    };
    Err(Error::CCompiler { command: words.join(" "), problem })
}
