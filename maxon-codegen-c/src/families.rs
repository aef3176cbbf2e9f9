//! Keeps a function in the unit of the only function that names it. The C compiler then sees all of its uses, and can
//! inline it or drop it.
//!
//! ```text
//!   main ─┬─ report ─┬─ load          `report` heads a family of four. `main` is the only caller of `report` too,
//!         │          └─ rank ─ cmp    but all that it calls would not fit in a unit
//!         └─ …
//! ```

use std::collections::{BTreeMap, BTreeSet};

use maxon_mir::ir::{Body, FunctionId, Program};

/// The most MIR statements in a family of several functions.
const LARGEST: usize = 1000;

/// For each function that is no head, the one that names it.
pub(crate) struct Families(BTreeMap<FunctionId, FunctionId>);

/// The other functions that the body of `id` calls, starts, sends to or takes as values.
pub(crate) fn named_by(program: &Program, id: FunctionId) -> BTreeSet<FunctionId> {
    let mut named = BTreeSet::new();
    for operation in program.functions[id].body().into_iter().flat_map(Body::operations) {
        operation.rvalue.each_function(|function| _ = named.insert(function));
    }
    named.remove(&id);
    named
}

impl Families {
    pub fn of(program: &Program) -> Families {
        let mut users = BTreeMap::<FunctionId, Vec<FunctionId>>::new();
        for (id, _) in program.functions.iter() {
            named_by(program, id).into_iter().for_each(|named| users.entry(named).or_default().push(id));
        }
        // The start-up code names these too. So every function is reached from one that has no parent.
        users.retain(|id, users| users.len() == 1 && ![program.entry, program.startup].contains(&Some(*id)));
        let mut children = BTreeMap::<FunctionId, Vec<FunctionId>>::new();
        users.iter().for_each(|(&id, users)| children.entry(users[0]).or_default().push(id));
        let children_of = |id: FunctionId| children.get(&id).into_iter().flatten().copied();

        let mut parents_first =
            Vec::from_iter(program.functions.iter().map(|it| it.0).filter(|id| !users.contains_key(id)));
        let mut next = 0;
        while let Some(&id) = parents_first.get(next) {
            parents_first.extend(children_of(id));
            next += 1;
        }
        let (mut sizes, mut parents) = (BTreeMap::new(), BTreeMap::new());
        for id in parents_first.into_iter().rev() {
            let own = program.functions[id].body().map_or(0, Body::size);
            let whole = own + children_of(id).map(|child| sizes[&child]).sum::<usize>();
            if whole <= LARGEST {
                parents.extend(children_of(id).map(|child| (child, id)));
            }
            sizes.insert(id, if whole <= LARGEST { whole } else { own });
        }
        Families(parents)
    }

    /// The function that decides the unit of this one.
    pub fn head(&self, id: FunctionId) -> FunctionId {
        std::iter::successors(Some(id), |id| self.0.get(id).copied()).last().unwrap_or(id)
    }
}
