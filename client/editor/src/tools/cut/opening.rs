//! The cutters that make an opening through a wall, and through those that stand back to back with it.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DQuat, DVec3};
use jarvig_protocol::block;
use jarvig_protocol::components::{Block, BlockShape, Described, Operation, Transform};
use jarvig_protocol::snapshot::RenderInstance;
use jarvig_protocol::{Command, EntityUuid};
use jarvig_view::{Hit, Ray};

use crate::scene::{BLOCK_SIZES, Scene, tidy};
use crate::tools::draw::WorkPlane;

/// In metres: how far a cutter reaches beyond its wall, how near two walls are that count as one, and how
/// thick the second of those may be.
const MARGIN: f64 = 0.25;
const TOUCHING: f64 = 0.01;
const THICKEST: f64 = 2.0;
const MOST_WALLS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Profile {
    #[default]
    Square,
    Arched,
    Round,
}

impl Profile {
    pub const ALL: [Self; 3] = [Self::Square, Self::Arched, Self::Round];
}

#[derive(Clone, Debug)]
pub struct Wall {
    pub entity: EntityUuid,
    /// The uuid that its cutter will have.
    pub cutter: EntityUuid,
    frame: DAffine3,
    /// How far behind the plane it starts and ends.
    depths: [f64; 2],
    is_round: bool,
}

/// An opening that is being dragged out.
#[derive(Clone, Debug)]
pub struct Opening {
    pub plane: WorkPlane,
    pub corner: DVec3,
    pub walls: Vec<Wall>,
}

/// Where a ray that has come this far enters a block, and where it leaves it again.
fn passage(scene: Scene<'_>, instance: RenderInstance<'_>, ray: &Ray, depth: f64) -> Option<Wall> {
    let form = instance
        .record
        .block
        .as_deref()
        .filter(|form| !form.is_cutter)?;
    let frame = *scene.snapshot.world_pose(instance.record.frame)?;
    let next_surface = |from: f64| {
        let onward = Ray {
            origin: ray.at(from),
            ..*ray
        };
        Some(from + scene.cast(&onward, [instance].into_iter())?.distance)
    };
    let first = next_surface(depth - TOUCHING)?;
    let (own, at) = (
        block::bounds(form),
        frame.inverse().transform_point3(ray.at(depth)),
    );
    let depths = match first <= depth + TOUCHING {
        true => [first, next_surface(first + 1e-3)?],
        // It overlaps the wall before it.
        false => (own.min.cmplt(at).all() && own.max.cmpgt(at).all()).then_some([0.0, first])?,
    };
    Some(Wall {
        entity: instance.record.entity,
        cutter: EntityUuid::random(),
        // Until a room is saved, its walls go by its uuid.
        frame: scene.world_pose(instance.record.entity)?,
        depths,
        is_round: matches!(
            form.shape,
            BlockShape::Cylinder | BlockShape::Cone | BlockShape::Sphere
        ),
    })
}

impl Opening {
    /// `None` unless what was hit is a block or a solid.
    pub fn new(
        scene: Scene<'_>,
        hit: &Hit,
        instance: RenderInstance<'_>,
        grid: Option<f64>,
    ) -> Option<Self> {
        let plane = WorkPlane::at(hit, grid);
        let ray = Ray {
            origin: hit.point,
            direction: plane.turn * -plane.normal,
        };
        let mut walls = vec![passage(scene, instance, &ray, 0.0)?];
        while let Some(depth) = walls
            .last()
            .map(|wall| wall.depths[1])
            .filter(|_| walls.len() < MOST_WALLS)
        {
            let near =
                jarvig_protocol::Aabb::around([-TOUCHING, TOUCHING].map(|by| ray.at(depth + by)))?;
            let is_new = |other: &RenderInstance<'_>| {
                walls.iter().all(|wall| wall.entity != other.record.entity)
            };
            let mut behind = (scene.near(|bounds| bounds.meets(&near)).filter(is_new))
                .filter_map(|other| passage(scene, other, &ray, depth));
            let next = behind.find(|wall| wall.depths[1] - depth <= THICKEST);
            drop(behind);
            let Some(next) = next else { break };
            walls.push(next);
        }
        // On a slope, the plane is not quite where the pointer was.
        let behind = (plane.turn * plane.start - hit.point).dot(ray.direction);
        walls
            .iter_mut()
            .for_each(|wall| wall.depths = wall.depths.map(|depth| depth - behind));
        Some(Self {
            plane,
            corner: plane.start,
            walls,
        })
    }

    /// Turns a cutter's own axes, of which Z goes through the wall, into the plane's.
    fn facing(&self) -> DQuat {
        match self.plane.axis() {
            0 => DQuat::from_rotation_y(FRAC_PI_2),
            1 => DQuat::from_rotation_x(-FRAC_PI_2),
            _ => DQuat::IDENTITY,
        }
    }

    /// Its width and its height.
    pub fn size(&self) -> [f64; 2] {
        let size = (self.facing().inverse() * (self.corner - self.plane.start)).abs();
        [size.x, size.y].map(tidy)
    }

    /// None if it is too small or too large.
    pub fn commands(&self, profile: Profile, name: &str) -> Vec<Command> {
        let ([width, height], [least, most]) = (self.size(), BLOCK_SIZES);
        let cutter = |wall: &Wall| {
            let bulge = if wall.is_round || self.plane.axis() == 1 {
                width.max(height) / 4.0
            } else {
                0.0
            };
            let ([from, to], margin) = (wall.depths, MARGIN + bulge);
            let depth = ((to - from + 2.0 * margin) * 1e3).round() / 1e3;
            let centre =
                self.plane.start.midpoint(self.corner) - self.plane.normal * from.midpoint(to);
            let (shape, upright, size) = match profile {
                Profile::Square => (BlockShape::Box, DQuat::IDENTITY, [width, height, depth]),
                Profile::Arched => (BlockShape::Doorway, DQuat::IDENTITY, [width, height, depth]),
                Profile::Round => (
                    BlockShape::Cylinder,
                    DQuat::from_rotation_x(FRAC_PI_2),
                    [width, depth, height],
                ),
            };
            let world = self.plane.frame()
                * DAffine3::from_rotation_translation(self.facing() * upright, centre);
            let (scale, rotation, position) =
                (wall.frame.inverse() * world).to_scale_rotation_translation();
            let micrometres = |value: f64| tidy((value * 1e6).round() / 1e6);
            let pose = Transform {
                position: position.map(micrometres).into(),
                rotation: rotation.normalize().to_array(),
                scale: scale
                    .map(|factor| {
                        if (factor.abs() - 1.0).abs() < 1e-9 {
                            factor.signum()
                        } else {
                            factor
                        }
                    })
                    .into(),
            };
            let block = Block {
                shape,
                size: size.map(|side| side.min(most)),
                operation: Operation::Subtract,
                ..Block::default()
            };
            Command::CreateEntity {
                uuid: Some(wall.cutter),
                name: name.into(),
                parent: Some(wall.entity),
                components: vec![pose.to_data(), block.to_data()],
            }
        };
        let fits = width.min(height) >= least && width.max(height) <= most;
        self.walls.iter().filter(|_| fits).map(cutter).collect()
    }
}
