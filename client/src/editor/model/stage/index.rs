//! Finding an entity in the snapshot, which is laid out for drawing and has no index by uuid.

use foldhash::HashMap;
use jarvig_protocol::snapshot::{ChangeCursor, RenderInstance, RenderSceneSnapshot};
use jarvig_protocol::{Class, EntityUuid, FrameId, OutlineDelta, RenderInstanceId, builtin};

/// Kept current at a cost that depends on what changed.
#[derive(Debug, Default)]
pub struct SceneIndex {
    cursor: Option<ChangeCursor>,
    instances: HashMap<EntityUuid, RenderInstanceId>,
    owners: HashMap<RenderInstanceId, EntityUuid>,
    /// From the outline, since the snapshot lacks a light that is switched off.
    lights: HashMap<EntityUuid, FrameId>,
}

impl SceneIndex {
    pub fn follow(&mut self, snapshot: &RenderSceneSnapshot, rows: &OutlineDelta, baseline: bool) {
        let then = self.cursor.replace(snapshot.cursor());
        if let Some(changes) = then.and_then(|then| snapshot.changes_since(then)) {
            // An entity may have passed from one of these places to another.
            for id in changes.instances {
                if let Some(entity) = self.owners.remove(id) {
                    self.instances.remove(&entity);
                }
            }
            let changed = changes.instances.iter();
            self.add(changed.filter_map(|id| snapshot.instance(*id)));
        } else {
            self.instances.clear();
            self.owners.clear();
            self.add(snapshot.instances());
        }

        if baseline {
            self.lights.clear();
        }
        for uuid in &rows.removed {
            self.lights.remove(uuid);
        }
        for row in &rows.rows {
            match row.class {
                Some(Class::Light) => self.lights.insert(row.uuid, row.frame),
                _ => self.lights.remove(&row.uuid),
            };
        }
    }

    fn add<'a>(&mut self, instances: impl Iterator<Item = RenderInstance<'a>>) {
        for RenderInstance { id, record, .. } in instances {
            self.instances.insert(record.entity, id);
            self.owners.insert(id, record.entity);
        }
    }

    /// Every entity whose class is Light, shining or not.
    pub fn lights(&self) -> impl Iterator<Item = (EntityUuid, FrameId)> {
        self.lights.iter().map(|(entity, frame)| (*entity, *frame))
    }

    pub fn instance<'a>(
        &self,
        snapshot: &'a RenderSceneSnapshot,
        entity: EntityUuid,
    ) -> Option<RenderInstance<'a>> {
        snapshot.instance(*self.instances.get(&entity)?)
    }

    /// Whether an entity draws a mesh that is not built in.
    pub fn draws_imported_mesh(&self, snapshot: &RenderSceneSnapshot, entity: EntityUuid) -> bool {
        let instance = self.instance(snapshot, entity);
        let mesh = instance.and_then(|instance| snapshot.mesh(instance.record.mesh));
        mesh.is_some_and(|mesh| !builtin::is_reserved(mesh.asset))
    }
}
