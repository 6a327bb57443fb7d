//! `require`: the preset is used, and nothing that the repository commits undoes what it forbids.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use super::File;
use crate::clients::{adapter, safeguards};
use crate::context::{Context, Item, Rule};
use crate::files::{PROFILE, Pattern, join};
use crate::model::{Address, Client, Code, Content, Diagnostic, Entry, Kind, Source, Span, Subject, Target, key_path};
use crate::plan::{Action, Plan};
use crate::presets::{Layer, Program, Step, Used, is_same_repository, public_url};
use crate::profile::{Policy, Preset, Requirement, What};
use crate::sources::Fragment;

/// The profile with one of its `profile` blocks chosen, or with none, for every client.
pub struct Mode<'a> {
    pub steps: Vec<&'a Step>,
    pub context: Context,
}

/// A required preset, in a program that uses it.
pub struct Required<'a> {
    requirement: &'a Requirement,
    program: &'a Program,
    /// The line that uses it.
    pub used: &'a Used,
    /// Its file, and those of the presets that it uses.
    files: Vec<&'a Arc<Source>>,
}

impl<'a> Required<'a> {
    /// Fails with the breach if `program` does not use the preset for everybody.
    pub fn find(requirement: &'a Requirement, program: &'a Program) -> Result<Self, Diagnostic> {
        let (wanted, file) = (&requirement.remote, |path: Option<&String>| join("", path.map_or(PROFILE, |it| it)));
        let fits = |used: &&Used| {
            let Preset::Git { remote, path } = &used.preset else { return false };
            is_same_repository(&remote.url, &wanted.url)
                && file(path.as_deref()) == file(requirement.path.as_ref())
                && wanted.reference.as_deref().is_none_or(|it| remote.reference.as_deref() == Some(it))
        };
        let for_all = || program.uses.iter().filter(|it| it.layer == Layer::Shared);
        let used = for_all().find(fits).ok_or_else(|| unused(requirement, program))?;
        let mut files = vec![&used.source];
        while let Some(inner) = for_all().find(|it| has(&files, &it.line.source) && !has(&files, &it.source)) {
            files.push(&inner.source);
        }
        Ok(Self { requirement, program, used, files })
    }

