use egui::{Key, Modifiers, PointerButton};
use jarvig_protocol::components::{Block, Described, MeshRenderer, Transform};
use jarvig_protocol::{Command, EntityUuid};
use jarvig_view::ViewId::Main;

use super::gizmo::Handle;
use crate::framework::PLAIN;
use crate::testing::{TestApp, TestServer, X, move_to, set_vector};
use crate::viewport;

const HOME: [f64; 3] = [-1.0, 0.5, -4.0];

/// A selected box of one metre.
fn with_box() -> (TestApp, EntityUuid) {
    let mut app = TestApp::new();
    let block = app.elsewhere(|it| it.add_block("Box", HOME, [1.0; 3]));
    app.pick_all(&[block]);
    (app, block)
}

/// A parent and its two children, all selected.
fn with_family() -> (TestApp, [EntityUuid; 3]) {
    let (mut app, parent) = with_box();
    let [a, b] = [1.0, 2.0].map(|y| {
        let (pose, mesh) = (
            Transform::at([0.0, y, 0.0]),
            MeshRenderer::default().to_data(),
        );
        app.elsewhere(|it| it.add_under(Some(parent), "Child", pose, Some(mesh)))
    });
    app.pick_all(&[a, parent, b]);
    (app, [parent, a, b])
}

#[test]
fn a_drag_moves_a_parent_and_its_two_children_once_each_in_one_request() {
    let (mut app, family) = with_family();
    app.server().colleague();
    app.hold(X, PLAIN, 1.1);
    assert!(app.shows("X 1 m") && app.requests().is_empty());
    let seen = app.server().editor_as_seen();
    let grabbed = seen.colleague.drag.map(|drag| (drag.entities, drag.copies));
    assert_eq!(grabbed, Some((vec![family[0]], false)));
    assert_eq!(seen.delta.unwrap().translation, [1.0, 0.0, 0.0]);
    app.let_go(PointerButton::Primary);

    let heights = [0.5, 1.5, 2.5];
    assert_eq!(
        family.map(|it| app.shown_at(it)),
        heights.map(|y| [0.0, y, -4.0])
    );
    assert_eq!(app.requests(), [[move_to(family[0], [0.0, 0.5, -4.0])]]);
    assert_eq!(app.server().editor_as_seen().colleague.drag, None);
}

#[test]
fn alt_drags_one_copy_of_each_of_a_parent_and_its_two_children_and_selects_it() {
    let (mut app, [parent, ..]) = with_family();
    app.pull_handle(X, Modifiers::ALT, 2.0);
    let [Command::DuplicateTreeAs { pairs }, moved] = &app.requests()[0][..] else {
        panic!("{:?}", app.requests());
    };
    let &[(source, copy)] = &pairs[..] else {
        panic!("{pairs:?}");
    };
    assert_eq!((source, moved), (parent, &move_to(copy, [1.0, 0.5, -4.0])));
    let copies = app
        .editor()
        .snapshot()
        .instances()
        .filter(|it| it.record.entity == copy);
    let places: Vec<_> = copies.map(|it| it.world.translation.to_array()).collect();
    assert_eq!(places, [0.5, 1.5, 2.5].map(|y| [1.0, y, -4.0]));
    assert_eq!(app.shown_at(parent), HOME);

    app.elsewhere(TestServer::serve);
    assert_eq!(app.selected(), [copy]);
    assert!(app.editor().views.extras.copies.is_empty());
}

#[test]
fn ones_own_drag_never_snaps_back() {
    let (mut app, block) = with_box();
    let at = |x| [x, 0.5, -4.0];
    app.elsewhere(|it| it.go_offline());
    app.pull_handle(X, PLAIN, 1.0);
    app.pull_handle(X, PLAIN, 0.5);
    assert_eq!(
        app.requests(),
        [[move_to(block, at(0.0))], [move_to(block, at(0.5))]]
    );
    let stays = |app: &TestApp| assert_eq!(app.shown_at(block), at(0.5));
    app.elsewhere(TestServer::go_online);
    stays(&app);
    (0..2).for_each(|_| app.serve_slowly(stays));
    app.elsewhere(|it| it.put(block, HOME));
    assert_eq!(app.shown_at(block), HOME);
}

