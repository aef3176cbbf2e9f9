//! Operands, places, and the operations that are one C expression.

use maxon_mir::ir::{
    Argument, BinaryOp, Call, Callee, FunctionId, Id, LocalId, Mode, Operand, Place, Rvalue, Storage, Ty, UnaryOp,
};

use super::Writer;
use crate::spelling::{call, dynamic_member};
use crate::support::{Item, layout};
use crate::text::{float_literal, int_literal, list, pointer_to, string_literal};

/// A C expression.
pub(super) enum Expr {
    /// It binds at least as tightly as a postfix operator.
    Tight(String),
    /// It needs parentheses to be an operand.
    Loose(String),
}

impl Expr {
    pub fn text(self) -> String {
        let (Expr::Tight(text) | Expr::Loose(text)) = self;
        text
    }

    fn tight(self) -> String {
        match self {
            Expr::Tight(text) => text,
            Expr::Loose(text) => format!("({text})"),
        }
    }
}

impl<'a> Writer<'a> {
    pub fn type_of(&self, operand: impl Into<Operand>) -> &'a Ty {
        self.body.type_of(operand.into())
    }

    /// An operand where a whole expression may stand.
    pub fn value(&mut self, operand: impl Into<Operand>) -> String {
        self.operand(operand.into()).text()
    }

    /// An operand of a C operator.
    pub fn tight(&mut self, operand: impl Into<Operand>) -> String {
        self.operand(operand.into()).tight()
    }

    /// A test that a `bool` has this value, fit to be an operand of `&&` or `||`.
    pub fn test(&mut self, operand: Operand, wanted: bool) -> String {
        match operand.local().and_then(|local| self.folded[local.index()]) {
            Some(&Rvalue::Unary(UnaryOp::Not, inner)) => self.test(inner, !wanted),
            Some(&Rvalue::Binary(op, left, right))
                if op.is_comparison() && (wanted || *self.type_of(left) != Ty::Float) =>
            {
                self.binary(op, left, right, !wanted).text()
            }
            _ => format!("{}{}", if wanted { "" } else { "!" }, self.tight(operand)),
        }
    }

    fn operand(&mut self, operand: Operand) -> Expr {
        let constant = match operand {
            Operand::Local(local) if let Some(value) = self.folded[local.index()] => {
                return self.expression(value, local).expect("a folded value is an expression");
            }
            Operand::Local(local) if *self.type_of(local) != Ty::Unit => return Expr::Tight(self.variable(local)),
            Operand::Local(_) | Operand::Unit => "0".into(),
            Operand::Int(value) => int_literal(value),
            Operand::Float(value) => float_literal(value),
            Operand::Bool(value) => value.to_string(),
        };
        if constant.starts_with('-') { Expr::Loose(constant) } else { Expr::Tight(constant) }
    }

    /// A place with its type. It is an lvalue, unless it is part of a type that is held by value.
    pub fn place(&mut self, place: Place) -> (String, &'a Ty) {
        let program = self.c.input.program;
        match place {
            Place::Local(local) if self.body.locals[local].storage == Storage::Reference => {
                (format!("(*{})", self.variable(local)), self.type_of(local))
            }
            Place::Local(local) => (self.variable(local), self.type_of(local)),
            Place::Global(global) => (self.c.global(global), &program.globals[global].ty),
            Place::Field(base, member) => {
                let &Ty::Adt(adt, _) = self.type_of(base) else { unreachable!("only a declared type has fields") };
                let field = &program.adts[adt].cases[member.case as usize].fields[member.index as usize];
                let object = self.tight(base);
                (layout::field(&mut self.c, adt, member, &object), &field.ty)
            }
        }
    }

    pub fn address(&mut self, place: Place) -> String {
        match place {
            Place::Local(local) if self.body.locals[local].storage == Storage::Reference => self.variable(local),
            _ => format!("&{}", self.place(place).0),
        }
    }

    /// The C for an operation whose result goes to `target`, unless it takes statements.
    pub fn expression(&mut self, value: &Rvalue, target: LocalId) -> Option<Expr> {
        let ty = self.type_of(target);
        Some(Expr::Tight(match value {
            Rvalue::Use(operand) => return Some(self.operand(*operand)),
            Rvalue::Unary(op, operand) => return Some(self.unary(*op, *operand)),
            Rvalue::Binary(op, left, right) => return Some(self.binary(*op, *left, *right, false)),
            Rvalue::Intrinsic(intrinsic, operands) => return self.intrinsic_expression(*intrinsic, operands, ty),
            Rvalue::Load(place) => self.place(*place).0,
            Rvalue::Text(bytes) => format!("mx_string_literal(cx, {}, {})", string_literal(bytes), bytes.len()),
            Rvalue::StaticText(bytes) => {
                let initializer = format!(" = MX_STRING_STATIC({}, {})", string_literal(bytes), bytes.len());
                // It is `const` so that the C compiler knows its length and its bytes. Nothing writes an immortal object.
                let text = self.statics.constant("const MxString", "text", &initializer);
                return Some(Expr::Loose(format!("(MxString *)&{text}")));
            }
            Rvalue::Construct(case, args) => {
                let &Ty::Adt(adt, _) = ty else { unreachable!("only a declared type is constructed") };
                call(&self.c.need(Item::Constructor(adt, *case)), self.arguments(args))
            }
            Rvalue::Tag(local) if let Ty::Adt(adt, _) = self.type_of(*local) => {
                let object = self.tight(*local);
                layout::tag(&mut self.c, *adt, &object)
            }
            Rvalue::Tag(local) => format!("{}.tag", self.tight(*local)),
            Rvalue::Wrap(operand, tag) => {
                format!(
                    "(MxDynamic){{{tag}, {{.{} = {}}}}}",
                    dynamic_member(self.type_of(*operand)),
                    self.value(*operand)
                )
            }
            Rvalue::Unwrap(local) => format!("{}.as.{}", self.tight(*local), dynamic_member(ty)),
            Rvalue::Closure(function, captures) if captures.is_empty() => {
                let initializer =
                    format!(" = {{MX_IMMORTAL, (MxCode){}, NULL, NULL}}", self.c.need(Item::Thunk(function.id)));
                return Some(Expr::Loose(format!(
                    "&{}",
                    self.statics.constant("const MxClosure", "function", &initializer)
                )));
            }
            Rvalue::OwningClosure(function, captures) => {
                call(&self.c.need(Item::ClosureConstructor(*function)), self.arguments(captures))
            }
            Rvalue::Clone(operand) => match ty {
                Ty::Array(element) => {
                    let (array, element) = (self.tight(*operand), self.c.ty(element));
                    format!("mx_array_from(cx, {array}->data, {array}->length, sizeof({element}))")
                }
                _ => format!("mx_string_clone(cx, {})", self.value(*operand)),
            },
            _ => return None,
        }))
    }

    pub fn arguments(&mut self, args: &[Argument]) -> Vec<String> {
        let argument = |arg: &Argument| match arg.mode {
            Mode::Address(place) => self.address(place),
            _ => self.value(arg.value),
        };
        args.iter().map(argument).collect()
    }

    /// A call, with `outputs` after its own arguments.
    pub fn call(&mut self, called: &Call, outputs: Vec<String>) -> String {
        let mut args = self.arguments(&called.args);
        let function = match &called.callee {
            Callee::Function(function) => self.c.function(function.id),
            Callee::Requirement(..) => unreachable!("prepared MIR calls no requirement"),
            Callee::Value(local) => {
                let Ty::Function(shape) = self.type_of(*local) else { unreachable!("only a function is called") };
                let params = shape.params.iter().zip(&called.args).map(|(ty, arg)| match arg.mode {
                    Mode::Address(_) => pointer_to(&self.c.ty(ty)),
                    _ => self.c.ty(ty),
                });
                let params = list(["MxContext *".into(), "const MxClosure *".into()].into_iter().chain(params));
                args.insert(0, self.tight(*local));
                let code = match self.closure_in(*local) {
                    Some(function) => format!("(MxCode){}", self.c.need(Item::Thunk(function))),
                    None => format!("{}->code", args[0]),
                };
                format!("(({} (*)({params})){code})", self.c.result_type(&shape.result))
            }
        };
        call(&function, args.into_iter().chain(outputs))
    }

    /// The only function that a local can hold, if that is plain. A call that names it can be inlined.
    fn closure_in(&self, local: LocalId) -> Option<FunctionId> {
        let is_param = local.index() < self.c.input.program.functions[self.id].params.len();
        let ([at], false) = (&self.definitions[local.index()][..], is_param) else { return None };
        match self.body.operation(*at)?.rvalue {
            Rvalue::Closure(function, _) if self.body.locals[local].storage == Storage::Value => Some(function.id),
            _ => None,
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: Operand) -> Expr {
        let prefix = match (op, self.type_of(operand)) {
            (UnaryOp::Negate, Ty::Float) => "-",
            (UnaryOp::Negate, _) => return Expr::Tight(format!("mx_sub(0, {})", self.value(operand))),
            (UnaryOp::Not, Ty::Bool) => "!",
            (UnaryOp::Not, _) => "~(MxInt)",
            (UnaryOp::IntToFloat, _) => "(double)",
            (UnaryOp::UnsignedToFloat, _) => "(double)(MxUint)",
            (UnaryOp::BoolToInt, _) => "(MxInt)",
        };
        Expr::Loose(format!("{prefix}{}", self.tight(operand)))
    }

    /// Only a comparison can be negated.
    fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand, is_negated: bool) -> Expr {
        let either = |plain, negated| if is_negated { negated } else { plain };
        let is_float = *self.type_of(left) == Ty::Float;
        let is_plain_divisor = is_float || matches!(right, Operand::Int(1..));
        let infix = match op {
            BinaryOp::Add if is_float => "+",
            BinaryOp::Subtract if is_float => "-",
            BinaryOp::Multiply if is_float => "*",
            BinaryOp::Divide if is_plain_divisor => "/",
            BinaryOp::Remainder if is_plain_divisor => "%",
            BinaryOp::And => "&",
            BinaryOp::Or => "|",
            BinaryOp::Xor => "^",
            BinaryOp::Equal => either("==", "!="),
            BinaryOp::NotEqual => either("!=", "=="),
            BinaryOp::Less | BinaryOp::LessUnsigned => either("<", ">="),
            BinaryOp::LessEqual | BinaryOp::LessEqualUnsigned => either("<=", ">"),
            _ => return Expr::Tight(self.integer_function(op, left, right)),
        };
        let cast = match self.type_of(left) {
            _ if matches!(op, BinaryOp::LessUnsigned | BinaryOp::LessEqualUnsigned) => "(MxUint)",
            Ty::Bool if !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) => "(int)",
            _ => "",
        };
        Expr::Loose(format!("{cast}{} {infix} {cast}{}", self.tight(left), self.tight(right)))
    }

    fn integer_function(&mut self, op: BinaryOp, left: Operand, right: Operand) -> String {
        let operands = format!("{}, {}", self.value(left), self.value(right));
        let function = match op {
            BinaryOp::Divide if self.unwinds() => {
                let (site, raised) = (self.statics.site(self.span), self.raised.insert(self.statics.flag()));
                return format!("mx_div_or_raise(cx, {operands}, {site}, &{raised})");
            }
            BinaryOp::Divide => return format!("mx_div(cx, {operands}, {})", self.statics.site(self.span)),
            BinaryOp::Add => "mx_add",
            BinaryOp::Subtract => "mx_sub",
            BinaryOp::Multiply => "mx_mul",
            BinaryOp::Remainder => "mx_rem",
            BinaryOp::DivideUnsigned => "mx_div_unsigned",
            BinaryOp::RemainderUnsigned => "mx_rem_unsigned",
            BinaryOp::ShiftLeft => "mx_shl",
            BinaryOp::ShiftRight => "mx_shr",
            BinaryOp::ShiftRightUnsigned => "mx_shr_unsigned",
            _ => unreachable!("{op:?} is a C operator"),
        };
        format!("{function}({operands})")
    }
}
