//! The repairs that need types to work out. Each goes with a diagnostic that another file of this module reports.

use maxon_syntax::ast;
use maxon_syntax::{Edit, Fix, Span, TokenKind};

use super::Checker;
use crate::hir::{ExprId, ExprKind, Param, Range, Type};

impl Checker<'_, '_> {
    /// Puts `try` before an operation. If the error cannot be passed on, the author has to say what becomes of it.
    pub(super) fn add_try(&self, operation: ExprId, passes_on: bool) -> Fix {
        let span = self.span(operation);
        let (open, close) =
            if matches!(self.exprs[operation].kind, ExprKind::Binary(..)) { ("(", ")") } else { ("", "") };
        let handler = if passes_on { "" } else { " otherwise panic(\"unhandled error\")" };
        // Whatever follows would otherwise become part of the attempt or of its handler.
        let rest = self.rest_of_line(span);
        let ends_here = rest.is_empty() || rest.starts_with([')', ']', '}', ',']) || rest.starts_with("//");
        let (outer_open, outer_close) = if ends_here { ("", "") } else { ("(", ")") };
        let edits = [
            Edit::before(span, format!("{outer_open}try {open}")),
            Edit::after(span, format!("{close}{handler}{outer_close}")),
        ];
        Fix::possible(if passes_on { "Add `try`" } else { "Add `try … otherwise panic`" }, edits).certain_if(passes_on)
    }

    /// Casts a value. That is certain only if every value of its type passes the range check.
    pub(super) fn add_cast(&self, value: ExprId, to: &Type) -> Fix {
        let (span, name) = (self.span(value), self.show(to));
        let range = |ty: &Type| ty.alias().map(|alias| self.decls.program.aliases[alias].range);
        let always_fits = matches!(
            (range(self.ty(value)), range(to)),
            (Some(Range::Int(low, high)), Some(Range::Int(least, most))) if least <= low && high <= most && high < i64::MAX
        );
        let (open, close) = if self.is_tight(span) { ("", "") } else { ("(", ")") };
        let edits = [Edit::before(span, open), Edit::after(span, format!("{close} as {name}"))];
        // An arithmetic result has its alias without being in its range, and another file's alias may be out of sight.
        let is_named_here = !self.decls.lookup(span.file, &name, |item| item.is_type()).is_empty();
        let is_certain =
            always_fits && self.is_in_own_range(value) && is_named_here && name != self.show_type_of(value);
        Fix::possible(format!("Cast to `{name}`"), edits).certain_if(is_certain)
    }

    /// Gives each argument that needs a label the name of the parameter at its position.
    pub(super) fn add_labels(&self, args: &[ast::Arg], params: &[Param]) -> Fix {
        let pairs = || args.iter().zip(params).skip(1);
        let bare = pairs().filter(|(arg, param)| arg.label.is_none() && param.name != "_");
        let edits = bare.map(|(arg, param)| Edit::before(self.ast[arg.value].span, format!("{}: ", param.name)));
        let is_in_order = pairs().all(|(arg, param)| arg.label.is_none_or(|it| self.decls.text(it) == param.name));
        Fix::possible("Add the labels", edits).certain_if(is_in_order)
    }

    /// Removes the label of an argument.
    pub(super) fn remove_label(&self, label: ast::Ident, value: ast::ExprId) -> Fix {
        let span = Span { end: self.ast[value].span.start, ..label.span };
        Fix::possible(format!("Remove `{}:`", self.decls.text(label)), [Edit::remove(span)])
    }

    /// Adds an arm that panics for each of these patterns.
    pub(super) fn add_arms(&self, matched: &ast::Match, patterns: &[String]) -> Fix {
        let text = self.decls.sources[matched.end.file].text();
        let before_end = &text[..matched.end.start as usize];
        let indent = &before_end[before_end.trim_end_matches([' ', '\t']).len()..];
        let newline = if before_end.trim_end_matches([' ', '\t']).ends_with("\r\n") { "\r\n" } else { "\n" };
        let arms = patterns.iter().map(|pattern| format!("\t{pattern} panic(\"not handled yet\"){newline}{indent}"));
        Fix::possible("Add the missing arms", [Edit::before(matched.end, arms.collect::<String>())])
    }

    /// Whether an expression is only names, selections and brackets, so that an `as` after it applies to all of it.
    pub(super) fn is_tight(&self, span: Span) -> bool {
        use TokenKind::*;
        let mut depth = 0;
        maxon_syntax::lex(span.file, self.decls.sources.snippet(span)).tokens.iter().all(|token| {
            match token.kind {
                LParen | LBracket | LBrace => depth += 1,
                RParen | RBracket | RBrace => depth -= 1,
                kind => return depth > 0 || matches!(kind, Name | SelfValue | Integer | Decimal | Dot | Newline | Eof),
            }
            true
        })
    }

    fn rest_of_line(&self, span: Span) -> &str {
        self.decls.sources[span.file].text()[span.end as usize..].lines().next().unwrap_or_default().trim()
    }
}
