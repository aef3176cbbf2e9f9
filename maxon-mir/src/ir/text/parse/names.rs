//! The names that a text declares, and the types and references that are made of them.

use std::sync::Arc;

use la_arena::Idx;
use rustc_hash::FxHashMap;

use super::line::{Label, Line};
use crate::ir::text::tokens::{Kind, Read, fault};
use crate::ir::text::words::{is_type_word, type_parameter};
use crate::ir::{Adt, Function, FunctionRef, Global, GlobalId, Head, Id, Interface, Requirement, Ty, Width};

/// How deeply types may be nested. The compiler's own never are.
const DEEPEST_TYPE: usize = 1000;

/// The items of one kind, numbered in the order of their declarations.
pub(super) struct Table<T> {
    kind: &'static str,
    ids: FxHashMap<Label, Idx<T>>,
}

impl<T> Table<T> {
    fn of(kind: &'static str) -> Table<T> {
        Table { kind, ids: FxHashMap::default() }
    }

    pub fn declare(&mut self, line: &mut Line<'_>) -> Read<()> {
        let (start, label, id) = (line.here(), line.label()?, Idx::at(self.ids.len()));
        match self.ids.insert(label.clone(), id) {
            Some(_) => fault(line.since(start), format!("there is already a {} `{}`", self.kind, label.name)),
            None => Ok(()),
        }
    }

    pub fn find(&self, line: &mut Line<'_>) -> Read<Idx<T>> {
        let (start, label) = (line.here(), line.label()?);
        match self.ids.get(&label) {
            Some(&id) => Ok(id),
            None => fault(line.since(start), format!("there is no {} `{}{}`", self.kind, label.name, label.instance)),
        }
    }
}

pub(super) struct Names {
    pub adts: Table<Adt>,
    pub interfaces: Table<Interface>,
    pub requirements: Table<Requirement>,
    pub globals: Table<Global>,
    pub functions: Table<Function>,
}

impl Names {
    pub fn new() -> Names {
        Names {
            adts: Table::of("type"),
            interfaces: Table::of("declared interface"),
            requirements: Table::of("requirement"),
            globals: Table::of("global"),
            functions: Table::of("function"),
        }
    }

    pub fn global(&self, line: &mut Line<'_>) -> Read<GlobalId> {
        line.after("@", |line| self.globals.find(line))
    }

    pub fn function_ref(&self, line: &mut Line<'_>) -> Read<FunctionRef> {
        Ok(FunctionRef { id: self.functions.find(line)?, type_args: self.arguments(line, 0)?.into() })
    }

    pub fn ty(&self, line: &mut Line<'_>) -> Read<Ty> {
        self.nested_ty(line, 0)
    }

    fn arguments(&self, line: &mut Line<'_>, depth: usize) -> Read<Vec<Ty>> {
        if line.sees("<") { line.list("<>", |line| self.nested_ty(line, depth + 1)) } else { Ok(Vec::new()) }
    }

    fn nested_ty(&self, line: &mut Line<'_>, depth: usize) -> Read<Ty> {
        let (start, inner) = (line.here(), |line: &mut Line<'_>| self.nested_ty(line, depth + 1));
        let word = match line.peek() {
            _ if depth > DEEPEST_TYPE => return fault(start, "this type is nested too deeply"),
            _ if let Some(width) = line.worded() => return Ok(Ty::Int(width)),
            _ if let Some(index) = line.word(type_parameter) => return Ok(Ty::Param(index)),
            _ if line.eat("fn") => return Ok(Ty::function(line.list("()", inner)?, line.after("->", inner)?)),
            _ if line.eat("dyn") => return Ok(Ty::Dynamic(Some(self.interfaces.find(line)?))),
            _ if let Some(word) = line.word(|word| is_type_word(word).then_some(word)) => word,
            Some(Kind::Integer(_)) => return line.integer().map(Ty::Count),
            Some(Kind::Mark("(")) => return Ok(Ty::Tuple(line.list("()", inner)?.into())),
            Some(Kind::Word(_) | Kind::Text(_)) => {
                return Ok(Ty::Adt(self.adts.find(line)?, self.arguments(line, depth)?.into()));
            }
            _ => return line.expected("a type"),
        };
        Ok(match (word, &self.arguments(line, depth)?[..]) {
            ("void", []) => Ty::Unit,
            ("bool", []) => Ty::Bool,
            ("float", []) => Ty::Float,
            ("String", []) => Ty::String,
            ("Character", []) => Ty::Character,
            ("Resource", []) => Ty::Resource,
            ("SharedResource", []) => Ty::SharedResource,
            ("Dynamic", []) => Ty::Dynamic(None),
            ("Array", [element]) => Ty::array(element.clone()),
            ("Handle", [state]) => Ty::Handle(Arc::new(state.clone())),
            ("Promise", [value, error @ ..]) if error.len() <= 1 => Ty::promise(value.clone(), error.first().cloned()),
            ("Sum", members @ [_, ..]) => Ty::Sum(members.into()),
            _ => return fault(line.since(start), format!("`{word}` does not take this number of type arguments")),
        })
    }

    /// The type that a witness is listed under.
    pub fn head(&self, line: &mut Line<'_>) -> Read<Head> {
        let head = match line.word(|word| is_type_word(word).then_some(word)) {
            None => return self.adts.find(line).map(Head::Adt),
            Some("bool") => return Ok(Head::Bool),
            Some("int") => return Ok(Head::Int),
            Some("float") => return Ok(Head::Float),
            Some("String") => return Ok(Head::String),
            Some("Character") => return Ok(Head::Character),
            Some("Array") => return Ok(Head::Array),
            Some("Tuple") => Head::Tuple(line.after("<", Line::integer)?),
            Some("Handle") => Head::Handle(line.after("<", |line| self.adts.find(line))?),
            Some(word) => return fault(line.span(), format!("`{word}` cannot have a witness")),
        };
        line.expect(">").map(|()| head)
    }
}

pub(super) fn width(line: &mut Line<'_>) -> Read<Width> {
    line.worded().map_or_else(|| line.expected("`u8`, `u16`, `u32` or `int`"), Ok)
}
