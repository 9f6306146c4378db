//! The request under construction, held to the rules that a server will check it by.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Described, Material, registry};
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetSource, AssetUuid, BlobHash, Command, ComponentData,
    EntityUuid, FieldKind, Fields, PropertyValue, limits, wire,
};

use crate::Model;
use crate::extras::{Destination, Ours, Sorted};
use crate::file::{Extras, Name, schema};
use crate::names::{file_name, is_stock, model_name};
use crate::quantization::{MeshUnit, UvUnits};
use crate::report::{At, ImportError, Result, Warnings, check_blob_size, refuse};

/// A value that misses its range by less than this is an exporter's rounding, and mended silently.
const ROUNDING: f64 = 1e-3;
/// A smaller mesh or image, such as a cube or a placeholder, is the same in unrelated files.
const DISTINCTIVE_BYTES: usize = 2048;

/// What matching an asset to an earlier import takes, beyond the asset itself.
#[derive(Clone, Debug)]
pub(crate) enum MatchHint {
    Mesh {
        unit: Box<MeshUnit>,
        /// The blob that its numbers give as the file has them, and without further attributes, as
        /// version 0.1.0 stored it. `None` if that is its own.
        quantized: Option<BlobHash>,
    },
    /// A material that version 0.1.0 read differently.
    Material {
        /// Of its meshes' quantized texture coordinates.
        units: UvUnits,
        /// Its fields as that version stored them.
        released: Fields,
    },
    /// It stands in for the texture of this name.
    Placeholder(String),
}

pub(crate) struct Output {
    destination: Arc<Destination>,
    pub model: Model,
    pub warnings: Warnings,
    /// The file's name without its extensions.
    pub model_name: String,
    file_name: String,
    assets: Vec<Asset>,
    hashes: HashSet<BlobHash>,
    /// By material, the scale that the first quantized mesh which has it has taken in.
    mesh_scales: HashMap<AssetUuid, f64>,
    /// Counted as commands arrive, so that an oversized model is refused before it is built.
    request_bytes: usize,
}

impl Output {
    pub fn new(path: &Path, destination: Arc<Destination>) -> Self {
        Self {
            destination,
            model: Model::default(),
            warnings: Warnings::default(),
            model_name: model_name(path),
            file_name: file_name(path),
            assets: Vec::new(),
            hashes: HashSet::default(),
            mesh_scales: HashMap::default(),
            request_bytes: 0,
        }
    }

    pub fn destination(&self) -> &Destination {
        &self.destination
    }

    /// Reads on as for a world that has the file's types and layers.
    pub fn take_definitions(&mut self, json: &schema::Root) {
        if let Some((world, commands)) = self.destination.with_definitions(json, &mut self.warnings)
        {
            (self.destination, self.model.definitions) = (Arc::new(world), commands);
        }
    }

    /// `ours` is what our own export writes for this sort of object.
    pub fn sort_extras(
        &mut self,
        json: &schema::Root,
        extras: &Extras,
        ours: Ours,
        place: &str,
    ) -> Sorted {
        let ours = if json.asset.has_our_extras {
            ours
        } else {
            Ours::Nothing
        };
        (self.destination).sort(extras, ours, place, &mut self.warnings)
    }

    /// Those of an object where our own export writes nothing, as JSON.
    pub fn foreign_extras(&mut self, extras: &Extras, place: &str) -> String {
        (self
            .destination
            .sort(extras, Ours::Nothing, place, &mut self.warnings))
        .foreign
    }

    pub fn note_mesh_extras(&mut self, mesh: AssetUuid, text: &str) -> Result<()> {
        if !text.is_empty() {
            self.count_bytes(text.len().div_ceil(3) * 4)?;
            self.model.mesh_extras.insert(mesh, text.to_owned());
        }
        Ok(())
    }

    /// A material's thickness is in its mesh's frame, and so has to grow with the mesh's numbers.
    pub fn note_mesh_scale(&mut self, material: AssetUuid, scale: f64) {
        self.mesh_scales.entry(material).or_insert(scale);
    }

    /// Points the entities' references at these new uuids.
    pub fn redirect(&mut self, new_uuids: &HashMap<EntityUuid, EntityUuid>) {
        for command in &mut self.model.commands {
            if let Command::CreateEntity { components, .. } = command {
                for data in components {
                    data.redirect(&|old| new_uuids.get(&old).copied());
                }
            }
        }
    }

    pub fn add_blob(&mut self, bytes: Vec<u8>) -> Result<BlobHash> {
        check_blob_size(bytes.len())?;
        let hash = BlobHash::of(&bytes);
        if bytes.len() >= DISTINCTIVE_BYTES {
            self.model.distinctive.insert(hash);
        }
        if self.hashes.insert(hash) {
            self.model.blobs.push((hash, bytes));
        }
        Ok(hash)
    }

    pub fn add_asset(
        &mut self,
        place: String,
        name: &str,
        content: AssetContent,
        hint: Option<MatchHint>,
    ) -> Result<AssetUuid> {
        let uuid = AssetUuid::random();
        let asset = Asset {
            uuid,
            name: self.fit_name(&place, name),
            folder: String::new(),
            source: Some(AssetSource {
                file: self.file_name.clone(),
                place,
            }),
            content,
        };
        // Its lists take a few times their size on the wire, and its source has yet to gain its
        // provenance.
        let is_mesh = asset.content.kind() == AssetKind::Mesh;
        let provenance = if is_mesh { 640 } else { 128 };
        self.count_bytes(size_of::<Asset>() + provenance + 4 * wire::encode(&asset).len())?;
        self.assets.push(asset);
        self.model.hints.extend(hint.map(|hint| (uuid, hint)));
        Ok(uuid)
    }

