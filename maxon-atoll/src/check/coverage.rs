//! Whether patterns cover a type, by Maranget's matrix algorithm.
//!
//! A row is the patterns that one arm has yet to match, and a column is one value. Both are stacks, next column last.

use crate::tree::Pattern;
use crate::types::{Case, Type, Types};

type Row<'p> = Vec<&'p Pattern>;

/// A value of `ty` that none of the patterns matches, written as a pattern.
pub fn uncovered<'p>(types: &Types, ty: &Type, patterns: impl Iterator<Item = &'p Pattern>) -> Option<String> {
    search(types, vec![ty.clone()], patterns.map(|pattern| vec![pattern]).collect())?.pop()
}

/// One value for each column, which together no row matches.
fn search(types: &Types, mut columns: Vec<Type>, rows: Vec<Row<'_>>) -> Option<Vec<String>> {
    if rows.iter().any(|row| row.iter().all(|pattern| is_wild(pattern))) {
        return None;
    }
    let Some(ty) = columns.pop() else { return Some(Vec::new()) };
    let named = |name: &str| Case { name: name.into(), fields: Vec::new() };
    let cases = if ty == Type::Bool { [named("false"), named("true")].into() } else { types.cases(&ty) };
    if cases.is_empty() || rows.iter().all(|row| row.last().copied().is_none_or(is_wild)) {
        let rest = rows.into_iter().filter_map(|mut row| row.pop_if(|pattern| is_wild(pattern)).map(|_| row)).collect();
        return search(types, columns, rest).map(|example| [example, vec!["_".into()]].concat());
    }
    cases.iter().enumerate().find_map(|(index, case)| {
        let columns = columns.iter().chain(case.fields.iter().rev().map(|(_, ty)| ty)).cloned().collect();
        let rows = rows.iter().filter_map(|row| specialize(row, index, case.fields.len())).collect();
        let mut example = search(types, columns, rows)?;
        let fields: Vec<_> = example.drain(example.len() - case.fields.len()..).rev().collect();
        example.push(spell(&ty, case, &fields));
        Some(example)
    })
}

/// What is left of a row once its next value is known to be of this case, with so many fields.
fn specialize<'p>(row: &[&'p Pattern], case: usize, fields: usize) -> Option<Row<'p>> {
    let (next, rest) = row.split_last()?;
    let parts: Row<'p> = match next {
        Pattern::Case(own, parts) if *own == case => parts.iter().rev().collect(),
        Pattern::Bool(value) if usize::from(*value) == case => Vec::new(),
        _ if is_wild(next) => vec![*next; fields],
        _ => return None,
    };
    Some([rest, &parts].concat())
}

fn is_wild(pattern: &Pattern) -> bool {
    matches!(pattern, Pattern::Any | Pattern::Bind(_))
}

fn spell(ty: &Type, case: &Case, fields: &[String]) -> String {
    if matches!(ty, Type::Tuple(_) | Type::Result(_)) {
        return format!("{}({})", case.name, fields.join(", "));
    }
    let named = case.fields.iter().zip(fields).filter(|(_, value)| *value != "_");
    let named: Vec<_> = named.map(|((name, _), value)| format!("{name}: {value}")).collect();
    if named.is_empty() { case.name.clone() } else { format!("{} {{ {} }}", case.name, named.join(", ")) }
}
