//! Short ways to place blocks, cutters, groups and prefabs.

use std::f64::consts::PI;

use glam::{DAffine3, DQuat, DVec3};
use jarvig_protocol::components::{
    Block, BlockShape, Described, Mapping, MeshRenderer, Operation, Transform,
};
use jarvig_protocol::prefab::Salt;
use jarvig_protocol::{AssetUuid, Command, ComponentData, EntityUuid, builtin, digest};

use super::Content;
use crate::id_generator::IdGenerator;

/// A block's name, the middle of its underside, and its size.
pub(super) type Part<'a> = (&'a str, [f64; 3], [f64; 3]);

pub(super) struct Builder<'a> {
    content: &'a mut Content,
    id_generator: &'a mut IdGenerator,
    /// What new entities go under.
    parent: Option<EntityUuid>,
    /// From the poses that are given into the parent's frame, if the two differ.
    offset: Option<DAffine3>,
}

#[derive(Clone, Copy)]
pub(super) struct Prefab {
    pub asset: AssetUuid,
    /// That of the entities that it was made of.
    salt: Salt,
}

impl Prefab {
    /// An instance's copy of one of the entities that the prefab was made of.
    pub fn part(self, instance: EntityUuid, original: EntityUuid) -> EntityUuid {
        Salt::of(instance).part_of(self.salt.source_of(original))
    }
}

impl<'a> Builder<'a> {
    pub fn new(content: &'a mut Content, id_generator: &'a mut IdGenerator) -> Self {
        Self {
            content,
            id_generator,
            parent: None,
            offset: None,
        }
    }

    pub fn send(&mut self, command: Command) {
        self.content.commands.push(command);
    }

    pub fn cuboid(&mut self, material: AssetUuid, part: Part<'_>) -> EntityUuid {
        self.block(BlockShape::Box, 0.0, material, part)
    }

    pub fn cylinder(&mut self, material: AssetUuid, part: Part<'_>) -> EntityUuid {
        self.block(BlockShape::Cylinder, 0.0, material, part)
    }

    pub fn cone(&mut self, material: AssetUuid, part: Part<'_>) -> EntityUuid {
        self.block(BlockShape::Cone, 0.0, material, part)
    }

    /// Unturned, it rises to the north.
    pub fn ramp(&mut self, about_y: f64, material: AssetUuid, part: Part<'_>) {
        self.block(BlockShape::Ramp, about_y, material, part);
    }

    pub fn block(
        &mut self,
        shape: BlockShape,
        about_y: f64,
        material: AssetUuid,
        part: Part<'_>,
    ) -> EntityUuid {
        let block = Block {
            shape,
            material,
            ..Block::default()
        };
        self.stand(block, about_y, part)
    }

    /// A block that is hollowed, and whose textures go on across its walls.
    pub fn room(
        &mut self,
        shape: BlockShape,
        thickness: f64,
        material: AssetUuid,
        part: Part<'_>,
    ) -> EntityUuid {
        let block = Block {
            shape,
            material,
            mapping: match shape {
                BlockShape::Box => Mapping::World,
                _ => Mapping::Own,
            },
            ..Block::default()
        };
        let target = self.stand(block, 0.0, part);
        self.send(Command::Hollow { target, thickness });
        target
    }

    /// A cutter that stands as any other block would, and is then made the child of what it cuts.
    pub fn cut(&mut self, what: EntityUuid, shape: BlockShape, about_y: f64, part: Part<'_>) {
        let block = Block {
            shape,
            operation: Operation::Subtract,
            ..Block::default()
        };
        let target = self.stand(block, about_y, part);
        self.send(Command::Reparent {
            target,
            parent: Some(what),
            before: None,
        });
    }

    fn stand(&mut self, block: Block, about_y: f64, part: Part<'_>) -> EntityUuid {
        let (name, [x, y, z], size) = part;
        let pose = turned([x, y + size[1] / 2.0, z], about_y);
        self.add(name, pose, [Block { size, ..block }.to_data()])
    }

    /// A box whose length lies between two points. It has a width, which is level, and a thickness.
    pub fn beam(
        &mut self,
        material: AssetUuid,
        name: &str,
        ends: [[f64; 3]; 2],
        [width, thickness]: [f64; 2],
    ) -> EntityUuid {
        let [from, to] = ends.map(DVec3::from);
        let block = Block {
            size: [width, thickness, from.distance(to)],
            material,
            ..Block::default()
        };
        let pose = aimed(from.midpoint(to).into(), to.into());
        self.add(name, pose, [block.to_data()])
    }

