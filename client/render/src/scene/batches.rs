//! The draws that the groups come to.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use jarvig_protocol::components::{AlphaMode, Material};
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::terrain::Chunk;
use jarvig_protocol::{AssetUuid, MaterialInstanceId};

use super::digest;
use super::draw_lists::DrawLists;
use super::groups::{Carved, GroupKey, Groups, Shape};
use super::materials::{GpuMaterial, Materials};
use crate::Gpu;
use crate::assets::{AssetUsage, Assets, Bounds, GpuMesh, Residency};

/// A digest of a shape, the materials that it has by itself, and its mesh if that has come.
type Geometry<'a> = (u64, &'a [MaterialInstanceId], Option<Arc<GpuMesh>>);

/// The most draws in a pass. As many again may go to coarser levels of detail.
const MAX_DRAWS: usize = 1 << 20;

/// One primitive, for every visible member of one group.
#[derive(Clone)]
pub(crate) struct Draw {
    pub group: u32,
    pub mesh: Arc<GpuMesh>,
    pub primitive: usize,
    /// Its indirect arguments, one set for each level of detail.
    pub sub_draws: Range<u32>,
    pub material: Arc<GpuMaterial>,
    pub mirrored: bool,
    /// Whether it is made in order of distance. A layer is if the terrain under it is.
    pub is_blended: bool,
}

impl Draw {
    /// Those of the finest level.
    pub fn indices(&self) -> Range<u32> {
        self.mesh.levels[0].primitives[self.primitive].clone()
    }
}

/// What the members of one group look like.
#[derive(Default)]
pub(super) struct GroupAppearance {
    /// `None` until there is something to draw.
    pub bounds: Option<Bounds>,
    /// The error of each level of detail.
    pub errors: Vec<f32>,
    /// At the finest level.
    pub triangles: u64,
    /// The draws that must be made in order of distance.
    pub blended: Vec<Draw>,
    /// Covers the mesh and the materials as authored.
    digest: u64,
    /// Covers the shadow that a member casts just now.
    pub shadow_digest: u64,
    /// The `serial` of the group that it was worked out for.
    group: Option<u64>,
}

pub(crate) struct Batches {
    /// Ordered so that neighbours share a pipeline and a material. Terrains' layers come last.
    pub draws: Vec<Draw>,
    pub(super) appearances: Vec<GroupAppearance>,
    pub lists: DrawLists,
    reported_limit: bool,
}

impl Batches {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            draws: Vec::new(),
            appearances: Vec::new(),
            lists: DrawLists::new(gpu),
            reported_limit: false,
        }
    }

    /// Works out every group's draws again, and asks for the assets that they need. True if a group
    /// that was there before now has other bounds.
    pub(super) fn rebuild(
        &mut self,
        gpu: &Gpu,
        groups: &Groups,
        snapshot: &RenderSceneSnapshot,
        assets: &mut Assets,
        materials: &mut Materials,
        warnings: &mut Vec<String>,
    ) -> bool {
        let mut resolver = Resolver {
            snapshot,
            assets,
            materials,
            resolved: HashMap::default(),
            layers: HashMap::default(),
            coarser_draws: 0,
            over_limit: false,
        };
        self.draws.clear();
        let before = std::mem::take(&mut self.appearances);
        for (index, group) in (0..).zip(groups.all()) {
            let appearance = (group.as_ref())
                .and_then(|group| resolver.appearance(index, &group.key, &mut self.draws));
            self.appearances.push(GroupAppearance {
                group: group.as_ref().map(|group| group.serial),
                ..appearance.unwrap_or_default()
            });
        }
        if resolver.over_limit && !self.reported_limit {
            warnings.push(format!(
                "the scene needs more than {MAX_DRAWS} draws; the rest are not made"
            ));
        }
        self.reported_limit = resolver.over_limit;

        self.draws.sort_by_key(|draw| {
            let (variant, digest) = (draw.material.variant, draw.material.digest);
            let pipeline = (variant.textures, variant.two_sided, draw.mirrored);
            let slab = draw.mesh.slab.serial;
            (
                draw.material.layer,
                variant.alpha_mode as u8,
                pipeline,
                digest,
                slab,
            )
        });
        self.lists.describe(gpu, &self.appearances, &mut self.draws);
        (before.iter().zip(&self.appearances))
            .any(|(a, b)| a.group == b.group && a.bounds != b.bounds)
    }

    /// A digest of all instances. A sum of products depends on no id and no order, so equal scenes
    /// have equal digests in any epoch.
    pub(super) fn digest(&self, groups: &Groups) -> u64 {
        (groups.all().iter().zip(&self.appearances))
            .filter_map(|(group, look)| Some(group.as_ref()?.poses.wrapping_mul(look.digest)))
            .fold(0, u64::wrapping_add)
    }
}

/// Follows ids to meshes and materials on the GPU, for one rebuild.
struct Resolver<'a> {
    snapshot: &'a RenderSceneSnapshot,
    assets: &'a mut Assets,
    materials: &'a mut Materials,
    resolved: HashMap<Option<MaterialInstanceId>, Arc<GpuMaterial>>,
    layers: HashMap<(usize, AssetUuid), Option<Arc<GpuMaterial>>>,
    coarser_draws: usize,
    over_limit: bool,
}

