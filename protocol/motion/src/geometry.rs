//! Collision geometry: every collider, and each block, visible mesh and terrain that has none, as
//! triangles.
//!
//! A mesh's triangles are held once, in its own frame. Only those near a pawn are ever put in the
//! world, so any scale, mirror or shear is exact, and a million instances need no collider each.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DAffine3, DVec3, Vec3};
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::block::UnitShape;
use jarvig_protocol::collider::SizedShape;
use jarvig_protocol::components::{Collider, ColliderShape, Described};
use jarvig_protocol::cut::Carving;
use jarvig_protocol::snapshot::{Geometry, RenderSceneSnapshot};
use jarvig_protocol::terrain::{Chunk, ChunkId, Heightfield};
use jarvig_protocol::{Aabb, BlobHash, ComponentList, EntityUuid, builtin, limits};
use rapier3d_f64::math::Vector;
use rapier3d_f64::parry::bounding_volume;
use rapier3d_f64::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d_f64::parry::transformation::try_convex_hull;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Mesh(BlobHash),
    Block(UnitShape),
    /// By its digest.
    Carved(u64),
    Chunk(EntityUuid, ChunkId),
}

/// Each shape and its world pose. It is quick to copy out of a snapshot, and does not borrow from
/// it.
#[derive(Default)]
pub struct CollisionLayout {
    /// Each with whether its convex hull stands in for it.
    sources: Vec<(Source, bool)>,
    /// Each with its place among the sources.
    placed: Vec<(DAffine3, usize)>,
    grounds: HashMap<EntityUuid, Arc<Heightfield>>,
    carvings: HashMap<u64, Arc<Carving>>,
}

impl CollisionLayout {
    pub fn of(snapshot: &RenderSceneSnapshot) -> Self {
        let (mut layout, mut places) = (Self::default(), HashMap::default());
        layout.placed.reserve(snapshot.instance_count());
        let mut add = |source, world| {
            let place = places.entry(source).or_insert_with(|| {
                layout.sources.push(source);
                layout.sources.len() - 1
            });
            layout.placed.push((world, *place));
        };
        for instance in snapshot.instances() {
            let record = instance.record;
            let collider = snapshot.data::<Collider>(record.frame);
            let Some(is_convex) = collider.map_or(Some(false), |it| is_hull_of_mesh(&it)) else {
                continue;
            };
            let source = match snapshot.geometry(record) {
                Some(Geometry::Unit(unit)) => Source::Block(unit),
                Some(Geometry::Carved(carving)) => {
                    layout.carvings.insert(carving.digest(), carving.clone());
                    Source::Carved(carving.digest())
                }
                Some(Geometry::Chunk(chunk)) => Source::Chunk(record.entity, chunk.id()),
                Some(Geometry::Mesh(id)) if let Some(mesh) = snapshot.mesh(id) => {
                    Source::Mesh(mesh.blob)
                }
                _ => continue,
            };
            add((source, is_convex), instance.world);
        }
        for (blob, is_convex, world) in hidden_solids(snapshot) {
            add((Source::Mesh(blob), is_convex), world);
        }
        for (blob, world) in sized_solids(snapshot) {
            add((Source::Mesh(blob), false), world);
        }
        let grounds = snapshot.terrains();
        (layout.grounds)
            .extend(grounds.map(|terrain| (terrain.entity, Arc::new(terrain.ground.clone()))));
        layout
    }
}

/// Whether a collider is the convex hull of its entity's mesh, or that mesh itself. `None` if the
/// mesh stops nobody.
fn is_hull_of_mesh(collider: &Collider) -> Option<bool> {
    use ColliderShape as Shape;
    match collider.shape {
        Shape::Mesh | Shape::Convex => {
            (!collider.trigger).then_some(collider.shape == Shape::Convex)
        }
        _ => None,
    }
}

