//! `extern` declarations. `extern` and `blocking` are ordinary names everywhere else.

use super::{Parse, Parser};
use crate::Code;
use crate::ast::{Extern, Function, FunctionBody};
use crate::token::Kind;

impl Parser<'_> {
    pub(super) fn at_extern(&self) -> bool {
        self.at_word("extern") && matches!(self.nth(1), Kind::Function | Kind::StringOpen | Kind::Name)
    }

    pub(super) fn extern_function(&mut self) -> Parse<Function> {
        let (start, skips) = (self.bump(), self.skips);
        let is_blocking = self.at_word("blocking");
        self.at += usize::from(is_blocking);
        let library = if self.at(Kind::StringOpen) { Some(self.library_name()?) } else { None };
        self.expect(Kind::Function)?;
        let name = self.new_word()?;
        self.expect(Kind::LParen)?;
        let params = self.list(Kind::RParen, |parser| {
            // `var` may also be a parameter's name, and then only a type follows it.
            let is_var = parser.at(Kind::Var) && parser.nth(2).is_word();
            parser.at += usize::from(is_var);
            Ok((is_var, parser.param()?))
        })?;
        let returns = self.after(Kind::Returns, Self::ty)?;
        if matches!(self.peek(), Kind::Throws | Kind::Uses) {
            let help = "call it from a Maxon function that does";
            return Err(self.refuse(Code::UNSUPPORTED, "a C function cannot throw, or have type parameters", help));
        }
        let vars = (0..params.len()).filter(|&position| params[position].0).collect();
        Ok(Function {
            name,
            is_static: false,
            is_async: false,
            params: params.into_iter().map(|(_, param)| param).collect(),
            uses: Vec::new(),
            constraints: Vec::new(),
            returns,
            throws: None,
            attributes: Vec::new(),
            signature: self.since(start),
            body: FunctionBody::Extern(Extern { library, is_blocking, vars }),
            damaged: self.skips > skips,
        })
    }

    /// It goes on the linker's command line and into a Makefile, so it must be a plain word.
    fn library_name(&mut self) -> Parse<String> {
        let (start, name) = (self.span(), self.plain_string()?);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.+-".contains(c);
        if name.is_empty() || name.starts_with('-') || !name.chars().all(is_plain) {
            let help = "write it as `-l` takes it, such as \"z\" for libz, and give any directory in LDFLAGS";
            self.report(Code::UNSUPPORTED, self.since(start), "this is not the name of a library", help);
        }
        Ok(name)
    }
}
