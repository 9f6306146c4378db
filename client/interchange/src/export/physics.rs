//! Collision as `OMI_physics_body` and `OMI_physics_shape`, in the version that Godot 4.3 reads.

use std::io;

use glam::DVec3;
use jarvig_protocol::collider::SizedShape;
use jarvig_protocol::hash::hash128;
use serde::Serialize;
use serde_json::json;

use super::collision::{Outline, Shown, Solid, corners, hull, outline};
use super::glb::{self, Node};
use super::{Exporter, Key};
use crate::vector::axis_lengths;

#[derive(Clone, Copy, Serialize)]
enum Shape {
    Box([f64; 3]),
    Sphere(f64),
    /// With its whole height.
    Capsule(f64, f64),
    /// The hull of a sphere or a capsule, with its radius and half its shaft. No engine stretches
    /// the round shapes themselves.
    Rounded(f64, f64),
    Convex(usize),
    Trimesh(usize),
}

/// A node's `OMI_physics_body`.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Body {
    Static {
        motion: Motion,
        collider: ShapeIndex,
    },
    Trigger {
        trigger: ShapeIndex,
    },
}

#[derive(Serialize)]
pub struct Motion {
    r#type: &'static str,
}

#[derive(Serialize)]
pub struct ShapeIndex {
    shape: usize,
}

impl Exporter<'_> {
    pub(super) fn add_physics(
        &mut self,
        node: &mut Node,
        (collider, world): Solid<'_>,
        shown: &[Shown<'_>],
    ) -> io::Result<()> {
        let is_trigger = collider.is_some_and(|collider| collider.trigger);
        if let Some(sized) = collider.and_then(SizedShape::of) {
            let scale = axis_lengths(world.matrix3);
            let is_stretched = scale.max_element() > 1.001 * scale.min_element();
            let shape = match sized {
                SizedShape::Box(size) => Shape::Box(size.into()),
                SizedShape::Capsule {
                    radius,
                    half_length,
                } => match (is_stretched, half_length) {
                    (true, _) => Shape::Rounded(radius, half_length),
                    (_, 0.0) => Shape::Sphere(radius),
                    _ => Shape::Capsule(radius, sized.size().y),
                },
            };
            return self.add_body(node, shape, DVec3::ZERO, is_trigger);
        }
        for Shown { drawing, mesh } in shown {
            let (shape, centre) = match (outline(collider, drawing), mesh.cuboid) {
                (None, _) => continue,
                (_, Some(cuboid)) => (Shape::Box(cuboid.size().into()), cuboid.center()),
                (Some(Outline::Hull), _) => (Shape::Convex(mesh.index), DVec3::ZERO),
                (Some(Outline::Triangles), _) => (Shape::Trimesh(mesh.index), DVec3::ZERO),
            };
            self.add_body(node, shape, centre, is_trigger)?;
        }
        Ok(())
    }

    fn add_body(
        &mut self,
        node: &mut Node,
        shape: Shape,
        centre: DVec3,
        is_trigger: bool,
    ) -> io::Result<()> {
        let key = Key::Shape(hash128(0, &shape));
        let shape = self.once(key, |exporter| exporter.shape(shape))?;
        let (shape, motion) = (ShapeIndex { shape }, Motion { r#type: "static" });
        let (body, noun) = match is_trigger {
            true => (Body::Trigger { trigger: shape }, "trigger"),
            false => (
                Body::Static {
                    motion,
                    collider: shape,
                },
                "collider",
            ),
        };
        // Godot makes one thing of a node: a body there would take the place of its mesh, camera or
        // light. And it would join a child's trigger to the node's own.
        if node.is_bare() && centre == DVec3::ZERO {
            node.extensions.body = Some(body);
            return Ok(());
        }
        let mut child = Node::for_collision(format!("{} {noun}", node.name).trim_start().into());
        child.translation = (centre != DVec3::ZERO).then_some(centre.into());
        child.extensions.body = Some(body);
        node.children.push(self.glb.push_further(&child)?);
        Ok(())
    }

    fn shape(&mut self, shape: Shape) -> io::Result<usize> {
        let (kind, details) = match shape {
            Shape::Box(size) => ("box", json!({"size": size})),
            Shape::Sphere(radius) => ("sphere", json!({"radius": radius})),
            Shape::Capsule(radius, height) => {
                ("capsule", json!({"radius": radius, "height": height}))
            }
            Shape::Rounded(radius, half_length) => {
                let points = corners(SizedShape::Capsule {
                    radius,
                    half_length,
                });
                let hull = hull(&points).ok_or_else(|| io::Error::other("a collider is flat"))?;
                let mesh = self.collision_mesh("Round collider", hull, None)?;
                ("convex", json!({"mesh": mesh}))
            }
            Shape::Convex(mesh) => ("convex", json!({"mesh": mesh})),
            Shape::Trimesh(mesh) => ("trimesh", json!({"mesh": mesh})),
        };
        (self.glb.extensions).extend(["OMI_physics_body", "OMI_physics_shape"]);
        (self.glb).push(glb::SHAPES, &json!({"type": kind, kind: details}))
    }
}
