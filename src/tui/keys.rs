//! What each key does.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::widgets::TableState;

use super::view::{Mode, View};
use crate::engine::Resolution;

/// The rows that Page Up and Page Down move by.
const PAGE: usize = 10;

pub const HELP: &[(&str, &str)] = &[
    ("↑ ↓  j k", "move; also PgUp, PgDn, g and G"),
    ("tab  ← →  1-5", "change the panel"),
    ("space", "turn the item on or off"),
    ("enter", "show the plan; enter again applies it"),
    ("u", "undo the last change"),
    ("t", "save to the team's file, or to your own"),
    ("p", "switch the profile"),
    ("/", "filter by name, source or description"),
    ("s", "sort by cost, or by source and name"),
    ("i", "all details of the item"),
    ("r", "read the files again"),
    ("q  esc", "leave without saving"),
];

/// What a key asks for beyond a change of the view.
pub enum Action {
    Toggle,
    Switch(Option<String>),
    Explain,
    Review,
    Apply,
    Undo,
    Reload,
    Leave,
}

pub fn press(view: &mut View, resolution: &Resolution, key: KeyEvent) -> Option<Action> {
    view.message = None;
    if interrupts(key) {
        return Some(Action::Leave);
    }
    match &mut view.mode {
        Mode::Browse => return browse(view, resolution, key),
        Mode::Filter => filter(view, key),
        Mode::Review(_) if key.code == KeyCode::Enter => return Some(Action::Apply),
        Mode::Review(_) if key.code == KeyCode::Char('q') => return Some(Action::Leave),
        Mode::Profiles(list) if matches!(key.code, KeyCode::Enter | KeyCode::Char(' ')) => {
            let block = list.selected()?.checked_sub(1).and_then(|at| resolution.program.blocks.get(at));
            view.mode = Mode::Browse;
            return Some(Action::Switch(block.map(|name| name.value.clone())));
        }
        Mode::Help => view.mode = Mode::Browse,
        _ if closes(key) || key.code == KeyCode::Enter => view.mode = Mode::Browse,
        Mode::Profiles(list) => list.select(list.selected().map(|at| moved(at, key))),
        Mode::Read(page) | Mode::Review(page) => page.top = moved(page.top, key),
    }
    None
}

fn browse(view: &mut View, resolution: &Resolution, key: KeyEvent) -> Option<Action> {
    let panels = view.panels().len();
    let cursor = &mut view.places[view.panel].cursor;
    match key.code {
        _ if key.modifiers.contains(KeyModifiers::CONTROL) => *cursor = moved(*cursor, key),
        KeyCode::Char(' ') => return Some(Action::Toggle),
        KeyCode::Enter => return Some(Action::Review),
        KeyCode::Char('i') => return Some(Action::Explain),
        KeyCode::Char('u') => return Some(Action::Undo),
        KeyCode::Char('r') => return Some(Action::Reload),
        KeyCode::Esc if !view.filter.is_empty() => view.filter.clear(),
        _ if closes(key) => return Some(Action::Leave),
        KeyCode::Tab | KeyCode::Right | KeyCode::Char('l') => view.panel = (view.panel + 1) % panels,
        KeyCode::BackTab | KeyCode::Left | KeyCode::Char('h') => view.panel = (view.panel + panels - 1) % panels,
        KeyCode::Char(digit @ '1'..='6') => view.panel = (digit as usize - '1' as usize).min(panels - 1),
        KeyCode::Char('/') => view.mode = Mode::Filter,
        KeyCode::Char('?') => view.mode = Mode::Help,
        KeyCode::Char('s') => (view.by_cost, view.places) = (!view.by_cost, Default::default()),
        KeyCode::Char('t') => view.personal = !view.personal && !resolution.snapshot.project.global,
        KeyCode::Char('p') => list_profiles(view, resolution),
        _ => *cursor = moved(*cursor, key),
    }
    None
}

fn list_profiles(view: &mut View, resolution: &Resolution) {
    let (blocks, active) = (&resolution.program.blocks, resolution.snapshot.saved.active_profile.as_ref());
    if blocks.is_empty() && active.is_none() {
        view.message = Some("There are no profiles: add `profile NAME { … }` to ctx.kdl.".to_owned());
    } else {
        let at = blocks.iter().position(|name| Some(&name.value) == active).map_or(0, |at| at + 1);
        view.mode = Mode::Profiles(TableState::new().with_selected(at));
    }
}

fn filter(view: &mut View, key: KeyEvent) {
    let control = key.modifiers == KeyModifiers::CONTROL;
    match key.code {
        KeyCode::Enter => return view.mode = Mode::Browse,
        KeyCode::Tab => return view.panel = (view.panel + 1) % view.panels().len(),
        KeyCode::Esc => (view.mode, view.filter) = (Mode::Browse, String::new()),
        KeyCode::Backspace => drop(view.filter.pop()),
        KeyCode::Char('u') if control => view.filter.clear(),
        KeyCode::Char(letter) if !control => view.filter.push(letter),
        _ => return view.places[view.panel].cursor = moved(view.places[view.panel].cursor, key),
    }
    view.places = Default::default();
}

/// Where `key` moves a cursor that is `at`. The end is left for the drawing to find.
pub fn moved(at: usize, key: KeyEvent) -> usize {
    let control = key.modifiers.contains(KeyModifiers::CONTROL);
    match (key.code, control) {
        (KeyCode::Down | KeyCode::Char('j'), _) | (KeyCode::Char('n'), true) => at.saturating_add(1),
        (KeyCode::Up | KeyCode::Char('k'), _) | (KeyCode::Char('p'), true) => at.saturating_sub(1),
        (KeyCode::PageDown, _) | (KeyCode::Char('d'), true) => at.saturating_add(PAGE),
        (KeyCode::PageUp, _) | (KeyCode::Char('u'), true) => at.saturating_sub(PAGE),
        (KeyCode::Home | KeyCode::Char('g'), _) => 0,
        (KeyCode::End | KeyCode::Char('G'), _) => usize::MAX,
        _ => at,
    }
}

pub fn closes(key: KeyEvent) -> bool {
    matches!(key.code, KeyCode::Esc | KeyCode::Char('q'))
}

pub fn interrupts(key: KeyEvent) -> bool {
    key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL)
}
