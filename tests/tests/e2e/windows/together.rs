//! A window and a scripted colleague, each 200 ms from the server and back.

use std::time::Duration;

use jarvig_link::{Link, Presence};
use jarvig_protocol::components::{Block, Described, Transform};
use jarvig_protocol::presence::{DragDelta, Viewpoint};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Command, EntityUuid, PropertyValue};
use jarvig_tests::{Conditions, Proxy, Server, connect, wait_until};

use super::desktop::{Desktop, Window};
use super::screen::{HEIGHT, Screen, WIDTH};

const FAR: Conditions = Conditions {
    delay: Duration::from_millis(100),
    ..Conditions::PERFECT
};
const HOME: [f64; 3] = [0.0, 1.0, 0.0];

/// From the editor's theme.
const X_AXIS: [u8; 3] = [0xee, 0x5f, 0x67];
const HELD: [u8; 3] = [0xff, 0xdf, 0x5e];
const USER_2: [u8; 3] = [0xf5, 0x9e, 0x6b];

/// Where the first level line of a colour and a length begins, under the menu bar.
fn line(screen: &Screen, color: [u8; 3], lengths: std::ops::Range<usize>) -> Option<[usize; 2]> {
    (40..HEIGHT).find_map(|y| {
        let fits = |x: &usize| (0..3).all(|it| screen.at([*x, y])[it].abs_diff(color[it]) <= 2);
        let xs: Vec<_> = (0..WIDTH).filter(fits).collect();
        let mut runs = xs.chunk_by(|a, b| a + 1 == *b);
        runs.find(|run| lengths.contains(&run.len()))
            .map(|run| [run[0], y])
    })
}

/// The foot of the gizmo's X arrow, as a view from the front shows it.
fn arrow(screen: &Screen) -> Option<[usize; 2]> {
    line(screen, X_AXIS, 50..100).or_else(|| line(screen, HELD, 50..100))
}

/// The corner of the colleague's name tag. Their outline of the block is longer.
fn name_tag(screen: &Screen) -> Option<[usize; 2]> {
    line(screen, USER_2, 36..56)
}

#[track_caller]
fn find(
    window: &Window<'_>,
    what: &str,
    found: impl Fn(&Screen) -> Option<[usize; 2]>,
) -> [usize; 2] {
    wait_until(what, || found(&window.screen()))
}

/// A parent and its two children.
fn build_family(server: &Server) -> EntityUuid {
    let parent = EntityUuid::random();
    let block = |uuid, name: &str, parent, at| Command::CreateEntity {
        uuid,
        name: name.into(),
        parent,
        components: vec![Transform::at(at).to_data(), Block::default().to_data()],
    };
    let commands = [
        block(Some(parent), "Parent", None, HOME),
        block(None, "Child", Some(parent), [0.0, 0.0, -3.0]),
        block(None, "Child", Some(parent), [0.0, 0.0, 3.0]),
    ];
    let answer = server.link().execute("Build", &commands);
    answer.expect("an answer").expect("no refusal");
    parent
}

/// Selects everything, and looks at it from the front. Gives the place of the arrow.
fn face_the_family(window: &Window<'_>) -> [usize; 2] {
    window.wait_for_log("Parent");
    window.press("alt+1 ctrl+a 1 f");
    find(window, "the gizmo", arrow)
}

/// The first thing that `found` makes of a link as it follows the server.
#[track_caller]
pub(super) fn heard<T>(link: &mut Link, what: &str, found: impl Fn(&Link) -> Option<T>) -> T {
    wait_until(what, || {
        while link.poll().is_some() {}
        found(link)
    })
}

fn colleague(link: &Link) -> Option<&Presence> {
    link.replica().colleagues().next()
}

/// How far along X each block is in the world, from the least.
fn places(link: &Link) -> Vec<f64> {
    let blocks = link.replica().snapshot().instances();
    let mut places: Vec<_> = blocks.map(|it| it.world.translation.x).collect();
    places.sort_by(f64::total_cmp);
    places
}