    pub fn ball(&mut self, material: AssetUuid, (name, [x, y, z], scale): Part<'_>) {
        let pose = Transform {
            scale,
            ..Transform::at([x, y + scale[1] / 2.0, z])
        };
        self.add(name, pose, [sphere(material).to_data()]);
    }

    pub fn group(&mut self, name: &str, at: [f64; 3], fill: impl FnOnce(&mut Self)) -> EntityUuid {
        let group = self.add(name, Transform::at(at), []);
        self.under(group, fill);
        group
    }

    pub fn under<T>(&mut self, parent: EntityUuid, fill: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.parent.replace(parent), self.offset.take());
        let made = fill(self);
        (self.parent, self.offset) = outer;
        made
    }

    /// Builds as if under an entity with this pose.
    pub fn at(&mut self, pose: Transform, fill: impl FnOnce(&mut Self)) {
        let inner = self.placed(pose).to_affine();
        let outer = self.offset.replace(inner);
        fill(self);
        self.offset = outer;
    }

    fn placed(&self, pose: Transform) -> Transform {
        let Some(offset) = self.offset else {
            return pose;
        };
        let (_, rotation, position) = (offset * pose.to_affine()).to_scale_rotation_translation();
        Transform {
            position: ((position * 1e4).round() / 1e4 + 0.0).into(),
            rotation: rotation.to_array(),
            ..pose
        }
    }

    pub fn add<const N: usize>(
        &mut self,
        name: &str,
        pose: Transform,
        payload: [ComponentData; N],
    ) -> EntityUuid {
        let (uuid, pose) = (self.id_generator.uuid(), self.placed(pose));
        self.send(Command::CreateEntity {
            uuid: Some(uuid),
            name: name.into(),
            parent: self.parent,
            components: [pose.to_data()].into_iter().chain(payload).collect(),
        });
        uuid
    }

    pub fn attach(&mut self, target: EntityUuid, data: ComponentData) {
        self.send(Command::AddComponent {
            target,
            component: data.type_id,
            fields: data.fields,
        });
    }

    /// Makes a prefab of what `fill` builds, and leaves no instance of it.
    pub fn prefab(&mut self, folder: &str, name: &str, fill: impl FnOnce(&mut Self)) -> Prefab {
        let from = self.group(name, [0.0; 3], fill);
        let asset = AssetUuid::from_random_bits(digest::hash128(0, &(folder, name)));
        self.send(Command::CreatePrefab {
            uuid: Some(asset),
            name: name.into(),
            from,
        });
        self.send(Command::MoveAssets {
            assets: vec![asset],
            folder: folder.into(),
        });
        self.send(Command::DestroyTree {
            targets: vec![from],
        });
        let salt = Salt::of(from);
        Prefab { asset, salt }
    }

    pub fn place(&mut self, prefab: Prefab, pose: Transform) -> EntityUuid {
        let (uuid, pose) = (self.id_generator.uuid(), self.placed(pose));
        self.send(Command::PlacePrefab {
            uuid: Some(uuid),
            prefab: prefab.asset,
            name: None,
            parent: self.parent,
            pose: pose.to_fields().into(),
        });
        uuid
    }
}

pub(super) fn sphere(material: AssetUuid) -> MeshRenderer {
    MeshRenderer {
        mesh: builtin::SPHERE,
        materials: vec![Some(material)],
        ..MeshRenderer::default()
    }
}

pub(super) fn turned(position: [f64; 3], about_y: f64) -> Transform {
    Transform {
        rotation: DQuat::from_rotation_y(about_y).to_array(),
        ..Transform::at(position)
    }
}

/// Upright, with its −Z towards `target`.
pub(super) fn aimed(position: [f64; 3], target: [f64; 3]) -> Transform {
    let aim = (DVec3::from(target) - DVec3::from(position)).normalize();
    let (yaw, pitch) = (aim.x.atan2(aim.z) - PI, aim.y.asin());
    Transform {
        rotation: (DQuat::from_rotation_y(yaw) * DQuat::from_rotation_x(pitch)).to_array(),
        ..Transform::at(position)
    }
}
