//! Units, inheritance, and poses that are kept when a parent changes.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{DAffine3, DQuat, DVec3};
use jarvig_protocol::ErrorKind::InvalidValue;
use jarvig_protocol::components::{Described, MeshRenderer, Transform};
use jarvig_protocol::{ComponentData, EntityUuid};

use crate::commands::*;
use crate::fixture::{Fixture, assert_mentions};

fn pose(position: [f64; 3], rotation: DQuat, scale: [f64; 3]) -> [ComponentData; 1] {
    [Transform {
        position,
        rotation: rotation.to_array(),
        scale,
    }
    .to_data()]
}

fn at(position: [f64; 3]) -> [ComponentData; 1] {
    [Transform::at(position).to_data()]
}

fn tilt(angle: f64) -> DQuat {
    DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), angle)
}

#[track_caller]
fn assert_near(found: DAffine3, expected: DAffine3) {
    assert!(
        found.abs_diff_eq(expected, 1e-9),
        "{found} is not {expected}"
    );
}

#[test]
fn a_positive_turn_about_y_takes_forward_to_the_left() {
    let mut world = Fixture::empty();
    let turn = DQuat::from_xyzw(0.0, FRAC_PI_4.sin(), 0.0, FRAC_PI_4.cos());
    let walker = world.spawn("Walker", None, &pose([0.0; 3], turn, [1.0; 3]));
    let ahead = world.spawn("Ahead and up", Some(walker), &at([0.0, 1.0, -2.0]));
    let found = world.replica.pose(ahead).translation;
    assert!(
        found.abs_diff_eq(DVec3::new(-2.0, 1.0, 0.0), 1e-12),
        "{found}"
    );
}

#[test]
fn a_millimetre_survives_a_million_kilometres_from_the_origin() {
    let mut world = Fixture::empty();
    let site = world.spawn("Site", None, &pose([1e9, 0.0, 1e9], tilt(1.0), [1.0; 3]));
    let [left, right] = [-1.0, 1.0].map(|x| world.spawn("Shelf", Some(site), &at([x, 0.0, 0.0])));
    let pin = world.spawn("Pin", Some(left), &at([0.001, 0.0, 0.0]));
    let gap = world.replica.pose(pin).translation - world.replica.pose(left).translation;
    assert!((gap.length() - 0.001).abs() < 1e-6, "{gap}");

    // What lies above both shelves costs no precision at all.
    world.run([reparent(pin, Some(right))]);
    assert_eq!(
        world.component::<Transform>(pin),
        Transform::at([0.001 - 2.0, 0.0, 0.0])
    );
}

#[test]
fn children_inherit_position_rotation_and_scale() {
    let mut world = Fixture::empty();
    let quarter = DQuat::from_rotation_z(FRAC_PI_2);
    let parent = world.spawn(
        "Parent",
        None,
        &pose([10.0, 0.0, 0.0], quarter, [2.0, 3.0, 4.0]),
    );
    let child = world.spawn("Child", Some(parent), &at([1.0, 1.0, 1.0]));
    let axes_and_origin = [0.0, 2.0, 0.0, -3.0, 0.0, 0.0, 0.0, 0.0, 4.0, 7.0, 2.0, 4.0];
    assert_near(
        world.replica.pose(child),
        DAffine3::from_cols_array(&axes_and_origin),
    );
}

#[test]
fn a_folder_passes_its_parents_frame_through() {
    let mut world = Fixture::empty();
    let top = world.spawn("Top", None, &at([1.0, 0.0, 0.0]));
    let middle = world.spawn("Middle", Some(top), &at([0.0, 5.0, 0.0]));
    let leaf = world.spawn("Leaf", Some(middle), &at([0.0, 0.0, 2.0]));
    world.run([remove::<Transform>(middle), move_to(top, [3.0, 0.0, 0.0])]);
    assert_eq!(
        world.replica.pose(leaf).translation,
        DVec3::new(3.0, 0.0, 2.0)
    );
}

