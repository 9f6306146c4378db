use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use jarvig_protocol::Command;
use jarvig_protocol::components::{Described, PointLight, Terrain};

use crate::framework::Leaving;
use crate::testing::{TestApp, TestServer, click_events, key_event};

#[test]
fn delete_and_ctrl_d_send_one_request_for_the_whole_selection() {
    let mut app = TestApp::new();
    app.key(Key::Delete);
    app.click("Lamp, Light");
    app.ctrl_click("Crate, Mesh");
    app.press(Modifiers::COMMAND, Key::D);
    app.key(Key::Delete);
    let targets = [app.uuid("Lamp"), app.uuid("Crate")];
    let expected = [
        targets.map(|target| Command::DuplicateEntity { target }),
        targets.map(|target| Command::DestroyEntity { target }),
    ];
    assert_eq!(app.requests(), expected);
}

#[test]
fn neither_ctrl_d_nor_delete_selects_anything() {
    let mut app = TestApp::new();
    let lamp = app.uuid("Lamp");
    app.click("Lamp, Light");
    app.press(Modifiers::COMMAND, Key::D);
    app.elsewhere(TestServer::serve);
    assert!(app.shows("8 entities"));
    assert_eq!(app.selected(), [lamp]);

    app.key(Key::Delete);
    app.elsewhere(TestServer::serve);
    assert_eq!(app.selected(), []);
    assert_eq!(app.logged("Deleted Lamp"), 1);
}

#[test]
fn delete_speaks_of_children_only_if_it_leaves_some() {
    for with_child in [true, false] {
        let mut app = TestApp::new();
        let lamp = app.uuid("Lamp");
        app.elsewhere(|world| world.add_under(Some(lamp), "Shade", Default::default(), None));
        app.click("Lamp, Light");
        if with_child {
            app.ctrl_click("Shade");
        }
        app.key(Key::Delete);
        app.elsewhere(|world| world.serve());
        assert_eq!(app.logged("moved to World"), usize::from(!with_child));
        assert_eq!(app.logged("Deleted"), 1);
    }
}

#[test]
fn duplicating_with_children_selects_the_copy() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    app.click("Edit");
    (app.ui.get_by_label_contains("Duplicate with children")).click();
    app.ui.run();
    let targets = vec![app.uuid("Lamp")];
    assert_eq!((app.requests().len(), app.duplicated(0)), (1, targets));
    app.elsewhere(TestServer::serve);
    assert!(app.selected_names().starts_with("Lamp"));
    assert!(matches!(app.selected(), [copy] if *copy != app.uuid("Lamp")));
}

#[test]
fn a_refused_duplicate_says_why_in_plain_words_and_one_click_copies_with_children() {
    for (name, row, cause) in [
        ("Hills", "Hills, Terrain", "Hills is a terrain"),
        (
            "Crate",
            "Crate, Mesh",
            "Crate is several things at once (Mesh Renderer, Point Light)",
        ),
    ] {
        let mut world = TestServer::new();
        world.add(
            "Hills",
            [0.0; 3],
            Some(
                Terrain {
                    size: 40.0,
                    ..Terrain::default()
                }
                .to_data(),
            ),
        );
        let (target, component, fields) = (world.named("Crate"), PointLight::TYPE, Vec::new());
        world.change(Command::AddComponent {
            target,
            component,
            fields,
        });
        let mut app = TestApp::on(world);
        app.click("Lamp, Light");
        app.ctrl_click(row);
        app.press(Modifiers::COMMAND, Key::D);
        app.elsewhere(TestServer::serve);
        assert!(app.shows(cause) && app.logged(cause) == 1);
        assert!(!app.shows("payload") && app.logged("payload") == 0);

        app.click("Spot, Light");
        app.click("Duplicate with children");
        let targets = vec![app.uuid("Lamp"), app.uuid(name)];
        assert_eq!(app.duplicated(app.requests().len() - 1), targets);
        assert!(!app.shows(cause));
        app.elsewhere(|world| world.serve());
    }
}

