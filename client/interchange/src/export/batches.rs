//! Merging what never moves into a few meshes, with a primitive for each material.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::io;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec3, Vec3};
use jarvig_protocol::blob::Primitive;
use jarvig_protocol::components::{
    AlphaMode, BlockForm, Collider, ColliderShape, Described, Extras, Layer, Material,
    MeshRenderer, Tags, Transform,
};
use jarvig_protocol::prefab::{INSTANCE, PART};
use jarvig_protocol::{AssetContent, AssetUuid, ComponentData, EntityDetails, layers};

use super::collision::{Shown, collider_of, intangible};
use super::glb::{self, Node};
use super::layout::Layout;
use super::meshes::{Drawing, Geometry};
use super::nodes::mark_shadowless;
use super::{CollisionFormat, Exporter, Finish, read};
use crate::reimport::mesh_extras;
use crate::report::quoted;
use crate::vector::axis_lengths;

/// The side of the cubes that each have their own meshes, in metres, so that f32 holds every vertex.
const CELL: f64 = 1024.0;
const MANY_HULLS: usize = 4000;

/// Which entities are merged, and which keep a node.
#[derive(Default)]
pub struct Plan {
    /// By entity. Both are empty if nothing is merged.
    merged: Vec<bool>,
    dropped: Vec<bool>,
    /// The triangles of what is merged.
    sources: HashMap<Geometry, Rc<[Primitive]>>,
}

impl Plan {
    pub fn is_merged(&self, entity: usize) -> bool {
        self.merged.get(entity) == Some(&true)
    }

    pub fn has_node(&self, entity: usize) -> bool {
        self.dropped.get(entity) != Some(&true)
    }
}

/// What the entities of one merged mesh have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Batch {
    layer: AssetUuid,
    cell: [i64; 3],
    is_intangible: bool,
    is_shadowless: bool,
}

