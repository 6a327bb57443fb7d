//! Which commit each repository stands for, and whose pin says so.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::git::{Checkout, Url};
use super::{Base, Options};
use crate::files::Project;
use crate::model::{Code, Result, Scope};
use crate::profile::Remote;
use crate::state::{Pin, PinKey};

pub struct Pins<'a> {
    project: &'a Project,
    options: &'a Options,
    pub shared: BTreeMap<PinKey, Pin>,
    pub personal: BTreeMap<PinKey, Pin>,
}

/// The repository at `url`, at the pin that `options` has for it, or else at where `reference` is now.
pub fn open(project: &Project, url: &str, reference: Option<&str>, options: &Options) -> Result<Arc<Checkout>> {
    Pins::new(project, options).open(Url::parse(url)?, reference, Scope::Personal)
}

impl<'a> Pins<'a> {
    pub fn new(project: &'a Project, options: &'a Options) -> Self {
        Self { project, options, shared: BTreeMap::new(), personal: BTreeMap::new() }
    }

    /// The root of `remote` at its pin, for a file at `holder`.
    pub fn checkout(&mut self, remote: &Remote, holder: &Base, scope: Scope) -> Result<Base> {
        let opened = Url::parse(&remote.url).and_then(|url| {
            holder.checkout().map_or(Ok(()), |holder| holder.url().may_name(&url))?;
            self.open(url, remote.reference.as_ref().map(|it| it.as_str()), scope)
        });
        opened.map(Base::from).map_err(|error| {
            let reference = remote.reference.as_ref().filter(|_| error.code == Code::UnknownRef);
            error.at(&reference.unwrap_or(&remote.url).span, "asked for here")
        })
    }

    fn open(&mut self, url: Url, reference: Option<&str>, scope: Scope) -> Result<Arc<Checkout>> {
        let key = PinKey { url: url.to_string(), reference: reference.map(str::to_owned) };
        let checkout = self.options.checkouts.open(self.project, url, &key, self.pin(&key, scope), self.options)?;
        let shared = scope == Scope::Shared || self.shared.contains_key(&key);
        let pins = if shared { &mut self.shared } else { &mut self.personal };
        pins.insert(key, checkout.pin.clone());
        Ok(checkout)
    }

    fn pin(&self, key: &PinKey, scope: Scope) -> Option<&Pin> {
        let personal = || self.options.personal_pins.get(key).filter(|_| scope == Scope::Personal);
        self.shared.get(key).or_else(personal).or_else(|| self.options.pins.get(key))
    }
}
