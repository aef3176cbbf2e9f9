//! Provenance: the source-level name that a temporary was read from, such as `p` for the value of `p.a.b`.

use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::ir::{
    Body, Definitions, GlobalId, Id, LocalId, LocalKind, Location, Member, Operand, Place, Program, Rvalue, Ty,
};

/// Traces the temporaries of one body back to names.
#[derive(Debug)]
pub struct Provenance<'a> {
    program: &'a Program,
    body: &'a Body,
    /// Most bodies raise no question, so this waits for the first.
    definitions: OnceLock<Definitions>,
}

/// A variable that the source names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A local or parameter.
    Local(LocalId),
    /// A global.
    Global(GlobalId),
}

/// One expression that a value may have come from.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The name at the start of the expression; none if it starts with a call or literal.
    pub subject: Option<Subject>,
    /// The operation at the start, if that is no name.
    pub operation: Option<Location>,
    /// Whether a field is read on the way.
    pub through_field: bool,
    /// An immutable field on the way.
    pub immutable_field: Option<&'a str>,
}

impl<'a> Provenance<'a> {
    /// Prepares to answer questions about `body`.
    pub fn of(program: &'a Program, body: &'a Body) -> Provenance<'a> {
        Provenance { program, body, definitions: OnceLock::new() }
    }

    /// The locations that assign a local.
    pub fn definitions(&self, local: LocalId) -> &[Location] {
        &self.all_definitions()[local.index()]
    }

    /// The value of a local that is assigned only once.
    pub fn sole_definition(&self, local: LocalId) -> Option<&'a Rvalue> {
        self.body.sole_definition(self.all_definitions(), local)
    }

    /// The expressions that an operand may be the value of: several for a conditional or a `match`.
    pub fn sources(&self, operand: Operand) -> SmallVec<[Source<'a>; 1]> {
        let start = Source { subject: None, operation: None, through_field: false, immutable_field: None };
        let mut found = SmallVec::new();
        let mut pending: SmallVec<[_; 2]> = operand.local().map(|local| (local, start)).into_iter().collect();
        while let Some((local, source)) = pending.pop() {
            if self.body.locals[local].kind != LocalKind::Temporary {
                found.push(Source { subject: Some(Subject::Local(local)), ..source });
                continue;
            }
            for operation in self.definitions(local).iter().filter_map(|&at| self.body.operation(at)) {
                match *operation.rvalue {
                    Rvalue::Use(Operand::Local(next)) | Rvalue::Wrap(Operand::Local(next), _) if next != local => {
                        pending.push((next, source));
                    }
                    Rvalue::Load(Place::Field(base, member)) => {
                        let immutable_field = source.immutable_field.or(self.immutable_field(base, member));
                        pending.push((base, Source { through_field: true, immutable_field, ..source }));
                    }
                    Rvalue::Load(Place::Global(global)) => {
                        found.push(Source { subject: Some(Subject::Global(global)), ..source });
                    }
                    _ => found.push(Source { operation: Some(operation.at), ..source }),
                }
            }
        }
        found
    }

    /// The variable that an operand is, or that has been moved into it.
    pub fn variable(&self, operand: Operand) -> Option<LocalId> {
        let local = operand.local()?;
        match self.sole_definition(local) {
            _ if self.body.locals[local].kind != LocalKind::Temporary => Some(local),
            Some(&Rvalue::Move(variable)) => Some(variable),
            _ => None,
        }
    }

    /// The named locals that an operand is, or is a field of.
    pub fn locals(&self, operand: Operand) -> impl Iterator<Item = LocalId> + use<'a> {
        self.sources(operand).into_iter().filter_map(|source| match source.subject {
            Some(Subject::Local(local)) => Some(local),
            _ => None,
        })
    }

    /// Whether nothing may be written through this name.
    pub fn is_immutable(&self, subject: Subject) -> bool {
        match subject {
            Subject::Local(local) => self.body.locals[local].kind.is_immutable(),
            Subject::Global(global) => !self.program.globals[global].mutable,
        }
    }

    /// Whether an operand may be an immutable name, or a field of one.
    pub(crate) fn is_through_immutable(&self, operand: Operand) -> bool {
        self.sources(operand).iter().any(|source| source.subject.is_some_and(|subject| self.is_immutable(subject)))
    }

    /// A name as the source spells it, and where it is declared.
    pub fn declaration(&self, subject: Subject) -> (&'a str, maxon_syntax::Span) {
        match subject {
            Subject::Local(local) => (self.body.locals[local].label(), self.body.locals[local].span),
            Subject::Global(global) => (&self.program.globals[global].name, self.program.globals[global].span),
        }
    }

    /// `` `name` `` for an operand that has a name, and `this value` for any other.
    pub fn describe(&self, operand: Operand) -> String {
        match self.sources(operand).first() {
            Some(&Source { subject: Some(subject), through_field, .. }) => {
                format!("{}`{}`", if through_field { "this part of " } else { "" }, self.declaration(subject).0)
            }
            _ => "this value".into(),
        }
    }

    fn all_definitions(&self) -> &Definitions {
        self.definitions.get_or_init(|| self.body.definitions())
    }

    fn immutable_field(&self, base: LocalId, member: Member) -> Option<&'a str> {
        let Ty::Adt(adt, _) = &self.body.locals[base].ty else { return None };
        let field = self.program.adts[*adt].cases.get(member.case as usize)?.fields.get(member.index as usize)?;
        (!field.mutable).then_some(&field.name)
    }
}
