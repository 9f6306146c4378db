mod clipboard;
mod editing;
mod instances;
mod overrides;

use egui::Modifiers;
use jarvig_protocol::components::{Block, Described, PointLight, Transform};
use jarvig_protocol::prefab::{InstanceReport, Property};
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{AssetUuid, Command, EntityUuid};
use jarvig_view::ViewId;

use crate::testing::{TestApp, TestServer};

fn lantern() -> AssetUuid {
    AssetUuid::from_random_bits(77)
}

fn second() -> EntityUuid {
    EntityUuid::from_random_bits(78)
}

/// The prefab Lantern is a Post that holds a Flame. Its instances are Lantern and Second.
fn with_lanterns() -> TestApp {
    let mut world = TestServer::new();
    let root = world.add("Lantern", [-2.0, 0.0, -5.0], None);
    let block = Block {
        size: [0.5, 2.0, 0.5],
        ..Block::default()
    };
    let post = world.add_under(
        Some(root),
        "Post",
        Transform::at([0.0, 3.0, 0.0]),
        Some(block.to_data()),
    );
    let light = Some(PointLight::default().to_data());
    world.add_under(Some(post), "Flame", Transform::at([0.0, 1.0, 0.0]), light);
    world.change(Command::CreatePrefab {
        uuid: Some(lantern()),
        name: "Lantern".into(),
        from: root,
    });
    world.change(Command::PlacePrefab {
        uuid: Some(second()),
        prefab: lantern(),
        name: Some("Second".into()),
        parent: None,
        pose: Transform::at([2.0, 0.0, -5.0]).to_fields().into(),
    });
    TestApp::on(world)
}

/// Lantern lies within an instance of the prefab Gate, which overrides the place of its Post.
fn with_gate() -> TestApp {
    let mut app = with_lanterns();
    let (inner, post) = (app.uuid("Lantern"), app.uuid("Post"));
    app.elsewhere(|world| {
        world.put(post, [0.0, 7.0, 0.0]);
        let from = world.add("Gate", [0.0, 1.0, 0.0], None);
        world.change(crate::hierarchy::reparent(inner, Some(from), None));
        let (uuid, name) = (None, "Gate".into());
        world.change(Command::CreatePrefab { uuid, name, from });
    });
    app
}

/// Serves the oldest request, which must not be refused.
#[track_caller]
fn serve(app: &mut TestApp) {
    let before = app.world().revision();
    app.elsewhere(TestServer::serve);
    let notice = app.editor().notice.as_ref().map(|notice| &notice.text);
    assert_eq!(app.world().revision(), before + 1, "{notice:?}");
}

/// The names of an entity's descendants. That of one which is no part has a plus.
fn below(app: &TestApp, root: EntityUuid) -> String {
    let rows = app.editor().world.hierarchy.subtree(root).skip(1);
    let names = rows.map(|row| format!("{}{}", if row.is_part { "" } else { "+" }, row.name));
    names.collect::<Vec<_>>().join(" ")
}

fn part(app: &TestApp, root: EntityUuid, name: &str) -> EntityUuid {
    let mut rows = app.editor().world.hierarchy.subtree(root);
    rows.find(|row| *row.name == *name).unwrap().uuid
}

fn report(app: &mut TestApp, root: EntityUuid) -> InstanceReport {
    match app.server().read(Query::Instance(root)) {
        Ok(QueryResult::Instance(Some(report))) => report,
        other => panic!("{other:?}"),
    }
}

fn overridden(app: &mut TestApp, root: EntityUuid) -> Vec<Property> {
    let overrides = report(app, root).overrides.into_iter();
    overrides.map(|found| found.property).collect()
}

fn select(app: &mut TestApp, entities: &[EntityUuid]) {
    app.context().select_and_reveal(entities.iter().copied());
    app.ui.run();
}

/// Clicks where no marker or handle is, and where the renderer finds this entity.
fn click_on(app: &mut TestApp, entity: Option<EntityUuid>) {
    app.renderer().mesh = entity;
    app.ui.run_steps(4);
    app.click_at(clear_spot(app), Modifiers::NONE);
}

fn clear_spot(app: &TestApp) -> egui::Pos2 {
    app.canvas(ViewId::Main).left_center() + egui::vec2(20.0, 0.0)
}
