//! `turn CLIENT` runs one turn of a client against the mock model, here and on the real configuration.

use std::process::Command;

use ctx::clients::probe::{self, Turn};

fn main() -> Result<(), String> {
    let name = std::env::args().nth(1).unwrap_or_default();
    let driver = probe::driver(&name).ok_or("usage: turn CLIENT")?;
    let mut command = Command::new(name);
    command.current_dir(std::env::current_dir().map_err(|cause| cause.to_string())?);
    probe::run(driver, command, &Turn::default()).map(drop).map_err(|failure| failure.to_string())
}
