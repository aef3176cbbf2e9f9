//! The text form of MIR, which `--emit=mir` writes and `.mir` files hold. `docs/mir.md` gives its grammar.
//!
//! ```
//! use maxon_mir::ir::{Phase, parse};
//! use maxon_syntax::FileId;
//!
//! let text = "form source\nentry main\n\nfn main() -> int {\n  b0:\n    return 0\n}\n";
//! let (program, phase) = parse(FileId(0), text).expect("it is well formed");
//! assert_eq!((program.to_string().as_str(), phase), (text, Phase::Source));
//! ```
//!
//! The text keeps everything but source positions. A program that is read has its positions in the text instead.

mod parse;
mod print;
mod tokens;
mod words;

pub use parse::parse;
