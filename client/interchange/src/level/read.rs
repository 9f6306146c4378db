//! From level text to content, one asset or entity at a time. This checks names and shapes; ranges
//! and references are for the server, which names the entity too.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::path::Path;
use std::str::FromStr;

use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::json::{components_from_json, material_from_json};
use jarvig_protocol::{
    Asset, AssetContent, AssetSource, AssetUuid, BlobHash, Content, EntityDetails, EntityUuid,
    Fields, Sampler, TypeId, TypeRegistry, limits,
};
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::order::in_tree_order;
use super::{FILTERS, FORMAT, VERSION, WRAPS};
use crate::file::{Budget, read_regular};
use crate::report::{Result, quoted, refuse};

/// The content of the level text at `path`, in tree order. Its blobs are not read.
pub fn read_level(path: &Path, types: &TypeRegistry) -> Result<Content> {
    parse_level(&read_regular(path, usize::MAX, &Budget::default())?, types)
}

/// [`read_level`], of a file's bytes.
pub fn parse_level(bytes: &[u8], types: &TypeRegistry) -> Result<Content> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    match bytes.trim_ascii_start() {
        [b'{', 0, ..] | [0, b'{', ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            refuse!("it is UTF-16 text, and a level must be saved as UTF-8")
        }
        [b'{', ..] => {}
        [] => refuse!("it is empty"),
        [b'g', b'l', b'T', b'F', ..] => refuse!("it is a GLB model, which `import` reads"),
        _ => refuse!("it is not level text, which starts with {{"),
    }
    let text = match str::from_utf8(bytes) {
        Ok(text) => text,
        Err(error) => {
            let line = bytes[..error.valid_up_to()]
                .split(|&it| it == b'\n')
                .count();
            refuse!("line {line}: it is not UTF-8, which a level must be saved as")
        }
    };
    // The version may come last, and decides what the rest means.
    let header: Header = serde_json::from_str(text).or_else(|error| unreadable(text, &error))?;
    if header.format != FORMAT {
        refuse!("it is not level text: it lacks \"format\": \"{FORMAT}\"");
    }
    match header.version.as_f64() {
        Some(version) if version == VERSION as f64 => {}
        Some(version) if version > VERSION as f64 => refuse!(
            "it is level text of version {version}, and this JARVIG reads up to version {VERSION}: \
             use a newer one"
        ),
        _ => refuse!("its \"version\" is not a number from 1 to {VERSION}"),
    }
    let read = serde_json::Deserializer::from_str(text).deserialize_map(Level(types));
    let Content { assets, entities } = read.or_else(|error| unreadable(text, &error))?;
    let entities = in_tree_order(entities)?;
    Ok(Content { assets, entities })
}

fn unreadable<T>(text: &str, error: &serde_json::Error) -> Result<T> {
    let (line, column, cause) = (error.line(), error.column(), error.to_string());
    let cause = cause.trim_end_matches(&format!(" at line {line} column {column}"));
    if error.is_data() {
        refuse!("line {line}: {cause}");
    }
    let shown = text.lines().nth(line.saturating_sub(1));
    if shown.is_some_and(|it| it.starts_with("<<<<<<<")) {
        refuse!("line {line}: a merge conflict is not resolved");
    }
    refuse!("line {line}, column {column}: it is not valid JSON: {cause}")
}

#[derive(Deserialize)]
struct Header {
    #[serde(default)]
    format: Value,
    #[serde(default)]
    version: Value,
}

struct Level<'a>(&'a TypeRegistry);

impl<'de> Visitor<'de> for Level<'_> {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a level")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Content, A::Error> {
        const KEYS: &[&str] = &["format", "version", "assets", "entities"];
        let (mut assets, mut entities) = (None, None);
        while let Some(key) = map.next_key::<String>()? {
            let is_repeated = match key.as_str() {
                "format" | "version" => map.next_value::<IgnoredAny>().map(|_| false)?,
                "assets" => {
                    let list = List(self.0, 3 * limits::ASSETS, asset);
                    assets.replace(map.next_value_seed(list)?).is_some()
                }
                "entities" => {
                    let list = List(self.0, limits::ENTITIES, entity);
                    entities.replace(map.next_value_seed(list)?).is_some()
                }
                _ => return Err(de::Error::unknown_field(&key, KEYS)),
            };
            if is_repeated {
                return Err(de::Error::custom(format_args!("\"{key}\" is given twice")));
            }
        }
        Ok(Content {
            assets: assets.unwrap_or_default(),
            entities: entities.ok_or_else(|| de::Error::missing_field("entities"))?,
        })
    }
}

/// An array of at most so many items, each converted as soon as it is read.
struct List<'a, Text, T>(
    &'a TypeRegistry,
    usize,
    fn(&TypeRegistry, Text) -> Result<T, String>,
);

impl<'de, Text: Deserialize<'de>, T> DeserializeSeed<'de> for List<'_, Text, T> {
    type Value = Vec<T>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<T>, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, Text: Deserialize<'de>, T> Visitor<'de> for List<'_, Text, T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Vec<T>, A::Error> {
        let (Self(types, most, convert), mut items) = (self, Vec::new());
        while let Some(text) = sequence.next_element()? {
            if items.len() == most {
                return Err(de::Error::custom(format_args!(
                    "the list is past the limit of {most} items"
                )));
            }
            items.push(convert(types, text).map_err(de::Error::custom)?);
        }
        Ok(items)
    }
}

