//! With the feature `build`, builds the runtime archive that the compiler embeds, and records the version of the source.
//!
//! Stable Cargo cannot depend on another crate's static library, so this runs Cargo again, on a one-line crate that
//! wraps `maxon-rt`. The archive is optimised in every profile, since it is part of the user's program.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    if !cfg!(feature = "build") {
        return Ok(());
    }
    let runtime = PathBuf::from(env::var("DEP_MAXON_RT_ROOT")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["src", "include", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={}", runtime.join(input).display());
    }

    // `out` is `TARGET/PROFILE/build/PACKAGE/out`. One build of the runtime serves every profile and feature set.
    let workshop = out.ancestors().nth(4).ok_or("OUT_DIR is not inside a target directory")?.join("maxon-runtime");
    write_wrapper(&workshop, &runtime)?;
    let embedded = out.join("libmaxon_rt.a");
    fs::copy(build(&workshop)?, &embedded)?;
    strip(&embedded);
    let archive = fs::read(embedded)?;
    let header = fs::read(runtime.join("include/maxon_rt.h"))?;
    fs::write(out.join("maxon_rt.h"), &header)?;

    let mut hasher = DefaultHasher::new();
    (archive, header).hash(&mut hasher);
    println!("cargo::rustc-env=MAXON_RUNTIME_ID={:016x}", hasher.finish());
    println!("cargo::rustc-env=MAXON_REVISION={}", revision().unwrap_or_else(|| "unknown unknown".into()));
    Ok(())
}

fn write_wrapper(workshop: &Path, runtime: &Path) -> Result<()> {
    let manifest = format!(
        r#"[package]
name = "maxon-runtime"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["staticlib"]

[dependencies]
maxon-rt = {{ path = {runtime:?} }}

[profile.runtime]
inherits = "release"
panic = "abort"
lto = "fat"
codegen-units = 1

# Little that a program runs often is in the dependencies, and all of it is in every executable.
[profile.runtime.package]
"*" = {{ opt-level = "s" }}
maxon-rt = {{ opt-level = 3 }}

[workspace]
"#
    );
    fs::create_dir_all(workshop)?;
    write_if_changed(&workshop.join("Cargo.toml"), &manifest)?;
    write_if_changed(&workshop.join("lib.rs"), "extern crate maxon_rt;\n")?;
    // The runtime's dependencies get the versions that it was tested with.
    if let Some(lock) = runtime.ancestors().take(2).map(|folder| folder.join("Cargo.lock")).find(|lock| lock.exists()) {
        fs::write(workshop.join("Cargo.lock"), fs::read(lock)?)?;
    }
    Ok(())
}

fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read_to_string(path).ok().as_deref() != Some(text) {
        fs::write(path, text)?;
    }
    Ok(())
}

/// Builds the wrapper, and returns the path of its archive.
fn build(workshop: &Path) -> Result<PathBuf> {
    let (target, products) = (env::var("TARGET")?, workshop.join("target"));
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--profile=runtime", "--target", &target])
        .current_dir(workshop)
        .env("CARGO_TARGET_DIR", &products)
        .env("CARGO_BUILD_BUILD_DIR", &products)
        // Lints, coverage and sanitizers that were meant for the compiler must not reach users' programs.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .status()?;
    if !status.success() {
        return Err("the Maxon runtime did not build".into());
    }
    Ok(products.join(target).join("runtime/libmaxon_runtime.a"))
}

/// Drops debug information and private symbols, which would be a sixth of a small program.
fn strip(archive: &Path) {
    println!("cargo::rerun-if-env-changed=STRIP");
    let program = env::var_os("STRIP").unwrap_or_else(|| "strip".into());
    if !Command::new(program).args(["-S", "-x"]).arg(archive).status().is_ok_and(|status| status.success()) {
        println!("cargo::warning=`strip` failed, so Maxon programs will be larger; set STRIP to one for the target");
    }
}

/// The commit and its date, if this crate's source is tracked by Git.
fn revision() -> Option<String> {
    let git = |args: &[&str]| Command::new("git").args(args).output().ok().filter(|output| output.status.success());
    git(&["ls-files", "--error-unmatch", "build.rs"])?;
    let moves = String::from_utf8(git(&["rev-parse", "--git-path", "logs/HEAD"])?.stdout).ok()?;
    if Path::new(moves.trim()).exists() {
        println!("cargo::rerun-if-changed={}", moves.trim());
    }
    Some(String::from_utf8(git(&["log", "-1", "--format=%h %cs"])?.stdout).ok()?.trim().to_owned())
}
