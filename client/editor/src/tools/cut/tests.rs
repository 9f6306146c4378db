//! Cutting openings.

use egui::{Key, PointerButton};
use glam::DVec3;
use jarvig_view::Ray;
use jarvig_view::ViewId::Main;

use crate::framework::{CTRL, PLAIN, SHIFT};
use crate::testing::X;
use crate::testing::{TestApp, TestServer};

fn before_walls(depths: &[f64]) -> TestApp {
    let mut world = TestServer::bare();
    for (index, z) in depths.iter().enumerate() {
        world.add_block(
            &format!("Wall {index}"),
            [0.0, 1.5, z - 0.125],
            [8.0, 3.0, 0.25],
        );
    }
    let mut app = TestApp::on(world);
    app.look_from([3.0, 3.0, 9.0], [0.0, 1.0, 0.0]);
    app
}

impl TestApp {
    /// How deep one sees at a place on the walls.
    fn depth_at(&self, x: f64, y: f64) -> Option<f64> {
        let (origin, direction) = (DVec3::new(x, y, 1.0), DVec3::NEG_Z);
        let hit = self
            .editor()
            .scene()
            .first_hit(&Ray { origin, direction })?;
        Some((hit.point.z * -100.0).round() / 100.0)
    }
}

#[test]
fn one_key_and_one_drag_cut_a_doorway_that_shows_live_and_follows_its_cutter() {
    let mut app = before_walls(&[0.0]);
    app.press(SHIFT, Key::C);
    let way = [[-0.52, 2.3, 0.0], [0.53, -0.03, 0.0]].map(|point| app.place_of(Main, point));
    app.sweep(PointerButton::Primary, PLAIN, way);
    assert_eq!((app.depth_at(0.0, 1.0), app.requests().len()), (None, 0));
    app.let_go(PointerButton::Primary);
    app.serve_slowly(|app| assert_eq!(app.depth_at(0.0, 1.0), None));
    assert_eq!(app.request_labels(), ["Cut Wall 0"]);
    assert_eq!(
        app.selected_corners(),
        [[-0.5, 0.0, -0.5], [0.5, 2.25, 0.25]]
    );
    let cutter = app
        .editor()
        .world
        .hierarchy
        .info(app.selected()[0])
        .unwrap();
    assert_eq!(cutter.parent, Some(app.uuid("Wall 0")));
    assert_eq!(
        [app.depth_at(0.0, 2.2), app.depth_at(0.45, 2.2)],
        [None, Some(0.0)]
    );

    app.key(Key::W);
    app.hold(X, PLAIN, 2.0);
    assert_eq!(
        [app.depth_at(0.0, 1.0), app.depth_at(2.0, 1.0)],
        [Some(0.0), None]
    );
}

#[test]
fn an_opening_goes_through_walls_that_stand_back_to_back_and_no_further() {
    let mut app = before_walls(&[0.0, -0.25, -0.4, -3.0]);
    app.key(Key::C);
    app.drag_in_world([0.0, 1.0, 0.0], [1.0, 2.0, 0.0]);
    app.serve_all();
    assert_eq!(
        (app.depth_at(0.5, 1.5), app.selected().len()),
        (Some(3.0), 3)
    );
    app.press(CTRL, Key::Z);
    app.serve_all();
    assert_eq!(app.depth_at(0.5, 1.5), Some(0.0));
}

#[test]
fn a_click_on_the_side_of_a_hole_selects_its_cutter() {
    let mut app = before_walls(&[0.0]);
    app.perform("Cut a round opening");
    app.drag_in_world([-2.0, 0.5, 0.0], [0.0, 2.5, 0.0]);
    app.serve_all();
    app.key(Key::Escape);
    app.key(Key::Escape);
    assert_eq!((app.depth_at(-1.0, 1.5), app.selected().len()), (None, 0));
    app.click_in_world([-2.0, 1.5, -0.125]);
    assert_eq!(app.selected_names(), "Opening");
}

#[test]
fn two_users_who_cut_one_wall_each_undo_their_own() {
    use jarvig_protocol::components::{Block, Described, Operation, Transform};
    let mut app = before_walls(&[0.0]);
    app.key(Key::C);
    app.drag_in_world([0.0, 1.0, 0.0], [1.0, 2.0, 0.0]);
    let theirs = jarvig_protocol::Command::CreateEntity {
        uuid: None,
        name: "Theirs".into(),
        parent: Some(app.uuid("Wall 0")),
        components: vec![
            Transform::at([1.0, 0.0, 0.0]).to_data(),
            Block {
                size: [1.0; 3],
                operation: Operation::Subtract,
                ..Block::default()
            }
            .to_data(),
        ],
    };
    app.elsewhere(|world| world.change(theirs));
    app.serve_all();
    let holes = |app: &TestApp| [0.25, 0.75, 1.25].map(|x| app.depth_at(x, 1.5).is_none());
    assert_eq!(holes(&app), [true; 3]);
    app.press(CTRL, Key::Z);
    app.serve_all();
    assert_eq!(holes(&app), [false, true, true]);
    app.elsewhere(|world| world.change(jarvig_protocol::Command::Undo));
    assert_eq!(holes(&app), [false; 3]);
}

#[test]
fn a_room_that_is_not_saved_yet_is_cut_where_the_drag_was() {
    let mut app = before_walls(&[]);
    app.server().go_offline();
    app.wait();
    app.key(Key::O);
    app.drag_in_world([-3.0, 0.0, -4.0], [3.0, 0.0, 0.0]);
    app.key(Key::Enter);
    assert_eq!(app.depth_at(1.5, 1.5), Some(0.0));
    app.key(Key::C);
    app.drag_in_world([1.0, 1.0, 0.0], [2.0, 2.0, 0.0]);
    assert_eq!(app.depth_at(1.5, 1.5), Some(3.75));
    app.elsewhere(TestServer::go_online);
    app.serve_all();
    assert_eq!(app.depth_at(1.5, 1.5), Some(3.75));
}

#[test]
fn a_drag_up_from_the_edge_of_the_floor_or_from_the_ground_cuts_the_wall() {
    for start in [[1.0, 0.1, 0.0], [1.0, 0.0, 0.2]] {
        let mut app = before_walls(&[]);
        app.key(Key::O);
        app.drag_in_world([-3.0, 0.0, -4.0], [3.0, 0.0, 0.0]);
        app.key(Key::Enter);
        app.serve_all();
        app.key(Key::C);
        app.drag_in_world(start, [2.0, 2.25, 0.0]);
        app.serve_all();
        assert_eq!(app.request_labels()[1..], ["Cut South wall"]);
        let depths = [0.1, 0.3, 2.2].map(|y| app.depth_at(1.5, y));
        assert_eq!(depths, [0.0, 3.75, 3.75].map(Some));
    }
}

#[test]
fn a_wall_is_measured_without_its_cutters_and_deleted_with_them() {
    let mut app = before_walls(&[0.0]);
    let before = app.editor().world.hierarchy.entity_count();
    app.key(Key::C);
    app.drag_in_world([1.0, 1.0, 0.0], [2.0, 2.0, 0.0]);
    app.serve_all();
    let wall = app.uuid("Wall 0");
    app.pick_all(&[wall]);
    let body = app.editor().scene().body_of(&[wall]).unwrap();
    assert_eq!(body.own.size().z, 0.25);
    app.key(Key::Delete);
    app.serve_all();
    assert_eq!(app.editor().world.hierarchy.entity_count(), before - 1);
}
