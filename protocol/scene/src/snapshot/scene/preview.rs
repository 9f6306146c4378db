//! Showing other values of fields than the server's. The records that they replace are put back
//! before each diff, so the digest never sees a preview.

use std::num::NonZeroU32;

use foldhash::HashMap;
use jarvig_schema::components::{Described, Material};
use jarvig_schema::{
    AssetUuid, ComponentList, EntityUuid, FieldId, Fields, FrameId, MaterialInstanceId,
    PropertyValue, SlotId, TypeId,
};

use jarvig_shapes::block::BlockForm;

use super::{AssetIds, RenderSceneSnapshot, instance_id};
use crate::snapshot::{ComponentRecord, InstanceRecord, RenderMaterial};

/// Values to show in place of the saved ones. Of two for one field, the later counts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldPreviews {
    /// Fields of lights, probes, the environment and data components.
    pub components: Vec<ComponentPreview>,
    /// Changes of materials. One that the snapshot lacks is shown as new.
    pub materials: Vec<(AssetUuid, Fields)>,
    /// The materials that the instances in a frame have in place of their mesh's own.
    pub assignments: Vec<(FrameId, Vec<Option<AssetUuid>>)>,
}

/// A value of one field of an entity.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each field names what it holds")]
pub struct ComponentPreview {
    pub entity: EntityUuid,
    pub frame: FrameId,
    pub component: TypeId,
    pub field: FieldId,
    pub value: PropertyValue,
}

/// The previews, and what they have replaced, oldest first.
#[derive(Debug, Default)]
pub(super) struct Previewed {
    wanted: FieldPreviews,
    blocks: Vec<(FrameId, BlockForm)>,
    components: Vec<ComponentRecord>,
    materials: Vec<RenderMaterial>,
    instances: Vec<InstanceRecord>,
    /// Their slots count down from the top, far above any of the server's.
    new_materials: Vec<RenderMaterial>,
}

impl Previewed {
    pub fn new_material(&self, id: MaterialInstanceId) -> Option<&RenderMaterial> {
        self.new_materials.iter().find(|material| material.id == id)
    }
}

impl RenderSceneSnapshot {
    /// Shows these values, and all other fields as the server has them again. Says whether that is
    /// a change. A baseline drops them.
    pub fn preview_fields(&mut self, previews: FieldPreviews) -> bool {
        let is_change = previews != self.previewed.wanted;
        if is_change {
            self.advance(|scene| scene.without_previews(|scene| scene.previewed.wanted = previews));
        }
        is_change
    }

    /// Likewise for the forms of the blocks and solids in some frames.
    pub fn preview_blocks(&mut self, blocks: Vec<(FrameId, BlockForm)>) {
        if blocks != self.previewed.blocks {
            self.advance(|scene| scene.without_previews(|scene| scene.previewed.blocks = blocks));
        }
    }

