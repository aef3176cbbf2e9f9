//! Files and directories. All of these wait. An integer result is an `MX_FILE_` status.

use crate::green::Cx;
use crate::system::files::open::{Mode, OpenFile};
use crate::system::files::{self, Status};
use crate::system::resource::{Handle, Resource, handle};
use crate::values::{Array, Owned, Str};

/// Appends the contents to `into`, which is empty.
#[unsafe(no_mangle)]
extern "C" fn mx_file_read(cx: Cx, path: &Str, into: &Str) -> Status {
    files::read(cx, path, into).into()
}

#[unsafe(no_mangle)]
extern "C" fn mx_file_read_bytes(cx: Cx, path: &Str, into: &Array<u8>) -> Status {
    files::read(cx, path, into).into()
}

/// A regular file is replaced in one step.
#[unsafe(no_mangle)]
extern "C" fn mx_file_write(cx: Cx, path: &Str, content: &Str, executable: bool) -> Status {
    files::write(cx, path, content, executable).into()
}

#[unsafe(no_mangle)]
extern "C" fn mx_file_write_bytes(cx: Cx, path: &Str, content: &Array<u8>, executable: bool) -> Status {
    files::write(cx, path, content, executable).into()
}

#[unsafe(no_mangle)]
extern "C" fn mx_file_delete(cx: Cx, path: &Str) -> Status {
    files::delete(cx, path).into()
}

#[unsafe(no_mangle)]
extern "C" fn mx_file_rename(cx: Cx, from: &Str, to: &Str) -> Status {
    files::rename(cx, from, to).into()
}

/// `int64_t`s: a status, and if that is OK: size; modified, created and accessed times; is a directory; is read-only.
#[unsafe(no_mangle)]
extern "C" fn mx_file_info(cx: Cx, path: &Str) -> Owned<Array<i64>> {
    files::info(cx, path)
}

/// Appends the names to `into`, with a `/` between each two.
#[unsafe(no_mangle)]
extern "C" fn mx_directory_list(cx: Cx, path: &Str, into: &Str) -> Status {
    files::list_directory(cx, path, into).into()
}

#[unsafe(no_mangle)]
extern "C" fn mx_directory_create(cx: Cx, path: &Str) -> bool {
    files::create_directory(cx, path)
}

#[unsafe(no_mangle)]
extern "C" fn mx_directory_delete(cx: Cx, path: &Str) -> Status {
    files::delete_directory(cx, path).into()
}

#[unsafe(no_mangle)]
extern "C" fn mx_directory_remove_tree(cx: Cx, path: &Str) -> Status {
    files::remove_tree(cx, path).into()
}

/// `mode` is an `MX_OPEN_` constant. A failure gives a closed file.
#[unsafe(no_mangle)]
extern "C" fn mx_file_open(cx: Cx, path: &Str, mode: Mode) -> Handle<OpenFile> {
    handle(cx, OpenFile::open(cx, path, mode))
}

/// How the opening, or the last read, went. This one does not wait.
#[unsafe(no_mangle)]
extern "C" fn mx_open_file_status(_: Cx, file: &Resource<OpenFile>) -> Status {
    file.status.get()
}

/// Up to `most` bytes, or none on a failure.
#[unsafe(no_mangle)]
extern "C" fn mx_open_file_read(cx: Cx, file: &Resource<OpenFile>, most: i64) -> Owned<Str> {
    file.read(cx, most as usize)
}

/// A line without its terminator, or nothing on a failure.
#[unsafe(no_mangle)]
extern "C" fn mx_open_file_read_line(cx: Cx, file: &Resource<OpenFile>) -> Owned<Str> {
    file.read_line(cx)
}

#[unsafe(no_mangle)]
extern "C" fn mx_open_file_write(cx: Cx, file: &Resource<OpenFile>, text: &Str) -> Status {
    file.write(cx, text).into()
}

#[unsafe(no_mangle)]
extern "C" fn mx_open_file_seek(_: Cx, file: &Resource<OpenFile>, position: i64) -> Status {
    file.seek(position as u64).into()
}

#[unsafe(no_mangle)]
extern "C" fn mx_open_file_sync(cx: Cx, file: &Resource<OpenFile>) -> Status {
    file.sync(cx).into()
}

#[unsafe(no_mangle)]
extern "C" fn mx_open_file_close(cx: Cx, file: &Resource<OpenFile>) -> Status {
    file.close(cx).into()
}
