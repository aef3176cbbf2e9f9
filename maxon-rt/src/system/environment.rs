//! The process's surroundings: arguments, variables, paths and standard input.

use std::io::{self, BufRead, BufReader, Stdin};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

use crate::green::{Cx, helpers};
use crate::platform::output;
use crate::platform::sync::Lock;
use crate::values::{Array, Owned, Str};

static INPUT: LazyLock<Mutex<BufReader<Stdin>>> =
    LazyLock::new(|| Mutex::new(BufReader::with_capacity(64 << 10, io::stdin())));

type Strings = Owned<Array<Owned<Str>>>;

fn strings(cx: Cx, items: impl Iterator<Item: AsRef<[u8]>>) -> Strings {
    Array::from_vec(cx.heap(), items.map(|item| Str::create(cx.heap(), item.as_ref())).collect())
}

fn path_or_empty(cx: Cx, path: io::Result<PathBuf>) -> Owned<Str> {
    Str::create(cx.heap(), path.unwrap_or_default().as_os_str().as_bytes())
}

pub fn arguments(cx: Cx) -> Strings {
    strings(cx, cx.runtime().arguments.iter())
}

pub fn variables(cx: Cx) -> Strings {
    strings(cx, std::env::vars_os().map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat()))
}

pub fn executable_path(cx: Cx) -> Owned<Str> {
    path_or_empty(cx, std::env::current_exe())
}

pub fn current_directory(cx: Cx) -> Owned<Str> {
    path_or_empty(cx, std::env::current_dir())
}

pub fn read_input_line(cx: Cx, into: &Str) -> bool {
    fn next_line(input: &mut impl BufRead) -> Vec<u8> {
        let mut line = Vec::new();
        // To the program, input that cannot be read has ended.
        let _ = input.read_until(b'\n', &mut line);
        line
    }
    let buffered = INPUT.try_lock().ok().filter(|input| input.buffer().contains(&b'\n'));
    let line = buffered.map(|mut input| next_line(&mut *input)).unwrap_or_else(|| {
        drop(output::flush());
        cx.runtime().driver.flush();
        helpers::block(cx, "standard input", || next_line(&mut *INPUT.locked()))
    });
    let text = line.strip_suffix(b"\n").map_or(line.as_slice(), |text| text.strip_suffix(b"\r").unwrap_or(text));
    into.append(cx.heap(), text);
    !line.is_empty()
}
