//! The least that an import of a [kit](crate::kit) must do, on one thread, with no check, no
//! network and no world.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use bevy_mikktspace::{Geometry, TangentSpace};
use jarvig_protocol::BlobHash;
use serde_json::Value;

/// The time of each stage.
#[derive(Clone, Copy, Default)]
pub struct Floor {
    pub parse: Duration,
    pub decode: Duration,
    pub tangents: Duration,
    pub hash: Duration,
    pub write: Duration,
}

impl Floor {
    pub fn measure(kit: &Path, store: &Path) -> Result<Self> {
        let mut floor = Self::default();
        for entry in fs::read_dir(kit)? {
            let file = entry?.path();
            match file.extension().and_then(|it| it.to_str()) {
                Some("glb") => floor.import(&file, store)?,
                Some("fbx") => floor.import_fbx(&file, store)?,
                _ => {
                    let image = timed(&mut floor.parse, || fs::read(&file))?;
                    floor.import_image(&image, store)?;
                }
            }
        }
        Ok(floor)
    }

    pub fn total(&self) -> Duration {
        self.parse + self.decode + self.tangents + self.hash + self.write
    }

    fn import(&mut self, file: &Path, store: &Path) -> Result<()> {
        let bytes = timed(&mut self.parse, || fs::read(file))?;
        let end = 20 + u32::from_le_bytes(bytes[12..16].try_into()?) as usize;
        let root: Value = timed(&mut self.parse, || serde_json::from_slice(&bytes[20..end]))?;
        let number = |it: &Value| it.as_u64().expect("a kit's own number") as usize;
        let view = |owner: &Value| {
            let view = &root["bufferViews"][number(&owner["bufferView"])];
            &bytes[end + 8 + number(&view["byteOffset"])..][..number(&view["byteLength"])]
        };
        let list = |name| root[name].as_array().into_iter().flatten();

        for image in list("images").map(view) {
            self.import_image(image, store)?;
        }
        for primitive in list("meshes").map(|mesh| &mesh["primitives"][0]) {
            let [positions, normals, uvs] =
                ["POSITION", "NORMAL", "TEXCOORD_0"].map(|name| &primitive["attributes"][name]);
            let parts = [positions, normals, uvs, &primitive["indices"]];
            let parts = parts.map(|it| view(&root["accessors"][number(it)]));
            self.import_mesh(parts, list("images").next().is_some(), store)?;
        }
        Ok(timed(&mut self.write, || File::open(store)?.sync_all())?)
    }

    /// The kit's attributes are equal at all corners of a point, so there is nothing to weld.
    fn import_fbx(&mut self, file: &Path, store: &Path) -> Result<()> {
        let bytes = timed(&mut self.parse, || fs::read(file))?;
        let parse = || ufbx::load_memory(&bytes, ufbx::LoadOpts::default()).map_err(Box::new);
        let scene = timed(&mut self.parse, parse).map_err(|it| anyhow!("{it:?}"))?;
        for mesh in &scene.meshes {
            let parts = timed(&mut self.decode, || {
                let [mut positions, mut normals, mut uvs, mut indices] =
                    [(); 4].map(|()| Vec::new());
                let narrow = |it: f64| (it as f32).to_le_bytes();
                for corner in mesh.vertex_first_index.iter().map(|&it| it as usize) {
                    let (point, normal) =
                        (mesh.vertex_position[corner], mesh.vertex_normal[corner]);
                    let uv = mesh.vertex_uv[corner];
                    positions.extend([point.x, point.y, point.z].map(narrow).as_flattened());
                    normals.extend([normal.x, normal.y, normal.z].map(narrow).as_flattened());
                    uvs.extend([uv.x, 1.0 - uv.y].map(narrow).as_flattened());
                }
                for &face in &mesh.faces {
                    let mut corners = [0; 6];
                    mesh.triangulate_face(&mut corners, face);
                    let points = corners.map(|it| mesh.vertex_indices[it as usize].to_le_bytes());
                    indices.extend(points.as_flattened());
                }
                [positions, normals, uvs, indices]
            });
            let parts = parts.each_ref().map(Vec::as_slice);
            self.import_mesh(parts, !scene.textures.is_empty(), store)?;
        }
        Ok(timed(&mut self.write, || File::open(store)?.sync_all())?)
    }

    fn import_image(&mut self, image: &[u8], store: &Path) -> Result<()> {
        black_box(timed(&mut self.decode, || image::load_from_memory(image))?);
        self.keep(image, store)
    }

    fn import_mesh(&mut self, parts: [&[u8]; 4], needs_tangents: bool, store: &Path) -> Result<()> {
        let mut blob = timed(&mut self.decode, || parts.concat());
        if needs_tangents {
            let mut mesh = Mesh {
                tangents: vec![[0; 16]; parts[0].len() / 12],
                parts,
            };
            let generate = || bevy_mikktspace::generate_tangents(&mut mesh);
            timed(&mut self.tangents, generate).map_err(|it| anyhow!("{it:?}"))?;
            blob.extend(mesh.tangents.as_flattened());
        }
        self.keep(&blob, store)
    }

    fn keep(&mut self, blob: &[u8], store: &Path) -> Result<()> {
        let hash = timed(&mut self.hash, || BlobHash::of(blob));
        Ok(timed(&mut self.write, || {
            let mut file = File::create(store.join(hash.to_string()))?;
            file.write_all(blob)?;
            file.sync_data()
        })?)
    }
}

fn timed<T>(sum: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *sum += start.elapsed();
    result
}

struct Mesh<'a> {
    /// Positions, normals, texture coordinates and indices.
    parts: [&'a [u8]; 4],
    tangents: Vec<[u8; 16]>,
}

impl Mesh<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        u32::from_le_bytes(self.parts[3].as_chunks().0[face * 3 + corner]) as usize
    }

    fn read<const N: usize>(&self, part: usize, face: usize, corner: usize) -> [f32; N] {
        let (numbers, first) = (
            self.parts[part].as_chunks().0,
            self.vertex(face, corner) * N,
        );
        std::array::from_fn(|it| f32::from_le_bytes(numbers[first + it]))
    }
}

impl Geometry for Mesh<'_> {
    fn num_faces(&self) -> usize {
        self.parts[3].len() / 12
    }

    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.read(0, face, corner)
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.read(1, face, corner)
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.read(2, face, corner)
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let (vertex, tangent) = (
            self.vertex(face, corner),
            space.map(|it| it.tangent_encoded()),
        );
        let bytes = tangent.unwrap_or_default().map(f32::to_le_bytes);
        self.tangents[vertex].copy_from_slice(bytes.as_flattened());
    }
}
