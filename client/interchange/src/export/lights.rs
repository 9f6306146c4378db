//! Lights, as KHR_lights_punctual has them.

use jarvig_protocol::ComponentData;
use jarvig_protocol::components::{DirectionalLight, PointLight, SpotLight};
use serde_json::{Value, json};

use super::{read, within_one};

/// glTF wants the inner cone strictly inside the outer.
const LEAST_FADE: f64 = 1e-5;

/// The light that a component is, unless it is something else or is switched off.
pub fn light(data: &ComponentData) -> Option<Value> {
    if let Some(it) = read::<DirectionalLight>(data) {
        return it
            .enabled
            .then(|| object("directional", it.color, it.intensity, 0.0));
    }
    if let Some(it) = read::<PointLight>(data) {
        return it
            .enabled
            .then(|| object("point", it.color, it.intensity, it.range));
    }
    let it = read::<SpotLight>(data).filter(|it| it.enabled)?;
    let mut light = object("spot", it.color, it.intensity, it.range);
    let outer = it.outer_cone.max(LEAST_FADE);
    light["spot"] =
        json!({"innerConeAngle": it.inner_cone.min(outer - LEAST_FADE), "outerConeAngle": outer});
    Some(light)
}

fn object(kind: &str, color: [f64; 3], intensity: f64, range: f64) -> Value {
    let (color, intensity) = within_one(color, intensity);
    let mut light = json!({"type": kind, "color": color, "intensity": intensity});
    if range > 0.0 {
        light["range"] = range.into();
    }
    light
}
