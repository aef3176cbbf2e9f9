//! Finds the functions that a name may mean on a type: its members, requirements and extension methods.

use maxon_syntax::ast::{Attribute, Ident};
use maxon_syntax::{Code, Diagnostic, Span};
use smallvec::SmallVec;

use super::{Checker, Operation, in_order};
use crate::decl::{Bound, Declarations, DefaultValue, Entry, Item, Owner};
use crate::findings::{error, suggest};
use crate::hir::{
    self, AdtId, Brand, Callee, ExprId, ExprKind, FunctionId, InterfaceId, Param, RequirementId, Type, TypeConstructor,
};

/// A function or requirement that a call might mean, as seen through its receiver's type.
#[derive(Clone)]
pub(super) struct Candidate<'d> {
    pub item: Item,
    /// Without the receiver.
    pub params: &'d [Param],
    /// Empty, or one for each of `params`.
    pub defaults: &'d [Option<DefaultValue>],
    pub has_receiver: bool,
    result: &'d Type,
    throws: Option<&'d Type>,
    /// Those of the type or interface around it, then its own, which are [`Type::Unbound`] until they are inferred.
    pub type_args: Vec<Type>,
    /// How many of `type_args` are its own.
    pub own_type_params: usize,
    /// Whether the call's arguments gave some of `type_args`.
    pub is_inferred: bool,
    takes_any_index: bool,
    brand: Brand,
    /// Of two that fit equally, the one with the lower rank is meant.
    pub rank: u8,
    /// Where it is declared.
    pub span: Span,
}

pub(super) type Candidates<'d> = SmallVec<[Candidate<'d>; 1]>;

impl<'d> Candidate<'d> {
    pub fn function(decls: &'d Declarations<'_>, id: FunctionId, mut type_args: Vec<Type>, rank: u8) -> Self {
        let own_type_params = decls.own_type_params(id);
        type_args.extend(std::iter::repeat_n(Type::Unbound, own_type_params));
        let function = &decls.program.functions[id];
        let receivers = usize::from(function.has_receiver);
        Candidate {
            item: Item::Function(id),
            params: &function.params[receivers..],
            defaults: decls.functions[id].defaults.get(receivers..).unwrap_or_default(),
            has_receiver: function.has_receiver,
            result: &function.result,
            throws: function.throws.as_ref(),
            type_args,
            own_type_params,
            is_inferred: false,
            takes_any_index: function.attributes.contains(&Attribute::TakesAnyIndex),
            brand: Brand::NONE,
            rank,
            span: function.span,
        }
    }

    fn requirement(decls: &'d Declarations<'_>, id: RequirementId, type_args: Vec<Type>) -> Self {
        let requirement = &decls.program.requirements[id];
        Candidate {
            item: Item::Requirement(id),
            params: &decls.requirements[id].params[usize::from(requirement.has_receiver)..],
            defaults: &[],
            has_receiver: requirement.has_receiver,
            result: &requirement.result,
            throws: requirement.throws.as_ref(),
            type_args,
            own_type_params: 0,
            is_inferred: false,
            takes_any_index: false,
            brand: Brand::NONE,
            rank: 0,
            span: requirement.span,
        }
    }

    /// The payloads of a union's case, as parameters.
    pub fn case(adt: AdtId, params: &'d [Param], span: Span) -> Self {
        Candidate {
            item: Item::Adt(adt),
            params,
            defaults: &[],
            has_receiver: false,
            result: &Type::Unit,
            throws: None,
            type_args: Vec::new(),
            own_type_params: 0,
            is_inferred: false,
            takes_any_index: false,
            brand: Brand::NONE,
            rank: 0,
            span,
        }
    }

    /// The type arguments of the type or interface around it.
    pub fn outer_args(&self) -> &[Type] {
        &self.type_args[..self.type_args.len() - self.own_type_params]
    }

    pub fn param_type(&self, position: usize) -> Type {
        self.params[position].ty.instantiate(&self.type_args, self.brand)
    }

