use jarvig_protocol::history::{Change, EntityChange};

use super::*;
use crate::editor::link::News;

/// Three steps by two users, and a checkpoint.
fn world_with_past() -> ScriptedWorld {
    let mut world = ScriptedWorld::new();
    let [lamp, torch] = ["Lamp", "Torch"].map(|name| world.named(name));
    world.past.step("user-1", "Move Lamp", &[lamp]);
    world.past.checkpoint("Before");
    world.past.step("user-2", "Move Torch", &[torch]);
    world.past.step("user-2", "Dim both", &[lamp, torch]);
    world
}

fn with_past() -> Desk {
    let mut desk = Desk::on(world_with_past());
    desk.ui.run();
    desk
}

impl Desk {
    /// The rows of the history panel, from the top.
    fn listed(&self) -> Vec<String> {
        use egui_kittest::kittest::NodeT;
        let rows = self.ui.query_all_by_role(Role::ListItem);
        rows.filter_map(|row| row.accesskit_node().label())
            .collect()
    }

    fn hover(&mut self, label: &str) {
        self.ui.get_by_label(label).hover();
        self.ui.run();
    }
}

#[test]
fn steps_are_listed_newest_first_as_they_are_made() {
    let mut desk = with_past();
    desk.elsewhere(|world| world.past.step("user-3", "Delete\nall", &[]));
    let expected = [
        "Delete\\nall, user-3",
        "Dim both, user-2",
        "Move Torch, user-2",
        "Move Lamp, user-1",
    ];
    assert_eq!(desk.listed(), expected);
}

#[test]
fn only_the_steps_in_sight_are_laid_out_and_the_wheel_reaches_the_first() {
    let mut desk = Desk::new();
    desk.elsewhere(|world| world.past.many("user-2", 350));
    desk.hover("Step 349, user-2");
    for _ in 0..4 {
        assert!(desk.listed().len() < 16 && !desk.shows("Step 1,"));
        desk.wheel(-200.0);
    }
    assert!(desk.shows("Step 1,"));
}

#[test]
fn a_click_selects_and_frames_what_is_left_of_a_step() {
    let mut desk = with_past();
    let [lamp, torch] = ["Lamp", "Torch"].map(|name| desk.uuid(name));
    let cameras = desk.screens().drawn.clone();
    desk.click("Dim both, user-2");
    assert_eq!(desk.selected(), [lamp, torch]);
    assert_ne!(desk.screens().drawn, cameras);

    desk.elsewhere(|world| world.remove(torch));
    desk.click("Move Torch, user-2");
    assert!(desk.selected().is_empty() && desk.shows("Nothing of that is in the world"));
    assert!(desk.requests().is_empty());
}

#[test]
fn any_step_can_be_reverted() {
    let mut desk = with_past();
    desk.hover("Move Torch, user-2");
    desk.click("Revert Move Torch");
    assert_eq!(desk.requests(), [[Command::Revert { revision: 2 }]]);
}

#[test]
fn the_entity_filter_follows_the_outliner_and_outlasts_a_delete() {
    let mut desk = with_past();
    desk.click("Lamp, Light");
    desk.click("Only selected");
    let of_lamp = ["Dim both, user-2", "Move Lamp, user-1"];
    assert_eq!(desk.listed(), of_lamp);
    desk.click("Dim both, user-2");
    assert_eq!(desk.listed(), of_lamp);

    desk.click("Torch, Light");
    desk.elsewhere(|world| world.remove(world.named("Torch")));
    assert_eq!(desk.listed(), ["Dim both, user-2", "Move Torch, user-2"]);
    desk.click("Only Torch");
    assert_eq!(desk.listed().len(), 3);
}

#[test]
fn steps_are_filtered_by_author() {
    let mut desk = with_past();
    desk.click("Filter by author");
    desk.click("user-2");
    assert_eq!(desk.listed(), ["Dim both, user-2", "Move Torch, user-2"]);
}

