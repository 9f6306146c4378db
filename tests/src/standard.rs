//! The standard world: entities with random uuids, random poses and short names, in groups of a
//! hundred under the first of each. One in a hundred is a light, up to a thousand, and the others
//! share 64 meshes of 512 triangles.
//!
//! The groups fill a square around the origin, so a world is as dense at any size: a thousand
//! entities are 160 m across, and a million 4 km.

use std::f64::consts::{PI, TAU};

use anyhow::Result;
use fastrand::Rng;
use glam::{DQuat, Vec3};
use jarvig_link::Link;
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::components::{Described, MeshRenderer, PointLight, Transform};
use jarvig_protocol::{Asset, AssetContent, AssetUuid, BlobHash, Command, EntityUuid, builtin};

/// The entities in a group, with its parent.
pub const GROUP: usize = 100;
/// The side of the square that a group stands on, in metres.
pub const PLOT: f64 = 40.0;
const MESHES: usize = 64;
const LIGHTS: usize = 1000;
const ENTITIES_PER_REQUEST: usize = 10_000;

/// The standard world at one size, the same each time.
pub struct StandardWorld {
    /// Each entity's uuid. An entity's place in this list is its *index*.
    pub entities: Vec<EntityUuid>,
    /// The meshes' bytes.
    pub blobs: Vec<Vec<u8>>,
    meshes: Vec<AssetUuid>,
}

impl StandardWorld {
    /// A world with this many entities, besides World Settings.
    pub fn new(entities: usize) -> Self {
        let mut random = Rng::with_seed(u64::MAX);
        Self {
            blobs: (0..MESHES).map(|_| boulder(&mut random)).collect(),
            meshes: (0..MESHES)
                .map(|_| AssetUuid::from_random_bits(random.u128(..)))
                .collect(),
            entities: (0..entities)
                .map(|_| EntityUuid::from_random_bits(random.u128(..)))
                .collect(),
        }
    }

    /// Adds it to the world that `link` is connected to.
    pub fn fill(&self, link: &mut Link) -> Result<()> {
        let blobs = (self.blobs.iter()).map(|bytes| (BlobHash::of(bytes), bytes.clone()));
        link.blobs().upload(blobs.collect(), |_| {})?;
        for commands in self.requests() {
            link.execute("Fill with the standard world", &commands)??;
            while link.poll().is_some() {}
        }
        Ok(())
    }

