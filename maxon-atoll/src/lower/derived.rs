//! Functions that follow from the shape of a type: copying, comparing and printing. Each is built when first needed.

use maxon_mir::ir::{
    self, Argument, BinaryOp, Builder, Code, Format, FunctionId, Intrinsic, Operand, Origin, Part, Rvalue,
    TerminatorKind, Ty,
};

use super::output::{Counted, Output, Runtime, text};
use crate::types::{Case, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Derived {
    /// A value that shares nothing writable with the original.
    Copy,
    /// A value that shares nothing at all, so that another thread may have it. Tasks move into it.
    Detach,
    Equals,
    Show,
}

impl Output<'_> {
    /// Copies or detaches a value.
    pub fn duplicate(&mut self, code: &mut Builder, how: Derived, value: Operand, ty: &Type) -> Operand {
        match ty {
            _ if how == Derived::Copy && !self.types.is_writable(ty) => value,
            Type::String => code.compute(Ty::String, Rvalue::Clone(value)).into(),
            Type::Task(_) => code.intrinsic(self.ty(ty), Intrinsic::PromiseTransfer, [value]).into(),
            Type::List(element) if is_scalar(element) => code.compute(self.ty(ty), Rvalue::Clone(value)).into(),
            _ if is_scalar(ty) => value,
            _ => self.call_derived(code, how, ty, &[value]),
        }
    }

    pub fn equals(&mut self, code: &mut Builder, left: Operand, right: Operand, ty: &Type) -> Operand {
        match ty {
            Type::String => code.intrinsic(Ty::Bool, Intrinsic::StringEquals, [left, right]).into(),
            _ if is_scalar(ty) => code.binary(BinaryOp::Equal, left, right),
            _ => self.call_derived(code, Derived::Equals, ty, &[left, right]),
        }
    }

    /// A value as a piece of a string.
    pub fn show(&mut self, code: &mut Builder, value: Operand, ty: &Type) -> Part {
        match ty {
            Type::Void | Type::Never => text("()"),
            _ if is_scalar(ty) || *ty == Type::String => {
                Part::Value(value, Format { unsigned: *ty == Type::Usize, ..Format::default() })
            }
            _ => Part::Value(self.call_derived(code, Derived::Show, ty, &[value]), Format::default()),
        }
    }

    fn call_derived(&mut self, code: &mut Builder, what: Derived, ty: &Type, args: &[Operand]) -> Operand {
        let key = (what, ty.clone());
        let function = self.derived.get(&key).copied().unwrap_or_else(|| self.derive(what, ty, args.len(), code));
        self.derived.insert(key, function);
        self.call(code, function, args)
    }

    fn derive(&mut self, what: Derived, ty: &Type, arity: usize, user: &Builder) -> FunctionId {
        let params = vec![self.ty(ty); arity];
        let mut code = Builder::with_params(params.clone(), user.span);
        match (what, ty) {
            (Derived::Equals, Type::List(element)) => self.lists_equal(&mut code, element),
            (Derived::Show, Type::List(element)) => self.show_list(&mut code, element),
            (_, Type::List(element)) => self.duplicate_list(&mut code, what, ty, element),
            _ => self.for_each_case(&mut code, what, ty),
        }
        let result = match what {
            Derived::Equals => Ty::Bool,
            Derived::Show => Ty::String,
            Derived::Copy | Derived::Detach => self.ty(ty),
        };
        let declared = ir::Function::new(format!("{}.{what:?}", self.types.show(ty)), user.span, params, result, None);
        self.program.functions.alloc(ir::Function {
            origin: Origin::Library,
            code: Code::Body(code.finish()),
            ..declared
        })
    }

    fn for_each_case(&mut self, code: &mut Builder, what: Derived, ty: &Type) {
        let (value, cases) = (code.param(0).into(), self.types.cases(ty));
        let tag = self.tag(code, value, ty);
        if what == Derived::Equals {
            let other = self.tag(code, code.param(1).into(), ty);
            self.require_equal(code, tag, other, &Type::Int);
        }
        let (blocks, default): (Vec<_>, _) =
            ((0..cases.len() as i64).map(|case| (case, code.block())).collect(), code.block());
        code.terminate(TerminatorKind::Switch { value: tag, cases: blocks.clone(), default });
        for (index, (case, (_, block))) in cases.iter().zip(blocks).enumerate() {
            code.enter(block);
            let fields: Vec<_> = case
                .fields
                .iter()
                .enumerate()
                .map(|(at, (_, field))| (self.load(code, value, ty, index, at), field))
                .collect();
            let result = match what {
                Derived::Show => self.show_case(code, ty, case, &fields),
                Derived::Equals => {
                    for (at, (own, field)) in fields.into_iter().enumerate() {
                        let other = self.load(code, code.param(1).into(), ty, index, at);
                        self.require_equal(code, own, other, field);
                    }
                    Operand::Bool(true)
                }
                Derived::Copy | Derived::Detach => {
                    let copy = |(value, field)| Argument::plain(self.duplicate(code, what, value, field), code.span);
                    let copies = fields.into_iter().map(copy).collect();
                    code.compute(self.ty(ty), Rvalue::Construct(index as u32, copies)).into()
                }
            };
            code.terminate(TerminatorKind::Return(result));
        }
    }

    /// Returns `false` unless the two are equal.
    fn require_equal(&mut self, code: &mut Builder, left: Operand, right: Operand, ty: &Type) {
        let (equal, same, differs) = (self.equals(code, left, right, ty), code.block(), code.block());
        code.branch(equal, same, differs);
        code.enter(differs);
        code.terminate(TerminatorKind::Return(Operand::Bool(false)));
        code.enter(same);
    }

    fn show_case(&mut self, code: &mut Builder, ty: &Type, case: &Case, fields: &[(Operand, &Type)]) -> Operand {
        let is_named = matches!(ty, Type::Declared(_));
        let (open, close) = if fields.is_empty() {
            ("", "")
        } else if is_named {
            (" { ", " }")
        } else {
            ("(", ")")
        };
        let mut parts = vec![text(&format!("{}{open}", case.name))];
        for (index, ((name, _), &(value, ty))) in case.fields.iter().zip(fields).enumerate() {
            parts.extend(
                (index > 0).then(|| text(", ")).into_iter().chain(is_named.then(|| text(&format!("{name}: ")))),
            );
            parts.push(self.show(code, value, ty));
        }
        parts.push(text(close));
        code.compute(Ty::String, Rvalue::Interpolate(parts)).into()
    }

    fn duplicate_list(&mut self, code: &mut Builder, how: Derived, ty: &Type, element: &Type) {
        let (list, copy) = (code.param(0).into(), code.intrinsic(self.ty(ty), Intrinsic::ArrayNew, []).into());
        let each = Counted::begin(code, list);
        let item = each.element(code, list, self.slot_type(element));
        let item = self.duplicate(code, how, item, element);
        code.intrinsic(Ty::Unit, Intrinsic::ArrayPush, [copy, item]);
        each.end(code);
        code.terminate(TerminatorKind::Return(copy));
    }

    fn lists_equal(&mut self, code: &mut Builder, element: &Type) {
        let lists = [0, 1].map(|index| Operand::from(code.param(index)));
        let [left, right] = lists.map(|list| code.intrinsic(Ty::INT, Intrinsic::ArrayLength, [list]).into());
        self.require_equal(code, left, right, &Type::Int);
        let each = Counted::begin(code, lists[0]);
        let [left, right] = lists.map(|list| each.element(code, list, self.slot_type(element)));
        self.require_equal(code, left, right, element);
        each.end(code);
        code.terminate(TerminatorKind::Return(Operand::Bool(true)));
    }

    fn show_list(&mut self, code: &mut Builder, element: &Type) {
        let (list, shown) = (code.param(0).into(), code.compute(Ty::String, Rvalue::Text(b"["[..].into())).into());
        let each = Counted::begin(code, list);
        let (is_later, separated) = (code.binary(BinaryOp::Less, Operand::Int(0), each.index), code.block());
        code.guard(is_later, separated);
        self.append(code, shown, text(", "));
        code.enter(separated);
        let item = each.element(code, list, self.slot_type(element));
        let item = self.show(code, item, element);
        self.append(code, shown, item);
        each.end(code);
        self.append(code, shown, text("]"));
        code.terminate(TerminatorKind::Return(shown));
    }

    fn append(&mut self, code: &mut Builder, string: Operand, part: Part) {
        let more = code.compute(Ty::String, Rvalue::Interpolate(vec![part])).into();
        self.call_runtime(code, Runtime::Append, &[string, more]);
    }
}

fn is_scalar(ty: &Type) -> bool {
    matches!(ty, Type::Void | Type::Never | Type::Int | Type::Usize | Type::Bool)
}
