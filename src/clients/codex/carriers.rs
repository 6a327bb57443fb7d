//! Keeping servers' values out of the flags of `ctx run codex`, which every user of the machine can read.
//!
//! Codex forwards a variable only under its own name. So the `env` of a server without `wrap` stays in the flags: in
//! Codex's environment, a name such as `HTTPS_PROXY` would act on Codex too.

use serde_json::{Map, Value, json};

use super::protections::merge;
use super::servers::SHAPE;
use crate::clients::runtime;

/// Moves headers, and what a wrapper's entry carries, from `flags` to the variables that it returns.
pub fn take_values(flags: &mut Value) -> Vec<(String, String)> {
    let mut env = Vec::new();
    let servers = flags.get_mut(SHAPE.key()).and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut);
    for (number, server) in servers.enumerate() {
        for (header, value) in take(server, "http_headers", |_| true) {
            let variable = format!("CTX_RUN_{}", env.len() + 1);
            server["env_http_headers"][header] = json!(variable);
            env.push((variable, value));
        }
        for (carrier, value) in take(server, "env", runtime::is_carrier) {
            // All the servers' values now share one environment.
            let variable = format!("{carrier}_{number}");
            for word in server["args"].as_array_mut().into_iter().flatten() {
                *word = json!(runtime::with_carrier_renamed(word.as_str().unwrap_or_default(), &carrier, &variable));
            }
            server["env_vars"].as_array_mut().into_iter().for_each(|names| names.push(json!(variable)));
            env.push((variable, value));
        }
    }
    // The model's commands would inherit them.
    for (variable, _) in &env {
        merge(flags, &json!({ "shell_environment_policy": { "set": { variable: "" } } }));
    }
    env
}

/// Removes the fields of the table at `key` whose names it `takes`. Codex passes over an empty variable.
fn take(server: &mut Value, key: &str, takes: impl Fn(&str) -> bool) -> Vec<(String, String)> {
    let mut taken = Vec::new();
    server.get_mut(key).and_then(Value::as_object_mut).into_iter().for_each(|table| {
        table.retain(|name, value| {
            let value = value.as_str().filter(|value| takes(name) && !value.is_empty());
            taken.extend(value.map(|value| (name.clone(), value.to_owned())));
            value.is_none()
        });
    });
    taken
}