#[test]
fn a_refused_move_goes_back_and_says_why() {
    let (mut app, block) = with_box();
    app.pull_handle(X, PLAIN, 1.0);
    app.refuse_by_locking("Box");
    assert!(app.shown_at(block) == HOME && app.refusal_rect().is_positive());
}

#[test]
fn escape_a_refusal_or_a_deletion_ends_a_drag_and_nothing_is_sent() {
    /// What a colleague has done that the editor has yet to hear of, and what the user then does.
    type Ending = (fn(&mut TestServer, EntityUuid), fn(&mut TestApp), usize);
    let hear = |app: &mut TestApp| app.elsewhere(|world| world.is_lagging = false);
    let endings: [Ending; 3] = [
        (|_, _| {}, |app| app.key(Key::Escape), 1),
        (
            |world, block| world.colleague_drags(&[block], false, 0.0),
            hear,
            1,
        ),
        (TestServer::remove, hear, 0),
    ];
    for (unheard, end, selected) in endings {
        let (mut app, block) = with_box();
        app.server().is_lagging = true;
        app.elsewhere(|world| unheard(world, block));
        let frame = app.editor().world.hierarchy.info(block).unwrap().frame;
        let shown = |app: &TestApp| {
            app.editor()
                .snapshot()
                .world_pose(frame)
                .map(|pose| pose.translation)
        };
        app.hold(X, PLAIN, 1.0);
        assert_ne!(shown(&app), Some(HOME.into()));
        end(&mut app);
        assert_eq!(shown(&app), (selected > 0).then(|| HOME.into()));
        assert_eq!(app.server().editor_as_seen().colleague.drag, None);
        app.let_go(PointerButton::Primary);
        assert_eq!((app.selected().len(), app.requests().len()), (selected, 0));
    }
}

#[test]
fn the_toolbar_sets_the_snap_and_ctrl_inverts_it() {
    let (mut app, block) = with_box();
    app.click("Grid step");
    app.click("1 m");
    let moved = |app: &mut TestApp, modifiers| {
        let before = app.shown_at(block)[0];
        app.pull_handle(X, modifiers, 0.7);
        ((app.shown_at(block)[0] - before) * 100.0).round()
    };
    assert_eq!(
        [PLAIN, Modifiers::COMMAND].map(|it| moved(&mut app, it)),
        [50.0, 70.0]
    );
    app.click("Snap");
    assert_eq!(
        [PLAIN, Modifiers::COMMAND].map(|it| moved(&mut app, it)),
        [70.0, 60.0]
    );
}

#[test]
fn pulling_a_face_resizes_a_block_which_keeps_its_look_through_the_update() {
    let (mut app, block) = with_box();
    app.key(Key::R);
    app.pull_handle(Handle::Face(0, true), PLAIN, 2.05);
    let (at, size) = ([0.0, 0.5, -4.0], [3.0, 1.0, 1.0]);
    let commands = [
        move_to(block, at),
        set_vector::<Block>(block, Block::SIZE, size),
    ];
    assert_eq!(app.requests(), [commands]);
    let keeps_its_look = |app: &TestApp| {
        let bounds = app.editor().scene().bounds_of_trees(&[block]).unwrap();
        assert_eq!([bounds.min.x, bounds.max.x], [-1.5, 1.5]);
    };
    keeps_its_look(&app);
    app.serve_slowly(keeps_its_look);
}

