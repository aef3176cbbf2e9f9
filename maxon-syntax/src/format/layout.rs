//! Where each line goes: its indentation, and whether a blank line precedes it.

use std::collections::{HashMap, HashSet};

use super::{Line, is_directive};
use crate::ast::{Ast, Decl, DeclKind};
use crate::token::Kind;

/// A line that is not blank, with its place.
pub(super) struct Placed<'a> {
    pub line: &'a Line<'a>,
    pub indent: usize,
    pub blank_before: bool,
}

/// Items of one group follow each other without a blank line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Aliases,
    Variables,
    /// Statements, cases, arms or signatures.
    Other,
    /// An item with a body, which shares its group with nothing.
    Alone,
}

/// An open body or bracket.
struct Scope {
    /// The indentation of the line that closes it.
    indent: usize,
    is_bracket: bool,
    /// The latest item in it.
    item: Option<Item>,
}

#[derive(Clone, Copy)]
struct Item {
    group: Group,
    /// The position of its first line, or of the comments above that, unless it is the first of its scope.
    separable_at: Option<usize>,
}

pub(super) fn place<'a>(lines: &'a [Line<'a>], tree: &Ast) -> Vec<Placed<'a>> {
    let openings: HashSet<u32> = tree.bodies.iter().map(|body| body.opening.start).collect();
    let ends: HashSet<u32> = tree.bodies.iter().map(|body| body.end.start).collect();
    let groups = declaration_groups(tree);
    let mut layout = Layout { placed: Vec::new(), scopes: Vec::new(), top: None, last_code: None, after_opening: true };
    let mut blank = false;
    for line in lines {
        if line.is_blank() {
            blank = true;
            continue;
        }
        let start = line.tokens.first().map(|token| token.span.start);
        let group = start.and_then(|start| groups.get(&start).copied()).unwrap_or(Group::Other);
        let closes = start.is_some_and(|start| ends.contains(&start));
        let outermost = layout.add(line, std::mem::take(&mut blank), closes, group);
        if openings.contains(&line.newline.start) {
            layout.open_body(outermost);
        }
    }
    layout.placed
}

/// The group of each alias, variable and field, by where it starts.
fn declaration_groups(tree: &Ast) -> HashMap<u32, Group> {
    let group = |decl: &Decl| match decl.kind {
        DeclKind::Alias(_) => Some((decl.span.start, Group::Aliases)),
        DeclKind::Global(_) | DeclKind::Field(_) => Some((decl.span.start, Group::Variables)),
        _ => None,
    };
    tree.decls.iter().chain(tree.decls.iter().flat_map(Decl::members)).filter_map(group).collect()
}

struct Layout<'a> {
    placed: Vec<Placed<'a>>,
    scopes: Vec<Scope>,
    /// The latest item at the top level.
    top: Option<Item>,
    /// The latest line that has a token.
    last_code: Option<&'a Line<'a>>,
    /// Whether the last line opened a scope, or there is none yet.
    after_opening: bool,
}

impl<'a> Layout<'a> {
    /// Places a line. Returns the least indentation among it and the brackets that it closes.
    fn add(&mut self, line: &'a Line<'a>, blank: bool, closes_body: bool, group: Group) -> usize {
        let first = line.first();
        let closes = closes_body || first.is_some_and(is_closing_bracket);
        let continues_pattern = !closes && self.awaits_alternative();
        let is_handler = first == Some(Kind::Otherwise) && self.item().is_some_and(|item| item.group == Group::Alone);
        let indent = self.scopes.last().map_or(0, |scope| scope.indent + usize::from(!closes));
        let indent = indent + usize::from(continues_pattern);

        let keeps_blank = !(closes || self.after_opening || continues_pattern || is_handler);
        self.placed.push(Placed { line, indent, blank_before: blank && keeps_blank });
        self.last_code = first.map(|_| line).or(self.last_code);
        if blank && keeps_blank {
            self.isolate_comment();
        }
        let in_bracket = self.scopes.last().is_some_and(|scope| scope.is_bracket);
        if closes_body {
            self.scopes.pop();
        } else if first.is_some_and(|kind| !is_directive(kind)) && !(in_bracket || continues_pattern || is_handler) {
            self.begin_item(group);
        }
        self.follow_brackets(line, indent)
    }

    /// Whether the last line of code ends in an `or` between patterns. An enum's case of that name is alone on its line.
    fn awaits_alternative(&self) -> bool {
        let code = self.last_code.map_or(&[][..], |line| line.tokens);
        matches!(code, [.., before, last] if last.kind == Kind::Or && before.kind != Kind::Dot)
    }

    fn follow_brackets(&mut self, line: &Line<'_>, indent: usize) -> usize {
        let mut outermost = indent;
        for token in line.tokens {
            if is_opening_bracket(token.kind) {
                self.scopes.push(Scope { indent: outermost, is_bracket: true, item: None });
            } else if is_closing_bracket(token.kind)
                && let Some(scope) = self.scopes.pop_if(|scope| scope.is_bracket)
            {
                outermost = outermost.min(scope.indent);
            }
        }
        self.after_opening = line.tokens.last().is_some_and(|token| is_opening_bracket(token.kind));
        outermost
    }

    fn open_body(&mut self, indent: usize) {
        let item = self.item();
        *item = item.map(|item| Item { group: Group::Alone, ..item });
        if let Some(at) = item.and_then(|item| item.separable_at) {
            self.placed[at].blank_before = true;
        }
        self.scopes.push(Scope { indent, is_bracket: false, item: None });
        self.after_opening = true;
    }

    /// The latest item of the innermost body.
    fn item(&mut self) -> &mut Option<Item> {
        self.scopes.iter_mut().rev().find(|scope| !scope.is_bracket).map_or(&mut self.top, |scope| &mut scope.item)
    }

    /// Notes that the line just placed starts an item, and parts it from the one before if their groups differ.
    fn begin_item(&mut self, group: Group) {
        let start = self.with_preamble(self.placed.len() - 1);
        let after_else = start > 0 && self.placed[start - 1].line.first() == Some(Kind::HashElse);
        let previous = self.item().filter(|_| !after_else);
        if previous.is_some_and(|previous| previous.group != group) {
            self.placed[start].blank_before = true;
        }
        *self.item() = Some(Item { group, separable_at: previous.map(|_| start) });
    }

    /// The first of the comments and `#if` lines directly above the line at `at`.
    fn with_preamble(&self, mut at: usize) -> usize {
        while at > 0
            && !self.placed[at].blank_before
            && matches!(self.placed[at - 1].line.first(), None | Some(Kind::HashIf))
        {
            at -= 1;
        }
        at
    }

    /// The line just placed follows a blank one. Comments before that blank line are a group of their own.
    fn isolate_comment(&mut self) {
        let Some(last) = self.placed.len().checked_sub(2).filter(|&last| self.placed[last].line.tokens.is_empty())
        else {
            return;
        };
        let start = self.with_preamble(last);
        if self.item().is_some() && self.scopes.last().is_none_or(|scope| !scope.is_bracket) {
            self.placed[start].blank_before = true;
        }
    }
}

fn is_opening_bracket(kind: Kind) -> bool {
    matches!(kind, Kind::LParen | Kind::LBracket | Kind::LBrace)
}

fn is_closing_bracket(kind: Kind) -> bool {
    matches!(kind, Kind::RParen | Kind::RBracket | Kind::RBrace)
}
