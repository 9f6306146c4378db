//! What the inspector shows: the type registry's description, filled with the selection's values.

use jarvig_protocol::components::{Described, Environment, Material};
use jarvig_protocol::{
    AssetKind, AssetUuid, EntityDetails, EntityUuid, FieldId, FieldInfo, FieldKind, Fields,
    PropertyValue, TypeId, TypeInfo, TypeRegistry,
};

use super::assets::Assets;
use super::value::{self, Part};
use crate::text::{format_number, words};

/// Names a field of a component or of the material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldKey(pub TypeId, pub FieldId);

/// The fields that all selected entities have, or those of one asset.
#[derive(Debug, Default)]
pub struct Sheet {
    /// Empty on an asset's sheet.
    pub entities: Vec<EntityUuid>,
    pub asset: Option<(AssetUuid, AssetKind)>,
    /// `None` if their names differ.
    pub name: Option<String>,
    /// Who has locked one of the entities.
    pub locked_by: Option<String>,
    /// The components, and last the material if there is one.
    pub sections: Vec<Section>,
    pub material: Option<SheetMaterial>,
    /// Each component that some of the entities lack, with its title and those entities.
    pub addable: Vec<(TypeId, String, Vec<EntityUuid>)>,
}

/// The material whose fields a sheet has.
#[derive(Clone, Debug)]
pub struct SheetMaterial {
    pub uuid: AssetUuid,
    pub name: String,
    /// The field by which the entities have it, and where a copy of it would go.
    pub slot: Option<FieldKey>,
    pub(super) fields: Fields,
}

/// One component, or the material.
#[derive(Debug)]
pub struct Section {
    pub component: TypeId,
    pub title: String,
    pub fields: Vec<Field>,
    pub is_removable: bool,
}

#[derive(Debug)]
pub struct Field {
    pub key: FieldKey,
    pub label: String,
    pub info: FieldInfo,
    /// `None` where the entities differ.
    pub parts: Vec<Option<Part>>,
    /// For each part that is an asset, the one that shows and its name. For a gap among a mesh's
    /// materials, that is the mesh's own.
    pub assets: Vec<Option<(AssetUuid, String)>>,
    /// Whether it has a kind or a value that only a newer version knows, and so must be left alone.
    pub is_unknown: bool,
    /// Whether the entities differ in it.
    pub is_mixed: bool,
    /// Each entity's whole value.
    pub(super) values: Vec<PropertyValue>,
}

impl Sheet {
    pub(super) fn of_entities(
        entities: &[&EntityDetails],
        types: &TypeRegistry,
        assets: &Assets<'_>,
    ) -> Option<Self> {
        let first = entities.first()?;
        let has = |entity: &EntityDetails, info: &TypeInfo| entity.component(info.id).is_some();
        let any_has = |info: &TypeInfo| entities.iter().any(|entity| has(entity, info));
        let needs_transform =
            (types.types.iter()).any(|info| info.is_spatial_payload() && any_has(info));
        let sections = types.types.iter().filter_map(|info| {
            let each = entities.iter().map(|entity| entity.component(info.id));
            Some(Section {
                is_removable: info.is_spatial_payload()
                    || info.is_data()
                    || info.class.is_none() && !needs_transform,
                ..section(info, &each.collect::<Option<Vec<_>>>()?, assets)
            })
        });
        let is_settings = |entity: &EntityDetails| entity.component(Environment::TYPE).is_some();
        let takes_more = !entities.iter().copied().any(is_settings);
        let optional =
            |info: &&TypeInfo| takes_more && info.is_component && info.id != Environment::TYPE;
        let addable = types.types.iter().filter(optional).map(|info| {
            let lacking = entities.iter().filter(|entity| !has(entity, info));
            let lacking: Vec<_> = lacking.map(|entity| entity.uuid).collect();
            (info.id, words(&info.name), lacking)
        });
        let same_name = entities.iter().all(|other| other.name == first.name);
        let sheet = Self {
            entities: entities.iter().map(|entity| entity.uuid).collect(),
            name: same_name.then(|| first.name.clone()),
            sections: sections.collect(),
            addable: addable
                .filter(|(.., lacking)| !lacking.is_empty())
                .collect(),
            ..Self::default()
        };
        // A mesh with several materials shows none of them here: each opens on a sheet of its own.
        let mut fields = sheet.sections.iter().flat_map(|section| &section.fields);
        let field = fields.find(|field| field.info.kind.asset_kind() == Some(AssetKind::Material));
        let only = field.and_then(|field| match &field.assets[..] {
            [Some((uuid, _))] => Some((*uuid, Some(field.key))),
            _ => None,
        });
        Some(sheet.with_material(only, types, assets))
    }

