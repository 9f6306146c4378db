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
            floor.import(&entry?.path(), store)?;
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
            black_box(timed(&mut self.decode, || image::load_from_memory(image))?);
            self.keep(image, store)?;
        }
        for primitive in list("meshes").map(|mesh| &mesh["primitives"][0]) {
            let [positions, normals, uvs] =
                ["POSITION", "NORMAL", "TEXCOORD_0"].map(|name| &primitive["attributes"][name]);
            let parts = [positions, normals, uvs, &primitive["indices"]];
            let parts = parts.map(|it| view(&root["accessors"][number(it)]));
            let mut blob = timed(&mut self.decode, || parts.concat());
            if list("images").next().is_some() {
                let mut mesh = Mesh {
                    tangents: vec![[0; 16]; parts[0].len() / 12],
                    parts,
                };
                let generate = || bevy_mikktspace::generate_tangents(&mut mesh);
                timed(&mut self.tangents, generate).map_err(|it| anyhow!("{it:?}"))?;
                blob.extend(mesh.tangents.as_flattened());
            }
            self.keep(&blob, store)?;
        }
        Ok(timed(&mut self.write, || File::open(store)?.sync_all())?)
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