/// The meshes that are not visible and that a collider makes solid, each with whether by its hull.
fn hidden_solids(
    snapshot: &RenderSceneSnapshot,
) -> impl Iterator<Item = (BlobHash, bool, DAffine3)> {
    snapshot.hidden_meshes().filter_map(|hidden| {
        let is_convex = is_hull_of_mesh(&snapshot.data(hidden.frame)?)?;
        let blob = snapshot.mesh(hidden.mesh)?.blob;
        Some((blob, is_convex, *snapshot.world_pose(hidden.frame)?))
    })
}

/// The built-in meshes that make up the solid boxes, spheres and capsules, with their world poses.
fn sized_solids(snapshot: &RenderSceneSnapshot) -> impl Iterator<Item = (BlobHash, DAffine3)> {
    let data = snapshot.components(ComponentList::Data);
    let solids = data.filter_map(|record| {
        let fields = (record.data.type_id == Collider::TYPE).then_some(&record.data.fields)?;
        let collider = Collider::from_known_fields(fields);
        let shape = SizedShape::of(&collider).filter(|_| !collider.trigger)?;
        Some((shape, *snapshot.world_pose(record.frame)?))
    });
    solids.flat_map(|(shape, world)| {
        shape.parts().into_iter().filter_map(move |(uuid, local)| {
            let mesh = builtin::meshes().iter().find(|mesh| mesh.uuid == uuid)?;
            Some((mesh.hash, world * local))
        })
    })
}

/// The triangles of the convex hull of some points. `None` if they span no surface.
pub fn convex_hull(points: &[[f32; 3]]) -> Option<Vec<[DVec3; 3]>> {
    Some(Triangles::hull_of(points)?.iter().collect())
}

enum Shape {
    Mesh(Triangles, Bvh),
    /// Its triangles are made when a pawn comes near.
    Chunk(Arc<Heightfield>, ChunkId),
}

#[derive(Default)]
struct Triangles {
    points: Vec<[f32; 3]>,
    corners: Vec<[u32; 3]>,
}

impl Triangles {
    fn of(primitives: impl IntoIterator<Item = Primitive>) -> Self {
        let mut all = Self::default();
        for part in primitives {
            let (first, own) = (all.points.len() as u32, part.indices.as_chunks::<3>().0);
            (all.corners).extend(own.iter().map(|corners| corners.map(|index| first + index)));
            all.points.extend(part.positions);
        }
        all
    }

    fn hull_of(points: &[[f32; 3]]) -> Option<Self> {
        let wide = points
            .iter()
            .map(|point| Vector::from(point.map(f64::from)));
        let (points, corners) = try_convex_hull(&wide.collect::<Vec<_>>()).ok()?;
        let narrow = |point: &Vector| point.to_array().map(|value| value as f32);
        let points = points.iter().map(narrow).collect();
        (!corners.is_empty()).then_some(Self { points, corners })
    }

    fn get(&self, index: usize) -> [DVec3; 3] {
        self.corners[index].map(|point| Vec3::from(self.points[point as usize]).as_dvec3())
    }

    fn iter(&self) -> impl Iterator<Item = [DVec3; 3]> {
        (0..self.corners.len()).map(|index| self.get(index))
    }
}

impl Shape {
    fn of_mesh(mesh: MeshData, is_convex: bool) -> Option<(Self, Aabb)> {
        let own = Triangles::of(mesh.primitives);
        let hull = is_convex.then(|| Triangles::hull_of(&own.points));
        let triangles = hull.flatten().unwrap_or(own);
        let bounds = triangles.iter().map(around).reduce(Aabb::union)?;
        let tree = tree(triangles.iter().map(around).enumerate());
        Some((Self::Mesh(triangles, tree), bounds))
    }

    /// Those that may meet a box, always in the same order.
    fn triangles_near(&self, bounds: Aabb) -> Vec<[DVec3; 3]> {
        match self {
            Self::Mesh(all, tree) => search(tree, bounds).map(|index| all.get(index)).collect(),
            Self::Chunk(ground, id) => {
                let all = Triangles::of(Chunk::new(ground, *id).map(|chunk| chunk.mesh()));
                let is_near = |corners: &[DVec3; 3]| around(*corners).meets(&bounds);
                all.iter().filter(is_near).collect()
            }
        }
    }
}

