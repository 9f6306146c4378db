use egui::{Key, Modifiers, PointerButton, Role, vec2};
use egui_kittest::kittest::Queryable;
use glam::DVec3;
use jarvig_protocol::EntityUuid;
use jarvig_protocol::components::Transform;
use jarvig_protocol::presence::Viewpoint;
use jarvig_view::ViewId::Main;

use crate::framework::PLAIN;
use crate::testing::{TestApp, TestServer, move_to};

const CRATE: [f64; 3] = [0.0, -1.0, -2.0];

impl TestServer {
    fn colleague_saves(&mut self, entity: EntityUuid, at: [f64; 3]) {
        self.colleague()
            .request("", &[move_to(entity, at)])
            .unwrap();
    }

    fn colleague_stands(&mut self, position: [f64; 3]) {
        self.colleague().show_viewpoint(Viewpoint {
            position,
            rotation: [0.0, 0.0, 0.0, 1.0],
            ortho_height: None,
        });
    }
}

fn with_colleague() -> (TestApp, EntityUuid) {
    let mut app = TestApp::new();
    let mesh = app.uuid("Crate");
    app.elsewhere(|it| it.colleague().show_selection(&[mesh]));
    (app, mesh)
}

fn names_in_view(app: &TestApp) -> usize {
    (app.ui.query_all_by_role_and_label(Role::Note, "user-2")).count()
}

#[test]
fn a_colleagues_drag_shows_with_their_name_and_moves_once_through_its_update() {
    let (mut app, mesh) = with_colleague();
    assert_eq!(names_in_view(&app), 0);
    let moved = [1.0, -1.0, -2.0];
    let steps: [&dyn Fn(&mut TestServer); 4] = [
        &|it| it.colleague_drags(&[mesh], false, 1.0),
        &TestServer::reconnect,
        &|it| it.colleague_saves(mesh, moved),
        &|it| it.colleague_drags_on(1.0),
    ];
    for step in steps {
        app.elsewhere(step);
        assert_eq!((app.shown_at(mesh), names_in_view(&app)), (moved, 1));
    }
    app.elsewhere(|it| it.colleague_drags(&[], false, 0.0));
    assert_eq!((app.shown_at(mesh), names_in_view(&app)), (moved, 0));
}

#[test]
fn a_colleagues_drag_disturbs_neither_rows_nor_scroll_nor_typed_text() {
    let (mut app, mesh) = with_colleague();
    app.elsewhere(|it| [(); 80].map(|()| it.add("Filler", [0.0; 3], None)));
    app.pick_all(&[mesh]);
    app.context().world.hierarchy.scroll_by(7.0);
    app.type_in("Name", "Half typ");
    let state = |app: &TestApp| {
        let (outliner, camera) = (
            &app.editor().world.hierarchy,
            *app.editor().views.camera(Main),
        );
        let rows = (
            outliner.version(),
            outliner.scroll(),
            app.selected().to_vec(),
        );
        (
            rows,
            camera,
            app.value("Name"),
            app.field("Name").is_focused(),
        )
    };
    let before = state(&app);
    assert!(before.0.1 > 0.0 && before.2 == "Half typ" && before.3);
    let steps: [&dyn Fn(&mut TestServer); 4] = [
        &|it| it.colleague_drags(&[mesh], false, 0.5),
        &|it| it.colleague_drags_on(1.0),
        &|it| it.colleague_saves(mesh, [1.0, -1.0, -2.0]),
        &|it| it.colleague_drags(&[], false, 0.0),
    ];
    for step in steps {
        app.elsewhere(step);
        assert_eq!(state(&app), before);
    }
    assert!(app.requests().is_empty());
}

#[test]
fn what_a_colleague_holds_has_no_gizmo_nor_has_its_parent_or_child_until_they_are_gone() {
    let (mut app, top) = with_colleague();
    let middle = app.elsewhere(|it| it.add_under(Some(top), "Lid", Transform::default(), None));
    let low = app.elsewhere(|it| it.add_under(Some(middle), "Pin", Transform::default(), None));
    app.elsewhere(|it| it.colleague_drags(&[middle], false, 0.5));
    for entity in [top, low, middle] {
        app.pick_all(&[entity]);
        assert!(!app.has_gizmo() && app.shows("user-2 is dragging Lid"));
    }
    app.elsewhere(TestServer::dismiss_colleague);
    assert!(app.has_gizmo() && app.shown_at(middle) == CRATE);
}

#[test]
fn a_colleagues_copies_show_and_keep_nobody_out() {
    let (mut app, mesh) = with_colleague();
    app.pick_all(&[mesh]);
    app.elsewhere(|it| it.colleague_drags(&[mesh], true, 2.0));
    let extras = &app.editor().views.extras;
    assert_eq!(extras.copies[0].1.translation.x, 2.0);
    assert!(app.has_gizmo() && app.shown_at(mesh) == CRATE);
}

#[test]
fn each_sees_the_others_selection_and_camera() {
    let (mut app, mesh) = with_colleague();
    app.elsewhere(|it| it.colleague_stands([0.0, 1.0, -6.0]));
    assert_eq!(names_in_view(&app), 1);
    let instance = app.editor().scene().instance(mesh).unwrap().id;
    let extras = &app.editor().views.extras;
    assert_eq!(
        extras.peer_outlines,
        [("user-2".to_owned(), vec![instance])]
    );
    assert_eq!(extras.outlines, []);

    app.pick_all(&[app.uuid("Lamp")]);
    app.key(Key::F);
    let position = app.renderer().drawn[&Main].position.to_array();
    let seen = app.server().editor_as_seen();
    assert_eq!(seen.colleague.selection, app.selected());
    assert_eq!(seen.viewpoint.unwrap().position, position);
}

#[test]
fn go_to_jumps_once_and_following_lasts_until_one_moves_the_camera() {
    let (mut app, _) = with_colleague();
    let comes_along = |app: &mut TestApp, x: f64| {
        app.elsewhere(|it| it.colleague_stands([x, 1.0, 2.0]));
        app.renderer().drawn[&Main].position == DVec3::new(x, 1.0, 2.0)
    };
    assert!(!comes_along(&mut app, 5.0));
    app.click("Colleague user-2");
    app.click("Go to");
    assert!(comes_along(&mut app, 5.0) && !comes_along(&mut app, 6.0));
    app.key(Key::J);
    assert!(comes_along(&mut app, 6.0) && !comes_along(&mut app, 7.0));

    app.click("Colleague user-2");
    app.click("Follow");
    assert!(comes_along(&mut app, 8.0) && app.shows("Following user-2"));
    app.drag_view(Main, PointerButton::Middle, PLAIN, vec2(30.0, 0.0));
    assert!(!comes_along(&mut app, 9.0) && !app.shows("Following"));

    app.press(Modifiers::SHIFT, Key::F);
    assert!(comes_along(&mut app, 10.0));
    app.key(Key::Escape);
    assert!(!comes_along(&mut app, 11.0));
}

#[test]
fn what_a_colleague_builds_does_not_move_a_camera_that_was_never_touched() {
    let (mut app, _) = with_colleague();
    let before = app.renderer().drawn[&Main];
    app.elsewhere(|it| it.add_block("Keep", [90.0, 10.0, 40.0], [20.0; 3]));
    // A view of another size would look the world over again.
    app.press(Modifiers::COMMAND, Key::Num2);
    assert_eq!(app.renderer().drawn[&Main], before);
}
