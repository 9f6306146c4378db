//! The node hierarchy, and the entities that it becomes.

mod camera;
mod collision;
mod instances;
mod light;
mod payloads;
mod transform;

use foldhash::HashMap;
use glam::DAffine3;
use jarvig_protocol::components::{Described, Environment, Extras, Layer, Transform};
use jarvig_protocol::{AssetUuid, ComponentData, EntityUuid, layers, limits};

use crate::definitions::layer_name;
use crate::extras::{built_in, fit_text};
use crate::file::{Document, Int, schema};
use crate::names::UNNAMED_NODE;
use crate::output::Output;
use crate::quantization::Unit;
use crate::report::{At, Result, Warnings, refuse};
use collision::Hulls;
pub(crate) use collision::{owners_of_hull, without_hull_prefix};
pub(crate) use instances::Instances;
use transform::NodePose;
pub(crate) use transform::placeable;

/// The mesh asset of each node that has one, by the node's index, and what that mesh has taken in
/// of the node's pose.
pub(crate) type NodeMeshes = HashMap<usize, (AssetUuid, Unit)>;

/// The file's nodes, known to form trees, and which of them to show.
pub(crate) struct Scene {
    shown: Vec<Visit>,
    /// By node, like `frames`.
    poses: Vec<NodePose>,
    frames: Vec<DAffine3>,
}

/// A node in a walk that meets parents first, and siblings in the file's order.
#[derive(Clone, Copy)]
struct Visit {
    node: usize,
    /// How many ancestors it has in the walk.
    depth: usize,
}

impl Scene {
    pub fn read(json: &schema::Root, warnings: &mut Warnings) -> Result<Self> {
        let parents = find_parents(json)?;
        let parentless = (0..parents.len()).filter(|&node| parents[node].is_none());
        let all = walk(json, parentless.collect());
        check_no_cycle(&all, &parents)?;

        let nodes = json.nodes.iter().enumerate();
        let poses = nodes.map(|(index, node)| transform::read(index, node, warnings));
        let poses: Vec<NodePose> = poses.collect();
        let mut frames = vec![DAffine3::IDENTITY; poses.len()];
        for &Visit { node, .. } in &all {
            let above = parents[node].map_or(DAffine3::IDENTITY, |parent| frames[parent]);
            frames[node] = above * poses[node].to_affine();
        }

        let mut shown = match choose_scene(json, warnings)? {
            Some(listed) => walk(json, outermost(listed, &all, &parents)),
            None => all,
        };
        drop_collision(json, &mut shown);
        if !json.skins.is_empty() {
            warnings.add("skins", "skinned meshes are imported in their rest pose");
        }
        if !json.animations.is_empty() {
            let cause = "they are left out, so the model is in its rest pose";
            warnings.add("animations", cause);
        }
        Ok(Self {
            shown,
            poses,
            frames,
        })
    }

