use jarvig_protocol::ErrorKind;
use jarvig_protocol::components::MeshRenderer;

use super::*;
use crate::editor::link::News;
use crate::editor::model::status::Connection;

const HOME: [f64; 3] = [-1.0, 0.5, -4.0];

/// A selected box of one metre.
fn with_box() -> (Desk, EntityUuid) {
    let mut desk = Desk::new();
    let block = desk.elsewhere(|it| it.add_block("Box", HOME, [1.0; 3]));
    desk.pick_all(&[block]);
    (desk, block)
}

/// A parent and its two children, all selected.
fn with_family() -> (Desk, [EntityUuid; 3]) {
    let (mut desk, parent) = with_box();
    let [a, b] = [1.0, 2.0].map(|y| {
        let (pose, mesh) = (
            Transform::at([0.0, y, 0.0]),
            MeshRenderer::default().to_data(),
        );
        desk.elsewhere(|it| it.add_under(Some(parent), "Child", pose, Some(mesh)))
    });
    desk.pick_all(&[a, parent, b]);
    (desk, [parent, a, b])
}

#[test]
fn a_drag_moves_a_parent_and_its_two_children_once_each_in_one_request() {
    let (mut desk, family) = with_family();
    desk.hold(X, PLAIN, 1.1);
    assert!(desk.shows("X 1 m") && desk.requests().is_empty());
    assert_eq!(
        desk.world().presented.grabbed,
        Some((vec![family[0]], false))
    );
    assert_eq!(desk.world().presented.delta.translation, [1.0, 0.0, 0.0]);
    desk.let_go(PointerButton::Primary);

    let heights = [0.5, 1.5, 2.5];
    assert_eq!(
        family.map(|it| desk.shown_at(it)),
        heights.map(|y| [0.0, y, -4.0])
    );
    assert_eq!(desk.requests(), [[move_to(family[0], [0.0, 0.5, -4.0])]]);
    assert_eq!(desk.world().presented.grabbed, None);
}

#[test]
fn alt_drags_one_copy_of_each_of_a_parent_and_its_two_children_and_selects_it() {
    let (mut desk, [parent, ..]) = with_family();
    desk.pull_handle(X, Modifiers::ALT, 2.0);
    let [Command::DuplicateTreeAs { pairs }, moved] = &desk.requests()[0][..] else {
        panic!("{:?}", desk.requests());
    };
    let &[(source, copy)] = &pairs[..] else {
        panic!("{pairs:?}");
    };
    assert_eq!((source, moved), (parent, &move_to(copy, [1.0, 0.5, -4.0])));
    let copies = desk.editor().stage.looks.copies.iter();
    let places: Vec<_> = copies.map(|it| it.1.translation.to_array()).collect();
    assert_eq!(places, [0.5, 1.5, 2.5].map(|y| [1.0, y, -4.0]));
    assert_eq!(desk.shown_at(parent), HOME);

    desk.elsewhere(|world| {
        let mut row = world.row(parent).clone();
        row.uuid = copy;
        let mut rows = OutlineDelta::default();
        rows.rows.push(row);
        world.announce(rows);
        world.accept();
    });
    assert_eq!(desk.selected(), [copy]);
    assert!(desk.editor().stage.looks.copies.is_empty());
}

#[test]
fn ones_own_drag_never_snaps_back() {
    let (mut desk, block) = with_box();
    let at = |x| [x, 0.5, -4.0];
    desk.elsewhere(|it| it.connection = Connection::Offline("no route".into()));
    desk.pull_handle(X, PLAIN, 1.0);
    desk.pull_handle(X, PLAIN, 0.5);
    assert_eq!(
        desk.requests(),
        [[move_to(block, at(0.0))], [move_to(block, at(0.5))]]
    );
    let steps: [&dyn Fn(&mut ScriptedWorld); 5] = [
        &ScriptedWorld::start_over,
        &|it| it.put(block, at(0.0), None),
        &ScriptedWorld::accept,
        &|it| it.put(block, at(0.5), None),
        &ScriptedWorld::accept,
    ];
    for step in steps {
        desk.elsewhere(step);
        assert_eq!(desk.shown_at(block), at(0.5));
    }
    desk.elsewhere(|it| it.put(block, HOME, None));
    assert_eq!(desk.shown_at(block), HOME);
}

#[test]
fn a_refused_move_goes_back_and_says_why() {
    let (mut desk, block) = with_box();
    desk.pull_handle(X, PLAIN, 1.0);
    desk.elsewhere(|it| it.answer(Err(ErrorKind::Busy.because("Box is held"))));
    assert!(desk.shown_at(block) == HOME && desk.shows("Box is held"));
}

