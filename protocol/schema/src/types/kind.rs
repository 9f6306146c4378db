//! The kinds of field, and which values each takes.

use serde::{Deserialize, Serialize};

use crate::number::{all_within, within};
use crate::text::excerpt;
use crate::{AssetKind, PropertyValue, limits};

/// Which values a field takes. Bounds are inclusive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "`min` and `max` explain themselves")]
pub enum FieldKind {
    /// On or off.
    Bool,
    /// A whole number in a range.
    Int { min: i64, max: i64 },
    /// One of these whole numbers.
    IntChoice(Vec<i64>),
    /// A real number in a range.
    Float { min: f64, max: f64 },
    /// Three real numbers, each in a range.
    Vector { min: f64, max: f64 },
    /// Three factors of either sign, none near zero.
    Scale,
    /// A quaternion, normalised on entry.
    Rotation,
    /// Linear red, green and blue, from 0.
    Color { max: f64 },
    /// Linear red, green, blue and alpha, from 0 to 1.
    ColorAlpha,
    /// One of these words.
    Choice(Vec<String>),
    /// An asset of this kind.
    Asset(AssetKind),
    /// A list of assets of this kind, with gaps.
    Assets(AssetKind),
    /// A texture binding, or none.
    Texture,
    /// The heights of a terrain. They are large, so only reads of content have them.
    Heights,
    /// Any text.
    Text,
    /// A list of values of this kind, which is no list itself.
    List(ItemKind),
    /// An entity, or none.
    Entity,
    /// An asset of this kind or of any, or none.
    OptionalAsset(Option<AssetKind>),
    /// The shape of a solid.
    Polyhedron,
    /// A look for each face.
    Faces,
    /// A kind that only a newer server knows.
    #[default]
    Unknown,
}

/// The kind of a list's items.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
// It is encoded as a one-item list, so that it counts towards the decoder's limit on depth.
#[serde(try_from = "Vec<FieldKind>", into = "Vec<FieldKind>")]
pub struct ItemKind(Box<FieldKind>);

impl TryFrom<Vec<FieldKind>> for ItemKind {
    type Error = &'static str;

    fn try_from(mut kinds: Vec<FieldKind>) -> Result<Self, Self::Error> {
        let kind = kinds.pop().ok_or("a list has no kind of item")?;
        Ok(Self(kind.into()))
    }
}

impl From<ItemKind> for Vec<FieldKind> {
    fn from(kind: ItemKind) -> Self {
        vec![*kind.0]
    }
}

impl std::ops::Deref for ItemKind {
    type Target = FieldKind;

    fn deref(&self) -> &FieldKind {
        &self.0
    }
}

impl FieldKind {
    /// A list of values of this kind.
    ///
    /// # Panics
    /// If this is a list already: the journal could not read its values back.
    pub fn list(self) -> Self {
        assert!(!matches!(self, Self::List(_)), "a list cannot hold lists");
        Self::List(ItemKind(self.into()))
    }

