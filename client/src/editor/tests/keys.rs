use jarvig_protocol::components::{Described, PointLight, Terrain};
use jarvig_protocol::{ErrorKind, Outcome};

use super::*;
use crate::editor::model::status::Connection;
use crate::editor::state::Leaving;

fn created(entity: EntityUuid) -> Outcome {
    Outcome {
        created: vec![entity],
        ..Outcome::default()
    }
}

#[test]
fn delete_and_ctrl_d_send_one_request_for_the_whole_selection() {
    let mut desk = Desk::new();
    desk.key(Key::Delete);
    desk.click("Lamp, Light");
    desk.ctrl_click("Crate, Mesh");
    desk.press(Modifiers::COMMAND, Key::D);
    desk.key(Key::Delete);
    let targets = [desk.uuid("Lamp"), desk.uuid("Crate")];
    let expected = [
        targets.map(|target| Command::DuplicateEntity { target }),
        targets.map(|target| Command::DestroyEntity { target }),
    ];
    assert_eq!(desk.requests(), expected);
}

#[test]
fn neither_ctrl_d_nor_delete_selects_anything() {
    let mut desk = Desk::new();
    let lamp = desk.uuid("Lamp");
    desk.click("Lamp, Light");
    desk.press(Modifiers::COMMAND, Key::D);
    desk.elsewhere(|world| {
        let copy = world.add("Lamp", [0.0; 3], None);
        world.answer(Ok(created(copy)));
    });
    assert_eq!(desk.selected(), [lamp]);

    desk.key(Key::Delete);
    desk.elsewhere(|world| {
        world.remove(lamp);
        world.answer(Ok(Outcome::default()));
    });
    assert_eq!(desk.selected(), []);
    assert_eq!(desk.logged("Deleted Lamp"), 1);
}

#[test]
fn delete_speaks_of_children_only_if_it_leaves_some() {
    let mut desk = Desk::new();
    let lamp = desk.uuid("Lamp");
    desk.elsewhere(|world| world.add_under(Some(lamp), "Shade", Default::default(), None));
    for with_child in [true, false] {
        desk.click("Lamp, Light");
        if with_child {
            desk.ctrl_click("Shade");
        }
        desk.key(Key::Delete);
        desk.elsewhere(|world| world.answer(Ok(Outcome::default())));
        assert_eq!(desk.logged("moved to World"), usize::from(!with_child));
    }
    assert_eq!(desk.logged("Deleted"), 2);
}

#[test]
fn duplicating_with_children_selects_the_copy() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    desk.click("Edit");
    (desk.ui.get_by_label_contains("Duplicate with children")).click();
    desk.ui.run();
    let targets = vec![desk.uuid("Lamp")];
    assert_eq!(desk.requests(), [[Command::DuplicateTree { targets }]]);
    let copy = desk.elsewhere(|world| {
        let copy = world.add("Lamp", [0.0; 3], None);
        world.answer(Ok(created(copy)));
        copy
    });
    assert_eq!(desk.selected(), [copy]);
}

#[test]
fn a_refused_duplicate_says_why_in_plain_words_and_one_click_copies_with_children() {
    let mut world = ScriptedWorld::new();
    world.add("Hills", [0.0; 3], Some(Terrain::default().to_data()));
    let lit = world.details.get_mut(&world.named("Crate")).unwrap();
    lit.components.push(PointLight::default().to_data());
    let mut desk = Desk::on(world);
    for (name, row, cause) in [
        ("Hills", "Hills, Terrain", "Hills is a terrain"),
        (
            "Crate",
            "Crate, Mesh",
            "Crate is several things at once (Mesh Renderer, Point Light)",
        ),
    ] {
        desk.click("Lamp, Light");
        desk.ctrl_click(row);
        desk.press(Modifiers::COMMAND, Key::D);
        let refusal = ErrorKind::Unsupported.because("it has more than one payload");
        desk.elsewhere(|world| world.answer(Err(refusal)));
        assert!(desk.shows(cause) && desk.logged(cause) == 1);
        assert!(!desk.shows("payload") && desk.logged("payload") == 0);

        desk.click("Spot, Light");
        desk.click("Duplicate with children");
        let targets = vec![desk.uuid("Lamp"), desk.uuid(name)];
        assert_eq!(
            desk.requests().last().unwrap(),
            &[Command::DuplicateTree { targets }]
        );
        assert!(!desk.shows(cause));
        desk.elsewhere(|world| world.answer(Ok(Outcome::default())));
    }
}

