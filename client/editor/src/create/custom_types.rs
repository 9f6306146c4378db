//! The world's own types in the Create menu.

use egui::{Atom, AtomExt, Button, Ui, vec2};
use jarvig_protocol::excerpt;

use super::create;
use super::presets::EntityPreset;
use crate::framework::{Context, Intent};
use crate::{theme, widgets};

/// More types than this are put in a menu of their own, which scrolls.
const LISTED: usize = 6;
const ROWS_IN_SIGHT: f32 = 20.0;

pub fn menu(ui: &mut Ui, cx: &Context) -> Option<Intent> {
    let types = cx.replica().types().custom();
    let entries = |ui: &mut Ui| {
        let clicked = types.iter().filter(|info| {
            let swatch = Atom::default().atom_size(vec2(14.0, 14.0));
            let mut entry =
                ui.add_enabled(cx.can_edit(), Button::new((swatch, excerpt(&info.name))));
            let at = entry.rect.left_center() + vec2(10.0, 0.0);
            (ui.painter()).circle_filled(at, theme::GAP, theme::type_color(info));
            if !info.description.is_empty() {
                entry = entry.on_hover_text(&info.description);
            }
            entry.clicked()
        });
        clicked.last().map(|info| info.id)
    };
    if !types.is_empty() {
        ui.separator();
    }
    let chosen = match types.len() {
        0..=LISTED => entries(ui),
        _ => {
            let list = |ui: &mut Ui| {
                widgets::scroll_area(ROWS_IN_SIGHT * theme::ROW)
                    .show(ui, entries)
                    .inner
            };
            ui.menu_button("Entity of a custom type", list).inner?
        }
    }?;
    Some(Intent::new(move |cx| {
        create(cx, EntityPreset::Custom(chosen))
    }))
}
