//! Damaged MIR gives diagnostics or C, never a panic.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use fastrand::Rng;
use maxon_cli::{Entry, Error, Options, Project, compile};
use walkdir::WalkDir;

use crate::{random, rounds};

/// The inputs and outputs of the file tests that are MIR, and both forms of a few whole programs.
fn corpus() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files =
        |folder| WalkDir::new(root.join(folder)).sort_by_file_name().into_iter().flatten().map(|it| it.into_path());
    let mut texts: Vec<String> = files("mir").filter_map(|path| fs::read_to_string(path).ok()).collect();
    texts.retain(|text| text.contains("\n  b0:\n"));
    let programs = files("programs").filter(|path| path.is_file()).collect::<Vec<_>>();
    for path in random().choose_multiple(programs, rounds(8) as usize) {
        let compilation = compile(&Project::load(&[path]).unwrap(), &Options::default());
        texts.extend(compilation.accepted().map(|(program, _)| program.to_string()));
        texts.extend(compilation.prepared().map(|prepared| prepared.to_string()));
    }
    texts.retain(|text| text.len() < 60_000);
    texts
}

/// Moves a line, or puts one word or local of the text in place of another that is near it.
fn mutate(text: &str, random: &mut Rng) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || "_%.".contains(c);
    let mut parts: Vec<&str> = text.split_inclusive('\n').collect();
    let choice = random.u8(..10);
    if choice > 2 {
        let cuts =
            text.char_indices().skip(1).zip(text.chars()).filter(|&((_, c), last)| is_in_word(c) != is_in_word(last));
        let cuts: Vec<usize> = [0].into_iter().chain(cuts.map(|((at, _), _)| at)).chain([text.len()]).collect();
        parts = cuts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect();
    }
    let at = random.usize(..parts.len());
    let kind = |part: &str| (part.contains('%'), part.starts_with(is_in_word), part.starts_with(char::is_uppercase));
    let near = at.saturating_sub(200)..parts.len().min(at + 200);
    let alike: Vec<usize> = near.filter(|&other| kind(parts[other]) == kind(parts[at])).collect();
    let other = alike[random.usize(..alike.len())];
    match choice {
        0 | 3 => drop(parts.remove(at)),
        1 => parts.insert(at, parts[other]),
        2 => parts.swap(at, other),
        _ => parts[at] = parts[other],
    }
    parts.concat()
}

fn exercise(text: &str) {
    let options = Options { entry: Entry::None, verify: true, ..Options::default() };
    match compile(&Project::from_sources([("damaged.mir", text)]), &options).to_c() {
        Ok(_) | Err(Error::Refused(_)) => {}
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn no_damaged_mir_makes_the_compiler_panic() {
    let (corpus, mut random) = (corpus(), random());
    let mut culprits = Vec::new();
    for round in 0..rounds(1500) {
        let text = mutate(&corpus[random.usize(..corpus.len())], &mut random);
        if catch_unwind(AssertUnwindSafe(|| exercise(&text))).is_err() {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("damaged-{round}.mir"));
            fs::write(&kept, text).unwrap();
            culprits.push(kept);
        }
    }
    assert!(culprits.is_empty(), "these make it panic: {culprits:#?}");
}
