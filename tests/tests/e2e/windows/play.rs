//! Sculpting and walking in a window, with a scripted colleague who looks on.

use jarvig_protocol::play::{Control, PawnPose};
use jarvig_tests::Server;
use serde_json::json;

use super::desktop::Desktop;
use super::together::heard;

/// A point of the viewport that the terrain covers once it is framed.
const GROUND: &str = "500 270";

#[test]
fn a_window_sculpts_and_walks_and_is_as_before_after_stop() {
    let (server, desktop) = (Server::with_template("empty"), Desktop::start());
    let made = server.request(&json!([
        {"op": "CreateEntity", "name": "Ground", "components": {"Terrain": {"size": 64}}},
        {"op": "CreateEntity", "name": "Start", "components": {"Spawn": {}, "Transform": {"position": [20, 0, 20]}}},
    ]));
    assert_eq!(made["ok"], true, "{made}");
    let mut theirs = server.link();
    let window = desktop.launch(&server, &server.invite, 0);
    window.wait_for_rows(4);

    window.press("alt+1 ctrl+a f Escape t");
    window.wait_for_rest();
    window.act(&format!(
        "mousemove {GROUND} sleep 0.5 mousedown 1 sleep 1 mouseup 1"
    ));
    heard(&mut theirs, "the stroke", |link| {
        let terrain = link.replica().snapshot().terrains().next()?;
        (!terrain.ground.heights.is_flat()).then_some(())
    });
    window.act("key Escape mousemove 5 5");
    window.wait_for_rest();
    let (before, status) = (window.screen().picture(), server.json(&["status"]));

    window.press("F5");
    let own = heard(&mut theirs, "the run", |link| {
        Some(link.replica().run()?.players[0].0)
    });
    let joined = theirs.play(Control::Play(PawnPose::default()));
    joined.expect("room in the run");
    window.act("keydown w");
    heard(&mut theirs, "the walk", |link| {
        (link.replica().pawn(own)?.pose.position[2] < 18.0).then_some(())
    });
    window.act("keyup w");
    assert!(!window.screen().picture().resembles(&before));

    theirs.play(Control::Stop).expect("an answer");
    window.press("Escape");
    heard(&mut theirs, "the run to end", |link| {
        link.replica().run().is_none().then_some(())
    });
    window.wait_for("the authored world", |screen| {
        screen.picture().resembles(&before)
    });
    let after = server.json(&["status"]);
    for key in ["revision", "hierarchy_revision", "hash"] {
        assert_eq!(after[key], status[key], "{key}");
    }
    assert!(!window.log().contains("Graphics error"), "{}", window.log());
}
