//! Collision as convex meshes, which Unreal gives to the node whose name follows their `UCX_`.

use std::io;

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use jarvig_protocol::EntityUuid;
use jarvig_protocol::collider::SizedShape;
use jarvig_protocol::components::{Collider, MeshRenderer};
use jarvig_protocol::hash::{hash64, hash128};
use jarvig_protocol::terrain::Chunk;

use super::collision::{Outline, Shown, Solid, corners, hull, outline};
use super::convex::{self, Pieces};
use super::glb::Node;
use super::meshes::Drawing;
use super::{CollisionFormat, Exporter, Finish, Key};
use crate::report::quoted;
use crate::scene::without_hull_prefix;
use crate::vector::axis_lengths;

/// The most hulls for a mesh, and for all of a terrain.
const HULLS: usize = 128;
const TERRAIN_HULLS: usize = 1024;

/// A hull that came with a model, and its map into its owner's frame.
pub type GivenHull = (MeshRenderer, DAffine3);

/// How many nodes have each name. It is empty where names need not differ.
#[derive(Default)]
pub struct Names(HashMap<String, usize>);

impl Names {
    pub fn count<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        self.0.insert(String::new(), 2);
        names.for_each(|name| *self.0.entry(name.into()).or_default() += 1);
    }

    /// A name that several have gets the end of the uuid, which no other entity's coming or going
    /// changes.
    pub fn unique(&self, name: &str, uuid: EntityUuid) -> String {
        match self.0.get(name) {
            Some(2..) => format!("{name}-{}", &uuid.to_string()[24..]),
            _ => name.into(),
        }
    }

    /// For a node that is no entity: this name, with a number if another node has it.
    pub fn fresh(&mut self, wanted: String) -> String {
        if self.0.is_empty() {
            return wanted;
        }
        let (mut name, mut number) = (wanted.clone(), 1);
        while self.0.contains_key(&name) {
            number += 1;
            name = format!("{wanted} {number}");
        }
        self.0.insert(name.clone(), 1);
        name
    }

    /// Unreal would give `UCX_Wall_01` to a node `Wall_01`, before `Wall`.
    fn for_hulls<'a>(&'a self, name: &'a str) -> impl Iterator<Item = String> + 'a {
        let numbered = (0..).map(move |number| format!("{name}_{number:02}"));
        (numbered.filter(|name| !self.0.contains_key(name))).map(|name| format!("UCX_{name}"))
    }
}

