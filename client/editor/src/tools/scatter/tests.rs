//! The scatter brush.

use egui::{Key, PointerButton};
use glam::DVec3;
use jarvig_protocol::components::{Described, MeshRenderer};
use jarvig_protocol::{Command, EntityUuid, builtin};
use jarvig_view::ViewId::Main;

use super::{ScatterTool, Settings};
use crate::framework::{CTRL, Intent, PLAIN, SHIFT};
use crate::testing::{COLLEAGUE, TestApp, TestServer};

/// On a floor whose top is at y = 1, with the brush taken up on a selected sphere.
fn with_brush(settings: Settings) -> TestApp {
    let mut world = TestServer::bare();
    world.add_block("Floor", [0.0; 3], [60.0, 2.0, 60.0]);
    let ball = MeshRenderer {
        mesh: builtin::SPHERE,
        ..MeshRenderer::default()
    };
    let ball = world.add("Ball", [0.0, 1.5, 25.0], Some(ball.to_data()));
    let mut app = TestApp::on(world);
    app.look_from([0.0, 50.0, 40.0], [0.0; 3]);
    app.pick_all(&[ball]);
    app.key(Key::S);
    app.intend(Intent::with(move |tool: &mut ScatterTool, _| {
        tool.settings = settings
    }));
    app
}

impl TestApp {
    /// The place and the scale of each that shows.
    fn scattered(&self) -> Vec<(DVec3, f64)> {
        let all = self
            .editor()
            .snapshot()
            .instances()
            .filter(|it| it.record.block.is_none());
        let all = all.map(|it| (it.world.translation, it.world.matrix3.y_axis.length()));
        all.filter(|(at, scale)| at.z < 24.0 && *scale > 1e-3)
            .collect()
    }

    fn brush_along(&mut self, modifiers: egui::Modifiers, [from, to]: [f64; 2]) {
        let way = [from, to].map(|x| self.place_of(Main, [x, 1.0, 0.0]));
        self.sweep(PointerButton::Primary, modifiers, way);
    }
}

#[test]
fn a_stroke_keeps_its_density_spacing_and_scale_shows_live_and_is_one_step() {
    let mut app = with_brush(Settings {
        density: 25.0,
        spacing: 1.0,
        ..Settings::default()
    });
    app.brush_along(PLAIN, [-15.0, 15.0]);
    let live = app.scattered();
    // It has covered 30 by 16 metres, and two half circles.
    assert!(
        (130..210).contains(&live.len()) && app.requests().is_empty(),
        "{}",
        live.len()
    );
    for (index, (at, scale)) in live.iter().enumerate() {
        assert!(
            (0.8..=1.2).contains(scale)
                && (at.y - 1.0 - scale / 2.0).abs() < 2e-3
                && at.z.abs() <= 8.001
        );
        assert!(
            live[..index]
                .iter()
                .all(|(other, _)| (*other - *at).with_y(0.0).length() > 0.99)
        );
    }
    app.let_go(PointerButton::Primary);
    app.serve_slowly(|app| assert_eq!(app.scattered().len(), live.len()));
    assert_eq!(
        app.request_labels(),
        [format!("Scatter {} entities", live.len())]
    );

    // Going over it again does not pile them up, or put one on another.
    app.brush_along(PLAIN, [-15.0, 15.0]);
    assert!(
        app.scattered().len() < live.len() * 4 / 3
            && app.scattered().iter().all(|(at, _)| at.y < 1.61)
    );
    app.key(Key::Escape);
    app.let_go(PointerButton::Primary);
    assert_eq!(app.scattered().len(), live.len());
    app.press(CTRL, Key::Z);
    app.serve_all();
    assert_eq!(app.scattered().len(), 0);
}

