use egui::{Event, Key};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use jarvig_platform::Task;
use tempfile::TempDir;

use super::StartScreen;
use super::screen::show_start_screen;
use super::world_list::WorldList;
use crate::settings::{Destination, Folders, UserSettings};
use crate::shell::input;
use crate::testing::{invite, is_chosen};
use crate::theme;
use crate::waker::Waker;

/// The start screen of a user who has visited these worlds, in this order.
fn screen(visited: &[&str]) -> (Harness<'static, StartScreen>, TempDir) {
    let home = tempfile::tempdir().unwrap();
    let settings = UserSettings::new(Some(Folders::under(home.path())));
    for world in visited {
        settings.visit(&Destination::Invite(invite(world)));
    }
    let first = StartScreen::new(&settings, None);
    let frame = move |ui: &mut egui::Ui, screen: &mut StartScreen| {
        if let Some(choice) = show_start_screen(ui, screen) {
            screen.choose(choice, &settings, &Waker::default());
            ui.request_repaint();
        }
    };
    let builder = Harness::builder()
        .with_size([1280.0, 720.0])
        .with_max_steps(20);
    let builder = builder.with_context_setup(|ctx| {
        theme::install(ctx);
        input::configure(ctx);
    });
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
        ui.state_mut().take_target().unwrap().invite,
        invite("oldest")
    );
}

#[test]
fn holding_delete_forgets_one_invite() {
    let (mut ui, _home) = screen(&["oldest", "older", "latest"]);
    for _ in 0..3 {
        ui.key_down(Key::Delete);
        ui.run();
    }
    assert!(ui.query_by_label_contains("latest").is_none());
    ui.get_by_label_contains("Forget older");
}

#[test]
fn an_invite_is_judged_as_it_is_typed_and_its_token_never_shows() {
    let (mut ui, _home) = screen(&[]);
    let link = invite("main").to_link();
    let (most, token) = link.split_at(link.find('&').unwrap());
    ui.event(Event::Paste(most.into()));
    press(&mut ui, Key::Enter);
    ui.get_by_label_contains("it has no token");
    assert!(ui.state_mut().take_target().is_none());

    ui.event(Event::Paste(token.into()));
    ui.run();
    ui.get_by_label("main on 127.0.0.1:7667");
    assert!(!format!("{:?}", ui.root()).contains("abab"));
    press(&mut ui, Key::Enter);
    assert_eq!(ui.state_mut().take_target().unwrap().invite, invite("main"));
}

#[test]
fn a_servers_worlds_are_listed_narrowed_and_opened_from_the_keyboard() {
    let (mut ui, _home) = screen(&["recent"]);
    let browse = |ui: &mut Harness<'_, StartScreen>, worlds| {
        let (server, asked) = std::sync::mpsc::channel();
        let answer = Task::spawn("worlds", move || asked.recv().unwrap());
        ui.state_mut().world_list = Some(WorldList::awaiting(invite("main"), answer));
        ui.run();
        ui.get_by_label("Worlds on 127.0.0.1:7667");
        server.send(worlds).unwrap();
        while ui.query_by_label("Asking the server…").is_some() {
            ui.step();
        }
        ui.run();
    };
    browse(&mut ui, Err(jarvig_link::LinkError::WrongKey));
    ui.get_by_label_contains("Wrong key");
    press(&mut ui, Key::Escape);
    ui.get_by_label("Recent worlds");

    let world = |number| jarvig_protocol::wire::WorldSummary {
        name: format!("level-{number}"),
        server: (number == 1).then(|| "box:1".into()),
    };
    browse(&mut ui, Ok((0..500).map(world).collect()));
    ui.get_by_label("level-1, Loaded on box:1");
    ui.event(Event::Text("L-432".into()));
    ui.run();
    ui.get_by_label("level-432, Not loaded");
    press(&mut ui, Key::Enter);
    let target = ui.state_mut().take_target().unwrap();
    assert_eq!(target.invite, invite("level-432"));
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
