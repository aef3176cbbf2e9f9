//! Lists the standard library's files, so that the crate embeds every one of them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=library");
    let mut names = Vec::new();
    for part in fs::read_dir("library")? {
        let part = part?.path();
        if !part.is_dir() {
            continue;
        }
        for file in fs::read_dir(&part)? {
            let file = file?.path();
            if file.extension().is_some_and(|extension| extension == "maxon") {
                names.push(format!("library/{}/{}", last(&part), last(&file)));
            }
        }
    }
    names.sort();
    let entry = |name| format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {name:?}))),\n");
    let entries: String = names.iter().map(entry).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(out.join("library.rs"), format!("&[{entries}]"))
}

fn last(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
