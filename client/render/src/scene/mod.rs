//! The GPU's copy of a snapshot.

mod batches;
mod blended;
mod casters;
mod groups;
mod instances;
mod lights;
mod materials;
mod staging;

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};

use jarvig_protocol::RenderInstanceId;
use jarvig_protocol::snapshot::{ChangeCursor, RenderSceneSnapshot};

use self::batches::Resolver;
pub(crate) use self::batches::{Batches, Draw};
use self::blended::{Blended, Layer};
use self::casters::CasterLog;
pub(crate) use self::casters::Moment;
use self::instances::Instances;
pub(crate) use self::instances::{AUTHORED, CASTS_SHADOWS, SHOWN};
pub(crate) use self::lights::{Light, Lights, Volume};
use self::materials::Materials;
pub(crate) use self::materials::{TextureUse, Variant};
pub use self::staging::Staging;
use self::staging::{Outlined, Staged};
use crate::assets::Assets;
use crate::camera::Eye;
use crate::passes::Mipmapper;
use crate::{BlobSource, Gpu, Progress};

fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// A number that no other call has given.
pub(crate) fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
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
    pub outlined: Outlined,
    authored_lights: Lights,
    shown_lights: Lights,
    staging: Staging,
    /// Takes the place of `staging` at the next `follow`.
    next_staging: Option<Staging>,
    first_copy: u32,
    pub casters: CasterLog,
    /// Changes when anything but the outlines does.
    pub revision: u64,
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
            outlined: Outlined::new(gpu),
            authored_lights: Lights::default(),
            shown_lights: Lights::default(),
            staging: Staging::default(),
            next_staging: None,
            first_copy: 0,
            casters: CasterLog::new(),
            revision: unique(),
        }
    }

    /// Covers all that a probe sees: instances, their meshes and materials, lights and the sky.
    pub fn digest(&self) -> u64 {
        digest((self.instances_digest, self.authored_lights.digest))
    }

    /// The lights of a pass that draws the instances with these flags.
    pub fn lights(&self, flags: u32) -> &Lights {
        match flags & SHOWN != 0 && self.staging.changes_lights() {
            true => &self.shown_lights,
            false => &self.authored_lights,
        }
    }

    pub fn stage(&mut self, staging: &Staging) {
        self.next_staging = (*staging != self.staging).then(|| staging.clone());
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

    /// Catches up with the snapshot and the staging. False if neither has changed.
    pub fn follow(&mut self, snapshot: &RenderSceneSnapshot, progress: &mut Progress) -> bool {
        let then = self.cursor.replace(snapshot.cursor());
        let restaged =
            (self.next_staging.take()).map(|it| std::mem::replace(&mut self.staging, it));
        if then == self.cursor && restaged.is_none() {
            return false;
        }
        let before = self.digest();
        let (mut changed, assets_changed) = match then.and_then(|it| snapshot.changes_since(it)) {
            Some(changes) => (changes.instances.to_vec(), changes.assets),
            None => {
                self.instances = Instances::new(&self.gpu);
                self.blended = Blended::default();
                self.casters = CasterLog::new();
                self.first_copy = 0;
                self.assets.forget_failures();
                progress.changed = true;
                (snapshot.instances().map(|it| it.id).collect(), true)
            }
        };
        self.add_staged_changes(snapshot, restaged.as_ref(), &mut changed);
        changed.sort_unstable();
        changed.dedup();

        let (gpu, warnings) = (&self.gpu, &mut progress.warnings);
        let staged = Staged {
            snapshot,
            staging: &self.staging,
            first_copy: self.first_copy,
        };
        progress.instance_bytes_uploaded += self.instances.patch(gpu, staged, &changed, warnings);
        if std::mem::take(&mut self.instances.regrouped) || restaged.is_some() {
            self.outlined.read(gpu, staged, self.instances.members());
        }
        self.authored_lights = Lights::read(snapshot, &Staging::default());
        if self.staging.changes_lights() {
            self.shown_lights = Lights::read(snapshot, &self.staging);
        }
        if assets_changed || !changed.is_empty() {
            self.update_draws(snapshot, &changed, assets_changed, warnings);
        }
        if self.digest() != before
            || restaged.as_ref().is_some_and(|it| {
                it.hidden != self.staging.hidden || it.work_light != self.staging.work_light
            })
        {
            self.revision = unique();
        }
        progress.changed |= self.digest() != before || restaged.is_some();
        true
    }

    /// Adds the slots that the staging changes to those that the snapshot did. `old` is the
    /// staging that has just been replaced, if one has.
    fn add_staged_changes(
        &mut self,
        snapshot: &RenderSceneSnapshot,
        old: Option<&Staging>,
        changed: &mut Vec<RenderInstanceId>,
    ) {
        let (old, new) = (old.unwrap_or(&self.staging), &self.staging);
        let past_changed = changed.iter().max().map_or(0, |id| id.0 + 1);
        let old_first = self.first_copy;
        self.first_copy = old_first.max(past_changed);
        if !changed.is_empty() || old.copies != new.copies {
            for (first, staging) in [(old_first, old), (self.first_copy, new)] {
                changed.extend((first..).take(staging.copies.len()).map(RenderInstanceId));
            }
        }
        // A snapshot cannot find an entity's instance, so hiding one costs a walk over them all.
        if !std::ptr::eq(old, new) && old.hidden != new.hidden {
            let turned: foldhash::HashSet<_> =
                old.hidden.symmetric_difference(&new.hidden).collect();
            let instances = snapshot.instances();
            changed.extend(
                instances
                    .filter(|it| turned.contains(&it.record.entity))
                    .map(|it| it.id),
            );
        }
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
        let staged = Staged {
            snapshot,
            staging: &self.staging,
            first_copy: self.first_copy,
        };
        (self.blended).update(staged, changed, members, looks, assets_changed);
        self.instances_digest = self.batches.digest(groups);
        let moved = std::mem::take(&mut self.instances.moved_casters);
        (self.casters).update(moved, &self.instances.rows, looks, assets_changed);
        self.revision = unique();
    }
}
