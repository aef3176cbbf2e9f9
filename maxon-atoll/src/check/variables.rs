//! Variables: their scopes, their capture by `spawn`, and the places that can be assigned.

use std::rc::Rc;

use maxon_syntax::{Code, Diagnostic, Span};

use super::{Checker, Want};
use crate::syntax::ast::{self, Name};
use crate::tree::{Expr, ExprKind, Function, Role, Variable, VariableId};
use crate::types::{ERR, Type};

/// A function or a `spawn` body that is being checked.
pub struct Frame<'a> {
    pub function: Function,
    /// The variables in scope, innermost last.
    pub scope: Vec<(&'a str, VariableId)>,
    /// For each enclosing loop, whether a `break` leaves it.
    pub loops: Vec<bool>,
    /// Unknown for a `spawn` whose context does not give it.
    pub result: Option<Type>,
    /// The error that `?` and `error` return, where `result` is unknown.
    pub error: Option<Type>,
    /// The type of each value that it returns.
    pub returned: Vec<(Type, Span)>,
    /// For each parameter of a `spawn` body, what the enclosing frame gives it.
    captured: Vec<Expr>,
}

/// A variable or a part of one, as the frame that can first name it reads it.
struct Part {
    /// That frame's position among the open ones.
    home: usize,
    /// How it is written, such as `job.steps[i]`.
    path: String,
    value: Expr,
}

impl Frame<'_> {
    pub fn new(name: String, span: Span, result: Option<Type>) -> Self {
        let (variables, params, callees, body) = (Vec::new(), Vec::new(), Vec::new(), Expr::void(span));
        let function = Function { name, span, variables, params, result: Type::Unknown, body, waits: false, callees };
        Frame {
            function,
            scope: Vec::new(),
            loops: Vec::new(),
            result,
            error: None,
            returned: Vec::new(),
            captured: Vec::new(),
        }
    }

    /// The declared result, or else the one that the body implies.
    pub fn settled_result(&self) -> Type {
        let first =
            self.returned.iter().map(|(ty, _)| ty).find(|ty| **ty != Type::Never).cloned().unwrap_or(Type::Void);
        self.result.clone().unwrap_or_else(|| match &self.error {
            Some(error) if first.side(ERR) != Some(error) => Type::result(first, error.clone()),
            _ => first,
        })
    }

    fn add(&mut self, name: String, span: Span, ty: Type, role: Role) -> VariableId {
        self.function.variables.push(Variable { name, span, ty, role, is_written_in_place: false });
        self.function.variables.len() - 1
    }

    fn find(&self, name: &str) -> Option<VariableId> {
        self.scope.iter().rev().find(|(known, _)| *known == name).map(|&(_, id)| id)
    }

    fn read(&self, id: VariableId, span: Span) -> Expr {
        Expr::new(ExprKind::Variable(id), self.function.variables[id].ty.clone(), span)
    }

    /// Reads the capture called `path`, adding it with this value if it is new.
    fn capture(&mut self, path: &str, value: Expr) -> Expr {
        let span = value.span;
        let known = self.function.params.iter().copied().find(|&id| self.function.variables[id].name == path);
        let id = known.unwrap_or_else(|| {
            let id = self.add(path.into(), span, value.ty.clone(), Role::Capture);
            self.function.params.push(id);
            self.captured.push(value);
            id
        });
        self.read(id, span)
    }
}

