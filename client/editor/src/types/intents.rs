//! Sending what the user does in the Types panel. Each edit is one step.

use jarvig_protocol::json::{fresh_field_id, fresh_type_id};
use jarvig_protocol::{
    Command, ComponentList, FieldId, FieldKind, PropertyValue, TypeId, TypeInfo, excerpt,
};

use super::properties::{FieldProperty, Key, TypeProperty, plain_field};
use super::revise::{set_field_property, set_type_property};
use super::{PANE, Types, predicted_types};
use crate::form::{Change, Draft, FormOwner};
use crate::framework::{Context, Pane};
use crate::text::sentence;
use crate::theme;

impl FormOwner for Types {
    const PANE: Pane = PANE;
    type Key = Key;

    fn draft(&self) -> Option<&Draft<Key>> {
        self.draft.as_ref()
    }

    fn set_draft(&mut self, draft: Option<Draft<Key>>) {
        self.draft = draft;
    }

    fn change(&mut self, cx: &mut Context, key: Key, change: Change) {
        let property = self.sheet.as_ref().and_then(|sheet| sheet.property(key));
        match property.map(|property| property.changed(&change)) {
            Some(Ok(values)) => values
                .into_iter()
                .for_each(|value| self.set(cx, key, value)),
            Some(Err(cause)) => cx.reject_edit(PANE, &cause),
            None => {}
        }
    }
}

impl Types {
    pub(super) fn send_draft(&mut self, cx: &mut Context, draft: &Draft<Key>) {
        match (draft.slot.field(), draft.text.trim()) {
            (None, _) | (Some(Key::NewType | Key::NewField(_)), "") => {}
            (Some(Key::NewType), name) => self.add_type(cx, name),
            (Some(Key::NewField(id)), name) => self.add_field(cx, id, name),
            (Some(key), _) => {
                let property = self.sheet.as_ref().and_then(|sheet| sheet.property(key));
                let typed =
                    property.map_or(Err(draft.orphaned()), |property| property.typed(draft));
                if let Some(change) = property.and_then(|property| property.salvaged(draft)) {
                    self.change(cx, key, change);
                }
                match typed {
                    Ok(Some(change)) => self.change(cx, key, change),
                    Ok(None) => {}
                    Err(cause) => cx.reject_edit(PANE, &cause),
                }
            }
        }
    }

    fn add_type(&mut self, cx: &mut Context, name: &str) {
        let others = predicted_types(cx).into_values().cloned();
        let types = cx.replica().types().with_custom(others);
        let mut new = TypeInfo {
            id: fresh_type_id(&types, name),
            name: name.into(),
            is_component: true,
            ..TypeInfo::default()
        };
        new.marker.color = theme::spare_type_color(&new, types.custom().into_iter());
        let id = new.id;
        if define(cx, format!("Make the type {}", excerpt(name)), None, new) {
            self.select(id);
        }
    }

    fn add_field(&mut self, cx: &mut Context, id: TypeId, name: &str) {
        let mut added = None;
        let is_sent = revise(cx, id, |_, info| {
            let field = *added.insert(fresh_field_id(info, name));
            info.fields.push(plain_field(field, name, FieldKind::Text));
            Ok(format!("Add {} to {}", excerpt(name), info.name))
        });
        if is_sent {
            self.open_field(added);
        }
    }

    pub(super) fn set(&self, cx: &mut Context, key: Key, value: PropertyValue) {
        let property = self.sheet.as_ref().and_then(|sheet| sheet.property(key));
        let what = property.map_or(String::new(), |property| property.label.to_lowercase());
        let label = |owner: &str, new_name: Option<&str>| match new_name {
            Some(name) => format!("Rename {owner} to {}", excerpt(name)),
            None => format!("Set {what} of {owner}"),
        };
        match key {
            Key::Type(id, property) => revise(cx, id, |_, info| {
                let owner = format!("the type {}", info.name);
                set_type_property(info, property, value);
                Ok(label(
                    &owner,
                    (property == TypeProperty::Name).then_some(&info.name),
                ))
            }),
            Key::Field(id, field, property) => revise(cx, id, |cx, info| {
                let (place, in_use) = (place_of(info, field)?, values_in_use(cx, id, field));
                let field = &mut info.fields[place];
                let owner = format!("{}.{}", info.name, field.name);
                set_field_property(field, (property, value), in_use)
                    .map_err(|cause| format!("{owner}: {cause}"))?;
                let new_name = (property == FieldProperty::Name).then_some(&*field.name);
                Ok(label(&owner, new_name))
            }),
            Key::NewType | Key::NewField(_) => false,
        };
    }
}

pub fn remove_type(cx: &mut Context, component: TypeId) {
    if let Some(info) = predicted_types(cx).get(&component) {
        let label = format!("Remove the type {}", info.name);
        cx.send_predicted(PANE, label, vec![Command::RemoveType { component }]);
    }
}

pub fn remove_field(cx: &mut Context, id: TypeId, field: FieldId) {
    revise(cx, id, |_, info| {
        let removed = info.fields.remove(place_of(info, field)?);
        Ok(format!("Remove {} from {}", removed.name, info.name))
    });
}

pub fn swap_fields(cx: &mut Context, id: TypeId, [a, b]: [FieldId; 2]) {
    revise(cx, id, |_, info| {
        let (a, b) = (place_of(info, a)?, place_of(info, b)?);
        info.fields.swap(a, b);
        Ok(format!("Reorder the fields of {}", info.name))
    });
}

fn values_in_use(cx: &Context, id: TypeId, field: FieldId) -> impl Iterator<Item = &PropertyValue> {
    let records = cx.snapshot().components(ComponentList::Data);
    (records.filter(move |record| record.data.type_id == id))
        .filter_map(move |record| record.data.get(field))
}

fn place_of(info: &TypeInfo, id: FieldId) -> Result<usize, String> {
    let place = info.fields.iter().position(|field| field.id == id);
    place.ok_or_else(|| "that field has been removed".into())
}

/// Sends what `change` makes of a type, under the label that it returns. Says whether it went.
fn revise(
    cx: &mut Context,
    id: TypeId,
    change: impl FnOnce(&Context, &mut TypeInfo) -> Result<String, String>,
) -> bool {
    let old = predicted_types(cx).remove(&id).cloned();
    let Some(mut new) = old.clone() else {
        cx.reject_edit(PANE, "That type has been removed");
        return false;
    };
    match change(cx, &mut new) {
        Ok(label) => old.as_ref() != Some(&new) && define(cx, label, old, new),
        Err(cause) => {
            cx.reject_edit(PANE, &cause);
            false
        }
    }
}

/// A definition that the server would refuse is not sent, or the next edits would build on it.
fn define(cx: &mut Context, label: String, old: Option<TypeInfo>, mut new: TypeInfo) -> bool {
    let name = new.name.to_lowercase();
    let others: Vec<_> = predicted_types(cx).into_values().collect();
    let checked = match others
        .iter()
        .find(|other| other.id != new.id && other.name.to_lowercase() == name)
    {
        Some(other) => Err(format!("there is already a type {}", other.name)),
        None => new.check_custom(),
    };
    if let Err(cause) = checked {
        cx.reject_edit(PANE, &sentence(&cause));
        return false;
    }
    cx.send_predicted(PANE, label, vec![Command::define_type(old, new)]);
    true
}
