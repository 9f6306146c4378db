//! Lights, as KHR_lights_punctual has them.

use jarvig_protocol::ComponentData;
use jarvig_protocol::components::{DirectionalLight, PointLight, SpotLight};
use serde_json::{Value, json};

use super::{read, within_one};

/// glTF wants the inner cone strictly inside the outer.
const LEAST_FADE: f64 = 1e-5;

/// The light that a component is, unless it is something else or is switched off.
pub fn light(data: &ComponentData) -> Option<Value> {
    if let Some(sun) = read::<DirectionalLight>(data).filter(|sun| sun.enabled) {
        return Some(object("directional", sun.color, sun.intensity, 0.0));
    }
    if let Some(point) = read::<PointLight>(data).filter(|point| point.enabled) {
        return Some(object("point", point.color, point.intensity, point.range));
    }
    let spot = read::<SpotLight>(data).filter(|spot| spot.enabled)?;
    let mut light = object("spot", spot.color, spot.intensity, spot.range);
    let outer = spot.outer_cone.max(LEAST_FADE);
    let inner = spot.inner_cone.min(outer - LEAST_FADE);
    light["spot"] = json!({"innerConeAngle": inner, "outerConeAngle": outer});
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
