//! The parts of an entity that edits change, and the inverse of each edit on a plain state.

use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::prefab::{INSTANCE, Instance, PART};
use jarvig_protocol::{
    ComponentData, EntityDetails, FieldId, OrderKey, PropertyValue, TypeId, TypeRegistry,
};
use smallvec::SmallVec;

use crate::edit::{Edit, EntityState, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Aspect {
    /// Its existence, and so all the rest.
    Whole,
    Name,
    /// Its parent and order.
    Place,
    /// Whether it has a component, and so that component's fields.
    Component(TypeId),
    Field(TypeId, FieldId),
}

impl Aspect {
    /// `None` for an edit that changes nothing authored of an entity or asset.
    pub fn of(edit: &Edit) -> Option<Self> {
        Some(match edit {
            Edit::InsertEntity(_) | Edit::RemoveEntity(_) => Self::Whole,
            Edit::InsertAsset(_) | Edit::RemoveAsset(_) | Edit::ReplaceAsset { .. } => Self::Whole,
            Edit::Rename { .. } => Self::Name,
            Edit::Move { .. } => Self::Place,
            Edit::InsertComponent { component, .. } | Edit::RemoveComponent { component, .. } => {
                Self::Component(component.type_id)
            }
            Edit::SetField {
                component, field, ..
            } => Self::Field(*component, *field),
            Edit::Sculpt { .. } | Edit::Paint { .. } => Self::Field(Terrain::TYPE, edit.sum()?.0),
            Edit::Recapture { .. } | Edit::SetOverride(_) => return None,
        })
    }

    /// Whether writing this writes `other` too.
    pub fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Component(component), Self::Field(owner, _)) => component == owner,
            _ => self == other || self == Self::Whole,
        }
    }

    /// What a message calls it.
    pub fn name(self, types: &TypeRegistry) -> String {
        match self {
            Self::Whole => "all".into(),
            Self::Name => "name".into(),
            Self::Place => "place".into(),
            Self::Component(INSTANCE | PART) | Self::Field(INSTANCE, _) => "prefab".into(),
            Self::Component(id) => types.name_of(id).into(),
            Self::Field(id, field) => {
                format!("{}.{}", types.name_of(id), types.name_of_field(id, field))
            }
        }
    }
}

impl EntityState {
    pub(crate) fn new(details: EntityDetails, order: OrderKey) -> Self {
        let parent = details.parent;
        Self {
            uuid: details.uuid,
            name: details.name.into(),
            place: Place { parent, order },
            components: details.components,
        }
    }

    pub(crate) fn component(&self, type_id: TypeId) -> Option<&ComponentData> {
        self.components.iter().find(|data| data.type_id == type_id)
    }

    pub(crate) fn field(&self, component: TypeId, field: FieldId) -> Option<&PropertyValue> {
        Some(self.component(component)?.stored(field))
    }

    /// Keeps the stored form, as does `set_field`: in order, and without what is unset.
    pub(crate) fn set_component(&mut self, type_id: TypeId, data: Option<&ComponentData>) {
        self.components.retain(|data| data.type_id != type_id);
        self.components.extend(data.cloned());
        self.components.sort_by_key(|data| data.type_id);
    }

    pub(crate) fn set_field(&mut self, component: TypeId, field: FieldId, value: &PropertyValue) {
        let Some(data) = self
            .components
            .iter_mut()
            .find(|data| data.type_id == component)
        else {
            return;
        };
        data.store(field, value);
    }
}

/// Writes what an edit replaced, whatever is there now.
pub(crate) fn revert(edit: &Edit, state: &mut Option<EntityState>) {
    match (edit, &mut *state) {
        (Edit::InsertEntity(_), _) => *state = None,
        (Edit::RemoveEntity(old), _) => *state = Some(old.clone()),
        (Edit::Rename { old, .. }, Some(state)) => state.name = old.clone(),
        (Edit::Move { old, .. }, Some(state)) => state.place = old.clone(),
        (Edit::InsertComponent { component, .. }, Some(state)) => {
            state.set_component(component.type_id, None);
        }
        (Edit::RemoveComponent { component, .. }, Some(state)) => {
            state.set_component(component.type_id, Some(component));
        }
        (
            Edit::SetField {
                component,
                field,
                old,
                ..
            },
            Some(state),
        ) => {
            state.set_field(*component, *field, old);
        }
        (Edit::Sculpt { .. } | Edit::Paint { .. }, Some(state)) => {
            if let Some((field, rise)) = edit.sum()
                && let Some(PropertyValue::Heights(now)) = state.field(Terrain::TYPE, field)
            {
                let before = now.plus(&rise.negated()).into();
                state.set_field(Terrain::TYPE, field, &before);
            }
        }
        _ => {}
    }
}