#[test]
fn a_block_with_children_is_resized_and_they_stay_as_they_are() {
    let (mut app, [parent, child, _]) = with_family();
    let bounds = |app: &TestApp| app.editor().scene().bounds_of_trees(&[child]).unwrap();
    let before = bounds(&app);
    let stays = |app: &TestApp| {
        let now = bounds(app);
        assert!(
            now.min.abs_diff_eq(before.min, 1e-9) && now.max.abs_diff_eq(before.max, 1e-9),
            "{now:?}"
        );
    };
    app.key(Key::R);
    app.hold(Handle::Face(0, true), PLAIN, 2.0);
    stays(&app);
    app.let_go(PointerButton::Primary);
    stays(&app);
    let size = set_vector::<Block>(parent, Block::SIZE, [3.0, 1.0, 1.0]);
    assert!(app.requests().len() == 1 && app.requests()[0].contains(&size));
    app.serve_slowly(stays);
}

#[test]
fn a_move_puts_a_pivot_or_a_blocks_face_on_a_grid_that_was_typed() {
    let (mut app, block) = with_box();
    app.click("Grid step");
    app.type_in("Other step", "1.2");
    app.key(Key::Enter);
    app.pull_handle(X, PLAIN, 1.4);
    assert_eq!(app.shown_at(block)[0], 0.5);

    let (pose, mesh) = (Transform::at(HOME), MeshRenderer::default().to_data());
    let mesh = app.elsewhere(|it| it.add_under(None, "Mesh", pose, Some(mesh)));
    app.pick_all(&[mesh]);
    app.pull_handle(X, PLAIN, 2.0);
    assert_eq!(app.shown_at(mesh)[0], 1.2);
}

fn drag_between(app: &mut TestApp, points: [[f64; 3]; 2]) {
    let way = points.map(|point| app.place_of(Main, point));
    app.sweep(PointerButton::Primary, PLAIN, way);
}

#[test]
fn a_vertex_is_dragged_onto_a_vertex_and_a_held_key_ends_that_with_it() {
    let (mut app, block) = with_box();
    app.elsewhere(|it| it.add_block("Other", [2.13, 0.57, -4.0], [1.0; 3]));
    app.look_from([0.0, 3.0, 1.0], [0.0, 0.5, -4.0]);
    app.ui.key_down(Key::V);
    app.ui.run();
    drag_between(&mut app, [[-0.55, 0.95, -3.5], [1.68, 1.0, -3.5]]);
    assert_eq!(app.shown_at(block), [1.13, 0.57, -4.0]);
    app.let_go(PointerButton::Primary);
    app.ui.key_up(Key::V);
    app.ui.run();
    assert_eq!(app.requests(), [[move_to(block, [1.13, 0.57, -4.0])]]);
    assert!(!app.shows("onto another vertex"));
    app.key(Key::V);
    assert!(app.shows("onto another vertex"));
}

#[test]
fn another_key_for_vertex_snapping_can_be_held_too_and_the_caption_names_it() {
    let (mut app, _) = with_box();
    let key = egui::KeyboardShortcut::new(PLAIN, Key::F9);
    (super::actions::VERTICES.binding()).set_keys(&mut app.context().preferences, &[key]);
    app.look_from([0.0, 3.0, 1.0], [0.0, 0.5, -4.0]);
    app.ui.key_down(Key::F9);
    app.ui.run();
    assert!(app.shows("F9 or Esc ends"));
    drag_between(&mut app, [[-0.55, 0.95, -3.5], [1.68, 1.0, -3.5]]);
    app.let_go(PointerButton::Primary);
    app.ui.key_up(Key::F9);
    app.ui.run();
    assert!(!app.shows("onto another vertex"));
}

