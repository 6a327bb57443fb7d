//! Which commit each repository stands for, and whose pin says so.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::git::{Checkout, Url};
use super::{Base, Options};
use crate::files::{self, Machine};
use crate::model::{Diagnostic, Result, Scope};
use crate::profile::Remote;
use crate::state::{Pin, PinKey};

pub struct Pins<'a> {
    machine: &'a Machine,
    options: &'a Options,
    pub shared: BTreeMap<PinKey, Pin>,
    pub personal: BTreeMap<PinKey, Pin>,
    /// Each checkout in use, and whether its repository is on this machine.
    opened: Vec<(Arc<Checkout>, bool)>,
}

impl<'a> Pins<'a> {
    pub fn new(machine: &'a Machine, options: &'a Options) -> Self {
        Self { machine, options, shared: BTreeMap::new(), personal: BTreeMap::new(), opened: Vec::new() }
    }

    /// The root of `remote` at its pin, for a file at `holder` that wants `paths` from it.
    pub fn checkout(&mut self, remote: &Remote, holder: &Base, scope: Scope, paths: &[&str]) -> Result<Base> {
        self.open(remote, holder, scope, paths).map_err(|error| {
            let reference = remote.reference.as_ref().filter(|_| error.code == "unknown_ref");
            error.at(&reference.unwrap_or(&remote.url).span, "asked for here")
        })
    }

    fn open(&mut self, remote: &Remote, holder: &Base, scope: Scope, paths: &[&str]) -> Result<Base> {
        let url = Url::parse(&remote.url)?;
        if url.is_local() && self.holding(holder).is_some_and(|&(_, local)| !local) {
            return Err(Diagnostic::error("outside_repository", format!("a remote preset cannot read {url}"))
                .with_help("only your own profiles may name a repository on this machine"));
        }
        let key = PinKey { url: url.to_string(), reference: remote.reference.as_ref().map(|it| it.value.clone()) };
        let checkout = self.options.checkouts.open(self.machine, &url, &key, self.pin(&key, scope), self.options)?;
        let base = Base::Checkout { tree: checkout.tree(&key.url), folder: String::new(), name: url.short_name() };
        let shared = scope == Scope::Shared || self.shared.contains_key(&key);
        let pins = if shared { &mut self.shared } else { &mut self.personal };
        pins.insert(key, checkout.pin.clone());
        self.opened.push((checkout, url.is_local()));
        self.require_whole(&base, paths)?;
        Ok(base)
    }

    fn pin(&self, key: &PinKey, scope: Scope) -> Option<&Pin> {
        let personal = || self.options.personal_pins.get(key).filter(|_| scope == Scope::Personal);
        self.shared.get(key).or_else(personal).or_else(|| self.options.pins.get(key))
    }

    /// Fails if one of `patterns` reaches something that the checkout at `base` had to leave out.
    pub fn require_whole(&self, base: &Base, patterns: &[&str]) -> Result<()> {
        let (Base::Checkout { tree, folder, .. }, Some((checkout, _))) = (base, self.holding(base)) else {
            return Ok(());
        };
        match patterns.iter().find_map(|pattern| checkout.left_out(&files::join(folder, pattern))) {
            Some(path) => {
                let message = format!("{} is a link or submodule that leads out of its repository", tree.name(path));
                Err(Diagnostic::error("outside_repository", message)
                    .with_help("ctx reads only what the repository itself holds: commit the file there"))
            }
            None => Ok(()),
        }
    }

    fn holding(&self, base: &Base) -> Option<&(Arc<Checkout>, bool)> {
        let Base::Checkout { tree, .. } = base else { return None };
        self.opened.iter().find(|(checkout, _)| checkout.root == tree.root)
    }
}
