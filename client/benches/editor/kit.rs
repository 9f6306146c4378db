//! Kits of 200 MB, as folders of GLB or FBX files.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use glam::Vec3;
use image::{ImageFormat, RgbImage};
use serde_json::{Value, json};

use crate::fbx_text::{array, ascii, binary, layer, links, object, properties};

const BYTES: usize = 200_000_000;
/// The vertices along each side of a mesh, which has about 7,000 triangles.
const GRID: u32 = 60;
const TEXTURE_SIDE: u32 = 768;

#[derive(Clone, Copy)]
pub struct Kit {
    pub name: &'static str,
    pub meshes_per_file: usize,
    /// Whether each file has a colour and a normal texture. No mesh has tangents.
    pub is_textured: bool,
    /// Binary FBX, of quads with attributes at each corner, and with textures in files beside it.
    pub is_fbx: bool,
}

impl Kit {
    /// Returns how many models it made.
    pub fn write(self, folder: &Path) -> Result<usize> {
        let (mut random, mut files, mut bytes) = (Rng::with_seed(1), 0, 0);
        while bytes < BYTES {
            let parts = match self.is_fbx {
                true => self.fbx(files, &mut random)?,
                false => vec![("glb", self.model(files, &mut random)?)],
            };
            for (ending, part) in parts {
                fs::write(folder.join(format!("piece-{files:04}.{ending}")), &part)?;
                bytes += part.len();
            }
            files += 1;
        }
        Ok(files)
    }

