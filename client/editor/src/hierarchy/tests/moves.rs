use jarvig_protocol::{Class, Command};

use super::*;
use crate::hierarchy::moves::DropTarget;
use crate::selection::SelectionService;

/// Each command as target, parent and next sibling, where 0 is none.
fn moves(selected: &[u64], drop_target: DropTarget) -> Option<Vec<[u64; 3]>> {
    let settings = EntityOutlineInfo {
        class: Some(Class::World),
        ..row(7, 0)
    };
    let rows = [(1, 0), (2, 1), (3, 1), (4, 1), (5, 0), (6, 5)];
    let model = model(rows.map(|it| row(it.0, it.1)).into_iter().chain([settings]));
    let mut selection = SelectionService::default();
    selection.replace(selected.iter().copied().map(uuid));
    let number = |it: Option<_>| (1..8).find(|n| Some(uuid(*n)) == it).unwrap_or(0);
    let numbers = |command| match command {
        Command::Reparent {
            target,
            parent,
            before,
        } => [Some(target), parent, before].map(number),
        other => panic!("{other:?}"),
    };
    let commands = model.moves(drop_target, &selection)?;
    Some(commands.into_iter().map(numbers).collect())
}

#[test]
fn only_the_topmost_rows_move_and_they_keep_their_order() {
    let moved = moves(&[6, 5, 4], DropTarget::Before(uuid(2)));
    assert_eq!(moved.unwrap(), [[4, 1, 2], [5, 1, 2]]);
    let moved = moves(&[2], DropTarget::Inside(None));
    assert_eq!(moved.unwrap(), [[2, 0, 0]]);
}

#[test]
fn a_row_that_moves_too_is_no_landmark() {
    let moved = moves(&[3, 6], DropTarget::After(uuid(2)));
    assert_eq!(moved.unwrap(), [[3, 1, 4], [6, 1, 4]]);
}

#[test]
fn an_older_row_becomes_last_by_changing_places() {
    assert_eq!(
        moves(&[6], DropTarget::After(uuid(4))).unwrap(),
        [[6, 1, 0]]
    );
    let moved = moves(&[2], DropTarget::After(uuid(4)));
    assert_eq!(moved.unwrap(), [[2, 1, 4], [4, 1, 2]]);
    assert_eq!(
        moves(&[1], DropTarget::After(uuid(7))).unwrap(),
        [[1, 0, 7]]
    );
}

#[test]
fn nothing_lands_under_itself_or_under_world_settings() {
    assert_eq!(moves(&[1], DropTarget::Inside(Some(uuid(1)))), None);
    assert_eq!(moves(&[1], DropTarget::Before(uuid(3))), None);
    assert_eq!(moves(&[1], DropTarget::Inside(Some(uuid(7)))), None);
}
