//! Resolves every `typealias`, in dependency order, and keeps the bounds of the ranged ones.

use maxon_syntax::ast::{self, Literal, TypeKind};
use maxon_syntax::{Code, Diagnostic};
use rustc_hash::FxHashMap;

use super::{AliasDeclId, Declarations, Item, Resolver, ScopeId};
use crate::findings::{Findings, error};
use crate::hir::{self, AliasId, Brand, IntType, Range, Type};
use crate::order::{Dependencies, solve_in_order};
use crate::types::{Constant, MAX_TYPE_SIZE, is_too_large, names_agree};

/// The values of a ranged alias, exactly as written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Bounds {
    Int(i128, i128),
    /// `bits(n)`.
    Bits(u32),
    Float(f64, f64),
}

impl Bounds {
    /// The values that pass a check at run time.
    pub fn checked(self) -> Range {
        match self {
            Bounds::Int(low, high) => Range::Int(clamp(low), clamp(high)),
            Bounds::Bits(64) => Range::Int(i64::MIN, i64::MAX),
            Bounds::Bits(width) => Range::Int(0, (1 << width) - 1),
            Bounds::Float(low, high) => Range::Float(low, high),
        }
    }

    pub fn admits(self, value: Constant) -> bool {
        match (self, value) {
            (Bounds::Int(low, high), Constant::Int(value)) => (low..=high).contains(&value),
            (Bounds::Bits(width), Constant::Int(value)) => width == 64 || (0..1 << width).contains(&value),
            (Bounds::Float(low, high), Constant::Float(value)) => !(value < low || value > high),
            _ => true,
        }
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Bounds::Int(0, _) | Bounds::Bits(_))
    }

    /// The bits that a value takes in a packed record, if it can be a field of one.
    pub fn packed_width(self) -> Option<u32> {
        match self {
            Bounds::Int(0, high) => Some((128 - high.leading_zeros()).max(1).next_power_of_two()),
            Bounds::Bits(width) => Some(width),
            _ => None,
        }
    }

    /// The bytes that an integer takes as an array element.
    fn bytes(self) -> u8 {
        let from_zero = match self {
            Bounds::Int(low, high) if low >= 0 => Bounds::Int(0, high),
            other => other,
        };
        from_zero.packed_width().map_or(8, |bits| bits.div_ceil(8) as u8)
    }

    /// The bounds for a message, as in "0 to 255".
    pub fn describe(self) -> String {
        match self {
            Bounds::Int(low, high) => format!("{low} to {high}"),
            Bounds::Bits(width) => format!("0 to {}", (1u128 << width) - 1),
            Bounds::Float(low, high) => format!("{low:?} to {high:?}"),
        }
    }
}

