//! Arranging the views, and the aids and ways of moving that they have.

use egui::{
    Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, PointerButton, TouchPhase, vec2,
};
use egui_kittest::kittest::Queryable;
use glam::DVec3;
use jarvig_protocol::EntityUuid;
use jarvig_protocol::components::Transform;
use jarvig_view::ViewId::{self, Fourth, Main, Side, Third};
use jarvig_view::{EditorCamera, RADIANS_PER_POINT, ViewMode};
use serde_json::json;

use super::figure::Figure;
use crate::framework::{CTRL, Layout, PLAIN, SHIFT};
use crate::testing::{TestApp, TestServer, button};

fn camera(app: &TestApp, view: ViewId) -> EditorCamera {
    *app.editor().views.camera(view)
}

/// An entity that the editor has made.
fn made(app: &TestApp, name: &str) -> EntityUuid {
    let mut rows = app.editor().world.hierarchy.entities();
    rows.find(|row| &*row.name == name).unwrap().uuid
}

fn with_wall() -> TestApp {
    let mut world = TestServer::new();
    world.add_block("Wall", [100.0, 1.5, 0.0], [4.0, 3.0, 0.25]);
    let mut app = TestApp::on(world);
    app.look_from([100.0, 4.0, 9.0], [100.0, 0.0, 0.0]);
    app
}

#[test]
fn four_views_share_the_viewports_place_and_give_it_back() {
    let mut app = TestApp::new();
    let whole = app.canvas(Main);
    for _ in 0..2 {
        app.press(CTRL, Key::Num4);
        let [main, top, front, side] = ViewId::ALL.map(|view| app.canvas(view));
        assert!((main.union(side).size() - whole.size()).length() < 2.0);
        assert!(main.right() <= top.left() && main.bottom() < front.top());
        assert!((main.size() - side.size()).length() < 2.0);
        assert_eq!(
            ViewId::ALL.map(|view| camera(&app, view).mode),
            ViewMode::ALL
        );
        assert_eq!(camera(&app, Fourth).pivot(), camera(&app, Main).pivot());
        let stored: Layout = serde_json::from_value(json!(app.editor().layout)).unwrap();
        assert!(ViewId::ALL.iter().all(|view| stored.shows((*view).into())));
        assert_eq!(app.editor().view_settings().cameras.unwrap().len(), 4);

        app.press(CTRL, Key::Num4);
        assert_eq!((app.canvas(Main), app.renderer().drawn.len()), (whole, 1));
    }
}

#[test]
fn shift_space_maximises_the_view_under_the_pointer_or_else_the_active_one() {
    let mut app = TestApp::new();
    app.press(CTRL, Key::Num4);
    app.click("Lamp, Light");
    let small = app.canvas(Third);
    for (pointer, view) in [(egui::pos2(5.0, 300.0), Main), (small.center(), Third)] {
        app.ui.hover_at(pointer);
        app.press(SHIFT, Key::Space);
        assert_eq!(Vec::from_iter(app.renderer().drawn.keys()), [&view]);
        assert!(app.canvas(view).width() > 1400.0);
        app.press(SHIFT, Key::Space);
        assert_eq!(
            (app.canvas(Third), app.selected_names()),
            (small, "Lamp".into())
        );
    }
    app.click("Maximise the side view");
    assert_eq!(Vec::from_iter(app.renderer().drawn.keys()), [&Side]);
    app.perform("Go to the outliner");
    assert_eq!(app.renderer().drawn.len(), 4);
}

#[test]
fn isolating_shows_only_the_selection_and_what_is_added_to_it() {
    let mut app = TestApp::furnished();
    let [hall, table, cup, lamp] = ["Hall", "Table", "Cup", "Lamp"].map(|name| app.uuid(name));
    let is_hidden = |app: &TestApp, entity| app.editor().world.hidden.contains(entity);
    app.pick_all(&[lamp]);
    app.key(Key::H);
    app.pick_all(&[table]);
    app.key(Key::I);
    assert_eq!(
        [hall, table, cup].map(|it| is_hidden(&app, it)),
        [true, false, false]
    );
    assert!(app.shows("Isolated"));

    let [saucer, stool] = [(Some(table), "Saucer"), (None, "Stool")].map(|(parent, name)| {
        app.elsewhere(|world| world.add_under(parent, name, Transform::default(), None))
    });
    app.key(Key::B);
    app.elsewhere(TestServer::serve);
    app.elsewhere(TestServer::reconnect);
    assert_eq!(
        [saucer, stool, made(&app, "Box")].map(|it| is_hidden(&app, it)),
        [false, true, false]
    );

    app.key(Key::I);
    assert_eq!(
        [hall, stool, lamp].map(|it| is_hidden(&app, it)),
        [false, false, true]
    );
}

