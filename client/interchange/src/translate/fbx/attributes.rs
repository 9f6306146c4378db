//! Lights, cameras and user properties.

use std::f64::consts::PI;

use serde_json::{Map, Value, json};
use ufbx::{Camera, Element, Light, LightType, Node, PropFlags, PropType, Scene};

use super::space::{Space, is_blender};
use crate::report::quoted;
use crate::translate::load::vector;
use crate::translate::{Builder, push};

/// User properties that programs write for themselves.
const BOOKKEEPING: [&str; 4] = [
    "currentUVSet",
    "filmboxTypeID",
    "lockInfluenceWeights",
    "MaxHandle",
];
/// What Blender's glTF exporter takes a watt for.
const LUMENS_PER_WATT: f64 = 683.0;

/// The user properties as an object, or `null`.
pub fn extras(element: &Element) -> Value {
    let props = element.props.props.iter();
    let props = props.filter(|it| {
        it.flags.has_any(PropFlags::USER_DEFINED) && !BOOKKEEPING.contains(&&*it.name)
    });
    let entries = props.filter_map(|prop| {
        let ufbx::Vec4 { x, y, z, w } = prop.value_vec4;
        let value = match prop.type_ {
            PropType::Compound | PropType::Blob | PropType::Reference => return None,
            PropType::Boolean => json!(prop.value_int != 0),
            PropType::Integer => json!(prop.value_int),
            PropType::Number | PropType::Distance => json!(x),
            PropType::String | PropType::DateTime => json!(&*prop.value_str),
            PropType::ColorWithAlpha => json!([x, y, z, w]),
            PropType::Unknown if !prop.value_str.is_empty() => json!(&*prop.value_str),
            PropType::Unknown if !prop.flags.has_any(PropFlags::VALUE_VEC3) => json!(x),
            _ => json!([x, y, z]),
        };
        Some((prop.name.to_string(), value))
    });
    Some(Map::from_iter(entries))
        .filter(|it| !it.is_empty())
        .into()
}

/// Gives `json` the light and the camera of `node`.
pub fn add(scene: &Scene, node: &Node, space: &Space, json: &mut Value, builder: &mut Builder<'_>) {
    if let Some(own) = &node.light {
        let place = format!("node {}", quoted(&node.element.name));
        if matches!(own.type_, LightType::Area | LightType::Volume) {
            builder.warn(place, "an area or volume light becomes a point light");
        }
        let lights = &mut builder.json["extensions"]["KHR_lights_punctual"]["lights"];
        json["extensions"]["KHR_lights_punctual"]["light"] =
            push(lights, light(own, is_blender(scene))).into();
    }
    if let Some(own) = &node.camera {
        json["camera"] = builder
            .push("cameras", camera(own, space.unit, space.scale(node)))
            .into();
    }
}

/// FBX has no unit of light. Blender writes watts, and in other programs 1 lights white fully.
fn light(light: &Light, is_blender: bool) -> Value {
    let (kind, per_watt) = match light.type_ {
        LightType::Directional => ("directional", LUMENS_PER_WATT),
        LightType::Spot => ("spot", LUMENS_PER_WATT / (4.0 * PI)),
        _ => ("point", LUMENS_PER_WATT / (4.0 * PI)),
    };
    let unit = if is_blender { per_watt } else { PI };
    let color = vector(light.color);
    let brightest = color.max_element().max(1.0);
    let [inner, outer] = [light.inner_angle, light.outer_angle].map(|it| it.to_radians() / 2.0);
    // Maya writes its cone as the inner angle, and the outer one only with a penumbra.
    let outer = Some(outer.max(inner)).filter(|&it| it > 0.0);
    json!({
        "type": kind,
        "color": (color / brightest).to_array(),
        "intensity": light.intensity * unit * brightest * f64::from(light.cast_light),
        "spot": {"innerConeAngle": inner, "outerConeAngle": outer},
        "extras": extras(&light.element),
    })
}

fn camera(camera: &Camera, world_unit: f64, own_unit: f64) -> Value {
    let positive = |x: f64| (x > 0.0).then_some(x);
    let mut lens = json!({
        "znear": positive(camera.near_plane * world_unit),
        "zfar": positive(camera.far_plane * world_unit),
    });
    let kind = if camera.projection_mode == ufbx::ProjectionMode::Perspective {
        lens["yfov"] = positive(camera.field_of_view_deg.y.to_radians()).into();
        lens["aspectRatio"] = positive(camera.aspect_ratio).into();
        "perspective"
    } else {
        lens["xmag"] = positive(camera.orthographic_size.x * own_unit / 2.0).into();
        lens["ymag"] = positive(camera.orthographic_size.y * own_unit / 2.0).into();
        "orthographic"
    };
    json!({"type": kind, kind: lens, "extras": extras(&camera.element)})
}