    /// The indices of the nodes to show.
    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        self.shown.iter().map(|visit| visit.node)
    }

    /// The map from a node's frame into the model's.
    pub fn frame(&self, node: usize) -> DAffine3 {
        self.frames[node]
    }

    /// A node's own pose. If its matrix has shear, that is the inner of its two.
    pub fn pose(&self, node: usize) -> &Transform {
        &self.poses[node].own
    }

    pub fn is_sheared(&self, node: usize) -> bool {
        self.poses[node].shear.is_some()
    }

    /// Adds the entities, and returns their root.
    pub fn place(
        &self,
        document: &Document<'_>,
        meshes: &NodeMeshes,
        output: &mut Output,
    ) -> Result<EntityUuid> {
        let json = &document.json;
        if meshes.is_empty() && !json.meshes.is_empty() {
            let cause = "no node of the scene shows one, so they are added as assets alone";
            output.warnings.add("meshes", cause);
        }
        output.take_definitions(json);
        // Our own export says what is solid in other ways.
        let foreign = self.shown.iter().filter(|_| !json.asset.is_our_export());
        let hulls = Hulls::among(foreign.map(|visit| &json.nodes[visit.node]));
        let identity = || Transform::default().to_data();
        let model_name = output.model_name.clone();
        let components = [identity()].into_iter().chain(root_extras(json, output));
        let root = output.add_entity("the root", &model_name, None, components.collect())?;
        let mut new_uuids = HashMap::default();
        // Each with whether it is visible, its level in the hierarchy, and its layer.
        let mut ancestors = vec![(root, true, 1, layers::DEFAULT)];
        for &Visit { node: index, depth } in &self.shown {
            let (node, place) = (&json.nodes[index], format!("nodes/{index}"));
            ancestors.truncate(depth + 1);

            let (mut parent, is_visible, above, inherited) = ancestors[depth];
            let is_visible = is_visible && node.is_visible();
            let (mesh, unit) = meshes.get(&index).copied().unzip();
            let unit = unit.unwrap_or_default();
            let payloads = payloads::read(json, (node, &place), (mesh, &hulls), is_visible, output);
            let mut payloads = payloads.at(&place)?;
            // Our export names the layer of every entity that is not in the default one.
            let layer =
                layer_name(&node.extras).and_then(|it| output.destination().layer_named(it));
            let layer = layer
                .or(payloads.exported_as.map(|_| layers::DEFAULT))
                .unwrap_or(inherited);
            (payloads.data).extend((layer != inherited).then(|| Layer::naming(layer).to_data()));
            let mesh_name = node.mesh.and_then(|mesh| json.meshes[mesh.0].name.get());
            let invented = format!("{UNNAMED_NODE}{index}");
            let name = node.name.get().or(mesh_name).or(payloads.light_name);
            let name = name.unwrap_or(&invented);

            let fit = |pose, output: &mut Output| {
                let pose = placeable(pose, |cause| output.warnings.add(&place, cause));
                output.fit(&place, &pose)
            };
            let NodePose { own: pose, shear } = &self.poses[index];
            let instances = Instances::of(document, node).at(&place)?;
            let repeated = (payloads.mesh.take_if(|_| instances.is_some())).zip(instances);
            // The mesh has taken in its part of the node's pose, which all else there still needs.
            let is_shared = !node.children.is_empty() || !payloads.others.is_empty();
            let apart = (payloads.mesh).take_if(|_| is_shared && unit != Unit::default());
            let own_pose = match payloads.mesh {
                Some(_) => unit.take_out_of(pose),
                None => pose.clone(),
            };
            let mut others = payloads.others.into_iter();
            // They go on the entity that gets the light.
            let mut light_extras = |word| match word {
                "light" => std::mem::take(&mut payloads.light_extras),
                _ => String::new(),
            };
            let own = payloads.mesh.or_else(|| {
                let (word, component) = others.next()?;
                payloads.extras.light = light_extras(word);
                Some(component)
            });
            let level = above + 1 + usize::from(shear.is_some());
            let has_parts = others.len() > 0 || repeated.is_some() || apart.is_some();
            let limit = limits::HIERARCHY_DEPTH;
            if level + usize::from(has_parts) > limit {
                refuse!(limit: "{place}: the hierarchy is deeper than the limit of {limit} levels");
            }
            if let Some(shear) = shear {
                let components = vec![fit(Transform::clone(shear), output)?];
                let name = format!("{name} shear");
                parent = output.add_entity(&place, &name, Some(parent), components)?;
            }
            let components = [fit(own_pose, output)?].into_iter().chain(own);
            let components = components.chain(payloads.data).chain(kept(payloads.extras));
            let uuid = output.add_entity(&place, name, Some(parent), components.collect())?;
            ancestors.push((uuid, is_visible, level, layer));
            // A copy that another program has made of a node has its uuid too, and comes after it.
            if let Some(old) = payloads.exported_as {
                new_uuids.entry(old).or_insert(uuid);
                output.model.exported_as.insert(uuid, old);
            }

            if let Some(renderer) = apart {
                // What the node's entity lacks of a scale that had to be raised.
                let raised = placeable(pose.clone(), |_| {}).scale;
                let rest = Transform {
                    scale: std::array::from_fn(|axis| pose.scale[axis] / raised[axis]),
                    ..Transform::default()
                };
                let components = vec![fit(unit.take_out_of(&rest), output)?, renderer];
                output.add_entity(&place, &format!("{name} mesh"), Some(uuid), components)?;
            }
            // An entity with two payloads could not be duplicated, so the second becomes a child.
            for (word, component) in others {
                let given = payloads.light_name.filter(|_| word == "light");
                let name = given.map_or_else(|| format!("{name} {word}"), str::to_owned);
                let extras = Extras {
                    light: light_extras(word),
                    ..Extras::default()
                };
                let components = [identity(), component].into_iter().chain(kept(extras));
                output.add_entity(&place, &name, Some(uuid), components.collect())?;
            }
            if let Some((renderer, instances)) = repeated {
                for number in 0..instances.count {
                    let pose = instances.pose(number, |cause| output.warnings.add(&place, cause));
                    let components = vec![fit(unit.take_out_of(&pose), output)?, renderer.clone()];
                    let name = format!("{name} {number}");
                    output.add_entity(&place, &name, Some(uuid), components)?;
                }
            }
        }
        output.redirect(&new_uuids);
        Ok(root)
    }
}

