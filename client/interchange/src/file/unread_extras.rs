//! Naming the `extras` that an import leaves out.

use std::fmt::Display;

use super::extras::Unread;
use super::schema::Root;
use crate::report::Warnings;

/// Those of an object that is left out go with it, which has a warning of its own.
pub fn warn(json: &Root, warnings: &mut Warnings) {
    // Our own export names each texture's uuid there.
    if json.asset.has_our_extras {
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
        let glossy = material.extensions.specular_glossiness.as_deref();
        let slots = (pbr.iter())
            .flat_map(|pbr| [&pbr.base_color_texture, &pbr.metallic_roughness_texture])
            .chain(glossy.map(|glossy| &glossy.diffuse_texture))
            .chain([
                &material.normal_texture,
                &material.occlusion_texture,
                &material.emissive_texture,
            ]);
        let inner = (slots.flatten().map(|info| Unread(info.has_extras())))
            .chain(pbr.iter().map(|pbr| pbr.extras))
            .chain(glossy.map(|glossy| glossy.extras))
            .chain(
                material
                    .extensions
                    .emissive_strength
                    .iter()
                    .map(|it| it.extras),
            );
        for extras in inner {
            check("the objects within a material", &place, extras);
        }
    }

    for (index, node) in json.nodes.iter().enumerate() {
        if let Some(instancing) = &node.extensions.instancing {
            check(
                "a node's instances",
                &format_args!("nodes/{index}"),
                instancing.extras,
            );
        }
    }
    for (index, camera) in json.cameras.iter().enumerate() {
        let place = format_args!("cameras/{index}");
        for lens in camera.perspective.iter().chain(&camera.orthographic) {
            check("a camera's projection", &place, lens.extras);
        }
    }
    let all = json
        .extensions
        .lights
        .iter()
        .flat_map(|all| all.lights.iter());
    for (index, light) in all.enumerate() {
        let place = format_args!("lights/{index}");
        if let Some(cone) = &light.spot {
            check("a light's cone", &place, cone.extras);
        }
    }
}