impl<'a> Checker<'a, '_> {
    pub(super) fn declare(&mut self, name: Name<'a>, ty: Type, role: Role) -> VariableId {
        let frame = self.frame();
        let id = frame.add(name.text.into(), name.span, ty, role);
        frame.scope.extend((name.text != "_").then_some((name.text, id)));
        id
    }

    /// A variable that the source cannot name, and an expression that reads it.
    pub(super) fn hidden(&mut self, name: &str, ty: Type, span: Span) -> (VariableId, Expr) {
        let id = self.frame().add(name.into(), span, ty, Role::Immutable);
        (id, self.frame().read(id, span))
    }

    /// Runs `check`, and then forgets the variables that it declared.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame().scope.len();
        let result = check(self);
        self.frame().scope.truncate(outer);
        result
    }

    /// Reads `expr` if it is a variable, or a part of one at any depth. A task captures just that part, so that the
    /// rest is neither copied nor, if it holds tasks, taken from the parent.
    pub(super) fn variable_path(&mut self, expr: &ast::Expr<'a>) -> Option<Expr> {
        let Part { home, path, value } = self.part(expr)?;
        Some(self.frames[home + 1..].iter_mut().fold(value, |value, frame| frame.capture(&path, value)))
    }

    fn part(&mut self, expr: &ast::Expr<'a>) -> Option<Part> {
        match &expr.kind {
            ast::ExprKind::Name(name) => {
                let (home, id) =
                    self.frames.iter().enumerate().rev().find_map(|(at, it)| Some((at, it.find(name.text)?)))?;
                Some(Part { home, path: name.text.to_owned(), value: self.frames[home].read(id, name.span) })
            }
            ast::ExprKind::Field(base, field) => {
                let Part { home, path, value } = self.part(base)?;
                Some(Part { home, path: format!("{path}.{}", field.text), value: self.field(value, *field) })
            }
            ast::ExprKind::Index(list, index) => self.element_part(list, index, expr.span),
            _ => None,
        }
    }

    /// An element that holds a task, at an index that is known before the `spawn`. Any other list is captured whole,
    /// so that an index which the task never gets to is never checked.
    fn element_part(&mut self, list: &ast::Expr<'a>, index: &ast::Expr<'a>, span: Span) -> Option<Part> {
        let list = self.part(list).filter(|list| list.home + 1 < self.frames.len())?;
        let Type::List(element) = &list.value.ty else { return None };
        let element = Some((**element).clone()).filter(|element| self.holds_task(element))?;
        let index = match index.kind {
            ast::ExprKind::Int(at) => {
                Part { home: list.home, path: at.to_string(), value: self.expr(index, Want::Exactly(&Type::Int)) }
            }
            _ => self.part(index).filter(|index| index.home + 1 < self.frames.len() && index.value.ty.is_integer())?,
        };
        let (home, path) = (list.home.max(index.home), format!("{}[{}]", list.path, index.path));
        let pair = [list, index].map(|part| {
            self.frames[part.home + 1..=home].iter_mut().fold(part.value, |value, it| it.capture(&part.path, value))
        });
        Some(Part { home, path, value: Expr::new(ExprKind::Index(Box::new(pair)), element, span) })
    }

    pub(super) fn unknown_name(&mut self, name: Name<'_>) -> Expr {
        let error = Diagnostic::new(Code::NO_USABLE_VALUE, name.span, format!("there is no variable `{}`", name.text));
        let in_scope = self.frames.iter().flat_map(|frame| &frame.scope).map(|&(name, _)| name);
        self.report(error.with_suggestion(name.text, in_scope))
    }

    pub(super) fn spawn(&mut self, body: &ast::Expr<'a>, want: Want<'_>, span: Span) -> Expr {
        let result = if let Some(Type::Task(result)) = want.literal_type() { Some((**result).clone()) } else { None };
        self.frames.push(Frame::new(format!("{}.spawn", self.frames[0].function.name), span, result));
        let Frame { function, captured, .. } = self.finish_body(body);
        let (id, ty) =
            (self.declarations.signatures.len() + self.tasks.len(), Type::Task(Rc::new(function.result.clone())));
        self.tasks.push(Function { waits: true, ..function });
        Expr::new(ExprKind::Spawn(id, captured), ty, span)
    }

    /// Checks that `place` may be assigned or, with `in_place`, changed.
    pub(super) fn require_mutable(&mut self, place: &Expr, in_place: bool) {
        let id = match &place.kind {
            _ if place.ty == Type::Unknown => return,
            ExprKind::Variable(id) => *id,
            ExprKind::Field(base, _) => return self.require_mutable(base, true),
            ExprKind::Index(pair) => return self.require_mutable(&pair[0], true),
            _ => {
                return drop(self.error(
                    Code::IMMUTABLE_ASSIGNED,
                    place.span,
                    "only a variable, or a part of one, can be changed".into(),
                ));
            }
        };
        let variable = &mut self.frame().function.variables[id];
        variable.is_written_in_place |= in_place;
        let name = &variable.name;
        let fault = |why: &str| {
            Diagnostic::new(Code::IMMUTABLE_ASSIGNED, place.span, format!("`{name}` cannot be changed: {why}"))
        };
        let copy = format!("change a copy, made with `mut copy := {name}`");
        let error = match variable.role {
            Role::Mutable => return,
            Role::Capture => fault("a task captures by value").with_help(copy + ", and return it as the task's result"),
            Role::Parameter => fault("it is a parameter").with_help(copy),
            Role::Immutable => fault("it is not `mut`")
                .with_label(variable.span, "declared here")
                .with_help(format!("declare it with `mut {name} :=`")),
        };
        self.report(error);
    }
}
