//! Conditional compilation: removes `#if` lines and the tokens of the branches not taken.

use crate::token::{Kind, Token};
use crate::{Code, Diagnostic, Lexed, MAX_NESTING, Span};

/// The machine that a program is compiled for, in the words of `#if os(…)` and `#if arch(…)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// `Linux`, `Macos`, `Windows` or `Wasi`.
    pub os: &'static str,
    /// `x64`, `arm64` or `wasm32`.
    pub arch: &'static str,
}

impl Target {
    /// Every target, with its name on the command line.
    pub const ALL: [(&str, Target); 7] = [
        ("x64-linux", Target { os: "Linux", arch: "x64" }),
        ("arm64-linux", Target { os: "Linux", arch: "arm64" }),
        ("x64-macos", Target { os: "Macos", arch: "x64" }),
        ("arm64-macos", Target { os: "Macos", arch: "arm64" }),
        ("x64-windows", Target { os: "Windows", arch: "x64" }),
        ("arm64-windows", Target { os: "Windows", arch: "arm64" }),
        ("wasm32-wasi", Target { os: "Wasi", arch: "wasm32" }),
    ];

    /// Its name on the command line.
    pub fn name(&self) -> String {
        format!("{}-{}", self.arch, self.os.to_lowercase())
    }

    /// The target with this name, such as `x64-linux`.
    pub fn named(name: &str) -> Option<Target> {
        Target::ALL.into_iter().find(|(known, _)| *known == name).map(|(_, target)| target)
    }
}

/// The machine that the compiler runs on.
impl Default for Target {
    fn default() -> Target {
        let os = match std::env::consts::OS {
            "macos" => "Macos",
            "windows" => "Windows",
            _ => "Linux",
        };
        Target { os, arch: if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" } }
    }
}

/// An `#if` whose `#endif` has not come yet.
struct Open {
    directive: Span,
    outer_live: bool,
    in_else: bool,
}

/// Keeps the tokens that `target` sees, and the lexical errors among them.
pub(crate) fn select(lexed: &mut Lexed, text: &str, target: &Target) {
    if !lexed.tokens.iter().any(|token| matches!(token.kind, Kind::HashIf | Kind::HashElse | Kind::HashEndif)) {
        return;
    }
    let mut lexical = std::mem::take(&mut lexed.diagnostics).into_iter();
    let tokens = std::mem::take(&mut lexed.tokens);
    let (mut open, mut live) = (Vec::<Open>::new(), true);
    for line in tokens.split_inclusive(|token| token.kind == Kind::Newline) {
        let errors = lexical.by_ref().take(line.iter().filter(|token| token.kind == Kind::Error).count());
        let errors: Vec<_> = errors.collect();
        let Token { kind, span } = line[0];
        if !matches!(kind, Kind::HashIf | Kind::HashElse | Kind::HashEndif) {
            if live || kind == Kind::Eof {
                lexed.tokens.extend(line);
                lexed.diagnostics.extend(errors);
            }
            continue;
        }
        let mut condition = Condition { tokens: &line[1..], text, target };
        let mut outcome = Ok(());
        match (kind, open.last_mut()) {
            (Kind::HashIf, _) => {
                open.push(Open { directive: span, outer_live: live, in_else: false });
                if live {
                    outcome = condition.any(0).map(|holds| live = holds);
                } else {
                    continue;
                }
            }
            (Kind::HashElse, Some(top)) if !top.in_else => {
                top.in_else = true;
                live = top.outer_live && !live;
            }
            (Kind::HashEndif, Some(top)) => {
                live = top.outer_live;
                open.pop();
            }
            _ => {
                outcome = Err(fault(
                    Code::UNBALANCED_DIRECTIVE,
                    span,
                    format!("this {} belongs to no `#if`", kind.describe()),
                ))
            }
        }
        lexed.diagnostics.extend(outcome.and_then(|()| condition.expect(Kind::Newline)).err().map(|error| *error));
    }
    let unclosed = |open: Open| fault(Code::UNBALANCED_DIRECTIVE, open.directive, "this `#if` is never closed".into());
    lexed.diagnostics.extend(open.into_iter().map(|open| unclosed(open).with_help("end it with `#endif`")));
}

fn fault(code: Code, span: Span, message: String) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(code, span, message))
}

/// The rest of an `#if` line, which always ends in a newline token.
struct Condition<'a> {
    tokens: &'a [Token],
    text: &'a str,
    target: &'a Target,
}

impl Condition<'_> {
    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.tokens[0].kind == kind;
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn expect(&mut self, kind: Kind) -> Result<(), Box<Diagnostic>> {
        if self.eat(kind) {
            return Ok(());
        }
        let message = format!("expected {} in this directive", kind.describe());
        Err(Box::new(
            fault(Code::MALFORMED_DIRECTIVE, self.tokens[0].span, message)
                .with_help("a condition reads like `#if os(Linux)`"),
        ))
    }

    fn any(&mut self, depth: u32) -> Result<bool, Box<Diagnostic>> {
        let mut holds = false;
        loop {
            let mut all = self.test(depth)?;
            while self.eat(Kind::And) {
                all &= self.test(depth)?;
            }
            holds |= all;
            if !self.eat(Kind::Or) {
                return Ok(holds);
            }
        }
    }

    fn test(&mut self, depth: u32) -> Result<bool, Box<Diagnostic>> {
        let name = self.tokens[0].span;
        if depth > MAX_NESTING {
            return Err(fault(
                Code::MALFORMED_DIRECTIVE,
                name,
                format!("this condition nests more than {MAX_NESTING} deep"),
            ));
        }
        if self.eat(Kind::Not) {
            return Ok(!self.test(depth + 1)?);
        }
        if self.eat(Kind::LParen) {
            let holds = self.any(depth + 1)?;
            return self.expect(Kind::RParen).map(|()| holds);
        }
        self.expect(Kind::Name)?;
        self.expect(Kind::LParen)?;
        let argument = self.tokens[0];
        self.expect(if argument.kind.is_word() { argument.kind } else { Kind::Name })?;
        self.expect(Kind::RParen)?;
        let argument = &self.text[argument.span.range()];
        match &self.text[name.range()] {
            "os" => Ok(argument == self.target.os),
            "arch" => Ok(argument == self.target.arch),
            "testing" | "rcSanitize" | "leakReport" | "debugstream" => Ok(argument == "false"),
            unknown => {
                let error = fault(Code::UNKNOWN_DIRECTIVE_TEST, name, format!("`#if` has no test called `{unknown}`"));
                Err(Box::new(error.with_help("test `os(…)` or `arch(…)`")))
            }
        }
    }
}