    /// The `ref=` that the policy asks for, if it is one of `policies`.
    pub fn reference_in(&self, policies: &[Policy]) -> Option<&'a str> {
        let is_theirs = policies.iter().flat_map(|it| &it.required).any(|it| it.span == self.requirement.span);
        self.requirement.remote.reference.as_ref().filter(|_| is_theirs).map(|it| it.as_str())
    }

    fn wrote(&self, span: &Span) -> bool {
        has(&self.files, &span.source)
    }

    fn breach(&self, message: String, at: Option<&Span>) -> Diagnostic {
        let Requirement { remote, span, .. } = self.requirement;
        let help = format!("{span} requires {}, with nothing of it undone", public_url(&remote.url));
        Diagnostic::error(Code::PolicyRequire, message).at(at, "this undoes it").with_help(help)
    }

    /// The lines of the profile, and of other presets, that undo something in `mode`.
    pub fn undone_in(&self, mode: &Mode) -> Vec<Diagnostic> {
        let items = mode.context.items.iter();
        let turned_on = items.clone().filter_map(|item| self.turned_on(item));
        let tools = items.filter_map(|item| self.tool_given_back(mode, item).or_else(|| self.hook_undone(item)));
        let later = mode.context.fragments.iter().filter(|it| !self.wrote(&it.span));
        let settings = later.flat_map(|it| {
            let undone = self.undone_settings(mode, it.client, it.document.value()).into_iter();
            undone.map(|(keys, message)| {
                self.breach(message, it.document.span(&keys).as_ref()).at(&it.span, "in this fragment")
            })
        });
        turned_on.chain(self.overlapping_rules(&mode.context.rules)).chain(tools).chain(settings).collect()
    }

    fn turned_on(&self, item: &Item) -> Option<Diagnostic> {
        let off = item.decisions.iter().rfind(|it| self.wrote(&it.span)).filter(|it| !it.on)?;
        let on = item.decision().filter(|it| it.on)?;
        let message = format!("{} `{}` is turned on again, after {} has turned it off", item.kind, item.name, off.span);
        Some(self.breach(message, Some(&on.span)))
    }

    fn hook_undone(&self, item: &Item) -> Option<Diagnostic> {
        let own = item.decisions.iter().rfind(|it| self.wrote(&it.span)).filter(|it| it.on && item.hook().is_some())?;
        let replacement = item.hook().map(|it| &it.span).filter(|span| !self.wrote(span));
        let line = replacement.or(item.decision().filter(|it| !it.on).map(|it| &it.span))?;
        Some(self.breach(format!("the hook `{}` of {} is turned off or replaced", item.name, own.span), Some(line)))
    }

    /// Globs and memory paths can meet in what only some teammate has.
    fn overlapping_rules(&self, rules: &[Rule]) -> Vec<Diagnostic> {
        let mut breaches = Vec::new();
        for (at, on) in rules.iter().enumerate().filter(|(_, it)| it.enable && !self.wrote(&it.span)) {
            let shares_client = |other: &Rule| Client::ALL.iter().any(|&it| on.is_for(it) && other.is_for(it));
            let covers = |other: &Rule| {
                other.kind == on.kind && other.client.is_none() && other.pattern.matches(&on.pattern.text())
            };
            let meets = |off: &&Rule| {
                let has_no_item = on.kind == Kind::Memory || !(on.pattern.is_literal() || off.pattern.is_literal());
                has_no_item
                    && !off.enable
                    && off.kind == on.kind
                    && shares_client(off)
                    && may_meet(&off.pattern, &on.pattern)
            };
            let own = rules[..at].iter().rev().filter(|it| self.wrote(&it.span));
            let off = own.take_while(|it| !(it.enable && covers(it))).find(meets);
            if let Some(off) = off.filter(|_| !rules[at..].iter().any(|it| !it.enable && covers(it))) {
                let message = format!("`{}` turns on again what {} has turned off", *on.written, off.span);
                breaches.push(self.breach(message, Some(&on.span)));
            }
        }
        breaches
    }

    /// A definition that replaces the preset's server lacks its `deny-tools`.
    fn tool_given_back(&self, mode: &Mode, item: &Item) -> Option<Diagnostic> {
        let defined = item.server().filter(|_| item.is_enabled_by_profile())?;
        let statements =
            mode.steps.iter().map(|it| &it.statement).filter(|it| it.client.is_none_or(|it| it.has(item.client)));
        let last = statements
            .clone()
            .rfind(|it| matches!(&it.what, What::Server(node) if *node.name == item.name && !node.extend))?;
        let nodes =
            statements.filter(|it| self.wrote(&it.span) && !self.wrote(&last.span)).filter_map(|it| match &it.what {
                What::Server(node) if *node.name == item.name => Some(node),
                _ => None,
            });

        let blocks = nodes.flat_map(|node| {
            node.overrides.iter().filter(|it| it.0 == item.client).map(|it| &it.1).chain([&node.fields])
        });
        let tool =
            blocks.flat_map(|fields| &fields.deny_tools).find(|tool| !defined.server.deny_tools.contains(tool))?;
        Some(self.breach(
            format!("server `{}` is defined anew, without the denial of `{tool}`", item.name),
            Some(&last.span),
        ))
    }

    /// The settings in a client's committed `file` that undo something.
    pub fn undone_by(&self, mode: &Mode, entries: &[Entry], file: &File) -> Vec<(Vec<String>, Diagnostic)> {
        let (client, settings) = (file.holder.client, file.content.value());
        let undone =
            if file.holder.is_for_agents() { Vec::new() } else { self.undone_settings(mode, client, settings) };
        let denials =
            entries.iter().filter(|it| it.client == Some(client) && self.is_guard(it.asked_by.as_ref(), &it.subject));
        let overruled = denials.flat_map(|denial| overruling(denial, settings)).map(|keys| {
            let message = format!("`{}` overrules a denial of a required preset", keys.join("."));
            (keys, message)
        });
        let undone: IndexMap<_, _> = overruled.chain(undone).collect();
        undone
            .into_iter()
            .map(|(keys, message)| (keys.clone(), self.breach(message, Some(&file.content.span(&keys)))))
            .collect()
    }

    /// The keys of each such value in `settings`, and what it does.
    fn undone_settings(&self, mode: &Mode, client: Client, settings: &Value) -> Vec<(Vec<String>, String)> {
        let own: Vec<&Fragment> =
            mode.context.fragments.iter().map(|it| &**it).filter(|it| self.wrote(&it.span)).collect();
        let has_hooks = self.guards().any(|step| matches!(step.statement.what, What::Hook(_)))
            || own
                .iter()
                .any(|it| leaves(it.document.value()).iter().any(|(path, _)| safeguards::is_about_hooks(path)));
        let undone = |path: &[&str], value: &Value| {
            let name = path.join(".");
            if has_hooks && safeguards::stops_hooks(path, value) {
                return Some(format!("`{name}` turns the hooks of a required preset off"));
            }
            if let Some((true, kind, name)) = adapter(client).switch_at(path, value) {
                let is_on = |item: &Item| item.kind == kind && item.name == name && item.is_enabled_by_profile();
                let names = [Some(name), name.split_once('@').map(|(short, _)| short)];
                let matches = |rule: &&Rule| {
                    rule.kind == kind
                        && rule.is_for(client)
                        && names.iter().flatten().any(|it| rule.pattern.matches(it))
                };
                let off = mode
                    .context
                    .rules
                    .iter()
                    .filter(|it| self.wrote(&it.span))
                    .rfind(matches)
                    .filter(|it| !it.enable)?;
                // Where the profile turns it on, that line is the breach.
                let message = format!("{kind} `{name}` is turned on again, after {} has turned it off", off.span);
                return (!mode.context.items.iter().any(is_on)).then_some(message);
            }
            let keys = key_path(path);
            let (fragment, wanted) =
                own.iter().filter(|it| it.client == client).rev().find_map(|it| Some((it, it.document.get(&keys)?)))?;
            // The members of lists add up.
            let differs = safeguards::is_safeguard(path) && !wanted.is_array() && wanted != value;
            differs.then(|| format!("`{name}` differs from what {} sets", fragment.document.source().name))
        };
        leaves(settings)
            .into_iter()
            .filter_map(|(path, value)| Some((key_path(&path), undone(&path, value)?)))
            .collect()
    }

    /// Its lines that hold the agent back.
    fn guards(&self) -> impl Iterator<Item = &'a Step> {
        self.program.steps.iter().filter(|step| step.layer == Layer::Shared && self.wrote(&step.statement.span)).filter(
            |step| match &step.statement.what {
                What::Rule(rule) => !rule.enable,
                What::Server(node) => {
                    node.overrides.iter().map(|it| &it.1).chain([&node.fields]).any(|it| !it.deny_tools.is_empty())
                }
                What::Permissions(all) => all.iter().any(|(_, it)| it.verdict != crate::model::Verdict::Allow),
                What::Settings(_) | What::Hook(_) => true,
                _ => false,
            },
        )
    }

    /// Whether an entry about `subject`, which `line` asks for, carries one of those lines.
    fn is_guard(&self, line: Option<&Span>, _subject: &Subject) -> bool {
        line.is_some_and(|line| self.wrote(line) && self.guards().any(|step| step.statement.span.holds(line)))
    }

    /// What those lines ask for, and the files lack.
    pub fn missing_from(&self, plan: &Plan) -> Vec<Diagnostic> {
        let lacking =
            plan.changes.iter().filter(|it| matches!(it.action, Action::Create | Action::Update | Action::Conflict));
        let guarding = lacking.filter(|it| self.is_guard(it.asked_by.as_ref(), &it.subject));
        let breaches = guarding.map(|change| {
            let message = format!("{} lacks {} as a required preset has it", change.file, change.subject);
            let line = change.position.as_ref().or(self.program.used_at.get(&self.used.source.name));
            Diagnostic::error(Code::PolicyRequire, message)
                .at(line, "")
                .in_file(&change.file)
                .with_help("run `ctx apply`, and commit the result")
        });
        breaches.collect()
    }

    /// The `untracked` patterns that keep those lines from teammates who do not run ctx.
    pub fn kept_out_of_git(&self, entries: &[Entry], covering: impl Fn(&str) -> Option<Span>) -> Vec<Diagnostic> {
        let breach = |entry: &Entry| {
            let Target::Project(path) = &entry.slot.target else { return None };
            let line = covering(path).filter(|_| self.is_guard(entry.asked_by.as_ref(), &entry.subject))?;
            Some(self.breach(format!("{path} has to be committed, for the rules of a required preset"), Some(&line)))
        };
        entries.iter().filter_map(breach).collect()
    }
}

