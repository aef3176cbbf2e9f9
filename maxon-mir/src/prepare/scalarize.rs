//! Takes apart the records that never leave a function, so that their fields are plain variables.
//!
//! A local qualifies if every assignment constructs a record and every use reads or writes one of its fields.
//! Nothing else can then hold the record, so nothing can tell that it was never allocated.

use rustc_hash::FxHashMap;

use crate::ir::{
    AdtKind, Body, Id, Local, LocalId, Member, Operand, Place, Program, Rvalue, Statement, StatementKind, Ty,
};

/// Says whether it changed anything.
pub(super) fn run(program: &Program, body: &mut Body) -> bool {
    let qualifies = candidates(program, body);
    if !qualifies.contains(&true) {
        return false;
    }
    let mut parts = FxHashMap::<(LocalId, Member), LocalId>::default();
    let Body { locals, blocks } = body;
    let mut part = |record: LocalId, member: Member| {
        *parts.entry((record, member)).or_insert_with(|| {
            let whole = &locals[record];
            locals.alloc(Local::temporary(program.member_type(&whole.ty, member).unwrap_or(Ty::Unit), whole.span))
        })
    };
    for block in blocks.values_mut() {
        for Statement { kind, span } in std::mem::take(&mut block.statements) {
            let mut copy =
                |target, value: Operand| block.statements.push(Statement::assign(target, Rvalue::Use(value), span));
            match kind {
                StatementKind::Assign(record, Rvalue::Construct(case, args)) if qualifies[record.index()] => {
                    for (arg, index) in args.iter().zip(0..) {
                        copy(part(record, Member { case, index }), arg.value);
                    }
                }
                StatementKind::Assign(target, Rvalue::Load(Place::Field(record, member)))
                    if qualifies[record.index()] =>
                {
                    copy(target, part(record, member).into());
                }
                StatementKind::Store(Place::Field(record, member), value) if qualifies[record.index()] => {
                    copy(part(record, member), value);
                }
                kind => block.statements.push(Statement { kind, span }),
            }
        }
    }
    true
}

fn candidates(program: &Program, body: &Body) -> Vec<bool> {
    let mut other_uses = body.use_counts();
    let mut constructions = vec![0; body.locals.len()];
    for statement in body.statements() {
        match statement.kind {
            StatementKind::Assign(record, Rvalue::Construct(..)) => constructions[record.index()] += 1,
            StatementKind::Assign(_, Rvalue::Load(Place::Field(record, _)))
            | StatementKind::Store(Place::Field(record, _), _) => other_uses[record.index()] -= 1,
            _ => {}
        }
    }
    let definitions = body.definitions();
    let qualifies = |(id, local): (LocalId, &Local)| {
        let is_record = matches!(local.ty, Ty::Adt(adt, _) if program.adts[adt].kind == AdtKind::Record);
        let index = id.index();
        is_record
            && other_uses[index] == 0
            && constructions[index] > 0
            && constructions[index] == definitions[index].len()
    };
    body.locals.iter().map(qualifies).collect()
}
