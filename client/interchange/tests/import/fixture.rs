//! Builds small models in a temporary folder, and picks apart what they import as.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use image::{ImageFormat, RgbImage};
use jarvig_interchange::{ImportError, Model, Placement, read_model};
use jarvig_protocol::blob::{MeshData, Primitive, TextureData};
use jarvig_protocol::components::{Described, Material, TextureSlot};
use jarvig_protocol::{Asset, AssetContent, AssetKind, BlobHash, Command, EntityUuid, Sampler};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::inspect::{Totals, component, inspect};

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const F32: u32 = 5126;

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

pub struct Gltf {
    pub json: Value,
    pub bin: Vec<u8>,
    pub folder: TempDir,
}

impl Gltf {
    pub fn empty() -> Self {
        Self {
            json: json!({"asset": {"version": "2.0"}}),
            bin: Vec::new(),
            folder: TempDir::new().expect("a temporary folder"),
        }
    }

    /// One node, whose mesh has one primitive with no attributes yet.
    pub fn bare_mesh() -> Self {
        let mut gltf = Self::empty();
        gltf.json["nodes"] = json!([{"mesh": 0}]);
        gltf.json["meshes"] = json!([{"primitives": [{"attributes": {}}]}]);
        gltf
    }

    pub fn triangle() -> Self {
        let mut gltf = Self::bare_mesh();
        gltf.attribute("POSITION", &TRIANGLE);
        gltf
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Appends to a top-level list, and returns the index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        let index = items.len();
        items.push(item);
        self.json[list] = items.into();
        index
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bin.len(), "byteLength": bytes.len()});
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.bin.len()}]);
        self.push("bufferViews", view)
    }

    pub fn accessor(&mut self, bytes: &[u8], component: u32, kind: &str, count: usize) -> usize {
        let view = self.view(bytes);
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component, "type": kind, "count": count}),
        )
    }

    pub fn attribute<const N: usize>(&mut self, name: &str, values: &[[f32; N]]) {
        let bytes = float_bytes(values.as_flattened());
        let accessor = self.accessor(&bytes, F32, &format!("VEC{N}"), values.len());
        self.primitive()["attributes"][name] = accessor.into();
    }

    pub fn indices(&mut self, indices: &[u16]) {
        let bytes: Vec<u8> = indices.iter().flat_map(|i| i.to_le_bytes()).collect();
        let accessor = self.accessor(&bytes, U16, "SCALAR", indices.len());
        self.primitive()["indices"] = accessor.into();
    }

    /// Adds a texture whose image is embedded, and returns its index.
    pub fn texture(&mut self, image: &[u8]) -> usize {
        let view = self.view(image);
        let source = self.push("images", json!({"bufferView": view}));
        self.push("textures", json!({"source": source}))
    }

    pub fn material(&mut self, material: Value) {
        let index = self.push("materials", material);
        self.primitive()["material"] = index.into();
    }

    pub fn require(&mut self, extension: &str) {
        self.push("extensionsUsed", extension.into());
        self.push("extensionsRequired", extension.into());
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let total = word(28 + json.len() + self.bin.len());
        let header = [*b"glTF", word(2), total, word(json.len()), *b"JSON"];
        let bin_header = [word(self.bin.len()), *b"BIN\0"];
        [
            header.as_flattened(),
            &json,
            bin_header.as_flattened(),
            &self.bin,
        ]
        .concat()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        fs::write(&path, bytes).expect("a file");
        path
    }

    /// Imports `bytes` as a file of this name. What imports must also be valid.
    pub fn read(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<Imported, ImportError> {
        let model = read_model(&self.write(name, bytes), Placement::Scene, &[])?;
        let totals = inspect(&model).expect("a model that a server accepts");
        Ok(Imported { model, totals })
    }

    #[track_caller]
    pub fn import(&self) -> Imported {
        self.read("model.glb", self.glb()).expect("an import")
    }

    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert_refused(self.read("model.glb", self.glb()), cause);
    }
}

