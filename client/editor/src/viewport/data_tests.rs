//! How the views show custom types, colliders and cameras.

use egui::{Key, Modifiers, PointerButton, Vec2, vec2};
use egui_kittest::kittest::Queryable;
use glam::{DQuat, DVec3};
use jarvig_protocol::components::{Block, Camera, Collider, ColliderShape, Described, Transform};
use jarvig_protocol::json::{fresh_field_id, fresh_type_id};
use jarvig_protocol::{
    Command, ComponentData, EntityUuid, FieldInfo, FieldKind, Marker, PropertyValue, TypeInfo,
    builtin,
};
use jarvig_view::ViewId::Main;

use super::{Viewport, guides};
use crate::framework::PLAIN;
use crate::testing::{TestApp, TestServer};

/// Far from the usual entities, and 10 m before the camera.
const HERE: [f64; 3] = [100.0, 1.0, 0.0];

fn aside(x: f64, y: f64, z: f64) -> [f64; 3] {
    (DVec3::from(HERE) + DVec3::new(x, y, z)).into()
}

/// With the type Guard, which has the entity field `post`.
fn with_guards(marker: Marker) -> (TestApp, TypeInfo) {
    let mut app = TestApp::new();
    let mut info = TypeInfo {
        id: fresh_type_id(app.editor().replica().types(), "Guard"),
        name: "Guard".into(),
        is_component: true,
        marker,
        ..TypeInfo::default()
    };
    info.fields.push(FieldInfo {
        id: fresh_field_id(&info, "post"),
        name: "post".into(),
        kind: FieldKind::Entity,
        unit: String::new(),
        default: PropertyValue::Null,
        description: String::new(),
        required: false,
        renamed_options: Vec::new(),
    });
    app.elsewhere(|world| world.change(Command::define_type(None, info.clone())));
    app.look_from(aside(0.0, 0.0, 10.0), HERE);
    (app, info)
}

fn guard(info: &TypeInfo) -> Option<ComponentData> {
    Some(ComponentData {
        type_id: info.id,
        fields: Vec::new(),
    })
}

fn opacity(app: &TestApp, entity: EntityUuid) -> f32 {
    let (editor, view) = (app.editor(), app.editor().views.camera(Main).projection());
    editor.get::<Viewport>().occlusion.borrow()[0].opacity(editor, &view, entity)
}

#[test]
fn a_custom_type_gives_a_label_a_box_and_a_model_which_follow_the_entity_and_the_type() {
    let marker = Marker {
        label: "Sentry".into(),
        size: Some([4.0; 3]),
        model: Some(builtin::SPHERE),
        color: None,
    };
    let (mut app, info) = with_guards(marker);
    let group = app.elsewhere(|world| world.add("Group", aside(500.0, 0.0, 0.0), None));
    let entity = app
        .elsewhere(|world| world.add_under(Some(group), "Ada", Transform::default(), guard(&info)));
    assert!(!app.shows("Sentry"));
    app.elsewhere(|world| world.put(group, HERE));
    assert!(app.shows("Sentry"));
    let (on_model, on_box, inside) = (
        aside(0.35, 0.0, 0.0),
        aside(2.0, 0.0, 2.0),
        aside(1.0, 0.0, 0.0),
    );
    for (point, is_hit) in [
        (HERE, true),
        (on_model, true),
        (on_box, true),
        (inside, false),
    ] {
        app.pick_all(&[]);
        app.click_in_world(point);
        assert_eq!(app.selected() == [entity], is_hit, "{point:?}");
    }
    let at = app.place_of(Main, HERE);
    app.sweep(
        PointerButton::Primary,
        PLAIN,
        [at - Vec2::splat(30.0), at + Vec2::splat(30.0)],
    );
    app.let_go(PointerButton::Primary);
    assert_eq!(app.selected(), [entity]);

    app.key(Key::H);
    assert!(!app.shows("Sentry") && app.editor().views.extras.props.is_empty());
    app.perform("Show all");
    assert_eq!(app.editor().views.extras.props.len(), 1);
    let new = TypeInfo {
        marker: Marker::default(),
        ..info.clone()
    };
    app.elsewhere(|world| world.change(Command::define_type(Some(info), new)));
    assert!(!app.shows("Sentry") && app.editor().views.extras.props.is_empty());
    app.elsewhere(|world| world.remove(entity));
    let view = app.editor().views.camera(Main).projection();
    assert_eq!(app.editor().scene().marked_in(&view).count(), 0);
}

