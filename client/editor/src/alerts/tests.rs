//! Roles, and what the user is told of edits that wait.

use egui::Key;
use egui_kittest::kittest::{NodeT, Queryable};
use jarvig_link::LinkOptions;
use jarvig_protocol::Command;
use jarvig_protocol::wire::{self, Tool};

use crate::features;
use crate::framework::{CTRL, Leaving};
use crate::testing::{ADMIN, COLLEAGUE, TestApp, TestServer, USER, move_to};

/// An editor with a durable queue, in which a delete waits for the server.
fn with_delete_offline() -> TestApp {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    app.elsewhere(|world| {
        world.go_offline();
    });
    app.key(Key::Delete);
    app
}

fn with_delete_held() -> TestApp {
    let mut app = with_delete_offline();
    app.elsewhere(|world| {
        world.checkpoint("Before");
        world.nudge(COLLEAGUE, "Move Torch", &[world.named("Torch")]);
        let (checkpoint, entities) = ("Before".into(), Vec::new());
        world.execute(
            COLLEAGUE,
            "",
            &[Command::Restore {
                checkpoint,
                entities,
            }],
        );
        world.go_online();
    });
    app
}

#[test]
fn a_reconnect_keeps_the_selection_and_the_camera() {
    let mut app = with_delete_offline();
    app.key(Key::F);
    let cameras = app.renderer().drawn.clone();
    app.elsewhere(|world| {
        world.go_online();
    });
    assert_eq!(app.selected(), [app.uuid("Lamp")]);
    assert_eq!(app.renderer().drawn, cameras);
}

#[test]
fn an_edit_that_waited_and_is_refused_stays_listed_until_dismissed() {
    let mut app = with_delete_offline();
    app.elsewhere(|world| {
        world.lock(world.named("Lamp"));
        world.go_online();
    });
    app.elsewhere(TestServer::serve);
    app.press(CTRL, Key::D);
    assert!(
        app.shows("1 waiting edit was refused")
            && app.shows("Delete Lamp: ")
            && app.shows("locked by user-2")
    );
    app.click("Dismiss");
    assert!(!app.shows("was refused"));
}

#[test]
fn recovered_edits_are_announced_and_the_refused_ones_listed() {
    let (mut world, queue) = (TestServer::new(), tempfile::tempdir().unwrap());
    let options = || LinkOptions::new(Tool::Editor).queue(Some(queue.path().into()));
    let mut earlier = world.open_editor(options());
    for name in ["Lamp", "Torch"] {
        earlier
            .request(
                &format!("Move {name}"),
                &[move_to(world.named(name), [2.0; 3])],
            )
            .unwrap();
    }
    drop(earlier);
    world.lock(world.named("Torch"));
    let mut app = TestApp::opening(world, features::registry(), options());
    app.finish_loading();
    assert!(app.shows("Recovered 2 edits") && app.shows("Pending"));
    (0..2).for_each(|_| app.elsewhere(TestServer::serve));
    assert!(app.shows("1 edit is now saved") && app.shows("Move Torch: "));
    assert!(!app.shows("Move Lamp:"));
}

#[test]
fn a_hold_shows_its_reason_and_its_edits_and_stops_editing_until_they_are_sent() {
    let mut app = with_delete_held();
    assert!(app.shows("Held because the whole world was restored"));
    app.ui.get_by_label("Delete Lamp");
    app.press(CTRL, Key::D);
    assert_eq!(app.requests().len(), 1);
    assert!(app.shows("Send or discard the held edits first"));

    app.click("Send");
    assert!(app.shows("Pending") && !app.shows("Held because"));
    app.press(CTRL, Key::D);
    assert_eq!(app.requests().len(), 2);
}

#[test]
fn discarding_is_no_error_and_the_next_undo_spares_the_edit_before() {
    let mut app = with_delete_held();
    app.click("Discard");
    assert!(app.shows("Saved") && !app.shows("refused"));
    assert_eq!(app.logged("Discarded: Delete Lamp"), 1);
    app.press(CTRL, Key::Z);
    assert_eq!(app.requests().len(), 1);
}

#[test]
fn a_rewound_server_is_said_so_and_its_history_read_afresh() {
    let mut app = TestApp::new();
    let backup = app.elsewhere(|world| {
        world.many_steps(COLLEAGUE, Tool::Editor, 1);
        let backup = world.back_up();
        world.many_steps(COLLEAGUE, Tool::Editor, 2);
        backup
    });
    assert!(app.shows("Step 5"));
    app.elsewhere(|world| world.restore(&backup));
    assert!(app.shows("gone back in time") && app.shows("after revision 3"));
    assert!(app.shows("Step 3") && !app.shows("Step 5"));
}

#[test]
fn quitting_waits_only_for_edits_that_would_be_lost() {
    let leaving_after = |change: fn(&mut TestApp)| {
        let mut app = with_delete_offline();
        change(&mut app);
        app.press(CTRL, Key::Q);
        app.editor().window.leaving
    };
    assert_eq!(leaving_after(|_| {}), Leaving::Now);
    let no_disk = leaving_after(|app| app.context().requests.queue_has_failed = true);
    let revoked = leaving_after(|app| {
        app.elsewhere(TestServer::go_online);
        app.elsewhere(revoke);
    });
    assert_eq!([no_disk, revoked], [Leaving::WhenSaved; 2]);
}

fn revoke(world: &mut TestServer) {
    world.execute(ADMIN, "", &[Command::Revoke { name: USER.into() }]);
}

fn assert_read_only(app: &mut TestApp) {
    app.elsewhere(|world| world.many_steps(COLLEAGUE, Tool::Editor, 1));
    app.click("Lamp, Light");
    for field in ["Name", "Intensity"] {
        assert!(app.field(field).accesskit_node().is_disabled(), "{field}");
    }
    app.key(Key::Delete);
    app.press(CTRL, Key::Z);
    assert!(app.requests().is_empty());
}

#[test]
fn a_viewer_is_told_so_and_can_read_but_not_edit() {
    assert!(!TestApp::new().shows("View only"));
    let mut app = TestApp::on(TestServer::with_role(wire::Role::Viewer));
    assert_read_only(&mut app);
    assert!(app.shows("View only") && app.shows("You are a viewer"));
    app.click("Step 3, user-2");
    assert!(!app.shows("Revert"));
    app.click("Checkpoints");
    assert!(app.field("Checkpoint name").accesskit_node().is_disabled());
}

#[test]
fn a_revoked_invite_is_said_so_and_ends_editing() {
    let mut app = TestApp::new();
    app.click("Lamp, Light");
    app.elsewhere(revoke);
    assert_read_only(&mut app);
    assert!(app.shows("revoked your invite") && !app.shows("Saved"));
}
