//! The runtime that the compiler carries: as archives for its own machine, and as source for every other.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use maxon_syntax::Target;

use super::cache::Shelf;
use super::platform::Platform;
use super::toolchain::{Progress, Toolchain, quoted};
use crate::{Error, Result};

/// The file name that emitted C includes.
pub(crate) const HEADER_NAME: &str = "maxon_rt.h";
pub(crate) const HEADER: &str = include_str!(concat!(env!("OUT_DIR"), "/maxon_rt.h"));

/// This and the next are empty if the compiler was built without them.
pub(crate) const ARCHIVE_NAME: &str = "libmaxon_rt.a";
static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libmaxon_rt.a"));

/// The linker takes nothing from this one unless the program uses TLS.
pub(crate) const TLS_ARCHIVE_NAME: &str = "libmaxon_tls.a";
static TLS_ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libmaxon_tls.a"));

/// The paths and texts of a Cargo package whose library is the runtime's archive. Its feature `tls` adds TLS to that.
pub(crate) static SOURCE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/source.rs"));

/// A digest of all these.
pub(crate) const ID: &str = env!("MAXON_RUNTIME_ID");

/// The archives to link a program with, each with its usual name.
pub(super) fn archives(tools: &Toolchain, platform: &Platform, uses_tls: bool) -> Result<Vec<(&'static str, PathBuf)>> {
    // `musl.c` adapts the one for glibc.
    let is_adaptable = platform.target.arch == "x64" && platform.is_musl;
    let is_ours =
        platform.target == Target::default() && (platform.is_musl == cfg!(target_env = "musl") || is_adaptable);
    let has_tls = is_ours && !TLS_ARCHIVE.is_empty();
    let runtime = match &tools.runtime {
        Some(archive) => archive.canonicalize().map_err(Error::io("read the runtime", archive))?,
        None if is_ours && !ARCHIVE.is_empty() && (has_tls || !uses_tls) => unpacked(tools, ARCHIVE_NAME, ARCHIVE)?,
        None => built(tools, platform, uses_tls)?,
    };
    let tls = has_tls.then(|| unpacked(tools, TLS_ARCHIVE_NAME, TLS_ARCHIVE)).transpose()?;
    Ok([(ARCHIVE_NAME, runtime)].into_iter().chain(tls.map(|path| (TLS_ARCHIVE_NAME, path))).collect())
}

/// The path in the cache of a file that the compiler carries.
pub(super) fn unpacked(tools: &Toolchain, name: &str, bytes: &[u8]) -> Result<PathBuf> {
    let write = |path: &Path| fs::write(path, bytes).map_err(Error::io("write", path));
    tools.cache.entry(Shelf::Runtime, &format!("{ID}-{name}"), write)
}

/// What follows `cargo` to build [`SOURCE`], and where that leaves the archive.
pub(super) fn recipe(platform: &Platform, uses_tls: bool) -> (Vec<String>, String) {
    let triple = platform.rust_name();
    let words = ["build", "--profile=runtime", "--target-dir=target", "--target", &triple];
    let words = words.into_iter().chain(uses_tls.then_some("--features=tls")).map(String::from).collect();
    (words, format!("target/{triple}/runtime/libmaxon_runtime.a"))
}

/// The archive for another machine, which Cargo builds if the cache does not have it yet.
fn built(tools: &Toolchain, platform: &Platform, uses_tls: bool) -> Result<PathBuf> {
    let triple = platform.rust_name();
    let name = format!("{ID}-{triple}{}-{ARCHIVE_NAME}", if uses_tls { "-tls" } else { "" });
    tools.cache.costly_entry(Shelf::Runtime, &name, |archive| {
        // The draft is alone in a directory that goes away with it.
        let workshop = archive.with_file_name("runtime");
        for (name, text) in SOURCE {
            let path = workshop.join(name);
            let write = || fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| fs::write(&path, text));
            write().map_err(Error::io("write", &path))?;
        }
        require_rust(&triple, &workshop)?;
        let (arguments, product) = recipe(platform, uses_tls);
        let mut cargo = rust_tool("CARGO", "cargo", &workshop);
        cargo.args(arguments).arg("--quiet");
        // Flags that were meant for the program or its host must not reach an archive that every program shares.
        cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Awarnings").env_remove("CFLAGS").env_remove("RUSTC_WORKSPACE_WRAPPER");
        // TLS has some C of its own.
        let variable = |name: &str| format!("{name}_{}", triple.replace('-', "_"));
        let (script, cc) = (workshop.join("cc.sh"), shlex::try_join(tools.cc.iter().map(String::as_str)));
        fs::set_permissions(&script, Permissions::from_mode(0o700)).map_err(Error::io("write", &script))?;
        cargo.env(variable("CC"), script).env("MAXON_CC", cc.unwrap_or_default());
        cargo.envs(platform.is_zig.then(|| (variable("AR"), format!("{} ar", tools.cc[0]))));
        (tools.observer)(Progress::Runtime { target: &triple, command: &cargo });
        let output = cargo.output().map_err(Error::io("run", cargo.get_program()))?;
        if !output.status.success() {
            let (status, complaint) = (output.status, quoted(&output.stderr));
            return Err(Error::Usage(format!("Cargo failed to build the runtime for {triple} ({status}){complaint}")));
        }
        fs::rename(workshop.join(&product), archive).map_err(Error::io("take the runtime from", &product))
    })
}

/// Fails, with the command to run, unless Rust has a standard library for the target.
fn require_rust(triple: &str, workshop: &Path) -> Result<()> {
    let answer = rust_tool("RUSTC", "rustc", workshop).args(["--print=target-libdir", "--target", triple]).output();
    let missing = match answer.ok().filter(|answer| answer.status.success()) {
        None => "install Rust from https://rustup.rs, and then run",
        Some(answer) if !Path::new(String::from_utf8_lossy(&answer.stdout).trim_end()).is_dir() => "run",
        Some(_) => return Ok(()),
    };
    Err(Error::Usage(format!(
        "the runtime for {triple} has to be built once, which takes Rust's library for it: \
         {missing} `rustup target add {triple}`, or name a built one with --runtime=ARCHIVE"
    )))
}

fn rust_tool(variable: &str, name: &str, folder: &Path) -> Command {
    let mut command = Command::new(env::var_os(variable).unwrap_or_else(|| name.into()));
    command.current_dir(folder).stdin(Stdio::null());
    command
}
