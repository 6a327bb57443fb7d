//! What a client's own settings forbid, in no client's format: servers that must not start, and tools that are
//! denied or need the user's word. The client cannot hold these against a server that it reaches through ctx.

use super::{GATEWAY, Origin, Place, Switch, Transport};

/// The gateway's tool that calls any other.
pub const GATEWAY_CALL: &str = "call";

#[derive(Clone, Debug, Default)]
pub struct Restrictions {
    pub bans: Vec<Ban>,
    pub tools: Vec<ToolRule>,
}

#[derive(Clone, Debug)]
pub struct Ban {
    /// The setting. A reversible one is a person's no to a name, which a definition in another file gets past.
    pub switch: Switch,
    pub servers: Vec<Identity>,
    /// It bans every server but `servers`.
    pub is_allow_list: bool,
    pub spares: &'static [Origin],
}

/// How a list names a server.
#[derive(Clone, Debug)]
pub struct Identity {
    pub name: Option<String>,
    pub endpoint: Endpoint,
}

#[derive(Clone, Debug)]
pub enum Endpoint {
    Any,
    /// A command line that starts with these words.
    Program(Vec<TextMatch>),
    Command(Vec<TextMatch>),
    Url(TextMatch),
}

#[derive(Clone, Debug)]
pub enum TextMatch {
    Exact(String),
    Prefix(String),
    Regex(String),
    /// A URL with wildcards, none of which reaches from the host into the path.
    Url(String),
}

#[derive(Clone, Debug)]
pub struct ToolRule {
    pub effect: Effect,
    pub tools: Tools,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Deny,
    Ask,
}

#[derive(Clone, Debug)]
pub enum Tools {
    /// Those whose [`tool_name`] fits this pattern, in which `*` stands for anything.
    Like(String),
    Named {
        server: String,
        tool: String,
    },
    AllBut {
        server: String,
        tools: Vec<String>,
    },
}

impl Restrictions {
    /// Drops those at the places that `is_own` takes.
    pub fn without(mut self, is_own: impl Fn(&Place) -> bool) -> Self {
        self.bans.retain(|ban| !is_own(&ban.switch.place));
        self.tools.retain(|rule| !is_own(&rule.place));
        self
    }

    /// A toolbox has no `transport`. It is part of the gateway, so no allow-list has to name it.
    pub fn bans_on(&self, name: &str, transport: Option<&Transport>, origin: Origin) -> impl Iterator<Item = &Ban> {
        self.bans.iter().filter(move |ban| {
            let is_listed = ban.servers.iter().any(|it| it.matches(name, transport));
            !ban.spares.contains(&origin)
                && if ban.is_allow_list { transport.is_some() && !is_listed } else { is_listed }
        })
    }

    /// The setting that leaves the gateway nothing of this server to serve.
    pub fn against_serving(&self, name: &str, transport: Option<&Transport>) -> Option<&Place> {
        let ban = self.bans_on(name, transport, Origin::Project).next().map(|ban| &ban.switch.place);
        let mut denials = self.tools.iter().filter(|rule| rule.effect == Effect::Deny);
        ban.or_else(|| Some(&denials.find(|rule| rule.tools.are_all_of(name))?.place))
    }

    /// The rules that may hold for some tool of this server behind the gateway.
    pub fn on_tools_of(&self, server: &str) -> impl Iterator<Item = &ToolRule> {
        self.tools.iter().filter(move |rule| rule.tools.may_be_of(server))
    }

    /// The rule that the gateway has to enforce on a call, which came under the tool's own name if it `is_direct`.
    pub fn on_call(&self, server: &str, tool: &str, is_direct: bool) -> Option<&ToolRule> {
        let served = format!("{server}__{tool}");
        // A list of the gateway's own tools says nothing of those behind it.
        let holds = |tools: &Tools| {
            tools.include(server, tool) || (!matches!(tools, Tools::AllBut { .. }) && tools.include(GATEWAY, &served))
        };
        let with = |effect| self.tools.iter().filter(move |rule| rule.effect == effect);
        let called = if is_direct { &served } else { GATEWAY_CALL };
        let client_has_asked = with(Effect::Ask).any(|rule| rule.tools.include(GATEWAY, called));
        with(Effect::Deny).chain(with(Effect::Ask).filter(|_| !client_has_asked)).find(|rule| holds(&rule.tools))
    }
}

