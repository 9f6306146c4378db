//! Naming the `extras` that an import leaves out.

use std::fmt::Display;

use super::extras::Unread;
use super::schema::Root;
use crate::report::Warnings;

/// Those of animations and further scenes go with them, which has a warning of its own.
pub fn warn(json: &Root, warnings: &mut Warnings) {
    // Our own export names each texture's uuid there.
    if json.asset.is_our_export() {
        return;
    }
    let mut check = |noun: &str, place: &dyn Display, extras: Unread| {
        if extras.0 {
            warnings.add(place, format_args!("the extras of {noun} are left out"));
        }
    };
    check("the top-level object", &"the JSON", json.extras);
    macro_rules! lists {
        ($($list:ident as $name:literal,)*) => {$(
            for (index, item) in json.$list.iter().enumerate() {
                check($name, &format_args!("{}/{index}", $name), item.extras);
            }
        )*};
    }
    lists! {
        buffers as "buffers",
        buffer_views as "bufferViews",
        accessors as "accessors",
        images as "images",
        samplers as "samplers",
        textures as "textures",
        skins as "skins",
    }
    for (mesh, json) in json.meshes.iter().enumerate() {
        for (index, primitive) in json.primitives.iter().enumerate() {
            let place = format_args!("meshes/{mesh}/primitives/{index}");
            check("primitives", &place, primitive.extras);
        }
    }
    for (index, material) in json.materials.iter().enumerate() {
        let (place, pbr) = (
            format_args!("materials/{index}"),
            &material.pbr_metallic_roughness,
        );
        let slots = (pbr.iter())
            .flat_map(|pbr| [&pbr.base_color_texture, &pbr.metallic_roughness_texture])
            .chain([
                &material.normal_texture,
                &material.occlusion_texture,
                &material.emissive_texture,
            ]);
        let inner = slots.flatten().map(|info| info.extras);
        for extras in inner.chain(pbr.iter().map(|pbr| pbr.extras)) {
            check("the objects within a material", &place, extras);
        }
    }

    let cameras = json.nodes.iter().filter_map(|node| Some(node.camera?.0));
    let cameras: foldhash::HashSet<_> = cameras.collect();
    for (index, camera) in json.cameras.iter().enumerate() {
        let place = format_args!("cameras/{index}");
        let is_lost = !camera.extras.is_empty() && !cameras.contains(&index);
        check("cameras that no node has", &place, Unread(is_lost));
        for lens in camera.perspective.iter().chain(&camera.orthographic) {
            check("a camera's projection", &place, lens.extras);
        }
    }
    let lights = json
        .nodes
        .iter()
        .filter_map(|node| Some(node.extensions.light.as_ref()?.light.0));
    let lights: foldhash::HashSet<_> = lights.collect();
    let all = json
        .extensions
        .lights
        .iter()
        .flat_map(|all| all.lights.iter());
    for (index, light) in all.enumerate() {
        let place = format_args!("lights/{index}");
        let is_lost = !light.extras.is_empty() && !lights.contains(&index);
        check("lights that no node has", &place, Unread(is_lost));
        if let Some(cone) = &light.spot {
            check("a light's cone", &place, cone.extras);
        }
    }
}
