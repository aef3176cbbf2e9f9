//! Splits a program into translation units, and writes each with the declarations that it needs.
//!
//! A function's unit follows from its file or its name, never from its position, so an edit leaves the text of the
//! other units as it was. No unit of functions has a line number in it: those are all in `sites.c`, which is only data
//! and is quick to compile.

use std::hash::BuildHasher;

use maxon_mir::Program;
use maxon_mir::ir::{Body, FunctionId, Origin};
use maxon_syntax::{FileId, SourceMap};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::names::Names;
use crate::spelling::Speller;
use crate::support::Sites;
use crate::{CFile, HEADER, Input, function, startup, support};

/// The number of MIR statements up to which a program is one unit, so that the C compiler sees all of it.
const SMALL_PROGRAM: usize = 6000;
/// The number that the units of a larger one are meant to stay under, since an edit compiles a whole unit again.
const UNIT_SIZE: usize = 2000;

/// The functions of each unit. If there are several units, the first has only the start-up code.
pub(crate) fn split(program: &Program, sources: &SourceMap, names: &Names) -> Vec<Vec<FunctionId>> {
    let defined = || program.functions.iter().filter_map(|(id, function)| Some((id, function, function.body()?)));
    let total: usize = defined().map(|(.., body)| body.size()).sum();
    if total <= SMALL_PROGRAM {
        return vec![defined().map(|(id, ..)| id).collect()];
    }
    let mut file_sizes = FxHashMap::<FileId, usize>::default();
    defined().for_each(|(_, function, body)| *file_sizes.entry(function.span.file).or_default() += Body::size(body));
    let count = total.div_ceil(UNIT_SIZE).next_power_of_two();
    let mut units = vec![Vec::new(); count + 1];
    for (id, function, _) in defined() {
        // A file's functions call each other and are edited together, so they stay together where they fit.
        let together = function.origin == Origin::User && file_sizes[&function.span.file] <= UNIT_SIZE;
        let key = sources.get(function.span.file).filter(|_| together).map_or(names.function(id), |file| file.name());
        units[1 + FxBuildHasher.hash_one(key) as usize % count].push(id);
    }
    units[1..].iter_mut().for_each(|unit| unit.sort_by_key(|&id| names.function(id)));
    units
}

pub(crate) fn write(input: Input<'_>, split: &[Vec<FunctionId>]) -> Vec<CFile> {
    let units = split.par_iter().enumerate().filter(|(index, functions)| *index == 0 || !functions.is_empty());
    let file = |(index, functions): (usize, &Vec<FunctionId>)| {
        let (text, sites) = unit(input, functions, index == 0);
        (CFile { name: if index == 0 { "program.c".into() } else { format!("part{index}.c") }, text }, sites)
    };
    let (mut files, sites): (Vec<CFile>, Vec<Sites>) = units.map(file).unzip();
    // Two units that send one message both have the site of its reply.
    let sites: Sites = sites.into_iter().flatten().collect();
    if !sites.is_empty() {
        let definitions: String = sites.iter().map(|(name, site)| format!("const MxSite {name} = {site};\n")).collect();
        files.push(CFile { name: "sites.c".into(), text: format!("#include \"{HEADER}\"\n\n{definitions}") });
    }
    files
}

fn unit(input: Input<'_>, functions: &[FunctionId], has_main: bool) -> (String, Sites) {
    let mut pieces: Vec<_> = functions.par_iter().map(|&id| function::write(input, id)).collect();
    if has_main {
        let mut speller = Speller::new(input);
        // It goes first, out of reach of the functions' `#line`s.
        pieces.insert(0, (startup::write(&mut speller), speller.needs));
    }
    let (definitions, needs): (Vec<String>, Vec<_>) = pieces.into_iter().unzip();
    let (declarations, sites) = support::write(input, needs.into_iter().flatten());
    (format!("#include \"{HEADER}\"\n\n{declarations}{}\n", definitions.join("\n\n")), sites)
}
