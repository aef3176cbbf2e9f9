//! Splits a program into translation units, and writes each with the declarations that it needs.
//!
//! A function's unit follows from its file, its name or its only caller, never from its position, so an edit leaves the
//! text of the other units as it was. No unit of functions has a line number in it: those are all in `sites.c`, which is only data
//! and is quick to compile.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use maxon_mir::Program;
use maxon_mir::ir::{Body, FunctionId, Origin};
use maxon_syntax::{FileId, SourceMap};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::families::{self, Families};
use crate::names::Names;
use crate::spelling::Speller;
use crate::support::{Item, Shared, Sites};
use crate::{CFile, HEADER, Input, function, startup, support};

/// The number of MIR statements up to which a program is one unit, so that the C compiler sees all of it.
const SMALL_PROGRAM: usize = 6000;
/// The number that the units of a larger one are meant to stay under, since an edit compiles a whole unit again.
const UNIT_SIZE: usize = 2000;
/// About how many shared helpers make a unit of that size.
const HELPERS_IN_A_UNIT: usize = 200;

/// The functions of each unit. If there are several units, the first has only the start-up code.
pub(crate) fn split(program: &Program, sources: &SourceMap, names: &Names, debug: bool) -> Vec<Vec<FunctionId>> {
    let defined = || program.functions.iter().filter_map(|(id, function)| Some((id, function, function.body()?)));
    let total: usize = defined().map(|(.., body)| body.size()).sum();
    if total <= SMALL_PROGRAM {
        return vec![defined().map(|(id, ..)| id).collect()];
    }
    let mut file_sizes = FxHashMap::<FileId, usize>::default();
    defined().for_each(|(_, function, body)| *file_sizes.entry(function.span.file).or_default() += Body::size(body));
    // Without optimisation, starting the C compiler is a larger part of a unit's time.
    let count = total.div_ceil(if debug { 2 * UNIT_SIZE } else { UNIT_SIZE }).next_power_of_two();
    let (mut units, families) = (vec![Vec::new(); count + 1], Families::of(program));
    for (id, ..) in defined() {
        let head = families.head(id);
        let function = &program.functions[head];
        // A file's functions call each other and are edited together, so they stay together where they fit.
        let together = function.origin == Origin::User && file_sizes[&function.span.file] <= UNIT_SIZE;
        let key = sources.get(function.span.file).filter(|_| together).map_or(names.function(head), |file| file.name());
        units[1 + FxBuildHasher.hash_one(key) as usize % count].push(id);
    }
    units[1..].iter_mut().for_each(|unit| unit.sort_by_key(|&id| names.function(id)));
    units
}

/// The functions that some unit other than their own names. The rest are `static`, which spares the C compiler work.
pub(crate) fn shared_functions(program: &Program, split: &[Vec<FunctionId>]) -> FxHashSet<FunctionId> {
    let placed = || split.iter().enumerate().flat_map(|(unit, ids)| ids.iter().map(move |&id| (id, unit)));
    let homes: FxHashMap<FunctionId, usize> = placed().collect();
    let mut shared = FxHashSet::default();
    let mut name = |id: FunctionId, from: usize| shared.extend((homes.get(&id) != Some(&from)).then_some(id));
    program.entry.into_iter().chain(program.startup).for_each(|id| name(id, 0));
    for (id, unit) in placed() {
        families::named_by(program, id).into_iter().for_each(|named| name(named, unit));
    }
    shared
}

pub(crate) fn write(input: Input<'_>, split: &[Vec<FunctionId>]) -> Vec<CFile> {
    let units = split.par_iter().enumerate().filter(|(index, functions)| *index == 0 || !functions.is_empty());
    let file = |(index, functions): (usize, &Vec<FunctionId>)| {
        let (text, shared) = unit(input, functions, index == 0);
        (CFile { name: if index == 0 { "program.c".into() } else { format!("part{index}.c") }, text }, shared)
    };
    let (mut files, shared): (Vec<CFile>, Vec<Shared>) = units.map(file).unzip();
    files.extend(helper_units(input, shared.iter().flat_map(|it| it.helpers.clone()).collect()));
    // Two units that send one message both have the site of its reply.
    let sites: Sites = shared.into_iter().flat_map(|it| it.sites).collect();
    if !sites.is_empty() {
        let definitions: String = sites.iter().map(|(name, site)| format!("const MxSite {name} = {site};\n")).collect();
        files.push(CFile { name: "sites.c".into(), text: format!("#include \"{HEADER}\"\n\n{definitions}") });
    }
    files
}

/// The units that define `wanted`, and the shared helpers that those call in turn.
fn helper_units(input: Input<'_>, mut wanted: BTreeMap<String, Item>) -> Vec<CFile> {
    let count = wanted.len().div_ceil(HELPERS_IN_A_UNIT).next_power_of_two();
    while !wanted.is_empty() {
        let unit = |index: usize| {
            let owns = |name: &str| FxBuildHasher.hash_one(name) as usize % count == index;
            let own = wanted.iter().filter(|(name, _)| owns(name)).map(|(_, item)| item.clone());
            let (text, shared) = support::write(input, own, owns);
            (CFile { name: format!("helpers{index}.c"), text: format!("#include \"{HEADER}\"\n\n{text}") }, shared)
        };
        let (files, shared): (Vec<CFile>, Vec<Shared>) = (0..count).into_par_iter().map(unit).unzip();
        let known = wanted.len();
        wanted.extend(shared.into_iter().flat_map(|it| it.helpers));
        if wanted.len() == known {
            return files;
        }
    }
    Vec::new()
}

fn unit(input: Input<'_>, functions: &[FunctionId], has_main: bool) -> (String, Shared) {
    let mut pieces: Vec<_> = functions.par_iter().map(|&id| function::write(input, id)).collect();
    if has_main {
        let mut speller = Speller::new(input);
        // It goes first, out of reach of the functions' `#line`s.
        pieces.insert(0, (startup::write(&mut speller), speller.needs));
    }
    let (definitions, needs): (Vec<String>, Vec<_>) = pieces.into_iter().unzip();
    let (declarations, shared) = support::write(input, needs.into_iter().flatten(), |_| input.is_one_unit);
    let calls = if has_main && !input.is_one_unit { "#define MX_DEFINE_CALLS\n" } else { "" };
    (format!("{calls}#include \"{HEADER}\"\n\n{declarations}{}\n", definitions.join("\n\n")), shared)
}
