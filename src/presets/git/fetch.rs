//! The two questions that ctx asks a remote. A ref is only ever compared with the remote's list: git never sees it.

use std::collections::BTreeMap;

use super::command::Git;
use crate::model::{Diagnostic, Result, nearest};

/// Whether `text` is a whole commit id, of SHA-1 or SHA-256.
pub fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && is_hex(text)
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// The commit, or the start of one, that `reference` or else the default branch stands for.
pub fn resolve(git: &Git, reference: Option<&str>) -> Result<String> {
    let name = reference.unwrap_or("HEAD");
    if is_commit(name) {
        return Ok(name.to_owned());
    }
    let listing = git.output(&["ls-remote", "--", git.url.with_credentials()], "")?;
    let listing = String::from_utf8_lossy(&listing);
    // A tag's own line comes before that of its commit, which so replaces it.
    let lines = listing.lines().filter_map(|line| line.split_once('\t')).filter(|(commit, _)| is_commit(commit));
    let refs: BTreeMap<_, _> = lines.map(|(commit, name)| (name.trim_end_matches("^{}"), commit)).collect();
    let found = ["", "refs/", "refs/tags/", "refs/heads/"].iter().find_map(|it| refs.get(&*format!("{it}{name}")));
    match found {
        Some(&commit) => Ok(commit.to_owned()),
        None if (7..64).contains(&name.len()) && is_hex(name) => Ok(name.to_owned()),
        None => Err(unknown_ref(git, reference, refs.into_keys())),
    }
}

fn unknown_ref<'a>(git: &Git, reference: Option<&str>, refs: impl Iterator<Item = &'a str>) -> Diagnostic {
    let names: Vec<_> =
        refs.filter_map(|it| it.strip_prefix("refs/tags/").or(it.strip_prefix("refs/heads/"))).collect();
    let help = match reference.and_then(|reference| nearest(reference, names.iter().copied())) {
        Some(close) => format!("did you mean `{close}`?"),
        None if names.is_empty() => "the repository is empty: push a commit to it".to_owned(),
        None => {
            format!("set `ref=` to a commit, or a branch or tag such as {}", names[..names.len().min(6)].join(", "))
        }
    };
    let what = reference.map_or("default branch".to_owned(), |name| format!("branch or tag `{}`", name.escape_debug()));
    Diagnostic::error("unknown_ref", format!("{} has no {what}", git.url)).with_help(help)
}

/// Fetches `commit`, which may be abbreviated, into git's empty folder, and gives its whole id.
pub fn download(git: &Git, commit: &str) -> Result<String> {
    let format = if commit.len() > 40 { "--object-format=sha256" } else { "--object-format=sha1" };
    git.output(&["init", "--quiet", "--bare", "--template=", format], "")?;
    // With `--keep`, even a small pack reports its progress, which shows that the connection lives.
    let fetch = ["fetch", "--progress", "--keep", "--no-tags"];
    let url = git.url.with_credentials();
    let shallow = || git.run(&[&fetch[..], &["--depth=1", "--", url, commit]].concat(), "");
    // Not every server hands out a single commit.
    if !is_commit(commit) || shallow()?.is_err() {
        let everything = ["--", url, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"];
        git.output(&[&fetch[..], &["--update-head-ok"], &everything].concat(), "")?;
    }
    let found = git.run(&["rev-parse", "--verify", "--quiet", &format!("{commit}^{{commit}}")], "")?;
    found.map(|id| String::from_utf8_lossy(&id).trim().to_owned()).map_err(|_| {
        Diagnostic::error("unknown_ref", format!("{} has no commit {commit}", git.url))
            .with_help("check `ref=`; if the history was rewritten, `ctx update` moves the pin")
    })
}
