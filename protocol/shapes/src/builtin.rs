//! The assets that every world has: four meshes, 1 m across and centred, their material, the
//! metric grid of blocks, and materials for ground and buildings.

mod patterns;
mod surfaces;

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use glam::Vec3;
use jarvig_schema::blob::{ImageEncoding, MeshData, Primitive, TextureData};
use jarvig_schema::components::{Described, Material};
use jarvig_schema::{Asset, AssetContent, AssetUuid, BlobHash, Sampler, TextureBinding};

pub use jarvig_schema::builtin::*;

use crate::mesh::vertex;

/// A built-in mesh. A server offers its blob like any other.
#[derive(Debug)]
pub struct BuiltinMesh {
    /// Its uuid.
    pub uuid: AssetUuid,
    /// The address of `blob`.
    pub hash: BlobHash,
    /// Its encoded [`MeshData`], of one primitive.
    pub blob: Vec<u8>,
}

/// The four meshes.
pub fn meshes() -> &'static [BuiltinMesh] {
    static MESHES: LazyLock<[BuiltinMesh; 4]> = LazyLock::new(|| {
        let shapes = [
            (CUBE, cube()),
            (SPHERE, sphere()),
            (CYLINDER, cylinder()),
            (PLANE, plane()),
        ];
        shapes.map(|(uuid, primitive)| {
            let primitives = vec![primitive];
            let blob = MeshData { primitives }.encode();
            let hash = BlobHash::of(&blob);
            BuiltinMesh { uuid, hash, blob }
        })
    });
    &*MESHES
}

/// The bytes of the built-in mesh or texture with this address.
pub fn blob(hash: BlobHash) -> Option<&'static [u8]> {
    let meshes = meshes().iter().map(|mesh| (mesh.hash, &mesh.blob));
    let mut blobs = meshes.chain([(GRID_BLOB.0, &GRID_BLOB.1)]);
    let found = blobs.find(|blob| blob.0 == hash).map(|blob| &blob.1[..]);
    found.or_else(|| surfaces::blob(hash))
}

/// Every built-in asset, each after those that it names.
pub fn assets() -> impl Iterator<Item = Asset> {
    let texture = AssetContent::Texture {
        blob: GRID_BLOB.0,
        sampler: Sampler::default(),
    };
    let grid = grid_material([0.6, 0.6, 0.6]).to_fields();
    let surfaces = [
        (GRID_TEXTURE, texture),
        (MATERIAL, AssetContent::Material(Vec::new())),
        (GRID, AssetContent::Material(grid)),
    ];
    let meshes = meshes().iter().map(|mesh| {
        let (blob, materials) = (mesh.hash, vec![MATERIAL]);
        (mesh.uuid, AssetContent::Mesh { blob, materials })
    });
    let all = surfaces.into_iter().chain(meshes).chain(surfaces::assets());
    all.map(|(uuid, content)| Asset {
        uuid,
        name: uuid.to_string(),
        folder: String::new(),
        source: None,
        content,
    })
}

/// The metric grid in a linear colour.
pub fn grid_material([red, green, blue]: [f64; 3]) -> Material {
    Material {
        base_color: [red, green, blue, 1.0],
        roughness: 0.85,
        base_color_texture: Some(Box::new(TextureBinding::new(GRID_TEXTURE))),
        ..Material::default()
    }
}

static GRID_BLOB: LazyLock<(BlobHash, Vec<u8>)> = LazyLock::new(|| {
    const SIDE: u32 = 256;
    let shade = |texel: u32| match ((texel + 2) % SIDE, (texel + 1) % (SIDE / 4)) {
        (..4, _) => 180,
        (_, ..2) => 232,
        _ => 255,
    };
    let pixels = (0..SIDE * SIDE).flat_map(|i| {
        let grey = shade(i % SIDE).min(shade(i / SIDE));
        [grey, grey, grey, 255]
    });
    let texture = TextureData {
        width: SIDE,
        height: SIDE,
        encoding: ImageEncoding::Rgba8,
        bytes: &pixels.collect::<Vec<u8>>(),
    };
    let blob = texture.encode();
    (BlobHash::of(&blob), blob)
});

const SEGMENTS: u32 = 48;

