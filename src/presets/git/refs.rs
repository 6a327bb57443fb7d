//! A remote's branches and tags. A ref is only ever compared with the remote's list: git never sees it.

use std::collections::BTreeMap;

use gix_hash::ObjectId;
use semver::Version;

use super::Url;
use super::repository::Repository;
use crate::files::Project;
use crate::model::{Code, Diagnostic, Result, nearest};
use crate::presets::Options;

/// A tag that reads as a version, such as `v2` or `1.4.0-rc.1`.
#[derive(Clone, Debug, PartialEq)]
pub struct VersionTag {
    pub name: String,
    pub version: Version,
    pub commit: String,
}

impl VersionTag {
    /// The version that a ref's `name` spells. Parts that it leaves out are zero.
    pub fn version_of(name: &str) -> Option<Version> {
        let text = name.strip_prefix(['v', 'V']).unwrap_or(name);
        let (numbers, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let zeros = ".0".repeat(2usize.checked_sub(numbers.matches('.').count())?);
        // A bare number is as likely a date or a build.
        format!("{numbers}{zeros}{rest}").parse().ok().filter(|_| text != name || numbers.contains('.'))
    }
}

/// The version tags of the repository at `url`, the newest first. It fetches no content.
pub fn version_tags(project: &Project, url: &str, options: &Options) -> Result<Vec<VersionTag>> {
    let url = Url::parse(url)?;
    let title = url.to_string();
    let repository = Repository::new(project, url, title, options);
    repository.require_network("has to be asked for its tags")?;
    let tag = |(name, commit): (String, ObjectId)| {
        let name = name.strip_prefix("refs/tags/")?.to_owned();
        Some(VersionTag { version: VersionTag::version_of(&name)?, name, commit: commit.to_string() })
    };
    let mut tags: Vec<_> = list(&repository, &["--tags"])?.into_iter().filter_map(tag).collect();
    tags.sort_by(|a, b| (&b.version, &b.name).cmp(&(&a.version, &a.name)));
    Ok(tags)
}

/// The commit that `reference`, or else the default branch, stands for.
pub fn resolve(repository: &Repository, reference: Option<&str>) -> Result<String> {
    repository.require_network("has no pin yet")?;
    repository.announce("Looking up");
    let name = reference.unwrap_or("HEAD");
    let refs = list(repository, &[]);
    // What is a whole id of SHA-1 is only the start of one of SHA-256.
    let is_whole = |id: &ObjectId| refs.iter().flat_map(BTreeMap::values).all(|other| other.kind() == id.kind());
    if let Some(commit) = name.parse().ok().filter(is_whole) {
        return Ok(commit.to_string());
    }
    let refs = refs?;
    let found = ["", "refs/", "refs/tags/", "refs/heads/"].iter().find_map(|it| refs.get(&format!("{it}{name}")));
    let is_prefix = (7..64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    match (found, refs.values().next()) {
        (Some(commit), _) => Ok(commit.to_string()),
        (None, Some(any)) if is_prefix => repository.expand(name, any.kind()),
        (None, _) => Err(unknown_ref(&repository.url, reference, refs.keys())),
    }
}

fn list(repository: &Repository, flags: &[&str]) -> Result<BTreeMap<String, ObjectId>> {
    let arguments = [&["ls-remote"], flags, &["--", repository.url.with_credentials()]].concat();
    let listing = repository.git().output(&arguments, "")?;
    let listing = String::from_utf8_lossy(&listing);
    // A tag's own line comes before that of its commit, which so replaces it.
    let lines = listing.lines().filter_map(|line| line.split_once('\t'));
    Ok(lines.filter_map(|(id, name)| Some((name.trim_end_matches("^{}").to_owned(), id.parse().ok()?))).collect())
}

fn unknown_ref<'a>(url: &Url, reference: Option<&str>, refs: impl Iterator<Item = &'a String>) -> Diagnostic {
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
    Diagnostic::error(Code::UnknownRef, format!("{url} has no {what}")).with_help(help)
}
