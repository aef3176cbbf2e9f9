//! Access paths: names for records, such as "the elements of the field `lines` of the first parameter".

use smallvec::SmallVec;

use crate::ir::{AdtId, Body, GlobalId, Id, LocalId, Location, Member, Program, Ty};

/// A record, or several, named by the way to reach it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path {
    /// Where the way starts.
    pub root: Root,
    /// The steps from there.
    pub steps: SmallVec<[Selector; 2]>,
}

/// The start of a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    /// What a parameter held on entry.
    Param(u32),
    /// The function value being called, which holds a closure's captures.
    Callee,
    /// A global variable. Its one field holds the value.
    Global(GlobalId),
    /// Wherever an assigned parameter's value goes, and whatever is moved to a service.
    Outside,
    /// A marker among a promise's objects: finishing it needs a reply from this service type.
    Reply(AdtId),
    /// A marker among a value's objects: something else may own it too.
    Shared,
    /// A marker among a function value's objects: it may be a closure that captures variables.
    Capturing,
    /// In a summary: a record that the call made. Number 0 is the result.
    New {
        /// Tells the call's records apart.
        number: u32,
        /// Whether it stands for several records.
        many: bool,
    },
    /// Within a function: a record that the operation at a location made.
    Site {
        /// The operation.
        at: Location,
        /// Tells that operation's records apart.
        number: u32,
        /// Whether it stands for several records, as those of a loop's earlier passes do.
        many: bool,
    },
}

/// One step from a record to a record that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Selector {
    /// A field or payload.
    Member(Member),
    /// What a field may hold while the function in hand is not looking: a value that has been overwritten since, or
    /// one that was stored under another name for the same record, or by another coroutine.
    Unseen(Member),
    /// Any element of an array.
    Element,
    /// An element that has been taken out of an array.
    Removed,
    /// What a closure has captured: the value of an immutable name, or else the variable, whose one field holds it.
    Capture {
        /// Its position among the captures.
        index: u32,
        /// Whether it is a mutable name.
        mutable: bool,
        /// A hash of its type. A call may be of any closure of its shape, and this keeps the way into one closure's
        /// capture from being followed into another's.
        kind: u32,
    },
    /// The value or error of a promise.
    Outcome,
    /// From a promise to an argument of its coroutine, which holds that until it ends.
    Argument(u32),
    /// Any number of further steps. It ends a path that would otherwise be too long.
    Below,
}

impl Path {
    /// The most steps that a path spells out.
    pub const DEEPEST: usize = 12;

    /// The path of a root itself.
    pub fn of(root: Root) -> Path {
        Path { root, steps: SmallVec::new() }
    }

    /// The steps that lead on from this path to `inner`, if that may be this record or lie inside it.
    pub fn steps_to<'a>(&self, inner: &'a Path) -> Option<&'a [Selector]> {
        if self.root != inner.root {
            return None;
        }
        for (index, step) in self.steps.iter().enumerate() {
            match (step.slot(), inner.steps.get(index)?.slot()) {
                (Selector::Below, _) | (_, Selector::Below) => return Some(&[Selector::Below]),
                (own, other) if own != other => return None,
                _ => {}
            }
        }
        Some(&inner.steps[self.steps.len()..])
    }

    /// The type of the records, for a path in the function that has this `body`, where the way to them says.
    pub fn type_in(&self, program: &Program, body: &Body) -> Option<Ty> {
        let (start, steps) = match (self.root, &self.steps[..]) {
            (Root::Param(index), steps) => (&body.locals[LocalId::at(index as usize)].ty, steps),
            (Root::Global(global), [Selector::VALUE, steps @ ..]) => (&program.globals[global].ty, steps),
            (Root::Site { at, number: 0, .. }, steps) => (&body.locals[body.operation(at)?.target].ty, steps),
            _ => return None,
        };
        type_along(program, start, steps)
    }

    /// This path with one more step.
    pub fn then(&self, step: Selector) -> Path {
        self.along(&[step])
    }

    /// This path with more steps.
    pub fn along(&self, steps: &[Selector]) -> Path {
        let mut path = self.clone();
        path.steps.extend_from_slice(steps);
        path.shorten(Path::DEEPEST);
        path
    }

    /// Says [`Selector::Below`] in place of all steps after the first `depth`.
    pub fn shorten(&mut self, depth: usize) {
        let depth = self.steps.iter().take(depth).take_while(|&&step| step != Selector::Below).count();
        if self.steps.len() > depth {
            self.steps.truncate(depth);
            self.steps.push(Selector::Below);
        }
    }
}

impl Selector {
    /// The step from a global or captured variable to its value.
    pub const VALUE: Selector = Selector::Member(Member { case: 0, index: 0 });

    /// Whether a record that is reached this way has left its holder.
    pub fn detaches(self) -> bool {
        matches!(self, Selector::Removed | Selector::Outcome)
    }

    /// Whether whoever has the holder can go on to read what a store under this step has put there.
    pub fn is_visible(self) -> bool {
        !matches!(self, Selector::Unseen(_) | Selector::Argument(_))
    }

    /// The step under which a record that is reached this way was stored.
    pub fn slot(self) -> Selector {
        match self {
            Selector::Removed => Selector::Element,
            Selector::Unseen(member) => Selector::Member(member),
            step => step,
        }
    }
}

impl Root {
    /// The result of a call, where that is a new record.
    pub const RESULT: Root = Root::New { number: 0, many: false };

    /// The [`Root::Site`] numbers from this one up stand for the variables that closures capture, by local.
    pub(crate) const FIRST_VARIABLE: u32 = 3 << 29;

    /// The variable that a [`Root::Site`] with this number stands for, if it is one.
    pub fn captured_variable(number: u32) -> Option<LocalId> {
        number.checked_sub(Root::FIRST_VARIABLE).map(|index| LocalId::at(index as usize))
    }

    /// Whether this stands for no record at all.
    pub fn is_marker(self) -> bool {
        matches!(self, Root::Reply(_) | Root::Shared | Root::Capturing)
    }

    /// Whether the function in hand, or one that it called, made the record.
    pub fn is_new(self) -> bool {
        matches!(self, Root::New { .. } | Root::Site { .. })
    }

    /// Whether the record existed before the function in hand was called.
    pub fn is_old(self) -> bool {
        !self.is_new() && !self.is_marker()
    }
}

/// The type of what `steps` lead to from a `ty`, where the types on the way say.
pub fn type_along(program: &Program, ty: &Ty, steps: &[Selector]) -> Option<Ty> {
    steps.iter().try_fold(ty.clone(), |ty, step| match (step.slot(), &ty) {
        (Selector::Member(member), _) => program.member_type(&ty, member),
        (Selector::Element, Ty::Array(element)) => Some((**element).clone()),
        _ => None,
    })
}
