//! Matches the arguments of a call to parameters, and chooses among overloads.
//!
//! Labels narrow the candidates first. Each argument is then checked once, with a hint if the remaining candidates
//! agree on its type, and the candidate that needs the fewest conversions wins.

use maxon_syntax::ast::{self, Ident};
use maxon_syntax::{Code, Diagnostic, Span};
use smallvec::SmallVec;

use super::Checker;
use super::coerce::{Slot, UNNAMED};
use super::methods::{Candidate, Candidates};
use crate::decl::{DefaultValue, Item};
use crate::findings::{counted, error, quoted_list, suggest};
use crate::hir::{self, ExprId, ExprKind, Type};
use crate::index::SymbolKind;
use crate::types::infer;

/// A call as it is written.
pub(super) struct Site<'s> {
    pub name: Ident,
    pub args: &'s [ast::Arg],
    /// The type that the result is wanted at.
    pub hint: Option<&'s Type>,
    pub span: Span,
}

/// The candidate that a call means, with a value for each parameter but the receiver.
pub(super) struct Selected<'d> {
    pub callee: Candidate<'d>,
    pub args: Vec<hir::Arg>,
}

/// The parameter that each written argument goes to.
type Positions = SmallVec<[usize; 4]>;

/// A candidate whose labels fit.
struct Contender<'d> {
    callee: Candidate<'d>,
    positions: Positions,
}