    /// The requests that fill an empty world, once its blobs are stored.
    pub fn requests(&self) -> impl Iterator<Item = Vec<Command>> {
        let assets = self.meshes.iter().zip(&self.blobs).enumerate();
        let assets = assets.map(|(number, (&uuid, bytes))| {
            let content = AssetContent::Mesh {
                blob: BlobHash::of(bytes),
                materials: vec![builtin::MATERIAL],
            };
            Command::CreateAsset(Box::new(Asset {
                uuid,
                name: format!("Boulder {number}"),
                folder: String::new(),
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

    /// The side of the square that the world covers, in metres.
    pub fn side(&self) -> f64 {
        self.plots_across() as f64 * PLOT
    }

    fn plots_across(&self) -> usize {
        (self.entities.len().div_ceil(GROUP) as f64).sqrt().ceil() as usize
    }

    /// An entity's local pose. A parent stands upright near the middle of its plot, and its
    /// children lie any way up around it.
    pub fn pose(&self, index: usize) -> Transform {
        let mut random = Rng::with_seed(index as u64);
        if !is_parent(index) {
            return Transform {
                rotation: any_way_up(&mut random).to_array(),
                ..Transform::at(position(&mut random))
            };
        }
        let (group, across) = (index / GROUP, self.plots_across());
        let [x, z] = [group % across, group / across]
            .map(|plot| (plot as f64 + 0.4 + random.f64() * 0.2) * PLOT - self.side() / 2.0);
        Transform {
            rotation: DQuat::from_rotation_y(random.f64() * TAU).to_array(),
            ..Transform::at([x, random.f64(), z])
        }
    }

    /// Which of `blobs` an entity draws. A light draws none.
    pub fn mesh(&self, index: usize) -> Option<usize> {
        let is_light = index % (self.entities.len() / LIGHTS).max(100) == 1;
        (!is_light).then_some(index % MESHES)
    }

    /// The command that makes one entity.
    pub fn create(&self, index: usize) -> Command {
        let payload = match self.mesh(index) {
            None => PointLight::default().to_data(),
            Some(mesh) => MeshRenderer {
                mesh: self.meshes[mesh],
                ..MeshRenderer::default()
            }
            .to_data(),
        };
        Command::CreateEntity {
            uuid: Some(self.entities[index]),
            // Of one length, so that names weigh the same in a world of any size.
            name: format!("Prop {index:06}"),
            parent: (!is_parent(index)).then(|| self.entities[parent_of(index)]),
            components: vec![self.pose(index).to_data(), payload],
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

/// Whether an entity is the first of its group.
pub fn is_parent(index: usize) -> bool {
    index.is_multiple_of(GROUP)
}

/// The first entity of an entity's group.
pub fn parent_of(index: usize) -> usize {
    index - index % GROUP
}

/// A place within a plot, up to 3 m above its ground.
pub fn position(random: &mut Rng) -> [f64; 3] {
    let [x, y, z] = [(); 3].map(|()| random.f64());
    [(x - 0.5) * PLOT, y * 3.0, (z - 0.5) * PLOT]
}

/// The command that sets an entity's local position.
pub fn move_to(target: EntityUuid, position: [f64; 3]) -> Command {
    let (component, field) = (Transform::TYPE, Transform::POSITION);
    Command::SetProperty {
        target,
        component,
        field,
        value: position.into(),
    }
}

/// A rotation drawn evenly from all there are.
fn any_way_up(random: &mut Rng) -> DQuat {
    let share = random.f64();
    let [(x, y), (z, w)] = [share, 1.0 - share].map(|share| {
        let (sin, cos) = (random.f64() * TAU).sin_cos();
        (sin * share.sqrt(), cos * share.sqrt())
    });
    DQuat::from_xyzw(x, y, z, w)
}

/// A mesh blob: a closed, lumpy shape 1 to 3 m across, of 16 rings of 16 vertices between two poles.
fn boulder(random: &mut Rng) -> Vec<u8> {
    const RINGS: u32 = 16;
    const AROUND: u32 = 16;
    let mut vector = || Vec3::new(random.f32(), random.f32(), random.f32());
    let radii = vector() + 0.5;
    let waves = [(); 4].map(|()| (vector() - 0.5) * 8.0);
    let lump = |way: Vec3| 1.0 + waves.iter().map(|w| w.dot(way).sin()).sum::<f32>() * 0.07;

    let rings = (0..RINGS * AROUND).map(|vertex| {
        let down = f64::from(vertex / AROUND + 1) / f64::from(RINGS + 1) * PI;
        let round = f64::from(vertex % AROUND) / f64::from(AROUND) * TAU;
        Vec3::from(
            [
                down.sin() * round.sin(),
                down.cos(),
                down.sin() * round.cos(),
            ]
            .map(|x| x as f32),
        )
    });
    let ways = rings.chain([Vec3::Y, Vec3::NEG_Y]);
    let positions: Vec<Vec3> = ways.map(|way| way * radii * lump(way)).collect();

    let (top, bottom) = (RINGS * AROUND, RINGS * AROUND + 1);
    let at = |ring: u32, step: u32| ring * AROUND + step % AROUND;
    let mut triangles = Vec::new();
    for step in 0..AROUND {
        triangles.push([top, at(0, step), at(0, step + 1)]);
        for ring in 0..RINGS - 1 {
            triangles.push([at(ring, step), at(ring + 1, step), at(ring + 1, step + 1)]);
            triangles.push([at(ring, step), at(ring + 1, step + 1), at(ring, step + 1)]);
        }
        triangles.push([at(RINGS - 1, step), bottom, at(RINGS - 1, step + 1)]);
    }

    let mut normals = vec![Vec3::ZERO; positions.len()];
    for triangle in &triangles {
        let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
        for &vertex in triangle {
            normals[vertex as usize] += (b - a).cross(c - a);
        }
    }
    let primitive = Primitive {
        positions: positions.iter().map(Vec3::to_array).collect(),
        normals: normals.iter().map(|sum| sum.normalize().into()).collect(),
        indices: triangles.into_flattened(),
        ..Primitive::default()
    };
    MeshData {
        primitives: vec![primitive],
    }
    .encode()
}