fn clamp(bound: i128) -> i64 {
    bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

pub(super) fn resolve_all(decls: &mut Declarations<'_>, findings: &mut Findings) {
    let all = 0..decls.aliases.len();
    solve_in_order(&mut Aliases { decls, findings, interned: FxHashMap::default() }, all);
}

struct Aliases<'d, 'a> {
    decls: &'d mut Declarations<'a>,
    findings: &'d mut Findings,
    /// One name over one range, under one parent, is one type, whichever files declare it.
    interned: FxHashMap<&'a str, Vec<AliasId>>,
}

impl Dependencies for Aliases<'_, '_> {
    type Job = AliasDeclId;

    fn is_done(&self, id: AliasDeclId) -> bool {
        self.decls.aliases[id].ty.is_some()
    }

    fn attempt(&mut self, id: AliasDeclId) -> Vec<AliasDeclId> {
        let mut findings = Findings::default();
        let ty = self.definition(id, &mut findings);
        if findings.blocked_on.is_empty() {
            self.decls.aliases[id].ty = Some(ty);
            self.findings.copy_from(&mut findings);
            return Vec::new();
        }
        findings
            .blocked_on
            .iter()
            .filter_map(|&item| if let Item::Alias(id) = item { Some(id) } else { None })
            .collect()
    }

    fn break_cycle(&mut self, cycle: &[AliasDeclId]) {
        let aliases = &mut self.decls.aliases;
        let is_chain = cycle
            .iter()
            .all(|&id| matches!(aliases[id].ast.ty.kind, TypeKind::Path(_)) || aliases[id].ast.parent.is_some());
        let name = aliases[cycle[0]].ast.name;
        let message = format!("the typealias `{}` is defined through itself", self.decls.sources.snippet(name.span));
        let mut diagnostic =
            error(if is_chain { Code::ALIAS_CYCLE } else { Code::CIRCULAR_DEFINITION }, name.span, message);
        for &id in cycle.iter().skip(1).take(4) {
            diagnostic = diagnostic.with_label(aliases[id].ast.name.span, "by way of this one");
        }
        self.findings.report(diagnostic);
        aliases[cycle[0]].ty = Some(Type::Error);
        let first = &self.decls.aliases[cycle[0]];
        let mut mentions = Findings::default();
        for ty in [&first.ast.ty].into_iter().chain(&first.ast.parent) {
            Resolver::new(self.decls, first.scope, &mut mentions).resolve(ty);
        }
        self.findings.mentions.extend(mentions.mentions);
    }
}

impl<'a> Aliases<'_, 'a> {
    fn definition(&mut self, id: AliasDeclId, findings: &mut Findings) -> Type {
        let (ast, scope) = (self.decls.aliases[id].ast, self.decls.aliases[id].scope);
        let name = self.decls.text(ast.name);
        let is_member = self.decls.scopes[scope].owner.is_some();
        let bounds = match &ast.ty.kind {
            TypeKind::Ranged(ranged) => written_bounds(ranged, findings),
            &TypeKind::Bits(width @ (1 | 2 | 4 | 8 | 16 | 32 | 64)) => Some(Bounds::Bits(width as u32)),
            TypeKind::Bits(width) => {
                let diagnostic =
                    error(Code::INVALID_BIT_WIDTH, ast.ty.span, format!("a bit pattern cannot be {width} bits wide"));
                findings.report(diagnostic.with_help("the widths are 1, 2, 4, 8, 16, 32 and 64"));
                None
            }
            _ => match Resolver::new(self.decls, scope, findings).resolve(&ast.ty) {
                Type::Int(IntType { alias: Some(other), .. }) | Type::Float(Some(other)) => {
                    Some(self.decls.ranges[other])
                }
                ty if ty != Type::Error
                    && let Some(parent) = &ast.parent =>
                {
                    findings.report(no_subtype(parent));
                    None
                }
                Type::Param(_) => {
                    let diagnostic =
                        error(Code::UNSUPPORTED, ast.name.span, format!("`{name}` only renames a type parameter"));
                    findings.report(diagnostic.with_help("use the parameter itself"));
                    None
                }
                ty if is_too_large(&ty) => {
                    findings.report(error(
                        Code::UNSUPPORTED,
                        ast.ty.span,
                        format!("this type has over {MAX_TYPE_SIZE} parts"),
                    ));
                    None
                }
                ty if is_member => return ty,
                ty => return ty.with_brand(self.decls.brands.intern(name)),
            },
        };
        let parent = ast.parent.as_ref().and_then(|parent| self.parent(parent, scope, bounds, findings));
        let Some(bounds) = bounds.filter(|_| findings.blocked_on.is_empty()) else { return Type::Error };
        let alias = Some(self.intern(name, bounds, parent));
        let brand = if self.decls.scopes[scope].params.is_empty() { Brand::NONE } else { Brand::OWN };
        match bounds {
            Bounds::Float(..) => Type::Float(alias),
            _ => Type::Int(IntType { alias, bytes: bounds.bytes(), brand }),
        }
    }

    /// The alias after `implements`, if an alias with these bounds can be a subtype of it.
    fn parent(
        &self,
        written: &ast::Type,
        scope: ScopeId<'a>,
        bounds: Option<Bounds>,
        findings: &mut Findings,
    ) -> Option<AliasId> {
        let ty = Resolver::new(self.decls, scope, findings).resolve(written);
        let bounds = bounds.filter(|_| ty != Type::Error)?;
        let outer = ty.alias().map(|parent| self.decls.ranges[parent]);
        let is_within = match (bounds, outer) {
            (Bounds::Int(low, high), Some(Bounds::Int(least, most))) => least <= low && high <= most,
            (Bounds::Float(low, high), Some(Bounds::Float(least, most))) => least <= low && high <= most,
            (Bounds::Bits(_), _) | (_, None | Some(Bounds::Bits(_))) => {
                findings.report(no_subtype(written));
                return None;
            }
            _ => false,
        };
        if !is_within {
            let (name, outer) = (self.decls.sources.snippet(written.span), outer?.describe());
            let message = format!("{} does not lie within `{name}`, which is {outer}", bounds.describe());
            findings.report(
                error(Code::WIDER_THAN_PARENT, written.span, message)
                    .with_help("narrow the range, or remove `implements`"),
            );
        }
        ty.alias().filter(|_| matches!(ty, Type::Float(_)) == matches!(bounds, Bounds::Float(..)))
    }

    fn intern(&mut self, name: &'a str, bounds: Bounds, parent: Option<AliasId>) -> AliasId {
        let namesakes = self.interned.entry(name).or_default();
        if let Some(&id) = namesakes
            .iter()
            .find(|&&id| self.decls.ranges[id] == bounds && self.decls.parents.get(id) == parent.as_ref())
        {
            return id;
        }
        let id = self.decls.program.aliases.alloc(hir::Alias { name: name.into(), range: bounds.checked() });
        self.decls.ranges.insert(id, bounds);
        self.decls.parents.extend(parent.map(|parent| (id, parent)));
        namesakes.push(id);
        id
    }
}

