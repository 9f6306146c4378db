use egui::{Vec2, vec2};
use glam::{DVec2, DVec3};

use jarvig_render::ProbeStatus;

use crate::editor::model::stage::ViewId;
use crate::editor::model::stage::projection::Projection;
use crate::editor::tests::*;

use ViewId::{Main, Side};

impl Desk {
    fn view(&self, view: ViewId) -> egui::Rect {
        let label = view.title();
        self.ui.get_by_role_and_label(Role::Canvas, label).rect()
    }

    /// Where a point of the world shows in the window.
    fn place_of(&mut self, view: ViewId, point: [f64; 3]) -> Pos2 {
        let rect = self.view(view);
        let size = DVec2::new(rect.width().into(), rect.height().into());
        let projection = Projection::new(self.screens().drawn[&view], size);
        let (at, _) = projection.point(point.into()).unwrap();
        rect.min + vec2(at.x as f32, at.y as f32)
    }

    fn drag(&mut self, view: ViewId, with: PointerButton, modifiers: Modifiers, by: Vec2) {
        let from = self.view(view).center();
        self.ui.hover_at(from);
        self.ui.event(Event::ModifiersChanged(modifiers));
        self.ui.event(button(from, with, true));
        self.ui.hover_at(from + by);
        self.ui.event(button(from + by, with, false));
        self.ui.event(Event::ModifiersChanged(Modifiers::NONE));
        self.ui.run();
    }
}

const LAMP: [f64; 3] = [1.0, 0.5, -1.0];
const TORCH: [f64; 3] = [1.0, 1.5, -4.0];
const MIRROR: [f64; 3] = [0.0, 0.2, -2.8];

#[test]
fn the_side_view_opens_with_a_camera_and_an_exposure_of_its_own() {
    let mut desk = Desk::new();
    assert!(!desk.screens().drawn.contains_key(&Side));
    desk.press(Modifiers::COMMAND, Key::Num2);
    let before = desk.screens().drawn.clone();
    assert_ne!(before[&Side].position, before[&Main].position);

    desk.drag(
        Side,
        PointerButton::Middle,
        Modifiers::NONE,
        vec2(40.0, 0.0),
    );
    desk.click("Side view exposure");
    desk.ui.event(Event::Text("1,5".into()));
    desk.key(Key::Enter);
    let after = desk.screens().drawn.clone();
    assert_ne!(after[&Side].position, before[&Side].position);
    assert_eq!(after[&Side].exposure, 1.5);
    assert_eq!(after[&Main], before[&Main]);

    desk.press(Modifiers::COMMAND, Key::Num2);
    assert!(!desk.screens().drawn.contains_key(&Side));
}

#[test]
fn moving_a_camera_asks_nothing_of_the_world_and_keeps_the_selection() {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    for (with, modifiers, moves, turns) in [
        (PointerButton::Secondary, Modifiers::NONE, false, true),
        (PointerButton::Middle, Modifiers::NONE, true, false),
        (PointerButton::Primary, Modifiers::ALT, true, true),
        (PointerButton::Primary, Modifiers::NONE, false, false),
    ] {
        let before = desk.screens().drawn[&Main];
        desk.drag(Main, with, modifiers, vec2(40.0, 10.0));
        let after = desk.screens().drawn[&Main];
        assert_eq!(after.position != before.position, moves, "{with:?}");
        assert_eq!(after.orientation != before.orientation, turns, "{with:?}");
    }
    assert!(desk.requests().is_empty());
    assert_eq!(desk.selected(), [desk.uuid("Lamp")]);
    assert_eq!(desk.editor().outliner.entity_count(), 7);
}

