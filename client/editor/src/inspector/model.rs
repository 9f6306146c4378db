//! The inspector: what it shows, what is being typed into it, and the commands that come of that.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{
    Asset, AssetContent, AssetUuid, Command, EntityDetails, EntityUuid, Fields, builtin, limits,
};
use jarvig_protocol::{PropertyValue, TypeId};

use super::sheet::{Field, FieldKey, Sheet};
use crate::form::{Assets, Change, Draft, Part, Slot};
use crate::framework::Context;
use crate::scene::set_property;
use crate::text::suffixed;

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
    pub draft: Option<Draft<FieldKey>>,
    /// The material that was on the sheet when the draft began.
    drafted_on: Option<AssetUuid>,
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
        let assets = Assets::new(cx);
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
            super::overrides::mark(sheet, cx);
        }
    }

    pub fn set_draft(&mut self, draft: Option<Draft<FieldKey>>) {
        if std::mem::replace(&mut self.draft, draft).is_none() {
            self.drafted_on = self.material();
        }
    }

    /// Those of the sheet's entities that do not have a component.
    pub fn lacking(&self, component: TypeId) -> Vec<EntityUuid> {
        let entities = self.sheet().into_iter().flat_map(|sheet| &sheet.entities);
        let known = entities.filter_map(|uuid| self.known.get(uuid));
        let lacking = known.filter(|entity| entity.component(component).is_none());
        lacking.map(|entity| entity.uuid).collect()
    }

    fn material(&self) -> Option<AssetUuid> {
        Some(self.sheet()?.material.as_ref()?.uuid)
    }

    fn drafted_field(&self, key: FieldKey) -> Option<&Field> {
        // A colleague may have given the selection another material meanwhile.
        let is_same = key.0 != Material::TYPE || self.drafted_on == self.material();
        self.sheet()?.field(key).filter(|_| is_same)
    }

    /// What can be kept of a draft that cannot be committed.
    pub fn salvaged(&self, draft: &Draft<FieldKey>) -> Option<(FieldKey, Change)> {
        let key = draft.slot.field()?;
        Some((key, self.drafted_field(key)?.salvaged(draft)?))
    }

    /// What comes of a draft.
    pub fn typed(&self, draft: &Draft<FieldKey>) -> Edit {
        let sheet = self.sheet.as_ref().ok_or_else(|| draft.orphaned())?;
        let Some(key) = draft.slot.field() else {
            return Ok(rename(sheet, &draft.text));
        };
        let field = self.drafted_field(key).ok_or_else(|| draft.orphaned())?;
        // To type the default sets a custom field, so that it stays when the default changes.
        let pins = field.is_custom && field.mark.is_none() && matches!(draft.slot, Slot::Part(..));
        match field.typed(draft)? {
            Some(change) => self.change(key, &change),
            None if pins => self.change(key, &Change::Set(Vec::new())),
            None => Ok(Vec::new()),
        }
    }

    pub fn change(&self, key: FieldKey, change: &Change) -> Edit {
        let Some((sheet, field)) = self
            .sheet()
            .and_then(|sheet| Some((sheet, sheet.field(key)?)))
        else {
            return Ok(Vec::new());
        };
        let (old, new) = (
            field.changed(&Change::Set(Vec::new()))?,
            field.changed(change)?,
        );
        // In an instance, even the value that a field has already would make an override.
        let unchanged =
            (sheet.entities.iter().zip(old.iter().zip(&new))).filter(|(_, (old, new))| old == new);
        let spared: HashSet<_> = (unchanged.map(|(entity, _)| *entity))
            .filter(|entity| sheet.in_prefabs.contains(entity))
            .collect();
        let mut commands = self.write(key, new)?;
        commands.retain(|command| {
            !matches!(command, Command::SetProperty { target, component, .. } if *component == key.0 && spared.contains(target))
        });
        Ok(commands)
    }

    /// Has a field follow its default again.
    pub fn reset(&self, key: FieldKey) -> Edit {
        let Some((sheet, field)) = self
            .sheet()
            .and_then(|sheet| Some((sheet, sheet.field(key)?)))
        else {
            return Ok(Vec::new());
        };
        let value = match field.is_custom {
            true => PropertyValue::Unset,
            false => field.info.default.clone(),
        };
        self.write(key, vec![value; sheet.entities.len().max(1)])
    }

    /// Gives each entity of the sheet its value of a field, or the material its one. A built-in
    /// material cannot change, so the entities get a changed copy of it.
    fn write(&self, key: FieldKey, mut values: Vec<PropertyValue>) -> Edit {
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
        let entities = self.sheet().into_iter().flat_map(|sheet| &sheet.entities);
        Ok(entities.zip(values).map(set).collect())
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
            folder: String::new(),
            source: None,
            content: AssetContent::Material([material.fields.clone(), changes].concat()),
        }));
        let assign = self.change(slot, &Change::Set(vec![(0, Part::Asset(Some(uuid)))]))?;
        Ok([create].into_iter().chain(assign).collect())
    }
}

fn rename(sheet: &Sheet, name: &str) -> Vec<Command> {
    if sheet.name.as_deref().unwrap_or_default() == name {
        return Vec::new();
    } else if let Some((asset, _)) = sheet.asset {
        let name = name.into();
        return vec![Command::RenameAsset { asset, name }];
    }
    let rename = |&target| Command::Rename {
        target,
        name: name.into(),
    };
    sheet.entities.iter().map(rename).collect()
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
            fields.retain(|(id, _)| id != field);
            fields.extend((*value != PropertyValue::Unset).then(|| (*field, value.clone())));
        }
        _ => {}
    }
    Some(())
}
