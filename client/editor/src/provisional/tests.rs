//! What shows before the server has it.

use egui::Key;
use jarvig_protocol::Command;
use jarvig_protocol::components::{Block, Described, Terrain, Transform};
use jarvig_protocol::terrain::{Brush, Stroke};

use crate::framework::{CTRL, CTRL_SHIFT, PLAIN};
use crate::testing::X;
use crate::testing::{TestApp, TestServer};

impl TestApp {
    fn instances(&self) -> usize {
        self.editor().snapshot().instance_count()
    }
}

#[test]
fn offline_a_new_block_shows_is_selected_moves_and_is_copied_and_all_is_saved_later() {
    let mut app = TestApp::on(TestServer::bare());
    app.server().go_offline();
    app.wait();
    app.key(Key::B);
    let block = app.selected()[0];
    assert_eq!((app.instances(), app.selected_names()), (1, "Box".into()));
    let start = app.shown_at(block);
    app.pull_handle(X, PLAIN, 2.0);
    assert_eq!(app.shown_at(block)[0], start[0] + 2.0);

    app.press(CTRL_SHIFT, Key::D);
    let copy = app.selected()[0];
    app.pull_handle(X, PLAIN, 3.0);
    let places = |app: &TestApp| [block, copy].map(|entity| app.shown_at(entity)[0] - start[0]);
    assert_eq!((app.instances(), places(&app)), (2, [2.0, 5.0]));

    app.elsewhere(TestServer::go_online);
    app.serve_all();
    assert_eq!(app.editor().snapshot().provisional_count(), 0);
    assert_eq!((app.instances(), places(&app)), (2, [2.0, 5.0]));
    assert_eq!(app.selected(), [copy]);
}

#[test]
fn a_new_block_shows_once_at_every_moment_until_it_is_saved() {
    let mut app = TestApp::on(TestServer::bare());
    app.key(Key::B);
    app.key(Key::B);
    for _ in 0..2 {
        app.serve_slowly(|app| {
            assert_eq!((app.instances(), app.selected_names()), (2, "Box 2".into()))
        });
    }
    assert_eq!(app.editor().snapshot().provisional_count(), 0);
}

#[test]
fn one_that_is_undone_or_deleted_before_it_is_saved_goes_at_once() {
    for undoes in [true, false] {
        let mut app = TestApp::on(TestServer::bare());
        app.key(Key::B);
        match undoes {
            true => app.press(CTRL, Key::Z),
            false => app.key(Key::Delete),
        }
        assert_eq!((app.instances(), app.selected().len()), (0, 0));
        app.serve_all();
        assert_eq!(app.instances(), 0);
    }
}

#[test]
fn a_copy_goes_when_its_request_is_refused_because_its_parent_has_gone() {
    let mut world = TestServer::bare();
    let wall = world.add_block("Wall", [0.0; 3], [1.0; 3]);
    let mut app = TestApp::on(world);
    app.intend(crate::framework::Intent::new(move |cx| {
        let (uuid, components) = (
            Some(jarvig_protocol::EntityUuid::random()),
            vec![Block::default().to_data()],
        );
        let create = Command::CreateEntity {
            uuid,
            name: "Child".into(),
            parent: Some(wall),
            components,
        };
        cx.send(
            cx.pane,
            "Add".into(),
            &[create],
            crate::framework::Then::Nothing,
        );
    }));
    assert_eq!(app.instances(), 2);
    app.elsewhere(|world| world.remove(wall));
    app.serve_all();
    assert_eq!(
        (app.instances(), app.editor().world.provisional_rows.len()),
        (0, 0)
    );
}

#[test]
fn a_colleagues_gesture_shows_as_it_is_made_unless_the_server_would_refuse_it() {
    let mut world = TestServer::bare();
    let hills = world.add(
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
    let mut app = TestApp::on(world);
    let (chunks, uuid) = (app.instances(), Some(jarvig_protocol::EntityUuid::random()));
    let mut show = |commands: Vec<Command>| {
        app.elsewhere(|world| {
            world.colleague().show_sketch(&commands);
            world.step();
        });
        let ground = &app.editor().snapshot().terrain(hills).unwrap().ground;
        (app.instances() - chunks, ground.height_at([0.0; 2]))
    };
    let block = |side: f64| {
        let block = Block {
            size: [side; 3],
            ..Block::default()
        };
        let components = vec![Transform::default().to_data(), block.to_data()];
        vec![Command::CreateEntity {
            uuid,
            name: String::new(),
            parent: None,
            components,
        }]
    };
    let stroke = |dabs: usize| {
        let stroke = Stroke {
            brush: Brush::Raise,
            radius: 4.0,
            strength: 1.0,
            height: None,
            dabs: vec![[0.0; 2]; dabs],
        };
        vec![Command::Sculpt {
            target: hills,
            stroke: stroke.into(),
        }]
    };
    assert_eq!(show(block(1.0)), (1, 0.0));
    assert_eq!(show(block(f64::NAN)), (0, 0.0));
    assert_eq!(show(stroke(1)), (0, 1.0));
    assert_eq!(show(stroke(3)), (0, 3.0));
    assert_eq!(show(Vec::new()), (0, 0.0));
}

#[test]
fn offline_undo_and_redo_bring_back_a_new_block() {
    let mut app = TestApp::on(TestServer::bare());
    app.server().go_offline();
    app.wait();
    app.key(Key::B);
    app.key(Key::Delete);
    let steps = [(CTRL, 1), (CTRL, 0), (CTRL_SHIFT, 1)];
    for (modifiers, shown) in steps {
        app.press(modifiers, Key::Z);
        assert_eq!(app.instances(), shown);
    }
    app.elsewhere(TestServer::go_online);
    app.serve_all();
    assert_eq!(app.instances(), 1);
}
