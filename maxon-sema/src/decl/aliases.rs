//! Resolves every `typealias`, in dependency order, and keeps the bounds of the ranged ones.

use maxon_syntax::Code;
use maxon_syntax::ast::{self, Literal, TypeKind};
use rustc_hash::FxHashMap;

use super::{AliasDeclId, Declarations, Item, Resolver};
use crate::findings::{Findings, error};
use crate::hir::{self, AliasId, Brand, IntType, Range, Type};
use crate::order::{Dependencies, solve_in_order};
use crate::types::{Constant, MAX_TYPE_SIZE, is_too_large};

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
    /// One name over one range is one type, whichever files declare it.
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
            self.findings.absorb(findings);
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
        let is_chain = cycle.iter().all(|&id| matches!(aliases[id].ast.ty.kind, TypeKind::Path(_)));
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
        Resolver::new(self.decls, first.scope, &mut mentions).resolve(&first.ast.ty);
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
        let Some(bounds) = bounds else { return Type::Error };
        let alias = Some(self.intern(name, bounds));
        let brand = if self.decls.scopes[scope].params.is_empty() { Brand::NONE } else { Brand::OWN };
        match bounds {
            Bounds::Float(..) => Type::Float(alias),
            _ => Type::Int(IntType { alias, bytes: bounds.bytes(), brand }),
        }
    }

    fn intern(&mut self, name: &'a str, bounds: Bounds) -> AliasId {
        let namesakes = self.interned.entry(name).or_default();
        if let Some(&id) = namesakes.iter().find(|&&id| self.decls.ranges[id] == bounds) {
            return id;
        }
        let id = self.decls.program.aliases.alloc(hir::Alias { name: name.into(), range: bounds.checked() });
        self.decls.ranges.insert(id, bounds);
        namesakes.push(id);
        id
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
