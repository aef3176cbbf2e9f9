//! The patterns of a `match`: their types, their bindings, and whether they cover each value exactly once.

use std::collections::BTreeMap;

use maxon_syntax::ast::{self, Ident, Literal, PatternKind};
use maxon_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::Checker;
use crate::findings::{counted, error, quoted_list, suggest};
use crate::hir::{AdtId, BinaryOp, ExprId, ExprKind, Field, LocalId, LocalKind, Operands, Pattern, Range, Type};
use crate::index::SymbolKind;
use crate::types::{Constant, identical};

/// The value that a `match` tests, and what its patterns have covered so far.
pub(super) struct Subject {
    pub value: ExprId,
    /// For a float or text, the local that the tests read and the statement that fills it.
    pub held: Option<(LocalId, ExprId)>,
    /// The enum or union, or those of an error set.
    adts: Vec<AdtId>,
    is_writable: bool,
    /// Disjoint runs of integers by their first, each with its last. `bool`s and cases are numbered.
    runs: BTreeMap<i64, (i64, Span)>,
    /// The single floats and texts.
    literals: FxHashMap<String, Span>,
    /// Whether a pattern was refused, so that nothing is known of coverage.
    is_faulty: bool,
}

/// One case of the subject: the position of its type in [`Subject::adts`], and its ordinal.
#[derive(Clone, Copy)]
struct CaseRef {
    member: usize,
    ordinal: u32,
}

impl CaseRef {
    fn number(self) -> i64 {
        (self.member as i64) << 32 | i64::from(self.ordinal)
    }
}

type Refusal = Box<Diagnostic>;

impl Subject {
    pub fn has_cases(&self) -> bool {
        !self.adts.is_empty()
    }

    fn cover(&mut self, low: i64, high: i64, span: Span) -> Result<(), Refusal> {
        if let Some((_, &(_, earlier))) = self.runs.range(..=high).next_back().filter(|(_, (last, _))| *last >= low) {
            return Err(covered_twice(span, earlier));
        }
        self.runs.insert(low, (high, span));
        Ok(())
    }

    /// The least integer from `low` to `high` that no pattern covers.
    fn first_gap(&self, low: i64, high: i64) -> Option<i64> {
        let mut next = low;
        for (&first, &(last, _)) in &self.runs {
            if first <= next && next <= last {
                next = last.checked_add(1)?;
            }
        }
        (next <= high).then_some(next)
    }
}

fn covered_twice(span: Span, earlier: Span) -> Refusal {
    Box::new(error(Code::COVERED_TWICE, span, "an earlier pattern already covers this").with_label(earlier, "this one"))
}