#[test]
fn with_the_right_button_held_wasd_flies_and_the_wheel_sets_the_speed() {
    let mut desk = Desk::new();
    let (before, at) = (desk.screens().drawn[&Main], desk.view(Main).center());
    desk.ui.hover_at(at);
    desk.key(Key::W);
    assert_eq!(desk.screens().drawn[&Main], before);

    desk.ui.event(button(at, PointerButton::Secondary, true));
    desk.key(Key::W);
    let flown = desk.screens().drawn[&Main].position - before.position;
    assert!((flown.normalize()).abs_diff_eq(before.orientation * DVec3::NEG_Z, 1e-9));

    let speed = desk.editor().stage.camera(Main).speed();
    desk.wheel(1.0);
    assert!(desk.editor().stage.camera(Main).speed() > speed);
    let position = desk.screens().drawn[&Main].position;
    assert!(position.abs_diff_eq(before.position + flown, 1e-9));

    desk.ui.event(button(at, PointerButton::Secondary, false));
    desk.wheel(1.0);
    assert_ne!(desk.screens().drawn[&Main].position, position);
}

#[test]
fn f_brings_the_selection_to_the_middle_of_the_view() {
    let mut desk = Desk::new();
    desk.click("Torch, Light");
    desk.key(Key::F);
    let middle = desk.view(Main).center();
    assert!(desk.place_of(Main, TORCH).distance(middle) < 0.01);
}

#[test]
fn picking_a_mesh_yields_its_uuid_and_the_sky_clears() {
    let mut desk = Desk::new();
    let (mesh, corner) = (desk.uuid("Crate"), desk.view(Main).min + vec2(20.0, 20.0));
    desk.screens().mesh = Some(mesh);
    desk.click_at(corner, Modifiers::NONE);
    assert_eq!(desk.selected(), [mesh]);
    assert!(desk.shows("Mesh Renderer"));

    desk.screens().mesh = None;
    desk.click_at(corner, Modifiers::COMMAND);
    assert_eq!(desk.selected(), [mesh]);
    desk.click_at(corner, Modifiers::NONE);
    assert_eq!(desk.selected(), []);
}

#[test]
fn lights_and_probes_are_picked_by_their_markers_and_ctrl_toggles() {
    let mut desk = Desk::new();
    desk.screens().mesh = Some(desk.uuid("Crate"));
    // The torch is switched off, so the snapshot does not have it.
    for point in [LAMP, TORCH, MIRROR, LAMP] {
        let at = desk.place_of(Main, point) + vec2(5.0, 5.0);
        desk.click_at(at, Modifiers::COMMAND);
    }
    assert_eq!(desk.selected(), [desk.uuid("Torch"), desk.uuid("Mirror")]);

    desk.key(Key::G);
    let at = desk.place_of(Main, LAMP);
    desk.click_at(at, Modifiers::NONE);
    assert_eq!(desk.selected(), [desk.uuid("Crate")]);
}

#[test]
fn a_selected_light_shows_its_range() {
    let mut desk = Desk::new();
    assert!(desk.editor().stage.looks.overlay.reaches.is_empty());
    desk.click("Lamp, Light");
    let ends = desk.editor().stage.looks.overlay.reaches.as_flattened();
    assert!(!ends.is_empty());
    assert!((ends.iter()).all(|end| (end.distance(LAMP.into()) - 8.0).abs() < 1e-9));
}

#[test]
fn a_badge_says_when_a_probe_is_out_of_date_and_offers_to_recapture_it() {
    let mut desk = Desk::new();
    let recapture = [Command::RecaptureProbe {
        target: desk.uuid("Mirror"),
    }];
    desk.screens().probes = Some(ProbeStatus::Current);
    desk.click("Mirror, Probe");
    assert!(desk.shows("Up to date") && !desk.shows("out of date"));
    desk.click("Recapture");

    desk.screens().probes = Some(ProbeStatus::Stale);
    desk.ui.run();
    assert!(desk.shows("Scene changed") && desk.shows("1 probe out of date"));
    desk.click("World");
    desk.click("Recapture");
    assert_eq!(desk.requests(), [recapture.clone(), recapture]);
}
