use jarvig_protocol::presence::{Drag, DragDelta, Viewpoint};

use super::*;
use crate::editor::link::News;

const CRATE: [f64; 3] = [0.0, -1.0, -2.0];

impl ScriptedWorld {
    fn colleague_drags(&mut self, entities: &[EntityUuid], copies: bool, x: f64) {
        let (colleague, _, delta) = &mut self.colleagues[0];
        colleague.drag = (!entities.is_empty()).then(|| Drag {
            number: 1,
            entities: entities.to_vec(),
            copies,
        });
        *delta = Some(DragDelta {
            translation: [x, 0.0, 0.0],
            ..DragDelta::default()
        });
        self.news.push_back(News::Presence);
    }

    fn colleague_stands(&mut self, position: [f64; 3]) {
        self.colleagues[0].1 = Some(Viewpoint {
            position,
            rotation: [0.0, 0.0, 0.0, 1.0],
            ortho_height: None,
        });
        self.news.push_back(News::Presence);
    }
}

fn in_company() -> (Desk, EntityUuid) {
    let mut desk = Desk::new();
    let mesh = desk.uuid("Crate");
    desk.elsewhere(|it| it.greet("user-2", &[mesh]));
    (desk, mesh)
}

fn names_in_view(desk: &Desk) -> usize {
    (desk.ui.query_all_by_role_and_label(Role::Note, "user-2")).count()
}

#[test]
fn a_colleagues_drag_shows_with_their_name_and_moves_once_through_its_update() {
    let (mut desk, mesh) = in_company();
    assert_eq!(names_in_view(&desk), 0);
    let moved = [1.0, -1.0, -2.0];
    let steps: [&dyn Fn(&mut ScriptedWorld); 4] = [
        &|it| it.colleague_drags(&[mesh], false, 1.0),
        &ScriptedWorld::start_over,
        &|it| it.put(mesh, moved, None),
        &|it| it.colleague_drags(&[mesh], false, 1.0),
    ];
    for step in steps {
        desk.elsewhere(step);
        assert_eq!((desk.shown_at(mesh), names_in_view(&desk)), (moved, 1));
    }
    desk.elsewhere(|it| it.colleague_drags(&[], false, 0.0));
    assert_eq!((desk.shown_at(mesh), names_in_view(&desk)), (moved, 0));
}

#[test]
fn a_colleagues_drag_disturbs_neither_rows_nor_scroll_nor_typed_text() {
    let (mut desk, mesh) = in_company();
    desk.elsewhere(|it| [(); 80].map(|()| it.add("Filler", [0.0; 3], None)));
    desk.pick_all(&[mesh]);
    desk.ui.state_mut().0.outliner.scroll_by(7.0);
    desk.type_in("Name", "Half typ");
    let state = |desk: &Desk| {
        let (outliner, camera) = (&desk.editor().outliner, *desk.editor().stage.camera(Main));
        let rows = (
            outliner.version(),
            outliner.scroll(),
            desk.selected().to_vec(),
        );
        (
            rows,
            camera,
            desk.value("Name"),
            desk.field("Name").is_focused(),
        )
    };
    let before = state(&desk);
    assert!(before.0.1 > 0.0 && before.2 == "Half typ" && before.3);
    let steps: [&dyn Fn(&mut ScriptedWorld); 4] = [
        &|it| it.colleague_drags(&[mesh], false, 0.5),
        &|it| it.colleague_drags(&[mesh], false, 1.0),
        &|it| it.put(mesh, [1.0, -1.0, -2.0], None),
        &|it| it.colleague_drags(&[], false, 0.0),
    ];
    for step in steps {
        desk.elsewhere(step);
        assert_eq!(state(&desk), before);
    }
    assert!(desk.requests().is_empty());
}

#[test]
fn what_a_colleague_holds_has_no_gizmo_nor_has_its_parent_or_child_until_they_are_gone() {
    let (mut desk, top) = in_company();
    let middle = desk.elsewhere(|it| it.add_under(Some(top), "Lid", Transform::default(), None));
    let low = desk.elsewhere(|it| it.add_under(Some(middle), "Pin", Transform::default(), None));
    desk.elsewhere(|it| it.colleague_drags(&[middle], false, 0.5));
    for entity in [top, low, middle] {
        desk.pick_all(&[entity]);
        assert!(!desk.has_gizmo() && desk.shows("user-2 is dragging Lid"));
    }
    desk.elsewhere(|world| {
        world.colleagues.clear();
        world.news.push_back(News::Presence);
    });
    assert!(desk.has_gizmo() && desk.shown_at(middle) == CRATE);
}

#[test]
fn a_colleagues_copies_show_and_keep_nobody_out() {
    let (mut desk, mesh) = in_company();
    desk.pick_all(&[mesh]);
    desk.elsewhere(|it| it.colleague_drags(&[mesh], true, 2.0));
    let looks = &desk.editor().stage.looks;
    assert_eq!(looks.copies[0].1.translation.x, 2.0);
    assert!(desk.has_gizmo() && desk.shown_at(mesh) == CRATE);
}

#[test]
fn each_sees_the_others_selection_and_camera() {
    let (mut desk, mesh) = in_company();
    desk.elsewhere(|it| it.colleague_stands([0.0, 1.0, -6.0]));
    assert_eq!(names_in_view(&desk), 1);
    let instance = desk.editor().scene().instance(mesh).unwrap().id;
    let outlines = [(Some("user-2".to_owned()), vec![instance]), (None, vec![])];
    assert_eq!(desk.editor().stage.looks.outlines, outlines);

    desk.pick_all(&[desk.uuid("Lamp")]);
    desk.key(Key::F);
    let position = desk.screens().drawn[&Main].position.to_array();
    assert_eq!(desk.world().presented.selection, desk.selected());
    assert_eq!(desk.world().presented.viewpoint.unwrap().position, position);
}

#[test]
fn go_to_jumps_once_and_following_lasts_until_one_moves_the_camera() {
    let (mut desk, _) = in_company();
    let comes_along = |desk: &mut Desk, x: f64| {
        desk.elsewhere(|it| it.colleague_stands([x, 1.0, 2.0]));
        desk.screens().drawn[&Main].position == DVec3::new(x, 1.0, 2.0)
    };
    assert!(!comes_along(&mut desk, 5.0));
    desk.click("Colleague user-2");
    desk.click("Go to");
    assert!(comes_along(&mut desk, 5.0) && !comes_along(&mut desk, 6.0));
    desk.key(Key::J);
    assert!(comes_along(&mut desk, 6.0) && !comes_along(&mut desk, 7.0));

    desk.click("Colleague user-2");
    desk.click("Follow");
    assert!(comes_along(&mut desk, 8.0) && desk.shows("Following user-2"));
    desk.drag_view(Main, PointerButton::Middle, PLAIN, vec2(30.0, 0.0));
    assert!(!comes_along(&mut desk, 9.0) && !desk.shows("Following"));

    desk.press(Modifiers::SHIFT, Key::F);
    assert!(comes_along(&mut desk, 10.0));
    desk.key(Key::Escape);
    assert!(!comes_along(&mut desk, 11.0));
}

#[test]
fn what_a_colleague_builds_does_not_move_a_camera_that_was_never_touched() {
    let (mut desk, _) = in_company();
    let before = desk.screens().drawn[&Main];
    desk.elsewhere(|it| it.add_block("Keep", [90.0, 10.0, 40.0], [20.0; 3]));
    // A view of another size would look the world over again.
    desk.press(Modifiers::COMMAND, Key::Num2);
    assert_eq!(desk.screens().drawn[&Main], before);
}
