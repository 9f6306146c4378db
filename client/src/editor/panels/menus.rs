//! Menus, made from the table of actions.

use egui::{Atom, AtomExt, Button, MenuBar, Ui, vec2};

use crate::editor::actions::{Action, FOR_ENTITIES, MENUS, Menu, key_name};
use crate::editor::state::{Editor, Intent};
use crate::editor::theme;

pub fn bar(ui: &mut Ui, editor: &Editor) -> Option<Intent> {
    let mut intent = None;
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 2.0 * theme::GAP;
        ui.spacing_mut().item_spacing.x = 0.0;
        for Menu(title, groups) in MENUS {
            let groups = groups.iter().map(|group| group.iter().map(|it| it.action));
            ui.menu_button(*title, |ui| intent = items(ui, editor, groups));
        }
    });
    intent
}

/// What a right click offers for the selection.
pub fn for_entities(ui: &mut Ui, editor: &Editor) -> Option<Intent> {
    items(ui, editor, FOR_ENTITIES.iter().map(|it| it.iter().copied()))
}

fn items(
    ui: &mut Ui,
    editor: &Editor,
    groups: impl Iterator<Item = impl ExactSizeIterator<Item = Action>>,
) -> Option<Intent> {
    ui.set_min_width(280.0);
    ui.spacing_mut().item_spacing.y = 1.0;
    let mut intent = None;
    for (index, group) in groups.filter(|group| group.len() > 0).enumerate() {
        if index > 0 {
            ui.separator();
        }
        for action in group.filter(|action| item(ui, editor, *action)) {
            intent = Some(Intent::Run(action));
        }
    }
    intent
}

fn item(ui: &mut Ui, editor: &Editor, action: Action) -> bool {
    let tick = Atom::default().atom_size(vec2(14.0, 14.0));
    let mut button = Button::new((tick, action.label()));
    if let Some(shortcut) = editor.shortcut(action) {
        button = button.shortcut_text(key_name(ui, shortcut));
    }
    let response = ui.add_enabled(editor.can_run(action), button);
    if editor.is_on(action) == Some(true) {
        let at = response.rect.left_center() + vec2(10.0, 0.0);
        super::icons::paint(ui.painter(), at, super::icons::Icon::Tick, theme::ACCENT);
    }
    response.clicked()
}
