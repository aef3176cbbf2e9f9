//! Intrinsics: most are one expression, and those that write an array or may panic are statements.

use maxon_mir::ir::{Intrinsic, LocalId, Operand, Rvalue, Ty, Width};

use super::Writer;
use super::expression::Expr;
use crate::spelling::Speller;
use crate::support::{Item, layout};
use crate::text::{braced, declaration, list, string_literal};

/// The C function that takes just an intrinsic's operands, if there is one.
fn plain_function(intrinsic: Intrinsic) -> Option<&'static str> {
    Some(match intrinsic {
        Intrinsic::ArrayHas => "mx_has",
        Intrinsic::FloatBits => "mx_float_bits",
        Intrinsic::FloatFromBits => "mx_float_from_bits",
        Intrinsic::Abs => "fabs",
        Intrinsic::Sqrt => "sqrt",
        Intrinsic::Floor => "floor",
        Intrinsic::Ceil => "ceil",
        Intrinsic::Round => "rint",
        Intrinsic::Min => "mx_min",
        Intrinsic::Max => "mx_max",
        Intrinsic::Trunc => "mx_trunc",
        Intrinsic::Sin => "sin",
        Intrinsic::Cos => "cos",
        Intrinsic::Tan => "tan",
        Intrinsic::Atan => "atan",
        Intrinsic::Atan2 => "atan2",
        Intrinsic::Exp => "exp",
        Intrinsic::Log => "log",
        Intrinsic::Log2 => "log2",
        Intrinsic::Log10 => "log10",
        Intrinsic::Pow => "pow",
        Intrinsic::TrailingZeros => "mx_trailing_zeros",
        Intrinsic::Mix => "mx_mix",
        Intrinsic::ShiftRightUnsigned => "mx_shr_unsigned",
        _ => return None,
    })
}

