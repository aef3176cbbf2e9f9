//! TLS for the Maxon runtime, on rustls.
//!
//! This crate becomes an archive of its own, with one symbol: `mx_tls_engine`, which gives a table of functions. The
//! runtime never names that symbol; a program that uses TLS does, and hands the table over. So the linker leaves the
//! archive out of every other program.
//!
//! The engine does no I/O on connections. It turns bytes into bytes, and the runtime carries them.

#[cfg(feature = "engine")]
mod config;
#[cfg(feature = "engine")]
mod engine;

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::NonNull;

/// One side of a connection. Only the engine knows what it points to.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Session(NonNull<c_void>);

/// A server's certificate and key. Several threads may use it at once.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Identity(NonNull<c_void>);

/// The table of functions. A session or an identity is valid until it is given to its `free` function.
#[repr(C)]
pub struct Engine {
    /// The head of an `MxResource` that is never counted or destroyed, which lets a program hold the table.
    head: [u64; 2],
    /// Reads the trusted roots from the disk, unless that has been done.
    pub load_roots: extern "C" fn(),
    /// A client that accepts only a certificate for `host`. `None` if that is neither a name nor an address.
    pub connect: extern "C" fn(host: Bytes<'_>) -> Option<Session>,
    /// Takes a chain of certificates and a key in PEM. If they are no use, `problem` is told why.
    pub identity: extern "C" fn(chain: Bytes<'_>, key: Bytes<'_>, problem: Sink<'_>) -> Option<Identity>,
    /// The server's side of a connection.
    pub accept: unsafe extern "C" fn(Identity) -> Option<Session>,
    /// Whether the handshake has yet to finish.
    pub is_handshaking: unsafe extern "C" fn(Session) -> bool,
    /// Takes what the peer has sent, and gives the text in all the records that it completes.
    pub decrypt: unsafe extern "C" fn(Session, received: Bytes<'_>, text: Sink<'_>) -> Peer,
    /// Gives all that is due to be sent: handshake messages, alerts, and then `text`.
    pub encrypt: unsafe extern "C" fn(Session, text: Bytes<'_>, outgoing: Sink<'_>),
    /// Gives the alert which says that no more will be sent.
    pub finish: unsafe extern "C" fn(Session, outgoing: Sink<'_>),
    /// Frees a session.
    pub free_session: unsafe extern "C" fn(Session),
    /// Frees an identity. Its sessions may outlive it.
    pub free_identity: unsafe extern "C" fn(Identity),
}

/// What is known of the other side.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    /// It may send more.
    Open,
    /// It has said that it will send no more.
    Finished,
    /// It has broken the protocol, or its certificate is not to be trusted.
    Failed,
}

/// A `&[u8]` with a fixed layout, since the two archives need not come from one Rust compiler.
#[repr(C)]
pub struct Bytes<'a> {
    start: *const u8,
    length: usize,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> From<&'a [u8]> for Bytes<'a> {
    fn from(bytes: &'a [u8]) -> Bytes<'a> {
        Bytes { start: bytes.as_ptr(), length: bytes.len(), borrow: PhantomData }
    }
}

impl<'a> Bytes<'a> {
    fn get(&self) -> &'a [u8] {
        // SAFETY: these are the parts of a slice that is still borrowed.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }
}

/// A `&mut Vec<u8>` that only its maker's code touches, for the same reason.
#[repr(C)]
pub struct Sink<'a> {
    target: NonNull<c_void>,
    append: unsafe extern "C" fn(NonNull<c_void>, Bytes<'_>),
    borrow: PhantomData<&'a mut Vec<u8>>,
}

impl<'a> From<&'a mut Vec<u8>> for Sink<'a> {
    fn from(target: &'a mut Vec<u8>) -> Sink<'a> {
        unsafe extern "C" fn append(target: NonNull<c_void>, bytes: Bytes<'_>) {
            // SAFETY: the sink was made from a vector that it still borrows.
            unsafe { target.cast::<Vec<u8>>().as_mut() }.extend_from_slice(bytes.get());
        }
        Sink { target: NonNull::from(target).cast(), append, borrow: PhantomData }
    }
}

impl std::io::Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        // SAFETY: the function and its target were paired by `from`.
        unsafe { (self.append)(self.target, bytes.into()) };
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
