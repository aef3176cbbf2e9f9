//! Splits a program into translation units, and writes each with the declarations that it needs.
//!
//! A function's unit follows from its file or its name, never from its position, so an edit leaves the text of the
//! other units as it was.

use std::hash::BuildHasher;

use maxon_mir::Program;
use maxon_mir::ir::{Body, FunctionId, Origin};
use maxon_syntax::{FileId, SourceMap};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::names::Names;
use crate::spelling::Speller;
use crate::{CFile, HEADER, Input, function, startup, support};

/// The number of MIR statements that a unit is meant to stay under.
const UNIT_SIZE: usize = 6000;

/// The functions of each unit. If there are several units, the first has only the start-up code.
pub(crate) fn split(program: &Program, sources: &SourceMap, names: &Names) -> Vec<Vec<FunctionId>> {
    let defined = || program.functions.iter().filter_map(|(id, function)| Some((id, function, function.body()?)));
    let total: usize = defined().map(|(.., body)| body.size()).sum();
    if total <= UNIT_SIZE {
        return vec![defined().map(|(id, ..)| id).collect()];
    }
    let mut file_sizes = FxHashMap::<FileId, usize>::default();
    defined().for_each(|(_, function, body)| *file_sizes.entry(function.span.file).or_default() += Body::size(body));
    let count = total.div_ceil(UNIT_SIZE).next_power_of_two();
    let mut units = vec![Vec::new(); count + 1];
    for (id, function, _) in defined() {
        // A new line moves the panics of the rest of its file, so a file's functions stay together where they fit.
        let together = function.origin == Origin::User && file_sizes[&function.span.file] <= UNIT_SIZE;
        let key = sources.get(function.span.file).filter(|_| together).map_or(names.function(id), |file| file.name());
        units[1 + FxBuildHasher.hash_one(key) as usize % count].push(id);
    }
    units[1..].iter_mut().for_each(|unit| unit.sort_by_key(|&id| names.function(id)));
    units
}

pub(crate) fn write(input: Input<'_>, split: &[Vec<FunctionId>]) -> Vec<CFile> {
    let units = split.par_iter().enumerate().filter(|(index, functions)| *index == 0 || !functions.is_empty());
    let file = |(index, functions): (usize, &Vec<FunctionId>)| CFile {
        name: if index == 0 { "program.c".into() } else { format!("part{index}.c") },
        text: unit(input, functions, index == 0),
    };
    units.map(file).collect()
}

fn unit(input: Input<'_>, functions: &[FunctionId], has_main: bool) -> String {
    let mut pieces: Vec<_> = functions.par_iter().map(|&id| function::write(input, id)).collect();
    if has_main {
        let mut speller = Speller::new(input);
        // It goes first, out of reach of the functions' `#line`s.
        pieces.insert(0, (startup::write(&mut speller), speller.needs));
    }
    let (definitions, needs): (Vec<String>, Vec<_>) = pieces.into_iter().unzip();
    let declarations = support::write(input, needs.into_iter().flatten());
    format!("#include \"{HEADER}\"\n\n{declarations}{}\n", definitions.join("\n\n"))
}
