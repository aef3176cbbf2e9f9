//! Calls whose rules no signature in the library can state.

use maxon_syntax::ast::Attribute;
use maxon_syntax::{Code, Diagnostic, Edit, Fix, Span};

use super::arguments::Site;
use super::coerce::Slot;
use super::methods::{Candidate, Methods};
use super::{Checker, Operation, in_order};
use crate::decl::{Item, member};
use crate::findings::{counted, error};
use crate::hir::{self, ExprId, ExprKind, Type};
use crate::types::{Constant, identical};

impl Checker<'_, '_> {
    /// The values of a built-in call, whose arguments after the first have these labels; `""` is none.
    pub(super) fn builtin_arguments<const N: usize>(
        &mut self,
        site: &Site<'_>,
        labels: [&str; N],
    ) -> Option<[ExprId; N]> {
        let name = self.decls.text(site.name);
        let wrong =
            site.args.iter().zip(labels).find(|(arg, label)| arg.label.map_or("", |it| self.decls.text(it)) != *label);
        let diagnostic = match wrong {
            _ if site.args.len() != N => error(
                Code::ARGUMENT_COUNT,
                site.name.span,
                format!("`{name}` takes {}, not {}", counted(N, "argument"), site.args.len()),
            ),
            Some((arg, "")) => {
                error(Code::LABEL_ON_BUILTIN, arg.label?.span, format!("the arguments of `{name}` take no label here"))
                    .with_help("remove the label")
                    .with_fix(self.remove_label(arg.label?, arg.value).certain_if(true))
            }
            Some((arg, label)) => {
                error(
                    Code::MISSING_ARGUMENT_LABEL,
                    self.ast[arg.value].span,
                    format!("this needs the label `{label}:`"),
                )
                .with_fix(arg.label.is_none().then(|| {
                    Fix::certain("Add the label", [Edit::before(self.ast[arg.value].span, format!("{label}: "))])
                }))
            }
            None => return Some(std::array::from_fn(|index| self.value(site.args[index].value, None))),
        };
        self.report(diagnostic);
        None
    }

    /// `abs`, `min` and the like, which take any number without a label or a cast.
    pub(super) fn math_call(&mut self, candidates: &[Candidate<'_>], site: &Site<'_>) -> Option<Operation> {
        let [callee @ Candidate { item: Item::Function(id), .. }] = candidates else { return None };
        if !self.decls.program.functions[*id].attributes.contains(&Attribute::TakesAnyNumbers) {
            return None;
        }
        let values = match callee.params.len() {
            1 => self.builtin_arguments(site, [""]).map(Vec::from),
            _ => self.builtin_arguments(site, ["", ""]).map(Vec::from),
        };
        let Some(values) = values else { return Some(self.faulty(site.span).into()) };
        let mut named = self.ty(values[0]);
        if let [a, b] = values[..] {
            let Some(mixed) = self.decls.mixed(self.ty(a), self.ty(b)) else {
                return Some(self.mixed_aliases(a, b, site.span).into());
            };
            named = mixed;
        }
        let alias = if let Type::Float(alias) = *named { alias } else { None };
        let are_integers =
            values.iter().all(|&it| matches!(self.ty(it), Type::Int(_)) || self.marks(it).is_float_of_integers);
        let values: Vec<_> = values.into_iter().map(|value| self.coerce(value, &Type::FLOAT, Slot::Result)).collect();
        let keeps_alias = values.len() == 2;
        if let Some(diagnostic) = self.why_not_an_initializer(callee, site) {
            return Some(self.fail(diagnostic).into());
        }
        let call = self.call_node(callee.clone(), in_order(values), site.name.span, site.span);
        if keeps_alias {
            let result = self.convert(hir::Conversion::Rename, call.id, Type::Float(alias));
            self.mark(result).is_float_of_integers = are_integers;
            return Some(result.into());
        }
        Some(call)
    }

    /// `clone` where no type declares it in Maxon, and the methods of a promise.
    pub(super) fn builtin_method(
        &mut self,
        receiver: ExprId,
        methods: &Methods<'_>,
        site: &Site<'_>,
    ) -> Option<ExprId> {
        let (decls, ty) = (self.decls, self.ty(receiver).clone());
        let is_promise = ty.adt_id() == Some(decls.known.promise);
        let is_built_in = |candidate: &Candidate<'_>| match candidate.item {
            Item::Requirement(id) => decls.program.requirements[id].interface == decls.known.cloneable,
            _ => ty.adt_id() == Some(decls.known.array) && decls.is_library(candidate.span.file),
        };
        let (kind, result) = match decls.text(site.name) {
            member::CANCEL if is_promise => (ExprKind::Cancel(receiver), Type::Unit),
            member::CLONE if matches!(ty, Type::Param(_)) && methods.usable.is_empty() => return None,
            member::CLONE if methods.hidden.is_empty() && methods.usable.iter().all(is_built_in) => {
                if let Some(diagnostic) = self.why_not_cloneable(&ty, site.name.span) {
                    return Some(self.fail(diagnostic));
                }
                (ExprKind::Clone(receiver), ty)
            }
            _ => return None,
        };
        self.builtin_arguments(site, []);
        Some(self.node(kind, result, site.span))
    }

