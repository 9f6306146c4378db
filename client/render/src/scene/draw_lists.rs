//! The tables from which culling makes draws. Each level of detail of each group has a list, with
//! room for all of the group's members. `draw_lists.wgsl` describes the rows.

use bytemuck::{Pod, Zeroable};
use wgpu::BufferUsages;
use wgpu::util::DrawIndexedIndirectArgs;

use super::batches::{Draw, GroupAppearance};
use super::groups::Groups;
use crate::Gpu;
use crate::gpu::resources::StorageBuffer;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct GpuGroup {
    center: [f32; 3],
    first_level: u32,
    half_size: [f32; 3],
    level_count: u32,
    ellipsoid_scale: f32,
    padding: [u32; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct GpuLevel {
    error: f32,
    first_entry: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct SubDraw {
    index_count: u32,
    first_index: u32,
    base_vertex: i32,
    level: u32,
    leads: u32,
}

/// What the counts start with.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct CullTotals {
    pub in_frustum: u32,
    pub shaded: u32,
    pub triangles: u32,
    candidates: u32,
}

/// A slot and a label.
pub(crate) type Entry = [u32; 2];
type Candidate = [u32; 6];

pub(crate) struct DrawLists {
    pub groups: StorageBuffer,
    pub levels: StorageBuffer,
    pub sub_draws: StorageBuffer,
    pub sub_draw_count: u32,
    /// What all instances come to at their finest.
    pub triangles: u64,
    /// Culling writes these four, and each pass overwrites those of the pass before.
    pub counts: StorageBuffer,
    pub entries: StorageBuffer,
    pub candidates: StorageBuffer,
    pub arguments: StorageBuffer,
}

impl DrawLists {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let table = |label| StorageBuffer::new(gpu, label, BufferUsages::empty());
        Self {
            groups: table("groups"),
            levels: table("levels of detail"),
            sub_draws: table("sub-draws"),
            sub_draw_count: 0,
            triangles: 0,
            counts: StorageBuffer::new(gpu, "list lengths", BufferUsages::COPY_SRC),
            entries: StorageBuffer::new(gpu, "listed instances", BufferUsages::VERTEX),
            candidates: table("candidates"),
            arguments: StorageBuffer::new(gpu, "draw arguments", BufferUsages::INDIRECT),
        }
    }

    /// Describes the groups, and gives each draw its place among the arguments.
    pub(super) fn describe(
        &mut self,
        gpu: &Gpu,
        appearances: &[GroupAppearance],
        draws: &mut [Draw],
    ) {
        let mut levels = 0;
        let mut groups = Vec::with_capacity(appearances.len());
        for appearance in appearances {
            let bounds = appearance.bounds.unwrap_or_default();
            groups.push(GpuGroup {
                center: bounds.center.into(),
                first_level: levels,
                half_size: bounds.half_size.into(),
                level_count: appearance.errors.len() as u32,
                ellipsoid_scale: bounds.ellipsoid_scale,
                padding: [0; 3],
            });
            levels += appearance.errors.len() as u32;
        }

        let mut sub_draws = Vec::new();
        for draw in draws {
            let (group, first) = (&groups[draw.group as usize], sub_draws.len() as u32);
            for (level, detail) in (0..group.level_count).zip(&draw.mesh.levels) {
                let indices = &detail.primitives[draw.primitive];
                sub_draws.push(SubDraw {
                    index_count: indices.len() as u32,
                    first_index: indices.start,
                    base_vertex: draw.mesh.base_vertex,
                    level: group.first_level + level,
                    leads: (draw.primitive == 0 && draw.material.layer.is_none()).into(),
                });
            }
            draw.sub_draws = first..sub_draws.len() as u32;
        }
        self.sub_draw_count = sub_draws.len() as u32;
        self.groups.write(gpu, &groups);
        self.sub_draws.write(gpu, &sub_draws);
        (self.arguments).resize::<DrawIndexedIndirectArgs>(gpu, sub_draws.len() * 2);
        let words = size_of::<CullTotals>() / size_of::<u32>() + levels.max(1) as usize * 3;
        self.counts.resize::<u32>(gpu, words);
    }

    /// Gives each list its room.
    pub(super) fn lay_out(&mut self, gpu: &Gpu, appearances: &[GroupAppearance], groups: &Groups) {
        let (mut levels, mut entries, mut instances) = (Vec::new(), 0, 0);
        self.triangles = 0;
        for (group, appearance) in groups.all().iter().zip(appearances) {
            let members = group.as_ref().map_or(0, |group| group.members);
            for &error in &appearance.errors {
                let first_entry = entries;
                levels.push(GpuLevel { error, first_entry });
                entries += members;
            }
            instances += members as usize;
            self.triangles += u64::from(members) * appearance.triangles;
        }
        self.levels.write(gpu, &levels);
        self.entries.resize::<Entry>(gpu, entries as usize);
        self.candidates.resize::<Candidate>(gpu, instances);
    }
}