/// Whether the entity still has what the edit wrote. If not, the error is what has changed.
pub(crate) fn check_not_overwritten(
    edit: &Edit,
    state: Option<&EntityState>,
) -> Result<(), Aspect> {
    let Some(aspect) = Aspect::of(edit) else {
        return Ok(());
    };
    let stands = match (edit, state) {
        (Edit::RemoveEntity(_), state) => state.is_none(),
        (_, None) => return Err(Aspect::Whole),
        (Edit::InsertEntity(new), Some(state)) => {
            // What a prefab decides is nobody's work on this entity.
            let has = |id| new.component(id).is_some() && state.component(id).is_some();
            let follows = |aspect: &Aspect| match *aspect {
                Aspect::Component(id) | Aspect::Field(id, _) if has(INSTANCE) => {
                    !Instance::owns(id)
                }
                _ => has(PART),
            };
            let changed = differences(new, state)
                .into_iter()
                .find(|aspect| !follows(aspect));
            return changed.map_or(Ok(()), Err);
        }
        (Edit::InsertComponent { component, .. }, Some(state)) => {
            let mut changed = Vec::new();
            let id = component.type_id;
            component_differences(id, Some(component), state.component(id), &mut changed);
            return changed.first().map_or(Ok(()), |first| Err(*first));
        }
        (Edit::RemoveComponent { component, .. }, Some(state)) => {
            state.component(component.type_id).is_none()
        }
        // Strokes add up, so later ones never conflict.
        (Edit::Sculpt { .. } | Edit::Paint { .. }, Some(state)) => {
            state.component(Terrain::TYPE).is_some()
        }
        (Edit::Rename { new, .. }, Some(state)) => state.name == *new,
        (Edit::Move { new, .. }, Some(state)) => state.place == *new,
        (
            Edit::SetField {
                component,
                field,
                new,
                ..
            },
            Some(state),
        ) => state.field(*component, *field) == Some(new),
        _ => true,
    };
    if stands { Ok(()) } else { Err(aspect) }
}

/// Where two states of one entity differ, with Transform first among the components.
pub(crate) fn differences(a: &EntityState, b: &EntityState) -> Vec<Aspect> {
    let mut found = Vec::new();
    found.extend((a.name != b.name).then_some(Aspect::Name));
    found.extend((a.place != b.place).then_some(Aspect::Place));
    if a.components != b.components {
        for id in sorted(
            [a, b]
                .into_iter()
                .flat_map(|state| &state.components)
                .map(|data| data.type_id),
        ) {
            component_differences(id, a.component(id), b.component(id), &mut found);
        }
    }
    found
}

pub(crate) fn component_differences(
    id: TypeId,
    a: Option<&ComponentData>,
    b: Option<&ComponentData>,
    found: &mut Vec<Aspect>,
) {
    let has_same_fields = |a: &ComponentData, b: &ComponentData| {
        (a.fields.iter().map(|(field, _)| field)).eq(b.fields.iter().map(|(field, _)| field))
    };
    match (a, b) {
        (Some(a), Some(b)) if has_same_fields(a, b) => {
            let differing = a.fields.iter().zip(&b.fields).filter(|(a, b)| a != b);
            found.extend(differing.map(|((field, _), _)| Aspect::Field(id, *field)));
        }
        (Some(a), Some(b)) => {
            let set = sorted(a.fields.iter().chain(&b.fields).map(|(field, _)| *field));
            let differing = set.filter(|field| a.stored(*field) != b.stored(*field));
            found.extend(differing.map(|field| Aspect::Field(id, field)));
        }
        (None, None) => {}
        _ => found.push(Aspect::Component(id)),
    }
}

/// Each once.
fn sorted<T: Ord>(ids: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let mut ids: SmallVec<[T; 8]> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    ids.into_iter()
}
