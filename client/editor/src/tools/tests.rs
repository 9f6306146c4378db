//! A tool that the editor knows nothing of, written as any other would be.

use egui::{Event, Key, PointerButton, Ui, vec2};
use glam::DVec3;
use jarvig_link::LinkOptions;
use jarvig_protocol::Command;
use jarvig_protocol::components::{Described, Transform};
use jarvig_view::ViewId::{self, Main};
use serde_json::Value;

use crate::features;
use crate::framework::{
    ALT, Action, CTRL, Context, Feature, FeatureSettings, Intent, Level, Menu, PLAIN, Pointer,
    Registry, Then, Tool, ViewPainter, controls,
};
use crate::scene::ground;
use crate::testing::{TestApp, TestServer};

/// Drags out a line on the ground, and puts an entity at each of its ends.
#[derive(Default)]
struct Fence {
    ends: Option<[DVec3; 2]>,
    height: f64,
}

const FENCE: Action = Action::new("Fence tool", Context::use_tool::<Fence>)
    .key(PLAIN, Key::N)
    .checked(Context::is_using::<Fence>);

fn register(registry: &mut Registry) {
    registry.tool(Fence::default());
    registry.menu(Menu::Tools, 300, &[FENCE]);
}

fn on_ground(cx: &Context, view: ViewId, pointer: Pointer) -> Option<DVec3> {
    Some(
        ground(&cx.views.camera(view).projection().ray(pointer.at))?
            .point
            .round(),
    )
}

impl Feature for Fence {
    fn save_settings(&self, settings: &mut FeatureSettings) {
        settings.insert("fence".into(), self.height.into());
    }

    fn restore_settings(&mut self, settings: &FeatureSettings) {
        self.height = settings.get("fence").and_then(Value::as_f64).unwrap_or(0.0);
    }
}

impl Tool for Fence {
    fn press(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer) -> bool {
        self.ends = on_ground(cx, view, pointer)
            .filter(|_| !pointer.alt)
            .map(|start| [start; 2]);
        self.ends.is_some()
    }

    fn drag(&mut self, cx: &mut Context, view: ViewId, pointer: Pointer, _: f64) {
        if let Some(([_, end], now)) = self.ends.as_mut().zip(on_ground(cx, view, pointer)) {
            *end = now;
        }
    }

    fn release(&mut self, cx: &mut Context, view: ViewId, _: Pointer) {
        let post = |at: DVec3| Command::CreateEntity {
            uuid: None,
            name: "Post".into(),
            parent: None,
            components: vec![Transform::at(at.with_y(self.height).into()).to_data()],
        };
        let posts = self.ends.unwrap().map(post);
        cx.send(view.into(), "Build a fence".into(), &posts, Then::Nothing);
        self.ends = None;
    }

    fn cancel(&mut self, _: &mut Context) {
        self.ends = None;
    }

    fn put_away(&mut self, cx: &mut Context) {
        assert_eq!(self.ends, None);
        cx.log.write(Level::Info, "The fence is put away");
    }

    fn adjust(&mut self, _: &mut Context, larger: bool) {
        self.height += if larger { 1.0 } else { -1.0 };
    }

    fn paint(&self, _: &Context, painter: &ViewPainter) {
        if let Some([start, end]) = self.ends {
            painter.caption(&format!("Fence of {} m", start.distance(end)));
        }
    }

    fn buttons(&self, cx: &Context, ui: &mut Ui) -> Vec<Intent> {
        controls::toolbar_buttons(ui, cx, &[("Fence", FENCE, "Drag one out.")])
    }

    fn options(&self, _: &Context, ui: &mut Ui) -> Vec<Intent> {
        ui.label(format!("Posts at {} m", self.height));
        Vec::new()
    }
}

fn with_fence() -> TestApp {
    let mut registry = features::registry();
    register(&mut registry);
    let options = LinkOptions::new(jarvig_link::Tool::Editor);
    let mut app = TestApp::opening(TestServer::new(), registry, options);
    app.finish_loading();
    app
}

fn drag_out(app: &mut TestApp) {
    let way = [[-1.0, 0.0, -3.0], [1.0, 0.0, -3.0]].map(|end| app.place_of(Main, end));
    app.sweep(PointerButton::Primary, PLAIN, way);
}

#[test]
fn a_registered_tool_gets_its_button_key_gesture_and_settings() {
    let mut app = with_fence();
    app.click("Fence");
    app.key(Key::CloseBracket);
    assert!(app.shows("Posts at 1 m") && !app.shows("Grid step"));
    drag_out(&mut app);
    assert!(app.shows("Fence of 2 m") && app.requests().is_empty());
    app.let_go(PointerButton::Primary);
    app.elsewhere(TestServer::serve);
    let posts = (app.editor().world.hierarchy.entities()).filter(|row| row.label() == "Post");
    let places: Vec<_> = posts.map(|row| app.shown_at(row.uuid)).collect();
    assert_eq!(places, [[-1.0, 1.0, -3.0], [1.0, 1.0, -3.0]]);

    let (mut later, stored) = (
        with_fence(),
        serde_json::json!(app.editor().view_settings()),
    );
    later
        .ui
        .state_mut()
        .0
        .restore_view_settings(&serde_json::from_value(stored).unwrap());
    later.press(CTRL, Key::P);
    later.ui.event(Event::Text("fence".into()));
    later.key(Key::Enter);
    assert!(later.shows("Posts at 1 m"));
}

#[test]
fn escape_cancels_its_gesture_and_then_puts_it_away_and_alt_still_orbits() {
    let mut app = with_fence();
    app.key(Key::N);
    let before = app.renderer().drawn[&Main];
    drag_out(&mut app);
    app.key(Key::Escape);
    app.let_go(PointerButton::Primary);
    assert!(!app.shows("Fence of") && app.shows("Posts at"));
    assert_eq!(app.renderer().drawn[&Main], before);
    app.drag_view(Main, PointerButton::Primary, ALT, vec2(40.0, 0.0));
    assert_ne!(app.renderer().drawn[&Main], before);
    app.key(Key::Escape);
    assert!(!app.shows("Posts at") && app.shows("Grid step") && app.requests().is_empty());
    assert_eq!(app.logged("put away"), 1);
}

#[test]
fn a_tool_that_is_replaced_in_mid_gesture_is_put_away_after_it() {
    let mut app = with_fence();
    app.key(Key::N);
    drag_out(&mut app);
    app.perform("Move tool");
    assert_eq!(app.logged("put away"), 0);
    app.let_go(PointerButton::Primary);
    assert_eq!((app.logged("put away"), app.requests().len()), (1, 1));
}
