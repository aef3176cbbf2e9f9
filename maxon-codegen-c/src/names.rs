//! C identifiers for the program's items, as close to the source's names as C allows.
//!
//! Three families cannot meet. A name at file scope has a prefix such as `fn_`, and never ends in `_` and digits.
//! A variable or field is either a plain word, or ends in `_` and its number. The runtime's start with `mx_`.

use maxon_mir::Program;
use maxon_mir::ir::{AdtId, AdtKind, Code, FunctionId, GlobalId, Id, Ty, Width};
use rustc_hash::FxHashMap;

/// The words that C, its compilers and the prelude have taken, and those that generated functions use.
const RESERVED: &str = "alignas alignof asm atan atan2 auto bool break case ceil char const constexpr continue cos cx \
    default do double else enum error exp extern fabs failed false float floor for frame goto i386 if inline int linux \
    log log10 log2 long nullptr offsetof outcome pow register restrict result return rint short signed sin sizeof sqrt \
    static struct switch tan true typedef typeof union unix unreachable unsigned void volatile while";

/// What [`Names::ty`] calls the types that are not declared.
const PRIMITIVES: [&str; 12] =
    ["void", "bool", "int", "u8", "u16", "u32", "float", "String", "Resource", "Function", "Dynamic", "Promise"];

/// The longest that a name gets before it is cut and numbered.
const LONGEST: usize = 120;

/// The names at file scope, and those inside each `struct`.
pub(crate) struct Names {
    functions: Vec<String>,
    adts: Vec<String>,
    globals: Vec<String>,
    /// For each declared type, its cases, each with its fields.
    cases: Vec<Vec<(String, Vec<String>)>>,
}

impl Names {
    pub fn of(program: &Program) -> Names {
        let functions = program.functions.values().map(|function| match &function.code {
            Code::Runtime(runtime) => runtime.symbol.clone(),
            _ => format!("fn_{}", word(&format!("{}{}", function.name, function.instance))),
        });
        let adts = program.adts.values().map(|adt| match word(&adt.name) {
            name if adt.name.starts_with('(') && adt.kind == AdtKind::Union => format!("Either_{name}"),
            name if adt.name.starts_with('(') => format!("Tuple_{name}"),
            name if is_taken(&name) || PRIMITIVES.contains(&&*name) || name == "Handle" => format!("Type_{name}"),
            name if name.starts_with("Array_") || name.starts_with("frame_") => format!("Type_{name}"),
            name => name,
        });
        let globals = program.globals.values().map(|global| format!("global_{}", word(&global.name)));
        let cases = program.adts.values().map(|adt| {
            let fields = adt.cases.iter().map(|case| members(case.fields.iter().map(|it| Some(&*it.name)), "item"));
            members(adt.cases.iter().map(|case| Some(&*case.name)), "case").into_iter().zip(fields).collect()
        });
        let (functions, adts, globals) = (distinct(functions), distinct(adts), distinct(globals));
        Names { functions, adts, globals, cases: cases.collect() }
    }

    pub fn case(&self, adt: AdtId, case: u32) -> &str {
        &self.cases[adt.index()][case as usize].0
    }

    pub fn fields(&self, adt: AdtId, case: u32) -> &[String] {
        &self.cases[adt.index()][case as usize].1
    }

    pub fn function(&self, id: FunctionId) -> &str {
        &self.functions[id.index()]
    }

    pub fn global(&self, id: GlobalId) -> &str {
        &self.globals[id.index()]
    }

    /// The tag of its `struct`.
    pub fn adt(&self, id: AdtId) -> &str {
        &self.adts[id.index()]
    }

    /// What stands for a type in the names of its helpers. Types that share one are handled alike.
    pub fn ty(&self, ty: &Ty) -> String {
        match ty {
            Ty::Adt(id, _) => self.adt(*id),
            Ty::Array(element) => return format!("Array_{}", self.ty(element)),
            Ty::Bool => "bool",
            Ty::Int(Width::U8) => "u8",
            Ty::Int(Width::U16) => "u16",
            Ty::Int(Width::U32) => "u32",
            Ty::Int(Width::I64) => "int",
            Ty::Float => "float",
            Ty::String | Ty::Character => "String",
            Ty::Resource | Ty::SharedResource => "Resource",
            Ty::Function(_) => "Function",
            Ty::Dynamic(_) => "Dynamic",
            Ty::Promise(_) => "Promise",
            Ty::Handle(_) => "Handle",
            _ => "void",
        }
        .into()
    }
}

/// Names for the variables of one function, or the members of one `struct`. `fallback` stands in for a missing one.
pub(crate) fn members<'a>(names: impl Iterator<Item = Option<&'a str>> + Clone, fallback: &str) -> Vec<String> {
    let mut uses = FxHashMap::<&str, u32>::default();
    names.clone().flatten().for_each(|name| *uses.entry(name).or_default() += 1);
    let name = |(index, name): (usize, Option<&str>)| match name {
        Some(name) if uses[name] == 1 && name == word(name) && !name.contains('_') && !is_taken(name) => name.into(),
        Some(name) if !is_taken_prefix(&word(name)) => format!("{}_{index}", word(name)),
        _ => format!("{fallback}_{index}"),
    };
    names.enumerate().map(name).collect()
}

/// The letters and digits of `text`, with one `_` for each run of anything else between them.
fn word(text: &str) -> String {
    let parts: Vec<&str> = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let mut word = parts.join("_");
    word.truncate(LONGEST);
    word
}

fn is_taken_prefix(word: &str) -> bool {
    !word.starts_with(|first: char| first.is_ascii_alphabetic()) || word.to_ascii_lowercase().starts_with("mx")
}

fn is_taken(word: &str) -> bool {
    let may_be_macro = word.len() > 3 && !word.contains(|it: char| it.is_ascii_lowercase());
    is_taken_prefix(word) || may_be_macro || word.ends_with("_t") || RESERVED.split(' ').any(|taken| taken == word)
}

/// Numbers the repeats. No word has `__` in it, so a numbered name is new.
fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = FxHashMap::<String, u32>::default();
    let number = |name: String| {
        let count = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
        if count == 1 && !stem.ends_with('_') { name } else { format!("{name}__v{count}") }
    };
    names.map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_keep_their_names_where_c_allows() {
        let names = ["total", "int", "x", "x", "NULL", "fn_main", "mx_add", "größe", "_0"].map(Some);
        assert_eq!(
            members(names.into_iter().chain([None]), "t"),
            ["total", "int_1", "x_2", "x_3", "NULL_4", "fn_main_5", "t_6", "gr_e_7", "t_8", "t_9"]
        );
    }

    #[test]
    fn names_at_file_scope_differ_from_each_other_and_from_variables() {
        let names = ["fn_a", "fn_a", "fn_main_5"].map(String::from);
        assert_eq!(distinct(names.into_iter()), ["fn_a", "fn_a__v2", "fn_main_5__v1"]);
    }
}
