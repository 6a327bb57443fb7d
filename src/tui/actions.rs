//! What the interface asks of the engine.

use super::rows::Row;
use super::uses::Uses;
use super::view::{Mode, Page};
use crate::engine::{self, Draft, Resolution, SavedPlan, Snapshot, Toggle};
use crate::model::Diagnostics;
use crate::presets::Layer;
use crate::profile::edit::starting_text;
use crate::report::diagnostics::{Json, render, render_all};
use crate::report::items;
use crate::report::plan::with_notes;
use crate::report::style::safe;

/// What the user has chosen, and not applied yet.
#[derive(Clone)]
pub struct Choices {
    pub drafts: Vec<Draft>,
    pub profile: Option<String>,
}

/// Choices whose plan the user has accepted.
pub struct Reviewed {
    pub choices: Choices,
    /// Nothing for a plan with conflicts, which takes one more answer.
    pub plan: Option<SavedPlan>,
}

impl Choices {
    pub(super) fn differ_from(&self, snapshot: &Snapshot) -> bool {
        !self.drafts.is_empty() || self.profile != snapshot.personal.saved.active_profile
    }
}

/// `choices` with `row` switched in `file`, or a sentence on why that would have no effect.
pub fn toggle(resolution: &Resolution, choices: &Choices, file: &'static str, row: &Row) -> Result<Choices, String> {
    let (item, on) = (row.item(), !row.is_on());
    let earlier = choices.drafts.iter().find(|draft| draft.file == file).cloned();
    let draft = earlier.map_or_else(|| Draft::of(&resolution.snapshot.project, file), Ok);
    let draft = draft.map_err(|problem| problem.message.clone())?;
    if let Some(parent) = item.found().and_then(|found| found.parent.as_ref()).filter(|_| item.parent_off && on) {
        return Err(format!("It comes with {parent}, which is off."));
    }
    let mut deciding = row.items.iter().filter_map(|item| item.decision());
    if let Some(later) = deciding.find(|decision| decision.on != on && draft.is_overruled_by(decision)) {
        let advice = if matches!(later.layer, Layer::Block { local: true, .. }) {
            "press p for another profile"
        } else {
            "press t to edit your own file"
        };
        return Err(format!("{} overrules {file}: {advice}.", later.span));
    }
    let before = draft.text.clone();
    let toggle = Toggle { kind: item.kind, name: item.name.clone(), on, client: None };
    let first_cause = |problems: Diagnostics| problems.first().map(|it| Json::from(it).message).unwrap_or_default();
    let draft = engine::toggle(resolution, draft, &toggle).map_err(first_cause)?;
    if draft.text == before {
        return Err("No rule can change this one: its details say why.".to_owned());
    }
    let others = choices.drafts.iter().filter(|other| other.file != file).cloned();
    let is_worth_keeping =
        |draft: &Draft| draft.is_changed() && (draft.before.is_some() || draft.text != starting_text());
    Ok(Choices { drafts: others.chain(Some(draft).filter(is_worth_keeping)).collect(), ..choices.clone() })
}

/// What `ctx why` says of `row`, below its whole description.
pub fn explain(resolution: &Resolution, row: &Row, uses: &Uses) -> Mode {
    let used = |item| uses.of(item).map(|text| items::fact_line("used", &text)).unwrap_or_default();
    let reasons = row.items.iter().map(|item| items::why(&resolution.snapshot.project, item) + &used(item));
    let description = Some(safe(row.item().description().replace('\n', " ")) + "\n").filter(|it| it.len() > 1);
    Mode::Read(Page::new("Details", &description.into_iter().chain(reasons).collect::<Vec<_>>().join("\n")))
}

/// The plan as a page, and what accepting it stands for.
pub fn review(resolution: &Resolution, choices: &Choices) -> (Mode, Option<Reviewed>) {
    let plan = match resolution.plan() {
        Ok(plan) => plan,
        Err(problems) => return (Mode::Read(Page::new("There is no plan", &render_all(&problems))), None),
    };
    let mut text = crate::report::review::text(resolution, &plan, false) + &with_notes(resolution, &plan);
    text.extend(engine::warnings(resolution, &plan).iter().map(|problem| format!("\n{}", render(problem, true))));
    let page = Page::new("Plan", &text);
    if plan.is_empty() && !choices.differ_from(resolution.snapshot) {
        return (Mode::Read(page), None);
    }
    let plan = (!plan.has_conflicts()).then(|| SavedPlan::of(resolution, &plan));
    (Mode::Review(page), Some(Reviewed { choices: choices.clone(), plan }))
}
