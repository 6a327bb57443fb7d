//! Joining the sandbox that a profile asks for with the user's own.
//!
//! Codex takes its sandbox whole from the strongest layer that chooses one, by `sandbox_mode` or by a permission
//! profile. So the join is a new profile, which extends the user's with what the other one forbids.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::protections::merged;
use crate::clients::finder::strings;
use crate::model::limits;

const MODE: &str = "sandbox_mode";
const PROFILE: &str = "default_permissions";
const PROFILES: &str = "permissions";
/// The keys that choose a sandbox or describe one.
pub const KEYS: [&str; 3] = [MODE, PROFILE, PROFILES];
/// What widens or narrows the mode `workspace-write`. A profile ignores it.
pub const OPTIONS: &str = "sandbox_workspace_write";

const WORKSPACE: &str = ":workspace_roots";
const DEPTH: &str = "glob_scan_max_depth";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    ReadOnly,
    Workspace,
    Full,
}

/// Each level as a mode, and as a built-in profile.
const LEVELS: [(Level, &str, &str); 3] = [
    (Level::ReadOnly, "read-only", ":read-only"),
    (Level::Workspace, "workspace-write", ":workspace"),
    (Level::Full, "danger-full-access", ":danger-full-access"),
];

impl Level {
    fn called(name: &str) -> Option<Self> {
        LEVELS.iter().find(|(_, mode, profile)| name == *mode || name == *profile).map(|it| it.0)
    }
}

/// The person's side of a join.
pub struct Own<'a> {
    /// From the weakest to the strongest.
    pub layers: &'a [Value],
    pub is_trusted: bool,
    /// An administrator's `requirements.toml`.
    pub requirements: &'a Value,
}

/// A permission profile, with those that it extends merged in.
#[derive(Default)]
struct Profile {
    /// Nothing for a mode or a built-in profile.
    name: Option<String>,
    /// Nothing for one that starts from no access at all.
    level: Option<Level>,
    rules: Value,
}

impl Profile {
    fn called(name: &str, profiles: &Value) -> Self {
        let names = std::iter::successors(Some(name), |name| profiles[name]["extends"].as_str());
        let names: Vec<_> = names.take(limits::DEPTH).collect();
        let rules = merged(names.iter().rev().map(|name| &profiles[name]));
        let level = names.last().filter(|last| last.starts_with(':')).and_then(|last| Level::called(last));
        Self { name: profiles.get(name).map(|_| name.to_owned()), level, rules }
    }

    /// Each rule for files: its path, the path below that if it has one, and the access.
    fn accesses(&self) -> impl Iterator<Item = (&str, Option<&str>, &str)> {
        entries(&self.rules["filesystem"]).flat_map(|(path, rule)| {
            let below = entries(rule).filter_map(move |(inner, it)| Some((path, Some(inner), it.as_str()?)));
            rule.as_str().map(|access| (path, None, access)).into_iter().chain(below)
        })
    }

    fn has_access(&self, access: &str) -> bool {
        self.accesses().any(|it| it.2 == access)
    }
}