    /// The form in which `value` is stored, or why it is refused. Nothing is clamped. Whether a
    /// named asset exists is for the world to say.
    pub fn check(&self, value: PropertyValue) -> Result<PropertyValue, String> {
        use PropertyValue as V;
        Ok(match (self, value) {
            (Self::Bool, value @ V::Bool(_)) | (Self::Asset(_), value @ V::Asset(_)) => value,
            (Self::Entity, value @ (V::Entity(_) | V::Null)) => value,
            (Self::OptionalAsset(_), value @ (V::Asset(_) | V::Null)) => value,
            (&Self::Int { min, max }, V::Int(n)) if (min..=max).contains(&n) => V::Int(n),
            (Self::IntChoice(choices), V::Int(n)) if choices.contains(&n) => V::Int(n),
            (Self::Int { .. } | Self::IntChoice(_), V::Int(n)) => {
                return Err(format!("{n} is not {}", self.expected()));
            }
            (&Self::Float { min, max }, V::Float(x)) => V::Float(within(x, min, max)?),
            (&Self::Vector { min, max }, V::Vec3(v)) => V::Vec3(all_within(v, min, max)?),
            (Self::Scale, V::Vec3(v)) => V::Vec3(scale(v)?),
            (Self::Rotation, V::Vec4(q)) => V::Vec4(rotation(q)?),
            (&Self::Color { max }, V::Vec3(v)) => V::Vec3(all_within(v, 0.0, max)?),
            (Self::ColorAlpha, V::Vec4(v)) => V::Vec4(all_within(v, 0.0, 1.0)?),
            (Self::Choice(choices), V::Text(word)) if choices.contains(&word) => V::Text(word),
            (Self::Choice(_), V::Text(word)) => {
                return Err(format!("\"{}\" is not {}", excerpt(&word), self.expected()));
            }
            (Self::Assets(_), V::Assets(mut assets)) => {
                if assets.len() > limits::MESH_PRIMITIVES {
                    let limit = limits::MESH_PRIMITIVES;
                    return Err(format!("the list is longer than the limit of {limit}"));
                }
                // Trailing gaps say nothing, and equal worlds must hash alike.
                assets.truncate(
                    assets
                        .iter()
                        .rposition(Option::is_some)
                        .map_or(0, |i| i + 1),
                );
                V::Assets(assets)
            }
            (Self::Texture, V::Texture(mut binding)) => {
                if let Some(binding) = &mut binding {
                    let (set, last) = (binding.uv_set, limits::VERTEX_SETS - 1);
                    if usize::from(set) > last {
                        return Err(format!("uv_set {set} is not from 0 to {last}"));
                    }
                    binding.offset = all_within(binding.offset, -1e9, 1e9)?;
                    binding.rotation = within(binding.rotation, -1e9, 1e9)?;
                    binding.scale = all_within(binding.scale, -1e9, 1e9)?;
                }
                V::Texture(binding)
            }
            (Self::Heights, V::Heights(heights)) if heights.are_in_range() => V::Heights(heights),
            (Self::Polyhedron, V::Polyhedron(shape)) => shape.check().map(|()| shape.into())?,
            (Self::Faces, V::Faces(styles)) => crate::solid::check_styles(styles)?.into(),
            (Self::Text, text @ V::Text(_)) => within_size(text)?,
            (Self::List(_), V::List(items)) if items.len() > limits::LIST_ITEMS => {
                let limit = limits::LIST_ITEMS;
                return Err(format!("the list is longer than the limit of {limit}"));
            }
            (Self::List(kind), V::List(items)) => {
                let check = |(number, item)| {
                    (kind.check(item)).map_err(|cause| format!("item {number}: {cause}"))
                };
                within_size(V::List(
                    (1..).zip(items).map(check).collect::<Result<_, _>>()?,
                ))?
            }
            _ => return Err(format!("expected {}", self.expected())),
        })
    }

    /// What a value of this kind looks like, for an error message.
    pub fn expected(&self) -> String {
        match self {
            Self::Bool => "true or false".into(),
            Self::Int {
                min: i64::MIN,
                max: i64::MAX,
            } => "a whole number".into(),
            Self::Int { min, max: i64::MAX } => format!("a whole number of {min} or more"),
            Self::Int { min: i64::MIN, max } => format!("a whole number of {max} or less"),
            Self::Int { min, max } => format!("a whole number from {min} to {max}"),
            Self::IntChoice(choices) => {
                let choices: Vec<String> = choices.iter().map(i64::to_string).collect();
                format!("one of {}", choices.join(", "))
            }
            Self::Float { .. } => "a number".into(),
            Self::Vector { .. } | Self::Scale => "three numbers (x, y, z)".into(),
            Self::Rotation => "a quaternion of four numbers (x, y, z, w)".into(),
            Self::Color { .. } => "three numbers (red, green, blue)".into(),
            Self::ColorAlpha => "four numbers (red, green, blue, alpha)".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Asset(kind) => format!("the uuid of a {kind}"),
            Self::Assets(kind) => format!("a list of {kind} uuids"),
            Self::Texture => "a texture binding or null".into(),
            Self::Heights => format!("tiles of heights within ±{} m", limits::TERRAIN_HEIGHT),
            Self::Polyhedron => "an object with vertices and faces".into(),
            Self::Faces => "a list with an object or null for each face".into(),
            Self::Text => "text".into(),
            Self::List(kind) => format!("a list, with each item {}", kind.expected()),
            Self::Entity => "the uuid of an entity, or null".into(),
            Self::OptionalAsset(Some(kind)) => format!("the uuid of a {kind}, or null"),
            Self::OptionalAsset(None) => "the uuid of an asset, or null".into(),
            Self::Unknown => "a value that only a newer version of JARVIG can write".into(),
        }
    }

