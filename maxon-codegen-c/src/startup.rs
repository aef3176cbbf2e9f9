//! C's `main`, and the description of the program that it hands to the runtime.

use maxon_mir::ir::{FunctionId, Origin, Ty};

use crate::spelling::Speller;
use crate::support::{Purpose, Root, Walk};
use crate::text::{braced, string_literal};

pub(crate) fn write(c: &mut Speller<'_>) -> String {
    let (program, options) = (c.input.program, c.input.options);
    let spawns = program.is_parallel();
    let mut parts = Vec::new();
    let mut fields = vec![".abi_version = MX_ABI_VERSION,".into(), format!(".spawns = {spawns},")];
    let mut callback = |field: &str, result: &str, mut lines: Vec<String>| {
        lines.insert(0, "(void)cx;".into());
        parts.push(braced(&format!("static {result} program_{field}(MxContext *cx)"), lines));
        fields.push(format!(".{field} = program_{field},"));
    };
    if let Some(startup) = program.startup {
        callback("init_globals", "void", init_globals(c, startup));
        callback("drop_globals", "void", drop_globals(c));
    }
    callback("main", "int64_t", program.entry.map_or(vec!["return 0;".into()], |entry| run_entry(c, entry)));
    for (field, choice) in [("reactor", &options.reactor), ("scheduler", &options.scheduler)] {
        fields.extend(choice.iter().map(|choice| format!(".{field} = {},", string_literal(choice))));
    }
    fields.extend(options.async_trace.then(|| ".traces = true,".into()));
    let symbols = symbols(c);
    // A trace is read from the executable, and that of a library is its host's.
    if !symbols.is_empty() && options.library.is_none() {
        fields.push(format!(".symbols = program_symbols,\n.symbol_count = {},", symbols.len()));
        parts.push(braced("static const MxSymbol program_symbols[] =", symbols) + ";");
    }
    let description = braced("static const MxProgram program =", fields) + ";";
    let start =
        if options.system_heap { "mx_start(argc, argv, &program, true)" } else { "mx_main(argc, argv, &program)" };
    match &options.library {
        Some(library) => parts.extend(library.definitions(description)),
        None => parts.push(braced("int main(int argc, char **argv)", [description, format!("return {start};")])),
    }
    if !c.input.is_one_unit {
        let globals =
            program.globals.iter().map(|(id, global)| c.declare(&global.ty, c.input.names.global(id)) + ";\n");
        parts.insert(0, globals.collect());
    }
    parts.join("\n\n")
}

/// The `let`s that services share are frozen before the first service can start.
fn init_globals(c: &mut Speller<'_>, startup: FunctionId) -> Vec<String> {
    let mut lines = vec![format!("{}(cx);", c.function(startup))];
    for (id, global) in c.input.program.globals.iter().filter(|(_, global)| global.frozen) {
        let roots = vec![Root::named(&global.ty, c.global(id), &global.name)];
        let walk = Walk { purpose: Purpose::Global, constants_proved: false, roots, subject: &global.name };
        lines.extend(walk.statement(c, || "NULL".into()));
    }
    lines
}

fn drop_globals(c: &mut Speller<'_>) -> Vec<String> {
    let program = c.input.program;
    let counted = program.globals.iter().rev().filter(|(_, global)| program.is_counted(&global.ty));
    let drop = |(id, global): (_, &maxon_mir::ir::Global)| {
        let (name, empty) = (c.global(id), c.empty(&global.ty));
        c.store(&global.ty, &name, &empty)
    };
    counted.map(drop).collect()
}

/// An entry point with no result ends with 0, and one that fails with 1.
fn run_entry(c: &mut Speller<'_>, entry: FunctionId) -> Vec<String> {
    let (function, name) = (&c.input.program.functions[entry], c.function(entry));
    let has_code = function.result != Ty::Unit;
    let Some(error) = &function.error else {
        return if has_code { vec![format!("return {name}(cx);")] } else { vec![format!("{name}(cx);\nreturn 0;")] };
    };
    let mut lines = vec![format!("MxInt code = 0;\n{} = {};", c.declare(error, "error"), c.empty(error))];
    lines.push(format!("if ({name}(cx, {}&error)) return code;", if has_code { "&code, " } else { "" }));
    lines.extend(c.is_counted(error).then(|| c.release(error, "error")));
    lines.push("return 1;".into());
    lines
}

/// The functions that a panic's trace shows.
fn symbols(c: &Speller<'_>) -> Vec<String> {
    let written = c.input.program.functions.iter().filter(|(_, function)| function.origin == Origin::User);
    let symbol = |(id, function): (_, &maxon_mir::ir::Function)| {
        format!("{{\"{}\", {}}},", crate::function::body_name(c.input, id), string_literal(&function.name))
    };
    written.map(symbol).collect()
}
