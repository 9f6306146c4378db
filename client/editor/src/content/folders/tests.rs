//! Browsing and arranging folders.

use egui::{Key, PointerButton};
use egui_kittest::kittest::Queryable;
use jarvig_protocol::{AssetUuid, Command};

use crate::content::ContentBrowser;
use crate::testing::{TestApp, brick, button, moss, with_materials};

fn put(asset: AssetUuid, folder: &str) -> Command {
    let (assets, folder) = (vec![asset], folder.into());
    Command::MoveAssets { assets, folder }
}

fn rename(from: &str, to: &str) -> Command {
    let (from, to) = (from.into(), to.into());
    Command::RenameFolder { from, to }
}

fn sorted() -> TestApp {
    let mut app = with_materials();
    app.elsewhere(|world| {
        world.change(put(moss(), "Kit/Plants"));
        world.change(put(brick(), "Walls"));
    });
    app
}

fn has(app: &TestApp, label: &str) -> bool {
    app.ui.query_by_label(label).is_some()
}

fn current(app: &TestApp) -> &str {
    app.editor()
        .get::<ContentBrowser>()
        .library
        .folders
        .current()
}

fn drag(app: &mut TestApp, from: &str, to: &str) {
    let [from, to] = [from, to].map(|label| app.ui.get_by_label(label).rect().center());
    app.carry(from, to);
    app.put_down(to);
}

fn choose(app: &mut TestApp, on: &str, entry: &str) {
    let at = app.ui.get_by_label(on).rect().center();
    app.ui.hover_at(at);
    for is_pressed in [true, false] {
        app.ui
            .event(button(at, PointerButton::Secondary, is_pressed));
    }
    app.ui.run();
    app.click(entry);
}

#[test]
fn a_folder_shows_what_is_directly_in_it_and_a_search_looks_through_all() {
    let mut app = sorted();
    assert!(has(&app, "Cube, mesh") && !has(&app, "Moss, material"));
    app.click("Kit, in the tree");
    assert!(!has(&app, "Cube, mesh") && !has(&app, "Moss, material"));
    app.click("Plants, folder");
    app.key(Key::Enter);
    assert!(has(&app, "Moss, material") && has(&app, "Kit/Plants, in the tree"));
    app.type_in("Search content", "walls");
    assert!(has(&app, "Cinder, material") && !has(&app, "Moss, material"));
    choose(&mut app, "Cinder, material", "Show in its folder");
    assert_eq!(
        (current(&app), &*app.value("Search content")),
        ("Walls", "")
    );
}

#[test]
fn the_open_folder_is_followed_when_a_colleague_renames_it() {
    let mut app = sorted();
    app.click("Kit, in the tree");
    app.elsewhere(|world| world.change(rename("Kit", "Old/Set")));
    assert_eq!(current(&app), "Old/Set");
    assert!(has(&app, "Plants, folder"));
    let assets = vec![moss()];
    app.elsewhere(|world| world.change(Command::DestroyAssets { assets }));
    assert_eq!(current(&app), "");
}

#[test]
fn assets_and_folders_are_dragged_to_where_they_can_go() {
    let mut app = sorted();
    drag(&mut app, "Cube, mesh", "Kit, folder");
    drag(&mut app, "Kit, folder", "Kit, in the tree");
    assert!(app.requests().is_empty());
    drag(&mut app, "Kit, folder", "Walls, folder");
    app.click("Walls, in the tree");
    drag(&mut app, "Cinder, material", "Content, in the tree");
    assert_eq!(
        app.requests(),
        [[rename("Kit", "Walls/Kit")], [put(brick(), "")]]
    );
}

#[test]
fn a_new_folder_is_this_users_own_until_it_holds_an_asset() {
    let mut app = with_materials();
    app.click("New folder");
    app.write("Stone");
    app.key(Key::Enter);
    app.click("Stone, folder");
    app.key(Key::F2);
    app.write("Rock");
    app.key(Key::Enter);
    assert!(app.requests().is_empty() && !has(&app, "Stone, folder"));
    choose(&mut app, "Cinder, material", "Move to folder…");
    app.click("Rock");
    assert_eq!(app.requests(), [[put(brick(), "Rock")]]);
    app.click("Rock, in the tree");
    app.click("New material");
    assert!(matches!(&app.requests()[1][..], [Command::CreateAsset(new)] if new.folder == "Rock"));
}

#[test]
fn all_that_a_search_finds_moves_at_once_but_for_what_is_built_in() {
    let mut app = sorted();
    app.click("Materials");
    app.type_in("Search content", "i");
    choose(&mut app, "Moss, material", "Move all 2 to folder…");
    app.write("A / B");
    app.key(Key::Enter);
    let (assets, folder) = (vec![brick(), moss()], "A/B".into());
    assert_eq!(app.requests(), [[Command::MoveAssets { assets, folder }]]);
}

#[test]
fn a_removed_folder_leaves_its_assets_and_the_selection_alone() {
    let mut app = sorted();
    app.click("Wall, Block");
    app.click("Walls, folder");
    app.key(Key::Delete);
    assert_eq!(app.requests(), [[rename("Walls", "")]]);
}
