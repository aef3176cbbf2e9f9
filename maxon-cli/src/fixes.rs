//! Repairs: those that follow from an error's code and the syntax at its position, and applying the certain ones.
//!
//! A repair that needs types comes with its diagnostic instead. The flow rules see no text, so all of theirs are here.

use std::collections::BTreeMap;

use maxon_syntax::ast::{Ast, Binder, Expr, ExprKind, StmtKind, Visibility};
use maxon_syntax::{Code, Diagnostic, Edit, FileId, Fix, Span};

use crate::Session;

/// A repair can uncover further errors, but not this many times over.
const MOST_ROUNDS: usize = 50;

impl Session {
    /// Makes every [certain](Fix::is_certain) repair that `admits` lets through, and then those of the errors that this
    /// uncovers. Returns how many there were. No file on disk changes.
    pub fn fix(&mut self, admits: impl Fn(&Session, &Diagnostic) -> bool) -> usize {
        let mut total = 0;
        for _ in 0..MOST_ROUNDS {
            let diagnostics = self.check().to_vec();
            let syntax_errors = &self.parsed().diagnostics;
            // While some text does not parse, the other errors may be mere consequences.
            let trusted = if syntax_errors.is_empty() { &diagnostics } else { syntax_errors };
            let (mut edits, mut count) = (BTreeMap::<FileId, Vec<Edit>>::new(), 0);
            for diagnostic in trusted.iter().filter(|diagnostic| admits(self, diagnostic)) {
                let certain = Vec::from_iter(self.fixes(diagnostic).into_iter().filter(|fix| fix.is_certain));
                let Ok([fix]) = <[Fix; 1]>::try_from(certain) else { continue };
                // One that touches another waits for the next round.
                let touches = |a: Span, b: Span| a.start <= b.end && b.start <= a.end;
                let taken = |new: &Edit| {
                    edits.get(&new.span.file).is_some_and(|all| all.iter().any(|old| touches(old.span, new.span)))
                };
                if !fix.edits.iter().any(taken) {
                    fix.edits.into_iter().for_each(|edit| edits.entry(edit.span.file).or_default().push(edit));
                    count += 1;
                }
            }
            if count == 0 {
                break;
            }
            total += count;
            for (file, edits) in edits {
                let has_mark = self.project().files[file.index()].bytes.starts_with("\u{feff}".as_bytes());
                let text = Edit::apply(self.sources()[file].text(), &edits);
                self.edit(file, if has_mark { format!("\u{feff}{text}") } else { text });
            }
        }
        total
    }
}

/// Every repair of an error, within the project's own files.
pub(crate) fn of(diagnostic: &Diagnostic, session: &Session) -> Vec<Fix> {
    let mut fixes = diagnostic.fixes.clone();
    let Some(span) = diagnostic.span else { return fixes };
    let site = |span: Span| Site {
        span,
        text: session.sources()[span.file].text(),
        ast: &session.parsed().files[span.file.index()],
        session,
    };
    let (here, first_label) = (site(span), diagnostic.labels.first().map(|label| site(label.span)));
    let labels = || diagnostic.labels.iter().map(|label| site(label.span));
    match diagnostic.code {
        Code::NEEDLESS_VAR => fixes.extend(here.var_to_let()),
        Code::IMMUTABLE_ASSIGNED | Code::IMMUTABLE_WRITTEN => fixes.extend(labels().find_map(|it| it.let_to_var())),
        Code::NEEDLESS_TRY => fixes.extend(here.remove_try()),
        Code::NEEDLESS_CAST => fixes.extend(here.remove_cast()),
        Code::NEEDLESS_JUMP_LABEL => {
            fixes.push(Fix::certain("Remove the label", [Edit::remove(here.with_blanks_before())]))
        }
        Code::QUALIFIED_PATTERN => fixes.extend(here.remove_qualifier()),
        Code::NEEDLESS_EXPORT | Code::NEEDLESS_MODULE | Code::EXPORT_COULD_BE_MODULE => {
            fixes.extend(here.narrow(diagnostic.code).into_iter().flatten());
        }
        Code::UNUSED_NAME => fixes.extend(here.remove_variable()),
        Code::UNUSED_ALIAS => {
            let line = here.ast.declaration(span).map(|decl| Edit::remove(site(decl.span).whole_lines()));
            fixes.extend(line.map(|line| Fix::possible(format!("Remove `{}`", here.snippet()), [line])));
        }
        Code::USE_AFTER_MOVE => {
            let variable = diagnostic.message.split('`').nth(1).unwrap_or_default();
            fixes.extend(first_label.unwrap_or(here).clone_moved(variable));
        }
        Code::CHANGED_WHILE_BORROWED => fixes.extend(first_label.and_then(|it| it.clone_value())),
        Code::SENT_VALUE_SHARED | Code::LENT_VALUE_ESCAPES | Code::REPLY_SHARES_STATE | Code::VAR_SHARES_IMMUTABLE
            if diagnostic.help.as_ref().is_some_and(|help| help.contains(".clone()")) =>
        {
            fixes.extend(here.clone_value());
        }
        _ => {}
    }
    fixes.retain(|fix| fix.edits.iter().all(|edit| edit.span.file.index() < session.project().files.len()));
    fixes
}

