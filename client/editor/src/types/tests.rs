use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use jarvig_protocol::{AssetKind, FieldKind, wire};
use serde_json::json;

use super::PANE;
use crate::files::Files;
use crate::testing::{TestApp, TestServer};

fn opened(mut app: TestApp) -> TestApp {
    app.click("Types tab");
    app
}

fn choose(app: &mut TestApp, list: &str, option: &str) {
    app.ui.get_by_role_and_label(Role::ComboBox, list).click();
    app.ui.run();
    // The menu bar has a Prefab too.
    app.ui.get_all_by_label(option).last().unwrap().click();
    app.ui.run();
}

fn field_names(app: &TestApp, name: &str) -> Vec<String> {
    let fields = app.world().type_named(name).fields.into_iter();
    fields.map(|field| field.name).collect()
}

fn use_file(app: &mut TestApp, action: &str, path: &std::path::Path) {
    app.click(action);
    app.write(&path.display().to_string());
    app.ui.key_press(Key::Enter);
    app.ui.run_steps(3);
    while !app.editor().get::<Files>().transfers.is_empty() {
        app.ui.step();
    }
    app.ui.run();
    app.serve_all();
}

#[test]
fn each_of_ten_new_types_has_a_colour_of_its_own() {
    let mut app = opened(TestApp::new());
    for number in 0..10 {
        app.enter("New type", &format!("Kind{number}"));
    }
    app.serve_all();
    let types = app.world().world().types().custom();
    let colors = types.into_iter().map(crate::theme::type_color);
    assert_eq!(foldhash::HashSet::from_iter(colors).len(), 10);
}

#[test]
fn a_type_is_built_edit_by_edit_ahead_of_the_server() {
    let mut app = opened(TestApp::new());
    app.enter("New type", "Enemy");
    app.enter("Type label", "Foe");
    app.click("Type box");
    app.enter("Type size Y", "2");
    app.enter("Type color R", "0.25");
    app.enter("New field", "speed");
    choose(&mut app, "Field kind", "Float");
    for (property, text) in [
        ("min", "1,5"),
        ("max", "9"),
        ("unit", "m/s"),
        ("description", "Pace"),
    ] {
        app.enter(&format!("Field {property}"), text);
    }
    assert_eq!(app.value("Field default"), "1.5", "it moves into the range");
    app.enter("Field default", "4");
    app.click("Field required");
    app.enter("New field", "mood");
    choose(&mut app, "Field kind", "Enum");
    app.enter("Add to Field options", "angry");
    app.enter("Field options 1", "calm");
    app.click("Move mood up");
    app.serve_all();

    let info = app.world().type_named("Enemy");
    let [mood, speed] = &info.fields[..] else {
        panic!("{info:?}");
    };
    assert_eq!(
        mood.kind,
        FieldKind::Choice(vec!["calm".into(), "angry".into()])
    );
    assert_eq!(mood.default, "calm".to_owned().into());
    assert_eq!(speed.kind, FieldKind::Float { min: 1.5, max: 9.0 });
    assert_eq!((&*speed.unit, &*speed.description), ("m/s", "Pace"));
    assert!(speed.required && speed.default == 4.0.into());
    assert_eq!(
        (info.label(), info.marker.size),
        ("Foe", Some([1.0, 2.0, 1.0]))
    );
    assert_eq!(info.marker.color.unwrap()[0], 0.25);
    app.click("Reset Type color");
    app.serve_all();
    assert_eq!(app.world().type_named("Enemy").marker.color, None);
}

#[test]
fn renaming_keeps_values_and_dropping_them_is_said_in_the_panel_and_undone() {
    let mut world = TestServer::with_door(wire::Role::Editor);
    world.give("Crate", "Door", json!({"hp": 80}));
    let mut app = opened(TestApp::on(world));
    let saved = |app: &mut TestApp| {
        app.serve_all();
        app.world().set_fields(app.uuid("Crate"), "Gate")
    };
    app.enter("Type name", "Gate");
    app.click("Field hp");
    app.enter("Field name", "health");
    app.click("Field list");
    assert_eq!(saved(&mut app), json!({"health": [80]}));
    app.enter("Field max", "50");
    assert_eq!(saved(&mut app), json!({}));
    assert!(
        app.notice_in(PANE)
            .starts_with("Dropped 1 value of Gate.health")
    );
    app.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(saved(&mut app), json!({"health": [80]}));
    assert_eq!(app.value("Field max"), "");

    app.click("Remove key");
    app.serve_all();
    assert_eq!(field_names(&app, "Gate"), ["health", "hinge"]);
    app.click("Remove the type Gate");
    app.serve_all();
    assert!(
        app.notice_in(PANE).starts_with("Took Gate from 2 entities") && app.shows("No types yet")
    );
}

