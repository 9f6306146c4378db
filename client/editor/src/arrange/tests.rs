use egui::{Key, Modifiers};
use glam::{DAffine3, DQuat, DVec3};
use jarvig_protocol::EntityUuid;
use jarvig_protocol::components::{Block, Described, Transform};

use crate::framework::{CTRL, SHIFT};
use crate::testing::{TestApp, TestServer, X};

/// Selected blocks, each with its middle and its width.
fn with_blocks<const N: usize>(blocks: [([f64; 3], f64); N]) -> (TestApp, [EntityUuid; N]) {
    let mut app = TestApp::new();
    let blocks =
        blocks.map(|(at, width)| app.elsewhere(|it| it.add_block("Piece", at, [width, 1.0, 0.5])));
    app.pick_all(&blocks);
    (app, blocks)
}

/// Where all of them and their copies are, once the server has answered.
fn pieces(app: &mut TestApp) -> Vec<[f64; 3]> {
    app.elsewhere(TestServer::serve);
    let rows = app.editor().world.hierarchy.entities();
    let rows = rows.filter(|row| row.name.starts_with("Piece"));
    let mut places: Vec<_> = rows.map(|row| app.shown_at(row.uuid)).collect();
    places.sort_by(|a, b| a.partial_cmp(b).unwrap());
    places
}

#[test]
fn blocks_align_with_the_last_and_spread_with_equal_gaps() {
    let (mut app, blocks) = with_blocks([
        ([0.0, 3.0, 0.0], 2.0),
        ([9.0, 5.0, 0.0], 2.0),
        ([2.0, 1.0, 0.0], 4.0),
    ]);
    app.press(SHIFT, Key::L);
    app.click("Min Y");
    app.click("Distribute X");
    assert_eq!(pieces(&mut app), [0.0, 4.5, 9.0].map(|x| [x, 1.0, 0.0]));
    app.click("Max X");
    assert_eq!(blocks.map(|it| app.shown_at(it)[0]), [5.5, 5.5, 4.5]);
    assert_eq!(
        app.request_labels(),
        ["Align 2 entities", "Distribute Piece", "Align 2 entities"]
    );
}

#[test]
fn a_turned_child_is_mirrored_exactly_within_its_box() {
    let mut app = TestApp::new();
    let turned = |axis: DVec3| Transform {
        rotation: DQuat::from_axis_angle(axis.normalize(), 0.7).to_array(),
        ..Transform::at([1.0, 2.0, 3.0])
    };
    let child = app.elsewhere(|world| {
        let parent = world.add_under(None, "Room", turned(DVec3::Y), None);
        world.add_under(
            Some(parent),
            "Piece",
            turned(DVec3::ONE),
            Some(Block::default().to_data()),
        )
    });
    app.pick_all(&[child]);
    let before = app.editor().scene().frame(Some(child));
    app.press(SHIFT, Key::X);
    app.elsewhere(TestServer::serve);
    let expected = DAffine3 {
        matrix3: DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)).matrix3 * before.matrix3,
        ..before
    };
    assert!(
        app.editor()
            .scene()
            .frame(Some(child))
            .abs_diff_eq(expected, 1e-4)
    );
}

#[test]
fn each_press_repeats_the_last_move_without_waiting_for_the_server() {
    let (mut app, _) = with_blocks([([-1.0, 0.5, -4.0], 1.0)]);
    app.pull_handle(X, Modifiers::ALT, 2.0);
    app.press(SHIFT, Key::D);
    app.elsewhere(TestServer::serve);
    app.elsewhere(TestServer::serve);
    app.press(SHIFT, Key::D);
    app.press(SHIFT, Key::D);
    app.elsewhere(TestServer::serve);
    assert_eq!(
        pieces(&mut app),
        [-1.0, 1.0, 3.0, 5.0, 7.0].map(|x| [x, 0.5, -4.0])
    );
}

#[test]
fn an_array_shows_live_and_is_one_step() {
    let (mut app, _) = with_blocks([([0.0, 0.5, 0.0], 3.0)]);
    app.press(SHIFT, Key::A);
    let shown = |app: &TestApp| app.editor().views.extras.copies.len();
    assert!(shown(&app) == 3 && app.requests().is_empty());
    app.key(Key::Escape);
    assert_eq!(shown(&app), 0);
    app.press(SHIFT, Key::A);
    app.key(Key::Enter);
    assert_eq!(
        pieces(&mut app),
        [0.0, 3.0, 6.0, 9.0].map(|x| [x, 0.5, 0.0])
    );
    app.press(CTRL, Key::Z);
    assert_eq!(pieces(&mut app).len(), 1);
}

#[test]
fn a_ring_goes_about_the_last_selected_which_is_not_copied() {
    let (mut app, _) = with_blocks([([7.0, 0.0, 0.0], 1.0), ([5.0, 0.0, 0.0], 1.0)]);
    app.press(SHIFT, Key::A);
    app.click("Radial");
    app.click("Make array");
    let expected = [[3.0, 0.0], [5.0, -2.0], [5.0, 0.0], [5.0, 2.0], [7.0, 0.0]];
    assert_eq!(pieces(&mut app), expected.map(|[x, z]| [x, 0.0, z]));
}
