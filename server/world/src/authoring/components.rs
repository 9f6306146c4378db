//! Adding, removing and editing components.

use std::fmt::Display;

use jarvig_protocol::ErrorKind::{
    InvalidOperation, InvalidValue, NotFound, ProtectedEntity, Unsupported,
};
use jarvig_protocol::components::{
    Described, Environment, SphereReflectionProbe, Transform, registry,
};
use jarvig_protocol::{
    ComponentData, EntityUuid, FieldId, FieldInfo, Fields, PropertyValue, Refusal, TypeId, TypeInfo,
};

use super::Transaction;
use super::terrain::field_edit;
use crate::edit::Edit;
use crate::scene::type_name;

pub(super) fn component_type(
    owner: impl Display,
    id: TypeId,
) -> Result<&'static TypeInfo, Refusal> {
    let info = registry().get(id).filter(|info| info.is_component);
    info.ok_or_else(|| Unsupported.because(format!("{owner}: type {} is not a component", id.0)))
}

/// A type that entities may gain and lose.
fn optional_type(owner: impl Display, id: TypeId) -> Result<&'static TypeInfo, Refusal> {
    if id == Environment::TYPE {
        let message = format!("{owner}: an Environment cannot be added or removed");
        return Err(ProtectedEntity.because(message));
    }
    component_type(owner, id)
}

impl Transaction<'_> {
    /// A value in its stored form, if it suits the field and the assets that it names exist.
    fn checked_value<'i>(
        &self,
        owner: impl Display,
        info: &'i TypeInfo,
        (field, value): (FieldId, PropertyValue),
    ) -> Result<(&'i FieldInfo, PropertyValue), Refusal> {
        let field = info.field(field).ok_or_else(|| {
            InvalidValue.because(format!("{} of {owner} has no field {}", info.name, field.0))
        })?;
        let place = std::fmt::from_fn(|f| write!(f, "{}.{} of {owner}", info.name, field.name));
        let value = field.kind.check(value);
        let value = value.map_err(|cause| InvalidValue.because(format!("{place}: {cause}")))?;
        if let Some(kind) = field.kind.asset_kind() {
            for asset in value.assets() {
                self.check_asset(&place, asset, kind)?;
            }
        }
        Ok((field, value))
    }

    /// Fields in their stored form: checked, in order, once each, and without defaults.
    pub(super) fn checked_fields(
        &self,
        owner: impl Display,
        info: &TypeInfo,
        given: Fields,
    ) -> Result<Fields, Refusal> {
        let checked = given.into_iter().map(|entry| {
            let (field, value) = self.checked_value(&owner, info, entry)?;
            Ok((field.id, value))
        });
        let mut fields = checked.collect::<Result<Fields, Refusal>>()?;
        info.normalize(&mut fields);
        Ok(fields)
    }

    /// The components of a new entity, with a Transform if one of them needs it.
    pub(super) fn checked_components(
        &self,
        owner: impl Display,
        mut components: Vec<ComponentData>,
    ) -> Result<Vec<ComponentData>, Refusal> {
        let mut needs_transform = false;
        for index in 0..components.len() {
            let type_id = components[index].type_id;
            let info = optional_type(&owner, type_id)?;
            if components[..index]
                .iter()
                .any(|data| data.type_id == type_id)
            {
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
        let info = optional_type(target, type_id)?;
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
        self.emit(Edit::InsertComponent {
            entity,
            component: ComponentData { type_id, fields },
        })
    }

    pub(super) fn remove_component(
        &mut self,
        entity: EntityUuid,
        type_id: TypeId,
    ) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        let info = optional_type(target, type_id)?;
        let component = target.owns.component(type_id);
        let component = component
            .ok_or_else(|| NotFound.because(format!("{target} has no {} to remove", info.name)))?;
        if type_id == Transform::TYPE
            && let Some(payload) = target.owns.payloads().next()
        {
            let message = format!("the {} of {target} needs its Transform", type_name(payload));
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
        let info = component_type(target, component)?;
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
        let (described, new) = self.checked_value(target, info, (field, value))?;
        let old = target.owns.field(component, described).ok_or_else(absent)?;
        if old == new {
            return Ok(());
        }
        self.watch_constraints(entity, component);
        self.emit(field_edit(entity, (component, field), [old, new]))
    }

    pub(super) fn recapture_probe(&mut self, entity: EntityUuid) -> Result<(), Refusal> {
        let target = self.target(entity)?;
        if !target.owns.has(SphereReflectionProbe::TYPE) {
            let message = format!("{target} has no SphereReflectionProbe to capture");
            return Err(InvalidOperation.because(message));
        }
        self.emit(Edit::Recapture { entity, times: 1 })
    }
}
