use egui::{Event, Key, Modifiers, OutputCommand};
use jarvig_protocol::components::{Described, MeshRenderer, Transform};
use jarvig_protocol::{Command, EntityDetails, PropertyValue, builtin};
use serde_json::json;

use super::jobs::Clipboard;
use crate::framework::{Feature, Leaving};
use crate::testing::{TestApp, TestServer, moss};

/// A app with Table selected. Table needs only what every world has, and Cup a new material.
fn with_table() -> TestApp {
    let mut app = TestApp::furnished();
    app.elsewhere(|world| {
        world.add_material(moss(), "Oak", None);
        let materials = PropertyValue::Assets(vec![Some(moss())]);
        world.set(
            world.named("Cup"),
            MeshRenderer::TYPE,
            MeshRenderer::MATERIALS,
            materials,
        );
    });
    app.click("Table, Mesh");
    app.ctrl_click("Cup, Mesh");
    app
}

/// Delivers events in one frame, and runs until the clipboard's work is done or awaits the server.
/// Returns the last text that was put on the clipboard.
pub fn deliver(app: &mut TestApp, events: impl IntoIterator<Item = Event>) -> String {
    app.ui.input_mut().events.extend(events);
    let mut copied = String::new();
    loop {
        app.ui.step();
        for command in &app.ui.output().platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                copied.clone_from(text);
            }
        }
        let unanswered =
            &app.request_labels()[app.requests().len() - app.editor().link.pending()..];
        let is_done = app.editor().get::<Clipboard>().activity().is_none()
            || unanswered.iter().any(|it| it.starts_with("Cut"));
        if is_done && app.editor().window.ui_requests.is_empty() {
            app.ui.run();
            return copied;
        }
    }
}

/// Has the server answer a cut, and lets the editor go on.
fn answer_cut(app: &mut TestApp) {
    app.server().serve();
    deliver(app, []);
}

/// What the system's clipboard held before.
fn older_paste() -> Event {
    Event::Paste("a shopping list".into())
}

#[test]
fn a_paste_into_another_world_is_one_step_with_new_uuids_and_the_assets_that_it_lacks() {
    let mut source = with_table();
    let text = deliver(&mut source, [Event::Copy]);
    assert!(source.requests().is_empty());

    let mut app = TestApp::new();
    deliver(&mut app, [Event::Paste(text.clone()), Event::Paste(text)]);
    let [first, second] = app.requests() else {
        panic!("{:?}", app.requests());
    };
    let [Command::CreateAsset(asset), table, cup] = &first[..] else {
        panic!("{first:?}");
    };
    assert_ne!(asset.uuid, builtin::MATERIAL);
    assert_eq!(second.len(), 2, "the asset is made once");
    let [table, cup, again] = [table, cup, &second[0]].map(|command| match command {
        Command::CreateEntity {
            uuid,
            parent,
            components,
            ..
        } => (
            *uuid,
            *parent,
            Transform::from_fields(&components[0].fields)
                .unwrap()
                .position,
        ),
        other => panic!("{other:?}"),
    });
    assert_eq!((table.1, table.2), (None, [2.0, 0.0, 0.0]));
    assert_eq!((cup.1, cup.2), (table.0, [1.0, 0.0, 0.0]));
    assert!(table.0 != again.0 && table.0 != Some(source.uuid("Table")));

    app.elsewhere(TestServer::serve);
    assert_eq!(app.selected_names(), "Table");
}

#[test]
fn a_cut_deletes_only_what_it_has_copied_and_a_hasty_paste_waits_for_it() {
    let mut app = with_table();
    let text = deliver(&mut app, [Event::Cut, older_paste()]);
    assert!(text.contains("Cup"));
    let copied = ["Table", "Cup"].map(|it| app.world().world().details(app.uuid(it)).unwrap());
    let delete = Command::DestroyTreeIfUnchanged {
        targets: vec![app.uuid("Table")],
        digest: EntityDetails::digest(copied),
    };
    assert_eq!(app.requests(), [[delete]]);

    answer_cut(&mut app);
    assert_eq!(app.request_labels(), ["Cut Table", "Paste Table"]);
    assert_eq!(app.logged("Cut Table"), 1);
}

#[test]
fn a_cut_that_is_refused_is_not_pasted() {
    let mut app = with_table();
    deliver(&mut app, [Event::Cut, older_paste()]);
    let cup = app.uuid("Cup");
    app.server().put(cup, [5.0; 3]);
    answer_cut(&mut app);
    assert_eq!(app.request_labels(), ["Cut Table"]);
    assert_eq!(app.logged("(Cut Table: Busy)"), 1);
}

