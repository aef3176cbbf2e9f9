//! File names as URIs.
//!
//! Editors leave characters such as `[`, `|` and spaces unescaped, which the protocol's types refuse. So each URI is
//! escaped on its way in, and given its original spelling again on its way out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use lsp_types::Uri;
use serde_json::Value;
use url::Url;

/// The editor's spelling of each URI that had to be escaped.
#[derive(Default)]
pub(crate) struct Spellings(HashMap<String, String>);

impl Spellings {
    pub fn escape_in(&mut self, message: &mut Value) {
        each_uri(message, &mut |uri| {
            let valid = escaped(uri);
            if valid != *uri {
                self.0.insert(valid.clone(), std::mem::replace(uri, valid));
            }
        });
    }

    pub fn restore_in(&self, message: &mut Value) {
        each_uri(message, &mut |uri| self.0.get(uri).into_iter().for_each(|original| uri.clone_from(original)));
    }
}

fn each_uri(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_uri(item, visit)),
        Value::Object(fields) => {
            for (name, field) in fields {
                match (name.as_str(), field) {
                    ("uri" | "rootUri", Value::String(uri)) => visit(uri),
                    // An edit's changes are keyed by URI.
                    ("changes", Value::Object(changes)) => {
                        for (mut uri, edits) in std::mem::take(changes) {
                            visit(&mut uri);
                            changes.insert(uri, edits);
                        }
                    }
                    (_, field) => each_uri(field, visit),
                }
            }
        }
        _ => {}
    }
}

fn escaped(uri: &str) -> String {
    let keeps = |at: usize, byte: u8| match byte {
        b'%' => uri.as_bytes().get(at + 1..at + 3).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)),
        b'?' | b'#' => !uri.starts_with("file:"),
        _ => byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:@/".contains(&byte),
    };
    let spell = |(at, byte)| if keeps(at, byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
    uri.bytes().enumerate().map(spell).collect()
}

pub(crate) fn of_path(path: &Path) -> Option<Uri> {
    escaped(Url::from_file_path(path).ok()?.as_str()).parse().ok()
}

pub(crate) fn to_path(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}
