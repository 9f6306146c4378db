//! Drawing blocks, rooms and polygons.

use egui::{Key, PointerButton};
use glam::{DAffine3, DQuat, DVec3};
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::{Aabb, PropertyValue, block};
use jarvig_view::ViewId::Main;

use crate::framework::{CTRL, PLAIN, SHIFT};
use crate::testing::{TestApp, TestServer};

impl TestApp {
    /// Drags from one point of the world to another.
    pub fn drag_in_world(&mut self, from: [f64; 3], to: [f64; 3]) {
        let way = [from, to].map(|point| self.place_of(Main, point));
        self.sweep(PointerButton::Primary, PLAIN, way);
        self.let_go(PointerButton::Primary);
    }

    /// The lowest and the highest corner of the selection, in the world.
    pub fn selected_corners(&self) -> [[f64; 3]; 2] {
        let Aabb { min, max } = self
            .editor()
            .scene()
            .bounds_of_trees(self.selected())
            .unwrap();
        [min, max].map(|corner| corner.map(|value| (value * 1e6).round() / 1e6).into())
    }
}

fn above_the_ground(world: TestServer) -> TestApp {
    let mut app = TestApp::on(world);
    app.look_from([7.0, 9.0, 14.0], [1.0, 0.0, 0.0]);
    app
}

#[test]
fn a_base_and_then_a_height_make_a_block_on_the_grid_in_one_step_and_it_shows_meanwhile() {
    let mut app = above_the_ground(TestServer::bare());
    app.key(Key::D);
    app.drag_in_world([-0.05, 0.0, 0.06], [3.04, 0.0, 1.95]);
    let shown = |app: &TestApp| {
        app.editor()
            .snapshot()
            .instances()
            .next()
            .unwrap()
            .record
            .block
            .clone()
            .unwrap()
    };
    assert_eq!(shown(&app).size, [3.0, 2.0, 2.0]);
    let top = app.place_of(Main, [3.0, 3.53, 2.0]);
    app.ui.hover_at(top);
    app.ui.run();
    assert_eq!(
        (shown(&app).size, app.requests().len()),
        ([3.0, 3.5, 2.0], 0)
    );
    app.click_at(top, PLAIN);
    app.serve_all();
    assert_eq!(app.request_labels(), ["Draw Box"]);
    assert_eq!(app.selected_corners(), [[0.0; 3], [3.0, 3.5, 2.0]]);
    assert!(shown(&app).is_aligned);

    // The next stands on this one, and is as high unless the pointer moves.
    app.drag_in_world([1.0, 3.5, 0.5], [2.0, 3.5, 1.5]);
    app.key(Key::Enter);
    assert_eq!(app.selected_corners(), [[1.0, 3.5, 0.5], [2.0, 7.0, 1.5]]);
}

#[test]
fn on_a_wall_that_stands_at_an_angle_a_block_is_square_to_it() {
    let mut world = TestServer::bare();
    let (wall, turn) = (
        world.add_block("Wall", [0.0; 3], [8.0, 8.0, 1.0]),
        DQuat::from_rotation_y(0.5),
    );
    let value = PropertyValue::Vec4(turn.to_array());
    world.change(crate::scene::set_property(
        wall,
        Transform::TYPE,
        Transform::ROTATION,
        value,
    ));
    let mut app = above_the_ground(world);
    app.key(Key::D);
    let [from, to] = [[0.0, 1.0, 0.5], [2.0, 2.0, 0.5]].map(|at| (turn * DVec3::from(at)).into());
    app.drag_in_world(from, to);
    app.key(Key::Enter);
    let expected =
        DAffine3::from_quat(turn) * DAffine3::from_translation(DVec3::new(1.0, 1.5, 0.75));
    assert!(
        app.editor()
            .scene()
            .frame(Some(app.selected()[0]))
            .abs_diff_eq(expected, 1e-6)
    );
}

#[test]
fn stairs_rise_the_way_that_the_drag_went() {
    for (to, way) in [
        ([4.0, 0.0, 1.0], DVec3::X),
        ([-4.0, 0.0, 1.0], -DVec3::X),
        ([1.0, 0.0, 4.0], DVec3::Z),
    ] {
        let mut app = above_the_ground(TestServer::bare());
        app.perform("Draw stairs");
        app.drag_in_world([0.0; 3], to);
        app.key(Key::Enter);
        let instance = app.editor().scene().instance(app.selected()[0]).unwrap();
        assert!(
            instance
                .world
                .transform_vector3(DVec3::NEG_Z)
                .abs_diff_eq(way * 4.0, 1e-9)
        );
    }
}