impl<'a> Resolver<'a> {
    /// A material that the snapshot lacks is the default one.
    fn material(&mut self, id: Option<MaterialInstanceId>) -> Arc<GpuMaterial> {
        let found = self.resolved.entry(id).or_insert_with(|| {
            let default = Material::default();
            let record = id.and_then(|id| self.snapshot.material(id));
            let material = record.map_or(&default, |record| &record.material);
            self.materials
                .resolve(material, None, self.snapshot, self.assets)
        });
        found.clone()
    }

    /// A translucent one is the same in any light, and from within.
    fn plain_material(&mut self, [r, g, b]: [u8; 3], opacity: u8) -> Arc<GpuMaterial> {
        let [r, g, b] = [r, g, b].map(|byte| (f64::from(byte) / 255.0).powf(2.2));
        let mut material = Material {
            base_color: [r, g, b, f64::from(opacity) / 255.0],
            ..Material::default()
        };
        if opacity < u8::MAX {
            (material.alpha_mode, material.unlit) = (AlphaMode::Blend, true);
            material.two_sided = true;
        }
        self.materials
            .resolve(&material, None, self.snapshot, self.assets)
    }

    /// The materials that are painted on a chunk of a terrain, the lowest first.
    fn layers(&mut self, shape: &Shape) -> Vec<Arc<GpuMaterial>> {
        let Shape::Chunk(entity, id, _) = *shape else {
            return Vec::new();
        };
        let snapshot = self.snapshot;
        let chunk = (snapshot.terrain(entity)).and_then(|terrain| Chunk::new(&terrain.ground, id));
        let resolve = |(slot, asset)| {
            let found = self.layers.entry((slot, asset)).or_insert_with(|| {
                let record = snapshot.materials().find(|record| record.asset == asset)?;
                Some((self.materials).resolve(&record.material, Some(slot), snapshot, self.assets))
            });
            found.clone()
        };
        chunk
            .into_iter()
            .flat_map(Chunk::layers)
            .filter_map(resolve)
            .collect()
    }

    fn shape(&mut self, shape: &Shape) -> Option<Geometry<'a>> {
        Some(match *shape {
            Shape::Mesh(id) | Shape::Volume(id, _) => {
                let record = self.snapshot.mesh(id)?;
                let key = (record.blob, AssetUsage::Mesh);
                let mesh = match self.assets.want(key, &record.name) {
                    Residency::Mesh(mesh) => Some(mesh.clone()),
                    _ => None,
                };
                (digest(record.blob), &record.materials, mesh)
            }
            Shape::Block(unit) => (digest(unit), &[], Some(self.assets.block(unit))),
            Shape::Carved(Carved(ref carving)) => {
                (carving.digest(), &[], self.assets.carving(carving))
            }
            Shape::Chunk(entity, id, digest) => {
                let chunk = Chunk::new(&self.snapshot.terrain(entity)?.ground, id)?;
                (digest, &[], self.assets.chunk(chunk, digest))
            }
            Shape::Pawn(_) => (1, &[], Some(self.assets.pawn())),
        })
    }

    fn appearance(
        &mut self,
        group: u32,
        key: &GroupKey,
        draws: &mut Vec<Draw>,
    ) -> Option<GroupAppearance> {
        let (shape, own, mesh) = self.shape(&key.shape)?;
        let parts = match key.shape {
            Shape::Carved(_) => key.overrides.len(),
            _ => own.len(),
        };
        let (parts, layers) = (parts.max(1), self.layers(&key.shape));
        if draws.len() + parts + layers.len() > MAX_DRAWS {
            self.over_limit = true;
            return None;
        }
        let material = |resolver: &mut Self, primitive: usize| match key.shape {
            Shape::Pawn(color) => resolver.plain_material(color, u8::MAX),
            Shape::Volume(_, [r, g, b, opacity]) => resolver.plain_material([r, g, b], opacity),
            _ => {
                let replacement = key.overrides.get(primitive).copied().flatten();
                resolver.material(replacement.or(own.get(primitive).copied()))
            }
        };
        let mut appearance = GroupAppearance {
            digest: shape,
            ..GroupAppearance::default()
        };
        for primitive in 0..parts {
            appearance.digest = digest((appearance.digest, material(self, primitive).digest));
        }
        for layer in &layers {
            appearance.digest = digest((appearance.digest, layer.digest));
        }

        let Some(mesh) = mesh else {
            return Some(appearance);
        };
        appearance.shadow_digest = shape;
        let room = MAX_DRAWS - draws.len();
        let primitives = mesh.levels[0].primitives.len().min(room);
        for primitive in 0..primitives {
            let material = material(self, primitive);
            let draw = Draw {
                is_blended: material.variant.alpha_mode == AlphaMode::Blend,
                group,
                mesh: mesh.clone(),
                primitive,
                sub_draws: 0..0,
                material,
                mirrored: key.mirrored,
            };
            appearance.triangles += draw.indices().len() as u64 / 3;
            appearance.shadow_digest =
                digest((appearance.shadow_digest, draw.material.holes_digest));
            for material in std::iter::once(&draw.material).chain(&layers).cloned() {
                let draw = Draw {
                    material,
                    ..draw.clone()
                };
                if draw.is_blended {
                    appearance.blended.push(draw.clone());
                }
                draws.push(draw);
            }
        }
        let primitives = primitives + layers.len();
        if let Some(spare) = (MAX_DRAWS - self.coarser_draws).checked_div(primitives) {
            appearance.bounds = Some(mesh.bounds);
            let levels = mesh.levels.iter().take(spare + 1);
            appearance.errors = levels.map(|level| level.error).collect();
            self.coarser_draws += (appearance.errors.len() - 1) * primitives;
        }
        Some(appearance)
    }
}
