//! From a program's objects to a C library, in which only the exports can be seen.
//!
//! Each library holds a runtime of its own. Hiding its symbols lets one host link several, and lets a host that is
//! written in Rust keep its own standard library.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use maxon_codegen_c::Library;

use super::platform::Platform;
use super::toolchain::{Job, Progress, quoted};
use crate::{Error, Result, Target, output};

/// The kinds of C library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// `libNAME.a`.
    Static,
    /// `libNAME.so`.
    Shared,
}

impl Linkage {
    /// The file name of the library called `name`.
    pub fn file_name(self, name: &str) -> String {
        format!("lib{name}.{}", if self == Linkage::Static { "a" } else { "so" })
    }
}

pub(super) fn link(job: &Job<'_>, library: &Library, linkage: Linkage, folder: &Path) -> Result<()> {
    if job.tools.is_tcc() {
        let problem = "cannot compile a library, whose code must load at any address; use gcc or clang".into();
        return Err(Error::CCompiler { command: job.tools.cc.join(" "), problem });
    }
    let name = linkage.file_name(&library.name);
    output::produce(&folder.join(&name), |draft| match linkage {
        Linkage::Static => archive(job, library, draft),
        Linkage::Shared if job.platform.is_static => {
            Err(Error::Usage("a shared library cannot be --static; use --lib=static".into()))
        }
        Linkage::Shared => {
            let script = draft.with_file_name("exports");
            let text = format!("{{ global: {}; local: *; }};\n", library.symbols().join("; "));
            fs::write(&script, text).map_err(Error::io("write", &script))?;
            // The runtime's threads never end, so its code must stay loaded. `-Wl` would split a name at its commas.
            let (soname, script) = (format!("-soname={name}"), format!("--version-script={}", script.display()));
            job.link_to(draft, &["-shared", "-Wl,-z,nodelete,-z,defs", "-Xlinker", &soname, "-Xlinker", &script])
        }
    })
}

/// Links all that the exports reach into one object, makes its other symbols local, and puts it in an archive.
fn archive(job: &Job<'_>, library: &Library, draft: &Path) -> Result<()> {
    let (object, mut symbols) = (draft.with_file_name(format!("{}.o", library.prefix())), library.symbols());
    // The unwinder is linked with the host, and under musl it needs these of `musl.c`. Both are weak.
    symbols
        .extend(["_dl_find_object", "mx_musl_wanted"].into_iter().filter(|_| job.platform.is_musl).map(String::from));
    let each = |option: &str| symbols.iter().map(|symbol| format!("{option}={symbol}")).collect::<Vec<_>>();
    // A shared library among the inputs is the host's to link.
    let inputs = job.inputs()?.into_iter().filter(|input| input.extension().is_none_or(|extension| extension != "so"));
    let mut ld = binutil(&job.platform, "ld")?;
    // The host's linker would drop a group that it has seen before, and with it symbols that are now local.
    ld.args(["-r", "--gc-sections", "--force-group-allocation", "-z", "noexecstack"]).args(each("--undefined"));
    ld.args((!job.debug).then_some("--strip-debug")).args(inputs).arg("-o").arg(&object);
    let mut objcopy = binutil(&job.platform, "objcopy")?;
    objcopy
        .args(each("--keep-global-symbol"))
        .args(["--remove-section=.llvmbc", "--remove-section=.llvmcmd"])
        .arg(&object);
    let mut ar = binutil(&job.platform, "ar")?;
    ar.arg("crsD").arg(draft).arg(&object);
    [ld, objcopy, ar].into_iter().try_for_each(|mut command| {
        (job.tools.observer)(Progress::Linking(&command));
        let output = command.stdin(Stdio::null()).output().map_err(Error::io("run", command.get_program()))?;
        if output.status.success() {
            return Ok(());
        }
        let (program, complaint) = (command.get_program().display(), quoted(&output.stderr));
        Err(Error::Usage(format!("{program} failed to make the library ({}){complaint}", output.status)))
    })
}

/// One of GNU's binary utilities for the platform.
fn binutil(platform: &Platform, name: &str) -> Result<Command> {
    let names = ["gnu", "musl"].map(|libc| format!("{}-linux-{libc}-{name}", platform.processor()));
    let own = (platform.target == Target::default()).then(|| name.to_owned());
    let found: Option<PathBuf> = own.iter().chain(&names).find_map(|name| which::which(name).ok());
    found.map(Command::new).ok_or_else(|| {
        let package = format!("binutils-{}-linux-gnu", platform.processor().replace('_', "-"));
        Error::Usage(format!(
            "a static library is made with GNU's `{name}`, which was not found; run `apt install {package}`"
        ))
    })
}
