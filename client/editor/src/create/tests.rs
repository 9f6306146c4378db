use egui::{Key, Modifiers, PointerButton, Pos2};
use egui_kittest::kittest::Queryable;
use glam::DVec3;
use jarvig_protocol::components::{Block, Described, MeshRenderer, SpotLight, Transform};
use jarvig_protocol::{AssetKind, AssetUuid, Command, EntityUuid, PropertyValue, builtin};
use jarvig_view::ViewId::Main;

use crate::framework::PLAIN;
use crate::scene::{DraggedAsset, find_material};
use crate::testing::TestApp;

/// The name, parent and pose of what the last request makes.
fn created(app: &TestApp) -> (String, Option<EntityUuid>, Transform) {
    match &app.requests().last().unwrap()[0] {
        Command::CreateEntity {
            name,
            parent,
            components,
            ..
        } => (
            name.clone(),
            *parent,
            Transform::from_fields(&components[0].fields).unwrap(),
        ),
        other => panic!("{other:?}"),
    }
}

/// Looks straight down on a table whose top is at 1.1 m.
fn over_a_table() -> (TestApp, EntityUuid) {
    let mut app = TestApp::new();
    let table = app.elsewhere(|it| it.add_block("Box", [20.1, 0.6, 0.0], [6.0, 1.0, 6.0]));
    app.pick_all(&[table]);
    app.key(Key::F);
    app.key(Key::Num7);
    (app, table)
}

#[test]
fn new_blocks_rest_on_the_surface_in_the_middle_on_the_grid_with_names_of_their_own() {
    let (mut app, _) = over_a_table();
    app.key(Key::B);
    assert_eq!(
        created(&app),
        ("Box 2".into(), None, Transform::at([20.0, 2.1, 0.0]))
    );
    app.click("+ Box");
    assert_eq!(created(&app).0, "Box 3");
}

#[test]
fn with_no_surface_in_sight_a_block_stands_on_the_ground_and_before_a_wall_clear_of_it() {
    let mut app = TestApp::new();
    app.key(Key::B);
    let at = created(&app).2.position;
    assert!(at[1] == 1.0 && app.canvas(Main).contains(app.place_of(Main, at)));

    app.press(Modifiers::COMMAND, Key::Z);
    app.elsewhere(|it| it.add_block("Wall", [0.0, 2.0, -4.5], [20.0, 4.0, 1.0]));
    app.key(Key::B);
    assert_eq!(created(&app).2.position[1..], [1.0, -3.0]);
}

#[test]
fn a_new_spot_light_hangs_over_the_surface_and_shines_on_it() {
    let (mut app, _) = over_a_table();
    app.click("Create");
    app.ui.get_by_label_contains("Spot light").click();
    app.ui.run();
    let pose = created(&app).2;
    assert_eq!(pose.position, [20.0, 4.1, 0.0]);
    assert!((pose.to_affine().matrix3 * DVec3::NEG_Z).abs_diff_eq(DVec3::NEG_Y, 1e-9));
    let Command::CreateEntity { components, .. } = &app.requests()[0][0] else {
        unreachable!()
    };
    assert_eq!(components[1].type_id, SpotLight::TYPE);
}

#[test]
fn grouping_and_ungrouping_are_one_step_each_and_keep_the_place_in_the_tree() {
    let mut app = TestApp::new();
    let reparent = |target, parent, before| Command::Reparent {
        target,
        parent,
        before,
    };
    let (room, [a, b]) = app.elsewhere(|world| {
        let room = world.add_under(None, "Room", Transform::at([10.0, 0.0, 0.0]), None);
        let wall = |x| {
            let (pose, block) = (Transform::at([x, 1.0, 0.0]), Block::default().to_data());
            world.add_under(Some(room), "Wall", pose, Some(block))
        };
        (room, [1.0, 5.0].map(wall))
    });
    app.pick_all(&[b, a]);
    app.press(Modifiers::COMMAND, Key::G);
    assert_eq!(
        created(&app),
        ("Group".into(), Some(room), Transform::at([3.0, 1.0, 0.0]))
    );
    let Command::CreateEntity { uuid: group, .. } = app.requests()[0][0] else {
        unreachable!()
    };
    let first = reparent(group.unwrap(), Some(room), Some(a));
    assert_eq!(
        app.requests()[0][1..],
        [first, reparent(b, group, None), reparent(a, group, None)]
    );

    app.key(Key::P);
    app.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::G);
    let [first, second] = [a, b].map(|it| reparent(it, None, Some(room)));
    assert_eq!(
        app.requests()[1..],
        [[first, second, Command::DestroyEntity { target: room }]]
    );
    assert_eq!(app.selected(), [a, b]);
}

/// Carries an asset in from beside the view to a point of the world, where `over` shows.
fn carry(
    app: &mut TestApp,
    (uuid, kind): (AssetUuid, AssetKind),
    to: [f64; 3],
    over: Option<EntityUuid>,
) {
    app.renderer().mesh = over;
    let (from, to) = (Pos2::new(700.0, 890.0), app.place_of(Main, to));
    app.sweep(PointerButton::Primary, PLAIN, [from, to]);
    egui::DragAndDrop::set_payload(&app.ui.ctx, DraggedAsset { uuid, kind });
    app.ui.run();
}

const SPHERE: (AssetUuid, AssetKind) = (builtin::SPHERE, AssetKind::Mesh);
const WHITE: (AssetUuid, AssetKind) = (builtin::MATERIAL, AssetKind::Material);

#[test]
fn a_dropped_mesh_rests_on_the_surface_under_the_pointer() {
    let (mut app, table) = over_a_table();
    carry(&mut app, SPHERE, [22.0, 1.1, 1.0], Some(table));
    assert!(app.shows("Place Sphere") && app.requests().is_empty());
    app.let_go(PointerButton::Primary);
    assert_eq!(
        created(&app),
        ("Sphere".into(), None, Transform::at([22.0, 1.6, 1.0]))
    );
}

