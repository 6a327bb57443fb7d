use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

pub const HAS_MODES: bool = false;

pub fn is_same_name(one: &OsStr, other: &OsStr) -> bool {
    one.to_string_lossy().to_lowercase() == other.to_string_lossy().to_lowercase()
}

/// Without this flag, opening a folder fails as if it were forbidden.
const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;

pub fn open(path: &Path) -> io::Result<File> {
    std::os::windows::fs::OpenOptionsExt::custom_flags(File::options().read(true), FILE_FLAG_BACKUP_SEMANTICS)
        .open(path)
}

pub fn open_unless_linked(_: &Path) -> Option<io::Result<File>> {
    None
}

pub fn chmod(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

pub fn has_no_links(_: &Path) -> bool {
    false
}

pub fn is_executable(_: &Metadata) -> bool {
    false
}

pub fn is_private(_: &Metadata) -> bool {
    false
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub fn identity(folder: &Path) -> Option<String> {
    Some(std::os::windows::fs::MetadataExt::creation_time(&folder.metadata().ok()?).to_string())
}

pub fn create_new(path: &Path, _mode: u32) -> io::Result<File> {
    File::create_new(path)
}

pub fn mode(_: &Path) -> Option<u32> {
    None
}

pub fn take_over(_: &File, _replaced: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// A folder cannot be locked, so a file in `state` stands for it.
pub fn open_to_lock(folder: &Path, state: &Path) -> io::Result<File> {
    let locks = state.join("locks");
    std::fs::create_dir_all(&locks)?;
    let name = crate::model::Digest::of(folder.as_os_str().as_encoded_bytes()).to_string();
    File::options().write(true).create(true).truncate(false).open(locks.join(name))
}

pub fn create_marked_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir(path)
}

pub fn is_marked(_: &Path) -> bool {
    false
}

pub fn started() -> Option<std::time::SystemTime> {
    None
}

pub fn become_process(command: &mut std::process::Command) -> io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(cause) => cause,
    }
}

/// It takes the developer mode, or an administrator.
pub fn link(original: &Path, path: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if original.is_dir() { symlink_dir(original, path) } else { symlink_file(original, path) }
}
