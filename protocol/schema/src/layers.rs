//! Layers. Each is an asset, and an entity is in the one that its [`Layer`] component names, or
//! else in its parent's.

use std::hash::Hash;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

pub use crate::asset::LayerFlags;
use crate::components::{Described, Layer};
use crate::hash::hash128;
use crate::text::excerpt;
use crate::{Asset, AssetContent, AssetUuid, ComponentData, EntityDetails, ErrorKind, Refusal};

/// The layer of all that is in no other. A world has an asset for it only once it has been changed.
pub const DEFAULT: AssetUuid = AssetUuid(*b"jarvig\x80\x01\x80\0\0\0\0\0\0\0");
/// Its name, which stays.
pub const DEFAULT_NAME: &str = "Default";

/// That of a new layer. It follows from the name, so layers that are made apart are one when level
/// texts are merged.
#[doc(hidden)]
pub fn uuid_for(name: &str, is_taken: impl Fn(AssetUuid) -> bool) -> AssetUuid {
    let mut uuid = AssetUuid::from_random_bits(hash128(0, &name.to_lowercase()));
    while is_taken(uuid) {
        uuid = AssetUuid::from_random_bits(hash128(0, &uuid));
    }
    uuid
}

/// A layer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LayerInfo {
    /// Its identity.
    pub uuid: AssetUuid,
    /// What people call it.
    pub name: String,
    /// Whether it is locked, and exported.
    pub flags: LayerFlags,
}

impl Default for LayerInfo {
    fn default() -> Self {
        Self {
            uuid: DEFAULT,
            name: DEFAULT_NAME.into(),
            flags: LayerFlags::default(),
        }
    }
}

impl LayerInfo {
    /// The layer that an asset is, if it is one.
    pub fn of(asset: &Asset) -> Option<Self> {
        let AssetContent::Layer(flags) = asset.content else {
            return None;
        };
        let (uuid, name) = (asset.uuid, asset.name.clone());
        Some(Self { uuid, name, flags })
    }

    /// The form in which a world keeps it.
    pub fn into_asset(self) -> Asset {
        Asset {
            uuid: self.uuid,
            name: self.name,
            folder: String::new(),
            source: None,
            content: AssetContent::Layer(self.flags),
        }
    }

    /// Whether this is its uuid, or its name in any letter case.
    pub fn is_called(&self, name: &str) -> bool {
        name.parse() == Ok(self.uuid) || self.name.to_lowercase() == name.to_lowercase()
    }
}

/// A world's layers: the default one, and then the others by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layers(Vec<LayerInfo>);

impl Default for Layers {
    fn default() -> Self {
        Self::new([])
    }
}

impl Layers {
    /// From those that the world has.
    pub fn new(layers: impl IntoIterator<Item = LayerInfo>) -> Self {
        let mut all = Vec::from_iter(layers);
        if all.iter().all(|layer| layer.uuid != DEFAULT) {
            all.push(LayerInfo::default());
        }
        all.sort_by_cached_key(|it| (it.uuid != DEFAULT, it.name.to_lowercase(), it.uuid));
        Self(all)
    }

    /// From those among a world's assets.
    pub fn among<'a>(assets: impl IntoIterator<Item = &'a Asset>) -> Self {
        Self::new(assets.into_iter().filter_map(LayerInfo::of))
    }

    /// All, in order.
    pub fn all(&self) -> &[LayerInfo] {
        &self.0
    }

    /// One by its uuid.
    pub fn get(&self, uuid: AssetUuid) -> Option<&LayerInfo> {
        self.0.iter().find(|layer| layer.uuid == uuid)
    }

    /// The one with this name or uuid. An undo or a merge of level text can give two the same name.
    pub fn named(&self, name: &str) -> Result<&LayerInfo, Refusal> {
        let mut found = self.0.iter().filter(|layer| layer.is_called(name));
        let name = excerpt(name);
        match (found.next(), found.next()) {
            (Some(layer), None) => Ok(layer),
            (Some(one), Some(other)) => Err(ErrorKind::InvalidValue.because(format!(
                "several layers are called \"{name}\": give a uuid, such as {} or {}",
                one.uuid, other.uuid
            ))),
            (None, _) => Err(ErrorKind::NotFound.because(format!("there is no layer \"{name}\""))),
        }
    }
}

impl Layer {
    /// The component that puts an entity in a layer.
    pub fn naming(layer: AssetUuid) -> Self {
        Self {
            layer: Some(layer).filter(|layer| *layer != DEFAULT),
        }
    }

    /// The layer that a component names, if it is a `Layer`.
    pub fn named_by(data: &ComponentData) -> Option<AssetUuid> {
        (data.type_id == Self::TYPE).then(|| Self::from_known_fields(&data.fields).uuid())
    }

    /// The layer that it names.
    pub fn uuid(&self) -> AssetUuid {
        self.layer.unwrap_or(DEFAULT)
    }
}

impl EntityDetails {
    /// The layer that it has been put in. With none, it is in its parent's.
    pub fn own_layer(&self) -> Option<AssetUuid> {
        self.components.iter().find_map(Layer::named_by)
    }
}

/// Finds the layers of many entities of one unchanging tree, and walks up from each parent once.
#[derive(Debug)]
pub struct LayerFinder<Id> {
    of_parents: HashMap<Id, AssetUuid>,
}

impl<Id> Default for LayerFinder<Id> {
    fn default() -> Self {
        Self {
            of_parents: HashMap::default(),
        }
    }
}

impl<Id: Copy + Eq + Hash> LayerFinder<Id> {
    /// `look_up` gives an entity's own layer and its parent.
    pub fn layer_of(
        &mut self,
        entity: Id,
        look_up: impl Fn(Id) -> (Option<AssetUuid>, Option<Id>),
    ) -> AssetUuid {
        let (mut found, mut parent) = look_up(entity);
        let mut passed = Vec::new();
        while let (None, Some(id)) = (found, parent) {
            found = self.of_parents.get(&id).copied();
            if found.is_none() {
                passed.push(id);
                (found, parent) = look_up(id);
            }
        }
        let layer = found.unwrap_or(DEFAULT);
        (self.of_parents).extend(passed.into_iter().map(|id| (id, layer)));
        layer
    }
}
