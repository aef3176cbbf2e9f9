//! What the items declare: types, and the signatures of functions.

use std::collections::HashMap;
use std::rc::Rc;

use maxon_syntax::{Code, Diagnostic};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::syntax::ast::{self, Item, Name};
use crate::tree::FunctionId;
use crate::types::{Case, Declared, Type, Types};

const BUILT_IN_TYPES: [&str; 7] = ["int", "usize", "bool", "string", "void", "Task", "Result"];

#[derive(Default)]
pub struct Declarations<'a> {
    pub types: Types,
    pub type_names: HashMap<&'a str, usize>,
    pub signatures: Vec<Signature<'a>>,
    pub function_names: HashMap<&'a str, FunctionId>,
}

pub struct Signature<'a> {
    pub syntax: &'a ast::Function<'a>,
    pub params: Vec<Type>,
    pub result: Type,
}

impl<'a> Declarations<'a> {
    pub fn of(items: &'a [Item<'a>], diagnostics: &mut Vec<Diagnostic>) -> Declarations<'a> {
        let functions: Vec<_> =
            items.iter().filter_map(|item| if let Item::Function(it) = item { Some(it) } else { None }).collect();
        let types = items.iter().filter_map(|item| match item {
            Item::Type { name, is_error, cases } => Some((*name, *is_error, cases)),
            Item::Function(_) => None,
        });
        let type_names: Vec<Name<'_>> = types.clone().map(|(name, ..)| name).collect();
        for name in type_names.iter().filter(|name| BUILT_IN_TYPES.contains(&name.text)) {
            diagnostics.push(Diagnostic::new(
                Code::DECLARED_TWICE,
                name.span,
                format!("`{}` is a built-in type", name.text),
            ));
        }
        let mut this = Declarations {
            type_names: distinct(type_names.iter().copied(), diagnostics),
            function_names: distinct(functions.iter().map(|function| function.name), diagnostics),
            ..Declarations::default()
        };
        for (name, is_error, cases) in types {
            distinct(cases.iter().map(|case| case.name), diagnostics);
            let case = |case: &ast::Case<'_>| {
                let names = case.fields.iter().map(|(name, _)| name.text.to_owned());
                Case {
                    name: case.name.text.into(),
                    fields: names.zip(this.resolve_all(&case.fields, diagnostics)).collect(),
                }
            };
            let cases = cases.iter().map(case).collect();
            this.types.declared.push(Declared { name: name.text.into(), is_error, cases });
        }
        for syntax in functions {
            let params = this.resolve_all(&syntax.params, diagnostics);
            let result = syntax.result.as_ref().map_or(Type::Void, |result| this.resolve(result, diagnostics));
            this.signatures.push(Signature { syntax, params, result });
        }
        diagnostics.extend(this.cycles(&type_names));
        this
    }

    pub fn resolve(&self, ty: &ast::Type<'_>, diagnostics: &mut Vec<Diagnostic>) -> Type {
        let mut resolve = |ty| self.resolve(ty, diagnostics);
        let (name, arguments): (_, Vec<_>) = match ty {
            ast::Type::List(element) => return Type::List(Rc::new(resolve(element))),
            ast::Type::Tuple(items) if items.is_empty() => return Type::Void,
            ast::Type::Tuple(items) => return Type::Tuple(items.iter().map(resolve).collect()),
            ast::Type::Fallible(value, error) => return Type::result(resolve(value), resolve(error)),
            ast::Type::Named(name, arguments) => (name, arguments.iter().map(resolve).collect()),
        };
        let fault = |code, what: &str| Diagnostic::new(code, name.span, format!("`{}` {what}", name.text));
        diagnostics.push(match (name.text, arguments.as_slice()) {
            ("int", []) => return Type::Int,
            ("usize", []) => return Type::Usize,
            ("bool", []) => return Type::Bool,
            ("string", []) => return Type::String,
            ("void", []) => return Type::Void,
            ("Task", [value]) => return Type::Task(Rc::new(value.clone())),
            ("Result", [value, error]) => return Type::result(value.clone(), error.clone()),
            (text, []) if let Some(&index) = self.type_names.get(text) => return Type::Declared(index),
            ("Task", _) => fault(Code::TYPE_ARGUMENT_COUNT, "takes one type").with_help("write `Task[T]`"),
            ("Result", _) => {
                fault(Code::TYPE_ARGUMENT_COUNT, "takes two types").with_help("write `Result[T, E]` or `T ! E`")
            }
            (text, _) if BUILT_IN_TYPES.contains(&text) || self.type_names.contains_key(text) => {
                fault(Code::NOT_GENERIC, "takes no types")
            }
            (text, _) => fault(Code::UNKNOWN_TYPE, "is not a type")
                .with_suggestion(text, self.type_names.keys().copied().chain(BUILT_IN_TYPES)),
        });
        Type::Unknown
    }

    /// The types of fields or parameters, whose names must differ.
    fn resolve_all(&self, named: &[(Name<'_>, ast::Type<'_>)], diagnostics: &mut Vec<Diagnostic>) -> Vec<Type> {
        distinct(named.iter().map(|(name, _)| *name), diagnostics);
        named.iter().map(|(_, ty)| self.resolve(ty, diagnostics)).collect()
    }

    /// One error for each group of types that hold each other.
    fn cycles(&self, names: &[Name<'_>]) -> Vec<Diagnostic> {
        let mut holds = DiGraphMap::<usize, ()>::new();
        for index in 0..names.len() {
            let mut pending = self.types.parts(&Type::Declared(index));
            while let Some(ty) = pending.pop() {
                pending.extend_from_slice(ty.arguments());
                if let Type::Declared(held) = ty {
                    holds.add_edge(index, held, ());
                }
            }
        }
        let cyclic =
            kosaraju_scc(&holds).into_iter().filter(|group| group.len() > 1 || holds.contains_edge(group[0], group[0]));
        let error = |name: Name<'_>| {
            Diagnostic::new(Code::TYPE_CONTAINS_ITSELF, name.span, format!("`{}` contains itself", name.text))
                .with_help("keep the values in a list, and link them by index")
        };
        cyclic.filter_map(|group| group.into_iter().min()).map(|first| error(names[first])).collect()
    }
}

/// The position of each name's first appearance. A later one is an error.
pub fn distinct<'a>(
    names: impl Iterator<Item = Name<'a>>,
    diagnostics: &mut Vec<Diagnostic>,
) -> HashMap<&'a str, usize> {
    let mut seen = HashMap::new();
    for (position, name) in names.enumerate().filter(|(_, name)| name.text != "_") {
        let &mut (first, span) = seen.entry(name.text).or_insert((position, name.span));
        if first != position {
            let error = Diagnostic::new(Code::DECLARED_TWICE, name.span, format!("`{}` appears twice", name.text));
            diagnostics.push(error.with_label(span, "first here"));
        }
    }
    seen.into_iter().map(|(name, (position, _))| (name, position)).collect()
}
