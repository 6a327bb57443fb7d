//! `memory`, `agents`, `skills` and `commands` nodes for the files that the clients read in place.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::node::{Node, Role, Section};
use super::overlap;
use super::{Adopter, Notes};
use crate::document::kdl::quote;
use crate::files::{Project, join, slashed};
use crate::model::{Absence, Address, Client, Found, Kind};
use crate::profile::SourceKind;
use crate::sources::MEMORY_COPIES;
use crate::sources::SKILL_FILE;

/// The items of one client that one pattern can name.
struct Group<'a> {
    client: Client,
    kind: SourceKind,
    /// Nothing for a lone file, and where the folder holds more than these.
    glob: Option<String>,
    members: Vec<Member<'a>>,
}

struct Member<'a> {
    found: &'a Found,
    path: String,
}

/// How an item stands with the other client.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It reads the very same file.
    Common,
    /// It is to get a copy.
    Offered,
    /// It has its own, or is not to have it.
    Apart,
}

pub fn nodes(adopter: &Adopter, notes: &mut Notes) -> Vec<Node> {
    let mut nodes = Vec::new();
    let mut named = HashSet::default();
    let mut groups = groups(adopter, notes);
    // Files before links to them, so that a common pattern names the files.
    groups.sort_by_key(|it| (it.kind as u8, it.members.iter().any(|member| member.found.link_target.is_some())));
    for group in &groups {
        let key = |member: &Member| (group.client, member.found.real_path().map(Path::to_owned));
        if group.members.iter().all(|member| named.contains(&key(member))) {
            continue;
        }
        let other = adopter.other_than(group.client);
        let Some(other) = other.filter(|_| group.kind != SourceKind::Commands) else {
            nodes.extend(group.nodes(None));
            continue;
        };
        let standings = group.standings(adopter, other, notes);
        if standings.iter().all(|&standing| standing == Standing::Common) {
            named.extend(group.members.iter().map(|member| (other, key(member).1)));
            nodes.extend(group.nodes(None));
        } else {
            nodes.extend(group.between_clients(other, &standings));
        }
    }
    nodes
}

/// An item, and the file that defines it.
type Defined<'a> = (&'a Found, &'a Path);

fn groups<'a>(adopter: &'a Adopter, notes: &mut Notes) -> Vec<Group<'a>> {
    let mut folders: IndexMap<_, Vec<Defined>> = IndexMap::new();
    for &client in adopter.clients {
        let items = [Kind::Memory, Kind::Agent, Kind::Skill].map(|kind| adopter.survey.of_kind(client, kind));
        for found in items.into_iter().flatten().filter(|found| found.parent.is_none()) {
            match &found.place {
                Some(place) if place.address == Address::File => {
                    let (kind, folder) = home_of(found.kind, &place.file);
                    folders.entry((client, kind, folder)).or_default().push((found, &place.file));
                }
                _ if (adopter.is_new)(found) => notes.leave(found.label(), "declared inside Codex's config.toml"),
                _ => {}
            }
        }
    }
    folders.into_iter().map(|(home, files)| Group::new(adopter, home, files, notes)).collect()
}

/// `path` as a profile names it. A linked folder of the repository goes by its real name.
fn written_path(project: &Project, path: &Path) -> String {
    let is_inside = |real: &PathBuf| real.starts_with(&project.root) && !project.global && real.is_dir();
    project.display(&dunce::canonicalize(path).ok().filter(is_inside).unwrap_or_else(|| path.to_owned()))
}

/// The kind of node for `file`, and the client's folder that holds it, or else the file itself.
fn home_of(kind: Kind, file: &Path) -> (SourceKind, &Path) {
    let names: &[_] = match kind {
        Kind::Memory => &[("rules", SourceKind::Memory)],
        Kind::Agent => &[("agents", SourceKind::Agents)],
        _ => &[("skills", SourceKind::Skills), ("commands", SourceKind::Commands)],
    };
    let holders =
        || file.ancestors().skip(1).filter_map(|it| Some((names.iter().find(|(name, _)| it.ends_with(name))?.1, it)));
    let is_clients = |folder: &Path| {
        folder.parent().is_some_and(|parent| [".claude", ".codex", ".agents"].iter().any(|it| parent.ends_with(it)))
    };
    let nearest = || holders().next().filter(|_| kind != Kind::Memory);
    holders().find(|(_, folder)| is_clients(folder)).or_else(nearest).unwrap_or((names[0].1, file))
}

fn glob(client: Client, kind: SourceKind, folder: &str, members: &[Member]) -> String {
    let is_nested = members.iter().any(|member| member.path[folder.len()..].matches('/').count() > 1);
    let files = match (kind, client) {
        (SourceKind::Skills, _) if is_nested => SKILL_FILE,
        (SourceKind::Skills, _) => "*",
        (SourceKind::Agents, Client::Codex) => "*.toml",
        _ => "*.md",
    };
    format!("{folder}/{}{files}", if is_nested { "**/" } else { "" })
}