    pub fn note_given_name(&mut self, asset: AssetUuid, name: &Name) {
        let name = name.get().unwrap_or_default();
        let name = &name[..name.floor_char_boundary(limits::NAME_BYTES)];
        self.model.given_names.insert(asset, name.to_owned());
    }

    pub fn add_entity(
        &mut self,
        place: impl Display,
        name: &str,
        parent: Option<EntityUuid>,
        components: Vec<ComponentData>,
    ) -> Result<EntityUuid> {
        let uuid = EntityUuid::random();
        let name = self.fit_name(place, name);
        let fields = components.iter().map(|data| size_of_val(&data.fields[..]));
        let values = components.iter().flat_map(|data| &data.fields);
        let texts = values.map(|(_, value)| value.heap_bytes());
        let blocks = fields.chain([name.len(), size_of_val(&components[..])]);
        let blocks = blocks.chain(texts.filter(|bytes| *bytes > 0));
        // An allocator adds about 16 bytes to each, and a server counts those too.
        self.count_bytes(blocks.map(|bytes| bytes + 16).sum())?;
        self.model.commands.push(Command::CreateEntity {
            uuid: Some(uuid),
            name,
            parent,
            components,
        });
        Ok(uuid)
    }

    /// A name for an asset that the file leaves unnamed.
    pub fn invent_name(&self, kind: AssetKind, index: usize) -> String {
        format!("{} {kind} {index}", self.model_name)
    }

    /// A name for a material or texture. Each file of a kit may have one that is called `texture`.
    pub fn surface_name(&self, given: Option<&str>, kind: AssetKind, index: usize) -> String {
        match given {
            Some(name) if is_stock(name) => format!("{} {name}", self.model_name),
            Some(name) => name.to_owned(),
            None => self.invent_name(kind, index),
        }
    }

    /// `value` as a server takes it. Colours and lone numbers are brought into their ranges; any
    /// other field out of range is an error.
    pub fn fit<T: Described>(&mut self, place: impl Display, value: &T) -> Result<ComponentData> {
        let warn = |field: &str| {
            let cause = format!("{field} is out of range, and is clamped");
            self.warnings.add(&place, cause);
        };
        fit_fields(value, warn).at(&place)
    }

    pub fn finish(mut self) -> Model {
        for asset in &mut self.assets {
            if let Some(scale) = self.mesh_scales.get(&asset.uuid)
                && let AssetContent::Material(fields) = &mut asset.content
                && let Some((_, PropertyValue::Float(thickness))) =
                    fields.iter_mut().find(|(id, _)| *id == Material::THICKNESS)
            {
                *thickness = (*thickness * scale).clamp(f64::MIN_POSITIVE, limits::POSITION);
            }
        }
        self.assets.sort_by_key(|asset| match asset.content.kind() {
            AssetKind::Texture => 0,
            AssetKind::Material => 1,
            AssetKind::Mesh => 2,
            AssetKind::Type => 3,
            AssetKind::Layer => 4,
            AssetKind::Prefab => 5,
        });
        let assets = self.assets.into_iter().map(Box::new);
        (self.model.commands).splice(..0, assets.map(Command::CreateAsset));
        self.model.warnings = self.warnings.into_lines();
        self.model
    }

    fn fit_name(&mut self, place: impl Display, name: &str) -> String {
        let limit = limits::NAME_BYTES;
        if name.len() > limit {
            let cause = format!("the name is cut to the limit of {limit} bytes");
            self.warnings.add(place, cause);
        }
        name[..name.floor_char_boundary(limit)].to_owned()
    }

    /// Counts a command by the memory that it takes once a server has decoded it.
    fn count_bytes(&mut self, bytes: usize) -> Result<()> {
        self.request_bytes += size_of::<Command>() + bytes;
        if self.request_bytes > limits::DECODED_BYTES {
            let limit = limits::DECODED_BYTES >> 20;
            refuse!(limit: "its nodes and materials need a request larger than the limit of \
                {limit} MiB");
        }
        Ok(())
    }
}

/// [`Output::fit`], which tells `clamped` the name of each field that was out of range.
pub(crate) fn fit_fields<T: Described>(
    value: &T,
    mut clamped: impl FnMut(&str),
) -> Result<ComponentData> {
    let mut data = value.to_data();
    for (id, value) in &mut data.fields {
        let Some(field) = registry().get(T::TYPE).and_then(|info| info.field(*id)) else {
            refuse!("the type registry lacks one of its fields");
        };
        if clamp(&field.kind, value) > ROUNDING {
            clamped(&field.name);
        }
        let checked = field.kind.check(value.clone()).map_err(ImportError::new);
        *value = checked.at(&field.name)?;
    }
    Ok(data)
}

/// Brings a colour or a lone number into range, and says how far it had to move.
fn clamp(kind: &FieldKind, value: &mut PropertyValue) -> f64 {
    let (numbers, min, max): (&mut [f64], _, _) = match (kind, value) {
        (&FieldKind::Float { min, max }, PropertyValue::Float(x)) => {
            (std::slice::from_mut(x), min, max)
        }
        (&FieldKind::Color { max }, PropertyValue::Vec3(rgb)) => (rgb, 0.0, max),
        (FieldKind::ColorAlpha, PropertyValue::Vec4(rgba)) => (rgba, 0.0, 1.0),
        _ => return 0.0,
    };
    let distances = numbers.iter_mut().map(|x| {
        let given = std::mem::replace(x, x.clamp(min, max));
        (given - *x).abs()
    });
    distances.fold(0.0, f64::max)
}
