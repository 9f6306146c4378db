//! Materials for textures.

use foldhash::HashSet;
use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{Asset, AssetContent, AssetUuid, Command, TextureBinding};

use crate::framework::Context;
use crate::scene::asset_label;
use crate::text::free_name;

/// A plain material with a texture as its base colour.
pub fn textured_material(texture: AssetUuid) -> Material {
    Material {
        base_color_texture: Some(Box::new(TextureBinding::new(texture))),
        roughness: 0.85,
        ..Material::default()
    }
}

/// A material that has a texture as its base colour. If the world has none, it comes with the
/// command that makes it, which must go ahead of its use in a [predicted](Context::send_predicted) request.
pub fn material_for_texture(
    cx: &Context,
    texture: AssetUuid,
) -> Option<(AssetUuid, Option<Command>)> {
    let snapshot = cx.snapshot();
    let record = snapshot.textures().find(|record| record.asset == texture)?;
    let has_it = |material: &Material| {
        (material.base_color_texture.as_ref()).is_some_and(|slot| slot.texture == texture)
    };
    let known = snapshot.materials().filter(|it| has_it(&it.material));
    let known = known.min_by_key(|it| (it.material.base_color != [1.0; 4], &it.name, it.asset));
    let content = AssetContent::Material(textured_material(texture).to_fields());
    let asked = cx
        .requests
        .predictions
        .sent()
        .find_map(|command| match command {
            Command::CreateAsset(asset) if asset.content == content => Some(asset.uuid),
            _ => None,
        });
    if let Some(material) = known.map(|it| it.asset).or(asked) {
        return Some((material, None));
    }
    let taken: HashSet<_> = snapshot.materials().map(|it| &*it.name).collect();
    let asset = Asset {
        uuid: AssetUuid::random(),
        name: free_name(&asset_label(texture, &record.name), |name| {
            taken.contains(name)
        }),
        folder: record.folder.clone(),
        source: None,
        content,
    };
    Some((asset.uuid, Some(Command::CreateAsset(Box::new(asset)))))
}
