//! Reads a program's declarations. Anything may be mentioned before it is declared, so the text is read in rounds:
//! first every name, then the types, whose fields the bodies name, and then the rest.

mod body;
mod line;
mod names;

use maxon_syntax::ast::CFunction;
use maxon_syntax::{Diagnostic, FileId};

use super::tokens::{self, Read, fault};
use crate::ir::{
    Adt, AdtKind, Case, Code, DynamicType, ElementUse, Field, Function, Global, Head, Interface, Intrinsic, Origin,
    Param, Passing, Phase, Program, Receiver, Requirement, RuntimeFunction, Service, verify,
};
use body::BodyReader;
use line::Line;
use names::Names;

/// Reads the text form, and says which form of MIR it is in. The program has passed [`verify`], and its positions
/// are in `text`, which is the content of `file`.
///
/// # Errors
/// If the text cannot be read, with at most one error for each declaration, or if the program is ill formed.
pub fn parse(file: FileId, text: &str) -> Result<(Program, Phase), Vec<Diagnostic>> {
    let lines = tokens::lines(file, text).map_err(|error| vec![*error])?;
    let lines: Vec<Line<'_>> = lines.iter().map(|tokens| Line::new(tokens)).collect();
    let declarations = split(&lines).map_err(|error| vec![*error])?;
    let mut reader = Reader { names: Names::new(), program: Program::default(), phase: Phase::Source };
    let (types, rest): (Vec<_>, Vec<_>) = declarations.iter().partition(|it| is_type(it.first));
    each(declarations.iter(), |it| reader.declare(it.first))?;
    each(types.into_iter(), |it| it.first.read(|line| reader.adt(line)))?;
    each(rest.into_iter(), |it| reader.declaration(it))?;
    let Reader { mut program, phase, .. } = reader;
    program.services.sort_by_key(|service| service.adt);
    verify(&program, phase).map_err(|error| vec![*error])?;
    Ok((program, phase))
}

/// A line, with the lines inside its braces if it ends in `{`.
struct Declaration<'a> {
    first: Line<'a>,
    inner: &'a [Line<'a>],
    /// The line with the closing brace, or else the first.
    last: Line<'a>,
}

