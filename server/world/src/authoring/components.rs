//! Adding, removing and editing components.

use std::fmt::Display;

use foldhash::HashSet;
use jarvig_protocol::ErrorKind::{
    InvalidOperation, InvalidValue, LimitExceeded, NotFound, ProtectedEntity, Unsupported,
};
use jarvig_protocol::components::{
    Described, Environment, SphereReflectionProbe, Tags, Transform, unset_value,
};
use jarvig_protocol::{
    ComponentData, EntityUuid, FieldId, Fields, PropertyValue, Refusal, TypeId, TypeInfo, limits,
};

use super::Transaction;
use super::terrain::{field_edit, with_material};
use crate::edit::Edit;
use crate::history::Aspect;
use crate::scene::Named;

impl Transaction<'_> {
    pub(super) fn component_type(
        &self,
        owner: impl Display,
        id: TypeId,
    ) -> Result<&TypeInfo, Refusal> {
        match self.world.types().get(id) {
            Some(info) if info.is_component => Ok(info),
            None if id.is_custom() => Err(NotFound.because(format!(
                "{owner}: type {} has been removed, or never was",
                id.0
            ))),
            _ => Err(Unsupported.because(format!("{owner}: type {} is not a component", id.0))),
        }
    }

    /// A type that entities may gain and lose.
    pub(super) fn optional_type(
        &self,
        owner: impl Display,
        id: TypeId,
    ) -> Result<&TypeInfo, Refusal> {
        if id == Environment::TYPE {
            let message = format!("{owner}: an Environment cannot be added or removed");
            return Err(ProtectedEntity.because(message));
        }
        self.component_type(owner, id)
    }

    /// A value in its stored form, if it suits the field and the assets that it names exist.
    pub(super) fn checked_value(
        &self,
        owner: impl Display,
        info: &TypeInfo,
        (field, value): (FieldId, PropertyValue),
    ) -> Result<PropertyValue, Refusal> {
        let field = info.field(field).ok_or_else(|| {
            InvalidValue.because(format!("{} of {owner} has no field {}", info.name, field.0))
        })?;
        if matches!(value, PropertyValue::Unset) {
            return Ok(unset_value(info.id, field.id).clone());
        }
        let place = std::fmt::from_fn(|f| write!(f, "{}.{} of {owner}", info.name, field.name));
        if let PropertyValue::Polyhedron(shape) = &value
            && !shape.is_checked()
        {
            self.add_solid_work(shape.check_work())?;
        }
        let value = field.kind.check(value);
        let mut value = value.map_err(|cause| InvalidValue.because(format!("{place}: {cause}")))?;
        if let (Tags::TYPE, PropertyValue::List(tags)) = (info.id, &mut value) {
            let mut seen = HashSet::default();
            tags.retain(
                |tag| matches!(tag, PropertyValue::Text(word) if seen.insert(word.clone())),
            );
        }
        for asset in value.named_assets().filter(|_| !self.prefabs.defers_assets) {
            self.check_asset(&place, asset, field.kind.asset_kind())?;
        }
        Ok(value)
    }

    /// Fields in their stored form: checked, in order, once each, and without what is unset.
    pub(super) fn checked_fields(
        &self,
        owner: impl Display,
        info: &TypeInfo,
        given: Fields,
    ) -> Result<Fields, Refusal> {
        let check = |(field, value)| Ok((field, self.checked_value(&owner, info, (field, value))?));
        let (type_id, fields) = (
            info.id,
            given
                .into_iter()
                .map(check)
                .collect::<Result<_, Refusal>>()?,
        );
        let mut data = ComponentData { type_id, fields };
        data.normalize();
        Ok(data.fields)
    }

    /// The components of a new entity, with a Transform if one of them needs it.
    pub(super) fn checked_components(
        &self,
        owner: impl Display,
        mut components: Vec<ComponentData>,
    ) -> Result<Vec<ComponentData>, Refusal> {
        check_component_count(components.len(), &owner)?;
        let mut needs_transform = false;
        for index in 0..components.len() {
            let type_id = components[index].type_id;
            let is_doubled = components[..index]
                .iter()
                .any(|data| data.type_id == type_id);
            if !is_doubled && components[index] == ComponentData::part() {
                continue;
            }
            if let Some(instance) = components[index].instance_mut().filter(|_| !is_doubled) {
                self.check_instance(&owner, instance)?;
                continue;
            }
            let info = self.optional_type(&owner, type_id)?;
            if is_doubled {
                let message = format!("{owner} cannot have a second {}", info.name);
                return Err(InvalidOperation.because(message));
            }
            needs_transform |= info.is_spatial_payload();
            let fields = &mut components[index].fields;
            *fields = self.checked_fields(&owner, info, std::mem::take(fields))?;
        }
        if needs_transform
            && components
                .iter()
                .all(|data| data.type_id != Transform::TYPE)
        {
            components.push(Transform::default().to_data());
        }
        components.sort_by_key(|data| data.type_id);
        Ok(components)
    }

    pub(super) fn add_component(
        &mut self,
        entity: EntityUuid,
        type_id: TypeId,
        fields: Fields,
    ) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        let info = self.optional_type(target, type_id)?;
        target.unprotected("take other components")?;
        if target.owns.has(type_id) {
            return Err(InvalidOperation.because(format!("{target} already has a {}", info.name)));
        }
        let fields = self.checked_fields(target, info, fields)?;
        if info.is_spatial_payload() && !target.owns.has(Transform::TYPE) {
            let component = Transform::default().to_data();
            self.emit(Edit::InsertComponent { entity, component })?;
        }
        self.watch_constraints(entity, type_id);
        let component = ComponentData { type_id, fields };
        self.watch_references(entity, &component);
        self.emit(Edit::InsertComponent { entity, component })
    }

    pub(super) fn remove_component(
        &mut self,
        entity: EntityUuid,
        type_id: TypeId,
    ) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        let info = self.optional_type(target, type_id)?;
        let component = target.owns.component(type_id);
        let component = component
            .ok_or_else(|| NotFound.because(format!("{target} has no {} to remove", info.name)))?;
        if type_id == Transform::TYPE
            && let Some(payload) = target.owns.payloads().next()
        {
            let message = format!(
                "the {} of {target} needs its Transform",
                self.world.types().name_of(payload)
            );
            return Err(InvalidOperation.because(message));
        }
        self.emit(Edit::RemoveComponent { entity, component })
    }

    pub(super) fn set_property(
        &mut self,
        entity: EntityUuid,
        component: TypeId,
        field: FieldId,
        value: PropertyValue,
    ) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        let info = self.component_type(target, component)?;
        let absent = || {
            let field = info.field(field).map_or("field", |field| &field.name);
            InvalidOperation.because(format!(
                "{target} has no {} whose {field} to set",
                info.name
            ))
        };
        if !target.owns.has(component) {
            return Err(absent());
        }
        let new = self.checked_value(target, info, (field, value))?;
        let old = (target.owns).field(component, field, unset_value(component, field));
        let old = old.ok_or_else(absent)?;
        if old == new {
            return Ok(());
        }
        self.watch_constraints(entity, component);
        if new.entities().next().is_some() {
            let known: HashSet<_> = old.entities().collect();
            let added = new.entities().filter(|other| !known.contains(other));
            (self.references).extend(added.map(|other| (other, entity, (component, field))));
        }
        let before = || self.target(entity).ok()?.owns.component(component);
        self.emit(with_material(
            field_edit(entity, (component, field), [old, new]),
            before,
        ))
    }

    pub(super) fn recapture_probe(&mut self, entity: EntityUuid) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        if !target.owns.has(SphereReflectionProbe::TYPE) {
            let message = format!("{target} has no SphereReflectionProbe to capture");
            return Err(InvalidOperation.because(message));
        }
        self.emit(Edit::Recapture { entity, times: 1 })
    }

    pub(super) fn watch_references(&mut self, entity: EntityUuid, data: &ComponentData) {
        for (field, value) in &data.fields {
            let held = |other| (other, entity, (data.type_id, *field));
            self.references.extend(value.entities().map(held));
        }
    }

    /// Such a reference is allowed, since its entity may come later or come back.
    pub(super) fn warn_of_broken_references(&mut self) {
        for (other, holder, (component, field)) in std::mem::take(&mut self.references) {
            if let (None, Some(name)) = (self.world.name(other), self.world.name(holder)) {
                let field = Aspect::Field(component, field).name(self.world.types());
                let holder = Named(name, holder);
                self.warn(format!(
                    "{field} of {holder} refers to {other}, which does not exist"
                ));
            }
        }
    }

    /// An entity must fit in one message. Call it once the edit is applied.
    pub(super) fn check_entity_size(&self, edit: &Edit) -> Result<(), Refusal> {
        let entity = match edit {
            Edit::InsertComponent { entity, .. } => *entity,
            Edit::SetField {
                entity,
                component,
                new,
                ..
            } if component.is_custom() && new.heap_bytes() > 0 => *entity,
            Edit::InsertEntity(state)
                if state.components.iter().any(|data| data.type_id.is_custom()) =>
            {
                state.uuid
            }
            _ => return Ok(()),
        };
        let target = self.target(entity)?;
        check_component_count(target.record.members.iter().count(), target)?;
        let values = target.owns.custom().flat_map(|data| &data.fields);
        if values.map(|(_, value)| value.heap_bytes()).sum::<usize>() > limits::ENTITY_BYTES {
            let limit = limits::ENTITY_BYTES >> 20;
            let message = format!("{target} would hold over {limit} MiB of text and lists");
            return Err(LimitExceeded.because(message));
        }
        Ok(())
    }
}

fn check_component_count(count: usize, owner: impl Display) -> Result<(), Refusal> {
    let limit = limits::ENTITY_COMPONENTS;
    if count > limit {
        let message = format!("{owner} would have {count} components; the limit is {limit}");
        return Err(LimitExceeded.because(message));
    }
    Ok(())
}
