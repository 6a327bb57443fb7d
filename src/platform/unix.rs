use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

/// Whether files carry an executable bit.
pub const HAS_MODES: bool = true;

// Without `NONBLOCK`, opening a FIFO waits for a writer.
const READING: OFlags = OFlags::RDONLY.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC).union(OFlags::NOCTTY);

pub fn open(path: &Path) -> io::Result<File> {
    Ok(rustix::fs::open(path, READING, Mode::empty())?.into())
}

/// Opens `path` if the system can vouch, in the same call, that no link lies on the way to it.
#[cfg(target_os = "linux")]
pub fn open_unless_linked(path: &Path) -> Option<io::Result<File>> {
    match rustix::fs::openat2(rustix::fs::CWD, path, READING, Mode::empty(), rustix::fs::ResolveFlags::NO_SYMLINKS) {
        Ok(file) => Some(Ok(file.into())),
        Err(error @ rustix::io::Errno::NOENT) => Some(Err(error.into())),
        Err(_) => None,
    }
}

#[cfg(not(target_os = "linux"))]
pub fn open_unless_linked(_: &Path) -> Option<io::Result<File>> {
    None
}

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.permissions().mode() & 0o100 != 0
}

pub fn is_private(metadata: &Metadata) -> bool {
    metadata.permissions().mode() & 0o004 == 0
}

/// Creates `path` and its missing parents, for their owner alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    std::os::unix::fs::DirBuilderExt::mode(&mut std::fs::DirBuilder::new(), 0o700).recursive(true).create(path)
}

/// What a folder keeps when it moves, and no other has. Inode numbers are reused, so it takes the time of birth too.
#[cfg(target_os = "linux")]
pub fn identity(folder: &Path) -> Option<String> {
    use rustix::fs::{AtFlags, CWD, StatxFlags};
    // With musl, the standard library knows no time of birth.
    let status = rustix::fs::statx(CWD, folder, AtFlags::empty(), StatxFlags::INO | StatxFlags::BTIME).ok()?;
    let born = (status.stx_mask & StatxFlags::BTIME.bits() != 0).then_some(status.stx_btime)?;
    Some(format!("{} {} {}", status.stx_ino, born.tv_sec, born.tv_nsec))
}

#[cfg(not(target_os = "linux"))]
pub fn identity(folder: &Path) -> Option<String> {
    let metadata = folder.metadata().ok()?;
    let born = metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(format!("{} {}", std::os::unix::fs::MetadataExt::ino(&metadata), born.as_nanos()))
}
