//! The content browser, components and materials.

use egui::{Event, Key, PointerButton, Role};
use egui_kittest::kittest::Queryable;
use jarvig_protocol::components::{Block, Described};
use jarvig_protocol::wire::Query;
use jarvig_protocol::{AssetKind, AssetUuid, Command};

use super::ContentBrowser;
use crate::scene::DraggedAsset;
use crate::shell::input::InputPacer;
use crate::testing::{TestApp, button, moss, with_materials};

fn tiles(app: &TestApp) -> Vec<&str> {
    let library = &app.editor().get::<ContentBrowser>().library;
    let items = (0..).map_while(|place| library.shown(place));
    let is_drawn = |label: &str, kind| app.ui.query_by_label(&format!("{label}, {kind}")).is_some();
    items
        .filter(|it| is_drawn(&it.label, it.kind))
        .map(|it| &*it.label)
        .collect()
}

#[test]
fn the_browser_lists_assets_by_kind_and_name_and_follows_the_world() {
    let mut app = with_materials();
    assert_eq!(
        tiles(&app)[..8],
        [
            "Cube", "Cylinder", "Plane", "Sphere", "Cinder", "Moss", "Brick", "Dirt"
        ]
    );
    app.click("Materials");
    app.elsewhere(|world| {
        world.change(Command::RenameAsset {
            asset: moss(),
            name: "Algae".into(),
        })
    });
    assert_eq!(tiles(&app)[..4], ["Algae", "Cinder", "Brick", "Dirt"]);
}

#[test]
fn search_matches_names_and_source_files_in_any_case() {
    let mut app = with_materials();
    app.type_in("Search content", "forest MO");
    assert_eq!(tiles(&app), ["Moss"]);
    app.ui.event(Event::Text("x".into()));
    app.ui.run();
    assert!(app.shows("Nothing matches"));
    let reads = app
        .world()
        .queries
        .iter()
        .filter(|it| **it == Query::Assets);
    assert_eq!(reads.count(), 1);
}

#[test]
fn the_key_that_opens_the_search_is_not_typed_into_it() {
    let (app, mut pacer) = (with_materials(), InputPacer::default());
    let key = crate::widgets::keys::event(egui::Modifiers::ALT, Key::Num5, true);
    for (text, count) in [("5", 1), ("[", 2)] {
        let (mut events, mut passed) = (vec![key.clone(), Event::Text(text.into())], 0);
        while pacer.pace(&app.ui.ctx, app.editor().keymap(), &mut events) {
            passed += events.drain(..).count();
        }
        assert_eq!(passed + events.len(), count, "{text}");
    }
}

#[test]
fn only_the_tiles_in_sight_are_laid_out() {
    let mut app = with_materials();
    app.elsewhere(|world| {
        for slot in 20..2000 {
            world.add_material(AssetUuid::random(), &format!("Paint {slot}"), None);
        }
    });
    let laid_out = app.ui.query_all_by_label_contains(", material").count();
    assert!((1..60).contains(&laid_out), "{laid_out}");
}

#[test]
fn delete_on_a_tile_is_for_that_asset_and_leaves_the_selection_alone() {
    let mut app = with_materials();
    app.click("Wall, Block");
    app.click("Moss, material");
    app.key(Key::Delete);
    assert_eq!(
        app.requests(),
        [[Command::DestroyAssets {
            assets: vec![moss()]
        }]]
    );
}

#[test]
fn enter_on_a_tile_places_a_mesh_or_gives_the_selection_a_material() {
    let mut app = with_materials();
    app.click("Wall, Block");
    app.click("Moss, material");
    app.key(Key::Enter);
    app.click("Sphere, mesh");
    app.key(Key::Enter);
    let [assign, place] = app.requests() else {
        panic!("{:?}", app.requests());
    };
    assert!(
        matches!(&assign[..], [Command::SetProperty { value, .. }] if value.assets() == [moss()])
    );
    assert!(
        matches!(&place[..], [Command::CreateEntity { name, .. }] if name.starts_with("Sphere"))
    );
}

#[test]
fn a_tile_dragged_onto_a_field_of_its_kind_sets_it() {
    let mut app = with_materials();
    app.click("Wall, Block");
    let field = app
        .ui
        .get_by_role_and_label(Role::ComboBox, "Material")
        .rect()
        .center();
    for (tile, kind) in [
        ("Sphere, mesh", AssetKind::Mesh),
        ("Moss, material", AssetKind::Material),
    ] {
        let from = app.ui.get_by_label(tile).rect().center();
        app.ui.hover_at(from);
        app.ui.drag_at(from);
        app.ui.hover_at(from + egui::vec2(20.0, 0.0));
        app.ui.hover_at(field);
        app.ui.run_steps(2);
        let payload = egui::DragAndDrop::payload::<DraggedAsset>(&app.ui.ctx);
        assert_eq!(payload.map(|it| it.kind), Some(kind));
        app.ui.event(button(field, PointerButton::Primary, false));
        app.ui.run();
    }
    let (target, component, field) = (app.uuid("Wall"), Block::TYPE, Block::MATERIAL);
    let value = moss().into();
    assert_eq!(
        app.requests(),
        [[Command::SetProperty {
            target,
            component,
            field,
            value
        }]]
    );
}

#[test]
fn select_users_selects_what_is_drawn_with_a_mesh_and_no_block() {
    let mut app = with_materials();
    app.click("Cube, mesh");
    app.click("Select users");
    assert_eq!(app.selected(), [app.uuid("Crate")]);
    assert_eq!(app.value("Name"), "Crate");
}
