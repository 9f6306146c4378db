//! glTF's cameras, whose units and direction are also the world's.

use jarvig_protocol::ComponentData;
use jarvig_protocol::components::{Camera, Projection};

use crate::file::{Int, schema};
use crate::output::Output;
use crate::report::Result;

/// The component for the camera at `index`, if that exists and has a known projection.
pub fn read(json: &schema::Root, index: Int, output: &mut Output) -> Result<Option<ComponentData>> {
    let place = format!("cameras/{index}");
    let found = (json.cameras.get(index.0)).and_then(|camera| match camera.r#type.get()? {
        "perspective" => Some((Projection::Perspective, camera.perspective.as_ref()?)),
        "orthographic" => Some((Projection::Orthographic, camera.orthographic.as_ref()?)),
        _ => None,
    });
    let Some((projection, lens)) = found else {
        let cause = "a camera that is neither perspective nor orthographic is skipped";
        output.warnings.add(&place, cause);
        return Ok(None);
    };
    let default = Camera::default();
    let camera = Camera {
        projection,
        yfov: lens.yfov.unwrap_or(default.yfov),
        aspect_ratio: lens.aspect_ratio.unwrap_or(default.aspect_ratio),
        xmag: lens.xmag.map_or(default.xmag, f64::abs),
        ymag: lens.ymag.map_or(default.ymag, f64::abs),
        znear: lens.znear.unwrap_or(default.znear),
        zfar: lens.zfar.unwrap_or(default.zfar),
    };
    output.fit(&place, &camera).map(Some)
}
