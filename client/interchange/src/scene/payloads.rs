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
    let mut payloads = Payloads {
        mesh,
        light_name: None,
        others: Vec::new(),
        data: (registry().types.iter().filter(|info| info.is_data()))
            .filter_map(|info| from_extras(&node.extras, info.id, place, &mut output.warnings))
            .collect(),
    };
    match light::read(json, node, output)? {
        Some(light::Light {
            name,
            mut component,
        }) => {
            let shadows = casts_shadows(&node.extras, component.type_id);
            for (field, is_on) in [("enabled", is_visible), ("cast_shadows", shadows)] {
                let info = registry()
                    .get(component.type_id)
                    .and_then(|it| it.field_named(field));
                component
                    .fields
                    .extend(info.filter(|_| !is_on).map(|it| (it.id, false.into())));
            }
            payloads.light_name = name;
            payloads.others.push(("light", component));
        }
        // A light that is switched off is in the extras alone.
        None => {
            for type_id in [DirectionalLight::TYPE, PointLight::TYPE, SpotLight::TYPE] {
                let light = from_extras(&node.extras, type_id, place, &mut output.warnings);
                payloads.others.extend(light.map(|light| ("light", light)));
            }
        }
    }
    for (word, type_id) in [
        ("probe", SphereReflectionProbe::TYPE),
        ("spawn", Spawn::TYPE),
    ] {
        let found = from_extras(&node.extras, type_id, place, &mut output.warnings);
        payloads.others.extend(found.map(|it| (word, it)));
    }
    Ok(payloads)
}

fn casts_shadows(extras: &Extras, type_id: TypeId) -> bool {
    let fields = registry()
        .get(type_id)
        .and_then(|info| extras.get(&info.name));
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
        let mut read =
            components_from_json(registry(), "its extras", &given).map_err(|it| it.message)?;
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
        warnings.add(
            place,
            format!("a component is left out: {}", ImportError::new(cause)),
        );
        None
    })
}
