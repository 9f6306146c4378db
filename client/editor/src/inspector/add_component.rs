//! The button that adds a component, and its menu.

use egui::{Atom, Button, Id, Key, Popup, PopupCloseBehavior, Ui, vec2};
use jarvig_protocol::TypeId;

use super::intents::focused;
use super::sheet::Sheet;
use super::{FocusRequest, Inspector};
use crate::form::Form;
use crate::theme;
use crate::widgets::{self, keys};

pub fn show(ui: &mut Ui, form: &mut Form<'_, Inspector>, sheet: &Sheet) {
    let width = ui.available_width();
    let button = Button::new((Atom::grow(), "Add component", Atom::grow()));
    let button = ui.add(button.min_size(vec2(width, theme::ROW)));
    let is_requested = form.editor.get::<Inspector>().focus == Some(FocusRequest::AddComponent);
    if is_requested {
        Popup::open_id(ui, Popup::default_response_id(&button));
        button.scroll_to_me(None);
        form.intents.push(focused());
    }
    let id = Id::unique("search components");
    let search: Option<String> = ui.data_mut(|data| data.remove_temp(id));
    let menu = Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    menu.width(width).show(|ui| {
        let has_keyboard = ui.memory(|memory| memory.focused().is_some_and(|id| id != button.id));
        let wants_keyboard =
            is_requested || !has_keyboard && !ui.input(|input| input.pointer.any_down());
        let chosen = searched(ui, sheet, (id, search.unwrap_or_default()), wants_keyboard);
        if let Some(component) = chosen {
            form.queue(move |inspector, cx| inspector.add_component(cx, component));
            ui.close();
        }
    });
}

fn searched(
    ui: &mut Ui,
    sheet: &Sheet,
    (id, mut search): (Id, String),
    wants_keyboard: bool,
) -> Option<TypeId> {
    let field = widgets::search_field(
        ui,
        id,
        &mut search,
        ui.available_width(),
        "Search components",
    );
    let is_entered = field.lost_focus() && keys::is_pressed(ui, Key::Enter) && !search.is_empty();
    if wants_keyboard && !is_entered {
        field.request_focus();
    }
    let wanted = search.trim().to_lowercase();
    ui.data_mut(|data| data.insert_temp(id, search));
    let mut found = Vec::from_iter(&sheet.addable);
    found.retain(|(_, title)| title.to_lowercase().contains(&wanted));
    // So that Enter adds Key for "key", and not Monkey.
    if !wanted.is_empty() {
        found.sort_by_cached_key(|(_, title)| (title.to_lowercase().find(&wanted), title.len()));
    }
    let goes_down = field.has_focus() && keys::is_pressed(ui, Key::ArrowDown);
    let area = widgets::scroll_area(20.0 * theme::ROW);
    let clicked = area.show(ui, |ui| entries(ui, &found, goes_down)).inner;
    clicked.or(found.first().filter(|_| is_entered).map(|(id, _)| *id))
}

/// The built-in types, and below a line the world's own. Returns the one that was clicked.
fn entries(ui: &mut Ui, types: &[&(TypeId, String)], wants_keyboard: bool) -> Option<TypeId> {
    let mut clicked = None;
    for (place, (component, title)) in types.iter().enumerate() {
        if place > 0 && component.is_custom() != types[place - 1].0.is_custom() {
            ui.separator();
        }
        let entry = ui.add(Button::new(title).truncate());
        if place == 0 && wants_keyboard {
            entry.request_focus();
        }
        clicked = clicked.or(entry.clicked().then_some(*component));
    }
    clicked
}