#[test]
fn markers_fade_with_distance_and_behind_walls_but_not_on_them_or_when_selected() {
    let (mut app, info) = with_guards(Marker::default());
    let [near, far, behind, on_wall] = app.elsewhere(|world| {
        world.add_block("Wall", aside(3.0, 0.0, 1.0), [3.0, 3.0, 1.0]);
        let places = [
            HERE,
            aside(-9.0, 0.0, -60.0),
            aside(3.0, 0.0, 0.0),
            aside(3.0, 1.0, 1.5),
        ];
        places.map(|at| world.add("", at, guard(&info)))
    });
    assert_eq!(
        [near, on_wall].map(|entity| opacity(&app, entity)),
        [1.0; 2]
    );
    assert!(opacity(&app, far) < 0.7 && opacity(&app, behind) < 0.5);
    app.elsewhere(|world| world.remove(world.named("Wall")));
    app.pick_all(&[far]);
    assert_eq!([far, behind].map(|entity| opacity(&app, entity)), [1.0; 2]);
}

#[test]
fn a_reference_is_an_arrow_that_breaks_with_its_target_and_mends_on_undo() {
    let (mut app, info) = with_guards(Marker::default());
    let [entity, gate] = app.elsewhere(|world| {
        let ends = [
            world.add("Ada", HERE, guard(&info)),
            world.add("Gate", aside(3.0, 0.0, 0.0), None),
        ];
        world.set(ends[0], info.id, info.fields[0].id, ends[1].into());
        ends
    });
    app.pick_all(&[entity]);
    assert!(app.labels(egui::Role::Note).contains(&"post".into()));
    app.pick_all(&[gate]);
    app.key(Key::Delete);
    app.elsewhere(TestServer::serve);
    assert!(app.shows("post is broken"));
    app.press(Modifiers::COMMAND, Key::Z);
    app.elsewhere(TestServer::serve);
    assert!(!app.shows("post is broken"));
}

#[test]
fn the_create_menu_makes_an_entity_of_each_type_and_a_trigger_which_is_a_volume() {
    let (mut app, info) = with_guards(Marker {
        size: Some([1.0, 3.0, 1.0]),
        ..Marker::default()
    });
    for (entry, component, height) in [
        ("Guard", info.id, 1.5),
        ("Trigger", Collider::TYPE, 1.0),
        ("Camera", Camera::TYPE, 1.65),
    ] {
        app.click("Create");
        app.ui
            .get_by_role_and_label(egui::Role::Button, entry)
            .click();
        app.ui.run();
        app.elsewhere(TestServer::serve);
        let made = app.editor().replica().details(app.selected()[0]).unwrap();
        assert!(made.name == entry && made.component(component).is_some());
        assert_eq!(app.shown_at(made.uuid)[1], height);
    }
    assert!(matches!(app.editor().views.extras.props[..], [(_, prop)] if prop.tint.is_some()));
    app.key(Key::G);
    assert!(app.editor().views.extras.props.is_empty());
}

#[test]
fn a_walls_collider_shows_its_shape_only_while_it_is_selected() {
    let (mut app, _) = with_guards(Marker::default());
    let wall = app.elsewhere(|world| {
        let target = world.add("Wall", HERE, Some(Block::default().to_data()));
        let fields = Collider {
            size: [1.0, 6.0, 1.0],
            ..Collider::default()
        }
        .to_fields();
        world.change(Command::AddComponent {
            target,
            component: Collider::TYPE,
            fields,
        });
        target
    });
    let top = |app: &TestApp| {
        let lines = guides::in_view(app.editor(), Main)
            .into_iter()
            .flat_map(|guide| guide.lines);
        lines.flatten().map(|end| end.y - HERE[1]).reduce(f64::max)
    };
    assert_eq!(top(&app), None);
    app.pick_all(&[wall]);
    use ColliderShape as Shape;
    for (shape, height) in [
        (Shape::Capsule, Some(3.0)),
        (Shape::Sphere, Some(3.0)),
        (Shape::Convex, Some(1.0)),
        (Shape::Mesh, Some(1.0)),
        (Shape::None, None),
    ] {
        let value = Collider {
            shape,
            ..Collider::default()
        }
        .get(Collider::SHAPE)
        .unwrap();
        app.elsewhere(|world| world.set(wall, Collider::TYPE, Collider::SHAPE, value));
        assert_eq!(top(&app), height, "{shape:?}");
    }
}

