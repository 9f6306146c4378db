use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::{NodeT, Queryable};
use jarvig_link::LinkOptions;
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Command, EntityUuid};

use crate::testing::{COLLEAGUE, TestApp, TestServer, USER, move_to};

/// After the steps that made and built it, three by two users, and a checkpoint.
fn world_with_past() -> TestServer {
    world_left_at(None)
}

/// The same, which the user's editor was last in after this many of the three.
fn world_left_at(left_at: Option<u64>) -> TestServer {
    let mut world = TestServer::new();
    let visit = |world: &mut TestServer, steps| {
        if left_at == Some(steps) {
            let mut link = world.open_editor(LinkOptions::new(Tool::Editor));
            while world.step() {
                while link.poll().is_some() {}
            }
        }
    };
    let [lamp, torch] = ["Lamp", "Torch"].map(|name| world.named(name));
    world.step();
    world
        .link(USER, Tool::Script, false)
        .request("Move Lamp", &[move_to(lamp, [2.0; 3])])
        .unwrap();
    visit(&mut world, 1);
    world.checkpoint("Before");
    world.nudge("user-2", "Move Torch", &[torch]);
    world.nudge("user-2", "Dim both", &[lamp, torch]);
    visit(&mut world, 3);
    world
}

fn with_past() -> TestApp {
    let mut app = TestApp::on(world_with_past());
    app.ui.run();
    app
}

impl TestApp {
    /// The rows of the history panel from the top, but for those that set the world up.
    fn listed(&self) -> Vec<String> {
        let rows = self.ui.query_all_by_role(Role::ListItem);
        let rows = rows.filter_map(|row| row.accesskit_node().label());
        rows.filter(|row| !row.starts_with("Build") && !row.starts_with("Create"))
            .collect()
    }
}

#[test]
fn steps_are_listed_newest_first_as_they_are_made() {
    let mut app = with_past();
    app.elsewhere(|world| world.nudge("user-3", "Delete\nall", &[world.named("Spot")]));
    let expected = [
        "Delete\\nall, user-3",
        "Dim both, user-2",
        "Move Torch, user-2",
        "Move Lamp, user-1",
    ];
    assert_eq!(app.listed(), expected);
}

#[test]
fn only_the_steps_in_sight_are_laid_out_and_the_wheel_reaches_the_first() {
    let mut app = TestApp::new();
    app.elsewhere(|world| world.many_steps(COLLEAGUE, Tool::Editor, 350));
    app.hover_over("Step 351, user-2");
    for _ in 0..4 {
        assert!(app.listed().len() < 16 && !app.shows("Step 3,"));
        app.wheel(-200.0);
    }
    assert!(app.shows("Step 3,"));
}

#[test]
fn a_click_selects_and_frames_what_is_left_of_a_step() {
    let mut app = with_past();
    let [lamp, torch] = ["Lamp", "Torch"].map(|name| app.uuid(name));
    let cameras = app.renderer().drawn.clone();
    app.click("Dim both, user-2");
    assert_eq!(app.selected(), [lamp, torch]);
    assert_ne!(app.renderer().drawn, cameras);

    app.elsewhere(|world| world.remove(torch));
    app.click("Move Torch, user-2");
    assert!(app.selected().is_empty() && app.shows("Nothing of that is in the world"));
    assert!(app.requests().is_empty());
}

#[test]
fn any_step_can_be_reverted() {
    let mut app = with_past();
    app.hover_over("Move Torch, user-2");
    app.click("Revert Move Torch");
    assert_eq!(app.requests(), [[Command::Revert { revision: 4 }]]);
}

#[test]
fn the_entity_filter_follows_the_outliner_and_outlasts_a_delete() {
    let mut app = with_past();
    app.click("Lamp, Light");
    app.click("Only selected");
    let of_lamp = ["Dim both, user-2", "Move Lamp, user-1"];
    assert_eq!(app.listed(), of_lamp);
    app.click("Dim both, user-2");
    assert_eq!(app.listed(), of_lamp);

    app.click("Torch, Light");
    app.elsewhere(|world| world.remove(world.named("Torch")));
    assert_eq!(app.listed(), ["Dim both, user-2", "Move Torch, user-2"]);
    app.click("Only Torch");
    assert_eq!(app.listed().len(), 3);
}

