//! Meshes, textures, materials, custom types, prefabs and layers as a world records them.

use serde::{Deserialize, Serialize, Serializer};

use crate::{AssetKind, AssetUuid, BlobHash, ComponentData, EntityDetails, Fields, TypeInfo};

/// A mesh, texture, material, custom type, prefab or layer that belongs to a world.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Encoded<String, AssetSource, AssetContent>")]
pub struct Asset {
    /// What components and other assets call it.
    pub uuid: AssetUuid,
    /// What people call it.
    pub name: String,
    /// The [path](crate::folder) of its folder, which is empty at the top.
    pub folder: String,
    /// Where it was imported from.
    pub source: Option<AssetSource>,
    /// What it is.
    pub content: AssetContent,
}

/// An asset as it is sent and hashed.
#[derive(Serialize, Deserialize)]
struct Encoded<Text, Source, Content> {
    uuid: AssetUuid,
    name: Text,
    origin: AssetOrigin<Text, Source>,
    content: Content,
}

/// An asset's source and folder in one value. Without a folder it has the bytes of an optional
/// source, which is what version 0.1.0 stored and hashed.
#[derive(Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant says what it holds")]
pub enum AssetOrigin<Text, Source> {
    Neither,
    Source(Source),
    Folder(Text, Option<Source>),
}

impl Serialize for Asset {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let encoded = Encoded {
            uuid: self.uuid,
            name: &*self.name,
            origin: self.origin(),
            content: &self.content,
        };
        encoded.serialize(to)
    }
}

impl From<Encoded<String, AssetSource, AssetContent>> for Asset {
    fn from(encoded: Encoded<String, AssetSource, AssetContent>) -> Self {
        Self::with_origin(encoded.uuid, encoded.name, encoded.origin, encoded.content)
    }
}

/// Where an imported asset came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AssetSource {
    /// The model's file name.
    pub file: String,
    /// The place in that file, such as `meshes/3`.
    pub place: String,
}

impl AssetSource {
    /// The place without the importer's own records, which follow a `#`.
    pub fn place_in_file(&self) -> &str {
        self.place.split('#').next().unwrap_or_default()
    }
}

/// An asset's data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AssetContent {
    /// Geometry.
    Mesh {
        /// An encoded [`MeshData`](crate::blob::MeshData).
        blob: BlobHash,
        /// The material of each primitive.
        materials: Vec<AssetUuid>,
    },
    /// An image.
    Texture {
        /// An encoded [`TextureData`](crate::blob::TextureData).
        blob: BlobHash,
        /// How it is read.
        sampler: Sampler,
    },
    /// The fields of a [`Material`](crate::components::Material).
    Material(Fields),
    /// A [custom type](TypeInfo::into_asset). As an asset it is undone, restored and copied along
    /// with what uses it. Users see it among types, and not among assets.
    Type(#[serde(deserialize_with = "jarvig_codec::heap::boxed")] Box<TypeInfo>),
    /// A tree of entities.
    Prefab(Prefab),
    /// A [layer](crate::layers), which users do not see among assets either.
    Layer(LayerFlags),
}

/// What everyone shares about a layer, beside its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LayerFlags {
    /// Whether its entities refuse every edit.
    pub locked: bool,
    /// Whether an exported model has its entities.
    pub exported: bool,
}

impl Default for LayerFlags {
    fn default() -> Self {
        Self {
            locked: false,
            exported: true,
        }
    }
}

impl Asset {
    /// From the parts that are stored.
    pub fn with_origin(
        uuid: AssetUuid,
        name: String,
        origin: AssetOrigin<String, AssetSource>,
        content: AssetContent,
    ) -> Self {
        let (folder, source) = match origin {
            AssetOrigin::Neither => (String::new(), None),
            AssetOrigin::Source(source) => (String::new(), Some(source)),
            AssetOrigin::Folder(folder, source) => (folder, source),
        };
        Self {
            uuid,
            name,
            folder,
            source,
            content,
        }
    }

    /// Its source and folder, to store.
    pub fn origin(&self) -> AssetOrigin<&str, &AssetSource> {
        match (&*self.folder, self.source.as_ref()) {
            ("", None) => AssetOrigin::Neither,
            ("", Some(source)) => AssetOrigin::Source(source),
            (folder, source) => AssetOrigin::Folder(folder, source),
        }
    }

    /// Whether it stands in for an image that an import could not read. Its place in its file is
    /// then that of its texture, and its role.
    pub fn is_placeholder(&self) -> bool {
        let place = self.source.as_ref().map_or("", AssetSource::place_in_file);
        self.content.kind() == AssetKind::Texture && place.matches('/').count() >= 2
    }

    /// The definition that it holds, if it is a custom type.
    pub fn as_type(&self) -> Option<&TypeInfo> {
        match &self.content {
            AssetContent::Type(info) => Some(info),
            _ => None,
        }
    }

    /// Its tree, if it is a prefab.
    pub fn as_prefab(&self) -> Option<&Prefab> {
        match &self.content {
            AssetContent::Prefab(prefab) => Some(prefab),
            _ => None,
        }
    }

