use egui::{Key, Modifiers, PointerButton};
use jarvig_view::ViewId::Main;

use crate::framework::{CTRL, PLAIN, SHIFT};
use crate::testing::{TestApp, TestServer};

fn measure(app: &mut TestApp, held: Modifiers, ends: [[f64; 3]; 2]) {
    let way = ends.map(|end| app.place_of(Main, end));
    app.sweep(PointerButton::Primary, held, way);
    app.let_go(PointerButton::Primary);
}

/// Its top is off the grid.
fn with_table() -> TestApp {
    let mut world = TestServer::new();
    world.add_block("Table", [104.0, 0.6, 0.0], [2.0, 1.2, 2.0]);
    let mut app = TestApp::on(world);
    app.look_from([102.0, 8.0, 9.0], [102.0, 0.0, 0.0]);
    app.key(Key::M);
    app
}

#[test]
fn a_drag_measures_between_surfaces_on_the_grid_and_changes_nothing() {
    let (mut app, ends) = (with_table(), [[100.05, 0.0, 2.95], [104.05, 1.2, 0.0]]);
    measure(&mut app, PLAIN, ends);
    assert!(app.shows("Length 5.142 m  ·  X 4  ·  Y 1.2  ·  Z 3") && app.shows("X 4 m"));
    measure(&mut app, SHIFT, ends);
    assert!(app.shows("Length 4 m  ·  X 4  ·  Y 0  ·  Z 0"));
    measure(&mut app, CTRL, ends);
    assert!(app.shows("Z 2.95"));

    app.key(Key::Escape);
    assert!(!app.shows("X 4 m") && app.requests().is_empty() && app.selected().is_empty());
}

#[test]
fn a_flat_view_measures_no_depth() {
    let mut app = with_table();
    app.key(Key::Num7);
    measure(&mut app, PLAIN, [[104.0, 1.2, 0.0], [100.0, 0.0, 3.0]]);
    assert!(app.shows("Length 5 m  ·  X 4  ·  Y 0  ·  Z 3"));
}
