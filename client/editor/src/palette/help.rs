//! The list of keys and mouse controls. A click on a key changes it.

use egui::{Id, Key, RichText, Ui, vec2};

use super::rebind::{self, Rebinding};
use super::{Dialog, open};
use crate::framework::{Binding, Context, Editor, Intent, Menu, Scope, key_name};
use crate::theme;
use crate::widgets::icons::{self, Icon};
use crate::widgets::{self, keys, small};

const COLUMN: f32 = 300.0;
const LINE: f32 = 21.0;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyList {
    query: String,
    rebinding: Option<Rebinding>,
}

enum Line {
    /// What the user wants, and how it is done.
    Fixed(&'static str, &'static str),
    Bound(Binding),
}

type Section = (String, Vec<Line>);

/// The lines that have the query in their words, their keys or their section's title.
fn sections(ui: &Ui, cx: &Context, query: &str) -> Vec<Section> {
    let registry = &cx.registry;
    let fixed = registry.help.iter().map(|(title, lines)| {
        let lines = lines.iter().map(|(what, how)| Line::Fixed(what, how));
        (title.to_string(), lines.collect())
    });
    let scopes = [
        ("Flying, with the right button held", Scope::Flying),
        ("Walking", Scope::Walking),
    ];
    let movements = scopes.map(|(title, scope)| {
        let own = registry
            .movements
            .iter()
            .filter(|binding| binding.scope == scope);
        (title.into(), own.copied().map(Line::Bound).collect())
    });
    let menus = Menu::BAR.map(|menu| {
        let lines = (registry.entries(menu)).map(|(_, action)| Line::Bound(action.binding()));
        (menu.title(), lines.collect())
    });
    let query = query.trim().to_lowercase();
    let fits = |text: &str| text.to_lowercase().contains(&query);
    let is_found = |line: &Line| match line {
        Line::Fixed(what, how) => fits(what) || fits(how),
        Line::Bound(binding) => {
            let mut keys = binding.keys(&cx.preferences).into_iter();
            fits(binding.label) || keys.any(|key| fits(&key_name(ui, key)))
        }
    };
    let mut sections: Vec<Section> = fixed.chain(movements).chain(menus).collect();
    sections.retain_mut(|(title, lines)| {
        lines.retain(|line| fits(title) || is_found(line));
        !lines.is_empty()
    });
    sections
}

pub fn show(ui: &Ui, editor: &mut Editor, before: KeyList) {
    let mut list = before.clone();
    let mut intents = Vec::from_iter(rebind::listen(ui, editor, &mut list.rebinding));
    let room = ui.content_rect().size() - vec2(80.0, 160.0);
    let columns = ((room.x / COLUMN) as usize).clamp(1, 4);
    let shown = widgets::dialog(ui, "help").show(ui, |ui| {
        ui.set_width(COLUMN * columns as f32);
        let close = widgets::heading(ui, "Keys and mouse", |ui| {
            let close = ui.add(widgets::button("Close"));
            ui.allocate_ui_with_layout(vec2(160.0, theme::ROW), widgets::from_left(), |ui| {
                widgets::search_field(
                    ui,
                    Id::unique("key search"),
                    &mut list.query,
                    160.0,
                    "Search keys",
                )
            });
            close
        });
        intents.extend(rebind::prompt(ui, editor, &mut list.rebinding));
        let sections = sections(ui, editor, &list.query);
        ui.allow_widget_id_changes_in(egui::Rect::EVERYTHING);
        widgets::scroll_area(room.y)
            .auto_shrink(false)
            .show(ui, |ui| {
                let pressed = |key| f32::from(keys::is_pressed(ui, key));
                let lines = pressed(Key::ArrowUp) - pressed(Key::ArrowDown);
                let pages = pressed(Key::PageUp) - pressed(Key::PageDown);
                ui.scroll_with_delta(vec2(0.0, lines * 3.0 * LINE + pages * room.y));
                // The scroll bar lies over the right edge.
                ui.set_max_width(ui.available_width() - theme::PADDING);
                if sections.is_empty() {
                    ui.label(small("No command or key has those letters."));
                }
                ui.spacing_mut().item_spacing = vec2(3.0 * theme::PADDING, 0.0);
                ui.columns(columns, |columns| {
                    for own in &sections {
                        let height = |ui: &&mut Ui| ui.min_rect().height() as u32;
                        if let Some(ui) = columns.iter_mut().min_by_key(height) {
                            intents.extend(section(ui, editor, own, &mut list.rebinding));
                        }
                    }
                });
            });
        close.clicked()
    });
    if shown.inner || shown.should_close() {
        intents.push(Intent::new(|cx| open(cx, None)));
    } else if list != before {
        intents.push(Intent::new(|cx| open(cx, Some(Dialog::Help(list)))));
    }
    editor.apply(intents);
}

fn section(
    ui: &mut Ui,
    cx: &Context,
    (title, lines): &Section,
    rebinding: &mut Option<Rebinding>,
) -> Option<Intent> {
    ui.add_space(theme::PADDING);
    ui.label(widgets::title(title).color(theme::ACCENT));
    ui.add_space(theme::GAP);
    let mut intent = None;
    for line in lines {
        let rect = widgets::line(ui, LINE);
        let mut ui = widgets::strip(ui, rect.shrink2(vec2(0.0, 1.0)), widgets::from_right());
        let spacing = ui.spacing_mut();
        (spacing.item_spacing.x, spacing.button_padding.y) = (theme::GAP, 0.0);
        spacing.interact_size.y = LINE - 3.0;
        let what = match line {
            Line::Fixed(what, how) => {
                ui.label(small(*how));
                what
            }
            Line::Bound(binding) => {
                intent = key_buttons(&mut ui, cx, *binding, rebinding).or(intent);
                binding.label
            }
        };
        widgets::rest_of_line(&mut ui, RichText::new(what).small());
    }
    intent
}

/// A button for each of its keys, and one that brings its defaults back.
fn key_buttons(
    ui: &mut Ui,
    cx: &Context,
    binding: Binding,
    rebinding: &mut Option<Rebinding>,
) -> Option<Intent> {
    let (keys, label) = (binding.keys(&cx.preferences), binding.label);
    for slot in (0..keys.len().max(1)).rev() {
        let name = keys.get(slot).map(|key| key_name(ui, *key));
        let is_changing = (rebinding.as_ref()).is_some_and(|own| own.is_for(binding, slot));
        let button = match &name {
            Some(name) => widgets::button(name),
            None => widgets::button(RichText::new("none").color(theme::TEXT_FAINT))
                .frame_when_inactive(is_changing),
        };
        let name = format!("Key for {label}: {}", name.as_deref().unwrap_or("none"));
        let button = ui.add(button.selected(is_changing)).accessible_name(name);
        if button.clicked() {
            button.surrender_focus();
            *rebinding = Some(Rebinding::new(binding, slot));
        }
    }
    let name = binding
        .is_changed(&cx.preferences)
        .then(|| format!("Reset {label}"))?;
    let reset = icons::add_button(ui, Icon::Reset, &name, theme::ACCENT).on_hover_text("Reset");
    reset
        .clicked()
        .then(|| rebind::reset(cx, binding, rebinding))?
}
