//! What the standard library says of a function beyond its signature. No other file may write these.
//!
//! ```text
//! export function get(index int) returns Element throws ArrayError __attributes(readsIndexedSlot, takesPosition)
//! function __clear() = __runtime("mx_string_clear", does: "writes0")
//! ```
//!
//! The parser refuses a word that is not listed here, so later stages see only enums and never decide by a name.

/// A word in `__attributes(…)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    /// How the function treats the elements of a collection. A function has at most one of these.
    Elements(ElementUse),
    /// `takesPosition`: the first argument is a position or a length, so a negative constant is a mistake.
    TakesPosition,
    /// `takesAnyIndex`: a parameter that is declared with an integer alias takes every other one, after a range check.
    TakesAnyIndex,
    /// `prefersElementType`: its closure's result has the type of the closure's parameter if it has no name of its own,
    /// so that `ages.map(function(_) gives 0)` is still an array of ages.
    PrefersElementType,
    /// `fillsWithZeros`: it makes elements out of zeros, so their type must have a zero.
    FillsWithZeros,
    /// `takesAnyNumbers`: its arguments have no labels, and may be numbers of any alias, as those of `abs` are.
    TakesAnyNumbers,
    /// `ignoresResults`: it never holds a value of its type parameters, so they may stand for "no value" too.
    IgnoresResults,
    /// `spawnsArgument`: it gives clones of its first argument to services, so that must be fit to clone and to send.
    SpawnsArgument,
    /// `outOfLine`: it is never inlined, because it seldom runs or a copy in each caller would only slow the build.
    OutOfLine,
}

/// How a function treats the elements of a collection. Without one, its result is the caller's own, as `pop`'s is.
///
/// The three that name a *slot* matter for promises: consuming one that was read from a slot empties that slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementUse {
    /// `readsIndexedSlot`: the result stays in the receiver, in the slot that the first argument numbers.
    ReadsIndexedSlot,
    /// `readsFirstSlot`: the result stays in the receiver, in slot 0.
    ReadsFirstSlot,
    /// `readsSlot`: the result stays in a slot that is known only at run time.
    ReadsSlot,
    /// `readsElement`: the result stays in the collection, and has no slot.
    ReadsElement,
    /// `copiesElements`: it puts the elements of its receiver, or its arguments, in a second place.
    CopiesElements,
    /// `shiftsElements`: it adds or removes an element of its receiver, so that others get new positions.
    ShiftsElements,
    /// `walksByPosition`: its result is an iterator that remembers only a position in the receiver.
    WalksByPosition,
    /// `keepsArgument`: its argument is one of the receiver's elements afterwards, and so are all that were before.
    KeepsArgument,
    /// `awaitsElements`: it returns only when every promise in its receiver has finished.
    AwaitsElements,
}

/// A word in the `does:` of `__runtime(…)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conduct {
    /// `pure`: it may be left out if nothing reads its result.
    Pure,
    /// `effect`: the outside world can tell that it ran.
    Effect,
    /// `waits`: it may park the caller.
    Waits,
    /// `os`: it needs an operating system.
    NeedsOs,
    /// `process`: it needs child processes, which is also an effect.
    NeedsProcesses,
    /// `writes0`, `writes1` and so on: it writes the argument at this position, counting the receiver.
    Writes(usize),
}

impl Attribute {
    /// The attribute that is written as `word`.
    pub fn named(word: &str) -> Option<Attribute> {
        match word {
            "takesPosition" => Some(Attribute::TakesPosition),
            "takesAnyIndex" => Some(Attribute::TakesAnyIndex),
            "prefersElementType" => Some(Attribute::PrefersElementType),
            "fillsWithZeros" => Some(Attribute::FillsWithZeros),
            "ignoresResults" => Some(Attribute::IgnoresResults),
            "spawnsArgument" => Some(Attribute::SpawnsArgument),
            "outOfLine" => Some(Attribute::OutOfLine),
            "takesAnyNumbers" => Some(Attribute::TakesAnyNumbers),
            _ => ElementUse::ALL.into_iter().find(|it| it.name() == word).map(Attribute::Elements),
        }
    }

    /// What it says of elements, if that is what it is about.
    pub fn element_use(self) -> Option<ElementUse> {
        if let Attribute::Elements(element_use) = self { Some(element_use) } else { None }
    }
}

impl ElementUse {
    /// Every variant.
    pub const ALL: [ElementUse; 9] = [
        Self::ReadsIndexedSlot,
        Self::ReadsFirstSlot,
        Self::ReadsSlot,
        Self::ReadsElement,
        Self::CopiesElements,
        Self::ShiftsElements,
        Self::WalksByPosition,
        Self::KeepsArgument,
        Self::AwaitsElements,
    ];

    /// The word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::ReadsIndexedSlot => "readsIndexedSlot",
            Self::ReadsFirstSlot => "readsFirstSlot",
            Self::ReadsSlot => "readsSlot",
            Self::ReadsElement => "readsElement",
            Self::CopiesElements => "copiesElements",
            Self::ShiftsElements => "shiftsElements",
            Self::WalksByPosition => "walksByPosition",
            Self::KeepsArgument => "keepsArgument",
            Self::AwaitsElements => "awaitsElements",
        }
    }

    /// Whether the result is an element that stays in its collection.
    pub fn is_read(self) -> bool {
        matches!(self, Self::ReadsIndexedSlot | Self::ReadsFirstSlot | Self::ReadsSlot | Self::ReadsElement)
    }
}

impl Conduct {
    /// The conduct that is written as `word`.
    pub fn named(word: &str) -> Option<Conduct> {
        Some(match word {
            "pure" => Conduct::Pure,
            "effect" => Conduct::Effect,
            "waits" => Conduct::Waits,
            "os" => Conduct::NeedsOs,
            "process" => Conduct::NeedsProcesses,
            _ => Conduct::Writes(word.strip_prefix("writes")?.parse().ok()?),
        })
    }
}