#[test]
fn a_refusal_goes_to_the_log_and_shows_where_the_user_acted() {
    const CAUSE: &str = "World Settings cannot be deleted";
    let mut desk = Desk::new();
    let refused_delete = |desk: &mut Desk| {
        desk.key(Key::Delete);
        desk.elsewhere(|world| world.answer(Err(ErrorKind::ProtectedEntity.because(CAUSE))));
        desk.ui.get_by_label(CAUSE).rect()
    };
    let view = desk.ui.get_by_label("Main view").rect();
    desk.click("World Settings, World");
    assert!(refused_delete(&mut desk).right() < view.left());
    assert_eq!(desk.logged(CAUSE), 1);

    desk.screens().mesh = Some(desk.uuid("Crate"));
    desk.click_at(view.min + egui::vec2(20.0, 20.0), Modifiers::NONE);
    assert!(view.contains_rect(refused_delete(&mut desk)));
    let target = desk.uuid("Crate");
    assert_eq!(desk.requests()[1], [Command::DestroyEntity { target }]);
}

#[test]
fn no_shortcut_fires_while_a_text_field_has_the_keyboard() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    let cameras = desk.screens().drawn.clone();
    for field in ["Name", "Intensity", "Main view exposure"] {
        let mut found = desk.ui.query_all_by_label(field);
        (found.rfind(|it| it.rect().height() > 18.0).unwrap()).click();
        drop(found);
        desk.ui.run();
        assert!(desk.ui.ctx.text_edit_focused(), "{field}");
        desk.key(Key::Delete);
        desk.press(Modifiers::COMMAND, Key::D);
        desk.press(Modifiers::COMMAND, Key::Z);
        desk.press(Modifiers::COMMAND, Key::Y);
        desk.key(Key::F);
        desk.key(Key::Escape);
    }
    assert!(desk.requests().is_empty());
    assert_eq!(desk.selected(), [desk.uuid("Lamp")]);
    assert_eq!(desk.screens().drawn, cameras);

    desk.key(Key::Delete);
    assert_eq!(desk.requests().len(), 1);
}

#[test]
fn delete_just_after_a_click_on_a_field_goes_to_the_field_even_in_one_slow_frame() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    let mut events = click_events(desk.field("Name").rect().center());
    events.push(key_event(Key::Delete));
    desk.all_at_once(events);
    assert_eq!(desk.value("Name"), "");
    assert!(desk.requests().is_empty());
}

#[test]
fn holding_a_key_down_asks_once() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    (0..3).for_each(|_| desk.ui.key_down_modifiers(Modifiers::COMMAND, Key::D));
    desk.ui.run();
    assert_eq!(desk.requests().len(), 1);
}

#[test]
fn the_status_says_saved_pending_or_offline() {
    let mut desk = Desk::new();
    assert!(desk.shows("Saved"));
    desk.click("Lamp, Light");
    desk.key(Key::Delete);
    assert!(desk.shows("Pending") && !desk.shows("Saved"));
    desk.elsewhere(|world| world.connection = Connection::Offline("timed out".into()));
    assert!(desk.shows("Offline") && desk.shows("timed out"));
}

#[test]
fn with_no_queue_on_disk_quitting_sends_what_was_typed_and_waits_for_its_answer() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    desk.type_in("Intensity", "3");
    desk.click("File");
    desk.ui.get_by_label_contains("Quit").click();
    desk.ui.run();
    assert!(desk.shows("1 edit is not saved yet"));
    assert_eq!(desk.editor().leaving, Leaving::WhenSaved);
    desk.elsewhere(|world| world.answer(Ok(Outcome::default())));
    assert_eq!(desk.editor().leaving, Leaving::Now);
}

#[test]
fn an_idle_editor_asks_for_no_frame_even_with_a_field_in_focus() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    desk.type_in("Intensity", "3");
    desk.ui.run_steps(10);
    let output = &desk.ui.output().viewport_output[&egui::ViewportId::ROOT];
    assert_eq!(output.repaint_delay, std::time::Duration::MAX);
}
