//! Blocks, as clients get them.

use glam::DVec3;
use jarvig_protocol::ErrorKind::{InvalidValue, Unsupported};
use jarvig_protocol::components::{Block, BlockShape, Described, MeshRenderer, Transform};
use jarvig_protocol::{Class, Command, builtin};

use crate::fixture::{Fixture, assert_mentions};

#[test]
fn a_block_is_an_instance_of_its_size_with_the_grid_on_it() {
    let mut world = Fixture::empty();
    let stairs = Block {
        shape: BlockShape::Stairs,
        size: [1.0, 2.0, 4.0],
        ..Block::default()
    };
    let pose = Transform::at([10.0, 0.0, 0.0]);
    let target = world.spawn("Stairs", None, &[pose.to_data(), stairs.to_data()]);
    let copy = world.run([Command::DuplicateEntity { target }]).created[0];
    for world in [world.replayed(), world.restored(), world] {
        assert_eq!(world.component::<Block>(copy), stairs);
        assert_eq!(world.owns(copy).class(), Some(Class::Block));
        let scene = &world.replica.scene;
        assert_eq!(scene.instance_count(), 2);
        for instance in scene.instances() {
            let corner = instance.world.transform_point3(DVec3::splat(0.5));
            assert_eq!(corner, DVec3::new(10.5, 1.0, 2.0));
            assert_eq!(instance.record.block.as_deref(), Some(&stairs.form()));
            let material = scene.materials_of(instance.record).next().unwrap();
            assert_eq!(scene.material(material).unwrap().asset, builtin::GRID);
        }
    }
}

#[test]
fn a_block_and_a_mesh_on_one_entity_are_two_payloads() {
    let mut world = Fixture::empty();
    let both = [
        MeshRenderer::default().to_data(),
        Block::default().to_data(),
    ];
    let target = world.spawn("Both", None, &both);
    assert_eq!(world.owns(target).class(), Some(Class::Block));
    assert_eq!(world.replica.scene.instance_count(), 2);
    world.refuse(Unsupported, [Command::DuplicateEntity { target }]);
    let component = Block::TYPE;
    world.run([Command::RemoveComponent { target, component }]);
    assert_eq!(world.replica.instance(target).unwrap().block, None);
}

#[test]
fn a_size_outside_its_range_is_refused() {
    let mut world = Fixture::empty();
    let target = world.spawn("Wall", None, &[Block::default().to_data()]);
    for size in [0.049, 1000.1] {
        let set = Command::SetProperty {
            target,
            component: Block::TYPE,
            field: Block::SIZE,
            value: [1.0, size, 1.0].into(),
        };
        assert_mentions(&world.refuse(InvalidValue, [set]), &["Block.size", "Wall"]);
    }
}

#[test]
fn a_preview_moves_a_group_and_leaves_the_replica_hash_alone() {
    let mut world = Fixture::empty();
    let group = world.spawn("Group", None, &[Transform::default().to_data()]);
    world.spawn("Wall", Some(group), &[Block::default().to_data()]);
    let frame = world.ids(group).frame;
    let show = |world: &mut Fixture, x: Option<f64>| {
        let scene = &mut world.replica.scene;
        let before = scene.cursor();
        scene.preview(x.map(|x| (frame, Transform::at([x, 0.0, 0.0]))));
        let moved = scene.changes_since(before).unwrap().instances.len();
        (scene.instances().next().unwrap().world.translation.x, moved)
    };
    assert_eq!(show(&mut world, Some(3.0)), (3.0, 1));
    // The fixture checks the hash with each update.
    world.run([Command::SetProperty {
        target: group,
        component: Transform::TYPE,
        field: Transform::POSITION,
        value: [7.0, 0.0, 0.0].into(),
    }]);
    assert_eq!(show(&mut world, Some(3.0)), (3.0, 0));
    assert_eq!(show(&mut world, None), (7.0, 1));
}