    /// The type that an argument is checked against. A literal takes the shape of its parameter but nothing that has
    /// been inferred so far, since it may have more to say itself.
    pub fn hint(&self, position: usize, is_literal: bool) -> Type {
        if !is_literal || self.own_type_params == 0 {
            return self.param_type(position);
        }
        let open = [self.outer_args(), &vec![Type::Unbound; self.own_type_params]].concat();
        self.params[position].ty.instantiate(&open, self.brand)
    }

    /// Whether a declared type is one of the type parameters after `uses`.
    pub fn is_own_parameter(&self, declared: &Type) -> bool {
        matches!(*declared, Type::Param(position) if position as usize >= self.outer_args().len())
    }

    /// Whether the parameter at this position is an index, which may be given in any integer alias.
    pub fn is_index(&self, position: usize) -> bool {
        self.takes_any_index && matches!(self.params[position].ty, Type::Int(_))
    }

    /// Whether a call can give it this many arguments.
    pub fn may_take(&self, count: usize) -> bool {
        (self.params.len() - self.defaults.iter().flatten().count()..=self.params.len()).contains(&count)
    }

    pub fn declared_result(&self) -> &'d Type {
        self.result
    }

    pub fn result(&self) -> Type {
        self.result.instantiate(&self.type_args, self.brand)
    }

    pub fn throws(&self) -> Option<Type> {
        self.throws.map(|thrown| thrown.substitute(&self.type_args))
    }

    pub fn into_call(self, args: Vec<hir::Arg>, name_span: Span) -> Box<hir::Call> {
        let throws = self.throws();
        let callee = match self.item {
            Item::Function(id) => Callee::Function(id, self.type_args.into()),
            Item::Requirement(id) => Callee::Requirement(id, self.type_args.into()),
            _ => unreachable!("a case is built, not called"),
        };
        Box::new(hir::Call { callee, args, throws, name_span })
    }
}

