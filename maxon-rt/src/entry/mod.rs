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

#[cfg(unix)]
mod children;
mod counts;
mod encodings;
#[cfg(unix)]
mod facts;
#[cfg(unix)]
mod files;
mod foreign;
#[cfg(unix)]
mod http;
#[cfg(test)]
mod layouts;
#[cfg(unix)]
mod library;
mod memory;
mod numbers;
mod panics;
mod process;
#[cfg(unix)]
mod promises;
#[cfg(unix)]
mod scheduling;
#[cfg(unix)]
mod services;
#[cfg(unix)]
mod siblings;
#[cfg(not(unix))]
mod solo;
#[cfg(unix)]
pub mod start;
#[cfg(unix)]
mod streams;
mod strings;
#[cfg(unix)]
mod tasks;
mod unicode;
#[cfg(unix)]
mod walk;
