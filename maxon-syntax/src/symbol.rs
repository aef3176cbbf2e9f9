//! Interned names.

use std::fmt;
use std::ops::Index;

use lasso::{Key, Spur, ThreadedRodeo};

/// A name in an [`Interner`]. It is not `Ord`, because its number depends on thread timing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(Spur);

impl Symbol {
    /// Its place in [`Interner::texts`].
    pub fn index(self) -> usize {
        self.0.into_usize()
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0.into_usize())
    }
}

/// The names of one compilation, shared by the threads that parse it. `names[symbol]` is a name's text.
#[derive(Debug, Default)]
pub struct Interner(ThreadedRodeo);

impl Interner {
    /// An empty interner.
    pub fn new() -> Interner {
        Interner::default()
    }

    /// The symbol for `text`, added if it is new.
    pub fn intern(&self, text: &str) -> Symbol {
        Symbol(self.0.get_or_intern(text))
    }

    /// The symbol for `text`, if it has been interned.
    pub fn get(&self, text: &str) -> Option<Symbol> {
        self.0.get(text).map(Symbol)
    }

    /// The text of every symbol so far, by [`Symbol::index`]. Reading the table takes no lock.
    pub fn texts(&self) -> Vec<&str> {
        let mut texts = vec![""; self.0.iter().map(|(key, _)| key.into_usize() + 1).max().unwrap_or(0)];
        self.0.iter().for_each(|(key, text)| texts[key.into_usize()] = text);
        texts
    }

    /// The text of a symbol from this interner.
    pub fn resolve(&self, symbol: Symbol) -> &str {
        self.0.resolve(&symbol.0)
    }
}

impl Index<Symbol> for Interner {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        self.resolve(symbol)
    }
}
