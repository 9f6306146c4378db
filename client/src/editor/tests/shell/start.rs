use jarvig_protocol::{Invite, KeyFingerprint, Token};
use tempfile::TempDir;

use super::*;
use crate::editor::memory::{Destination, Folders, Memory};
use crate::editor::start::{self, StartScreen};
use crate::editor::window::Waker;

fn invite(world: &str) -> Invite {
    Invite {
        host: "127.0.0.1".into(),
        port: 7667,
        world: world.into(),
        key: KeyFingerprint::of(b"key"),
        token: Token::from_secret([0xab; 32]),
    }
}

/// The start screen of a user who has visited these worlds, in this order.
fn screen(visited: &[&str]) -> (Harness<'static, StartScreen>, TempDir) {
    let home = tempfile::tempdir().unwrap();
    let memory = Memory::new(Some(Folders::under(home.path())));
    for world in visited {
        memory.visit(&Destination::Invite(invite(world)));
    }
    let first = StartScreen::new(&memory);
    let frame = move |ui: &mut egui::Ui, screen: &mut StartScreen| {
        if let Some(choice) = start::show(ui, screen) {
            screen.choose(choice, &memory, &Waker::default());
            ui.request_repaint();
        }
    };
    let builder = Harness::builder()
        .with_size([1280.0, 720.0])
        .with_max_steps(20);
    let builder = builder.with_context_setup(theme::install);
    (builder.build_ui_state(frame, first), home)
}

fn press(ui: &mut Harness<'_, StartScreen>, key: Key) {
    ui.key_press(key);
    ui.run();
}

#[test]
fn the_keyboard_starts_on_the_latest_world_and_can_forget_or_open_one() {
    let (mut ui, _home) = screen(&["oldest", "older", "latest"]);
    press(&mut ui, Key::Delete);
    assert!(ui.query_by_label_contains("latest").is_none());
    press(&mut ui, Key::ArrowDown);
    press(&mut ui, Key::Enter);
    assert_eq!(
        ui.state_mut().take_arrival().unwrap().invite,
        invite("oldest")
    );
}

#[test]
fn an_invite_is_judged_as_it_is_typed_and_its_token_never_shows() {
    let (mut ui, _home) = screen(&[]);
    let link = invite("main").to_link();
    let (most, token) = link.split_at(link.find('&').unwrap());
    ui.event(Event::Paste(most.into()));
    press(&mut ui, Key::Enter);
    ui.get_by_label_contains("it has no token");
    assert!(ui.state_mut().take_arrival().is_none());

    ui.event(Event::Paste(token.into()));
    ui.run();
    ui.get_by_label("main on 127.0.0.1:7667");
    assert!(!format!("{:?}", ui.root()).contains("abab"));
    press(&mut ui, Key::Enter);
    assert_eq!(
        ui.state_mut().take_arrival().unwrap().invite,
        invite("main")
    );
}

#[test]
fn a_name_that_is_no_folders_is_refused_and_the_idle_screen_draws_nothing() {
    let (mut ui, home) = screen(&[]);
    ui.event(Event::Text("../up".into()));
    press(&mut ui, Key::Enter);
    ui.get_by_label_contains("A name cannot hold");
    assert_eq!(std::fs::read_dir(&home).unwrap().count(), 0);

    ui.get_by_label("Empty").click();
    ui.run_steps(10);
    assert!(is_chosen(&ui.get_by_label("Empty")));
    let output = &ui.output().viewport_output[&egui::ViewportId::ROOT];
    assert_eq!(output.repaint_delay, std::time::Duration::MAX);
}
