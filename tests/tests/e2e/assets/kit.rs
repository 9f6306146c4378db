//! Kits of named pieces, as GLB files.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

/// A mesh with one triangle of this height for each of its materials, which go by name.
pub type Piece<'a> = (&'a str, f32, &'a [&'a str]);

/// Every material has this roughness.
pub fn kit(pieces: &[Piece<'_>], roughness: f64) -> (Value, Vec<u8>) {
    let (mut bin, mut accessors, mut meshes, mut nodes) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut materials = Vec::new();
    for (index, &(name, height, used)) in pieces.iter().enumerate() {
        accessors.push(json!({"bufferView": 0, "byteOffset": bin.len(), "componentType": 5126, "count": 3, "type": "VEC3"}));
        let corners = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, height, 0.0];
        bin.extend(corners.into_iter().flat_map(f32::to_le_bytes));
        let primitives = used.iter().map(|&name| {
            if !materials.contains(&name) {
                materials.push(name);
            }
            json!({"attributes": {"POSITION": index}, "material": materials.iter().position(|it| *it == name)})
        });
        meshes.push(json!({"name": name, "primitives": primitives.collect::<Value>()}));
        nodes.push(json!({"name": name, "mesh": index, "translation": [index, 0, 0]}));
    }
    let material =
        |name| json!({"name": name, "pbrMetallicRoughness": {"roughnessFactor": roughness}});
    let json = json!({
        "asset": {"version": "2.0"},
        "nodes": nodes,
        "meshes": meshes,
        "materials": materials.into_iter().map(material).collect::<Value>(),
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": bin.len()}],
        "buffers": [{"byteLength": bin.len()}],
    });
    (json, bin)
}

/// Writes a GLB at `name` under `folder`, and gives its path.
pub fn write(folder: &Path, name: &str, (json, bin): (Value, Vec<u8>)) -> String {
    let mut json = json.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let start = [
        *b"glTF",
        word(2),
        word(28 + json.len() + bin.len()),
        word(json.len()),
        *b"JSON",
    ];
    let path = folder.join(name);
    fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
    fs::write(
        &path,
        [
            start.as_flattened(),
            &json,
            &word(bin.len()),
            b"BIN\0",
            &bin,
        ]
        .concat(),
    )
    .expect("a file");
    path.to_str().expect("UTF-8").to_owned()
}

/// The JSON of a GLB.
pub fn read(path: &Path) -> Value {
    let bytes = fs::read(path).expect("a file");
    let length = u32::from_le_bytes(bytes[12..16].try_into().expect("four bytes")) as usize;
    serde_json::from_slice(&bytes[20..20 + length]).expect("JSON")
}