    fn why_not_cloneable(&self, ty: &Type, span: Span) -> Option<Diagnostic> {
        let (decls, shown) = (self.decls, self.show(ty));
        let is_promise = |ty: &Type| ty.adt_id() == Some(decls.known.promise);
        let is_reply = is_promise(ty) && ty.args()[1].error_members().contains(&decls.known.reply_error(None));
        let holds_interfaces =
            |ty: &Type| decls.known.element_of(ty).is_some_and(|it| matches!(it, Type::Interface(..)));
        Some(match decls.clone_obstacle(ty) {
            Some(part) if is_promise(&part) => error(
                if is_reply { Code::UNSUPPORTED } else { Code::UNKNOWN_PROMISE_SLOT },
                span,
                format!("`{shown}` cannot be cloned: a promise has one owner"),
            ),
            Some(_) => error(
                Code::UNSUPPORTED,
                span,
                format!("`{shown}` cannot be cloned: it may own a resource of the system"),
            ),
            None if ty.contains(&holds_interfaces) => error(
                Code::UNSUPPORTED,
                span,
                format!("`{shown}` cannot be cloned: its elements have an interface type"),
            ),
            None => return None,
        })
    }

    /// `__Builtins.awaitAny`, `Runtime.awaitWithin` and `Array.from`.
    pub(super) fn builtin_static(&mut self, ty: &Type, site: &Site<'_>) -> Option<ExprId> {
        let (known, owner) = (&self.decls.known, ty.adt_id()?);
        let checked = match self.decls.text(site.name) {
            member::AWAIT_ANY if owner == known.builtins => {
                self.builtin_arguments(site, [""]).map(|[it]| self.await_any(it, site))
            }
            member::AWAIT_WITHIN if owner == known.runtime => self
                .builtin_arguments(site, ["", "milliseconds"])
                .map(|[it, time]| self.await_within(it, time, site.span)),
            member::FROM if owner == known.array => {
                self.builtin_arguments(site, [""]).map(|[source]| self.collect(ty, source, site.span))
            }
            _ => return None,
        };
        Some(checked.unwrap_or_else(|| self.faulty(site.span)))
    }

    fn collect(&mut self, array: &Type, source: ExprId, span: Span) -> ExprId {
        let Some(Operation { id, .. }) =
            self.invoke(source, member::COLLECT, &[], span).filter(|_| !self.is_faulty(source))
        else {
            let iterable = Type::Interface(self.decls.known.iterable, vec![Type::Unbound; 2].into());
            return self.coerce(source, &iterable, Slot::Checked);
        };
        match (self.ty(id).args(), array.args()) {
            (_, [Type::Unbound]) => id,
            ([found], [wanted])
                if !identical(found, wanted) && (found.alias().is_some() || self.fit(id, array).is_none()) =>
            {
                let message = format!("this gives `{}` elements, not `{}`", self.show(found), self.show(wanted));
                self.fail(error(Code::BINDING_MISMATCH, self.span(source), message))
            }
            _ => {
                self.exprs[id].ty = array.clone();
                id
            }
        }
    }

    /// A negative constant index, or zeros for elements that have no zero.
    pub(super) fn misuse_of_collection(
        &self,
        callee: &Candidate<'_>,
        args: &[hir::Arg],
        site: &Site<'_>,
    ) -> Option<Diagnostic> {
        let (decls, Item::Function(id)) = (self.decls, callee.item) else { return None };
        let function = &decls.program.functions[id];
        let owner = function.owner.filter(|_| function.is_library && !self.in_library())?;
        let (element, name) = (callee.type_args.first()?, function.name.as_str());
        if function.attributes.contains(&Attribute::TakesPosition)
            && let Some(index @ Constant::Int(..0)) = self.constant(args[1].value)
        {
            return Some(error(
                Code::TYPE_MISMATCH,
                self.span(args[1].value),
                format!("{index} is negative, and positions start at 0"),
            ));
        }
        let has_zero = decls.is_scalar(element)
            || matches!(element, Type::Param(_) | Type::Error | Type::Unbound)
            || element.adt_id() == Some(decls.known.promise);
        (!has_zero && function.attributes.contains(&Attribute::FillsWithZeros)).then(|| {
            let message = format!("`{name}` fills with zeros, and `{}` has no zero", self.show(element));
            error(Code::NO_ZERO_VALUE, site.name.span, message).with_help(match owner == decls.known.array {
                true => "use `growFilled` to extend the array, or `truncate` to shrink it",
                false => "list the elements: `Vector from [a, b]`",
            })
        })
    }
}
