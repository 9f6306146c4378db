//! Meshes and textures on the GPU, keyed by the hash of their bytes.

mod loader;
mod lod;
mod mesh;
mod pawn;
mod pixels;
mod slabs;
mod terrain_pool;
mod texture;

use std::sync::Arc;

use foldhash::HashMap;
use jarvig_protocol::blob::Primitive;
use jarvig_protocol::block::UnitShape;
use jarvig_protocol::cut::Carving;
use jarvig_protocol::terrain::Chunk;
use jarvig_protocol::{BlobHash, printable};

pub use self::loader::{BlobSource, BlobState};
use self::loader::{Decoded, Loader};
use self::mesh::PackedMesh;
pub(crate) use self::mesh::{Bounds, GpuMesh, VERTEX_LAYOUT};
use self::slabs::Slabs;
use self::terrain_pool::TerrainMeshPool;
use crate::Gpu;

/// So many new carvings in one frame are taken for an edit, and get buffers of their own. A drag makes
/// new ones in each frame, of which the last would keep a whole slab alive.
const EDITED_CARVINGS: usize = 8;

/// What a blob is wanted as. One image may be wanted both ways, and then has two sets of mips.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum AssetUsage {
    Mesh,
    /// An sRGB image.
    Color,
    /// A linear image.
    Data,
}

pub(crate) type AssetKey = (BlobHash, AssetUsage);

pub(crate) enum Residency {
    Pending,
    Failed,
    Mesh(Arc<GpuMesh>),
    Texture(wgpu::TextureView),
}

struct Entry {
    name: String,
    residency: Residency,
    wanted: bool,
}

/// A mesh that is made here, and so never waited for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ProceduralMesh {
    Block(UnitShape),
    /// Each by its digest.
    Carving(u64),
    Chunk(u64),
    Pawn,
}

/// The assets that the scene uses, and no others.
pub(crate) struct Assets {
    gpu: Gpu,
    loader: Loader,
    entries: HashMap<AssetKey, Entry>,
    procedural: HashMap<ProceduralMesh, Arc<GpuMesh>>,
    /// Since assets were last released.
    new_carvings: usize,
    slabs: Slabs,
    terrain_pool: TerrainMeshPool,
    pub pending: usize,
}

