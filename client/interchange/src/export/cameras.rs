//! Cameras, as glTF has them.

use jarvig_protocol::components::{Camera, Projection};
use serde_json::{Value, json};

/// glTF wants a perspective camera's near plane in front of it.
const LEAST_NEAR: f64 = 1e-6;
/// How deep an orthographic camera sees that has no far plane, since glTF wants one.
const FAR: f64 = 1e6;

pub fn camera(camera: &Camera) -> Value {
    if camera.projection == Projection::Orthographic {
        let znear = camera.znear;
        let zfar = Some(camera.zfar).filter(|zfar| *zfar > znear);
        let zfar = zfar.unwrap_or(znear + FAR);
        let lens = json!({"xmag": camera.xmag, "ymag": camera.ymag, "znear": znear, "zfar": zfar});
        return json!({"type": "orthographic", "orthographic": lens});
    }
    let znear = camera.znear.max(LEAST_NEAR);
    let mut lens = json!({"yfov": camera.yfov, "znear": znear});
    if camera.zfar > znear {
        lens["zfar"] = camera.zfar.into();
    }
    if camera.aspect_ratio > 0.0 {
        lens["aspectRatio"] = camera.aspect_ratio.into();
    }
    json!({"type": "perspective", "perspective": lens})
}
