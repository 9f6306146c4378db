use egui::accesskit::Toggled;
use egui_kittest::kittest::NodeT;
use jarvig_protocol::components::{Described, Transform};

use super::*;
use crate::editor::model::outliner::OutlinerNodeId;

fn rows(desk: &Desk) -> Vec<String> {
    let rows = desk.ui.query_all_by_role(Role::TreeItem);
    rows.filter_map(|row| row.accesskit_node().label())
        .collect()
}

fn highlighted(desk: &Desk) -> Vec<String> {
    let rows = desk.ui.query_all_by_role(Role::TreeItem);
    let on = rows.map(|row| row.accesskit_node());
    let on = on.filter(|it| it.toggled() == Some(Toggled::True) || it.is_selected() == Some(true));
    on.filter_map(|row| row.label()).collect()
}

fn crowded(entities: usize) -> Desk {
    let mut world = ScriptedWorld::new();
    for number in 0..entities {
        world.add(&format!("Stone {number}"), [0.0; 3], None);
    }
    world.start_over();
    Desk::on(world)
}

#[test]
fn every_entity_is_a_row_with_its_class_and_no_component_or_camera_is() {
    let mut desk = Desk::new();
    desk.press(Modifiers::COMMAND, Key::Num2);
    desk.click("Lamp, Light");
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
    assert_eq!(rows(&desk), expected);
    assert!(desk.shows("7 entities"));
}

#[test]
fn the_uuid_shows_in_the_tooltip_and_the_inspector_and_once_in_the_log() {
    let mut desk = Desk::new();
    let uuid = desk.uuid("Lamp").to_string();
    assert!(desk.ui.query_by_label(&uuid).is_none());
    desk.ui.get_by_label("Lamp, Light").hover();
    desk.ui.run_steps(8);
    assert!(desk.ui.query_by_label(&uuid).is_some(), "no tooltip");

    desk.click("Lamp, Light");
    desk.click("Inspector tab");
    assert!(desk.ui.get_by_label(&uuid).rect().left() > 1000.0);

    desk.elsewhere(ScriptedWorld::start_over);
    assert_eq!(desk.logged(&uuid), 1);
}

#[test]
fn the_log_lists_only_the_first_hundred_of_a_big_world() {
    let desk = crowded(200);
    assert_eq!(desk.logged("Stone"), 93);
    assert_eq!(desk.logged("and 107 more entities"), 1);
}

#[test]
fn only_the_rows_in_sight_are_laid_out() {
    let mut desk = crowded(5000);
    assert!(rows(&desk).len() < 45);
    desk.ui.get_by_label("Crate, Mesh").hover();
    desk.wheel(-1e5);
    assert!(rows(&desk).len() < 45);
    assert_eq!(rows(&desk).last().unwrap(), "Stone 4999");
}

#[test]
fn a_pose_edit_or_a_frame_does_not_rebuild_the_tree() {
    let mut desk = Desk::new();
    let (lamp, version) = (desk.uuid("Lamp"), desk.editor().outliner.version());
    desk.click("Lamp, Light");
    desk.elsewhere(|it| it.set(lamp, Transform::TYPE, Transform::POSITION, [7.0; 3].into()));
    assert_eq!(desk.value("Position X"), "7");
    assert_eq!(desk.editor().outliner.version(), version);

    desk.elsewhere(|world| world.add("Stone", [0.0; 3], None));
    assert!(desk.editor().outliner.version() > version);
}

#[test]
fn a_refresh_disturbs_no_typed_text_selection_or_view() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    desk.key(Key::F);
    desk.type_in("Intensity", "12");
    let cameras = desk.screens().drawn.clone();

    desk.elsewhere(|world| world.add("Stone", [0.0; 3], None));
    desk.elsewhere(ScriptedWorld::start_over);
    desk.ui.event(Event::Text("3".into()));
    desk.ui.run();
    assert_eq!(desk.value("Intensity"), "123");
    assert_eq!(highlighted(&desk), ["Lamp, Light"]);
    assert_eq!(desk.screens().drawn, cameras);
    assert!(desk.requests().is_empty());
}

#[test]
fn folding_world_is_the_editors_own_state_and_selects_nothing() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    desk.click("Collapse World");
    desk.elsewhere(ScriptedWorld::start_over);
    assert_eq!(rows(&desk), ["World"]);
    assert_eq!(desk.selected(), [desk.uuid("Lamp")]);
    assert!(desk.requests().is_empty());
}

#[test]
fn click_replaces_ctrl_click_toggles_and_a_click_on_world_clears() {
    let mut desk = Desk::new();
    desk.click("Crate, Mesh");
    desk.click("Mirror, Probe");
    desk.ctrl_click("Lamp, Light");
    assert_eq!(desk.selected(), [desk.uuid("Mirror"), desk.uuid("Lamp")]);
    assert_eq!(desk.world().subscribed, desk.selected());
    desk.click("World");
    assert!(highlighted(&desk).is_empty());
}

#[test]
fn the_highlight_comes_from_the_selection_and_not_from_the_caret() {
    let mut desk = Desk::new();
    desk.click("Crate, Mesh");
    desk.ctrl_click("Lamp, Light");
    desk.ctrl_click("Lamp, Light");
    let caret = desk.editor().outliner.caret();
    assert_eq!(caret, Some(OutlinerNodeId::Entity(desk.uuid("Lamp"))));
    assert_eq!(highlighted(&desk), ["Crate, Mesh"]);
}

#[test]
fn dead_uuids_drop_out_of_the_selection() {
    let mut desk = Desk::new();
    let [lamp, torch, spot] = ["Lamp", "Torch", "Spot"].map(|name| desk.uuid(name));
    for row in ["Lamp, Light", "Torch, Light", "Spot, Light"] {
        desk.ctrl_click(row);
    }
    desk.elsewhere(|world| world.remove(spot));
    assert_eq!(desk.selected(), [lamp, torch]);
    // This one goes while the editor is away.
    desk.elsewhere(|world| {
        world.remove(lamp);
        world.start_over();
    });
    assert_eq!(desk.selected(), [torch]);
}
