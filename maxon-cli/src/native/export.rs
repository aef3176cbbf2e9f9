//! A directory that builds a program with `make` and a C compiler alone.

use std::fs;
use std::path::{Path, PathBuf};

use maxon_codegen_c::CProgram;

use super::toolchain::{compile_flags, link_flags};
use super::{foreign, runtime};
use crate::{Error, Result, replace_file};

/// The first line of our Makefile, by which a directory is known to be ours to overwrite.
const SIGNATURE: &str = "# Written by `maxon build --emit=c`. Build with `make`, or `make CC=clang`.\n";

pub(crate) fn write(
    program: &CProgram,
    c_files: &[PathBuf],
    debug: bool,
    archive: Option<&Path>,
    folder: &Path,
    name: &str,
) -> Result<()> {
    let archive = archive.map(|path| fs::read(path).map_err(Error::io("read the runtime", path))).transpose()?;
    let own = |(index, path): (usize, &PathBuf)| {
        Ok((own_name(index, path), fs::read(path).map_err(Error::io("read", path))?))
    };
    let own: Vec<_> = c_files.iter().enumerate().map(own).collect::<Result<_>>()?;
    let makefile = makefile(program, own.iter().map(|(name, _)| name.as_str()), debug, name);
    let mut files = vec![
        ("Makefile", makefile.as_bytes()),
        (runtime::HEADER_NAME, runtime::HEADER.as_bytes()),
        (runtime::ARCHIVE_NAME, archive.as_deref().unwrap_or(runtime::ARCHIVE)),
        (runtime::TLS_ARCHIVE_NAME, runtime::TLS_ARCHIVE),
    ];
    files.extend([&program.header].into_iter().chain(&program.units).map(|file| (&*file.name, file.text.as_bytes())));
    files.extend(own.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())));

    let is_ours = fs::read(folder.join("Makefile")).is_ok_and(|old| old.starts_with(SIGNATURE.as_bytes()));
    if !is_ours && let Some((name, _)) = files.iter().find(|(name, _)| folder.join(name).exists()) {
        let path = folder.join(name);
        return Err(Error::Usage(format!("{} would be overwritten; name another directory with -o", path.display())));
    }
    // A file that has not changed keeps its time, so that `make` rebuilds only what has.
    let changed = |(name, bytes): &(&str, &[u8])| fs::read(folder.join(name)).ok().as_deref() != Some(bytes);
    files.into_iter().filter(changed).try_for_each(|(name, bytes)| replace_file(&folder.join(name), bytes))
}

/// Where one of the program's own C files goes. A header keeps its name, and a source gets one that `make` can take.
fn own_name(index: usize, path: &Path) -> String {
    let [stem, name] = [path.file_stem(), path.file_name()].map(|part| part.unwrap_or_default().to_string_lossy());
    if foreign::is_source(path) { format!("c/{index}-{}.c", target_name(&stem)) } else { format!("c/{name}") }
}

fn makefile<'a>(program: &'a CProgram, own: impl Iterator<Item = &'a str>, debug: bool, name: &str) -> String {
    let sources = program.units.iter().map(|unit| unit.name.as_str()).chain(own);
    let objects: Vec<_> = sources.filter_map(|name| Some(format!("{}.o", name.strip_suffix(".c")?))).collect();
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

c/%.o: c/%.c Makefile
\t$(CC) {own_cflags} $(CPPFLAGS) $(CFLAGS) -c $< -o $@

.PHONY: clean
clean:
\trm -f $(PROGRAM) $(OBJECTS)
",
        program = target_name(name),
        objects = objects.join(" "),
        cflags = compile_flags(debug).join(" "),
        own_cflags = foreign::compile_flags(debug).join(" "),
        ldflags = link_flags(debug).join(" "),
        archive = runtime::ARCHIVE_NAME,
        tls_archive = runtime::TLS_ARCHIVE_NAME,
        libraries = [foreign::library_flags(program).join(" "), runtime::LIBRARIES.join(" ")].join(" ").trim_start(),
        header = program.header.name,
        runtime_header = runtime::HEADER_NAME,
    )
}

/// `name` as a word that neither `make` nor the shell reads anything into, and that no other target has.
fn target_name(name: &str) -> String {
    let word: String = name.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
    match word.trim_start_matches('-') {
        "" | "c" | "clean" | "Makefile" | "makefile" | "GNUmakefile" => "program".into(),
        word => word.into(),
    }
}