    /// The assets that it names.
    pub fn needs(&self) -> Vec<AssetUuid> {
        match &self.content {
            AssetContent::Mesh { materials, .. } => materials.clone(),
            AssetContent::Material(fields) => fields
                .iter()
                .flat_map(|(_, value)| value.named_assets())
                .collect(),
            AssetContent::Texture { .. } | AssetContent::Layer(_) => Vec::new(),
            AssetContent::Prefab(prefab) => {
                let components = prefab.nodes.iter().flat_map(|node| &node.components);
                let mut needs: Vec<_> = components.flat_map(ComponentData::assets).collect();
                needs.sort_unstable();
                needs.dedup();
                needs
            }
            AssetContent::Type(info) => {
                let defaults = info
                    .fields
                    .iter()
                    .flat_map(|field| field.default.named_assets());
                defaults.chain(info.marker.model).collect()
            }
        }
    }
}

impl AssetContent {
    /// Which kind this is.
    pub fn kind(&self) -> AssetKind {
        match self {
            Self::Mesh { .. } => AssetKind::Mesh,
            Self::Texture { .. } => AssetKind::Texture,
            Self::Material(_) => AssetKind::Material,
            Self::Type(_) => AssetKind::Type,
            Self::Prefab(_) => AssetKind::Prefab,
            Self::Layer(_) => AssetKind::Layer,
        }
    }
}

/// A tree of entities, to be placed many times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prefab {
    /// [`Self::ROOT`] first, and siblings in their order. Their uuids are *sources*, which no entity
    /// of a world has. A node may hold an [`Instance`](crate::prefab::Instance), whose parts may be the parents of others.
    pub nodes: Vec<EntityDetails>,
}

/// How a texture is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "EncodedSampler", try_from = "EncodedSampler")]
pub struct Sampler {
    /// Beyond the left and right edges.
    pub wrap_u: Wrap,
    /// Beyond the top and bottom edges.
    pub wrap_v: Wrap,
    /// Between texels, when enlarged.
    pub magnify: Filter,
    /// Between texels and between mipmaps, when reduced.
    pub minify: MinFilter,
}

/// A sampler as it is sent, hashed and stored: its wraps, and both filters in one number. With the
/// default `minify` that is the index of `magnify`, which is all that version 0.1.0 had.
pub type EncodedSampler = (Wrap, Wrap, u8);

impl From<Sampler> for EncodedSampler {
    fn from(sampler: Sampler) -> Self {
        let filters = 2 * sampler.minify as u8 + sampler.magnify as u8;
        (sampler.wrap_u, sampler.wrap_v, filters)
    }
}

impl TryFrom<EncodedSampler> for Sampler {
    type Error = &'static str;

    fn try_from((wrap_u, wrap_v, filters): EncodedSampler) -> Result<Self, Self::Error> {
        let minify = MinFilter::ALL.get(usize::from(filters / 2));
        Ok(Self {
            wrap_u,
            wrap_v,
            magnify: [Filter::Linear, Filter::Nearest][usize::from(filters % 2)],
            minify: *minify.ok_or("a sampler has an unknown filter")?,
        })
    }
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// Its mirror image.
    Mirror,
    /// The texel at the edge.
    Clamp,
}

/// What lies between texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Filter {
    /// A blend.
    #[default]
    Linear,
    /// A hard step.
    Nearest,
}

/// How a texture is reduced, under OpenGL's names: the filter between texels, then that between
/// mipmaps, if they are used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each name says what it does")]
pub enum MinFilter {
    #[default]
    LinearMipmapLinear = 0,
    NearestMipmapLinear = 1,
    LinearMipmapNearest = 2,
    NearestMipmapNearest = 3,
    Linear = 4,
    Nearest = 5,
}

impl MinFilter {
    /// In the order of their numbers.
    pub const ALL: [Self; 6] = [
        Self::LinearMipmapLinear,
        Self::NearestMipmapLinear,
        Self::LinearMipmapNearest,
        Self::NearestMipmapNearest,
        Self::Linear,
        Self::Nearest,
    ];

    /// The filter between texels, and that between mipmaps.
    pub fn filters(self) -> (Filter, Option<Filter>) {
        use Filter::{Linear, Nearest};
        match self {
            Self::LinearMipmapLinear => (Linear, Some(Linear)),
            Self::NearestMipmapLinear => (Nearest, Some(Linear)),
            Self::LinearMipmapNearest => (Linear, Some(Nearest)),
            Self::NearestMipmapNearest => (Nearest, Some(Nearest)),
            Self::Linear => (Linear, None),
            Self::Nearest => (Nearest, None),
        }
    }
}

#[cfg(test)]
mod tests {
    use jarvig_codec::{decode, encode};

    use super::*;

    #[test]
    fn a_sampler_reads_back_and_keeps_the_bytes_of_the_first_release() {
        for (number, magnify) in [(0, Filter::Linear), (1, Filter::Nearest)] {
            let plain = Sampler {
                wrap_v: Wrap::Clamp,
                magnify,
                ..Sampler::default()
            };
            assert_eq!(encode(&plain), [0, 2, number]);
            for minify in MinFilter::ALL {
                let sampler = Sampler { minify, ..plain };
                assert_eq!(decode(&encode(&sampler)), Ok(sampler));
            }
        }
        assert!(decode::<Sampler>(&[0, 0, 12]).is_err());
    }
}
