//! The scene: a node for each entity, and then the nodes that those need beside their own.

use std::io;

use glam::DQuat;
use jarvig_protocol::components::{
    Camera, Described, Environment, Extras, Layer, MeshRenderer, Terrain, Transform,
};
use jarvig_protocol::json::components_to_json;
use jarvig_protocol::{AssetUuid, Class, ComponentData, EntityDetails, layers};
use serde_json::{Value, json};

use super::artists_hulls::ArtistsHulls;
use super::collision::{Shown, Solid, collider_of, intangible, outline};
use super::glb::{self, Node};
use super::layout::Layout;
use super::meshes::Drawing;
use super::unreal::GivenHull;
use super::{CollisionFormat, Exporter, cameras, extras, lights, named, read, scope};
use crate::file::{COMPONENTS_KEY, HIDDEN_MESH_KEY, LAYER_KEY, PREFAB_KEY, UUID_KEY};
use crate::heightmap::without_heightmap_source;

/// An entity, with what its place in the world gives it.
struct Placed<'a> {
    entity: &'a EntityDetails,
    index: usize,
    layer: AssetUuid,
    /// Whether its mesh has gone into a merged one.
    is_merged: bool,
    /// For Unreal: the hulls that came with its mesh, and whether it is such a hull itself.
    given_hulls: Vec<GivenHull>,
    is_given_hull: bool,
}

