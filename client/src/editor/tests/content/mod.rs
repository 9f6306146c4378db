//! The content browser, components and materials.

mod components;
mod files;
mod materials;

use jarvig_protocol::components::{Block, Described, Material};
use jarvig_protocol::snapshot::{MaterialRecord, SnapshotDiff};
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetSource, AssetUuid, Content, OutlineDelta,
};

use super::world::id;
use super::*;
use crate::editor::model::stage::DraggedAsset;

fn brick() -> AssetUuid {
    AssetUuid::from_random_bits(1)
}

fn moss() -> AssetUuid {
    AssetUuid::from_random_bits(2)
}

impl ScriptedWorld {
    /// Adds a material, or changes the one in that slot.
    fn put_material(&mut self, slot: usize, asset: AssetUuid, name: &str, material: Material) {
        let mut diff = SnapshotDiff::default();
        let (id, name) = (id(slot), name.into());
        diff.materials.push(MaterialRecord {
            id,
            asset,
            name,
            material,
        });
        self.snapshot.apply(diff).unwrap();
        self.announce(OutlineDelta::default());
    }
}

/// With two materials of the world's own, and a wall of the first.
pub(super) fn furnished() -> Desk {
    let mut world = ScriptedWorld::new();
    world.put_material(10, brick(), "Brick", Material::default());
    world.put_material(11, moss(), "Moss", Material::default());
    let wall = Block {
        material: brick(),
        ..Block::default()
    };
    world.add("Wall", [0.0, 0.0, -6.0], Some(wall.to_data()));
    world.oracle =
        Box::new(|it| (*it == Query::Assets).then(|| Ok(QueryResult::Content(Box::default()))));
    world.start_over();
    Desk::on(world)
}

fn tiles(desk: &Desk) -> Vec<&str> {
    let library = &desk.editor().content.library;
    let items = (0..).map_while(|place| library.shown(place));
    let is_drawn = |label: &str, kind| {
        desk.ui
            .query_by_label(&format!("{label}, {kind}"))
            .is_some()
    };
    items
        .filter(|it| is_drawn(&it.label, it.kind))
        .map(|it| &*it.label)
        .collect()
}

#[test]
fn the_browser_lists_assets_by_kind_and_name_and_follows_the_world() {
    let mut desk = furnished();
    assert_eq!(tiles(&desk), ["Ball", "Cube", "Brick", "Moss", "Chalk"]);
    desk.click("Materials");
    desk.elsewhere(|world| world.put_material(11, moss(), "Algae", Material::default()));
    assert_eq!(tiles(&desk), ["Algae", "Brick", "Chalk"]);
}

#[test]
fn search_matches_names_and_source_files_in_any_case() {
    let mut desk = furnished();
    let imported = Asset {
        uuid: moss(),
        name: "Moss".into(),
        source: Some(AssetSource {
            file: "Forest.glb".into(),
            place: "materials/0".into(),
        }),
        content: AssetContent::Material(Vec::new()),
    };
    let content = Content {
        assets: vec![imported],
        entities: Vec::new(),
    };
    let found = QueryResult::Content(Box::new(content));
    desk.elsewhere(|it| {
        it.oracle = Box::new(move |query| (*query == Query::Assets).then(|| Ok(found.clone())))
    });
    desk.type_in("Search content", "forest MO");
    assert_eq!(tiles(&desk), ["Moss"]);
    desk.ui.event(Event::Text("x".into()));
    desk.ui.run();
    assert!(desk.shows("Nothing matches"));
    let reads = desk
        .world()
        .queries
        .iter()
        .filter(|it| **it == Query::Assets);
    assert_eq!(reads.count(), 1);
}

#[test]
fn only_the_tiles_in_sight_are_laid_out() {
    let mut desk = furnished();
    desk.elsewhere(|world| {
        for slot in 20..2000 {
            world.put_material(
                slot,
                AssetUuid::random(),
                &format!("Paint {slot}"),
                Material::default(),
            );
        }
        world.start_over();
    });
    let laid_out = desk.ui.query_all_by_label_contains(", material").count();
    assert!((1..60).contains(&laid_out), "{laid_out}");
}

#[test]
fn delete_on_a_tile_is_for_that_asset_and_leaves_the_selection_alone() {
    let mut desk = furnished();
    desk.click("Wall, Block");
    desk.click("Moss, material");
    desk.key(Key::Delete);
    assert_eq!(
        desk.requests(),
        [[Command::DestroyAssets {
            assets: vec![moss()]
        }]]
    );
}

#[test]
fn enter_on_a_tile_places_a_mesh_or_gives_the_selection_a_material() {
    let mut desk = furnished();
    desk.click("Wall, Block");
    desk.click("Moss, material");
    desk.key(Key::Enter);
    desk.click("Ball, mesh");
    desk.key(Key::Enter);
    let [assign, place] = desk.requests() else {
        panic!("{:?}", desk.requests());
    };
    assert!(
        matches!(&assign[..], [Command::SetProperty { value, .. }] if value.assets() == [moss()])
    );
    assert!(matches!(&place[..], [Command::CreateEntity { name, .. }] if name.starts_with("Ball")));
}

#[test]
fn a_tile_dragged_onto_a_field_of_its_kind_sets_it() {
    let mut desk = furnished();
    desk.click("Wall, Block");
    let field = desk
        .ui
        .get_by_role_and_label(Role::ComboBox, "Material")
        .rect()
        .center();
    for (tile, kind) in [
        ("Ball, mesh", AssetKind::Mesh),
        ("Moss, material", AssetKind::Material),
    ] {
        let from = desk.ui.get_by_label(tile).rect().center();
        desk.ui.hover_at(from);
        desk.ui.drag_at(from);
        desk.ui.hover_at(from + egui::vec2(20.0, 0.0));
        desk.ui.hover_at(field);
        desk.ui.run_steps(2);
        let payload = egui::DragAndDrop::payload::<DraggedAsset>(&desk.ui.ctx);
        assert_eq!(payload.map(|it| it.kind), Some(kind));
        desk.ui.event(button(field, PointerButton::Primary, false));
        desk.ui.run();
    }
    let (target, component, field) = (desk.uuid("Wall"), Block::TYPE, Block::MATERIAL);
    let value = moss().into();
    assert_eq!(
        desk.requests(),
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
    let mut desk = furnished();
    desk.click("Cube, mesh");
    desk.click("Select users");
    assert_eq!(desk.selected(), [desk.uuid("Crate")]);
    assert_eq!(desk.value("Name"), "Crate");
}
