use egui::{Event, Key, PointerButton, Role};
use egui_kittest::kittest::Queryable;
use jarvig_protocol::components::{Described, MeshRenderer, PointLight, Transform};
use jarvig_protocol::{Command, EntityUuid, FieldId, PropertyValue, builtin};

use crate::inspector::Inspector;
use crate::testing::{TestApp, button, click_events};

pub(super) fn set<T: Described>(
    target: EntityUuid,
    field: FieldId,
    value: impl Into<PropertyValue>,
) -> Command {
    Command::SetProperty {
        target,
        component: T::TYPE,
        field,
        value: value.into(),
    }
}

pub(super) fn intensity(target: EntityUuid, candela: f64) -> Command {
    set::<PointLight>(target, PointLight::INTENSITY, candela)
}

pub(super) fn with_lamp() -> (TestApp, EntityUuid) {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    let lamp = app.uuid("Lamp");
    (app, lamp)
}

#[test]
fn each_component_is_a_section_made_from_the_registry_with_units() {
    let (mut app, _) = with_lamp();
    let sheet = app.editor().get::<Inspector>().model.sheet().unwrap();
    let titles: Vec<_> = sheet.sections.iter().map(|it| &it.title).collect();
    assert_eq!(titles, ["Transform", "Point Light"]);
    let units: Vec<_> = sheet.sections[1]
        .fields
        .iter()
        .map(|it| it.unit())
        .collect();
    assert_eq!(units, ["", "cd", "", "", "m"]);
    assert!(app.shows("Point Light") && app.shows("Position (m)"));
    assert_eq!([app.value("Intensity"), app.value("Range")], ["14", "8"]);

    app.click("World Settings, World");
    assert!(app.shows("Environment") && !app.shows("Transform"));
}

#[test]
fn enter_commits_once_and_takes_a_comma_as_a_decimal_point() {
    let (mut app, lamp) = with_lamp();
    app.type_in("Intensity", "1,5");
    assert!(app.requests().is_empty());
    app.key(Key::Enter);
    app.click("Inspector tab");
    assert_eq!(app.requests(), [[intensity(lamp, 1.5)]]);
}

#[test]
fn axes_that_tab_leads_through_are_one_step_and_the_next_edit_builds_on_that() {
    let (mut app, lamp) = with_lamp();
    app.type_in("Position X", "5");
    app.key(Key::Tab);
    app.ui.event(Event::Text("6".into()));
    app.click("Inspector tab");
    app.type_in("Position Z", "7");
    app.key(Key::Enter);
    let moved = |to: [f64; 3]| [set::<Transform>(lamp, Transform::POSITION, to)];
    let expected = [moved([5.0, 6.0, -1.0]), moved([5.0, 6.0, 7.0])];
    assert_eq!(app.requests(), expected);
}

#[test]
fn escape_reverts() {
    let (mut app, _) = with_lamp();
    app.type_in("Intensity", "99");
    app.key(Key::Escape);
    assert_eq!(app.value("Intensity"), "14");
    assert!(app.requests().is_empty());
}

#[test]
fn an_untouched_field_sends_nothing_even_if_a_colleague_changed_it_meanwhile() {
    let (mut app, lamp) = with_lamp();
    app.field("Intensity").click();
    app.ui.run();
    let value = 20.123456789.into();
    app.elsewhere(|world| world.set(lamp, PointLight::TYPE, PointLight::INTENSITY, value));
    app.key(Key::Enter);
    assert_eq!(app.value("Intensity"), "20.123");
    assert!(app.requests().is_empty());
}

#[test]
fn one_axis_is_edited_without_rounding_the_others_or_undoing_a_colleagues() {
    let (mut app, lamp) = with_lamp();
    app.type_in("Position X", "2");
    let theirs = [1.0, 0.123456789, 9.0].into();
    app.elsewhere(|world| world.set(lamp, Transform::TYPE, Transform::POSITION, theirs));
    app.key(Key::Enter);
    let expected = set::<Transform>(lamp, Transform::POSITION, [2.0, 0.123456789, 9.0]);
    assert_eq!(app.requests(), [[expected]]);
}

#[test]
fn a_typed_value_lands_once_on_the_entity_that_it_was_typed_for() {
    let (mut app, lamp) = with_lamp();
    let mut events = click_events(app.field("Intensity").rect().center());
    events.push(Event::Text("3".into()));
    events.extend(click_events(
        app.ui.get_by_label("Torch, Light").rect().center(),
    ));
    app.all_at_once(events);
    assert_eq!(app.selected(), [app.uuid("Torch")]);
    assert_eq!(app.value("Intensity"), "2");
    assert_eq!(app.requests(), [[intensity(lamp, 3.0)]]);
}

