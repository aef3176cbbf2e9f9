//! All that the text of bodies decides about the declarations, and so about other bodies.

use std::collections::BTreeSet;

use maxon_syntax::ast::{self, Ast, ExprKind, Limit, Literal, NumberClass};
use rustc_hash::FxHashSet;

use super::{Declarations, Item};
use crate::hir::AdtId;

#[derive(Default, PartialEq)]
pub(crate) struct BodyInfluence {
    /// Whether the program has `u64.max` in an expression.
    pub writes_u64_max: bool,
    /// The length of every tuple that is written.
    pub tuple_lengths: BTreeSet<usize>,
    /// The plain records that a `spawn` names, in the order of the first.
    pub services: Vec<AdtId>,
}

impl BodyInfluence {
    /// What these files decide.
    pub fn of<'f>(decls: &Declarations<'_>, files: impl IntoIterator<Item = &'f Ast>) -> BodyInfluence {
        const U64_MAX: Literal = Literal::Limit(Limit { class: NumberClass::Unsigned, bits: 64, max: true });
        let (mut found, mut seen) = (BodyInfluence::default(), FxHashSet::default());
        for ast in files {
            found.tuple_lengths.extend(&ast.tuple_lengths);
            for expr in ast.exprs.values().filter(|_| !decls.is_library(ast.file)) {
                found.writes_u64_max |= matches!(&expr.kind, ExprKind::Literal(literal) if *literal == U64_MAX);
                if let Some(name) = spawned_name(ast, expr)
                    && let Some(entry) = decls.lookup(ast.file, decls.text(name), Item::is_type).first()
                    && let Item::Adt(adt) = entry.item
                    && decls.is_record(adt)
                    && decls.program.adts[adt].type_params.is_empty()
                    && seen.insert(adt)
                {
                    found.services.push(adt);
                }
            }
        }
        found
    }
}

fn spawned_name(ast: &ast::Ast, expr: &ast::Expr) -> Option<ast::Ident> {
    let ExprKind::Spawn(call, _) = expr.kind else { return None };
    let ExprKind::Call(callee, _) = ast[call].kind else { return None };
    let ExprKind::Member(base, _) = ast[callee].kind else { return None };
    let ExprKind::Name(name) = ast[base].kind else { return None };
    Some(ast::Ident { name, span: ast[base].span })
}
