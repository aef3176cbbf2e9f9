//! What reports call a record.
//!
//! | Name | Record |
//! |---|---|
//! | `*order` | what the parameter `order` held on entry |
//! | `Order@12` | the latest one that line 12 has made; `Order@12:9` where the line makes several |
//! | `earlier Order@12` | those of a loop's earlier passes |
//! | `record 2@12` | another one that the call on line 12 has made |
//! | `result`, `new 2` | in a summary, one that the call makes |
//! | `*order.lines[]` | a field of it, and any element of that |
//! | `*order…` | anything inside it, where a path is too long to spell out |

use maxon_syntax::SourceMap;
use rustc_hash::FxHashMap;

use crate::FunctionView;
use crate::facts::alias::{Object, ObjectSet};
use crate::facts::{Doubt, Path, Reason, Root, Selector, SendProof};
use crate::ir::{Function, Id, LocalId, Location, Program, Ty};

/// Names the records of one function.
#[derive(Debug)]
pub struct Names<'a> {
    view: &'a FunctionView<'a>,
    /// For each operation that makes records, the part of their names after the `@`.
    sites: FxHashMap<Location, String>,
}

impl<'a> Names<'a> {
    /// Prepares to name the objects of `view`'s trace.
    pub fn of(view: &'a FunctionView<'a>, sources: &SourceMap) -> Names<'a> {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for object in view.trace.objects.all() {
            if let Root::Site { at, .. } = view.trace.objects.root(object) {
                let span = view.body.span_at(at);
                let place = sources.get(span.file).map(|file| file.location(span.start));
                let (line, column) = place.map_or((0, 0), |place| (place.line, place.column));
                by_name.entry((made_at(view, at), line)).or_default().push((column, at));
            }
        }
        let mut sites = FxHashMap::default();
        for ((_, line), mut alike) in by_name {
            alike.sort_unstable();
            alike.dedup();
            for same_column in alike.chunk_by(|left, right| left.0 == right.0) {
                for (primes, &(column, at)) in same_column.iter().enumerate() {
                    let column = if alike.len() > 1 { format!(":{column}") } else { String::new() };
                    sites.insert(at, format!("{line}{column}{}", "'".repeat(primes)));
                }
            }
        }
        Names { view, sites }
    }

    /// The name of one of the trace's objects.
    pub fn object(&self, object: Object) -> String {
        self.path(&self.view.trace.objects.path(object))
    }

    /// The names of a value's records, with commas between them.
    pub fn objects(&self, value: &ObjectSet) -> String {
        self.view.trace.objects.records(value).iter().map(|it| self.object(it)).collect::<Vec<_>>().join(", ")
    }

    /// The name of a path of the function's trace or summary.
    pub fn path(&self, path: &Path) -> String {
        let Root::Site { at, number, many } = path.root else {
            return Names::in_summary(self.view.program, self.view.function, path);
        };
        let ty = made_at(self.view, at).filter(|_| number == 0);
        let what = match (ty, Root::captured_variable(number)) {
            (Some(ty), _) => self.view.program.type_name(ty),
            (_, Some(variable)) => {
                let variable = &self.view.body.locals[variable];
                return of_variable(self.view.program, variable.label(), &variable.ty, &path.steps);
            }
            _ => format!("record {}", number & 0xffff),
        };
        let place = self.sites.get(&at).map_or("", |place| place);
        along(self.view.program, format!("{}{what}@{place}", if many { "earlier " } else { "" }), ty, &path.steps)
    }

    /// The name of a path in the summary of `function`, which need not have a body.
    pub fn in_summary(program: &Program, function: &Function, path: &Path) -> String {
        let param = |index: usize| {
            let name = function.body().and_then(|body| body.locals[LocalId::at(index)].name.as_deref());
            (name.map_or(format!("argument {index}"), String::from), &function.params[index].ty)
        };
        let (start, ty) = match (path.root, &path.steps[..]) {
            (Root::Param(index), _) if (index as usize) < function.params.len() => {
                let (name, ty) = param(index as usize);
                (format!("*{name}"), Some(ty))
            }
            (Root::Callee, &[Selector::Capture { index, mutable, .. }, ref steps @ ..])
                if (index as usize) < function.captures =>
            {
                let (name, ty) = param(function.declared_params().len() + index as usize);
                return if mutable {
                    of_variable(program, &name, ty, steps)
                } else {
                    along(program, name, Some(ty), steps)
                };
            }
            (Root::Global(global), steps) => {
                return of_variable(program, &program.globals[global].name, &program.globals[global].ty, steps);
            }
            (Root::RESULT, _) => ("result".into(), Some(&function.result)),
            (Root::New { number, many }, _) => (format!("new {number}{}", if many { " (several)" } else { "" }), None),
            (Root::Reply(service), _) => (format!("a reply of {}", program.adts[service].name), None),
            (Root::Callee, _) => ("this closure".into(), None),
            (Root::Capturing, _) => ("a closure's captures".into(), None),
            (Root::Outside, _) => return "the caller's variable or a service".into(),
            (Root::Param(_) | Root::Site { .. } | Root::Shared, _) => ("a record".into(), None),
        };
        along(program, start, ty, &path.steps)
    }
}

