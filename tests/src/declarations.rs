//! The standard library and the Atoll front end each say what some functions of the runtime take and give. The C
//! compiler checks every such declaration against the runtime's header.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use libtest_mimic::{Failed, Trial};
use maxon_cli::mir::ir::{Code, Function, Program, Ty};
use maxon_cli::syntax::{self, ParseOptions, SourceMap};
use maxon_cli::{Options, compile, mir, sema};

use crate::case;

pub fn trials(root: &Path) -> [Trial; 2] {
    let (header, root) = (root.join("../maxon-rt/include/maxon_rt.h"), root.to_owned());
    let trial = |name: &str, declared: Box<dyn FnOnce() -> BTreeSet<String> + Send>| {
        let header = header.clone();
        Trial::test(format!("runtime functions of {name}"), move || agree(&header, &declared()))
    };
    [trial("the library", Box::new(of_library)), trial("Atoll", Box::new(move || of_atoll(&root)))]
}

fn of_library() -> BTreeSet<String> {
    let mut sources = SourceMap::new();
    let library = sema::library::add_to(&mut sources);
    let parsed = syntax::parse(&sources, &ParseOptions { library: library.clone(), ..Default::default() });
    let options = sema::Options { library, check_whole_library: true, ..Default::default() };
    assertions(&mir::lower(&sema::check(&sources, &parsed, &options).program))
}

/// Atoll declares a function when a program first needs it, and its test programs need them all.
fn of_atoll(root: &Path) -> BTreeSet<String> {
    let compiled = case::under(root, "programs/atoll").into_iter().map(|it| compile(&it.project, &Options::default()));
    compiled.flat_map(|it| it.analyzed().map(|(program, _)| assertions(program)).unwrap_or_default()).collect()
}

fn assertions(program: &Program) -> BTreeSet<String> {
    let assertion = |function: &Function| {
        let Code::Runtime(runtime) = &function.code else { return None };
        let params: String = function.params.iter().map(|param| format!(", {}", spell(program, &param.ty))).collect();
        let signature = format!("{} (MxContext *{params})", spell(program, &function.result));
        let is_same = format!("__builtin_types_compatible_p(__typeof__({}), {signature})", runtime.symbol);
        Some(format!("_Static_assert({is_same}, \"{} is declared as {signature}\");\n", function.name))
    };
    program.functions.values().filter_map(assertion).collect()
}

fn spell(program: &Program, ty: &Ty) -> &'static str {
    match ty {
        Ty::Unit => "void",
        Ty::Bool => "bool",
        Ty::Float => "double",
        Ty::String | Ty::Character => "MxString *",
        Ty::Array(_) => "MxArray *",
        Ty::Resource | Ty::SharedResource => "MxResource *",
        Ty::Promise(_) => "MxPromise *",
        Ty::Handle(_) => "MxService *",
        _ if !program.is_counted(ty) => "int64_t",
        _ => "struct NotKnownToTheRuntime *",
    }
}

fn agree(header: &Path, assertions: &BTreeSet<String>) -> Result<(), Failed> {
    if assertions.is_empty() {
        return Err("no declaration was found".into());
    }
    let file = tempfile::NamedTempFile::with_suffix(".c")?;
    std::fs::write(&file, assertions.iter().map(String::as_str).collect::<String>())?;
    let output = Command::new("cc").args(["-fsyntax-only", "-include"]).arg(header).arg(file.path()).output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}