/// Adds a grid of quads. `surface` maps u (rightward) and v (downward), as seen from outside, to
/// a position, a normal and the direction in which u grows.
fn patch(mesh: &mut Primitive, [across, down]: [u32; 2], surface: impl Fn(f32, f32) -> [Vec3; 3]) {
    let first = mesh.positions.len() as u32;
    for row in 0..=down {
        for column in 0..=across {
            let (u, v) = (column as f32 / across as f32, row as f32 / down as f32);
            let [position, normal, tangent] = surface(u, v);
            vertex(mesh, position, normal, tangent, [u, v]);
        }
    }
    for row in 0..down {
        for column in 0..across {
            let top = first + row * (across + 1) + column;
            let bottom = top + across + 1;
            for triangle in [[top, bottom, bottom + 1], [top, bottom + 1, top + 1]] {
                let [a, b, c] = triangle.map(|i| Vec3::from(mesh.positions[i as usize]));
                // At a pole, one triangle of each quad has no area.
                if (b - a).cross(c - a).length() > 1e-7 {
                    mesh.indices.extend(triangle);
                }
            }
        }
    }
}

fn square(mesh: &mut Primitive, normal: Vec3, right: Vec3, distance: f32) {
    let down = right.cross(normal);
    patch(mesh, [1, 1], |u, v| {
        let position = normal * distance + right * (u - 0.5) + down * (v - 0.5);
        [position, normal, right]
    });
}

/// The outward and the rightward direction, a fraction `u` of the way round the Y axis.
fn around(u: f32) -> (Vec3, Vec3) {
    let (sin, cos) = (u.fract() * TAU).sin_cos();
    (Vec3::new(sin, 0.0, cos), Vec3::new(cos, 0.0, -sin))
}

fn plane() -> Primitive {
    let mut mesh = Primitive::default();
    square(&mut mesh, Vec3::Y, Vec3::X, 0.0);
    mesh
}

fn cube() -> Primitive {
    let mut mesh = Primitive::default();
    for side in [Vec3::Z, Vec3::X, Vec3::NEG_Z, Vec3::NEG_X] {
        square(&mut mesh, side, Vec3::Y.cross(side), 0.5);
    }
    for end in [Vec3::Y, Vec3::NEG_Y] {
        square(&mut mesh, end, Vec3::X, 0.5);
    }
    mesh
}

fn sphere() -> Primitive {
    let mut mesh = Primitive::default();
    patch(&mut mesh, [SEGMENTS, SEGMENTS / 2], |u, v| {
        let ((outward, right), (sin, cos)) = (around(u), (v * PI).sin_cos());
        let normal = outward * sin + Vec3::Y * cos;
        [normal * 0.5, normal, right]
    });
    mesh
}

fn cylinder() -> Primitive {
    let mut mesh = Primitive::default();
    patch(&mut mesh, [SEGMENTS, 1], |u, v| {
        let (outward, right) = around(u);
        [outward * 0.5 + Vec3::Y * (0.5 - v), outward, right]
    });
    for end in [Vec3::Y, Vec3::NEG_Y] {
        let first = mesh.positions.len();
        patch(&mut mesh, [SEGMENTS, 1], |u, v| {
            let radius = if end.y > 0.0 { v } else { 1.0 - v };
            [(around(u).0 * radius + end) * 0.5, end, Vec3::X]
        });
        // A cap takes its texture flat, like a face of the cube.
        for (uv, [x, _, z]) in mesh.uv0.iter_mut().zip(&mesh.positions).skip(first) {
            *uv = [x + 0.5, z * end.y + 0.5];
        }
    }
    mesh
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_meshes_are_a_metre_across_centred_and_face_outward() {
        for mesh in meshes() {
            let primitive = MeshData::decode(&mesh.blob).unwrap().primitives.remove(0);
            let point = |i: u32| Vec3::from(primitive.positions[i as usize]);
            let points = || primitive.indices.iter().map(|&i| point(i));
            let half = Vec3::new(0.5, if mesh.uuid == PLANE { 0.0 } else { 0.5 }, 0.5);
            assert!(points().reduce(Vec3::max).unwrap().abs_diff_eq(half, 1e-6));
            assert!(points().reduce(Vec3::min).unwrap().abs_diff_eq(-half, 1e-6));
            for &[a, b, c] in primitive.indices.as_chunks().0 {
                let facing = (point(b) - point(a)).cross(point(c) - point(a)).normalize();
                let normal = Vec3::from(primitive.normals[a as usize]);
                assert!(facing.dot(normal) > 0.95, "{}", mesh.uuid);
                assert!(normal.dot(point(a)) >= 0.0, "{}", mesh.uuid);
            }
        }
        assert_eq!(plane().normals, [[0.0, 1.0, 0.0]; 4]);
    }
}
