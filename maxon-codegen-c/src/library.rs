//! What a library has in place of C's `main`: the functions that its host calls, and the header that declares them.
//!
//! None of them touches a Maxon value. Each hands its arguments to the runtime, which has the program's entry point
//! run on a green thread. For `public function triple(n CLong) returns CLong` in the library `calc` this writes:
//!
//! ```c
//! int export_0(long a0, long *result) MX_SYMBOL("calc_triple");
//! int export_0(long a0, long *result) {
//!     MxValue values[] = {{.kind = MX_VALUE_INTEGER, .integer = (int64_t)a0}, {.kind = MX_VALUE_INTEGER}};
//!     if (mx_library_call(0, values, 1) != 0) return 1;
//!     if (result != NULL) *result = (long)values[1].integer;
//!     return 0;
//! }
//! ```

use maxon_syntax::ast::CType;

use crate::support::foreign::spelled;
use crate::text::{braced, declaration, list, pointer_to, string_literal};
use crate::{CFile, names};

/// The words that C++ has taken and C has not, and the macros of common headers that look like variables.
const ALSO_RESERVED: &str = "and bitand bitor catch class compl complex concept consteval constinit decltype delete \
    errno explicit export friend imaginary mutable namespace new noexcept noreturn not operator or private protected \
    public requires stderr stdin stdout template this throw try typeid typename using virtual xor I";

/// A program that C calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    /// The name of its files.
    pub name: String,
    /// Its functions, in the order in which its entry point numbers them.
    pub exports: Vec<Export>,
}

/// A function that C calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// Its name in the source, which is an ASCII identifier.
    pub name: String,
    /// Its parameters' names and types.
    pub params: Vec<(String, CType)>,
    /// Its result, if it has one.
    pub result: Option<CType>,
}

impl Library {
    /// How its header starts, by which a file is known to be ours to overwrite.
    pub const SIGNATURE: &str = "/* Written by `maxon build --lib`.";

    /// What the names of its functions start with: its name, with `_` for each character that C does not allow there.
    pub fn prefix(&self) -> String {
        self.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    }

    /// The names of all that it exports.
    pub fn symbols(&self) -> Vec<String> {
        let names = ["start", "stop", "error"].into_iter().chain(self.exports.iter().map(|export| &*export.name));
        names.map(|name| format!("{}_{name}", self.prefix())).collect()
    }

    /// The header for its hosts, in C or C++.
    pub fn header(&self) -> CFile {
        let prefix = self.prefix();
        let declare =
            |export: &Export| format!("int {prefix}_{}({});\n", export.name, parameters(export, &shown(export)));
        let text = format!(
            "{signature}
 *
 * Any thread may call these functions, and the calls run one at a time. Each `int` that they return is 0, or else 1
 * with the reason in {prefix}_error(). A result is written only on success, and its pointer may be NULL.
 * Text that is returned is yours to free(). */
#ifndef MAXON_LIBRARY_{prefix}_H
#define MAXON_LIBRARY_{prefix}_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern \"C\" {{
#endif

/* These two enclose the calls. Globals live from the first start to the stop that matches it. */
int {prefix}_start(void);
int {prefix}_stop(void);

/* Why this thread's latest call failed, or \"\". It is valid until the thread's next call. */
const char *{prefix}_error(void);

{declarations}
#ifdef __cplusplus
}}
#endif

#endif
",
            signature = Library::SIGNATURE,
            declarations = self.exports.iter().map(declare).collect::<String>(),
        );
        CFile { name: format!("{}.h", self.name), text }
    }

    /// The functions themselves. `description` declares the `MxProgram` called `program`.
    pub(crate) fn definitions(&self, description: String) -> Vec<String> {
        // Each gets its real name only for the linker, so that it cannot clash with a name in this file.
        let define = |head: String, name: &str, lines: Vec<String>| {
            let symbol = string_literal(format!("{}_{name}", self.prefix()));
            format!("{head} MX_SYMBOL({symbol});\n{}", braced(&head, lines))
        };
        let start = vec![description, "return mx_library_start(&program, MX_SYSTEM_HEAP);".into()];
        let mut parts = vec![
            define("int export_start(void)".into(), "start", start),
            define("int export_stop(void)".into(), "stop", vec!["return mx_library_stop();".into()]),
            define("const char *export_error(void)".into(), "error", vec!["return mx_library_error();".into()]),
        ];
        for (index, export) in self.exports.iter().enumerate() {
            let names: Vec<_> = (0..export.params.len()).map(|at| format!("a{at}")).collect();
            let head = format!("int export_{index}({})", parameters(export, &names));
            parts.push(define(head, &export.name, body(index, export)));
        }
        parts
    }
}

/// The parameters' names in the header: those of the source, where C and C++ allow.
fn shown(export: &Export) -> Vec<String> {
    let usable = |name| Some(name).filter(|&name| !ALSO_RESERVED.split(' ').any(|taken| taken == name));
    names::members(export.params.iter().map(|(name, _)| usable(name.as_str())), "argument")
}

/// Bytes come with their length, and the result goes through a last pointer.
fn parameters(export: &Export, names: &[String]) -> String {
    let mut all = Vec::new();
    for (name, &(_, ty)) in names.iter().zip(&export.params) {
        all.push(declaration(spelled(ty), name));
        all.extend((ty == CType::Bytes).then(|| format!("size_t {name}_length")));
    }
    all.extend(export.result.map(|ty| declaration(&pointer_to(returned(ty)), "result")));
    if all.is_empty() { "void".into() } else { list(all) }
}

fn returned(ty: CType) -> &'static str {
    if ty == CType::Text { "char *" } else { spelled(ty) }
}

fn body(index: usize, export: &Export) -> Vec<String> {
    let count = export.params.len();
    let argument = |(at, &(_, ty)): (usize, &(String, CType))| match ty {
        CType::Double => format!("{{.kind = MX_VALUE_REAL, .real = a{at}}}"),
        CType::Text => format!("{{.kind = MX_VALUE_TEXT, .data = a{at}}}"),
        CType::Bytes => format!("{{.kind = MX_VALUE_BYTES, .data = a{at}, .integer = (int64_t)a{at}_length}}"),
        CType::ULong | CType::Size => format!("{{.kind = MX_VALUE_UNSIGNED, .integer = (int64_t)a{at}}}"),
        CType::Pointer => format!("{{.kind = MX_VALUE_INTEGER, .integer = (int64_t)(uintptr_t)a{at}}}"),
        _ => format!("{{.kind = MX_VALUE_INTEGER, .integer = (int64_t)a{at}}}"),
    };
    let values = export.params.iter().enumerate().map(argument).chain(["{.kind = MX_VALUE_INTEGER}".into()]);
    let mut lines = vec![
        format!("MxValue values[] = {{{}}};", list(values)),
        format!("if (mx_library_call({index}, values, {count}) != 0) return 1;"),
    ];
    if let Some(ty) = export.result {
        let (cast, member) = match ty {
            CType::Double => ("", "real"),
            CType::Text => ("", "data"),
            CType::Pointer => ("(uintptr_t)", "integer"),
            _ => ("", "integer"),
        };
        lines.push(format!("if (result != NULL) *result = ({}){cast}values[{count}].{member};", returned(ty)));
        lines.extend((ty == CType::Text).then(|| format!("else mx_library_discard(&values[{count}]);")));
    }
    lines.push("return 0;".into());
    lines
}
