//! Giving a regular file new contents in one step: they are written to a draft beside it, which is renamed over it.
//! Whatever fails, and whenever the process is killed, the file has all of the old contents or all of the new.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustix::fs::{Access, AtFlags, CWD, accessat};

use super::opened::close;

/// The system's own limit on a chain of symbolic links.
const MOST_LINKS: usize = 40;
/// Contents of this size take long enough to write that a kill may well come meanwhile.
const LONG: usize = 64 << 10;

/// False, with nothing done, if `name` is not a regular file's own name, and so has to be written in place.
pub fn replace(name: &Path, content: &[u8], executable: bool) -> io::Result<bool> {
    let Some((target, old)) = follow_links(name)? else { return Ok(false) };
    if old.is_some() {
        // A rename asks only the directory, and would get past a read-only file.
        accessat(CWD, &target, Access::WRITE_OK, AtFlags::EACCESS)?;
    }
    match replace_by_draft(&target, old.as_ref(), content, executable) {
        // The directory takes no new names, or the file is a mount point, as in a container.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::PermissionDenied
                    | ErrorKind::ReadOnlyFilesystem
                    | ErrorKind::ResourceBusy
                    | ErrorKind::NotFound
            ) && let Some(old) = old =>
        {
            overwrite(&target, &old, content, executable)
        }
        replaced => replaced,
    }
    .map(|()| true)
}

/// The name at the end of any symbolic links, and the regular file that has it, if one does.
fn follow_links(name: &Path) -> io::Result<Option<(PathBuf, Option<Metadata>)>> {
    let mut name = name.to_owned();
    for _ in 0..MOST_LINKS {
        match fs::symlink_metadata(&name) {
            Ok(info) if info.is_file() => return Ok(Some((name, Some(info)))),
            // `/dev/stdout` leads to a link in /proc, which stands for an open descriptor and not for a name.
            Ok(info) if info.is_symlink() && !fs::metadata("/proc/self").is_ok_and(|proc| proc.dev() == info.dev()) => {
                name = name.with_file_name(fs::read_link(&name)?);
            }
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Some((name, None))),
            other => return other.map(|_| None),
        }
    }
    Ok(None)
}

fn replace_by_draft(target: &Path, old: Option<&Metadata>, content: &[u8], executable: bool) -> io::Result<()> {
    let mut options = OpenOptions::new();
    // Nobody else may open the draft before it has the old file's permissions.
    options.write(true).mode(old.map_or(if executable { 0o755 } else { 0o666 }, |_| 0o600));
    let fill = |mut draft: &File| {
        draft.write_all(content)?;
        let Some(old) = old else { return Ok(()) };
        // Only a privileged process may give a file away, but any may keep a group that it is in.
        let _ = fchown(draft, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(draft, None, Some(old.gid())));
        draft.set_permissions(permissions(old, executable))
    };
    let name = draft_name(target);
    let written = match (content.len() >= LONG).then(|| write_unnamed(&options, &name, fill)).flatten() {
        Some(written) => written,
        None => options.create_new(true).open(&name).and_then(|draft| fill(&draft).and_then(|()| close(draft))),
    };
    written.and_then(|()| fs::rename(&name, target)).inspect_err(|_| _ = fs::remove_file(&name))
}

/// Writes a draft that gets its name only once it is whole, so that a kill leaves nothing behind. `None` where the
/// system has no such files.
fn write_unnamed(options: &OpenOptions, name: &Path, fill: impl Fn(&File) -> io::Result<()>) -> Option<io::Result<()>> {
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::AsRawFd;
        let draft = options.clone().custom_flags(libc::O_TMPFILE).open(name.with_file_name(".")).ok()?;
        if let Err(error) = fill(&draft) {
            return Some(Err(error));
        }
        let by_number = format!("/proc/self/fd/{}", draft.as_raw_fd());
        rustix::fs::linkat(CWD, by_number, CWD, name, AtFlags::SYMLINK_FOLLOW).ok()?;
        Some(close(draft))
    }
    #[cfg(not(target_os = "linux"))]
    {
        let _ = (options, name, fill);
        None
    }
}

fn draft_name(target: &Path) -> PathBuf {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    // The time tells apart two processes that have the same id, in two containers or one after the other.
    let (process, time) = (std::process::id(), crate::platform::clock::monotonic());
    target.with_file_name(format!(".maxon-draft-{process}-{time:x}-{}", DRAFTS.fetch_add(1, Relaxed)))
}

/// A file that was there already becomes executable for whoever may read it.
fn permissions(old: &Metadata, executable: bool) -> Permissions {
    let mode = old.mode() & 0o7777;
    Permissions::from_mode(if executable && mode & 0o100 == 0 { mode | (mode & 0o444) >> 2 } else { mode })
}

/// For a file that cannot be replaced. The space is claimed first, so that a full disk still leaves the old contents.
fn overwrite(target: &Path, old: &Metadata, content: &[u8], executable: bool) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(target)?;
    // Other failures do not count: the files in /proc and /sys have no space to claim.
    #[cfg(target_os = "linux")]
    if let Err(error @ (rustix::io::Errno::NOSPC | rustix::io::Errno::DQUOT)) =
        rustix::fs::fallocate(&file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, content.len() as u64)
    {
        return Err(error.into());
    }
    file.write_all(content)?;
    if old.len() > content.len() as u64 {
        file.set_len(content.len() as u64)?;
    }
    if executable && old.mode() & 0o100 == 0 {
        file.set_permissions(permissions(old, executable))?;
    }
    close(file)
}
