use super::*;

/// The place at this fraction of a row's height.
fn on_row(desk: &Desk, label: &str, depth: f32) -> Pos2 {
    let rect = desk.ui.get_by_label(label).rect();
    egui::pos2(rect.center().x, rect.top() + depth * rect.height())
}

fn drag(desk: &mut Desk, row: &str, onto: &str, depth: f32) {
    let (from, to) = (on_row(desk, row, 0.5), on_row(desk, onto, depth));
    desk.carry(from, to);
    desk.put_down(to);
}

#[test]
fn search_hides_rows_follows_the_world_and_changes_no_entity() {
    let mut desk = Desk::furnished();
    desk.click("Lamp, Light");
    desk.press(Modifiers::COMMAND, Key::F);
    desk.write("CUP");
    let found = ["World", "Hall, Mesh", "Table, Mesh", "Cup, Mesh"];
    assert_eq!(desk.labels(Role::TreeItem), found);
    assert_eq!(desk.selected_names(), "Lamp");
    desk.elsewhere(|world| world.add("Cupboard", [0.0; 3], None));
    assert!(desk.shows("2 of 11"));

    desk.key(Key::Enter);
    assert_eq!(desk.selected_names(), "Cup");
    desk.press(Modifiers::COMMAND, Key::A);
    assert_eq!(desk.selected_names(), "Cup Cupboard");
    desk.press(Modifiers::COMMAND, Key::F);
    desk.write("zebra");
    assert!(desk.shows("Nothing found"));
    desk.key(Key::Escape);
    assert_eq!(desk.labels(Role::TreeItem).len(), 12);
    assert_eq!(desk.selected_names(), "Cup Cupboard");
    assert!(desk.requests().is_empty());
}

#[test]
fn shift_click_selects_a_range_that_ends_on_its_primary() {
    let mut desk = Desk::new();
    desk.click("Torch, Light");
    for (row, range) in [
        ("Mirror, Probe", "Torch Spot Mirror"),
        ("Crate, Mesh", "Torch Lamp Crate"),
    ] {
        desk.click_at(on_row(&desk, row, 0.5), Modifiers::SHIFT);
        assert_eq!(desk.selected_names(), range);
    }
}

#[test]
fn keys_move_the_caret_and_fold() {
    let mut desk = Desk::furnished();
    let [plain, shift, ctrl] = [Modifiers::NONE, Modifiers::SHIFT, Modifiers::COMMAND];
    desk.click("Crate, Mesh");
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
        desk.press(held, key);
        assert_eq!(desk.selected_names(), selected, "{key:?}");
        assert_eq!(desk.labels(Role::TreeItem).len(), rows, "{key:?}");
    }
    desk.press(Modifiers::ALT, Key::Num1);
    desk.key(Key::ArrowUp);
    assert_eq!(desk.selected_names(), "Cup");
    assert!(desk.requests().is_empty());
}

#[test]
fn f2_renames_in_place_once_and_only_what_was_typed() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    desk.key(Key::F2);
    assert_eq!(desk.value("New name"), "Lamp");
    desk.key(Key::Enter);
    desk.key(Key::F2);
    desk.write("Mistake");
    desk.key(Key::Escape);
    assert!(desk.requests().is_empty());
    assert_eq!(desk.selected_names(), "Lamp");

    desk.key(Key::F2);
    desk.write("Lantern");
    desk.click("Crate, Mesh");
    let (target, name) = (desk.uuid("Lamp"), "Lantern".into());
    assert_eq!(desk.requests(), [[Command::Rename { target, name }]]);
    assert_eq!(desk.selected_names(), "Crate");
}

#[test]
fn a_drag_reparents_or_reorders_the_whole_selection_as_one_request() {
    let mut desk = Desk::furnished();
    let [lamp, spot, hall, table] = ["Lamp", "Spot", "Hall", "Table"].map(|it| desk.uuid(it));
    let reparent = |target, parent, before| Command::Reparent {
        target,
        parent,
        before,
    };
    desk.click("Spot, Light");
    desk.ctrl_click("Lamp, Light");
    drag(&mut desk, "Spot, Light", "Table, Mesh", 0.5);
    drag(&mut desk, "Spot, Light", "Hall, Mesh", 0.9);
    drag(&mut desk, "Table, Mesh", "Lamp, Light", 0.1);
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
    assert_eq!(desk.requests(), expected);
    assert_eq!(desk.world().labels[2], "Move Table to World");
}

