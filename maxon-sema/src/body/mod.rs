//! Checks one body: syntax in, typed expressions out.
//!
//! A [`Checker`] lives for one function and only reads the declarations. Types flow upward from the leaves; a `hint`
//! flows down only to shape literals, and is never a demand. Where something is wrong, the checker reports it and
//! goes on with an expression of [`Type::Error`], which fits everywhere, so one fault gives one error.

mod arguments;
mod assign;
mod builtins;
mod calls;
mod casts;
mod closures;
mod coerce;
mod comparison;
mod concurrency;
mod derived;
mod enums;
mod errors;
mod expr;
mod fixes;
mod handlers;
mod indexing;
mod inference;
mod literals;
mod locals;
mod loops;
mod matching;
mod methods;
mod names;
mod operators;
mod patterns;
mod ranges;
mod records;
mod stmt;
mod text;
mod tuples;
mod unsigned;

use la_arena::Arena;
use maxon_syntax::ast::{self, Ast};
use maxon_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashMap;

use self::coerce::Slot;
use self::errors::TryBlock;
use self::locals::Locals;
use self::loops::Jumps;
use crate::decl::{Declarations, Resolver, Scope, ScopeId, Source};
use crate::findings::{Findings, error};
use crate::hir::{self, Body, Expr, ExprId, ExprKind, FunctionId, GlobalId, LocalId, LocalKind, Type};
use crate::reach::Uses;
use crate::types::{Constant, MAX_TYPE_SIZE, is_too_large};

/// How deep the calls, selections and casts of one expression may nest or chain. Beyond it: E2015.
pub const MAX_EXPRESSION_DEPTH: u32 = 1000;

/// The errors that leave a body's meaning clear, so that the later stages can still look for theirs.
const HARMLESS: [Code; 7] = [
    Code::ERROR_IGNORED,
    Code::NEEDLESS_JUMP_LABEL,
    Code::NEEDLESS_CAST,
    Code::UNUSED_NAME,
    Code::NO_EFFECT,
    Code::UNREACHABLE,
    Code::REPEATED_LOOKUP,
];

/// The outcome of checking one body.
pub(crate) struct CheckedBody {
    /// None if it is faulty.
    pub body: Option<Body>,
    pub uses: Uses,
    pub findings: Findings,
}

pub(crate) fn check_function(decls: &Declarations<'_>, id: FunctionId) -> CheckedBody {
    let (declared, function) = (&decls.functions[id], &decls.program.functions[id]);
    let mut checker = Checker::new(decls, declared.scope, Context::Function(id));
    let is_damaged = matches!(
        declared.source,
        Source::Written(ast::Function { damaged: true, .. }) | Source::Test(ast::Test { damaged: true, .. })
    );
    let root = match declared.source {
        _ if is_damaged && !decls.is_indexing => checker.faulty(function.span),
        Source::Written(ast @ ast::Function { body: ast::FunctionBody::Block(block), .. }) => {
            checker.declare_params(function, &ast.params, declared.is_witness);
            checker.function_body(function, block)
        }
        Source::Test(test) => checker.block(&test.body),
        Source::Default(value) => {
            let value = checker.value_as(value, &function.result, Slot::Checked);
            checker.return_node(value)
        }
        Source::Derived(adt, kind) => checker.derived_body(function, adt, kind),
        Source::Tuple(kind) => checker.tuple_body(function, kind),
        Source::Adapter(target) => checker.adapter_body(function, target),
        Source::Initializer(global) => {
            // Its errors and mentions were noted when it gave the global its type.
            let (checked, ..) = check_initializer(decls, global);
            return CheckedBody {
                findings: Findings { index: checked.findings.index, ..Findings::default() },
                ..checked
            };
        }
        Source::Written(_) => checker.faulty(function.span),
    };
    if is_damaged {
        // What the parser skipped would make these errors mere consequences.
        checker.findings.diagnostics.clear();
        checker.is_poisoned = true;
    }
    checker.finish(root)
}