fn entries(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    table.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

fn is_denial(access: &str) -> bool {
    matches!(access, "deny" | "none")
}

/// Whether `settings` say anything of the sandbox.
pub fn concern_sandbox(settings: &Map<String, Value>) -> bool {
    KEYS.iter().any(|key| settings.contains_key(*key))
}

/// Whether `layer` replaces the sandbox of the layers below it.
pub fn chooses(layer: &Value) -> bool {
    layer.get(MODE).or(layer.get(PROFILE)).is_some()
}

/// Rewrites the sandbox in `wanted` so that it allows nothing that `own` forbids, and so that its relative denials
/// hold from `root` wherever Codex starts. A new profile is called `name`. Tells whether anything had to be left out.
pub fn join(wanted: &mut Map<String, Value>, own: &Own, root: &Path, name: &str) -> bool {
    let settings = merged(own.layers);
    let chooser = own.layers.iter().rev().find(|layer| chooses(layer));
    let mine = own.profile(chooser, &settings);
    let profiles = wanted.get(PROFILES).cloned().unwrap_or_default();
    // Without a choice of its own, a fragment can only be adding to the user's profile.
    let chosen = wanted.get(PROFILE).and_then(Value::as_str).or(mine.name.as_deref());
    let theirs = chosen.map(|name| Profile::called(name, &profiles)).unwrap_or_default();

    let is_unset = chooser.is_none() && settings.get(OPTIONS).is_none() && own.ceiling() == Level::Full;
    if (is_unset && own.is_trusted) || mine.level == Some(Level::Full) {
        let mut joined = Joined { profile: json!({ "extends": theirs.name }), base: &theirs };
        joined.anchor(&theirs, root);
        if joined.has_rules() {
            joined.choose(wanted, name);
        } else if !wanted.contains_key(PROFILE) {
            // Profiles of which none is chosen stop Codex.
            wanted.shift_remove(PROFILES);
        }
        return false;
    }

    let mode = wanted.get(MODE).and_then(Value::as_str).and_then(Level::called);
    // One that starts from nothing has no level, so it gets the nearest.
    let nearest = if theirs.has_access("write") { Level::Workspace } else { Level::ReadOnly };
    let asked = theirs.level.or(theirs.name.as_ref().filter(|_| wanted.contains_key(PROFILE)).map(|_| nearest));
    let limit = mine.level.unwrap_or(Level::Workspace);
    let level = [mode, asked].into_iter().flatten().fold(limit, Level::min);
    KEYS.iter().for_each(|key| drop(wanted.shift_remove(*key)));
    let widens = chooser.is_some() && wanted.shift_remove(OPTIONS).is_some();

    let base = mine.name.as_deref().unwrap_or(LEVELS[level as usize].2);
    let mut joined = Joined { profile: json!({ "extends": base }), base: &mine };
    joined.forbid(&theirs);
    joined.anchor(&theirs, root);
    if mine.name.is_some() && [mode, asked].contains(&Some(Level::ReadOnly)) {
        joined.forbid_writing();
    }
    if joined.has_rules() {
        if level == Level::Workspace && chooser.is_none_or(|layer| layer.get(PROFILE).is_none()) {
            joined.take_options(&merged([&settings[OPTIONS], wanted.get(OPTIONS).unwrap_or(&Value::Null)]));
        }
        joined.choose(wanted, name);
    } else if level < limit {
        wanted.insert(MODE.to_owned(), LEVELS[level as usize].1.into());
    }
    let is_custom = asked.is_some() && theirs.level.is_none();
    let grants = theirs.has_access("write") || theirs.rules["network"]["enabled"] == true;
    widens || is_custom || grants || mode > Some(limit)
}

impl Own<'_> {
    /// The loosest level that an administrator allows.
    fn ceiling(&self) -> Level {
        let allowed = self.requirements.get("allowed_sandbox_modes");
        allowed
            .map_or(Some(Level::Full), |modes| strings(modes).filter_map(Level::called).max())
            .unwrap_or(Level::ReadOnly)
    }

    /// What holds without ctx. In one layer, a profile beats a mode.
    fn profile(&self, chooser: Option<&Value>, settings: &Value) -> Profile {
        let default = if self.is_trusted { Level::Workspace } else { Level::ReadOnly };
        let mut profile = match chooser.map(|layer| (layer[PROFILE].as_str(), layer[MODE].as_str())) {
            Some((Some(name), _)) => Profile::called(name, &settings[PROFILES]),
            Some((None, mode)) => Profile { level: mode.and_then(Level::called), ..Profile::default() },
            None => Profile { level: Some(default), ..Profile::default() },
        };
        // Codex falls back to read-only from a level that is not allowed.
        if profile.level > Some(self.ceiling()) {
            profile = Profile { level: Some(Level::ReadOnly), ..Profile::default() };
        }
        profile
    }
}

/// A profile in the making, which extends `base`.
struct Joined<'a> {
    profile: Value,
    base: &'a Profile,
}