impl<'a> Group<'a> {
    fn new(
        adopter: &Adopter,
        (client, kind, folder): (Client, SourceKind, &Path),
        mut files: Vec<Defined<'a>>,
        notes: &mut Notes,
    ) -> Self {
        // A glob passes over these three as well.
        let is_readme = |file: &Path| file.file_name().is_some_and(|name| name.eq_ignore_ascii_case("README.md"));
        files.retain(|(_, file)| match kind {
            SourceKind::Memory => !slashed(file).contains(MEMORY_COPIES),
            _ => !is_readme(file),
        });
        let private = files.extract_if(.., |(_, file)| adopter.survey.is_private(file));
        for (found, _) in private.filter(|(found, _)| (adopter.is_new)(found)) {
            notes.leave(found.label(), "git ignores it, so teammates lack it; name it in ctx.local.kdl");
        }
        let start = written_path(adopter.survey.project, folder);
        let member = |&(found, file): &Defined<'a>| {
            let named = if kind == SourceKind::Skills { file.parent().unwrap_or(file) } else { file };
            Member { found, path: join(&start, &slashed(named.strip_prefix(folder).unwrap_or(named))) }
        };
        let members: Vec<_> = files.iter().filter(|(found, _)| (adopter.is_new)(found)).map(member).collect();
        // A wildcard matches neither a lone file nor a hidden one.
        let is_reached =
            |it: &Member| it.path.strip_prefix(&start).is_some_and(|it| !it.is_empty() && !it.contains("/."));
        let fits = members.len() == files.len() && members.iter().all(is_reached);
        Self { client, kind, glob: fits.then(|| glob(client, kind, &start, &members)), members }
    }

    fn standings(&self, adopter: &Adopter, other: Client, notes: &mut Notes) -> Vec<Standing> {
        let (survey, kind) = (adopter.survey, self.members[0].found.kind);
        let theirs: Vec<_> = survey.of_kind(other, kind).collect();
        let files: HashSet<_> = theirs.iter().filter_map(|found| found.real_path()).collect();
        let by_name: HashMap<_, _> = theirs.iter().flat_map(|&it| names(it).map(move |name| (name, it))).collect();
        // An `AGENTS.override.md` is there to keep it from Codex.
        let is_hidden = |it: &&Found| it.name == "AGENTS.md" && matches!(it.absence, Some(Absence::Shadowed(_)));
        let overridden: HashSet<_> =
            survey.items.iter().copied().filter(is_hidden).filter_map(Found::real_path).collect();
        let known = (adopter.share && kind == Kind::Memory).then(|| overlap::Known::of(survey, other));
        let mut standing = |found: &Found| {
            let is_among = |files: &HashSet<&Path>| found.real_path().is_some_and(|file| files.contains(file));
            if is_among(&files) {
                return Standing::Common;
            }
            if !adopter.share || is_among(&overridden) || found.switches.last().is_some_and(|switch| !switch.on) {
                return Standing::Apart;
            }
            if let Some(known) = &known {
                return if known.lacks(found, notes) { Standing::Offered } else { Standing::Apart };
            }
            let Some(namesake) = names(found).find_map(|name| by_name.get(&name)) else { return Standing::Offered };
            if !overlap::says_the_same(survey.project, found, namesake) {
                notes.rivals.insert(found.label());
            }
            Standing::Apart
        };
        self.members.iter().map(|member| standing(member.found)).collect()
    }

    fn is_native(&self) -> bool {
        (self.kind, self.client) == (SourceKind::Agents, Client::Codex)
    }

    /// The nodes where the profile has another client too.
    fn between_clients(&self, other: Client, standings: &[Standing]) -> Vec<Node> {
        let offered = self.members.iter().zip(standings).filter(|(_, standing)| **standing == Standing::Offered);
        let offer = |(member, _): (&Member, _)| Node {
            role: Role::Shares,
            loss: Some(member.found.label()),
            ..self.node(&member.path, Some(other))
        };
        let offers: Vec<_> = offered.map(offer).collect();
        let (own, role) = (self.nodes(Some(self.client)), if offers.is_empty() { Role::Keeps } else { Role::Shares });
        let for_all = |client, fallback| Node {
            role,
            fallback,
            ..self.node(self.glob.as_ref().unwrap_or(&self.members[0].path), client)
        };
        if standings.contains(&Standing::Apart) || (self.glob.is_none() && self.members.len() > 1) {
            [own, offers].concat()
        } else if self.is_native() {
            // An agent in TOML is translated only where a node names the client that gets it.
            [own, vec![for_all(Some(other), offers)]].concat()
        } else {
            vec![for_all(None, [own, offers].concat())]
        }
    }

    /// The glob, which gives way to a path for each member.
    fn nodes(&self, client: Option<Client>) -> Vec<Node> {
        let client = client.or(self.is_native().then_some(self.client));
        let single = |member: &Member| Node { loss: Some(member.found.label()), ..self.node(&member.path, client) };
        let fallback = self.members.iter().map(single).collect();
        match &self.glob {
            Some(glob) => vec![Node { fallback, loss: Some(format!("the glob {glob}")), ..self.node(glob, client) }],
            None => fallback,
        }
    }

    fn node(&self, pattern: &str, client: Option<Client>) -> Node {
        let section = match self.kind {
            SourceKind::Memory => Section::Memory,
            _ if self.is_native() && client != Some(self.client) => Section::Translations,
            _ => Section::Sources,
        };
        Node { word: Some(self.kind.to_string()), client, ..Node::new(section, quote(pattern)) }
    }
}

/// Its name, and that of the file or folder which a copy would take.
fn names(found: &Found) -> impl Iterator<Item = PathBuf> + use<> {
    let file = found.place.as_ref().map(|place| place.file.as_path()).filter(|file| file.ends_with(SKILL_FILE));
    let folder = file.and_then(|file| file.parent()?.file_name()).map(PathBuf::from);
    [PathBuf::from(&found.name)].into_iter().chain(folder)
}