    pub(super) fn without_previews<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.take_back_previews();
        let result = work(self);
        let wanted = std::mem::take(&mut self.previewed.wanted);
        self.show_components(&wanted.components);
        self.show_blocks();
        self.show_materials(&wanted);
        self.previewed.wanted = wanted;
        result
    }

    fn take_back_previews(&mut self) {
        let previewed = &self.previewed;
        let has_materials = previewed.materials.len() + previewed.new_materials.len() > 0;
        self.cursor.asset_diffs += u64::from(has_materials);
        self.previewed.new_materials.clear();
        while let Some(record) = self.previewed.components.pop() {
            self.swap_component(record);
        }
        while let Some(material) = self.previewed.materials.pop() {
            self.materials.insert(material.id.slot(), material).ok();
        }
        while let Some(record) = self.previewed.instances.pop() {
            self.recent.push(instance_id(&record));
            self.carvings.touch(record.slot(), &record);
            if let Ok(Some(shown)) = self.instances.insert(record.slot(), record) {
                self.carvings.touch(shown.slot(), &shown);
            }
        }
    }

    fn show_blocks(&mut self) {
        let (blocks, mut ids) = (
            std::mem::take(&mut self.previewed.blocks),
            AssetIds::default(),
        );
        for (frame, form) in &blocks {
            let materials = form.face_materials().into_iter();
            let materials = Vec::from_iter(materials.map(|uuid| ids.material(self, uuid)));
            for id in self.frames.instances(*frame) {
                if let Some(record) = self.instances.get_mut(id.0).filter(|it| it.block.is_some()) {
                    self.previewed.instances.push(record.clone());
                    record.block = Some(form.clone().into());
                    record.overrides.resize(1, None);
                    record.overrides.extend(&materials);
                    self.carvings.touched.push(id.0);
                    self.recent.push(*id);
                }
            }
        }
        self.previewed.blocks = blocks;
    }

    /// Returns the record that was in its slot. Only a new slot can be refused.
    fn swap_component(&mut self, record: ComponentRecord) -> Option<ComponentRecord> {
        self.resolve(&record).ok()?;
        (self.components[record.list as usize].insert(record.id.slot(), record)).ok()?
    }

    fn show_components(&mut self, previews: &[ComponentPreview]) {
        if previews.is_empty() {
            return;
        }
        let few = [
            ComponentList::Lights,
            ComponentList::Probes,
            ComponentList::Settings,
        ];
        let few = few.into_iter().flat_map(|list| self.components(list));
        let places: HashMap<_, _> = few
            .map(|record| {
                (
                    (record.entity, record.data.type_id),
                    (record.list, record.id),
                )
            })
            .collect();
        for preview in previews {
            let record = match places.get(&(preview.entity, preview.component)) {
                Some((list, id)) => self.components[*list as usize].get(id.slot()),
                None => (self.data_in(preview.frame))
                    .find(|record| record.data.type_id == preview.component),
            };
            if let Some(mut record) = record.cloned() {
                record.data.store(preview.field, &preview.value);
                let saved = self.swap_component(record);
                self.previewed.components.extend(saved);
            }
        }
    }

    fn show_materials(&mut self, wanted: &FieldPreviews) {
        if wanted.materials.is_empty() && wanted.assignments.is_empty() {
            return;
        }
        let known = self.materials().map(|known| (known.asset, known.id));
        let mut ids: HashMap<_, _> = known.collect();
        for (asset, fields) in &wanted.materials {
            let id = *ids
                .entry(*asset)
                .or_insert_with(|| self.add_new_material(*asset));
            self.change_material(id, fields);
        }
        self.cursor.asset_diffs += u64::from(!wanted.materials.is_empty());
        for (frame, materials) in &wanted.assignments {
            let id_of = |asset: &Option<AssetUuid>| ids.get(asset.as_ref()?).copied();
            for id in self.frames.instances(*frame) {
                if let Some(record) = self.instances.get_mut(id.0) {
                    self.previewed.instances.push(record.clone());
                    // A block's faces keep their own.
                    let kept = record
                        .overrides
                        .iter()
                        .skip(1)
                        .filter(|_| record.block.is_some());
                    record.overrides = materials.iter().map(id_of).chain(kept.copied()).collect();
                    self.recent.push(*id);
                }
            }
        }
    }

    fn add_new_material(&mut self, asset: AssetUuid) -> MaterialInstanceId {
        let new = &mut self.previewed.new_materials;
        let id = MaterialInstanceId::new(u32::MAX - new.len() as u32, NonZeroU32::MIN);
        new.push(RenderMaterial {
            id,
            asset,
            name: String::new(),
            material: Material::default(),
        });
        id
    }

    fn change_material(&mut self, id: MaterialInstanceId, fields: &Fields) {
        let saved = self.materials.get_mut(id.slot());
        (self.previewed.materials).extend(saved.as_deref().cloned());
        let new = (self.previewed.new_materials.iter_mut()).find(|new| new.id == id);
        if let Some(shown) = saved.or(new) {
            for (field, value) in fields {
                shown.material.set(*field, value);
            }
        }
    }
}
