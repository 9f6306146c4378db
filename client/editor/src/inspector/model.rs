//! The inspector: what it shows, what is being typed into it, and the commands that come of that.

use foldhash::HashMap;
use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{
    Asset, AssetContent, AssetUuid, Command, EntityDetails, EntityUuid, Fields, builtin, limits,
};
use jarvig_protocol::{FieldInfo, FieldKind, PropertyValue};

use super::assets::Assets;
use super::sheet::{FieldKey, Sheet};
use super::value::{self, Part};
use crate::framework::Context;
use crate::scene::set_property;
use crate::text::{parse_number, suffixed};

/// A place to type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Name,
    /// One part of a field: a number or a text.
    Part(FieldKey, usize),
    /// The item to add to a list.
    NewItem(FieldKey),
}

impl Slot {
    pub fn field(self) -> Option<FieldKey> {
        match self {
            Self::Name => None,
            Self::Part(key, _) | Self::NewItem(key) => Some(key),
        }
    }
}

/// Text that has been typed and not yet committed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    pub slot: Slot,
    pub text: String,
}

/// What an edit comes to: commands, of which there may be none, or the reason to refuse it.
pub type Edit = Result<Vec<Command>, String>;

/// Edits always go to the entities of the sheet that they were made on, so whoever changes the
/// selection commits the draft first.
#[derive(Debug, Default)]
pub struct InspectorModel {
    /// The last that was known of each selected entity. It outlasts a reconnect, so that the
    /// fields stay where they are.
    known: HashMap<EntityUuid, EntityDetails>,
    sheet: Option<Sheet>,
    pub draft: Option<Draft>,
    /// The material that was on the sheet when the draft began.
    drafted_on: Option<AssetUuid>,
    /// What its slot held then.
    drafted_over: Option<String>,
    /// What is shown in place of the selection, from the next refresh on.
    pub asset: Option<AssetUuid>,
}

impl InspectorModel {
    /// `None` while nothing is selected, or the server has yet to describe some of it.
    pub fn sheet(&self) -> Option<&Sheet> {
        self.sheet.as_ref()
    }

    /// Makes the sheet anew. The draft stays as it is.
    pub fn refresh(&mut self, cx: &Context) {
        let (selected, replica) = (inspectable(cx.selection.entities()), cx.replica());
        let predictions = &cx.requests.predictions;
        let mut before = std::mem::take(&mut self.known);
        self.known.reserve(selected.len());
        for &uuid in selected {
            let details = match (before.remove(&uuid), replica.details(uuid)) {
                (Some(old), new) if new.is_none_or(|new| *new == old) => Some(old),
                (_, new) => new.cloned(),
            };
            self.known.extend(details.map(|details| (uuid, details)));
        }
        let assets = Assets {
            snapshot: replica.snapshot(),
            pending: predictions.sent().collect(),
        };
        if let Some(asset) = self.asset {
            self.sheet = Sheet::of_asset(asset, replica.types(), &assets);
            if self.sheet.is_some() || self.draft.is_some() {
                return;
            }
            self.asset = None;
        }
        let mut predicted = HashMap::default();
        for command in assets.pending.iter().copied().chain(&predictions.dragged) {
            predict(&self.known, &mut predicted, command);
        }
        let shown = |uuid| predicted.get(uuid).or_else(|| self.known.get(uuid));
        let entities: Option<Vec<_>> = selected.iter().map(shown).collect();
        self.sheet = entities.and_then(|all| Sheet::of_entities(&all, replica.types(), &assets));
        if let Some(sheet) = &mut self.sheet {
            sheet.locked_by =
                (selected.iter().find_map(|uuid| replica.locked_by(*uuid))).map(String::from);
        }
    }

    /// What a slot holds when nothing is typed there. `None` if it is mixed.
    pub fn text(&self, slot: Slot) -> Option<String> {
        let sheet = self.sheet.as_ref()?;
        match slot {
            Slot::Name => sheet.name.clone(),
            Slot::Part(key, part) => sheet.field(key)?.text(part),
            Slot::NewItem(_) => Some(String::new()),
        }
    }

    pub fn type_in(&mut self, draft: Draft) {
        let slot = draft.slot;
        if self.draft.replace(draft).is_none() {
            (self.drafted_on, self.drafted_over) = (self.material(), self.text(slot));
        }
    }

    fn material(&self) -> Option<AssetUuid> {
        Some(self.sheet()?.material.as_ref()?.uuid)
    }

