//! The terrain brush.

use egui::{Key, Modifiers, PointerButton};
use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::terrain::{Area, Brush, Heightfield, Heights, Stroke};
use jarvig_protocol::{Command, builtin};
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
    app.look_from([24.0, 32.0, 44.0], [0.0; 3]);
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

fn at_the_spot(plane: &Heights) -> i32 {
    let sample = [SPOT[0] as i32, SPOT[2] as i32];
    plane.window(Area::new(sample, sample)).get(sample)
}

impl TestApp {
    fn shown_ground(&self) -> Heightfield {
        let terrain = self.editor().snapshot().terrains().next();
        terrain.unwrap().ground.clone()
    }

    /// Checks that the server makes of the stroke what was shown.
    fn finish_stroke(&mut self) -> Heightfield {
        self.let_go(PointerButton::Primary);
        let shown = self.shown_ground();
        self.elsewhere(TestServer::serve);
        assert_eq!(self.shown_ground(), shown);
        shown
    }
}

#[test]
fn paint_shows_while_it_is_held_shift_erases_it_and_its_layer_can_be_removed() {
    let mut app = at_a_terrain();
    app.press(Modifiers::SHIFT, Key::T);
    app.click("Material to paint");
    app.click("Sand");
    app.brush(PLAIN, 3);
    assert!(at_the_spot(&app.shown_ground().paint[0]) > 500 && app.requests().is_empty());
    let painted = app.finish_stroke();
    assert_eq!(painted.layers, [Some(builtin::SAND)]);
    app.brush(Modifiers::SHIFT, 3);
    assert!(at_the_spot(&app.finish_stroke().paint[0]) < at_the_spot(&painted.paint[0]) / 2);
    assert_eq!(app.request_labels(), ["Paint Hills"; 2]);

    app.click("Remove layer");
    app.elsewhere(TestServer::serve);
    assert_eq!(app.shown_ground(), terrain().ground());
}

#[test]
fn fill_paints_what_is_within_the_limits() {
    let mut app = at_a_terrain();
    app.brush(PLAIN, 30);
    assert!(app.finish_stroke().height_at([SPOT[0], SPOT[2]]) > 0.5);
    app.click("Paint");
    app.click("By slope");
    // The terrain's corner is level, at a height of 0.
    let fill = |app: &mut TestApp| {
        app.click("Fill");
        let shown = app.shown_ground();
        app.elsewhere(TestServer::serve);
        assert_eq!(app.shown_ground(), shown);
        shown.paint[0].window(shown.area()).values
    };
    let steep = fill(&mut app);
    assert!(steep[0] == 0 && steep.contains(&1000));
    app.click("By slope");
    app.click("By height");
    let also_low = fill(&mut app);
    assert!(also_low[0] == 1000 && also_low.contains(&0));
}

#[test]
fn a_hole_is_cut_and_then_filled_from_within_it() {
    let mut app = at_a_terrain();
    app.click("Hole");
    app.brush(PLAIN, 2);
    assert_eq!(at_the_spot(&app.shown_ground().holes), 1000);
    app.finish_stroke();
    app.brush(Modifiers::SHIFT, 2);
    assert!(app.finish_stroke().holes.is_flat());
    assert_eq!(
        app.request_labels(),
        ["Cut a hole in Hills", "Fill a hole in Hills"]
    );
}

#[test]
fn a_ramp_follows_the_pointer_and_is_sent_as_its_two_ends() {
    let mut app = at_a_terrain();
    app.brush(PLAIN, 10);
    let hill = app.finish_stroke();
    app.click("Ramp");
    app.brush(PLAIN, 1);
    for x in [-3.0, -6.0] {
        let (before, at) = (app.shown_ground(), app.place_of(Main, [x, 0.0, -4.0]));
        app.ui.hover_at(at);
        app.ui.run_steps(2);
        assert_ne!(app.shown_ground(), before);
    }
    let ramp = app.finish_stroke();
    assert_eq!(app.last_stroke().dabs.len(), 2);
    assert_eq!(ramp.heights, app.last_stroke().apply(&hill));
}

#[test]
fn paint_has_a_radius_of_its_own() {
    let mut app = at_a_terrain();
    let radius = |app: &TestApp| app.editor().get::<super::SculptTool>().brush.radius;
    app.press(Modifiers::SHIFT, Key::T);
    assert_eq!(radius(&app), 2.0);
    app.key(Key::CloseBracket);
    app.key(Key::T);
    assert_eq!(radius(&app), 8.0);
    app.press(Modifiers::SHIFT, Key::T);
    assert_eq!(radius(&app), 2.5);
}
