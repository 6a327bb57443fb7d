//! The keychain of macOS, or the credential manager of Windows. Its twin offers the same functions.

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
use keyring_core::Entry;
pub use keyring_core::Error;
use keyring_core::api::CredentialStoreApi;
#[cfg(windows)]
use windows_native_keyring_store::Store;

pub fn get(account: &str) -> Result<Option<Vec<u8>>, Error> {
    if_present(entry(account)?.get_secret())
}

pub fn set(account: &str, secret: &[u8]) -> Result<(), Error> {
    entry(account)?.set_secret(secret)
}

pub fn delete(account: &str) -> Result<(), Error> {
    if_present(entry(account)?.delete_credential()).map(drop)
}

fn entry(account: &str) -> Result<Entry, Error> {
    Store::new()?.build("ctx", account, None)
}

fn if_present<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(Error::NoEntry) => Ok(None),
        outcome => outcome.map(Some),
    }
}