    /// What comes of a draft.
    pub fn typed(&self, slot: Slot, text: String) -> Edit {
        let gone = || format!("\"{text}\" was not applied: what it was typed for is gone");
        let sheet = self.sheet.as_ref().ok_or_else(gone)?;
        // The text on show is rounded. Sending it back would round the value.
        if self.text(slot).unwrap_or_default() == text {
            return Ok(Vec::new());
        }
        let Some(key) = slot.field() else {
            if let Some((asset, _)) = sheet.asset {
                return Ok(vec![Command::RenameAsset { asset, name: text }]);
            }
            let rename = |&target| Command::Rename {
                target,
                name: text.clone(),
            };
            return Ok(sheet.entities.iter().map(rename).collect());
        };
        // A colleague may have given the selection another material meanwhile.
        let is_same = key.0 != Material::TYPE || self.drafted_on == self.material();
        let field = sheet.field(key).filter(|_| is_same).ok_or_else(gone)?;
        // Or have added or removed an item, so that another is in this one's place.
        if matches!(field.info.kind, FieldKind::List(_)) && self.drafted_over != self.text(slot) {
            return Err(gone());
        }
        if let (Slot::Part(_, index), FieldKind::List(_), "") = (slot, &field.info.kind, &*text) {
            return self.remove_item(key, index);
        }
        let part = match parse_number(&text, field.unit()) {
            _ if field.holds_text() => Part::Word(text),
            Some(number) => Part::Number(number),
            None => return Err(format!("{}: \"{text}\" is not a number", field.label)),
        };
        match slot {
            Slot::Part(_, index) => self.set(key, &[(index, part)]),
            _ => self.change(key, |info, list| {
                value::append(info, list, &part, field.is_mixed)
            }),
        }
    }

    pub fn remove_item(&self, key: FieldKey, index: usize) -> Edit {
        self.change(key, |_, list| Ok(value::remove(list, index)))
    }

    /// Sets parts of a field. Each entity keeps its other parts.
    pub fn set(&self, key: FieldKey, parts: &[(usize, Part)]) -> Edit {
        self.change(key, |info, old| {
            (parts.iter()).try_fold(old, |value, (index, part)| {
                value::replace(info, value, *index, part)
            })
        })
    }

    /// Changes a field on every entity of the sheet, or on its material. A built-in material cannot
    /// change, so the entities get a changed copy of it.
    fn change(
        &self,
        key: FieldKey,
        change: impl Fn(&FieldInfo, PropertyValue) -> Result<PropertyValue, String>,
    ) -> Edit {
        let found = self
            .sheet()
            .and_then(|sheet| Some((sheet, sheet.field(key)?)));
        let Some((sheet, field)) = found else {
            return Ok(Vec::new());
        };
        let values = field.values.iter().map(|old| {
            let new = change(&field.info, old.clone());
            new.map_err(|cause| format!("{}: {cause}", field.label))
        });
        let mut values = values.collect::<Result<Vec<_>, _>>()?;
        let FieldKey(component, field) = key;
        if let Some(material) = self.material().filter(|_| component == Material::TYPE)
            && let Some(value) = values.pop()
        {
            return match builtin::is_reserved(material) {
                true => self.copy_material(vec![(field, value)]),
                false => Ok(vec![Command::SetMaterialProperty {
                    material,
                    field,
                    value,
                }]),
            };
        }
        let set = |(&target, value)| set_property(target, component, field, value);
        Ok(sheet.entities.iter().zip(values).map(set).collect())
    }

    /// Gives the sheet's entities a copy of their material, with `changes`.
    pub fn copy_material(&self, changes: Fields) -> Edit {
        const BUILT_IN: &str = "a built-in material cannot be changed: duplicate it first";
        let sheet = self.sheet().ok_or(BUILT_IN)?;
        let material = sheet.material.as_ref().ok_or(BUILT_IN)?;
        let slot = material.slot.ok_or(BUILT_IN)?;
        let name = match sheet.name.as_deref().filter(|name| !name.is_empty()) {
            Some(name) => suffixed(name, " material"),
            None => suffixed(&material.name, " copy"),
        };
        let uuid = AssetUuid::random();
        let create = Command::CreateAsset(Box::new(Asset {
            uuid,
            name,
            source: None,
            content: AssetContent::Material([material.fields.clone(), changes].concat()),
        }));
        let assign = self.set(slot, &[(0, Part::Asset(Some(uuid)))])?;
        Ok([create].into_iter().chain(assign).collect())
    }
}

/// The selection, unless it is larger than the server describes at once.
pub fn inspectable(selected: &[EntityUuid]) -> &[EntityUuid] {
    match selected.len() <= limits::INSPECTED_ENTITIES {
        true => selected,
        false => &[],
    }
}

type Details = HashMap<EntityUuid, EntityDetails>;

/// Applies a command to its target, which `predicted` gets a copy of if it has none yet.
fn predict(known: &Details, predicted: &mut Details, command: &Command) -> Option<()> {
    let (Command::Rename { target, .. } | Command::SetProperty { target, .. }) = command else {
        return None;
    };
    let known = known.get(target)?;
    let entity = predicted.entry(*target).or_insert_with(|| known.clone());
    match command {
        Command::Rename { name, .. } => entity.name.clone_from(name),
        Command::SetProperty {
            component,
            field,
            value,
            ..
        } => {
            let mut components = entity.components.iter_mut();
            let fields = &mut components.find(|data| data.type_id == *component)?.fields;
            // Of two values for one field, the later counts.
            fields.push((*field, value.clone()));
        }
        _ => {}
    }
    Some(())
}
