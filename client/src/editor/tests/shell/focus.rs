//! Keys that are meant for one control must not reach another.

use egui_kittest::kittest::by;

use super::*;

const ARROWS: [Key; 4] = [
    Key::ArrowUp,
    Key::ArrowDown,
    Key::ArrowLeft,
    Key::ArrowRight,
];

fn with_wall() -> Desk {
    let mut desk = content::furnished();
    desk.click("Wall, Block");
    desk
}

fn focused(desk: &Desk) -> String {
    let mut nodes = desk.ui.query_all(by().predicate(|it| it.is_focused()));
    (nodes.next().and_then(|it| it.accesskit_node().label())).unwrap_or_default()
}

#[test]
fn up_up_enter_in_a_field_that_was_just_clicked_removes_nothing() {
    let mut desk = with_wall();
    for field in ["Size X", "Size Y", "Size Z", "Position Z", "Name"] {
        for arrow in ARROWS {
            let mut events = click_events(desk.field(field).rect().center());
            events.push(key_event(arrow));
            desk.all_at_once(events);
            desk.key(arrow);
            assert_eq!(focused(&desk), field, "{arrow:?}");
            desk.key(Key::Enter);
        }
    }
    assert!(desk.requests().is_empty());
}

#[test]
fn arrows_lead_from_no_control_menu_or_tile_to_a_button_beside_it() {
    let mut desk = with_wall();
    (desk.ui.get_by_role_and_label(Role::ComboBox, "Shape")).focus();
    desk.ui.run();
    for arrow in ARROWS {
        desk.key(arrow);
        assert_eq!(focused(&desk), "Shape");
    }

    desk.press(CTRL_SHIFT, Key::A);
    for arrow in [Key::ArrowUp, Key::ArrowDown] {
        for _ in 0..3 {
            let before = focused(&desk);
            desk.key(arrow);
            let mut entries = desk.editor().inspector.sheet().unwrap().addable.iter();
            let now = focused(&desk);
            assert!(now != before && entries.any(|it| it.1 == now), "{now}");
        }
    }
    desk.key(Key::Escape);

    desk.perform(Action::GoTo(Pane::Content));
    desk.click("Brick, material");
    desk.key(Key::ArrowRight);
    assert_ne!(focused(&desk), "Brick, material");
    for arrow in ARROWS.into_iter().flat_map(|it| [it; 6]) {
        desk.key(arrow);
        let tile = focused(&desk);
        assert!(
            tile.ends_with(", material") || tile.ends_with(", mesh"),
            "{tile}"
        );
    }
}

#[test]
fn tab_reaches_remove_but_never_straight_from_a_field() {
    let mut desk = with_wall();
    desk.field("Name").click();
    desk.ui.run();
    let mut before = String::new();
    for _ in 0..30 {
        desk.key(Key::Tab);
        let now = focused(&desk);
        if now.starts_with("Remove") {
            return assert_eq!([before, now], ["Add component", "Remove Block"]);
        }
        before = now;
    }
    panic!("Tab never reached Remove");
}

#[test]
fn the_rest_of_a_word_is_no_shortcut_when_a_colleague_takes_its_field_away() {
    let takers: [fn(&mut ScriptedWorld, EntityUuid); 2] =
        [|world, it| world.lock(it, "user-2"), ScriptedWorld::remove];
    for take in takers {
        let mut desk = with_wall();
        desk.type_in("Name", "Ta");
        let wall = desk.uuid("Wall");
        desk.elsewhere(|world| take(world, wall));
        desk.ui.run_steps(3);
        let sent = desk.requests().len();
        for key in [Key::B, Key::L, Key::Delete] {
            desk.key(key);
        }
        assert_eq!(desk.requests().len(), sent);
        desk.key(Key::Enter);
        desk.key(Key::B);
        assert_eq!(desk.requests().len(), sent + 1);
    }
}

#[test]
fn end_after_a_search_drops_what_was_found_and_keeps_it_selected() {
    for keys in [
        &[Key::Enter][..],
        &[Key::ArrowDown, Key::ArrowDown, Key::ArrowUp],
    ] {
        let mut desk = Desk::new();
        desk.press(Modifiers::COMMAND, Key::F);
        desk.write("light");
        keys.iter().for_each(|key| desk.key(*key));
        desk.key(Key::Home);
        desk.key(Key::End);
        assert_eq!(desk.selected_names(), "Lamp");
        assert_eq!(desk.world().labels, ["Drop Lamp"]);
    }
    for keys in [
        [Key::Escape, Key::End],
        [Key::Enter, Key::End],
        [Key::Enter, Key::ArrowDown],
    ] {
        let mut desk = Desk::new();
        desk.click("Lamp, Light");
        desk.press(Modifiers::COMMAND, Key::F);
        desk.write("zebra");
        keys.into_iter().for_each(|key| desk.key(key));
        assert_eq!(desk.selected_names(), "Lamp", "{keys:?}");
    }
}
