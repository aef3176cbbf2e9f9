//! Tokens: a kind and the span of their text.

use crate::Span;

/// One token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// What it is.
    pub kind: Kind,
    /// Its text.
    pub span: Span,
}

macro_rules! kinds {
    (
        classes { $($class:ident $description:literal,)* }
        symbols { $($symbol:ident $spelling:literal,)* }
        keywords { $($keyword:ident $word:literal,)* }
    ) => {
        /// The kinds of [`Token`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $(#[doc = $description] $class,)*
            $(#[doc = concat!("`", $spelling, "`")] $symbol,)*
            $(#[doc = concat!("`", $word, "`")] $keyword,)*
        }

        impl Kind {
            /// Every keyword, as written.
            pub const KEYWORDS: &[&str] = &[$($word,)*];

            /// The keyword spelled `word`, if there is one.
            pub fn keyword(word: &str) -> Option<Kind> {
                match word {
                    $($word => Some(Kind::$keyword),)*
                    _ => None,
                }
            }

            /// The longest symbol that `text` starts with, and its length.
            pub(crate) fn symbol(text: &str) -> Option<(Kind, usize)> {
                $(if text.starts_with($spelling) { return Some((Kind::$symbol, $spelling.len())); })*
                None
            }

            /// Whether this is a keyword.
            pub fn is_keyword(self) -> bool {
                matches!(self, $(Kind::$keyword)|*)
            }

            /// How a message refers to this kind.
            pub fn describe(self) -> &'static str {
                match self {
                    $(Kind::$class => $description,)*
                    $(Kind::$symbol => concat!("`", $spelling, "`"),)*
                    $(Kind::$keyword => concat!("`", $word, "`"),)*
                }
            }
        }
    };
}

kinds! {
    classes {
        Name "a name",
        Integer "an integer",
        Decimal "a float",
        Bytes "a byte string",
        Quoted "a label or character",
        StringOpen "a string",
        StringText "the text of a string",
        HoleOpen "the start of an interpolation",
        HoleSpec "a format specifier",
        HoleClose "the end of the interpolation",
        StringClose "the end of the string",
        Newline "the end of the line",
        Error "text that is no token",
        Eof "the end of the file",
    }
    symbols {
        LParen "(", RParen ")", Dot ".", Comma ",", Colon ":", LBracket "[", RBracket "]", LBrace "{", RBrace "}",
        EqEq "==", NotEq "!=", LessEq "<=", GreaterEq ">=", Eq "=", Less "<", Greater ">",
        Plus "+", Minus "-", Star "*", Slash "/", Heap "@heap", HashIf "#if", HashElse "#else", HashEndif "#endif",
    }
    keywords {
        Function "function", Returns "returns", Throws "throws", Type "type", Enum "enum", Union "union",
        Interface "interface", Extension "extension", Extends "extends", Implements "implements", Uses "uses",
        With "with", Where "where", Typealias "typealias", Let "let", Var "var", Static "static", Export "export",
        Public "public", If "if", Else "else", While "while", For "for", In "in", Match "match", Then "then",
        Gives "gives", Default "default", Fallthrough "fallthrough", Break "break", Continue "continue",
        Return "return", Throw "throw", Try "try", Otherwise "otherwise", Ignore "ignore", Panic "panic", End "end",
        Async "async", Await "await", And "and", Or "or", Xor "xor", Not "not", Mod "mod", Shl "shl", Shr "shr",
        Is "is", As "as", To "to", Upto "upto", From "from", Sizeof "sizeof", Countof "countof", Int "int",
        Float "float", Bool "bool", Cstring "cstring", SelfType "Self", SelfValue "self", True "true", False "false",
    }
}

impl Kind {
    /// Whether this is a name or a keyword.
    pub fn is_word(self) -> bool {
        self == Kind::Name || self.is_keyword()
    }
}
