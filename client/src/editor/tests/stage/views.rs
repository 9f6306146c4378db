use jarvig_render::{ProbeStatus, Projection as Optics};

use super::*;
use crate::editor::state::StageMemory;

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

    desk.drag_view(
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
        (PointerButton::Primary, Modifiers::SHIFT, false, false),
    ] {
        let before = desk.screens().drawn[&Main];
        desk.drag_view(Main, with, modifiers, vec2(40.0, 10.0));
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
    let (before, at) = (desk.screens().drawn[&Main], desk.canvas(Main).center());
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
    let middle = desk.canvas(Main).center();
    assert!(desk.place_of(Main, TORCH).distance(middle) < 0.01);
}

#[test]
fn picking_a_mesh_yields_its_uuid_and_the_sky_clears() {
    let mut desk = Desk::new();
    let (mesh, corner) = (desk.uuid("Crate"), desk.canvas(Main).min + vec2(20.0, 60.0));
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
    let reaches =
        |desk: &Desk| (desk.editor().scene()).reaches(&desk.editor().selection, DVec3::ZERO);
    assert!(reaches(&desk).is_empty());
    desk.click("Lamp, Light");
    let ends = reaches(&desk).into_flattened();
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

#[test]
fn a_marquee_takes_what_lies_wholly_in_it_and_shift_adds_and_ctrl_toggles() {
    let mut desk = Desk::new();
    let [mesh, lamp] = ["Crate", "Lamp"].map(|it| desk.uuid(it));
    let mut marquee = |modifiers, around: [f64; 3], reach: f32| {
        let at = desk.place_of(Main, around);
        let way = [at - Vec2::splat(reach), at + Vec2::splat(reach)];
        desk.sweep(PointerButton::Primary, modifiers, way);
        desk.let_go(PointerButton::Primary);
        desk.selected().to_vec()
    };
    let on_crate = [0.0, -1.0, -2.0];
    assert_eq!(marquee(PLAIN, on_crate, 20.0), []);
    assert_eq!(marquee(PLAIN, LAMP, 20.0), [lamp]);
    assert_eq!(marquee(Modifiers::SHIFT, on_crate, 125.0), [lamp, mesh]);
    assert_eq!(marquee(Modifiers::COMMAND, LAMP, 20.0), [mesh]);
}

#[test]
fn hiding_takes_descendants_along_asks_nothing_and_puts_them_out_of_reach() {
    let mut desk = Desk::new();
    let lamp = desk.uuid("Lamp");
    let shade = desk.elsewhere(|it| it.add_under(Some(lamp), "Shade", Transform::default(), None));
    desk.pick_all(&[lamp]);
    desk.key(Key::H);
    assert!(desk.editor().stage.is_hidden(shade) && desk.selected().is_empty());
    let at = desk.place_of(Main, LAMP);
    desk.click_at(at, PLAIN);
    assert_eq!(desk.selected(), []);

    desk.click("2 hidden");
    desk.click_at(at, PLAIN);
    assert_eq!(desk.selected(), [lamp]);
    assert!(desk.requests().is_empty());
}

#[test]
fn the_flat_views_look_along_their_axes() {
    let mut desk = Desk::new();
    let before = desk.screens().drawn[&Main];
    for (key, forward) in [
        (Key::Num7, DVec3::NEG_Y),
        (Key::Num1, DVec3::NEG_Z),
        (Key::Num3, DVec3::NEG_X),
    ] {
        desk.key(key);
        let camera = desk.screens().drawn[&Main];
        assert!(matches!(camera.projection, Optics::Orthographic { .. }));
        assert!((camera.orientation * DVec3::NEG_Z).abs_diff_eq(forward, 1e-9));
    }
    desk.click("Main view direction");
    desk.ui.get_by_label_contains("Perspective").click();
    desk.ui.run();
    assert_eq!(desk.screens().drawn[&Main], before);
    desk.click("Main view automatic exposure");
    assert!(desk.screens().drawn[&Main].auto_exposure);
}

#[test]
fn a_first_visit_shows_all_of_a_world_and_a_later_one_what_was_left() {
    let far = || {
        let mut world = ScriptedWorld::new();
        world.add_block("Keep", [90.0, 10.0, 40.0], [20.0; 3]);
        world.start_over();
        Desk::on(world)
    };
    let mut desk = far();
    for point in [[100.0, 20.0, 50.0], [0.0, -1.0, -2.0]] {
        assert!(desk.canvas(Main).contains(desk.place_of(Main, point)));
    }
    assert_eq!(desk.editor().stage.remember(), StageMemory::default());

    desk.drag_view(Main, PointerButton::Secondary, PLAIN, vec2(50.0, 9.0));
    desk.key(Key::E);
    let stored = serde_json::to_string(&desk.editor().stage.remember()).unwrap();
    let mut later = far();
    (later.ui.state_mut().0.stage).recall(serde_json::from_str(&stored).unwrap());
    later.ui.run();
    assert_eq!(later.screens().drawn[&Main], desk.screens().drawn[&Main]);
    assert_eq!(later.editor().stage.options, desk.editor().stage.options);
}

#[test]
fn a_right_click_selects_and_opens_the_menu_but_not_after_a_flight() {
    let mut desk = Desk::new();
    let at = desk.place_of(Main, LAMP);
    desk.sweep(PointerButton::Secondary, PLAIN, [at; 2]);
    desk.key(Key::W);
    desk.let_go(PointerButton::Secondary);
    assert!(desk.selected().is_empty() && !desk.shows("Drop to surface"));

    let at = desk.place_of(Main, LAMP);
    desk.sweep(PointerButton::Secondary, PLAIN, [at; 2]);
    desk.let_go(PointerButton::Secondary);
    assert!(desk.selected() == [desk.uuid("Lamp")] && desk.shows("Drop to surface"));
}
