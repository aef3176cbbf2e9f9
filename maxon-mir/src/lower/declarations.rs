//! Everything but bodies: types, signatures, globals, conformances and services.

use la_arena::Arena;
use maxon_sema::hir::{self, KnownAdt, TypeConstructor};
use maxon_syntax::Span;
use maxon_syntax::ast::Attribute;
use maxon_syntax::ast::{CFunction, CType, Conduct};

use super::{same, types};
use crate::ir::{
    Adt, AdtKind, Case, Code, Field, Function, FunctionRef, Global, Interface, Intrinsic, Origin, Program, Receiver,
    Requirement, RuntimeFunction, Service, Width,
};

pub(super) fn lower(source: &hir::Program) -> Program {
    let requirement = |declared: &hir::Requirement| Requirement {
        name: format!("{}.{}", source.interfaces[declared.interface].name, declared.name),
        witnesses: Default::default(),
    };
    let service = |service: &hir::Service| Service {
        adt: same(service.adt),
        messages: service.messages.iter().copied().map(same).collect(),
    };
    let clones = source
        .adts
        .iter()
        .filter_map(|(id, adt)| Some((types::head(source, TypeConstructor::Adt(id)), same(adt.clone?))));
    let mut program = Program {
        adts: source.adts.values().map(|declared| adt(source, declared)).collect(),
        functions: source.functions.values().map(|declared| function(source, declared)).collect(),
        globals: globals(source),
        interfaces: source.interfaces.values().map(|declared| Interface { name: declared.name.clone() }).collect(),
        requirements: source.requirements.values().map(requirement).collect(),
        services: source.services.iter().map(service).collect(),
        clones: clones.collect(),
        c_pointer: source.adts.iter().find(|(_, adt)| adt.known == Some(KnownAdt::CPointer)).map(|(id, _)| same(id)),
        entry: source.entry.map(same),
        ..Program::default()
    };
    set_witnesses(source, &mut program);
    program
}

pub(super) fn globals(source: &hir::Program) -> Arena<Global> {
    source.globals.values().map(|declared| global(source, declared)).collect()
}

pub(super) fn set_witnesses(source: &hir::Program, program: &mut Program) {
    program.requirements.values_mut().for_each(|requirement| requirement.witnesses.clear());
    for witness in &source.witnesses {
        let function =
            FunctionRef { id: same(witness.function), type_args: types::lower_all(source, &witness.type_args) };
        program.requirements[same(witness.requirement)]
            .witnesses
            .insert(types::head(source, witness.constructor), function);
    }
}

fn origin(is_library: bool) -> Origin {
    if is_library { Origin::Library } else { Origin::User }
}

fn adt(source: &hir::Program, declared: &hir::Adt) -> Adt {
    let case = |name: &str, fields: &[hir::Field]| {
        let field = |field: &hir::Field| Field {
            name: field.name.clone(),
            ty: types::lower(source, &field.ty),
            mutable: field.mutable,
        };
        Case { name: name.to_owned(), fields: fields.iter().map(field).collect() }
    };
    let (kind, cases) = match &declared.kind {
        hir::AdtKind::Record { fields, packed: None } => (AdtKind::Record, vec![case("", fields)]),
        hir::AdtKind::Record { .. } => (AdtKind::Scalar(Width::I64), vec![Case::default()]),
        hir::AdtKind::Union(cases) if cases.iter().any(|case| !case.fields.is_empty()) => {
            (AdtKind::Union, cases.iter().map(|declared| case(&declared.name, &declared.fields)).collect())
        }
        hir::AdtKind::Enum(cases) | hir::AdtKind::Union(cases) => {
            (AdtKind::Scalar(Width::holding(0, cases.len() as i128)), vec![Case::default()])
        }
    };
    Adt { name: declared.name.clone(), kind, cases }
}

fn global(source: &hir::Program, declared: &hir::Global) -> Global {
    Global {
        name: declared.name.clone(),
        span: declared.span,
        ty: types::lower(source, &declared.ty),
        mutable: declared.mutable,
        frozen: false,
        origin: origin(declared.is_library),
        initializer: declared.initializer.map(same),
    }
}

pub(super) fn function(source: &hir::Program, declared: &hir::Function) -> Function {
    use KnownAdt::{Array, List, Map, Set, String, Vector};
    let receiver = match declared.owner.and_then(|owner| source.adts[owner].known) {
        _ if !declared.has_receiver => Receiver::None,
        Some(String | Array | Vector | Map | Set | List) => Receiver::Collection,
        _ => Receiver::Own,
    };
    let code = match &declared.body {
        hir::FunctionBody::Intrinsic(name) => Intrinsic::named(name).map_or(Code::Missing, Code::Intrinsic),
        hir::FunctionBody::Runtime { symbol, does } => Code::Runtime(runtime_function(symbol, does)),
        hir::FunctionBody::Extern(foreign) => Code::Runtime(foreign_function(foreign)),
        _ => Code::Missing,
    };
    let params = declared.params.iter().map(|param| types::lower(source, &param.ty)).collect();
    let error = declared.throws.as_ref().map(|error| types::lower(source, error));
    let signature =
        Function::new(&declared.name, extent(declared), params, types::lower(source, &declared.result), error);
    let element_use = declared.attributes.iter().find_map(|attribute| attribute.element_use());
    Function {
        origin: origin(declared.is_library),
        is_synthetic: declared.is_synthetic,
        receiver,
        element_use,
        overlaps: declared.is_async,
        is_out_of_line: declared.attributes.contains(&Attribute::OutOfLine),
        code,
        ..signature
    }
}

/// From the function's name to the end of its body.
fn extent(declared: &hir::Function) -> Span {
    let hir::FunctionBody::Checked(body) = &declared.body else { return declared.span };
    let root = body.exprs[body.root].span;
    Span {
        end: if root.file == declared.span.file { root.end.max(declared.span.end) } else { declared.span.end },
        ..declared.span
    }
}

fn runtime_function(symbol: &str, does: &[Conduct]) -> RuntimeFunction {
    let mut function = RuntimeFunction { symbol: symbol.to_owned(), ..RuntimeFunction::default() };
    for conduct in does {
        match *conduct {
            Conduct::Pure => {}
            Conduct::Effect => function.effect = true,
            Conduct::Waits => function.waits = true,
            Conduct::NeedsOs => function.needs_os = true,
            Conduct::NeedsProcesses => (function.effect, function.needs_processes) = (true, true),
            Conduct::Writes(position) => function.writes.push(position),
        }
    }
    function
}

fn foreign_function(foreign: &CFunction) -> RuntimeFunction {
    RuntimeFunction {
        symbol: format!("c_{}", foreign.symbol),
        effect: true,
        waits: foreign.is_blocking,
        writes: foreign.positions_of(CType::VarBytes).collect(),
        assigns: foreign.positions_of(CType::VarPointer).collect(),
        foreign: Some(foreign.clone()),
        ..RuntimeFunction::default()
    }
}
