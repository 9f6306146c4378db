//! The fields of a world's own types.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use jarvig_protocol::wire::Role;
use jarvig_protocol::{Command, EntityUuid};
use jarvig_view::ViewId;
use serde_json::{Value, json};

use crate::framework::PickMode;
use crate::testing::{COLLEAGUE, TestApp, TestServer, brick, with_materials};
use crate::viewport;

fn at_door() -> TestApp {
    let mut app = TestApp::with_door();
    app.pick_all(&[app.uuid("Lamp")]);
    app
}

fn saved(app: &mut TestApp, name: &str, component: &str) -> Value {
    app.serve_all();
    app.world().set_fields(app.uuid(name), component)
}

fn click_in_view(app: &mut TestApp, entity: Option<EntityUuid>) {
    app.intend(viewport::click(ViewId::Main, entity, PickMode::Replace));
    app.ui.run();
}

#[test]
fn a_custom_type_is_added_and_its_section_follows_the_definition() {
    let mut app = TestApp::with_door();
    app.click("Crate, Mesh");
    app.click("Add component");
    app.ui
        .get_by_role_and_label(egui::Role::Button, "Door")
        .click();
    app.ui.run();
    app.serve_all();
    assert_eq!(app.value("Hp"), "30");
    assert!(app.shows("Key *"));
    let fields = json!([{"name": "health", "renamed_from": "hp", "type": "int", "default": 50}]);
    app.elsewhere(|world| world.define("Door", fields));
    assert_eq!(app.value("Health"), "50");
    assert!(!app.shows("Key *"));
    app.elsewhere(|world| world.run_json(json!({"op": "RemoveType", "name": "Door"})));
    assert!(!app.shows("Health"));
}

#[test]
fn among_many_types_one_is_found_by_typing() {
    let mut world = TestServer::new();
    (0..30).for_each(|number| world.define(&format!("monster_{number}"), json!([])));
    let mut app = TestApp::on(world);
    app.click("Crate, Mesh");
    app.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::A);
    app.write("R_27");
    app.key(Key::Enter);
    assert_eq!(app.request_labels(), ["Add monster_27 to Crate"]);
}

#[test]
fn a_field_is_set_even_to_its_default_and_stays_so_until_it_is_reset() {
    let mut app = at_door();
    assert!(!app.shows("Reset Hp"));
    app.type_in("Hp", "3");
    app.write("0");
    app.key(Key::Enter);
    app.enter("Hinge Y", "7");
    let set = json!({"hp": 30, "hinge": [1.0, 7.0, 3.0]});
    assert_eq!(saved(&mut app, "Lamp", "Door"), set);

    app.click("Reset Hinge");
    assert!(app.value("Hinge Y") == "2" && !app.shows("Reset Hinge"));
    let label = app.ui.get_by_label("Reset Hp").rect().left_center() - egui::vec2(20.0, 0.0);
    app.ui.hover_at(label);
    for pressed in [true, false] {
        (app.ui).event(crate::testing::button(
            label,
            egui::PointerButton::Secondary,
            pressed,
        ));
    }
    app.ui.run();
    app.click("Reset");
    assert_eq!(saved(&mut app, "Lamp", "Door"), json!({}));
    assert_eq!(app.request_labels().last().unwrap(), "Reset hp of Lamp");
}

#[test]
fn a_whole_number_without_bounds_keeps_every_digit() {
    let mut app = at_door();
    app.enter("Hp", "-9007199254740993");
    assert_eq!(
        saved(&mut app, "Lamp", "Door")["hp"],
        -9_007_199_254_740_993_i64
    );
    assert_eq!(app.value("Hp"), "-9007199254740993");
}

#[test]
fn an_entity_is_picked_in_the_outliner_or_a_view_and_escape_cancels() {
    let mut app = at_door();
    let [lamp, spot] = ["Lamp", "Spot"].map(|name| app.uuid(name));
    app.click("Pick Key");
    app.key(Key::Escape);
    assert!(app.shows("Key: None") && app.selected() == [lamp]);

    app.click("Key: None");
    app.click("Crate, Mesh");
    assert!(app.shows("Key: Crate") && app.selected() == [lamp]);
    app.click("Pick Key");
    click_in_view(&mut app, None);
    click_in_view(&mut app, Some(spot));
    assert_eq!(saved(&mut app, "Lamp", "Door")["key"], spot.to_string());
    app.click("Clear Key");
    assert_eq!(saved(&mut app, "Lamp", "Door"), json!({"key": null}));
    assert_eq!(app.requests().len(), 3);
}

#[test]
fn a_reference_breaks_and_mends_with_its_entity_and_leads_even_a_viewer_there() {
    let mut world = TestServer::with_door(Role::Viewer);
    let target = world.named("Crate");
    world.give("Spot", "Door", json!({"key": target.to_string()}));
    let mut app = TestApp::on(world);
    app.pick_all(&[app.uuid("Spot")]);
    app.elsewhere(|world| world.remove(target));
    assert!(app.shows("Key: Broken reference"));
    app.elsewhere(|world| world.execute(COLLEAGUE, "", &[Command::Undo]));
    app.click("Key: Crate");
    assert_eq!(app.selected(), [target]);
}

#[test]
fn lists_of_every_kind_are_added_to_and_edited() {
    let mut app = with_materials();
    app.elsewhere(|world| {
        let list = |name, of| json!({"name": name, "type": "list", "of": of});
        let mut moods = list("moods", "enum");
        moods["options"] = json!(["calm", "very_angry"]);
        let fields = [
            ("stops", "vector"),
            ("flags", "bool"),
            ("friends", "entity"),
            ("skins", "asset"),
        ];
        let fields = fields
            .map(|(name, of)| list(name, of))
            .into_iter()
            .chain([moods]);
        world.define("Guard", fields.collect());
        world.give("", "Guard", json!({}));
    });
    app.pick_all(&[app.uuid("")]);
    app.click("Add to Stops");
    app.enter("Stops 1 X", "4");
    app.click("Add to Stops");
    app.enter("Stops 2 Z", "5");
    app.click("Add to Flags");
    app.click("Flags 1");
    for friend in ["Crate, Mesh", "Spot, Light"] {
        app.click("Add to Friends");
        app.click(friend);
    }
    app.click("Remove Friends 1");
    app.click("Add to Skins");
    app.write("cinder");
    app.key(Key::Enter);
    app.click("Add to Moods");
    app.click("very_angry");
    let lists = json!({
        "stops": [[4.0, 0.0, 0.0], [4.0, 0.0, 5.0]],
        "flags": [true],
        "friends": [app.uuid("Spot").to_string()],
        "skins": [brick().to_string()],
        "moods": ["very_angry"],
    });
    assert_eq!(saved(&mut app, "", "Guard"), lists);
}

#[test]
fn an_optional_asset_is_chosen_and_cleared() {
    let mut app = with_materials();
    app.elsewhere(|world| {
        world.define(
            "Sign",
            json!([{"name": "paint", "type": "asset", "asset": "material"}]),
        );
        world.give("", "Sign", json!({}));
    });
    app.pick_all(&[app.uuid("")]);
    let choose = |app: &mut TestApp| {
        app.ui
            .get_by_role_and_label(egui::Role::ComboBox, "Paint")
            .click();
        app.ui.run();
    };
    choose(&mut app);
    app.write("cinder");
    app.key(Key::Enter);
    assert_eq!(saved(&mut app, "", "Sign")["paint"], brick().to_string());
    assert!(!app.shows("Make unique"));
    choose(&mut app);
    app.click("None");
    assert_eq!(saved(&mut app, "", "Sign"), json!({"paint": null}));
}