#[track_caller]
pub fn assert_refused(result: Result<Imported, ImportError>, cause: &str) {
    let message = result.err().expect("a refusal").to_string();
    assert!(message.contains(cause), "{message:?} lacks {cause:?}");
}

#[track_caller]
pub fn assert_near<T: Into<f64> + Copy, const N: usize>(found: [T; N], expected: [f64; N]) {
    let found = found.map(Into::into);
    let is_near = (found.iter().zip(expected)).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(is_near, "{found:?} is not {expected:?}");
}

pub fn float_bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|x| x.to_le_bytes()).collect()
}

pub fn picture(format: ImageFormat, width: u32, height: u32) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = RgbImage::from_fn(width, height, |x, y| [x as u8, y as u8, 7].into());
    image.write_to(&mut bytes, format).expect("an image");
    bytes.into_inner()
}

pub struct Imported {
    pub model: Model,
    pub totals: Totals,
}

pub struct Entity<'a> {
    pub uuid: Option<EntityUuid>,
    pub name: &'a str,
    pub parent: Option<EntityUuid>,
    components: &'a [jarvig_protocol::ComponentData],
}

impl Entity<'_> {
    #[track_caller]
    pub fn get<T: Described>(&self) -> T {
        component(self.components).expect("the component")
    }
}

impl Imported {
    pub fn entities(&self) -> Vec<Entity<'_>> {
        let entities = self
            .model
            .commands
            .iter()
            .filter_map(|command| match command {
                Command::CreateEntity {
                    uuid,
                    name,
                    parent,
                    components,
                } => Some(Entity {
                    uuid: *uuid,
                    name,
                    parent: *parent,
                    components,
                }),
                _ => None,
            });
        entities.collect()
    }

    pub fn names(&self) -> Vec<&str> {
        self.entities().iter().map(|entity| entity.name).collect()
    }

    pub fn assets(&self) -> impl Iterator<Item = &Asset> {
        self.model
            .commands
            .iter()
            .filter_map(|command| match command {
                Command::CreateAsset(asset) => Some(&**asset),
                _ => None,
            })
    }

    pub fn count(&self, kind: AssetKind) -> usize {
        self.assets().filter(|a| a.content.kind() == kind).count()
    }

    /// The first primitive of the first mesh.
    pub fn primitive(&self) -> Primitive {
        let mesh = self.assets().find_map(|asset| match asset.content {
            AssetContent::Mesh { blob, .. } => MeshData::decode(self.blob(blob)).ok(),
            _ => None,
        });
        mesh.expect("a mesh").primitives.remove(0)
    }

    /// The first material.
    pub fn material(&self) -> Material {
        let material = self.assets().find_map(|asset| match &asset.content {
            AssetContent::Material(fields) => Material::from_fields(fields),
            _ => None,
        });
        material.expect("a material")
    }

    pub fn texture(&self, slot: &TextureSlot) -> (TextureData<'_>, Sampler) {
        let uuid = slot.as_ref().expect("a texture in the slot").texture;
        let texture = self.assets().find_map(|asset| match asset.content {
            AssetContent::Texture { blob, sampler } if asset.uuid == uuid => {
                Some((TextureData::decode(self.blob(blob)).ok()?, sampler))
            }
            _ => None,
        });
        texture.expect("the texture")
    }

    #[track_caller]
    pub fn assert_warns(&self, cause: &str) {
        let warnings = &self.model.warnings;
        let is_there = warnings.iter().any(|warning| warning.contains(cause));
        assert!(is_there, "{warnings:?} lacks {cause:?}");
    }

    #[track_caller]
    pub fn assert_bounds(&self, least: [f64; 3], greatest: [f64; 3]) {
        let bounds = self.totals.bounds.expect("some triangles");
        assert_near(bounds[0].to_array(), least);
        assert_near(bounds[1].to_array(), greatest);
    }

    fn blob(&self, hash: BlobHash) -> &[u8] {
        let found = self.model.blobs.iter().find(|(known, _)| *known == hash);
        &found.expect("the blob").1
    }
}
