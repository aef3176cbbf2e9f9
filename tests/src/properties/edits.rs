//! After any edits, a session says what a fresh check of the same text does.
//!
//! The programs are those of the other tests, each cut into files of a declaration or two. A session checks an edited
//! file as a whole, so only then does it have to work out what an edit means for the rest.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use fastrand::Rng;
use maxon_cli::syntax::ast::{Decl, DeclKind, Visibility};
use maxon_cli::syntax::{Edit, FileId, ParseOptions, SourceMap, Span, parse};
use maxon_cli::{Options, Project, Session, compile};
use walkdir::WalkDir;

use crate::{random, rounds};

/// Lines that reach other parts of the library, add closures and tuples, or do not parse.
const LINES: [&str; 8] = [
    "print(\"{[3, 1].map(function(n) gives n + 1).count()}\")",
    "print(\"{[\"a\": 1].contains(\"b\")}\")",
    "print(\"{(1, 2, 3, 4, 5) == (1, 2, 3, 4, 5)}\")",
    "sleep(1)",
    "panic(\"stop\")",
    "// a comment",
    "print(nope)",
    "if true 'open'",
];

/// The programs that lean on the flow rules, as text.
fn corpus() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files =
        ["programs", "refused"].into_iter().flat_map(|folder| WalkDir::new(root.join(folder)).sort_by_file_name());
    let files = files.flatten().filter(|entry| entry.path().extension().is_some_and(|it| it == "maxon"));
    let texts = files.filter_map(|entry| fs::read_to_string(entry.path()).ok());
    texts.filter(|text| ["spawn ", "async ", " gives ", "//~ E31"].iter().any(|word| text.contains(word))).collect()
}

/// Files of `size` declarations each, with everything public.
fn scattered(text: &str, size: usize) -> Vec<(String, String)> {
    let mut sources = SourceMap::new();
    let file = sources.add("whole.maxon", text);
    let (text, parsed) = (sources[file].text(), parse(&sources, &ParseOptions::default()));
    let piece = |decl: &Decl| {
        let members = if matches!(decl.kind, DeclKind::Interface(_)) { &[] } else { decl.members() };
        let private = [decl].into_iter().chain(members).filter(|it| it.visibility == Visibility::Private);
        let edits: Vec<_> = private.map(|it| Edit::before(it.span, "public ")).collect();
        let upto = Edit::apply(&text[..decl.span.end as usize], &edits);
        format!("{}\n", &upto[decl.span.start as usize..])
    };
    let file = |(at, decls): (usize, &[Decl])| (format!("part{at}.maxon"), decls.iter().map(piece).collect());
    parsed.files[0].decls.chunks(size).enumerate().map(file).collect()
}

/// A small change, mostly inside a body and mostly one that still parses.
fn edited(text: &str, random: &mut Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(Into::into).collect();
    let is_statement = |line: &String| line.starts_with('\t') && !line.contains('\'') && !line.contains("public ");
    let statements: Vec<_> = (0..lines.len()).filter(|&at| is_statement(&lines[at]) || random.u8(..40) == 0).collect();
    let (Some(&at), Some(&other)) = (random.choice(&statements), random.choice(&statements)) else {
        return format!("\n{text}");
    };
    let words = |line: &str| -> Vec<String> {
        line.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
    };
    match random.u8(..13) {
        12 => lines.insert(0, "// this moves every declaration".into()),
        0..3 => drop(lines.remove(at)),
        3 => lines.insert(at, lines[other].clone()),
        4 => lines.swap(at, other),
        5 if lines[at].contains("var ") => lines[at] = lines[at].replace("var ", "let "),
        5 | 6 => lines[at] = lines[at].replace("let ", "var "),
        7 => lines[at] = lines[at].replace(".clone()", "").replace("await ", "").replace("async ", ""),
        8 if let (Some(old), Some(new)) = (random.choice(words(&lines[at])), random.choice(words(&lines[other]))) => {
            lines[at] = lines[at].replacen(&old, &new, 1);
        }
        9 => {
            let cut = lines[at].floor_char_boundary(random.usize(..=lines[at].len()));
            lines[at].truncate(cut);
        }
        _ => lines.insert(at, format!("\t{}", LINES[random.usize(..LINES.len())])),
    }
    lines.join("\n") + "\n"
}

