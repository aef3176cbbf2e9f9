//! Files and directories. All of these wait. An integer result is an `MX_FILE_` status.

use crate::green::Cx;
use crate::system::file::{self, Status};
use crate::values::{Array, Owned, Str};

/// Appends the contents to `into`.
#[unsafe(no_mangle)]
extern "C" fn mx_file_read(cx: Cx, path: &Str, into: &Str) -> Status {
    file::read_into(cx, path, into)
}

#[unsafe(no_mangle)]
extern "C" fn mx_file_write(cx: Cx, path: &Str, content: &Str, executable: bool) -> Status {
    file::write_text(cx, path, content, executable)
}

#[unsafe(no_mangle)]
extern "C" fn mx_file_delete(cx: Cx, path: &Str) -> Status {
    file::delete(cx, path)
}

#[unsafe(no_mangle)]
extern "C" fn mx_file_rename(cx: Cx, from: &Str, to: &Str) -> Status {
    file::rename(cx, from, to)
}

/// Six `int64_t`: size; modified, created and accessed times; is a directory; is read-only. Or none.
#[unsafe(no_mangle)]
extern "C" fn mx_file_info(cx: Cx, path: &Str) -> Owned<Array<i64>> {
    file::info(cx, path)
}

/// Appends the names to `into`, with a `/` between each two.
#[unsafe(no_mangle)]
extern "C" fn mx_directory_list(cx: Cx, path: &Str, into: &Str) -> Status {
    file::list_directory(cx, path, into)
}

#[unsafe(no_mangle)]
extern "C" fn mx_directory_create(cx: Cx, path: &Str) -> bool {
    file::create_directory(cx, path)
}

#[unsafe(no_mangle)]
extern "C" fn mx_directory_delete(cx: Cx, path: &Str) -> Status {
    file::delete_directory(cx, path)
}
