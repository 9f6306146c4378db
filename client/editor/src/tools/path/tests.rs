use egui::{Key, Modifiers, PointerButton};
use glam::DVec3;
use jarvig_protocol::EntityUuid;
use jarvig_protocol::components::{Described, List, Path, Transform};
use jarvig_view::ViewId::Main;

use crate::framework::PLAIN;
use crate::testing::{TestApp, TestServer};
use crate::viewport::ShownPaths;

/// Looks down at a slant on a table whose top is at 1 m, and which is about x = 20.
fn at_a_table() -> TestApp {
    let mut app = TestApp::new();
    app.elsewhere(|world| world.add_block("Table", [20.0, 0.5, 0.0], [8.0, 1.0, 8.0]));
    app.look_from([20.0, 9.0, 8.0], [20.0, 1.0, 0.0]);
    app
}

/// With a path from x = 18 to 22 on the table, under a frame that is twice as large.
fn editing() -> (TestApp, EntityUuid) {
    let mut app = at_a_table();
    let pose = Transform {
        scale: [2.0; 3],
        ..Transform::at([20.0, 1.0, 2.0])
    };
    let path = Path {
        points: List(vec![[-1.0, 0.0, -1.0], [1.0, 0.0, -1.0]]),
        ..Path::default()
    };
    let path = app.elsewhere(|world| world.add_under(None, "Patrol", pose, Some(path.to_data())));
    app.click_in_world([19.0, 1.0, 0.0]);
    assert_eq!(app.selected(), [path]);
    app.key(Key::K);
    (app, path)
}

/// In the world.
fn shown(app: &TestApp, entity: EntityUuid) -> Vec<[f64; 3]> {
    let (path, world) = (
        ShownPaths::new(app.editor()).get(entity),
        app.editor().scene().frame(Some(entity)),
    );
    let place =
        |point: [f64; 3]| ((world.transform_point3(DVec3::from(point)) * 1e3).round() / 1e3).into();
    path.unwrap().points.0.into_iter().map(place).collect()
}

fn pull(app: &mut TestApp, modifiers: Modifiers, way: [[f64; 3]; 2]) {
    let way = way.map(|end| app.place_of(Main, end));
    app.sweep(PointerButton::Primary, modifiers, way);
}

#[test]
fn a_new_path_takes_up_the_tool_and_each_click_adds_a_point_that_shows_at_once() {
    let mut app = at_a_table();
    app.perform("Path");
    app.elsewhere(TestServer::serve);
    let (path, clicks) = (
        app.selected()[0],
        [[18.0, 1.0, 2.0], [22.0, 1.0, 2.0], [22.0, 1.0, -2.0]],
    );
    for point in clicks {
        app.click_in_world(point);
    }
    assert_eq!(shown(&app, path), clicks);
    assert_eq!(app.request_labels()[1..], ["Add a point to Path"; 3]);
    for _ in clicks {
        app.serve_slowly(|app| assert_eq!(shown(app, path), clicks));
    }
    app.click("Loop");
    app.elsewhere(TestServer::serve);
    let saved: Path = app.editor().scene().data(path).unwrap();
    assert!(saved.closed && saved.points.0.len() == 3);
}

#[test]
fn points_are_inserted_dragged_raised_and_deleted_in_one_step_each() {
    let (mut app, path) = editing();
    let [first, last] = [[18.0, 1.0, 0.0], [22.0, 1.0, 0.0]];
    pull(&mut app, PLAIN, [[20.0, 1.0, 0.0], [20.0, 1.0, -2.0]]);
    assert_eq!(shown(&app, path), [first, [20.0, 1.0, -2.0], last]);
    assert!(app.requests().is_empty());
    app.let_go(PointerButton::Primary);
    for (modifiers, way) in [
        (Modifiers::SHIFT, [[20.0, 1.0, -2.0], [20.0, 3.0, -2.0]]),
        // In the air it keeps its height.
        (PLAIN, [[20.0, 3.0, -2.0], [21.0, 3.0, -1.0]]),
    ] {
        pull(&mut app, modifiers, way);
        app.let_go(PointerButton::Primary);
        assert_eq!(shown(&app, path), [first, way[1], last]);
    }
    app.click_in_world(first);
    app.key(Key::Delete);
    assert_eq!(shown(&app, path), [[21.0, 3.0, -1.0], last]);
    let steps = [
        "Insert a point in",
        "Move a point of",
        "Move a point of",
        "Delete a point of",
    ];
    assert_eq!(
        app.request_labels(),
        steps.map(|verb| format!("{verb} Patrol"))
    );

    app.press(Modifiers::COMMAND, Key::Z);
    (0..5).for_each(|_| app.elsewhere(TestServer::serve));
    assert_eq!(shown(&app, path), [first, [21.0, 3.0, -1.0], last]);
}

#[test]
fn escape_takes_a_drag_back_and_a_locked_path_says_who_holds_it() {
    let (mut app, path) = editing();
    let before = shown(&app, path);
    pull(&mut app, PLAIN, [before[0], [18.0, 1.0, -3.0]]);
    assert_ne!(shown(&app, path), before);
    app.key(Key::Escape);
    app.let_go(PointerButton::Primary);
    app.key(Key::Delete);
    app.elsewhere(|world| world.lock(path));
    app.click_in_world([22.0, 1.0, -3.0]);
    assert!(app.shows("Patrol is locked by") && app.requests().is_empty());
    assert_eq!(shown(&app, path), before);
}