#[test]
fn a_copy_that_fails_leaves_the_clipboard_alone_and_its_paste_undone() {
    let mut app = with_table();
    let older = deliver(&mut app, [Event::Copy]);

    for (copy, name) in [(Event::Copy, "Lamp"), (Event::Cut, "Torch")] {
        // It is deleted between the key and the read.
        let entity = app.uuid(name);
        app.pick_all(&[entity]);
        app.server().is_lagging = true;
        app.elsewhere(|world| world.remove(entity));
        app.ui
            .input_mut()
            .events
            .extend([copy, Event::Paste(older.clone())]);
        app.ui.step();
        app.server().is_lagging = false;
        assert_eq!(deliver(&mut app, []), "");
        assert!(app.shows("Cannot copy: ") && app.requests().is_empty());
    }
}

#[test]
fn leaving_waits_for_a_cut_and_its_paste_and_stays_if_the_cut_is_refused() {
    for (key, anyway) in [(Key::Q, "Quit anyway"), (Key::W, "Close anyway")] {
        let waiting = || {
            let mut app = with_table();

            deliver(&mut app, [Event::Cut, older_paste()]);
            app.press(Modifiers::COMMAND, key);
            assert_eq!(app.editor().window.leaving, Leaving::WhenSaved);
            assert!(app.shows("A paste is not finished"));
            app
        };
        let mut app = waiting();
        answer_cut(&mut app);
        assert_eq!(app.editor().window.leaving, Leaving::Now);
        assert_eq!(app.request_labels(), ["Cut Table", "Paste Table"]);

        let mut app = waiting();
        app.refuse_by_locking("Table");
        assert_eq!(app.editor().window.leaving, Leaving::No);
        assert_eq!(app.requests().len(), 1);

        let mut app = waiting();
        app.click(anyway);
        assert_eq!(app.editor().window.leaving, Leaving::Now);
    }
}

#[test]
fn text_that_is_not_ours_gets_a_notice_and_is_not_repeated() {
    let mut app = TestApp::new();
    deliver(
        &mut app,
        [Event::Paste("jarvig://host:1/main?token=secret".into())],
    );
    assert!(app.shows("The clipboard holds no entities") && app.requests().is_empty());
    assert_eq!(app.logged("secret"), 0);
}

#[test]
fn paste_from_the_menu_asks_the_system_and_says_when_it_has_nothing() {
    let mut app = TestApp::new();
    app.perform("Paste");
    deliver(&mut app, []);
    assert!(app.shows("The clipboard holds no entities"));
}

/// Lamp and Crate, which are Doors. Lamp's key is Crate, and Crate's is Spot, which is not copied.
fn copy_doors() -> (TestApp, String) {
    let mut world = TestServer::new();
    let fields = json!([
        {"name": "hp", "type": "int"},
        {"name": "key", "type": "entity"},
        {"name": "note", "type": "text"},
    ]);
    world.define("Door", fields);
    world.define("Loot", json!([]));
    let key = |name| world.named(name).to_string();
    let (inside, outside) = (key("Crate"), key("Spot"));
    world.give("Crate", "Door", json!({"hp": 99, "key": outside}));
    world.give("Crate", "Loot", json!({}));
    world.give(
        "Lamp",
        "Door",
        json!({"hp": 5, "key": inside, "note": "ajar"}),
    );
    let mut app = TestApp::on(world);
    app.pick_all(&["Crate", "Lamp"].map(|name| app.uuid(name)));
    let text = deliver(&mut app, [Event::Copy]);
    (app, text)
}

#[test]
fn references_within_a_paste_go_to_the_copies_and_others_stay() {
    let (mut app, text) = copy_doors();
    deliver(&mut app, [Event::Paste(text)]);
    app.serve_all();
    assert_eq!(app.requests()[0].len(), 2, "the types are there already");
    let &[chest, lamp] = app.selected() else {
        panic!("{:?}", app.selected());
    };
    let key = |entity| app.world().set_fields(entity, "Door")["key"].clone();
    assert_eq!(
        [key(chest), key(lamp)],
        [app.uuid("Spot"), chest].map(|uuid| json!(uuid.to_string()))
    );
}