#[test]
fn an_asset_dropped_on_the_selection_goes_to_all_of_it_that_can_take_it() {
    let (mut app, table) = over_a_table();
    let [mesh, lamp] = ["Crate", "Lamp"].map(|it| app.uuid(it));
    let set = |target, component, field, value| Command::SetProperty {
        target,
        component,
        field,
        value,
    };
    let materials = PropertyValue::Assets(vec![Some(WHITE.0)]);
    let chalk_mesh = set(mesh, MeshRenderer::TYPE, MeshRenderer::MATERIALS, materials);
    let chalk_table = set(
        table,
        Block::TYPE,
        Block::MATERIAL,
        PropertyValue::Asset(WHITE.0),
    );
    let ball = set(
        mesh,
        MeshRenderer::TYPE,
        MeshRenderer::MESH,
        PropertyValue::Asset(SPHERE.0),
    );
    for (selected, asset, over, promise, commands) in [
        (
            &[table][..],
            WHITE,
            Some(mesh),
            "Assign White to Crate",
            vec![chalk_mesh.clone()],
        ),
        (
            &[table, lamp, mesh],
            WHITE,
            Some(mesh),
            "to 2 entities",
            vec![chalk_table, chalk_mesh],
        ),
        (
            &[table, lamp, mesh],
            SPHERE,
            Some(mesh),
            "Replace the mesh of Crate",
            vec![ball],
        ),
        (
            &[table],
            WHITE,
            None,
            "a mesh, a block or a terrain",
            vec![],
        ),
    ] {
        let asked = app.requests().len();
        app.pick_all(selected);
        carry(&mut app, asset, [22.0, 1.1, 1.0], over);
        if asset == SPHERE {
            assert!(app.shows("Place Sphere"), "it replaces nothing unasked");
            app.hold_keys(Modifiers::SHIFT);
        }
        assert!(app.shows(promise), "{promise}");
        app.let_go(PointerButton::Primary);
        app.hold_keys(Modifiers::NONE);
        assert_eq!(app.requests()[asked..].concat(), commands);
    }
}

#[test]
fn a_nudge_straight_after_creating_moves_what_was_made() {
    let (mut app, _) = over_a_table();
    app.key(Key::B);
    app.press(Modifiers::ALT, Key::ArrowLeft);
    assert_eq!(app.request_labels(), ["Create Box 2", "Move Box 2"]);
}

#[test]
fn a_dropped_piece_joins_a_like_one_that_is_off_the_grid() {
    let (mut app, table) = over_a_table();
    let (pose, mesh) = (
        Transform::at([20.13, 1.6, 0.07]),
        MeshRenderer::default().to_data(),
    );
    app.elsewhere(|it| it.add_under(None, "Piece", pose, Some(mesh)));
    carry(
        &mut app,
        (builtin::CUBE, AssetKind::Mesh),
        [21.3, 1.1, 0.2],
        Some(table),
    );
    app.let_go(PointerButton::Primary);
    assert_eq!(created(&app).2, Transform::at([21.13, 1.6, 0.07]));
}

#[test]
fn a_dropped_texture_assigns_a_material_that_has_it() {
    let (mut app, table) = over_a_table();
    let texture = (builtin::BRICK_TEXTURE, AssetKind::Texture);
    carry(&mut app, texture, [22.0, 1.1, 1.0], Some(table));
    app.let_go(PointerButton::Primary);
    let [Command::SetProperty { target, value, .. }] = &app.requests()[0][..] else {
        panic!("{:?}", app.requests());
    };
    let material = find_material(app.editor().snapshot(), value.assets()[0]).unwrap();
    let color = material.material.textures()[0].unwrap().texture;
    assert_eq!((*target, color), (table, texture.0));
}

#[test]
fn a_small_facet_of_a_mesh_counts_as_the_broad_face_beside_it_and_a_curve_as_itself() {
    use glam::DVec3;
    use jarvig_protocol::builtin::{CYLINDER, SPHERE};
    for (mesh, is_top) in [(CYLINDER, true), (SPHERE, false)] {
        let mut world = crate::testing::TestServer::bare();
        let drawn = MeshRenderer {
            mesh,
            ..MeshRenderer::default()
        };
        let entity = world.add("Mesh", [0.0; 3], Some(drawn.to_data()));
        let app = TestApp::on(world);
        let scene = app.editor().scene();
        let direction = DVec3::new(0.0, -0.8, -0.6);
        let origin = DVec3::new(0.01, 0.47, 0.5) - direction * 5.0;
        let ray = jarvig_view::Ray { origin, direction };
        let facet = scene.first_hit(&ray).unwrap().normal;
        let broad = scene
            .broad_face(&ray, scene.parts(entity, 0))
            .unwrap()
            .normal;
        assert!(facet.y < 0.9);
        assert!(
            broad.abs_diff_eq(if is_top { DVec3::Y } else { facet }, 1e-6),
            "{broad}"
        );
    }
}

#[test]
fn a_material_for_a_room_goes_to_its_floor_ceiling_and_walls() {
    let mut app = TestApp::on(crate::testing::TestServer::bare());
    app.key(Key::B);
    app.serve_all();
    app.press(Modifiers::SHIFT, Key::H);
    app.serve_all();
    let (uuid, kind) = WHITE;
    let asset = crate::scene::DraggedAsset { uuid, kind };
    let plan = super::dropping::assign(app.editor().scene(), asset, app.selected());
    assert!(
        matches!(plan, Ok((_, super::dropping::DropEffect::Assign(_, takers))) if takers.len() == 6)
    );
}