/// The type of what the operation at `at` gives.
fn made_at<'a>(view: &FunctionView<'a>, at: Location) -> Option<&'a Ty> {
    view.body.operation(at).map(|operation| &view.body.locals[operation.target].ty)
}

/// A global or a captured variable is an object of its own, whose one field is its value.
fn of_variable(program: &Program, name: &str, ty: &Ty, steps: &[Selector]) -> String {
    match steps {
        [] => format!("the variable {name}"),
        [Selector::Below] => format!("{name}…"),
        [_, inner @ ..] => along(program, name.into(), Some(ty), inner),
    }
}

/// `start`, which has the type `ty` if that is known, and then `steps`.
fn along(program: &Program, start: String, ty: Option<&Ty>, steps: &[Selector]) -> String {
    let (mut name, mut ty) = (start, ty.cloned());
    for step in steps {
        let child = ty.as_ref().and_then(|ty| ty.children().next().cloned());
        (name, ty) = match (step.slot(), &ty) {
            (Selector::Member(member), Some(outer @ Ty::Adt(adt, _)))
                if let Some(held) = program.member_type(outer, member) =>
            {
                let field = &program.adts[*adt].cases[member.case as usize].fields[member.index as usize];
                (format!("{name}.{}", field.name), Some(held))
            }
            (Selector::Member(member), _) => {
                (format!("{name}.{}", member.index), ty.and_then(|ty| program.member_type(&ty, member)))
            }
            (Selector::Element | Selector::Removed, _) => (format!("{name}[]"), child),
            (Selector::Outcome, _) => (format!("(await {name})"), child),
            (Selector::Capture { index, .. }, _) => (format!("(capture {index} of {name})"), None),
            (Selector::Argument(index), _) => (format!("(argument {index} of {name})"), None),
            (Selector::Unseen(_) | Selector::Below, _) => (format!("{name}…"), None),
        };
    }
    name
}

/// What could not be proved of a send, as a clause: "`order.line` may also be owned by `line`".
pub fn describe_doubt(view: &FunctionView<'_>, send: &SendProof, doubt: &Doubt) -> String {
    let (program, ty) = (view.program, &view.body.locals[send.value].ty);
    let variable = view.provenance.variable(send.value.into()).and_then(|it| view.body.locals[it].name.as_deref());
    let part =
        along(program, variable.map_or_else(|| program.type_name(ty), String::from), Some(ty), &doubt.path.steps);
    match &doubt.reason {
        Reason::MayBeBound(Ty::Param(_)) => format!("`{part}` may be of any type, even one that cannot cross"),
        Reason::MayBeBound(Ty::Function(_)) => format!("`{part}` may be a closure that captures variables"),
        Reason::MayBeBound(Ty::Promise(_)) => format!("`{part}` is a promise, which cannot cross"),
        Reason::MayBeBound(_) => format!("`{part}` may be tied to this green thread"),
        Reason::NotNew => format!("`{part}` is not made here, so it may have another owner"),
        Reason::Named(local) => format!("`{part}` may also be owned by `{}`", view.body.locals[*local].label()),
        Reason::HeldElsewhere => format!("`{part}` may also be held by a record that stays behind"),
        Reason::Coroutine(_) => format!("a coroutine may hold a record of `{part}`"),
        Reason::Unknown => format!("the alias analysis does not say what `{part}` holds"),
    }
}
