//! The content browser's panel: a search, the tree of folders, and a tile for all that is in one.

use egui::{Button, Id, Rect, RichText, ScrollArea, Ui, vec2};
use jarvig_protocol::AssetKind;

use super::library::Library;
use super::{ContentBrowser, NEW_FOLDER, NEW_MATERIAL, PANE, folders, tile};
use crate::files::IMPORT;
use crate::framework::{Editor, Intent, ViewRenderer, controls};
use crate::theme;
use crate::widgets::{self, search_field};

const KINDS: [(Option<AssetKind>, &str); 5] = [
    (None, "All"),
    (Some(AssetKind::Prefab), "Prefabs"),
    (Some(AssetKind::Mesh), "Meshes"),
    (Some(AssetKind::Material), "Materials"),
    (Some(AssetKind::Texture), "Textures"),
];
const TREE_WIDTH: f32 = 190.0;

pub fn show(ui: &mut Ui, editor: &mut Editor, renderer: &mut dyn ViewRenderer) {
    let (bar, body) =
        (ui.available_rect_before_wrap()).split_top_bottom_at_y(ui.cursor().top() + theme::BAR);
    ui.take_available_space();
    let mut intents = Vec::new();
    let inset = bar.shrink2(vec2(theme::PADDING, 0.0));
    let mut line = widgets::strip(ui, inset, widgets::from_left());
    line.shrink_clip_rect(bar);
    tools(&mut line, editor, &mut intents);

    let (library, mut room) = (&editor.get::<ContentBrowser>().library, body);
    if !library.folders.all().is_empty() {
        let tree;
        (tree, room) = body.split_left_right_at_x(body.left() + TREE_WIDTH.min(body.width() / 3.0));
        ui.painter()
            .vline(tree.right(), tree.y_range(), (1.0, theme::BORDER));
        let mut tree = widgets::strip(ui, tree.with_min_x(tree.left() + theme::GAP), *ui.layout());
        folders::view::tree(&mut tree, editor, &mut intents);
    }
    if library.shown_count() + folder_tiles(library) > 0 {
        let grid = room.with_min_x(room.left() + theme::PADDING - theme::GAP);
        let mut grid = widgets::strip(ui, grid, *ui.layout());
        tiles(&mut grid, editor, renderer, &mut intents);
    } else if editor.world.is_loaded {
        let (state, advice) = match library.kind {
            _ if library.is_searching() => (
                "Nothing matches",
                "Search for other words, or drop .glb and .gltf files on the window.",
            ),
            Some(_) => (
                "None of that kind here",
                "Choose All, or search through every folder.",
            ),
            None => (
                "This folder is empty",
                "Drag assets onto it. Colleagues see it once it holds one.",
            ),
        };
        widgets::empty(ui, room, state, advice);
    }
    editor.apply(intents);
    controls::notice(ui, editor, PANE, body, body.bottom());
}

/// How many tiles of folders come before those of assets.
fn folder_tiles(library: &Library) -> usize {
    match library.is_searching() {
        true => 0,
        false => library.folders.inner_count(),
    }
}

fn tools(ui: &mut Ui, editor: &Editor, intents: &mut Vec<Intent>) {
    let library = &editor.get::<ContentBrowser>().library;
    let (mut search, mut kind) = (library.search.clone(), library.kind);
    ui.spacing_mut().item_spacing.x = theme::GAP;
    let width = (ui.available_width() - 550.0).clamp(90.0, 220.0);
    let id = Id::unique("content search");
    search_field(ui, id, &mut search, width, "Search content");
    ui.add_space(theme::GAP);
    for (each, name) in KINDS {
        let button = Button::selectable(kind == each, RichText::new(name).small());
        if ui.add(button).clicked() {
            kind = each;
        }
    }
    if (&*search, kind) != (&*library.search, library.kind) {
        intents.push(Intent::with(move |browser: &mut ContentBrowser, _| {
            browser.library.filter(search, kind)
        }));
    }
    ui.with_layout(widgets::from_right(), |ui| {
        for (text, action) in [
            ("Import…", IMPORT),
            ("New material", NEW_MATERIAL),
            ("New folder", NEW_FOLDER),
        ] {
            if ui.available_width() > 80.0 {
                intents.extend(controls::header_button(ui, editor, text, action));
            }
        }
    });
}

/// Only the rows in sight are laid out.
fn tiles(ui: &mut Ui, editor: &Editor, renderer: &mut dyn ViewRenderer, intents: &mut Vec<Intent>) {
    let library = &editor.get::<ContentBrowser>().library;
    let columns = (((ui.available_width() - theme::GAP) / tile::SIZE.x) as usize).max(1);
    let first_asset = folder_tiles(library);
    let rows = (first_asset + library.shown_count()).div_ceil(columns);
    ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
    let area =
        ScrollArea::vertical().id_salt((&*library.search, library.kind, library.folders.current()));
    area.auto_shrink(false)
        .show_rows(ui, tile::SIZE.y, rows, |ui, rows| {
            for row in rows {
                let (_, line) = ui.allocate_space(vec2(ui.available_width(), tile::SIZE.y));
                for (column, place) in (row * columns..).take(columns).enumerate() {
                    let corner = line.min + vec2(column as f32 * tile::SIZE.x, 0.0);
                    let rect = Rect::from_min_size(corner, tile::SIZE);
                    intents.extend(match place.checked_sub(first_asset) {
                        Some(place) => (library.shown(place))
                            .and_then(|item| tile::show(ui, rect, item, editor, renderer)),
                        None => (library.folders.inner(place))
                            .and_then(|path| folders::view::tile(ui, rect, path, editor)),
                    });
                }
            }
        });
}
