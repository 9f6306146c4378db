//! Reading an export as an engine would, to see what it shows and what stops a player.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DQuat, DVec3};
use serde_json::{Map, Value, json};

/// The built-in components that an import keeps, and the layer.
const KEPT: [&str; 6] = ["Camera", "Collider", "Path", "Spawn", "Tags", "layer"];

/// A GLB as our export writes it.
pub struct Glb {
    /// Its JSON chunk.
    pub json: Value,
    bin: Vec<u8>,
}

/// A node, in its place.
pub struct Node<'a> {
    /// Its object.
    pub json: &'a Value,
    /// Its parent's place among [`Glb::nodes`].
    pub parent: Option<usize>,
    /// Its map into the scene.
    pub world: DAffine3,
}

/// The triangles of a mesh, or the shape of a body, summed up in the scene's frame.
#[derive(Clone, Copy, Debug, Default)]
struct Measure {
    count: usize,
    area: f64,
    /// Of the corners.
    mean: DVec3,
}

impl Glb {
    /// Reads the file.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let length = bytes.get(12..16).context("it is cut off")?;
        let end = 20 + u32::from_le_bytes(length.try_into()?) as usize;
        Ok(Self {
            json: serde_json::from_slice(bytes.get(20..end).context("it is cut off")?)?,
            bin: bytes.get(end + 8..).unwrap_or_default().into(),
        })
    }

    /// Those of the scene, in tree order.
    pub fn nodes(&self) -> Vec<Node<'_>> {
        let below =
            |list: &Value, parent| Vec::from_iter(items(list).rev().map(|it| (index(it), parent)));
        let (mut nodes, mut pending) = (
            Vec::<Node>::new(),
            below(&self.json["scenes"][0]["nodes"], None),
        );
        while let Some((node, parent)) = pending.pop() {
            let json = &self.json["nodes"][node];
            let local = DAffine3::from_scale_rotation_translation(
                numbers(&json["scale"], [1.0; 3]).into(),
                DQuat::from_array(numbers(&json["rotation"], [0.0, 0.0, 0.0, 1.0])),
                numbers(&json["translation"], [0.0; 3]).into(),
            );
            let world = parent.map_or(local, |parent: usize| nodes[parent].world * local);
            pending.extend(below(&json["children"], Some(nodes.len())));
            nodes.push(Node {
                json,
                parent,
                world,
            });
        }
        nodes
    }

    /// Those of the mesh with this index, through a map.
    pub fn triangles(&self, mesh: &Value, world: &DAffine3) -> Vec<[DVec3; 3]> {
        let primitives = mesh
            .as_u64()
            .map(|_| &self.json["meshes"][index(mesh)]["primitives"]);
        let corners = primitives
            .into_iter()
            .flat_map(items)
            .flat_map(|primitive| {
                let points = self
                    .bytes(&primitive["attributes"]["POSITION"])
                    .0
                    .as_chunks()
                    .0;
                let (indices, size) = self.bytes(&primitive["indices"]);
                indices.chunks(size).map(move |bytes| {
                    let at =
                        (bytes.iter().rev()).fold(0, |all, byte| all << 8 | usize::from(*byte));
                    let point =
                        [0, 1, 2].map(|axis| f32::from_le_bytes(points[3 * at + axis]).into());
                    world.transform_point3(point.into())
                })
            });
        Vec::from_iter(corners).as_chunks().0.into()
    }

    /// With the size of each number.
    fn bytes(&self, accessor: &Value) -> (&[u8], usize) {
        let accessor = &self.json["accessors"][index(accessor)];
        let view = &self.json["bufferViews"][index(&accessor["bufferView"])];
        let bytes = &self.bin[index(&view["byteOffset"])..][..index(&view["byteLength"])];
        (
            bytes,
            if accessor["componentType"] == 5123 {
                2
            } else {
                4
            },
        )
    }

    /// The shape of a node's body, and whether that is a `collider` or a `trigger`.
    pub fn shape(&self, node: &Value) -> Option<(&'static str, &Value)> {
        let body = &node["extensions"]["OMI_physics_body"];
        let role = (["collider", "trigger"].into_iter()).find(|role| !body[role].is_null())?;
        let shapes = &self.json["extensions"]["OMI_physics_shape"]["shapes"];
        Some((role, &shapes[index(&body[role]["shape"])]))
    }

    /// Fails unless the other has the same geometry, game data and collision. Its further roots, such
    /// as an import adds, do not count, and nor do uuids.
    pub fn compare(&self, other: &Self) -> Result<()> {
        let (before, after) = (self.measures(), other.measures());
        ensure!(
            before.keys().eq(after.keys()),
            "it had {:?}, and has {:?}",
            before.keys(),
            after.keys()
        );
        for ((what, old), new) in before.iter().zip(after.values()) {
            let is_near = (old.area - new.area).abs() <= 1e-4 * old.area.max(1e-6)
                && old.mean.distance(new.mean) <= 1e-4 * old.mean.length().max(1.0);
            ensure!(
                old.count == new.count && is_near,
                "{what}: {old:?} has become {new:?}"
            );
        }
        let (before, after) = (self.game_data(), other.game_data());
        if let Some((old, new)) = before.iter().zip(&after).find(|(old, new)| old != new) {
            bail!("{old} has become {new}");
        }
        ensure!(
            before.len() == after.len(),
            "{} nodes had game data, and {} have",
            before.len(),
            after.len()
        );
        Ok(())
    }

    /// Of what is drawn, and of each kind of shape.
    fn measures(&self) -> BTreeMap<String, Measure> {
        let mut measures = BTreeMap::<_, Measure>::new();
        let mut add = |what: String, triangles: Vec<[DVec3; 3]>| {
            for [a, b, c] in triangles {
                let measure = measures.entry(what.clone()).or_default();
                measure.count += 1;
                measure.area += (b - a).cross(c - a).length() / 2.0;
                measure.mean += ((a + b + c) / 3.0 - measure.mean) / measure.count as f64;
            }
        };
        for Node { json, world, .. } in self.nodes() {
            add("meshes".into(), self.triangles(&json["mesh"], &world));
            if let Some((role, shape)) = self.shape(json) {
                let kind = shape["type"].as_str().unwrap_or_default();
                let (details, what) = (&shape[kind], format!("{kind} {role}s"));
                let size = match (details["radius"].as_f64(), details["height"].as_f64()) {
                    (Some(radius), height) => [radius, height.unwrap_or(radius), radius],
                    _ => numbers(&details["size"], [0.0; 3]),
                };
                let ends = DVec3::AXES.map(|axis| world.transform_point3(axis * DVec3::from(size)));
                match details.get("mesh") {
                    Some(mesh) => add(what, self.triangles(mesh, &world)),
                    None => add(what, vec![ends]),
                }
            }
        }
        measures
    }

    /// Each node's that has any, with the name and position of what it refers to in place of a uuid.
    fn game_data(&self) -> Vec<Value> {
        let nodes = self.nodes();
        let label = |node: &Node| {
            format!(
                "{} at {:.3}",
                node.json["name"],
                node.world.translation + 1e-7
            )
        };
        let labels =
            (nodes.iter()).filter_map(|it| Some((it.json["extras"]["uuid"].as_str()?, label(it))));
        let labels: HashMap<_, _> = labels.collect();
        let data = |node: &Node| {
            let mut extras = node.json["extras"].as_object()?.clone();
            extras.shift_remove("uuid");
            let ours = extras.shift_remove("jarvig").unwrap_or_default();
            let kept = KEPT.map(|key| Some((format!("jarvig.{key}"), ours.get(key)?.clone())));
            extras.extend(kept.into_iter().flatten());
            // The root of each import is an instance too.
            let prefab = ours["prefab"]
                .get("name")
                .filter(|_| node.json["name"] != ours["prefab"]["name"] || !extras.is_empty());
            extras.extend(prefab.map(|name| ("jarvig.prefab".into(), name.clone())));
            let mut extras = Value::from(Some(extras).filter(|it| *it != Map::new())?);
            replace(&mut extras, &labels);
            Some(json!([label(node), extras]))
        };
        let mut all = Vec::from_iter(nodes.iter().filter_map(data));
        all.sort_by_cached_key(Value::to_string);
        all
    }
}

fn replace(value: &mut Value, labels: &HashMap<&str, String>) {
    match value {
        Value::String(text) if let Some(label) = labels.get(&**text) => *text = label.clone(),
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, labels)),
        Value::Object(keys) => keys.values_mut().for_each(|item| replace(item, labels)),
        _ => {}
    }
}

fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn index(number: &Value) -> usize {
    number.as_u64().unwrap_or_default() as usize
}

fn numbers<const N: usize>(list: &Value, default: [f64; N]) -> [f64; N] {
    std::array::from_fn(|at| list[at].as_f64().unwrap_or(default[at]))
}