impl Exporter<'_> {
    pub(super) fn scene(&mut self, entities: &[EntityDetails]) -> io::Result<()> {
        let is_settings = |entity: &&EntityDetails| entity.component(Environment::TYPE).is_some();
        let (settings, entities): (Vec<_>, Vec<_>) = entities.iter().partition(is_settings);
        let (layout, layers) = (Layout::of(&entities), scope::layers_of(&entities));
        let plan = self.plan_batches(&entities, &layout)?;
        let kept = Vec::from_iter((0..entities.len()).filter(|index| plan.has_node(*index)));
        // The last holds the roots.
        let mut children = vec![Vec::new(); entities.len() + 1];
        for (node, &index) in kept.iter().enumerate() {
            children[layout.parent(index).unwrap_or(entities.len())].push(node);
        }
        self.glb.reserve_nodes(kept.len());
        let mut hulls = ArtistsHulls::default();
        if self.options.collision == CollisionFormat::Ucx {
            hulls = ArtistsHulls::among(&entities, &layout);
            self.names
                .count(kept.iter().map(|&index| &*entities[index].name));
        }

        let mut scene_extras = extras::Pooled::default();
        for index in kept {
            if index.is_multiple_of(1024) {
                (self.check_cancelled)()?;
            }
            let given = |&hull: &usize| {
                let renderer = entities[hull].components.iter().find_map(read)?;
                Some((
                    renderer,
                    layout.world(index).inverse() * *layout.world(hull),
                ))
            };
            // The hulls of a mesh that is merged stand by themselves.
            let has_owner = hulls
                .owner_of(index)
                .is_some_and(|owner| !plan.is_merged(owner));
            let placed = Placed {
                given_hulls: hulls.of(index).iter().filter_map(given).collect(),
                is_given_hull: has_owner,
                entity: entities[index],
                index,
                layer: layers[index],
                is_merged: plan.is_merged(index),
            };
            let below = std::mem::take(&mut children[index]);
            let (node, mut kept) = self.node(&placed, below, &layout)?;
            scene_extras.add(std::mem::take(&mut kept.scene));
            self.glb.credit(kept);
            self.glb.push(glb::NODES, &node)?;
        }
        let mut roots = children.pop().unwrap_or_default();
        roots.extend(self.write_batches(&plan, &entities, (&layout, &layers))?);

        let mut scene = named("World");
        if !roots.is_empty() {
            scene["nodes"] = roots.into();
        }
        if let Some(settings) = settings.first() {
            let (uuid, name) = (settings.uuid.to_string(), &settings.name);
            for data in &settings.components {
                self.tables.add(self.types, data);
            }
            let components = components_to_json(self.types, &settings.components);
            scene["extras"] = json!({"uuid": uuid, "name": name, COMPONENTS_KEY: components});
            extras::add_foreign(&mut scene["extras"], &scene_extras.text());
        }
        self.glb.push("scenes", &scene).map(drop)
    }

    /// An entity's node, and what of its imported extras belongs to the whole file.
    fn node(
        &mut self,
        placed: &Placed<'_>,
        children: Vec<usize>,
        layout: &Layout,
    ) -> io::Result<(Node, Extras)> {
        let entity = placed.entity;
        let mut node = Node {
            name: self.names.unique(&entity.name, entity.uuid),
            children,
            ..posed(entity)
        };
        node.extras[UUID_KEY] = entity.uuid.to_string().into();
        let mut kept = (entity.components.iter().find_map(read::<Extras>)).unwrap_or_default();
        let collider = collider_of(entity);
        // A node holds one mesh and one light.
        let (mut has_mesh, mut has_light, mut shown) = (false, false, Vec::new());
        let is_payload = |data: &&ComponentData| {
            !matches!(data.type_id, Transform::TYPE | Extras::TYPE | Layer::TYPE)
        };
        for data in entity.components.iter().filter(is_payload) {
            let info = self.types.get(data.type_id);
            let is_taken = match info.and_then(|info| info.class) {
                Some(Class::Mesh | Class::Block | Class::Terrain) if placed.is_merged => continue,
                Some(Class::Mesh | Class::Block | Class::Terrain) => {
                    std::mem::replace(&mut has_mesh, true)
                }
                Some(Class::Light) => std::mem::replace(&mut has_light, true),
                _ => false,
            };
            let further = info.filter(|_| is_taken);
            let mut further =
                further.map(|info| Node::named(format!("{} {}", node.name, info.name)));
            let holder = further.as_mut().unwrap_or(&mut node);
            if let Some(drawing) = Drawing::of(data, layout, placed.index) {
                let world = layout.world(placed.index);
                shown.extend(self.draw(
                    holder,
                    (drawing, &placed.given_hulls),
                    (collider.as_ref(), world),
                )?);
            }
            self.payload(holder, data, &mut kept)?;
            if let Some(further) = further {
                node.children.push(self.glb.push_further(&further)?);
            }
        }
        let world = layout.world(placed.index);
        if !placed.is_given_hull {
            self.add_collision(&mut node, (collider.as_ref(), world), &shown)?;
        }
        self.name_layer(&mut node, placed.layer)?;
        if let Some(instance) = entity.instance() {
            let (uuid, name) = (instance.prefab, &self.asset(instance.prefab)?.name);
            let prefab = json!({UUID_KEY: uuid.to_string(), "name": name});
            node.extras[COMPONENTS_KEY][PREFAB_KEY] = prefab;
        }
        if entity.component(Terrain::TYPE).is_some() {
            kept.json = without_heightmap_source(&kept.json).unwrap_or(kept.json);
        }
        extras::add_kept(&mut node.extras, &kept);
        Ok((node, kept))
    }

    pub(super) fn name_layer(&self, node: &mut Node, layer: AssetUuid) -> io::Result<()> {
        if layer != layers::DEFAULT {
            node.extras[COMPONENTS_KEY][LAYER_KEY] = json!(self.asset(layer)?.name);
        }
        Ok(())
    }

    /// Gives a node its mesh, unless that is empty.
    fn draw<'d>(
        &mut self,
        node: &mut Node,
        (drawing, given_hulls): (Drawing<'d>, &[GivenHull]),
        solid: Solid<'_>,
    ) -> io::Result<Option<Shown<'d>>> {
        if !drawing.casts_shadows() {
            mark_shadowless(node);
        }
        // A modelling program keeps only the meshes that nodes have, and this one stops a pawn.
        let is_clear = !drawing.is_visible()
            && self.options.collision == CollisionFormat::None
            && outline(solid.0, &drawing).is_some();
        let variant = self.mesh_variant(&drawing, solid.0, given_hulls);
        let Some((mesh, is_new)) = self.mesh(&drawing, (variant, is_clear))? else {
            return Ok(None);
        };
        node.mesh = Some(mesh.index).filter(|_| drawing.is_visible() || is_clear);
        if !drawing.is_visible() {
            node.extras[COMPONENTS_KEY][HIDDEN_MESH_KEY] = mesh.index.into();
        }
        // Unreal keeps collision with a mesh, so that of its first node serves them all.
        if is_new && drawing.is_visible() && self.options.collision == CollisionFormat::Ucx {
            self.add_hulls(node, solid, (&drawing, given_hulls))?;
        }
        // Paint floats just above the ground, so it has a node that stops nobody.
        if let Drawing::Terrain(terrain) = &drawing
            && let Some(paint) = self.paint(terrain)?
        {
            let mut child = Node::named(format!("{} paint", node.name));
            child.mesh = Some(paint.index);
            self.payload(&mut child, &intangible().to_data(), &mut Extras::default())?;
            node.children.push(self.glb.push_further(&child)?);
        }
        Ok(Some(Shown { drawing, mesh }))
    }

    /// Puts a component on a node: in glTF's terms as far as they go, and the rest in `extras`.
    pub(super) fn payload(
        &mut self,
        node: &mut Node,
        data: &ComponentData,
        kept: &mut Extras,
    ) -> io::Result<()> {
        let mut trimmed = None;
        if data.type_id == MeshRenderer::TYPE {
            return Ok(());
        } else if data.type_id == Terrain::TYPE {
            let fields = &mut trimmed.insert(data.clone()).fields;
            fields.retain(|(field, _)| !Terrain::PLANES.contains(field));
        } else if let Some(camera) = read::<Camera>(data) {
            let mut camera = cameras::camera(&camera);
            extras::attach(&mut camera, &mut kept.camera);
            node.camera = Some(self.glb.push("cameras", &camera)?);
        } else if let Some(mut light) = lights::light(data) {
            if !node.name.is_empty() {
                light["name"] = node.name.clone().into();
            }
            extras::attach(&mut light, &mut kept.light);
            self.glb.extensions.insert("KHR_lights_punctual");
            let light = self.glb.push(glb::LIGHTS, &light)?;
            node.extensions.light = Some(json!({"light": light}));
        }
        let data = trimmed.as_ref().unwrap_or(data);
        self.tables.add(self.types, data);
        let components = components_to_json(self.types, std::slice::from_ref(data));
        if let Value::Object(components) = components {
            for (name, mut fields) in components {
                // Blender would turn all of our extras into text for one null in a list.
                let faces = fields.get_mut("faces").and_then(Value::as_array_mut);
                let faces = faces
                    .into_iter()
                    .flatten()
                    .filter(|_| !data.type_id.is_custom());
                faces
                    .filter(|face| face.is_null())
                    .for_each(|face| *face = json!({}));
                match data.type_id.is_custom() {
                    true => extras::add_custom(&mut node.extras, &name, fields),
                    false => node.extras[COMPONENTS_KEY][name] = fields,
                }
            }
        }
        Ok(())
    }
}

pub(super) fn mark_shadowless(node: &mut Node) {
    node.extras[COMPONENTS_KEY]["MeshRenderer"] = json!({"cast_shadows": false});
}

fn posed(entity: &EntityDetails) -> Node {
    let fields = entity.component(Transform::TYPE).map(Vec::as_slice);
    let pose = Transform::from_known_fields(fields.unwrap_or_default());
    let still = Transform::default();
    let unit = |turn| (DQuat::from_array(turn).normalize().to_array()).map(|x| x.clamp(-1.0, 1.0));
    Node {
        translation: Some(pose.position).filter(|it| *it != still.position),
        rotation: (Some(pose.rotation).filter(|it| *it != still.rotation)).map(unit),
        scale: Some(pose.scale).filter(|it| *it != still.scale),
        ..Node::default()
    }
}
