//! Calls the Maxon library in `words.maxon`.

use std::ffi::{CStr, c_char, c_int, c_long};

// As in the `words.h` that the build script writes to `OUT_DIR`, from which bindgen could generate them.
unsafe extern "C" {
    safe fn words_start() -> c_int;
    safe fn words_stop() -> c_int;
    safe fn words_error() -> *const c_char;
    fn words_count(text: *const c_char, result: *mut c_long) -> c_int;
}

fn checked(status: c_int) -> Result<(), String> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: the reason is a C string until this thread's next call.
    Err(unsafe { CStr::from_ptr(words_error()) }.to_string_lossy().into_owned())
}

fn count(text: &CStr) -> Result<c_long, String> {
    let mut result = 0;
    // SAFETY: both pointers are valid during the call.
    checked(unsafe { words_count(text.as_ptr(), &mut result) }).map(|()| result)
}

fn main() -> Result<(), String> {
    checked(words_start())?;
    println!("{:?}", count(c""));
    println!("{:?}", count(c"called from Rust"));
    checked(words_stop())
}