fn split<'a>(mut lines: &'a [Line<'a>]) -> Read<Vec<Declaration<'a>>> {
    let mut declarations = Vec::new();
    while let [first, rest @ ..] = lines {
        let (inner, last) = match rest.iter().position(|line| line.sees("}") || line.ends_with("{")) {
            _ if !first.ends_with("{") => (0, None),
            Some(end) if rest[end].sees("}") => (end, Some(rest[end])),
            _ => return fault(first.span(), "this has no closing `}`"),
        };
        last.map(|line| line.read(|line| line.expect("}"))).transpose()?;
        declarations.push(Declaration { first: *first, inner: &rest[..inner], last: last.unwrap_or(*first) });
        lines = &rest[inner + usize::from(last.is_some())..];
    }
    Ok(declarations)
}

/// Runs one round, and goes on past a faulty declaration.
fn each<T>(items: impl Iterator<Item = T>, read: impl FnMut(T) -> Read<()>) -> Result<(), Vec<Diagnostic>> {
    let errors: Vec<_> = items.map(read).filter_map(|outcome| Some(*outcome.err()?)).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn is_type(line: Line<'_>) -> bool {
    ["record", "union", "scalar"].iter().any(|keyword| line.sees(keyword))
}

/// The words that may stand before `fn`, `let` or `var`, in their order.
struct Qualifiers {
    origin: Origin,
    frozen: bool,
    is_synthetic: bool,
    overlaps: bool,
    unwinds: bool,
    is_out_of_line: bool,
    receiver: Receiver,
    element_use: Option<ElementUse>,
}

impl Qualifiers {
    fn read(line: &mut Line<'_>) -> Qualifiers {
        Qualifiers {
            origin: line.worded().unwrap_or(Origin::User),
            frozen: line.eat("frozen"),
            is_synthetic: line.eat("synthetic"),
            overlaps: line.eat("overlapping"),
            unwinds: line.eat("unwinding"),
            is_out_of_line: line.eat("outOfLine"),
            receiver: line.worded().unwrap_or(Receiver::None),
            element_use: line.word(|word| ElementUse::ALL.into_iter().find(|it| it.name() == word)),
        }
    }
}

struct Reader {
    names: Names,
    program: Program,
    phase: Phase,
}

impl Reader {
    /// Notes the name that a declaration gives, if any.
    fn declare(&mut self, mut line: Line<'_>) -> Read<()> {
        Qualifiers::read(&mut line);
        match line.word(Some) {
            Some("record" | "union" | "scalar") => self.names.adts.declare(&mut line),
            Some("interface") => self.names.interfaces.declare(&mut line),
            Some("requirement") => self.names.requirements.declare(&mut line),
            Some("let" | "var") => line.after("@", |line| self.names.globals.declare(line)),
            Some("fn") => self.names.functions.declare(&mut line),
            _ => Ok(()),
        }
    }

    fn adt(&mut self, line: &mut Line<'_>) -> Read<()> {
        let names = &self.names;
        let field = |line: &mut Line<'_>| {
            let first = line.name()?;
            let mutable = first == "var" && !line.sees(":");
            let name = if mutable { line.name()? } else { first };
            Ok(Field { name, mutable, ty: line.after(":", |line| names.ty(line))? })
        };
        let case = |name, line: &mut Line<'_>| Ok(Case { name, fields: line.list("()", field)? });
        let (keyword, name) = (line.name()?, line.label()?.name);
        let (kind, cases) = match keyword.as_str() {
            "record" => (AdtKind::Record, vec![case(String::new(), line)?]),
            "union" => (AdtKind::Union, line.list("()", |line| case(line.name()?, line))?),
            _ => (AdtKind::Scalar(line.after(":", names::width)?), vec![Case::default()]),
        };
        let id = self.program.adts.alloc(Adt { name, kind, cases });
        let clone = line.if_after("cloned", |line| line.after("by", |line| names.functions.find(line)))?;
        self.program.clones.extend(clone.map(|clone| (Head::Adt(id), clone)));
        if line.eat("by") {
            let contents = line.worded().map_or_else(|| line.expected("`plain` or `counted`"), Ok)?;
            line.expect("value")?;
            self.program.by_value.insert(id, contents);
        }
        Ok(())
    }

    fn declaration(&mut self, declaration: &Declaration<'_>) -> Read<()> {
        let mut line = declaration.first;
        let qualifiers = Qualifiers::read(&mut line);
        if line.eat("fn") {
            let function = self.function(line, &qualifiers, declaration)?;
            self.program.functions.alloc(function);
        } else if line.sees("let") || line.sees("var") {
            let global = line.read(|line| self.global(line, &qualifiers))?;
            self.program.globals.alloc(global);
        } else if declaration.first.sees("requirement") {
            let name = line.after("requirement", Line::label)?.name;
            line.read(|line| line.expect("{"))?;
            let witness = |line: &mut Line<'_>| {
                Ok((self.names.head(line)?, line.after(":", |line| self.names.function_ref(line))?))
            };
            let witnesses = declaration.inner.iter().map(|line| line.read(witness)).collect::<Read<_>>()?;
            self.program.requirements.alloc(Requirement { name, witnesses });
        } else {
            declaration.first.read(|line| self.one_liner(line))?;
        }
        Ok(())
    }

    fn one_liner(&mut self, line: &mut Line<'_>) -> Read<()> {
        let (names, program, start) = (&self.names, &mut self.program, *line);
        match line.word(Some) {
            Some("form") => self.phase = line.worded().map_or_else(|| line.expected("`source` or `prepared`"), Ok)?,
            Some("semantics") => program.semantics = line.worded().map_or_else(|| line.expected("`values`"), Ok)?,
            Some("entry") => program.entry = Some(names.functions.find(line)?),
            Some("hosted") => program.is_hosted = true,
            Some("startup") => program.startup = Some(names.functions.find(line)?),
            Some("c_pointer") => program.c_pointer = Some(names.adts.find(line)?),
            Some("counts_functions") => program.counts_functions = true,
            Some("interface") => _ = program.interfaces.alloc(Interface { name: line.label()?.name }),
            Some("service") => {
                let (adt, messages) = (names.adts.find(line)?, line.list("()", |line| names.functions.find(line))?);
                program.services.push(Service { adt, messages });
            }
            Some("dynamic") => {
                let (name, ty) = (line.dotted_name()?, line.after(":", |line| names.ty(line))?);
                program.dynamic_types.push(DynamicType { name, ty });
            }
            _ => return start.expected("a declaration, such as `fn` or `record`,"),
        }
        Ok(())
    }

    fn global(&self, line: &mut Line<'_>, qualifiers: &Qualifiers) -> Read<Global> {
        Ok(Global {
            mutable: line.name()? == "var",
            name: line.after("@", Line::label)?.name,
            ty: line.after(":", |line| self.names.ty(line))?,
            initializer: line.if_after("=", |line| self.names.functions.find(line))?,
            span: line.span(),
            origin: qualifiers.origin,
            frozen: qualifiers.frozen,
        })
    }

    fn function(&self, line: Line<'_>, qualifiers: &Qualifiers, declaration: &Declaration<'_>) -> Read<Function> {
        let ty = |line: &mut Line<'_>| self.names.ty(line);
        let mut body = line.ends_with("{").then(|| BodyReader::new(&self.names, &self.program));
        let mut function = line.read(|line| {
            let label = line.label()?;
            let mut param = |line: &mut Line<'_>| match &mut body {
                Some(body) => body.param(line),
                None => Ok(Param { passing: line.worded().unwrap_or(Passing::Borrowed), ty: ty(line)? }),
            };
            let mut params = line.list("()", &mut param)?;
            let captures = if line.sees("[") { line.list("[]", &mut param)? } else { Vec::new() };
            params.extend_from_slice(&captures);
            let (result, error) = (line.after("->", ty)?, line.if_after("throws", ty)?);
            let code = if body.is_some() { line.expect("{").map(|()| Code::Missing)? } else { bodiless(line)? };
            let Qualifiers { origin, is_synthetic, overlaps, unwinds, is_out_of_line, receiver, element_use, .. } =
                *qualifiers;
            let span = line.span().to(declaration.last.span());
            let signature = Function::new(label.name, span, Vec::new(), result, error);
            let (instance, captures) = (label.instance, captures.len());
            Ok(Function {
                instance,
                origin,
                is_synthetic,
                overlaps,
                is_out_of_line,
                unwinds,
                receiver,
                element_use,
                params,
                captures,
                code,
                ..signature
            })
        })?;
        if let Some(body) = body {
            function.code = Code::Body(body.finish(declaration.inner, declaration.last.span())?);
        }
        Ok(function)
    }
}

