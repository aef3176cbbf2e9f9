//! Types as a programmer would write them.

use crate::decl::{Declarations, Scope};
use crate::hir::Type;

impl Declarations<'_> {
    pub fn show(&self, ty: &Type, scope: &Scope<'_>) -> String {
        self.show_with(ty, &scope.params)
    }

    /// The type's text, given the names of the type parameters in it.
    pub fn show_with(&self, ty: &Type, params: &[&str]) -> String {
        let list = |types: &[Type], between| {
            types.iter().map(|ty| self.show_with(ty, params)).collect::<Vec<_>>().join(between)
        };
        let applied = |name: &str, args: &[Type]| match args {
            _ if args.iter().all(|arg| matches!(arg, Type::Unbound | Type::Unit | Type::Never)) => name.to_owned(),
            [element, Type::Count(length)] => format!("{name} with {length} {}", self.show_with(element, params)),
            [_] | [_, Type::Never] => format!("{name} with {}", list(&args[..1], "")),
            _ => format!("{name} with ({})", list(args, ", ")),
        };
        if let Some(name) = self.brands.name(ty.brand()) {
            return name.to_owned();
        }
        match ty {
            Type::Int(int) if let Some(alias) = int.alias => match self.brands.name(int.brand) {
                Some(instance) => format!("{instance}.{}", self.program.aliases[alias].name),
                None => self.program.aliases[alias].name.clone(),
            },
            Type::Float(Some(alias)) => self.program.aliases[*alias].name.clone(),
            Type::Int(_) => "int".into(),
            Type::Float(None) => "float".into(),
            Type::Bool => "bool".into(),
            Type::CString => "cstring".into(),
            Type::Unit | Type::Never => "nothing".into(),
            Type::Unbound | Type::Error => "_".into(),
            Type::Count(length) => length.to_string(),
            Type::Param(position) => params.get(*position as usize).copied().unwrap_or("_").into(),
            Type::Adt(adt, args, _) => applied(&self.program.adts[*adt].name, args),
            Type::Interface(id, args) => applied(&self.program.interfaces[*id].name, args),
            Type::Handle(adt, args) => applied(&format!("{}.handle", self.program.adts[*adt].name), args),
            Type::Tuple(items) => format!("({})", list(items, ", ")),
            Type::ErrorSet(members) => list(members, " or "),
            Type::Function(types, _) => match types.split_last() {
                Some((Type::Unit, inputs)) => format!("function({})", list(inputs, ", ")),
                Some((result, inputs)) => {
                    format!("function({}) returns {}", list(inputs, ", "), self.show_with(result, params))
                }
                None => "function()".into(),
            },
        }
    }
}
