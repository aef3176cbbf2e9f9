//! The values of a program: the allocator, counts, arrays, text, and the walk that checks a graph before it is sent.
//!
//! This layer knows nothing of fibers. A function that allocates is given a [`Heap`].

pub mod array;
pub mod count;
pub mod heap;
mod object;
mod site;
pub mod text;
pub mod walk;

pub use self::array::Array;
pub use self::count::Count;
pub use self::heap::Heap;
pub use self::object::{Length, Owned, ResourceHead, size};
pub use self::site::{At, Site, Text};
pub use self::text::Str;
