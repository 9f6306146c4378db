//! Cameras, drags and locks between real links, over a slow and lossy network.

use std::time::Duration;

use jarvig_link::{Event, Link, LinkState, Presence};
use jarvig_protocol::presence::{DragDelta, Viewpoint};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Command, ErrorKind};
use jarvig_tests::{Conditions, Proxy, Server, connect, texture, wait_until};

use crate::support::{execute, move_to, named, poll_until};

const FAR_AWAY: Conditions = Conditions {
    delay: Duration::from_millis(100),
    loss: 0.02,
    ..Conditions::PERFECT
};

fn shifted(x: f64) -> DragDelta {
    DragDelta {
        translation: [x, 0.0, 0.0],
        ..DragDelta::default()
    }
}

fn colleague(link: &Link) -> Option<&Presence> {
    link.replica().colleagues().next()
}

#[test]
fn a_drag_is_seen_live_saves_nothing_and_frees_its_entity_when_its_holder_goes_silent() {
    let server = Server::start();
    let proxy = Proxy::start(&server.invite("user-1", "editor"), FAR_AWAY);
    let mut one = connect(&proxy.invite, Tool::Editor);
    let mut two = connect(&server.invite("user-2", "editor"), Tool::Editor);
    let (lamp, revision) = (named(&one, "Blue Point Light"), two.replica().revision());

    one.show_selection(&[lamp]);
    one.grab(vec![lamp], false).expect("one entity");
    for x in [1.0, 2.0, 3.0] {
        one.drag(shifted(x));
        poll_until(&mut two, "the drag's motion", |it| {
            colleague(it).is_some_and(|it| it.delta == Some(shifted(x)))
        });
    }
    let seen = &colleague(&two).expect("just seen").colleague;
    assert_eq!(
        (&*seen.user.name, &seen.selection[..]),
        ("user-1", &[lamp][..])
    );
    assert_eq!(two.status().expect("online").revision, revision);

    two.grab(vec![lamp], false).expect("one entity");
    let refusal = wait_until("the refusal", || match two.poll()? {
        Event::DragRefused(refusal) => Some(refusal),
        _ => None,
    });
    assert_eq!(refusal.kind, ErrorKind::Busy);

    proxy.cut();
    poll_until(&mut two, "the holder to go", |it| colleague(it).is_none());
    assert!(execute(&mut two, &[move_to(lamp, [0.0; 3])]).changed);
}

#[test]
fn a_still_camera_a_selection_and_locks_reach_newcomers_and_outlast_a_restart() {
    let mut server = Server::start();
    let mut one = connect(&server.invite("user-1", "editor"), Tool::Editor);
    let lamp = named(&one, "Blue Point Light");
    let viewpoint = Viewpoint {
        position: [1e9, 2.0, 3.0],
        rotation: [0.0, 0.0, 0.0, 1.0],
        ortho_height: None,
    };
    one.show_viewpoint(viewpoint);
    one.show_selection(&[lamp]);
    let lock = |locked| {
        [Command::Lock {
            targets: vec![lamp],
            locked,
        }]
    };
    execute(&mut one, &lock(true));

    let watcher = server.invite("user-2", "viewer");
    let mut watch = || {
        let mut two = connect(&watcher, Tool::Editor);
        wait_until("the camera, the selection and the lock", || {
            while one.poll().or_else(|| two.poll()).is_some() {}
            let it = colleague(&two).filter(|_| *one.state() == LinkState::Online)?;
            (it.viewpoint == Some(viewpoint)
                && it.colleague.selection == [lamp]
                && two.replica().locked_by(lamp) == Some("user-1"))
            .then_some(())
        });
        two
    };
    drop(watch());
    server.restart();
    let mut two = watch();
    execute(&mut one, &lock(false));
    poll_until(&mut two, "the unlock", |it| {
        it.replica().locked().count() == 0
    });
}

#[test]
fn a_drag_and_its_release_get_through_while_a_200_mb_upload_fills_the_line() {
    let server = Server::start();
    let narrow = Conditions {
        bits_per_second: 8e6,
        ..Conditions::PERFECT
    };
    // Both share the one line, on which the upload would take over three minutes.
    let proxy = Proxy::start(&server.invite, narrow);
    let [mut dragger, mut uploader] = [(); 2].map(|()| connect(&proxy.invite, Tool::Editor));
    let (blobs, blob) = (uploader.blobs().clone(), texture(7072, 1));
    let upload = std::thread::spawn(move || blobs.upload(vec![blob], |_| {}));
    let folder = server.data().join("worlds/main/blobs");
    wait_until("the upload to be well under way", || {
        let mut files = std::fs::read_dir(&folder).ok()?.flatten();
        files.find(|it| it.metadata().is_ok_and(|it| it.len() > 1 << 20))
    });

    let lamp = named(&dragger, "Blue Point Light");
    dragger.grab(vec![lamp], false).expect("one entity");
    for x in [1.0, 2.0, 3.0] {
        dragger.drag(shifted(x));
        poll_until(&mut uploader, "the drag's motion", |it| {
            colleague(it).is_some_and(|it| it.delta == Some(shifted(x)))
        });
    }
    let revision = execute(&mut dragger, &[move_to(lamp, [3.0; 3])]).revision;
    poll_until(&mut uploader, "the release", |it| {
        it.replica().revision() == revision
    });
    assert!(!upload.is_finished());
}