#[test]
fn steps_are_filtered_by_author() {
    let mut app = with_past();
    app.click("Filter by author");
    app.click("user-2");
    assert_eq!(app.listed(), ["Dim both, user-2", "Move Torch, user-2"]);
}

#[test]
fn a_checkpoint_is_made_by_name_and_listed_when_the_server_says_so() {
    let mut app = with_past();
    app.click("Checkpoints");
    app.type_in("Checkpoint name", " Lit ");
    app.press(Modifiers::COMMAND, Key::Y);
    app.key(Key::Enter);
    let name = "Lit".into();
    assert_eq!(app.requests(), [[Command::Checkpoint { name }]]);
    assert_eq!(app.value("Checkpoint name"), "");
    assert!(!app.shows("Lit, user-1"));
    app.elsewhere(TestServer::serve);
    assert!(app.shows("Lit, user-1"));
}

fn restore(entities: &[EntityUuid]) -> [Command; 1] {
    [Command::Restore {
        checkpoint: "Before".into(),
        entities: entities.to_vec(),
    }]
}

#[test]
fn a_checkpoint_shows_what_differs_and_restores_the_selection_or_a_deleted_entity() {
    let mut app = with_past();
    let [lamp, gone] = ["Lamp", "Torch"].map(|name| app.uuid(name));
    app.elsewhere(|world| world.remove(gone));
    app.click("Checkpoints");
    app.click("Before, user-2");
    assert_eq!(app.listed(), ["Lamp, Changed", "Torch, Deleted"]);

    app.click("Restore selection");
    app.click("Lamp, Changed");
    app.click("Restore selection");
    app.hover_over("Torch, Deleted");
    app.click("Restore Torch");
    assert_eq!(app.requests(), [restore(&[lamp]), restore(&[gone])]);
}

#[test]
fn the_world_is_restored_only_after_a_confirmation() {
    let mut app = with_past();
    app.click("Checkpoints");
    app.click("Before, user-2");
    app.click("Restore world…");
    app.click("Cancel");
    app.click("Restore world…");
    app.key(Key::Escape);
    assert!(app.requests().is_empty());
    app.click("Restore world…");
    app.click("Restore the world");
    assert_eq!(app.requests(), [restore(&[])]);
}

#[test]
fn a_checkpoint_is_deleted_only_after_a_confirmation() {
    let mut app = with_past();
    app.click("Checkpoints");
    app.click("Before, user-2");
    app.click("Delete…");
    app.click("Cancel");
    assert!(app.requests().is_empty());
    app.click("Delete…");
    app.click("Delete the checkpoint");
    let name = "Before".into();
    assert_eq!(app.requests(), [[Command::DeleteCheckpoint { name }]]);
}

fn joining(left_at: Option<u64>) -> TestApp {
    TestApp::on(world_left_at(left_at))
}

#[test]
fn joining_shows_what_others_did_since_the_user_left() {
    let mut app = joining(Some(1));
    let expected = ["All by user-2", "Dim both, user-2", "Move Torch, user-2"];
    assert_eq!(app.listed(), expected);
    app.click("Move Torch, user-2");
    assert_eq!(app.selected(), [app.uuid("Torch")]);
    app.click("All by user-2");
    assert_eq!(app.selected().len(), 2);

    app.click("Mark as seen");
    assert!(app.ui.query_by_label("Since you left").is_none());
    assert_eq!(app.listed().len(), 3);
}

#[test]
fn what_was_missed_while_offline_is_offered_but_not_opened() {
    let mut app = joining(Some(3));
    app.elsewhere(|world| {
        world.go_offline();
        world.nudge("user-3", "Paint", &[world.named("Spot")]);
        world.go_online();
    });
    assert!(!app.shows("All by"));
    app.click("Since you left");
    assert_eq!(app.listed(), ["All by user-3", "Paint, user-3"]);
}

#[test]
fn with_nothing_missed_joining_shows_the_plain_history() {
    for left_at in [None, Some(3)] {
        let app = joining(left_at);
        assert!(!app.shows("Since you left") && app.shows("Move Lamp"));
    }
}