#[test]
fn the_middle_slides_the_selection_onto_a_wall_and_turns_it_if_asked() {
    let (mut app, block) = with_box();
    app.elsewhere(|it| it.add_block("Side", [2.6, 2.0, -4.0], [1.0, 4.0, 6.0]));
    app.look_from([-5.0, 3.0, 0.0], [0.0, 1.0, -4.0]);
    app.press(Modifiers::SHIFT, Key::R);
    drag_between(&mut app, [HOME, [2.1, 2.05, -4.55]]);
    app.let_go(PointerButton::Primary);
    assert_eq!(app.shown_at(block), [1.6, 2.0, -4.5]);
    let front = app.editor().scene().frame(Some(block)).matrix3.z_axis;
    assert!(front.abs_diff_eq(glam::DVec3::NEG_X, 1e-9) && app.requests().len() == 1);
}

#[test]
fn a_folder_gets_a_transform_once() {
    let mut app = TestApp::new();
    let folder = app.uuid("");
    app.pick_all(&[folder]);
    app.press(Modifiers::ALT, Key::ArrowRight);
    app.press(Modifiers::ALT, Key::ArrowUp);
    let add = Command::AddComponent {
        target: folder,
        component: Transform::TYPE,
        fields: Transform::at([0.25, 0.0, 0.0]).to_fields(),
    };
    assert_eq!(
        app.requests(),
        [[add], [move_to(folder, [0.25, 0.0, -0.25])]]
    );
}

#[test]
fn keys_turn_the_selection_about_its_last_entity() {
    let (mut app, block) = with_box();
    let other = app.elsewhere(|it| it.add_block("Wall", [1.0, 0.5, -4.0], [1.0; 3]));
    app.pick_all(&[other, block]);
    app.key(Key::E);
    (0..9).for_each(|_| app.key(Key::CloseBracket));
    app.press(Modifiers::ALT, Key::ArrowLeft);
    assert_eq!(
        [block, other].map(|it| app.shown_at(it)),
        [HOME, [-1.0, 0.5, -6.0]]
    );
    assert_eq!(app.request_labels(), ["Rotate 2 entities"]);
}

#[test]
fn end_rests_the_selection_on_what_is_under_it_and_not_on_what_is_hidden() {
    let (mut app, table) = with_box();
    // It overhangs, so its middle is over nothing.
    let vase = app.elsewhere(|it| it.add_block("Vase", [-1.75, 7.0, -4.0], [1.0, 0.5, 1.0]));
    app.pick_all(&[vase]);
    app.key(Key::End);
    app.key(Key::End);
    assert_eq!(app.requests(), [[move_to(vase, [-1.75, 1.25, -4.0])]]);
    app.intend(viewport::hide(vec![table], true));
    app.key(Key::End);
    assert_eq!(app.shown_at(vase), [-1.75, 0.25, -4.0]);
}

#[test]
fn a_selected_stack_lands_as_a_stack() {
    let (mut app, _) = with_box();
    let stack =
        [9.0, 4.0].map(|y| app.elsewhere(|it| it.add_block("Crate", [5.0, y, 0.0], [1.0; 3])));
    app.pick_all(&stack);
    app.key(Key::End);
    assert_eq!(stack.map(|it| app.shown_at(it)[1]), [1.5, 0.5]);
}

#[test]
fn a_locked_entity_has_no_gizmo_and_says_why() {
    let (mut app, block) = with_box();
    assert!(app.has_gizmo());
    app.elsewhere(|it| it.lock(block));
    assert!(!app.has_gizmo() && app.shows("Box is locked by user-2"));
    app.press(Modifiers::ALT, Key::ArrowLeft);
    assert!(app.requests().is_empty());
}

#[test]
fn the_inspector_follows_a_drag_and_an_axis_typed_before_its_answer_builds_on_it() {
    let (mut app, block) = with_box();
    app.hold(X, PLAIN, 1.0);
    assert_eq!(app.value("Position X"), "0");
    app.let_go(PointerButton::Primary);
    app.type_in("Position Y", "3");
    app.key(Key::Enter);
    assert_eq!(app.requests()[1], [move_to(block, [0.0, 3.0, -4.0])]);
}
