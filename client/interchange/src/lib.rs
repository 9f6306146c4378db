//! Reads glTF 2.0 models into the commands and blobs that add them to a world.
//!
//! A model is untrusted input. Reading one gives either a request that a server's validation
//! accepts, or an error that names the place and the cause.

mod file;
mod find;
mod material;
mod mesh;
mod output;
mod report;
mod scene;
mod texture;

use std::path::Path;

use jarvig_protocol::{BlobHash, Command, EntityUuid};

pub use find::find_models;
pub use report::ImportError;

use file::{Budget, Document};
use material::Materials;
use output::Output;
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
#[derive(Clone, Debug)]
pub struct Model {
    /// The entity that holds all the others. `None` for [`Placement::Library`].
    pub root: Option<EntityUuid>,
    /// Creates textures, materials and meshes, in that order, then entities, parents first.
    pub commands: Vec<Command>,
    /// The encoded meshes and textures that the commands name, each once.
    pub blobs: Vec<(BlobHash, Vec<u8>)>,
    /// What was left out or mended. Text from the file is already escaped for a terminal.
    pub warnings: Vec<String>,
}

/// Reads a `.gltf` or `.glb` file, and the files that it refers to.
pub fn read_model(path: &Path, placement: Placement) -> Result<Model, ImportError> {
    let budget = Budget::default();
    let bytes = file::read_model_file(path, &budget)?;
    let mut output = Output::new(path);
    let document = Document::open(path, &bytes, &budget, &mut output.warnings)?;

    let scene = Scene::read(&document.json, &mut output.warnings)?;
    let mut materials = Materials::import(&document, &mut output)?;
    let meshes = mesh::import(&document, &scene, &mut materials, &mut output)?;
    let root = match placement {
        Placement::Scene => Some(scene.place(&document.json, &meshes, &mut output)?),
        Placement::Library => None,
    };
    Ok(output.finish(root))
}
