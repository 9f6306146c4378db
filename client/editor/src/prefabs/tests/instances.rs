use std::time::Duration;

use egui::{Key, PointerButton, Role};
use egui_kittest::kittest::Queryable;
use jarvig_platform::Instant;

use super::*;
use crate::framework::CTRL;
use crate::testing::click_events;

/// Steps until the prefab's tree has been read, and a request has come of it.
fn await_request(app: &mut TestApp) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while app.editor().link.pending() == 0 {
        assert!(Instant::now() < deadline, "nothing was asked for");
        app.ui.step();
    }
}

#[test]
fn escape_in_the_dialog_makes_no_prefab_and_keeps_the_selection() {
    let mut app = TestApp::new();
    let members = [app.uuid("Crate"), app.uuid("Lamp")];
    app.pick_all(&members);
    app.perform("Make prefab");
    app.key(Key::Escape);
    assert!(!app.shows("Name the prefab"));
    assert!(app.requests().is_empty() && app.selected() == members);
}

#[test]
fn several_entities_are_grouped_and_become_a_prefab_in_one_step() {
    let mut app = TestApp::new();
    let members = [app.uuid("Crate"), app.uuid("Lamp")];
    app.pick_all(&members);
    app.perform("Make prefab");
    app.write("Corner");
    app.key(Key::Enter);
    serve(&mut app);
    let &[root] = app.selected() else { panic!() };
    assert_eq!(below(&app, root), "Crate Lamp");
    assert_eq!(part(&app, root, "Lamp"), members[1]);
    assert!(app.shows("Corner is an instance of Corner"));

    app.press(CTRL, Key::Z);
    serve(&mut app);
    assert_eq!(app.editor().snapshot().prefabs().count(), 0);
    assert!(!app.editor().world.hierarchy.contains(root));
}

#[test]
fn a_prefab_from_content_is_placed_whole_and_rests_on_the_ground() {
    let mut app = with_lanterns();
    app.perform("Go to the content");
    let from = app.ui.get_by_label("Lantern, prefab").rect().center();
    let to = app.place_of(ViewId::Main, [0.0, 0.0, -4.0]);
    app.carry(from, to);
    app.ui
        .event(crate::testing::button(to, PointerButton::Primary, false));
    await_request(&mut app);
    serve(&mut app);
    let &[root] = app.selected() else { panic!() };
    assert_eq!(
        (&*app.selected_names(), &*below(&app, root)),
        ("Lantern 2", "Post Flame")
    );
    // The post is 2 m high, and its middle is 3 m above the root.
    assert_eq!(app.shown_at(part(&app, root, "Post"))[1], 1.0);

    app.ui.get_by_label("Lantern, prefab").focus();
    app.ui.run();
    app.ui.key_press(Key::Enter);
    await_request(&mut app);
    serve(&mut app);
    assert_eq!(app.selected_names(), "Lantern 3");
}

#[test]
fn a_prefab_is_renamed_in_the_inspector_and_deleted_once_it_has_no_instances() {
    let mut app = with_lanterns();
    app.perform("Go to the content");
    app.click("Lantern, prefab");
    app.type_in("Name", "Beacon");
    app.key(Key::Enter);
    serve(&mut app);
    assert!(app.shows("Second is an instance of Beacon"));

    app.click("Select its instances");
    assert_eq!(app.selected().len(), 2);
    app.perform("Unpack");
    serve(&mut app);
    assert_eq!(below(&app, second()), "+Post +Flame");
    app.click("Beacon, prefab");
    app.click("Delete asset");
    serve(&mut app);
    assert!(!app.shows("Beacon, prefab"));
}

#[test]
fn the_swap_dialog_makes_the_selection_instances_of_another_prefab() {
    let mut app = with_lanterns();
    let lamp = app.uuid("Lamp");
    select(&mut app, &[lamp]);
    app.perform("Make prefab");
    serve(&mut app);
    select(&mut app, &[second()]);
    app.perform("Swap prefab…");
    app.write("lamp");
    app.key(Key::Enter);
    serve(&mut app);
    assert!(app.shows("Second is an instance of Lamp") && !app.shows("Swap for another"));
    assert_eq!(below(&app, second()), "");
}

