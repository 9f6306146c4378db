//! The GPU's copy of a snapshot.

mod batches;
mod blended;
mod groups;
mod instances;
mod lights;
mod materials;

use std::hash::{BuildHasher, Hash};

use jarvig_protocol::RenderInstanceId;
use jarvig_protocol::snapshot::{ChangeCursor, RenderSceneSnapshot};

use self::batches::Resolver;
pub(crate) use self::batches::{Batches, Draw};
use self::blended::{Blended, Layer};
pub(crate) use self::instances::CASTS_SHADOWS;
use self::instances::Instances;
use self::lights::Lights;
use self::materials::Materials;
pub(crate) use self::materials::{TextureUse, Variant};
use crate::assets::Assets;
use crate::camera::Eye;
use crate::passes::Mipmapper;
use crate::{BlobSource, Gpu, Progress};

fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

pub(crate) struct Scene {
    gpu: Gpu,
    cursor: Option<ChangeCursor>,
    instances: Instances,
    materials: Materials,
    blended: Blended,
    instances_digest: u64,
    pub assets: Assets,
    pub batches: Batches,
    pub lights: Lights,
    /// Changes when a shadow map may have.
    pub shadow_digest: u64,
}

impl Scene {
    pub fn new(gpu: &Gpu, material_layout: &wgpu::BindGroupLayout) -> Self {
        Self {
            gpu: gpu.clone(),
            cursor: None,
            instances: Instances::new(gpu),
            materials: Materials::new(gpu, material_layout),
            blended: Blended::default(),
            instances_digest: 0,
            assets: Assets::new(gpu),
            batches: Batches::new(gpu),
            lights: Lights::new(gpu),
            shadow_digest: 0,
        }
    }

    /// Covers all that a probe sees: instances, their meshes and materials, lights and the sky.
    pub fn digest(&self) -> u64 {
        digest((self.instances_digest, self.lights.digest))
    }

    pub fn instance_buffer(&self) -> &wgpu::Buffer {
        &self.instances.buffer
    }

    /// One more than the highest slot that has been used.
    pub fn slot_count(&self) -> usize {
        self.instances.members().len()
    }

    /// The blended instances that `eye` sees, the farthest first.
    pub fn blended_layers(&self, eye: &Eye) -> Vec<Layer<'_>> {
        (self.blended).sorted(eye, self.instances.members(), &self.batches.looks)
    }

    /// Catches up with the snapshot. False if it has not changed.
    pub fn follow(&mut self, snapshot: &RenderSceneSnapshot, progress: &mut Progress) -> bool {
        let then = self.cursor.replace(snapshot.cursor());
        if then == self.cursor {
            return false;
        }
        let before = self.digest();
        let (changed, assets_changed) = match then.and_then(|then| snapshot.changes_since(then)) {
            Some(changes) => {
                let mut ids = changes.instances.to_vec();
                ids.sort_unstable();
                ids.dedup();
                (ids, changes.assets)
            }
            None => {
                self.instances = Instances::new(&self.gpu);
                self.blended = Blended::default();
                self.assets.forget_failures();
                progress.changed = true;
                (snapshot.instances().map(|it| it.id).collect(), true)
            }
        };
        let warnings = &mut progress.warnings;
        progress.instance_bytes_uploaded +=
            (self.instances).patch(&self.gpu, snapshot, &changed, warnings);
        self.lights.read(&self.gpu, snapshot, warnings);
        if assets_changed || !changed.is_empty() {
            self.update_draws(snapshot, &changed, assets_changed, warnings);
        }
        progress.changed |= self.digest() != before;
        true
    }

    /// Takes in the assets that have arrived. The snapshot is the one last followed.
    pub fn load(
        &mut self,
        snapshot: &RenderSceneSnapshot,
        blobs: &dyn BlobSource,
        mipmapper: &Mipmapper,
        progress: &mut Progress,
    ) {
        if self.assets.load(blobs, mipmapper, &mut progress.warnings) {
            self.update_draws(snapshot, &[], true, &mut progress.warnings);
            progress.changed = true;
        }
    }

    fn update_draws(
        &mut self,
        snapshot: &RenderSceneSnapshot,
        changed: &[RenderInstanceId],
        assets_changed: bool,
        warnings: &mut Vec<String>,
    ) {
        let reshaped = std::mem::take(&mut self.instances.groups.reshaped);
        let (groups, members) = (&self.instances.groups, self.instances.members());
        if reshaped || assets_changed {
            let resolver = Resolver::new(snapshot, &mut self.assets, &mut self.materials);
            self.batches.rebuild(&self.gpu, groups, resolver, warnings);
            self.materials.release_unused();
            self.assets.release_unwanted();
        }
        self.batches.lay_out(&self.gpu, groups);
        let looks = &self.batches.looks;
        (self.blended).update(snapshot, changed, members, looks, assets_changed);
        (self.instances_digest, self.shadow_digest) = self.batches.digests(groups);
    }
}
