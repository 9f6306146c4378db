use egui::{Event, Key, Modifiers, PointerButton, Vec2, vec2};
use egui_kittest::kittest::Queryable;
use glam::DVec3;
use jarvig_protocol::Command;
use jarvig_protocol::components::Transform;
use jarvig_render::{ProbeStatus, Projection as Optics};
use jarvig_view::ViewId::{Main, Side};

use crate::framework::PLAIN;
use crate::testing::{TestApp, TestServer, button};

const LAMP: [f64; 3] = [1.0, 0.5, -1.0];
const TORCH: [f64; 3] = [1.0, 1.5, -4.0];
const MIRROR: [f64; 3] = [0.0, 0.2, -2.8];

#[test]
fn the_side_view_opens_with_a_camera_and_an_exposure_of_its_own() {
    let mut app = TestApp::new();
    assert!(!app.renderer().drawn.contains_key(&Side));
    app.press(Modifiers::COMMAND, Key::Num2);
    let before = app.renderer().drawn.clone();
    assert_ne!(before[&Side].position, before[&Main].position);

    app.drag_view(
        Side,
        PointerButton::Middle,
        Modifiers::NONE,
        vec2(40.0, 0.0),
    );
    app.click("Side view settings");
    app.click("Side view exposure");
    app.ui.event(Event::Text("1,5".into()));
    app.key(Key::Enter);
    let after = app.renderer().drawn.clone();
    assert_ne!(after[&Side].position, before[&Side].position);
    assert_eq!(after[&Side].exposure, 1.5);
    assert_eq!(after[&Main], before[&Main]);

    app.key(Key::Escape);
    app.press(Modifiers::COMMAND, Key::Num2);
    assert!(!app.renderer().drawn.contains_key(&Side));
}

#[test]
fn moving_a_camera_asks_nothing_of_the_world_and_keeps_the_selection() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    for (with, modifiers, moves, turns) in [
        (PointerButton::Secondary, Modifiers::NONE, false, true),
        (PointerButton::Middle, Modifiers::NONE, true, false),
        (PointerButton::Primary, Modifiers::ALT, true, true),
        (PointerButton::Primary, Modifiers::SHIFT, false, false),
    ] {
        let before = app.renderer().drawn[&Main];
        app.drag_view(Main, with, modifiers, vec2(40.0, 10.0));
        let after = app.renderer().drawn[&Main];
        assert_eq!(after.position != before.position, moves, "{with:?}");
        assert_eq!(after.orientation != before.orientation, turns, "{with:?}");
    }
    assert!(app.requests().is_empty());
    assert_eq!(app.selected(), [app.uuid("Lamp")]);
    assert_eq!(app.editor().world.hierarchy.entity_count(), 7);
}

#[test]
fn with_the_right_button_held_wasd_flies_and_the_wheel_sets_the_speed() {
    let mut app = TestApp::new();
    let (before, at) = (app.renderer().drawn[&Main], app.canvas(Main).center());
    app.ui.hover_at(at);
    app.key(Key::W);
    assert_eq!(app.renderer().drawn[&Main], before);

    app.ui.event(button(at, PointerButton::Secondary, true));
    app.key(Key::W);
    let flown = app.renderer().drawn[&Main].position - before.position;
    assert!((flown.normalize()).abs_diff_eq(before.orientation * DVec3::NEG_Z, 1e-9));

    let speed = app.editor().views.camera(Main).speed();
    app.wheel(1.0);
    assert!(app.editor().views.camera(Main).speed() > speed);
    let position = app.renderer().drawn[&Main].position;
    assert!(position.abs_diff_eq(before.position + flown, 1e-9));

    app.ui.event(button(at, PointerButton::Secondary, false));
    app.wheel(1.0);
    assert_ne!(app.renderer().drawn[&Main].position, position);
}

#[test]
fn f_brings_the_selection_to_the_middle_of_the_view() {
    let mut app = TestApp::new();
    app.click("Torch, Light");
    app.key(Key::F);
    let middle = app.canvas(Main).center();
    assert!(app.place_of(Main, TORCH).distance(middle) < 0.01);
}

#[test]
fn picking_a_mesh_yields_its_uuid_and_the_sky_clears() {
    let mut app = TestApp::new();
    let (mesh, corner) = (app.uuid("Crate"), app.canvas(Main).min + vec2(20.0, 60.0));
    app.renderer().mesh = Some(mesh);
    app.click_at(corner, Modifiers::NONE);
    assert_eq!(app.selected(), [mesh]);
    assert!(app.shows("Mesh Renderer"));

    app.renderer().mesh = None;
    app.click_at(corner, Modifiers::COMMAND);
    assert_eq!(app.selected(), [mesh]);
    app.click_at(corner, Modifiers::NONE);
    assert_eq!(app.selected(), []);
}

#[test]
fn lights_and_probes_are_picked_by_their_markers_and_ctrl_toggles() {
    let mut app = TestApp::new();
    app.renderer().mesh = Some(app.uuid("Crate"));
    // The torch is switched off, so the snapshot does not have it.
    for point in [LAMP, TORCH, MIRROR, LAMP] {
        let at = app.place_of(Main, point) + vec2(5.0, 5.0);
        app.click_at(at, Modifiers::COMMAND);
    }
    assert_eq!(app.selected(), [app.uuid("Torch"), app.uuid("Mirror")]);

    app.key(Key::G);
    let at = app.place_of(Main, LAMP);
    app.click_at(at, Modifiers::NONE);
    assert_eq!(app.selected(), [app.uuid("Crate")]);
}

