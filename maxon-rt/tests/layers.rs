//! Each layer of the runtime uses only those below it.

#[path = "support/source.rs"]
mod source;

use std::path::Path;

use quote::ToTokens;

/// From the bottom up.
const LAYERS: [&str; 7] = ["platform", "values", "fibers", "seams", "green", "system", "entry"];

/// What the code in a file names at the root of the crate, by `crate::` or by enough `super::`. A group, as in
/// `crate::{…}`, gives an empty name.
fn roots_named(path: &Path, file: &syn::File) -> Vec<String> {
    let depth = path.components().count() - usize::from(path.ends_with("mod.rs"));
    // A comment is a string among the tokens, and has no spaces around its colons.
    let code = file.to_token_stream().to_string();
    let first_word = |rest: &str| rest.chars().take_while(|&it| it.is_alphanumeric() || it == '_').collect();
    let ways = ["crate :: ".to_owned(), "super :: ".repeat(depth)];
    // A module of tests lies one level deeper than its file.
    let (outside_tests, _) = code.split_once("mod tests {").unwrap_or((&code, ""));
    ways.iter().zip([&code, outside_tests]).flat_map(|(way, code)| code.split(way).skip(1).map(first_word)).collect()
}

fn upward_imports(path: &Path, file: &syn::File) -> Vec<String> {
    let own = LAYERS.iter().position(|layer| path.starts_with(layer));
    let allowed = &LAYERS[..=own.unwrap_or_else(|| panic!("{} is in no layer", path.display()))];
    let upward = roots_named(path, file).into_iter().filter(|root| !allowed.contains(&root.as_str()));
    upward.map(|root| format!("{} uses crate::{root}", path.display())).collect()
}

#[test]
fn no_layer_uses_a_higher_one() {
    let files = source::files();
    let in_layers = files.iter().filter(|(path, _)| path != Path::new("lib.rs"));
    assert_eq!(in_layers.flat_map(|(path, file)| upward_imports(path, file)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn an_upward_import_is_seen_however_it_is_written() {
    let faults = |code| upward_imports(Path::new("values/count.rs"), &syn::parse_file(code).unwrap()).len();
    assert_eq!(faults("use crate::platform::fatal; use super::Heap;"), 0);
    for code in ["use crate::green::Cx;", "use crate::{green};", "fn f() { m!(super::super::fibers::X) }"] {
        assert_eq!(faults(code), 1, "{code}");
    }
}