impl Exporter<'_> {
    pub(super) fn plan_batches(
        &mut self,
        entities: &[&EntityDetails],
        layout: &Layout,
    ) -> io::Result<Plan> {
        let mut plan = Plan::default();
        if !self.options.merges_static {
            return Ok(plan);
        }
        let values = entities.iter().flat_map(|entity| &entity.components);
        let values = values.flat_map(|data| &data.fields);
        let named: HashSet<_> = values.flat_map(|(_, value)| value.entities()).collect();
        // A game may move or remove what has data or is referred to, and so all that is under it.
        let (mut is_live, mut bytes) = (Vec::with_capacity(entities.len()), 0);
        for (index, entity) in entities.iter().enumerate() {
            let inherited = layout.parent(index).is_some_and(|parent| is_live[parent]);
            let has_data = entity.components.iter().any(is_game_data);
            is_live.push(inherited || has_data || named.contains(&entity.uuid));
            let mut drawings = (entity.components.iter())
                .filter(|_| !is_live[index])
                .filter_map(|data| Drawing::of(data, layout, index));
            let source = match (drawings.next(), drawings.next(), collider_of(entity)) {
                (Some(only), None, None) => self.source(&only, &mut plan)?,
                (Some(only), None, Some(it)) if is_plain(&it) => self.source(&only, &mut plan)?,
                _ => None,
            };
            plan.merged
                .push(source.is_some() && layout.world(index).is_finite());
            bytes += source
                .iter()
                .flat_map(|it| it.iter())
                .map(least_bytes)
                .sum::<usize>();
            glb::check_size(bytes).map_err(|error| io::Error::other(format!("merged, {error}")))?;
        }
        plan.dropped = vec![true; entities.len()];
        for (index, entity) in entities.iter().enumerate().rev() {
            let is_spent = |data: &ComponentData| match data.type_id {
                Transform::TYPE | Layer::TYPE => true,
                MeshRenderer::TYPE | Collider::TYPE => plan.merged[index],
                _ => match BlockForm::of(data) {
                    Some((form, _)) => plan.merged[index] || form.is_cutter,
                    None => matches!(data.type_id, INSTANCE | PART),
                },
            };
            // An empty that never held anything marks a place.
            let is_marker = !plan.merged[index]
                && !layout.has_children(index)
                && entity
                    .components
                    .iter()
                    .all(|data| BlockForm::of(data).is_none());
            plan.dropped[index] &=
                !is_live[index] && !is_marker && entity.components.iter().all(is_spent);
            if let Some(parent) = layout.parent(index) {
                plan.dropped[parent] &= plan.dropped[index];
            }
        }
        Ok(plan)
    }

    /// The triangles of a drawing, if it can be merged.
    fn source(
        &mut self,
        drawing: &Drawing<'_>,
        plan: &mut Plan,
    ) -> io::Result<Option<Rc<[Primitive]>>> {
        let Some(geometry) = self.geometry_of(drawing)?.filter(|_| drawing.is_visible()) else {
            return Ok(None);
        };
        if let Drawing::Mesh(renderer) = drawing
            && !mesh_extras(self.asset(renderer.mesh)?).is_empty()
        {
            return Ok(None);
        }
        // An engine sorts what blends by its node.
        for material in self.materials_of(drawing)? {
            if let AssetContent::Material(fields) = &self.asset(material)?.content
                && Material::from_known_fields(fields).alpha_mode == AlphaMode::Blend
            {
                return Ok(None);
            }
        }
        let source = match plan.sources.get(&geometry) {
            Some(known) => known.clone(),
            None => Rc::from(self.primitives(drawing)?),
        };
        plan.sources.insert(geometry, source.clone());
        // Further attributes mean something only in their mesh's own frame.
        Ok(Some(source).filter(|it| it.iter().all(|part| part.attributes.is_empty())))
    }

    /// Gives the nodes of the merged meshes.
    pub(super) fn write_batches(
        &mut self,
        plan: &Plan,
        entities: &[&EntityDetails],
        (layout, layers): (&Layout, &[AssetUuid]),
    ) -> io::Result<Vec<usize>> {
        let mut batches = BTreeMap::<_, Vec<_>>::new();
        for index in (0..entities.len()).filter(|index| plan.is_merged(*index)) {
            let mut components = entities[index].components.iter();
            let Some(drawing) = components.find_map(|data| Drawing::of(data, layout, index)) else {
                continue;
            };
            let collider = collider_of(entities[index]);
            let batch = Batch {
                layer: layers[index],
                cell: (layout.world(index).translation / CELL)
                    .round()
                    .as_i64vec3()
                    .into(),
                is_intangible: collider.is_some_and(|it| it.shape == ColliderShape::None),
                is_shadowless: !drawing.casts_shadows(),
            };
            let member = (&*entities[index].name, drawing, layout.world(index));
            batches.entry(batch).or_default().push(member);
        }
        let (mut nodes, mut known_hulls) = (Vec::new(), HashMap::default());
        for (batch, members) in batches {
            let origin = DVec3::from(batch.cell.map(|axis| axis as f64)) * CELL;
            let mut node = self.batch_node(&batch, origin)?;
            let collider = batch.is_intangible.then(intangible);
            let (mut joined, mut hulls) = (BTreeMap::<_, Primitive>::new(), Vec::new());
            for (name, drawing, world) in &members {
                (self.check_cancelled)()?;
                let map = DAffine3::from_translation(-origin) * **world;
                let geometry = self.geometry_of(drawing)?;
                let parts = geometry.iter().flat_map(|it| plan.sources[it].iter());
                for (part, material) in parts.zip(self.materials_of(drawing)?) {
                    append(joined.entry(material).or_default(), part, &map);
                }
                if self.options.collision == CollisionFormat::Ucx && !batch.is_intangible {
                    // Hulls are in their mesh's frame, and about as good at a like scale.
                    let size = axis_lengths(world.matrix3)
                        .map(f64::log2)
                        .round()
                        .as_ivec3();
                    let mut own = match known_hulls.entry((geometry, size)) {
                        Entry::Occupied(known) => Vec::clone(known.get()),
                        Entry::Vacant(new) => new
                            .insert(self.hulls(name, (None, world), Some(drawing))?)
                            .clone(),
                    };
                    (own.iter_mut().flatten()).for_each(|at| *at = map.transform_point3(*at));
                    hulls.extend(own);
                }
            }
            let joined = (joined.into_iter()).map(|(material, it)| (Finish::Plain(material), it));
            let mesh = self.mesh_of(&node.name, joined)?;
            let Some((mesh, (_, drawing, _))) = mesh.zip(members.into_iter().next()) else {
                continue;
            };
            node.mesh = Some(mesh.index);
            if hulls.len() > MANY_HULLS {
                let cause =
                    "merged, it has thousands of UCX_ meshes, which Unreal is slow to import";
                self.warnings.add(quoted(&node.name), cause);
            }
            self.push_hulls(&mut node, hulls)?;
            let solid = (collider.as_ref(), &DAffine3::IDENTITY);
            self.add_collision(&mut node, solid, &[Shown { drawing, mesh }])?;
            if let Some(collider) = collider {
                self.payload(&mut node, &collider.to_data(), &mut Extras::default())?;
            }
            nodes.push(self.glb.push_further(&node)?);
        }
        Ok(nodes)
    }

    fn batch_node(&mut self, batch: &Batch, origin: DVec3) -> io::Result<Node> {
        let [x, y, z] = batch.cell;
        let layer = (batch.layer != layers::DEFAULT).then(|| self.asset(batch.layer));
        let words = [
            Some("Static".into()),
            layer.transpose()?.map(|layer| layer.name.clone()),
            (batch.cell != [0; 3]).then(|| format!("{x} {y} {z}")),
            batch.is_intangible.then(|| "intangible".into()),
            batch.is_shadowless.then(|| "shadowless".into()),
        ];
        let mut node = Node::named(
            self.names
                .fresh(Vec::from_iter(words.into_iter().flatten()).join(" ")),
        );
        node.translation = (origin != DVec3::ZERO).then_some(origin.into());
        if batch.is_shadowless {
            mark_shadowless(&mut node);
        }
        self.name_layer(&mut node, batch.layer)?;
        Ok(node)
    }
}