#[test]
fn a_selected_light_shows_its_range() {
    let mut app = TestApp::new();
    let reaches =
        |app: &TestApp| (app.editor().scene()).reaches(&app.editor().selection, DVec3::ZERO);
    assert!(reaches(&app).is_empty());
    app.click("Lamp, Light");
    let ends = reaches(&app).into_flattened();
    assert!(!ends.is_empty());
    assert!((ends.iter()).all(|end| (end.distance(LAMP.into()) - 8.0).abs() < 1e-9));
}

#[test]
fn a_badge_says_when_a_probe_is_out_of_date_and_offers_to_recapture_it() {
    let mut app = TestApp::new();
    let recapture = [Command::RecaptureProbe {
        target: app.uuid("Mirror"),
    }];
    app.renderer().probes = Some(ProbeStatus::Current);
    app.click("Mirror, Probe");
    assert!(app.shows("Up to date") && !app.shows("out of date"));
    app.click("Recapture");

    app.renderer().probes = Some(ProbeStatus::Stale);
    app.ui.run();
    assert!(app.shows("Scene changed") && app.shows("1 probe out of date"));
    app.click("World");
    app.click("Recapture");
    assert_eq!(app.requests(), [recapture.clone(), recapture]);
}

#[test]
fn a_marquee_takes_what_lies_wholly_in_it_and_shift_adds_and_ctrl_toggles() {
    let mut app = TestApp::new();
    let [mesh, lamp] = ["Crate", "Lamp"].map(|it| app.uuid(it));
    let mut marquee = |modifiers, around: [f64; 3], reach: f32| {
        let at = app.place_of(Main, around);
        let way = [at - Vec2::splat(reach), at + Vec2::splat(reach)];
        app.sweep(PointerButton::Primary, modifiers, way);
        app.let_go(PointerButton::Primary);
        app.selected().to_vec()
    };
    let on_crate = [0.0, -1.0, -2.0];
    assert_eq!(marquee(PLAIN, on_crate, 20.0), []);
    assert_eq!(marquee(PLAIN, LAMP, 20.0), [lamp]);
    assert_eq!(marquee(Modifiers::SHIFT, on_crate, 125.0), [lamp, mesh]);
    assert_eq!(marquee(Modifiers::COMMAND, LAMP, 20.0), [mesh]);
}

#[test]
fn hiding_takes_descendants_along_asks_nothing_and_puts_them_out_of_reach() {
    let mut app = TestApp::new();
    let lamp = app.uuid("Lamp");
    let shade = app.elsewhere(|it| it.add_under(Some(lamp), "Shade", Transform::default(), None));
    app.pick_all(&[lamp]);
    app.key(Key::H);
    assert!(app.editor().world.hidden.contains(shade) && app.selected().is_empty());
    let at = app.place_of(Main, LAMP);
    app.click_at(at, PLAIN);
    assert_eq!(app.selected(), []);

    app.click("2 hidden");
    app.click_at(at, PLAIN);
    assert_eq!(app.selected(), [lamp]);
    assert!(app.requests().is_empty());
}

#[test]
fn the_flat_views_look_along_their_axes() {
    let mut app = TestApp::new();
    let before = app.renderer().drawn[&Main];
    for (key, forward) in [
        (Key::Num7, DVec3::NEG_Y),
        (Key::Num1, DVec3::NEG_Z),
        (Key::Num3, DVec3::NEG_X),
    ] {
        app.key(key);
        let camera = app.renderer().drawn[&Main];
        assert!(matches!(camera.projection, Optics::Orthographic { .. }));
        assert!((camera.orientation * DVec3::NEG_Z).abs_diff_eq(forward, 1e-9));
    }
    app.click("Main view direction");
    app.ui.get_by_label_contains("Perspective").click();
    app.ui.run();
    assert_eq!(app.renderer().drawn[&Main], before);
    app.click("Main view automatic exposure");
    assert!(app.renderer().drawn[&Main].auto_exposure);
}

#[test]
fn a_first_visit_shows_all_of_a_world_and_a_later_one_what_was_left() {
    let far = || {
        let mut world = TestServer::new();
        world.add_block("Keep", [90.0, 10.0, 40.0], [20.0; 3]);
        TestApp::on(world)
    };
    let mut app = far();
    for point in [[100.0, 20.0, 50.0], [0.0, -1.0, -2.0]] {
        assert!(app.canvas(Main).contains(app.place_of(Main, point)));
    }
    assert_eq!(app.editor().view_settings().cameras, None);

    app.drag_view(Main, PointerButton::Secondary, PLAIN, vec2(50.0, 9.0));
    app.key(Key::E);
    let stored = serde_json::to_string(&app.editor().view_settings()).unwrap();
    let mut later = far();
    later
        .ui
        .state_mut()
        .0
        .restore_view_settings(&serde_json::from_str(&stored).unwrap());
    later.ui.run();
    assert_eq!(later.renderer().drawn[&Main], app.renderer().drawn[&Main]);
    assert_eq!(later.editor().views.options, app.editor().views.options);
}

#[test]
fn a_right_click_selects_and_opens_the_menu_but_not_after_a_flight() {
    let mut app = TestApp::new();
    let at = app.place_of(Main, LAMP);
    app.sweep(PointerButton::Secondary, PLAIN, [at; 2]);
    app.key(Key::W);
    app.let_go(PointerButton::Secondary);
    assert!(app.selected().is_empty() && !app.shows("Drop to surface"));

    let at = app.place_of(Main, LAMP);
    app.sweep(PointerButton::Secondary, PLAIN, [at; 2]);
    app.let_go(PointerButton::Secondary);
    assert!(app.selected() == [app.uuid("Lamp")] && app.shows("Drop to surface"));
}
