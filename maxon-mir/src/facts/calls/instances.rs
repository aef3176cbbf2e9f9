//! Instances: a function together with what one call knows about its type arguments and function values.
//!
//! `filter` calls whatever it is given, so nothing useful can be said of `filter` alone. The instance
//! "`filter` of an `Array<String>`, with the closure on line 12" calls known functions, and gets facts of its own.
//!
//! An instance keeps only what can change whom the function calls. `Map.get` hashes its key and does nothing with its
//! value, so all maps with string keys share one instance. Whatever is left out, or is past a limit, counts as "any".

use std::cell::OnceCell;
use std::sync::Arc;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::{CallNode, Copies, any_of_shape};
use crate::facts::skim::Skim;
use crate::ir::{
    Body, Call, Callee, Code, Function, FunctionId, Id, Intrinsic, LocalId, LocalKind, Location, Operand, Program,
    Rvalue, Ty,
};

/// Stands for any type.
const ANY: Ty = Ty::Param(u32::MAX);
/// The most constructors of a type argument that are kept. A recursive function may ask for ever larger ones.
const LARGEST_TYPE: usize = 24;
/// How deeply closures that capture closures are followed, for the same reason.
const DEEPEST_CLOSURE: usize = 3;

/// A function with what is known of its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    /// The function.
    pub function: FunctionId,
    /// Its type arguments, in which a type parameter stands for any type. Empty if none is known.
    pub type_args: Vec<Ty>,
    /// The parameters and captures that hold a known function value, by position.
    pub functions: Vec<(u32, Arc<Instance>)>,
}

impl Instance {
    /// The function with nothing known.
    pub(super) fn general(function: FunctionId) -> Instance {
        Instance { function, type_args: Vec::new(), functions: Vec::new() }
    }

    pub(super) fn renumbered(self: &Arc<Self>, ids: &[Option<FunctionId>]) -> Option<Arc<Instance>> {
        let function = ids[self.function.index()]?;
        let functions = self.functions.iter().map(|(at, known)| Some((*at, known.renumbered(ids)?)));
        let functions: Vec<_> = functions.collect::<Option<_>>()?;
        let is_same = function == self.function && functions == self.functions;
        Some(if is_same {
            self.clone()
        } else {
            Arc::new(Instance { function, type_args: self.type_args.clone(), functions })
        })
    }

    fn depth(&self) -> usize {
        self.functions.iter().map(|(_, inner)| inner.depth() + 1).max().unwrap_or(0)
    }

    fn into_node(self) -> CallNode {
        if self.type_args.is_empty() && self.functions.is_empty() {
            return CallNode::Function(self.function);
        }
        CallNode::Instance(Arc::new(self))
    }
}

/// A set of type parameters, one bit each. Those past the last bit are never known.
type TypeParams = u64;

/// Which arguments of each function are worth knowing.
#[derive(Debug)]
pub(super) struct Relevance {
    pub copies: Copies,
    /// For each function, the type parameters that decide a call in it or in a callee.
    type_params: Vec<TypeParams>,
    /// Whether some function assigns a parameter of function type, so that a parameter may change behind a call.
    assigns_function_params: bool,
}

/// What one body does with its type parameters.
#[derive(Default)]
struct Usage<'a> {
    deciding: TypeParams,
    passed_on: Vec<(FunctionId, &'a [Ty])>,
    assigns_function_param: bool,
}

