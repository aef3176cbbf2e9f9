//! Writes one function: its stack check, its variables, and then its blocks in order.

mod arrays;
mod compact;
mod concurrency;
mod conditions;
mod control;
mod expression;
mod folding;
mod interpolation;
mod intrinsic;
mod statement;
mod statics;
mod structure;

use std::fmt::Write;

use maxon_mir::dataflow::Liveness;
use maxon_mir::ir::{Block, BlockId, Body, Definitions, FunctionId, Id, LocalId, Rvalue, Storage, TerminatorKind, Ty};
use maxon_syntax::Span;

use crate::Input;
use crate::spelling::{Speller, call, local_names};
use crate::support::Item;
use crate::text::{braced, string_literal};
use statics::Statics;

/// The C of one body, under construction.
struct Writer<'a> {
    c: Speller<'a>,
    id: FunctionId,
    body: &'a Body,
    names: Vec<String>,
    /// How often each local is read.
    reads: Vec<u32>,
    definitions: Definitions,
    /// For each temporary that is written in the place of its one use, its value.
    folded: Vec<Option<&'a Rvalue>>,
    /// Whether the C mentions each local, which must then be declared.
    mentioned: Vec<bool>,
    statics: Statics<'a>,
    /// The variable that says whether the last statement has panicked, until the test that follows it has read it.
    raised: Option<String>,
    /// The source of the statement being written.
    span: Span,
    /// Whether the block being written calls its helpers, to keep the C compiler's work down.
    is_compact: bool,
    compact_blocks: Vec<bool>,
    depth: usize,
    text: String,
}

/// The definition of a function that has a body, and what must be declared before it.
pub(crate) fn write(input: Input<'_>, id: FunctionId) -> (String, Vec<Item>) {
    let function = &input.program.functions[id];
    let body = function.body().expect("only functions with a body are written");
    let reads = body.use_counts();
    let mut writer = Writer {
        c: Speller::new(input),
        id,
        body,
        names: local_names(function),
        folded: folding::choose(input.program, body, &reads),
        reads,
        definitions: body.definitions(),
        mentioned: vec![false; body.locals.len()],
        statics: Statics::new(input, id),
        raised: None,
        span: function.span,
        is_compact: false,
        compact_blocks: compact::choose(input, body),
        depth: 1,
        text: String::new(),
    };
    writer.blocks();
    let code = std::mem::take(&mut writer.text);
    writer.c.needs.extend(writer.statics.outer_sites());
    (writer.definition(&code), writer.c.needs)
}

/// The C function that has the code of a function.
pub(crate) fn body_name(input: Input<'_>, id: FunctionId) -> String {
    let prefix = if input.stack.check(id).is_some_and(|check| check.is_separate) { "body_" } else { "" };
    format!("{prefix}{}", input.names.function(id))
}