/// With a camera selected that is rolled, under a parent that is turned.
fn with_camera() -> (TestApp, EntityUuid) {
    let mut app = TestApp::new();
    let turned = |turn: DQuat, at| Transform {
        rotation: turn.to_array(),
        ..Transform::at(at)
    };
    let camera = app.elsewhere(|world| {
        let rig = world.add_under(None, "Rig", turned(DQuat::from_rotation_y(1.0), HERE), None);
        let lens = Camera {
            yfov: 0.5,
            ..Camera::default()
        }
        .to_data();
        world.add_under(
            Some(rig),
            "Shot",
            turned(DQuat::from_rotation_z(0.3), [0.0; 3]),
            Some(lens),
        )
    });
    app.pick_all(&[camera]);
    (app, camera)
}

#[test]
fn a_selected_camera_has_a_live_preview_and_is_looked_through_until_the_view_moves() {
    let (mut app, camera) = with_camera();
    let own = app.renderer().drawn[&Main];
    app.elsewhere(|world| world.put(camera, [0.0, 2.0, 0.0]));
    let previewed = app.renderer().previewed.unwrap();
    let turn = DQuat::from_rotation_y(1.0) * DQuat::from_rotation_z(0.3);
    assert!(
        previewed.position == aside(0.0, 2.0, 0.0).into()
            && previewed.orientation.abs_diff_eq(turn, 1e-9)
    );

    app.click("Look through");
    let through = app.renderer().drawn[&Main];
    assert!(through.position == previewed.position && (through.lens.fov_y - 0.5).abs() < 1e-9);
    app.key(Key::Escape);
    assert!(app.renderer().drawn[&Main] == own && app.selected() == [camera]);
    app.key(Key::Num0);
    assert!(app.shows("Looking through Shot"));
    app.drag_view(Main, PointerButton::Secondary, PLAIN, vec2(40.0, 0.0));
    assert!(app.renderer().drawn[&Main].position == own.position && app.requests().is_empty());

    app.key(Key::Num0);
    app.elsewhere(|world| world.remove(camera));
    assert_eq!(app.renderer().drawn[&Main].position, own.position);
}

#[test]
fn a_flight_moves_the_camera_as_one_step_that_stays_until_it_is_saved() {
    let (mut app, camera) = with_camera();
    app.click("Fly");
    let (before, at) = (app.renderer().drawn[&Main], app.canvas(Main).center());
    app.sweep(PointerButton::Secondary, PLAIN, [at, at + vec2(60.0, 20.0)]);
    app.key(Key::W);
    app.key(Key::D);
    let flown = app.renderer().drawn[&Main];
    assert!(
        flown.position != before.position
            && !flown.orientation.abs_diff_eq(before.orientation, 0.01)
    );
    assert!(app.requests().is_empty());
    app.let_go(PointerButton::Secondary);
    assert_eq!(app.request_labels(), ["Fly Shot"]);
    app.serve_slowly(|app| {
        assert!(
            flown
                .position
                .abs_diff_eq(app.shown_at(camera).into(), 1e-9)
        )
    });
    assert!((app.renderer().drawn[&Main].orientation).abs_diff_eq(flown.orientation, 1e-9));

    app.press(Modifiers::COMMAND, Key::Z);
    app.elsewhere(TestServer::serve);
    assert_eq!(app.renderer().drawn[&Main], before);
    app.elsewhere(|world| world.lock(camera));
    app.wheel(1.0);
    assert!(app.shows("Shot is locked by") && app.shown_at(camera) == HERE);
}

#[test]
fn a_view_looks_at_no_more_markers_in_a_crowded_world() {
    let rows_read = |count: u32| {
        let (mut app, info) = with_guards(Marker {
            size: Some([1.0; 3]),
            ..Marker::default()
        });
        app.elsewhere(|world| {
            for number in 0..count {
                let [x, z] = [number % 10, number / 10].map(f64::from);
                world.add("", aside(x - 5.0, -1.0, -z), guard(&info));
            }
        });
        let view = app.editor().views.camera(Main).projection();
        let markers = app.editor().scene().markers(&view, &app.editor().selection);
        assert_eq!((markers.icons.len(), markers.dots.len()), (32, 2000));
        assert!(markers.icons.iter().all(|icon| icon.position.z > -8.0));
        crate::hierarchy::effort::of(|| app.ui.step())[0]
    };
    assert_eq!(rows_read(2500), rows_read(10_000));
}