/// What stands in place of a body.
fn bodiless(line: &mut Line<'_>) -> Read<Code> {
    if !line.eat("=") {
        return line.expected("`{` or `=`");
    }
    if line.eat("missing") {
        return Ok(Code::Missing);
    }
    if line.eat("intrinsic") {
        let (start, name) = (line.here(), line.dotted_name()?);
        let unknown = || fault(line.since(start), format!("there is no intrinsic `{name}`"));
        return Intrinsic::named(&name).map(Code::Intrinsic).map_or_else(unknown, Ok);
    }
    if !line.eat("runtime") {
        return line.expected("`intrinsic`, `runtime` or `missing`");
    }
    Ok(Code::Runtime(RuntimeFunction {
        symbol: line.name()?,
        effect: line.eat("effect"),
        waits: line.eat("waits"),
        needs_os: line.eat("os"),
        needs_processes: line.eat("process"),
        writes: positions(line, "writes")?,
        assigns: positions(line, "assigns")?,
        foreign: line.if_after("extern", c_function)?,
    }))
}

/// Reads `word 0 word 2`.
fn positions(line: &mut Line<'_>, word: &str) -> Read<Vec<usize>> {
    std::iter::from_fn(|| line.if_after(word, Line::integer).transpose()).collect()
}

fn c_function(line: &mut Line<'_>) -> Read<CFunction> {
    let c_type = |line: &mut Line<'_>| line.worded().map_or_else(|| line.expected("a C type"), Ok);
    Ok(CFunction {
        symbol: line.word(|word| Some(word.into())).map_or_else(|| line.expected("a C name"), Ok)?,
        params: line.list("()", c_type)?,
        result: line.if_after("->", c_type)?,
        library: line.if_after("from", Line::name)?,
        is_blocking: line.eat("blocking"),
    })
}