impl ToolRule {
    pub fn denies(&self, server: &str, tool: &str) -> bool {
        self.effect == Effect::Deny && self.tools.include(server, tool)
    }
}

impl Ban {
    pub fn of(switch: Switch, server: Identity) -> Self {
        Self { switch, servers: vec![server], is_allow_list: false, spares: &[] }
    }

    pub fn of_all_but(switch: Switch, servers: Vec<Identity>, spares: &'static [Origin]) -> Self {
        Self { switch: Switch { on: false, reversible: false, ..switch }, servers, is_allow_list: true, spares }
    }
}

impl Identity {
    pub fn named(name: &str) -> Self {
        Self { name: Some(name.to_owned()), endpoint: Endpoint::Any }
    }

    pub fn matches(&self, name: &str, transport: Option<&Transport>) -> bool {
        let starts_with = |words: &[TextMatch], program, args: &[String]| {
            words.len() <= 1 + args.len()
                && words.iter().zip([program].into_iter().chain(args)).all(|(word, text)| word.matches(text))
        };
        self.name.as_ref().is_none_or(|it| it == name)
            && match (&self.endpoint, transport) {
                (Endpoint::Any, _) => true,
                (Endpoint::Program(words), Some(Transport::Stdio { program, args })) => {
                    starts_with(words, program, args)
                }
                (Endpoint::Command(words), Some(Transport::Stdio { program, args })) => {
                    words.len() > args.len() && starts_with(words, program, args)
                }
                (Endpoint::Url(pattern), Some(Transport::Http { url } | Transport::Sse { url })) => {
                    pattern.matches(url)
                }
                _ => false,
            }
    }
}

impl TextMatch {
    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(whole) => text == whole,
            Self::Prefix(start) => text.starts_with(start),
            Self::Regex(expression) => (regex::bytes::RegexBuilder::new(&format!("^(?:{expression})$")).unicode(false))
                .build()
                .is_ok_and(|regex| regex.is_match(text.as_bytes())),
            Self::Url(pattern) => {
                let ((host_pattern, path_pattern), (host, path)) = (split_url(pattern), split_url(text));
                let path = if path.is_empty() { "/" } else { path };
                fits(&host_pattern, &host) && (path_pattern.is_empty() || fits(path_pattern, path))
            }
        }
    }
}

/// The scheme and host in lower case, and what follows them.
fn split_url(url: &str) -> (String, &str) {
    let host = url.find("://").map_or(0, |at| at + "://".len());
    let (start, rest) = url.split_at(url[host..].find(['/', '?', '#']).map_or(url.len(), |at| host + at));
    (start.to_lowercase(), rest)
}

impl Tools {
    fn include(&self, of: &str, name: &str) -> bool {
        match self {
            Self::Like(pattern) => fits(pattern, &tool_name(of, name)),
            Self::Named { server, tool } => server == of && tool == name,
            Self::AllBut { server, tools } => server == of && !tools.iter().any(|tool| tool == name),
        }
    }

    fn are_all_of(&self, of: &str) -> bool {
        match self {
            Self::Like(pattern) => pattern.ends_with('*') && prefixes(of).iter().any(|prefix| fits(pattern, prefix)),
            Self::Named { .. } => false,
            Self::AllBut { server, tools } => server == of && tools.is_empty(),
        }
    }

    fn may_be_of(&self, of: &str) -> bool {
        match self {
            Self::Like(pattern) => prefixes(of).iter().any(|prefix| {
                pattern.starts_with(prefix) || pattern.split_once('*').is_some_and(|(head, _)| prefix.starts_with(head))
            }),
            Self::Named { server, tool } => server == of || (server == GATEWAY && tool.starts_with(&format!("{of}__"))),
            Self::AllBut { server, .. } => server == of,
        }
    }
}

/// What a model calls a server's tool.
pub fn tool_name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '*', "_")
}

/// How the names of a server's tools start: by themselves, and behind the gateway.
fn prefixes(server: &str) -> [String; 2] {
    [tool_name(server, ""), tool_name(GATEWAY, &format!("{server}__"))]
}

/// Whether `text` is `pattern`, with anything in place of each `*`.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}
