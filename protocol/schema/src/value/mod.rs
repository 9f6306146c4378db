//! The values that fields hold.

mod entity;
mod instance;
mod salt;

use jarvig_codec::UnknownVariant;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::entity::EntityDetails;
pub use self::instance::{INSTANCE, Instance, Override, OverrideKey, Overrides, PART, Property};
pub use self::salt::Salt;
use crate::solid::{FaceStyle, Polyhedron};
use crate::terrain::Heights;
use crate::{AssetUuid, EntityUuid, FieldId, TypeId};

/// The value of one field. Its [`FieldKind`](crate::FieldKind) says what the numbers mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[cfg_attr(not(feature = "exhaustive"), non_exhaustive)]
pub enum PropertyValue {
    /// On or off.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A real number.
    Float(f64),
    /// A position, a scale or a colour.
    Vec3([f64; 3]),
    /// A rotation as x, y, z, w, or a colour with alpha.
    Vec4([f64; 4]),
    /// Text, or one of a field's named choices.
    Text(String),
    /// A mesh or material.
    Asset(AssetUuid),
    /// One material for each primitive of a mesh. A gap leaves the mesh's own.
    Assets(Vec<Option<AssetUuid>>),
    /// A texture and how it lies on the surface.
    Texture(
        #[serde(deserialize_with = "jarvig_codec::heap::boxed_if_any")] Option<Box<TextureBinding>>,
    ),
    /// The heights of a terrain.
    Heights(Heights),
    /// Values of one kind, which are no lists themselves.
    List(Vec<PropertyValue>),
    /// Another entity, which may have been deleted since.
    Entity(EntityUuid),
    /// No entity, or no asset.
    Null,
    /// Whatever the field's default is, now or later. To set a field to this resets it.
    Unset,
    /// What makes an entity the root of a prefab's instance. No field takes it.
    #[doc(hidden)]
    Instance(#[serde(deserialize_with = "jarvig_codec::heap::boxed")] Box<Instance>),
    /// The shape of a solid.
    Polyhedron(Polyhedron),
    /// The looks of the faces of a block or a solid.
    Faces(Vec<FaceStyle>),
    /// A sort of value that only a newer server knows. It can be sent back as it is.
    #[doc(hidden)]
    Unknown(UnknownVariant),
}

impl Serialize for PropertyValue {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Unknown(variant) if !to.is_human_readable() => variant.serialize(to),
            known => Self::serialize(known, to),
        }
    }
}

impl<'a> Deserialize<'a> for PropertyValue {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        Self::deserialize(from)
    }
}

/// A pattern for the values that name no entity or asset, and hold no other value.
macro_rules! plain {
    () => {
        Self::Bool(_)
            | Self::Int(_)
            | Self::Float(_)
            | Self::Vec3(_)
            | Self::Vec4(_)
            | Self::Text(_)
            | Self::Heights(_)
            | Self::Polyhedron(_)
            | Self::Null
            | Self::Unset
    };
}

impl PropertyValue {
    /// Every asset that the value names.
    pub fn assets(&self) -> Vec<AssetUuid> {
        self.named_assets().collect()
    }

    /// Likewise, without making a list.
    #[doc(hidden)]
    #[inline]
    pub fn named_assets(&self) -> impl Iterator<Item = AssetUuid> {
        let overridden = self.overrides().iter().flat_map(Override::assets);
        overridden.chain(self.own_assets())
    }

    /// Leaves out those of an instance's overrides.
    #[inline]
    fn own_assets(&self) -> impl Iterator<Item = AssetUuid> {
        self.items().iter().flat_map(|item| {
            let faces = if let Self::Faces(faces) = item {
                &faces[..]
            } else {
                &[]
            };
            let (single, slots) = match item {
                Self::Faces(_) => (None, &[][..]),
                Self::Asset(asset) => (Some(*asset), &[][..]),
                Self::Assets(slots) => (None, &slots[..]),
                Self::Texture(binding) => (binding.as_ref().map(|it| it.texture), &[][..]),
                Self::Instance(instance) => (Some(instance.prefab), &[][..]),
                // No field takes a list of lists.
                Self::List(_) | Self::Entity(_) | Self::Unknown(_) | plain!() => (None, &[][..]),
            };
            (slots.iter().flatten().copied().chain(single))
                .chain(faces.iter().filter_map(|face| face.material))
        })
    }