    pub(super) fn of_asset(
        uuid: AssetUuid,
        types: &TypeRegistry,
        assets: &Assets<'_>,
    ) -> Option<Self> {
        let (kind, name) = assets.find(uuid)?;
        let sheet = Self {
            asset: Some((uuid, kind)),
            name: Some(name),
            ..Self::default()
        };
        Some(sheet.with_material(Some((uuid, None)), types, assets))
    }

    fn with_material(
        mut self,
        material: Option<(AssetUuid, Option<FieldKey>)>,
        types: &TypeRegistry,
        assets: &Assets<'_>,
    ) -> Self {
        if let Some((uuid, slot)) = material
            && let Some((fields, info)) = assets.material(uuid).zip(types.get(Material::TYPE))
        {
            self.sections.push(section(info, &[&fields], assets));
            let name = assets.label(uuid);
            self.material = Some(SheetMaterial {
                uuid,
                name,
                slot,
                fields,
            });
        }
        self
    }

    pub fn field(&self, key: FieldKey) -> Option<&Field> {
        let mut fields = self.sections.iter().flat_map(|section| &section.fields);
        fields.find(|field| field.key == key)
    }
}

impl Field {
    /// The unit of the numbers as they are shown.
    pub fn unit(&self) -> &str {
        match self.info.kind == FieldKind::Rotation || value::is_angle(&self.info) {
            true => "°",
            false => &self.info.unit,
        }
    }

    /// Whether what is typed into it is text, and no number.
    pub fn holds_text(&self) -> bool {
        match &self.info.kind {
            FieldKind::List(item) => **item == FieldKind::Text,
            kind => *kind == FieldKind::Text,
        }
    }

    /// A part as it would be typed. `None` if it is mixed.
    pub fn text(&self, part: usize) -> Option<String> {
        match self.parts.get(part)? {
            Some(Part::Number(number)) => Some(format_number(*number)),
            Some(Part::Word(text)) => Some(text.clone()),
            _ => None,
        }
    }
}

fn section(info: &TypeInfo, owners: &[&Fields], assets: &Assets<'_>) -> Section {
    let own = own_materials(info, owners, assets);
    let shown = (info.fields.iter()).filter(|field| field.kind != FieldKind::Heights);
    let fields = shown.map(|field| {
        let values: Vec<_> = (owners.iter().map(|owner| field.value_in(owner).clone())).collect();
        let distinct = values.chunk_by(|a, b| a == b).map(|equal| &equal[0]);
        let parts = common(distinct.map(|whole| value::split(field, whole, own.len())));
        let shown = parts.iter().enumerate().map(|(index, part)| {
            let uuid = match (part, &field.kind) {
                (Some(Part::Asset(None)), FieldKind::Assets(_)) => own[index],
                (Some(Part::Asset(uuid)), _) => *uuid,
                _ => None,
            };
            uuid.map(|uuid| (uuid, assets.label(uuid)))
        });
        Field {
            key: FieldKey(info.id, field.id),
            label: words(&field.name),
            info: field.clone(),
            assets: shown.collect(),
            is_unknown: field.kind == FieldKind::Unknown
                || !values.iter().all(PropertyValue::is_known),
            is_mixed: values.windows(2).any(|pair| pair[0] != pair[1]),
            parts,
            values,
        }
    });
    Section {
        component: info.id,
        title: words(&info.name),
        fields: fields.collect(),
        is_removable: false,
    }
}

/// What the lists agree on at each place that all of them have.
fn common<T: PartialEq>(mut lists: impl Iterator<Item = Vec<T>>) -> Vec<Option<T>> {
    let mut common: Vec<_> = lists.next().into_iter().flatten().map(Some).collect();
    for other in lists {
        common.truncate(other.len());
        for (common, item) in common.iter_mut().zip(other) {
            common.take_if(|common| *common != item);
        }
    }
    common
}

/// The materials that the meshes have which these components name.
fn own_materials(
    info: &TypeInfo,
    owners: &[&Fields],
    assets: &Assets<'_>,
) -> Vec<Option<AssetUuid>> {
    let fields =
        (info.fields.iter()).filter(|field| field.kind == FieldKind::Asset(AssetKind::Mesh));
    let values = fields.flat_map(|field| owners.iter().map(|owner| field.value_in(owner)));
    common(assets.materials_of(&values.flat_map(PropertyValue::assets).collect()))
}
