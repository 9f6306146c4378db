//! What our own export, and the physics extensions, say about a node beyond glTF's own terms.

use serde_json::Value;

use super::extras::{COLLISION_KEY, Extras, HIDDEN_MESH_KEY};
use super::json_types::Int;
use super::schema::{Node, Root};

/// Notes whether the file has our `extras`, and gives each node the mesh that it has but does not show.
pub fn settle(json: &mut Root) {
    let scenes = json.scenes.iter().map(|scene| &scene.extras);
    let mut all = scenes.chain(json.nodes.iter().map(|node| &node.extras));
    let has_ours = all.any(|extras| extras.components().next().is_some());
    json.asset.has_our_extras = has_ours || json.asset.is_our_export();
    for index in 0..json.nodes.len() {
        let node = &json.nodes[index];
        let Some(mesh) = node
            .mesh
            .is_none()
            .then(|| hidden_mesh(json, node))
            .flatten()
        else {
            continue;
        };
        json.nodes[index].mesh = Some(Int(mesh));
        json.nodes[index]
            .extras
            .insert(HIDDEN_MESH_KEY, mesh.into());
    }
}

fn hidden_mesh(json: &Root, node: &Node) -> Option<usize> {
    let mesh = match node.extras.get(HIDDEN_MESH_KEY) {
        // Another program numbers the meshes anew.
        Some(mesh) => Some(mesh).filter(|_| json.asset.is_our_export())?,
        None if node.extras.get("Collider").is_some() => return None,
        None => {
            let shape = json.physics_shape(node.physics_shape()?.0)?;
            &shape[shape["type"].as_str()?]["mesh"]
        }
    };
    index(mesh).filter(|mesh| *mesh < json.meshes.len())
}

fn index(number: &Value) -> Option<usize> {
    number
        .as_f64()
        .filter(|it| *it >= 0.0)
        .map(|it| it as usize)
}

impl Extras {
    /// Whether our export has made this node or mesh for collision alone.
    pub fn is_for_collision(&self) -> bool {
        self.get(COLLISION_KEY).is_some()
    }
}

impl Node {
    /// The index of the shape of its collider, or else of its trigger, and whether it is the latter.
    pub fn physics_shape(&self) -> Option<(usize, bool)> {
        let body = self.extensions.omi_physics_body.as_deref()?;
        let roles = [("collider", false), ("trigger", true)].into_iter();
        { roles }.find_map(|(role, is_trigger)| Some((index(&body[role]["shape"])?, is_trigger)))
    }
}

impl Root {
    pub fn physics_shape(&self, index: usize) -> Option<&Value> {
        self.extensions
            .omi_physics_shape
            .as_ref()?
            .shapes
            .get(index)
    }
}