impl Joined<'_> {
    fn has_rules(&self) -> bool {
        self.profile.as_object().is_some_and(|it| it.len() > 1)
    }

    fn set(&mut self, path: &str, inner: Option<&str>, access: &str) {
        let inherited = &self.base.rules["filesystem"][path];
        let rule = &mut self.profile["filesystem"][path];
        let Some(inner) = inner else {
            return *rule = access.into();
        };
        // A table of paths below it would replace the access to the folder itself.
        if let Some(whole) = rule.as_str().or(inherited.as_str().filter(|_| rule.is_null())) {
            *rule = json!({ ".": whole });
        }
        rule[inner] = access.into();
    }

    /// Takes over what `other` forbids. Over the user's own profile, even "read" could open what that denies.
    fn forbid(&mut self, other: &Profile) {
        for (path, inner, access) in other.accesses() {
            if is_denial(access) || (access == "read" && self.base.name.is_none()) {
                self.set(path, inner, access);
            }
        }
        let network = &other.rules["network"];
        if network["enabled"] == false {
            self.profile["network"]["enabled"] = false.into();
        }
        for (domain, _) in entries(&network["domains"]).filter(|(_, access)| *access == "deny") {
            self.profile["network"]["domains"][domain] = "deny".into();
        }
        if self.profile.get("filesystem").is_some() {
            self.scan_as_deep_as(other);
        }
    }

    /// Globs reach as deep as the profile says, and all the way if it says nothing.
    fn scan_as_deep_as(&mut self, other: &Profile) {
        let depth = |profile: &Profile| {
            let is_deep = profile.accesses().any(|(path, inner, _)| inner.unwrap_or(path).contains("**"));
            profile.rules["filesystem"][DEPTH].as_u64().or(is_deep.then_some(limits::DEPTH as u64))
        };
        if let Some(depth) = depth(self.base).max(depth(other)) {
            self.profile["filesystem"][DEPTH] = depth.into();
        }
    }

    /// Codex takes the workspace to start where it does, which may be a subfolder.
    fn anchor(&mut self, other: &Profile, root: &Path) {
        for (_, inner, access) in other.accesses().filter(|(path, _, access)| *path == WORKSPACE && is_denial(access)) {
            self.set(&root.to_string_lossy(), inner, access);
        }
    }

    fn forbid_writing(&mut self) {
        let built_in = [(WORKSPACE, Some(".")), (":slash_tmp", None), (":tmpdir", None)];
        let built_in = built_in.into_iter().filter(|_| self.base.level == Some(Level::Workspace));
        let is_unruled = |(path, inner): &(&str, Option<&str>)| {
            !self.base.accesses().any(|it| it.0 == *path && (it.1 == *inner || it.1.is_none()))
        };
        let own = self.base.accesses().filter(|it| it.2 == "write").map(|(path, inner, _)| (path, inner));
        for (path, inner) in built_in.filter(is_unruled).chain(own).collect::<Vec<_>>() {
            let rule = &self.profile["filesystem"][path];
            if !rule.is_string() && inner.is_none_or(|inner| rule.get(inner).is_none()) {
                self.set(path, inner.or(rule.is_object().then_some(".")), "read");
            }
        }
    }

    fn take_options(&mut self, options: &Value) {
        if options["network_access"] == true && self.profile["network"]["enabled"].is_null() {
            self.profile["network"]["enabled"] = true.into();
        }
        for folder in strings(&options["writable_roots"]) {
            self.profile["workspace_roots"][folder] = true.into();
        }
        for (option, folder) in [("exclude_slash_tmp", ":slash_tmp"), ("exclude_tmpdir_env_var", ":tmpdir")] {
            if options[option] == true && self.profile["filesystem"][folder].is_null() {
                self.set(folder, None, "read");
            }
        }
    }

    fn choose(self, settings: &mut Map<String, Value>, name: &str) {
        settings.insert(PROFILE.to_owned(), name.into());
        settings.entry(PROFILES).or_insert(Value::Null)[name] = self.profile;
    }
}
