//! What an editor asks of a program: what each name means, and which names could stand at the cursor.
//!
//! The index is gathered only on request. It also covers bodies that have errors, as far as they make sense.

use std::collections::BTreeSet;

use maxon_syntax::{FileId, Span};

use crate::decl::{Declarations, Item, ScopeId, member};
use crate::findings::Findings;
use crate::hir::Function;

/// The names of a program's own files.
#[derive(Debug, Clone, Default)]
pub struct Index {
    /// Each place that declares or uses a name, in source order.
    pub references: Vec<Reference>,
    /// What could be named at [`crate::Options::cursor`], nearest first: members after a dot, or else all that is in scope.
    pub offers: Vec<Symbol>,
    /// Where each requirement is declared, with each function of the program that meets it. A focus leaves this empty.
    pub witnesses: Vec<(Span, Span)>,
    /// Where the program's globals are declared.
    pub globals: Vec<Span>,
}

/// One occurrence of a name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    /// Where it is written.
    pub span: Span,
    /// What it means.
    pub symbol: Symbol,
}

/// Something that a name can mean.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Symbol {
    /// Its name.
    pub name: String,
    /// What sort of thing it is.
    pub kind: SymbolKind,
    /// Where its name is declared; none for a member that the compiler provides.
    pub declaration: Option<Span>,
    /// The type of a variable, which its declaration may not state.
    pub ty: Option<String>,
}

/// The sorts of [`Symbol`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    /// A free function.
    Function,
    /// A function of a type or an interface.
    Method,
    /// A record, enum, union or alias.
    Type,
    /// An interface.
    Interface,
    /// A local or global variable.
    Variable,
    /// A parameter.
    Parameter,
    /// A field, or a property of a case.
    Field,
    /// A case of an enum or union.
    Case,
}

/// Whether the language calls a method of this name without its being written, as `==` calls `equals`.
pub fn is_called_implicitly(name: &str) -> bool {
    use member::*;
    [EQUALS, COMPARE, HASH, TO_STRING, CLONE, INIT, CREATE_ITERATOR, CURRENT, ADVANCE].contains(&name)
}

impl Index {
    /// The reference whose text includes or touches a position.
    pub fn at(&self, position: Span) -> Option<&Reference> {
        self.references.iter().find(|reference| reference.span.contains(position))
    }

    /// Whether a reference means a top-level variable or a static field.
    pub fn is_global(&self, reference: &Reference) -> bool {
        reference.symbol.declaration.is_some_and(|declaration| self.globals.contains(&declaration))
    }

