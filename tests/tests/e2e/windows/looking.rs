//! Looking around with the pointer held, as a colleague sees it.

use glam::{Quat, Vec3};
use jarvig_protocol::wire::Tool;
use jarvig_tests::{Server, connect};

use super::desktop::Desktop;
use super::together::heard;

#[test]
fn looking_goes_on_past_the_edge_of_the_screen() {
    let (server, desktop) = (Server::with_template("empty"), Desktop::start());
    let mut theirs = connect(&server.invite("user-2", "editor"), Tool::Editor);
    let window = desktop.launch(&server, &server.invite, 0);
    window.wait_for_rows(2);
    window.press("alt+1 5");
    let heading = |link: &jarvig_link::Link| {
        let viewpoint = (link.replica().colleagues()).find_map(|peer| peer.viewpoint)?;
        let back = Quat::from_array(viewpoint.rotation) * Vec3::Z;
        Some(back.x.atan2(back.z))
    };
    window.wait_for_rest();
    let start = heard(&mut theirs, "the camera", |link| heading(link));

    // An absolute move, and then far more than there is to the left of the pointer.
    window.act("mousemove 400 250 sleep 0.3 mousedown 3 sleep 0.3 mousemove 350 250");
    for step in 1..=10 {
        let goal = start + 0.25 + 0.5 * step as f32;
        window.act("sleep 0.5 mousemove_relative -- -100 0");
        heard(&mut theirs, "the turn", |link| {
            ((heading(link)? - goal).cos() > 0.99).then_some(())
        });
    }
    window.act("mouseup 3");
}
