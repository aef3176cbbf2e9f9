//! HTTP/1.1 on a stream, after RFC 9112: how messages are framed, and when a connection may carry another.
//!
//! What a request or a response means is the library's business. It gets the head of one as an array of strings, and
//! the body appended to a string of its own.

pub mod client;
mod message;
pub mod server;
