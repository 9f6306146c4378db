//! Short ways to place blocks, balls and groups.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};
use jarvig_protocol::components::{Block, BlockShape, Described, MeshRenderer, Transform};
use jarvig_protocol::{AssetUuid, Command, ComponentData, EntityUuid, builtin};

use crate::id_generator::IdGenerator;
use crate::template::Content;

/// A block's name, the middle of its underside, and its size.
pub(super) type Part<'a> = (&'a str, [f64; 3], [f64; 3]);

pub(super) struct Builder<'a> {
    pub content: &'a mut Content,
    pub id_generator: &'a mut IdGenerator,
    /// What new entities go under.
    pub parent: Option<EntityUuid>,
}

impl Builder<'_> {
    pub fn cuboid(&mut self, material: AssetUuid, part: Part<'_>) {
        self.block(BlockShape::Box, 0.0, material, part);
    }

    pub fn cylinder(&mut self, material: AssetUuid, part: Part<'_>) {
        self.block(BlockShape::Cylinder, 0.0, material, part);
    }

    /// Unturned, it rises to the north.
    pub fn ramp(&mut self, about_y: f64, material: AssetUuid, part: Part<'_>) {
        self.block(BlockShape::Ramp, about_y, material, part);
    }

    pub fn block(&mut self, shape: BlockShape, about_y: f64, material: AssetUuid, part: Part<'_>) {
        let (name, [x, y, z], size) = part;
        let pose = Transform {
            rotation: DQuat::from_rotation_y(about_y).to_array(),
            ..Transform::at([x, y + size[1] / 2.0, z])
        };
        let block = Block {
            shape,
            size,
            material,
            ..Block::default()
        };
        self.add(name, pose, [block.to_data()]);
    }

    pub fn ball(&mut self, material: AssetUuid, (name, [x, y, z], scale): Part<'_>) {
        let pose = Transform {
            scale,
            ..Transform::at([x, y + scale[1] / 2.0, z])
        };
        self.add(name, pose, [sphere(material).to_data()]);
    }

    pub fn group(&mut self, name: &str, at: [f64; 3], fill: impl FnOnce(&mut Self)) {
        let group = self.add(name, Transform::at(at), []);
        let outer = self.parent.replace(group);
        fill(self);
        self.parent = outer;
    }

    pub fn add<const N: usize>(
        &mut self,
        name: &str,
        pose: Transform,
        payload: [ComponentData; N],
    ) -> EntityUuid {
        let uuid = self.id_generator.uuid();
        self.content.commands.push(Command::CreateEntity {
            uuid: Some(uuid),
            name: name.into(),
            parent: self.parent,
            components: [pose.to_data()].into_iter().chain(payload).collect(),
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

/// Upright, with its −Z towards `target`.
pub(super) fn aimed(position: [f64; 3], target: [f64; 3]) -> Transform {
    let aim = (DVec3::from(target) - DVec3::from(position)).normalize();
    let (yaw, pitch) = (aim.x.atan2(aim.z) - PI, aim.y.asin());
    Transform {
        rotation: (DQuat::from_rotation_y(yaw) * DQuat::from_rotation_x(pitch)).to_array(),
        ..Transform::at(position)
    }
}
