use egui::{Key, Modifiers, Pos2, Role};
use egui_kittest::kittest::Queryable;
use jarvig_protocol::Command;

use crate::framework::CTRL_SHIFT;
use crate::outliner;
use crate::testing::{TestApp, TestServer};

/// The place at this fraction of a row's height.
fn on_row(app: &TestApp, label: &str, depth: f32) -> Pos2 {
    let rect = app.ui.get_by_label(label).rect();
    egui::pos2(rect.center().x, rect.top() + depth * rect.height())
}

fn drag(app: &mut TestApp, row: &str, onto: &str, depth: f32) {
    let (from, to) = (on_row(app, row, 0.5), on_row(app, onto, depth));
    app.carry(from, to);
    app.put_down(to);
}

#[test]
fn search_hides_rows_follows_the_world_and_changes_no_entity() {
    let mut app = TestApp::furnished();
    app.click("Lamp, Light");
    app.press(Modifiers::COMMAND, Key::F);
    app.write("CUP");
    let found = ["World", "Hall, Mesh", "Table, Mesh", "Cup, Mesh"];
    assert_eq!(app.labels(Role::TreeItem), found);
    assert_eq!(app.selected_names(), "Lamp");
    app.elsewhere(|world| world.add("Cupboard", [0.0; 3], None));
    assert!(app.shows("2 of 11"));

    app.key(Key::Enter);
    assert_eq!(app.selected_names(), "Cup");
    app.press(Modifiers::COMMAND, Key::A);
    assert_eq!(app.selected_names(), "Cup Cupboard");
    app.press(Modifiers::COMMAND, Key::F);
    app.write("zebra");
    assert!(app.shows("Nothing found"));
    app.key(Key::Escape);
    assert_eq!(app.labels(Role::TreeItem).len(), 12);
    assert_eq!(app.selected_names(), "Cup Cupboard");
    assert!(app.requests().is_empty());
}

#[test]
fn shift_click_selects_a_range_that_ends_on_its_primary() {
    let mut app = TestApp::new();
    app.click("Torch, Light");
    for (row, range) in [
        ("Mirror, Probe", "Torch Spot Mirror"),
        ("Crate, Mesh", "Torch Lamp Crate"),
    ] {
        app.click_at(on_row(&app, row, 0.5), Modifiers::SHIFT);
        assert_eq!(app.selected_names(), range);
    }
}

#[test]
fn keys_move_the_caret_and_fold() {
    let mut app = TestApp::furnished();
    let [plain, shift, ctrl] = [Modifiers::NONE, Modifiers::SHIFT, Modifiers::COMMAND];
    app.click("Crate, Mesh");
    for (held, key, selected, rows) in [
        (plain, Key::ArrowDown, "Lamp", 11),
        (shift, Key::ArrowDown, "Lamp Torch", 11),
        (ctrl, Key::End, "Lamp Torch", 11),
        (plain, Key::Space, "Lamp Torch Cup", 11),
        (plain, Key::ArrowLeft, "Table", 11),
        (plain, Key::ArrowLeft, "Table", 10),
        (plain, Key::ArrowRight, "Table", 11),
        (plain, Key::ArrowRight, "Cup", 11),
        (plain, Key::Home, "", 11),
        (plain, Key::PageDown, "Cup", 11),
    ] {
        app.press(held, key);
        assert_eq!(app.selected_names(), selected, "{key:?}");
        assert_eq!(app.labels(Role::TreeItem).len(), rows, "{key:?}");
    }
    app.press(Modifiers::ALT, Key::Num1);
    app.key(Key::ArrowUp);
    assert_eq!(app.selected_names(), "Cup");
    assert!(app.requests().is_empty());
}

#[test]
fn f2_renames_in_place_once_and_only_what_was_typed() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    app.key(Key::F2);
    assert_eq!(app.value("New name"), "Lamp");
    app.key(Key::Enter);
    app.key(Key::F2);
    app.write("Mistake");
    app.key(Key::Escape);
    assert!(app.requests().is_empty());
    assert_eq!(app.selected_names(), "Lamp");

    app.key(Key::F2);
    app.write("Lantern");
    app.click("Crate, Mesh");
    let (target, name) = (app.uuid("Lamp"), "Lantern".into());
    assert_eq!(app.requests(), [[Command::Rename { target, name }]]);
    assert_eq!(app.selected_names(), "Crate");
}

#[test]
fn a_drag_reparents_or_reorders_the_whole_selection_as_one_request() {
    let mut app = TestApp::furnished();
    let [lamp, spot, hall, table] = ["Lamp", "Spot", "Hall", "Table"].map(|it| app.uuid(it));
    let reparent = |target, parent, before| Command::Reparent {
        target,
        parent,
        before,
    };
    app.click("Spot, Light");
    app.ctrl_click("Lamp, Light");
    drag(&mut app, "Spot, Light", "Table, Mesh", 0.5);
    drag(&mut app, "Spot, Light", "Hall, Mesh", 0.9);
    drag(&mut app, "Table, Mesh", "Lamp, Light", 0.1);
    let expected = [
        vec![
            reparent(lamp, Some(table), None),
            reparent(spot, Some(table), None),
        ],
        [lamp, spot]
            .map(|it| reparent(it, Some(hall), Some(table)))
            .into(),
        vec![reparent(table, None, Some(lamp))],
    ];
    assert_eq!(app.requests(), expected);
    assert_eq!(app.request_labels()[2], "Move Table to World");
}

