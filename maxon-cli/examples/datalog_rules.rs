//! Recomputes two of the compiler's rules from its exported facts alone, on the Datalog crate `ascent`.
//!
//! ```sh
//! maxon facts main.maxon --format=datalog -o facts
//! cargo run --example datalog_rules -- facts
//! ```

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use ascent::aggregators::min;
use ascent::ascent;

type Id = String;
/// A file, a line and a column.
type Place = (String, u32, u32);

ascent! {
    struct Rules;

    relation handler(Id, Id, String);
    relation awaits(Id, Id, Place);
    relation point(Id, u32, Place);
    relation successor(Id, Id);
    relation local(Id, String);
    relation reads(Id, Id);
    relation assigns(Id, Id);
    relation ends(Id, Id);
    relation moves(Id, Id);
    relation sole_owner(Id, Id);

    // E3139: a plain handler waits for a service that may, through any others, be waiting for its own.
    relation reaches(Id, Id);
    reaches(from, to) <-- handler(from, function, _), awaits(function, to, _);
    reaches(from, to) <-- reaches(from, via), reaches(via, to);

    relation blocks(Id, Place);
    blocks(from, place) <-- handler(from, function, kind), if kind == "plain", awaits(function, to, place), reaches(to, from);

    // Each group of such services is reported once, at its earliest `await`.
    relation blocks_group(Id, Place);
    blocks_group(member, place) <-- blocks(other, place), reaches(member, other), reaches(other, member);

    relation await_cycle(Place);
    await_cycle(first) <-- blocks(member, _), agg first = min(place) in blocks_group(member, place);

    // E3102: a `var`, or a `let` that owns its record, is read on some path from a move that gives it no new value.
    relation owner(Id);
    owner(name) <-- local(name, kind), if kind == "var";
    owner(name) <-- sole_owner(_, name);

    relation moved_before(Id, Id, Id);
    moved_before(next, name, moved) <-- moves(moved, name), owner(name), !assigns(moved, name), successor(moved, next);
    moved_before(next, name, moved) <-- moved_before(at, name, moved), !assigns(at, name), !ends(at, name), successor(at, next);

    // Each move is reported once, at the first such read.
    relation late_read(Id, (u32, Place));
    late_read(moved, (*order, place.clone())) <-- moved_before(at, name, moved), reads(at, name), point(at, order, place);

    relation use_after_move(Place);
    use_after_move(first.1) <-- late_read(moved, _), agg first = min(read) in late_read(moved, read);
}

/// The errors that the facts in `folder` imply, each as `file:line:column code`.
///
/// # Errors
/// If a file cannot be read.
pub fn errors(folder: &Path) -> io::Result<BTreeSet<String>> {
    let rows = |relation: &str| -> io::Result<Vec<Vec<String>>> {
        let text = fs::read_to_string(folder.join(relation).with_extension("facts"))?;
        Ok(text.lines().map(|line| line.split('\t').map(String::from).collect()).collect())
    };
    let number = |text: &String| text.parse().unwrap_or(0);
    let place = |row: &[String]| (row[0].clone(), number(&row[1]), number(&row[2]));
    let pairs = |relation| io::Result::Ok(rows(relation)?.iter().map(|row| (row[0].clone(), row[1].clone())).collect());

    let mut rules = Rules {
        handler: rows("handler")?.iter().map(|row| (row[0].clone(), row[1].clone(), row[2].clone())).collect(),
        awaits: rows("awaits")?.iter().map(|row| (row[0].clone(), row[1].clone(), place(&row[2..]))).collect(),
        point: rows("point")?.iter().map(|row| (row[0].clone(), number(&row[2]), place(&row[3..]))).collect(),
        local: rows("local")?.iter().map(|row| (row[0].clone(), row[3].clone())).collect(),
        successor: pairs("successor")?,
        reads: pairs("reads")?,
        assigns: pairs("assigns")?,
        ends: pairs("ends")?,
        moves: pairs("moves")?,
        sole_owner: pairs("sole_owner")?,
        ..Rules::default()
    };
    rules.run();

    let found = [("E3139", rules.await_cycle), ("E3102", rules.use_after_move)].into_iter();
    let line = |code, ((file, line, column),): (Place,)| format!("{file}:{line}:{column} {code}");
    Ok(found.flat_map(|(code, places)| places.into_iter().map(move |place| line(code, place))).collect())
}

fn main() -> io::Result<()> {
    let folder = std::env::args_os().nth(1).ok_or_else(|| io::Error::other("name the directory of the facts"))?;
    errors(folder.as_ref())?.iter().for_each(|error| println!("{error}"));
    Ok(())
}
