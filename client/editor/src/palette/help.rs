//! The list of keys and mouse controls.

use egui::{Key, RichText, Ui, vec2};

use super::open;
use crate::framework::{Action, Editor, Intent, Menu, key_name};
use crate::theme;
use crate::widgets::{self, keys, small};

const COLUMN: f32 = 300.0;
const LINE: f32 = 19.0;

type Section = (String, Vec<(&'static str, String)>);

pub fn show(ui: &Ui, editor: &mut Editor) {
    let own = |(what, how): &(&'static str, &str)| (*what, how.to_string());
    let registry = &editor.registry;
    let controls = (registry.help.iter())
        .map(|(title, lines)| (title.to_string(), lines.iter().map(own).collect()));
    let menus = Menu::BAR.map(|menu| {
        let line = |(_, action): (_, &Action)| {
            Some((action.label, key_name(ui, action.shortcut(editor)?)))
        };
        let lines = registry.entries(menu).filter_map(line);
        (menu.title(), lines.collect())
    });
    let mut sections: Vec<Section> = controls.chain(menus).collect();
    sections.retain(|(_, lines)| !lines.is_empty());

    let room = ui.content_rect().size() - vec2(80.0, 130.0);
    let columns = ((room.x / COLUMN) as usize).clamp(1, 4);
    let shown = widgets::dialog(ui, "help").show(ui, |ui| {
        ui.set_width(COLUMN * columns as f32);
        let close = widgets::heading(ui, "Keys and mouse", |ui| ui.add(widgets::button("Close")));
        widgets::scroll_area(room.y).show(ui, |ui| {
            let pressed = |key| f32::from(keys::is_pressed(ui, key));
            let lines = pressed(Key::ArrowUp) - pressed(Key::ArrowDown);
            let pages = pressed(Key::PageUp) - pressed(Key::PageDown);
            ui.scroll_with_delta(vec2(0.0, lines * 3.0 * LINE + pages * room.y));
            ui.spacing_mut().item_spacing = vec2(3.0 * theme::PADDING, 0.0);
            ui.columns(columns, |columns| {
                for section in &sections {
                    let height = |ui: &&mut Ui| ui.min_rect().height() as u32;
                    if let Some(ui) = columns.iter_mut().min_by_key(height) {
                        list(ui, section);
                    }
                }
            });
        });
        close.clicked()
    });
    if shown.inner || shown.should_close() {
        editor.apply([Intent::new(|cx| open(cx, None))]);
    }
}

fn list(ui: &mut Ui, (title, lines): &Section) {
    ui.add_space(theme::PADDING);
    ui.label(widgets::title(title).color(theme::ACCENT));
    ui.add_space(theme::GAP);
    for (what, how) in lines {
        let rect = widgets::line(ui, LINE);
        let mut line = widgets::strip(ui, rect, widgets::from_right());
        line.spacing_mut().item_spacing.x = theme::GAP;
        line.label(small(how));
        widgets::rest_of_line(&mut line, RichText::new(*what).small());
    }
}
