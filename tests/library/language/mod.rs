//! The profile language, from text to `Profile`.

mod corpus;
pub mod generate;
mod meaning;
mod reference;
mod syntax;

use ctx::model::{Diagnostics, Source};
use ctx::profile::{self, Inputs, Profile, Role, ServerNode, What};

pub fn parse_as(role: Role, inputs: &Inputs, text: &str) -> (Profile, Diagnostics) {
    let name = match role {
        Role::Project | Role::Global => "ctx.kdl",
        Role::Local => "ctx.local.kdl",
        Role::Preset => "preset.kdl",
    };
    let mut diagnostics = Diagnostics::default();
    (profile::parse(&Source::new(name, None, text), role, inputs, &mut diagnostics), diagnostics)
}

/// Read as a personal file, which needs no `version`.
pub fn valid(text: &str) -> Profile {
    let (profile, diagnostics) = parse_as(Role::Local, &Inputs::default(), text);
    assert!(diagnostics.is_empty(), "{text}\n{diagnostics:#?}");
    profile
}

pub fn codes(text: &str) -> Vec<&'static str> {
    parse_as(Role::Local, &Inputs::default(), text).1.iter().map(|problem| problem.code.as_str()).collect()
}

pub fn first_server(profile: &Profile) -> &ServerNode {
    match &profile.statements[0].what {
        What::Server(server) => server,
        other => panic!("not a server: {other:?}"),
    }
}