#[test]
fn reparenting_keeps_the_world_pose() {
    let mut world = Fixture::empty();
    let parents = [[1.0; 3], [0.25; 3], [2.0, -2.0, 2.0], [-3.0; 3]].map(|scale| {
        world.spawn(
            "Parent",
            None,
            &pose([4.0, -5.0, scale[0]], tilt(scale[1]), scale),
        )
    });
    let child = world.spawn(
        "Child",
        None,
        &pose([1.0, 2.0, 3.0], tilt(2.0).conjugate(), [1.0, 2.0, -3.0]),
    );
    let grandchild = world.spawn("Grandchild", Some(child), &at([1.0; 3]));
    let before = [child, grandchild].map(|entity| world.replica.pose(entity));

    for parent in parents.map(Some).into_iter().chain([None]) {
        assert_eq!(world.run([reparent(child, parent)]).warnings, [""; 0]);
        assert_eq!(world.replica.rows[&child].parent, parent);
        assert_near(world.replica.pose(child), before[0]);
        assert_near(world.replica.pose(grandchild), before[1]);
    }
}

#[test]
fn reparenting_leaves_no_rounding_in_what_it_need_not_change() {
    let mut world = Fixture::empty();
    let turned = world.spawn("Turned", None, &pose([0.0; 3], tilt(0.7), [1.0; 3]));
    let child = world.spawn("Child", None, &pose([0.0; 3], tilt(0.1), [1.0, 0.3, 7.0]));
    world.run([reparent(child, Some(turned))]);
    assert_eq!(world.component::<Transform>(child).scale, [1.0, 0.3, 7.0]);

    // The negated quaternion is the same turn, but not what its author typed.
    let scaled = world.spawn("Scaled", None, &pose([0.0; 3], DQuat::IDENTITY, [3.0; 3]));
    let child = world.spawn("Child", None, &pose([0.0; 3], -tilt(0.1), [1.0; 3]));
    world.run([reparent(child, Some(scaled))]);
    assert_eq!(
        world.component::<Transform>(child).rotation,
        (-tilt(0.1)).to_array()
    );
}

#[test]
fn a_reparented_folders_contents_stay_where_they_are() {
    let mut world = Fixture::empty();
    let parent = world.spawn("Parent", None, &pose([9.0; 3], tilt(1.0), [2.0; 3]));
    let outer = world.spawn("Outer", None, &[]);
    let inner = world.spawn("Inner", Some(outer), &[]);
    let contents =
        [outer, inner].map(|folder| world.spawn("Thing", Some(folder), &at([1.0, 2.0, 3.0])));
    world.run([reparent(outer, Some(parent))]);
    assert!(!world.owns(outer).has(Transform::TYPE));
    for thing in contents {
        assert_near(
            world.replica.pose(thing),
            DAffine3::from_translation(DVec3::new(1.0, 2.0, 3.0)),
        );
    }
}

#[test]
fn where_the_pose_needs_shear_the_position_is_kept_and_the_reply_warns() {
    let mut world = Fixture::empty();
    let stretched = world.spawn(
        "Stretched",
        None,
        &pose([1.0; 3], DQuat::IDENTITY, [4.0, 1.0, 1.0]),
    );
    let diagonal = DQuat::from_rotation_z(FRAC_PI_4);
    let child = world.spawn(
        "Diagonal",
        Some(stretched),
        &pose([1.0, 2.0, 3.0], diagonal, [1.0; 3]),
    );
    let warnings = world.run([reparent(child, None)]).warnings;
    assert_eq!(warnings.len(), 1);
    assert_mentions(&warnings[0], &["Diagonal", "shear"]);

    // The nearest rotation to a stretch after a turn is that turn; each axis gets half of each factor.
    let nearest = Transform {
        position: [5.0, 3.0, 4.0],
        rotation: diagonal.to_array(),
        scale: [2.5, 2.5, 1.0],
    };
    assert_eq!(
        world.component::<Transform>(child).position,
        nearest.position
    );
    assert_near(world.replica.pose(child), nearest.to_affine());
}