#[test]
fn a_checkpoint_is_made_by_name_and_listed_when_the_server_says_so() {
    let mut desk = with_past();
    desk.click("Checkpoints");
    desk.type_in("Checkpoint name", " Lit ");
    desk.press(Modifiers::COMMAND, Key::Y);
    desk.key(Key::Enter);
    let name = "Lit".into();
    assert_eq!(desk.requests(), [[Command::Checkpoint { name }]]);
    assert_eq!(desk.value("Checkpoint name"), "");
    desk.elsewhere(|world| {
        world.past.checkpoint("Lit");
        world.news.push_back(News::CheckpointsChanged);
    });
    assert!(desk.shows("Lit, user-2"));
}

fn restore(entities: &[EntityUuid]) -> [Command; 1] {
    [Command::Restore {
        checkpoint: "Before".into(),
        entities: entities.to_vec(),
    }]
}

#[test]
fn a_checkpoint_shows_what_differs_and_restores_the_selection_or_a_deleted_entity() {
    let mut desk = with_past();
    let (lamp, gone) = (desk.uuid("Lamp"), EntityUuid::random());
    let moved = Change::Changed(vec!["Transform.position".into()]);
    let changes = [(lamp, "Lamp", moved), (gone, "Bench", Change::Removed)];
    desk.elsewhere(|world| {
        world.past.difference.entity_count = 2;
        for (uuid, name, change) in changes {
            let name = name.into();
            (world.past.difference.entities).push(EntityChange { uuid, name, change });
        }
    });
    desk.click("Checkpoints");
    desk.click("Before, user-2");
    assert_eq!(desk.listed(), ["Lamp, Changed", "Bench, Deleted"]);

    desk.click("Restore selection");
    desk.click("Lamp, Changed");
    desk.click("Restore selection");
    desk.hover("Bench, Deleted");
    desk.click("Restore Bench");
    assert_eq!(desk.requests(), [restore(&[lamp]), restore(&[gone])]);
}

#[test]
fn the_world_is_restored_only_after_a_confirmation() {
    let mut desk = with_past();
    desk.click("Checkpoints");
    desk.click("Before, user-2");
    desk.click("Restore world…");
    desk.click("Cancel");
    desk.click("Restore world…");
    desk.key(Key::Escape);
    assert!(desk.requests().is_empty());
    desk.click("Restore world…");
    desk.click("Restore the world");
    assert_eq!(desk.requests(), [restore(&[])]);
}

#[test]
fn a_checkpoint_is_deleted_only_after_a_confirmation() {
    let mut desk = with_past();
    desk.click("Checkpoints");
    desk.click("Before, user-2");
    desk.click("Delete…");
    desk.click("Cancel");
    assert!(desk.requests().is_empty());
    desk.click("Delete…");
    desk.click("Delete the checkpoint");
    let name = "Before".into();
    assert_eq!(desk.requests(), [[Command::DeleteCheckpoint { name }]]);
}

fn joining(left_at: Option<u64>) -> Desk {
    let mut world = world_with_past();
    (world.standing.left_at, world.standing.revision) = (left_at, 3);
    world.news.push_front(News::Connected);
    let mut desk = Desk::on(world);
    desk.ui.run();
    desk
}

#[test]
fn joining_shows_what_others_did_since_the_user_left() {
    let mut desk = joining(Some(1));
    let expected = ["All by user-2", "Dim both, user-2", "Move Torch, user-2"];
    assert_eq!(desk.listed(), expected);
    desk.click("Move Torch, user-2");
    assert_eq!(desk.selected(), [desk.uuid("Torch")]);
    desk.click("All by user-2");
    assert_eq!(desk.selected().len(), 2);

    desk.click("Mark as seen");
    assert!(desk.ui.query_by_label("Since you left").is_none());
    assert_eq!(desk.listed().len(), 3);
}

#[test]
fn what_was_missed_while_offline_is_offered_but_not_opened() {
    let mut desk = joining(Some(3));
    desk.elsewhere(|world| {
        world.standing.revision = 4;
        world.news.push_back(News::Connected);
        world.past.step("user-3", "Paint", &[]);
        world.replica_revision = Some(3);
    });
    assert!(!desk.shows("All by"));
    desk.click("Since you left");
    assert_eq!(desk.listed(), ["All by user-3", "Paint, user-3"]);
}

#[test]
fn with_nothing_missed_joining_shows_the_plain_history() {
    for left_at in [None, Some(3)] {
        let desk = joining(left_at);
        assert!(!desk.shows("Since you left") && desk.shows("Move Lamp"));
    }
}
