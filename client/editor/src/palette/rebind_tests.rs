use egui::{Event, Key, PointerButton};
use jarvig_view::ViewId::Main;
use serde_json::json;

use crate::framework::{ALT, CTRL, PLAIN};
use crate::testing::{TestApp, key_event};

/// Opens the list at a binding, and clicks its key.
fn change(app: &mut TestApp, label: &str, old: &str) {
    app.key(Key::F1);
    app.type_in("Search keys", label);
    app.click(&format!("Key for {label}: {old}"));
}

fn owner(app: &TestApp, key: Key) -> Option<&'static str> {
    Some(app.editor().keymap().action_for_key(PLAIN, key)?.label)
}

#[test]
fn a_new_key_runs_the_action_shows_in_menus_is_stored_and_can_be_reset() {
    let mut app = TestApp::new();
    change(&mut app, "Box block", "B");
    app.press(ALT, Key::F4);
    assert!(app.shows("The system uses Alt+F4 for closing the window"));
    app.key(Key::F9);
    assert_eq!(
        app.editor().preferences["keys"],
        json!({ "Box block": ["F9"] })
    );
    app.click("Close");
    app.key(Key::B);
    assert!(app.requests().is_empty());
    app.key(Key::F9);
    assert_eq!(app.request_labels(), ["Create Box"]);
    app.press(CTRL, Key::P);
    assert!(app.shows("Box block, F9"));
    app.key(Key::Escape);

    change(&mut app, "Box block", "F9");
    app.key(Key::Escape);
    app.click("Reset Box block");
    assert_eq!(app.editor().preferences["keys"], json!({}));
}

#[test]
fn a_key_that_is_taken_is_named_and_then_left_swapped_or_taken() {
    for (answer, of_l, of_b) in [
        ("Cancel", "Point light", Some("Box block")),
        ("Swap for B", "Box block", Some("Point light")),
        ("Take it", "Box block", None),
    ] {
        let mut app = TestApp::new();
        change(&mut app, "Box block", "B");
        app.key(Key::L);
        assert!(app.shows("L is the key for “Point light”"));
        app.click(answer);
        assert_eq!(
            [Key::L, Key::B].map(|key| owner(&app, key)),
            [Some(of_l), of_b]
        );
        if answer != "Cancel" {
            app.click("Reset all keys");
            assert_eq!(owner(&app, Key::L), Some("Point light"));
        }
    }
}

#[test]
fn a_flying_key_may_be_a_tools_key_too() {
    let mut app = TestApp::new();
    change(&mut app, "Fly forward", "W");
    app.key(Key::R);
    app.click("Close");
    let at = app.canvas(Main).center();
    app.sweep(PointerButton::Secondary, PLAIN, [at; 2]);
    assert!(app.shows("RASD flies"));
    for (key, flies) in [(Key::W, false), (Key::R, true)] {
        let before = app.renderer().drawn[&Main];
        app.key(key);
        assert_eq!(app.renderer().drawn[&Main] != before, flies);
    }
}

#[test]
fn stored_keys_pace_input_and_damaged_ones_count_as_unchanged() {
    let mut app = TestApp::new();
    let keys = json!({ "Rename": ["F9"], "Select nothing": [], "Box block": ["Hyper+?"], "Point light": 3 });
    app.context().preferences.insert("keys".into(), keys);
    assert_eq!(
        [Key::B, Key::L].map(|key| owner(&app, key)),
        [Some("Box block"), Some("Point light")]
    );
    app.click("Lamp, Light");
    app.all_at_once(vec![
        key_event(Key::F9),
        Event::Text("Lantern".into()),
        key_event(Key::Enter),
    ]);
    assert_eq!(app.requests().len(), 1);

    app.key(Key::M);
    app.key(Key::Escape);
    app.key(Key::Escape);
    assert!(app.editor().is_using_default_tool() && app.selected().len() == 1);
}