#[test]
fn a_flood_of_warnings_is_counted_instead_of_listed() {
    let mut world = Fixture::empty();
    let stretched = world.spawn(
        "Stretched",
        None,
        &pose([0.0; 3], DQuat::IDENTITY, [4.0, 1.0, 1.0]),
    );
    for _ in 0..20 {
        world.spawn(
            "Tilted",
            Some(stretched),
            &pose([0.0; 3], tilt(1.0), [1.0; 3]),
        );
    }
    let warnings = world.run([destroy(stretched)]).warnings;
    assert_eq!(
        (warnings.len(), &*warnings[16]),
        (17, "and 4 more warnings")
    );
}

#[test]
fn positions_and_scales_are_taken_up_to_their_limits_and_refused_beyond() {
    let mut world = Fixture::empty();
    let entity = world.spawn("Thing", None, &at([0.0; 3]));
    let scale = |x: f64| set::<Transform>(entity, Transform::SCALE, [1.0, x, 1.0]);
    for sign in [1.0, -1.0] {
        world.run([
            move_to(entity, [sign * 1e12; 3]),
            scale(sign * 1e-6),
            scale(sign * 1e6),
        ]);
        world.refuse(
            InvalidValue,
            [move_to(entity, [0.0, 0.0, sign * 1e12_f64.next_up()])],
        );
        world.refuse(InvalidValue, [scale(sign * 1e-6_f64.next_down())]);
        world.refuse(InvalidValue, [scale(sign * 1e6_f64.next_up())]);
    }
}

#[test]
fn a_scale_out_of_range_stops_a_reparent_but_not_a_delete() {
    for (above, own, kept) in [
        ([1e-6; 3], [0.5; 3], [1e-6; 3]),
        ([1e-6, 1.0, 1e4], [-0.5, 0.5, 1e4], [-1e-6, 0.5, 1e6]),
    ] {
        let mut world = Fixture::empty();
        let parent = world.spawn("Hidden", None, &pose([3.0; 3], DQuat::IDENTITY, above));
        let folder = world.spawn("Folder", Some(parent), &[]);
        let child = world.spawn("Spark", Some(folder), &pose([0.0; 3], DQuat::IDENTITY, own));
        for moved in [child, folder] {
            let message = world.refuse(InvalidValue, [reparent(moved, None)]);
            assert_mentions(&message, &["Spark", "scale", "to keep its pose"]);
        }
        let warnings = world.run([destroy(parent)]).warnings;
        assert_eq!(warnings.len(), 1);
        assert_mentions(&warnings[0], &["Spark", "scale", "1e-6 to 1e6"]);
        let found = world.component::<Transform>(child);
        assert_eq!((found.position, found.scale), ([3.0; 3], kept));
    }
}

#[test]
fn a_large_entity_cannot_go_under_a_parent_too_small_to_keep_its_size() {
    let mut world = Fixture::empty();
    let [parent, child] = [("Hidden", 1e-6), ("Hall", 100.0)].map(|(name, factor)| {
        world.spawn(name, None, &pose([0.0; 3], DQuat::IDENTITY, [factor; 3]))
    });
    let message = world.refuse(InvalidValue, [reparent(child, Some(parent))]);
    assert_mentions(&message, &["Hall", "scale", "to keep its pose"]);
}

#[test]
fn a_scale_that_only_rounding_takes_out_of_range_is_kept_without_a_warning() {
    let mut world = Fixture::empty();
    for turn in 1..20 {
        let turned = tilt(f64::from(turn));
        let parent = world.spawn("Hidden", None, &pose([0.0; 3], turned, [1e-6; 3]));
        let child = world.spawn("Child", Some(parent), &pose([1.0; 3], tilt(0.3), [1.0; 3]));
        let before = world.replica.pose(child);
        let command = match turn % 2 {
            0 => destroy(parent),
            _ => reparent(child, None),
        };
        assert_eq!(world.run([command]).warnings, [""; 0]);
        assert_near(world.replica.pose(child), before);
    }
}