impl<'d> Checker<'d, '_> {
    pub(super) fn subject(&mut self, written: ast::ExprId) -> Subject {
        let (mut value, mut held) = (self.value(written, None), None);
        let (ty, span) = (self.ty(value).clone(), self.span(value));
        let with_cases = |ty: &Type| ty.adt_id().filter(|&adt| !self.decls.is_record(adt));
        let adts: Vec<AdtId> = ty.error_members().iter().map(with_cases).collect::<Option<_>>().unwrap_or_default();
        let is_writable = !adts.is_empty() && self.why_immutable(value, false).is_none();
        adts.iter().for_each(|&adt| self.reach_into(adt, span));
        if matches!(ty, Type::Float(_)) || self.decls.known.is_text(&ty) {
            let (local, statement) = self.hold(value);
            (value, held) = (self.local_node(local, span), Some((local, statement)));
        } else if adts.is_empty() && !matches!(ty, Type::Int(_) | Type::Bool | Type::Error) {
            let diagnostic = error(Code::BRANCH_MISMATCH, span, format!("no pattern can match a `{}`", self.show(&ty)));
            value = self.fail(diagnostic.with_help("match a number, a `bool`, text, an enum or a union"));
        }
        let (runs, literals) = Default::default();
        Subject { value, held, adts, is_writable, runs, literals, is_faulty: self.is_faulty(value) }
    }

    /// Checks the patterns of one arm, and declares what they bind.
    pub(super) fn alternatives(&mut self, subject: &mut Subject, written: &[ast::Pattern]) -> Vec<Pattern> {
        let checked = match subject.has_cases() {
            _ if self.is_faulty(subject.value) => Ok(Vec::new()),
            true => self.case_patterns(subject, written),
            false => written.iter().map(|pattern| self.value_pattern(subject, pattern)).collect(),
        };
        let patterns = checked.map_err(|diagnostic| self.report(*diagnostic)).unwrap_or_default();
        if patterns.len() < written.len() {
            subject.is_faulty = true;
            for &name in written.iter().flat_map(bindings_of) {
                // As parameters, the names may repeat and be assigned without a further error.
                self.declare(name, LocalKind::Parameter, Type::Error);
            }
        }
        patterns
    }

    fn wrong_type(&self, subject: &Subject, span: Span) -> Refusal {
        let message = format!("`{}` cannot match a `{}`", self.quote(span), self.show_type_of(subject.value));
        Box::new(
            error(Code::BRANCH_MISMATCH, span, message).with_label(self.span(subject.value), "this is what is matched"),
        )
    }

    fn value_pattern(&mut self, subject: &mut Subject, pattern: &ast::Pattern) -> Result<Pattern, Refusal> {
        let span = pattern.span;
        let (low, high, inclusive) = match &pattern.kind {
            PatternKind::Constant(constant) => (Some(constant), Some(constant), true),
            PatternKind::Range { low, high, inclusive } => (low.as_ref(), high.as_ref(), *inclusive),
            PatternKind::Case { .. } => {
                return Err(Box::new(self.wrong_type(subject, span).with_help("write a literal or a range")));
            }
        };
        let is_range = matches!(pattern.kind, PatternKind::Range { .. });
        if let Some((local, _)) = subject.held {
            if let Some(constant) = low.filter(|_| !is_range) {
                let earlier = subject.literals.insert(format!("{:?}", constant.value), span);
                earlier.map_or(Ok(()), |earlier| Err(covered_twice(span, earlier)))?;
                return self.test(subject, local, ast::BinaryOp::Eq, constant).map(Pattern::Test);
            }
            if low.zip(high).is_some_and(|(low, high)| low.value == high.value) {
                return Err(Box::new(
                    error(Code::COVERED_TWICE, span, "this range holds at most one value").with_help("write the value"),
                ));
            }
            let upper = if inclusive { ast::BinaryOp::Le } else { ast::BinaryOp::Lt };
            let low = low.map(|low| self.test(subject, local, ast::BinaryOp::Ge, low)).transpose()?;
            let high = high.map(|high| self.test(subject, local, upper, high)).transpose()?;
            let kind = match (low, high) {
                (Some(low), Some(high)) => ExprKind::Binary(BinaryOp::And, Operands::Bool, low, high),
                (Some(only), None) | (None, Some(only)) => return Ok(Pattern::Test(only)),
                (None, None) => ExprKind::Bool(true),
            };
            return Ok(Pattern::Test(self.node(kind, Type::Bool, span)));
        }
        if *self.ty(subject.value) == Type::Bool {
            let Some(&Literal::Bool(value)) = low.map(|low| &low.value).filter(|_| !is_range) else {
                return Err(self.wrong_type(subject, span));
            };
            return subject.cover(value.into(), value.into(), span).map(|()| Pattern::Bool(value));
        }
        let bound = |constant: &ast::Constant| integer(&constant.value).ok_or_else(|| self.wrong_type(subject, span));
        let first = low.map_or(Ok(i64::MIN), bound)?;
        let last = high.map_or(Ok(i64::MAX), bound)?.checked_sub((!inclusive).into()).filter(|&last| last >= first);
        match last {
            None => Err(Box::new(
                error(Code::COVERED_TWICE, span, "this range is empty").with_help("write the lower bound first"),
            )),
            Some(last) if is_range && last == first => Err(Box::new(
                error(Code::COVERED_TWICE, span, "this range holds one value").with_help(format!("write `{first}`")),
            )),
            Some(last) => subject.cover(first, last, span).map(|()| Pattern::Int(first, last)),
        }
    }

    /// Compares a float or text subject with a literal.
    fn test(
        &mut self,
        subject: &Subject,
        local: LocalId,
        op: ast::BinaryOp,
        with: &ast::Constant,
    ) -> Result<ExprId, Refusal> {
        let (left, mut right) = (self.local_node(local, with.span), self.literal(&with.value, with.span));
        if matches!((self.ty(left), self.ty(right)), (Type::Float(_), Type::Int(_))) {
            right = self.int_to_float(right);
        }
        if self.ty(left).constructor() != self.ty(right).constructor() {
            return Err(self.wrong_type(subject, with.span));
        }
        Ok(self.comparison(op, left, right, with.span))
    }

    fn case_patterns(&mut self, subject: &mut Subject, written: &[ast::Pattern]) -> Result<Vec<Pattern>, Refusal> {
        let cases: Vec<CaseRef> = written.iter().map(|it| self.case_pattern(subject, it)).collect::<Result<_, _>>()?;
        let mut slots: Vec<(Ident, usize, &Type)> = Vec::new();
        for (pattern, &case) in written.iter().zip(&cases) {
            if let PatternKind::Case { name, .. } = pattern.kind {
                let declared = self.decls.cases(subject.adts[case.member])[case.ordinal as usize].span;
                self.index_label(name, SymbolKind::Case, declared);
            }
            let named = bindings_of(pattern).iter().enumerate().filter(|(_, name)| self.decls.text(**name) != "_");
            for (slot, &name) in named {
                match slots.iter().find(|(other, at, _)| other.name == name.name || *at == slot) {
                    None => slots.push((name, slot, &self.payload(subject, case)[slot].ty)),
                    Some((other, at, _)) if other.name == name.name && *at == slot => {}
                    Some((other, ..)) => {
                        let diagnostic = error(
                            Code::ALTERNATIVES_BIND_DIFFERENTLY,
                            name.span,
                            "each payload of an arm needs one name of its own",
                        );
                        return Err(Box::new(diagnostic.with_label(other.span, "this one conflicts with it")));
                    }
                }
            }
        }
        for (pattern, &case) in written.iter().zip(&cases) {
            for &(name, slot, ty) in &slots {
                let fits = match self.payload(subject, case).get(slot) {
                    _ if case.member != cases[0].member => false,
                    Some(field) => identical(&field.ty, ty),
                    None => self.admits_zero(ty),
                };
                if !fits {
                    let message = format!("this case has no `{}` for `{}`", self.show(ty), self.decls.text(name));
                    return Err(Box::new(
                        error(Code::ALTERNATIVES_BIND_DIFFERENTLY, pattern.span, message)
                            .with_help("give it an arm of its own"),
                    ));
                }
            }
        }
        let mut locals = Vec::new();
        for (name, slot, ty) in slots {
            let local = self.declare(name, LocalKind::Pattern { writes_through: subject.is_writable }, ty.clone());
            self.locals.facts[local].is_writable = subject.is_writable;
            locals.push((local, slot));
        }
        let is_set = matches!(self.ty(subject.value), Type::ErrorSet(_));
        let pattern = |case: CaseRef| {
            let payload = |slot: usize| (slot < self.payload(subject, case).len()).then_some(slot as u32);
            let bindings = locals.iter().map(|&(local, slot)| (local, payload(slot))).collect();
            Pattern::Case { member: is_set.then_some(case.member as u32), ordinal: case.ordinal, bindings }
        };
        Ok(cases.into_iter().map(pattern).collect())
    }

    fn admits_zero(&self, ty: &Type) -> bool {
        let zero = if matches!(ty, Type::Float(_)) { Constant::Float(0.0) } else { Constant::Int(0) };
        *ty == Type::Bool || (ty.is_number() && ty.alias().is_none_or(|alias| self.decls.ranges[alias].admits(zero)))
    }

    fn payload(&self, subject: &Subject, case: CaseRef) -> &'d [Field] {
        &self.decls.cases(subject.adts[case.member])[case.ordinal as usize].fields
    }

    fn case_pattern(&self, subject: &mut Subject, pattern: &ast::Pattern) -> Result<CaseRef, Refusal> {
        let PatternKind::Case { qualifier, name, bindings } = &pattern.kind else {
            return Err(Box::new(self.wrong_type(subject, pattern.span).with_help("name one of its cases")));
        };
        let case = self.find_case(subject, *qualifier, *name)?;
        subject.cover(case.number(), case.number(), pattern.span)?;
        let (name, wanted) = (self.decls.text(*name), self.payload(subject, case).len());
        Err(Box::new(match bindings {
            Some(names) if names.len() != wanted => error(
                Code::BINDING_COUNT,
                pattern.span,
                format!("`{name}` has {}, not {}", counted(wanted, "payload"), names.len()),
            ),
            Some(names) if names.iter().all(|&name| self.decls.text(name) == "_") => {
                error(Code::PATTERN_BINDS_NOTHING, pattern.span, "this pattern binds nothing")
                    .with_help(format!("write just `{name}`"))
            }
            _ => return Ok(case),
        }))
    }

    fn find_case(&self, subject: &Subject, qualifier: Option<Ident>, ident: Ident) -> Result<CaseRef, Refusal> {
        let (decls, name) = (self.decls, self.decls.text(ident));
        let type_name = |member: usize| decls.program.adts[subject.adts[member]].name.as_str();
        if let Some(qualifier) = qualifier.filter(|_| subject.adts.len() == 1) {
            let diagnostic = error(
                Code::QUALIFIED_PATTERN,
                qualifier.span.to(ident.span),
                "a pattern names a case without its type",
            );
            return Err(Box::new(diagnostic.with_help(format!("write just `{name}`"))));
        }
        let members =
            (0..subject.adts.len()).filter(|&it| qualifier.is_none_or(|name| decls.text(name) == type_name(it)));
        let in_member =
            |member| Some(CaseRef { member, ordinal: *decls.adts[subject.adts[member]].positions.get(name)? });
        let mut found = members.filter_map(in_member);
        Err(Box::new(match (found.next(), found.next()) {
            (Some(case), None) => return Ok(case),
            (Some(first), Some(second)) => {
                let (first, second) = (type_name(first.member), type_name(second.member));
                error(Code::AMBIGUOUS_CASE, ident.span, format!("both `{first}` and `{second}` have a case `{name}`"))
                    .with_help(format!("say which, as in `{first}.{name}`"))
            }
            (None, _) => {
                let span = qualifier.map_or(ident.span, |qualifier| qualifier.span.to(ident.span));
                let message = format!("`{}` has no case `{}`", self.show_type_of(subject.value), self.quote(span));
                let names = subject.adts.iter().flat_map(|&adt| decls.cases(adt)).map(|case| case.name.as_str());
                suggest(error(Code::UNKNOWN_CASE, span, message), name, names)
            }
        }))
    }

    /// Reports what a `match` without `default` leaves out.
    pub(super) fn require_coverage(&mut self, subject: &Subject, matched: &ast::Match) {
        let (decls, ty) = (self.decls, self.ty(subject.value));
        let mut arms = vec!["default".to_owned()];
        let (missing, help) = match ty {
            _ if subject.is_faulty => return,
            _ if subject.has_cases() => {
                let cases = subject.adts.iter().enumerate().flat_map(|(member, &adt)| {
                    decls.cases(adt).iter().zip(0..).map(move |(case, ordinal)| (case, CaseRef { member, ordinal }))
                });
                let missing = cases.filter(|(_, case)| !subject.runs.contains_key(&case.number()));
                let pattern = |(case, at): (&crate::hir::Case, CaseRef)| match subject.adts[..] {
                    [_] => case.name.clone(),
                    _ => format!("{}.{}", decls.program.adts[subject.adts[at.member]].name, case.name),
                };
                arms = missing.clone().map(pattern).collect();
                (quoted_list(&missing.map(|(case, _)| &case.name).collect::<Vec<_>>()), "add an arm for each")
            }
            Type::Bool => {
                (subject.first_gap(0, 1).map(|gap| format!("`{}`", gap == 1)).unwrap_or_default(), "add its arm")
            }
            Type::Int(_) => {
                let (gap, all) = match ty.alias().map(|alias| decls.program.aliases[alias].range) {
                    Some(Range::Int(low, high)) if low > i64::MIN => (subject.first_gap(low, high), None),
                    _ => (subject.first_gap(i64::MIN, i64::MAX), Some("every integer".to_owned())),
                };
                (gap.map(|gap| all.unwrap_or(format!("`{gap}`"))).unwrap_or_default(), "add a `default` arm")
            }
            _ => (format!("every `{}`", self.show(ty)), "add a `default` arm"),
        };
        if !missing.is_empty() {
            self.report(
                error(Code::NOT_EXHAUSTIVE, matched.header, format!("this `match` does not cover {missing}"))
                    .with_help(help)
                    .with_fix(self.add_arms(matched, &arms)),
            );
        }
    }
}

fn bindings_of(pattern: &ast::Pattern) -> &[Ident] {
    match &pattern.kind {
        PatternKind::Case { bindings: Some(names), .. } => names,
        _ => &[],
    }
}

/// The integer that a literal stands for beside an integer.
fn integer(literal: &Literal) -> Option<i64> {
    match (literal, Constant::of(literal)) {
        (Literal::Character(text), _) => super::operators::sole_codepoint(text),
        (_, Some(Constant::Int(value))) => Some(value as i64),
        _ => None,
    }
}
