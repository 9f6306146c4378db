//! KHR_lights_punctual, whose units and direction are also the world's.

use std::f64::consts::FRAC_PI_4;

use jarvig_protocol::ComponentData;
use jarvig_protocol::components::{DirectionalLight, PointLight, SpotLight};

use crate::file::schema;
use crate::output::Output;
use crate::report::{Result, quoted, refuse};

/// The name and the component of a node's light, if it has one of a known type.
pub fn read<'a>(
    json: &'a schema::Root,
    node: &schema::Node,
    output: &mut Output,
) -> Result<Option<(Option<&'a str>, ComponentData)>> {
    let Some(index) = node.extensions.light.as_ref().map(|found| found.light) else {
        return Ok(None);
    };
    let place = format!("lights/{index}");
    let Some(light) = (json.extensions.lights.as_ref()).and_then(|all| all.lights.get(index.0))
    else {
        refuse!("{place} does not exist");
    };
    let color = light.color.unwrap_or([1.0; 3]);
    let intensity = light.intensity.unwrap_or(1.0);
    // Blender has no range, and keeps the one in our own extras.
    let kept = ["PointLight", "SpotLight"].map(|name| node.extras.get(name)?["range"].as_f64());
    let range = light.range.or(kept[0]).or(kept[1]).unwrap_or(0.0);
    let component = match light.r#type.as_str() {
        "directional" => {
            let light = DirectionalLight {
                color,
                intensity,
                ..DirectionalLight::default()
            };
            output.fit(&place, &light)?
        }
        "point" => {
            let light = PointLight {
                color,
                intensity,
                range,
                ..PointLight::default()
            };
            output.fit(&place, &light)?
        }
        "spot" => {
            let cone = light.spot.as_ref();
            let inner_cone = cone.map_or(0.0, |cone| cone.inner_cone_angle);
            let outer_cone = cone.and_then(|c| c.outer_cone_angle).unwrap_or(FRAC_PI_4);
            if inner_cone > outer_cone {
                let cause = "the inner cone is wider than the outer, and is narrowed to it";
                output.warnings.add(&place, cause);
            }
            let light = SpotLight {
                color,
                intensity,
                range,
                inner_cone: inner_cone.min(outer_cone),
                outer_cone,
                ..SpotLight::default()
            };
            output.fit(&place, &light)?
        }
        other => {
            let cause = format!("a light of type {} is skipped", quoted(other));
            output.warnings.add(&place, cause);
            return Ok(None);
        }
    };
    Ok(Some((light.name.get(), component)))
}

/// Those of a node's light, as JSON.
pub fn extras(json: &schema::Root, node: &schema::Node, output: &mut Output) -> String {
    let found = node
        .extensions
        .light
        .as_ref()
        .and_then(|schema::NodeLight { light: index }| {
            let light = json.extensions.lights.as_ref()?.lights.get(index.0)?;
            Some(output.foreign_extras(&light.extras, &format!("lights/{index}")))
        });
    found.unwrap_or_default()
}