#[test]
fn escape_a_refusal_or_a_deletion_ends_a_drag_and_nothing_is_sent() {
    let refusal = || News::DragRefused(ErrorKind::Busy.because("user-2 was first"));
    type Ending<'a> = &'a dyn Fn(&mut Desk, EntityUuid);
    let endings: [(Ending<'_>, usize); 3] = [
        (&|desk, _| desk.key(Key::Escape), 1),
        (
            &|desk, _| desk.elsewhere(|it| it.news.push_back(refusal())),
            1,
        ),
        (&|desk, block| desk.elsewhere(|it| it.remove(block)), 0),
    ];
    for (end, selected) in endings {
        let (mut desk, block) = with_box();
        let frame = desk.world().row(block).frame;
        let shown = |desk: &Desk| desk.world().snapshot.world_pose(frame).unwrap().translation;
        desk.hold(X, PLAIN, 1.0);
        assert_ne!(shown(&desk), HOME.into());
        end(&mut desk, block);
        assert_eq!(
            (shown(&desk), &desk.world().presented.grabbed),
            (HOME.into(), &None)
        );
        desk.let_go(PointerButton::Primary);
        assert_eq!(
            (desk.selected().len(), desk.requests().len()),
            (selected, 0)
        );
    }
}

#[test]
fn the_toolbar_sets_the_snap_and_ctrl_inverts_it() {
    let (mut desk, block) = with_box();
    desk.click("Grid step");
    desk.click("1 m");
    let moved = |desk: &mut Desk, modifiers| {
        let before = desk.shown_at(block)[0];
        desk.pull_handle(X, modifiers, 0.7);
        ((desk.shown_at(block)[0] - before) * 100.0).round()
    };
    assert_eq!(
        [PLAIN, Modifiers::COMMAND].map(|it| moved(&mut desk, it)),
        [100.0, 70.0]
    );
    desk.click("Snap");
    assert_eq!(
        [PLAIN, Modifiers::COMMAND].map(|it| moved(&mut desk, it)),
        [70.0, 100.0]
    );
}

#[test]
fn pulling_a_face_resizes_a_block_which_keeps_its_look_through_the_update() {
    let (mut desk, block) = with_box();
    desk.key(Key::R);
    desk.pull_handle(Handle::Face(0, true), PLAIN, 2.05);
    let (at, size) = ([0.0, 0.5, -4.0], [3.0, 1.0, 1.0]);
    let commands = [
        move_to(block, at),
        set_vector::<Block>(block, Block::SIZE, size),
    ];
    assert_eq!(desk.requests(), [commands]);
    let steps: [&dyn Fn(&mut ScriptedWorld); 3] = [
        &|_| {},
        &|it| it.put(block, at, Some(size)),
        &ScriptedWorld::accept,
    ];
    for step in steps {
        desk.elsewhere(step);
        let bounds = desk.editor().scene().bounds_of_trees(&[block]).unwrap();
        assert_eq!([bounds.min.x, bounds.max.x], [-1.5, 1.5]);
    }
}

#[test]
fn a_block_with_children_is_scaled_so_that_they_grow_with_it() {
    let (mut desk, [parent, ..]) = with_family();
    desk.key(Key::R);
    desk.press(Modifiers::ALT, Key::PageUp);
    let scale = set_vector::<Transform>(parent, Transform::SCALE, [1.0, 1.25, 1.0]);
    assert_eq!(desk.requests(), [[scale]]);
}

#[test]
fn a_folder_gets_a_transform_once() {
    let mut desk = Desk::new();
    let folder = desk.uuid("");
    desk.pick_all(&[folder]);
    desk.press(Modifiers::ALT, Key::ArrowRight);
    desk.press(Modifiers::ALT, Key::ArrowUp);
    let add = Command::AddComponent {
        target: folder,
        component: Transform::TYPE,
        fields: Transform::at([0.25, 0.0, 0.0]).to_fields(),
    };
    assert_eq!(
        desk.requests(),
        [[add], [move_to(folder, [0.25, 0.0, -0.25])]]
    );
}

#[test]
fn keys_turn_the_selection_about_its_last_entity() {
    let (mut desk, block) = with_box();
    let other = desk.elsewhere(|it| it.add_block("Wall", [1.0, 0.5, -4.0], [1.0; 3]));
    desk.pick_all(&[other, block]);
    desk.key(Key::E);
    (0..9).for_each(|_| desk.key(Key::CloseBracket));
    desk.press(Modifiers::ALT, Key::ArrowLeft);
    assert_eq!(
        [block, other].map(|it| desk.shown_at(it)),
        [HOME, [-1.0, 0.5, -6.0]]
    );
    assert_eq!(desk.world().labels, ["Rotate 2 entities"]);
}

#[test]
fn end_rests_the_selection_on_what_is_under_it_and_not_on_what_is_hidden() {
    let (mut desk, table) = with_box();
    // It overhangs, so its middle is over nothing.
    let vase = desk.elsewhere(|it| it.add_block("Vase", [-1.75, 7.0, -4.0], [1.0, 0.5, 1.0]));
    desk.pick_all(&[vase]);
    desk.key(Key::End);
    desk.key(Key::End);
    assert_eq!(desk.requests(), [[move_to(vase, [-1.75, 1.25, -4.0])]]);
    desk.on_stage(StageIntent::Hide(vec![table], true));
    desk.key(Key::End);
    assert_eq!(desk.shown_at(vase), [-1.75, 0.25, -4.0]);
}

#[test]
fn a_selected_stack_lands_as_a_stack() {
    let (mut desk, _) = with_box();
    let stack =
        [9.0, 4.0].map(|y| desk.elsewhere(|it| it.add_block("Crate", [5.0, y, 0.0], [1.0; 3])));
    desk.pick_all(&stack);
    desk.key(Key::End);
    assert_eq!(stack.map(|it| desk.shown_at(it)[1]), [1.5, 0.5]);
}

#[test]
fn a_locked_entity_has_no_gizmo_and_says_why() {
    let (mut desk, block) = with_box();
    assert!(desk.has_gizmo());
    desk.elsewhere(|it| it.lock(block, "user-2"));
    assert!(!desk.has_gizmo() && desk.shows("Box is locked by user-2"));
    desk.press(Modifiers::ALT, Key::ArrowLeft);
    assert!(desk.requests().is_empty());
}

#[test]
fn the_inspector_follows_a_drag_and_an_axis_typed_before_its_answer_builds_on_it() {
    let (mut desk, block) = with_box();
    desk.hold(X, PLAIN, 1.0);
    assert_eq!(desk.value("Position X"), "0");
    desk.let_go(PointerButton::Primary);
    desk.type_in("Position Y", "3");
    desk.key(Key::Enter);
    assert_eq!(desk.requests()[1], [move_to(block, [0.0, 3.0, -4.0])]);
}
