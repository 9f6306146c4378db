//! Keeping custom types and their values in step, where an undo or a restore brings back one without
//! the other.

use std::collections::{BTreeMap, BTreeSet};

use jarvig_protocol::{Asset, ComponentData, PropertyValue, Refusal};

use super::Transaction;
use super::prefabs::Mode;
use super::reconcile::Blocker;
use super::types::counted;
use crate::edit::{Edit, EntityState};
use crate::history::Aspect;

impl Transaction<'_> {
    /// Leaves out of the desired states those old values that the types no longer take.
    pub(super) fn conform(&mut self, states: &mut [EntityState]) {
        let mut left_out = BTreeMap::<String, usize>::new();
        let has_custom =
            |state: &&mut EntityState| state.components.iter().any(|data| data.type_id.is_custom());
        for state in states.iter_mut().filter(has_custom) {
            let present = self.target(state.uuid).map(|target| target.owns.custom());
            let present: Vec<&ComponentData> = present.into_iter().flatten().collect();
            let mut note =
                |aspect: Aspect| *left_out.entry(aspect.name(self.world.types())).or_default() += 1;
            state.components.retain_mut(|data| {
                let id = data.type_id;
                if id.is_custom() && self.world.types().get(id).is_none() {
                    note(Aspect::Component(id));
                    return false;
                }
                let present = present.iter().find(|data| data.type_id == id);
                for (field, value) in data.fields.iter_mut().filter(|_| id.is_custom()) {
                    // A value that is there now is somebody's work, and it is the type that must yield.
                    let now = present.and_then(|data| data.get(*field));
                    if now != Some(value) && !self.world.takes(id, *field, value) {
                        let info = self
                            .world
                            .types()
                            .get(id)
                            .and_then(|info| info.field(*field));
                        let converted = info.and_then(|info| info.convert(value));
                        let converted =
                            converted.filter(|value| self.world.takes(id, *field, value));
                        if converted.is_none() {
                            note(Aspect::Field(id, *field));
                        }
                        *value = converted.or(now.cloned()).unwrap_or(PropertyValue::Unset);
                    }
                }
                data.normalize();
                true
            });
        }
        for (what, count) in left_out {
            let entities = counted(count, "entity", "entities");
            self.warn(format!(
                "{what} of {entities} was not brought back: its type has changed since"
            ));
        }
    }

    /// Likewise for prefabs and overrides, where either they or their types have been written.
    pub(super) fn conform_prefabs(&mut self) -> Result<(), Refusal> {
        if !self.world.assets.has_prefabs() {
            return Ok(());
        }
        let written = self.edits.iter().filter_map(Edit::asset);
        let named = written.flat_map(|asset| {
            let now = self.world.assets.get(asset.uuid);
            (now.into_iter().flat_map(Asset::needs)).chain([asset.uuid])
        });
        let types = named.filter_map(|uuid| Some(self.world.assets.get(uuid)?.as_type()?.id));
        for id in BTreeSet::from_iter(types) {
            let mode = self.prefabs.switch_to(Mode::Follow);
            let dropped = BTreeSet::from_iter(self.refit_prefabs(id, false)?);
            self.prefabs.switch_to(mode);
            for field in dropped {
                let what = Aspect::Field(id, field).name(self.world.types());
                self.warn(format!(
                    "dropped {what} from prefabs, as its type no longer takes it"
                ));
            }
        }
        self.follow()
    }

    /// The types that have been written, and that do not suit the world as it has turned out.
    pub(super) fn unsuitable_types(&self) -> Vec<Blocker> {
        let mut blockers = Vec::new();
        for edit in &self.edits {
            if let Edit::ReplaceAsset { old, .. } = edit
                && let Some(info) = old.as_type()
                && let Some((entity, field, _)) = self.misfits(info).next()
            {
                let later_change = format!(
                    "set {} of {}",
                    info.field(field).map_or("a field", |field| &field.name),
                    self.world.title(entity)
                );
                let cause = (entity.to_bytes(), Aspect::Field(info.id, field));
                blockers.push(Blocker::of_asset(old, &later_change, cause));
            }
        }
        if let Some([written, other]) = self.name_clash() {
            let cause = (other.id.asset().to_bytes(), Aspect::Whole);
            let asset = written.clone().into_asset();
            blockers.push(Blocker::of_asset(
                &asset,
                "given its name to another type",
                cause,
            ));
        }
        (blockers.iter_mut()).for_each(|blocker| blocker.needs_retry = true);
        blockers
    }
}
