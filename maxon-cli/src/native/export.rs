//! A directory that builds a program with `make` and a C compiler alone, or with Cargo too if the runtime is source.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use maxon_codegen_c::CProgram;

use super::platform::{MUSL, MUSL_NAME, Platform, STRIP_DEBUG, ZIG_CFLAGS, ZIG_LIBRARY};
use super::toolchain::compile_flags;
use super::{Toolchain, foreign, runtime};
use crate::{Error, Options, Result, replace_file};

/// The first line of our Makefile, by which a directory is known to be ours to overwrite.
const SIGNATURE: &str = "# Written by `maxon build --emit=c`. Build with `make`, or `make CC=clang`.\n";

/// The form in which an exported program has its runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exported {
    /// Machine code for the target.
    Archive,
    /// Rust source, with a rule that has Cargo build it.
    Source,
}

pub(super) struct Export<'a> {
    pub program: &'a CProgram,
    /// What is linked with it, and the headers of that.
    pub extras: &'a [PathBuf],
    pub options: &'a Options,
    pub name: &'a str,
    pub runtime: Exported,
}

/// A path in the directory, with its contents.
type File<'a> = (String, Cow<'a, [u8]>);

impl Export<'_> {
    pub fn write(&self, toolchain: &Toolchain, folder: &Path) -> Result<()> {
        let (platform, cc) = Platform::asked(self.options)?.guess_compiler(toolchain);
        let tools = Toolchain { cc, ..toolchain.clone() };
        let read = |name: String, path: &Path| Ok((name, fs::read(path).map_err(Error::io("read", path))?.into()));
        let own = self.extras.iter().enumerate().map(|(index, path)| read(own_name(index, path), path));
        let mut files: Vec<File<'_>> = own.collect::<Result<_>>()?;
        let text = |name: &str, text: &'static str| (name.to_owned(), Cow::from(text.as_bytes()));
        let emitted = self.program.units.iter().map(|unit| (unit.name.clone(), unit.text.as_bytes().into()));
        files.splice(..0, emitted);
        if self.runtime == Exported::Archive {
            let archives = runtime::archives(&tools, &platform, self.program.uses_tls)?;
            files.extend(archives.iter().map(|(name, path)| read((*name).into(), path)).collect::<Result<Vec<_>>>()?);
        }
        let makefile = self.makefile(&platform, &tools.cc, &files);
        files.push(("Makefile".into(), makefile.into_bytes().into()));
        files.push((self.program.header.name.clone(), self.program.header.text.as_bytes().into()));
        files.push(text(runtime::HEADER_NAME, runtime::HEADER));
        files.extend((platform.target.os == "Linux").then(|| text(&format!("c/{MUSL_NAME}"), MUSL)));
        if self.runtime == Exported::Source {
            files.extend(runtime::SOURCE.iter().map(|(name, source)| text(&format!("runtime/{name}"), source)));
        }

        let is_ours = fs::read(folder.join("Makefile")).is_ok_and(|old| old.starts_with(SIGNATURE.as_bytes()));
        if !is_ours && let Some((name, _)) = files.iter().rev().find(|(name, _)| folder.join(name).exists()) {
            return Err(in_the_way(&folder.join(name)));
        }
        // A file that has not changed keeps its time, so that `make` rebuilds only what has.
        let changed = |(name, bytes): &File<'_>| fs::read(folder.join(name)).ok().as_deref() != Some(bytes);
        files.into_iter().filter(changed).try_for_each(|(name, bytes)| replace_file(&folder.join(name), bytes))
    }

    /// `inputs` are the files to compile or link, in order.
    fn makefile(&self, platform: &Platform, cc: &[String], inputs: &[File<'_>]) -> String {
        let names = || inputs.iter().map(|(name, _)| name.as_str());
        let objects: Vec<_> = names().filter_map(|name| Some(format!("{}.o", name.strip_suffix(".c")?))).collect();
        let mut archives: Vec<_> = names().filter(|name| !name.ends_with(".c") && !name.ends_with(".h")).collect();
        archives.extend((self.runtime == Exported::Source).then_some("$(RUNTIME)"));
        // What depends on the C compiler is left to `make`, since the user may name another.
        let (any, debug) = (Platform { is_zig: false, ..platform.clone() }, self.options.debug);
        let suffix = if platform.target.os == "Wasi" { ".wasm" } else { "" };
        format!(
            "{SIGNATURE}{default_cc}
PROGRAM = {program}{suffix}
OBJECTS = {objects}
MAXON_CFLAGS = {cflags}
MAXON_LDFLAGS = {ldflags}
MAXON_LIBRARIES = {libraries}

# tcc cannot link the runtime's thread-local storage, so the system's compiler links for it.
LINKER = $(if $(findstring tcc version,$(shell $(CC) -v 2>&1)),cc -no-pie,$(CC))
{adjustments}{runtime_variable}
$(PROGRAM): $(OBJECTS) {archives}
\t$(LINKER) $(MAXON_LDFLAGS) $(CFLAGS) $^ $(LDFLAGS) $(MAXON_LIBRARIES) -o $@

%.o: %.c {header} {runtime_header} Makefile
\t$(CC) $(MAXON_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

c/%.o: c/%.c Makefile
\t$(CC) {own_cflags} $(CPPFLAGS) $(CFLAGS) -c $< -o $@
{runtime_rule}
.PHONY: clean
clean:
\trm -f $(PROGRAM) $(OBJECTS)
",
            default_cc = default_cc(platform, cc),
            program = target_name(self.name),
            objects = objects.join(" "),
            cflags = compile_flags(debug).join(" "),
            own_cflags = foreign::compile_flags(debug).join(" "),
            ldflags = any.link_flags(debug).join(" "),
            libraries = any.libraries(self.program).join(" "),
            adjustments = adjustments(platform),
            archives = archives.join(" "),
            header = self.program.header.name,
            runtime_header = runtime::HEADER_NAME,
            runtime_variable = self.runtime_rule(platform).0,
            runtime_rule = self.runtime_rule(platform).1,
        )
    }

    /// The variable that names the archive which Cargo builds, and the rule for it.
    fn runtime_rule(&self, platform: &Platform) -> (String, String) {
        if self.runtime == Exported::Archive {
            return Default::default();
        }
        let (arguments, product) = runtime::recipe(platform, self.program.uses_tls);
        let sources = "$(shell find runtime -name target -prune -o -name '*.rs' -print) runtime/Cargo.toml Makefile";
        let command = format!("cd runtime && chmod +x cc.sh && CC=\"$$PWD/cc.sh\" $(CARGO) {}", arguments.join(" "));
        (
            format!("\nCARGO ?= cargo\nRUNTIME = runtime/{product}\nexport MAXON_CC = $(CC)\n"),
            format!("\n$(RUNTIME): {sources}\n\t{command}\n\ttouch $@\n"),
        )
    }
}

/// For a file of the user's that lies where one of ours would go.
pub(super) fn in_the_way(path: &Path) -> Error {
    Error::Usage(format!("{} would be overwritten; name another directory with -o", path.display()))
}

/// Replaces `make`'s own `cc`, if that will not do.
fn default_cc(platform: &Platform, cc: &[String]) -> String {
    if platform.is_plain() && platform.is_musl == cfg!(target_env = "musl") {
        return String::new();
    }
    let words = cc.iter().map(String::as_str).filter(|word| !ZIG_CFLAGS.contains(word));
    let command = shlex::try_join(words).unwrap_or_default().replace('$', "$$").replace('#', "\\#").replace('\n', " ");
    format!("\nifeq ($(origin CC),default)\nCC = {command}\nendif\n")
}

/// What `make` adds for some C compilers.
fn adjustments(platform: &Platform) -> String {
    if platform.target.os != "Linux" {
        return String::new();
    }
    let musl = format!("OBJECTS += c/{}", MUSL_NAME.replace(".c", ".o"));
    let musl = if platform.is_musl { musl } else { format!("ifneq ($(findstring musl,$(CC)),)\n{musl}\nendif") };
    format!(
        "
ifneq ($(findstring zig,$(CC)),)
MAXON_CFLAGS := {manners} $(MAXON_CFLAGS)
MAXON_LDFLAGS := $(filter-out %{strip},$(MAXON_LDFLAGS))
MAXON_LIBRARIES += {ZIG_LIBRARY}
endif

{musl}
",
        manners = ZIG_CFLAGS.join(" "),
        strip = STRIP_DEBUG.trim_start_matches("-Wl,"),
    )
}

/// Where one of the program's own files goes. A header keeps its name, and any other gets one that `make` can take.
fn own_name(index: usize, path: &Path) -> String {
    let [stem, extension, name] =
        [path.file_stem(), path.extension(), path.file_name()].map(|part| part.unwrap_or_default().to_string_lossy());
    let extension = if foreign::is_source(path) { "c".into() } else { target_name(&extension) };
    if foreign::is_header(path) { format!("c/{name}") } else { format!("c/{index}-{}.{extension}", target_name(&stem)) }
}

/// `name` as a word that neither `make` nor the shell reads anything into, and that no other target has.
fn target_name(name: &str) -> String {
    let word: String = name.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
    match word.trim_start_matches('-') {
        "" | "c" | "runtime" | "clean" | "Makefile" | "makefile" | "GNUmakefile" => "program".into(),
        word => word.into(),
    }
}
