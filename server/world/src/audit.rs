//! A full check of a world's structure, for tests and for a world just read from disk.

use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::prefab::{INSTANCE, PART};
use jarvig_protocol::{ComponentList, SlotId};

use crate::registry::{EntityHandle, EntityRecord};
use crate::scene::SceneWorld;
use crate::subsystems::Subsystems;
use crate::table::Table;

impl SceneWorld {
    /// Walks the whole world, and names the first record that dangles or disagrees with another.
    pub fn audit(&self) -> Result<(), String> {
        let mut payloads = 0;
        for (handle, record) in self.registry.table.iter() {
            payloads += (self.audit_entity(handle, record))
                .map_err(|fault| format!("entity {}: {fault}", record.uuid))?;
        }
        let miscounted = "the uses of an asset are miscounted";
        let mut named = (self.subsystems.objects.audited_uses().ok_or(miscounted)?)
            .chain(
                self.subsystems
                    .components
                    .audited_uses()
                    .ok_or(miscounted)?,
            )
            .chain(self.subsystems.overrides.audited_uses().ok_or(miscounted)?)
            .chain(self.subsystems.painted_materials().map(|(asset, _)| asset))
            .chain(self.assets.audited_uses().ok_or(miscounted)?);
        if let Some(asset) = named.find(|asset| self.assets.kind(*asset).is_none()) {
            return Err(format!("asset {asset} is named and absent"));
        }
        // Each entity's records point back at it, so equal counts leave no record unowned.
        let Subsystems {
            frames,
            objects,
            terrains,
            components,
            ..
        } = &self.subsystems;
        for (_, entry) in terrains.iter() {
            let owner = |slot: &u32| Some(objects.table.at(*slot)?.1.entity);
            let entity = entry.entity;
            if entry.objects.iter().any(|slot| owner(slot) != Some(entity)) {
                return Err(format!("entity {entity}: a chunk is gone or another's"));
            }
            payloads += entry.objects.len();
        }
        let tops = self.registry.children(None);
        let reachable = tops.flat_map(|top| self.registry.subtree(top)).count();
        let listed: usize = components.tables.iter().map(Table::len).sum();
        let stored = objects.table.len() + terrains.len() + listed;
        let environments = components.table(ComponentList::Settings).len();
        for (what, found, expected) in [
            ("entities under World", reachable, self.entity_count()),
            ("frames", frames.len(), self.entity_count()),
            ("components", stored, payloads),
            ("environments", environments, 1),
        ] {
            if found != expected {
                return Err(format!("there are {found} {what} instead of {expected}"));
            }
        }
        for info in self.types().custom() {
            let mut values = self.values_of(info.id);
            let misfit = values.find(|(_, field, value)| !self.takes((info.id, *field), value));
            if let Some((_, field, value)) = misfit {
                return Err(format!(
                    "field {} of {} cannot hold {value:?}",
                    field.0, info.name
                ));
            }
        }
        self.audit_instances()
    }

    /// Returns the number of its components, but for its Transform.
    fn audit_entity(&self, handle: EntityHandle, record: &EntityRecord) -> Result<usize, &str> {
        let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        require(
            self.registry.resolve(record.uuid) == Some(handle),
            "its uuid is not indexed",
        )?;

        let listed = self.registry.slot_in_place_of(record) == Some(handle.slot());
        require(listed, "it is not among its parent's children")?;

        let parent = record.parent.map(|(handle, uuid)| {
            let parent = self.registry.table.get(handle);
            parent
                .filter(|parent| parent.uuid == uuid)
                .ok_or("its parent is gone")
        });
        let parent_frame = parent.transpose()?.map(|parent| parent.frame);
        let frame = self
            .subsystems
            .frames
            .get(record.frame)
            .ok_or("its frame is gone")?;
        require(frame.entity == record.uuid, "its frame is another's")?;
        require(
            frame.parent == parent_frame,
            "its frame is not in its parent's",
        )?;
        let transform = record.members.get(Transform::TYPE);
        match transform {
            Some(slot) => require(
                slot == record.frame.slot(),
                "its Transform is not its frame",
            )?,
            None => require(
                frame.local == Transform::default(),
                "it is a folder with a pose",
            )?,
        }

        let mut payloads = 0;
        for (component, slot) in record
            .members
            .iter()
            .filter(|(id, _)| !matches!(*id, Transform::TYPE | PART))
        {
            let held = self.subsystems.tables().read(component, slot);
            let owned =
                held.is_some_and(|(owner, data)| (owner, data.type_id) == (record.uuid, component));
            require(owned, "a payload's record is gone or another's")?;
            let suits = component == INSTANCE
                || self.types().get(component).is_some_and(|info| {
                    info.is_data() || info.is_spatial_payload() == transform.is_some()
                });
            require(suits, "its Transform does not suit its payload")?;
            payloads += 1;
        }
        Ok(payloads)
    }
}
