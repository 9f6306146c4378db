//! Meshes with triangles to spare, and many of them.

use std::f32::consts::{PI, TAU};
use std::num::NonZeroU32;

use glam::{DQuat, DVec3, Vec3};
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::components::Transform;
use jarvig_protocol::snapshot::{FrameRecord, InstanceRecord};
use jarvig_protocol::{EntityUuid, FrameId, MeshId, SlotId};

use crate::world::World;

/// A sheet of `side` × `side` squares, bent by a map from the unit square to a point and a normal.
pub fn sheet(side: u32, bend: impl Fn(f32, f32) -> (Vec3, Vec3)) -> Primitive {
    let across = side + 1;
    let uvs =
        (0..across * across).map(|i| [i % across, i / across].map(|it| it as f32 / side as f32));
    let points: Vec<_> = uvs.map(|[u, v]| bend(u, v)).collect();
    let corners = (0..side * side).map(|i| i / side * across + i % side);
    let square = |at| [0, across, 1, 1, across, across + 1].map(|step| at + step);
    Primitive {
        positions: points.iter().map(|it| it.0.into()).collect(),
        normals: points.iter().map(|it| it.1.normalize().into()).collect(),
        indices: corners.flat_map(square).collect(),
        ..Primitive::default()
    }
}

/// A closed ball 1 m across, of about 2 × `side`² triangles.
pub fn ball(side: u32) -> MeshData {
    let bend = |u: f32, v: f32| {
        // The seam and the poles must meet exactly.
        let (round, radius) = (u.fract() * TAU, (v.fract() * PI).sin());
        let way = Vec3::new(radius * round.sin(), (v * PI).cos(), radius * round.cos()) + 0.0;
        (way / 2.0, way)
    };
    MeshData {
        primitives: vec![sheet(side, bend)],
    }
}

/// A pose 1.5 m above a grid of 3 m squares. It is turned, stretched and perhaps mirrored by its
/// `number`, and what stands at it touches no neighbour.
pub fn strewn(number: u32, [column, row]: [i32; 2]) -> Transform {
    let [a, b, c] = [0.618_034, 0.754_878, 0.569_840].map(|it| (f64::from(number) * it).fract());
    let mirror = if number.is_multiple_of(7) { -1.0 } else { 1.0 };
    Transform {
        position: [f64::from(column) * 3.0, 1.5, f64::from(row) * 3.0],
        rotation: DQuat::from_scaled_axis(DVec3::new(a, b, c) * 4.0).to_array(),
        scale: [a * mirror, b, c].map(|it| (it + it.signum() * 0.05) * 1.5),
    }
}

impl World {
    /// An instance at each pose, in one diff.
    pub fn scatter(
        &mut self,
        mesh: MeshId,
        poses: impl IntoIterator<Item = Transform>,
    ) -> Vec<InstanceRecord> {
        let (mut frames, mut records) = (Vec::new(), Vec::new());
        for local in poses {
            let (id, parent) = (self.id::<FrameId>(), None);
            frames.push(FrameRecord { id, parent, local });
            records.push(InstanceRecord {
                object: SlotId::new(id.slot(), NonZeroU32::MIN),
                entity: EntityUuid::random(),
                frame: id,
                mesh,
                overrides: Vec::new(),
                cast_shadows: true,
                block: None,
                chunk: None,
            });
        }
        self.edit(|diff| (diff.frames, diff.instances) = (frames, records.clone()));
        records
    }
}
