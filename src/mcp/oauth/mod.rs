//! Logins. One belongs to a server's URL, and serves every client and project.

mod authority;
mod bearer;
#[cfg_attr(any(target_os = "macos", windows), path = "keyring_native.rs")]
#[cfg_attr(not(any(target_os = "macos", windows)), path = "keyring_dbus.rs")]
mod keyring;
mod store;

pub use authority::{Authority, revoke};
pub use bearer::Bearer;
pub use store::{Client, Login, Secrets, Store};

pub fn login_command(server: &str) -> String {
    format!("`ctx login {server}`")
}
