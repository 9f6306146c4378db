//! Painting faces and placing their textures.

use egui::{Key, PointerButton, vec2};
use egui_kittest::kittest::Queryable;
use jarvig_protocol::solid::FaceStyle;
use jarvig_protocol::{AssetUuid, Command, block};
use jarvig_view::ViewId::Main;

use crate::framework::{CTRL, PLAIN, SHIFT};
use crate::testing::{TestApp, TestServer};

/// On the fronts of the two walls, which are their side 4.
const LEFT: [f64; 3] = [-2.0, 1.0, 0.0];
const RIGHT: [f64; 3] = [2.0, 1.0, 0.0];

fn plaster() -> AssetUuid {
    AssetUuid::from_random_bits(7)
}

fn before_walls() -> TestApp {
    let mut world = TestServer::new();
    world.add_material(plaster(), "Stucco", None);
    world.add_block("Left", [-2.0, 1.5, -0.5], [4.0, 3.0, 1.0]);
    world.add_block("Right", [2.0, 1.5, -0.5], [4.0, 3.0, 1.0]);
    let mut app = TestApp::on(world);
    app.look_from([3.0, 3.0, 10.0], [0.0, 1.0, 0.0]);
    app.key(Key::U);
    app
}

impl TestApp {
    fn take_brush(&mut self) {
        let brush =
            |tool: &mut super::FacesTool, _: &mut _| tool.brush.material = Some(Some(plaster()));
        self.intend(crate::framework::Intent::with(brush));
    }

    fn turn_texture(&mut self, degrees: &str) {
        self.click("Texture rotation");
        self.ui.event(egui::Event::Text(degrees.into()));
        self.ui.run();
        self.key(Key::Enter);
    }

    fn front(&self, name: &str) -> FaceStyle {
        let styles = self.subject(name).form.faces;
        styles.get(4).copied().unwrap_or_default()
    }

    fn fronts(&self) -> [Option<AssetUuid>; 2] {
        ["Left", "Right"].map(|name| self.front(name).material)
    }
}

#[test]
fn a_drag_paints_the_faces_of_blocks_and_solids_live_and_in_one_step() {
    let mut app = before_walls();
    let target = app.uuid("Right");
    app.elsewhere(|world| world.change(Command::ConvertToSolid { target }));
    app.take_brush();
    let painted =
        |app: &TestApp| ["Left", "Right"].map(|it| app.subject(it).form.face_materials().len());
    app.hold_in_world(PLAIN, LEFT, RIGHT);
    assert_eq!((painted(&app), app.requests().len()), ([1; 2], 0));
    app.let_go(PointerButton::Primary);
    app.serve_slowly(|app| assert_eq!(painted(app), [1; 2]));
    assert_eq!(app.front("Left").material, Some(plaster()));
    app.press(CTRL, Key::Z);
    app.serve_all();
    assert_eq!(painted(&app), [0; 2]);
}

#[test]
fn shift_paints_a_whole_block_and_ctrl_picks_up_a_look() {
    let mut app = before_walls();
    app.take_brush();
    let left = app.place_of(Main, LEFT);
    app.click_at(left, SHIFT);
    app.turn_texture("90");
    app.serve_all();
    assert_eq!(app.fronts(), [None; 2]);
    app.click_at(left, CTRL);
    app.click_in_world(RIGHT);
    app.serve_all();
    assert_eq!(app.fronts(), [None, Some(plaster())]);
    assert_eq!(app.front("Right").rotation, 90_f64.to_radians());
}

#[test]
fn a_scrub_shows_live_and_is_one_step() {
    let mut app = before_walls();
    app.click_in_world(LEFT);
    let from = app.ui.get_by_label("Offset U").rect().center();
    app.sweep(
        PointerButton::Primary,
        PLAIN,
        [from, from + vec2(20.0, 0.0)],
    );
    app.ui.hover_at(from + vec2(50.0, 0.0));
    app.ui.run();
    let shown = app.front("Left");
    assert!(
        shown.offset[0] > 0.2 && app.requests().is_empty(),
        "{shown:?}"
    );
    app.let_go(PointerButton::Primary);
    app.serve_slowly(|app| assert_eq!(app.front("Left"), shown));
    assert_eq!(app.request_labels(), ["Place textures on Left"]);
}

#[test]
fn a_fitted_texture_keeps_to_its_block_whatever_the_mapping_was_and_is_reset() {
    let mut app = before_walls();
    app.take_brush();
    app.click_in_world(LEFT);
    app.turn_texture("30");
    for is_aligned in [false, true] {
        if is_aligned {
            app.perform("Align textures to the world");
        }
        app.perform("Fit textures to faces");
        app.serve_all();
        let wall = app.subject("Left");
        assert!(!wall.form.is_aligned);
        let uvs = block::baked(&wall.form, &wall.frame)
            .primitives
            .remove(1)
            .uv0;
        for axis in 0..2 {
            let [low, high] = [f32::min, f32::max]
                .map(|pick| uvs.iter().map(|uv| uv[axis]).reduce(pick).unwrap());
            assert!(
                (low - low.round()).abs() + (high - low - 1.0).abs() < 1e-3,
                "{uvs:?}"
            );
        }
    }
    app.perform("Reset textures of faces");
    app.serve_all();
    let (material, plain) = (Some(plaster()), FaceStyle::default());
    assert_eq!(app.front("Left"), FaceStyle { material, ..plain });
}

#[test]
fn a_cut_wall_is_painted_but_for_the_sides_of_its_hole() {
    let mut app = before_walls();
    app.key(Key::C);
    app.drag_in_world([-3.0, 0.5, 0.0], [-1.0, 2.0, 0.0]);
    app.serve_all();
    app.key(Key::U);
    app.take_brush();
    app.click_in_world([-3.0, 1.0, -0.5]);
    assert!(app.shows("The wall of a hole"));
    app.click_in_world([-2.0, 2.5, 0.0]);
    app.serve_all();
    assert_eq!(app.fronts(), [Some(plaster()), None]);
}

#[test]
fn play_cancels_a_scrub() {
    let mut app = before_walls();
    app.click_in_world(LEFT);
    let from = app.ui.get_by_label("Offset U").rect().center();
    app.sweep(
        PointerButton::Primary,
        PLAIN,
        [from, from + vec2(20.0, 0.0)],
    );
    app.ui.hover_at(from + vec2(50.0, 0.0));
    app.ui.run();
    assert!(!app.editor().views.sketch.commands.is_empty());
    app.context().play = crate::framework::PlayState::Joining;
    app.ui.run_steps(3);
    assert!(app.editor().views.sketch.commands.is_empty() && app.requests().is_empty());
}

#[test]
fn only_the_prefab_that_is_being_edited_is_painted() {
    let mut app = before_walls();
    app.edit_as_prefab("Left");
    app.key(Key::U);
    app.take_brush();
    app.click_in_world(RIGHT);
    assert!(app.shows("Right is outside the prefab") && app.requests().is_empty());
    app.click_in_world(LEFT);
    app.serve_all();
    assert_eq!(app.fronts(), [Some(plaster()), None]);
}
