//! The Types panel: the list of types, and below it the definition of one.

use egui::{Atom, AtomExt, Button, Id, Rect, Role, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};
use jarvig_protocol::{FieldInfo, FieldKind, TypeInfo};

use super::intents::{remove_field, remove_type, swap_fields};
use super::properties::{Key, TypeSheet, kind_name};
use super::{PANE, Types};
use crate::files::{LOAD_TYPES, SAVE_TYPES};
use crate::form::{self, Slot, TextSlot, padded, tool};
use crate::framework::{Editor, ViewRenderer, controls};
use crate::theme;
use crate::widgets::icons::{self, Icon};
use crate::widgets::{self, small};

type Form<'a> = form::Form<'a, Types>;

/// With more types than this, their list scrolls and has a search.
const SHOWN_TYPES: usize = 6;

pub fn show(ui: &mut Ui, editor: &mut Editor, renderer: &mut dyn ViewRenderer) {
    let mut form = Form::new(editor, renderer);
    ui.take_available_space();
    let body = ui.available_rect_before_wrap();
    if !editor.world.is_loaded {
        let advice = "Its own component types are listed here once the server has sent them.";
        return widgets::empty(ui, body, "No world yet", advice);
    }
    ui.allow_widget_id_changes_in(Rect::EVERYTHING);
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.visuals_mut().disabled_alpha = theme::READ_ONLY_ALPHA;
    let types = editor.get::<Types>();
    padded(ui, |ui| {
        list(ui, &mut form, types);
        name_field(ui, &mut form, Key::NewType, "New type");
    });
    // After the list, which is what going to the panel gives the keyboard to.
    widgets::header(ui, "Types", |ui| {
        for (text, action) in [("Save…", SAVE_TYPES), ("Load…", LOAD_TYPES)] {
            (form.intents).extend(controls::header_button(ui, editor, text, action));
        }
    });
    let rest = ui.available_rect_before_wrap();
    let mut end = rest.top();
    if let Some(sheet) = &types.sheet {
        let area = ScrollArea::vertical()
            .id_salt(sheet.info.id)
            .auto_shrink(false);
        end += (area.show(ui, |ui| definition(ui, &mut form, sheet)))
            .content_size
            .y;
    } else {
        let advice = "A type is a component of your game's own, such as Door or Enemy. \
                      Name one above, or load a JSON or FGD file.";
        widgets::empty(ui, rest, "No types yet", advice);
    }
    let intents = form.intents;
    editor.apply(intents);
    form::end_typing::<Types>(ui, editor);
    controls::notice(ui, editor, PANE, body, end);
}

fn list(ui: &mut Ui, form: &mut Form<'_>, types: &Types) {
    let mut found = Vec::from_iter(&types.list);
    if found.len() > SHOWN_TYPES {
        let id = Id::unique("search types");
        let mut search: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        widgets::search_field(ui, id, &mut search, ui.available_width(), "Search types");
        let wanted = search.trim().to_lowercase();
        found.retain(|(_, name, _)| wanted.is_empty() || name.to_lowercase().contains(&wanted));
        ui.data_mut(|data| data.insert_temp(id, search));
    }
    let shown = types.sheet.as_ref().map(|sheet| sheet.info.id);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = widgets::scroll_area(SHOWN_TYPES as f32 * theme::ROW).id_salt("list");
        area.show_rows(ui, theme::ROW, found.len(), |ui, range| {
            for &&(id, ref name, color) in &found[range] {
                let room = Atom::default().atom_size(vec2(theme::PADDING, 1.0));
                let row = Button::selectable(shown == Some(id), (room, name.as_str())).truncate();
                let row = ui.add(row.min_size(vec2(ui.available_width(), theme::ROW)));
                let dot = row.rect.left_center() + vec2(theme::PADDING, 0.0);
                ui.painter().circle_filled(dot, 3.5, color);
                if row.accessible_name(format!("Show {name}")).clicked() {
                    form.queue(move |types, _| types.select(id));
                }
            }
        });
    });
}

/// Where the name of something new is typed.
fn name_field(ui: &mut Ui, form: &mut Form<'_>, key: Key, name: &str) {
    if form.can_edit {
        let typed = TextSlot {
            slot: Slot::NewItem(key),
            value: Some(String::new()),
            name,
            hint: &format!("{name}: type its name…"),
            unit: "",
        };
        let rect = widgets::line(ui, theme::ROW);
        form.text(ui, rect, typed);
    }
}

