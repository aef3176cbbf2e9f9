//! Every `mx_` function: the names by which compiled programs call the runtime.
//!
//! Each is thin. It converts its arguments and calls a lower layer. Its caller vouches for every pointer and reference,
//! as the header describes.
//!
//! `include/maxon_rt.h` is generated. It is `types.h`, the constants, the declarations of these functions with their
//! comments, and `inline.h`. After changing any of them, run:
//!
//! ```sh
//! UPDATE_EXPECT=1 cargo test -p maxon-rt --test header
//! ```
//!
//! - An integer that Maxon code passes or receives is an `i64` here, never a `usize`, which has 32 bits on some targets.
//! - A borrowed object is a `&T`, and one whose count passes to the other side is an `Owned<T>`.
//! - A comment that ends in "Pure." declares the function free of effects to the C compiler.
//! - A constant anywhere in the crate whose comment starts with its C name in backquotes becomes a `#define`. So does
//!   each case of a `#[repr(i64)]` enum whose comment starts with a prefix, such as `MX_FILE_…`.

mod children;
mod counts;
mod encodings;
mod facts;
mod files;
mod foreign;
mod http;
#[cfg(test)]
mod layouts;
mod memory;
mod numbers;
mod panics;
mod process;
mod promises;
mod scheduling;
mod services;
mod siblings;
pub mod start;
mod streams;
mod strings;
mod tasks;
mod unicode;
mod walk;
