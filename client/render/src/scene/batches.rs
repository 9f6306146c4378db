//! The draws that the groups come to, and the tables from which culling sizes them.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use jarvig_protocol::MaterialInstanceId;
use jarvig_protocol::components::{AlphaMode, Material};
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use wgpu::BufferUsages;

use super::digest;
use super::groups::{GroupKey, Groups};
use super::materials::{GpuMaterial, Materials};
use crate::Gpu;
use crate::assets::{Assets, Bounds, GpuMesh, Residency, Role};
use crate::resources::Table;

/// The most draws in a pass.
const MOST_DRAWS: usize = 1 << 20;

/// One primitive, for every visible member of one group.
#[derive(Clone)]
pub(crate) struct Draw {
    pub group: u32,
    pub mesh: Arc<GpuMesh>,
    pub indices: Range<u32>,
    pub material: Arc<GpuMaterial>,
    pub mirrored: bool,
}

impl Draw {
    pub fn is_blended(&self) -> bool {
        self.material.variant.alpha_mode == AlphaMode::Blend
    }
}

/// What the members of one group look like.
#[derive(Default)]
pub(super) struct Look {
    /// `None` until there is something to draw.
    pub bounds: Option<Bounds>,
    /// The draws that must be made in order of distance.
    pub blended: Vec<Draw>,
    /// Covers the mesh and the materials as authored.
    digest: u64,
    /// Covers the shadow that a member casts just now.
    pub shadow_digest: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct GpuGroup {
    center: [f32; 3],
    first_visible: u32,
    half_size: [f32; 3],
    drawable: u32,
}

/// The arguments of an indexed indirect draw, and the group that gives it its instances.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct GpuDraw {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
    group: u32,
}

pub(crate) struct Batches {
    /// Ordered so that neighbours share a pipeline and a material.
    pub draws: Vec<Draw>,
    pub(super) looks: Vec<Look>,
    first_visible: Vec<u32>,
    reported_limit: bool,
    pub groups: Table,
    /// Culling writes these three, and each pass overwrites those of the pass before.
    pub counts: Table,
    pub visible: Table,
    pub arguments: Table,
}

impl Batches {
    /// The distance between two draws in `arguments`.
    pub const ARGUMENT_BYTES: u64 = size_of::<GpuDraw>() as u64;

    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            draws: Vec::new(),
            looks: Vec::new(),
            first_visible: Vec::new(),
            reported_limit: false,
            groups: Table::new(gpu, "groups", BufferUsages::empty()),
            counts: Table::new(gpu, "visible counts", BufferUsages::COPY_SRC),
            visible: Table::new(gpu, "visible instances", BufferUsages::VERTEX),
            arguments: Table::new(gpu, "draw arguments", BufferUsages::INDIRECT),
        }
    }

    pub fn group_count(&self) -> usize {
        self.looks.len()
    }

    /// The slots of a group's visible members.
    pub fn visible_members(&self, group: u32) -> wgpu::BufferSlice<'_> {
        let first = u64::from(self.first_visible[group as usize]);
        self.visible.buffer.slice(first * size_of::<u32>() as u64..)
    }

    /// Works out every group's draws again, and asks for the assets that they need.
    pub(super) fn rebuild(
        &mut self,
        gpu: &Gpu,
        groups: &Groups,
        mut resolver: Resolver<'_>,
        warnings: &mut Vec<String>,
    ) {
        self.draws.clear();
        self.looks.clear();
        for (index, group) in (0..).zip(groups.all()) {
            let look =
                (group.as_ref()).and_then(|it| resolver.look(index, &it.key, &mut self.draws));
            self.looks.push(look.unwrap_or_default());
        }
        if resolver.over_limit && !self.reported_limit {
            warnings.push(format!(
                "the scene needs more than {MOST_DRAWS} draws; the rest are not made"
            ));
        }
        self.reported_limit = resolver.over_limit;

        self.draws.sort_by_key(|draw| {
            let (variant, digest) = (draw.material.variant, draw.material.digest);
            let pipeline = (variant.textures, variant.two_sided, draw.mirrored);
            (variant.alpha_mode as u8, pipeline, digest)
        });
        let arguments = self.draws.iter().map(|draw| GpuDraw {
            index_count: draw.indices.len() as u32,
            first_index: draw.indices.start,
            group: draw.group,
            ..GpuDraw::zeroed()
        });
        self.arguments.write(gpu, &arguments.collect::<Vec<_>>());
    }

    /// Gives each group room in the list of visible instances for all of its members.
    pub(super) fn lay_out(&mut self, gpu: &Gpu, groups: &Groups) {
        self.first_visible.clear();
        let mut total = 0;
        let mut rows = Vec::with_capacity(self.looks.len());
        for (group, look) in groups.all().iter().zip(&self.looks) {
            let bounds = look.bounds.unwrap_or_default();
            rows.push(GpuGroup {
                center: bounds.center.into(),
                first_visible: total,
                half_size: bounds.half_size.into(),
                drawable: look.bounds.is_some().into(),
            });
            self.first_visible.push(total);
            total += group.as_ref().map_or(0, |group| group.members);
        }
        self.groups.write(gpu, &rows);
        self.counts.resize::<u32>(gpu, rows.len());
        self.visible.resize::<u32>(gpu, total as usize);
    }

    /// A digest of all instances. A sum of products depends on no id and no order, so equal scenes
    /// have equal digests in any epoch.
    pub(super) fn digest(&self, groups: &Groups) -> u64 {
        let pairs = groups.all().iter().zip(&self.looks);
        pairs
            .filter_map(|(group, look)| Some(group.as_ref()?.poses.wrapping_mul(look.digest)))
            .fold(0, u64::wrapping_add)
    }
}

