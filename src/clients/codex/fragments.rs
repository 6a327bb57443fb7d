//! `settings` fragments for Codex.

use indexmap::IndexSet;
use serde_json::Value;

use super::{config, instructions, protections, validity};
use crate::clients::{Render, fragment};
use crate::model::{Client, Code, Content, Diagnostic, secrets};
use crate::sources::Fragment;

pub fn add(render: &mut Render, fragment: &Fragment) {
    let target = config::file(render);
    if fragment.document.source().path.as_ref() == Some(&render.view.project.locate(&target)) {
        return;
    }
    judge(render, fragment);
    let objection = if render.is_global() { has_words } else { objection_in_project };
    // What the user writes for the global profile is the user's own setting.
    let is_users = render.is_global() && fragment.in_repository;
    let mut held = IndexSet::new();
    for entry in fragment::entries(render, fragment, &target, objection) {
        let (Content::Value(value), path) = (&entry.content, entry.slot.address.path()) else { continue };
        let is_held = !is_users && protections::could_loosen(path, value);
        // The key of a rule is a path or a host, and says nothing of its value.
        let is_rule = is_held && value.as_str().is_some_and(|word| word.chars().all(|c| c.is_ascii_lowercase()));
        if !is_rule && path.last().zip(value.as_str()).is_some_and(|(key, value)| secrets::is_credential(key, value)) {
            config::set_secret(render, entry, None);
        } else if is_held {
            held.insert(format!("`{}`", path[0]));
            config::insert(render.out.held.entry(Client::Codex).or_default(), entry);
        } else {
            config::set(render, entry, None);
        }
    }
    if !held.is_empty() {
        let (keys, file) = (Vec::from_iter(held).join(", "), &fragment.document.source().name);
        let note = Diagnostic::note(Code::LauncherOnly, format!("only `ctx run codex` applies {keys} of {file}"));
        let help = "in a file it would replace a person's stricter setting, so `ctx run codex` joins the two";
        render.out.diagnostics.push(note.at(&fragment.span, "not written").with_help(help));
    }
}

fn judge(render: &mut Render, Fragment { document, span, .. }: &Fragment) {
    let place = |problem: Diagnostic, path: &[String]| {
        problem.at(document.span(path).as_ref(), "set here").at(span, "in this fragment")
    };
    for (path, help) in validity::faults(document.value()) {
        let message = format!("Codex would refuse to start, because of `{}`", path.join("."));
        render.out.diagnostics.push(place(Diagnostic::error(Code::RefusedSetting, message), &path).with_help(help));
    }
    let keys = document.value().as_object().into_iter().flat_map(|table| table.keys());
    for key in keys.filter(|key| !validity::is_setting(key) && *key != "$schema") {
        let problem =
            Diagnostic::warning(Code::UnknownSetting, format!("Codex ignores `{key}`, which it does not know"));
        render.out.diagnostics.push(place(problem, std::slice::from_ref(key)).with_help("check its spelling"));
    }
}

fn has_words(path: &[String], _: &Value) -> Option<(&'static str, &'static str)> {
    let help = match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["mcp_servers", ..] => "write `server NAME { … }` instead, with `extra` for other keys",
        [instructions::KEY] => "write `memory PATH` instead",
        ["plugins", _, "enabled"] => "write `enable plugin NAME` or `disable plugin NAME` instead",
        ["skills", "config"] => "write `disable skill NAME` instead",
        _ => return None,
    };
    Some((fragment::HAS_WORDS, help))
}

fn objection_in_project(path: &[String], value: &Value) -> Option<(&'static str, &'static str)> {
    const USER_ONLY: &str = "model_provider model_providers profile profiles notify otel openai_base_url \
        chatgpt_base_url apps_mcp_product_sku responses_api_metadata experimental_realtime_ws_base_url \
        experimental_realtime_webrtc_call_base_url projects";
    let ignored = USER_ONLY.split(' ').any(|key| path[0] == key) || path == ["features", "respect_system_proxy"];
    let dead = ("is ignored by Codex in a project's config", "set it in the global profile, or in Codex's own config");
    has_words(path, value).or(ignored.then_some(dead))
}
