//! Roles, and what the user is told of edits that wait.

use egui_kittest::kittest::NodeT;
use jarvig_protocol::{ErrorKind, Outcome, wire};

use super::*;
use crate::editor::link::News;
use crate::editor::model::status::Connection;
use crate::editor::state::Leaving;

const CTRL: Modifiers = Modifiers::COMMAND;

/// An editor with a durable queue, in which a delete waits for the server.
fn with_delete_offline() -> Desk {
    let mut desk = Desk::new();
    desk.click("Lamp, Light");
    desk.elsewhere(|world| {
        world.is_durable = true;
        world.connection = Connection::Offline("timed out".into());
    });
    desk.key(Key::Delete);
    desk
}

fn with_delete_held() -> Desk {
    let mut desk = with_delete_offline();
    desk.elsewhere(|world| {
        (world.connection, world.hold) = (Connection::Online, Some("the world was restored"));
        world.news.push_back(News::Held);
    });
    desk
}

#[test]
fn a_reconnect_keeps_the_selection_and_the_camera() {
    let mut desk = with_delete_offline();
    desk.key(Key::F);
    let cameras = desk.screens().drawn.clone();
    desk.elsewhere(|world| {
        world.connection = Connection::Online;
        world.start_over();
        world.news.push_front(News::Connected);
    });
    assert_eq!(desk.selected(), [desk.uuid("Lamp")]);
    assert_eq!(desk.screens().drawn, cameras);
}

#[test]
fn an_edit_that_waited_and_is_refused_stays_listed_until_dismissed() {
    let mut desk = with_delete_offline();
    desk.elsewhere(|world| {
        world.connection = Connection::Online;
        world.answer(Err(ErrorKind::NotFound.because("it is gone")));
    });
    desk.press(CTRL, Key::D);
    assert!(desk.shows("1 waiting edit was refused") && desk.shows("Delete Lamp: It is gone"));
    desk.click("Dismiss");
    assert!(!desk.shows("was refused"));
}

#[test]
fn recovered_edits_are_announced_and_the_refused_ones_listed() {
    let mut desk = Desk::new();
    desk.elsewhere(|world| world.recover(&["Move Lamp", "Move Torch"]));
    assert!(desk.shows("Recovered 2 edits") && desk.shows("Pending"));
    desk.elsewhere(|world| {
        world.answer(Ok(Outcome::default()));
        world.answer(Err(ErrorKind::NotFound.because("it is gone")));
    });
    assert!(desk.shows("1 edit is now saved") && desk.shows("Move Torch: It is gone"));
    assert!(!desk.shows("Move Lamp:"));
}

#[test]
fn a_hold_shows_its_reason_and_its_edits_and_stops_editing_until_they_are_sent() {
    let mut desk = with_delete_held();
    assert!(desk.shows("Held because the world was restored"));
    desk.ui.get_by_label("Delete Lamp");
    desk.press(CTRL, Key::D);
    assert_eq!(desk.requests().len(), 1);
    assert!(desk.shows("Send or discard the held edits first"));

    desk.click("Send");
    assert!(desk.shows("Pending") && !desk.shows("Held because"));
    desk.press(CTRL, Key::D);
    assert_eq!(desk.requests().len(), 2);
}

#[test]
fn discarding_is_no_error_and_the_next_undo_spares_the_edit_before() {
    let mut desk = with_delete_held();
    desk.click("Discard");
    assert!(desk.shows("Saved") && !desk.shows("refused"));
    assert_eq!(desk.logged("Discarded: Delete Lamp"), 1);
    desk.press(CTRL, Key::Z);
    assert_eq!(desk.requests().len(), 1);
}

#[test]
fn a_rewound_server_is_said_so_and_its_history_read_afresh() {
    let mut desk = Desk::new();
    desk.elsewhere(|world| world.past.many("user-2", 3));
    assert!(desk.shows("Step 3"));
    desk.elsewhere(|world| {
        world.past.steps.truncate(1);
        world.news.push_back(News::Rewound { knew: 3, shared: 1 });
    });
    assert!(desk.shows("gone back in time") && desk.shows("after revision 1"));
    assert!(desk.shows("Step 1") && !desk.shows("Step 3"));
}

#[test]
fn quitting_waits_only_for_edits_that_would_be_lost() {
    let leaving_after = |change: fn(&mut ScriptedWorld)| {
        let mut desk = with_delete_offline();
        desk.elsewhere(change);
        desk.press(CTRL, Key::Q);
        desk.editor().leaving
    };
    assert_eq!(leaving_after(|_| {}), Leaving::Now);
    let no_disk = leaving_after(|world| world.is_durable = false);
    let revoked = leaving_after(|world| world.connection = Connection::Revoked);
    assert_eq!([no_disk, revoked], [Leaving::WhenSaved; 2]);
}

fn assert_read_only(desk: &mut Desk) {
    desk.elsewhere(|world| world.past.many("user-2", 1));
    desk.click("Lamp, Light");
    for field in ["Name", "Intensity"] {
        assert!(desk.field(field).accesskit_node().is_disabled(), "{field}");
    }
    desk.key(Key::Delete);
    desk.press(CTRL, Key::Z);
    assert!(desk.requests().is_empty());
}

#[test]
fn a_viewer_is_told_so_and_can_read_but_not_edit() {
    let mut desk = Desk::new();
    assert!(!desk.shows("View only"));
    desk.elsewhere(|world| world.user.role = wire::Role::Viewer);
    assert_read_only(&mut desk);
    assert!(desk.shows("View only") && desk.shows("You are a viewer"));
    desk.click("Step 1, user-2");
    assert!(!desk.shows("Revert"));
    desk.click("Checkpoints");
    assert!(desk.field("Checkpoint name").accesskit_node().is_disabled());
}

#[test]
fn a_revoked_invite_is_said_so_and_ends_editing() {
    let mut desk = Desk::new();
    desk.elsewhere(|world| world.connection = Connection::Revoked);
    assert_read_only(&mut desk);
    assert!(desk.shows("revoked your invite") && !desk.shows("Saved"));
}
