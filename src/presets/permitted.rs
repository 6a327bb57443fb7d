//! Which repositories a policy lets a profile name. Loading asks first, so that it fetches no other.

use super::{is_same_repository, public_url};
use crate::model::{Code, Diagnostic, Spanned, some_of, wildcards};
use crate::profile::{Policy, Remote};

/// The breach, if one of `policies` does not allow `remote`. Each allows what it requires.
pub fn refusal<'a>(policies: impl IntoIterator<Item = &'a Policy>, remote: &Remote) -> Option<Diagnostic> {
    let url = public_url(&remote.url);
    let against = |policy: &'a Policy| {
        let is_required = policy.required.iter().any(|it| is_same_repository(&it.remote.url, &url));
        let patterns = policy.sources.as_ref().filter(|_| !is_required)?;
        patterns.iter().all(|pattern| !wildcards::repository_fits(&public_url(pattern), &url)).then_some(patterns)
    };
    let patterns = policies.into_iter().find_map(against)?;
    let problem = Diagnostic::error(Code::PolicySource, format!("the policy does not allow the source {url}"));
    Some(problem.at(&remote.url.span, "not allowed").with_help(advice(patterns)))
}

/// What to do about something that none of `patterns` matches.
pub fn advice(patterns: &Spanned<Vec<String>>) -> String {
    let quoted: Vec<_> = patterns.iter().map(|pattern| format!("\"{pattern}\"")).collect();
    let allowed = if quoted.is_empty() { "none".to_owned() } else { format!("only {}", some_of(&quoted)) };
    format!("remove it, or ask whoever keeps the policy: {} allows {allowed}", patterns.span)
}
