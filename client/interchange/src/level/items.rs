//! One asset or entity of level text. This checks names and shapes; ranges and references are for
//! the server, which names the entity too.

use std::fmt::Display;
use std::str::FromStr;

use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::json::{components_from_json, instance_from_json, material_from_json};
use jarvig_protocol::layers::LayerFlags;
use jarvig_protocol::prefab::Prefab;
use jarvig_protocol::{
    Asset, AssetContent, AssetSource, AssetUuid, BlobHash, ComponentData, EntityDetails,
    EntityUuid, Sampler, TypeRegistry,
};
use serde::de;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{FILTERS, INSTANCE_KEY, MIN_FILTERS, WRAPS};
use crate::json::Unique;
use crate::lookup;
use crate::report::quoted;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an entity")]
pub struct EntityText {
    uuid: Id<EntityUuid>,
    name: Option<String>,
    parent: Option<Id<EntityUuid>>,
    #[serde(default)]
    components: Unique<Unique<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an asset")]
pub struct AssetText {
    uuid: Id<AssetUuid>,
    name: Option<String>,
    folder: Option<String>,
    source: Option<AssetSource>,
    mesh: Option<MeshText>,
    texture: Option<TextureText>,
    material: Option<Unique<Value>>,
    layer: Option<LayerText>,
}

/// A prefab's node, which is listed by its source.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a node")]
pub struct NodeText {
    name: Option<String>,
    parent: Option<Id<EntityUuid>>,
    #[serde(default)]
    components: Unique<Unique<Value>>,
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
    minify: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct LayerText {
    locked: Option<bool>,
    exported: Option<bool>,
}

pub fn entity(types: &TypeRegistry, mut text: EntityText) -> Result<EntityDetails, String> {
    let name = text.name.unwrap_or_default();
    let owner = format!("entity {} ({})", quoted(&name), text.uuid.0);
    let instance = text.components.0.shift_remove(INSTANCE_KEY);
    let components = components_from_json(types, &owner, &text.components.0);
    let mut components = components.map_err(|refusal| refusal.message)?;
    components.iter_mut().for_each(drop_defaults);
    if let Some(given) = instance {
        let instance = instance_from_json(types, (text.uuid.0, &owner), &given);
        components.push(instance.map_err(|refusal| refusal.message)?.into_data());
    }
    components.sort_by_key(|data| data.type_id);
    components.shrink_to_fit();
    Ok(EntityDetails {
        uuid: text.uuid.0,
        name,
        parent: text.parent.map(|id| id.0),
        components,
    })
}

pub fn node(
    types: &TypeRegistry,
    uuid: Id<EntityUuid>,
    text: NodeText,
) -> Result<EntityDetails, String> {
    let text = EntityText {
        uuid,
        name: text.name,
        parent: text.parent,
        components: text.components,
    };
    entity(types, text)
}

/// The text spells out every field, and most have their defaults, which need not travel.
fn drop_defaults(data: &mut ComponentData) {
    data.normalize();
    data.fields.shrink_to_fit();
}

pub fn asset(
    types: &TypeRegistry,
    text: AssetText,
    prefab: Option<Prefab>,
) -> Result<Asset, String> {
    const ONE_KIND: &str = r#"it needs one of "mesh", "texture", "material", "prefab" and "layer""#;
    let name = text.name.unwrap_or_default();
    let owner = format!("asset {} ({})", quoted(&name), text.uuid.0);
    let named = |cause| format!("{owner}: {cause}");
    let content = match (text.mesh, text.texture, text.material, prefab) {
        (None, None, None, None) if let Some(layer) = text.layer => {
            let usual = LayerFlags::default();
            AssetContent::Layer(LayerFlags {
                locked: layer.locked.unwrap_or(usual.locked),
                exported: layer.exported.unwrap_or(usual.exported),
            })
        }
        _ if text.layer.is_some() => return Err(named(ONE_KIND.into())),
        (Some(mesh), None, None, None) => AssetContent::Mesh {
            blob: parse_hash(&mesh.blob).map_err(named)?,
            materials: mesh.materials.into_iter().map(|id| id.0).collect(),
        },
        (None, Some(texture), None, None) => AssetContent::Texture {
            blob: parse_hash(&texture.blob).map_err(named)?,
            sampler: Sampler {
                wrap_u: choose(&WRAPS, texture.wrap_u).map_err(named)?,
                wrap_v: choose(&WRAPS, texture.wrap_v).map_err(named)?,
                magnify: choose(&FILTERS, texture.magnify).map_err(named)?,
                minify: choose(&MIN_FILTERS, texture.minify).map_err(named)?,
            },
        },
        (None, None, None, Some(prefab)) => AssetContent::Prefab(prefab),
        (None, None, Some(material), None) => {
            let fields = material_from_json(types, &owner, &material.into());
            let (type_id, fields) = (Material::TYPE, fields.map_err(|refusal| refusal.message)?);
            let mut data = ComponentData { type_id, fields };
            drop_defaults(&mut data);
            AssetContent::Material(data.fields)
        }
        _ => return Err(named(ONE_KIND.into())),
    };
    Ok(Asset {
        uuid: text.uuid.0,
        name,
        folder: text.folder.unwrap_or_default(),
        source: text.source,
        content,
    })
}

fn parse_hash(text: &str) -> Result<BlobHash, String> {
    let malformed = || format!("blob {} is not a hash of 64 hex digits", quoted(text));
    BlobHash::from_hex(text).ok_or_else(malformed)
}

fn choose<T: Copy + Default>(words: &[(T, &str)], given: Option<String>) -> Result<T, String> {
    let Some(given) = given else {
        return Ok(T::default());
    };
    lookup::value(words, given.as_str()).ok_or_else(|| {
        let words: Vec<_> = words.iter().map(|row| row.1).collect();
        format!("{} is not one of {}", quoted(&given), words.join(", "))
    })
}

/// A uuid.
pub struct Id<T>(pub T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Id<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        (String::deserialize(deserializer)?.parse().map(Self)).map_err(de::Error::custom)
    }
}
