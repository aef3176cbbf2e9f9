//! Signal handlers. They run on whatever stack is in use, for which the headroom of a fiber's segment allows.

use std::ffi::c_int;
use std::sync::OnceLock;

static POSTPONE: OnceLock<fn(c_int)> = OnceLock::new();

/// Has `handler` called for a signal. System calls that it interrupts start again.
pub fn handle(signal: c_int, handler: extern "C" fn(c_int)) {
    set_action(signal, handler as libc::sighandler_t);
}

pub fn restore_default(signal: c_int) {
    set_action(signal, libc::SIG_DFL);
}

/// Whether the signal has its usual effect, at once or postponed.
pub fn is_default(signal: c_int) -> bool {
    [libc::SIG_DFL, end_by as extern "C" fn(c_int) as libc::sighandler_t].contains(&action(signal))
}

/// Has a signal that asks the program to end call `postpone` instead, which must lead to a `die_by` soon.
pub fn postpone_ending(postpone: fn(c_int)) {
    POSTPONE.get_or_init(|| postpone);
    let ending = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter();
    ending.filter(|&signal| is_default(signal)).for_each(|signal| handle(signal, end_by));
}

/// For a handler: as `die_by`, unless endings are postponed.
pub extern "C" fn end_by(signal: c_int) {
    keeping_errno(|| POSTPONE.get().unwrap_or(&(die_by as fn(c_int)))(signal));
}

pub fn is_ignored(signal: c_int) -> bool {
    action(signal) == libc::SIG_IGN
}

/// Ends the process as the signal would have without a handler. Inside its handler, that happens on return.
pub fn die_by(signal: c_int) {
    restore_default(signal);
    // SAFETY: raising a signal touches no memory.
    unsafe { libc::raise(signal) };
}

/// For a handler that makes system calls: the code that it interrupted may be about to read `errno`.
pub fn keeping_errno(body: impl FnOnce()) {
    let before = errno::errno();
    body();
    errno::set_errno(before);
}

fn set_action(signal: c_int, handler: libc::sighandler_t) {
    // SAFETY: zeros are a valid `sigaction` with an empty mask, and the handler is a function or a constant for one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler, libc::SA_RESTART);
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

fn action(signal: c_int) -> libc::sighandler_t {
    // SAFETY: the call only writes the `sigaction` that it is given.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}
