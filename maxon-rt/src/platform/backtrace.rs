//! The trace under a panic: return addresses from the system's unwinder, named through the executable's own symbol
//! table. Nothing is recorded while the program runs. A stripped executable shows only the panicking function.

use std::ffi::{c_int, c_void};

use object::{Object, ObjectSymbol, SymbolKind};

/// Frames of the runtime and of generated helpers count too, so this is more than a trace shows.
const MAX_ADDRESSES: usize = 400;

/// Its address now, less its address in the symbol table, tells where the executable was loaded.
#[unsafe(no_mangle)]
static MAXON_LOAD_ANCHOR: u8 = 1;

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int, argument: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
}

/// The functions on the calling stack, innermost first. `known` is given each one's symbol, and may leave it out.
pub fn frames<T>(known: impl Fn(&[u8]) -> Option<T>) -> Option<Vec<T>> {
    let image = std::fs::read(std::env::current_exe().ok()?).ok()?;
    let file = object::read::elf::NativeElfFile::parse(image.as_slice()).ok()?;
    let anchor = file.symbol_by_name("MAXON_LOAD_ANCHOR")?.address();
    let offset = (&raw const MAXON_LOAD_ANCHOR as u64).wrapping_sub(anchor);
    let name = |address: usize| {
        let call = (address as u64).wrapping_sub(offset).wrapping_sub(1);
        let mut functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let function = functions.find(|symbol| call.wrapping_sub(symbol.address()) < symbol.size())?;
        // C compilers name the parts and copies of `f` as `f.cold`, `f.isra.0` and so on.
        let symbol = function.name_bytes().ok()?.split(|&byte| byte == b'.').next()?;
        known(symbol)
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
