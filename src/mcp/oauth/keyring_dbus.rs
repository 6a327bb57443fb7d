//! The desktop's keyring, through the Secret Service on D-Bus. Its twin offers the same functions.

use std::collections::HashMap;

use secret_service::EncryptionType;
pub use secret_service::Error;
use secret_service::blocking::{Collection, SecretService};

pub fn get(account: &str) -> Result<Option<Vec<u8>>, Error> {
    open(|keyring| keyring.search_items(attributes(account))?.first().map(|item| item.get_secret()).transpose())
}

pub fn set(account: &str, secret: &[u8]) -> Result<(), Error> {
    open(|keyring| keyring.create_item("ctx login", attributes(account), secret, true, "text/plain").map(drop))
}

pub fn delete(account: &str) -> Result<(), Error> {
    open(|keyring| keyring.search_items(attributes(account))?.iter().try_for_each(|item| item.delete()))
}

fn open<T>(work: impl FnOnce(&Collection) -> Result<T, Error>) -> Result<T, Error> {
    let service = SecretService::connect(EncryptionType::Dh)?;
    let keyring = service.get_default_collection()?;
    keyring.ensure_unlocked().or_else(|_| keyring.unlock())?;
    work(&keyring)
}

fn attributes(account: &str) -> HashMap<&str, &str> {
    HashMap::from([("service", "ctx"), ("username", account)])
}