#[test]
fn a_refusal_goes_to_the_log_and_shows_where_the_user_acted() {
    let mut app = TestApp::new();
    let refused_delete = |app: &mut TestApp| {
        app.key(Key::Delete);
        app.refuse_by_locking("Crate");
        let cause = app.editor().notice.as_ref().unwrap().text.clone();
        assert_eq!(app.logged(&cause), 1);
        app.ui.get_by_label(&cause).rect()
    };
    let view = app.ui.get_by_label("Main view").rect();
    app.click("World Settings, World");
    assert!(refused_delete(&mut app).right() < view.left());

    app.renderer().mesh = Some(app.uuid("Crate"));
    app.click_at(view.min + egui::vec2(20.0, 20.0), Modifiers::NONE);
    assert!(view.contains_rect(refused_delete(&mut app)));
    let target = app.uuid("Crate");
    assert_eq!(app.requests()[1], [Command::DestroyEntity { target }]);
}

#[test]
fn no_shortcut_fires_while_a_text_field_has_the_keyboard() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    let cameras = app.renderer().drawn.clone();
    for field in ["Name", "Intensity", "Main view exposure"] {
        let mut found = app.ui.query_all_by_label(field);
        (found.rfind(|it| it.rect().height() > 18.0).unwrap()).click();
        drop(found);
        app.ui.run();
        assert!(app.ui.ctx.text_edit_focused(), "{field}");
        app.key(Key::Delete);
        app.press(Modifiers::COMMAND, Key::D);
        app.press(Modifiers::COMMAND, Key::Z);
        app.press(Modifiers::COMMAND, Key::Y);
        app.key(Key::F);
        app.key(Key::Escape);
    }
    assert!(app.requests().is_empty());
    assert_eq!(app.selected(), [app.uuid("Lamp")]);
    assert_eq!(app.renderer().drawn, cameras);

    app.key(Key::Delete);
    assert_eq!(app.requests().len(), 1);
}

#[test]
fn delete_just_after_a_click_on_a_field_goes_to_the_field_even_in_one_slow_frame() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    let mut events = click_events(app.field("Name").rect().center());
    events.push(key_event(Key::Delete));
    app.all_at_once(events);
    assert_eq!(app.value("Name"), "");
    assert!(app.requests().is_empty());
}

#[test]
fn holding_a_key_down_asks_once() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    (0..3).for_each(|_| app.ui.key_down_modifiers(Modifiers::COMMAND, Key::D));
    app.ui.run();
    assert_eq!(app.requests().len(), 1);
}

#[test]
fn the_status_says_saved_pending_or_offline() {
    let mut app = TestApp::new();
    assert!(app.shows("Saved"));
    app.click("Lamp, Light");
    app.key(Key::Delete);
    assert!(app.shows("Pending") && !app.shows("Saved"));
    app.elsewhere(|world| world.go_offline());
    assert!(app.shows("Offline") && app.shows("timed out"));
}

#[test]
fn with_no_queue_on_disk_quitting_sends_what_was_typed_and_waits_for_its_answer() {
    let mut app = TestApp::new();
    app.context().requests.queue_has_failed = true;
    app.click("Lamp, Light");
    app.type_in("Intensity", "3");
    app.click("File");
    app.ui.get_by_label_contains("Quit").click();
    app.ui.run();
    assert!(app.shows("1 edit is not saved yet"));
    assert_eq!(app.editor().window.leaving, Leaving::WhenSaved);
    app.elsewhere(|world| world.serve());
    assert_eq!(app.editor().window.leaving, Leaving::Now);
}

#[test]
fn an_idle_editor_asks_for_no_frame_even_with_a_field_in_focus() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    app.type_in("Intensity", "3");
    app.ui.run_steps(10);
    let output = &app.ui.output().viewport_output[&egui::ViewportId::ROOT];
    assert_eq!(output.repaint_delay, std::time::Duration::MAX);
}
