//! What a client would not take of a fragment or of a server's `extra`.

use serde_json::Value;

use crate::clients::Render;
use crate::clients::shape::{self, Shapes};
use crate::context::DefinedServer;
use crate::model::{Code, Diagnostic, KeyPath};
use crate::sources::Fragment;

/// Each of the `faults` is an error, and each key that is not among the `known` a warning.
pub fn judge_fragment(render: &mut Render, fragment: &Fragment, faults: Vec<(KeyPath, String)>, known: &Shapes) {
    let (Fragment { document, span, .. }, client) = (fragment, render.client.title());
    let mut report = |problem: Diagnostic, path: &[String]| {
        render.out.diagnostics.push(problem.at(document.span(path).as_ref(), "set here").at(span, "in this fragment"))
    };
    for (path, help) in faults {
        let message = format!("{client} does not take this `{}`", path.join("."));
        report(Diagnostic::error(Code::RefusedSetting, message).with_help(help), &path);
    }
    for key in unknown_keys(document.value(), known) {
        let message = format!("{client} ignores `{key}`, which it does not know");
        let problem = Diagnostic::warning(Code::UnknownSetting, message).with_help("check its spelling");
        report(problem, std::slice::from_ref(key));
    }
}

/// The same for the `table` of a server.
pub fn judge_server(render: &mut Render, defined: &DefinedServer, table: &Value, shapes: &Shapes) {
    let (name, client) = (&defined.server.name, render.client);
    let faults = shape::faults(table, shapes).into_iter().map(|(path, help)| {
        let message = format!("{} does not take this `{}` of server `{name}`", client.title(), path.join("."));
        Diagnostic::error(Code::RefusedKey, message).with_help(help)
    });
    let unknown = unknown_keys(table, shapes).map(|key| {
        let message = format!("{} ignores `{key}` of server `{name}`", client.title());
        let help = "remove that `extra`, or move it into the `for` block of the client that knows it";
        Diagnostic::warning(Code::UnknownSetting, message).with_help(help)
    });
    render.out.diagnostics.extend(faults.chain(unknown).map(|problem| problem.at(&defined.span, "defined here")));
}

pub fn unknown_keys<'a>(table: &'a Value, known: &'a Shapes) -> impl Iterator<Item = &'a String> {
    table.as_object().into_iter().flat_map(|it| it.keys()).filter(|key| *key != "$schema" && !shape::knows(known, key))
}
