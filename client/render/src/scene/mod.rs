//! The GPU's copy of a snapshot.

mod batches;
mod blended;
mod casters;
mod chunks;
mod draw_lists;
mod entity_index;
mod groups;
mod instances;
mod lights;
mod materials;
mod overrides;
mod progress;

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use jarvig_protocol::RenderInstanceId;
use jarvig_protocol::snapshot::{ChangeCursor, RenderSceneSnapshot};

pub(crate) use self::batches::{Batches, Draw};
use self::blended::{Blended, BlendedInstance};
pub(crate) use self::casters::CasterCursor;
use self::casters::CasterLog;
use self::chunks::Chunks;
pub(crate) use self::draw_lists::{CullTotals, Entry};
use self::instances::Instances;
pub(crate) use self::lights::{Light, Lights, MAX_SUNS, Volume};
use self::materials::Materials;
pub(crate) use self::materials::{TextureUse, Variant};
use self::overrides::{Outlined, OverriddenSnapshot};
pub use self::overrides::{Prop, SceneOverrides, Shading};
pub use self::progress::Progress;
use crate::assets::Assets;
use crate::camera::Eye;
use crate::instance_flags::VISIBLE;
use crate::serial::next_serial;
use crate::{BlobSource, Gpu};

/// How many instances of a baseline one frame reads.
const SLICE: usize = 1 << 16;

fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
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
    overrides: SceneOverrides,
    /// Takes the place of `overrides` at the next `sync`.
    next_overrides: Option<SceneOverrides>,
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
            overrides: SceneOverrides::default(),
            next_overrides: None,
            first_copy: 0,
            casters: CasterLog::new(),
            revision: next_serial(),
        }
    }

    /// Covers all that a probe sees: instances, their meshes and materials, lights and the sky.
    pub fn digest(&self) -> u64 {
        digest((self.instances_digest, self.authored_lights.digest))
    }

    /// The lights of a pass that draws the instances with these flags.
    pub fn lights(&self, flags: u32) -> &Lights {
        match flags & VISIBLE != 0 && self.overrides.changes_lights() {
            true => &self.shown_lights,
            false => &self.authored_lights,
        }
    }

    /// The shading and the section of a pass that draws the instances with these flags.
    pub fn style(&self, flags: u32) -> (Shading, Option<f64>) {
        match flags & VISIBLE != 0 {
            true => (self.overrides.shading, self.overrides.section),
            false => Default::default(),
        }
    }

    pub fn set_overrides(&mut self, overrides: &SceneOverrides) {
        self.next_overrides = (*overrides != self.overrides).then(|| overrides.clone());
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
        self.revision = next_serial();
    }

    /// The blended instances that `eye` sees, the farthest first.
    pub fn blended_instances(&self, eye: &Eye) -> Vec<BlendedInstance<'_>> {
        (self.blended).sorted(eye, self.instances.members(), &self.batches.appearances)
    }

    /// Catches up with the snapshot and the overrides. False if neither has changed.
    pub fn sync(&mut self, snapshot: &RenderSceneSnapshot, progress: &mut Progress) -> bool {
        let then = self.cursor.replace(snapshot.cursor());
        let old_overrides =
            (self.next_overrides.take()).map(|next| std::mem::replace(&mut self.overrides, next));
        if then == self.cursor && old_overrides.is_none() && self.unread.is_empty() {
            return false;
        }
        let before = self.digest();
        let changes = then.and_then(|then| snapshot.changes_since(then));
        let (mut changed, mut assets_changed) = match changes {
            Some(changes) => (changes.instances.to_vec(), changes.assets),
            None => {
                self.instances = Instances::new(&self.gpu, snapshot.instance_count());
                self.unread = snapshot.instances().map(|instance| instance.id).collect();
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
        self.add_override_changes(old_overrides.as_ref(), &mut changed);
        changed.sort_unstable();
        changed.dedup();

        let (gpu, warnings) = (&self.gpu, &mut progress.warnings);
        let overridden = OverriddenSnapshot {
            snapshot,
            overrides: &self.overrides,
            first_copy: self.first_copy,
        };
        progress.instance_bytes_uploaded +=
            self.instances.patch(gpu, overridden, &changed, warnings);
        if self.instances.regrouped || old_overrides.is_some() {
            self.outlined
                .read(gpu, overridden, self.instances.members());
        }
        let reshown = (old_overrides.as_ref()).is_some_and(|old| {
            old.hidden != self.overrides.hidden || old.work_light != self.overrides.work_light
        });
        if then != self.cursor {
            self.authored_lights = Lights::read(snapshot);
        }
        if self.overrides.changes_lights() && (then != self.cursor || reshown) {
            self.shown_lights = self.authored_lights.shown(&self.overrides);
        }
        if assets_changed || !changed.is_empty() {
            self.update_draws(snapshot, &changed, assets_changed, warnings);
        }
        if (old_overrides.as_ref())
            .is_some_and(|old| (old.shading, old.section) != self.style(VISIBLE))
        {
            self.invalidate();
        }
        if self.digest() != before || reshown {
            self.revision = next_serial();
        }
        progress.changed |= self.digest() != before || old_overrides.is_some();
        true
    }

    /// Adds the slots that the overrides change to those that the snapshot did. `old` are the
    /// overrides that have just been replaced, if any.
    fn add_override_changes(
        &mut self,
        old: Option<&SceneOverrides>,
        changed: &mut Vec<RenderInstanceId>,
    ) {
        let (old, new) = (old.unwrap_or(&self.overrides), &self.overrides);
        let past_changed = changed.iter().max().map_or(0, |id| id.0 + 1);
        let old_first = self.first_copy;
        self.first_copy = old_first.max(past_changed);
        if !changed.is_empty() || !old.has_same_slots(new) {
            for (first, overrides) in [(old_first, old), (self.first_copy, new)] {
                changed.extend((first..).take(overrides.slots()).map(RenderInstanceId));
            }
        }
        if old.hidden != new.hidden {
            let turned = old.hidden.symmetric_difference(&new.hidden);
            changed
                .extend(turned.flat_map(|&entity| self.instances.by_entity.instances_of(entity)));
        }
    }

    /// Takes in the assets that have arrived. The snapshot is the one last followed.
    pub fn load(
        &mut self,
        snapshot: &RenderSceneSnapshot,
        blobs: &dyn BlobSource,
        progress: &mut Progress,
    ) {
        if self.assets.load(blobs, &mut progress.warnings) {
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
            let (gpu, assets, materials) = (&self.gpu, &mut self.assets, &mut self.materials);
            resized = (self.batches).rebuild(gpu, groups, snapshot, assets, materials, warnings);
            if self.unread.is_empty() {
                self.materials.release_unused();
                self.assets.release_unwanted();
            }
        }
        let lists = &mut self.batches.lists;
        if reshaped || assets_changed || regrouped {
            lists.lay_out(&self.gpu, &self.batches.appearances, groups);
        }
        let refitted = (!resized).then_some(changed);
        (self.chunks).update(&self.gpu, &self.instances, lists, refitted);
        let appearances = &self.batches.appearances;
        let overridden = OverriddenSnapshot {
            snapshot,
            overrides: &self.overrides,
            first_copy: self.first_copy,
        };
        (self.blended).update(overridden, changed, members, appearances, assets_changed);
        self.instances_digest = self.batches.digest(groups);
        let moved = std::mem::take(&mut self.instances.moved_casters);
        (self.casters).update(moved, &self.instances.rows, appearances, assets_changed);
        self.revision = next_serial();
    }
}
