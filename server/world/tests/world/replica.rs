//! What a client holds, built from the bytes that it would be sent.

use std::collections::BTreeMap;

use glam::DAffine3;
use jarvig_protocol::components::Environment;
use jarvig_protocol::digest::Streamed;
use jarvig_protocol::snapshot::{
    FrameRecord, InstanceRecord, MeshRecord, RenderLight, RenderMaterial, RenderProbe,
    RenderSceneSnapshot, TextureRecord,
};
use jarvig_protocol::wire::{ServerDecoder, ServerMessage, Update, UpdateHeader};
use jarvig_protocol::{EntityOutlineInfo, EntityUuid};
use jarvig_world::WorldView;

pub struct Replica {
    pub rows: BTreeMap<EntityUuid, EntityOutlineInfo>,
    pub scene: RenderSceneSnapshot,
    pub header: UpdateHeader,
}

/// All of a replica, in a form that can be compared.
#[derive(Debug, PartialEq)]
pub struct Contents {
    revisions: (u64, u64),
    rows: Vec<EntityOutlineInfo>,
    /// With the bits of each world pose, which may not be a number.
    frames: Vec<(FrameRecord, [u64; 12])>,
    instances: Vec<InstanceRecord>,
    lights: Vec<RenderLight>,
    probes: Vec<RenderProbe>,
    meshes: Vec<MeshRecord>,
    materials: Vec<RenderMaterial>,
    textures: Vec<TextureRecord>,
    environment: Option<Environment>,
}

/// The update in the pages that `write` emits, if it emits any.
pub fn received(write: impl FnOnce(&mut dyn FnMut(Vec<u8>))) -> Option<Update> {
    let mut decoder = ServerDecoder::default();
    write(&mut |page| decoder.push(&page));
    let ServerMessage::Update(update) = decoder.next_message().unwrap()? else {
        panic!("the message is not an update");
    };
    assert_eq!(decoder.next_message(), Ok(None));
    Some(*update)
}

impl Replica {
    pub fn join(view: &WorldView) -> Self {
        let baseline = received(|emit| view.write_update(None, emit)).unwrap();
        assert!(baseline.header.baseline);
        let mut replica = Self {
            rows: BTreeMap::new(),
            scene: RenderSceneSnapshot::new(1),
            header: UpdateHeader::default(),
        };
        replica.apply(baseline);
        replica
    }

    /// Goes from the view that it has to a later one in one diff.
    pub fn catch_up(&mut self, from: &WorldView, to: &WorldView) -> Update {
        let update = received(|emit| to.write_update(Some(from), emit)).unwrap();
        assert!(!update.header.baseline);
        self.apply(update.clone());
        update
    }

    /// Applies an update, and checks the result against the hash in its header.
    pub fn apply(&mut self, update: Update) {
        for uuid in &update.outline.removed {
            assert!(self.rows.remove(uuid).is_some(), "{uuid} was no row");
        }
        self.rows
            .extend(update.outline.rows.into_iter().map(|row| (row.uuid, row)));
        self.scene.apply(update.snapshot).unwrap();
        self.header = update.header;

        let hash = self
            .rows
            .values()
            .map(Streamed::digest)
            .fold(self.scene.digest(), u64::wrapping_add);
        assert_eq!(
            hash.to_le_bytes(),
            self.header.replica_hash,
            "the replica hash differs"
        );
    }

    /// The rows under a parent, or under World, in order.
    pub fn children(&self, parent: Option<EntityUuid>) -> Vec<EntityUuid> {
        let mut rows: Vec<_> = self
            .rows
            .values()
            .filter(|row| row.parent == parent)
            .collect();
        rows.sort_by_key(|row| &row.order);
        rows.iter().map(|row| row.uuid).collect()
    }

    pub fn pose(&self, entity: EntityUuid) -> DAffine3 {
        *self.scene.world_pose(self.rows[&entity].frame).unwrap()
    }

    pub fn instance(&self, entity: EntityUuid) -> Option<InstanceRecord> {
        let mut records = self.scene.instances().map(|instance| instance.record);
        records.find(|record| record.entity == entity).cloned()
    }

    pub fn light(&self, entity: EntityUuid) -> Option<RenderLight> {
        let mut records = self.scene.lights().map(|(light, _)| light);
        records.find(|record| record.entity == entity).cloned()
    }

    pub fn probe(&self, entity: EntityUuid) -> Option<RenderProbe> {
        let mut records = self.scene.probes().map(|(probe, _)| probe);
        records.find(|record| record.entity == entity).cloned()
    }

    pub fn contents(&self) -> Contents {
        let scene = &self.scene;
        let posed = |frame: &FrameRecord| {
            let pose = scene.world_pose(frame.id).unwrap();
            (frame.clone(), pose.to_cols_array().map(f64::to_bits))
        };
        Contents {
            revisions: (self.header.revision, self.header.hierarchy_revision),
            rows: self.rows.values().cloned().collect(),
            frames: scene.frames().map(posed).collect(),
            instances: scene
                .instances()
                .map(|instance| instance.record.clone())
                .collect(),
            lights: scene.lights().map(|(light, _)| light.clone()).collect(),
            probes: scene.probes().map(|(probe, _)| probe.clone()).collect(),
            meshes: scene.meshes().cloned().collect(),
            materials: scene.materials().cloned().collect(),
            textures: scene.textures().cloned().collect(),
            environment: scene.environment().cloned(),
        }
    }
}