impl Exporter<'_> {
    /// Entities that differ in this need a mesh each.
    pub(super) fn mesh_variant(
        &self,
        drawing: &Drawing<'_>,
        collider: Option<&Collider>,
        given: &[GivenHull],
    ) -> u64 {
        if self.options.collision != CollisionFormat::Ucx {
            return 0;
        }
        let collider = collider.map(|it| (it.shape as u8, it.size, it.trigger));
        let rounded = |map: &DAffine3| map.to_cols_array().map(|x| (x * 1e4).round() as i64);
        let given = Vec::from_iter(given.iter().map(|(hull, map)| (hull.mesh, rounded(map))));
        hash64(0, &(collider, drawing.is_visible(), given))
    }

    /// Gives the node of a visible mesh its hulls.
    pub(super) fn add_hulls(
        &mut self,
        node: &mut Node,
        solid: Solid<'_>,
        (drawing, given): (&Drawing<'_>, &[GivenHull]),
    ) -> io::Result<()> {
        let mut hulls = self.hulls(&node.name, solid, Some(drawing))?;
        for (hull, map) in given {
            let primitives = self.primitives(&Drawing::Mesh(hull.clone()))?;
            hulls.extend(convex::split(&primitives, map, 1).hulls);
        }
        self.push_hulls(node, hulls)
    }

    /// Unreal takes hulls only for a mesh, so what is solid and shows nothing gets a clear one.
    pub(super) fn add_invisible_hulls(
        &mut self,
        node: &mut Node,
        solid: Solid<'_>,
        shown: &[Shown<'_>],
    ) -> io::Result<()> {
        let Some(collider) = solid.0 else {
            return Ok(());
        };
        if collider.trigger {
            let cause = "UCX_ meshes have no triggers, so it is in the node's extras alone";
            self.warnings.add(quoted(&node.name), cause);
            return Ok(());
        }
        let hidden = shown.iter().find(|it| !it.drawing.is_visible());
        let is_needed = match SizedShape::of(collider) {
            Some(_) => shown.iter().all(|it| !it.drawing.is_visible()),
            None => hidden.is_some_and(|it| outline(solid.0, &it.drawing).is_some()),
        };
        if !is_needed {
            return Ok(());
        }
        let source = hidden.map(|it| it.mesh.index);
        let key = Key::Proxy(hash128(0, &(collider.shape as u8, collider.size, source)));
        // An imported hull has kept its name, by which Unreal would take this for one too.
        let name = without_hull_prefix(&node.name).unwrap_or(&node.name);
        let mut proxy = Node::for_collision(self.names.fresh(format!("{name} collider")));
        proxy.mesh = self.written.get(&key).copied();
        if proxy.mesh.is_none() {
            let hulls = self.hulls(&node.name, solid, hidden.map(|it| &it.drawing))?;
            let Some(around) = hull(hulls.concat().as_slice()) else {
                return Ok(());
            };
            let write = |exporter: &mut Self| {
                let clear = exporter.material(Finish::Clear)?.0;
                exporter.collision_mesh(&proxy.name, around, Some(clear))
            };
            proxy.mesh = Some(self.once(key, write)?);
            self.push_hulls(&mut proxy, hulls)?;
        }
        node.children.push(self.glb.push_further(&proxy)?);
        Ok(())
    }

    /// The points of each hull that stands for an entity, in its frame.
    pub(super) fn hulls(
        &mut self,
        name: &str,
        (collider, world): Solid<'_>,
        drawing: Option<&Drawing<'_>>,
    ) -> io::Result<Vec<Vec<DVec3>>> {
        if collider.is_some_and(|collider| collider.trigger) {
            return Ok(Vec::new());
        }
        if let Some(sized) = collider.and_then(SizedShape::of) {
            return Ok(vec![corners(sized)]);
        }
        let Some((drawing, outline)) = drawing.and_then(|it| Some((it, outline(collider, it)?)))
        else {
            return Ok(Vec::new());
        };
        // Errors count in the world's metres.
        let scale = axis_lengths(world.matrix3).clamp(DVec3::splat(1e-6), DVec3::splat(1e6));
        let stretch = DAffine3::from_scale(scale);
        let mut all = Pieces::default();
        match drawing {
            Drawing::Terrain(terrain) => {
                let ground = terrain.ground();
                let chunks = Vec::from_iter(Chunk::all(&ground));
                let across = (TERRAIN_HULLS / chunks.len().max(1)).max(1).isqrt();
                for chunk in chunks {
                    (self.check_cancelled)()?;
                    all.is_coarse |= chunk.has_holes();
                    all.extend(convex::tiles(&chunk.mesh(), &stretch, across));
                }
            }
            _ if outline == Outline::Hull => {
                all.hulls = convex::split(&self.primitives(drawing)?, &stretch, 1).hulls;
            }
            _ => all = convex::split(&self.primitives(drawing)?, &stretch, HULLS),
        }
        if all.is_coarse {
            let cause = format!(
                "{} is too intricate for them, so they fill some of its hollows and holes: in Unreal, \
                 set its mesh to Use Complex Collision As Simple",
                quoted(name)
            );
            self.warnings.add("UCX_ meshes", cause);
        }
        (all.hulls.iter_mut().flatten()).for_each(|point| *point /= scale);
        Ok(all.hulls)
    }

    pub(super) fn push_hulls(&mut self, node: &mut Node, hulls: Vec<Vec<DVec3>>) -> io::Result<()> {
        let names = Vec::from_iter(self.names.for_hulls(&node.name).take(hulls.len()));
        for (shape, name) in hulls.iter().filter_map(|points| hull(points)).zip(names) {
            let mesh = Some(self.collision_mesh(&name, shape, None)?);
            let child = Node {
                mesh,
                ..Node::for_collision(name)
            };
            node.children.push(self.glb.push_further(&child)?);
        }
        Ok(())
    }
}
