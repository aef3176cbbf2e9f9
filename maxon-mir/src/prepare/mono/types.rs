//! Concrete source types and their erasure.
//!
//! Erasure gives each generic instance, tuple and error set a declared type of its own, and turns enums into
//! integers. An integer keeps its width only as an array's element.

use std::sync::Arc;

use la_arena::Arena;
use maxon_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::ir::{Adt, AdtId, AdtKind, Case, DynamicType, Field, Program, Ty, Tys};

/// The most constructors in one type. Only instantiation that feeds on itself gets near it.
const LARGEST_TYPE: usize = 1000;

pub(super) struct Types<'a> {
    source: &'a Program,
    adts: Arena<Adt>,
    erased: FxHashMap<Ty, AdtId>,
    /// The concrete types that become dynamic values. A type's tag is its position plus one.
    dynamic: Vec<Ty>,
    overflowed: bool,
}

/// The tables of a [`Types`], apart from its source.
#[cfg(feature = "lower")]
pub(super) type Tables = (Arena<Adt>, FxHashMap<Ty, AdtId>, Vec<Ty>);

pub(super) fn endless_instantiation(span: Span) -> Diagnostic {
    Diagnostic::new(Code::UNSUPPORTED, span, "generic instantiation does not end: each instance needs a larger one")
        .with_note(format!("a type may be made of at most {LARGEST_TYPE} types"))
        .with_help("make the recursive call or field use the same type arguments")
}

impl<'a> Types<'a> {
    pub fn new(source: &'a Program) -> Types<'a> {
        Types { source, adts: Arena::new(), erased: FxHashMap::default(), dynamic: Vec::new(), overflowed: false }
    }

    #[cfg(feature = "lower")]
    pub fn exchange(&mut self, (adts, erased, dynamic): &mut Tables) {
        std::mem::swap(&mut self.adts, adts);
        std::mem::swap(&mut self.erased, erased);
        std::mem::swap(&mut self.dynamic, dynamic);
    }

    pub fn overflowed(&self) -> bool {
        self.overflowed
    }

    pub fn dynamic(&self) -> &[Ty] {
        &self.dynamic
    }

    pub fn finish(mut self) -> (Arena<Adt>, Vec<DynamicType>) {
        let dynamic = std::mem::take(&mut self.dynamic);
        let dynamic =
            dynamic.iter().map(|ty| DynamicType { name: self.source.type_name(ty), ty: self.erase(ty) }).collect();
        (self.adts, dynamic)
    }

    /// The tag of a concrete type as a dynamic value. No value has the tag 0.
    pub fn tag(&mut self, ty: &Ty) -> u32 {
        let position = self.dynamic.iter().position(|known| known == ty).unwrap_or_else(|| {
            self.dynamic.push(ty.clone());
            self.dynamic.len() - 1
        });
        position as u32 + 1
    }

    /// `ty` at these concrete arguments, in the one spelling that its layout has.
    pub fn concrete(&mut self, ty: &Ty, args: &[Ty]) -> Ty {
        let mut budget = LARGEST_TYPE;
        let concrete = normalize(&ty.substitute(args), &mut budget);
        self.overflowed |= budget == 0;
        if self.overflowed { Ty::INT } else { concrete }
    }

    pub fn concrete_all(&mut self, types: &[Ty], args: &[Ty]) -> Tys {
        types.iter().map(|ty| self.concrete(ty, args)).collect()
    }

    /// The erasure of `ty` at these concrete arguments.
    pub fn instantiate(&mut self, ty: &Ty, args: &[Ty]) -> Ty {
        match ty {
            Ty::Int(_) => Ty::INT,
            Ty::Unit | Ty::Bool | Ty::Float | Ty::String => ty.clone(),
            _ => {
                let concrete = self.concrete(ty, args);
                self.erase(&concrete)
            }
        }
    }

    pub fn erase(&mut self, ty: &Ty) -> Ty {
        match ty {
            Ty::Int(_) | Ty::Count(_) | Ty::Param(_) => Ty::INT,
            Ty::Dynamic(_) => Ty::Dynamic(None),
            Ty::Array(element) => Ty::array(match **element {
                Ty::Int(width) => Ty::Int(width),
                Ty::Adt(id, _) if let AdtKind::Scalar(width) = self.source.adts[id].kind => Ty::Int(width),
                _ => self.erase(element),
            }),
            Ty::Adt(..) if !self.source.is_counted(ty) => Ty::INT,
            Ty::Adt(..) | Ty::Tuple(_) | Ty::Sum(_) => Ty::adt(self.declare(ty)),
            // Reports name a service by its type, even if its state is packed into an integer.
            Ty::Handle(state) if let Ty::Adt(..) = **state => Ty::Handle(Arc::new(Ty::adt(self.declare(state)))),
            _ => ty.map_children(&mut |child| self.erase(child)),
        }
    }

    fn declare(&mut self, ty: &Ty) -> AdtId {
        if let Some(&id) = self.erased.get(ty) {
            return id;
        }
        let field = |index: usize, ty: &Ty| Field { name: format!("_{index}"), ty: ty.clone(), mutable: true };
        let (kind, mut cases, args): (_, Vec<Case>, &[Ty]) = match ty {
            Ty::Adt(id, args) => (self.source.adts[*id].kind, self.source.adts[*id].cases.clone(), args),
            Ty::Sum(members) => {
                let case = |(index, member)| Case { name: format!("_{index}"), fields: vec![field(0, member)] };
                (AdtKind::Union, members.iter().enumerate().map(case).collect(), &[])
            }
            _ => {
                let fields = ty.children().enumerate().map(|(index, item)| field(index, item)).collect();
                (AdtKind::Record, vec![Case { name: String::new(), fields }], &[])
            }
        };
        let id = self.adts.alloc(Adt { name: self.source.type_name(ty), kind, cases: Vec::new() });
        self.erased.insert(ty.clone(), id);
        for field in cases.iter_mut().flat_map(|case| &mut case.fields) {
            field.ty = self.instantiate(&field.ty, args);
        }
        self.adts[id].cases = cases;
        id
    }

    /// `sizeof` of a concrete type.
    pub fn size_of(&self, ty: &Ty) -> i64 {
        match ty {
            Ty::Bool => 1,
            Ty::Int(width) => width.bytes().into(),
            Ty::Tuple(items) => 8 * items.len() as i64,
            Ty::Adt(id, _) if self.source.adts[*id].kind == AdtKind::Record => {
                8 * self.source.adts[*id].fields().count() as i64
            }
            _ => 8,
        }
    }
}

/// Widens the integers whose width cannot matter, and spends one of `budget` on each constructor.
fn normalize(ty: &Ty, budget: &mut usize) -> Ty {
    if *budget == 0 {
        return Ty::INT;
    }
    *budget -= 1;
    let widens = matches!(ty, Ty::Tuple(_) | Ty::Function(_) | Ty::Promise(_));
    ty.map_children(&mut |child| if widens && matches!(child, Ty::Int(_)) { Ty::INT } else { normalize(child, budget) })
}
