//! Keeping custom types and their values in step, where an undo or a restore brings back one without
//! the other.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jarvig_protocol::{ComponentData, EntityUuid, PropertyValue, Refusal, TypeInfo};

use super::Transaction;
use super::assets::title;
use super::prefabs::Mode;
use super::reconcile::{Blocker, DesiredOverrides};
use super::types::counted;
use crate::custom_values::{
    Field, Fitted, Holder, overridden_field, prefab_values, retain_prefab_values,
};
use crate::edit::{Edit, EntityState};
use crate::history::Aspect;
use crate::scene::SceneWorld;

/// What was not brought back, by its name.
#[derive(Default)]
struct LeftOut(BTreeMap<String, usize>);

impl LeftOut {
    fn note(&mut self, world: &SceneWorld, aspect: Aspect) {
        *self.0.entry(aspect.name(world.types())).or_default() += 1;
    }

    /// Makes an old value one that its field takes, given the one that is there `now`. Says
    /// whether any is left.
    fn conform(
        &mut self,
        world: &SceneWorld,
        field: Field,
        value: &mut PropertyValue,
        now: Option<&PropertyValue>,
    ) -> bool {
        // A value that is there now is somebody's work, and it is the type that must yield.
        if now == Some(value) || world.takes(field, value) {
            return true;
        }
        let Fitted { mut kept, dropped } = world.fit(field, value);
        if dropped > 0 {
            self.note(world, Aspect::Field(field.0, field.1));
            kept = now.cloned().or(kept);
        }
        kept.map(|kept| *value = kept).is_some()
    }
}

impl Transaction<'_> {
    /// Leaves out those old values that the types no longer take: from the desired entities and
    /// overrides, and from the prefabs that have been written since edit `first`.
    pub(super) fn conform(
        &mut self,
        states: &mut [EntityState],
        overrides: &mut DesiredOverrides,
        first: usize,
    ) -> Result<(), Refusal> {
        let left_out = [
            (self.conform_entities(states), "entity", "entities"),
            (self.conform_prefabs(first)?, "prefab node", "prefab nodes"),
            (self.conform_overrides(overrides), "override", "overrides"),
        ];
        for (LeftOut(counts), one, many) in left_out {
            for (what, count) in counts {
                let holders = counted(count, one, many);
                self.warn(format!(
                    "{what} of {holders} was not brought back: its type has changed since"
                ));
            }
        }
        Ok(())
    }

    fn conform_entities(&self, states: &mut [EntityState]) -> LeftOut {
        let (world, mut left_out) = (&*self.world, LeftOut::default());
        for EntityState {
            uuid, components, ..
        } in states
        {
            components.retain_mut(
                |ComponentData {
                     type_id: id,
                     fields,
                 }| {
                    if !id.is_custom() {
                        return true;
                    }
                    if world.types().get(*id).is_none() {
                        left_out.note(world, Aspect::Component(*id));
                        return false;
                    }
                    let present = world.custom_data(*uuid, *id);
                    fields.retain_mut(|(field, value)| {
                        let now = present.and_then(|data| data.get(*field));
                        left_out.conform(world, (*id, *field), value, now)
                    });
                    true
                },
            );
        }
        left_out
    }

    fn conform_overrides(&self, overrides: &mut DesiredOverrides) -> LeftOut {
        let (world, mut left_out) = (&*self.world, LeftOut::default());
        for (&(root, key), wanted) in overrides {
            let now = world.subsystems.overrides.get(root, key);
            let now = now.map(|entry| &entry.content.value);
            if let Some(field) = overridden_field(key) {
                wanted.take_if(|value| !left_out.conform(world, field, value, now));
            }
        }
        left_out
    }

    /// Prefabs may name each other in their values, so this has to wait until all are written.
    fn conform_prefabs(&mut self, first: usize) -> Result<LeftOut, Refusal> {
        let (world, mut left_out, mut corrections) = (&*self.world, LeftOut::default(), Vec::new());
        for edit in &self.edits[first..] {
            let has_misfit = |asset: &&_| {
                prefab_values(asset).any(|(place, value)| !world.takes(place.field, value))
            };
            let Some(written) = edit.asset().filter(has_misfit) else {
                continue;
            };
            let mut present = HashMap::default();
            if let Edit::ReplaceAsset { old, .. } = edit {
                present.extend(prefab_values(old));
            }
            let [old, mut new] = [(); 2].map(|()| Box::new(written.clone()));
            retain_prefab_values(&mut new, |place, value| {
                left_out.conform(world, place.field, value, present.get(&place).copied())
            });
            corrections.extend((old != new).then_some(Edit::ReplaceAsset { old, new }));
        }
        corrections
            .into_iter()
            .try_for_each(|edit| self.emit(edit))?;
        Ok(left_out)
    }

    /// Where a type that has been written renames an option, or takes a rename back, the values
    /// that have come since follow.
    pub(super) fn follow_renamed_options(&mut self) -> Result<(), Refusal> {
        let has_renames =
            |info: &&TypeInfo| (info.fields.iter()).any(|field| !field.renamed_options.is_empty());
        let renaming = self.edits.iter().filter_map(|edit| {
            let Edit::ReplaceAsset { old, new } = edit else {
                return None;
            };
            let forms = [old.as_type()?, new.as_type()?];
            forms.iter().any(has_renames).then(|| forms[0].clone())
        });
        for old in Vec::from_iter(renaming) {
            let reword = |world: &SceneWorld, (id, field): Field, value: &PropertyValue| {
                let now = world.types().get(id).and_then(|info| info.field(field));
                let forms = now.zip(old.field(field));
                let reworded = forms.and_then(|(now, old)| now.reword(old, value));
                Fitted {
                    kept: reworded.or_else(|| Some(value.clone())),
                    dropped: 0,
                }
            };
            if self.world.misfits(&old).next().is_some() {
                self.in_mode(Mode::Follow, |this| this.refit_values(&old, reword))?;
                self.follow()?;
            }
        }
        Ok(())
    }

    /// Who has used a type as it was, in a way that it no longer allows: the change, and its cause.
    fn use_of(&self, old: &TypeInfo) -> Option<(String, ([u8; 16], Aspect))> {
        let (holder, field, _) = self.world.misfits(old).next()?;
        let of_entity = |entity: EntityUuid| {
            let cause = Aspect::Field(old.id, field);
            (self.world.title(entity), (entity.to_bytes(), cause))
        };
        let (holder, cause) = match holder {
            Holder::Entity(entity) => of_entity(entity),
            Holder::Override(root, key) => {
                let part = self.world.subsystems.overrides.get(root, key)?.part;
                let (title, cause) = of_entity(part);
                (
                    self.world
                        .name(part)
                        .map_or_else(|| self.world.title(root), |_| title),
                    cause,
                )
            }
            Holder::Prefab(uuid) => (
                title(self.world.assets.get(uuid)?),
                (uuid.to_bytes(), Aspect::Whole),
            ),
        };
        let field = old.field(field).map_or("a field", |field| &field.name);
        Some((format!("set {field} of {holder}"), cause))
    }

    /// The types that have been written, and that do not suit the world as it has turned out.
    pub(super) fn unsuitable_types(&self) -> Vec<Blocker> {
        let mut blockers = Vec::new();
        for edit in &self.edits {
            if let Edit::ReplaceAsset { old, .. } = edit
                && let Some((later_change, cause)) = old.as_type().and_then(|it| self.use_of(it))
            {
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