#[test]
fn a_room_is_six_slabs_within_what_was_drawn_and_one_undo_takes_it_back() {
    let mut app = above_the_ground(TestServer::bare());
    app.key(Key::O);
    app.drag_in_world([0.0; 3], [5.0, 0.0, 4.0]);
    assert_eq!(app.editor().snapshot().instance_count(), 6);
    app.key(Key::Enter);
    app.serve_all();
    assert_eq!(app.selected_corners(), [[0.0; 3], [5.0, 3.5, 4.0]]);
    let forms = app
        .editor()
        .snapshot()
        .instances()
        .map(|it| it.record.block.as_ref().unwrap().size);
    let volume: f64 = forms.map(|size| size.iter().product::<f64>()).sum();
    assert_eq!(volume, 70.0 - 4.5 * 3.0 * 3.5);
    app.press(CTRL, Key::Z);
    app.serve_all();
    assert_eq!(app.editor().snapshot().instance_count(), 0);

    app.drag_in_world([0.0; 3], [0.5, 0.0, 4.0]);
    assert!(app.shows("too small for a room"));
}

#[test]
fn a_polygon_is_clicked_out_and_pulled_up_unless_it_crosses_itself() {
    let mut app = above_the_ground(TestServer::bare());
    app.press(SHIFT, Key::P);
    for [x, z] in [[0., 0.], [4., 0.], [5., 5.]] {
        app.click_in_world([x, 0.0, z]);
    }
    app.key(Key::Backspace);
    for [x, z] in [[4., 2.], [2., 2.], [2., 4.], [0., 4.], [0., 0.]] {
        app.click_in_world([x, 0.0, z]);
    }
    app.key(Key::Enter);
    app.serve_all();
    let instance = app.editor().scene().instance(app.selected()[0]).unwrap();
    let shape = block::polyhedron(instance.record.block.as_ref().unwrap());
    assert_eq!(shape.volume_within(0..shape.faces().len()), 36.0);

    for [x, z] in [[6., 0.], [8., 2.], [8., 0.], [6., 3.], [6., 0.]] {
        app.click_in_world([x, 0.0, z]);
    }
    assert!(app.shows("must not touch or cross itself") && app.requests().len() == 1);
}

#[test]
fn escape_drops_the_drawing_and_then_the_tool() {
    let mut app = above_the_ground(TestServer::bare());
    app.key(Key::D);
    app.drag_in_world([0.0; 3], [2.0, 0.0, 2.0]);
    app.key(Key::Escape);
    assert_eq!(
        (
            app.editor().snapshot().instance_count(),
            app.requests().len()
        ),
        (0, 0)
    );
    assert!(!app.editor().is_using_default_tool());
    app.key(Key::Escape);
    assert!(app.editor().is_using_default_tool());
}

#[test]
fn from_the_top_a_corridor_meets_a_room_on_the_ground_and_a_roof_with_eaves_lies_on_it() {
    let mut world = TestServer::bare();
    world.add_block("Hall", [-2.1, 1.5, 0.0], [4.0, 3.0, 4.0]);
    let mut app = above_the_ground(world);
    app.perform("Look from the top");
    app.key(Key::D);
    app.drag_in_world([-0.15, 0.0, -1.0], [4.0, 0.0, 1.0]);
    assert_eq!(app.selected_corners(), [[-0.1, 0.0, -1.0], [4.0, 2.0, 1.0]]);
    app.perform("Draw a roof");
    app.drag_in_world([-4.75, 0.0, -2.5], [0.5, 0.0, 2.5]);
    assert_eq!(
        app.selected_corners(),
        [[-4.75, 3.0, -2.5], [0.5, 5.0, 2.5]]
    );
}

#[test]
fn play_cancels_a_figure_that_waits_for_its_height() {
    let mut app = above_the_ground(TestServer::bare());
    app.key(Key::D);
    app.drag_in_world([0.0; 3], [3.0, 0.0, 2.0]);
    assert_eq!(app.editor().snapshot().provisional_count(), 1);
    app.ui.key_press(Key::F5);
    app.ui.run_steps(3);
    assert_eq!(app.editor().snapshot().provisional_count(), 0);
    assert!(app.editor().views.sketch.commands.is_empty());
}

#[test]
fn shift_makes_the_base_square() {
    let mut app = TestApp::on(TestServer::bare());
    app.look_from([3.0, 8.0, 9.0], [0.0; 3]);
    app.key(Key::D);
    let way = [[0.0; 3], [-3.0, 0.0, 1.0]].map(|point| app.place_of(Main, point));
    app.sweep(PointerButton::Primary, SHIFT, way);
    app.let_go(PointerButton::Primary);
    app.key(Key::Enter);
    let [min, max] = app.selected_corners();
    assert_eq!([min[0], min[2], max[0], max[2]], [-3.0, 0.0, 0.0, 3.0]);
}
