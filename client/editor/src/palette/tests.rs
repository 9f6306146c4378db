use egui::{Event, Key, Modifiers, Role};
use egui_kittest::kittest::{NodeT, Queryable};
use jarvig_protocol::Command;

use super::Palette;
use crate::features;
use crate::framework::{Action, CTRL_SHIFT, key_name};
use crate::testing::{TestApp, is_chosen, key_event};

fn current(app: &TestApp) -> String {
    let mut rows = app.ui.query_all_by_role(Role::ListBoxOption);
    rows.find(is_chosen)
        .unwrap()
        .accesskit_node()
        .label()
        .unwrap()
}

#[test]
fn every_action_is_found_by_its_name_with_its_key() {
    let mut app = TestApp::new();
    app.press(CTRL_SHIFT, Key::P);
    let rows = app.labels(Role::ListBoxOption);
    assert_eq!(rows.len(), app.editor().registry.actions().count());
    for (menu, entry) in app.editor().registry.actions() {
        let key = entry
            .shortcut(app.editor())
            .map(|it| format!(", {}", key_name(&app.ui.ctx, it)));
        let row = format!(
            "{}: {}{}",
            menu.title(),
            entry.label,
            key.unwrap_or_default()
        );
        assert!(rows.contains(&row), "{row}");
        let found = super::find(app.editor(), entry.label);
        assert!(
            found[..found.len().min(2)]
                .iter()
                .any(|(own, action)| (*own, action.label) == (menu, entry.label)),
            "{row}"
        );
    }
}

#[test]
fn the_palette_runs_what_the_keyboard_chooses() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    app.press(Modifiers::COMMAND, Key::P);
    app.write("dupl");
    assert_eq!(current(&app), "Edit: Duplicate, Ctrl+D");
    app.key(Key::ArrowDown);
    assert_eq!(current(&app), "Edit: Duplicate with children, Ctrl+Shift+D");
    app.key(Key::Enter);
    let targets = vec![app.uuid("Lamp")];
    assert_eq!((app.requests().len(), app.duplicated(0)), (1, targets));

    app.press(Modifiers::COMMAND, Key::P);
    app.write("qqq");
    app.key(Key::Enter);
    assert!(app.shows("No command has those letters"));
    app.key(Key::Escape);
    assert_eq!(
        (&app.editor().get::<Palette>().dialog, app.selected_names()),
        (&None, "Lamp".into())
    );
}

#[test]
fn keys_that_pile_up_behind_a_slow_frame_reach_the_palette_and_the_field_that_it_opens() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    let mut open = key_event(Key::P);
    if let Event::Key { modifiers, .. } = &mut open {
        *modifiers = Modifiers::COMMAND;
    }
    let [enter, delete] = [Key::Enter, Key::Delete].map(key_event);
    let [command, name] = ["rename", "Lantern"].map(|text| Event::Text(text.into()));
    app.all_at_once(vec![open, delete, command, enter.clone(), name, enter]);
    let (target, name) = (app.uuid("Lamp"), "Lantern".into());
    assert_eq!(app.requests(), [[Command::Rename { target, name }]]);
}

#[test]
fn help_lists_keys_and_mouse_controls() {
    let mut app = TestApp::new();
    app.key(Key::F1);
    assert!(app.shows("Alt + left button") && app.shows("Ctrl+Shift+D"));
    app.key(Key::Escape);
    assert!(!app.shows("Keys and mouse"));
}

/// Each line is the keys and then the action, with a link or a remark after a colon.
#[test]
fn the_manual_lists_exactly_the_keys_that_there_are() {
    let manual = include_str!("../../../../docs/manual/editor/README.md");
    let table = manual.split("| Key | Action |\n|---|---|\n").skip(1);
    let lines = table.flat_map(|it| it.lines().take_while(|line| line.starts_with('|')));
    let lines = lines.map(|line| line.split(": ").next().unwrap().trim_end_matches(" |"));
    let mut listed: Vec<_> = lines.collect();

    let ctx = egui::Context::default();
    ctx.set_os(egui::os::OperatingSystem::Nix);
    let line = |(_, entry): (_, &Action)| {
        let name = |key| key_name(&ctx, key);
        let keys: Vec<_> = entry
            .binding()
            .defaults_on(ctx.os())
            .into_iter()
            .map(name)
            .collect();
        (!keys.is_empty()).then(|| format!("| {} | {}", keys.join(", "), entry.label))
    };
    let mut real: Vec<_> = features::registry().actions().filter_map(line).collect();
    let whole = real.join(" |\n");
    listed.sort();
    real.sort();
    assert!(
        listed == real,
        "docs/manual/editor/README.md should list:\n{whole} |"
    );
}
