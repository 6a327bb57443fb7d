//! Which `enable` and `disable` patterns match an item.

use foldhash::HashMap;

use super::Item;
use crate::files::{Pattern, Project, join, slashed};
use crate::model::{Client, Clients, GATEWAY, Kind, Span, Spanned};
use crate::presets::{Layer, Step};
use crate::profile::What;

/// One pattern of an `enable` or `disable`.
#[derive(Clone, Debug)]
pub struct Rule {
    pub enable: bool,
    pub kind: Kind,
    pub client: Option<Clients>,
    pub optional: bool,
    pub written: Spanned<String>,
    /// For memory, over absolute paths.
    pub pattern: Pattern,
    /// The whole node.
    pub span: Span,
    pub layer: Layer,
    /// The clients in which it matches something that exists.
    pub matches_in: Vec<Client>,
    /// Its step's place in the order.
    pub(super) step: usize,
}

impl Rule {
    pub fn all_in(project: &Project, steps: &[&Step]) -> Vec<Self> {
        let mut rules = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let What::Rule(node) = &step.statement.what else { continue };
            rules.extend(node.patterns.iter().map(|written| Self {
                enable: node.enable,
                kind: node.kind,
                client: step.statement.client,
                optional: node.optional,
                written: written.clone(),
                pattern: match node.kind {
                    Kind::Memory => from_start(project, written, Pattern::for_paths),
                    _ => Pattern::for_names(written),
                },
                span: step.statement.span.clone(),
                layer: step.layer.clone(),
                matches_in: Vec::new(),
                step: index,
            }));
        }
        rules
    }

    pub fn is_for(&self, client: Client) -> bool {
        self.client.is_none_or(|only| only.has(client))
    }
}

/// Calls `make` with the absolute folder at which a memory path starts, and the rest of that path.
fn from_start<T>(project: &Project, path: &str, make: fn(&str, &str) -> T) -> T {
    match path.strip_prefix("~/") {
        Some(rest) => make(&slashed(&project.machine.home), rest),
        None if std::path::Path::new(path).is_absolute() => make("", path),
        None => make(&slashed(&project.root), path),
    }
}

/// Looks names up, and globs by their literal start or end, so that many rules over many items stay quick.
pub(super) struct Index<'a> {
    project: &'a Project,
    literals: HashMap<String, Vec<usize>>,
    starts: HashMap<String, Vec<usize>>,
    /// Of the globs that start with a wildcard.
    ends: HashMap<String, Vec<usize>>,
}

impl<'a> Index<'a> {
    pub fn new(project: &'a Project, rules: &[Rule]) -> Self {
        let mut index =
            Self { project, literals: HashMap::default(), starts: HashMap::default(), ends: HashMap::default() };
        for (number, rule) in rules.iter().enumerate() {
            if rule.pattern.is_literal() {
                index.literals.entry(rule.pattern.text()).or_default().push(number);
            } else {
                let (start, end) = rule.pattern.literal_ends();
                let (globs, key) = if start.is_empty() { (&mut index.ends, end) } else { (&mut index.starts, start) };
                globs.entry(key).or_default().push(number);
            }
        }
        index
    }

    /// The numbers of the rules that match, in order.
    pub fn matching(&self, rules: &[Rule], item: &Item) -> Vec<usize> {
        if rules.is_empty() {
            return Vec::new();
        }
        let in_full = |name: &String| match item.kind {
            Kind::Memory => from_start(self.project, name, join),
            _ => name.clone(),
        };
        let whole: Vec<_> = [&item.name].into_iter().chain(&item.aliases).map(in_full).collect();
        let short = match item.kind {
            Kind::Plugin => item.name.split_once('@').map(|(short, _)| short),
            Kind::Memory if item.key.contains(['/', '\\']) => None,
            _ => Some(item.key.as_str()).filter(|key| *key != whole[0]),
        };
        let names = || whole.iter().map(String::as_str).chain(short);
        let literals = names().filter_map(|name| self.literals.get(name)).flatten();
        // The gateway and `/ctx`.
        let is_reserved = matches!(item.kind, Kind::Server | Kind::Skill) && item.name == GATEWAY;
        let fits = |number: &&usize| rules[**number].kind == item.kind && rules[**number].is_for(item.client);
        let has_globs = !is_reserved && self.starts.len() + self.ends.len() > 0;
        let cuts =
            names().filter(|_| has_globs).flat_map(|name| (0..=name.len()).filter_map(|at| name.split_at_checked(at)));
        let globs =
            cuts.flat_map(|(start, end)| [self.starts.get(start), self.ends.get(end)]).flatten().flatten().filter(fits);
        let globs = globs.filter(|&&number| names().any(|name| rules[number].pattern.matches(name)));
        let mut numbers: Vec<_> = literals.filter(fits).chain(globs).copied().collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}
