//! Keys that are meant for one control must not reach another.

use egui::os::OperatingSystem;
use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::{NodeT, Queryable, by};
use jarvig_protocol::{Command, EntityUuid};

use crate::framework::CTRL_SHIFT;
use crate::inspector::Inspector;
use crate::testing::{TestApp, TestServer, click_events, key_event, with_materials};

const ARROWS: [Key; 4] = [
    Key::ArrowUp,
    Key::ArrowDown,
    Key::ArrowLeft,
    Key::ArrowRight,
];

fn with_wall() -> TestApp {
    let mut app = with_materials();
    app.click("Wall, Block");
    app
}

fn focused(app: &TestApp) -> String {
    let mut nodes = app.ui.query_all(by().predicate(|it| it.is_focused()));
    (nodes.next().and_then(|it| it.accesskit_node().label())).unwrap_or_default()
}

#[test]
fn up_up_enter_in_a_field_that_was_just_clicked_removes_nothing() {
    let mut app = with_wall();
    for field in ["Size X", "Size Y", "Size Z", "Position Z", "Name"] {
        for arrow in ARROWS {
            let mut events = click_events(app.field(field).rect().center());
            events.push(key_event(arrow));
            app.all_at_once(events);
            app.key(arrow);
            assert_eq!(focused(&app), field, "{arrow:?}");
            app.key(Key::Enter);
        }
    }
    let mut labels = app.request_labels().iter();
    assert!(labels.all(|label| label.starts_with("Set size") || label.starts_with("Set position")));
}

#[test]
fn each_system_deletes_with_its_own_keys() {
    for (os, steps) in [
        (OperatingSystem::Mac, &["Delete Wall"][..]),
        (OperatingSystem::Nix, &[]),
    ] {
        let mut app = with_wall();
        app.ui.ctx.set_os(os);
        app.type_in("Name", "Walls");
        app.press_paced(Modifiers::NONE, Key::Backspace);
        assert_eq!(app.value("Name"), "Wall");
        app.key(Key::Escape);
        app.press_paced(Modifiers::NONE, Key::Backspace);
        assert_eq!(app.request_labels(), steps);
    }

    let mut app = with_wall();
    app.ui.ctx.set_os(OperatingSystem::Windows);
    app.hold_keys(Modifiers::SHIFT);
    app.all_at_once(vec![egui::Event::Cut]);
    assert!(matches!(
        app.requests().concat()[..],
        [Command::DestroyTree { .. }]
    ));
}

#[test]
fn arrows_lead_from_no_control_menu_or_tile_to_a_button_beside_it() {
    let mut app = with_wall();
    (app.ui.get_by_role_and_label(Role::ComboBox, "Shape")).focus();
    app.ui.run();
    for arrow in ARROWS {
        app.key(arrow);
        assert_eq!(focused(&app), "Shape");
    }

    app.press(CTRL_SHIFT, Key::A);
    app.key(Key::ArrowDown);
    for arrow in [Key::ArrowDown, Key::ArrowUp] {
        for _ in 0..3 {
            let before = focused(&app);
            app.key(arrow);
            let mut entries = app
                .editor()
                .get::<Inspector>()
                .model
                .sheet()
                .unwrap()
                .addable
                .iter();
            let now = focused(&app);
            assert!(now != before && entries.any(|it| it.1 == now), "{now}");
        }
    }
    app.key(Key::Escape);

    app.perform("Go to the content");
    app.click("Cinder, material");
    app.key(Key::ArrowRight);
    assert_ne!(focused(&app), "Cinder, material");
    for arrow in ARROWS.into_iter().flat_map(|it| [it; 6]) {
        app.key(arrow);
        let tile = focused(&app);
        assert!(
            [", material", ", mesh", ", texture"]
                .iter()
                .any(|kind| tile.ends_with(kind)),
            "{tile}"
        );
    }
}

#[test]
fn tab_reaches_remove_but_never_straight_from_a_field() {
    let mut app = with_wall();
    app.field("Name").click();
    app.ui.run();
    let mut before = String::new();
    for _ in 0..30 {
        app.key(Key::Tab);
        let now = focused(&app);
        if now.starts_with("Remove") {
            return assert_eq!([before, now], ["Add component", "Remove Block"]);
        }
        before = now;
    }
    panic!("Tab never reached Remove");
}

#[test]
fn the_rest_of_a_word_is_no_shortcut_when_a_colleague_takes_its_field_away() {
    let takers: [fn(&mut TestServer, EntityUuid); 2] = [TestServer::lock, TestServer::remove];
    for take in takers {
        let mut app = with_wall();
        app.type_in("Name", "Ta");
        let wall = app.uuid("Wall");
        app.elsewhere(|world| take(world, wall));
        app.ui.run_steps(3);
        let sent = app.requests().len();
        for key in [Key::B, Key::L, Key::Delete] {
            app.key(key);
        }
        assert_eq!(app.requests().len(), sent);
        app.key(Key::Enter);
        app.key(Key::B);
        assert_eq!(app.requests().len(), sent + 1);
    }
}

#[test]
fn a_panels_key_leaves_a_text_field_and_keeps_what_was_typed() {
    // The Types panel takes the inspector's place, so the field is not drawn again.
    for (os, pane, steps) in [
        (OperatingSystem::Nix, "Types", &["Rename Wall"][..]),
        (OperatingSystem::Mac, "Inspector", &[]),
    ] {
        let mut app = with_wall();
        app.ui.ctx.set_os(os);
        app.type_in("Name", "Tower");
        app.press_paced(Modifiers::ALT, Key::Num8);
        assert_eq!(app.editor().pane.0, pane);
        assert_eq!(app.request_labels(), steps);
    }
}

#[test]
fn end_after_a_search_drops_what_was_found_and_keeps_it_selected() {
    for keys in [
        &[Key::Enter][..],
        &[Key::ArrowDown, Key::ArrowDown, Key::ArrowUp],
    ] {
        let mut app = TestApp::new();
        app.press(Modifiers::COMMAND, Key::F);
        app.write("light");
        keys.iter().for_each(|key| app.key(*key));
        app.key(Key::Home);
        app.key(Key::End);
        assert_eq!(app.selected_names(), "Lamp");
        assert_eq!(app.request_labels(), ["Drop Lamp"]);
    }
    for keys in [
        [Key::Escape, Key::End],
        [Key::Enter, Key::End],
        [Key::Enter, Key::ArrowDown],
    ] {
        let mut app = TestApp::new();
        app.click("Lamp, Light");
        app.press(Modifiers::COMMAND, Key::F);
        app.write("zebra");
        keys.into_iter().for_each(|key| app.key(key));
        assert_eq!(app.selected_names(), "Lamp", "{keys:?}");
    }
}
