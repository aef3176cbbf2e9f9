//! With the feature `build`, builds the archives that the compiler embeds, lists the runtime's source for it to carry,
//! and records the version of the source.
//!
//! Stable Cargo cannot depend on another crate's static library, so this runs Cargo again for each archive, on a
//! one-line crate that wraps the real one. They are optimised in every profile, since they are part of the user's program.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Archive {
    /// The crate that it is made of.
    package: &'static str,
    /// The variable in which that crate's build script says where its source is.
    source: &'static str,
    /// Of the wrapper and its directory.
    name: &'static str,
    file: &'static str,
    /// The wrapper's `[profile.runtime.package]`.
    levels: &'static str,
    /// The wrapper's `lib.rs`.
    root: &'static str,
    /// Whether it is linked beside another, which has its own copy of Rust's standard library.
    is_second: bool,
}

const ARCHIVES: [Archive; 2] = [
    Archive {
        package: "maxon-rt",
        source: "DEP_MAXON_RT_ROOT",
        name: "maxon-runtime",
        file: "libmaxon_rt.a",
        // Most dependencies hold little that a program runs often, and much of them is in every executable.
        levels: r#""*" = { opt-level = "s" }
maxon-rt = { opt-level = 3 }
base64 = { opt-level = 3 }
httparse = { opt-level = 3 }
memchr = { opt-level = 3 }
sha2 = { opt-level = 3 }
zmij = { opt-level = 3 }"#,
        root: "#[global_allocator]\nstatic ALLOCATOR: maxon_rt::Allocator = maxon_rt::Allocator;\n",
        is_second: false,
    },
    Archive {
        package: "maxon-rt-tls",
        source: "DEP_MAXON_RT_TLS_ROOT",
        name: "maxon-tls",
        file: "libmaxon_tls.a",
        levels: "",
        root: "extern crate maxon_rt_tls;\n",
        is_second: true,
    },
];

fn main() -> Result<()> {
    if !cfg!(feature = "build") {
        return Ok(());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // `out` is `TARGET/PROFILE/build/PACKAGE/out`. One build of an archive serves every profile and feature set.
    let target = out.ancestors().nth(4).ok_or("OUT_DIR is not inside a target directory")?;
    let mut hasher = DefaultHasher::new();
    println!("cargo::rerun-if-env-changed=MAXON_EMBED_RUNTIME");
    let embeds = env::var("MAXON_EMBED_RUNTIME").as_deref() != Ok("no");
    for archive in &ARCHIVES {
        let (source, workshop) = (PathBuf::from(env::var(archive.source)?), target.join(archive.name));
        for input in ["src", "Cargo.toml"] {
            println!("cargo::rerun-if-changed={}", source.join(input).display());
        }
        let embedded = out.join(archive.file);
        // The compiler builds what it lacks when a program first needs it.
        if !embeds || (archive.is_second && !is_elf()) {
            fs::write(embedded, "")?;
            continue;
        }
        write_wrapper(&workshop, &source, archive)?;
        fs::copy(build(&workshop, archive)?, &embedded)?;
        strip(&embedded, archive);
        if archive.is_second {
            weaken_standard_library(&embedded)?;
        }
        fs::read(embedded)?.hash(&mut hasher);
    }
    let header = PathBuf::from(env::var("DEP_MAXON_RT_INCLUDE")?).join("maxon_rt.h");
    println!("cargo::rerun-if-changed={}", header.display());
    fs::copy(&header, out.join("maxon_rt.h"))?;
    fs::read(header)?.hash(&mut hasher);
    let source = carried_source()?;
    fs::write(out.join("source.rs"), format!("&{source:?}"))?;
    source.hash(&mut hasher);

    println!("cargo::rustc-env=MAXON_RUNTIME_ID={:016x}", hasher.finish());
    println!("cargo::rustc-env=MAXON_REVISION={}", revision().unwrap_or_else(|| "unknown unknown".into()));
    Ok(())
}

/// The manifest of a crate that only makes an archive of its dependencies. `rest` follows `[dependencies]`.
fn wrapper_manifest(archive: &Archive, rest: &str) -> String {
    let Archive { name, levels, .. } = archive;
    format!(
        r#"[package]
name = "{name}"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["staticlib"]

[profile.runtime]
inherits = "release"
panic = "abort"
lto = "fat"
codegen-units = 1

[profile.runtime.package]
{levels}

[workspace]

[dependencies]
{rest}"#
    )
}

fn write_wrapper(workshop: &Path, source: &Path, archive: &Archive) -> Result<()> {
    let package = archive.package;
    let mut rest = format!("{package} = {{ path = {source:?} }}\n");
    // A packaged runtime names the TLS crate by its version, and has to get the very one that is built beside it.
    let tls = PathBuf::from(env::var(ARCHIVES[1].source)?);
    if !tls.starts_with(source) {
        rest += &format!("\n[patch.crates-io]\nmaxon-rt-tls = {{ path = {tls:?} }}\n");
    }
    let manifest = wrapper_manifest(archive, &rest);
    fs::create_dir_all(workshop)?;
    write_if_changed(&workshop.join("Cargo.toml"), &manifest)?;
    write_if_changed(&workshop.join("lib.rs"), archive.root)?;
    if let Some(lock) = lock_file(source) {
        fs::write(workshop.join("Cargo.lock"), fs::read(lock)?)?;
    }
    Ok(())
}

/// What gives a crate's dependencies the versions that they were tested with.
fn lock_file(source: &Path) -> Option<PathBuf> {
    source.ancestors().take(3).map(|folder| folder.join("Cargo.lock")).find(|lock| lock.exists())
}

/// The paths and texts of a package that builds the runtime for any target, with TLS in the same archive if its feature
/// `tls` is on.
fn carried_source() -> Result<Vec<(String, String)>> {
    const WRAPPER: &str = r#"maxon-rt = { path = "maxon-rt" }
maxon-rt-tls = { path = "maxon-rt/tls", optional = true }

[features]
tls = ["dep:maxon-rt-tls"]
"#;
    let [runtime, tls] = ARCHIVES.each_ref().map(|archive| env::var(archive.source).map(PathBuf::from));
    let (runtime, tls, mut files) = (runtime?, tls?, Vec::new());
    for (source, place) in [(&runtime, "maxon-rt"), (&tls, "maxon-rt/tls")] {
        for part in ["Cargo.toml", "build.rs", "src", "examples", "include"].map(|part| source.join(part)) {
            for entry in WalkDir::new(&part).sort_by_file_name().into_iter().flatten() {
                if entry.path().extension().is_some_and(|it| it == "rs" || it == "h" || it == "toml") {
                    let name = format!("{place}/{}", entry.path().strip_prefix(source)?.display());
                    files.push((name, fs::read_to_string(entry.path())?));
                }
            }
        }
    }
    // In a checkout the two crates inherit from the workspace. From a registry, one names the other by its version.
    let tables = match fs::read_to_string(runtime.join("../Cargo.toml")) {
        Ok(workspace) if tls.starts_with(&runtime) => {
            let inherited = workspace.split("\n[").filter(|table| table.starts_with("workspace."));
            inherited.map(|table| format!("\n[{table}")).collect()
        }
        _ => "\n[patch.crates-io]\nmaxon-rt-tls = { path = \"maxon-rt/tls\" }\n".to_owned(),
    };
    files.push(("Cargo.toml".into(), wrapper_manifest(&ARCHIVES[0], &format!("{WRAPPER}{tables}"))));
    let root = format!("{}#[cfg(feature = \"tls\")]\n{}", ARCHIVES[0].root, ARCHIVES[1].root);
    files.push(("lib.rs".into(), root));
    files.push(("cc.sh".into(), include_str!("src/native/cc.sh").into()));
    if let Some(lock) = lock_file(&runtime) {
        println!("cargo::rerun-if-changed={}", lock.display());
        files.push(("Cargo.lock".into(), fs::read_to_string(lock)?));
    }
    Ok(files)
}

fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read_to_string(path).ok().as_deref() != Some(text) {
        fs::write(path, text)?;
    }
    Ok(())
}

