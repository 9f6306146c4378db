use egui::accesskit::Toggled;
use egui::{Event, Key, Modifiers, Role};
use egui_kittest::kittest::{NodeT, Queryable};
use jarvig_protocol::components::{Described, Transform};

use crate::hierarchy::OutlinerNodeId;
use crate::testing::{TestApp, TestServer};

fn rows(app: &TestApp) -> Vec<String> {
    let rows = app.ui.query_all_by_role(Role::TreeItem);
    rows.filter_map(|row| row.accesskit_node().label())
        .collect()
}

fn highlighted(app: &TestApp) -> Vec<String> {
    let rows = app.ui.query_all_by_role(Role::TreeItem);
    let on = rows.map(|row| row.accesskit_node());
    let on = on.filter(|it| it.toggled() == Some(Toggled::True) || it.is_selected() == Some(true));
    on.filter_map(|row| row.label()).collect()
}

fn crowded(entities: usize) -> TestApp {
    let mut world = TestServer::new();
    for number in 0..entities {
        world.add(&format!("Stone {number}"), [0.0; 3], None);
    }
    TestApp::on(world)
}

#[test]
fn every_entity_is_a_row_with_its_class_and_no_component_or_camera_is() {
    let mut app = TestApp::new();
    app.press(Modifiers::COMMAND, Key::Num2);
    app.click("Lamp, Light");
    let expected = [
        "World",
        "Crate, Mesh",
        "Lamp, Light",
        "Torch, Light",
        "Spot, Light",
        "Mirror, Probe",
        "Unnamed",
        "World Settings, World",
    ];
    assert_eq!(rows(&app), expected);
    assert!(app.shows("7 entities"));
}

#[test]
fn the_uuid_shows_in_the_tooltip_and_the_inspector_and_once_in_the_log() {
    let mut app = TestApp::new();
    let uuid = app.uuid("Lamp").to_string();
    assert!(app.ui.query_by_label(&uuid).is_none());
    app.ui.get_by_label("Lamp, Light").hover();
    app.ui.run_steps(8);
    assert!(app.ui.query_by_label(&uuid).is_some(), "no tooltip");

    app.click("Lamp, Light");
    app.click("Inspector tab");
    assert!(app.ui.get_by_label(&uuid).rect().left() > 1000.0);

    app.elsewhere(TestServer::reconnect);
    assert_eq!(app.logged(&uuid), 1);
}

#[test]
fn the_log_lists_only_the_first_hundred_of_a_big_world() {
    let app = crowded(200);
    assert_eq!(app.logged("Stone"), 93);
    assert_eq!(app.logged("and 107 more entities"), 1);
}

#[test]
fn only_the_rows_in_sight_are_laid_out() {
    let mut app = crowded(5000);
    assert!(rows(&app).len() < 45);
    app.ui.get_by_label("Crate, Mesh").hover();
    app.wheel(-1e5);
    assert!(rows(&app).len() < 45);
    assert_eq!(rows(&app).last().unwrap(), "Stone 4999");
}

#[test]
fn a_pose_edit_or_a_frame_does_not_rebuild_the_tree() {
    let mut app = TestApp::new();
    let (lamp, version) = (app.uuid("Lamp"), app.editor().world.hierarchy.version());
    app.click("Lamp, Light");
    app.elsewhere(|it| it.set(lamp, Transform::TYPE, Transform::POSITION, [7.0; 3].into()));
    assert_eq!(app.value("Position X"), "7");
    assert_eq!(app.editor().world.hierarchy.version(), version);

    app.elsewhere(|world| world.add("Stone", [0.0; 3], None));
    assert!(app.editor().world.hierarchy.version() > version);
}

#[test]
fn a_refresh_disturbs_no_typed_text_selection_or_view() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    app.key(Key::F);
    app.type_in("Intensity", "12");
    let cameras = app.renderer().drawn.clone();

    app.elsewhere(|world| world.add("Stone", [0.0; 3], None));
    app.elsewhere(TestServer::reconnect);
    app.ui.event(Event::Text("3".into()));
    app.ui.run();
    assert_eq!(app.value("Intensity"), "123");
    assert_eq!(highlighted(&app), ["Lamp, Light"]);
    assert_eq!(app.renderer().drawn, cameras);
    assert!(app.requests().is_empty());
}

#[test]
fn folding_world_is_the_editors_own_state_and_selects_nothing() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    app.click("Collapse World");
    app.elsewhere(TestServer::reconnect);
    assert_eq!(rows(&app), ["World"]);
    assert_eq!(app.selected(), [app.uuid("Lamp")]);
    assert!(app.requests().is_empty());
}

#[test]
fn click_replaces_ctrl_click_toggles_and_a_click_on_world_clears() {
    let mut app = TestApp::new();
    app.click("Crate, Mesh");
    app.click("Mirror, Probe");
    app.ctrl_click("Lamp, Light");
    assert_eq!(app.selected(), [app.uuid("Mirror"), app.uuid("Lamp")]);
    assert_eq!(
        app.world().subscribed,
        app.selected().iter().copied().collect()
    );
    app.click("World");
    assert!(highlighted(&app).is_empty());
}

#[test]
fn the_highlight_comes_from_the_selection_and_not_from_the_caret() {
    let mut app = TestApp::new();
    app.click("Crate, Mesh");
    app.ctrl_click("Lamp, Light");
    app.ctrl_click("Lamp, Light");
    let caret = app.editor().world.hierarchy.caret();
    assert_eq!(caret, Some(OutlinerNodeId::Entity(app.uuid("Lamp"))));
    assert_eq!(highlighted(&app), ["Crate, Mesh"]);
}

#[test]
fn dead_uuids_drop_out_of_the_selection() {
    let mut app = TestApp::new();
    let [lamp, torch, spot] = ["Lamp", "Torch", "Spot"].map(|name| app.uuid(name));
    for row in ["Lamp, Light", "Torch, Light", "Spot, Light"] {
        app.ctrl_click(row);
    }
    app.elsewhere(|world| world.remove(spot));
    assert_eq!(app.selected(), [lamp, torch]);
    // This one goes while the editor is away.
    app.elsewhere(|world| {
        world.go_offline();
        world.remove(lamp);
        world.step();
        world.go_online();
    });
    assert_eq!(app.selected(), [torch]);
}