#[test]
fn a_drag_under_itself_or_one_that_is_cancelled_sends_nothing() {
    let mut desk = Desk::furnished();
    drag(&mut desk, "Hall, Mesh", "Cup, Mesh", 0.5);
    let (from, to) = (
        on_row(&desk, "Hall, Mesh", 0.5),
        on_row(&desk, "Lamp, Light", 0.5),
    );
    desk.carry(from, to);
    desk.key(Key::Escape);
    desk.put_down(to);
    assert!(desk.requests().is_empty());
    assert_eq!(desk.selected_names(), "Hall");
}

#[test]
fn a_drag_at_the_edge_scrolls_and_outlasts_the_row_that_it_began_on() {
    let mut world = ScriptedWorld::new();
    for number in 0..25 {
        world.add(&format!("Stone {number}"), [0.0; 3], None);
    }
    let mut desk = Desk::on(world);
    let panel = desk.editor().layout.rect(Pane::Outliner).unwrap();
    desk.carry(on_row(&desk, "Crate, Mesh", 0.5), panel.center_bottom());
    desk.ui.run();
    assert!(!desk.shows("Crate, Mesh"));
    let to = on_row(&desk, "Stone 22", 0.5);
    desk.ui.hover_at(to);
    desk.put_down(to);
    assert_eq!(desk.world().labels, ["Move Crate under Stone 22"]);
}

#[test]
fn a_right_click_selects_its_row_and_offers_actions() {
    let mut desk = Desk::new();
    desk.ui.get_by_label("Lamp, Light").click_secondary();
    desk.ui.run();
    desk.ui
        .get_by_label_contains("Delete with children")
        .click();
    desk.ui.run();
    let targets = vec![desk.uuid("Lamp")];
    assert_eq!(desk.requests(), [[Command::DestroyTree { targets }]]);
}

#[test]
fn the_eye_hides_for_this_user_and_the_lock_takes_descendants_along() {
    let mut desk = Desk::furnished();
    let mut targets = vec![desk.uuid("Table"), desk.uuid("Cup")];
    desk.hover_over("Table, Mesh");
    desk.click("Hide Table");
    assert!(desk.editor().stage.is_hidden(targets[1]) && desk.requests().is_empty());
    desk.click("Show Table");
    assert!(!desk.editor().stage.is_hidden(targets[1]));

    desk.click("Lock Table");
    desk.elsewhere(|world| world.lock(targets[0], "user-2"));
    desk.ui.get_by_label("Unlock Table").hover();
    desk.ui.run_steps(8);
    assert!(desk.shows("Locked by user-2"));
    desk.click("Table, Mesh");
    desk.press(CTRL_SHIFT, Key::K);
    targets.sort();
    let lock = |locked| {
        let targets = targets.clone();
        [Command::Lock { targets, locked }]
    };
    assert_eq!(desk.requests(), [lock(true), lock(false)]);
}

#[test]
fn a_colleagues_selection_is_a_dot_on_its_row() {
    let mut desk = Desk::new();
    let lamp = desk.uuid("Lamp");
    desk.elsewhere(|world| world.greet("user-2", &[lamp]));
    desk.hover_over("Lamp, Light");
    desk.ui.run_steps(8);
    assert!(
        desk.ui.query_by_label(&lamp.to_string()).is_some(),
        "no tooltip"
    );
    let dot = desk.ui.get_by_label("Selected by user-2").rect();
    assert!(
        desk.ui
            .get_by_label("Lamp, Light")
            .rect()
            .contains_rect(dot)
    );
}

#[test]
fn ctrl_d_says_when_it_leaves_children_behind_and_a_preference_swaps_the_keys() {
    let mut desk = Desk::furnished();
    let target = desk.uuid("Hall");
    desk.click("Hall, Mesh");
    desk.press(Modifiers::COMMAND, Key::D);
    desk.elsewhere(|world| world.answer(Ok(Default::default())));
    assert!(desk.shows("Ctrl+Shift+D copies them too"));

    desk.click("Edit");
    desk.ui.get_by_label_contains("Swap the keys").click();
    desk.ui.run();
    desk.press(Modifiers::COMMAND, Key::D);
    desk.press(CTRL_SHIFT, Key::D);
    let (alone, targets) = (Command::DuplicateEntity { target }, vec![target]);
    let expected = [
        [alone.clone()],
        [Command::DuplicateTree { targets }],
        [alone],
    ];
    assert_eq!(desk.requests(), expected);
}
