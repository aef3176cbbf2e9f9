//! The facts as relations, for a Datalog engine or any other tool. `docs/research.md` has the schema.
//!
//! Every value is a symbol or a number. An id is made of the source's own names, as in `main/order%2`, so it is the
//! same in every run.

mod collect;
mod schema;

use std::collections::BTreeSet;
use std::fmt::Write;

use maxon_syntax::SourceMap;
pub use schema::Relation;
use serde_json::{Map, Value, json};

use crate::{Facts, Program};

/// The rows of every [`Relation`], sorted.
#[derive(Debug)]
pub struct Tables {
    rows: Vec<BTreeSet<Vec<String>>>,
}

impl Tables {
    /// What is known of a source program, whether or not the rules accept it.
    pub fn of(program: &Program, facts: &Facts, sources: &SourceMap) -> Tables {
        collect::all(program, facts, sources)
    }

    /// The rows of one relation, with a value for each of its [`Relation::columns`].
    pub fn rows(&self, relation: Relation) -> impl Iterator<Item = &[String]> {
        self.rows[relation as usize].iter().map(Vec::as_slice)
    }

    /// One object, with a list of rows under each relation's name. A row is an object with the columns as its keys.
    pub fn to_json(&self) -> String {
        let table = |&relation: &Relation| {
            let cell = |(&column, value): (&&str, &String)| match value.parse::<u64>() {
                Ok(number) if Relation::is_number(column) => (column.to_owned(), json!(number)),
                _ => (column.to_owned(), json!(value)),
            };
            let row = |row: &[String]| Value::Object(relation.columns().iter().zip(row).map(cell).collect());
            (relation.name().to_owned(), self.rows(relation).map(row).collect())
        };
        format!("{:#}\n", Value::Object(Relation::ALL.iter().map(table).collect::<Map<_, _>>()))
    }

    /// The name and text of a tab-separated `.facts` file for each relation, and of `schema.dl`, which declares them
    /// for Soufflé. A backslash, a tab or a line break in a value is written as `\\`, `\t`, `\n` or `\r`.
    pub fn to_datalog(&self) -> Vec<(String, String)> {
        let escaped =
            |value: &String| value.replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r");
        let (mut files, mut schema) = (Vec::new(), String::new());
        for &relation in Relation::ALL {
            let (name, columns) = (relation.name(), relation.columns().iter());
            let typed = |column| format!("{column}: {}", if Relation::is_number(column) { "number" } else { "symbol" });
            let columns = columns.copied().map(typed).collect::<Vec<_>>().join(", ");
            _ = writeln!(schema, "// {}\n.decl {name}({columns})\n.input {name}\n", relation.meaning());
            let lines = self.rows(relation).map(|row| row.iter().map(escaped).collect::<Vec<_>>().join("\t") + "\n");
            files.push((format!("{name}.facts"), lines.collect()));
        }
        files.push(("schema.dl".into(), schema));
        files
    }
}
