//! The runtime's own source, parsed.

use std::path::{Path, PathBuf};

/// Every Rust file, with its path below `src`, in a fixed order.
pub fn files() -> Vec<(PathBuf, syn::File)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let parse = |path: PathBuf| {
        let file = syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap();
        (path.strip_prefix(&root).unwrap().to_owned(), file)
    };
    paths.filter(|path| path.extension().is_some_and(|it| it == "rs")).map(parse).collect()
}