    fn overrides(&self) -> &[Override] {
        match self {
            Self::Instance(instance) => &instance.overrides,
            Self::Asset(_)
            | Self::Assets(_)
            | Self::Faces(_)
            | Self::Texture(_)
            | Self::List(_)
            | Self::Entity(_)
            | Self::Unknown(_)
            | plain!() => &[],
        }
    }

    /// The items of a list, or else the value alone.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    /// Every entity that the value refers to.
    pub fn entities(&self) -> impl Iterator<Item = EntityUuid> {
        self.items().iter().filter_map(|item| match item {
            Self::Entity(entity) => Some(*entity),
            // An instance's overrides refer to sources, and no field takes a list of lists.
            Self::Instance(_) | Self::List(_) => None,
            Self::Asset(_)
            | Self::Assets(_)
            | Self::Faces(_)
            | Self::Texture(_)
            | Self::Unknown(_)
            | plain!() => None,
        })
    }

    /// Points each reference at the entity that `copy_of` gives for it, if it gives one.
    pub fn redirect(&mut self, copy_of: &impl Fn(EntityUuid) -> Option<EntityUuid>) {
        match self {
            Self::Entity(entity) => *entity = copy_of(*entity).unwrap_or(*entity),
            Self::List(items) => items.iter_mut().for_each(|item| item.redirect(copy_of)),
            Self::Instance(instance) => {
                (instance.overrides.iter_mut()).for_each(|found| found.value.redirect(copy_of))
            }
            Self::Asset(_)
            | Self::Assets(_)
            | Self::Faces(_)
            | Self::Texture(_)
            | Self::Unknown(_)
            | plain!() => {}
        }
    }

    /// The memory that a copy of its text or list takes.
    #[doc(hidden)]
    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Instance(instance) => (instance.overrides.iter())
                .map(|found| size_of_val(found) + found.value.heap_bytes())
                .sum(),
            Self::Assets(assets) => size_of_val(&assets[..]),
            Self::Faces(faces) => size_of_val(&faces[..]),
            // A copy shares it, but the journal gets all of it.
            Self::Polyhedron(shape) => size_of_val(shape.vertices()) + size_of_val(shape.faces()),
            Self::List(items) => {
                size_of_val(&items[..]) + items.iter().map(Self::heap_bytes).sum::<usize>()
            }
            Self::Bool(_)
            | Self::Int(_)
            | Self::Float(_)
            | Self::Vec3(_)
            | Self::Vec4(_)
            | Self::Asset(_)
            | Self::Texture(_)
            | Self::Heights(_)
            | Self::Entity(_)
            | Self::Null
            | Self::Unset
            | Self::Unknown(_) => 0,
        }
    }

    /// Whether this version understands all of it.
    #[doc(hidden)]
    pub fn is_known(&self) -> bool {
        match self {
            Self::List(items) => items.iter().all(Self::is_known),
            Self::Instance(instance) => instance
                .overrides
                .iter()
                .all(|found| found.value.is_known()),
            Self::Unknown(_) => false,
            Self::Asset(_)
            | Self::Assets(_)
            | Self::Faces(_)
            | Self::Texture(_)
            | Self::Entity(_)
            | plain!() => true,
        }
    }
}

/// A texture in one of a material's slots. Coordinates are scaled, then rotated, then offset, as
/// in KHR_texture_transform.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextureBinding {
    /// The texture asset.
    pub texture: AssetUuid,
    /// Which of the mesh's sets of coordinates to use. The views draw 0 in place of any above 1.
    pub uv_set: u8,
    /// Added to the coordinates.
    pub offset: [f64; 2],
    /// Counter-clockwise, in radians.
    pub rotation: f64,
    /// Multiplies the coordinates.
    pub scale: [f64; 2],
}