#[test]
fn what_was_typed_for_a_deleted_entity_goes_to_no_other() {
    let (mut app, lamp) = with_lamp();
    app.type_in("Intensity", "3");
    app.elsewhere(|world| world.remove(lamp));
    app.click("Torch, Light");
    assert_eq!(app.value("Intensity"), "2");
    assert!(app.requests().is_empty());
    assert_eq!(app.logged("\"3\" was not applied"), 1);
}

#[test]
fn a_pending_value_shows_until_it_is_refused() {
    let (mut app, _) = with_lamp();
    app.type_in("Intensity", "3");
    app.key(Key::Enter);
    assert_eq!(app.value("Intensity"), "3");
    app.refuse_by_locking("Lamp");
    assert_eq!(app.value("Intensity"), "14");
    assert!(app.refusal_rect().left() > 1000.0);
}

#[test]
fn an_answered_value_gives_way_to_a_colleagues_later_one() {
    let (mut app, lamp) = with_lamp();
    app.type_in("Intensity", "3");
    app.key(Key::Enter);
    app.elsewhere(|world| {
        world.serve();
        world.set(lamp, PointLight::TYPE, PointLight::INTENSITY, 4.0.into());
    });
    assert_eq!(app.value("Intensity"), "4");
}

#[test]
fn a_bad_value_is_refused_by_name_and_never_clamped() {
    let (mut app, _) = with_lamp();
    for text in ["-1", "bright"] {
        app.type_in("Intensity", text);
        app.key(Key::Enter);
    }
    assert_eq!(app.logged("Lamp: Intensity: -1 is outside the range"), 1);
    assert_eq!(app.logged("Lamp: Intensity: \"bright\" is not a number"), 1);
    assert_eq!(app.value("Intensity"), "14");
    assert!(app.requests().is_empty());
}

#[test]
fn several_entities_show_their_common_fields_with_mixed_values_marked() {
    let (mut app, lamp) = with_lamp();
    app.ctrl_click("Torch, Light");
    let shown = ["Name", "Position X", "Position Y", "Intensity"].map(|it| app.value(it));
    assert_eq!(shown, ["", "1", "", ""]);
    let node = egui_kittest::kittest::NodeT::accesskit_node(&app.field("Intensity"));
    assert_eq!(node.placeholder(), Some("Mixed"));

    app.type_in("Position Y", "3");
    app.key(Key::Enter);
    let expected = [
        set::<Transform>(lamp, Transform::POSITION, [1.0, 3.0, -1.0]),
        set::<Transform>(app.uuid("Torch"), Transform::POSITION, [1.0, 3.0, -4.0]),
    ];
    assert_eq!(app.requests(), [expected]);

    app.ctrl_click("Crate, Mesh");
    assert!(app.shows("Transform") && !app.shows("Point Light"));
}

#[test]
fn world_settings_can_be_selected_and_renamed() {
    let mut app = TestApp::new();
    app.click("World Settings, World");
    app.type_in("Name", "Sky");
    app.key(Key::Enter);
    let (target, name) = (app.uuid("World Settings"), "Sky".into());
    assert_eq!(app.requests(), [[Command::Rename { target, name }]]);
}

#[test]
fn the_mesh_section_sets_mesh_material_and_visibility() {
    let mut app = TestApp::new();
    app.click("Crate, Mesh");
    for (list, choice) in [("Mesh", "Sphere"), ("Material", "Dirt")] {
        app.ui.get_by_role_and_label(Role::ComboBox, list).click();
        app.ui.run();
        app.ui.get_by_role_and_label(Role::Button, choice).click();
        app.ui.run();
    }
    (app.ui.get_by_role_and_label(Role::CheckBox, "Visible")).click();
    app.ui.run();
    let (target, dirt) = (app.uuid("Crate"), vec![Some(builtin::DIRT)]);
    let expected = [
        [set::<MeshRenderer>(
            target,
            MeshRenderer::MESH,
            builtin::SPHERE,
        )],
        [set::<MeshRenderer>(target, MeshRenderer::MATERIALS, dirt)],
        [set::<MeshRenderer>(target, MeshRenderer::VISIBLE, false)],
    ];
    assert_eq!(app.requests(), expected);
}

#[test]
fn a_drag_in_the_colour_picker_is_one_edit() {
    let (mut app, lamp) = with_lamp();
    app.click("Pick Color");
    let shade = app.ui.get_by_label("Shade").rect();
    app.ui.hover_at(shade.center());
    app.ui.drag_at(shade.center());
    app.ui.hover_at(shade.right_top());
    app.ui.run_steps(2);
    assert!(app.requests().is_empty());
    app.ui
        .event(button(shade.right_top(), PointerButton::Primary, false));
    app.ui.run();
    let red = set::<PointLight>(lamp, PointLight::COLOR, [1.0, 0.0, 0.0]);
    assert_eq!(app.requests(), [[red]]);
}
