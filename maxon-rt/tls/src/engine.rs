//! The functions of the table. A [`Session`] is a boxed `Connection`, and an [`Identity`] a boxed `Arc<ServerConfig>`.

use std::ffi::c_void;
use std::io::{BufRead, Write};
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock};

use rustls::pki_types::ServerName;
use rustls::{ClientConnection, Connection, ServerConfig, ServerConnection};

use crate::{Bytes, Engine, Identity, Peer, Session, Sink, config};

static ENGINE: Engine = Engine {
    head: [0; 2],
    load_roots,
    connect,
    identity,
    accept,
    is_handshaking,
    decrypt,
    encrypt,
    finish,
    free_session,
    free_identity,
};

#[unsafe(no_mangle)]
extern "C" fn mx_tls_engine(_context: *mut c_void) -> &'static Engine {
    &ENGINE
}

fn boxed<T>(value: T) -> NonNull<c_void> {
    NonNull::from(Box::leak(Box::new(value))).cast()
}

impl Session {
    fn of(mut connection: Connection) -> Session {
        // The runtime takes every byte at once, and does the limiting itself.
        connection.set_buffer_limit(None);
        Session(boxed(connection))
    }

    /// # Safety
    /// The session has not been freed, and nothing else is using it.
    unsafe fn connection<'a>(self) -> &'a mut Connection {
        // SAFETY: the caller's promise.
        unsafe { self.0.cast().as_mut() }
    }
}

extern "C" fn load_roots() {
    LazyLock::force(&config::CLIENT);
}

extern "C" fn connect(host: Bytes<'_>) -> Option<Session> {
    let name = ServerName::try_from(host.get()).ok()?.to_owned();
    Some(Session::of(ClientConnection::new(config::CLIENT.clone()?, name).ok()?.into()))
}

extern "C" fn identity(chain: Bytes<'_>, key: Bytes<'_>, mut problem: Sink<'_>) -> Option<Identity> {
    let config = config::server(chain.get(), key.get()).map_err(|reason| problem.write_all(reason.as_bytes()));
    Some(Identity(boxed(Arc::new(config.ok()?))))
}

unsafe extern "C" fn accept(identity: Identity) -> Option<Session> {
    // SAFETY: the table's contract.
    let config = unsafe { identity.0.cast::<Arc<ServerConfig>>().as_ref() };
    Some(Session::of(ServerConnection::new(Arc::clone(config)).ok()?.into()))
}

unsafe extern "C" fn is_handshaking(session: Session) -> bool {
    // SAFETY: the table's contract.
    unsafe { session.connection() }.is_handshaking()
}

unsafe extern "C" fn decrypt(session: Session, received: Bytes<'_>, mut text: Sink<'_>) -> Peer {
    // SAFETY: the table's contract.
    let (connection, mut rest) = (unsafe { session.connection() }, received.get());
    while !rest.is_empty() {
        let state = connection.read_tls(&mut rest).ok().and_then(|_| connection.process_new_packets().ok());
        // The records before a bad one still count.
        let mut reader = connection.reader();
        while let Ok(piece @ [_, ..]) = reader.fill_buf() {
            let count = text.write(piece).unwrap_or(piece.len());
            reader.consume(count);
        }
        match state {
            None => return Peer::Failed,
            Some(state) if state.peer_has_closed() => return Peer::Finished,
            Some(_) => {}
        }
    }
    Peer::Open
}

unsafe extern "C" fn encrypt(session: Session, text: Bytes<'_>, mut outgoing: Sink<'_>) {
    // SAFETY: the table's contract.
    let connection = unsafe { session.connection() };
    // A piece at a time, so that rustls never holds a second copy of a long text.
    for piece in text.get().chunks(64 << 10) {
        connection.writer().write_all(piece).expect("the buffer has no limit");
        drain(connection, &mut outgoing);
    }
    drain(connection, &mut outgoing);
}

unsafe extern "C" fn finish(session: Session, mut outgoing: Sink<'_>) {
    // SAFETY: the table's contract.
    let connection = unsafe { session.connection() };
    connection.send_close_notify();
    drain(connection, &mut outgoing);
}

fn drain(connection: &mut Connection, outgoing: &mut Sink<'_>) {
    while connection.wants_write() {
        connection.write_tls(outgoing).expect("a sink takes everything");
    }
}

unsafe extern "C" fn free_session(session: Session) {
    // SAFETY: the table's contract.
    drop(unsafe { Box::from_raw(session.0.cast::<Connection>().as_ptr()) });
}

unsafe extern "C" fn free_identity(identity: Identity) {
    // SAFETY: the table's contract.
    drop(unsafe { Box::from_raw(identity.0.cast::<Arc<ServerConfig>>().as_ptr()) });
}
