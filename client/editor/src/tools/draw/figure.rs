//! What the Draw tool can make, and the commands that make it.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DQuat, DVec3};
use jarvig_protocol::block::prism;
use jarvig_protocol::components::{Block, BlockShape, Described, Mapping, Solid, Transform};
use jarvig_protocol::{Aabb, AssetUuid, Command, ComponentData, EntityUuid};
use serde::{Deserialize, Serialize};

use super::plane::WorkPlane;
use crate::scene::{BLOCK_SIZES, tidy};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Figure {
    #[default]
    Box,
    Room,
    Polygon,
    Ramp,
    Stairs,
    SpiralStairs,
    Roof,
    Arch,
    Cylinder,
    Cone,
    Sphere,
}

impl Figure {
    pub const ALL: [Self; 11] = {
        use Figure::*;
        [
            Box,
            Room,
            Polygon,
            Ramp,
            Stairs,
            SpiralStairs,
            Roof,
            Arch,
            Cylinder,
            Cone,
            Sphere,
        ]
    };

    pub fn name(self) -> &'static str {
        [
            "Box",
            "Room",
            "Polygon",
            "Ramp",
            "Stairs",
            "Spiral stairs",
            "Roof",
            "Arch",
            "Cylinder",
            "Cone",
            "Sphere",
        ][self as usize]
    }

    /// The height that it has until the user gives it one, in metres.
    pub fn first_height(self) -> f64 {
        match self {
            Self::Room => 3.5,
            Self::SpiralStairs | Self::Polygon | Self::Arch => 3.0,
            _ => 2.0,
        }
    }

    fn shape(self) -> BlockShape {
        match self {
            Self::Box | Self::Room | Self::Polygon => BlockShape::Box,
            Self::Ramp => BlockShape::Ramp,
            Self::Stairs => BlockShape::Stairs,
            Self::SpiralStairs => BlockShape::SpiralStairs,
            Self::Roof => BlockShape::Roof,
            Self::Arch => BlockShape::Arch,
            Self::Cylinder => BlockShape::Cylinder,
            Self::Cone => BlockShape::Cone,
            Self::Sphere => BlockShape::Sphere,
        }
    }

    /// Stairs rise the way that the drag went, a ridge runs along the longer side, and an arch spans it.
    fn heading(self, drag: DVec3, size: DVec3) -> f64 {
        match self {
            Self::Ramp | Self::Stairs if drag.x.abs() > drag.z.abs() => {
                -FRAC_PI_2 * drag.x.signum()
            }
            Self::Ramp | Self::Stairs if drag.z > 0.0 => PI,
            Self::Roof if size.x > size.z => FRAC_PI_2,
            Self::Arch if size.z > size.x => FRAC_PI_2,
            _ => 0.0,
        }
    }
}

/// A figure in the making.
#[derive(Clone, Debug)]
pub struct Outline {
    pub entity: EntityUuid,
    pub figure: Figure,
    pub plane: WorkPlane,
    /// The opposite corners of a rectangle, or the corners of a polygon. The last follows the pointer.
    pub points: Vec<DVec3>,
    /// Along the plane's normal.
    pub height: f64,
}

impl Outline {
    /// Along the plane's axes.
    pub fn bounds(&self) -> Aabb {
        let flat = Aabb::around(self.points.iter().copied()).unwrap_or(Aabb::POINT);
        flat.union(flat.shifted(self.plane.normal * self.height))
    }

    /// Or why there are none.
    pub fn commands(
        &self,
        name: &str,
        material: AssetUuid,
        thickness: f64,
    ) -> Result<Vec<Command>, String> {
        let (bounds, [least, most]) = (self.bounds(), BLOCK_SIZES);
        let size = bounds.size().map(tidy);
        if size.min_element() < least || size.max_element() > most {
            return Err(format!("Each side must be from {least} to {most} m long"));
        }
        let (position, heading, drawn) = match self.figure {
            Figure::Polygon => (self.points[0], 0.0, self.prism(material)?),
            figure => {
                let heading = figure.heading(self.points[1] - self.points[0], size);
                let is_across = heading.abs() == FRAC_PI_2;
                let block = Block {
                    shape: figure.shape(),
                    size: if is_across {
                        [size.z, size.y, size.x]
                    } else {
                        size.into()
                    },
                    material,
                    mapping: Mapping::World,
                    ..Block::default()
                };
                if figure == Figure::Room {
                    let too_small = |cause| format!("This is too small for a room: {cause}");
                    jarvig_protocol::block::hollow(&block, thickness).map_err(too_small)?;
                }
                (bounds.center(), heading, block.to_data())
            }
        };
        let pose = Transform {
            rotation: (self.plane.turn * DQuat::from_rotation_y(heading)).to_array(),
            ..Transform::at((self.plane.turn * position).map(tidy).into())
        };
        let create = Command::CreateEntity {
            uuid: Some(self.entity),
            name: name.into(),
            parent: None,
            components: vec![pose.to_data(), drawn],
        };
        let target = self.entity;
        let hollow = (self.figure == Figure::Room).then_some(Command::Hollow { target, thickness });
        Ok([create].into_iter().chain(hollow).collect())
    }

    fn prism(&self, material: AssetUuid) -> Result<ComponentData, String> {
        let outline = Vec::from_iter(
            self.points
                .iter()
                .map(|at| (*at - self.points[0]).map(tidy)),
        );
        let shape = prism(&outline, self.plane.normal * self.height);
        let shape = shape.map_err(|_| "The outline must not touch or cross itself")?;
        Ok(Solid {
            shape,
            material,
            ..Solid::default()
        }
        .to_data())
    }
}
