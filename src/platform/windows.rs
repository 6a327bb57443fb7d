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
