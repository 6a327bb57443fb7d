//! Cursor. It cannot be run without an account, so ctx writes only the forms that its documentation gives.

mod adapter;
mod copies;
mod discover;
mod hooks;
mod permissions;
mod servers;
mod settings;
mod surfaces;

pub use adapter::Cursor;