#[test]
fn ones_own_drag_needs_no_server_to_show_and_lands_once() {
    let (server, desktop) = (Server::with_template("empty"), Desktop::start());
    build_family(&server);
    let proxy = Proxy::start(&server.invite("user-1", "editor"), FAR);
    let mut theirs = connect(&server.invite("user-2", "editor"), Tool::Editor);
    let revision = theirs.replica().revision();
    let window = desktop.launch(&server, &proxy.invite, 0);
    let [x, y] = face_the_family(&window);

    // The colleague sees it move, and nothing is saved.
    window.act(&format!(
        "mousemove {} {y} mousedown 1 mousemove {} {y}",
        x + 40,
        x + 80
    ));
    heard(&mut theirs, "the drag", |link| {
        let it = colleague(link).filter(|it| it.colleague.user.name == "user-1")?;
        (it.delta?.translation[0] > 0.0).then_some(())
    });
    assert_eq!(theirs.replica().revision(), revision);

    // With no packet getting through, it goes on, and stays where it is let go.
    proxy.cut();
    window.act(&format!("mousemove {} {y} mouseup 1", x + 140));
    let dropped = find(&window, "the gizmo to be there, unsaved", |screen| {
        arrow(screen).filter(|at| at[0].abs_diff(x + 100) < 10 && !screen.is_saved())
    });
    proxy.mend();
    window.wait_for("the answer", |screen| {
        assert_eq!(arrow(screen), Some(dropped));
        screen.is_saved()
    });
    let moved = heard(&mut theirs, "the move", |it| {
        Some(places(it)).filter(|it| it[0] > 0.0)
    });
    assert_eq!(moved, [moved[0]; 3]);
    assert_eq!(theirs.replica().revision(), revision + 1);

    // Alt leaves the three where they are, and makes three more.
    let (from, to) = (dropped[0] + 40, dropped[0] - 60);
    window.act(&format!(
        "mousemove {from} {y} keydown alt mousedown 1 mousemove {to} {y} mouseup 1 keyup alt"
    ));
    let all = heard(&mut theirs, "the copies", |it| {
        Some(places(it)).filter(|it| it.len() > 3)
    });
    assert_eq!(all, [[0.0; 3], [moved[0]; 3]].concat());
    assert_eq!(theirs.replica().revision(), revision + 2);
    assert!(!window.log().contains("Graphics error"), "{}", window.log());
}

#[test]
fn a_colleagues_drag_shows_keeps_one_out_and_ends_with_them() {
    let (server, desktop) = (Server::with_template("empty"), Desktop::start());
    let parent = build_family(&server);
    let [ours, their_way] =
        ["user-1", "user-2"].map(|it| Proxy::start(&server.invite(it, "editor"), FAR));
    let mut theirs = connect(&their_way.invite, Tool::Editor);
    let window = desktop.launch(&server, &ours.invite, 0);
    let home = face_the_family(&window);
    let shift = |x| DragDelta {
        translation: [x, 0.0, 0.0],
        ..DragDelta::default()
    };

    // It moves under their name, and takes the gizmo away.
    theirs.grab(vec![parent], false).expect("a small drag");
    let first = find(&window, "their name", name_tag);
    assert_eq!(arrow(&window.screen()), None);
    theirs.drag(shift(2.0));
    find(&window, "their name to move", |it| {
        name_tag(it).filter(|at| at[0] > first[0] + 20)
    });

    // A name that is half typed while they drag and save lands whole.
    window.act("mousemove 5 5 key Escape alt+3 Home Down Down F2");
    window.press("ctrl+a O l d");
    theirs.drag(shift(1.0));
    let save = Command::SetProperty {
        target: parent,
        component: Transform::TYPE,
        field: Transform::POSITION,
        value: PropertyValue::Vec3([1.0, 1.0, 0.0]),
    };
    theirs
        .execute("Move", &[save])
        .expect("an answer")
        .expect("no refusal");
    theirs.release();
    let saved = find(&window, "the gizmo, moved", |it| {
        arrow(it).filter(|at| at[0] > home[0] + 10)
    });
    window.press("e r Return");
    let name = heard(&mut theirs, "the new name", |link| {
        Some(link.replica().row(parent)?.name.clone()).filter(|it| &**it != "Parent")
    });
    assert_eq!(&*name, "Older");

    // Following takes the camera along, and it stays where it was led.
    let viewpoint = |x| Viewpoint {
        position: [x, 1.0, 12.0],
        rotation: [0.0, 0.0, 0.0, 1.0],
        ortho_height: Some(10.0),
    };
    theirs.show_viewpoint(viewpoint(-2.0));
    find(&window, "their camera", name_tag);
    window.press("alt+1 shift+f");
    let led = find(&window, "their view", |it| {
        arrow(it).filter(|at| at[0] > saved[0] + 10)
    });
    theirs.show_viewpoint(viewpoint(2.0));
    let led = find(&window, "it to follow", |it| {
        arrow(it).filter(|at| at[0] + 50 < led[0])
    });
    window.press("Escape");
    heard(&mut theirs, "our camera", |link| {
        ((colleague(link)?.viewpoint?.position[0] - 2.0).abs() < 1e-6).then_some(())
    });

    // They vanish in mid-drag. The block goes back, and can be moved again.
    theirs.grab(vec![parent], false).expect("a small drag");
    theirs.drag(shift(3.0));
    window.wait_for("the gizmo to go", |it| arrow(it).is_none());
    their_way.cut();
    assert_eq!(find(&window, "the gizmo to come back", arrow), led);
    window.press("alt+Right");
    heard(&mut server.link(), "the nudge", |it| {
        (places(it) == [1.25; 3]).then_some(())
    });
}