impl<'a> Writer<'a> {
    pub fn element_type(&self, array: impl Into<Operand>) -> &'a Ty {
        self.type_of(array).children().next().expect("an array has an element type")
    }

    /// An operand as an element of `array`. A constant that is too wide comes after a range check that fails.
    pub fn element(&mut self, array: impl Into<Operand>, value: Operand) -> String {
        match (self.element_type(array), value) {
            (Ty::Int(width), Operand::Int(constant)) if *width != Width::I64 => {
                (constant & ((1 << (8 * width.bytes())) - 1)).to_string()
            }
            _ => self.value(value),
        }
    }

    pub fn values(&mut self, operands: &[Operand]) -> String {
        list(operands.iter().map(|&operand| self.value(operand)))
    }

    /// Whether an operand is a literal that the C compiler can compare with in an instruction or two.
    fn is_short_literal(&self, operand: Operand) -> bool {
        let value = operand.local().and_then(|local| self.body.sole_definition(&self.definitions, local));
        matches!(value, Some(Rvalue::StaticText(bytes)) if bytes.len() <= 16)
    }

    /// Whether the array has no record at the index, or at its end if there is no index.
    fn is_vacant(&mut self, operands: &[Operand]) -> String {
        let (element, array) = (self.element_type(operands[0]), self.tight(operands[0]));
        let index = operands.get(1).map_or_else(|| format!("{array}->length - 1"), |&index| self.value(index));
        let test = if matches!(element, Ty::Dynamic(_)) { ".tag == 0" } else { " == NULL" };
        format!("mx_at({}, {array}, {index}){test}", self.c.ty(element))
    }

    pub fn intrinsic_expression(&mut self, intrinsic: Intrinsic, operands: &[Operand], result: &Ty) -> Option<Expr> {
        Some(Expr::Tight(match intrinsic {
            _ if let Some(function) = plain_function(intrinsic) => format!("{function}({})", self.values(operands)),
            Intrinsic::ArrayNew if self.is_compact => "mx_array_new_call(cx)".into(),
            Intrinsic::ArrayNew => "mx_array_new(cx)".into(),
            Intrinsic::ArrayLength | Intrinsic::StringLength => format!("{}->length", self.tight(operands[0])),
            Intrinsic::ArrayCapacity => format!("{}->capacity", self.tight(operands[0])),
            Intrinsic::ArrayGet => {
                let element = self.element_type(operands[0]);
                let read = format!("mx_at({}, {})", self.c.ty(element), self.values(operands));
                let is_narrow = matches!(element, Ty::Int(width) if *width != Width::I64);
                return Some(if is_narrow { Expr::Loose(format!("(MxInt){read}")) } else { Expr::Tight(read) });
            }
            Intrinsic::ArrayVacant => return Some(Expr::Loose(self.is_vacant(operands))),
            Intrinsic::ArrayPop => {
                format!("mx_pop({}, {})", self.c.ty(self.element_type(operands[0])), self.value(operands[0]))
            }
            Intrinsic::StringByte => {
                return Some(Expr::Loose(format!(
                    "(MxInt){}->bytes[{}]",
                    self.tight(operands[0]),
                    self.value(operands[1])
                )));
            }
            Intrinsic::StringEquals => match [operands[0], operands[1]] {
                [text, literal] | [literal, text] if self.is_short_literal(literal) => {
                    let kind = if *self.type_of(text) == Ty::Character { "character" } else { "string" };
                    format!("mx_{kind}_is({})", self.values(&[text, literal]))
                }
                [text, _] if *self.type_of(text) == Ty::Character => {
                    format!("mx_character_equals(cx, {})", self.values(operands))
                }
                _ => format!("mx_string_equals(cx, {})", self.values(operands)),
            },
            Intrinsic::StringView => format!("mx_view(&{}, {})", self.statics.room("MxString"), self.values(operands)),
            Intrinsic::Compare => {
                let kind = if *self.type_of(operands[0]) == Ty::Float { "floats" } else { "integers" };
                format!("mx_compare_{kind}({})", self.values(operands))
            }
            Intrinsic::Identical => {
                let [left, right] = [0, 1].map(|index| self.tight(operands[index]));
                return Some(Expr::Loose(match self.type_of(operands[0]) {
                    Ty::Dynamic(_) => format!("mx_same_dynamic({left}, {right})"),
                    Ty::Float => format!("mx_float_bits({left}) == mx_float_bits({right})"),
                    _ => format!("{left} == {right}"),
                }));
            }
            Intrinsic::Address => {
                let (ty, value) = (self.type_of(operands[0]), self.tight(operands[0]));
                return Some(Expr::Loose(match ty {
                    Ty::Dynamic(_) => format!("(MxInt)(intptr_t){value}.as.pointer"),
                    Ty::String | Ty::Array(_) | Ty::Adt(..) if self.c.is_counted(ty) => {
                        format!("(MxInt)(intptr_t){value}")
                    }
                    _ => format!("((void){value}, 0)"),
                }));
            }
            Intrinsic::Retype if self.c.is_composite(result) => self.tight(operands[0]),
            Intrinsic::Retype => {
                return Some(Expr::Loose(format!("({}){}", self.c.ty(result), self.tight(operands[0]))));
            }
            Intrinsic::Unwinding => {
                format!("MX_UNLIKELY({})", self.raised.take().as_deref().unwrap_or("cx->unwinding"))
            }
            Intrinsic::Leftover => {
                let descriptor = self.c.need(Item::Descriptor(self.type_of(operands[0]).clone()));
                format!("mx_leftover(cx, {}, &{descriptor})", self.value(operands[0]))
            }
            Intrinsic::Unwound => self.c.empty(result),
            Intrinsic::PromiseToken => format!("mx_promise_token(cx, {})", self.values(operands)),
            Intrinsic::PromiseTransfer => format!("mx_promise_transfer(cx, {})", self.values(operands)),
            Intrinsic::AwaitAny | Intrinsic::AwaitWithin => {
                format!("mx_{}(cx, {}, {})", intrinsic.name(), self.values(operands), self.statics.site(self.span))
            }
            _ => return None,
        }))
    }

    pub fn intrinsic_statement(&mut self, intrinsic: Intrinsic, operands: &[Operand], target: LocalId) {
        let statement = match intrinsic {
            Intrinsic::KeepAlive => {
                operands.iter().map(|&operand| format!("(void){};", self.tight(operand))).collect::<Vec<_>>().join(" ")
            }
            Intrinsic::ArrayPrefetch => {
                let element = self.element_type(operands[0]);
                let item = format!("mx_at({}, {})", self.c.ty(element), self.values(operands));
                let pointers = layout::pointers(&mut self.c, element, &item);
                let fetches = pointers.iter().map(|pointer| format!("mx_prefetch({pointer});"));
                fetches.reduce(|all, next| all + &next).unwrap_or(format!("(void)&{item};"))
            }
            Intrinsic::CheckIndex => {
                let (index, site) = (self.tight(operands[0]), self.statics.site(self.span));
                format!("if (MX_UNLIKELY({index} < 0)) {}", self.panic("range", format!("{site}, \"ElementIndex\"")))
            }
            Intrinsic::CheckFilled => {
                let (vacant, site) = (self.is_vacant(operands), self.statics.site(self.span));
                format!("if ({vacant}) {}", self.panic("text", format!("{site}, \"this element has never been set\"")))
            }
            Intrinsic::Raise => format!("mx_raise(cx, {}, {});", self.statics.site(self.span), self.value(operands[0])),
            Intrinsic::WaitSite if operands[0] == Operand::Bool(false) => "cx->site = NULL;".into(),
            Intrinsic::WaitSite => format!("cx->site = {};", self.statics.site(self.span)),
            Intrinsic::Supervise => {
                format!("mx_supervise(cx, {}, (void *)(intptr_t){});", self.value(operands[0]), self.tight(operands[1]))
            }
            Intrinsic::Uncopyable => {
                let name = string_literal(self.c.input.program.type_name(self.type_of(operands[0])));
                format!("(void){};\nmx_abort_uncopyable(cx, {name});", self.tight(operands[0]))
            }
            _ => return self.write_array(intrinsic, operands, target),
        };
        self.line(statement);
    }

    fn write_array(&mut self, intrinsic: Intrinsic, operands: &[Operand], target: LocalId) {
        let element = self.element_type(operands[0]);
        let (ty, array, is_counted) = (self.c.ty(element), self.tight(operands[0]), self.c.is_counted(element));
        let spell = |(index, &operand)| match intrinsic.stored_operand() {
            Some(stored) if stored == index => self.element(operands[0], operand),
            _ => self.value(operand),
        };
        let rest: Vec<_> = operands.iter().enumerate().skip(1).map(spell).collect();
        let all = format!("{array}, {}", rest.join(", "));
        let statement = match intrinsic {
            Intrinsic::ArraySet => self.store(element, &format!("mx_at({ty}, {array}, {})", rest[0]), &rest[1]),
            Intrinsic::ArrayPush if self.is_compact => format!("mx_push_call(cx, {ty}, {all});"),
            Intrinsic::ArrayPush => format!("mx_push(cx, {ty}, {all});"),
            Intrinsic::ArrayInsert => {
                format!("*({ty} *)mx_array_open(cx, {array}, {}, sizeof({ty})) = {};", rest[0], rest[1])
            }
            // The index may be the target, so it is read twice before that is assigned.
            Intrinsic::ArrayRemove => {
                return self.nested("", |this| {
                    this.line(format!("{} = mx_at({ty}, {all});", declaration(&ty, "mx_removed")));
                    this.line(format!("mx_array_close({all}, sizeof({ty}));"));
                    this.assign(target, "mx_removed");
                });
            }
            Intrinsic::ArrayReserve => format!("mx_array_reserve(cx, {all}, sizeof({ty}));"),
            Intrinsic::ArrayTruncate if is_counted => {
                format!("{}(cx, {all});", self.c.need(Item::Truncate(self.type_of(operands[0]).clone())))
            }
            Intrinsic::ArrayTruncate => format!("{array}->length = {};", rest[0]),
            Intrinsic::ArrayExtendZeroed => format!("mx_array_extend_zeroed(cx, {all}, sizeof({ty}));"),
            Intrinsic::ArraySwap => format!("mx_exchange({ty}, {array}, {}, {array}, {});", rest[0], rest[1]),
            Intrinsic::ArrayExchange => format!("mx_exchange({ty}, {all});"),
            Intrinsic::ArrayAppendRange => {
                if is_counted {
                    let item = format!("mx_at({ty}, {}, mx_index)", rest[0]);
                    let retain = self.c.unless_empty(Speller::retain, element, &item);
                    let each = format!("for (MxInt mx_index = {}; mx_index < {}; mx_index++)", rest[1], rest[2]);
                    self.line(braced(&each, [retain]));
                }
                format!("mx_array_append(cx, {all}, sizeof({ty}));")
            }
            _ => unreachable!("{intrinsic:?} is an expression"),
        };
        self.line(statement);
        let stored = match intrinsic {
            Intrinsic::ArraySet | Intrinsic::ArrayInsert | Intrinsic::ArrayExchange => {
                vec![(rest[0].clone(), "1".into())]
            }
            Intrinsic::ArraySwap => rest.iter().map(|index| (index.clone(), "1".into())).collect(),
            Intrinsic::ArrayPush => vec![(format!("{array}->length - 1"), "1".into())],
            Intrinsic::ArrayAppendRange => vec![("0".into(), format!("{array}->length"))],
            _ => Vec::new(),
        };
        stored.iter().for_each(|(start, count)| self.report_stores(operands[0], start, count));
    }

    /// Tells the runtime of new elements in an array of promises, since an `awaitAny` may be waiting on it.
    pub fn report_stores(&mut self, array: Operand, start: &str, count: &str) {
        if self.element_type(array).is_promise() {
            let array = self.value(array);
            self.line(format!("mx_promises_stored(cx, {array}, {start}, {count});"));
        }
    }
}
