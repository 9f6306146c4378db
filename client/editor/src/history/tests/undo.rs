use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use jarvig_protocol::Command;

use crate::framework::CTRL;
use crate::testing::{TestApp, TestServer, USER};

#[test]
fn the_keys_and_the_menu_ask_the_server_to_undo_and_redo() {
    let mut app = TestApp::new();
    app.press(CTRL, Key::Z);
    app.press(CTRL | Modifiers::SHIFT, Key::Z);
    app.press(CTRL, Key::Y);
    app.click("Edit");
    app.ui.get_by_label_contains("Undo").click();
    app.ui.run();
    let expected = [Command::Undo, Command::Redo, Command::Redo, Command::Undo];
    assert_eq!(app.requests(), expected.map(|it| [it]));
}

#[test]
fn who_blocked_an_undo_shows_where_the_user_acted_and_in_the_log() {
    let mut app = TestApp::new();
    let view = app.ui.get_by_label("Main view").rect();
    app.click_at(view.min + egui::vec2(20.0, 20.0), Modifiers::NONE);
    app.elsewhere(|world| {
        let [lamp, torch] = ["Lamp", "Torch"].map(|name| world.named(name));
        world.nudge(USER, "Move both", &[lamp, torch]);
        world.nudge("user-2", "Move Lamp", &[lamp]);
        world.nudge("user-3", "Move Torch", &[torch]);
    });
    app.press(CTRL, Key::Z);
    app.elsewhere(TestServer::serve);
    let notice = app.ui.get_by_label_contains(". The output log has 1 more.");
    assert!(view.contains_rect(notice.rect()));
    let logged = ["user-2", "user-3", "Undid"].map(|text| app.logged(text));
    assert_eq!(logged, [1, 1, 0]);
}

fn set_intensity(app: &mut TestApp, text: &str) {
    app.type_in("Intensity", text);
    app.key(Key::Enter);
}

#[test]
fn undo_after_an_edit_that_was_never_sent_spares_the_edit_before_it_once() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    set_intensity(&mut app, "3");
    set_intensity(&mut app, "bright");
    app.press(CTRL, Key::Z);
    assert_eq!(app.requests().len(), 1);
    let mut said = app.ui.query_all_by_label_contains("undo again to go on");
    assert!(said.any(|it| it.rect().left() > app.field("Name").rect().left() - 120.0));
    drop(said);
    app.press(CTRL, Key::Z);
    assert_eq!(app.requests()[1], [Command::Undo]);
}

#[test]
fn undo_takes_back_a_good_edit_that_followed_a_refused_one() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    set_intensity(&mut app, "bright");
    set_intensity(&mut app, "3");
    app.press(CTRL, Key::Z);
    assert_eq!(app.requests()[1], [Command::Undo]);
}

#[test]
fn undo_and_redo_bring_back_the_selection_of_this_editors_steps() {
    let mut app = TestApp::new();
    let [lamp, torch] = ["Lamp", "Torch"].map(|name| app.uuid(name));
    let step = |app: &mut TestApp, held, key| {
        app.press(held, key);
        app.elsewhere(TestServer::serve);
        app.elsewhere(|_| {});
        app.selected().to_vec()
    };
    app.pick_all(&[lamp]);
    let made = step(&mut app, Modifiers::NONE, Key::B);
    app.pick_all(&[torch, lamp]);
    assert_eq!(step(&mut app, Modifiers::NONE, Key::Delete), []);
    app.elsewhere(|world| world.nudge(USER, "In another window", &made));
    assert_eq!(step(&mut app, CTRL, Key::Z), []);
    assert_eq!(step(&mut app, CTRL, Key::Z), [torch, lamp]);
    assert_eq!(step(&mut app, CTRL, Key::Z), [lamp]);
    assert_eq!(step(&mut app, CTRL, Key::Y), made);
}
