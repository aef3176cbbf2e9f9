//! Checks every body of the program, and those of the library that it reaches.
//!
//! The work goes in rounds. A round checks its functions in parallel; what they use makes up the next. A requirement
//! that is called reaches its witness in each type that can stand behind a type parameter or an interface value.

use std::collections::{BTreeMap, BTreeSet};

use la_arena::ArenaMap;
use maxon_syntax::{Code, FileId, Span};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::body::{CheckedBody, check_function};
use crate::decl::{Backing, Declarations, Derived, Source};
use crate::findings::{Findings, error};
use crate::hir::{
    AdtId, Body, Callee, Conversion, ExprKind, FunctionBody, FunctionId, GlobalId, RequirementId, Service, Type,
    TypeConstructor, Witness,
};
use crate::types::interchangeable;

/// What one body needs of the rest of the program.
#[derive(Debug, Default)]
pub(crate) struct Uses {
    functions: Vec<FunctionId>,
    globals: Vec<GlobalId>,
    requirements: Vec<RequirementId>,
    /// The types that are given as type arguments or converted to an interface.
    abstracted: Vec<TypeConstructor>,
    /// The type of each `spawn`.
    spawned: Vec<Type>,
    /// Each place where a generic service's handle loses its type arguments.
    bared: Vec<(AdtId, Span)>,
}

impl Uses {
    pub fn of(body: &Body) -> Uses {
        let mut uses = Uses::default();
        for expr in body.exprs.values() {
            match &expr.kind {
                ExprKind::Function(function, type_args) => uses.function(*function, type_args),
                ExprKind::Global(global) => uses.globals.push(*global),
                ExprKind::Convert(Conversion::ToInterface, value) => uses.abstract_over(&body.exprs[*value].ty),
                ExprKind::Record(_) => expr.ty.args().iter().for_each(|arg| uses.abstract_over(arg)),
                ExprKind::Call(call) | ExprKind::Async(call) | ExprKind::Spawn(call, _) | ExprKind::Send(call) => {
                    match &call.callee {
                        Callee::Function(function, type_args) => uses.function(*function, type_args),
                        Callee::Requirement(requirement, types) => {
                            uses.requirements.push(*requirement);
                            types.iter().for_each(|ty| uses.abstract_over(ty));
                        }
                        Callee::Value(_) => {}
                    }
                }
                _ => {}
            }
            match (&expr.kind, &expr.ty) {
                (ExprKind::Spawn(..), handle) => uses.spawned.push(handle.clone()),
                (ExprKind::Convert(..), Type::Handle(service, _)) if expr.ty.is_open() => {
                    uses.bared.push((*service, expr.span))
                }
                _ => {}
            }
        }
        uses
    }

    fn function(&mut self, function: FunctionId, type_args: &[Type]) {
        self.functions.push(function);
        type_args.iter().for_each(|ty| self.abstract_over(ty));
    }

    fn abstract_over(&mut self, ty: &Type) {
        self.abstracted.extend(if *ty == Type::Unbound { Some(TypeConstructor::Int) } else { ty.constructor() });
        ty.args().iter().for_each(|arg| self.abstract_over(arg));
    }
}

/// A body that is in `known` is not checked again. Those that are checked are added to it.
pub(crate) fn check_bodies(
    decls: &mut Declarations<'_>,
    whole_library: bool,
    known: &mut ArenaMap<FunctionId, CheckedBody>,
    findings: &mut Findings,
) {
    let mut reach = Reach::default();
    decls.program.witnesses.clear();
    decls.program.globals.values_mut().for_each(|global| global.initializer = None);
    let mut uses = roots(decls, whole_library);
    while !(uses.functions.is_empty() && uses.globals.is_empty()) {
        let round = reach.next_round(decls, uses, known);
        uses = Uses::default();
        for id in round {
            let checked = &mut known[id];
            findings.copy_from(&mut checked.findings);
            decls.program.functions[id].body = checked.body.take().map_or(FunctionBody::Faulty, FunctionBody::Checked);
            reach.note(&checked.uses, &mut uses);
        }
        reach.add_witnesses(decls, &mut uses);
    }
    for (service, span) in reach.bared {
        if let Some([first, second, ..]) = reach.services.get(&service).map(Vec::as_slice) {
            let (first, second) = (decls.show_with(first, &[]), decls.show_with(second, &[]));
            let diagnostic = error(
                Code::GENERIC_REPLY,
                span,
                format!("a bare handle type could not tell `{first}` from `{second}`"),
            );
            findings.report(diagnostic.with_help("declare the place with an alias that gives the type arguments"));
        }
    }
    let service = |(&adt, handles): (&AdtId, &Vec<Type>)| Service {
        adt,
        type_args: handles[0].args().to_vec().into(),
        messages: decls.adts[adt].messages.clone(),
    };
    decls.program.services = reach.services.iter().map(service).collect();
}

