//! Two sources with one name: an error within one file or block, unless one is a copy of the other. Otherwise the later
//! one replaces the earlier.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Body, Definition, GENERATED};
use crate::model::{Blob, Code, Diagnostic, Diagnostics};
use crate::presets::Step;
use crate::state::Record;

/// Drops the matches that are only copies of another source, and reports the namesakes that remain.
pub fn settle(
    lines: &[&Step],
    steps: &mut [Vec<Arc<Definition>>],
    copies: &HashMap<PathBuf, &Record>,
    diagnostics: &mut Diagnostics,
) {
    let record = |definition: &Definition| copies.get(definition.file.real.as_ref()?);
    drop_outputs(steps, &|it| !it.is_named && record(it).is_some_and(|record| !record.adopted), diagnostics);
    let layers = lines.iter().zip(&*steps).flat_map(|(line, all)| all.iter().map(|it| (Arc::as_ptr(it), &line.layer)));
    let layers: HashMap<_, _> = layers.collect();
    let stand_together = |a: &Arc<Definition>, b: &Arc<Definition>| {
        a.span.source.name == b.span.source.name && layers[&Arc::as_ptr(a)] == layers[&Arc::as_ptr(b)]
    };
    let mut by_name: HashMap<_, Vec<&Arc<Definition>>> = HashMap::default();
    for definition in steps.iter().flatten() {
        by_name.entry((definition.kind, definition.name.as_str())).or_default().push(definition);
    }
    let is_copy = |definition: &Definition| is_generated(&definition.file.blob) || record(definition).is_some();
    let mut copies = HashSet::default();
    for definition in steps.iter().flatten() {
        let namesakes = &by_name[&(definition.kind, definition.name.as_str())];
        let is_rival = |other: &&&Arc<Definition>| other.file.real != definition.file.real && !is_copy(other);
        if namesakes.len() > 1 && is_copy(definition) && namesakes.iter().any(|other| is_rival(&other)) {
            copies.insert(Arc::as_ptr(definition));
            continue;
        }
        let earlier = namesakes.iter().take_while(|other| !Arc::ptr_eq(other, definition));
        let mut earlier = earlier.filter(|other| !copies.contains(&Arc::as_ptr(other)));
        if let Some(first) = earlier.find(|other| stand_together(other, definition) && clash(other, definition)) {
            diagnostics.push(report(first, definition));
        }
    }
    for step in steps {
        step.retain(|definition| !copies.contains(&Arc::as_ptr(definition)));
    }
}

/// What ctx wrote never becomes a source because a glob happens to match it.
fn drop_outputs(
    steps: &mut [Vec<Arc<Definition>>],
    is_output: &dyn Fn(&Definition) -> bool,
    diagnostics: &mut Diagnostics,
) {
    let outputs: Vec<_> = steps.iter_mut().flat_map(|step| step.extract_if(.., |it| is_output(it))).collect();
    for matched in outputs.chunk_by(|a, b| a.span == b.span) {
        let first = &matched[0];
        let names: HashSet<_> = matched.iter().map(|it| (it.kind, &it.name)).collect();
        // Otherwise an apply would remove all that the pattern matches, and the next one would fail on it.
        if !steps.iter().flatten().any(|it| it.span == first.span || names.contains(&(it.kind, &it.name))) {
            let message = format!("this matches only copies whose source is gone, such as {}", first.file.name);
            let help = "remove the pattern, and the copies go too; to keep one as a source, name it without a wildcard";
            diagnostics
                .push(Diagnostic::error(Code::NoMatch, message).at(&first.span, "no such source").with_help(help));
        }
    }
}

/// Whether `blob` says that ctx made it.
pub fn is_generated(blob: &Blob) -> bool {
    let says_so = |line: &str| line.trim_start_matches(['#', '<', '!', '-', ' ']).starts_with(GENERATED);
    blob.text().is_some_and(|text| text.lines().any(says_so))
}

fn clash(a: &Definition, b: &Definition) -> bool {
    let share_a_client = a.client.zip(b.client).is_none_or(|(a, b)| a.overlaps(b));
    let same_content = match (&a.body, &b.body) {
        (Body::Skill(a), Body::Skill(b)) => {
            let content = |(path, file): &(String, super::File)| (path.clone(), file.blob.digest());
            a.files.iter().map(content).eq(b.files.iter().map(content))
        }
        _ => a.file.real == b.file.real && a.file.blob == b.file.blob,
    };
    share_a_client && !same_content && !a.is_sketch && !b.is_sketch
}

fn report(first: &Definition, second: &Definition) -> Diagnostic {
    let problem = Diagnostic::error(Code::DuplicateName, format!("two sources define {} `{}`", first.kind, first.name));
    let problem = if first.span == second.span {
        problem.at(&second.span, format!("matches both {} and {}", first.file.name, second.file.name))
    } else {
        problem.at(&second.span, &second.file.name).at(&first.span, &first.file.name)
    };
    problem.with_help(
        "rename one with `as=` (`--as` for `ctx add`), leave one out with `except=`, or give each its own `client=`",
    )
}