#[test]
fn shift_erases_what_was_scattered_and_an_emptied_group_but_nothing_placed_by_hand() {
    let mut app = with_brush(Settings::default());
    let before = app.editor().world.hierarchy.entity_count();
    app.brush_along(PLAIN, [-15.0, 15.0]);
    app.let_go(PointerButton::Primary);
    app.serve_all();
    app.brush_along(SHIFT, [8.0, 25.0]);
    assert!(
        app.scattered().iter().any(|(at, _)| at.x < 0.0)
            && app.scattered().iter().all(|(at, _)| at.x < 10.5)
    );
    app.let_go(PointerButton::Primary);
    app.serve_all();
    app.intend(Intent::with(|tool: &mut ScatterTool, _| {
        tool.settings.radius = 50.0
    }));
    app.brush_along(SHIFT, [0.0, 1.0]);
    app.let_go(PointerButton::Primary);
    app.serve_all();
    assert_eq!(app.editor().world.hierarchy.entity_count(), before);
}

#[test]
fn a_wall_takes_them_only_if_the_slope_allows_and_they_can_lean_with_it() {
    for slope in [40.0, 90.0] {
        let mut app = with_brush(Settings {
            radius: 0.9,
            density: 900.0,
            spacing: 0.0,
            slope,
            leans: true,
            ..Settings::default()
        });
        app.look_from([45.0, 0.0, 0.1], [30.0, 0.0, 0.0]);
        app.drag_in_world([30.0, 0.0, -3.0], [30.0, 0.0, 3.0]);
        let placed = app.scattered();
        assert_eq!(placed.len() > 50, slope == 90.0, "{}", placed.len());
        assert!(
            placed
                .iter()
                .all(|(at, scale)| (at.x - 30.0 - scale / 2.0).abs() < 2e-3)
        );
    }
}

#[test]
fn two_users_who_scatter_in_one_place_each_undo_their_own() {
    let mut app = with_brush(Settings::default());
    app.brush_along(PLAIN, [-5.0, 5.0]);
    app.let_go(PointerButton::Primary);
    let (own, group) = (app.scattered().len(), Some(EntityUuid::random()));
    let mut theirs = app.requests()[0][..4].to_vec();
    for command in &mut theirs {
        let Command::CreateEntity { uuid, parent, .. } = command else {
            panic!()
        };
        (*uuid, *parent) = if parent.is_some() {
            (None, group)
        } else {
            (group, None)
        };
    }
    app.elsewhere(|world| world.execute(COLLEAGUE, "Scatter", &theirs));
    app.serve_all();
    assert_eq!(app.scattered().len(), own + 3);
    app.press(CTRL, Key::Z);
    app.serve_all();
    assert_eq!(app.scattered().len(), 3);
    app.elsewhere(|world| world.execute(COLLEAGUE, "", &[Command::Undo]));
    assert_eq!(app.scattered().len(), 0);
}

#[test]
fn two_erasing_strokes_that_overlap_are_both_saved_after_a_time_offline() {
    let mut app = with_brush(Settings::default());
    let before = app.editor().world.hierarchy.entity_count();
    app.brush_along(PLAIN, [-10.0, 10.0]);
    app.let_go(PointerButton::Primary);
    app.serve_all();
    app.server().go_offline();
    app.wait();
    for way in [[-18.0, 0.0], [-5.0, 18.0]] {
        app.intend(Intent::with(|tool: &mut ScatterTool, _| {
            tool.settings.radius = 10.0
        }));
        app.brush_along(SHIFT, way);
        app.let_go(PointerButton::Primary);
    }
    app.elsewhere(TestServer::go_online);
    app.serve_all();
    assert_eq!(app.editor().world.hierarchy.entity_count(), before);
}

#[test]
fn a_quick_stroke_of_a_small_dense_brush_leaves_no_gap() {
    let mut app = with_brush(Settings {
        radius: 0.5,
        density: 2500.0,
        spacing: 0.0,
        ..Settings::default()
    });
    app.brush_along(PLAIN, [-15.0, 15.0]);
    app.let_go(PointerButton::Primary);
    let placed = app.scattered();
    for x in -14..14 {
        assert!(placed.iter().any(|(at, _)| at.x.floor() as i32 == x), "{x}");
    }
}