impl TextureBinding {
    /// `texture` on the first set of coordinates, untransformed.
    pub fn new(texture: AssetUuid) -> Self {
        Self {
            texture,
            uv_set: 0,
            offset: [0.0; 2],
            rotation: 0.0,
            scale: [1.0; 2],
        }
    }
}

/// Values for some of a type's fields. The others have their defaults. A custom component lists
/// each field that was set, even to its default.
pub type Fields = Vec<(FieldId, PropertyValue)>;

/// A field's value among `fields`. Of several, the last counts.
#[inline]
pub(crate) fn find_value(
    fields: &[(FieldId, PropertyValue)],
    field: FieldId,
) -> Option<&PropertyValue> {
    let entry = fields.iter().rfind(|(id, _)| *id == field);
    entry.map(|(_, value)| value)
}

/// A component as it travels: readable with a [`TypeRegistry`](crate::TypeRegistry) alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComponentData {
    /// Which component.
    pub type_id: TypeId,
    /// Its values.
    pub fields: Fields,
}

impl ComponentData {
    /// A field's value, if it is set.
    pub fn get(&self, field: FieldId) -> Option<&PropertyValue> {
        find_value(&self.fields, field)
    }

    /// Every asset that it needs: those that its values name, and a custom type's definition.
    #[doc(hidden)]
    pub fn assets(&self) -> impl Iterator<Item = AssetUuid> {
        let definition = self.type_id.is_custom().then(|| self.type_id.asset());
        (self
            .fields
            .iter()
            .flat_map(|(_, value)| value.named_assets()))
        .chain(definition)
    }

    /// [Redirects](PropertyValue::redirect) all its references to entities.
    pub fn redirect(&mut self, copy_of: &impl Fn(EntityUuid) -> Option<EntityUuid>) {
        (self.fields.iter_mut()).for_each(|(_, value)| value.redirect(copy_of));
    }
}

/// A Rust type that a declared field can have.
pub(crate) trait FieldValue: Sized {
    fn to_value(&self) -> PropertyValue;
    fn from_value(value: &PropertyValue) -> Option<Self>;
}

impl FieldValue for Option<AssetUuid> {
    fn to_value(&self) -> PropertyValue {
        self.map_or(PropertyValue::Null, PropertyValue::Asset)
    }

    fn from_value(value: &PropertyValue) -> Option<Self> {
        match value {
            PropertyValue::Null => Some(None),
            other => AssetUuid::from_value(other).map(Some),
        }
    }
}

/// The value of a field that is a list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct List<T>(pub Vec<T>);

impl<T: FieldValue> FieldValue for List<T> {
    fn to_value(&self) -> PropertyValue {
        PropertyValue::List(self.0.iter().map(T::to_value).collect())
    }

    fn from_value(value: &PropertyValue) -> Option<Self> {
        let PropertyValue::List(items) = value else {
            return None;
        };
        items
            .iter()
            .map(T::from_value)
            .collect::<Option<_>>()
            .map(Self)
    }
}

macro_rules! field_values {
    ($($rust:ty => $variant:ident),*) => {$(
        impl FieldValue for $rust {
            fn to_value(&self) -> PropertyValue {
                PropertyValue::$variant(Clone::clone(self))
            }

            fn from_value(value: &PropertyValue) -> Option<Self> {
                match value {
                    PropertyValue::$variant(inner) => Some(Clone::clone(inner)),
                    _ => None,
                }
            }
        }

        impl From<$rust> for PropertyValue {
            fn from(value: $rust) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}

field_values! {
    bool => Bool,
    i64 => Int,
    f64 => Float,
    [f64; 3] => Vec3,
    [f64; 4] => Vec4,
    String => Text,
    AssetUuid => Asset,
    EntityUuid => Entity,
    Vec<Option<AssetUuid>> => Assets,
    Option<Box<TextureBinding>> => Texture,
    Heights => Heights,
    Polyhedron => Polyhedron,
    Vec<FaceStyle> => Faces
}
