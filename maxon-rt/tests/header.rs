//! Generates `include/maxon_rt.h` from the source, and fails if the file differs. `src/entry/mod.rs` has the rules.

#[path = "support/source.rs"]
mod source;

use std::collections::BTreeSet;
use std::fmt::Write;

use heck::ToShoutySnakeCase;
use quote::ToTokens;
use syn::{Attribute, Expr, ExprLit, FnArg, GenericArgument, Item, ItemFn, Lit, PathArguments, ReturnType, Type};

/// Rust types that C takes by value.
const VALUES: &[(&str, &str)] = &[
    ("bool", "bool "),
    ("c_int", "int "),
    ("f64", "double "),
    ("i64", "int64_t "),
    ("u32", "uint32_t "),
    ("usize", "size_t "),
    ("Callback", "MxCallback "),
    ("Cx", "MxContext *"),
    ("Frame", "void *"),
    ("Handle", "MxResource *"),
    ("Object", "void *"),
    ("Runner", "MxCallback "),
    ("Text", "const char *"),
];

/// Rust types that C knows only behind a pointer.
const POINTEES: &[(&str, &str)] = &[
    ("c_char", "const char "),
    ("c_void", "void "),
    ("Array", "MxArray "),
    ("CValue", "MxValue "),
    ("Count", "void "),
    ("Engine", "MxResource "),
    ("Green", "MxService "),
    ("Group", "MxResource "),
    ("Heap", "MxHeap "),
    ("Program", "const MxProgram "),
    ("Promise", "MxPromise "),
    ("Promises", "MxArray "),
    ("Resource", "MxResource "),
    ("Root", "const MxRoot "),
    ("ServiceType", "const MxServiceType "),
    ("Site", "const MxSite "),
    ("Str", "MxString "),
    ("TaskType", "const MxTaskType "),
    ("Type", "const MxType "),
    ("Walk", "MxWalk "),
];

const WIDTH: usize = 120;

#[derive(Default)]
struct Header {
    constants: String,
    functions: String,
    /// The enums whose cases have become constants. To C they are integers.
    enums: BTreeSet<String>,
}

impl Header {
    fn define(&mut self, item: &Item) {
        match item {
            Item::Const(item) => {
                if let Some(name) = self.c_name(&item.attrs) {
                    writeln!(
                        self.constants,
                        "#define {name} ({})",
                        item.expr.to_token_stream().to_string().replace("- ", "-")
                    )
                    .unwrap();
                }
            }
            Item::Enum(item) => {
                let Some(prefix) = self.c_name(&item.attrs) else { return };
                let is_plain = item.variants.iter().all(|case| case.discriminant.is_none());
                assert!(is_plain && has(&item.attrs, "repr (i64)"), "{prefix} must be `repr(i64)`, counted from 0");
                self.enums.insert(item.ident.to_string());
                for (value, case) in item.variants.iter().enumerate() {
                    let name = prefix.replace('…', &case.ident.to_string().to_shouty_snake_case());
                    writeln!(self.constants, "#define {name} {value}").unwrap();
                }
            }
            _ => {}
        }
    }

    /// The name with which a comment starts, if it starts with one. The rest is written out as a C comment.
    fn c_name(&mut self, attributes: &[Attribute]) -> Option<String> {
        let text = documentation(attributes);
        let (name, rest) = text.strip_prefix("`MX_")?.split_once('`')?;
        if let Some(rest) = rest.strip_prefix(": ") {
            self.constants += &comment(&(rest[..1].to_uppercase() + &rest[1..]));
        }
        Some(format!("MX_{name}"))
    }