/// Says how the session differs from a fresh check, if it does.
fn difference(session: &mut Session) -> Option<String> {
    let fresh = compile(session.project(), &Options::default());
    if session.check() != fresh.diagnostics() {
        return Some(format!("it found {:#?}\nand not {:#?}", session.check(), fresh.diagnostics()));
    }
    let ((program, facts), (wanted, known)) = session.analyzed().zip(fresh.analyzed())?;
    if program.functions.len() != wanted.functions.len() {
        return Some("it has another number of functions".into());
    }
    let differs = |&id: &maxon_cli::mir::ir::FunctionId| {
        let (ours, theirs) = (&program.functions[id], &wanted.functions[id]);
        (ours.span, facts.summary(id), facts.effects(id)) != (theirs.span, known.summary(id), known.effects(id))
            || ours.body().is_some() && format!("{:?}", ours.code) != format!("{:?}", theirs.code)
    };
    let id = wanted.functions.iter().map(|(id, _)| id).find(differs)?;
    let (ours, theirs) = ((&program.functions[id], facts.summary(id)), (&wanted.functions[id], known.summary(id)));
    Some(format!("`{}` has other code or facts:\n{ours:?}\nand not\n{theirs:?}", wanted.functions[id].name))
}

#[test]
fn a_session_agrees_with_a_fresh_check() {
    let (corpus, mut random) = (corpus(), random());
    for round in 0..rounds(12) {
        let original = scattered(&corpus[random.usize(..corpus.len())], random.usize(1..3));
        let mut session = Session::new(Project::from_sources(original.clone()), Options::default());
        let (mut history, mut damaged) = (String::new(), Vec::new());
        for _ in 0..if original.is_empty() { 0 } else { 20 } {
            // Damage that piled up would hide the flow rules behind a syntax error.
            let (at, text) = match damaged.pop_if(|_| random.u8(..3) > 0) {
                Some(at) => (at, String::clone(&original.get::<usize>(at).unwrap().1)),
                None => {
                    let at = random.usize(..original.len());
                    damaged.push(at);
                    (at, edited(session.sources()[FileId(at as u32)].text(), &mut random))
                }
            };
            history += &format!("---- {}\n{text}", original[at].0);
            session.edit(FileId(at as u32), text);
            if random.u8(..8) == 0 {
                // Looking at a text that is only supposed must leave no trace.
                let file = FileId(random.u32(..original.len() as u32));
                let supposed = edited(session.sources()[file].text(), &mut random);
                session.supposing(supposed.into(), Span::new(file, 0..0), |_, _| ());
                let fresh = Session::new(session.project().clone(), Options::default()).index(Some(file));
                assert_eq!(session.index(Some(file)).references, fresh.references, "round {round}: {history}");
            }
            if random.u8(..4) == 0 {
                let patience = AtomicU32::new(random.u32(..5));
                session.check_unless(&|| patience.fetch_sub(1, Ordering::Relaxed) == 0);
            } else if let Some(difference) = difference(&mut session) {
                panic!("round {round}: {original:#?}\nwas edited to\n{history}\nand then {difference}");
            }
        }
    }
}

#[test]
fn an_edit_in_a_body_leaves_the_work_on_other_files_standing() {
    let main = |line: &str| format!("function main() returns ExitCode\n\t{line}\n\treturn 0\nend 'main'\n");
    let helper = "export function greet()\n\tprint(\"hello\")\nend 'greet'\n";
    let project = Project::from_sources([("main.maxon", main("greet()")), ("helper.maxon", helper.into())]);
    let mut session = Session::new(project, Options::default());
    let storage = |session: &mut Session| {
        session.check();
        let (program, facts) = session.analyzed().unwrap();
        let (id, greet) = program.functions.iter().find(|(_, function)| function.name == "greet").unwrap();
        (greet.body().unwrap().blocks.values().next().map(std::ptr::from_ref), facts.trace(id).events.as_ptr())
    };
    let before = storage(&mut session);
    session.edit(FileId(0), main("greet("));
    assert_eq!(session.check_unless(&|| true), None);
    assert!(!session.check().is_empty());
    session.edit(FileId(0), main("greet()\n\tprint(\"{[1].map(function(n) gives n).count()}\")"));
    assert_eq!(storage(&mut session), before);
}

#[test]
fn a_callers_code_stays_right_when_its_callees_parameter_moves() {
    let main = "function main() returns ExitCode\n\tfor n in 0 upto 3 'each'\n\t\tshow(n)\n\tend 'each'\n\treturn 0\nend 'main'\n";
    let show = "public typealias Digit = int(0 to 9)\nexport function show(n Digit)\n\tprint(\"{n}\")\nend 'show'\n";
    let mut session =
        Session::new(Project::from_sources([("main.maxon", main), ("show.maxon", show)]), Options::default());
    assert!(session.check().is_empty());
    session.edit(FileId(1), format!("// a comment\n{show}"));
    assert_eq!(difference(&mut session), None);
}
