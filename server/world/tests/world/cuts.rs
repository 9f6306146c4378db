//! What cutters cut, as the server and its clients see it.

use std::collections::BTreeMap;

use fastrand::Rng;
use glam::DQuat;
use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue};
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::components::{Block, BlockShape, Described, Operation, Solid, Transform};
use jarvig_protocol::problems::ProblemKind;
use jarvig_protocol::snapshot::{Geometry, RenderSceneSnapshot};
use jarvig_protocol::{Command, ComponentData, EntityUuid, limits};

use crate::fixture::{Fixture, assert_mentions};
use crate::replica::Replica;

fn cutter(size: f64) -> ComponentData {
    let (size, operation) = ([size; 3], Operation::Subtract);
    Block {
        size,
        operation,
        ..Block::default()
    }
    .to_data()
}

/// The mesh of each entity that is cut.
fn cut(scene: &RenderSceneSnapshot) -> BTreeMap<EntityUuid, MeshData> {
    let carved = scene
        .instances()
        .filter_map(|it| match scene.geometry(it.record)? {
            Geometry::Carved(carving) if !carving.cutters().is_empty() => {
                Some((it.record.entity, carving.mesh().clone()))
            }
            _ => None,
        });
    carved.collect()
}

#[test]
fn a_cutter_cuts_its_parent_and_all_below_that_and_nothing_else() {
    let mut world = Fixture::empty();
    let block = [Block::default().to_data()];
    let house = world.spawn("House", None, &block);
    let wall = world.spawn("Wall", Some(house), &block);
    let trim = world.spawn("Trim", Some(wall), &[Solid::default().to_data()]);
    let fence = world.spawn("Fence", None, &block);
    let target = world.spawn("Hole", Some(wall), &[cutter(1.0)]);
    for (parent, mut expected) in [
        (Some(trim), vec![trim]),
        (Some(wall), vec![wall, trim]),
        (None, vec![house, wall, trim, fence]),
    ] {
        world.run([Command::Reparent {
            target,
            parent,
            before: None,
        }]);
        expected.sort_unstable();
        assert_eq!(
            Vec::from_iter(cut(&world.replica.scene).into_keys()),
            expected
        );
    }
    world.run([Command::DestroyEntity { target }]);
    assert!(cut(&world.replica.scene).is_empty());
}

#[test]
fn a_client_that_has_followed_random_edits_has_the_very_meshes_that_a_fresh_view_has() {
    let mut compared = 0;
    for seed in 0..12 {
        let (mut world, mut random) = (Fixture::empty(), Rng::with_seed(seed));
        let far = Transform::at([if seed % 2 == 0 { 1e9 } else { 0.0 }; 3]);
        let mut all = vec![world.spawn("Site", None, &[far.to_data()])];
        for _ in 0..60 {
            let pose = Transform {
                position: [(); 3].map(|()| f64::from(random.i8(-3..=3)) / 2.0),
                rotation: DQuat::from_rotation_y([0.0, 0.0, 0.7][random.usize(..3)]).to_array(),
                scale: [[1.0, 1.0, -1.0][random.usize(..3)], 1.0, 1.0],
            };
            let [target, other] = [(); 2].map(|()| all[random.usize(..all.len())]);
            let set = |component, field, value| Command::SetProperty {
                target,
                component,
                field,
                value,
            };
            let operation = String::from(["add", "subtract"][random.usize(..2)]);
            let command = match random.u8(..10) {
                0..4 => {
                    let shape = [BlockShape::Box, BlockShape::Doorway, BlockShape::Stairs]
                        [random.usize(..3)];
                    let kinds = [
                        cutter(1.5),
                        Block {
                            shape,
                            ..Block::default()
                        }
                        .to_data(),
                        Solid::default().to_data(),
                    ];
                    all.push(world.spawn(
                        "",
                        Some(target),
                        &[pose.to_data(), kinds[random.usize(..3)].clone()],
                    ));
                    continue;
                }
                4..7 => set(Transform::TYPE, Transform::POSITION, pose.position.into()),
                7 => set(Block::TYPE, Block::OPERATION, operation.into()),
                8 => Command::Reparent {
                    target,
                    parent: random.bool().then_some(other),
                    before: None,
                },
                _ => Command::DestroyEntity { target },
            };
            world.attempt([command]).ok();
            world.publish();
            all.retain(|entity| world.world().name(*entity).is_some());
            if all.is_empty() {
                break;
            }
            let followed = cut(&world.replica.scene);
            assert!(
                followed == cut(&Replica::join(&world.session.view()).scene),
                "seed {seed}"
            );
            compared += followed.len();
        }
    }
    assert!(compared > 300, "{compared}");
}

#[test]
fn one_cutter_more_than_the_limit_is_a_problem() {
    let mut world = Fixture::empty();
    let wall = world.spawn("Wall", None, &[Block::default().to_data()]);
    let mut add = |count: usize| {
        let (uuid, parent) = (None, Some(wall));
        let create = Command::CreateEntity {
            uuid,
            name: String::new(),
            parent,
            components: vec![cutter(0.1)],
        };
        world.run(vec![create; count]);
        let problems = world.session.view().problems().listed.into_iter();
        Vec::from_iter(
            problems
                .filter(|it| it.kind == ProblemKind::IncompleteCut)
                .map(|it| it.entity),
        )
    };
    assert_eq!(add(limits::CUTTERS), []);
    assert_eq!(add(1), [wall]);
}

#[test]
fn hollow_makes_slabs_of_a_box_and_gives_any_other_shape_a_cutter() {
    let mut world = Fixture::empty();
    let [room, tower] = [BlockShape::Box, BlockShape::Cylinder].map(|shape| {
        world.spawn(
            "Hut",
            None,
            &[Block {
                shape,
                ..Block::default()
            }
            .to_data()],
        )
    });
    let hollow = |target, thickness| [Command::Hollow { target, thickness }];
    for thickness in [1.0, 0.01, f64::NAN] {
        assert_mentions(
            &world.refuse(InvalidValue, hollow(room, thickness)),
            &["Hut", "walls"],
        );
    }
    assert_eq!(world.run(hollow(room, 0.25)).created.len(), 6);
    assert_mentions(
        &world.refuse(InvalidOperation, hollow(room, 0.25)),
        &["no Block"],
    );
    assert_eq!(world.run(hollow(tower, 0.25)).created.len(), 1);
    assert_eq!(
        Vec::from_iter(cut(&world.replica.scene).into_keys()),
        [tower]
    );
}

#[test]
fn a_block_of_which_nothing_is_left_is_a_problem() {
    let mut world = Fixture::empty();
    let block = world.spawn("Stair", None, &[Block::default().to_data()]);
    for (size, listed) in [(0.5, vec![]), (50.0, vec![(block, ProblemKind::CutAway)])] {
        world.spawn("Inside", Some(block), &[cutter(size)]);
        let problems = world.session.view().problems().listed.into_iter();
        assert_eq!(
            Vec::from_iter(problems.map(|it| (it.entity, it.kind))),
            listed
        );
    }
}
