//! Damaged programs give diagnostics or C, never a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::{fs, slice};

use fastrand::Rng;
use maxon_cli::syntax::{self, FileId};
use maxon_cli::{Error, File, Format, Language, Options, Project, compile, on_compiler_threads};
use walkdir::WalkDir;

use crate::{random, rounds};

/// The test programs, without their comments.
fn corpus() -> Vec<(String, String)> {
    let folders = ["programs", "refused"].map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(name));
    let paths = folders
        .iter()
        .flat_map(|folder| WalkDir::new(folder).sort_by_file_name())
        .flatten()
        .map(|entry| entry.into_path());
    let read = |path: std::path::PathBuf| {
        let text = fs::read_to_string(&path).ok()?;
        let code = text.lines().map(|line| line.split("//").next().unwrap_or(line).to_owned() + "\n").collect();
        Some((path.file_name()?.to_str()?.to_owned(), code))
    };
    paths.filter(|path| Language::of(path).is_some()).filter_map(read).collect()
}

/// Words and single marks, each with the spaces after it. This serves for both languages.
fn pieces(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let pairs = text.char_indices().skip(1).zip(text.chars());
    let starts = pairs.filter(|&((_, c), before)| !(matches!(c, ' ' | '\t') || (is_word(c) && is_word(before))));
    let bounds: Vec<usize> = [0].into_iter().chain(starts.map(|((at, _), _)| at)).chain([text.len()]).collect();
    bounds.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

fn mutate(text: &str, random: &mut Rng) -> String {
    let mut parts = if random.u8(..4) == 0 { text.split_inclusive('\n').collect() } else { pieces(text) };
    let (at, other) = (random.usize(..parts.len()), random.usize(..parts.len()));
    // Putting one name in place of another mostly keeps the syntax, and so reaches the later stages.
    let is_name =
        |part: &&str| part.starts_with(char::is_alphanumeric) && syntax::TokenKind::keyword(part.trim_end()).is_none();
    let names: Vec<usize> = (0..parts.len()).filter(|&at| is_name(&parts[at])).collect();
    match random.u8(..10) {
        0 => parts.truncate(at),
        1 | 2 => drop(parts.remove(at)),
        3 => parts.swap(at, other),
        4 | 5 => parts.insert(at, parts[other]),
        _ if names.is_empty() => parts[at] = parts[other],
        _ => {
            let [at, other] = [(); 2].map(|()| names[random.usize(..names.len())]);
            let replacement = format!("{} ", parts[other].trim_end());
            return [&parts[..at], slice::from_ref(&replacement.as_str()), &parts[at + 1..]].concat().concat();
        }
    }
    parts.concat()
}

fn exercise(file: File) {
    let project = Project { files: vec![file], ..Project::default() };
    match compile(&project, &Options { verify: true, ..Options::default() }).to_c() {
        Ok(program) => assert!(!program.units.is_empty()),
        Err(Error::Refused(report)) => assert!(report.render(Format::Human).starts_with("error")),
        Err(other) => panic!("{other}"),
    }
    let mut sources = project.source_map();
    if let Ok(text) = on_compiler_threads(|| syntax::format(&sources, FileId(0))) {
        let again = sources.add("again", &text);
        assert_eq!(on_compiler_threads(|| syntax::format(&sources, again)), Ok(text));
    }
}

#[test]
fn no_mutation_makes_the_compiler_panic() {
    let (corpus, mut random) = (corpus(), random());
    let mut culprits = Vec::new();
    for round in 0..rounds(250) {
        let (name, text) = &corpus[random.usize(..corpus.len())];
        let file = File { name: name.clone(), path: name.into(), bytes: mutate(text, &mut random).into() };
        if catch_unwind(AssertUnwindSafe(|| exercise(file.clone()))).is_err() {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutation-{round}-{name}"));
            fs::write(&kept, file.bytes).unwrap();
            culprits.push(kept);
        }
    }
    assert!(culprits.is_empty(), "these make it panic: {culprits:#?}");
}
