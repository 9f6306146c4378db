use super::*;

fn current(desk: &Desk) -> String {
    let mut rows = desk.ui.query_all_by_role(Role::ListBoxOption);
    rows.find(is_chosen)
        .unwrap()
        .accesskit_node()
        .label()
        .unwrap()
}

#[test]
fn every_action_is_found_by_its_name_with_its_key() {
    let mut desk = Desk::new();
    desk.press(CTRL_SHIFT, Key::P);
    let rows = desk.labels(Role::ListBoxOption);
    assert_eq!(rows.len(), actions::listed().count());
    for (menu, entry) in actions::listed() {
        let key = entry
            .shortcut
            .map(|it| format!(", {}", actions::key_name(&desk.ui.ctx, it)));
        let row = format!("{menu}: {}{}", entry.label, key.unwrap_or_default());
        assert!(rows.contains(&row), "{row}");
        let found = actions::find(entry.label, |_| true);
        assert!(
            found[..found.len().min(2)].contains(&(menu, entry.action)),
            "{row}"
        );
    }
}

#[test]
fn the_palette_runs_what_the_keyboard_chooses() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    desk.press(Modifiers::COMMAND, Key::P);
    desk.write("dupl");
    assert_eq!(current(&desk), "Edit: Duplicate, Ctrl+D");
    desk.key(Key::ArrowDown);
    assert_eq!(
        current(&desk),
        "Edit: Duplicate with children, Ctrl+Shift+D"
    );
    desk.key(Key::Enter);
    let targets = vec![desk.uuid("Lamp")];
    assert_eq!(desk.requests(), [[Command::DuplicateTree { targets }]]);

    desk.press(Modifiers::COMMAND, Key::P);
    desk.write("qqq");
    desk.key(Key::Enter);
    assert!(desk.shows("No command has those letters"));
    desk.key(Key::Escape);
    assert_eq!(
        (&desk.editor().dialog, desk.selected_names()),
        (&None, "Lamp".into())
    );
}

#[test]
fn keys_that_pile_up_behind_a_slow_frame_reach_the_palette_and_the_field_that_it_opens() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    let mut open = key_event(Key::P);
    if let Event::Key { modifiers, .. } = &mut open {
        *modifiers = Modifiers::COMMAND;
    }
    let [enter, delete] = [Key::Enter, Key::Delete].map(key_event);
    let [command, name] = ["rename", "Lantern"].map(|text| Event::Text(text.into()));
    desk.all_at_once(vec![open, delete, command, enter.clone(), name, enter]);
    let (target, name) = (desk.uuid("Lamp"), "Lantern".into());
    assert_eq!(desk.requests(), [[Command::Rename { target, name }]]);
}

#[test]
fn help_lists_keys_and_mouse_controls() {
    let mut desk = Desk::new();
    desk.key(Key::F1);
    assert!(desk.shows("Alt + left button") && desk.shows("Ctrl+Shift+D"));
    desk.key(Key::Escape);
    assert!(!desk.shows("Keys and mouse"));
}

/// Each line is the keys and then the action, with a link or a remark after a colon.
#[test]
fn the_manual_lists_exactly_the_keys_that_there_are() {
    let manual = include_str!("../../../../../docs/manual/editor/README.md");
    let table = manual.split("| Key | Action |\n|---|---|\n").skip(1);
    let lines = table.flat_map(|it| it.lines().take_while(|line| line.starts_with('|')));
    let lines = lines.map(|line| line.split(": ").next().unwrap().trim_end_matches(" |"));
    let mut listed: Vec<_> = lines.collect();

    let ctx = egui::Context::default();
    ctx.set_os(egui::os::OperatingSystem::Nix);
    let line = |(_, entry): (_, &actions::Entry)| {
        let name = |key| actions::key_name(&ctx, key);
        let keys: Vec<_> = entry.keys().map(name).collect();
        (!keys.is_empty()).then(|| format!("| {} | {}", keys.join(", "), entry.label))
    };
    let mut real: Vec<_> = actions::listed().filter_map(line).collect();
    let whole = real.join(" |\n");
    listed.sort();
    real.sort();
    assert!(
        listed == real,
        "docs/manual/editor/README.md should list:\n{whole} |"
    );
}
