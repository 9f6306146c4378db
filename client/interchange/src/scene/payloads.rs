//! A node's mesh, light and other components, from glTF and from the `extras` of our own export.

use jarvig_protocol::components::{
    Described, DirectionalLight, MeshRenderer, PointLight, Spawn, SphereReflectionProbe, SpotLight,
    registry,
};
use jarvig_protocol::json::components_from_json;
use jarvig_protocol::{AssetUuid, ComponentData, TypeId};
use serde_json::Map;

use super::light;
use crate::file::{Extras, schema};
use crate::output::Output;
use crate::report::{ImportError, Result, Warnings};

pub struct Payloads<'a> {
    pub mesh: Option<ComponentData>,
    pub light_name: Option<&'a str>,
    /// Each with a noun that names it.
    pub others: Vec<(&'static str, ComponentData)>,
    /// Components that only hold values, and so stay on the node's own entity.
    pub data: Vec<ComponentData>,
}

pub fn read<'a>(
    json: &'a schema::Root,
    (node, place): (&schema::Node, &str),
    mesh: Option<AssetUuid>,
    is_visible: bool,
    output: &mut Output,
) -> Result<Payloads<'a>> {
    let mesh = mesh.map(|mesh| {
        let renderer = MeshRenderer {
            mesh,
            visible: is_visible && !node.is_mesh_hidden(),
            cast_shadows: casts_shadows(&node.extras, MeshRenderer::TYPE),
            ..MeshRenderer::default()
        };
        renderer.to_data()
    });
    let data = (registry().types.iter().filter(|info| info.is_data()))
        .filter_map(|info| from_extras(&node.extras, info.id, place, &mut output.warnings))
        .collect();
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
            let found = from_extras(&node.extras, type_id, place, &mut output.warnings);
            others.extend(found.map(|component| (word, component)));
        }
    }
    Ok(Payloads {
        mesh,
        light_name: light_name.flatten(),
        others,
        data,
    })
}

fn casts_shadows(extras: &Extras, type_id: TypeId) -> bool {
    let fields = (registry().get(type_id)).and_then(|info| extras.get(&info.name));
    fields.is_none_or(|fields| fields["cast_shadows"] != false)
}

/// A whole component, if the extras hold it as a server would take it.
pub fn from_extras(
    extras: &Extras,
    type_id: TypeId,
    place: &str,
    warnings: &mut Warnings,
) -> Option<ComponentData> {
    let info = registry().get(type_id)?;
    let given = Map::from_iter([(info.name.clone(), extras.get(&info.name)?.clone())]);
    let check = || {
        let mut read = components_from_json(registry(), "its extras", &given)
            .map_err(|error| error.message)?;
        for (id, value) in read.iter_mut().flat_map(|data| &mut data.fields) {
            if let Some(field) = info.field(*id) {
                let named = |cause| format!("{}.{}: {cause}", info.name, field.name);
                *value = field.kind.check(value.clone()).map_err(named)?;
            }
        }
        let spots = read.iter().filter(|data| data.type_id == SpotLight::TYPE);
        let mut spots = spots.filter_map(|data| SpotLight::from_fields(&data.fields));
        if spots.any(|spot| spot.inner_cone > spot.outer_cone) {
            return Err("the inner cone is wider than the outer".to_owned());
        }
        Ok(read.pop())
    };
    check().unwrap_or_else(|cause| {
        let cause = ImportError::new(cause);
        warnings.add(place, format!("a component is left out: {cause}"));
        None
    })
}
