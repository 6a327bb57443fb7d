//! The hooks of each layer. Codex runs none that the user has not trusted.

use super::Session;
use crate::clients::codex::hooks::snake_case;
use crate::clients::finder::settle;
use crate::clients::hooks;
use crate::model::{Absence, Found, Origin};

pub fn find(session: &Session) -> Vec<Found> {
    let (finder, mut all) = (&session.finder, Vec::new());
    for layer in &session.layers {
        let own_file = finder.config(&layer.dir.join("hooks.json"), layer.origin);
        for config in layer.config.iter().chain(&own_file) {
            for found in hooks::find(finder, config, &["hooks"]) {
                let (event, position) = found.key.split_once(':').unwrap_or_default();
                let key = format!("{}:{}:{position}", config.path.display(), snake_case(event));
                let is_trusted = !session.setting(&["hooks", "state", &key, "trusted_hash"]).is_null();
                let waits = finder.is_personal() && layer.origin != Origin::Managed && !is_trusted;
                let absence =
                    layer.absence().or(waits.then(|| Absence::Skipped("you have not trusted it yet".to_owned())));
                let switches = session.flags(&["hooks", "state", &key, "enabled"]);
                let mut found = Found { key, absence, switches, ..found };
                settle(&mut found);
                all.push(found);
            }
        }
    }
    all
}
