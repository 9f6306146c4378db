//! The command palette, and the list of keys and mouse controls.

mod dialog;
mod fuzzy;
mod help;
mod rebind;
#[cfg(test)]
mod rebind_tests;
#[cfg(test)]
mod tests;

use egui::Key;

use self::help::KeyList;
use crate::framework::{Action, CTRL, CTRL_SHIFT, Context, Feature, Menu, PLAIN, Registry, UiSlot};

const PALETTE: Action = Action::new("Command palette", |cx| {
    let (query, current) = Default::default();
    open(cx, Some(Dialog::Commands { query, current }));
})
.key(CTRL, Key::P)
.key(CTRL_SHIFT, Key::P)
.moves_keyboard();
const HELP: Action = Action::new("Keys and mouse", |cx| {
    open(cx, Some(Dialog::Help(KeyList::default())))
})
.key(PLAIN, Key::F1)
.moves_keyboard();

pub fn register(registry: &mut Registry) {
    registry.feature(Palette::default());
    registry.menu(Menu::Help, 100, &[PALETTE, HELP]);
    registry.ui(UiSlot::Floating, |ui, editor| {
        match editor.get::<Palette>().dialog.clone() {
            Some(Dialog::Commands { query, current }) => dialog::show(ui, editor, query, current),
            Some(Dialog::Help(list)) => help::show(ui, editor, list),
            None => {}
        }
    });
}

#[derive(Default)]
pub struct Palette {
    pub dialog: Option<Dialog>,
}

impl Feature for Palette {}

/// What lies over the whole window.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dialog {
    /// With what is typed, and the row that Enter runs.
    Commands {
        query: String,
        current: usize,
    },
    Help(KeyList),
}

fn open(cx: &mut Context, dialog: Option<Dialog>) {
    cx.with(|palette: &mut Palette, _| palette.dialog = dialog);
}

/// The actions whose names fit a query, best first, each with its menu. With no
/// query, those that can be run come first.
fn find(cx: &Context, query: &str) -> Vec<(Menu, Action)> {
    let rank = |menu: Menu, action: &Action| {
        if query.trim().is_empty() {
            return Some((action.can_run(cx), 0));
        }
        let by_label = fuzzy::score(query, action.label).map(|score| (true, score));
        // The first word may name the menu.
        let (first, rest) = query.trim().split_once(' ').unwrap_or((query.trim(), ""));
        let names_menu = (menu.title().to_lowercase()).starts_with(&first.to_lowercase());
        let with_menu = fuzzy::score(rest, action.label).filter(|_| names_menu);
        by_label.or(with_menu.map(|score| (false, score)))
    };
    let actions = cx.registry.actions();
    let ranked = actions.filter_map(|(menu, action)| Some((rank(menu, action)?, (menu, *action))));
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    ranked.into_iter().map(|(_, found)| found).collect()
}
