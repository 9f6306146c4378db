//! Components that the editor knows only from the registry.

use egui::{Key, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use jarvig_protocol::components::{Described, Tags};
use jarvig_protocol::{Command, FieldKind, PropertyValue};
use serde_json::json;

use crate::form::{Assets, Form};
use crate::inspector::Inspector;
use crate::inspector::sheet::Sheet;
use crate::testing::{FakeRenderer, TestApp, TestServer};

fn list(tags: &[&str]) -> PropertyValue {
    PropertyValue::List(tags.iter().map(|tag| tag.to_string().into()).collect())
}

/// As the server has them.
fn tags(app: &TestApp, name: &str) -> Option<PropertyValue> {
    let entity = app.world().world().details(app.uuid(name)).unwrap();
    Tags::from_fields(entity.component(Tags::TYPE)?)?.get(Tags::TAGS)
}

fn tagged(lamp: &[&str], torch: &[&str]) -> TestApp {
    let mut world = TestServer::new();
    for (name, tags) in [("Lamp", lamp), ("Torch", torch)] {
        let (target, component, fields) = (
            world.named(name),
            Tags::TYPE,
            vec![(Tags::TAGS, list(tags))],
        );
        world.change(Command::AddComponent {
            target,
            component,
            fields,
        });
    }
    let mut app = TestApp::on(world);
    app.click("Lamp, Light");
    app
}

#[test]
fn tags_are_added_edited_and_removed_one_by_one_and_as_a_whole() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    app.click("Add component");
    app.click("Tags");
    app.elsewhere(TestServer::serve);
    for tag in ["door", "1,5", "é"] {
        app.enter("Add to Tags", tag);
    }
    app.enter("Tags 2", "key");
    app.click("Remove Tags 1");
    assert_eq!(
        ["Tags 1", "Tags 2", "Add to Tags"].map(|field| app.value(field)),
        ["key", "é", ""]
    );
    (0..5).for_each(|_| app.elsewhere(TestServer::serve));
    assert_eq!(tags(&app, "Lamp"), Some(list(&["key", "é"])));
    app.click("Remove Tags");
    app.elsewhere(TestServer::serve);
    assert!(tags(&app, "Lamp").is_none() && !app.shows("Add to Tags"));
}

#[test]
fn after_enter_the_next_tag_can_be_typed_and_an_emptied_one_is_removed() {
    let mut app = tagged(&["old"], &[]);
    app.enter("Add to Tags", "door");
    app.ui.event(egui::Event::Text("blue".into()));
    app.key(Key::Enter);
    app.type_in("Tags 1", "x");
    app.key(Key::Backspace);
    app.key(Key::Enter);
    (0..3).for_each(|_| app.elsewhere(TestServer::serve));
    assert_eq!(tags(&app, "Lamp"), Some(list(&["door", "blue"])));
}

#[test]
fn a_tag_for_several_entities_is_not_doubled_on_those_that_have_it() {
    let mut app = tagged(&["lit"], &[]);
    app.pick_all(&["Lamp", "Torch"].map(|name| app.uuid(name)));
    app.enter("Add to Tags", "lit");
    app.elsewhere(TestServer::serve);
    assert_eq!(
        ["Lamp", "Torch"].map(|name| tags(&app, name)),
        [Some(list(&["lit"])), Some(list(&["lit"]))]
    );
}

#[test]
fn lists_that_differ_are_mixed_and_each_keeps_its_own_when_one_item_is_added() {
    let mut app = tagged(&["a"], &["b", "c"]);
    app.ctrl_click("Torch, Light");
    assert!(!app.shows("Tags 1"));
    app.enter("Add to Tags", "lit");
    app.elsewhere(TestServer::serve);
    assert_eq!(tags(&app, "Lamp"), Some(list(&["a", "lit"])));
    assert_eq!(tags(&app, "Torch"), Some(list(&["b", "c", "lit"])));
}

#[test]
fn what_was_typed_over_one_item_replaces_no_other() {
    let mut app = tagged(&["a", "b"], &[]);
    app.type_in("Tags 1", "x");
    app.elsewhere(|world| world.set(world.named("Lamp"), Tags::TYPE, Tags::TAGS, list(&["b"])));
    app.key(Key::Enter);
    assert!(app.requests().is_empty() && app.logged("\"x\" was not applied") == 1);
}

#[test]
fn what_was_typed_follows_its_item_and_is_trimmed() {
    let mut app = tagged(&["a", "b", "c"], &[]);
    app.type_in("Tags 2", " x ");
    let fewer = list(&["b", "c"]);
    app.elsewhere(|world| world.set(world.named("Lamp"), Tags::TYPE, Tags::TAGS, fewer));
    app.key(Key::Enter);
    app.elsewhere(TestServer::serve);
    assert_eq!(tags(&app, "Lamp"), Some(list(&["x", "c"])));
}

#[test]
fn a_text_field_is_typed_in_and_a_kind_or_value_from_a_newer_server_is_only_shown() {
    let app = tagged(&[], &[]);
    let newer =
        PropertyValue::Unknown(serde_json::from_value(json!({"tag": 99, "bytes": [1]})).unwrap());
    for (kind, value, is_editable) in [
        (FieldKind::Text, "door".to_owned().into(), true),
        (
            FieldKind::Text.list(),
            PropertyValue::List(vec![newer.clone()]),
            false,
        ),
        (FieldKind::Bool, newer, false),
        (FieldKind::Unknown, true.into(), false),
    ] {
        let (editor, mut lamp) = (
            app.editor(),
            app.world().world().details(app.uuid("Lamp")).unwrap(),
        );
        let mut types = editor.replica().types().clone();
        let info = types.types.iter_mut().find(|info| info.id == Tags::TYPE);
        info.unwrap().fields[0].kind = kind;
        let data = lamp
            .components
            .iter_mut()
            .find(|data| data.type_id == Tags::TYPE);
        data.unwrap().fields = vec![(Tags::TAGS, value)];
        let assets = Assets {
            snapshot: editor.snapshot(),
            pending: Vec::new(),
        };
        let sheet = Sheet::of_entities(&[&lamp], &types, &assets).unwrap();
        let field = &sheet.sections.last().unwrap().fields[0];
        let ui = Harness::new_ui(|ui| {
            Form::<Inspector>::new(editor, &mut FakeRenderer::default()).field(ui, field);
        });
        let controls =
            [Role::TextInput, Role::CheckBox].map(|role| ui.query_all_by_role(role).count());
        assert_eq!(controls, [usize::from(is_editable), 0]);
        assert_eq!(field.text(0).as_deref() == Some("door"), is_editable);
        assert_eq!(
            ui.query_by_label("Set by a newer version").is_none(),
            is_editable
        );
    }
}