impl Relevance {
    pub fn of(program: &Program, skims: &[Skim]) -> Relevance {
        let copies = Copies::of(program);
        let functions: Vec<_> =
            program.functions.values().enumerate().filter(|&(at, _)| skims[at].shapes_instances).collect();
        let usages: Vec<_> = functions.into_par_iter().map(|(at, it)| (at, usage(copies.can_matter(), it))).collect();
        let mut type_params: Vec<TypeParams> = vec![0; skims.len()];
        usages.iter().for_each(|(at, usage)| type_params[*at] = usage.deciding);
        let generic: Vec<_> =
            usages.iter().map(|(at, usage)| (*at, usage)).filter(|it| !it.1.passed_on.is_empty()).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(caller, usage) in &generic {
                for (callee, args) in &usage.passed_on {
                    let wanted = args.iter().enumerate().filter(|&(at, _)| has(type_params[callee.index()], at));
                    let needed = wanted.fold(type_params[caller], |all, (_, arg)| all | params_in(arg));
                    changed |= std::mem::replace(&mut type_params[caller], needed) != needed;
                }
            }
        }
        Relevance { copies, type_params, assigns_function_params: usages.iter().any(|it| it.1.assigns_function_param) }
    }

    /// Whether `other` says the same of these functions, each given by its position here and there.
    pub fn agrees(&self, other: &Relevance, mut functions: impl Iterator<Item = (usize, usize)>) -> bool {
        (&self.copies, self.assigns_function_params) == (&other.copies, other.assigns_function_params)
            && functions.all(|(here, there)| self.type_params[here] == other.type_params[there])
    }
}

/// Whether [`Relevance`] can learn anything from a function.
pub(in crate::facts) fn shapes_instances(function: &Function) -> bool {
    let usage = usage(true, function);
    usage.deciding != 0 || !usage.passed_on.is_empty() || usage.assigns_function_param
}

fn usage(copies_matter: bool, function: &Function) -> Usage<'_> {
    let mut usage = Usage::default();
    if matches!(function.code, Code::Intrinsic(Intrinsic::Clone)) && copies_matter {
        usage.deciding = params_in(&function.result);
    }
    let Some(body) = function.body() else { return usage };
    for operation in body.operations() {
        let target = &body.locals[operation.target];
        usage.assigns_function_param |= matches!(target.kind, LocalKind::Param | LocalKind::Capture { .. })
            && matches!(target.ty, Ty::Function(_) | Ty::Param(_));
        match (operation.rvalue, operation.rvalue.call().map(|call| &call.callee)) {
            (Rvalue::Closure(callee, _), _) | (_, Some(Callee::Function(callee)))
                if callee.type_args.iter().any(|arg| params_in(arg) != 0) =>
            {
                usage.passed_on.push((callee.id, &callee.type_args));
            }
            (_, Some(Callee::Requirement(_, ty))) => usage.deciding |= params_in(ty),
            (_, Some(Callee::Value(local))) => usage.deciding |= params_in(&body.locals[*local].ty),
            (Rvalue::Clone(_), _) if copies_matter => usage.deciding |= params_in(&target.ty),
            _ => {}
        }
    }
    usage
}

fn params_in(ty: &Ty) -> TypeParams {
    match ty {
        Ty::Param(index) => TypeParams::checked_shl(1, *index).unwrap_or(0),
        _ => ty.children().fold(0, |all, child| all | params_in(child)),
    }
}

fn has(params: TypeParams, index: usize) -> bool {
    params.checked_shr(index as u32).is_some_and(|rest| rest & 1 == 1)
}

/// Finds where the calls of one instance lead.
pub(super) struct Resolver<'a> {
    program: &'a Program,
    relevance: &'a Relevance,
    instance: &'a Instance,
    body: &'a Body,
    definitions: OnceCell<Vec<SmallVec<[Location; 1]>>>,
}

impl<'a> Resolver<'a> {
    pub fn new(program: &'a Program, relevance: &'a Relevance, instance: &'a Instance, body: &'a Body) -> Self {
        Resolver { program, relevance, instance, body, definitions: OnceCell::new() }
    }

