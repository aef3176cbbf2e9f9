//! Infers the type arguments of a generic function from the arguments of a call.
//!
//! Each argument is laid over its parameter's declared type, and whatever lies on a type parameter is a *clue* to it.
//! The firmest clue decides, and every argument must then fit. With `contains(items Array with T, wanted T)`:
//!
//! ```text
//! contains(ages, wanted: 3)        `Age` from inside an instance, `int` from a literal     T is `Age`
//! contains([1, 2], wanted: age)    `int` from a literal, `Age` from a value                T is `Age`
//! contains(ages, wanted: "x")      `Age`, `String`                                         E3180
//! ```

use maxon_syntax::ast::Attribute;
use maxon_syntax::{Code, Diagnostic, Span};

use super::Checker;
use super::arguments::Site;
use super::coerce::Slot;
use super::methods::Candidate;
use crate::decl::{Bound, Item};
use crate::findings::error;
use crate::hir::{Brand, ExprId, ExprKind, FunctionId, InterfaceId, Type};

/// How much say a clue has, firmest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Firmness {
    /// It is an argument of an instance that exists already, and cannot be converted.
    Fixed,
    Named,
    /// It has a number without an alias in it, which can adopt one.
    Unnamed,
    /// It is incomplete, as the type of `[]` is.
    Open,
}

struct Clue {
    parameter: usize,
    ty: Type,
    firmness: Firmness,
    span: Span,
}