/// The body that computes a global, the global's type, and its value if that is a constant.
pub(crate) fn check_initializer(decls: &Declarations<'_>, id: GlobalId) -> (CheckedBody, Type, Option<Constant>) {
    let global = &decls.globals[id];
    let mut checker = Checker::new(decls, global.scope, Context::Initializer(id));
    let mut value = match &global.defined {
        Some(text) => checker.string(text, checker.ast[global.ast.value].span),
        None => checker.initial_value(global.ast.value),
    };
    if checker.ty(value).is_generic() {
        value = checker.fail(error(
            Code::UNSUPPORTED,
            global.ast.name.span,
            "a static field cannot depend on a type parameter",
        ));
    }
    checker.refuse_other_globals(id);
    let (ty, constant) = (checker.ty(value).clone(), checker.constant(value));
    if !checker.marks(value).is_huge {
        value = checker.coerce(value, &ty, Slot::Checked);
    }
    let root = checker.return_node(value);
    (checker.finish(root), ty, constant)
}

/// What the body belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Function(FunctionId),
    Initializer(GlobalId),
}

/// What is known of an expression beyond its kind and type.
#[derive(Clone, Copy, Default)]
struct Marks {
    /// It is an integer constant above `i64::MAX`, which its node holds as a negative number.
    is_huge: bool,
    /// It is a constant that was folded from a local, so the language checks its range only at run time.
    is_indirect: bool,
    /// It is the `.name`, `.ordinal` or `.rawValue` of a case.
    is_accessor: bool,
    /// It is a `match` that the compiler wrote, as for the text of an error.
    is_supplied: bool,
    /// It is `min` or `max` of two integers, which became floats on the way.
    is_float_of_integers: bool,
    /// The global constant that it stands for.
    folded: Option<GlobalId>,
}

/// An expression whose error, if it can have one, has not been given to a handler yet.
struct Operation {
    id: ExprId,
    throws: Option<Type>,
}

impl From<ExprId> for Operation {
    fn from(id: ExprId) -> Operation {
        Operation { id, throws: None }
    }
}

struct Checker<'d, 'a> {
    decls: &'d Declarations<'a>,
    scope_id: ScopeId<'a>,
    scope: &'d Scope<'a>,
    ast: &'a Ast,
    context: Context,
    exprs: Arena<Expr>,
    marks: FxHashMap<ExprId, Marks>,
    locals: Locals,
    /// The statements so far of every open block, outermost first.
    statements: Vec<ExprId>,
    jumps: Jumps,
    try_blocks: Vec<TryBlock>,
    /// Each cast of a `var` to its own alias, with the error that it is if the `var` never leaves its range.
    casts_of_vars: Vec<(LocalId, Diagnostic)>,
    depth: u32,
    /// Whether any expression has a faulty type, be the fault here or in a declaration.
    is_poisoned: bool,
    findings: Findings,
}

impl<'d, 'a> Checker<'d, 'a> {
    fn new(decls: &'d Declarations<'a>, scope_id: ScopeId<'a>, context: Context) -> Self {
        let scope = &decls.scopes[scope_id];
        Checker {
            decls,
            scope_id,
            scope,
            ast: decls.files[scope.file.index()].ast,
            context,
            exprs: Arena::new(),
            marks: FxHashMap::default(),
            locals: Locals::default(),
            statements: Vec::new(),
            jumps: Jumps::default(),
            try_blocks: Vec::new(),
            casts_of_vars: Vec::new(),
            depth: 0,
            is_poisoned: false,
            findings: Findings::default(),
        }
    }

    fn declare_params(&mut self, function: &hir::Function, written: &[ast::Param], may_go_unused: bool) {
        let mut params = function.params.iter();
        if let Some(receiver) = function.has_receiver.then(|| params.next()).flatten() {
            let local = self.unnamed_local("self", LocalKind::Receiver, receiver.ty.clone(), receiver.span);
            self.locals.receiver = Some(local);
            self.locals.params.push(local);
        }
        for (param, written) in params.zip(written) {
            let local = self.declare(written.name, LocalKind::Parameter, param.ty.clone());
            self.locals.facts[local].is_used = may_go_unused;
            self.locals.params.push(local);
        }
    }

    fn function_body(&mut self, function: &hir::Function, block: &ast::Block) -> ExprId {
        let body = self.block(block);
        if !matches!(function.result, Type::Unit | Type::Error) && *self.ty(body) != Type::Never && self.is_sound() {
            let message = format!("`{}` can reach its end without returning a value", function.name);
            let help = format!("return a `{}` on every path", self.show(&function.result));
            self.report(
                error(Code::MISSING_RETURN, function.span, message)
                    .with_label(block.end, "it ends here")
                    .with_help(help),
            );
        }
        self.with_preset_fields(body)
    }

