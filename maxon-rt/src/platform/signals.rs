//! Signal handlers. They run on whatever stack is in use, for which the headroom of a fiber's segment allows.

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static POSTPONE: OnceLock<fn(c_int)> = OnceLock::new();

/// Whether the process is a host's, whose signals must stay as it has set them.
static IS_GUEST: AtomicBool = AtomicBool::new(false);

/// For a library: from now on nothing here handles or raises a signal. The threads that `start` starts, and so all
/// that those start, block every signal but faults. Writing to a closed pipe is then only an error for them.
pub fn leave_to_host<T>(start: impl FnOnce() -> T) -> T {
    IS_GUEST.store(true, Relaxed);
    // SAFETY: zeros are a valid set, and the calls use only the sets that they are given.
    unsafe {
        let (mut blocked, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut blocked);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGSYS] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, &mut before);
        let started = start();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        started
    }
}

/// Keeps a child from inheriting the signals that a library's threads block.
pub fn unblock_in_child(command: &mut Command) {
    if IS_GUEST.load(Relaxed) {
        // SAFETY: both calls may be made between `fork` and `exec`, and use only the set that they are given.
        unsafe {
            command.pre_exec(|| {
                let mut none = std::mem::zeroed();
                libc::sigemptyset(&mut none);
                libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
                Ok(())
            });
        }
    }
}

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
    if !IS_GUEST.load(Relaxed) {
        // SAFETY: raising a signal touches no memory.
        unsafe { libc::raise(signal) };
    }
}

/// For a handler that makes system calls: the code that it interrupted may be about to read `errno`.
pub fn keeping_errno(body: impl FnOnce()) {
    let before = errno::errno();
    body();
    errno::set_errno(before);
}

fn set_action(signal: c_int, handler: libc::sighandler_t) {
    if IS_GUEST.load(Relaxed) {
        return;
    }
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