    fn declare(&mut self, function: &ItemFn) {
        let text = documentation(&function.attrs);
        let result = match &function.sig.output {
            ReturnType::Default => "void ".into(),
            ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => "MX_NORETURN void ".into(),
            ReturnType::Type(_, ty) => match self.spell(ty) {
                c if c.ends_with('*') && head(ty).0 != "Option" => format!("MX_FRESH {c}"),
                c => c,
            },
        };
        let cold = if has(&function.attrs, "cold") { "MX_COLD " } else { "" };
        let pure = if text.ends_with("Pure.") { "MX_PURE " } else { "" };
        let mut line = format!("{cold}{pure}{result}{}(", function.sig.ident);
        self.functions += &comment(text.trim_end_matches("Pure.").trim_end());
        for (index, input) in function.sig.inputs.iter().enumerate() {
            let FnArg::Typed(input) = input else { panic!("{} has a receiver", function.sig.ident) };
            let name = input.pat.to_token_stream().to_string();
            let parameter = self.spell(&input.ty) + if name == "_" { "cx" } else { &name };
            if index > 0 && line.len() + parameter.len() + 4 > WIDTH {
                writeln!(self.functions, "{},", std::mem::replace(&mut line, "    ".into())).unwrap();
            } else if index > 0 {
                line += ", ";
            }
            line += &parameter;
        }
        let nothing = if function.sig.inputs.is_empty() { "void" } else { "" };
        writeln!(self.functions, "{line}{nothing});").unwrap();
    }

    /// A type in C, ready for a name to follow.
    fn spell(&self, ty: &Type) -> String {
        let pointer_to = |ty: &Type| match ty {
            // The only pointer to a pointer is `argv`.
            Type::Ptr(_) => "char **".into(),
            _ => look_up(POINTEES, &head(ty).0) + "*",
        };
        match ty {
            Type::Reference(ty) => pointer_to(&ty.elem),
            Type::Ptr(ty) => pointer_to(&ty.elem),
            _ => match head(ty) {
                (name, Some(inner)) if name == "Option" => self.spell(inner),
                (name, Some(inner)) if name == "Owned" || name == "NonNull" => pointer_to(inner),
                (name, _) if self.enums.contains(&name) => "int64_t ".into(),
                (name, _) => look_up(VALUES, &name),
            },
        }
    }
}

/// The name of a type, and its first type argument.
fn head(ty: &Type) -> (String, Option<&Type>) {
    let Type::Path(path) = ty else { return (ty.to_token_stream().to_string(), None) };
    let last = path.path.segments.last().unwrap();
    let PathArguments::AngleBracketed(list) = &last.arguments else { return (last.ident.to_string(), None) };
    let first = list.args.iter().find_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None });
    (last.ident.to_string(), first)
}

fn look_up(table: &[(&str, &str)], name: &str) -> String {
    let found = table.iter().find(|entry| entry.0 == name);
    found.unwrap_or_else(|| panic!("an entry point uses `{name}`, for which this file lists no C type")).1.into()
}

fn has(attributes: &[Attribute], text: &str) -> bool {
    attributes.iter().any(|attribute| attribute.meta.to_token_stream().to_string() == text)
}

fn documentation(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
        _ => None,
    };
    attributes.iter().filter_map(line).collect::<Vec<_>>().join("\n")
}

fn comment(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("/* {} */\n", text.replace('\n', "\n * ")) }
}

#[test]
fn the_header_is_that_of_the_source() {
    let (files, mut header) = (source::files(), Header::default());
    files.iter().flat_map(|(_, file)| &file.items).for_each(|item| header.define(item));
    for (path, file) in files.iter().filter(|(path, _)| !path.ends_with("solo.rs")) {
        let functions = file.items.iter().filter_map(|item| if let Item::Fn(it) = item { Some(it) } else { None });
        for (index, function) in functions.filter(|it| it.sig.ident.to_string().starts_with("mx_")).enumerate() {
            assert!(path.starts_with("entry"), "{} belongs in src/entry", function.sig.ident);
            assert!(function.sig.abi.is_some() && has(&function.attrs, "unsafe (no_mangle)"), "{}", function.sig.ident);
            if index == 0 {
                write!(header.functions, "\n{}\n", comment(&format!("---- {}", documentation(&file.attrs)))).unwrap();
            }
            header.declare(function);
        }
    }
    let (types, inline) = (include_str!("../src/entry/types.h"), include_str!("../src/entry/inline.h"));
    let Header { constants, functions, .. } = header;
    expect_test::expect_file!["../include/maxon_rt.h"].assert_eq(&format!(
        "/* Generated from maxon-rt/src/entry by `UPDATE_EXPECT=1 cargo test -p maxon-rt --test header`. */\n\
         #ifndef MAXON_RT_H\n#define MAXON_RT_H\n\n{constants}\n{types}{functions}\n{inline}\n#endif\n"
    ));
}
