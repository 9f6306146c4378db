//! Image files as textures, and sets of them as materials.

mod pixels;
mod sets;

use std::path::Path;

use jarvig_protocol::components::{Described, Material, TextureSlot};
use jarvig_protocol::{
    Asset, AssetContent, AssetSource, AssetUuid, BlobHash, Command, Sampler, TextureBinding,
};

pub use self::pixels::is_deep_grey;
pub(crate) use self::pixels::packed;
pub use self::sets::{ImageSet, is_named_height};
use self::sets::{Map, parse};
use crate::ReimportMode;
use crate::names::{file_name, model_name};
use crate::reimport::of_folder;
use crate::report::{At, Result, check_blob_size};
use crate::texture::{Role, encode_pixels};

/// The places that such assets have in their sources. A hash of the file's folder follows.
const IMAGE: &str = "image";
const PACKED: &str = "metallicRoughness";
const MATERIAL: &str = "maps";

/// Whether an asset was imported from image files.
pub fn is_from_images(asset: &Asset) -> bool {
    (asset.source.as_ref())
        .is_some_and(|from| [IMAGE, PACKED, MATERIAL].contains(&from.place_in_file()))
}

/// Whether one of the assets `known` is the texture of this file, or has it packed with another.
pub fn is_texture_source(file: &Path, known: &[Asset]) -> bool {
    let origin = of_folder(file);
    let packed = parse(file).filter(|(_, map)| matches!(map, Map::Roughness | Map::Metallic));
    let packed = packed.map(|(name, _)| source_of(&name, PACKED, origin));
    let own = source_of(&file_name(file), IMAGE, origin);
    let mut sources = known.iter().filter_map(|asset| asset.source.as_ref());
    sources.any(|source| *source == own || Some(source) == packed.as_ref())
}

fn source_of(file: &str, place: &str, origin: u64) -> AssetSource {
    AssetSource {
        file: file.into(),
        place: format!("{place}#{origin:x}"),
    }
}

/// What a set of images changes in a world: first its blobs, then its commands.
#[derive(Debug, Default)]
pub struct ImageUpdate {
    /// Create or revise its textures, and then its material.
    pub commands: Vec<Command>,
    /// The encoded textures.
    pub blobs: Vec<(BlobHash, Vec<u8>)>,
    /// What was left out.
    pub warnings: Vec<String>,
    /// The material, or the texture of a lone image.
    pub asset: Option<AssetUuid>,
    /// Whether the world had that already.
    pub is_version: bool,
}

/// Reads a set for a world that has the assets `known`. New ones go into `folder` of Content.
pub fn read_images(
    set: &ImageSet,
    known: &[Asset],
    versions: ReimportMode,
    folder: &str,
) -> Result<ImageUpdate> {
    let mut reader = Reader {
        known: if versions == ReimportMode::AsNew {
            &[]
        } else {
            known
        },
        versions,
        folder,
        origin: set.files.first().map_or(0, |file| of_folder(file)),
        used: Vec::new(),
        update: ImageUpdate::default(),
    };
    match (&set.material, &set.files[..]) {
        (Some(name), _) => reader.material(name, set)?,
        (None, [file, ..]) => drop(reader.image(file)?),
        (None, []) => {}
    }
    Ok(reader.update)
}

struct Reader<'a> {
    known: &'a [Asset],
    versions: ReimportMode,
    folder: &'a str,
    /// The hash of the files' folder.
    origin: u64,
    used: Vec<&'a Path>,
    update: ImageUpdate,
}

impl<'a> Reader<'a> {
    fn image(&mut self, file: &'a Path) -> Result<AssetUuid> {
        let bytes = match parse(file) {
            Some((_, Map::DirectXNormal)) => pixels::with_green_flipped(file)?,
            Some((_, Map::Normal)) => pixels::unchanged(file, Some(Role::NORMAL))?,
            Some(_) => pixels::unchanged(file, Some(Role::METALLIC_ROUGHNESS))?,
            None => pixels::unchanged(file, None)?,
        };
        self.used.push(file);
        self.texture(&model_name(file), (&file_name(file), IMAGE), bytes)
    }

    fn texture(&mut self, name: &str, source: (&str, &str), bytes: Vec<u8>) -> Result<AssetUuid> {
        check_blob_size(bytes.len())?;
        let blob = BlobHash::of(&bytes);
        self.update.blobs.push((blob, bytes));
        Ok(self.put(name, source, |old| {
            let sampler = match old {
                Some(AssetContent::Texture { sampler, .. }) => *sampler,
                _ => Sampler::default(),
            };
            AssetContent::Texture { blob, sampler }
        }))
    }

