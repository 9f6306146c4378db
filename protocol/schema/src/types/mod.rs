//! The type registry: what each component and material holds.

mod asset_kind;
mod kind;
mod merge;
mod options;

use serde::{Deserialize, Serialize};

pub use self::asset_kind::AssetKind;
pub use self::kind::{FieldKind, ItemKind};
pub(crate) use self::merge::merge;
pub use self::options::RenamedOption;
use crate::value::find_value;
use crate::{AssetUuid, Class, EntityDetails, FieldId, PropertyValue, TypeId};

/// Every type of a world: those built into its server, and its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TypeRegistry {
    /// The built-in ones in the order that the inspector shows them, then the custom ones by id.
    #[serde(with = "jarvig_codec::prefixed_items")]
    pub types: Vec<TypeInfo>,
    /// Component names that are set aside and cannot be added.
    pub reserved: Vec<String>,
}

impl TypeRegistry {
    /// The type with this id.
    #[inline]
    pub fn get(&self, id: TypeId) -> Option<&TypeInfo> {
        match id.is_custom() {
            true => self.place_of(id).ok().map(|place| &self.types[place]),
            false => self.types.iter().find(|info| info.id == id),
        }
    }

    fn place_of(&self, custom: TypeId) -> Result<usize, usize> {
        self.types.binary_search_by_key(&custom, |info| info.id)
    }

    /// One value of an entity, by the names of its component and field. A field that is not set has
    /// its default.
    pub fn read<'a>(
        &'a self,
        entity: &'a EntityDetails,
        component: &str,
        field: &str,
    ) -> Option<&'a PropertyValue> {
        let info = self.named(component)?;
        Some(
            info.field_named(field)?
                .value_in(entity.component(info.id)?),
        )
    }

    /// The world's own types, by name.
    pub fn custom(&self) -> Vec<&TypeInfo> {
        let mut custom: Vec<_> = (self.types.iter().filter(|info| info.id.is_custom())).collect();
        custom.sort_by_key(|info| &info.name);
        custom
    }

    /// The same built-in types, with other custom ones.
    #[doc(hidden)]
    pub fn with_custom(&self, custom: impl IntoIterator<Item = TypeInfo>) -> Self {
        let built_in = self.types.iter().filter(|info| !info.id.is_custom());
        let (types, reserved) = (built_in.cloned().collect(), self.reserved.clone());
        let mut registry = Self { types, reserved };
        custom.into_iter().for_each(|info| registry.insert(info));
        registry
    }

    /// Adds a custom type, or replaces the one with its id.
    #[doc(hidden)]
    pub fn insert(&mut self, info: TypeInfo) {
        match self.place_of(info.id) {
            Ok(place) => self.types[place] = info,
            Err(place) => self.types.insert(place, info),
        }
    }

    /// Removes a custom type.
    #[doc(hidden)]
    pub fn remove(&mut self, id: TypeId) {
        if let Ok(place) = self.place_of(id) {
            self.types.remove(place);
        }
    }

    /// A type's name, for a message.
    pub fn name_of(&self, id: TypeId) -> &str {
        (self.get(id)).map_or("a removed type", |info| &info.name)
    }

    /// A field's name, likewise.
    pub fn name_of_field(&self, id: TypeId, field: FieldId) -> &str {
        let info = self.get(id).and_then(|info| info.field(field));
        info.map_or("a removed field", |info| &info.name)
    }

    /// The type with this name.
    pub fn named(&self, name: &str) -> Option<&TypeInfo> {
        self.types.iter().find(|info| info.name == name)
    }
}

/// How the editor shows an entity that has a custom component.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marker {
    /// Linear red, green and blue. Without it, the type's id picks one.
    pub color: Option<[f64; 3]>,
    /// Shown in place of the type's name, unless it is empty.
    pub label: String,
    /// The size of a box to draw, in metres.
    pub size: Option<[f64; 3]>,
    /// A mesh to draw.
    pub model: Option<AssetUuid>,
}

/// One component or material type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TypeInfo {
    /// Its number.
    pub id: TypeId,
    /// Its name in JSON.
    pub name: String,
    /// Whether an entity can have it. A material is described here but is an asset.
    pub is_component: bool,
    /// The outliner class that it gives an entity. A component with a class is a payload; all others
    /// but Transform are data.
    pub class: Option<Class>,
    /// Its fields.
    #[serde(with = "jarvig_codec::prefixed_items")]
    pub fields: Vec<FieldInfo>,
    /// A sentence on what it is for.
    pub description: String,
    /// How the editor shows the entities that have a custom type.
    pub marker: Marker,
}

impl TypeInfo {
    /// The field with this id.
    #[inline]
    pub fn field(&self, id: FieldId) -> Option<&FieldInfo> {
        self.fields.iter().find(|field| field.id == id)
    }

    /// The field with this name.
    pub fn field_named(&self, name: &str) -> Option<&FieldInfo> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// Whether it is a component that only holds values, such as Tags.
    pub fn is_data(&self) -> bool {
        self.is_component && self.class.is_none() && self.id != TypeId::TRANSFORM
    }

    /// Whether it is a payload that stands somewhere, and so needs a Transform.
    pub fn is_spatial_payload(&self) -> bool {
        self.class.is_some_and(|class| class != Class::World)
    }
}

/// One field of a type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldInfo {
    /// Its number.
    pub id: FieldId,
    /// Its name in JSON.
    pub name: String,
    /// Which values it takes.
    #[serde(with = "jarvig_codec::prefixed")]
    pub kind: FieldKind,
    /// Its unit, or nothing.
    pub unit: String,
    /// Its value when none is given.
    pub default: PropertyValue,
    /// A sentence on what it does.
    pub description: String,
    /// Whether an empty value is listed as a problem.
    pub required: bool,
    /// The former names of an enum's options, oldest first for each.
    pub renamed_options: Vec<RenamedOption>,
}

impl FieldInfo {
    /// Whether a field with this value, if it is set, lacks what `required` asks for: it is null or
    /// has no text or items. For other kinds it must be set.
    pub fn is_empty(&self, set: Option<&PropertyValue>) -> bool {
        use PropertyValue as V;
        match set.unwrap_or(&self.default) {
            V::Text(text) if self.kind == FieldKind::Text => text.trim().is_empty(),
            value @ (V::List(_) | V::Null | V::Asset(_) | V::Entity(_)) => {
                value.items().iter().all(|item| *item == V::Null)
            }
            V::Bool(_)
            | V::Int(_)
            | V::Float(_)
            | V::Vec3(_)
            | V::Vec4(_)
            | V::Text(_)
            | V::Assets(_)
            | V::Texture(_)
            | V::Heights(_)
            | V::Polyhedron(_)
            | V::Faces(_)
            | V::Unset
            | V::Instance(_)
            | V::Unknown(_) => set.is_none(),
        }
    }

    /// This field's value among `fields`, or its default.
    pub fn value_in<'a>(&'a self, fields: &'a [(FieldId, PropertyValue)]) -> &'a PropertyValue {
        find_value(fields, self.id).unwrap_or(&self.default)
    }
}
