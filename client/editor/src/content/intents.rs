//! Using, making and deleting assets.

use jarvig_protocol::components::Described;
use jarvig_protocol::snapshot::InstanceRecord;
use jarvig_protocol::{Asset, AssetContent, AssetKind, AssetUuid, Command, Fields, builtin};

use super::{ContentBrowser, Opened, PANE};
use crate::create::Creator;
use crate::framework::{Context, Intent, Level, Then};
use crate::scene::DraggedAsset;
use crate::text::{quoted, suffixed};

/// What the user does with assets, in the content browser or the inspector.
#[derive(Clone, Debug, PartialEq)]
pub enum ContentIntent {
    Filter(String, Option<AssetKind>),
    /// Shows an asset in the inspector, or with none the selection again.
    Inspect(Option<AssetUuid>),
    /// Puts a mesh in the world.
    Place(AssetUuid),
    /// Makes a mesh or a material that of the selection.
    Assign(AssetUuid),
    Duplicate(AssetUuid),
    Delete(AssetUuid),
    SelectUsers(AssetUuid),
}

impl From<ContentIntent> for Intent {
    fn from(intent: ContentIntent) -> Self {
        Self::with(|browser: &mut ContentBrowser, cx| browser.handle(cx, intent))
    }
}

impl ContentBrowser {
    fn handle(&mut self, cx: &mut Context, intent: ContentIntent) {
        use ContentIntent::*;
        match intent {
            Filter(search, kind) => self.library.filter(search, kind),
            Inspect(Some(asset)) => self.open(cx, asset, Opened::Existing),
            Inspect(None) => self.selected = None,
            Place(mesh) => {
                cx.pane = PANE;
                cx.with(|creator: &mut Creator, cx| creator.place_mesh(cx, mesh));
            }
            Assign(uuid) => {
                cx.pane = PANE;
                if let Some(kind) = self.library.get(uuid).map(|item| item.kind) {
                    let asset = DraggedAsset { uuid, kind };
                    cx.with(|creator: &mut Creator, cx| creator.assign_to_selection(cx, asset));
                }
            }
            Duplicate(material) => self.duplicate_material(cx, material),
            Delete(asset) => self.delete_asset(cx, asset),
            SelectUsers(asset) => self.select_users(cx, asset),
        }
    }

    fn open(&mut self, cx: &mut Context, asset: AssetUuid, how: Opened) {
        (cx.pane, self.selected, self.opened) = (PANE, Some(asset), Some(how));
    }

    pub(super) fn new_material(&mut self, cx: &mut Context) {
        self.add_material(cx, "Material", builtin::grid_material([0.6; 3]).to_fields());
    }

    pub(super) fn duplicate_material(&mut self, cx: &mut Context, uuid: AssetUuid) {
        let record = cx.snapshot().materials().find(|it| it.asset == uuid);
        let fields = record.and_then(|record| cx.snapshot().material_fields(record.id));
        if let Some((fields, item)) = fields.cloned().zip(self.library.get(uuid)) {
            self.add_material(cx, &suffixed(&item.label, " copy"), fields);
        }
    }

    /// The inspector turns to it at once, ready for a name.
    fn add_material(&mut self, cx: &mut Context, name: &str, fields: Fields) {
        let (uuid, name) = (AssetUuid::random(), self.library.unused_name(name));
        let label = format!("Add material {}", quoted(&name));
        let create = Command::CreateAsset(Box::new(Asset {
            uuid,
            name,
            source: None,
            content: AssetContent::Material(fields),
        }));
        cx.send_predicted(PANE, label, vec![create]);
        self.open(cx, uuid, Opened::New);
    }

    pub(super) fn delete_asset(&mut self, cx: &mut Context, uuid: AssetUuid) {
        if let Some(item) = self.library.get(uuid) {
            let what = format!("{} {}", item.kind, quoted(&item.label));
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
        let wanted = snapshot.materials().filter(|it| match item.kind {
            AssetKind::Texture => {
                (it.material.to_fields().iter()).any(|it| it.1.assets() == [uuid])
            }
            _ => it.asset == uuid,
        });
        let materials: foldhash::HashSet<_> = wanted.map(|it| it.id).collect();
        let mesh = snapshot
            .meshes()
            .find(|it| it.asset == uuid)
            .map(|it| it.id);
        let uses = |it: &&InstanceRecord| {
            Some(it.mesh) == mesh && it.draws_its_mesh()
                || snapshot.materials_of(it).any(|id| materials.contains(&id))
        };
        let users = snapshot.instances().map(|it| it.record).filter(uses);
        let mut users: Vec<_> = users.map(|it| it.entity).collect();
        users.dedup();
        if users.is_empty() {
            let line = format!("Nothing is drawn with {}", item.label);
            return cx.show_notice(PANE, Level::Info, &line);
        }
        cx.select_and_reveal(users);
        cx.world.picks += 1;
    }
}
