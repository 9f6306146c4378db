//! What the inspector shows: the type registry's description, filled with the selection's values.

use jarvig_protocol::components::{Camera, Described, Environment, Layer, Material};
use jarvig_protocol::{
    AssetKind, AssetUuid, EntityDetails, EntityUuid, FieldId, FieldKind, Fields, PropertyValue,
    TypeId, TypeInfo, TypeRegistry,
};

use super::Inspector;
use crate::form::{self, Assets, FieldAction, Mark, common};
use crate::text::words;
use crate::theme;

const SET: Mark = Mark {
    color: theme::ACCENT,
    about: "Set here, so a new default does not reach it.",
};
const RESET: FieldAction<FieldKey> = FieldAction {
    label: "Reset",
    run: |cx, key| cx.with(|inspector: &mut Inspector, cx| inspector.reset(cx, key)),
};

/// In plain words, for the fields that have glTF's names.
const LABELS: [(FieldKey, &str); 5] = [
    (FieldKey(Camera::TYPE, Camera::YFOV), "Field of view"),
    (FieldKey(Camera::TYPE, Camera::XMAG), "Half width"),
    (FieldKey(Camera::TYPE, Camera::YMAG), "Half height"),
    (FieldKey(Camera::TYPE, Camera::ZNEAR), "Near"),
    (FieldKey(Camera::TYPE, Camera::ZFAR), "Far"),
];

pub type Field = form::Field<FieldKey>;

/// Names a field of a component or of the material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldKey(pub TypeId, pub FieldId);

/// The fields that all selected entities have, or those of one asset.
#[derive(Debug, Default)]
pub struct Sheet {
    /// Empty on an asset's sheet.
    pub entities: Vec<EntityUuid>,
    pub asset: Option<(AssetUuid, AssetKind)>,
    /// Those of the entities that are roots or parts of instances.
    pub in_prefabs: foldhash::HashSet<EntityUuid>,
    /// `None` if their names differ.
    pub name: Option<String>,
    /// Who has locked one of the entities.
    pub locked_by: Option<String>,
    /// The components, and last the material if there is one.
    pub sections: Vec<Section>,
    pub material: Option<SheetMaterial>,
    /// Each component that some of the entities lack, with its title.
    pub addable: Vec<(TypeId, String)>,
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
    pub description: String,
    pub fields: Vec<Field>,
    pub is_removable: bool,
    /// Whether an instance has it and its prefab does not.
    pub is_added: bool,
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
        // The layer has a line of its own, under the name.
        let built_in = (types.types.iter()).filter(|it| !it.id.is_custom() && it.id != Layer::TYPE);
        let in_order: Vec<_> = built_in.chain(types.custom()).collect();
        let sections = in_order.iter().filter_map(|info| {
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
        let addable = in_order.iter().copied().filter(optional);
        let addable = addable.filter(|info| !entities.iter().all(|entity| has(entity, info)));
        let same_name = entities.iter().all(|other| other.name == first.name);
        let sheet = Self {
            entities: entities.iter().map(|entity| entity.uuid).collect(),
            name: same_name.then(|| first.name.clone()),
            sections: sections.collect(),
            addable: addable.map(|info| (info.id, title(info))).collect(),
            ..Self::default()
        };
        // A mesh with several materials shows none of them here: each opens on a sheet of its own.
        let built_in = (sheet.sections.iter()).filter(|section| !section.component.is_custom());
        let mut fields = built_in.flat_map(|section| &section.fields);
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

/// A custom type goes by the name that searches and the game know it by.
pub(super) fn title(info: &TypeInfo) -> String {
    match info.id.is_custom() {
        true => info.name.clone(),
        false => words(&info.name),
    }
}

fn section(info: &TypeInfo, owners: &[&Fields], assets: &Assets<'_>) -> Section {
    let own = own_materials(info, owners, assets);
    // Tools in the views edit these.
    let shown = (info.fields.iter()).filter(|field| {
        !matches!(
            field.kind,
            FieldKind::Heights | FieldKind::Polyhedron | FieldKind::Faces
        )
    });
    let fields = shown.map(|described| {
        let values = owners.iter().map(|owner| described.value_in(owner).clone());
        let key = FieldKey(info.id, described.id);
        let mut field = Field::new(key, described.clone(), values.collect(), &own, assets);
        let mut set = owners.iter().map(|owner| {
            let entry = owner.iter().rfind(|(id, _)| *id == described.id);
            entry.map(|(_, value)| value)
        });
        field.is_custom = info.id.is_custom();
        if let Some((_, label)) = LABELS.iter().find(|(own, _)| *own == key) {
            (field.label, field.name) = (label.to_string(), label.to_string());
        }
        if info.id == Material::TYPE {
            super::extensions::shorten_label(&mut field);
        }
        field.is_missing = described.required && set.clone().any(|set| described.is_empty(set));
        // A built-in default never changes, so to have that value is the same as not to be set.
        let is_own = |value: &PropertyValue| field.is_custom || *value != described.default;
        if set.any(|set| set.is_some_and(is_own)) {
            field.mark = field.is_custom.then_some(SET);
            field.actions.push(RESET);
        }
        field
    });
    Section {
        component: info.id,
        title: title(info),
        description: info.description.clone(),
        fields: fields.collect(),
        is_removable: false,
        is_added: false,
    }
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
