use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

pub const HAS_MODES: bool = false;

pub fn open(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub fn open_unless_linked(_: &Path) -> Option<io::Result<File>> {
    None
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
