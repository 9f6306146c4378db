//! Import and export: glTF 2.0, FBX and OBJ models, images, heightmaps, level text, and files of types.
//!
//! A model is untrusted input. Reading one gives either a request that a server's validation
//! accepts, or an error that names the place and the cause.

mod definitions;
mod export;
mod extras;
mod file;
mod find;
mod format;
mod heightmap;
mod images;
mod json;
mod level;
mod lookup;
mod material;
mod mesh;
mod names;
mod output;
mod quantization;
mod reimport;
mod report;
mod save;
mod scene;
mod specular_glossiness;
mod texture;
mod translate;
mod types;
mod vector;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::Environment;
use jarvig_protocol::{Asset, AssetContent, AssetUuid, BlobHash, Command, EntityUuid};

pub use export::*;
pub use extras::Destination;
pub use file::TEXTURE_FOLDERS;
pub use find::{
    MODEL_EXTENSIONS, find_images, find_models, find_unsupported_models, has_extension,
    has_image_extension,
};
pub use heightmap::*;
pub use images::{
    ImageSet, ImageUpdate, is_deep_grey, is_from_images, is_named_height, is_texture_source,
    read_images,
};
pub use level::{parse_level, read_level, read_level_blob, write_level};
pub use quantization::Unit;
pub use reimport::{
    Edits, FrameChange, Imports, ModelUpdate, OldMesh, PrefabUpdate, PreviousImport, ReimportMode,
};
pub use report::ImportError;
pub use save::{CancelCheck, Fetch};
pub use translate::{LengthUnit, ObjSpace, UpAxis};
pub use types::{TypesFile, parse_fgd, parse_types, read_types, write_types};

use file::{Budget, Document, ModelKind, Resolver};
use material::Materials;
use output::{MatchHint, Output};
use quantization::KeptUnits;
use scene::Scene;

/// What an import adds to a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The model's assets, and its nodes as entities.
    Scene,
    /// Its assets alone.
    Library,
}

/// A model, ready to send: first its blobs, then its commands as one request.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The entity that holds all the others. `None` for [`Placement::Library`].
    pub root: Option<EntityUuid>,
    /// The sky of the world that the file was exported from, if it is one of ours.
    pub environment: Option<Environment>,
    /// Makes the types and layers that the world lacks of those that an export has. They come first.
    pub definitions: Vec<Command>,
    /// Creates textures, materials and meshes, in that order, then entities, parents first.
    pub commands: Vec<Command>,
    /// The encoded meshes and textures that the commands name, each once.
    pub blobs: Vec<(BlobHash, Vec<u8>)>,
    /// What was left out or mended. Text from the file is already escaped for a terminal.
    pub warnings: Vec<String>,
    hints: HashMap<AssetUuid, MatchHint>,
    /// What the file itself calls each mesh and material, which may be nothing.
    given_names: HashMap<AssetUuid, String>,
    /// The `extras` of the meshes that have any, as JSON.
    mesh_extras: HashMap<AssetUuid, String>,
    /// For the entities whose nodes our own export wrote, the uuids that those had there.
    exported_as: HashMap<EntityUuid, EntityUuid>,
    /// The blobs that are large enough to identify the model, even once they are taken out of
    /// `blobs`.
    distinctive: HashSet<BlobHash>,
    /// The unit and the axis that it was read with, as words, if it is an OBJ file.
    obj_space: String,
    /// The further folders that it was read with.
    roots: Vec<PathBuf>,
}

/// Reads a glTF, FBX or OBJ file, and the side files that it names in its folder, that folder's
/// parent and the folders `roots`.
pub fn read_model(
    path: &Path,
    placement: Placement,
    roots: &[PathBuf],
) -> Result<Model, ImportError> {
    let world = Arc::new(Destination::new(&[]));
    read_model_for(&world, path, placement, roots, ObjSpace::default())
}

/// Likewise, with the custom components whose types a world has, and the unit and the up axis that
/// it has if it is an OBJ file.
pub fn read_model_for(
    world: &Arc<Destination>,
    path: &Path,
    placement: Placement,
    roots: &[PathBuf],
    space: ObjSpace,
) -> Result<Model, ImportError> {
    read(world, path, placement, roots, &KeptUnits::default(), space)
}

fn read_model_in_units(
    world: &Arc<Destination>,
    path: &Path,
    placement: Placement,
    roots: &[PathBuf],
    units: &KeptUnits,
) -> Result<Model, ImportError> {
    // Only glTF has quantized meshes.
    read(world, path, placement, roots, units, ObjSpace::default())
}

fn read(
    world: &Arc<Destination>,
    path: &Path,
    placement: Placement,
    roots: &[PathBuf],
    units: &KeptUnits,
    mut space: ObjSpace,
) -> Result<Model, ImportError> {
    let budget = Budget::default();
    let (kind, mut bytes) = file::read_model_file(path, &budget)?;
    let mut output = Output::new(path, world.clone());
    if matches!(kind, ModelKind::Obj) {
        let earlier = (world.obj_spaces).get(&(names::file_name(path), reimport::of_folder(path)));
        space = space.or(ObjSpace::from_words(earlier.map_or("", String::as_str)));
        output.model.obj_space = space.to_words();
    }
    let (resolver, warnings) = (Resolver::new(path, roots, &budget)?, &mut output.warnings);
    let document = match kind {
        ModelKind::Gltf => Document::open(&bytes, resolver, &budget, warnings)?,
        _ => translate::open(
            (kind, &std::mem::take(&mut bytes)),
            space,
            resolver,
            &budget,
            warnings,
        )?,
    };

    let scene = Scene::read(&document.json, &mut output.warnings)?;
    let mut materials = Materials::import(&document, &mut output)?;
    let meshes = mesh::import(&document, &scene, units, &mut materials, &mut output)?;
    if placement == Placement::Scene {
        output.model.root = Some(scene.place(&document, &meshes, &mut output)?);
    }
    output.model.environment = scene::environment(&document.json, &mut output.warnings);
    document.resolver.warn(&mut output.warnings);
    output.model.roots = roots.to_vec();
    Ok(output.finish())
}

/// The hash of a mesh's or texture's bytes.
pub fn blob_of(asset: &Asset) -> Option<BlobHash> {
    match asset.content {
        AssetContent::Mesh { blob, .. } | AssetContent::Texture { blob, .. } => Some(blob),
        _ => None,
    }
}
