//! The GPU's copy of a snapshot.

mod batches;
mod blended;
mod casters;
mod chunks;
mod groups;
mod instances;
mod lights;
mod lists;
mod materials;
mod owners;
mod staging;

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};

use jarvig_protocol::RenderInstanceId;
use jarvig_protocol::snapshot::{ChangeCursor, RenderSceneSnapshot};

use self::batches::Resolver;
pub(crate) use self::batches::{Batches, Draw};
use self::blended::{Blended, Layer};
use self::casters::CasterLog;
pub(crate) use self::casters::Moment;
use self::chunks::Chunks;
use self::instances::Instances;
pub(crate) use self::instances::{AUTHORED, CASTS_SHADOWS, SHOWN};
pub(crate) use self::lights::{Light, Lights, Volume};
pub(crate) use self::lists::{Entry, Totals};
use self::materials::Materials;
pub(crate) use self::materials::{TextureUse, Variant};
pub use self::staging::Staging;
use self::staging::{Outlined, Staged};
use crate::assets::Assets;
use crate::camera::Eye;
use crate::passes::Mipmapper;
use crate::{BlobSource, Gpu, Progress};

/// How many instances of a baseline one frame reads.
const SLICE: usize = 1 << 16;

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
    /// The baseline's instances that are still to be read, in order.
    unread: VecDeque<RenderInstanceId>,
    pub chunks: Chunks,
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
            instances: Instances::new(gpu, 0),
            unread: VecDeque::new(),
            chunks: Chunks::new(gpu),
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

    pub fn instances_pending(&self) -> usize {
        self.unread.len()
    }

    /// Puts every picture and every shadow map out of date.
    pub fn invalidate(&mut self) {
        self.casters.forget();
        self.revision = unique();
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
        if then == self.cursor && restaged.is_none() && self.unread.is_empty() {
            return false;
        }
        let before = self.digest();
        let (mut changed, mut assets_changed) = match then.and_then(|it| snapshot.changes_since(it))
        {
            Some(changes) => (changes.instances.to_vec(), changes.assets),
            None => {
                self.instances = Instances::new(&self.gpu, snapshot.instance_count());
                self.unread = snapshot.instances().map(|it| it.id).collect();
                self.chunks.count = 0;
                self.blended = Blended::default();
                self.casters = CasterLog::new();
                self.first_copy = self.unread.back().map_or(0, |id| id.0 + 1);
                self.assets.forget_failures();
                progress.changed = true;
                (Vec::new(), true)
            }
        };
        if !self.unread.is_empty() {
            changed.extend(self.unread.drain(..self.unread.len().min(SLICE)));
            // Only the last slice shows which assets have lost their users.
            assets_changed |= self.unread.is_empty();
        }
        self.add_staged_changes(restaged.as_ref(), &mut changed);
        changed.sort_unstable();
        changed.dedup();

        let (gpu, warnings) = (&self.gpu, &mut progress.warnings);
        let staged = Staged {
            snapshot,
            staging: &self.staging,
            first_copy: self.first_copy,
        };
        progress.instance_bytes_uploaded += self.instances.patch(gpu, staged, &changed, warnings);
        if self.instances.regrouped || restaged.is_some() {
            self.outlined.read(gpu, staged, self.instances.members());
        }
        let reshown = (restaged.as_ref()).is_some_and(|it| {
            it.hidden != self.staging.hidden || it.work_light != self.staging.work_light
        });
        if then != self.cursor {
            self.authored_lights = Lights::read(snapshot);
        }
        if self.staging.changes_lights() && (then != self.cursor || reshown) {
            self.shown_lights = self.authored_lights.shown(&self.staging);
        }
        if assets_changed || !changed.is_empty() {
            self.update_draws(snapshot, &changed, assets_changed, warnings);
        }
        if self.digest() != before || reshown {
            self.revision = unique();
        }
        progress.changed |= self.digest() != before || restaged.is_some();
        true
    }

    /// Adds the slots that the staging changes to those that the snapshot did. `old` is the
    /// staging that has just been replaced, if one has.
    fn add_staged_changes(&mut self, old: Option<&Staging>, changed: &mut Vec<RenderInstanceId>) {
        let (old, new) = (old.unwrap_or(&self.staging), &self.staging);
        let past_changed = changed.iter().max().map_or(0, |id| id.0 + 1);
        let old_first = self.first_copy;
        self.first_copy = old_first.max(past_changed);
        if !changed.is_empty() || old.copies != new.copies || old.figures != new.figures {
            for (first, staging) in [(old_first, old), (self.first_copy, new)] {
                changed.extend((first..).take(staging.slots()).map(RenderInstanceId));
            }
        }
        if old.hidden != new.hidden {
            let turned = old.hidden.symmetric_difference(&new.hidden);
            changed.extend(turned.flat_map(|&it| self.instances.owners.instances_of(it)));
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
        let regrouped = std::mem::take(&mut self.instances.regrouped);
        let (groups, members) = (&self.instances.groups, self.instances.members());
        let mut resized = false;
        if reshaped || assets_changed {
            let resolver = Resolver::new(snapshot, &mut self.assets, &mut self.materials);
            resized = self.batches.rebuild(&self.gpu, groups, resolver, warnings);
            if self.unread.is_empty() {
                self.materials.release_unused();
                self.assets.release_unwanted();
            }
        }
        let lists = &mut self.batches.lists;
        if reshaped || assets_changed || regrouped {
            lists.lay_out(&self.gpu, &self.batches.looks, groups);
        }
        let refitted = (!resized).then_some(changed);
        (self.chunks).update(&self.gpu, &self.instances, lists, refitted);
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
