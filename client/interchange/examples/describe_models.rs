//! Imports models, applies each to a server's world, and prints a line of JSON about it.
//!
//! Usage: `describe_models UNIT UP FILE…`, where the first two are for OBJ files.

#[path = "../tests/import/inspect.rs"]
mod inspect;

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use jarvig_interchange::{Imports, Model, ObjSpace, Placement, read_model_for};
use jarvig_protocol::blob::TextureData;
use jarvig_protocol::components::{Described, Material, Transform};
use jarvig_protocol::{AssetContent, BlobHash, Command};
use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [unit, up, files @ ..] = &arguments[..] else {
        return Err("usage: describe_models UNIT UP FILE…".into());
    };
    let space = ObjSpace {
        unit: Some(unit.parse()?),
        up: Some(up.parse()?),
    };
    let world = Imports::new(Vec::new(), std::iter::empty());
    for file in files {
        let model = read_model_for(
            world.destination(),
            Path::new(file),
            Placement::Scene,
            &[],
            space,
        );
        let line = (model.map_err(Into::into)).and_then(|model| describe(&model));
        println!(
            "{}",
            line.unwrap_or_else(|error| json!({"error": error.to_string()}))
        );
    }
    Ok(())
}

fn describe(model: &Model) -> Result<Value, Box<dyn Error>> {
    let totals = inspect::inspect(model)?;
    let blobs: HashMap<_, _> = model
        .blobs
        .iter()
        .map(|(hash, bytes)| (hash, bytes))
        .collect();
    let (mut paths, mut pictures) = (HashMap::new(), HashMap::new());
    let (mut nodes, mut materials) = (Vec::new(), Vec::new());
    for command in &model.commands {
        match command {
            Command::CreateAsset(asset) => match &asset.content {
                AssetContent::Texture { blob, .. } => {
                    let texture = TextureData::decode(blobs[blob])?;
                    pictures.insert(asset.uuid, BlobHash::of(texture.bytes).to_string());
                }
                AssetContent::Material(fields) => {
                    let material = Material::from_known_fields(fields);
                    let textures = material
                        .textures()
                        .map(|slot| Some(&pictures[&slot?.texture]));
                    let [r, g, b, a] = material.base_color;
                    let factors = [r, g, b, a, material.metallic, material.roughness];
                    materials.push(json!({"textures": textures, "factors": factors}));
                }
                _ => {}
            },
            Command::CreateEntity {
                uuid,
                name,
                parent,
                components,
            } => {
                let path =
                    (paths.get(parent)).map_or(String::new(), |above| format!("{above}/{name}"));
                let pose = inspect::component::<Transform>(components).unwrap_or_default();
                nodes.push(json!({"path": path, "pose": pose.to_affine().to_cols_array()}));
                paths.insert(uuid, path);
            }
            _ => {}
        }
    }
    Ok(json!({
        "bounds": totals.bounds.map(|corners| corners.map(|it| it.to_array()).concat()),
        "triangles": totals.triangles,
        "nodes": nodes,
        "materials": materials,
        "warnings": model.warnings,
    }))
}