/// Follows ids to meshes and materials on the GPU, for one rebuild.
pub(super) struct Resolver<'a> {
    snapshot: &'a RenderSceneSnapshot,
    assets: &'a mut Assets,
    materials: &'a mut Materials,
    resolved: HashMap<Option<MaterialInstanceId>, Arc<GpuMaterial>>,
    over_limit: bool,
}

impl<'a> Resolver<'a> {
    pub fn new(
        snapshot: &'a RenderSceneSnapshot,
        assets: &'a mut Assets,
        materials: &'a mut Materials,
    ) -> Self {
        Self {
            snapshot,
            assets,
            materials,
            resolved: HashMap::default(),
            over_limit: false,
        }
    }

    /// A material that the snapshot lacks is the default one.
    fn material(&mut self, id: Option<MaterialInstanceId>) -> Arc<GpuMaterial> {
        let found = self.resolved.entry(id).or_insert_with(|| {
            let default = Material::default();
            let record = id.and_then(|id| self.snapshot.material(id));
            let material = record.map_or(&default, |record| &record.material);
            self.materials.resolve(material, self.snapshot, self.assets)
        });
        found.clone()
    }

    fn look(&mut self, group: u32, key: &GroupKey, draws: &mut Vec<Draw>) -> Option<Look> {
        let record = self.snapshot.mesh(key.mesh)?;
        if draws.len() + record.materials.len() > MOST_DRAWS {
            self.over_limit = true;
            return None;
        }
        let material_id = |primitive: usize| {
            let replacement = key.overrides.get(primitive).copied().flatten();
            replacement.or(record.materials.get(primitive).copied())
        };
        let shape = digest((record.blob, key.block));
        let mut look = Look {
            digest: shape,
            ..Look::default()
        };
        for primitive in 0..record.materials.len() {
            look.digest = digest((look.digest, self.material(material_id(primitive)).digest));
        }

        let mesh = match key.block {
            Some(shape) => self.assets.block(shape),
            None => match self.assets.want((record.blob, Role::Mesh), &record.name) {
                Residency::Mesh(mesh) => mesh.clone(),
                _ => return Some(look),
            },
        };
        look.shadow_digest = shape;
        let room = MOST_DRAWS - draws.len();
        for (primitive, indices) in mesh.primitives.iter().enumerate().take(room) {
            let draw = Draw {
                group,
                mesh: mesh.clone(),
                indices: indices.clone(),
                material: self.material(material_id(primitive)),
                mirrored: key.mirrored,
            };
            look.bounds = Some(mesh.bounds);
            look.shadow_digest = digest((look.shadow_digest, draw.material.holes_digest));
            look.blended.extend(draw.is_blended().then(|| draw.clone()));
            draws.push(draw);
        }
        Some(look)
    }
}
