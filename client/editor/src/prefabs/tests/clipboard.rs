use egui::Event;
use jarvig_protocol::PropertyValue;
use serde_json::json;

use super::editing::editing;
use super::*;
use crate::clipboard::tests::deliver;
use crate::testing::moss;

fn copy(app: &mut TestApp, entity: EntityUuid) -> String {
    select(app, &[entity]);
    deliver(app, [Event::Copy])
}

fn paste(app: &mut TestApp, text: &str) -> EntityUuid {
    deliver(app, [Event::Paste(text.into())]);
    serve(app);
    app.selected()[0]
}

#[test]
fn a_pasted_instance_has_its_parts_once_with_its_overrides_and_added_children() {
    let mut app = with_lanterns();
    let post = part(&app, second(), "Post");
    app.elsewhere(|world| {
        world.put(post, [0.0, 7.0, 0.0]);
        world.add_under(Some(post), "Moth", Transform::default(), None);
    });
    select(&mut app, &[second()]);
    let text = deliver(&mut app, [Event::Cut]);
    app.server().serve();
    deliver(&mut app, []);
    assert!(!app.editor().world.hierarchy.contains(post));

    let root = paste(&mut app, &text);
    assert_eq!(app.selected(), [root]);
    assert_eq!(below(&app, root), "Post Flame +Moth");
    assert_eq!(app.shown_at(part(&app, root, "Post")), [2.0, 7.0, -5.0]);
    assert_eq!(overridden(&mut app, root).len(), 1);
}

#[test]
fn parts_that_are_copied_without_their_root_paste_as_plain_entities() {
    let mut app = with_lanterns();
    let post = app.uuid("Post");
    let text = copy(&mut app, post);
    let pasted = paste(&mut app, &text);
    assert_eq!(app.editor().scene().instance_root(pasted), None);
    assert_eq!(
        (&*below(&app, pasted), app.shown_at(pasted)),
        ("+Flame", [-2.0, 3.0, -5.0])
    );
}

#[test]
fn a_paste_while_a_prefab_is_edited_goes_into_it_and_a_cut_comes_out() {
    let mut app = editing();
    let lamp = app.uuid("Lamp");
    let text = copy(&mut app, lamp);
    let pasted = paste(&mut app, &text);
    assert_eq!(below(&app, second()), "Post Flame Lamp");
    assert_eq!(app.shown_at(pasted), app.shown_at(lamp));
    deliver(&mut app, [Event::Cut]);
    assert!(matches!(
        app.requests().last().unwrap()[..],
        [
            Command::EditPrefab { .. },
            Command::DestroyTreeIfUnchanged { .. }
        ]
    ));
    serve(&mut app);
    assert_eq!(below(&app, second()), "Post Flame");
}

#[test]
fn another_world_gets_nested_prefabs_with_their_materials_and_goes_over_to_its_own_types() {
    let mut source = with_lanterns();
    let (inner, post) = (source.uuid("Lantern"), source.uuid("Post"));
    let gate = source.elsewhere(|world| {
        world.add_material(moss(), "Moss", None);
        world.set(
            post,
            Block::TYPE,
            Block::MATERIAL,
            PropertyValue::Asset(moss()),
        );
        let fields = json!([{"name": "fuel", "type": "int"}, {"name": "wick", "type": "entity"}]);
        world.define("Burns", fields);
        world.give(
            "Post",
            "Burns",
            json!({"fuel": 3, "wick": world.named("Flame").to_string()}),
        );
        world.change(Command::ApplyOverrides(inner.into()));
        let gate = world.add("Gate", [0.0, 1.0, 0.0], None);
        world.change(crate::hierarchy::reparent(inner, Some(gate), None));
        // Its uuid sorts before that of the prefab which it holds.
        let uuid = Some(AssetUuid::from_random_bits(5));
        world.change(Command::CreatePrefab {
            uuid,
            name: "Gate".into(),
            from: gate,
        });
        world.step();
        let burns = world.type_named("Burns");
        let fuel = burns
            .fields
            .iter()
            .find(|field| field.name == "fuel")
            .unwrap();
        world.set(post, burns.id, fuel.id, PropertyValue::Int(9));
        gate
    });
    let text = copy(&mut source, gate);

    let mut world = TestServer::new();
    let fuel = json!({"name": "fuel", "id": 300, "type": "float"});
    world.run_json(json!({"op": "DefineType", "name": "Burns", "id": 301, "fields": [fuel]}));
    let mut app = TestApp::on(world);
    for _ in 0..2 {
        let root = paste(&mut app, &text);
        assert_eq!(below(&app, root), "Lantern Post Flame");
        let set = json!({"fuel": 9.0, "wick": part(&app, root, "Flame").to_string()});
        assert_eq!(
            app.world().set_fields(part(&app, root, "Post"), "Burns"),
            set
        );
    }
    let snapshot = app.editor().snapshot();
    assert_eq!(snapshot.prefabs().count(), 2);
    assert!(
        snapshot
            .materials()
            .any(|material| material.asset == moss())
    );
}

#[test]
fn a_nested_instance_that_is_copied_alone_pastes_as_an_instance_with_its_overrides() {
    let mut source = with_gate();
    let inner = source.uuid("Lantern");
    let text = copy(&mut source, inner);
    for app in [&mut source, &mut TestApp::new()] {
        let root = paste(app, &text);
        assert_eq!(app.editor().scene().prefab_of(root), Some(lantern()));
        assert_eq!(below(app, root), "Post Flame");
        assert_eq!(app.shown_at(part(app, root, "Post")), [-2.0, 7.0, -5.0]);
        assert_eq!(overridden(app, root).len(), 1);
    }
}

#[test]
fn a_child_whose_part_has_left_the_prefab_is_pasted_further_up_and_in_its_place() {
    for (gone, left) in [("Flame", "Post +Moth"), ("Post", "+Moth")] {
        let mut app = with_lanterns();
        let (flame, first, gone) = (
            part(&app, second(), "Flame"),
            app.uuid("Lantern"),
            app.uuid(gone),
        );
        app.elsewhere(|world| {
            world.add_under(Some(flame), "Moth", Transform::at([0.0, 0.5, 0.0]), None)
        });
        let text = copy(&mut app, second());
        app.elsewhere(|world| {
            world.change(Command::EditPrefab { target: first });
            world.change(Command::DestroyTree {
                targets: vec![gone],
            });
        });
        let root = paste(&mut app, &text);
        assert_eq!((app.selected(), &*below(&app, root)), (&[root][..], left));
        assert_eq!(app.shown_at(part(&app, root, "Moth")), [2.0, 4.5, -5.0]);
        app.press(crate::framework::CTRL, egui::Key::Z);
        serve(&mut app);
        assert!(!app.editor().world.hierarchy.contains(root));
    }
}