/// The file's copyright, and the `extras` of its scene and `asset`, if it has any of those.
fn root_extras(json: &schema::Root, output: &mut Output) -> Option<ComponentData> {
    let scene = json.scenes.get(json.scene.unwrap_or_default().0);
    let scene = scene.filter(|_| !json.asset.has_our_extras);
    let scene = scene.map(|scene| output.foreign_extras(&scene.extras, "the scene"));
    let copyright = json.asset.copyright().to_owned();
    let extras = Extras {
        scene: scene.unwrap_or_default(),
        asset: output.foreign_extras(&json.asset.extras, "asset"),
        copyright: fit_text(copyright, "its copyright is", "asset", &mut output.warnings),
        ..Extras::default()
    };
    kept(extras)
}

fn kept(extras: Extras) -> Option<ComponentData> {
    (extras != Extras::default()).then(|| extras.to_data())
}

/// The sky that our own export noted in the scene.
pub(crate) fn environment(json: &schema::Root, warnings: &mut Warnings) -> Option<Environment> {
    let extras = &json.scenes.get(json.scene.unwrap_or_default().0)?.extras;
    let data = built_in(extras, Environment::TYPE, "the scene", warnings)?;
    Environment::from_fields(&data.fields)
}

fn find_parents(json: &schema::Root) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; json.nodes.len()];
    for (parent, node) in json.nodes.iter().enumerate() {
        for &child in node.children.iter() {
            (json.nodes.find("nodes", child)).at(format_args!("nodes/{parent}/children"))?;
            if let Some(other) = (parents[child.0].replace(parent)).filter(|&old| old != parent) {
                refuse!("nodes/{child}: it has two parents, nodes/{other} and nodes/{parent}");
            }
        }
    }
    Ok(parents)
}

/// Visits the trees under `roots`, each node once even if it is listed twice.
fn walk(json: &schema::Root, roots: Vec<usize>) -> Vec<Visit> {
    let mut visits = Vec::new();
    let mut is_visited = vec![false; json.nodes.len()];
    let roots = roots.into_iter().rev();
    let mut pending: Vec<_> = roots.map(|node| Visit { node, depth: 0 }).collect();
    while let Some(visit) = pending.pop() {
        if !std::mem::replace(&mut is_visited[visit.node], true) {
            visits.push(visit);
            let (children, depth) = (json.nodes[visit.node].children.iter(), visit.depth + 1);
            pending.extend(children.rev().map(|&Int(node)| Visit { node, depth }));
        }
    }
    visits
}

/// Our export makes its nodes for collision from each entity's Collider and mesh, which come back.
/// One that has been given another child stays.
fn drop_collision(json: &schema::Root, shown: &mut Vec<Visit>) {
    let mut is_dropped = vec![false; json.nodes.len()];
    for &Visit { node: index, .. } in shown.iter().rev() {
        let node = &json.nodes[index];
        is_dropped[index] =
            node.extras.is_for_collision() && node.children.iter().all(|child| is_dropped[child.0]);
    }
    shown.retain(|visit| !is_dropped[visit.node]);
}

/// With one parent each, the nodes that no root reaches are those in or under a cycle.
fn check_no_cycle(reached: &[Visit], parents: &[Option<usize>]) -> Result<()> {
    let mut is_reached = vec![false; parents.len()];
    for visit in reached {
        is_reached[visit.node] = true;
    }
    let Some(stray) = is_reached.iter().position(|reached| !reached) else {
        return Ok(());
    };
    let in_cycle = (0..parents.len()).fold(stray, |node, _| parents[node].unwrap_or(node));
    refuse!("nodes/{in_cycle}: it is its own ancestor, in a cycle of nodes")
}

/// The nodes that the default scene lists, or else the first. `None` if there is no scene.
fn choose_scene<'a>(json: &'a schema::Root, warnings: &mut Warnings) -> Result<Option<&'a [Int]>> {
    if json.scene.is_none() && json.scenes.is_empty() {
        return Ok(None);
    }
    let index = json.scene.unwrap_or_default();
    let scene = json.scenes.find("scenes", index).at("the default scene")?;
    for &node in scene.nodes.iter() {
        (json.nodes.find("nodes", node)).at(format_args!("scenes/{index}"))?;
    }
    if json.scenes.len() > 1 {
        let cause = format!("only scene {index} of {} is placed", json.scenes.len());
        warnings.add("scenes", cause);
    }
    Ok(Some(&scene.nodes))
}

/// The listed nodes that have no listed ancestor: some exporters list children as well as roots.
fn outermost(listed: &[Int], all: &[Visit], parents: &[Option<usize>]) -> Vec<usize> {
    let mut is_shown = vec![false; parents.len()];
    for node in listed {
        is_shown[node.0] = true;
    }
    let has_shown_parent =
        |is_shown: &[bool], node: usize| parents[node].is_some_and(|p| is_shown[p]);
    for &Visit { node, .. } in all {
        is_shown[node] |= has_shown_parent(&is_shown, node);
    }
    let is_outermost = |&node: &usize| !has_shown_parent(&is_shown, node);
    let listed = listed.iter().map(|node| node.0);
    listed.filter(is_outermost).collect()
}