/// Builds the wrapper, and returns the path of its archive.
fn build(workshop: &Path, archive: &Archive) -> Result<PathBuf> {
    let (target, products) = (env::var("TARGET")?, workshop.join("target"));
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--profile=runtime", "--target", &target])
        .current_dir(workshop)
        .env("CARGO_TARGET_DIR", &products)
        .env("CARGO_BUILD_BUILD_DIR", &products)
        // Lints, coverage and sanitizers that were meant for the compiler must not reach users' programs.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .env_remove("CFLAGS")
        // `ring` is built again whenever this differs, which it does for each profile and feature set of ours.
        .env_remove("OUT_DIR")
        .status()?;
    if !status.success() {
        return Err(format!("{} did not build", archive.package).into());
    }
    Ok(products.join(target).join(format!("runtime/lib{}.a", archive.name.replace('-', "_"))))
}

/// Drops debug information, but keeps the names of private functions, which a profiler shows. It also drops the
/// LLVM bitcode that Rust's own objects carry, which a C compiler of another version would try to read under `-flto`.
fn strip(file: &Path, archive: &Archive) {
    println!("cargo::rerun-if-env-changed=STRIP");
    let program = env::var_os("STRIP").unwrap_or_else(|| "strip".into());
    let bitcode = ["-R", ".llvmbc", "-R", ".llvmcmd"].into_iter().filter(|_| is_elf());
    // The runtime never prints Rust's backtraces (see its `platform/faults.rs`). With the code for those cut loose from
    // what it calls, the linker drops a reader of debug information. Only GNU's `strip` can do that.
    if is_elf() && !archive.is_second {
        _ = Command::new(&program)
            .args(["-S", "--remove-relocations=.text.*backtrace_rs*symbolize*"])
            .arg(file)
            .output();
    }
    if !Command::new(program).arg("-S").args(bitcode).arg(file).status().is_ok_and(|status| status.success()) {
        println!("cargo::warning=`strip` failed, so Maxon programs will be larger; set STRIP to one for the target");
    }
}

/// Link-time optimisation leaves a few symbols of the standard library global, and the linker refuses two of each.
fn weaken_standard_library(archive: &Path) -> Result<()> {
    println!("cargo::rerun-if-env-changed=OBJCOPY");
    let mut objcopy = Command::new(env::var_os("OBJCOPY").unwrap_or_else(|| "objcopy".into()));
    objcopy.args(["--wildcard", "--weaken-symbol=rust_eh_personality", "--weaken-symbol=_R*3std*"]).arg(archive);
    if !objcopy.status().is_ok_and(|status| status.success()) {
        return Err("`objcopy` failed; install binutils, or set OBJCOPY to one for the target".into());
    }
    Ok(())
}

fn is_elf() -> bool {
    env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor != "apple")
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