/// Checks the bodies that are written in one file, only for what that finds.
pub(crate) fn check_file(decls: &Declarations<'_>, file: FileId, findings: &mut Findings) {
    let has_code = |id| is_written(decls, id) || matches!(decls.functions[id].source, Source::Initializer(_));
    for (id, _) in decls.program.functions.iter().filter(|(id, it)| it.span.file == file && has_code(*id)) {
        findings.copy_from(&mut check_function(decls, id).findings);
    }
}

/// Whether the program's text has code for a function.
fn is_written(decls: &Declarations<'_>, id: FunctionId) -> bool {
    match decls.functions[id].source {
        Source::Derived(adt, Derived::RawValue) => matches!(decls.enums[adt].backing, Backing::Computed(_)),
        Source::Default(_) => true,
        _ => !decls.program.functions[id].is_synthetic,
    }
}

/// All that the program's own files declare, and every hand-written `clone`, which any deep copy may meet.
fn roots(decls: &mut Declarations<'_>, whole_library: bool) -> Uses {
    let mut uses = Uses::default();
    let own = decls.program.functions.iter().filter(|(_, it)| whole_library || !it.is_library);
    uses.functions.extend(own.map(|(id, _)| id).filter(|&id| is_written(decls, id)));
    for (id, global) in decls.program.globals.iter() {
        uses.globals.extend((!global.is_library && decls.globals[id].constant.is_none()).then_some(id));
    }
    for adt in decls.adts.iter().map(|(id, _)| id).collect::<Vec<_>>() {
        decls.program.adts[adt].clone = decls.written_clone(adt);
        uses.functions.extend(decls.program.adts[adt].clone);
    }
    uses
}

#[derive(Default)]
struct Reach {
    functions: ArenaMap<FunctionId, ()>,
    requirements: BTreeSet<RequirementId>,
    abstracted: FxHashSet<TypeConstructor>,
    witnessed: FxHashSet<(TypeConstructor, RequirementId)>,
    /// The different types of handle that each service is spawned with.
    services: BTreeMap<AdtId, Vec<Type>>,
    bared: Vec<(AdtId, Span)>,
}

impl Reach {
    /// Checks what `uses` names for the first time.
    fn next_round(
        &mut self,
        decls: &mut Declarations<'_>,
        uses: Uses,
        known: &mut ArenaMap<FunctionId, CheckedBody>,
    ) -> Vec<FunctionId> {
        let initializers = uses.globals.into_iter().filter_map(|global| {
            decls.program.globals[global].initializer = decls.globals[global].initializer;
            decls.globals[global].initializer
        });
        let is_open = |id: FunctionId| matches!(decls.program.functions[id].body, FunctionBody::Unreached);
        let is_first = |&id: &FunctionId| self.functions.insert(id, ()).is_none() && is_open(id);
        let round: Vec<_> = uses.functions.into_iter().chain(initializers).filter(is_first).collect();
        let (shared, unknown) = (&*decls, Vec::from_iter(round.iter().copied().filter(|&id| !known.contains_idx(id))));
        known.extend(unknown.into_par_iter().map(|id| (id, check_function(shared, id))).collect::<Vec<_>>());
        round
    }

    fn note(&mut self, found: &Uses, next: &mut Uses) {
        next.functions.extend(&found.functions);
        next.globals.extend(&found.globals);
        self.requirements.extend(&found.requirements);
        self.abstracted.extend(&found.abstracted);
        self.bared.extend(&found.bared);
        for handle in &found.spawned {
            let Type::Handle(service, _) = handle else { continue };
            let known = self.services.entry(*service).or_default();
            if !known.iter().any(|other| interchangeable(other, handle)) {
                known.push(handle.clone());
            }
        }
    }

    fn add_witnesses(&mut self, decls: &mut Declarations<'_>, next: &mut Uses) {
        let mut found = Uses::default();
        for &requirement in &self.requirements {
            let interface = &decls.program.interfaces[decls.program.requirements[requirement].interface];
            for &constructor in &interface.conformers {
                let is_users = matches!(constructor, TypeConstructor::Adt(adt) if !decls.program.adts[adt].is_library);
                if (is_users || self.abstracted.contains(&constructor))
                    && self.witnessed.insert((constructor, requirement))
                    && let Some((function, type_args)) = decls.implementations.get(&(constructor, requirement)).cloned()
                {
                    found.function(function, &type_args);
                    decls.program.witnesses.push(Witness { constructor, requirement, function, type_args });
                }
            }
        }
        self.note(&found, next);
    }
}