    /// A declaration with those that must have its name: a requirement and the functions that meet it.
    pub fn renamed_together(&self, declaration: Span) -> BTreeSet<Span> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![declaration]);
        while let Some(next) = pending.pop() {
            if found.insert(next) {
                let linked =
                    self.witnesses.iter().filter(|&&(requirement, witness)| requirement == next || witness == next);
                pending.extend(linked.flat_map(|&(requirement, witness)| [requirement, witness]));
            }
        }
        found
    }

    pub(crate) fn of(decls: &Declarations<'_>, findings: &mut Findings) -> Index {
        let members = decls.member_lists.values().flatten();
        let declared = decls.names.all.iter().chain(members).map(|(_, entry)| (entry.span, entry.item));
        let named = findings.mentions.iter().copied().chain(declared);
        let mut index = std::mem::take(&mut findings.index);
        let is_wanted = |span: Span| decls.focus.map_or(!decls.is_library(span.file), |file| file == span.file);
        for (span, item) in named.filter(|&(span, _)| span.start < span.end && is_wanted(span)) {
            // A mention may include a qualifier, as `Settings.limit` does.
            let symbol = Symbol::of(decls, item);
            let is_qualified = decls.sources.snippet(span).ends_with(&symbol.name);
            let start = if is_qualified { span.end - symbol.name.len() as u32 } else { span.start };
            index.references.push(Reference { span: Span { start, ..span }, symbol });
        }
        let is_in = |scope: ScopeId<'_>| is_wanted(decls.scopes[scope].span);
        let params = decls
            .requirements
            .values()
            .filter(|it| is_in(it.scope))
            .flat_map(|it| &it.ast.params)
            .map(|param| param.name.span);
        let payloads =
            decls.enums.values().flat_map(|it| it.written).flat_map(|case| &case.payload).map(|(name, _)| name.span);
        for span in params.chain(payloads).filter(|&span| is_wanted(span)) {
            index.references.push(Reference {
                span,
                symbol: Symbol::new(decls.sources.snippet(span), SymbolKind::Parameter, span),
            });
        }
        let pairs = decls.implementations.iter().map(|(&(_, required), &(met, _))| {
            (decls.program.requirements[required].span, &decls.program.functions[met])
        });
        let is_written = |(required, met): &(Span, &Function)| {
            !met.is_library && decls.sources.snippet(*required) == decls.sources.snippet(met.span)
        };
        index.witnesses = pairs
            .take_while(|_| decls.focus.is_none())
            .filter(is_written)
            .map(|(required, met)| (required, met.span))
            .collect();
        index.globals =
            decls.program.globals.values().filter(|global| !global.is_library).map(|global| global.span).collect();
        for (id, _) in decls.adts.iter().filter(|(_, adt)| !adt.is_companion && is_in(adt.scope)) {
            let fields = decls.fields(id).iter().map(|field| (&field.name, SymbolKind::Field, field.span));
            let parts = fields.chain(decls.cases(id).iter().map(|case| (&case.name, SymbolKind::Case, case.span)));
            index
                .references
                .extend(parts.map(|(name, kind, span)| Reference { span, symbol: Symbol::new(name, kind, span) }));
        }
        index.references.retain(|reference| is_wanted(reference.span));
        if let Some(cursor) =
            decls.cursor.filter(|it| !decls.sources[it.file].text()[..it.start as usize].ends_with('.'))
        {
            index.offers.extend(top_level(decls, cursor.file));
        }
        index.references.sort_by_key(|reference| reference.span);
        index.references.dedup_by_key(|reference| reference.span);
        index
    }
}

/// The top-level declarations that a file can see, nearest first.
fn top_level(decls: &Declarations<'_>, file: FileId) -> Vec<Symbol> {
    let visible = decls.names.all.iter().filter(|(name, entry)| !name.starts_with("__") && decls.can_see(file, entry));
    let mut entries = Vec::from_iter(visible.map(|(_, entry)| entry));
    entries.sort_by_cached_key(|entry| decls.distance(file, entry));
    entries.into_iter().map(|entry| Symbol::of(decls, entry.item)).collect()
}

impl Symbol {
    pub(crate) fn new(name: &str, kind: SymbolKind, declaration: impl Into<Option<Span>>) -> Symbol {
        Symbol { name: name.into(), kind, declaration: declaration.into(), ty: None }
    }

    pub(crate) fn of(decls: &Declarations<'_>, item: Item) -> Symbol {
        let span = decls.item_span(item);
        let symbol = |kind| Symbol::new(decls.sources.snippet(span), kind, span);
        match item {
            Item::Function(id) if decls.scopes[decls.functions[id].scope].owner.is_none() => {
                symbol(SymbolKind::Function)
            }
            Item::Function(id) => {
                let name = decls.program.functions[id].name.rsplit('.').next().unwrap_or_default();
                Symbol::new(name, SymbolKind::Method, Some(span).filter(|_| !decls.program.functions[id].is_synthetic))
            }
            Item::Requirement(_) => symbol(SymbolKind::Method),
            Item::Adt(_) | Item::Alias(_) => symbol(SymbolKind::Type),
            Item::Interface(_) => symbol(SymbolKind::Interface),
            Item::Global(id) => {
                Symbol { ty: Some(decls.show_with(&decls.program.globals[id].ty, &[])), ..symbol(SymbolKind::Variable) }
            }
        }
    }
}
