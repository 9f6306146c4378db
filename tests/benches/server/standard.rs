//! The standard world: entities with random uuids, random poses and short names, in groups of a
//! hundred under the first of each. One in a hundred is a light, up to a thousand, and the others
//! share 64 meshes of 512 triangles.

use std::f64::consts::PI;

use fastrand::Rng;
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::components::{Described, MeshRenderer, PointLight, Transform};
use jarvig_protocol::{Asset, AssetContent, AssetUuid, BlobHash, Command, EntityUuid, builtin};

pub const GROUP: usize = 100;
const MESHES: usize = 64;
const LIGHTS: usize = 1000;
const ENTITIES_PER_REQUEST: usize = 10_000;

pub struct StandardWorld {
    pub entities: Vec<EntityUuid>,
    pub blobs: Vec<Vec<u8>>,
    meshes: Vec<AssetUuid>,
}

impl StandardWorld {
    pub fn new(entities: usize) -> Self {
        let mut random = Rng::with_seed(0);
        Self {
            entities: (0..entities)
                .map(|_| EntityUuid::from_random_bits(random.u128(..)))
                .collect(),
            blobs: (0..MESHES).map(|_| rough_ground(&mut random)).collect(),
            meshes: (0..MESHES)
                .map(|_| AssetUuid::from_random_bits(random.u128(..)))
                .collect(),
        }
    }

    /// The requests that fill an empty world, once its blobs are stored.
    pub fn requests(&self) -> impl Iterator<Item = Vec<Command>> {
        let assets = self.meshes.iter().zip(&self.blobs).map(|(&uuid, bytes)| {
            let content = AssetContent::Mesh {
                blob: BlobHash::of(bytes),
                materials: vec![builtin::MATERIAL],
            };
            Command::CreateAsset(Box::new(Asset {
                uuid,
                name: "Ground".into(),
                source: None,
                content,
            }))
        });
        let count = self.entities.len();
        let entities = (0..count).step_by(ENTITIES_PER_REQUEST).map(move |first| {
            let indexes = first..count.min(first + ENTITIES_PER_REQUEST);
            indexes.map(|index| self.create(index)).collect()
        });
        std::iter::once(assets.collect()).chain(entities)
    }

    /// The command that makes one entity: the same each time.
    pub fn create(&self, index: usize) -> Command {
        let mut random = Rng::with_seed(index as u64);
        let (sin, cos) = (random.f64() * PI).sin_cos();
        let pose = Transform {
            rotation: [0.0, sin, 0.0, cos],
            ..Transform::at(position(&mut random))
        };
        let payload = if index % (self.entities.len() / LIGHTS).max(100) == 1 {
            PointLight::default().to_data()
        } else {
            MeshRenderer {
                mesh: self.meshes[index % MESHES],
                ..MeshRenderer::default()
            }
            .to_data()
        };
        Command::CreateEntity {
            uuid: Some(self.entities[index]),
            // Of one length, so that names weigh the same in a world of any size.
            name: format!("Prop {index:06}"),
            parent: (!is_parent(index)).then(|| self.entities[parent_of(index)]),
            components: vec![pose.to_data(), payload],
        }
    }

    /// The indexes of different entities that `suit`, from anywhere in the world.
    pub fn sample(&self, random: &mut Rng, count: usize, suit: fn(usize) -> bool) -> Vec<usize> {
        let mut seen = std::collections::HashSet::new();
        let draws = std::iter::repeat_with(|| random.usize(..self.entities.len()));
        draws
            .filter(|&index| suit(index) && seen.insert(index))
            .take(count)
            .collect()
    }
}

pub fn is_parent(index: usize) -> bool {
    index.is_multiple_of(GROUP)
}

/// The first entity of an entity's group.
pub fn parent_of(index: usize) -> usize {
    index - index % GROUP
}

pub fn position(random: &mut Rng) -> [f64; 3] {
    [(); 3].map(|()| random.f64() * 2000.0 - 1000.0)
}

pub fn move_to(target: EntityUuid, position: [f64; 3]) -> Command {
    let (component, field) = (Transform::TYPE, Transform::POSITION);
    Command::SetProperty {
        target,
        component,
        field,
        value: position.into(),
    }
}

/// A mesh blob: a grid of 16 by 16 quads at random heights.
fn rough_ground(random: &mut Rng) -> Vec<u8> {
    const SIDE: u32 = 17;
    let point = |i: u32| [(i % SIDE) as f32, random.f32(), (i / SIDE) as f32];
    let corners = (0..SIDE * (SIDE - 1)).filter(|i| i % SIDE != SIDE - 1);
    let quad = |i: u32| [i, i + SIDE, i + SIDE + 1, i, i + SIDE + 1, i + 1];
    let primitive = Primitive {
        positions: (0..SIDE * SIDE).map(point).collect(),
        normals: vec![[0.0, 1.0, 0.0]; (SIDE * SIDE) as usize],
        indices: corners.flat_map(quad).collect(),
        ..Primitive::default()
    };
    MeshData {
        primitives: vec![primitive],
    }
    .encode()
}