#[test]
fn a_drag_under_itself_or_one_that_is_cancelled_sends_nothing() {
    let mut app = TestApp::furnished();
    drag(&mut app, "Hall, Mesh", "Cup, Mesh", 0.5);
    let (from, to) = (
        on_row(&app, "Hall, Mesh", 0.5),
        on_row(&app, "Lamp, Light", 0.5),
    );
    app.carry(from, to);
    app.key(Key::Escape);
    app.put_down(to);
    assert!(app.requests().is_empty());
    assert_eq!(app.selected_names(), "Hall");
}

#[test]
fn a_drag_at_the_edge_scrolls_and_outlasts_the_row_that_it_began_on() {
    let mut world = TestServer::new();
    for number in 0..25 {
        world.add(&format!("Stone {number}"), [0.0; 3], None);
    }
    let mut app = TestApp::on(world);
    let panel = app.editor().layout.rect(outliner::PANE).unwrap();
    app.carry(on_row(&app, "Crate, Mesh", 0.5), panel.center_bottom());
    app.ui.run();
    assert!(!app.shows("Crate, Mesh"));
    let to = on_row(&app, "Stone 22", 0.5);
    app.ui.hover_at(to);
    app.put_down(to);
    assert_eq!(app.request_labels(), ["Move Crate under Stone 22"]);
}

#[test]
fn a_right_click_selects_its_row_and_offers_actions() {
    let mut app = TestApp::new();
    app.ui.get_by_label("Lamp, Light").click_secondary();
    app.ui.run();
    app.ui.get_by_label_contains("Delete with children").click();
    app.ui.run();
    let targets = vec![app.uuid("Lamp")];
    assert_eq!(app.requests(), [[Command::DestroyTree { targets }]]);
}

#[test]
fn the_eye_hides_for_this_user_and_the_lock_takes_descendants_along() {
    let mut app = TestApp::furnished();
    let mut targets = vec![app.uuid("Table"), app.uuid("Cup")];
    app.hover_over("Table, Mesh");
    app.click("Hide Table");
    assert!(app.editor().world.hidden.contains(targets[1]) && app.requests().is_empty());
    app.click("Show Table");
    assert!(!app.editor().world.hidden.contains(targets[1]));

    app.click("Lock Table");
    app.elsewhere(|world| world.lock(targets[0]));
    app.ui.get_by_label("Unlock Table").hover();
    app.ui.run_steps(8);
    assert!(app.shows("Locked by user-2"));
    app.click("Table, Mesh");
    app.press(CTRL_SHIFT, Key::K);
    targets.sort();
    let lock = |locked| {
        let targets = targets.clone();
        [Command::Lock { targets, locked }]
    };
    assert_eq!(app.requests(), [lock(true), lock(false)]);
}

#[test]
fn a_colleagues_selection_is_a_dot_on_its_row() {
    let mut app = TestApp::new();
    let lamp = app.uuid("Lamp");
    app.elsewhere(|world| world.colleague().show_selection(&[lamp]));
    app.hover_over("Lamp, Light");
    app.ui.run_steps(8);
    assert!(
        app.ui.query_by_label(&lamp.to_string()).is_some(),
        "no tooltip"
    );
    let dot = app.ui.get_by_label("Selected by user-2").rect();
    assert!(app.ui.get_by_label("Lamp, Light").rect().contains_rect(dot));
}

#[test]
fn ctrl_d_says_when_it_leaves_children_behind_and_a_preference_swaps_the_keys() {
    let mut app = TestApp::furnished();
    let target = app.uuid("Hall");
    app.click("Hall, Mesh");
    app.press(Modifiers::COMMAND, Key::D);
    app.elsewhere(|world| world.serve());
    assert!(app.shows("Ctrl+Shift+D copies them too"));

    app.click("Edit");
    app.ui.get_by_label_contains("Swap the keys").click();
    app.ui.run();
    app.press(Modifiers::COMMAND, Key::D);
    app.press(CTRL_SHIFT, Key::D);
    let alone = |target| [Command::DuplicateEntity { target }];
    assert_eq!(
        (&app.requests()[0][..], app.duplicated(1)),
        (&alone(target)[..], vec![target])
    );
    assert_eq!(app.requests()[2..], [alone(app.selected()[0])]);
}

#[test]
fn a_row_has_a_badge_for_each_custom_type_and_keeps_its_class() {
    let mut app = TestApp::with_door();
    app.elsewhere(|world| {
        world.define("Loot", serde_json::json!([]));
        world.give("Lamp", "Loot", serde_json::json!({}));
        world.give("Lamp", "Tags", serde_json::json!({}));
    });
    let row = app.ui.get_by_label("Lamp, Light").rect();
    for badge in ["Door badge", "Loot badge"] {
        assert!(row.contains_rect(app.ui.get_by_label(badge).rect()));
    }
    assert!(!app.shows("Tags badge"));
    app.click("Door badge");
    assert_eq!(app.selected_names(), "Lamp");
    app.elsewhere(|world| world.run_json(serde_json::json!({"op": "RemoveType", "name": "Door"})));
    assert!(!app.shows("Door badge") && app.shows("Loot badge"));
}
