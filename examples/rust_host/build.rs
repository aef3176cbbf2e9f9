//! Compiles `words.maxon` to a static library, and has Cargo link it.

use std::path::PathBuf;

use maxon_cli::{Cache, Entry, Linkage, Options, Project, Toolchain, compile};

fn main() -> maxon_cli::Result<()> {
    println!("cargo::rerun-if-changed=words.maxon");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let options = Options { entry: Entry::Library("words".into()), ..Options::default() };
    let toolchain = Toolchain::new(Cache::at(out.join("cache"))?);
    compile(&Project::load(&["words.maxon"])?, &options).build_library(&toolchain, Linkage::Static, &out)?;
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=static=words");
    Ok(())
}