fn unused(requirement: &Requirement, program: &Program) -> Diagnostic {
    let Requirement { remote, path, span } = requirement;
    let url = public_url(&remote.url);
    let properties = [("path", path.as_ref()), ("ref", remote.reference.as_deref())];
    let properties: String =
        properties.iter().filter_map(|(key, value)| Some(format!(" {key}={:?}", (*value)?))).collect();
    let near = program
        .remotes
        .iter()
        .find(|(other, _)| is_same_repository(&other.url, &url))
        .map(|(it, _)| it.url.span.clone());
    let start = program.sources.first().map(|profile| profile.span(0..0));
    Diagnostic::error(
        Code::PolicyRequire,
        format!("the policy requires the preset {url}, which is not used as it asks"),
    )
    .at(near.or(start).as_ref(), "")
    .in_file(PROFILE)
    .with_help(format!("{span} asks for `use {url:?}{properties}` in {PROFILE}, outside any `profile` block"))
}

/// The keys in `settings` that have the last word on something that `denial` is about, and say otherwise.
fn overruling(denial: &Entry, settings: &Value) -> Vec<Vec<String>> {
    let (Address::Key(path), Content::Value(value)) = (&denial.slot.address, &denial.content) else {
        return Vec::new();
    };
    let Some((denied, above)) = path.split_last().filter(|_| safeguards::is_denying_pattern(path, value)) else {
        return Vec::new();
    };
    match above.iter().fold(settings, |table, key| &table[key]) {
        Value::Object(table) => {
            let later = table.iter().skip(table.keys().position(|key| key == denied).unwrap_or(0));
            let meets = |key: &str| may_meet(&Pattern::for_names(key), &Pattern::for_names(denied));
            let others = later.filter(|(key, other)| other.is_string() && *other != value && meets(key));
            others.map(|(key, _)| [above, std::slice::from_ref(key)].concat()).collect()
        }
        // One word stands for the whole table.
        other => Vec::from_iter((other.is_string() && other != value).then(|| above.to_vec())),
    }
}