impl<'d> Checker<'d, '_> {
    pub(super) fn select<'c>(&mut self, candidates: Candidates<'c>, site: &Site<'_>) -> Option<Selected<'c>> {
        let mut contenders = match self.narrow(candidates, site) {
            Ok(contenders) => contenders,
            Err(diagnostic) => {
                self.report(*diagnostic);
                self.abandon(site.args, site.span);
                return None;
            }
        };
        let values = self.argument_values(&mut contenders, site);
        let chosen = if contenders.len() == 1 { 0 } else { self.best(&contenders, &values, site)? };
        let Contender { mut callee, positions } = contenders.swap_remove(chosen);
        for (label, &position) in site.args.iter().zip(&positions).filter_map(|(arg, at)| Some((arg.label?, at))) {
            self.index_label(label, SymbolKind::Parameter, callee.params[position].span);
        }
        if callee.own_type_params > 0 {
            self.settle_inference(&mut callee, &positions, &values, site)?;
        }
        if callee.is_inferred
            && self.scope.outer.is_none()
            && !self.scope.params.is_empty()
            && self.infers_own_parameter(&callee, site)
        {
            return None;
        }
        if let Some(hint) = site.hint {
            let result = callee.declared_result();
            learn(&mut callee, result, hint);
        }
        if self.scope.outer.is_some() {
            self.take_same_named_args(&mut callee);
        }
        let first = u32::from(callee.has_receiver);
        let mut args = Vec::with_capacity(callee.params.len() + 1);
        for (&position, value) in positions.iter().zip(values) {
            args.push(hir::Arg { position: first + position as u32, value: self.argument(&callee, position, value) });
        }
        for (position, default) in callee.defaults.iter().enumerate().filter(|(at, _)| !positions.contains(at)) {
            let value = default.map(|default| self.default_argument(&callee, position, default, site.name.span))?;
            args.push(hir::Arg { position: first + position as u32, value });
        }
        Some(Selected { callee, args })
    }

    /// Checks each argument once, and lets every contender learn from it.
    fn argument_values(&mut self, contenders: &mut [Contender<'_>], site: &Site<'_>) -> SmallVec<[ExprId; 4]> {
        let mut order: SmallVec<[usize; 4]> = (0..site.args.len()).collect();
        if contenders.iter().any(|it| it.callee.own_type_params > 0) {
            // A closure's parameters take their types from the other arguments, even from later ones.
            let wants_function = |index: usize| {
                contenders.iter().any(|it| matches!(it.callee.params[it.positions[index]].ty, Type::Function(..)))
            };
            order.sort_by_key(|&index| wants_function(index));
        }
        let mut checked: SmallVec<[(usize, ExprId); 4]> = SmallVec::new();
        for index in order {
            let hint = self.common_hint(contenders, index, site.args[index].value);
            let value = self.argument_value(site.args[index].value, hint.as_ref());
            checked.push((index, value));
            for Contender { callee, positions } in &mut *contenders {
                learn(callee, &callee.params[positions[index]].ty, self.ty(value));
                if callee.own_type_params > 0 {
                    self.infer_own(callee, checked.iter().map(|&(index, value)| (positions[index], value)));
                }
            }
        }
        checked.sort_by_key(|&(index, _)| index);
        checked.into_iter().map(|(_, value)| value).collect()
    }

    /// In a generic function, what `Box.of(value)` does not infer means the type parameter of the same name.
    fn take_same_named_args(&mut self, callee: &mut Candidate<'_>) {
        let (decls, Item::Function(id)) = (self.decls, callee.item) else { return };
        let Some(adt) = decls.program.functions[id]
            .owner
            .filter(|_| !callee.has_receiver && callee.outer_args().contains(&Type::Unbound))
        else {
            return;
        };
        let named = self.resolver().same_named_args(&decls.scopes[decls.adts[adt].scope].params);
        callee
            .type_args
            .iter_mut()
            .zip(named)
            .filter(|(arg, _)| **arg == Type::Unbound)
            .for_each(|(arg, named)| *arg = named);
        callee.is_inferred = true;
    }

    /// Refuses a bare generic whose parameter would be fixed by one of another name in the enclosing type.
    fn infers_own_parameter(&mut self, callee: &Candidate<'_>, site: &Site<'_>) -> bool {
        let Item::Function(id) = callee.item else { return false };
        let Some(adt) = self.decls.program.functions[id].owner else { return false };
        let names = &self.decls.program.adts[adt].type_params;
        let is_foreign =
            |at: usize| callee.type_args[at].is_generic() && !self.scope.params.contains(&names[at].as_str());
        let found = (0..names.len()).find(|&at| is_foreign(at));
        found.inspect(|&position| self.report(self.unbound_error(adt, position as u32, site.name.span))).is_some()
    }

    pub(super) fn argument_value(&mut self, written: ast::ExprId, hint: Option<&Type>) -> ExprId {
        match &self.ast[written].kind {
            ast::ExprKind::Closure(params, body) => self.closure(params, *body, hint, true, self.ast[written].span),
            _ => self.value(written, hint),
        }
    }

    /// A value as the parameter at this position takes it.
    pub(super) fn argument(&mut self, callee: &Candidate<'_>, position: usize, value: ExprId) -> ExprId {
        let slot = if callee.is_index(position) { Slot::Result } else { Slot::Checked };
        let converted = self.coerce(value, &callee.param_type(position), slot);
        let is_users_function = callee.item.is_function() && !self.decls.is_library(callee.span.file);
        // The language has a function check its arguments on entry, so a failure names the parameter's line.
        if let (Item::Function(function), ExprKind::RangeCheck(.., parameter)) =
            (callee.item, &mut self.exprs[converted].kind)
            && is_users_function
            && converted != value
        {
            *parameter = Some((function, position as u32 + u32::from(callee.has_receiver)));
        }
        if let Some(global) = self.marks(converted).folded.filter(|_| is_users_function) {
            self.keep_identity(converted, global);
        }
        converted
    }

    /// Passes a folded constant through a `let` of its name, so that a callee which assigns it is refused. The `let` is
    /// declared at the use, since a body may have no span in another file.
    fn keep_identity(&mut self, folded: ExprId, global: hir::GlobalId) {
        let (global, span) = (&self.decls.program.globals[global], self.span(folded));
        let local = self.unnamed_local(&global.name, hir::LocalKind::Let, global.ty.clone(), span);
        let value = self.node(self.exprs[folded].kind.clone(), global.ty.clone(), span);
        let declaration = self.node(ExprKind::Let(local, Some(value)), Type::Unit, span);
        self.exprs[folded].kind = ExprKind::Block(vec![declaration], Some(self.local_node(local, span)));
    }

    fn default_argument(
        &mut self,
        callee: &Candidate<'_>,
        position: usize,
        default: DefaultValue,
        span: Span,
    ) -> ExprId {
        let value = match default {
            DefaultValue::CallerLine => self.node(ExprKind::Int(self.decls.sources.line(span).into()), Type::INT, span),
            DefaultValue::CallerFile => self.string(self.decls.sources.name(span.file), span),
            DefaultValue::Computed(function) => {
                let default = Candidate::function(self.decls, function, callee.type_args.clone(), 0);
                return self.call_node(default, Vec::new(), span, span).id;
            }
        };
        self.coerce(value, &callee.param_type(position), Slot::Checked)
    }

    /// The candidates whose labels fit, or what is wrong with those of the nearest.
    fn narrow<'c>(
        &self,
        candidates: Candidates<'c>,
        site: &Site<'_>,
    ) -> Result<SmallVec<[Contender<'c>; 1]>, Box<Diagnostic>> {
        if let Some(label) = site.args.first().and_then(|arg| arg.label) {
            let names_first =
                |it: &Candidate<'_>| it.params.first().is_some_and(|it| it.name == self.decls.text(label));
            let fix = self.remove_label(label, site.args[0].value).certain_if(candidates.iter().any(names_first));
            return Err(Box::new(self.first_is_labelled(label).with_fix(fix)));
        }
        let are_requirements =
            candidates.len() > 1 && candidates.iter().all(|it| matches!(it.item, Item::Requirement(_)));
        let (mut contenders, mut refused) = (SmallVec::new(), SmallVec::<[_; 1]>::new());
        for callee in candidates {
            match self.positions(&callee, site) {
                Ok(positions) => contenders.push(Contender { callee, positions }),
                Err(diagnostic) => refused.push((callee.params.len().abs_diff(site.args.len()), diagnostic)),
            }
        }
        match refused.into_iter().min_by_key(|&(distance, _)| distance).filter(|_| contenders.is_empty()) {
            Some((1.., mut diagnostic)) if are_requirements => {
                diagnostic.code = Code::NO_FITTING_REQUIREMENT;
                Err(diagnostic)
            }
            Some((_, diagnostic)) => Err(diagnostic),
            None => Ok(contenders),
        }
    }

    pub(super) fn first_is_labelled(&self, label: Ident) -> Diagnostic {
        error(Code::FIRST_ARGUMENT_LABELLED, label.span, "the first argument takes no label")
            .with_help(format!("remove `{}:`", self.decls.text(label)))
    }

    fn positions(&self, callee: &Candidate<'_>, site: &Site<'_>) -> Result<Positions, Box<Diagnostic>> {
        let (params, name) = (callee.params, || self.decls.text(site.name));
        let refuse = |diagnostic: Diagnostic| {
            let is_visible = !self.decls.is_library(callee.span.file);
            Err(Box::new(if is_visible { diagnostic.with_label(callee.span, "declared here") } else { diagnostic }))
        };
        let mut positions = Positions::new();
        for (index, arg) in site.args.iter().enumerate() {
            let position = match arg.label.map(|label| (self.decls.text(label), label.span)) {
                Some((label, _)) if params.get(index).is_some_and(|param| param.name == label) => index,
                Some((label, _)) if let Some(position) = params.iter().position(|param| param.name == label) => {
                    position
                }
                _ if site.args.len() > params.len() => {
                    let message =
                        format!("`{}` takes {}, not {}", name(), counted(params.len(), "argument"), site.args.len());
                    return refuse(error(Code::ARGUMENT_COUNT, site.name.span, message));
                }
                Some((label, span)) => {
                    let (code, what) = if callee.item.is_type() {
                        (Code::UNKNOWN_PAYLOAD_LABEL, "payload")
                    } else {
                        (Code::UNKNOWN_LABEL, "parameter")
                    };
                    let labels: Vec<_> = params.iter().skip(1).map(|param| param.name.as_str()).collect();
                    let diagnostic = error(code, span, format!("`{}` has no {what} `{label}`", name()));
                    let diagnostic = diagnostic.with_help(format!("its labels are {}", quoted_list(&labels)));
                    return refuse(suggest(diagnostic, label, labels.into_iter()));
                }
                None if index == 0 || params[index].name == "_" => index,
                None => {
                    let span = self.ast[arg.value].span;
                    let help = format!("write `{}: {}`", params[index].name, self.quote(span));
                    return Err(Box::new(
                        error(Code::MISSING_ARGUMENT_LABEL, span, "every argument after the first needs a label")
                            .with_help(help)
                            .with_fix(self.add_labels(site.args, params)),
                    ));
                }
            };
            if let Some(label) = arg.label.filter(|_| positions.contains(&position)) {
                return refuse(error(
                    Code::REPEATED_ARGUMENT,
                    label.span,
                    format!("`{}` is given twice", params[position].name),
                ));
            }
            positions.push(position);
        }
        let is_missing = |at: &usize| !positions.contains(at) && callee.defaults.get(*at).is_none_or(Option::is_none);
        let missing: Vec<_> = (0..params.len()).filter(is_missing).map(|at| &params[at].name).collect();
        if missing.is_empty() {
            return Ok(positions);
        }
        refuse(error(
            Code::ARGUMENT_COUNT,
            site.name.span,
            format!("this call of `{}` lacks {}", name(), quoted_list(&missing)),
        ))
    }

    /// The type that every contender wants of an argument. For a closure, only those that want a function count.
    fn common_hint(&self, contenders: &[Contender<'_>], index: usize, written: ast::ExprId) -> Option<Type> {
        let arity =
            if let ast::ExprKind::Closure(params, _) = &self.ast[written].kind { Some(params.len()) } else { None };
        let is_literal =
            matches!(self.ast[written].kind, ast::ExprKind::Array(_) | ast::ExprKind::Map(_) | ast::ExprKind::Tuple(_));
        let wanted = contenders.iter().map(|it| it.callee.hint(it.positions[index], is_literal));
        let mut wanted = wanted.filter(|ty| arity.is_none() || matches!(ty, Type::Function(..) | Type::Error));
        let first = wanted.next()?;
        wanted.try_fold(first, |common, other| match (common.args().split_last(), other.args().split_last()) {
            _ if other == common => Some(common),
            // A closure needs only the types of its parameters.
            (Some((_, inputs)), Some((_, others))) if arity.is_some() && inputs == others => {
                Some(Type::Function([inputs, &[Type::Unbound]].concat().into(), hir::Brand::NONE))
            }
            _ => None,
        })
    }

    /// The index of the contender that fits best.
    fn best(&mut self, contenders: &[Contender<'_>], values: &[ExprId], site: &Site<'_>) -> Option<usize> {
        if values.iter().any(|&value| self.ty(value).has_error()) {
            return None;
        }
        let cost = |Contender { callee, positions }: &Contender<'_>| {
            let wanted = |at| if callee.is_index(at) { Type::INT } else { callee.param_type(at) };
            // A bare type parameter takes anything, so it is no better a fit than an alias is for a literal.
            let least = |at: usize| if callee.is_own_parameter(&callee.params[at].ty) { UNNAMED } else { 0 };
            let costs =
                positions.iter().zip(values).map(|(&at, &value)| Some(self.fit(value, &wanted(at))?.max(least(at))));
            let total = costs.sum::<Option<u32>>().filter(|_| self.unmet_own_bound(callee).is_none())?;
            let vagueness = callee.params.iter().filter(|param| callee.is_own_parameter(&param.ty)).count();
            Some((total, callee.own_type_params > 0, vagueness, callee.rank, callee.params.len() > values.len()))
        };
        let costs: Vec<_> = contenders.iter().map(cost).collect();
        let least = costs.iter().flatten().min().copied();
        let tied: Vec<usize> = (0..costs.len()).filter(|&index| costs[index] == least).collect();
        if let [only] = tied[..] {
            return Some(only);
        }
        // If nothing fits, the only generic contender can say best why not.
        let generic: Vec<_> = tied.iter().filter(|&&index| contenders[index].callee.own_type_params > 0).collect();
        if let (None, &[&only]) = (least, &generic[..]) {
            return Some(only);
        }
        let (name, span, rivals) =
            (self.decls.text(site.name), site.name.span, tied.iter().map(|&it| &contenders[it].callee));
        let first = &contenders[tied[0]].callee;
        let mut diagnostic = if least.is_none() {
            let types: Vec<_> = values.iter().map(|&value| self.show_type_of(value)).collect();
            error(Code::TYPE_MISMATCH, span, format!("no `{name}` takes {}", quoted_list(&types)))
        } else if matches!(first.item, Item::Requirement(_)) {
            error(
                Code::AMBIGUOUS_REQUIREMENT,
                span,
                format!("more than one interface requires a `{name}` that fits this call"),
            )
        } else if rivals.clone().any(|rival| rival.span.file != first.span.file && !rival.has_receiver) {
            let mut entries = self.decls.visible(span.file, name, Item::is_function);
            entries.retain(|entry| rivals.clone().any(|rival| rival.item == entry.item));
            self.report(self.decls.ambiguity_error(Code::AMBIGUOUS_FUNCTION, span, name, &entries));
            return None;
        } else {
            error(Code::AMBIGUOUS_CALL, span, format!("this call fits {} overloads of `{name}` equally", tied.len()))
                .with_help("cast an argument to the type of the one you mean")
        };
        for rival in rivals.take(4) {
            let params = rival.params.iter().enumerate();
            let params: Vec<_> =
                params.map(|(at, it)| format!("{} {}", it.name, self.show(&rival.param_type(at)))).collect();
            diagnostic = diagnostic.with_note(format!("there is `{name}({})`", params.join(", ")));
        }
        self.report(diagnostic);
        None
    }
}

/// Fixes the open type arguments of a static function's type from one of its declared types and the type found there.
fn learn(callee: &mut Candidate<'_>, declared: &Type, actual: &Type) {
    if !callee.has_receiver && (callee.is_inferred || callee.outer_args().contains(&Type::Unbound)) {
        callee.is_inferred = true;
        let outer = callee.outer_args().len();
        infer(declared, actual, &mut callee.type_args[..outer]);
    }
}
