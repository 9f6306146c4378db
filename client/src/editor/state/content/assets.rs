//! Using, making and deleting assets.

use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::snapshot::InstanceRecord;
use jarvig_protocol::{Asset, AssetContent, AssetKind, AssetUuid, Command, builtin};

use super::Summons;
use crate::editor::layout::Pane;
use crate::editor::model::content::suffixed;
use crate::editor::model::log::Level;
use crate::editor::model::stage::DraggedAsset;
use crate::editor::state::requests::{Then, quoted};
use crate::editor::state::{Editor, Place, StageIntent};

impl Editor {
    pub(super) fn inspect_asset(&mut self, asset: Option<AssetUuid>) {
        if asset.is_some() {
            self.place = Place::Content;
            self.layout.open(Pane::Inspector);
        }
        self.content.selection = self.selection.version();
        self.inspector.show_asset(asset);
        self.inspector
            .refresh(self.selection.entities(), &*self.link);
    }

    pub(super) fn place_asset(&mut self, mesh: AssetUuid) {
        self.place = Place::Content;
        self.handle_stage(StageIntent::PlaceMesh(mesh));
    }

    pub(super) fn assign_asset(&mut self, uuid: AssetUuid) {
        self.place = Place::Content;
        if let Some(kind) = self.content.library.get(uuid).map(|item| item.kind) {
            self.handle_stage(StageIntent::GiveSelection(DraggedAsset { uuid, kind }));
        }
    }

    pub(super) fn new_material(&mut self) {
        self.add_material("Material", &builtin::grid_material([0.6; 3]));
    }

    pub(super) fn duplicate_material(&mut self, uuid: AssetUuid) {
        let record = self.link.snapshot().materials().find(|it| it.asset == uuid);
        if let Some((record, item)) = record.zip(self.content.library.get(uuid)) {
            self.add_material(&suffixed(&item.label, " copy"), &record.material.clone());
        }
    }

    /// The inspector turns to it at once, ready for a name.
    fn add_material(&mut self, name: &str, material: &Material) {
        let (uuid, name) = (AssetUuid::random(), self.content.library.unused_name(name));
        let label = format!("Add material {}", quoted(&name));
        let create = Command::CreateAsset(Box::new(Asset {
            uuid,
            name,
            source: None,
            content: AssetContent::Material(material.to_fields()),
        }));
        self.send_predicted(Place::Content, label, vec![create]);
        self.inspect_asset(Some(uuid));
        self.content.summoned = self.inspector.asset().map(|_| Summons::Name);
    }

    pub(super) fn delete_asset(&mut self, uuid: AssetUuid) {
        if let Some(item) = self.content.library.get(uuid) {
            let what = format!("{} {}", item.kind, quoted(&item.label));
            let commands = [Command::DestroyAssets { assets: vec![uuid] }];
            let then = Then::Log(format!("Deleted {what}"));
            self.send(Place::Content, format!("Delete {what}"), &commands, then);
        }
    }

    /// Selects the entities that are drawn with an asset.
    pub(super) fn select_users(&mut self, uuid: AssetUuid) {
        let (snapshot, Some(item)) = (self.link.snapshot(), self.content.library.get(uuid)) else {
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
        let Some(&last) = users.last() else {
            let line = format!("Nothing is drawn with {}", item.label);
            return self.show_notice(Place::Content, Level::Info, &line);
        };
        self.selection.replace(users);
        self.outliner.reveal(last);
        self.filter_follows_selection();
    }
}
