//! Editing solids with the pointer and the keys.

use egui::{Key, Modifiers, PointerButton, vec2};
use jarvig_protocol::Command;
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::solid::SolidEdit;
use jarvig_view::ViewId::Main;

use super::{SolidTool, Subject};
use crate::framework::{ALT, CTRL, PLAIN, SHIFT};
use crate::testing::{TestApp, TestServer};

const TOP: [f64; 3] = [0.0, 2.0, 0.0];

/// With the tool in use on a cube from −1 to 1, which stands on the ground.
fn at_a_cube() -> TestApp {
    let mut world = TestServer::new();
    world.add_block("Cube", [0.0, 1.0, 0.0], [2.0; 3]);
    world.add_block("Other", [-4.0, 0.5, 0.0], [1.0; 3]);
    let mut app = TestApp::on(world);
    app.look_from([4.0, 6.0, 9.0], [0.0, 1.0, 0.0]);
    app.key(Key::Q);
    app.click_in_world(TOP);
    app
}

impl TestApp {
    pub fn subject(&self, name: &str) -> Subject {
        Subject::of(self.editor(), self.uuid(name)).unwrap()
    }

    pub fn edit_as_prefab(&mut self, name: &str) {
        let from = self.uuid(name);
        let (uuid, name) = (None, name.into());
        self.elsewhere(|world| world.change(Command::CreatePrefab { uuid, name, from }));
        self.pick_all(&[from]);
        self.perform("Edit prefab");
    }

    /// Leaves the button down.
    pub fn hold_in_world(&mut self, held: Modifiers, from: [f64; 3], to: [f64; 3]) {
        let way = [from, to].map(|point| self.place_of(Main, point));
        self.sweep(PointerButton::Primary, held, way);
    }

    /// The faces and the volume of the cube, as it shows.
    fn cube(&self) -> (usize, f64) {
        let shape = self.subject("Cube").shape;
        let (faces, round) = (shape.faces().len(), |it: f64| (it * 1e3).round() / 1e3);
        (faces, round(shape.volume_within(0..faces)))
    }

    fn chosen_parts(&self) -> usize {
        let chosen = self.editor().get::<SolidTool>().current(self.editor());
        chosen.unwrap().parts.len()
    }
}

#[test]
fn a_face_moves_on_the_grid_and_edits_build_on_those_that_are_unanswered() {
    let mut app = at_a_cube();
    app.hold_in_world(PLAIN, TOP, [0.0, 3.04, 0.0]);
    assert_eq!((app.cube(), app.requests().len()), ((6, 12.0), 0));
    app.let_go(PointerButton::Primary);
    app.hold_in_world(SHIFT, [0.0, 3.0, 0.0], [0.0, 3.5, 0.0]);
    app.let_go(PointerButton::Primary);
    app.serve_slowly(|app| assert_eq!(app.cube(), (10, 14.0)));
    assert_eq!(app.request_labels(), ["Reshape Cube", "Extrude Cube"]);
    for _ in 0..2 {
        app.press(CTRL, Key::Z);
        app.serve_all();
    }
    assert_eq!(
        (app.cube(), app.subject("Cube").form.solid),
        ((6, 8.0), None)
    );
}

#[test]
fn a_drag_that_gives_no_solid_keeps_the_last_that_did_and_says_why() {
    let mut app = at_a_cube();
    app.hold_in_world(PLAIN, TOP, [0.0, 1.0, 0.0]);
    let below = app.place_of(Main, [0.0, -1.0, 0.0]);
    app.ui.hover_at(below);
    app.ui.run();
    assert!(app.shows("inside out"));
    assert_eq!(app.cube(), (6, 4.0));
    app.key(Key::Escape);
    app.let_go(PointerButton::Primary);
    assert_eq!((app.cube(), app.requests().len()), ((6, 8.0), 0));
}

#[test]
fn a_vertex_of_a_turned_block_lands_on_the_grid_of_the_world() {
    let mut app = at_a_cube();
    let (cube, turn) = (app.uuid("Cube"), glam::DQuat::from_rotation_y(0.3));
    app.elsewhere(|world| {
        world.change(Command::SetProperty {
            target: cube,
            component: Transform::TYPE,
            field: Transform::ROTATION,
            value: turn.to_array().into(),
        });
    });
    app.key(Key::Q);
    let from = turn * glam::DVec3::new(1.0, 2.0, 1.0);
    app.drag_in_world(from.into(), [2.02, 2.52, from.z]);
    app.serve_all();
    let tool = app.editor().get::<SolidTool>();
    let moved = tool.current(app.editor()).unwrap().centre().unwrap();
    assert!(
        moved.distance(from.with_x(2.0).with_y(2.5)) < 1e-6,
        "{moved}"
    );
}

#[test]
fn a_box_selects_vertices_and_a_handle_moves_them() {
    let mut app = at_a_cube();
    app.look_from([0.0, 1.5, 12.0], [0.0, 1.0, 0.0]);
    app.key(Key::Q);
    app.drag_in_world([-2.0, 3.0, 1.0], [2.0, 1.5, 1.0]);
    assert_eq!(app.chosen_parts(), 4);
    let [from, to] = [TOP, [0.0, 3.0, 0.0]].map(|it| app.place_of(Main, it) - vec2(0.0, 45.0));
    app.sweep(PointerButton::Primary, PLAIN, [from, to]);
    app.let_go(PointerButton::Primary);
    app.serve_all();
    assert_eq!((app.cube(), app.chosen_parts()), ((6, 12.0), 4));
}