/// An object in which no key repeats. A careless merge leaves both sides' lines, and to take the
/// last would silently drop someone's edit.
struct Unique<V>(Map<String, Value>, PhantomData<V>);

impl<V> Default for Unique<V> {
    fn default() -> Self {
        Self(Map::new(), PhantomData)
    }
}

impl<V> From<Unique<V>> for Value {
    fn from(object: Unique<V>) -> Self {
        object.0.into()
    }
}

impl<'de, V: Deserialize<'de> + Into<Value>> Deserialize<'de> for Unique<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, V: Deserialize<'de> + Into<Value>> Visitor<'de> for Unique<V> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if self.0.contains_key(&key) {
                return Err(de::Error::custom(format_args!(
                    "{} is given twice",
                    quoted(&key)
                )));
            }
            self.0.insert(key, map.next_value::<V>()?.into());
        }
        Ok(self)
    }
}

/// A uuid.
struct Id<T>(T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Id<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        (String::deserialize(deserializer)?.parse().map(Self)).map_err(de::Error::custom)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an entity")]
struct EntityText {
    uuid: Id<EntityUuid>,
    #[serde(default)]
    name: String,
    parent: Option<Id<EntityUuid>>,
    #[serde(default)]
    components: Unique<Unique<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an asset")]
struct AssetText {
    uuid: Id<AssetUuid>,
    #[serde(default)]
    name: String,
    source: Option<AssetSource>,
    mesh: Option<MeshText>,
    texture: Option<TextureText>,
    material: Option<Unique<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct MeshText {
    blob: String,
    materials: Vec<Id<AssetUuid>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct TextureText {
    blob: String,
    wrap_u: Option<String>,
    wrap_v: Option<String>,
    magnify: Option<String>,
}

fn entity(types: &TypeRegistry, text: EntityText) -> Result<EntityDetails, String> {
    let owner = format!("entity {} ({})", quoted(&text.name), text.uuid.0);
    let components = components_from_json(types, &owner, &text.components.0);
    let mut components = components.map_err(|refusal| refusal.message)?;
    for data in &mut components {
        drop_defaults(types, data.type_id, &mut data.fields);
    }
    components.shrink_to_fit();
    Ok(EntityDetails {
        uuid: text.uuid.0,
        name: text.name,
        parent: text.parent.map(|it| it.0),
        components,
    })
}

/// The text spells out every field, and most have their defaults, which need not travel.
fn drop_defaults(types: &TypeRegistry, type_id: TypeId, fields: &mut Fields) {
    let default = |id| Some(&types.get(type_id)?.field(id)?.default);
    fields.retain(|(id, value)| default(*id) != Some(value));
    fields.sort_by_key(|(id, _)| *id);
    fields.shrink_to_fit();
}

fn asset(types: &TypeRegistry, text: AssetText) -> Result<Asset, String> {
    let owner = format!("asset {} ({})", quoted(&text.name), text.uuid.0);
    let named = |cause| format!("{owner}: {cause}");
    let content = match (text.mesh, text.texture, text.material) {
        (Some(mesh), None, None) => AssetContent::Mesh {
            blob: hash(&mesh.blob).map_err(named)?,
            materials: mesh.materials.into_iter().map(|it| it.0).collect(),
        },
        (None, Some(texture), None) => AssetContent::Texture {
            blob: hash(&texture.blob).map_err(named)?,
            sampler: Sampler {
                wrap_u: choose(&WRAPS, texture.wrap_u).map_err(named)?,
                wrap_v: choose(&WRAPS, texture.wrap_v).map_err(named)?,
                magnify: choose(&FILTERS, texture.magnify).map_err(named)?,
            },
        },
        (None, None, Some(material)) => {
            let fields = material_from_json(types, &owner, &material.into());
            let mut fields = fields.map_err(|refusal| refusal.message)?;
            drop_defaults(types, Material::TYPE, &mut fields);
            AssetContent::Material(fields)
        }
        _ => {
            return Err(named(
                "it needs one of \"mesh\", \"texture\" and \"material\"".into(),
            ));
        }
    };
    Ok(Asset {
        uuid: text.uuid.0,
        name: text.name,
        source: text.source,
        content,
    })
}

fn hash(text: &str) -> Result<BlobHash, String> {
    let digits: Option<Vec<u32>> = text.chars().take(65).map(|it| it.to_digit(16)).collect();
    match digits.filter(|digits| digits.len() == 64) {
        Some(it) => Ok(BlobHash(std::array::from_fn(|i| {
            (it[2 * i] << 4 | it[2 * i + 1]) as u8
        }))),
        None => Err(format!(
            "blob {} is not a hash of 64 hex digits",
            quoted(text)
        )),
    }
}

fn choose<T: Copy + Default>(words: &[(T, &str)], given: Option<String>) -> Result<T, String> {
    let Some(given) = given else {
        return Ok(T::default());
    };
    let found = words.iter().find(|it| it.1 == given).map(|it| it.0);
    found.ok_or_else(|| {
        let words: Vec<_> = words.iter().map(|it| it.1).collect();
        format!("{} is not one of {}", quoted(&given), words.join(", "))
    })
}