pub(crate) struct CollisionGeometry {
    shapes: Vec<Option<(Shape, Aabb)>>,
    placed: Vec<(DAffine3, usize)>,
    tree: Bvh,
    /// The height of the lowest point, if there is anything at all.
    pub bottom: Option<f64>,
}

impl CollisionGeometry {
    /// A mesh whose bytes cannot be fetched or decoded has no collision.
    pub fn build(
        layout: CollisionLayout,
        mut fetch: impl FnMut(BlobHash) -> Option<Arc<[u8]>>,
    ) -> Self {
        let shape = |&(source, is_convex): &(Source, bool)| match source {
            Source::Block(unit) => Shape::of_mesh(unit.mesh(), is_convex),
            Source::Carved(digest) => {
                Shape::of_mesh(layout.carvings.get(&digest)?.mesh().clone(), is_convex)
            }
            Source::Mesh(blob) => {
                let bytes = builtin::blob(blob).map(Arc::from).or_else(|| fetch(blob))?;
                Shape::of_mesh(MeshData::decode(&bytes).ok()?, is_convex)
            }
            Source::Chunk(entity, id) => {
                let ground = layout.grounds.get(&entity)?;
                let bounds = Chunk::new(ground, id)?.bounds();
                Some((Shape::Chunk(ground.clone(), id), bounds))
            }
        };
        let shapes: Vec<_> = layout.sources.iter().map(shape).collect();
        let reach = DVec3::splat(4.0 * limits::POSITION);
        let is_in_reach = |corner: DVec3| corner.abs().cmple(reach).all();
        let boxes = (layout.placed.iter().enumerate()).filter_map(|(index, (world, shape))| {
            let bounds = shapes[*shape].as_ref()?.1.under(world);
            (is_in_reach(bounds.min) && is_in_reach(bounds.max)).then_some((index, bounds))
        });
        Self {
            bottom: boxes.clone().map(|placed| placed.1.min.y).reduce(f64::min),
            tree: tree(boxes),
            placed: layout.placed,
            shapes,
        }
    }

    /// The triangles that may meet a box about `origin`, relative to that, and always in the same
    /// order. So they are as fine 1e9 m out as at the world's own origin.
    pub fn triangles_near(&self, origin: DVec3, bounds: Aabb) -> impl Iterator<Item = [DVec3; 3]> {
        let placed = search(&self.tree, bounds.shifted(origin));
        let near = placed.filter_map(move |index| {
            let (mut world, shape) = self.placed[index];
            world.translation -= origin;
            let local = bounds.under(&world.inverse());
            let (shape, _) = (self.shapes[shape].as_ref()).filter(|_| local.size().is_finite())?;
            let triangles = shape.triangles_near(local).into_iter();
            Some(triangles.map(move |corners| corners.map(|at| world.transform_point3(at))))
        });
        let has_area = |[a, b, c]: &[DVec3; 3]| (*b - *a).cross(*c - *a).length_squared() > 1e-20;
        (near.flatten()).filter(move |corners| around(*corners).meets(&bounds) && has_area(corners))
    }
}

fn around([a, b, c]: [DVec3; 3]) -> Aabb {
    let (min, max) = (a.min(b).min(c), a.max(b).max(c));
    Aabb { min, max }
}

/// rapier's vectors are those of another version of glam.
pub(crate) fn vector(ours: DVec3) -> Vector {
    ours.to_array().into()
}

fn aabb(bounds: Aabb) -> bounding_volume::Aabb {
    bounding_volume::Aabb::new(vector(bounds.min), vector(bounds.max))
}

fn tree(boxes: impl Iterator<Item = (usize, Aabb)>) -> Bvh {
    let leaves = boxes.map(|(index, bounds)| (index, aabb(bounds)));
    Bvh::from_iter(BvhBuildStrategy::Binned, leaves)
}

fn search(tree: &Bvh, bounds: Aabb) -> impl Iterator<Item = usize> + use<> {
    let mut found: Vec<_> = tree.intersect_aabb(&aabb(bounds)).collect();
    found.sort_unstable();
    found.into_iter().map(|index| index as usize)
}
