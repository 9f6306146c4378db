//! Sums, scrubbing, the arrow keys, and what the views show meanwhile.

use egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::kittest::Queryable;
use glam::{DQuat, EulerRot};
use jarvig_protocol::components::{Described, Material, PointLight, Transform};
use jarvig_protocol::snapshot::RenderLight;
use jarvig_protocol::{Command, PropertyValue};

use super::fields::{intensity, set, with_lamp};
use crate::testing::{TestApp, brick, button, with_materials};

/// Drags a field to the right, and keeps the button down. Returns where the pointer is.
fn scrub(app: &mut TestApp, label: &str, points: f32) -> Pos2 {
    let from = app.field(label).rect().center();
    let to = from + vec2(points, 0.0);
    app.ui.hover_at(from);
    app.ui.event(button(from, PointerButton::Primary, true));
    app.ui.hover_at(to);
    app.ui.run();
    to
}

fn lamp_light(app: &TestApp) -> RenderLight {
    let mut lights = app.editor().snapshot().lights().map(|(light, _)| light);
    let lamp = lights.find(|light| light.entity == app.uuid("Lamp"));
    lamp.unwrap().clone()
}

fn shown_position(app: &TestApp, name: &str) -> [f64; 3] {
    let frame = app.editor().scene().frame(Some(app.uuid(name)));
    frame.translation.into()
}

fn shown_material(app: &TestApp, name: &str) -> Material {
    let (editor, entity) = (app.editor(), app.uuid(name));
    let record = editor.scene().instance(entity).unwrap().record;
    let id = editor.snapshot().materials_of(record).next().unwrap();
    editor.snapshot().material(id).unwrap().material.clone()
}

#[test]
fn a_field_takes_a_sum_or_works_on_its_value() {
    for (typed, candela) in [("4*2", 8.0), ("+=1", 15.0), ("/= 2+2 cd", 3.5)] {
        let (mut app, lamp) = with_lamp();
        app.type_in("Intensity", typed);
        app.key(Key::Enter);
        assert_eq!(app.requests(), [[intensity(lamp, candela)]], "{typed}");
    }
    let (mut app, _) = with_lamp();
    app.type_in("Intensity", "/=0");
    app.key(Key::Enter);
    assert!(app.requests().is_empty() && app.logged("gives no number") == 1);
}

#[test]
fn a_scrub_shows_as_it_goes_and_is_one_step() {
    let (mut app, lamp) = with_lamp();
    let to = scrub(&mut app, "Intensity", 40.0);
    assert_eq!(app.value("Intensity"), "18");
    assert_eq!(lamp_light(&app).intensity, 18.0);
    assert!(app.requests().is_empty());

    app.elsewhere(|world| world.set(lamp, PointLight::TYPE, PointLight::RANGE, 3.0.into()));
    assert_eq!(lamp_light(&app).intensity, 18.0);
    assert_eq!(app.value("Range"), "3");

    app.put_down(to);
    assert_eq!(app.requests(), [[intensity(lamp, 18.0)]]);
    app.serve_slowly(|app| assert_eq!(lamp_light(app).intensity, 18.0));
}

#[test]
fn a_scrub_stops_at_the_end_of_the_range_and_escape_takes_it_back() {
    let (mut app, lamp) = with_lamp();
    let to = scrub(&mut app, "Intensity", -400.0);
    assert_eq!(app.value("Intensity"), "0");
    app.key(Key::Escape);
    app.put_down(to);
    assert_eq!(lamp_light(&app).intensity, 14.0);
    assert!(app.requests().is_empty() && app.selected() == [lamp]);
}

#[test]
fn a_scrub_of_values_that_differ_moves_each_by_as_much() {
    let mut app = TestApp::new();
    let names = ["Lamp", "Crate"];
    app.pick_all(&names.map(|name| app.uuid(name)));
    let heights = |app: &TestApp| names.map(|name| shown_position(app, name)[1]);
    let raised = heights(&app).map(|height| height + 0.5);
    let to = scrub(&mut app, "Position Y", 50.0);
    assert_eq!(app.value("Position Y"), "+=0.5");
    assert_eq!(heights(&app), raised);
    app.put_down(to);
    app.serve_slowly(|app| assert_eq!(heights(app), raised));
    assert_eq!(app.request_labels(), ["Set position of 2 entities"]);
}

#[test]
fn arrows_step_a_number_and_all_their_steps_are_one() {
    let (mut app, lamp) = with_lamp();
    app.field("Position Y").click();
    app.ui.run();
    app.key(Key::ArrowUp);
    app.press(Modifiers::COMMAND, Key::ArrowUp);
    app.press(Modifiers::SHIFT, Key::ArrowDown);
    assert_eq!(shown_position(&app, "Lamp")[1], 1.59);
    let to = shown_position(&app, "Lamp");
    app.key(Key::Enter);
    let moved = set::<Transform>(lamp, Transform::POSITION, to);
    assert_eq!(app.requests(), [[moved]]);
}