#[test]
fn an_inset_takes_a_grid_step_and_a_bevel_the_width_of_a_drag() {
    let mut app = at_a_cube();
    app.press(SHIFT, Key::I);
    assert_eq!((app.cube(), app.requests().len()), ((10, 8.0), 0));
    app.key(Key::Enter);
    app.hold_in_world(SHIFT, TOP, [0.0, 1.0, 0.0]);
    app.let_go(PointerButton::Primary);
    assert_eq!(app.cube(), (14, 5.75));

    app.click("Edge");
    app.click_in_world([1.0, 1.0, 1.0]);
    app.press(ALT, Key::B);
    app.hold_in_world(CTRL, [1.0, 1.0, 1.0], [1.0, 1.15, 1.0]);
    app.let_go(PointerButton::Primary);
    app.serve_all();
    assert_eq!(
        app.request_labels(),
        ["Inset Cube", "Extrude Cube", "Bevel Cube"]
    );
    assert!((5.72..5.745).contains(&app.cube().1), "{:?}", app.cube());
}

#[test]
fn a_line_clips_and_a_key_flips_the_side_that_goes() {
    let mut app = at_a_cube();
    app.press(SHIFT, Key::K);
    app.drag_in_world([0.52, 0.3, 1.0], [0.48, 1.7, 1.0]);
    assert_eq!(app.cube(), (6, 6.0));
    app.press(ALT, Key::K);
    assert_eq!((app.cube(), app.requests().len()), ((6, 2.0), 0));
    app.key(Key::Enter);
    app.serve_slowly(|app| assert_eq!(app.cube(), (6, 2.0)));
    assert_eq!(app.request_labels(), ["Clip Cube"]);
}

#[test]
fn clicks_select_faces_and_other_blocks_and_an_action_converts() {
    let mut app = at_a_cube();
    let side = app.place_of(Main, [0.0, 1.0, 1.0]);
    app.click_at(side, SHIFT);
    assert_eq!(app.chosen_parts(), 2);
    app.click_in_world([-4.0, 1.0, 0.0]);
    assert_eq!((&*app.selected_names(), app.chosen_parts()), ("Other", 1));
    app.perform("Convert to solid");
    app.serve_slowly(|app| assert!(app.subject("Other").form.solid.is_some()));
}

#[test]
fn an_edit_is_refused_if_a_colleague_has_changed_the_shape_meanwhile() {
    let mut app = at_a_cube();
    let (target, version) = (app.uuid("Cube"), app.subject("Cube").shape.version());
    app.hold_in_world(PLAIN, TOP, [0.0, 3.0, 0.0]);
    let (faces, width) = (vec![0], 0.5);
    let edit = Box::new(SolidEdit::Inset { faces, width });
    app.elsewhere(|world| {
        world.change(Command::ConvertToSolid { target });
        world.change(Command::EditSolid {
            target,
            version,
            edit,
        });
    });
    app.let_go(PointerButton::Primary);
    app.serve_all();
    assert_eq!((app.cube(), app.logged("has changed")), ((10, 8.0), 1));
}

#[test]
fn a_click_selects_nothing_outside_the_prefab_that_is_being_edited() {
    let mut app = at_a_cube();
    app.edit_as_prefab("Cube");
    app.perform("Edit faces");
    app.click_in_world([-4.0, 1.0, 0.0]);
    assert!(app.shows("Other is outside the prefab"));
    assert!(!app.selected().contains(&app.uuid("Other")));
}

#[test]
fn a_clip_cancels_the_gesture_of_another_tool() {
    let mut app = at_a_cube();
    app.key(Key::D);
    app.hold_in_world(PLAIN, [2.0, 0.0, 2.0], [3.0, 0.0, 3.0]);
    app.press(SHIFT, Key::K);
    assert!(app.editor().views.gesture.is_none());
    app.let_go(PointerButton::Primary);
    assert!(app.shows("Drag a line across a face") && app.requests().is_empty());
}

#[test]
fn a_click_selects_nothing_in_a_locked_layer() {
    let mut app = at_a_cube();
    let target = app.uuid("Other").to_string();
    let define = serde_json::json!({"op": "DefineLayer", "name": "Walls"});
    let set = serde_json::json!({"op": "SetLayer", "target": target, "layer": "Walls"});
    app.elsewhere(|world| world.run_json(serde_json::json!([define, set])));
    app.click("Layers tab");
    app.click("Lock layer Walls");
    app.serve_all();
    app.click_in_world([-4.0, 1.0, 0.0]);
    assert_eq!(app.selected_names(), "Cube");
    assert!(app.shows("Other is in the locked layer Walls"));
}

#[test]
fn delete_takes_the_whole_solid_only_when_no_part_of_it_is_selected() {
    let mut app = at_a_cube();
    app.click_in_world(TOP);
    app.key(Key::Delete);
    assert!(app.requests().is_empty() && app.shows("A solid stays closed"));
    app.key(Key::Escape);
    app.key(Key::Delete);
    assert_eq!(app.request_labels(), ["Delete Cube"]);
}
