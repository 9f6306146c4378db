//! Naming the objects and names that a world has no place for.

use foldhash::HashSet;

use super::schema::{Node, Root, Texture};
use crate::names::is_distinctive;
use crate::report::{Warnings, quoted};

/// What programs call the scenes, cameras and lights that nobody has named.
const MADE_UP: &str =
    "area auxscene camera directional lamp light osg point rootscene sketchfab spot sun";

/// `model_name` is what the model's root will be called.
pub fn warn(json: &Root, model_name: &str, warnings: &mut Warnings) {
    let lights = (json.extensions.lights.as_ref()).map_or(&[][..], |all| &all.lights[..]);
    let light_of = |node: &Node| Some(node.extensions.light.as_ref()?.light);
    let mut check = |list: &str, count: usize, used: HashSet<_>, cause: &str| {
        for index in (0..count).filter(|index| !used.contains(&super::Int(*index))) {
            warnings.add(
                format_args!("{list}/{index}"),
                format_args!("{list} {cause} are left out"),
            );
        }
    };
    let cameras = json.nodes.iter().filter_map(|node| node.camera).collect();
    check("cameras", json.cameras.len(), cameras, "that no node has");
    let used = json.nodes.iter().filter_map(light_of).collect();
    check("lights", lights.len(), used, "that no node has");
    let images = json.textures.iter().flat_map(Texture::sources).collect();
    check("images", json.images.len(), images, "that no texture has");
    if !json.scenes.is_empty() {
        let roots = json.scenes.iter().flat_map(|scene| scene.nodes.iter());
        let children = json.nodes.iter().flat_map(|node| node.children.iter());
        let placed = roots.chain(children).copied().collect();
        check("nodes", json.nodes.len(), placed, "that are in no scene");
    }

    // A name that its program made up, or that an entity has too, is no loss.
    let is_lost = |name: Option<&str>, kept: &str| {
        let is_chosen = |name| is_distinctive(start(name), &format!("{MADE_UP} {}", start(kept)));
        name.is_some_and(is_chosen) && !json.asset.has_our_extras
    };
    let scene = json.scene.unwrap_or_default();
    if is_lost(
        json.scenes.get(scene.0).and_then(|it| it.name.get()),
        model_name,
    ) {
        let cause = "its name is left out, as the root takes the file's";
        warnings.add(format_args!("scenes/{scene}"), cause);
    }
    for (index, node) in json.nodes.iter().enumerate() {
        let place = format_args!("nodes/{index}");
        let camera = node
            .camera
            .and_then(|it| json.cameras.get(it.0)?.name.get());
        if is_lost(camera, node.name.get().unwrap_or_default()) {
            warnings.add(
                place,
                "its camera's name is left out, as the entity takes the node's",
            );
        }
        // Beside a mesh, a light gets an entity of its own.
        let light = light_of(node).and_then(|it| lights.get(it.0)?.name.get());
        if node.mesh.is_none() && node.name.get().is_some_and(|own| is_lost(light, own)) {
            warnings.add(
                place,
                "its light's name is left out, as the entity takes the node's",
            );
        }
        let columns = node
            .extensions
            .instancing
            .iter()
            .flat_map(|it| it.attributes.keys());
        for name in
            columns.filter(|name| !["TRANSLATION", "ROTATION", "SCALE"].contains(&name.as_str()))
        {
            warnings.add(
                place,
                format_args!(
                    "the attribute {} of its instances is left out",
                    quoted(name)
                ),
            );
        }
    }
}

/// Enough of a name to judge it by, since comparing words takes quadratic time.
fn start(name: &str) -> &str {
    &name[..name.floor_char_boundary(64)]
}
