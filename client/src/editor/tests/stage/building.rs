use jarvig_protocol::components::{MeshRenderer, SpotLight};
use jarvig_protocol::{AssetKind, AssetUuid, builtin};

use super::*;
use crate::editor::model::stage::DraggedAsset;

/// The name, parent and pose of what the last request makes.
fn created(desk: &Desk) -> (String, Option<EntityUuid>, Transform) {
    match &desk.requests().last().unwrap()[0] {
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
fn over_a_table() -> (Desk, EntityUuid) {
    let mut desk = Desk::new();
    let table = desk.elsewhere(|it| it.add_block("Box", [20.1, 0.6, 0.0], [6.0, 1.0, 6.0]));
    desk.pick_all(&[table]);
    desk.key(Key::F);
    desk.key(Key::Num7);
    (desk, table)
}

#[test]
fn new_blocks_rest_on_the_surface_in_the_middle_on_the_grid_with_names_of_their_own() {
    let (mut desk, _) = over_a_table();
    desk.key(Key::B);
    assert_eq!(
        created(&desk),
        ("Box 2".into(), None, Transform::at([20.0, 2.1, 0.0]))
    );
    desk.click("+ Box");
    assert_eq!(created(&desk).0, "Box 3");
}

#[test]
fn with_no_surface_in_sight_a_block_stands_on_the_ground_and_before_a_wall_clear_of_it() {
    let mut desk = Desk::new();
    desk.key(Key::B);
    let at = created(&desk).2.position;
    assert!(at[1] == 1.0 && desk.canvas(Main).contains(desk.place_of(Main, at)));

    desk.elsewhere(|it| it.add_block("Wall", [0.0, 2.0, -4.5], [20.0, 4.0, 1.0]));
    desk.key(Key::B);
    assert_eq!(created(&desk).2.position[1..], [1.0, -3.0]);
}

#[test]
fn a_new_spot_light_hangs_over_the_surface_and_shines_on_it() {
    let (mut desk, _) = over_a_table();
    desk.click("Create");
    desk.ui.get_by_label_contains("Spot light").click();
    desk.ui.run();
    let pose = created(&desk).2;
    assert_eq!(pose.position, [20.0, 4.1, 0.0]);
    assert!((pose.to_affine().matrix3 * DVec3::NEG_Z).abs_diff_eq(DVec3::NEG_Y, 1e-9));
    let Command::CreateEntity { components, .. } = &desk.requests()[0][0] else {
        unreachable!()
    };
    assert_eq!(components[1].type_id, SpotLight::TYPE);
}

#[test]
fn grouping_and_ungrouping_are_one_step_each_and_keep_the_place_in_the_tree() {
    let mut desk = Desk::new();
    let reparent = |target, parent, before| Command::Reparent {
        target,
        parent,
        before,
    };
    let (room, [a, b]) = desk.elsewhere(|world| {
        let room = world.add_under(None, "Room", Transform::at([10.0, 0.0, 0.0]), None);
        let wall = |x| {
            let (pose, block) = (Transform::at([x, 1.0, 0.0]), Block::default().to_data());
            world.add_under(Some(room), "Wall", pose, Some(block))
        };
        (room, [1.0, 5.0].map(wall))
    });
    desk.pick_all(&[b, a]);
    desk.press(Modifiers::COMMAND, Key::G);
    assert_eq!(
        created(&desk),
        ("Group".into(), Some(room), Transform::at([3.0, 1.0, 0.0]))
    );
    let Command::CreateEntity { uuid: group, .. } = desk.requests()[0][0] else {
        unreachable!()
    };
    let first = reparent(group.unwrap(), Some(room), Some(a));
    assert_eq!(
        desk.requests()[0][1..],
        [first, reparent(b, group, None), reparent(a, group, None)]
    );

    desk.key(Key::P);
    desk.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::G);
    let [first, second] = [a, b].map(|it| reparent(it, None, Some(room)));
    assert_eq!(
        desk.requests()[1..],
        [[first, second, Command::DestroyEntity { target: room }]]
    );
    assert_eq!(desk.selected(), [a, b]);
}

/// Carries an asset in from beside the view to a point of the world, where `over` shows.
fn carry(
    desk: &mut Desk,
    (uuid, kind): (AssetUuid, AssetKind),
    to: [f64; 3],
    over: Option<EntityUuid>,
) {
    desk.screens().mesh = over;
    let (from, to) = (Pos2::new(700.0, 890.0), desk.place_of(Main, to));
    desk.sweep(PointerButton::Primary, PLAIN, [from, to]);
    egui::DragAndDrop::set_payload(&desk.ui.ctx, DraggedAsset { uuid, kind });
    desk.ui.run();
}

const BALL: (AssetUuid, AssetKind) = (builtin::SPHERE, AssetKind::Mesh);
const CHALK: (AssetUuid, AssetKind) = (builtin::MATERIAL, AssetKind::Material);

#[test]
fn a_dropped_mesh_rests_on_the_surface_under_the_pointer() {
    let (mut desk, table) = over_a_table();
    carry(&mut desk, BALL, [22.0, 1.1, 1.0], Some(table));
    assert!(desk.shows("Place Ball") && desk.requests().is_empty());
    desk.let_go(PointerButton::Primary);
    assert_eq!(
        created(&desk),
        ("Ball".into(), None, Transform::at([22.0, 1.6, 1.0]))
    );
}

#[test]
fn an_asset_dropped_on_the_selection_goes_to_all_of_it_that_can_take_it() {
    let (mut desk, table) = over_a_table();
    let [mesh, lamp] = ["Crate", "Lamp"].map(|it| desk.uuid(it));
    let set = |target, component, field, value| Command::SetProperty {
        target,
        component,
        field,
        value,
    };
    let materials = PropertyValue::Assets(vec![Some(CHALK.0)]);
    let chalk_mesh = set(mesh, MeshRenderer::TYPE, MeshRenderer::MATERIALS, materials);
    let chalk_table = set(
        table,
        Block::TYPE,
        Block::MATERIAL,
        PropertyValue::Asset(CHALK.0),
    );
    let ball = set(
        mesh,
        MeshRenderer::TYPE,
        MeshRenderer::MESH,
        PropertyValue::Asset(BALL.0),
    );
    for (selected, asset, over, promise, commands) in [
        (
            &[table][..],
            CHALK,
            Some(mesh),
            "Give Chalk to Crate",
            vec![chalk_mesh.clone()],
        ),
        (
            &[table, lamp, mesh],
            CHALK,
            Some(mesh),
            "to 2 entities",
            vec![chalk_table, chalk_mesh],
        ),
        (
            &[table, lamp, mesh],
            BALL,
            Some(mesh),
            "Give Ball to Crate",
            vec![ball],
        ),
        (
            &[table],
            CHALK,
            None,
            "a mesh, a block or a terrain",
            vec![],
        ),
    ] {
        let asked = desk.requests().len();
        desk.pick_all(selected);
        carry(&mut desk, asset, [22.0, 1.1, 1.0], over);
        assert!(desk.shows(promise), "{promise}");
        desk.let_go(PointerButton::Primary);
        assert_eq!(desk.requests()[asked..].concat(), commands);
    }
}

#[test]
fn a_nudge_straight_after_creating_does_not_move_what_was_selected_before() {
    let (mut desk, _) = over_a_table();
    desk.key(Key::B);
    desk.press(Modifiers::ALT, Key::ArrowLeft);
    assert!(desk.requests().len() == 1 && desk.shows("until it is saved"));
}
