//! A directory that builds a program with `make` and a C compiler alone.

use std::fs;
use std::path::Path;

use maxon_codegen_c::CProgram;

use super::runtime;
use super::toolchain::{compile_flags, link_flags};
use crate::{Error, Result, replace_file};

/// The first line of our Makefile, by which a directory is known to be ours to overwrite.
const SIGNATURE: &str = "# Written by `maxon build --emit=c`. Build with `make`, or `make CC=clang`.\n";

pub(crate) fn write(program: &CProgram, debug: bool, archive: Option<&Path>, folder: &Path, name: &str) -> Result<()> {
    let archive = archive.map(|path| fs::read(path).map_err(Error::io("read the runtime", path))).transpose()?;
    let makefile = makefile(program, debug, name);
    let mut files = vec![
        ("Makefile", makefile.as_bytes()),
        (runtime::HEADER_NAME, runtime::HEADER.as_bytes()),
        (runtime::ARCHIVE_NAME, archive.as_deref().unwrap_or(runtime::ARCHIVE)),
        (runtime::TLS_ARCHIVE_NAME, runtime::TLS_ARCHIVE),
    ];
    files.extend([&program.header].into_iter().chain(&program.units).map(|file| (&*file.name, file.text.as_bytes())));

    let is_ours = fs::read(folder.join("Makefile")).is_ok_and(|old| old.starts_with(SIGNATURE.as_bytes()));
    if !is_ours && let Some((name, _)) = files.iter().find(|(name, _)| folder.join(name).exists()) {
        let path = folder.join(name);
        return Err(Error::Usage(format!("{} would be overwritten; name another directory with -o", path.display())));
    }
    // A file that has not changed keeps its time, so that `make` rebuilds only what has.
    let changed = |(name, bytes): &(&str, &[u8])| fs::read(folder.join(name)).ok().as_deref() != Some(bytes);
    files.into_iter().filter(changed).try_for_each(|(name, bytes)| replace_file(&folder.join(name), bytes))
}

fn makefile(program: &CProgram, debug: bool, name: &str) -> String {
    let objects: Vec<_> = program.units.iter().map(|unit| unit.name.trim_end_matches(".c").to_owned() + ".o").collect();
    format!(
        "{SIGNATURE}
PROGRAM = {program}
OBJECTS = {objects}
MAXON_CFLAGS = {cflags}
MAXON_LDFLAGS = {ldflags}

# tcc cannot link the runtime's thread-local storage, so the system's compiler links for it.
LINKER = $(if $(findstring tcc version,$(shell $(CC) -v 2>&1)),cc -no-pie,$(CC))

$(PROGRAM): $(OBJECTS) {archive} {tls_archive}
\t$(LINKER) $(MAXON_LDFLAGS) $(CFLAGS) $^ $(LDFLAGS) {libraries} -o $@

%.o: %.c {header} {runtime_header} Makefile
\t$(CC) $(MAXON_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

.PHONY: clean
clean:
\trm -f $(PROGRAM) $(OBJECTS)
",
        program = target_name(name),
        objects = objects.join(" "),
        cflags = compile_flags(debug).join(" "),
        ldflags = link_flags(debug).join(" "),
        archive = runtime::ARCHIVE_NAME,
        tls_archive = runtime::TLS_ARCHIVE_NAME,
        libraries = runtime::LIBRARIES.join(" "),
        header = program.header.name,
        runtime_header = runtime::HEADER_NAME,
    )
}

/// `name` as a word that neither `make` nor the shell reads anything into, and that no other target has.
fn target_name(name: &str) -> String {
    let word: String = name.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
    match word.trim_start_matches('-') {
        "" | "clean" | "Makefile" | "makefile" | "GNUmakefile" => "program".into(),
        word => word.into(),
    }
}
