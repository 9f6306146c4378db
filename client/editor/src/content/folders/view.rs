//! A folder as a row of the tree and as a tile. Both open, drag, take drops and have a menu.

use egui::{
    Button, DragAndDrop, Id, Key, LayerId, Order, Rect, Response, Role, ScrollArea, Sense, Ui,
    Vec2, WidgetInfo, pos2, vec2,
};
use jarvig_protocol::{builtin, folder};

use super::dialog::{Question, ask};
use super::model::Row;
use super::{Moved, label, name, open, put};
use crate::content::{ContentBrowser, tile};
use crate::framework::{Editor, Intent};
use crate::scene::DraggedAsset;
use crate::widgets::icons;
use crate::{theme, widgets};

/// Deeper rows are indented no further, so that their names stay in sight.
const MOST_INDENTS: usize = 6;

struct DraggedFolder(String);

pub fn tree(ui: &mut Ui, editor: &Editor, intents: &mut Vec<Intent>) {
    let folders = &editor.get::<ContentBrowser>().library.folders;
    ui.spacing_mut().item_spacing = Vec2::ZERO;
    let area = ScrollArea::vertical().id_salt("folders").auto_shrink(false);
    area.show_rows(ui, theme::ROW, folders.row_count(), |ui, rows| {
        for number in rows {
            let rect = widgets::line(ui, theme::ROW).shrink2(vec2(theme::GAP, 0.0));
            intents.extend(row(ui, rect, folders.row(number), editor));
        }
    });
}

fn row(ui: &Ui, rect: Rect, Row { path, is_expanded }: Row<'_>, editor: &Editor) -> Option<Intent> {
    let library = &editor.get::<ContentBrowser>().library;
    let is_open = library.folders.current() == path && !library.is_searching();
    let id = Id::unique(("folder row", path));
    let response = ui.interact(rect, id, Sense::CLICK | Sense::DRAG);
    let about = || format!("{}, in the tree", label(path));
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_open, about()));
    let (fill, color) = match is_open {
        true => (theme::CONTROL, theme::TEXT_STRONG),
        false => (theme::RAISED, theme::TEXT),
    };
    if is_open || response.hovered() {
        ui.painter().rect_filled(rect, theme::RADIUS, fill);
    }
    let depth = path.split_terminator('/').count().min(MOST_INDENTS);
    let left = rect.left() + theme::GAP + depth as f32 * theme::INDENT;
    let icon = Rect::from_center_size(pos2(left + 8.0, rect.center().y), vec2(13.0, 10.0));
    icons::folder(
        ui.painter(),
        icon,
        if is_open {
            theme::ACCENT
        } else {
            theme::TEXT_FAINT
        },
    );
    let left_of_name = pos2(icon.right() + 1.5 * theme::GAP, rect.center().y);
    let text = widgets::clipped(
        ui,
        &name(path),
        theme::BODY,
        color,
        rect.right() - left_of_name.x,
    );
    widgets::paint_text(ui, left_of_name, text, color);

    let arrow = Rect::from_x_y_ranges(left - theme::INDENT..=left, rect.y_range());
    let folds =
        |is_expanded| widgets::fold_arrow(ui, id.with("fold"), &label(path), is_expanded, arrow);
    if is_expanded.is_some_and(folds) || is_expanded.is_some() && response.double_clicked() {
        let path = path.to_owned();
        return Some(Intent::with(move |browser: &mut ContentBrowser, _| {
            browser.library.folders.toggle(&path)
        }));
    }
    react(ui, &response, path, editor).or(response.clicked().then(|| open(path)))
}

pub fn tile(ui: &Ui, rect: Rect, path: &str, editor: &Editor) -> Option<Intent> {
    let id = Id::unique(("folder", path));
    let (response, picture) = tile::frame(ui, rect, id, (&name(path), &"folder"), false);
    let icon = Rect::from_center_size(picture.center(), vec2(58.0, 46.0));
    icons::folder(ui.painter(), icon, theme::TEXT_FAINT);
    let pressed = |key| tile::takes_key(&response, key);
    if response.double_clicked() || pressed(Key::Enter) {
        return Some(open(path));
    }
    if pressed(Key::F2) {
        return editor
            .can_edit()
            .then(|| ask(Question::Rename(path.into())));
    }
    if pressed(Key::Delete) {
        return editor.can_edit().then(|| remove(path));
    }
    react(ui, &response, path, editor)
}

/// What is in the folder moves out to the one around it.
fn remove(path: &str) -> Intent {
    let (from, to) = (path.to_owned(), folder::split(path).0.to_owned());
    Intent::with(move |browser: &mut ContentBrowser, cx| {
        browser.rename_folder(cx, "Remove", from, to)
    })
}

fn react(ui: &Ui, response: &Response, path: &str, editor: &Editor) -> Option<Intent> {
    let can_change = editor.can_edit() && !path.is_empty();
    if can_change && response.drag_started() {
        DragAndDrop::set_payload(ui, DraggedFolder(path.into()));
    }
    if let Some(pointer) = response
        .interact_pointer_pos()
        .filter(|_| can_change && response.dragged())
    {
        let painter = ui.layer_painter(LayerId::new(Order::Tooltip, response.id));
        let beside = Rect::from_min_size(pointer + Vec2::splat(theme::PADDING), vec2(26.0, 20.0));
        icons::folder(&painter, beside, theme::ACCENT);
    }
    if let Some(moved) = held_over(response, path, editor) {
        widgets::outline(ui, response.rect, 1.5, theme::ACCENT);
        if ui.input(|input| input.pointer.any_released()) {
            DragAndDrop::clear_payload(ui);
            return Some(put(moved, path));
        }
    }
    let mut chosen = None;
    response.context_menu(|ui| {
        let mut button = |text, is_enabled, intent: &dyn Fn() -> Intent| {
            if ui.add_enabled(is_enabled, Button::new(text)).clicked() {
                chosen = Some(intent());
            }
        };
        button("New folder…", editor.can_edit(), &|| {
            ask(Question::New(path.into()))
        });
        button("Rename…", can_change, &|| {
            ask(Question::Rename(path.into()))
        });
        button("Move to folder…", can_change, &|| {
            ask(Question::Move(Moved::Folder(path.into())))
        });
        button("Remove, and keep its assets", can_change, &|| remove(path));
    });
    chosen
}

/// What is being dragged over a folder, if it can go there.
fn held_over(response: &Response, path: &str, editor: &Editor) -> Option<Moved> {
    if let Some(held) = response.dnd_hover_payload::<DraggedFolder>() {
        let fits = folder::within(path, &held.0).is_none() && folder::split(&held.0).0 != path;
        return fits.then(|| Moved::Folder(held.0.clone()));
    }
    let uuid = response.dnd_hover_payload::<DraggedAsset>()?.uuid;
    let item = editor.get::<ContentBrowser>().library.get(uuid)?;
    (item.folder != path && !builtin::is_reserved(uuid)).then(|| Moved::Assets(vec![uuid]))
}
