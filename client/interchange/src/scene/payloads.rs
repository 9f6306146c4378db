//! A node's mesh, light and other components, from glTF and from the `extras` of our own export.

use jarvig_protocol::components::{
    self, Camera, Collider, ColliderShape, Described, DirectionalLight, MeshRenderer, PointLight,
    Spawn, SphereReflectionProbe, SpotLight, registry,
};
use jarvig_protocol::{AssetUuid, ComponentData, EntityUuid, TypeId};

use super::collision::{self, Hulls};
use super::{camera, light};
use crate::extras::{Ours, built_in};
use crate::file::{Extras, schema};
use crate::output::Output;
use crate::report::{Result, Warnings};

pub struct Payloads<'a> {
    pub mesh: Option<ComponentData>,
    pub light_name: Option<&'a str>,
    /// Each with a noun that names it.
    pub others: Vec<(&'static str, ComponentData)>,
    /// Components that only hold values, and so stay on the node's own entity.
    pub data: Vec<ComponentData>,
    /// Without the light's, since that may get an entity of its own.
    pub extras: components::Extras,
    pub light_extras: String,
    /// The uuid by which the custom components of our own export refer to the node.
    pub exported_as: Option<EntityUuid>,
}

pub fn read<'a>(
    json: &'a schema::Root,
    (node, place): (&schema::Node, &str),
    (mesh, hulls): (Option<AssetUuid>, &Hulls<'_>),
    is_visible: bool,
    output: &mut Output,
) -> Result<Payloads<'a>> {
    let by_name = hulls.shape_of(node);
    let is_hull = by_name == Some(ColliderShape::Convex);
    warn_of_losses(node, place, &mut output.warnings);
    let mesh = mesh.map(|mesh| {
        let renderer = MeshRenderer {
            mesh,
            visible: is_visible && !node.is_mesh_hidden() && !is_hull,
            cast_shadows: casts_shadows(&node.extras, MeshRenderer::TYPE),
            ..MeshRenderer::default()
        };
        renderer.to_data()
    });
    let mut data: Vec<_> = (registry().types.iter())
        .filter(|info| info.is_data() && info.id != components::Layer::TYPE)
        .filter_map(|info| built_in(&node.extras, info.id, place, &mut output.warnings))
        .collect();
    let has = |data: &[ComponentData], id| data.iter().any(|found| found.type_id == id);
    if !has(&data, Collider::TYPE) {
        let named = by_name.map(|shape| Collider {
            shape,
            ..Collider::default()
        });
        let collider = collision::body(json, (node, place), &mut output.warnings).or(named);
        data.extend(collider.map(|collider| collider.to_data()));
    }
    // Our own export has the exact camera in its extras, unless another program has changed it.
    if let Some(index) = node.camera
        && !(json.asset.is_our_export() && has(&data, Camera::TYPE))
    {
        data.retain(|found| found.type_id != Camera::TYPE);
        data.extend(camera::read(json, index, output)?);
    }
    let sorted = output.sort_extras(json, &node.extras, Ours::UuidAndComponents, place);
    // Our own export has here what found no place in glTF's terms.
    let kept = data.extract_if(.., |data| data.type_id == components::Extras::TYPE);
    let mut extras = components::Extras::from_known_fields(
        &kept.last().map(|data| data.fields).unwrap_or_default(),
    );
    if extras.json.is_empty() {
        extras.json = sorted.foreign;
    }
    if let Some(index) = node.camera
        && let Some(camera) = json.cameras.get(index.0)
        && extras.camera.is_empty()
    {
        extras.camera = output.foreign_extras(&camera.extras, &format!("cameras/{index}"));
    }
    let mut light_extras = std::mem::take(&mut extras.light);
    if light_extras.is_empty() {
        light_extras = light::extras(json, node, output);
    }
    data.extend(sorted.custom);
    let (light_name, light) = light::read(json, node, output)?.unzip();
    let mut others = Vec::new();
    if let Some(mut light) = light {
        let info = registry().get(light.type_id);
        let shadows = casts_shadows(&node.extras, light.type_id);
        for (name, is_on) in [("enabled", is_visible), ("cast_shadows", shadows)] {
            if !is_on && let Some(field) = info.and_then(|info| info.field_named(name)) {
                light.fields.push((field.id, false.into()));
            }
        }
        others.push(("light", light));
    }
    let has_light = !others.is_empty();
    for (word, type_id) in [
        // A light that is switched off is in the extras alone.
        ("light", DirectionalLight::TYPE),
        ("light", PointLight::TYPE),
        ("light", SpotLight::TYPE),
        ("probe", SphereReflectionProbe::TYPE),
        ("spawn", Spawn::TYPE),
    ] {
        if !(has_light && word == "light") {
            let found = built_in(&node.extras, type_id, place, &mut output.warnings);
            others.extend(found.map(|component| (word, component)));
        }
    }
    Ok(Payloads {
        mesh,
        light_name: light_name.flatten(),
        others,
        data,
        extras,
        light_extras,
        exported_as: sorted.uuid,
    })
}

/// What our own export has in a node's extras, and an import does not bring back.
fn warn_of_losses(node: &schema::Node, place: &str, warnings: &mut Warnings) {
    if (["Block", "Solid", "Terrain"].iter()).any(|name| node.extras.get(name).is_some()) {
        let cause =
            "blocks, solids and terrains become plain meshes; level text keeps them as they are";
        warnings.add(place, cause);
    }
    if node.is_mesh_hidden() && node.mesh.is_none() {
        warnings.add(place, "its hidden mesh is no longer in the file, and so stops nobody; `export --collision none` \
            writes such meshes so that other programs keep them");
    }
}

fn casts_shadows(extras: &Extras, type_id: TypeId) -> bool {
    let fields = (registry().get(type_id)).and_then(|info| extras.get(&info.name));
    fields.is_none_or(|fields| fields["cast_shadows"] != false)
}
