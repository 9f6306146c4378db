//! Every text field that can be found, in every state that has been seen to bring one up.

use std::collections::BTreeSet;

use egui::{Event, Key, Modifiers, Role};
use egui_kittest::kittest::{NodeT, Queryable};
use jarvig_protocol::Command;

use crate::clipboard::Clipboard;
use crate::features;
use crate::framework::Feature;
use crate::testing::{TestApp, click_events, key_event, with_materials};

/// Their labels. A spin button is a number that a click turns into text.
fn text_fields(app: &TestApp) -> Vec<(Role, String)> {
    use Role::{MultilineTextInput, PasswordInput, SearchInput, SpinButton, TextInput};
    let roles = [
        TextInput,
        MultilineTextInput,
        PasswordInput,
        SearchInput,
        SpinButton,
    ];
    let of_role = |role| {
        let nodes = app.ui.query_all_by_role(role).map(|it| it.accesskit_node());
        let nodes = nodes.filter(|node| !node.is_disabled());
        nodes.map(move |node| (role, node.label().expect("a field has a label")))
    };
    roles.into_iter().flat_map(of_role).collect()
}

/// All that the keys would change if they acted.
fn outward_state(app: &TestApp) -> String {
    let editor = app.editor();
    let toggles: Vec<_> = editor
        .registry
        .actions()
        .map(|(_, action)| action.is_checked(editor))
        .collect();
    let (views, cameras) = (editor.view_settings(), app.ui.state().1.drawn.values());
    let cameras: BTreeSet<_> = cameras.map(|it| format!("{it:?}")).collect();
    format!(
        "{:?}",
        (app.requests(), app.selected(), toggles, views, cameras)
    )
}

/// Types into the field that has the keyboard, and takes that back.
fn try_keys(app: &mut TestApp, label: &str) {
    assert!(app.ui.ctx.text_edit_focused(), "{label}");
    let before = outward_state(app);
    let plain = [Key::Delete, Key::W, Key::E, Key::R, Key::F].map(|it| (Modifiers::NONE, it));
    for (modifiers, key) in plain
        .into_iter()
        .chain([Key::D, Key::Z].map(|it| (Modifiers::COMMAND, it)))
    {
        let events = crate::widgets::keys::keystroke(modifiers, key);
        app.ui.input_mut().events.extend(events);
    }
    app.ui
        .input_mut()
        .events
        .extend([Event::Cut, Event::Paste("x".into())]);
    app.ui.step();
    assert_eq!(outward_state(app), before, "{label}");
    assert_eq!(app.editor().get::<Clipboard>().activity(), None, "{label}");
    app.key(Key::Escape);
    assert_eq!(outward_state(app), before, "{label}");
}

impl TestApp {
    fn close_popups(&mut self) {
        if self.ui.ctx.any_popup_open() || self.ui.ctx.memory(|it| it.top_modal_layer().is_some()) {
            self.key(Key::Escape);
        }
    }
}

/// Tries the fields in sight that have not been tried.
fn try_new_fields(app: &mut TestApp, tried: &mut BTreeSet<String>) {
    let mut fields = text_fields(app);
    // One that has just taken the keyboard goes away when it loses it.
    let has_keyboard = |(role, label): &(Role, String)| {
        (app.ui.query_all_by_role_and_label(*role, label)).any(|it| it.is_focused())
    };
    if let Some(index) = fields.iter().position(has_keyboard) {
        let (_, label) = fields.remove(index);
        try_keys(app, &label);
        tried.insert(label);
    }
    for (role, label) in fields {
        if let Some(field) = app.ui.query_all_by_role_and_label(role, &label).next()
            && tried.insert(label.clone())
        {
            field.focus();
        } else {
            continue;
        }
        app.ui.run();
        // A slider has the same role, and takes no text.
        if role != Role::SpinButton || app.ui.ctx.text_edit_focused() {
            try_keys(app, &label);
        }
    }
}

#[test]
fn in_every_text_field_the_editing_keys_leave_world_and_camera_alone() {
    let (mut app, mut tried) = (with_materials(), BTreeSet::new());
    app.click("Checkpoints");
    for row in [
        "World Settings, World",
        "Crate, Mesh",
        "Mirror, Probe",
        "Spot, Light",
        "Wall, Block",
    ] {
        app.click(row);
        try_new_fields(&mut app, &mut tried);
    }
    for label in app.labels(Role::ComboBox) {
        app.ui
            .get_by_role_and_label(Role::ComboBox, &label)
            .click_accesskit();
        app.ui.run();
        try_new_fields(&mut app, &mut tried);
        app.close_popups();
    }
    let registry = features::registry();
    for (_, action) in registry
        .actions()
        .filter(|(_, action)| action.moves_keyboard)
    {
        app.perform(action.label);
        try_new_fields(&mut app, &mut tried);
        app.close_popups();
    }
    for known in [
        "Search the outliner",
        "New name",
        "Command",
        "Checkpoint name",
        "Position X",
        "Search assets",
        "Path",
        "Roughness",
    ] {
        assert!(tried.contains(known), "{known} is not among {tried:?}");
    }

    // The same keys do act outside a field, and straight after a click on a row.
    let mut events = click_events(app.ui.get_by_label("Lamp, Light").rect().center());
    events.push(key_event(Key::Delete));
    app.field("Search the outliner").click();
    app.ui.run();
    app.all_at_once(events);
    let target = app.uuid("Lamp");
    assert_eq!(
        app.requests().last().unwrap(),
        &[Command::DestroyEntity { target }]
    );
}
