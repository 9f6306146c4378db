//! The terrain brush.

use egui::{Key, Modifiers, PointerButton};
use jarvig_protocol::Command;
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::terrain::{Brush, Stroke};
use jarvig_view::ViewId::Main;

use crate::framework::PLAIN;
use crate::testing::{TestApp, TestServer, button};

const SPOT: [f64; 3] = [3.0, 0.0, -4.0];

fn terrain() -> Terrain {
    Terrain {
        size: 40.0,
        ..Terrain::default()
    }
}

fn at_a_terrain() -> TestApp {
    let mut world = TestServer::new();
    world.add("Hills", [0.0; 3], Some(terrain().to_data()));
    let mut app = TestApp::on(world);
    app.key(Key::T);
    app
}

impl TestApp {
    fn shown_height(&self) -> f64 {
        let terrain = self.editor().snapshot().terrains().next().unwrap();
        terrain.ground.height_at([SPOT[0], SPOT[2]])
    }

    /// Holds the brush still for some frames.
    fn brush(&mut self, modifiers: Modifiers, frames: usize) {
        let at = self.place_of(Main, SPOT);
        self.ui.hover_at(at);
        self.ui.event(egui::Event::ModifiersChanged(modifiers));
        self.ui.event(button(at, PointerButton::Primary, true));
        self.ui.run_steps(frames);
    }

    fn last_stroke(&self) -> &Stroke {
        match &self.requests().last().unwrap()[..] {
            [Command::Sculpt { stroke, .. }] => stroke,
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn a_stroke_shows_while_it_is_held_is_one_request_and_stays_until_it_is_answered() {
    let mut app = at_a_terrain();
    app.brush(PLAIN, 2);
    let early = app.shown_height();
    app.ui.run_steps(2);
    assert!(0.0 < early && early < app.shown_height() && app.requests().is_empty());
    app.let_go(PointerButton::Primary);

    let (stroke, mut ground) = (app.last_stroke(), terrain().ground());
    assert!((stroke.dabs[0][0] - SPOT[0]).hypot(stroke.dabs[0][1] - SPOT[2]) < 0.01);
    ground.heights = stroke.apply(&ground);
    assert_eq!(
        app.editor().snapshot().terrains().next().unwrap().ground,
        ground
    );
    assert_eq!(
        (app.request_labels(), app.selected()),
        (&["Raise Hills".to_owned()][..], &[][..])
    );
    app.refuse_by_locking("Hills");
    assert!(app.shown_height() == 0.0 && app.refusal_rect().is_positive());
}

#[test]
fn keys_and_the_toolbar_set_the_brush_and_escape_cancels_a_stroke_and_then_the_tool() {
    let mut app = at_a_terrain();
    app.key(Key::CloseBracket);
    app.brush(Modifiers::SHIFT, 1);
    app.let_go(PointerButton::Primary);
    assert_eq!(
        (app.last_stroke().brush, app.last_stroke().radius),
        (Brush::Lower, 10.0)
    );
    app.elsewhere(TestServer::serve);

    let lowered = app
        .editor()
        .snapshot()
        .terrains()
        .next()
        .unwrap()
        .ground
        .clone();
    app.click("Flatten");
    app.brush(PLAIN, 1);
    app.let_go(PointerButton::Primary);
    assert_eq!(
        (app.last_stroke().brush, app.last_stroke().height),
        (
            Brush::Flatten,
            Some(lowered.height_at(app.last_stroke().dabs[0]))
        )
    );

    app.click("Raise");
    let before = app.shown_height();
    app.brush(PLAIN, 3);
    app.key(Key::Escape);
    app.let_go(PointerButton::Primary);
    assert!(app.shown_height() == before && app.requests().len() == 2 && app.shows("Flatten"));
    app.key(Key::Escape);
    assert!(!app.shows("Flatten"));
}

#[test]
fn a_stroke_goes_on_when_the_pointer_leaves_the_window_and_comes_back() {
    let mut app = at_a_terrain();
    app.brush(PLAIN, 2);
    app.ui.event(egui::Event::PointerGone);
    app.ui.run_steps(3);
    assert!(app.shown_height() > 0.0);
    let at = app.place_of(Main, SPOT);
    app.ui.hover_at(at);
    app.ui.run_steps(1);
    app.let_go(PointerButton::Primary);
    assert_eq!(app.request_labels(), ["Raise Hills"]);
}

#[test]
fn a_locked_terrain_takes_no_stroke_and_the_inspector_shows_no_heights() {
    let mut app = at_a_terrain();
    let hills = app.uuid("Hills");
    app.elsewhere(|world| world.lock(hills));
    app.brush(PLAIN, 2);
    app.let_go(PointerButton::Primary);
    assert!(app.requests().is_empty() && app.shows("Hills is locked by user-2"));
    app.pick_all(&[hills]);
    assert!(app.shows("Spacing") && !app.shows("Heights"));
    assert_eq!(app.editor().views.extras.outlines.len(), 4);
}