#[test]
fn the_selections_size_shows_and_a_figure_stands_beside_it_or_at_the_pointer() {
    let mut app = with_wall();
    let feet = |app: &TestApp| app.editor().get::<Figure>().feet.get().unwrap();
    app.press(SHIFT, Key::M);
    for (pointed, floor) in [
        ([98.0, 0.0, 2.0], [98.0, 0.0, 2.0]),
        ([101.0, 2.0, 0.125], [101.0, 0.0, 0.525]),
    ] {
        let at = app.place_of(Main, pointed);
        app.ui.hover_at(at);
        app.ui.run();
        assert!(feet(&app).abs_diff_eq(floor.into(), 0.01), "{}", feet(&app));
    }
    app.pick_all(&[app.uuid("Wall")]);
    assert!(app.shows("4 × 3 × 0.25 m") && app.shows("1.8 m"));
    assert!(feet(&app).abs_diff_eq(DVec3::new(102.4, 0.0, 0.0), 0.01));
    app.press(SHIFT, Key::M);
    assert!(!app.shows("1.8 m"));
}

#[test]
fn a_bookmark_is_an_entity_that_brings_a_view_back() {
    let mut app = with_wall();
    let mut marks = Vec::new();
    for key in [Key::Num5, Key::Num7] {
        app.key(key);
        app.press(CTRL, Key::B);
        app.elsewhere(TestServer::serve);
        marks.push(camera(&app, Main).camera());
    }
    let (world, first) = (&app.editor().world, made(&app, "Bookmark 1"));
    let layer = world.layers.list().named("Bookmarks").unwrap();
    assert!(world.layer_of(Some(first)) == layer.uuid && !layer.flags.exported);

    let is_at = |app: &TestApp, index: usize| {
        let (now, mark) = (camera(app, Main).camera(), marks[index]);
        now.position.distance(mark.position) < 1e-3
            && now.orientation.angle_between(mark.orientation) < 1e-3
            && (camera(app, Main).mode == ViewMode::Top) == (index == 1)
    };
    app.key(Key::Home);
    for index in [0, 1, 0] {
        app.key(Key::N);
        assert!(is_at(&app, index));
    }
    app.click("Main view bookmarks");
    (app.ui
        .get_by_role_and_label(egui::Role::Button, "Bookmark 2"))
    .click();
    app.ui.run();
    assert!(is_at(&app, 1));

    app.press(CTRL, Key::Z);
    app.elsewhere(TestServer::serve);
    for _ in 0..2 {
        app.press(SHIFT, Key::N);
        assert!(is_at(&app, 0));
    }
}

#[test]
fn a_click_on_the_triad_looks_along_that_axis_and_another_goes_back() {
    let mut app = with_wall();
    app.pick_all(&[app.uuid("Wall")]);
    use ViewMode::*;
    for (axis, mode) in [("Y", Top), ("X", Side), ("Z", Front), ("Z", Perspective)] {
        app.click(&format!("Main view {axis} axis"));
        assert_eq!(camera(&app, Main).mode, mode);
    }
    assert_eq!(app.selected_names(), "Wall");
}

