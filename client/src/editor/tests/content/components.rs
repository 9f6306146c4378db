use jarvig_protocol::components::{PointLight, SpotLight};

use super::*;

#[test]
fn a_component_is_added_to_those_of_the_selection_that_lack_it() {
    let mut desk = furnished();
    desk.click("Lamp, Light");
    desk.ctrl_click("Wall, Block");
    desk.click("Add component");
    assert!(!desk.shows("Environment"));
    desk.click("Point Light");
    let (target, component, fields) = (desk.uuid("Wall"), PointLight::TYPE, Vec::new());
    assert_eq!(
        desk.requests(),
        [[Command::AddComponent {
            target,
            component,
            fields
        }]]
    );
}

#[test]
fn a_component_can_be_added_by_keys_alone() {
    let mut desk = furnished();
    desk.click("Lamp, Light");
    desk.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::A);
    desk.key(Key::ArrowDown);
    desk.key(Key::Enter);
    assert_eq!(desk.world().labels, ["Add Directional Light to Lamp"]);
}

#[test]
fn a_payload_can_be_removed_and_neither_its_transform_nor_the_environment_can() {
    let mut desk = furnished();
    desk.click("Lamp, Light");
    assert!(!desk.shows("Remove Transform"));
    desk.click("Remove Point Light");
    let (target, component) = (desk.uuid("Lamp"), PointLight::TYPE);
    assert_eq!(
        desk.requests(),
        [[Command::RemoveComponent { target, component }]]
    );
    desk.click("World Settings, World");
    assert!(!desk.shows("Remove") && !desk.shows("Add component"));
}

#[test]
fn a_cone_is_typed_and_refused_in_degrees() {
    let mut desk = furnished();
    desk.click("Spot, Light");
    assert_eq!(desk.value("Outer cone"), "34.377");
    for text in ["91", "90°"] {
        desk.type_in("Outer cone", text);
        desk.key(Key::Enter);
    }
    assert_eq!(desk.logged("91 is outside the range 0 to 90"), 1);
    let (target, component, field) = (desk.uuid("Spot"), SpotLight::TYPE, SpotLight::OUTER_CONE);
    let value = std::f64::consts::FRAC_PI_2.into();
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
fn a_locked_entitys_fields_say_who_locked_it_and_take_nothing() {
    let mut desk = furnished();
    desk.click("Lamp, Light");
    let lamp = desk.uuid("Lamp");
    desk.elsewhere(|world| world.lock(lamp, "user-2"));
    assert!(desk.shows("Locked by user-2. Unlock"));
    desk.type_in("Intensity", "3");
    desk.key(Key::Enter);
    assert!(desk.requests().is_empty());
}