fn definition(ui: &mut Ui, form: &mut Form<'_>, sheet: &TypeSheet) {
    let (info, id) = (&sheet.info, sheet.info.id);
    let mut bar = title_bar(ui);
    let name = format!("Remove the type {}", info.name);
    let about = "Takes it off every entity too. Undo brings it all back.";
    if form.can_edit && tool(&mut bar, "Remove", &name, about) {
        form.queue(move |_, cx| remove_type(cx, id));
    }
    widgets::rest_of_line(&mut bar, widgets::title(&info.name));
    padded(ui, |ui| {
        (sheet.properties.iter()).for_each(|property| form.field(ui, property))
    });

    widgets::rest_of_line(&mut title_bar(ui), widgets::title("Fields"));
    ui.add_space(theme::GAP);
    let opened = form.editor.get::<Types>().opened;
    for (place, field) in info.fields.iter().enumerate() {
        let is_open = opened == Some(field.id);
        field_row(ui, form, info, place, is_open);
        if is_open {
            let properties = sheet.field_properties.iter();
            padded(ui, |ui| {
                properties.for_each(|property| form.field(ui, property))
            });
        }
    }
    padded(ui, |ui| {
        if info.fields.is_empty() {
            ui.label(small("With no fields, a type only marks its entities."));
        }
        name_field(ui, form, Key::NewField(id), "New field");
    });
}

/// Returns its room, which is laid out from the right.
fn title_bar(ui: &mut Ui) -> Ui {
    let rect = widgets::line(ui, theme::ROW + theme::GAP);
    ui.painter().rect_filled(rect, 0, theme::RAISED);
    let room = rect.with_min_x(rect.left() + theme::PADDING);
    widgets::strip(
        ui,
        room.with_max_x(rect.right() - theme::GAP),
        widgets::from_right(),
    )
}

/// A field's name and kind, which unfold it, and the buttons that move and remove it.
fn field_row(ui: &mut Ui, form: &mut Form<'_>, info: &TypeInfo, place: usize, is_open: bool) {
    let FieldInfo { name, kind, .. } = &info.fields[place];
    let (id, field) = (info.id, info.fields[place].id);
    let rect = widgets::line(ui, theme::ROW + 2.0).shrink2(vec2(theme::GAP, 0.0));
    let row = ui.interact(rect, Id::unique(("type field", id, field)), Sense::click());
    row.widget_info(|| {
        WidgetInfo::selected(Role::ListItem, true, is_open, format!("Field {name}"))
    });
    if is_open {
        ui.painter()
            .rect_filled(rect, theme::RADIUS, theme::ACCENT_FILL_WEAK);
    } else if row.has_focus() || ui.rect_contains_pointer(rect) {
        ui.painter().rect_filled(rect, theme::RADIUS, theme::RAISED);
    }
    let (arrow, mut room) = rect.split_left_right_at_x(rect.left() + theme::ROW);
    if widgets::fold_arrow(ui, row.id.with("fold"), name, is_open, arrow) || row.clicked() {
        form.queue(move |types, _| types.open_field((!is_open).then_some(field)));
    }
    room.max.x -= theme::GAP;
    if form.can_edit {
        let mut button = |icon, label: String, is_shown: bool| {
            room.max.x -= theme::ROW;
            let rect = room
                .with_min_x(room.right())
                .with_max_x(room.right() + theme::ROW);
            let id = row.id.with(&label);
            is_shown && {
                let button = icons::button(ui, id, rect, icon, &label, theme::TEXT_FAINT);
                button.on_hover_text(label).clicked()
            }
        };
        if button(Icon::Cross, format!("Remove {name}"), true) {
            form.queue(move |_, cx| remove_field(cx, id, field));
        }
        let above = place
            .checked_sub(1)
            .and_then(|above| info.fields.get(above));
        let below = info.fields.get(place + 1);
        for (icon, way, other) in [(Icon::Down, "down", below), (Icon::Up, "up", above)] {
            let is_clicked = button(icon, format!("Move {name} {way}"), other.is_some());
            if let Some(other) = other.map(|other| other.id).filter(|_| is_clicked) {
                form.queue(move |_, cx| swap_fields(cx, id, [field, other]));
            }
        }
    }
    let summary = match kind {
        FieldKind::List(_) => format!("list of {}", kind_name(kind)),
        _ => kind_name(kind).into(),
    };
    let star = if info.fields[place].required {
        " *"
    } else {
        ""
    };
    let mut left = room.left();
    for (text, font, color) in [
        (format!("{name}{star}"), theme::BODY, theme::TEXT),
        (summary, theme::SMALL, theme::TEXT_WEAK),
    ] {
        let text = widgets::clipped(ui, &text, font, color, room.right() - left);
        left = widgets::paint_text(ui, pos2(left, rect.center().y), text, color) + 2.0 * theme::GAP;
    }
}
