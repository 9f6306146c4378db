//! Colliders from the ways in which other programs say what is solid.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::components::{Collider, ColliderShape};
use serde_json::Value;

use crate::file::schema::{Node, Root};
use crate::report::{Warnings, quoted};

/// Unreal's, for a convex hull, a box, a sphere and a capsule. Each mesh has that shape itself.
const HULL_PREFIXES: [&str; 4] = ["UCX_", "UBX_", "USP_", "UCP_"];

/// The shape of each hull, and of each node that has one, by their names.
pub struct Hulls<'a>(HashMap<&'a str, ColliderShape>);

impl<'a> Hulls<'a> {
    /// A hull stops a pawn, in place of the mesh that it is named after. Without one it is no hull.
    pub fn among(nodes: impl Iterator<Item = &'a Node> + Clone) -> Self {
        let names = nodes.filter_map(|node| node.mesh.and(node.name.get()));
        let hulls = Vec::from_iter(names.clone().filter(|it| without_hull_prefix(it).is_some()));
        let names: HashSet<_> = names.filter(|_| !hulls.is_empty()).collect();
        let mut shapes = HashMap::default();
        for hull in hulls {
            if let Some(owner) = owners_of_hull(hull).find(|it| names.contains(it)) {
                shapes.insert(hull, ColliderShape::Convex);
                shapes.entry(owner).or_insert(ColliderShape::None);
            }
        }
        Self(shapes)
    }

    pub fn shape_of(&self, node: &Node) -> Option<ColliderShape> {
        self.0.get(node.mesh.and(node.name.get())?).copied()
    }
}

/// The names that a hull's mesh may have. One of several hulls ends in `_01` or the like.
pub fn owners_of_hull(name: &str) -> impl Iterator<Item = &str> {
    let rest = without_hull_prefix(name);
    (rest.into_iter()).chain(rest.and_then(|rest| Some(rest.rsplit_once('_')?.0)))
}

/// What follows the prefix, if a name starts as a hull's does.
pub fn without_hull_prefix(name: &str) -> Option<&str> {
    (HULL_PREFIXES.iter()).find_map(|prefix| name.strip_prefix(prefix))
}

/// The collider or the trigger of a node's `OMI_physics_body`.
pub fn body(
    json: &Root,
    (node, place): (&Node, &str),
    warnings: &mut Warnings,
) -> Option<Collider> {
    let body = node.extensions.omi_physics_body.as_deref()?;
    if (body["motion"]["type"].as_str()).is_some_and(|kind| kind != "static") {
        warnings.add(
            place,
            "its body's motion is left out, so it stays where it is",
        );
    }
    let (index, trigger) = node.physics_shape()?;
    if !trigger && !body["trigger"]["shape"].is_null() {
        warnings.add(place, "its trigger is left out, as it has a collider too");
    }
    let Some(shape) = json.physics_shape(index) else {
        warnings.add(
            place,
            format!("its collider is left out: shape {index} does not exist"),
        );
        return None;
    };
    let kind = shape["type"].as_str().unwrap_or_default();
    let details = &shape[kind];
    let number = |key: &str| details[key].as_f64();
    let tapered = ["radiusTop", "radiusBottom"]
        .map(number)
        .into_iter()
        .flatten()
        .reduce(f64::max);
    let width = 2.0 * number("radius").or(tapered).unwrap_or(0.5);
    let (shape, size) = match kind {
        "box" => (
            ColliderShape::Box,
            [0, 1, 2].map(|axis| details["size"][axis].as_f64().unwrap_or(1.0)),
        ),
        "sphere" => (ColliderShape::Sphere, [width; 3]),
        // The later version of the extension, which has two radii, leaves the round ends out of the height.
        "capsule" if number("radius").is_none() && tapered.is_some() => (
            ColliderShape::Capsule,
            [width, number("height").unwrap_or(1.0) + width, width],
        ),
        "capsule" | "cylinder" => (
            ColliderShape::Capsule,
            [width, number("height").unwrap_or(2.0), width],
        ),
        "convex" | "trimesh" => {
            if node.mesh.map(|mesh| Value::from(mesh.0)).as_ref() != Some(&details["mesh"]) {
                warnings.add(
                    place,
                    "its collider takes the node's own mesh, and not the shape's",
                );
            }
            let is_convex = kind == "convex";
            (
                if is_convex {
                    ColliderShape::Convex
                } else {
                    ColliderShape::Mesh
                },
                [1.0; 3],
            )
        }
        _ => {
            warnings.add(
                place,
                format!("a collider of type {} is left out", quoted(kind)),
            );
            return None;
        }
    };
    if kind == "cylinder" {
        warnings.add(place, "its collider is a cylinder, and becomes a capsule");
    }
    let size = size.map(|side| side.clamp(1e-3, 1e6));
    Some(Collider {
        shape,
        size,
        trigger,
    })
}