#[test]
fn a_click_selects_the_instance_and_a_double_click_goes_inside_until_escape() {
    let mut app = with_lanterns();
    let [post, flame] = ["Post", "Flame"].map(|name| part(&app, second(), name));
    click_on(&mut app, Some(post));
    assert_eq!(app.selected(), [second()]);

    let twice = [(); 2].map(|()| click_events(clear_spot(&app))).concat();
    app.ui.run_steps(4);
    app.ui.input_mut().events.extend(twice);
    app.ui.run();
    assert_eq!(app.selected(), [post]);
    assert!(app.shows("Inside Second"));
    click_on(&mut app, Some(flame));
    assert_eq!(app.selected(), [flame]);
    app.key(Key::Escape);
    assert_eq!(app.selected(), [second()]);

    select(&mut app, &[post]);
    let other = app.uuid("Post");
    click_on(&mut app, Some(other));
    assert_eq!(app.selected_names(), "Lantern");
}

#[test]
fn a_marquee_selects_instances_and_not_their_parts() {
    let mut app = with_lanterns();
    let roots = [app.uuid("Lantern"), second()];
    select(&mut app, &roots);
    app.perform("Frame selection");
    app.wheel(-5.0);
    select(&mut app, &[]);
    let view = app.canvas(ViewId::Main).shrink(4.0);
    app.sweep(
        PointerButton::Primary,
        Modifiers::NONE,
        [view.min, view.max],
    );
    app.let_go(PointerButton::Primary);
    assert!(roots.iter().all(|root| app.selected().contains(root)));
    assert!(!app.selected_names().contains("Post") && !app.selected_names().contains("Flame"));
}

#[test]
fn duplicate_and_delete_take_the_parts_along_and_hint_only_at_added_children() {
    let mut app = with_lanterns();
    assert!(
        !app.labels(Role::TreeItem).contains(&"Post, Block".into()),
        "it starts folded"
    );
    let (count, post) = (
        app.editor().world.hierarchy.entity_count(),
        part(&app, second(), "Post"),
    );
    select(&mut app, &[second(), post]);
    for (modifiers, key, after) in [
        (CTRL, Key::D, count + 3),
        (Modifiers::NONE, Key::Delete, count),
    ] {
        app.press(modifiers, key);
        serve(&mut app);
        assert_eq!(app.editor().world.hierarchy.entity_count(), after);
        assert!(app.editor().notice.is_none());
    }

    let (root, post) = (app.uuid("Lantern"), app.uuid("Post"));
    app.elsewhere(|world| world.add_under(Some(post), "Moth", Transform::default(), None));
    select(&mut app, &[root]);
    app.key(Key::Delete);
    serve(&mut app);
    assert!(app.shows("children moved to World"));
}

#[test]
fn grouping_a_part_asks_first_and_a_nested_instance_then_stays_one() {
    let mut app = with_gate();
    let inner = app.uuid("Lantern");
    select(&mut app, &[inner]);
    app.press(CTRL, Key::G);
    assert!(app.requests().is_empty() && app.shows("Lantern is a part of Gate, and would leave"));
    app.click("Take out and group");
    serve(&mut app);
    assert_eq!(below(&app, app.uuid("Gate")), "+Group +Lantern Post Flame");
    assert!(app.shows("has left the instance"));
}

#[test]
fn ctrl_d_on_a_part_hints_at_its_children_unless_they_came_with_a_nested_instance() {
    for (name, hints) in [("Lantern", false), ("Post", true)] {
        let mut app = with_gate();
        let part = app.uuid(name);
        select(&mut app, &[part]);
        app.press(CTRL, Key::D);
        serve(&mut app);
        assert_eq!(app.editor().notice.is_some(), hints, "{name}");
    }
}
