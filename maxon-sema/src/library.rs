//! The standard library: Maxon source, embedded in the crate.

use maxon_syntax::{FileId, SourceMap};

/// The name and text of every file of the library.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// Adds the library to `sources`, and returns the files to name as the library when parsing and checking.
pub fn add_to(sources: &mut SourceMap) -> Vec<FileId> {
    FILES.iter().map(|&(name, text)| sources.add(name, text)).collect()
}
