//! Owners for the sessions and identities of the TLS engine, which lies in an archive of its own.

use maxon_rt_tls::{Engine, Peer};

use super::on_large_stack;
use crate::green::{Cx, helpers};

/// The TLS of one connection.
pub struct Session {
    engine: &'static Engine,
    session: maxon_rt_tls::Session,
    pub peer: Peer,
    has_finished: bool,
}

impl Session {
    fn new(engine: &'static Engine, session: maxon_rt_tls::Session) -> Session {
        Session { engine, session, peer: Peer::Open, has_finished: false }
    }

    /// A client that accepts only a certificate for `host`.
    pub fn client(cx: Cx, engine: &'static Engine, host: &[u8]) -> Option<Session> {
        static ROOTS: std::sync::Once = std::sync::Once::new();
        let host = host.to_vec();
        if !ROOTS.is_completed() {
            let load = move || ROOTS.call_once(|| (engine.load_roots)());
            if cx.runtime().is_parallel() && !cx.runtime().is_simulated() {
                helpers::block(cx, "the trusted roots", load);
            } else {
                on_large_stack(cx, load);
            }
        }
        Some(Session::new(engine, on_large_stack(cx, || (engine.connect)(host.as_slice().into()))?))
    }

    pub fn is_handshaking(&self) -> bool {
        // SAFETY: the session is ours.
        unsafe { (self.engine.is_handshaking)(self.session) }
    }

    /// Appends the text in what has been received.
    pub fn decrypt(&mut self, cx: Cx, received: &[u8], text: &mut Vec<u8>) {
        // SAFETY: the session is ours.
        let mut decrypt = || unsafe { (self.engine.decrypt)(self.session, received.into(), (&mut *text).into()) };
        // Signatures and chains of certificates take far more stack than records do.
        self.peer = if self.is_handshaking() { on_large_stack(cx, decrypt) } else { decrypt() };
    }

    /// Appends all that is due to be sent, with `text` last.
    pub fn encrypt(&mut self, text: &[u8], outgoing: &mut Vec<u8>) {
        // SAFETY: the session is ours.
        unsafe { (self.engine.encrypt)(self.session, text.into(), outgoing.into()) };
    }

    /// Appends the alert which says that no more will be sent, unless that has been said.
    pub fn finish(&mut self, outgoing: &mut Vec<u8>) {
        if !std::mem::replace(&mut self.has_finished, true) {
            // SAFETY: the session is ours.
            unsafe { (self.engine.finish)(self.session, outgoing.into()) };
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the session is ours.
        unsafe { (self.engine.free_session)(self.session) };
    }
}

/// A server's certificate and key.
pub struct Identity {
    engine: &'static Engine,
    identity: maxon_rt_tls::Identity,
}

impl Identity {
    /// Both are in PEM. The error says what is wrong with them.
    pub fn new(cx: Cx, engine: &'static Engine, chain: &[u8], key: &[u8]) -> Result<Identity, Vec<u8>> {
        let mut problem = Vec::new();
        let identity = on_large_stack(cx, || (engine.identity)(chain.into(), key.into(), (&mut problem).into()));
        identity.map(|identity| Identity { engine, identity }).ok_or(problem)
    }

    pub fn accept(&self) -> Option<Session> {
        // SAFETY: the identity is ours.
        Some(Session::new(self.engine, unsafe { (self.engine.accept)(self.identity) }?))
    }
}

impl Drop for Identity {
    fn drop(&mut self) {
        // SAFETY: the identity is ours.
        unsafe { (self.engine.free_identity)(self.identity) };
    }
}
