//! The MIR program under construction, with the types and runtime functions that it has needed so far.

use std::collections::HashMap;

use maxon_mir::ir::{
    self, Adt, AdtKind, BinaryOp, BlockId, Builder, Call, Code, Format, FunctionId, Intrinsic, LocalId, Member,
    Operand, Origin, Part, Place, RuntimeFunction, Rvalue, TerminatorKind, Ty,
};
use maxon_syntax::Span;

use super::derived::Derived;
use crate::types::{Type, Types};

pub struct Output<'a> {
    pub types: &'a Types,
    pub program: ir::Program,
    adts: HashMap<Type, Ty>,
    runtime: HashMap<&'static str, FunctionId>,
    pub derived: HashMap<(Derived, Type), FunctionId>,
}

/// The functions of the runtime that Atoll calls.
#[derive(Clone, Copy)]
pub enum Runtime {
    Print,
    /// False if the caller is cancelled.
    Sleep,
    /// -1, 0 or 1.
    CompareStrings,
    /// Adds the second string to the first.
    Append,
}

impl<'a> Output<'a> {
    pub fn new(types: &'a Types) -> Output<'a> {
        Output {
            types,
            program: ir::Program::default(),
            adts: HashMap::new(),
            runtime: HashMap::new(),
            derived: HashMap::new(),
        }
    }

    pub fn ty(&mut self, ty: &Type) -> Ty {
        match ty {
            Type::Void | Type::Never | Type::Unknown => Ty::Unit,
            Type::Int | Type::Usize => Ty::INT,
            Type::Bool => Ty::Bool,
            Type::String => Ty::String,
            Type::List(element) => Ty::array(self.slot_type(element)),
            Type::Task(value) => Ty::promise(self.ty(value), None),
            _ if let Some(known) = self.adts.get(ty) => known.clone(),
            Type::Tuple(_) | Type::Result(_) | Type::Declared(_) => self.add_adt(ty),
        }
    }

    /// The type of a variable, field or element. A `void` one holds `false`, since every slot holds something.
    pub fn slot_type(&mut self, ty: &Type) -> Ty {
        Some(self.ty(ty)).filter(|ty| *ty != Ty::Unit).unwrap_or(Ty::Bool)
    }

    fn add_adt(&mut self, ty: &Type) -> Ty {
        let kind = if self.types.is_union(ty) { AdtKind::Union } else { AdtKind::Record };
        let mut cases = Vec::new();
        for case in self.types.cases(ty).iter() {
            let field = |(name, ty): &(String, Type)| ir::Field {
                name: name.clone(),
                ty: self.slot_type(ty),
                mutable: kind == AdtKind::Record,
            };
            let name = if kind == AdtKind::Union { case.name.clone() } else { String::new() };
            cases.push(ir::Case { name, fields: case.fields.iter().map(field).collect() });
        }
        let adt = Ty::adt(self.program.adts.alloc(Adt { name: self.types.show(ty), kind, cases }));
        self.adts.insert(ty.clone(), adt.clone());
        adt
    }

    /// Calls a function that cannot fail.
    pub fn call(&self, code: &mut Builder, function: FunctionId, args: &[Operand]) -> Operand {
        let call = Call::direct(function, args.iter().copied(), code.span);
        code.compute(self.program.functions[function].result.clone(), Rvalue::Call(call)).into()
    }

    pub fn call_runtime(&mut self, code: &mut Builder, function: Runtime, args: &[Operand]) -> Operand {
        let (symbol, params, result) = match function {
            Runtime::Print => ("mx_print", vec![Ty::String], Ty::Unit),
            Runtime::Sleep => ("mx_task_sleep", vec![Ty::INT], Ty::Bool),
            Runtime::CompareStrings => ("mx_string_compare", vec![Ty::String, Ty::String], Ty::INT),
            Runtime::Append => ("mx_string_append", vec![Ty::String, Ty::String], Ty::Unit),
        };
        let (effect, waits) = (matches!(function, Runtime::Print | Runtime::Sleep), matches!(function, Runtime::Sleep));
        let writes = if matches!(function, Runtime::Append) { vec![0] } else { vec![] };
        let id = *self.runtime.entry(symbol).or_insert_with(|| {
            let code = Code::Runtime(RuntimeFunction {
                symbol: symbol.into(),
                effect,
                waits,
                writes,
                needs_os: waits,
                ..RuntimeFunction::default()
            });
            let declared = ir::Function::new(symbol, Span::default(), params, result, None);
            self.program.functions.alloc(ir::Function { origin: Origin::Library, code, ..declared })
        });
        self.call(code, id, args)
    }

    /// Reads a field of `base`, which has type `ty` and is known to be of this case.
    pub fn load(&mut self, code: &mut Builder, base: Operand, ty: &Type, case: usize, index: usize) -> Operand {
        let (base, field) =
            (code.materialize(base, &self.ty(ty)), self.slot_type(&self.types.cases(ty)[case].fields[index].1));
        code.compute(field, Rvalue::Load(Place::Field(base, Member { case: case as u32, index: index as u32 }))).into()
    }

    /// Which case a value is of.
    pub fn tag(&mut self, code: &mut Builder, value: Operand, ty: &Type) -> Operand {
        if !self.types.is_union(ty) {
            return Operand::Int(0);
        }
        let value = code.materialize(value, &self.ty(ty));
        code.compute(Ty::INT, Rvalue::Tag(value)).into()
    }
}

/// A loop over the positions of a list.
pub struct Counted {
    pub index: LocalId,
    /// Where the next pass starts.
    pub next: BlockId,
    pub done: BlockId,
}

impl Counted {
    /// Starts the loop and enters its body.
    pub fn begin(code: &mut Builder, list: Operand) -> Counted {
        let length = code.intrinsic(Ty::INT, Intrinsic::ArrayLength, [list]);
        let (index, next, done) = (code.compute(Ty::INT, Rvalue::Use(Operand::Int(-1))), code.block(), code.block());
        code.enter(next);
        code.assign(index, Rvalue::Binary(BinaryOp::Add, index.into(), Operand::Int(1)));
        let within = code.binary(BinaryOp::Less, index, length);
        code.guard(within, done);
        Counted { index, next, done }
    }

    pub fn element(&self, code: &mut Builder, list: Operand, ty: Ty) -> Operand {
        code.intrinsic(ty, Intrinsic::ArrayGet, [list, self.index.into()]).into()
    }

    pub fn end(self, code: &mut Builder) {
        code.goto(self.next);
        code.enter(self.done);
    }
}

/// A value as a slot holds it.
pub fn stored(value: Operand) -> Operand {
    if value == Operand::Unit { Operand::Bool(false) } else { value }
}

pub fn text(text: &str) -> Part {
    Part::Text(text.as_bytes().into())
}

/// Ends the program. Each `{}` in the message stands for one of `values`.
pub fn panic(code: &mut Builder, message: &str, values: &[Operand]) {
    let values = values.iter().map(|&value| Some(Part::Value(value, Format::default()))).chain([None]);
    let parts = message.split("{}").zip(values).flat_map(|(piece, value)| [text(piece)].into_iter().chain(value));
    let message = code.compute(Ty::String, Rvalue::Interpolate(parts.collect()));
    code.terminate(TerminatorKind::Panic(message.into()));
}
