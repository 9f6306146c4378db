use egui::Key;

use super::*;
use crate::framework::CTRL;

/// Lantern's prefab is being edited.
pub(super) fn editing() -> TestApp {
    let mut app = with_lanterns();
    let root = app.uuid("Lantern");
    select(&mut app, &[root]);
    app.perform("Edit prefab");
    app
}

#[test]
fn what_is_done_in_place_reaches_every_instance_and_undo_takes_it_back() {
    let mut app = editing();
    let (root, post) = (app.uuid("Lantern"), app.uuid("Post"));
    assert!(app.shows("Editing the prefab Lantern"));
    click_on(&mut app, Some(post));
    app.type_in("Position Y", "5");
    app.key(Key::Enter);
    serve(&mut app);
    assert_eq!(app.shown_at(part(&app, second(), "Post")), [2.0, 5.0, -5.0]);
    assert_eq!(overridden(&mut app, root), []);

    app.perform("Box block");
    serve(&mut app);
    assert_eq!(below(&app, second()), "Post Flame Box");
    assert_eq!(app.selected(), [part(&app, root, "Box")]);
    assert_eq!(
        app.editor().views.extras.undimmed.as_ref().map(Vec::len),
        Some(2)
    );

    app.press(CTRL, Key::Z);
    serve(&mut app);
    assert_eq!(app.requests().last().unwrap(), &[Command::Undo]);
    assert_eq!(below(&app, second()), "Post Flame");
}

#[test]
fn parts_are_duplicated_grouped_and_deleted_in_the_prefab() {
    let mut app = editing();
    let flame = app.uuid("Flame");
    select(&mut app, &[flame]);
    for (action, after) in [
        ("Duplicate", "Post Flame Flame"),
        ("Group selection", "Post Group Flame Flame"),
        ("Delete with children", "Post Flame"),
    ] {
        app.perform(action);
        serve(&mut app);
        assert_eq!(below(&app, second()), after, "{action}");
    }
}

#[test]
fn the_rest_of_the_world_is_out_of_reach_until_the_mode_ends() {
    let mut app = editing();
    let (root, post, other) = (app.uuid("Lantern"), app.uuid("Post"), app.uuid("Crate"));
    click_on(&mut app, Some(other));
    assert_eq!(app.selected(), []);
    click_on(&mut app, Some(post));
    app.key(Key::Escape);
    assert!(app.selected().is_empty() && app.shows("Editing the prefab"));
    app.key(Key::Escape);
    assert_eq!(app.selected(), [root]);

    app.click("Edit this prefab");
    app.click("Done");
    assert!(app.editor().views.extras.undimmed.is_none());
    app.perform("Edit prefab");
    app.elsewhere(|world| world.remove(root));
    assert!(!app.shows("Editing the prefab"));
    app.perform("Box block");
    assert!(matches!(
        app.requests()[0][..],
        [Command::CreateEntity { .. }]
    ));
}

#[test]
fn parts_become_a_nested_prefab_in_place() {
    for (count, nested) in [(1, "Post Flame Flame"), (2, "Post Prefab Flame Flame")] {
        let mut app = editing();
        let flame = app.uuid("Flame");
        select(&mut app, &[flame]);
        app.perform("Duplicate with children");
        serve(&mut app);
        let flames = [flame, app.selected()[0]];
        assert!(app.request_labels()[0].ends_with(" (editing Lantern)"));
        select(&mut app, &flames[..count]);
        app.perform("Make prefab");
        if count > 1 {
            app.click("Make it");
        }
        serve(&mut app);
        assert_eq!(below(&app, second()), nested);
        let outer = app.editor().snapshot().prefab(lantern()).unwrap();
        assert_eq!(outer.needs.len(), 1, "it holds the new prefab");
    }
}
