use jarvig_protocol::components::{Described, MeshRenderer, PointLight, Transform};
use jarvig_protocol::{ErrorKind, FieldId, Outcome, PropertyValue, builtin};

use super::*;

fn set<T: Described>(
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

fn intensity(target: EntityUuid, candela: f64) -> Command {
    set::<PointLight>(target, PointLight::INTENSITY, candela)
}

fn with_lamp() -> (Desk, EntityUuid) {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    let lamp = desk.uuid("Lamp");
    (desk, lamp)
}

#[test]
fn each_component_is_a_section_made_from_the_registry_with_units() {
    let (mut desk, _) = with_lamp();
    let sheet = desk.editor().inspector.sheet().unwrap();
    let titles: Vec<_> = sheet.sections.iter().map(|it| &it.title).collect();
    assert_eq!(titles, ["Transform", "Point Light"]);
    let units: Vec<_> = sheet.sections[1]
        .fields
        .iter()
        .map(|it| it.unit())
        .collect();
    assert_eq!(units, ["", "cd", "", "", "m"]);
    assert!(desk.shows("Point Light") && desk.shows("Position (m)"));
    assert_eq!([desk.value("Intensity"), desk.value("Range")], ["14", "8"]);

    desk.click("World Settings, World");
    assert!(desk.shows("Environment") && !desk.shows("Transform"));
}

#[test]
fn enter_commits_once_and_takes_a_comma_as_a_decimal_point() {
    let (mut desk, lamp) = with_lamp();
    desk.type_in("Intensity", "1,5");
    assert!(desk.requests().is_empty());
    desk.key(Key::Enter);
    desk.click("Inspector tab");
    assert_eq!(desk.requests(), [[intensity(lamp, 1.5)]]);
}

#[test]
fn leaving_a_field_commits_it_and_the_next_axis_builds_on_that() {
    let (mut desk, lamp) = with_lamp();
    desk.type_in("Position X", "5");
    desk.key(Key::Tab);
    desk.ui.event(Event::Text("6".into()));
    desk.click("Inspector tab");
    let moved = |to: [f64; 3]| [set::<Transform>(lamp, Transform::POSITION, to)];
    let expected = [moved([5.0, 0.5, -1.0]), moved([5.0, 6.0, -1.0])];
    assert_eq!(desk.requests(), expected);
}

#[test]
fn escape_reverts() {
    let (mut desk, _) = with_lamp();
    desk.type_in("Intensity", "99");
    desk.key(Key::Escape);
    assert_eq!(desk.value("Intensity"), "14");
    assert!(desk.requests().is_empty());
}

#[test]
fn an_untouched_field_sends_nothing_even_if_a_colleague_changed_it_meanwhile() {
    let (mut desk, lamp) = with_lamp();
    desk.field("Intensity").click();
    desk.ui.run();
    let value = 20.123456789.into();
    desk.elsewhere(|world| world.set(lamp, PointLight::TYPE, PointLight::INTENSITY, value));
    desk.key(Key::Enter);
    assert_eq!(desk.value("Intensity"), "20.123");
    assert!(desk.requests().is_empty());
}

#[test]
fn one_axis_is_edited_without_rounding_the_others_or_undoing_a_colleagues() {
    let (mut desk, lamp) = with_lamp();
    desk.type_in("Position X", "2");
    let theirs = [1.0, 0.123456789, 9.0].into();
    desk.elsewhere(|world| world.set(lamp, Transform::TYPE, Transform::POSITION, theirs));
    desk.key(Key::Enter);
    let expected = set::<Transform>(lamp, Transform::POSITION, [2.0, 0.123456789, 9.0]);
    assert_eq!(desk.requests(), [[expected]]);
}

#[test]
fn a_typed_value_lands_once_on_the_entity_that_it_was_typed_for() {
    let (mut desk, lamp) = with_lamp();
    let mut events = click_events(desk.field("Intensity").rect().center());
    events.push(Event::Text("3".into()));
    events.extend(click_events(
        desk.ui.get_by_label("Torch, Light").rect().center(),
    ));
    desk.all_at_once(events);
    assert_eq!(desk.selected(), [desk.uuid("Torch")]);
    assert_eq!(desk.value("Intensity"), "2");
    assert_eq!(desk.requests(), [[intensity(lamp, 3.0)]]);
}

#[test]
fn what_was_typed_for_a_deleted_entity_goes_to_no_other() {
    let (mut desk, lamp) = with_lamp();
    desk.type_in("Intensity", "3");
    desk.elsewhere(|world| world.remove(lamp));
    desk.click("Torch, Light");
    assert_eq!(desk.value("Intensity"), "2");
    assert!(desk.requests().is_empty());
    assert_eq!(desk.logged("\"3\" was not applied"), 1);
}

#[test]
fn a_pending_value_shows_until_it_is_refused() {
    let (mut desk, _) = with_lamp();
    desk.type_in("Intensity", "3");
    desk.key(Key::Enter);
    assert_eq!(desk.value("Intensity"), "3");
    desk.elsewhere(|world| world.answer(Err(ErrorKind::Forbidden.because("viewers only look"))));
    assert_eq!(desk.value("Intensity"), "14");
    assert!(desk.ui.get_by_label("viewers only look").rect().left() > 1000.0);
}

#[test]
fn an_answered_value_gives_way_to_a_colleagues_later_one() {
    let (mut desk, lamp) = with_lamp();
    desk.type_in("Intensity", "3");
    desk.key(Key::Enter);
    desk.elsewhere(|world| {
        world.answer(Ok(Outcome::default()));
        world.set(lamp, PointLight::TYPE, PointLight::INTENSITY, 4.0.into());
    });
    assert_eq!(desk.value("Intensity"), "4");
}

#[test]
fn a_bad_value_is_refused_by_name_and_never_clamped() {
    let (mut desk, _) = with_lamp();
    for text in ["-1", "bright"] {
        desk.type_in("Intensity", text);
        desk.key(Key::Enter);
    }
    assert_eq!(desk.logged("Lamp: Intensity: -1 is outside the range"), 1);
    assert_eq!(
        desk.logged("Lamp: Intensity: \"bright\" is not a number"),
        1
    );
    assert_eq!(desk.value("Intensity"), "14");
    assert!(desk.requests().is_empty());
}

#[test]
fn several_entities_show_their_common_fields_with_mixed_values_marked() {
    let (mut desk, lamp) = with_lamp();
    desk.ctrl_click("Torch, Light");
    let shown = ["Name", "Position X", "Position Y", "Intensity"].map(|it| desk.value(it));
    assert_eq!(shown, ["", "1", "", ""]);
    let node = egui_kittest::kittest::NodeT::accesskit_node(&desk.field("Intensity"));
    assert_eq!(node.placeholder(), Some("Mixed"));

    desk.type_in("Position Y", "3");
    desk.key(Key::Enter);
    let expected = [
        set::<Transform>(lamp, Transform::POSITION, [1.0, 3.0, -1.0]),
        set::<Transform>(desk.uuid("Torch"), Transform::POSITION, [1.0, 3.0, -4.0]),
    ];
    assert_eq!(desk.requests(), [expected]);

    desk.ctrl_click("Crate, Mesh");
    assert!(desk.shows("Transform") && !desk.shows("Point Light"));
}

#[test]
fn world_settings_can_be_selected_and_renamed() {
    let mut desk = Desk::new();
    desk.click("World Settings, World");
    desk.type_in("Name", "Sky");
    desk.key(Key::Enter);
    let (target, name) = (desk.uuid("World Settings"), "Sky".into());
    assert_eq!(desk.requests(), [[Command::Rename { target, name }]]);
}

#[test]
fn the_mesh_section_sets_mesh_material_and_visibility() {
    let mut desk = Desk::new();
    desk.click("Crate, Mesh");
    for (list, choice) in [("Mesh", "Ball"), ("Material", "Chalk")] {
        desk.ui.get_by_role_and_label(Role::ComboBox, list).click();
        desk.ui.run();
        desk.ui.get_by_role_and_label(Role::Button, choice).click();
        desk.ui.run();
    }
    (desk.ui.get_by_role_and_label(Role::CheckBox, "Visible")).click();
    desk.ui.run();
    let (target, chalk) = (desk.uuid("Crate"), vec![Some(builtin::MATERIAL)]);
    let expected = [
        [set::<MeshRenderer>(
            target,
            MeshRenderer::MESH,
            builtin::SPHERE,
        )],
        [set::<MeshRenderer>(target, MeshRenderer::MATERIALS, chalk)],
        [set::<MeshRenderer>(target, MeshRenderer::VISIBLE, false)],
    ];
    assert_eq!(desk.requests(), expected);
}

#[test]
fn a_drag_in_the_colour_picker_is_one_edit() {
    let (mut desk, lamp) = with_lamp();
    desk.click("Pick Color");
    let shade = desk.ui.get_by_label("Shade").rect();
    desk.ui.hover_at(shade.center());
    desk.ui.drag_at(shade.center());
    desk.ui.hover_at(shade.right_top());
    desk.ui.run_steps(2);
    assert!(desk.requests().is_empty());
    desk.ui
        .event(button(shade.right_top(), PointerButton::Primary, false));
    desk.ui.run();
    let red = set::<PointLight>(lamp, PointLight::COLOR, [1.0, 0.0, 0.0]);
    assert_eq!(desk.requests(), [[red]]);
}