#[test]
fn two_fingers_orbit_pan_and_zoom_and_a_wheel_zooms() {
    let mut app = with_wall();
    app.ui.hover_at(app.canvas(Main).center());
    let scroll = |unit, source, modifiers| Event::MouseWheel {
        unit,
        delta: vec2(2.0, 3.0),
        phase: TouchPhase::Move,
        source,
        modifiers,
    };
    // Whether it turns the camera, moves the pivot, and changes their distance.
    let effect = |app: &mut TestApp, event| {
        let reach =
            |camera: &EditorCamera| camera.pivot().distance(camera.viewpoint().position.into());
        let before = camera(app, Main);
        app.ui.event(event);
        app.ui.run_steps(2);
        let after = camera(app, Main);
        let turn = before.orientation().angle_between(after.orientation());
        [
            turn,
            before.pivot().distance(after.pivot()),
            reach(&before) - reach(&after),
        ]
        .map(|by| by > 1e-4)
    };
    let [orbits, pans, zooms] = [
        [true, false, false],
        [false, true, false],
        [false, false, true],
    ];
    let fingers = |held: Modifiers| scroll(MouseWheelUnit::Point, MouseWheelSource::Trackpad, held);
    let wheel = scroll(MouseWheelUnit::Line, MouseWheelSource::Unknown, PLAIN);
    assert_eq!(effect(&mut app, fingers(PLAIN)), orbits);
    assert_eq!(effect(&mut app, fingers(SHIFT)), pans);
    assert_eq!(effect(&mut app, fingers(CTRL)), zooms);
    assert_eq!(effect(&mut app, Event::Zoom(1.1)), zooms);
    assert_eq!(effect(&mut app, wheel.clone()), zooms);
    app.perform("Treat the wheel as a trackpad");
    assert_eq!(effect(&mut app, wheel), orbits);
    app.key(Key::Num7);
    assert_eq!(effect(&mut app, fingers(PLAIN)), pans);
}

#[test]
fn flying_goes_by_where_a_key_is_and_not_by_what_it_types() {
    let mut app = with_wall();
    let at = app.canvas(Main).center();
    app.sweep(PointerButton::Secondary, PLAIN, [at; 2]);
    for (key, place, flies) in [(Key::W, Key::Z, false), (Key::Z, Key::W, true)] {
        let before = camera(&app, Main);
        for pressed in [true, false] {
            let (physical_key, modifiers) = (Some(place), PLAIN);
            app.ui.event(Event::Key {
                key,
                physical_key,
                pressed,
                repeat: false,
                modifiers,
            });
        }
        app.ui.run();
        assert_eq!(camera(&app, Main) != before, flies);
    }
    // AZERTY's 3 types a quote.
    app.let_go(PointerButton::Secondary);
    let (key, physical_key) = (Key::Quote, Some(Key::Num3));
    app.all_at_once(vec![Event::Key {
        key,
        physical_key,
        pressed: true,
        repeat: false,
        modifiers: PLAIN,
    }]);
    assert_eq!(camera(&app, Main).mode, ViewMode::Side);
}

#[test]
fn looking_hides_the_pointer_and_goes_on_after_it_is_sent_back_from_the_edge() {
    let mut app = with_wall();
    let (middle, before) = (egui::pos2(720.0, 450.0), camera(&app, Main).orientation());
    app.ui.hover_at(middle);
    app.ui.event(button(middle, PointerButton::Secondary, true));
    for x in [100.0, 600.0, 0.0, 10.0] {
        app.ui.hover_at(middle + vec2(x, 0.0));
        app.ui.step();
    }
    let cursor = |app: &TestApp| app.ui.output().platform_output.cursor_icon;
    assert_eq!(cursor(&app), egui::CursorIcon::None);
    let turn = before.angle_between(camera(&app, Main).orientation());
    assert!((turn - 610.0 * RADIANS_PER_POINT).abs() < 1e-6, "{turn}");
    app.let_go(PointerButton::Secondary);
    assert_ne!(cursor(&app), egui::CursorIcon::None);
}

#[test]
fn a_first_visit_starts_at_a_bookmark_and_home_shows_what_stands_on_a_terrain() {
    use jarvig_protocol::components::{Camera, Described, Terrain};
    let mut world = TestServer::bare();
    world.add("Ground", [0.0; 3], Some(Terrain::default().to_data()));
    world.add_block("Hut", [100.0, 1.0, 0.0], [2.0; 3]);
    world.add("Gate", [5.0, 6.0, 7.0], Some(Camera::default().to_data()));
    world.give("Gate", "Tags", serde_json::json!({"tags": ["bookmark"]}));
    let mut app = TestApp::on(world);
    let distance_to =
        |app: &TestApp, point: [f64; 3]| camera(app, Main).camera().position.distance(point.into());
    assert!(distance_to(&app, [5.0, 6.0, 7.0]) < 1e-3);
    app.perform("Reset camera");
    assert!(distance_to(&app, [100.0, 1.0, 0.0]) < 20.0);
}
