//! `maxon build` and `maxon check`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use maxon_cli::mir::ir::Phase;
use maxon_cli::syntax::{self, ParseOptions, Parsed, SourceMap};
use maxon_cli::{
    Compilation, Entry, Error, Exported, Language, Options, Project, Report, Result, Target, compile,
    on_compiler_threads, replace_file,
};

use crate::arguments::{Build, Check, Stage};
use crate::console::Console;
use crate::manifest;

pub fn build(request: Build, console: &Console) -> Result<()> {
    build_paths(&manifest::resolve(request, console)?, console)
}

pub fn check(request: &Check, console: &Console) -> Result<()> {
    let (project, mut options) = (Project::load(&request.paths)?, request.settings.options()?);
    if request.lib {
        options.entry = Entry::Library(name_of(&default_output(&request.paths[0])?));
    }
    let project = if request.fix { crate::fix::repair(request, project, &options, console)? } else { project };
    match request.emit {
        Some(stage) => console.print(stage_text(stage, &project, &options)?),
        None => kept(console.with_progress(|| compile(&project, &options))).verdict(),
    }
}

/// Builds the program that the request's paths name.
pub fn build_paths(request: &Build, console: &Console) -> Result<()> {
    let (project, mut options) = (Project::load(&request.paths)?, request.settings.options()?);
    let default = default_output(&request.paths[0])?;
    let name = name_of(&default);
    let default = match request.lib {
        Some(_) => default.parent().unwrap_or(&default).to_owned(),
        None if options.target.os == "Wasi" => default.with_added_extension("wasm"),
        None => default,
    };
    if request.lib.is_some() {
        options.entry = Entry::Library(name.clone());
    }
    let mut output = request.output.clone().unwrap_or(default);
    match (request.emit, &request.output) {
        (stage, _) if request.runtime_source && stage != Some(Stage::C) => {
            return Err(Error::Usage("--runtime-source goes with --emit=c".into()));
        }
        (Some(stage), None) => return console.print(stage_text(stage, &project, &options)?),
        (Some(Stage::C), Some(_)) if request.lib.is_some() => {
            return Err(Error::Usage("--emit=c -o writes an executable's directory, and not a library's".into()));
        }
        (Some(Stage::C), Some(folder)) => console.with_progress(|| {
            let runtime = if request.runtime_source { Exported::Source } else { Exported::Archive };
            compile(&project, &options).export_with(&request.settings.toolchain(console)?, folder, &name, runtime)
        })?,
        (Some(stage), Some(file)) => {
            project.protect(file)?;
            replace_file(file, stage_text(stage, &project, &options)?)?;
        }
        (None, _) => console.with_progress(|| {
            project.protect(&output)?;
            let compilation = kept(compile(&project, &options));
            compilation.verdict()?;
            let toolchain = request.settings.toolchain(console)?;
            match request.lib {
                Some(linkage) => output = compilation.build_library(&toolchain, linkage, &output)?,
                None => compilation.build(&toolchain, &output)?,
            }
            if request.emit_ir {
                replace_file(&output.with_added_extension("ir"), compilation.prepared()?.to_string())?;
            }
            Ok(())
        })?,
    }
    console.print(format_args!("Compiled -> {}\n", output.display()))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Keeps a compilation until the process ends, which frees it faster than dropping it would.
pub fn kept(compilation: Compilation) -> &'static Compilation {
    Box::leak(Box::new(compilation))
}

/// `dir/x.maxon` gives `dir/x`, and the directory `app` gives `app/app`.
fn default_output(first: &Path) -> Result<PathBuf> {
    if !first.is_dir() {
        return Ok(first.with_extension(""));
    }
    let real = first.canonicalize().map_err(Error::io("read", first))?;
    Ok(first.join(real.file_name().unwrap_or("program".as_ref())))
}

fn stage_text(stage: Stage, project: &Project, options: &Options) -> Result<String> {
    if project.language() != Language::Maxon && matches!(stage, Stage::Ast | Stage::Hir) {
        return Err(Error::Usage("only a Maxon program has this stage; try --emit=mir".into()));
    }
    on_compiler_threads(|| match stage {
        Stage::Ast => {
            let (sources, parsed) = parse(project, options.target.clone())?;
            Ok(parsed.files.iter().map(|file| format!("// {}\n{file:#?}\n", sources.path(file.file))).collect())
        }
        Stage::Hir => {
            let compilation = compile(project, options);
            compilation.verdict()?;
            Ok(compilation.hir().map(users_items).unwrap_or_default())
        }
        Stage::Mir => {
            let compilation = compile(project, options);
            let (program, facts) = compilation.accepted()?;
            Ok(program.to_text(Phase::Source, |function| Some(facts.effects(function).to_string())))
        }
        Stage::PreparedMir => Ok(compile(project, options).prepared()?.to_string()),
        Stage::C => {
            let program = compile(project, options).to_c()?;
            let files = [&program.header].into_iter().chain(&program.units);
            Ok(files.map(|file| format!("/* ==== {} ==== */\n{}", file.name, file.text)).collect())
        }
    })
}

/// The syntax trees of a project that has no syntax error.
pub fn parse(project: &Project, target: Target) -> Result<(SourceMap, Parsed)> {
    let sources = project.source_map();
    let parsed = on_compiler_threads(|| syntax::parse(&sources, &ParseOptions { target, library: vec![] }));
    if !parsed.diagnostics.is_empty() {
        return Err(Error::Refused(Report { sources: sources.into(), diagnostics: parsed.diagnostics }));
    }
    Ok((sources, parsed))
}

/// The declarations of the user's own, without the library's.
fn users_items(program: &maxon_cli::sema::hir::Program) -> String {
    let mut text = String::new();
    let mut add = |is_library: bool, id: &dyn std::fmt::Debug, item: &dyn std::fmt::Debug| {
        if !is_library {
            let _ = writeln!(text, "{id:?} = {item:#?}");
        }
    };
    program.adts.iter().for_each(|(id, adt)| add(adt.is_library, &id, adt));
    program.globals.iter().for_each(|(id, global)| add(global.is_library, &id, global));
    program.functions.iter().for_each(|(id, function)| add(function.is_library, &id, function));
    text
}