fn is_game_data(data: &ComponentData) -> bool {
    match read::<Extras>(data) {
        Some(kept) => !kept.json.is_empty(),
        None => data.type_id.is_custom() || data.type_id == Tags::TYPE,
    }
}

/// Whether it is solid by its triangles, or not at all.
fn is_plain(collider: &Collider) -> bool {
    matches!(collider.shape, ColliderShape::Mesh | ColliderShape::None) && !collider.trigger
}

fn least_bytes(part: &Primitive) -> usize {
    let vertices = 2 * size_of_val(&part.positions[..]) + size_of_val(&part.tangents[..]);
    vertices + size_of_val(&part.uv0[..]) + size_of_val(&part.indices[..])
}

/// Adds a primitive's triangles to another's, through a map.
fn append(all: &mut Primitive, part: &Primitive, map: &DAffine3) {
    let (first, count) = (all.positions.len(), part.positions.len());
    let handedness = map.matrix3.determinant().signum() as f32;
    let normal_map = map.matrix3.inverse().transpose();
    let wide = |vector: &[f32]| Vec3::from_slice(vector).as_dvec3();
    let way = |vector: DVec3| vector.normalize_or_zero().as_vec3();
    let position = |at: &[f32; 3]| map.transform_point3(wide(at)).as_vec3().to_array();
    all.positions.extend(part.positions.iter().map(position));
    let normal = |normal: &[f32; 3]| way(normal_map * wide(normal)).to_array();
    all.normals.extend(part.normals.iter().map(normal));
    let tangent = |it: &[f32; 4]| {
        way(map.matrix3 * wide(it))
            .extend(it[3] * handedness)
            .into()
    };
    let tangents = Vec::from_iter(part.tangents.iter().map(tangent));
    fill(
        &mut all.tangents,
        &tangents,
        (first, count),
        [1.0, 0.0, 0.0, 1.0],
    );
    fill(&mut all.uv0, &part.uv0, (first, count), [0.0; 2]);
    fill(&mut all.uv1, &part.uv1, (first, count), [0.0; 2]);
    fill(&mut all.colors, &part.colors, (first, count), [1.0; 4]);
    for &[a, b, c] in part.indices.as_chunks().0 {
        let corners = if handedness < 0.0 {
            [a, c, b]
        } else {
            [a, b, c]
        };
        all.indices
            .extend(corners.map(|index| index + first as u32));
    }
}

/// Appends `count` vertices of an attribute that only some of the primitives may have.
fn fill<T: Copy>(all: &mut Vec<T>, own: &[T], (first, count): (usize, usize), blank: T) {
    if !all.is_empty() || !own.is_empty() {
        all.resize(first, blank);
        all.extend(own);
        all.resize(first + count, blank);
    }
}
