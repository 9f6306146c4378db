//! Every text field that can be found, in every state that has been seen to bring one up.

use std::collections::BTreeSet;

use super::*;

/// Their labels. A spin button is a number that a click turns into text.
fn text_fields(desk: &Desk) -> Vec<(Role, String)> {
    use Role::{MultilineTextInput, PasswordInput, SearchInput, SpinButton, TextInput};
    let roles = [
        TextInput,
        MultilineTextInput,
        PasswordInput,
        SearchInput,
        SpinButton,
    ];
    let of_role = |role| {
        let nodes = desk
            .ui
            .query_all_by_role(role)
            .map(|it| it.accesskit_node());
        let nodes = nodes.filter(|node| !node.is_disabled());
        nodes.map(move |node| (role, node.label().expect("a field has a label")))
    };
    roles.into_iter().flat_map(of_role).collect()
}

/// All that the keys would change if they acted.
fn outward_state(desk: &Desk) -> String {
    let editor = desk.editor();
    let toggles: Vec<_> = actions::listed()
        .map(|(_, it)| editor.is_on(it.action))
        .collect();
    let (stage, cameras) = (editor.stage.remember(), desk.ui.state().1.drawn.values());
    let cameras: BTreeSet<_> = cameras.map(|it| format!("{it:?}")).collect();
    format!(
        "{:?}",
        (desk.requests(), desk.selected(), toggles, stage, cameras)
    )
}

/// Types into the field that has the keyboard, and takes that back.
fn try_keys(desk: &mut Desk, label: &str) {
    assert!(desk.ui.ctx.text_edit_focused(), "{label}");
    let before = outward_state(desk);
    let plain = [Key::Delete, Key::W, Key::E, Key::R, Key::F].map(|it| (Modifiers::NONE, it));
    for (modifiers, key) in plain
        .into_iter()
        .chain([Key::D, Key::Z].map(|it| (Modifiers::COMMAND, it)))
    {
        let events = [true, false].map(|pressed| Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers,
        });
        desk.ui.input_mut().events.extend(events);
    }
    desk.ui
        .input_mut()
        .events
        .extend([Event::Cut, Event::Paste("x".into())]);
    desk.ui.step();
    assert_eq!(outward_state(desk), before, "{label}");
    assert_eq!(desk.editor().clipboard.activity(), None, "{label}");
    desk.key(Key::Escape);
    assert_eq!(outward_state(desk), before, "{label}");
}

impl Desk {
    fn close_popups(&mut self) {
        if self.ui.ctx.any_popup_open() || self.ui.ctx.memory(|it| it.top_modal_layer().is_some()) {
            self.key(Key::Escape);
        }
    }
}

/// Tries the fields in sight that have not been tried.
fn try_new_fields(desk: &mut Desk, tried: &mut BTreeSet<String>) {
    let mut fields = text_fields(desk);
    // One that has just taken the keyboard goes away when it loses it.
    let has_keyboard = |(role, label): &(Role, String)| {
        (desk.ui.query_all_by_role_and_label(*role, label)).any(|it| it.is_focused())
    };
    if let Some(index) = fields.iter().position(has_keyboard) {
        let (_, label) = fields.remove(index);
        try_keys(desk, &label);
        tried.insert(label);
    }
    for (role, label) in fields {
        if let Some(field) = desk.ui.query_all_by_role_and_label(role, &label).next()
            && tried.insert(label.clone())
        {
            field.focus();
        } else {
            continue;
        }
        desk.ui.run();
        // A slider has the same role, and takes no text.
        if role != Role::SpinButton || desk.ui.ctx.text_edit_focused() {
            try_keys(desk, &label);
        }
    }
}

#[test]
fn in_every_text_field_the_editing_keys_leave_world_and_camera_alone() {
    let (mut desk, mut tried) = (content::furnished(), BTreeSet::new());
    desk.click("Checkpoints");
    for row in [
        "World Settings, World",
        "Crate, Mesh",
        "Mirror, Probe",
        "Spot, Light",
        "Wall, Block",
    ] {
        desk.click(row);
        try_new_fields(&mut desk, &mut tried);
    }
    for label in desk.labels(Role::ComboBox) {
        desk.ui
            .get_by_role_and_label(Role::ComboBox, &label)
            .click_accesskit();
        desk.ui.run();
        try_new_fields(&mut desk, &mut tried);
        desk.close_popups();
    }
    let actions = actions::listed().map(|(_, entry)| entry.action);
    for action in actions.filter(|action| action.moves_keyboard()) {
        desk.perform(action);
        try_new_fields(&mut desk, &mut tried);
        desk.close_popups();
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
    let mut events = click_events(desk.ui.get_by_label("Lamp, Light").rect().center());
    events.push(key_event(Key::Delete));
    desk.field("Search the outliner").click();
    desk.ui.run();
    desk.all_at_once(events);
    let target = desk.uuid("Lamp");
    assert_eq!(
        desk.requests().last().unwrap(),
        &[Command::DestroyEntity { target }]
    );
}
