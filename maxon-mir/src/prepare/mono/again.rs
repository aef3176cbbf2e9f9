//! Finds out whether an edited program can still be instantiated, by making only the instances that are new or stale.
//!
//! Instances that the program no longer needs are not noticed, so what is checked is the program and perhaps more. If
//! that passes, the program does. If not, only a fresh start can tell.

use std::collections::BTreeMap;
use std::mem::swap;

use maxon_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Instance, Mono, cycles, types};
use crate::facts::Facts;
use crate::ir::{Code, FunctionId, FunctionRef, GlobalId, Id, Program};

/// What instantiation has found so far: the parts of a [`Mono`] that outlast a version of the program.
#[derive(Default)]
pub(crate) struct KnownInstances {
    types: types::Tables,
    output: Program,
    instances: FxHashMap<Instance, FunctionId>,
    switches: Vec<(Instance, FunctionId, Option<usize>)>,
    globals: BTreeMap<GlobalId, GlobalId>,
    holdings: cycles::Holdings,
    /// The source functions whose instances have to be made again.
    stale: FxHashSet<FunctionId>,
}

impl KnownInstances {
    /// Follows an edit. `new_ids` is by old function, and `is_stale` by new.
    pub fn invalidate(&mut self, new_ids: &[Option<FunctionId>], is_stale: &[bool]) {
        let has_moved = |function: &FunctionRef| new_ids[function.id.index()] != Some(function.id);
        let moved: Vec<_> = self.instances.extract_if(|instance, _| instance.source().is_some_and(has_moved)).collect();
        let renumbered = |(instance, made): (Instance, FunctionId)| {
            let old = instance.source()?;
            let new = FunctionRef { id: new_ids[old.id.index()]?, ..old.clone() };
            Some((
                if let Instance::Copying(_, copied) = instance {
                    Instance::Copying(new, copied)
                } else {
                    Instance::Declared(new)
                },
                made,
            ))
        };
        self.instances.extend(moved.into_iter().filter_map(renumbered));
        self.stale = self.stale.iter().filter_map(|old| new_ids[old.index()]).collect();
        self.stale.extend((0..is_stale.len()).filter(|&at| is_stale[at]).map(FunctionId::at));
    }

    /// Makes the instances that are missing or stale.
    pub fn complete(mut self, source: &Program, facts: &Facts) -> Result<KnownInstances, Box<Diagnostic>> {
        let mut mono = Mono::new(source, facts);
        self.exchange(&mut mono);
        let is_stale = |it: &FunctionRef| self.stale.contains(&it.id) && source.functions[it.id].body().is_some();
        let stale = mono.instances.iter().filter(|(instance, _)| instance.source().is_some_and(is_stale));
        mono.pending.extend(stale.map(|(instance, &made)| (instance.clone(), made)));
        mono.instantiate_program()?;
        self.exchange(&mut mono);
        self.stale.clear();
        // Only the signatures are looked at again.
        self.output.functions.values_mut().filter(|it| it.body().is_some()).for_each(|it| it.code = Code::Missing);
        Ok(self)
    }

    fn exchange(&mut self, mono: &mut Mono<'_>) {
        mono.types.exchange(&mut self.types);
        swap(&mut self.output, &mut mono.output);
        swap(&mut self.instances, &mut mono.instances);
        swap(&mut self.switches, &mut mono.switches);
        swap(&mut self.globals, &mut mono.globals);
        swap(&mut self.holdings, &mut mono.holdings);
    }
}

impl Instance {
    /// The source function whose body it is made from.
    fn source(&self) -> Option<&FunctionRef> {
        match self {
            Instance::Declared(function) | Instance::Copying(function, _) => Some(function),
            _ => None,
        }
    }
}
