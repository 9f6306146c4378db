use egui::{Key, Modifiers};
use jarvig_protocol::Command;
use jarvig_protocol::components::{Described, PointLight, SpotLight};

use crate::testing::with_materials;

#[test]
fn a_component_is_added_to_those_of_the_selection_that_lack_it() {
    let mut app = with_materials();
    app.click("Lamp, Light");
    app.ctrl_click("Wall, Block");
    app.click("Add component");
    assert!(!app.shows("Environment"));
    app.click("Point Light");
    let (target, component, fields) = (app.uuid("Wall"), PointLight::TYPE, Vec::new());
    assert_eq!(
        app.requests(),
        [[Command::AddComponent {
            target,
            component,
            fields
        }]]
    );
}

#[test]
fn a_component_can_be_added_by_keys_alone() {
    let mut app = with_materials();
    app.click("Lamp, Light");
    app.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::A);
    app.key(Key::ArrowDown);
    app.key(Key::ArrowDown);
    app.key(Key::Enter);
    app.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::A);
    app.write("ca");
    app.key(Key::Enter);
    let labels = ["Add Directional Light to Lamp", "Add Camera to Lamp"];
    assert_eq!(app.request_labels(), labels);
}

#[test]
fn a_light_can_be_removed_and_neither_its_transform_nor_the_environment_can() {
    let mut app = with_materials();
    app.click("Lamp, Light");
    assert!(!app.shows("Remove Transform"));
    app.click("Remove Point Light");
    let (target, component) = (app.uuid("Lamp"), PointLight::TYPE);
    assert_eq!(
        app.requests(),
        [[Command::RemoveComponent { target, component }]]
    );
    app.click("World Settings, World");
    assert!(!app.shows("Remove") && !app.shows("Add component"));
}

#[test]
fn a_cone_is_typed_and_refused_in_degrees() {
    let mut app = with_materials();
    app.click("Spot, Light");
    assert_eq!(app.value("Outer cone"), "34.377");
    for text in ["91", "90°"] {
        app.type_in("Outer cone", text);
        app.key(Key::Enter);
    }
    assert_eq!(app.logged("91 is outside the range 0 to 90"), 1);
    let (target, component, field) = (app.uuid("Spot"), SpotLight::TYPE, SpotLight::OUTER_CONE);
    let value = std::f64::consts::FRAC_PI_2.into();
    assert_eq!(
        app.requests(),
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
    let mut app = with_materials();
    app.click("Lamp, Light");
    let lamp = app.uuid("Lamp");
    app.elsewhere(|world| world.lock(lamp));
    assert!(app.shows("Locked by user-2. Unlock"));
    app.type_in("Intensity", "3");
    app.key(Key::Enter);
    assert!(app.requests().is_empty());
}