impl Writer<'_> {
    fn definition(&mut self, code: &str) -> String {
        let (input, signature) = (self.c.input, self.c.signature(self.id));
        let head = format!("{}{}", self.c.linkage(self.id), signature.head(&self.c.function(self.id)));
        let check = input.stack.check(self.id).map(|check| {
            let slow = signature.forward(&call(&self.c.need(Item::SlowEntry(self.id)), signature.arguments("")));
            let slow = if signature.result == "void" { format!("{{ {slow} return; }}") } else { slow };
            (check.is_separate, format!("if (mx_stack_low(cx, {})) {slow}", check.need))
        });
        (self.span, self.depth) = (input.program.functions[self.id].span, 0);
        let mut wrapper = String::new();
        let mut prologue = self.declarations(code);
        match check {
            Some((true, check)) => {
                let name = body_name(input, self.id);
                self.line(format!("static MX_NOINLINE {} {{", signature.head(&name)));
                let run = signature.forward(&call(&name, signature.arguments("")));
                wrapper = format!("\n\n{}", braced(&head, [check, run]));
            }
            check => {
                self.line(format!("{head} {{"));
                prologue.extend(check.map(|(_, check)| check));
            }
        }
        self.depth = 1;
        prologue.into_iter().for_each(|line| self.line(line));
        self.text += code;
        // gcc wants a `return` even in a function that loops for ever.
        let leaves =
            |block: &Block| matches!(block.terminator.kind, TerminatorKind::Return(_) | TerminatorKind::Throw(_));
        if signature.result != "void" && !self.body.blocks.values().any(leaves) {
            self.line(format!("return ({}){{0}};", signature.result));
        }
        format!("{}}}{wrapper}", self.text)
    }

    /// The variables that a C compiler can see to be assigned before they are read. All others start empty: a cell must,
    /// the outputs of a call that fails are not all written, and a debugger should show no rubbish.
    fn assigned_first(&self) -> Vec<bool> {
        let is_plain = |id: LocalId| {
            let local = &self.body.locals[id];
            let is_shown = self.c.input.options.debug && local.name.is_some();
            let by_statements = self.definitions[id.index()].iter().all(|&at| self.body.statement(at).is_some());
            local.storage == Storage::Value && by_statements && !is_shown
        };
        let liveness = Liveness::of(self.body, is_plain);
        let is_read_first = |id: LocalId| liveness.at_start(self.body.entry()).contains(id);
        self.body.locals.iter().map(|(id, _)| is_plain(id) && !is_read_first(id)).collect()
    }

    fn declarations(&mut self, code: &str) -> Vec<String> {
        let assigned_first = self.assigned_first();
        let function = &self.c.input.program.functions[self.id];
        let mut lines = self.statics.take_declarations();
        let mut unread = Vec::new();
        for (id, local) in self.body.locals.iter() {
            let (name, is_param) = (&self.names[id.index()], id.index() < function.params.len());
            let is_mentioned = self.mentioned[id.index()];
            if is_mentioned && !is_param {
                let start = (!assigned_first[id.index()]).then(|| format!(" = {}", self.c.empty(&local.ty)));
                lines.push(format!("{}{};", self.c.declare(&local.ty, name), start.unwrap_or_default()));
            }
            let may_be_unread = self.reads[id.index()] == 0 || local.storage == Storage::Cell;
            if (is_param && !is_mentioned) || (is_mentioned && may_be_unread) {
                unread.push(name.as_str());
            }
        }
        let outputs =
            [("result", "*result = ", Some(&function.result)), ("error", "*error = ", function.error.as_ref())];
        for (name, store, ty) in outputs.into_iter().filter(|_| function.error.is_some()) {
            unread.extend(Some(name).filter(|_| ty != Some(&Ty::Unit) && !code.contains(store)));
        }
        unread.extend(Some("cx").filter(|_| !code.contains("(cx")));
        lines.push(unread.iter().map(|name| format!("(void){name};")).collect::<Vec<_>>().join(" "));
        lines
    }

    fn statements(&mut self, block: BlockId) {
        self.is_compact = self.compact_blocks[block.index()];
        self.body.blocks[block].statements.iter().for_each(|statement| self.statement(statement));
    }

    /// Whether the function returns after a panic, in a supervised service.
    fn unwinds(&self) -> bool {
        self.c.input.program.functions[self.id].unwinds
    }

    /// A statement that panics by the runtime's function of this kind. `arguments` are those after the context.
    ///
    /// In a function that unwinds it goes on, and sets a variable for the test that follows. Unlike the flag in the
    /// context, the C compiler can see that such a variable is false on the path that matters.
    fn panic(&mut self, kind: &str, arguments: String) -> String {
        if !self.unwinds() {
            return format!("mx_panic_{kind}(cx, {arguments});");
        }
        let raised = self.raised.insert(self.statics.flag());
        format!("{raised} = (mx_raise_{kind}(cx, {arguments}), true);")
    }

    /// The variable of a local: its value, or the address that it holds if it is a reference.
    fn variable(&mut self, local: LocalId) -> String {
        self.mentioned[local.index()] = true;
        self.names[local.index()].clone()
    }

    /// Writes one or more lines at the current depth.
    fn line(&mut self, lines: impl AsRef<str>) {
        let file = self.c.input.sources.get(self.span.file).filter(|_| self.c.input.options.debug);
        for line in lines.as_ref().lines() {
            if let Some(file) = file {
                _ = writeln!(self.text, "#line {} {}", file.line(self.span.start), string_literal(file.path()));
            }
            _ = writeln!(self.text, "{:indent$}{line}", "", indent = 4 * self.depth);
        }
    }

    /// Writes `head {`, whatever `inside` writes, and `}`.
    fn nested(&mut self, head: &str, inside: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{").trim_start());
        self.depth += 1;
        inside(self);
        self.depth -= 1;
        self.line("}");
    }
}