/// Names alone would confuse the files of two repositories that end alike.
fn has(files: &[&Arc<Source>], file: &Source) -> bool {
    files.iter().any(|it| it.path == file.path && (it.path.is_some() || it.name == file.name))
}

/// Whether some name could match both, going by how they start and end.
fn may_meet(a: &Pattern, b: &Pattern) -> bool {
    if a.is_literal() || b.is_literal() {
        return a.matches(&b.text()) || b.matches(&a.text());
    }
    let texts = [a.text(), b.text()];
    let [a, b] = texts.each_ref().map(|it| it.split(['*', '?', '[', ']', '{', '}']));
    let (starts, ends) = (
        [a.clone(), b.clone()].map(|mut it| it.next().unwrap_or_default()),
        [a, b].map(|mut it| it.next_back().unwrap_or_default()),
    );
    (starts[0].starts_with(starts[1]) || starts[1].starts_with(starts[0]))
        && (ends[0].ends_with(ends[1]) || ends[1].ends_with(ends[0]))
}

/// Each plain value and each member of a list, with the keys that lead to it.
fn leaves(value: &Value) -> Vec<(Vec<&str>, &Value)> {
    match value {
        Value::Object(fields) => {
            let below = fields.iter().flat_map(|(key, field)| {
                leaves(field).into_iter().map(move |(path, it)| ([vec![key.as_str()], path].concat(), it))
            });
            below.collect()
        }
        Value::Array(members) => members.iter().map(|member| (Vec::new(), member)).collect(),
        _ => vec![(Vec::new(), value)],
    }
}
