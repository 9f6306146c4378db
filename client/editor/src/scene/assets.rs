//! The world's assets, as every panel names them.

use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::{AssetKind, AssetUuid, builtin, printable};

use crate::text::words;

/// What is dragged from the content browser onto a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DraggedAsset {
    pub uuid: AssetUuid,
    pub kind: AssetKind,
}

/// Each asset's uuid, kind and name.
pub fn assets_in(
    snapshot: &RenderSceneSnapshot,
) -> impl Iterator<Item = (AssetUuid, AssetKind, &str)> {
    (snapshot
        .meshes()
        .map(|it| (it.asset, AssetKind::Mesh, &*it.name)))
    .chain((snapshot.materials()).map(|it| (it.asset, AssetKind::Material, &*it.name)))
    .chain((snapshot.textures()).map(|it| (it.asset, AssetKind::Texture, &*it.name)))
}

/// What the editor calls an asset.
pub fn asset_label(uuid: AssetUuid, name: &str) -> String {
    match name
        .strip_prefix("builtin:")
        .filter(|_| builtin::is_reserved(uuid))
    {
        Some("material") => "White".into(),
        Some(name) => words(&name.replace('-', "_")),
        None if name.is_empty() => "Unnamed".into(),
        None => printable(name).into_owned(),
    }
}
