//! The parts of a value that `clone()` does not simply duplicate.
//!
//! A function value is not copied, so the clone shares what it has captured. A hand-written `clone` may do anything:
//! share a field, write its receiver, touch a global. Everything else in a clone is new.

use rustc_hash::FxHashSet;

use crate::facts::{Path, Root, Selector};
use crate::ir::{AdtId, FunctionId, Head, Member, Origin, Program, Ty};

/// Parts that lie deeper than this are placed only as "somewhere below".
const DEEPEST_PART: usize = 4;

/// A place in a value that is being copied.
#[derive(Debug)]
pub(in crate::facts) struct CopiedPart {
    /// The way to it from the original, which is [`Root::Param`] 0.
    pub path: Path,
    /// The hand-written `clone` that copies it. Without one it is a function value.
    pub clone_function: Option<FunctionId>,
}

/// The types of a program that can be such parts.
#[derive(Debug, PartialEq)]
pub(in crate::facts) struct Copies {
    /// The user's types that have a hand-written `clone`, or a function value among their fields.
    special: Vec<AdtId>,
    has_captures: bool,
}

impl Copies {
    pub fn of(program: &Program) -> Copies {
        let has_captures = program.functions.values().any(|function| function.captures > 0);
        let is_special = |&id: &AdtId| {
            let mut fields = program.adts[id].fields();
            written_clone(program, id).is_some() || (has_captures && fields.any(|it| is_function(&it.ty)))
        };
        Copies { special: program.adts.iter().map(|(id, _)| id).filter(is_special).collect(), has_captures }
    }

    /// Whether any copy in the program can have such a part.
    pub fn can_matter(&self) -> bool {
        self.has_captures || !self.special.is_empty()
    }

    pub fn parts(&self, program: &Program, ty: &Ty) -> Vec<CopiedPart> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(Path::of(Root::Param(0)), ty.clone())];
        while let Some((mut path, ty)) = pending.pop() {
            path.shorten(DEEPEST_PART);
            if !seen.insert((path.clone(), ty.clone())) || seen.len() > Program::MOST_TYPES {
                continue;
            }
            match &ty {
                Ty::Adt(id, _) if let Some(function) = written_clone(program, *id) => {
                    found.push(CopiedPart { path, clone_function: Some(function) });
                }
                Ty::Function(_) if self.has_captures => found.push(CopiedPart { path, clone_function: None }),
                // A value of unknown type may be of any of the special ones, or hold one.
                Ty::Dynamic(_) | Ty::Param(_) => {
                    for path in [path.then(Selector::Below), path] {
                        pending.extend(self.special.iter().map(|&id| (path.clone(), Ty::adt(id))));
                    }
                }
                Ty::Array(element) => pending.push((path.then(Selector::Element), (**element).clone())),
                _ => {
                    let held = |(member, ty): (Member, Ty)| (path.then(Selector::Member(member)), ty);
                    pending.extend(program.members(&ty).into_iter().map(held));
                }
            }
        }
        found
    }
}

fn written_clone(program: &Program, adt: AdtId) -> Option<FunctionId> {
    program.clones.get(&Head::Adt(adt)).copied().filter(|&clone| program.functions[clone].origin == Origin::User)
}

fn is_function(ty: &Ty) -> bool {
    matches!(ty, Ty::Function(_)) || ty.children().any(is_function)
}