#[test]
fn text_becomes_an_enum_of_the_words_in_use_and_a_reworded_option_keeps_its_values() {
    let mut world = TestServer::with_role(wire::Role::Editor);
    world.define("Door", json!([{"name": "make", "type": "text"}]));
    world.give("Crate", "Door", json!({"make": "wood"}));
    world.give("Lamp", "Door", json!({"make": "iron"}));
    let mut app = opened(TestApp::on(world));
    let saved = |app: &mut TestApp| {
        app.serve_all();
        let kind = |name| app.world().set_fields(app.uuid(name), "Door")["make"].take();
        let field = app.world().type_named("Door").fields.remove(0);
        (field.kind, ["Crate", "Lamp"].map(kind))
    };
    let expected = |metal: &str| {
        let options = ["none", metal, "wood"].map(String::from).into();
        (FieldKind::Choice(options), [json!("wood"), json!(metal)])
    };
    app.click("Field make");
    choose(&mut app, "Field kind", "Enum");
    assert_eq!(saved(&mut app), expected("iron"));
    app.enter("Field options 2", "steel");
    assert_eq!(saved(&mut app), expected("steel"));
    assert_eq!(app.notice_in(PANE), "");
    app.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(saved(&mut app), expected("iron"));
}

#[test]
fn a_field_can_take_prefabs_alone_and_then_has_no_default() {
    let mut app = opened(TestApp::with_door());
    app.enter("New field", "drops");
    choose(&mut app, "Field kind", "Asset");
    assert!(app.shows("Field default"));
    choose(&mut app, "Field asset", "Prefab");
    app.serve_all();
    let field = app.world().type_named("Door").fields.pop().unwrap();
    assert_eq!(
        field.kind,
        FieldKind::OptionalAsset(Some(AssetKind::Prefab))
    );
    assert!(!app.shows("Field default"));
}

#[test]
fn a_bad_definition_is_explained_and_not_sent() {
    let mut app = opened(TestApp::with_door());
    app.click("Field hp");
    for (field, text, cause) in [
        ("New type", "door", "already a type Door"),
        ("New type", "Transform", "belongs to JARVIG"),
        ("Type name", "Big door", "letters, digits"),
        ("New field", "HP", "twice"),
        ("Field min", "1.5", "not a whole number"),
        ("Field default", "many", "not a number"),
    ] {
        app.enter(field, text);
        assert!(
            app.notice_in(PANE).contains(cause),
            "{}",
            app.notice_in(PANE)
        );
        app.context().notice = None;
        app.ui.run();
    }
    assert!(app.requests().is_empty());
}

#[test]
fn a_field_that_a_colleague_adds_meanwhile_is_kept() {
    let mut app = opened(TestApp::new());
    app.elsewhere(|world| world.define("Door", json!([])));
    app.enter("New field", "mine");
    app.elsewhere(|world| world.define("Door", json!([{"name": "theirs", "type": "bool"}])));
    app.serve_all();
    assert_eq!(field_names(&app, "Door"), ["mine", "theirs"]);
    assert!(app.shows("Field theirs"));
}

#[test]
fn the_inspector_leads_to_a_type_which_a_viewer_can_only_read() {
    let mut world = TestServer::with_door(wire::Role::Viewer);
    world.define("Arch", json!([]));
    let mut app = TestApp::on(world);
    app.pick_all(&[app.uuid("Lamp")]);
    app.click("Type of Door");
    assert_eq!(app.value("Type name"), "Door");
    assert!(!app.shows("New type") && !app.shows("Remove"));
}

#[test]
fn types_are_saved_and_loaded_as_json_or_loaded_from_fgd() {
    let folder = tempfile::tempdir().unwrap();
    let [saved, fgd] = ["types.json", "game.fgd"].map(|name| folder.path().join(name));
    let mut source = opened(TestApp::with_door());
    use_file(&mut source, "Save…", &saved);
    assert!(source.notice_in(PANE).starts_with("Saved 1 type"));

    let mut app = opened(TestApp::new());
    use_file(&mut app, "Load…", &saved);
    assert_eq!(
        app.world().type_named("Door"),
        source.world().type_named("Door")
    );
    std::fs::write(
        &fgd,
        r#"@PointClass = item_key : "A key" [ doors(integer) : "Doors" : 2 ]"#,
    )
    .unwrap();
    use_file(&mut app, "Load…", &fgd);
    assert_eq!(field_names(&app, "item_key"), ["doors"]);
    assert!(
        app.notice_in(PANE).starts_with("Loaded 1 type")
            && app.logged("stay as they are: Door") == 1
    );
    std::fs::write(&saved, "{").unwrap();
    use_file(&mut app, "Load…", &saved);
    assert!(app.notice_in(PANE).starts_with("Cannot load types.json"));
}