    pub fn callee(&self, call: &Call) -> CallNode {
        let mut callee = match &call.callee {
            Callee::Function(function) => {
                if let Code::Intrinsic(Intrinsic::Clone) = self.program.functions[function.id].code
                    && let Some(copy) = self.copy(call.args[0].value)
                {
                    return copy;
                }
                self.instantiate(function.id, &function.type_args, &self.instance.type_args)
            }
            Callee::Requirement(requirement, ty) => {
                let (ty, witnesses) = (self.known_type(ty), &self.program.requirements[*requirement].witnesses);
                match ty.head().and_then(|(head, args)| Some((witnesses.get(&head)?, args))) {
                    Some((witness, args)) => self.instantiate(witness.id, &witness.type_args, args),
                    None => return CallNode::Requirement(*requirement),
                }
            }
            Callee::Value(local) => match self.known_function(*local, DEEPEST_CLOSURE) {
                Some(known) => Arc::unwrap_or_clone(known),
                None => return any_of_shape(&self.known_type(&self.body.locals[*local].ty)),
            },
        };
        if self.program.functions[callee.function].body().is_some() {
            let args = (0..).zip(&call.args).filter_map(|(position, arg)| Some((position, arg.value.local()?)));
            callee.functions.splice(..0, self.known_functions(args, DEEPEST_CLOSURE));
        }
        callee.into_node()
    }

    /// The node for a deep copy of `original`, unless the copy runs no user's code and shares nothing.
    pub fn copy(&self, original: Operand) -> Option<CallNode> {
        let copies = Some(&self.relevance.copies).filter(|copies| copies.can_matter())?;
        let ty = self.known_type(self.body.type_of(original));
        (!copies.parts(self.program, &ty).is_empty()).then_some(CallNode::Copy(ty))
    }

    fn known_type(&self, ty: &Ty) -> Ty {
        simplified(&ty.substitute(&self.instance.type_args), &mut { LARGEST_TYPE })
    }

    /// `function` at `type_args`, which are written over the type parameters that `context` gives.
    fn instantiate(&self, function: FunctionId, type_args: &[Ty], context: &[Ty]) -> Instance {
        let wanted = self.relevance.type_params[function.index()];
        let keep = |(index, arg): (usize, &Ty)| {
            if has(wanted, index) { simplified(&arg.substitute(context), &mut { LARGEST_TYPE }) } else { ANY }
        };
        let mut instance = Instance::general(function);
        if wanted != 0 {
            instance.type_args = type_args.iter().enumerate().map(keep).collect();
            if instance.type_args.iter().all(|arg| *arg == ANY) {
                instance.type_args.clear();
            }
        }
        instance
    }

    fn known_functions(&self, args: impl Iterator<Item = (u32, LocalId)>, depth: usize) -> Vec<(u32, Arc<Instance>)> {
        args.filter_map(|(position, local)| Some((position, self.known_function(local, depth)?))).collect()
    }

    /// The function that a local always holds, where the text of the body shows it.
    fn known_function(&self, mut local: LocalId, depth: usize) -> Option<Arc<Instance>> {
        while matches!(self.body.locals[local].ty, Ty::Function(_)) {
            match self.body.locals[local].kind {
                LocalKind::Param | LocalKind::Capture { .. } if !self.relevance.assigns_function_params => {
                    let (_, known) = self.instance.functions.iter().find(|it| it.0 as usize == local.index())?;
                    return (known.depth() <= depth).then(|| known.clone());
                }
                LocalKind::Let | LocalKind::Temporary => {}
                _ => return None,
            }
            match self.body.sole_definition(self.definitions.get_or_init(|| self.body.definitions()), local)? {
                Rvalue::Use(source) => local = source.local()?,
                Rvalue::Closure(function, captures) => {
                    let mut known = self.instantiate(function.id, &function.type_args, &self.instance.type_args);
                    let first = self.program.functions[function.id].declared_params().len() as u32;
                    if let Some(depth) = depth.checked_sub(1) {
                        known.functions = self.known_functions((first..).zip(captures.iter().copied()), depth);
                    }
                    return Some(Arc::new(known));
                }
                _ => return None,
            }
        }
        None
    }
}

/// `ty` with [`ANY`] in place of its type parameters, and of all that comes after the first `budget` constructors.
fn simplified(ty: &Ty, budget: &mut usize) -> Ty {
    if *budget == 0 || matches!(ty, Ty::Param(_)) {
        return ANY;
    }
    *budget -= 1;
    ty.map_children(&mut |child| simplified(child, budget))
}