    /// The texture of one of a set's maps, if it has that.
    fn map(&mut self, set: &'a ImageSet, map: Map) -> Result<Option<AssetUuid>> {
        (set.find(map)
            .map(|file| self.image(file).at(file_name(file))))
        .transpose()
    }

    fn material(&mut self, name: &str, set: &'a ImageSet) -> Result<()> {
        let color = self.map(set, Map::Color)?;
        let normal = match self.map(set, Map::Normal)? {
            None => self.map(set, Map::DirectXNormal)?,
            found => found,
        };
        let packed = self.map(set, Map::Packed)?;
        let (occlusion, surface) = match (packed, set.find(Map::Metallic)) {
            (Some(_), _) => (packed, packed),
            (None, None) => (
                self.map(set, Map::Occlusion)?,
                self.map(set, Map::Roughness)?,
            ),
            (None, Some(metallic)) => {
                let roughness = set.find(Map::Roughness);
                let decode =
                    |file| pixels::decode(file, Role::METALLIC_ROUGHNESS).at(file_name(file));
                let pixels =
                    pixels::packed(roughness.map(decode).transpose()?, Some(decode(metallic)?));
                let bytes = encode_pixels(&pixels)?;
                self.used.extend(roughness.into_iter().chain([metallic]));
                let texture =
                    self.texture(&format!("{name}_rough_metal"), (name, PACKED), bytes)?;
                (self.map(set, Map::Occlusion)?, Some(texture))
            }
        };
        let has_metal = packed.is_some() || set.find(Map::Metallic).is_some();
        self.put(name, (name, MATERIAL), |old| {
            // What people have set in it stays.
            let mut material = match old {
                Some(AssetContent::Material(fields)) => Material::from_known_fields(fields),
                _ => Material::default(),
            };
            let before = material
                .metallic_roughness_texture
                .as_ref()
                .map(|it| it.texture);
            if surface.is_some() && surface != before {
                (material.roughness, material.metallic) = (1.0, f64::from(has_metal));
            }
            bind(&mut material.base_color_texture, color);
            bind(&mut material.normal_texture, normal);
            bind(&mut material.occlusion_texture, occlusion);
            bind(&mut material.metallic_roughness_texture, surface);
            AssetContent::Material(material.to_fields())
        });
        for file in set
            .files
            .iter()
            .filter(|file| !self.used.contains(&file.as_path()))
        {
            let warning = format!(
                "{} is left out: the material has no use for it",
                file_name(file)
            );
            self.update
                .warnings
                .push(jarvig_protocol::printable(&warning).into_owned());
        }
        Ok(())
    }

    /// Creates an asset, or revises the one from the same source. `content` gets what that holds.
    fn put(
        &mut self,
        name: &str,
        (file, place): (&str, &str),
        content: impl Fn(Option<&AssetContent>) -> AssetContent,
    ) -> AssetUuid {
        let source = source_of(file, place, self.origin);
        let is_namesake = |from: &AssetSource| from.file == file && from.place_in_file() == place;
        let namesakes =
            (self.known.iter()).filter(|asset| asset.source.as_ref().is_some_and(is_namesake));
        let is_version = |old: &&Asset| {
            self.versions == ReimportMode::Update || content(Some(&old.content)) == old.content
        };
        let own = namesakes
            .clone()
            .find(|old| old.source.as_ref() == Some(&source));
        let old = own.or_else(|| namesakes.clone().find(is_version));
        let new = Box::new(match old {
            Some(old) => Asset {
                content: content(Some(&old.content)),
                ..old.clone()
            },
            None => Asset {
                uuid: AssetUuid::random(),
                name: name.into(),
                folder: self.folder.into(),
                source: Some(source),
                content: content(None),
            },
        });
        let (uuid, update) = (new.uuid, &mut self.update);
        if old.is_none() && namesakes.count() > 0 && update.warnings.is_empty() {
            let warning = "the world has another image of this name, from another folder, so this one is added beside it; `import --update` would replace it";
            update.warnings.push(warning.into());
        }
        (update.asset, update.is_version) = (Some(uuid), old.is_some());
        update.commands.extend(match old.cloned().map(Box::new) {
            Some(old) => (old != new).then_some(Command::ReviseAsset { old, new }),
            None => Some(Command::CreateAsset(new)),
        });
        uuid
    }
}

/// Puts a texture in a slot, which keeps its tiling.
fn bind(slot: &mut TextureSlot, texture: Option<AssetUuid>) {
    if let Some(texture) = texture {
        slot.get_or_insert_with(|| Box::new(TextureBinding::new(texture)))
            .texture = texture;
    }
}