fn no_subtype(parent: &ast::Type) -> Diagnostic {
    error(
        Code::UNSUPPORTED,
        parent.span,
        "only an alias of `int` or `float` can implement, and only another such alias",
    )
}

impl Declarations<'_> {
    /// How many `implements` lead from the alias of `ty` up to that of `ancestor`, if it is a subtype of it.
    pub fn steps_up(&self, ty: &Type, ancestor: &Type) -> Option<u32> {
        let (ancestor, parent) = (ancestor.alias()?, |&alias: &AliasId| self.parents.get(alias).copied());
        let ancestors = std::iter::successors(parent(&ty.alias()?), parent);
        ancestors.zip(1..).find(|&(alias, _)| alias == ancestor).map(|(_, steps)| steps)
    }

    /// The type of an operation on two numbers of one kind, if they mix: the one with a name, or else the subtype.
    pub fn mixed<'t>(&self, a: &'t Type, b: &'t Type) -> Option<&'t Type> {
        match names_agree(a, b) {
            true => Some(if a.alias().is_some() { a } else { b }),
            false => self.steps_up(a, b).map(|_| a).or(self.steps_up(b, a).map(|_| b)),
        }
    }
}

fn written_bounds(ranged: &ast::Ranged, findings: &mut Findings) -> Option<Bounds> {
    let mut refuse = |message: &str, help: &str| {
        findings.report(error(Code::TYPE_MISMATCH, ranged.low.span.to(ranged.high.span), message).with_help(help));
        None
    };
    if let (Literal::Limit(low), Literal::Limit(high)) = (&ranged.low.value, &ranged.high.value)
        && (low.class, low.bits) != (high.class, high.bits)
    {
        return refuse(
            "the bounds are limits of different types",
            "use one type's limits, or write a bound as a number",
        );
    }
    let bounds = match (Constant::of(&ranged.low.value)?, Constant::of(&ranged.high.value)?) {
        (low, high) if ranged.float => {
            Bounds::Float(low.to_float(), if ranged.inclusive { high.to_float() } else { high.to_float().next_down() })
        }
        (Constant::Int(low), Constant::Int(high)) => Bounds::Int(low, high - i128::from(!ranged.inclusive)),
        _ => {
            return refuse("an integer range cannot have a float as a bound", "write `float(…)` for a range of floats");
        }
    };
    match bounds {
        Bounds::Int(low, high) if low < 0 && high > i64::MAX.into() => {
            refuse("this range does not fit in 64 bits", "start it at 0, or end it at `i64.max`")
        }
        Bounds::Int(low, high) if low > high => refuse("this range is empty", "write the lower bound first"),
        Bounds::Float(low, high) if low > high => refuse("this range is empty", "write the lower bound first"),
        _ => Some(bounds),
    }
}
