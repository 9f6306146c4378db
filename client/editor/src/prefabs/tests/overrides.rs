use egui::Key;
use egui_kittest::kittest::Queryable;
use jarvig_protocol::PropertyValue;

use super::*;
use crate::testing::X;

const POSITION: Property = Property::Field(Transform::TYPE, Transform::POSITION);

#[test]
fn a_field_is_marked_once_it_is_overridden_and_is_reverted_or_applied_alone() {
    let mut app = with_lanterns();
    let post = part(&app, second(), "Post");
    select(&mut app, &[post]);
    assert!(app.shows("No overrides"));
    app.pull_handle(X, Modifiers::NONE, 1.0);
    serve(&mut app);
    assert_eq!(overridden(&mut app, second()), [POSITION]);
    assert!(app.shows("Post has overrides") && app.shows("Second has overrides"));
    app.click("Revert Position");
    serve(&mut app);
    assert_eq!(app.shown_at(post), [2.0, 3.0, -5.0]);
    assert!(!app.shows("has overrides") && !app.shows("Revert Position"));

    app.type_in("Position Y", "4");
    app.key(Key::Enter);
    serve(&mut app);
    app.ui.get_by_label("Position (m)").click_secondary();
    app.ui.run();
    app.click("Apply to prefab");
    serve(&mut app);
    assert_eq!(app.shown_at(app.uuid("Post")), [-2.0, 4.0, -5.0]);
}

#[test]
fn a_part_that_has_the_typed_value_already_gets_no_override() {
    let mut app = with_lanterns();
    let (root, post, other) = (
        app.uuid("Lantern"),
        app.uuid("Post"),
        part(&app, second(), "Post"),
    );
    app.elsewhere(|world| world.put(post, [0.0, 9.0, 0.0]));
    select(&mut app, &[post, other]);
    app.type_in("Position Y", "3");
    app.key(Key::Enter);
    serve(&mut app);
    assert_eq!(overridden(&mut app, root), [POSITION]);
    assert_eq!(overridden(&mut app, second()), []);
}

#[test]
fn the_prefab_section_lists_overrides_with_orphans_and_added_children() {
    let mut app = with_lanterns();
    let [post, flame] = ["Post", "Flame"].map(|name| part(&app, second(), name));
    app.elsewhere(|world| {
        world.put(post, [0.0, 7.0, 0.0]);
        world.set(
            flame,
            PointLight::TYPE,
            PointLight::ENABLED,
            PropertyValue::Bool(false),
        );
        world.add_under(Some(post), "Moth", Transform::default(), None);
    });
    app.elsewhere(|world| {
        world.change(Command::EditPrefab {
            target: world.named("Lantern"),
        });
        world.remove(world.named("Flame"));
    });
    select(&mut app, &[post]);
    select(&mut app, &[second()]);
    assert!(app.shows("3 overrides") && app.shows("Moth was added to Second"));
    assert!(!app.shows("Apply A former part"));

    app.click("Revert A former part: enabled (orphaned)");
    serve(&mut app);
    app.click("Apply Moth: added");
    serve(&mut app);
    assert_eq!(below(&app, app.uuid("Lantern")), "Post Moth");
    assert_eq!(overridden(&mut app, second()), [POSITION]);
    app.click("Revert all");
    serve(&mut app);
    assert!(app.shows("No overrides"));

    app.elsewhere(|world| world.put(post, [0.0, 7.0, 0.0]));
    app.perform("Apply all overrides");
    serve(&mut app);
    assert_eq!(app.shown_at(app.uuid("Post"))[1], 7.0);
}

#[test]
fn an_added_child_alone_marks_its_instance_as_overridden() {
    let mut app = with_lanterns();
    let post = part(&app, second(), "Post");
    select(&mut app, &[second()]);
    assert!(!app.shows("has overrides"));
    app.elsewhere(|world| world.add_under(Some(post), "Moth", Transform::default(), None));
    app.wait();
    assert!(app.shows("Second has overrides") && !app.shows("Lantern has overrides"));
    assert!(app.shows("1 override"));
    app.click("Revert all");
    serve(&mut app);
    assert!(!app.shows("has overrides"));
}