/// The members of one name, static or not.
#[derive(Default)]
pub(super) struct Methods<'d> {
    pub usable: Candidates<'d>,
    /// Those that this file cannot see.
    pub hidden: Vec<(Entry, Candidate<'d>)>,
    /// A `where` clause that keeps one from this type, and the type that fails it.
    pub unmet: Option<(&'d Bound, Type)>,
}

impl<'d, 'a> Checker<'d, 'a> {
    pub(super) fn methods(&self, ty: &Type, name: &'a str) -> Methods<'d> {
        let (decls, mut methods) = (self.decls, Methods::default());
        let with_self = |args: &[Type]| [ty].into_iter().chain(args).cloned().collect::<Vec<_>>();
        for (interface, args) in self.known_interfaces(ty) {
            for entry in decls.members(Owner::Interface(interface), name) {
                if let Item::Requirement(id) = entry.item {
                    methods.usable.push(Candidate::requirement(decls, id, with_self(&args)));
                }
            }
        }
        for entry in ty.constructor().map_or(&[][..], |constructor| decls.members(Owner::Type(constructor), name)) {
            let rank = u8::from(decls.is_library(entry.span.file));
            self.consider(entry, ty.args().to_vec(), ty.brand(), rank, &mut methods);
        }
        for (interface, entry) in decls.extension_methods.get(name).into_iter().flatten() {
            if let Some(args) = decls.conformance(ty, *interface, &self.scope.assumptions) {
                let rank = 2 + u8::from(decls.is_library(entry.span.file));
                self.consider(entry, with_self(&args), Brand::NONE, rank, &mut methods);
            }
        }
        methods
    }

    /// The interfaces that are all that is known of a type parameter or an interface value.
    fn known_interfaces(&self, ty: &Type) -> Vec<(InterfaceId, Vec<Type>)> {
        match ty {
            Type::Interface(interface, args) => self.decls.lineage(*interface, ty, args),
            Type::Param(_) => {
                let bounds = self.scope.assumptions.iter().filter(|bound| bound.subject == *ty);
                bounds.map(|bound| (bound.interface, bound.args.clone())).collect()
            }
            _ => Vec::new(),
        }
    }

    fn consider(&self, entry: &Entry, type_args: Vec<Type>, brand: Brand, rank: u8, methods: &mut Methods<'d>) {
        let (decls, Item::Function(id)) = (self.decls, entry.item) else { return };
        let scope = decls.outer_scope(decls.functions[id].scope);
        let is_extension = decls.program.functions[id].owner.is_none_or(|adt| decls.adts[adt].scope != scope);
        let conditions = if is_extension { &decls.scopes[scope].conditions[..] } else { &[] };
        if let Some(bound) = conditions.iter().find(|bound| !decls.holds(bound, &type_args, &self.scope.assumptions)) {
            methods.unmet = Some((bound, bound.subject.substitute(&type_args)));
            return;
        }
        let candidate = Candidate { brand, ..Candidate::function(decls, id, type_args, rank) };
        match decls.can_see(self.scope.file, entry) {
            true => methods.usable.push(candidate),
            false => methods.hidden.push((*entry, candidate)),
        }
    }

    /// A call that the language makes by itself, whatever the method's visibility. There is none if no method fits.
    pub(super) fn invoke(&mut self, receiver: ExprId, name: &'a str, args: &[ExprId], span: Span) -> Option<Operation> {
        let candidate = self.find_method(self.ty(receiver), name, true, args)?;
        let args: Vec<_> = args.iter().enumerate().map(|(at, &arg)| self.argument(&candidate, at, arg)).collect();
        Some(self.call_node(candidate, in_order([receiver].into_iter().chain(args)), span, span))
    }

    pub(super) fn find_method(
        &self,
        ty: &Type,
        name: &'a str,
        has_receiver: bool,
        args: &[ExprId],
    ) -> Option<Candidate<'d>> {
        let Methods { usable, hidden, .. } = self.methods(ty, name);
        let fits = |candidate: &Candidate<'_>| {
            candidate.has_receiver == has_receiver
                && candidate.own_type_params == 0
                && candidate.params.len() == args.len()
                && args.iter().enumerate().all(|(at, &arg)| self.fit(arg, &candidate.param_type(at)).is_some())
        };
        usable
            .into_iter()
            .chain(hidden.into_iter().map(|(_, it)| it))
            .filter(fits)
            .min_by_key(|candidate| candidate.rank)
    }

    pub(super) fn library_function(&self, adt: AdtId, name: &'a str) -> Option<hir::FunctionId> {
        let entries = self.decls.members(adt.into(), name);
        match entries.iter().find(|it| self.decls.is_library(it.span.file))? {
            &Entry { item: Item::Function(id), .. } => Some(id),
            _ => None,
        }
    }

    /// A call to a member of the library that the language relies on. It cannot throw.
    pub(super) fn library_call(
        &mut self,
        adt: AdtId,
        name: &'a str,
        type_args: &[Type],
        args: &[ExprId],
        span: Span,
    ) -> ExprId {
        let Some(id) = self.library_function(adt, name) else {
            return self.fail(error(
                Code::UNKNOWN_FUNCTION,
                span,
                format!("the standard library does not declare `{name}`"),
            ));
        };
        let candidate = Candidate::function(self.decls, id, type_args.to_vec(), 0);
        self.call_node(candidate, in_order(args.iter().copied()), span, span).id
    }

    pub(super) fn call_node(
        &mut self,
        callee: Candidate<'_>,
        args: Vec<hir::Arg>,
        name_span: Span,
        span: Span,
    ) -> Operation {
        let (result, throws) = (callee.result(), callee.throws());
        if let Some(diagnostic) = self.why_not_dispatched(&callee, name_span) {
            return self.fail(diagnostic).into();
        }
        self.is_poisoned |= throws.as_ref().is_some_and(Type::has_error);
        Operation { id: self.node(ExprKind::Call(callee.into_call(args, name_span)), result, span), throws }
    }

    /// Why a method cannot be called on an interface value or a type parameter, if it cannot.
    fn why_not_dispatched(&self, callee: &Candidate<'_>, span: Span) -> Option<Diagnostic> {
        let (decls, [receiver @ (Type::Interface(..) | Type::Param(_)), associated @ ..]) =
            (self.decls, callee.outer_args())
        else {
            return None;
        };
        let (interface, is_requirement) = match callee.item {
            Item::Requirement(id) => (decls.program.requirements[id].interface, true),
            Item::Function(id) if let Some(Owner::Interface(it)) = decls.scopes[decls.functions[id].scope].owner => {
                (it, false)
            }
            _ => return None,
        };
        let types = callee.params.iter().map(|param| &param.ty).chain([callee.result]);
        let mentions = |position: usize| types.clone().any(|ty| ty.contains(&|ty| *ty == Type::Param(position as u32)));
        let (name, is_dynamic) = (decls.sources.snippet(callee.span), matches!(receiver, Type::Interface(..)));
        let shown = &decls.program.interfaces[interface].name;
        if is_dynamic && is_requirement && mentions(0) {
            let message = format!("`{name}` mentions `Self`, which a value of the type `{shown}` does not reveal");
            return Some(
                error(Code::UNSUPPORTED, span, message)
                    .with_help("call it on a value of a concrete type or a type parameter"),
            );
        }
        // The body of an extension's method may use any associated type.
        let mut needed = associated.iter().enumerate().filter(|&(at, _)| !is_requirement || mentions(at + 1));
        needed.find_map(|(at, ty)| {
            let parameter = decls.scopes[decls.interfaces[interface].scope].params[at + 1];
            let binds_otherwise = |&it: &TypeConstructor| {
                !matches!(decls.conformances[&(it, interface)].args[at], Type::Interface(..) | Type::Param(_))
            };
            let code = match ty {
                Type::Interface(..)
                    if is_dynamic && decls.program.interfaces[interface].conformers.iter().any(binds_otherwise) =>
                {
                    Code::ASSOCIATED_TYPE_ABSTRACT
                }
                _ if ty.is_open() => Code::ASSOCIATED_TYPE_UNKNOWN,
                _ => return None,
            };
            let diagnostic =
                error(code, span, format!("`{name}` needs to know which type `{parameter}` of `{shown}` is"));
            Some(diagnostic.with_help(format!("name one concrete type, as in `{shown} with …`")))
        })
    }

    /// The names of a type's own members that this file can see, for suggestions.
    pub(super) fn member_names(&self, ty: &Type) -> impl Iterator<Item = &'a str> + use<'a> {
        let owner = match ty {
            Type::Interface(interface, _) => Some(Owner::Interface(*interface)),
            _ => ty.constructor().map(Owner::Type),
        };
        let entries = owner.and_then(|owner| self.decls.member_lists.get(&owner)).into_iter().flatten();
        let visible = entries.filter(|(_, entry)| self.decls.can_see(self.scope.file, entry));
        visible.map(|&(name, _)| name).collect::<Vec<_>>().into_iter()
    }

    /// The error for calling a method that `methods` does not offer.
    pub(super) fn no_method(&self, ty: &Type, ident: Ident, methods: &Methods<'_>) -> Diagnostic {
        let (decls, name, span, shown) = (self.decls, self.decls.text(ident), ident.span, self.show(ty));
        if let Some((entry, _)) = methods.hidden.first() {
            return decls.hidden_error(
                if decls.is_library(entry.span.file) { Code::UNKNOWN_FUNCTION } else { Code::PRIVATE_TO_FILE },
                span,
                name,
                entry,
            );
        }
        if let Some((bound, subject)) = &methods.unmet {
            let (subject, wanted) = (self.show(subject), &decls.program.interfaces[bound.interface].name);
            return error(
                Code::NO_SUCH_MEMBER,
                span,
                format!("`{shown}` has no `{name}`, because `{subject}` is not `{wanted}`"),
            );
        }
        if let Some(only_static) = methods.usable.first() {
            let code = if matches!(only_static.item, Item::Requirement(_)) {
                Code::STATIC_REQUIREMENT_ON_VALUE
            } else {
                Code::UNKNOWN_FUNCTION
            };
            return error(code, span, format!("`{name}` is static, so it is not called on a value"))
                .with_help(format!("write `{shown}.{name}(…)`"));
        }
        if let Type::Param(_) = ty {
            return error(Code::UNSUPPORTED, span, format!("nothing says that `{shown}` has a method `{name}`"))
                .with_help(format!("add `where {shown} is …`, naming an interface that requires it"));
        }
        let code = if matches!(ty, Type::Adt(..) | Type::Interface(..)) {
            Code::UNKNOWN_FUNCTION
        } else {
            Code::NO_SUCH_MEMBER
        };
        suggest(error(code, span, format!("`{shown}` has no method `{name}`")), name, self.member_names(ty))
    }
}
