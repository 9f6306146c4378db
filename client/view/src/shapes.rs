//! The triangles of meshes, blocks and terrains, for framing them and for finding their surfaces.

use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec3, Vec3};
use jarvig_platform::{Worker, lock};
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::block::UnitShape;
use jarvig_protocol::cut::Carving;
use jarvig_protocol::terrain::Chunk;
use jarvig_protocol::{Aabb, BlobHash, builtin};
use jarvig_render::{BlobSource, BlobState};

use super::ray::Ray;

/// Triangles that follow each other lie together, so a ray skips them by the batch.
const BATCH: usize = 256;
/// How many chunks and carvings are remembered. Each stroke and each cut makes new ones.
const EDITED: usize = 256;

/// Where a ray meets a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub distance: f64,
    pub point: DVec3,
    /// On the side that the ray came from.
    pub normal: DVec3,
}

#[derive(Debug)]
pub struct Shape {
    pub bounds: Aabb,
    points: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    batches: Vec<Aabb>,
}

fn wide(point: &[f32; 3]) -> DVec3 {
    Vec3::from(*point).into()
}

impl Shape {
    fn new(primitives: Vec<Primitive>) -> Option<Arc<Self>> {
        let (mut points, mut triangles) = (Vec::new(), Vec::<[u32; 3]>::new());
        for part in primitives {
            let (first, own) = (points.len() as u32, part.indices.as_chunks::<3>().0);
            triangles.extend(
                own.iter()
                    .map(|triangle| triangle.map(|index| first + index)),
            );
            points.extend(part.positions);
        }
        let bounds = Aabb::around(points.iter().map(wide))?;
        let batches = triangles.chunks(BATCH).map(|batch| {
            let corners = batch.as_flattened().iter();
            Aabb::around(corners.map(|index| wide(&points[*index as usize]))).unwrap_or(bounds)
        });
        Some(Arc::new(Self {
            bounds,
            batches: batches.collect(),
            points,
            triangles,
        }))
    }

    pub fn points(&self) -> &[[f32; 3]] {
        &self.points
    }

    pub fn triangles(&self) -> impl ExactSizeIterator<Item = [DVec3; 3]> {
        (self.triangles.iter())
            .map(|corners| corners.map(|index| wide(&self.points[index as usize])))
    }

    /// The height of its lowest point, when it stands at `world`.
    pub fn lowest(&self, world: &DAffine3) -> f64 {
        let up = world.matrix3.row(1);
        let heights = self.points.iter().map(|point| up.dot(wide(point)));
        heights.fold(f64::INFINITY, f64::min) + world.translation.y
    }

    /// The nearest hit on either side of a triangle, when it stands at `world`.
    pub fn cast(&self, world: &DAffine3, ray: &Ray) -> Option<Hit> {
        let inverse = world.matrix3.inverse();
        let local = Ray {
            origin: inverse * (ray.origin - world.translation),
            direction: inverse * ray.direction,
        };
        let batches = self.triangles.chunks(BATCH).zip(&self.batches);
        let near = batches.filter(|(_, bounds)| local.meets_box(bounds));
        let hits = near.flat_map(|(batch, _)| batch).filter_map(|triangle| {
            pierce(
                triangle.map(|index| wide(&self.points[index as usize])),
                &local,
            )
        });
        let (distance, normal) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let normal = (inverse.transpose() * normal).try_normalize()?;
        Some(Hit {
            distance,
            point: ray.at(distance),
            normal: normal * -normal.dot(ray.direction).signum(),
        })
    }
}

/// The distance to a triangle, and its normal.
fn pierce([a, b, c]: [DVec3; 3], ray: &Ray) -> Option<(f64, DVec3)> {
    // A ray through an edge must hit at least one of its two triangles.
    const SEAM: f64 = 1e-9;
    let (ab, ac, reach) = (b - a, c - a, ray.origin - a);
    let (normal, swept) = (ab.cross(ac), reach.cross(ray.direction));
    let facing = -normal.dot(ray.direction);
    let (u, v) = (ac.dot(swept) / facing, -ab.dot(swept) / facing);
    let distance = reach.dot(normal) / facing;
    let is_inside = u >= -SEAM && v >= -SEAM && u + v <= 1.0 + SEAM;
    (is_inside && distance >= 0.0 && distance.is_finite()).then_some((distance, normal))
}

#[derive(Default)]
struct Known {
    /// `None` for a blob that is being read, or is no mesh.
    meshes: HashMap<BlobHash, Option<Arc<Shape>>>,
    blocks: HashMap<UnitShape, Option<Arc<Shape>>>,
    /// Chunks and carvings, by their digests.
    edited: HashMap<u64, Option<Arc<Shape>>>,
    unread: HashSet<BlobHash>,
    version: u64,
}

/// The shapes of the meshes that have been fetched. They are read on another thread as their
/// bytes pass on the way to the renderer, so nothing is fetched twice.
pub struct Shapes {
    known: Arc<Mutex<Known>>,
    blobs: Worker<(BlobHash, Arc<[u8]>)>,
}

/// A texture fails at its first bytes. A broken mesh is the renderer's to report.
fn read(bytes: &[u8]) -> Option<Arc<Shape>> {
    Shape::new(MeshData::decode(bytes).ok()?.primitives)
}

