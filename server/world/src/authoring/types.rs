//! Defining, revising and removing custom types, along with the values that depend on them.

use std::collections::BTreeMap;

use jarvig_protocol::ErrorKind::{Busy, InvalidOperation, InvalidValue, LimitExceeded, NotFound};
use jarvig_protocol::{
    Asset, AssetKind, ComponentList, EntityUuid, FieldId, PropertyValue, Refusal, TypeId, TypeInfo,
    excerpt, limits,
};

use super::Transaction;
use super::prefabs::Mode;
use super::terrain::field_edit;
use crate::edit::Edit;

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
        let old = self.custom_type(new.id)?.clone();
        self.replace_asset(Box::new(new.clone().into_asset()))?;
        let mut dropped = BTreeMap::<FieldId, usize>::new();
        let misfits: Vec<_> = self.misfits(&old).collect();
        self.touch(misfits.len())?;
        let mode = self.prefabs.switch_to(Mode::Follow);
        for (entity, field, value) in misfits {
            let kept = self.converted(new.id, field, &value);
            let left = kept.as_ref().map_or(0, |kept| kept.items().len());
            let held = value
                .items()
                .iter()
                .filter(|item| **item != PropertyValue::Null);
            *dropped.entry(field).or_default() += held.count().saturating_sub(left);
            let kept = kept.unwrap_or(PropertyValue::Unset);
            self.emit(field_edit(entity, (new.id, field), [value, kept]))?;
        }
        for field in self.refit_prefabs(new.id, false)? {
            // Their instances have been counted, if they have any.
            let count = dropped.entry(field).or_default();
            *count = (*count).max(1);
        }
        self.prefabs.switch_to(mode);
        for field in &old.fields {
            if let Some(&count @ 1..) = dropped.get(&field.id) {
                let values = counted(count, "value", "values");
                self.warn(format!(
                    "dropped {values} of {}.{}, which undo brings back",
                    old.name, field.name
                ));
            }
        }
        Ok(())
    }

    /// What a field can keep of a value of its earlier form.
    pub(super) fn converted(
        &self,
        id: TypeId,
        field: FieldId,
        value: &PropertyValue,
    ) -> Option<PropertyValue> {
        let whole = self.world.types().get(id)?.field(field)?.convert(value);
        (whole.filter(|kept| self.world.takes(id, field, kept)))
            .or_else(|| self.fitting_items(id, field, value))
    }

    /// A list without the items that its field no longer takes.
    fn fitting_items(
        &self,
        id: TypeId,
        field: FieldId,
        value: &PropertyValue,
    ) -> Option<PropertyValue> {
        let (PropertyValue::List(items), info) = (value, self.world.types().get(id)?.field(field)?)
        else {
            return None;
        };
        let fitting = items.iter().filter_map(|item| match info.convert(item)? {
            list @ PropertyValue::List(_) if self.world.takes(id, field, &list) => {
                list.items().first().cloned()
            }
            _ => None,
        });
        let list = PropertyValue::List(fitting.collect());
        (!list.items().is_empty() && self.world.takes(id, field, &list)).then_some(list)
    }

    /// The values that fitted `old`, and that the type as it is now does not take.
    pub(super) fn misfits(
        &self,
        old: &TypeInfo,
    ) -> impl Iterator<Item = (EntityUuid, FieldId, PropertyValue)> {
        let (id, new) = (old.id, self.world.types().get(old.id));
        let kind_now = |field| Some(&new?.field(field)?.kind);
        let changed = old
            .fields
            .iter()
            .filter(|field| kind_now(field.id) != Some(&field.kind));
        let changed: Vec<FieldId> = changed.map(|field| field.id).collect();
        let holders = self
            .holders(id)
            .take(if changed.is_empty() { 0 } else { usize::MAX });
        holders.flat_map(move |entity| {
            let owns = self.target(entity).map(|target| target.owns.custom());
            let data = owns.into_iter().flatten().find(|data| data.type_id == id);
            let set = data.into_iter().flat_map(|data| &data.fields);
            let misfits = set.filter(|(field, value)| {
                changed.contains(field) && !self.world.takes(id, *field, value)
            });
            Vec::from_iter(misfits.map(|(field, value)| (entity, *field, value.clone())))
        })
    }

    fn holders(&self, id: TypeId) -> impl Iterator<Item = EntityUuid> {
        let users = self.world.subsystems.components.users_of(id.asset());
        users.map(|(entity, _)| entity)
    }

    pub(super) fn remove_type(&mut self, id: TypeId) -> Result<(), Refusal> {
        let info = self.custom_type(id)?.clone();
        let holders: Vec<_> = self.holders(id).collect();
        self.touch(holders.len())?;
        let mode = self.prefabs.switch_to(Mode::Follow);
        (holders.iter()).try_for_each(|entity| self.remove_component(*entity, id))?;
        self.refit_prefabs(id, true)?;
        self.prefabs.switch_to(mode);
        if !holders.is_empty() {
            let entities = counted(holders.len(), "entity", "entities");
            self.warn(format!(
                "took {} from {entities}, which undo brings back",
                info.name
            ));
        }
        self.emit(Edit::RemoveAsset(Box::new(info.into_asset())))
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
        let written = self
            .edits
            .iter()
            .filter_map(Edit::asset)
            .filter_map(Asset::as_type);
        let by_name: foldhash::HashMap<_, _> = (written.filter_map(|info| types.get(info.id)))
            .map(|info| (info.name.to_lowercase(), info))
            .collect();
        if by_name.is_empty() {
            return None;
        }
        let others = types.types.iter();
        let mut pairs =
            others.filter_map(|other| Some([*by_name.get(&other.name.to_lowercase())?, other]));
        pairs.find(|[written, other]| written.id != other.id)
    }
}

pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