#[test]
fn a_paste_after_a_cut_keeps_references_to_what_was_cut() {
    let (mut app, _) = copy_doors();
    let spot = app.uuid("Spot");
    app.pick_all(&[spot]);
    let text = deliver(&mut app, [Event::Cut]);
    answer_cut(&mut app);
    deliver(&mut app, [older_paste(), Event::Paste(text.clone())]);
    app.perform("Undo");
    app.serve_all();
    for is_gone in [true, false] {
        deliver(&mut app, [Event::Paste(text.clone())]);
        app.serve_all();
        assert_eq!(app.selected() == [spot], is_gone);
    }
    assert_eq!(app.logged("Pasted Spot"), 3);
}

#[test]
fn a_paste_after_the_undo_of_a_cut_makes_a_copy() {
    for is_answered in [true, false] {
        let (mut app, _) = copy_doors();
        let spot = app.uuid("Spot");
        app.pick_all(&[spot]);
        let text = deliver(&mut app, [Event::Cut]);
        answer_cut(&mut app);
        app.perform("Undo");
        if is_answered {
            app.serve_all();
        }
        deliver(&mut app, [Event::Paste(text)]);
        app.serve_all();
        assert_eq!(app.logged("Pasted Spot"), 1);
        assert!(app.selected() != [spot] && app.editor().world.hierarchy.contains(spot));
    }
}

#[test]
fn a_type_and_a_field_that_were_renamed_since_the_copy_take_their_values() {
    let (mut app, text) = copy_doors();
    let fields = json!([
        {"name": "health", "renamed_from": "hp", "type": "int"},
        {"name": "key", "type": "entity"},
        {"name": "note", "type": "text"},
    ]);
    let gate =
        json!({"op": "DefineType", "name": "Gate", "renamed_from": "Door", "fields": fields});
    app.elsewhere(|world| world.run_json(gate));
    deliver(&mut app, [Event::Paste(text)]);
    app.serve_all();
    assert_eq!(app.requests()[0].len(), 2, "no type is defined");
    let set = app.world().set_fields(app.selected()[0], "Gate");
    assert_eq!(set["health"], 99);
}

#[test]
fn an_option_that_was_renamed_since_the_copy_takes_its_values() {
    let fields = |metal| json!([{"name": "kind", "type": "enum", "options": ["wood", metal]}]);
    let mut world = TestServer::new();
    world.define("Door", fields(json!("iron")));
    world.give("Crate", "Door", json!({"kind": "iron"}));
    let mut app = TestApp::on(world);
    let original = app.uuid("Crate");
    app.pick_all(&[original]);
    let text = deliver(&mut app, [Event::Copy]);
    let fields = fields(json!({"name": "steel", "renamed_from": "iron"}));
    let renaming = json!({"op": "DefineType", "name": "Door", "fields": fields});
    app.elsewhere(|world| world.run_json(renaming));
    deliver(&mut app, [Event::Paste(text)]);
    app.serve_all();
    assert_ne!(app.selected(), [original]);
    let set = app.world().set_fields(app.selected()[0], "Door");
    assert_eq!(set["kind"], "steel");
}

#[test]
fn types_are_matched_by_name_in_another_world_whose_fields_stay_as_they_are() {
    let (source, text) = copy_doors();
    let mut world = TestServer::new();
    let hp = json!({"name": "HP", "id": 300, "type": "float", "max": 10});
    world.run_json(json!({"op": "DefineType", "name": "Door", "id": 301, "fields": [hp]}));
    let taken = source.world().type_named("Loot").id.0;
    world.run_json(json!({"op": "DefineType", "name": "Other", "id": taken}));
    let before = ["Door", "Other"].map(|name| world.type_named(name));
    let mut app = TestApp::on(world);
    deliver(&mut app, [Event::Paste(text.clone()), Event::Paste(text)]);
    assert!(app.shows("Left out 1 value of Door.HP"));
    assert_eq!(app.requests()[1].len(), 2, "the types are defined once");
    app.serve_all();

    let &[chest, lamp] = app.selected() else {
        panic!("{:?}", app.selected());
    };
    let world = app.world();
    let set = json!({"HP": 5.0, "key": chest.to_string(), "note": "ajar"});
    assert_eq!(world.set_fields(lamp, "Door"), set);
    assert_eq!(world.set_fields(chest, "Loot"), json!({}));
    assert_eq!(world.type_named("Door").fields[0], before[0].fields[0]);
    assert_eq!(world.type_named("Other"), before[1]);
    assert_eq!(app.editor().world.hierarchy.entity_count(), 11);
}