    /// The default of a custom field that gives none: empty, white, the first option, or as near
    /// to zero as its range allows.
    pub fn plain_value(&self) -> PropertyValue {
        match *self {
            Self::Bool => false.into(),
            Self::Int { min, max } => min.max(0).min(max).into(),
            Self::Float { min, max } => min.max(0.0).min(max).into(),
            Self::Vector { min, max } => [min.max(0.0).min(max); 3].into(),
            Self::Color { max } => [max.min(1.0); 3].into(),
            Self::Choice(ref options) => options.first().cloned().unwrap_or_default().into(),
            Self::Text => String::new().into(),
            Self::List(_) => PropertyValue::List(Vec::new()),
            Self::Entity | Self::OptionalAsset(_) => PropertyValue::Null,
            // No custom field is of these kinds.
            Self::IntChoice(_)
            | Self::Scale
            | Self::Rotation
            | Self::ColorAlpha
            | Self::Asset(_)
            | Self::Assets(_)
            | Self::Texture
            | Self::Heights
            | Self::Polyhedron
            | Self::Faces
            | Self::Unknown => PropertyValue::Null,
        }
    }

    /// The kind of a list's items, or else this kind.
    pub fn item(&self) -> &Self {
        match self {
            Self::List(kind) => kind,
            single => single,
        }
    }

    /// The kind of asset that values of this kind must name, if there is one.
    pub fn asset_kind(&self) -> Option<AssetKind> {
        match self {
            Self::Asset(kind) | Self::Assets(kind) => Some(*kind),
            Self::Texture => Some(AssetKind::Texture),
            Self::Faces => Some(AssetKind::Material),
            Self::List(kind) => kind.asset_kind(),
            Self::OptionalAsset(kind) => *kind,
            Self::Bool
            | Self::Entity
            | Self::Int { .. }
            | Self::IntChoice(_)
            | Self::Float { .. }
            | Self::Vector { .. }
            | Self::Scale
            | Self::Rotation
            | Self::Color { .. }
            | Self::ColorAlpha
            | Self::Choice(_)
            | Self::Heights
            | Self::Polyhedron
            | Self::Text
            | Self::Unknown => None,
        }
    }
}

fn within_size(value: PropertyValue) -> Result<PropertyValue, String> {
    match (jarvig_codec::encode(&value).len(), limits::VALUE_BYTES) {
        (size, limit) if size > limit => Err(format!("it has {size} bytes; the limit is {limit}")),
        _ => Ok(value),
    }
}

fn scale(v: [f64; 3]) -> Result<[f64; 3], String> {
    for x in v {
        within(x.abs(), limits::SCALE_MIN, limits::SCALE_MAX)
            .map_err(|cause| format!("a factor's size of {cause}"))?;
    }
    Ok(v)
}

fn rotation(q: [f64; 4]) -> Result<[f64; 4], String> {
    let q = all_within(q, f64::MIN, f64::MAX)?;
    let length = |q: [f64; 4]| q.iter().map(|x| x * x).sum::<f64>().sqrt();
    if (length(q) - 1.0).abs() <= 1e-6 {
        return Ok(q);
    }
    let largest = q.iter().fold(0.0, |largest, x| x.abs().max(largest));
    if largest == 0.0 {
        return Err("a quaternion of length 0 is no rotation".into());
    }
    // Dividing by the largest part first keeps the squares from overflowing or vanishing.
    let q = q.map(|x| x / largest);
    let length = length(q);
    Ok(q.map(|x| x / length + 0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_out_of_range_are_refused_not_clamped() {
        let kind = FieldKind::Float { min: 0.0, max: 1e9 };
        let refusal = |x: f64| kind.check(x.into()).unwrap_err();
        assert_eq!(refusal(-1.0), "-1 is outside the range 0 to 1e9");
        assert_eq!(refusal(f64::NAN), "NaN is not finite");
        assert_eq!(kind.check(true.into()).unwrap_err(), "expected a number");
    }

    #[test]
    fn negative_zero_is_stored_as_zero() {
        let kind = FieldKind::Vector {
            min: -1.0,
            max: 1.0,
        };
        let Ok(PropertyValue::Vec3(v)) = kind.check([-0.0; 3].into()) else {
            panic!()
        };
        assert_eq!(v.map(f64::to_bits), [0; 3]);
    }

    #[test]
    fn a_rotation_is_normalised_unless_it_is_nearly_unit() {
        let nearly = [0.0, 0.0, 0.0, 1.0 + 9e-7];
        assert_eq!(rotation(nearly), Ok(nearly));
        for w in [2.0, 1e300, 1e-300] {
            assert_eq!(rotation([0.0, 0.0, 0.0, w]), Ok([0.0, 0.0, 0.0, 1.0]));
        }
        assert!(rotation([0.0; 4]).is_err());
    }

    #[test]
    fn a_scale_may_be_negative_but_not_tiny_or_huge() {
        assert!(scale([-1e6, 1e-6, 1.0]).is_ok());
        for x in [0.0, -9e-7, 1.1e6, f64::INFINITY] {
            assert!(scale([1.0, x, 1.0]).is_err(), "{x}");
        }
    }
}