#[test]
fn an_axis_that_tab_passes_through_keeps_a_colleagues_value() {
    let (mut app, lamp) = with_lamp();
    app.type_in("Position X", "5");
    app.key(Key::Tab);
    let moved = [0.0, 7.0, 0.0].into();
    app.elsewhere(|world| world.set(lamp, Transform::TYPE, Transform::POSITION, moved));
    app.key(Key::Tab);
    app.write("9");
    assert_eq!(app.value("Position X"), "5");
    app.key(Key::Enter);
    let moved = set::<Transform>(lamp, Transform::POSITION, [5.0, 7.0, 9.0]);
    assert_eq!(app.requests(), [[moved]]);
}

#[test]
fn angles_that_tab_leads_through_are_turned_by_as_they_were_typed() {
    let (mut app, lamp) = with_lamp();
    app.type_in("Rotation X", "170");
    for angle in ["170", "10"] {
        app.key(Key::Tab);
        app.write(angle);
    }
    app.key(Key::Enter);
    let [x, y, z] = [170.0, 170.0, 10.0].map(f64::to_radians);
    let turned = DQuat::from_euler(EulerRot::YXZ, y, x, z);
    let saved = app.requests().concat();
    let [
        Command::SetProperty {
            target,
            value: PropertyValue::Vec4(saved),
            ..
        },
    ] = saved[..]
    else {
        panic!("{saved:?}");
    };
    assert!(target == lamp && DQuat::from_array(saved).abs_diff_eq(turned, 1e-12));
}

#[test]
fn a_bad_last_axis_costs_the_others_nothing() {
    for bad in ["x", "1e300"] {
        let (mut app, lamp) = with_lamp();
        app.type_in("Position X", "5");
        app.key(Key::Tab);
        app.write(bad);
        app.key(Key::Enter);
        let moved = set::<Transform>(lamp, Transform::POSITION, [5.0, 0.5, -1.0]);
        assert_eq!(app.requests(), [[moved]]);
        assert_eq!(app.logged("Lamp: Position: "), 1);
    }
}

#[test]
fn what_is_left_in_the_hex_field_goes_with_its_picker() {
    let (mut app, _) = with_lamp();
    app.click("Pick Color");
    let shown = app.value("Hex or kelvin");
    app.type_in("Hex or kelvin", "3200");
    app.click("Inspector tab");
    app.click("Pick Color");
    assert_eq!(app.value("Hex or kelvin"), shown);
    assert!(app.requests().is_empty());
}

#[test]
fn a_refused_value_leaves_the_views() {
    let (mut app, _) = with_lamp();
    let before = (lamp_light(&app), shown_position(&app, "Lamp"));
    for field in ["Intensity", "Position X"] {
        app.type_in(field, "77");
        app.key(Key::Enter);
    }
    assert_eq!(lamp_light(&app).intensity, 77.0);
    assert_eq!(shown_position(&app, "Lamp")[0], 77.0);
    app.refuse_by_locking("Lamp");
    app.serve_all();
    assert_eq!((lamp_light(&app), shown_position(&app, "Lamp")), before);
}

#[test]
fn a_material_shows_as_it_is_scrubbed_and_a_built_in_one_only_on_the_selection() {
    for (row, name, section) in [
        ("Wall, Block", "Wall", "Block"),
        ("Crate, Mesh", "Crate", "Mesh Renderer"),
    ] {
        let mut app = with_materials();
        app.click(row);
        app.fold_components(["Transform", section]);
        let to = scrub(&mut app, "Metallic", 50.0);
        assert_eq!(shown_material(&app, name).metallic, 0.25);
        let mut others = (app.editor().snapshot().materials()).filter(|it| it.asset != brick());
        assert!(others.all(|other| other.material.metallic != 0.25));
        drop(others);
        app.put_down(to);
        app.serve_slowly(|app| assert_eq!(shown_material(app, name).metallic, 0.25));
        assert_eq!(app.requests().len(), 1);
    }
}

#[test]
fn a_colour_shows_while_it_is_picked_and_can_be_typed_in_hex() {
    let (mut app, lamp) = with_lamp();
    app.click("Pick Color");
    let shade = app.ui.get_by_label("Shade").rect();
    app.carry(shade.center(), shade.left_bottom());
    app.ui.run_steps(2);
    assert_eq!(lamp_light(&app).color, [0.0; 3]);
    assert_eq!(app.value("Hex or kelvin"), "#000000");
    app.put_down(shade.left_bottom());

    app.field("Hex or kelvin").click();
    app.ui.run();
    app.ui.event(Event::Text("#00ff00".into()));
    app.key(Key::Enter);
    let colors = [[0.0; 3], [0.0, 1.0, 0.0]];
    let expected = colors.map(|color| [set::<PointLight>(lamp, PointLight::COLOR, color)]);
    assert_eq!(app.requests(), expected);
}
