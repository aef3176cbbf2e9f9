//! Calls of the C functions that a program declares.
//!
//! Such a function runs on another stack, or on another thread, so its arguments go through a frame. For
//! `extern function strlen(text String) returns CSize` this writes:
//!
//! ```c
//! struct frame_c_strlen { const char *a0; size_t result; };
//! size_t symbol_c_strlen(const char *) MX_SYMBOL("strlen");
//! static void run_c_strlen(MxContext *cx, void *data) { ... frame->result = symbol_c_strlen(frame->a0); }
//! static MxInt c_strlen(MxContext *cx, MxString *a0) { ... mx_c_call(cx, run_c_strlen, &frame); ... }
//! ```
//!
//! The function is declared under a name of our own, so its types cannot clash with a declaration that the C compiler
//! already has.

use maxon_mir::ir::{FunctionId, Passing};
use maxon_syntax::ast::{CFunction, CType};

use super::Sections;
use crate::spelling::Speller;
use crate::text::{declaration, list, pointer_to, string_literal};

pub(crate) fn spelled(ty: CType) -> &'static str {
    match ty {
        CType::Int => "int",
        CType::UInt => "unsigned",
        CType::Long => "long",
        CType::ULong => "unsigned long",
        CType::Size => "size_t",
        CType::Byte => "uint8_t",
        CType::Double => "double",
        CType::Bool => "bool",
        CType::Text => "const char *",
        CType::Bytes => "const uint8_t *",
        CType::VarBytes => "uint8_t *",
        CType::Pointer => "void *",
        CType::VarPointer => "void **",
    }
}

/// The type of a frame's member. That for a `var` pointer is the pointer itself, whose address C is given.
fn held(ty: CType) -> &'static str {
    spelled(if ty == CType::VarPointer { CType::Pointer } else { ty })
}

pub(super) fn wrapper(c: &mut Speller<'_>, out: &mut Sections, name: &str, id: FunctionId, foreign: &CFunction) {
    let params = || foreign.params.iter().copied().enumerate();
    let members = params().map(|(at, ty)| declaration(held(ty), &format!("a{at};")));
    // C has no empty structures.
    let result = declaration(foreign.result.map_or("char", spelled), "result;");
    out.structure(&format!("frame_{name}"), members.chain([result]));

    let types =
        if foreign.params.is_empty() { "void".into() } else { list(params().map(|(_, ty)| spelled(ty).into())) };
    let head = declaration(foreign.result.map_or("void", spelled), &format!("symbol_{name}({types})"));
    out.prototypes += &format!("{head} MX_SYMBOL({});\n", string_literal(&foreign.symbol));

    out.helper(&format!("static void run_{name}(MxContext *cx, void *data)"), runner(name, foreign));

    let function = &c.input.program.functions[id];
    let declared = function.params.iter().enumerate().map(|(at, param)| {
        let ty = c.ty(&param.ty);
        declaration(&if param.passing == Passing::Reference { pointer_to(&ty) } else { ty }, &format!("a{at}"))
    });
    let declared = list(["MxContext *cx".into()].into_iter().chain(declared));
    let result = c.result_type(&function.result);
    out.helper(
        &format!("static {}", declaration(&result, &format!("{name}({declared})"))),
        caller(name, foreign, &result),
    );
}

/// What runs on the other stack.
fn runner(name: &str, foreign: &CFunction) -> Vec<String> {
    let argument = |(at, &ty)| format!("{}frame->a{at}", if ty == CType::VarPointer { "&" } else { "" });
    let call = format!("symbol_{name}({})", list(foreign.params.iter().enumerate().map(argument)));
    let statement = match foreign.result {
        None => format!("(void)frame, {call};"),
        // The text may belong to the helper thread, or be overwritten by another call before this one is resumed.
        Some(CType::Text) if foreign.is_blocking => format!("frame->result = mx_c_keep(cx, {call});"),
        Some(_) => format!("frame->result = {call};"),
    };
    vec![format!("struct frame_{name} *frame = data;"), statement]
}

/// What the program calls. `result` is the type that it returns.
fn caller(name: &str, foreign: &CFunction, result: &str) -> Vec<String> {
    let (mut before, mut after) = (vec![format!("struct frame_{name} frame;")], Vec::new());
    for (at, &ty) in foreign.params.iter().enumerate() {
        // Text needs its NUL. An array is copied only if siblings could change it during the call.
        let copy = match ty {
            CType::Text => Some("mx_c_text"),
            CType::Bytes | CType::VarBytes if foreign.is_blocking => Some("mx_string_from_bytes"),
            _ => None,
        };
        before.extend(copy.map(|copy| format!("MxString *copy{at} = {copy}(cx, a{at});")));
        let value = match ty {
            _ if copy.is_some() => format!("copy{at}->bytes"),
            CType::Bytes | CType::VarBytes => format!("(void *)a{at}->data"),
            CType::Pointer => format!("(uintptr_t)a{at}"),
            CType::VarPointer => format!("(uintptr_t)*a{at}"),
            _ => format!("a{at}"),
        };
        before.push(format!("frame.a{at} = ({}){value};", held(ty)));
        match ty {
            CType::VarPointer => after.push(format!("*a{at} = (MxInt)(uintptr_t)frame.a{at};")),
            CType::VarBytes if copy.is_some() => after.push(format!("mx_c_store(cx, a{at}, copy{at});")),
            _ => {}
        }
        after.extend(copy.map(|_| format!("mx_string_release(cx, copy{at});")));
    }
    before.push(match foreign.is_blocking {
        true => format!("mx_c_call_blocking(cx, run_{name}, &frame, sizeof frame);"),
        false => format!("mx_c_call(cx, run_{name}, &frame);"),
    });
    // A text that is returned may lie in an argument, so it is copied before those are released.
    let value = foreign.result.map(|ty| match ty {
        CType::Text => format!("mx_c_string(cx, frame.result, {})", foreign.is_blocking),
        CType::Pointer => format!("({result})(uintptr_t)frame.result"),
        _ => format!("({result})frame.result"),
    });
    before.extend(value.as_ref().map(|value| format!("{} = {value};", declaration(result, "result"))));
    after.extend(value.map(|_| "return result;".into()));
    [before, after].concat()
}