impl Assets {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            loader: Loader::new(gpu.device.limits()),
            entries: HashMap::default(),
            procedural: HashMap::default(),
            terrain_pool: TerrainMeshPool::default(),
            slabs: Slabs::default(),
            new_carvings: 0,
            pending: 0,
        }
    }

    /// Keeps an asset through the next [`Self::release_unwanted`], and loads it if it is new.
    pub fn want(&mut self, key: AssetKey, name: &str) -> &Residency {
        let entry = self.entries.entry(key).or_insert_with(|| {
            self.loader.request(key.0);
            self.pending += 1;
            Entry {
                name: name.to_owned(),
                residency: Residency::Pending,
                wanted: true,
            }
        });
        entry.wanted = true;
        &entry.residency
    }

    pub fn block(&mut self, shape: UnitShape) -> Arc<GpuMesh> {
        self.make(ProceduralMesh::Block(shape), || shape.mesh().primitives)
    }

    /// `None` if nothing is left of it.
    pub fn carving(&mut self, carving: &Carving) -> Option<Arc<GpuMesh>> {
        let (key, parts) = (
            ProceduralMesh::Carving(carving.digest()),
            &carving.mesh().primitives,
        );
        if parts.iter().all(|part| part.indices.is_empty()) {
            return None;
        }
        let make = || {
            self.new_carvings += 1;
            let slabs = (self.new_carvings > EDITED_CARVINGS).then_some(&mut self.slabs);
            Arc::new(PackedMesh::of(parts).upload(&self.gpu, slabs.unwrap_or(&mut Slabs::exact())))
        };
        Some(self.procedural.entry(key).or_insert_with(make).clone())
    }

    pub fn pawn(&mut self) -> Arc<GpuMesh> {
        self.make(ProceduralMesh::Pawn, || vec![pawn::mesh()])
    }

    /// `None` if it is all holes.
    pub fn chunk(&mut self, chunk: Chunk<'_>, digest: u64) -> Option<Arc<GpuMesh>> {
        let key = ProceduralMesh::Chunk(digest);
        if let Some(known) = self.procedural.get(&key) {
            return Some(known.clone());
        }
        let mesh = if chunk.has_holes() {
            // The pool's chunks all have the same triangles.
            let indices = Vec::from_iter(chunk.triangles().flatten());
            indices.first()?;
            let part = Primitive {
                indices,
                ..chunk.vertices()
            };
            PackedMesh::painted(part, &chunk.weights()).upload(&self.gpu, &mut self.slabs)
        } else if chunk.is_level() && chunk.layers().next().is_none() {
            return Some(self.make(key, || vec![chunk.mesh()]));
        } else {
            self.terrain_pool.upload(&self.gpu, chunk)
        };
        Some(self.procedural.entry(key).or_insert(Arc::new(mesh)).clone())
    }

    fn make(&mut self, key: ProceduralMesh, mesh: impl FnOnce() -> Vec<Primitive>) -> Arc<GpuMesh> {
        let make = || Arc::new(PackedMesh::of(&mesh()).upload(&self.gpu, &mut self.slabs));
        self.procedural.entry(key).or_insert_with(make).clone()
    }

    /// Drops every asset that has not been wanted since this was last called.
    pub fn release_unwanted(&mut self) {
        self.new_carvings = 0;
        self.procedural
            .retain(|_, mesh| Arc::strong_count(mesh) > 1);
        self.entries.retain(|_, entry| {
            let pending = matches!(entry.residency, Residency::Pending);
            self.pending -= usize::from(pending && !entry.wanted);
            std::mem::take(&mut entry.wanted)
        });
    }

    /// Gives the assets that failed another try when they are next wanted.
    pub fn forget_failures(&mut self) {
        (self.entries).retain(|_, entry| !matches!(entry.residency, Residency::Failed));
    }

    /// How many meshes and how many textures are on the GPU.
    pub fn resident(&self) -> (u32, u32) {
        let count = |(meshes, textures), entry: &Entry| match entry.residency {
            Residency::Mesh(_) => (meshes + 1, textures),
            Residency::Texture(_) => (meshes, textures + 1),
            Residency::Pending | Residency::Failed => (meshes, textures),
        };
        let procedural = (self.procedural.len() as u32, 0);
        self.entries.values().fold(procedural, count)
    }

    /// Moves fetches along and uploads what has been decoded. True if an asset arrived or failed.
    pub fn load(&mut self, blobs: &dyn BlobSource, warnings: &mut Vec<String>) -> bool {
        const USAGES: [AssetUsage; 3] = [AssetUsage::Mesh, AssetUsage::Color, AssetUsage::Data];
        let is_pending = |entry: &Entry| matches!(entry.residency, Residency::Pending);
        let awaited = |hash| {
            (USAGES.iter()).any(|&usage| self.entries.get(&(hash, usage)).is_some_and(is_pending))
        };
        let before = self.pending;
        for (hash, decoded) in self.loader.advance(blobs, awaited) {
            for usage in USAGES {
                let entry = self.entries.get_mut(&(hash, usage));
                let Some(entry) = entry.filter(|entry| is_pending(entry)) else {
                    continue;
                };
                let (residency, remark) = upload(&self.gpu, &mut self.slabs, usage, &decoded);
                let kind = match usage {
                    AssetUsage::Mesh => "mesh",
                    AssetUsage::Color | AssetUsage::Data => "texture",
                };
                let warning = remark.map(|text| format!("the {kind} \"{}\" {text}", entry.name));
                warnings.extend(warning.map(|text| printable(&text).into_owned()));
                entry.residency = residency;
                self.pending -= 1;
            }
        }
        self.pending != before
    }
}

fn upload(
    gpu: &Gpu,
    slabs: &mut Slabs,
    usage: AssetUsage,
    decoded: &Result<Decoded, String>,
) -> (Residency, Option<String>) {
    let cause = match (decoded, usage) {
        (Ok(Decoded::Mesh(mesh)), AssetUsage::Mesh) => {
            return (Residency::Mesh(Arc::new(mesh.upload(gpu, slabs))), None);
        }
        (Ok(Decoded::Image(image)), AssetUsage::Color | AssetUsage::Data) => {
            let view = texture::upload(gpu, image, usage);
            let [width, height] = image.size;
            let remark = (image.shrunk)
                .then(|| format!("is too large for the device, and is drawn at {width}×{height}"));
            return (Residency::Texture(view), remark);
        }
        (Ok(_), _) => "its bytes are another kind of asset",
        (Err(cause), _) => cause,
    };
    let outcome = match usage {
        AssetUsage::Mesh => "is not drawn",
        AssetUsage::Color | AssetUsage::Data => "is replaced by a placeholder",
    };
    (Residency::Failed, Some(format!("{outcome}: {cause}")))
}
