//! The flags of `ctx run copilot`.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::settings::SERVERS_OFF;
use super::surfaces::LOCAL_SETTINGS;
use crate::clients::claude::SERVER_SHAPE;
use crate::clients::{Invocation, Launch};
use crate::context::Item;
use crate::model::{Blob, Client, Kind, Write};

/// The keys of [`Launch::overrides`] that list servers, each named after its flag.
pub const ENABLE: &str = "--enable-mcp-server";
pub const DISABLE: &str = "--disable-mcp-server";

pub fn invocation(Launch { project, overrides, unwritten, .. }: Launch) -> Invocation {
    let named =
        |flag| overrides.get(flag).and_then(Value::as_object).into_iter().flatten().map(move |(name, _)| (flag, name));
    let mut switches: IndexSet<_> = named(ENABLE).chain(named(DISABLE)).collect();
    let mut run = Invocation::default();
    if let Some(write) = unwritten.writes.iter().find(|it| it.target == LOCAL_SETTINGS.target(project, "")) {
        let is_server =
            |item: &&Item| item.client == Client::Copilot && item.kind == Kind::Server && !item.is_behind_gateway();
        let changing =
            unwritten.context.listed().filter(is_server).filter(|item| item.found.is_some() && item.pending());
        switches.extend(changing.map(|item| (if item.wanted { ENABLE } else { DISABLE }, &item.key)));
        run.carries.extend(changes_only_servers(write).then(|| write.target.clone()));
    }
    run.args.extend(switches.into_iter().map(|(flag, name)| format!("{flag}={name}")));
    // Every user of the machine can read flags, and the model's commands would inherit variables. So it is a file.
    if let Some(servers) = overrides.get(SERVER_SHAPE.key()) {
        let blob = Blob::new(json!({ SERVER_SHAPE.key(): servers }).to_string());
        let path = project.machine.cache_dir().join("sessions").join(blob.digest().to_string()).join("servers.json");
        run.args.push(format!("--additional-mcp-config=@{}", path.display()));
        run.files.push((path, blob));
    }
    run
}

fn changes_only_servers(write: &Write) -> bool {
    let rest = |blob: &Option<Blob>| {
        let settings = blob.as_ref().and_then(|it| serde_json::from_slice(&it.bytes).ok());
        let mut settings: serde_json::Map<_, _> = settings.unwrap_or_default();
        settings.remove(SERVERS_OFF);
        settings
    };
    rest(&write.before) == rest(&write.after)
}