    /// The model and its textures, each with how its name ends.
    fn fbx(self, number: usize, random: &mut Rng) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let mut objects = object(1, "Material::Stone", "");
        let (mut connections, mut files) = (String::new(), Vec::new());
        let maps = [
            (2, "color.png", "DiffuseColor"),
            (3, "normal.png", "NormalMap"),
        ];
        for (id, ending, slot) in maps.into_iter().filter(|_| self.is_textured) {
            let path = format!("RelativeFilename: \"piece-{number:04}.{ending}\"\n");
            objects += &object(id, "Texture::", &path);
            connections += &format!("C: \"OP\", {id}, 1, \"{slot}\"\n");
            files.push((ending, picture(random)?));
        }
        for index in 0..self.meshes_per_file as u32 {
            let (node, mesh) = (10 + 2 * index, 11 + 2 * index);
            let pose = properties(&format!("Lcl Translation|Vector|{index},0,{number}"));
            objects += &object(node, &format!("Model::Piece {number}.{index}|Mesh"), &pose);
            objects += &object(mesh, "Geometry::|Mesh", &fbx_hills(random));
            connections += &links(&[(node, 0), (mesh, node), (1, node)]);
        }
        let text = ascii("UnitScaleFactor|double|100", &objects, &connections);
        files.push(("fbx", binary(&text, None)));
        Ok(files)
    }

    fn model(self, number: usize, random: &mut Rng) -> Result<Vec<u8>> {
        let (mut buffer, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
        let mut view = |bytes: Vec<u8>| {
            views.push(json!({"buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len()}));
            buffer.extend(bytes);
            buffer.resize(buffer.len().next_multiple_of(4), 0);
            views.len() - 1
        };
        let (mut meshes, mut nodes) = (Vec::new(), Vec::new());
        for index in 0..self.meshes_per_file {
            let first = accessors.len();
            for (bytes, kind, width, component) in hills(random) {
                let count = bytes.len() / 4 / width;
                accessors.push(json!({
                    "bufferView": view(bytes), "count": count, "type": kind, "componentType": component,
                }));
            }
            let attributes =
                json!({"POSITION": first, "NORMAL": first + 1, "TEXCOORD_0": first + 2});
            let primitive = json!({"attributes": attributes, "indices": first + 3, "material": 0});
            let name = format!("Piece {number}.{index}");
            meshes.push(json!({"name": name, "primitives": [primitive]}));
            nodes.push(json!({"name": name, "mesh": index, "translation": [index, 0, number]}));
        }
        let mut root = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": (0..nodes.len()).collect::<Value>()}],
            "nodes": nodes, "meshes": meshes, "accessors": accessors, "materials": [{}],
        });
        if self.is_textured {
            let images = [picture(random)?, picture(random)?];
            root["images"] = (images.map(|it| json!({"bufferView": view(it)}))).into();
            root["textures"] = json!([{"source": 0}, {"source": 1}]);
            root["materials"] = json!([{
                "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}},
                "normalTexture": {"index": 1},
            }]);
        }
        root["bufferViews"] = views.into();
        root["buffers"] = json!([{"byteLength": buffer.len()}]);

        let mut text = root.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let total = word(28 + text.len() + buffer.len());
        let start = [*b"glTF", word(2), total, word(text.len()), *b"JSON"];
        let middle = [word(buffer.len()), *b"BIN\0"];
        Ok([start.as_flattened(), &text, middle.as_flattened(), &buffer].concat())
    }
}

/// A wavy square's positions, normals, texture coordinates and indices: the bytes of each, its
/// type, the numbers in an element, and the type of those.
fn hills(random: &mut Rng) -> [(Vec<u8>, &'static str, usize, u32); 4] {
    let (across, along) = (random.f32() * 20.0, random.f32() * 20.0);
    let [mut positions, mut normals, mut uvs, mut indices] = [(); 4].map(|()| Vec::new());
    for vertex in 0..GRID * GRID {
        let [u, v] = [vertex % GRID, vertex / GRID].map(|it| it as f32 / GRID as f32);
        let (height, slope) = (u * across + v * along).sin_cos();
        let normal = Vec3::new(-slope * across, 20.0, -slope * along).normalize();
        positions.extend([u, height / 20.0, v].map(f32::to_le_bytes).as_flattened());
        normals.extend(normal.to_array().map(f32::to_le_bytes).as_flattened());
        uvs.extend([u, v].map(f32::to_le_bytes).as_flattened());
        if vertex % GRID < GRID - 1 && vertex / GRID < GRID - 1 {
            let corners = [0, GRID, 1, 1, GRID, GRID + 1];
            indices.extend(corners.map(|it| (vertex + it).to_le_bytes()).as_flattened());
        }
    }
    [
        (positions, "VEC3", 3, 5126),
        (normals, "VEC3", 3, 5126),
        (uvs, "VEC2", 2, 5126),
        (indices, "SCALAR", 1, 5125),
    ]
}

/// The same square, as the body of an FBX geometry.
fn fbx_hills(random: &mut Rng) -> String {
    let [positions, normals, uvs, indices] = hills(random).map(|part| part.0);
    let cells = indices.as_chunks::<4>().0.as_chunks::<6>().0.iter();
    let corners = cells.flat_map(|cell| [0, 1, 5, 2].map(|it| i32::from_le_bytes(cell[it])));
    let corners: Vec<_> = corners.collect();
    let text = |bytes: &[u8]| {
        let numbers = bytes
            .as_chunks()
            .0
            .iter()
            .map(|it| f32::from_le_bytes(*it).to_string());
        numbers.collect::<Vec<_>>().join(",")
    };
    let by_corner = |bytes: &[u8], size: usize| {
        let values = corners
            .iter()
            .map(|&it| text(&bytes[it as usize * size..][..size]));
        values.collect::<Vec<_>>().join(",")
    };
    // The complement of an index ends a face.
    let faces = corners
        .chunks(4)
        .map(|it| format!("{},{},{},{}", it[0], it[1], it[2], !it[3]));
    [
        array("Vertices", &text(&positions)),
        array("PolygonVertexIndex", &faces.collect::<Vec<_>>().join(",")),
        layer(
            "Normal",
            "ByPolygonVertex",
            &array("Normals", &by_corner(&normals, 12)),
        ),
        layer("UV", "ByPolygonVertex", &array("UV", &by_corner(&uvs, 8))),
    ]
    .concat()
}

/// A PNG as grainy as a photograph.
fn picture(random: &mut Rng) -> Result<Vec<u8>> {
    let pixel = |x: u32, y: u32| {
        [x / 8, y / 8, 200]
            .map(|it| it as u8 + random.u8(..24))
            .into()
    };
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_fn(TEXTURE_SIDE, TEXTURE_SIDE, pixel).write_to(&mut bytes, ImageFormat::Png)?;
    Ok(bytes.into_inner())
}