    fn is_sound(&self) -> bool {
        !self.is_poisoned && self.findings.diagnostics.iter().all(|diagnostic| HARMLESS.contains(&diagnostic.code))
    }

    fn finish(mut self, root: ExprId) -> CheckedBody {
        let is_sound = self.is_sound();
        self.report_needless_casts_of_vars();
        if is_sound && self.decls.influence.writes_u64_max && !self.in_library() {
            self.honour_u64_max();
        }
        if is_sound && !self.in_library() {
            self.findings.diagnostics.extend(self.locals.unused());
        }
        if self.is_indexed() {
            self.index_body();
        }
        let body = Body { exprs: self.exprs, locals: self.locals.arena, params: self.locals.params, root };
        CheckedBody { uses: Uses::of(&body), body: is_sound.then_some(body), findings: self.findings }
    }

    /// The function whose body this is, unless the code at hand is in a closure or an initialiser.
    fn function(&self) -> Option<&'d hir::Function> {
        match self.context {
            Context::Function(id) if !self.locals.in_closure() => Some(&self.decls.program.functions[id]),
            _ => None,
        }
    }

    fn in_library(&self) -> bool {
        self.decls.is_library(self.scope.file)
    }

    fn resolver(&mut self) -> Resolver<'_, 'a> {
        Resolver::new(self.decls, self.scope_id, &mut self.findings)
    }

    fn ty(&self, id: ExprId) -> &Type {
        &self.exprs[id].ty
    }

    fn span(&self, id: ExprId) -> Span {
        self.exprs[id].span
    }

    fn marks(&self, id: ExprId) -> Marks {
        self.marks.get(&id).copied().unwrap_or_default()
    }

    fn mark(&mut self, id: ExprId) -> &mut Marks {
        self.marks.entry(id).or_default()
    }

    fn is_faulty(&self, id: ExprId) -> bool {
        *self.ty(id) == Type::Error
    }

    fn show(&self, ty: &Type) -> String {
        self.decls.show(ty, self.scope)
    }

    fn show_type_of(&self, id: ExprId) -> String {
        self.show(self.ty(id))
    }

    /// The source at `span` if it is short enough to quote in a message.
    fn quote(&self, span: Span) -> &'a str {
        Some(self.decls.sources.snippet(span)).filter(|text| text.len() <= 40 && !text.contains('\n')).unwrap_or("…")
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.findings.report(diagnostic);
    }

    /// Reports a fault, and gives an expression to stand in its place.
    fn fail(&mut self, diagnostic: Diagnostic) -> ExprId {
        let span = diagnostic.span.unwrap_or(self.scope.span);
        self.report(diagnostic);
        self.faulty(span)
    }

    /// Stands in for an expression whose fault has been reported.
    fn faulty(&mut self, span: Span) -> ExprId {
        self.node(ExprKind::Int(0), Type::Error, span)
    }

    fn node(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        // Literals and generic calls build types out of types, which a chain of them could make huge.
        if is_too_large(&ty) {
            if self.is_poisoned {
                return self.faulty(span);
            }
            return self.fail(error(
                Code::UNSUPPORTED,
                span,
                format!("the type of this has over {MAX_TYPE_SIZE} parts"),
            ));
        }
        self.is_poisoned |= ty.has_error();
        self.exprs.alloc(Expr { kind, ty, span })
    }

    fn string(&mut self, text: &str, span: Span) -> ExprId {
        self.node(ExprKind::Text(text.into()), self.decls.known.string(), span)
    }

    fn local_node(&mut self, local: LocalId, span: Span) -> ExprId {
        self.node(ExprKind::Local(local), self.locals.arena[local].ty.clone(), span)
    }

    fn return_node(&mut self, value: ExprId) -> ExprId {
        self.node(ExprKind::Return(Some(value)), Type::Never, self.span(value))
    }

    /// A block of these statements, which gives no value.
    fn sequence(&mut self, statements: Vec<ExprId>, span: Span) -> ExprId {
        let leaves = statements.iter().any(|&statement| *self.ty(statement) == Type::Never);
        self.node(ExprKind::Block(statements, None), if leaves { Type::Never } else { Type::Unit }, span)
    }
}

/// Arguments that are given in the order of their positions.
fn in_order(values: impl IntoIterator<Item = ExprId>) -> Vec<hir::Arg> {
    values.into_iter().zip(0..).map(|(value, position)| hir::Arg { position, value }).collect()
}
