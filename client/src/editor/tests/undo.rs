use jarvig_protocol::Outcome;

use super::*;

const CTRL: Modifiers = Modifiers::COMMAND;

#[test]
fn the_keys_and_the_menu_ask_the_server_to_undo_and_redo() {
    let mut desk = Desk::new();
    desk.press(CTRL, Key::Z);
    desk.press(CTRL | Modifiers::SHIFT, Key::Z);
    desk.press(CTRL, Key::Y);
    desk.click("Edit");
    desk.ui.get_by_label_contains("Undo").click();
    desk.ui.run();
    let expected = [Command::Undo, Command::Redo, Command::Redo, Command::Undo];
    assert_eq!(desk.requests(), expected.map(|it| [it]));
}

#[test]
fn who_blocked_an_undo_shows_where_the_user_acted_and_in_the_log() {
    let mut desk = Desk::new();
    let view = desk.ui.get_by_label("Main view").rect();
    desk.click_at(view.min + egui::vec2(20.0, 20.0), Modifiers::NONE);
    desk.press(CTRL, Key::Z);
    let warnings = ["user-2", "user-3"].map(|who| format!("it stays: {who} has changed it"));
    let outcome = Outcome {
        warnings: warnings.into(),
        ..Outcome::default()
    };
    desk.elsewhere(|world| world.answer(Ok(outcome)));
    let notice = "It stays: user-2 has changed it. The output log has 1 more.";
    assert!(view.contains_rect(desk.ui.get_by_label(notice).rect()));
    let logged = ["user-2", "user-3", "Undid"].map(|text| desk.logged(text));
    assert_eq!(logged, [1, 1, 0]);
}

fn set_intensity(desk: &mut Desk, text: &str) {
    desk.type_in("Intensity", text);
    desk.key(Key::Enter);
}

#[test]
fn undo_after_an_edit_that_was_never_sent_spares_the_edit_before_it_once() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    set_intensity(&mut desk, "3");
    set_intensity(&mut desk, "bright");
    desk.press(CTRL, Key::Z);
    assert_eq!(desk.requests().len(), 1);
    let mut said = desk.ui.query_all_by_label_contains("undo again to go on");
    assert!(said.any(|it| it.rect().left() > desk.field("Name").rect().left() - 120.0));
    drop(said);
    desk.press(CTRL, Key::Z);
    assert_eq!(desk.requests()[1], [Command::Undo]);
}

#[test]
fn undo_takes_back_a_good_edit_that_followed_a_refused_one() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    set_intensity(&mut desk, "bright");
    set_intensity(&mut desk, "3");
    desk.press(CTRL, Key::Z);
    assert_eq!(desk.requests()[1], [Command::Undo]);
}
