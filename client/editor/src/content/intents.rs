//! Using, making and deleting assets.

use jarvig_protocol::components::Described;
use jarvig_protocol::snapshot::InstanceRecord;
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetUuid, Command, Fields, builtin, excerpt,
};

use super::{ContentBrowser, Opened, PANE};
use crate::create::{Creator, textured_material};
use crate::framework::{Context, Intent, Level, Then};
use crate::scene::{DraggedAsset, find_material, find_mesh};
use crate::text::suffixed;

/// Something that the user does with an asset, in the content browser or the inspector.
pub(super) type AssetWork = fn(&mut ContentBrowser, &mut Context, AssetUuid);

pub(super) fn intent(work: AssetWork, asset: AssetUuid) -> Intent {
    Intent::with(move |browser, cx| work(browser, cx, asset))
}

/// Shows an asset in the inspector, or with none the selection again.
pub fn inspect(asset: Option<AssetUuid>) -> Intent {
    Intent::with(move |browser: &mut ContentBrowser, cx| match asset {
        Some(asset) => browser.open(cx, asset, Opened::Existing),
        None => browser.selected = None,
    })
}

impl ContentBrowser {
    /// Puts a mesh or a prefab in the world.
    pub(super) fn place(&mut self, cx: &mut Context, uuid: AssetUuid) {
        cx.pane = PANE;
        if let Some(kind) = self.library.get(uuid).map(|item| item.kind) {
            cx.with(|creator: &mut Creator, cx| creator.place(cx, DraggedAsset { uuid, kind }));
        }
    }

    /// Makes a mesh, a material or a texture that of the selection.
    pub(super) fn assign(&mut self, cx: &mut Context, uuid: AssetUuid) {
        cx.pane = PANE;
        if let Some(kind) = self.library.get(uuid).map(|item| item.kind) {
            let asset = DraggedAsset { uuid, kind };
            cx.with(|creator: &mut Creator, cx| creator.assign_to_selection(cx, asset));
        }
    }

    fn open(&mut self, cx: &mut Context, asset: AssetUuid, how: Opened) {
        (cx.pane, self.selected, self.opened) = (PANE, Some(asset), Some(how));
    }

    pub(super) fn new_material(&mut self, cx: &mut Context) {
        self.add_material(cx, "Material", builtin::grid_material([0.6; 3]).to_fields());
    }

    pub(super) fn make_material(&mut self, cx: &mut Context, texture: AssetUuid) {
        if let Some(item) = self.library.get(texture) {
            self.add_material(
                cx,
                &suffixed(&item.label, " material"),
                textured_material(texture).to_fields(),
            );
        }
    }

    pub(super) fn duplicate_material(&mut self, cx: &mut Context, uuid: AssetUuid) {
        let record = find_material(cx.snapshot(), uuid);
        let fields = record.and_then(|record| cx.snapshot().material_fields(record.id));
        if let Some((fields, item)) = fields.cloned().zip(self.library.get(uuid)) {
            self.add_material(cx, &suffixed(&item.label, " copy"), fields);
        }
    }

    /// The inspector turns to it at once, ready for a name.
    fn add_material(&mut self, cx: &mut Context, name: &str, fields: Fields) {
        let (uuid, name) = (AssetUuid::random(), self.library.unused_name(name));
        let label = format!("Add material {}", excerpt(&name));
        let create = Command::CreateAsset(Box::new(Asset {
            uuid,
            name,
            folder: self.library.folders.current().into(),
            source: None,
            content: AssetContent::Material(fields),
        }));
        cx.send_predicted(PANE, label, vec![create]);
        self.open(cx, uuid, Opened::New);
    }

    pub(super) fn delete_asset(&mut self, cx: &mut Context, uuid: AssetUuid) {
        if let Some(item) = self.library.get(uuid) {
            let what = format!("{} {}", item.kind, excerpt(&item.label));
            let commands = [Command::DestroyAssets { assets: vec![uuid] }];
            let then = Then::Log(format!("Deleted {what}"));
            cx.send(PANE, format!("Delete {what}"), &commands, then);
        }
    }

    /// Selects the entities that are drawn with an asset.
    pub(super) fn select_users(&mut self, cx: &mut Context, uuid: AssetUuid) {
        let (snapshot, Some(item)) = (cx.snapshot(), self.library.get(uuid)) else {
            return;
        };
        let wanted = snapshot.materials().filter(|record| match item.kind {
            AssetKind::Texture => {
                (record.material.to_fields().iter()).any(|(_, value)| value.assets() == [uuid])
            }
            _ => record.asset == uuid,
        });
        let materials: foldhash::HashSet<_> = wanted.map(|record| record.id).collect();
        let mesh = find_mesh(snapshot, uuid).map(|mesh| mesh.id);
        let uses = |record: &&InstanceRecord| {
            Some(record.mesh) == mesh && record.draws_its_mesh()
                || snapshot
                    .materials_of(record)
                    .any(|id| materials.contains(&id))
        };
        let users = snapshot
            .instances()
            .map(|instance| instance.record)
            .filter(uses);
        let mut users: Vec<_> = users.map(|record| record.entity).collect();
        users.dedup();
        if users.is_empty() {
            let line = format!("Nothing is drawn with {}", item.label);
            return cx.show_notice(PANE, Level::Info, &line);
        }
        cx.select_and_reveal(users);
        cx.world.picks += 1;
    }
}
