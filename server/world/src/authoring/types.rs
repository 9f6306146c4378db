//! Defining, revising and removing custom types, along with the values that depend on them.

use std::collections::{BTreeMap, BTreeSet};

use jarvig_protocol::ErrorKind::{Busy, InvalidOperation, InvalidValue, LimitExceeded, NotFound};
use jarvig_protocol::{
    Asset, AssetKind, ComponentList, FieldId, PropertyValue, Refusal, TypeId, TypeInfo, excerpt,
    limits,
};

use super::Transaction;
use super::prefabs::Mode;
use super::terrain::field_edit;
use crate::custom_values::{Field, Fitted, Holder, NodeField, retain_prefab_values};
use crate::edit::Edit;
use crate::scene::SceneWorld;

impl Transaction<'_> {
    pub(super) fn define_type(
        &mut self,
        old: Option<&TypeInfo>,
        mut new: TypeInfo,
    ) -> Result<(), Refusal> {
        self.check_type(&mut new)?;
        let name = old.map_or(&new.name, |old| &old.name);
        let Some(mut merged) = self.world.types().get(new.id).cloned() else {
            return match old {
                None => self.create_asset(Box::new(new.into_asset())),
                Some(_) => {
                    Err(NotFound
                        .because(format!("the type \"{}\" has been removed", excerpt(name))))
                }
            };
        };
        // Two users have each made a type of this name, and both keep their fields.
        let blank = TypeInfo {
            name: name.clone(),
            ..TypeInfo::default()
        };
        let mut conflicts = merged.merge(old.unwrap_or(&blank), &new);
        conflicts.extend((old.is_none() && merged.name != new.name).then(|| "name".into()));
        if !conflicts.is_empty() {
            let (name, parts) = (excerpt(name), conflicts.join(", "));
            let message =
                format!("the type \"{name}\" is as it was: someone has just changed its {parts}");
            return Err(Busy.because(message));
        }
        self.revise_type(merged)
    }

    /// Writes a type, converts the values that it no longer takes as they are, and drops the rest.
    pub(super) fn revise_type(&mut self, new: TypeInfo) -> Result<(), Refusal> {
        self.in_mode(Mode::Follow, |this| {
            let old = this.custom_type(new.id)?.clone();
            this.replace_asset(Box::new(new.into_asset()))?;
            let dropped = this.refit_values(&old, SceneWorld::fit)?;
            for field in &old.fields {
                let name = format!("{}.{}", old.name, field.name);
                let values = |count| format!("{} of {name}", counted(count, "value", "values"));
                let what = match dropped.get(&field.id).copied().unwrap_or_default() {
                    [0, 0] => continue,
                    [on_entities, 0] => values(on_entities),
                    [0, others] => format!("{} from prefabs and overrides", values(others)),
                    [on_entities, others] => {
                        format!(
                            "{}, and {others} from prefabs and overrides",
                            values(on_entities)
                        )
                    }
                };
                this.warn(format!("dropped {what}, which undo brings back"));
            }
            Ok(())
        })
    }

    /// Writes what `fit` keeps of the values that a type no longer takes. Returns how many each
    /// field has lost from entities, and from prefabs and overrides.
    pub(super) fn refit_values(
        &mut self,
        old: &TypeInfo,
        fit: impl Fn(&SceneWorld, Field, &PropertyValue) -> Fitted,
    ) -> Result<BTreeMap<FieldId, [usize; 2]>, Refusal> {
        let misfits = self.world.misfits(old);
        let misfits =
            Vec::from_iter(misfits.map(|(holder, field, it)| (holder, field, it.clone())));
        self.touch(misfits.len())?;
        let id = old.id;
        let (mut dropped, mut prefabs) = (BTreeMap::<_, [usize; 2]>::new(), BTreeSet::new());
        for (holder, field, value) in misfits {
            let Fitted {
                kept,
                dropped: count,
            } = fit(self.world, (id, field), &value);
            if kept.as_ref() == Some(&value) {
                continue;
            }
            let is_entity = matches!(holder, Holder::Entity(_));
            dropped.entry(field).or_default()[usize::from(!is_entity)] += count;
            match holder {
                Holder::Entity(entity) => {
                    let kept = kept.unwrap_or(PropertyValue::Unset);
                    self.emit(field_edit(entity, (id, field), [value, kept]))?;
                }
                Holder::Override(root, key) => self.replace_override((root, key), kept)?,
                Holder::Prefab(prefab) => prefabs.extend([prefab]),
            }
        }
        for prefab in prefabs {
            let old = self.editable_asset(prefab)?;
            let mut new = old.clone();
            retain_prefab_values(&mut new, |NodeField { field, .. }, value| {
                if field.0 != id || self.world.takes(field, value) {
                    return true;
                }
                let kept = fit(self.world, field, value).kept;
                kept.map(|kept| *value = kept).is_some()
            });
            self.emit(Edit::ReplaceAsset { old, new })?;
        }
        Ok(dropped)
    }

    pub(super) fn remove_type(&mut self, id: TypeId) -> Result<(), Refusal> {
        self.in_mode(Mode::Follow, |this| {
            let info = this.custom_type(id)?.clone();
            let entities = Vec::from_iter(this.world.entities_with(id));
            this.touch(entities.len())?;
            (entities.iter()).try_for_each(|entity| this.remove_component(*entity, id))?;
            let [prefabs, overrides] = this.take_type_from_prefabs(id)?;
            let holders = [
                (entities.len(), "entity", "entities"),
                (prefabs, "prefab", "prefabs"),
                (overrides, "override", "overrides"),
            ];
            let holders = holders.into_iter().filter(|(count, ..)| *count > 0);
            let holders =
                Vec::from_iter(holders.map(|(count, one, many)| counted(count, one, many)));
            if !holders.is_empty() {
                let (name, holders) = (&info.name, holders.join(" and "));
                this.warn(format!(
                    "took {name} from {holders}, which undo brings back"
                ));
            }
            this.emit(Edit::RemoveAsset(Box::new(info.into_asset())))
        })
    }

    fn custom_type(&self, id: TypeId) -> Result<&TypeInfo, Refusal> {
        match self.world.types().get(id) {
            Some(info) if id.is_custom() => Ok(info),
            Some(info) => Err(InvalidOperation.because(format!("{} is built in", info.name))),
            None => Err(NotFound.because(format!("there is no type {}", id.0))),
        }
    }

    /// Checks all of a type but that its name is free, and leaves it in its stored form.
    pub(super) fn check_type(&self, info: &mut TypeInfo) -> Result<(), Refusal> {
        let owner = format!("type \"{}\"", excerpt(&info.name));
        let (count, limit) = (info.fields.len(), limits::FIELDS);
        if count > limit {
            let message = format!("{owner}: there are {count} fields; the limit is {limit}");
            return Err(LimitExceeded.because(message));
        }
        (info.check_custom()).map_err(|cause| InvalidValue.because(format!("{owner}: {cause}")))?;
        for field in &info.fields {
            for asset in field.default.named_assets() {
                let place = format_args!("{owner}: the default of {}", field.name);
                self.check_asset(place, asset, field.kind.asset_kind())?;
                if self.world.assets.kind(asset) == Some(AssetKind::Prefab) {
                    return Err(InvalidValue.because(format!("{place} cannot be a prefab")));
                }
            }
        }
        let check = |mesh| {
            self.check_asset(
                format_args!("{owner}: its model"),
                mesh,
                Some(AssetKind::Mesh),
            )
        };
        info.marker.model.map_or(Ok(()), check)
    }

    /// Checked last, so that one request can swap two names.
    pub(super) fn check_types(&self) -> Result<(), Refusal> {
        let data = self.world.subsystems.components.table(ComponentList::Data);
        for (what, size, limit) in [
            (
                "bytes of types",
                self.world.assets.indexes.type_bytes,
                limits::TYPES_BYTES,
            ),
            ("data components", data.len(), limits::DATA_COMPONENTS),
        ] {
            if size > limit {
                let message = format!("the world would hold {size} {what}; the limit is {limit}");
                return Err(LimitExceeded.because(message));
            }
        }
        match self.name_clash() {
            Some([_, other]) => {
                Err(InvalidOperation.because(format!("there is already a type \"{}\"", other.name)))
            }
            None => Ok(()),
        }
    }

    /// A type that has been written, and another whose name a search could not tell from it.
    pub(super) fn name_clash(&self) -> Option<[&TypeInfo; 2]> {
        let types = self.world.types();
        let written = self.edits.iter().filter_map(Edit::asset);
        let mut written = written.filter_map(Asset::as_type).peekable();
        written.peek()?;
        let by_name: foldhash::HashMap<_, _> = (written.filter_map(|info| types.get(info.id)))
            .map(|info| (info.name.to_lowercase(), info))
            .collect();
        let others = types.types.iter();
        let mut pairs =
            others.filter_map(|other| Some([*by_name.get(&other.name.to_lowercase())?, other]));
        pairs.find(|[written, other]| written.id != other.id)
    }
}

pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