#[test]
fn a_position_out_of_range_stops_a_reparent_but_not_a_delete() {
    let mut world = Fixture::empty();
    let chain = world.chain(2, &Transform::at([1e12, 1.0, 0.0]));
    let message = world.refuse(InvalidValue, [reparent(chain[1], None)]);
    assert_mentions(
        &message,
        &[&chain[1].to_string(), "position", "to keep its pose"],
    );
    let warnings = world.run([destroy(chain[0])]).warnings;
    assert_mentions(&warnings[0], &[&chain[1].to_string(), "position"]);
    assert_eq!(
        world.component::<Transform>(chain[1]),
        Transform::at([1e12, 2.0, 0.0])
    );
}

#[test]
fn a_parent_can_be_deleted_whose_world_pose_overflows_or_underflows() {
    for (factor, length) in [
        (1e6, 20),
        (1e6, 30),
        (1e6, 60),
        (1e-6, 20),
        (1e-6, 30),
        (1e-6, 60),
    ] {
        let mut world = Fixture::empty();
        let link = Transform {
            position: [1.0; 3],
            rotation: tilt(0.5).to_array(),
            scale: [factor; 3],
        };
        let chain = world.chain(length, &link);
        let warnings = world.run([destroy(chain[length - 2])]).warnings;
        assert!(
            warnings.iter().any(|it| it.contains("nearest scale")),
            "{warnings:?}"
        );
        let scale = world.component::<Transform>(chain[length - 1]).scale;
        assert_eq!(scale.map(f64::abs), [factor; 3], "{length} levels");
    }
}

#[test]
fn a_world_pose_that_overflows_harms_neither_world_nor_replica() {
    let mut world = Fixture::empty();
    let bottom = world
        .chain(
            60,
            &Transform {
                scale: [1e6; 3],
                ..Transform::default()
            },
        )
        .pop();
    let lost = world.spawn("Lost", bottom, &[plain::<MeshRenderer>()]);
    let sibling = world.spawn("Sibling", bottom, &at([1.0; 3]));
    assert!(!world.replica.pose(lost).is_finite());
    world.refuse(InvalidValue, [reparent(lost, None)]);
    world.run([reparent(lost, Some(sibling))]);
    assert_eq!(world.component::<Transform>(lost), Transform::at([-1.0; 3]));
}

#[test]
fn negative_zero_is_stored_as_zero_whether_typed_or_computed() {
    let mut world = Fixture::empty();
    let mirror = world.spawn("Mirror", None, &pose([0.0; 3], DQuat::IDENTITY, [-1.0; 3]));
    let entity = world.spawn("Thing", None, &at([-0.0, 1.0, -0.0]));
    let has_negative_zero = |world: &Fixture| {
        let Transform {
            position, rotation, ..
        } = world.component(entity);
        position
            .iter()
            .chain(&rotation)
            .any(|x| x.to_bits() == (-0.0_f64).to_bits())
    };
    assert!(!has_negative_zero(&world));
    assert!(!world.run([move_to(entity, [0.0, 1.0, -0.0])]).changed);
    world.run([reparent(entity, Some(mirror))]);
    assert!(!has_negative_zero(&world));
}

#[test]
fn a_nearly_unit_rotation_is_stored_as_given_and_any_other_is_normalised() {
    let mut world = Fixture::empty();
    let entity: EntityUuid = world.spawn("Thing", None, &at([0.0; 3]));
    let turn = |y: f64| {
        [set::<Transform>(
            entity,
            Transform::ROTATION,
            [0.0, y, 0.0, 0.0],
        )]
    };
    for (given, stored) in [(1.0 + 9e-7, 1.0 + 9e-7), (1.0 + 2e-6, 1.0), (-5.0, -1.0)] {
        world.run(turn(given));
        assert_eq!(world.component::<Transform>(entity).rotation[1], stored);
    }
    world.refuse(InvalidValue, turn(0.0));
}
