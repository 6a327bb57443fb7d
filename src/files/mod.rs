//! Where things are, and how to read them without hanging, ballooning or leaving the repository.

mod machine;
mod parallel;
mod project;
mod read;
mod tree;

pub use machine::Machine;
pub use parallel::map_in_parallel;
pub use project::{LOCAL_PROFILE, LOCK, PROFILE, Project, Repository};
pub use read::{read, read_source, slashed, to_source};
pub use tree::{Tree, join};
