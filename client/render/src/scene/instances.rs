//! The GPU's list of instances, indexed by `RenderInstanceId` and patched as diffs arrive.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat3, DVec3, Vec3};
use jarvig_protocol::{MaterialInstanceId, RenderInstanceId};
use wgpu::BufferUsages;

use super::casters::MAX_MOVES;
use super::digest;
use super::entity_index::EntityIndex;
use super::groups::{GroupKey, Groups, Member, NO_GROUP, Shape};
use super::overrides::OverriddenSnapshot;
use crate::Gpu;
use crate::assets::Bounds;
use crate::gpu::compute::MAX_THREADS;
use crate::instance_flags::{AUTHORED, BLOCK, CASTS_SHADOWS, MIRRORED, VISIBLE};
use crate::position::Position;

/// How many instances are uploaded at once.
const CHUNK: usize = 1 << 16;
const USAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC);

/// All zeroes is an empty slot.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(super) struct GpuInstance {
    /// Each axis, followed by one coordinate of the offset in the cell.
    columns: [[f32; 4]; 3],
    cell: [i32; 3],
    group_and_flags: u32,
}

impl GpuInstance {
    pub fn group(&self) -> usize {
        (self.group_and_flags & (AUTHORED - 1)) as usize
    }

    pub fn casts_shadows(&self) -> bool {
        self.group_and_flags & CASTS_SHADOWS != 0
    }

    /// The lowest and highest corners of a box in the world around its mesh's `bounds`.
    pub fn corners(&self, bounds: Bounds) -> [DVec3; 2] {
        let [x, y, z] = self.columns.map(|axis| Vec3::from_slice(&axis).as_dvec3());
        let (cell, offset) = (self.cell, self.columns.map(|column| column[3]));
        let axes = DMat3::from_cols(x, y, z);
        let center = Position { cell, offset }.point() + axes * bounds.center.as_dvec3();
        let half = axes.abs() * bounds.half_size.as_dvec3();
        [center - half, center + half]
    }
}

const STRIDE: usize = size_of::<GpuInstance>();

pub(super) struct Instances {
    pub buffer: wgpu::Buffer,
    pub groups: Groups,
    pub by_entity: EntityIndex,
    /// Set when a slot changes its group or its flags.
    pub regrouped: bool,
    /// The rows that casters have left and entered since these were last taken, up to one more
    /// than [`MAX_MOVES`] of each.
    pub moved_casters: [Vec<GpuInstance>; 2],
    /// What `buffer` holds.
    pub rows: Vec<GpuInstance>,
    members: Vec<Member>,
    /// Slots from this one on do not fit on the device.
    limit: usize,
    reported_limit: bool,
}

impl Instances {
    /// With room for about this many.
    pub fn new(gpu: &Gpu, expected: usize) -> Self {
        let limit = gpu.storage_capacity::<GpuInstance>().min(MAX_THREADS - 1);
        let room = expected.next_power_of_two().min(limit);
        Self {
            buffer: gpu.buffer("instances", room * STRIDE, USAGE),
            groups: Groups::new(),
            by_entity: EntityIndex::with_capacity(expected),
            regrouped: true,
            moved_casters: Default::default(),
            rows: Vec::with_capacity(room),
            members: Vec::with_capacity(room),
            limit,
            reported_limit: false,
        }
    }

    /// The group of each slot up to the highest that has been used.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// Reads these instances again, and returns the number of bytes uploaded.
    pub fn patch(
        &mut self,
        gpu: &Gpu,
        overridden: OverriddenSnapshot<'_>,
        sorted: &[RenderInstanceId],
        warnings: &mut Vec<String>,
    ) -> u64 {
        let fitting = sorted.partition_point(|id| (id.0 as usize) < self.limit);
        let (ids, beyond) = sorted.split_at(fitting);
        if !beyond.is_empty() && !std::mem::replace(&mut self.reported_limit, true) {
            warnings.push(format!(
                "this device has room for {} instances; the rest are not drawn",
                self.limit
            ));
        }
        if let Some(last) = ids.last() {
            self.grow(gpu, last.0 as usize + 1);
        }

        for ids in ids.chunks(CHUNK) {
            let rows: Vec<_> = ids.iter().map(|&id| self.read(overridden, id)).collect();
            let overrides = gpu.buffer_of("changed instances", &rows, BufferUsages::COPY_SRC);
            gpu.run(|encoder| {
                let mut from = 0;
                for run in ids.chunk_by(|a, b| a.0 + 1 == b.0) {
                    let to = u64::from(run[0].0) * STRIDE as u64;
                    let size = (run.len() * STRIDE) as u64;
                    encoder.copy_buffer_to_buffer(&overrides, from, &self.buffer, to, size);
                    from += size;
                }
            });
        }
        (ids.len() * STRIDE) as u64
    }