impl Shapes {
    /// `wake` is called when a blob has been read.
    pub fn new(wake: impl Fn() + Send + 'static) -> Self {
        let built_in = builtin::meshes().iter();
        let known = Arc::new(Mutex::new(Known {
            meshes: built_in.map(|mesh| (mesh.hash, read(&mesh.blob))).collect(),
            ..Known::default()
        }));
        let shared = known.clone();
        let work = move |(hash, bytes): (BlobHash, Arc<[u8]>)| {
            let shape = read(&bytes);
            let mut known = lock(&shared);
            known.version += u64::from(shape.is_some());
            known.meshes.insert(hash, shape);
            known.unread.remove(&hash);
            drop(known);
            wake();
        };
        let blobs = Worker::new("mesh shapes", work);
        Self { known, blobs }
    }

    pub fn mesh(&self, blob: BlobHash) -> Option<Arc<Shape>> {
        lock(&self.known).meshes.get(&blob)?.clone()
    }

    pub fn block(&self, unit: UnitShape) -> Option<Arc<Shape>> {
        let mut known = lock(&self.known);
        let make = || Shape::new(unit.mesh().primitives);
        known.blocks.entry(unit).or_insert_with(make).clone()
    }

    pub fn carving(&self, carving: &Carving) -> Option<Arc<Shape>> {
        self.by_digest(carving.digest(), || carving.mesh().primitives.clone())
    }

    pub fn chunk(&self, chunk: Chunk<'_>) -> Option<Arc<Shape>> {
        self.by_digest(chunk.digest(), || vec![chunk.mesh()])
    }

    fn by_digest(&self, digest: u64, mesh: impl FnOnce() -> Vec<Primitive>) -> Option<Arc<Shape>> {
        let mut known = lock(&self.known);
        if known.edited.len() > EDITED {
            known.edited.clear();
        }
        known
            .edited
            .entry(digest)
            .or_insert_with(|| Shape::new(mesh()))
            .clone()
    }

    /// Rises with each mesh that becomes known.
    pub fn version(&self) -> u64 {
        lock(&self.known).version
    }

    /// Whether a blob that has passed is still being read.
    pub fn is_reading(&self) -> bool {
        !lock(&self.known).unread.is_empty()
    }

    /// Asks for a mesh that nothing draws yet. Says whether it is still on its way, in which case
    /// ask again after the next wake.
    pub fn fetch(&self, blob: BlobHash, source: &dyn BlobSource) -> bool {
        let known = lock(&self.known);
        if known.meshes.contains_key(&blob) {
            return known.unread.contains(&blob);
        }
        drop(known);
        !matches!(self.watching(source).poll(blob), BlobState::Failed(_))
    }

    /// `source`, with every mesh that it hands over read.
    pub fn watching<'a>(&'a self, source: &'a dyn BlobSource) -> impl BlobSource + 'a {
        Watched(self, source)
    }
}

struct Watched<'a>(&'a Shapes, &'a dyn BlobSource);

impl BlobSource for Watched<'_> {
    fn poll(&self, hash: BlobHash) -> BlobState {
        let state = self.1.poll(hash);
        if let BlobState::Ready(bytes) = &state {
            let known = &mut *lock(&self.0.known);
            known.meshes.entry(hash).or_insert_with(|| {
                // Without the thread, a mesh is framed as a point and has no surface.
                if self.0.blobs.send((hash, bytes.clone())).is_ok() {
                    known.unread.insert(hash);
                }
                None
            });
        }
        state
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use jarvig_protocol::block::BlockForm;
    use jarvig_protocol::components::BlockShape;

    use super::*;

    fn ramp() -> BlockForm {
        BlockForm::new(BlockShape::Ramp, [2.0, 1.0, 4.0])
    }

    struct Only(Vec<u8>);

    impl BlobSource for Only {
        fn poll(&self, _: BlobHash) -> BlobState {
            BlobState::Ready(self.0.as_slice().into())
        }
    }

    #[test]
    fn a_mesh_is_read_on_its_way_to_the_renderer() {
        let (wake, woken) = mpsc::channel();
        let shapes = Shapes::new(move || wake.send(()).unwrap());
        let mesh = jarvig_protocol::block::baked(&ramp(), &DAffine3::IDENTITY).encode();
        for blob in [b"no mesh".to_vec(), mesh.clone()] {
            let (hash, source) = (BlobHash::of(&blob), Only(blob));
            assert!(shapes.fetch(hash, &source));
            woken.recv_timeout(Duration::from_secs(60)).unwrap();
            assert!(!shapes.fetch(hash, &source));
        }
        let shape = shapes.mesh(BlobHash::of(&mesh)).unwrap();
        assert_eq!(shape.bounds.max, DVec3::new(1.0, 0.5, 2.0));
        assert_eq!(shapes.version(), 1);
    }

    #[test]
    fn a_ray_finds_a_far_ramps_slope_and_not_its_box() {
        let shape = Shapes::new(|| {}).block(UnitShape::of(&ramp())).unwrap();
        let at = DVec3::new(1e9, 0.5, 0.0);
        let world = DAffine3::from_translation(at) * DAffine3::from_scale(ramp().size.into());
        let cast = |x, z| shape.cast(&world, &Ray::down_from(at + DVec3::new(x, 9.0, z)));
        let hit = cast(0.0, 1.0).unwrap();
        assert!((hit.point.y - 0.25).abs() < 1e-9);
        assert!((hit.normal).abs_diff_eq(DVec3::new(0.0, 4.0, 1.0).normalize(), 1e-9));
        assert_eq!(cast(1.1, 0.0), None);
        assert_eq!(shape.lowest(&world), 0.0);
    }
}
