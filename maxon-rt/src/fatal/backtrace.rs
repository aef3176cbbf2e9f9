//! The trace under a panic: return addresses from the system's unwinder, named through the executable's own symbol
//! table. Nothing is recorded while the program runs. A stripped executable shows only the panicking function.

use std::ffi::{c_int, c_void};
use std::io::Write;

use object::{Object, ObjectSymbol, SymbolKind};

use crate::abi::{Program, Text};

const MAX_FRAMES: usize = 100;
/// Frames of the runtime and of generated helpers are not shown, so more are collected.
const MAX_ADDRESSES: usize = 4 * MAX_FRAMES;

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int, argument: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
}

/// Appends one line for each Maxon function on the calling stack.
pub fn write(out: &mut Vec<u8>, program: &Program, innermost: Option<Text>) {
    let mut names = named_frames(program).unwrap_or_default();
    if let Some(innermost) = innermost
        && names.first().is_none_or(|first| first.bytes() != innermost.bytes())
    {
        names.insert(0, innermost);
    }
    for name in names.iter().take(MAX_FRAMES) {
        let _ = writeln!(out, "  in {name}");
    }
    if names.len() > MAX_FRAMES {
        out.extend_from_slice(b"  ...additional frames elided...\n");
    }
}

fn named_frames(program: &Program) -> Option<Vec<Text>> {
    let image = std::fs::read(std::env::current_exe().ok()?).ok()?;
    let file = object::read::elf::NativeElfFile::parse(image.as_slice()).ok()?;
    // Any function whose name and address are both known tells where the executable was loaded.
    let anchor = file.symbol_by_name("mx_panic_shift")?.address();
    let offset = (super::mx_panic_shift as *const () as u64).wrapping_sub(anchor);
    let name = |address: usize| {
        let call = (address as u64).wrapping_sub(offset).wrapping_sub(1);
        let mut functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let function = functions.find(|symbol| call.wrapping_sub(symbol.address()) < symbol.size())?;
        // C compilers name the parts and copies of `f` as `f.cold`, `f.isra.0` and so on.
        let symbol = function.name_bytes().ok()?.split(|&byte| byte == b'.').next()?;
        program.symbols().iter().find(|known| known.symbol.bytes() == symbol).map(|known| known.name)
    };
    Some(return_addresses().into_iter().filter_map(name).collect())
}

fn return_addresses() -> Vec<usize> {
    extern "C" fn visit(frame: *mut c_void, addresses: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes a live frame, and the argument given below.
        let (address, addresses) = unsafe { (_Unwind_GetIP(frame), &mut *addresses.cast::<Vec<usize>>()) };
        addresses.push(address);
        c_int::from(addresses.len() == MAX_ADDRESSES)
    }
    let mut addresses = Vec::new();
    // SAFETY: `visit` takes the argument for what it is, and the vector outlives the call.
    unsafe { _Unwind_Backtrace(visit, (&raw mut addresses).cast()) };
    addresses
}