    fn grow(&mut self, gpu: &Gpu, slots: usize) {
        if slots > self.members.len() {
            self.members.resize(slots, Member::default());
            self.rows.resize(slots, GpuInstance::zeroed());
        }
        if (slots * STRIDE) as u64 > self.buffer.size() {
            let room = slots.next_power_of_two().min(self.limit);
            let larger = gpu.buffer("instances", room * STRIDE, USAGE);
            let old = std::mem::replace(&mut self.buffer, larger);
            gpu.run(|encoder| encoder.copy_buffer_to_buffer(&old, 0, &self.buffer, 0, old.size()));
        }
    }

    fn read(&mut self, overridden: OverriddenSnapshot<'_>, id: RenderInstanceId) -> GpuInstance {
        let found = overridden.instance(id);
        let authored = found.filter(|(_, flags)| flags & AUTHORED != 0);
        (self.by_entity).set(id.0, authored.map(|(found, _)| found.record.entity));
        let placed = match (found, overridden.pawn(id)) {
            (Some((found, flags)), _) => {
                Shape::of(found.record, overridden.snapshot).and_then(|shape| {
                    let flags = flags | (CASTS_SHADOWS * u32::from(found.record.cast_shadows));
                    self.place(found.world, shape, &found.record.overrides, flags)
                })
            }
            (_, Some(&(world, color))) => {
                self.place(world, Shape::Pawn(color), &[], VISIBLE | CASTS_SHADOWS)
            }
            _ => overridden.prop(id).and_then(|prop| {
                let volume = |tint| Shape::Volume(prop.mesh, tint);
                let shape = prop.tint.map_or(Shape::Mesh(prop.mesh), volume);
                self.place(prop.world, shape, &[], VISIBLE)
            }),
        };
        let (row, member) = placed.unwrap_or((GpuInstance::zeroed(), Member::default()));
        // It joins before it leaves, so that moving a group's only member does not end the group.
        let before = std::mem::replace(&mut self.members[id.0 as usize], member);
        self.regrouped |= (before.group, before.flags) != (member.group, member.flags);
        if before.group != NO_GROUP {
            self.groups.leave(before);
        }
        let old = std::mem::replace(&mut self.rows[id.0 as usize], row);
        for (moved, place) in self.moved_casters.iter_mut().zip([old, row]) {
            if moved.len() <= MAX_MOVES && place.casts_shadows() && old != row {
                moved.push(place);
            }
        }
        row
    }

    /// `None` if the pose overflows.
    fn place(
        &mut self,
        world: DAffine3,
        shape: Shape,
        overrides: &[Option<MaterialInstanceId>],
        flags: u32,
    ) -> Option<(GpuInstance, Member)> {
        let axes = Some(world.matrix3.as_mat3()).filter(|axes| axes.is_finite())?;
        let Position { cell, offset } = Position::of(world.translation)?;
        let mirrored = world.matrix3.determinant() < 0.0;
        let mut row = GpuInstance {
            columns: [0, 1, 2].map(|i| axes.col(i).extend(offset[i]).into()),
            cell,
            group_and_flags: (MIRRORED * u32::from(mirrored))
                | (flags & CASTS_SHADOWS)
                | (BLOCK * u32::from(matches!(shape, Shape::Block(_) | Shape::Carved(_)))),
        };
        let pose = digest(bytemuck::bytes_of(&row)) as u32;
        let key = GroupKey::new(shape, overrides, mirrored);
        row.group_and_flags |= flags;
        let member = self.groups.join(key, pose, row.group_and_flags);
        row.group_and_flags |= member.group;
        Some((row, member))
    }
}