impl<'d> Checker<'d, '_> {
    /// Sets the callee's own type arguments from these values, each with the position of its parameter.
    pub(super) fn infer_own(&self, callee: &mut Candidate<'_>, args: impl Iterator<Item = (usize, ExprId)>) {
        let clues = args.flat_map(|(position, value)| self.clues_in(&callee.params[position].ty, value)).collect();
        self.decide(callee, clues);
    }

    fn decide(&self, callee: &mut Candidate<'_>, mut clues: Vec<Clue>) {
        let own = callee.outer_args().len()..callee.type_args.len();
        let choose = |callee: &mut Candidate<'_>, clues: &[Clue]| {
            own.clone().for_each(|at| {
                callee.type_args[at] = self.best_clue(clues, at).map_or(Type::Unbound, |it| it.ty.clone())
            });
        };
        choose(callee, &clues);
        // `where S is Iterator with E` gives `E` once `S` is known.
        for bound in self.own_bounds(callee).iter().filter(|bound| !bound.args.is_empty()) {
            let subject = bound.subject.substitute(&callee.type_args);
            let declared = Type::Interface(bound.interface, bound.args.clone().into());
            self.gather_clues(&declared, &subject, true, bound.span, &mut clues);
            choose(callee, &clues);
        }
    }

    /// Among the firmest clues to a parameter, one that the others convert to, as a subtype does to its ancestor.
    fn best_clue<'c>(&self, clues: &'c [Clue], parameter: usize) -> Option<&'c Clue> {
        let all = clues.iter().filter(|clue| clue.parameter == parameter);
        let takes_all = |clue: &Clue| all.clone().all(|other| self.type_fit(&other.ty, &clue.ty).is_some());
        all.clone().min_by_key(|clue| (clue.firmness, !takes_all(clue), clue.ty.brand() == Brand::NONE))
    }

    fn clues_in(&self, declared: &Type, value: ExprId) -> Vec<Clue> {
        let (mut clues, span) = (Vec::new(), self.span(value));
        match (
            &self.exprs[value].kind,
            self.decls.known.element_of(declared).zip(self.decls.known.element_of(self.ty(value))),
        ) {
            // The elements of a literal can still be converted.
            (ExprKind::Array(_), Some((declared, actual))) => {
                self.gather_clues(declared, actual, false, span, &mut clues)
            }
            _ => self.gather_clues(declared, self.ty(value), false, span, &mut clues),
        }
        clues
    }

    fn gather_clues(&self, declared: &Type, actual: &Type, is_fixed: bool, span: Span, clues: &mut Vec<Clue>) {
        let inner = match (declared, actual) {
            (_, Type::Unbound) => return,
            (Type::Param(position), _) => {
                let firmness = match actual {
                    _ if actual.is_open() => Firmness::Open,
                    _ if is_fixed => Firmness::Fixed,
                    _ if actual.contains(&|ty| ty.is_number() && ty.alias().is_none()) => Firmness::Unnamed,
                    _ => Firmness::Named,
                };
                return clues.push(Clue { parameter: *position as usize, ty: actual.clone(), firmness, span });
            }
            (Type::Interface(interface, _), _) => self.decls.conformance(actual, *interface, &self.scope.assumptions),
            (Type::Function(..), Type::Function(..)) if declared.args().len() == actual.args().len() => {
                Some(actual.args().to_vec())
            }
            _ => declared.constructor().filter(|&it| Some(it) == actual.constructor()).map(|_| actual.args().to_vec()),
        };
        let is_fixed = is_fixed || !matches!(declared, Type::Function(..) | Type::Tuple(_));
        for (declared, actual) in declared.args().iter().zip(&inner.unwrap_or_default()) {
            self.gather_clues(declared, actual, is_fixed, span, clues);
        }
    }

    /// The `where` clause of a generic function.
    fn own_bounds(&self, callee: &Candidate<'_>) -> &'d [Bound] {
        match callee.item {
            Item::Function(id) if callee.own_type_params > 0 => {
                &self.decls.scopes[self.decls.functions[id].scope].conditions
            }
            _ => &[],
        }
    }

    pub(super) fn unmet_own_bound(&self, callee: &Candidate<'_>) -> Option<&'d Bound> {
        self.own_bounds(callee).iter().find(|bound| {
            let is_dynamic = matches!(bound.subject.substitute(&callee.type_args), Type::Interface(..));
            !self.decls.holds(bound, &callee.type_args, &self.scope.assumptions)
                || (is_dynamic && self.needs_concrete_type(bound.interface))
        })
    }

    /// Whether some requirement is static or mentions `Self`, so that a value of the interface's type cannot meet it.
    fn needs_concrete_type(&self, interface: InterfaceId) -> bool {
        let program = &self.decls.program;
        program.interfaces[interface].requirements.iter().map(|&id| &program.requirements[id]).any(|requirement| {
            let mut types = requirement.params.iter().skip(1).chain([&requirement.result]);
            !requirement.has_receiver || types.any(|ty| ty.contains(&|ty| *ty == Type::Param(0)))
        })
    }

    /// Confirms what was inferred for the chosen callee, or reports why it will not do.
    pub(super) fn settle_inference(
        &mut self,
        callee: &mut Candidate<'_>,
        positions: &[usize],
        values: &[ExprId],
        site: &Site<'_>,
    ) -> Option<()> {
        let (Item::Function(id), false) = (callee.item, values.iter().any(|&it| self.ty(it).has_error())) else {
            return None;
        };
        if self.decls.program.functions[id].attributes.contains(&Attribute::PrefersElementType) {
            self.prefer_element_type(callee, values[0]);
        }
        if let Some(hint) = site.hint {
            self.adopt_wanted_aliases(callee, hint, positions, values);
        }
        for (&position, &value) in positions.iter().zip(values) {
            self.convert_closure_result(value, &callee.param_type(position));
        }
        for (&position, &value) in positions.iter().zip(values) {
            let declared = &callee.params[position].ty;
            if self.fit(value, &callee.param_type(position)).is_none()
                && self.clues_in(declared, value).is_empty()
                && !self.ty(value).is_open()
            {
                // It has the wrong shape altogether, which is an ordinary mismatch.
                let names = &self.decls.scopes[self.decls.functions[id].scope].params;
                let message = format!(
                    "expected `{}`, found `{}`",
                    self.decls.show_with(declared, names),
                    self.show_type_of(value)
                );
                self.report(error(Code::TYPE_MISMATCH, self.span(value), message));
                return None;
            }
        }
        let fault = self
            .conflict(callee, id, positions, values)
            .or_else(|| self.why_not_instantiable(callee, id, site.name.span));
        fault.map_or(Some(()), |fault| {
            self.report(fault);
            None
        })
    }

    /// Where `Ages` is wanted of `repeated(7)`, the elements adopt `Age`, as those of an array literal would.
    fn adopt_wanted_aliases(&self, callee: &mut Candidate<'_>, hint: &Type, positions: &[usize], values: &[ExprId]) {
        let (mut clues, mut adopted) = (Vec::new(), callee.clone());
        self.gather_clues(callee.declared_result(), hint, false, callee.span, &mut clues);
        for clue in
            clues.into_iter().filter(|it| it.firmness == Firmness::Fixed && it.parameter >= callee.outer_args().len())
        {
            let inferred = &mut adopted.type_args[clue.parameter];
            if inferred.is_number() && inferred.alias().is_none() && inferred.constructor() == clue.ty.constructor() {
                *inferred = clue.ty;
            }
        }
        if positions
            .iter()
            .zip(values)
            .all(|(&position, &value)| self.fit(value, &adopted.param_type(position)).is_some())
        {
            callee.type_args = adopted.type_args;
        }
    }

    fn prefer_element_type(&self, callee: &mut Candidate<'_>, transform: ExprId) {
        let (ExprKind::Closure(closure), [element, result]) =
            (&self.exprs[transform].kind, &callee.param_type(0).args().to_vec()[..])
        else {
            return;
        };
        let adopts = match (result, element) {
            (_, Type::Interface(..)) => true,
            (Type::Int(_), Type::Float(_)) => self.constant(closure.body).is_some(),
            _ => result.constructor() == element.constructor() && result.alias().is_none(),
        };
        if let Some(own) = callee.type_args.last_mut().filter(|_| adopts && self.fit(closure.body, element).is_some()) {
            *own = element.clone();
        }
    }

    /// A closure may have been checked before its result type was known.
    fn convert_closure_result(&mut self, value: ExprId, wanted: &Type) {
        let (ExprKind::Closure(closure), Type::Function(types, _)) = (&self.exprs[value].kind, wanted) else { return };
        let (mut closure, mut own) = (closure.clone(), self.ty(value).args().to_vec());
        let Some((result, own_result)) = types.last().zip(own.last_mut()) else { return };
        if result != own_result && !result.is_open() && self.fit(closure.body, result).is_some() {
            closure.body = self.coerce(closure.body, result, Slot::Checked);
            *own_result = result.clone();
            self.exprs[value].kind = ExprKind::Closure(closure);
            self.exprs[value].ty = Type::Function(own.into(), Brand::NONE);
        }
    }

    /// The error for an argument that does not fit because another has decided a type parameter otherwise.
    fn conflict(
        &self,
        callee: &Candidate<'_>,
        id: FunctionId,
        positions: &[usize],
        values: &[ExprId],
    ) -> Option<Diagnostic> {
        let args = positions.iter().zip(values);
        let clues_of = |(&position, &value): (&usize, &ExprId)| self.clues_in(&callee.params[position].ty, value);
        let all: Vec<_> = args.clone().flat_map(clues_of).collect();
        let misfits = args.filter(|&(&position, &value)| self.fit(value, &callee.param_type(position)).is_none());
        let is_own = |clue: &Clue| clue.parameter >= callee.outer_args().len();
        let loser =
            misfits.flat_map(clues_of).find(|clue| is_own(clue) && clue.ty != callee.type_args[clue.parameter])?;
        let name = self.decls.scopes[self.decls.functions[id].scope].params[loser.parameter];
        let (found, decided) = (self.show(&loser.ty), self.show(&callee.type_args[loser.parameter]));
        let mut diagnostic =
            error(Code::INFERENCE_CONFLICT, loser.span, format!("`{name}` cannot be both `{decided}` and `{found}`"));
        if let Some(winner) = self.best_clue(&all, loser.parameter).filter(|winner| winner.span != loser.span) {
            diagnostic = diagnostic.with_label(winner.span, format!("this makes it `{decided}`"));
        }
        Some(diagnostic.with_help("convert one of them, or give the function another type parameter"))
    }

    fn why_not_instantiable(&self, callee: &Candidate<'_>, id: FunctionId, span: Span) -> Option<Diagnostic> {
        let (function, names) =
            (&self.decls.program.functions[id], &self.decls.scopes[self.decls.functions[id].scope].params);
        let mut own = callee.type_args.iter().zip(names).skip(callee.outer_args().len());
        let needs_values = !function.attributes.contains(&Attribute::IgnoresResults);
        if let Some((ty, name)) =
            own.find(|(ty, _)| ty.is_open() || (needs_values && matches!(ty, Type::Unit | Type::Never)))
        {
            let diagnostic = error(
                Code::NOTHING_TO_INFER_FROM,
                span,
                format!("nothing here shows what `{name}` of `{}` is", function.name),
            );
            return Some(diagnostic.with_help(if ty.is_open() {
                "give an argument a type, as in `[] as Names`"
            } else {
                "pass a function that gives a value"
            }));
        }
        let bound = self.unmet_own_bound(callee)?;
        let mut diagnostic = self.decls.unmet_bound(&function.name, bound, &callee.type_args, self.scope, span);
        diagnostic.code = Code::UNMET_CONSTRAINT;
        Some(diagnostic)
    }

    /// The type arguments of a function that is named as a value, after those of its type. A generic one takes its own
    /// from the function type that is wanted.
    pub(super) fn type_args_as_value(
        &self,
        id: FunctionId,
        outer: &[Type],
        hint: Option<&Type>,
        span: Span,
    ) -> Result<Vec<Type>, Box<Diagnostic>> {
        let (mut callee, mut clues) = (Candidate::function(self.decls, id, outer.to_vec(), 0), Vec::new());
        if callee.own_type_params == 0 {
            return Ok(callee.type_args);
        }
        self.gather_clues(&self.decls.function_type(id), hint.unwrap_or(&Type::Unbound), false, span, &mut clues);
        self.decide(&mut callee, clues);
        self.why_not_instantiable(&callee, id, span).map_or(Ok(callee.type_args), |fault| Err(Box::new(fault)))
    }
}