/// A place that a diagnostic points at.
struct Site<'a> {
    span: Span,
    text: &'a str,
    ast: &'a Ast,
    session: &'a Session,
}

impl Site<'_> {
    fn snippet(&self) -> &str {
        &self.text[self.span.range()]
    }

    fn with_blanks_before(&self) -> Span {
        Span { start: self.text[..self.span.start as usize].trim_end_matches([' ', '\t']).len() as u32, ..self.span }
    }

    /// The span with its indentation and its line break, unless something else follows on its line.
    fn whole_lines(&self) -> Span {
        let rest = self.text[self.span.end as usize..].trim_start_matches([' ', '\t', '\r']).strip_prefix('\n');
        rest.map_or(self.span, |rest| Span { end: (self.text.len() - rest.len()) as u32, ..self.with_blanks_before() })
    }

    /// Where `keyword` stands in front of the name here, or of the tuple that has it; with the names that it declares.
    fn keyword(&self, keyword: &str) -> Option<(Span, Vec<Span>)> {
        let tuple = self.ast.stmts.values().find_map(|stmt| match &stmt.kind {
            StmtKind::Let { binder: Binder::Tuple(names, whole), .. } if whole.contains(self.span) => {
                Some((*whole, names))
            }
            _ => None,
        });
        let names = tuple.map_or(vec![self.span], |(_, names)| names.iter().map(|name| name.span).collect());
        let before = self.text[..tuple.map_or(self.span, |it| it.0).start as usize].trim_end().strip_suffix(keyword)?;
        let is_word = !before.ends_with(|last: char| last.is_ascii_alphanumeric() || last == '_');
        is_word.then(|| (Span::new(self.span.file, before.len()..before.len() + keyword.len()), names))
    }

    fn var_to_let(&self) -> Option<Fix> {
        let (keyword, names) = self.keyword("var")?;
        let found = self.session.diagnostics()?;
        let never_changes = |name: &Span| {
            &self.text[name.range()] == "_"
                || found.iter().any(|it| (it.code, it.span) == (Code::NEEDLESS_VAR, Some(*name)))
        };
        names.iter().all(never_changes).then(|| Fix::certain("Change `var` to `let`", [Edit::replace(keyword, "let")]))
    }

    fn let_to_var(&self) -> Option<Fix> {
        Some(Fix::possible(
            format!("Declare `{}` with `var`", self.snippet()),
            [Edit::replace(self.keyword("let")?.0, "var")],
        ))
    }

    fn remove_try(&self) -> Option<Fix> {
        self.ast.exprs.values().find_map(|expr| {
            let ExprKind::Try(attempt, handler) = &expr.kind else { return None };
            let (attempt, whole) = (self.ast[*attempt].span, Some(expr.span).filter(|&it| it == self.span)?);
            let edits = [Span { end: attempt.start, ..whole }, Span { start: attempt.end, ..whole }].map(Edit::remove);
            let title = if handler.is_some() { "Remove `try` and its `otherwise`" } else { "Remove `try`" };
            // A handler of several lines may hold code that the author wants to keep.
            Some(
                Fix::possible(title, edits)
                    .certain_if(!self.text[attempt.end as usize..whole.end as usize].contains('\n')),
            )
        })
    }

    fn remove_cast(&self) -> Option<Fix> {
        self.ast.exprs.values().filter(|expr| expr.span == self.span).find_map(|expr| {
            let ExprKind::Cast(value, _) = expr.kind else { return None };
            Some(Fix::certain("Remove the cast", [Edit::remove(Span { start: self.ast[value].span.end, ..self.span })]))
        })
    }

    fn remove_qualifier(&self) -> Option<Fix> {
        let (_, case) = self.snippet().split_once('.')?;
        Some(Fix::certain(format!("Write just `{}`", case.trim()), [Edit::replace(self.span, case.trim())]))
    }

    /// Gives a declaration the visibility that it needs, or says that it is meant for other programs.
    fn narrow(&self, code: Code) -> Option<[Fix; 2]> {
        let decl = self.ast.declaration(self.span)?;
        let word = if decl.visibility == Visibility::Module { "module" } else { "export" };
        let rest = self.text[decl.span.start as usize..].strip_prefix(word)?.trim_start_matches([' ', '\t']);
        let modifier = Span { end: (self.text.len() - rest.len()) as u32, ..decl.span };
        let narrowed = match code {
            Code::EXPORT_COULD_BE_MODULE => {
                Fix::certain("Change `export` to `module`", [Edit::replace(modifier, "module ")])
            }
            _ => Fix::certain(format!("Remove `{word}`"), [Edit::remove(modifier)]),
        };
        Some([narrowed, Fix::possible(format!("Change `{word}` to `public`"), [Edit::replace(modifier, "public ")])])
    }

    /// Gets rid of an unused name. Whatever its initialiser does is kept.
    fn remove_variable(&self) -> Option<Fix> {
        let (name, ast) = (self.span, self.ast);
        let edit = ast.stmts.values().find_map(|stmt| match &stmt.kind {
            StmtKind::Let { binder: Binder::Name(declared), value, .. } if declared.span == name => {
                let mut inside = ast.exprs.values().filter(|expr| ast[*value].span.contains(expr.span));
                Some(if inside.any(|expr| matches!(expr.kind, ExprKind::Call(..) | ExprKind::Await(_))) {
                    Edit::replace(Span { end: name.end, ..stmt.span }, "_")
                } else {
                    Edit::remove(Site { span: stmt.span, ..*self }.whole_lines())
                })
            }
            StmtKind::For { binder: Binder::Name(declared), .. } if declared.span == name => {
                Some(Edit::replace(name, "_"))
            }
            StmtKind::Let { binder: Binder::Tuple(_, names), .. }
            | StmtKind::For { binder: Binder::Tuple(_, names), .. } => {
                names.contains(name).then(|| Edit::replace(name, "_"))
            }
            _ => None,
        })?;
        Some(Fix::possible(format!("Remove the unused variable `{}`", self.snippet()), [edit]))
    }

    /// Hands over a copy of the variable `name`, which moves somewhere in the span.
    fn clone_moved(&self, name: &str) -> Option<Fix> {
        let mentions =
            self.ast.exprs.values().filter(|it| matches!(it.kind, ExprKind::Name(_)) && self.span.contains(it.span));
        let moved = mentions.map(|it| it.span).filter(|span| &self.text[span.range()] == name).max()?;
        Site { span: moved, ..*self }.clone_value()
    }

    /// Copies the expression here, or the value that the statement here returns, binds or walks over.
    fn clone_value(&self) -> Option<Fix> {
        let of_statement = self.ast.stmts.values().find_map(|stmt| match &stmt.kind {
            StmtKind::Return(Some(value)) | StmtKind::Let { value, .. } | StmtKind::Assign { value, .. }
                if stmt.span == self.span =>
            {
                Some(&self.ast[*value])
            }
            StmtKind::For { iterable, body, .. }
                if Span { end: body.label.span.end, ..stmt.span }.contains(self.span) || stmt.span == self.span =>
            {
                Some(&self.ast[*iterable])
            }
            _ => None,
        });
        // The value of a call that can fail is that of its `try`.
        let attempted = |expr: &&Expr| matches!(expr.kind, ExprKind::Try(call, _) if self.ast[call].span == self.span);
        let exprs = || self.ast.exprs.values();
        let value =
            of_statement.or_else(|| exprs().find(attempted).or_else(|| exprs().find(|it| it.span == self.span)))?;
        let is_tight = matches!(
            value.kind,
            ExprKind::Name(_)
                | ExprKind::SelfValue
                | ExprKind::Member(..)
                | ExprKind::Element(..)
                | ExprKind::Call(..)
                | ExprKind::Paren(_)
        );
        let edits = if is_tight {
            vec![Edit::after(value.span, ".clone()")]
        } else {
            vec![Edit::before(value.span, "("), Edit::after(value.span, ").clone()")]
        };
        Some(Fix::possible("Use a `.clone()`", edits))
    }
}
