//! Entities that an editor shows before the server has them. They leave before each diff and come
//! back after it, in slots past the server's, and the digest never counts them.

use std::num::NonZeroU32;

use foldhash::HashMap;
use jarvig_schema::components::{Block, Described, MeshRenderer, Solid, Transform, registry};
use jarvig_schema::{
    AssetUuid, ComponentData, ComponentId, ComponentList, EntityUuid, FrameId, MaterialInstanceId,
    MeshId, ObjectId, RenderInstanceId, SlotId, builtin, limits,
};

use super::RenderSceneSnapshot;
use crate::snapshot::{ComponentRecord, FrameRecord, InstanceRecord};

/// An entity that does not exist yet. The snapshot gives its records their ids.
#[derive(Clone, Debug)]
pub struct Provisional {
    /// The uuid that it will have.
    pub entity: EntityUuid,
    /// The frame of an entity that exists, or of an [earlier one](Self::frame) of these.
    pub parent: Option<FrameId>,
    /// Its pose there.
    pub local: Transform,
    /// What it draws.
    pub instances: Vec<InstanceRecord>,
    /// Its lights, markers and data.
    pub components: Vec<ComponentData>,
}

/// The ids of the assets that have been asked for, which take a search to find.
#[derive(Default)]
pub struct AssetIds {
    meshes: HashMap<AssetUuid, Option<MeshId>>,
    materials: HashMap<AssetUuid, Option<MaterialInstanceId>>,
}

impl AssetIds {
    pub(super) fn material(
        &mut self,
        scene: &RenderSceneSnapshot,
        uuid: AssetUuid,
    ) -> Option<MaterialInstanceId> {
        let find = || Some(scene.materials().find(|it| it.asset == uuid)?.id);
        *self.materials.entry(uuid).or_insert_with(find)
    }

    fn mesh(&mut self, scene: &RenderSceneSnapshot, uuid: AssetUuid) -> Option<MeshId> {
        let find = || Some(scene.meshes().find(|it| it.asset == uuid)?.id);
        *self.meshes.entry(uuid).or_insert_with(find)
    }
}

fn first_id<Id: SlotId>(slot: usize) -> Id {
    Id::new(slot as u32, NonZeroU32::MIN)
}

impl Provisional {
    /// The most that a snapshot shows.
    pub const MOST: usize = 200_000;

    /// The frame of the one at this place in the list.
    pub fn frame(place: usize) -> FrameId {
        first_id(2 * limits::ENTITIES + place)
    }

    /// One with these components. A terrain shows only once it exists.
    pub fn new<'a>(
        (scene, ids): (&RenderSceneSnapshot, &mut AssetIds),
        (entity, parent): (EntityUuid, Option<FrameId>),
        components: impl IntoIterator<Item = &'a ComponentData>,
    ) -> Self {
        let mut new = Self {
            entity,
            parent,
            local: Transform::default(),
            instances: Vec::new(),
            components: Vec::new(),
        };
        for data in components {
            let (drawn, form) = match data.type_id {
                Transform::TYPE => {
                    new.local = Transform::from_known_fields(&data.fields);
                    continue;
                }
                MeshRenderer::TYPE => (MeshRenderer::from_known_fields(&data.fields), None),
                Block::TYPE | Solid::TYPE => {
                    let (form, material) = jarvig_schema::components::BlockForm::of(data).unzip();
                    let others = form.iter().flat_map(|form| form.face_materials());
                    let materials = material.into_iter().chain(others).map(Some).collect();
                    (
                        MeshRenderer {
                            mesh: builtin::CUBE,
                            materials,
                            ..MeshRenderer::default()
                        },
                        form,
                    )
                }
                _ => {
                    new.components.push(data.clone());
                    continue;
                }
            };
            let Some(mesh) = ids.mesh(scene, drawn.mesh).filter(|_| drawn.visible) else {
                continue;
            };
            new.instances.push(InstanceRecord {
                object: first_id(0),
                entity,
                frame: first_id(0),
                mesh,
                overrides: drawn
                    .materials
                    .iter()
                    .map(|uuid| ids.material(scene, (*uuid)?))
                    .collect(),
                cast_shadows: drawn.cast_shadows,
                block: form.map(Box::new),
                chunk: None,
            });
        }
        new
    }
}

/// What is wanted, and where each of those is in the snapshot just now.
#[derive(Debug, Default)]
pub(super) struct Provisionals {
    wanted: Vec<Provisional>,
    /// The components of each, or `None` for one whose parent has gone.
    shown: Vec<Option<Vec<(ComponentList, u32)>>>,
}

impl RenderSceneSnapshot {
    /// How many provisional entities there are. A baseline drops them.
    pub fn provisional_count(&self) -> usize {
        self.provisionals.wanted.len()
    }

    /// Keeps the first `kept` of them, and adds `more`. It takes time for those that come and go alone.
    pub fn preview_entities(&mut self, kept: usize, more: Vec<Provisional>) {
        if kept >= self.provisional_count() && more.is_empty() {
            return;
        }
        self.advance(|scene| {
            scene.without_previews(|scene| {
                scene.hide_provisionals(kept);
                let wanted = &mut scene.provisionals.wanted;
                wanted.truncate(kept);
                wanted.extend(more.into_iter().take(Provisional::MOST - wanted.len()));
                scene.show_provisionals();
            });
        });
    }

    pub(super) fn hide_provisionals(&mut self, kept: usize) {
        let (digests, mut frames) = ((self.digest, self.frames.digest), Vec::new());
        let shown = &mut self.provisionals.shown;
        for (place, components) in (kept..).zip(shown.split_off(kept.min(shown.len()))) {
            let (frame, Some(components)) = (Provisional::frame(place), components) else {
                continue;
            };
            for id in self.frames.instances(frame).to_vec() {
                self.remove_instance(id).ok();
            }
            for (list, slot) in components {
                self.unresolve(list, slot);
                self.components[list as usize].remove(slot);
            }
            frames.push(frame);
        }
        self.frames.change(&frames, Vec::new(), &[]).ok();
        (self.digest, self.frames.digest) = digests;
    }

    pub(super) fn show_provisionals(&mut self) {
        let (wanted, digest) = (
            std::mem::take(&mut self.provisionals.wanted),
            self.frames.digest,
        );
        let first = self.provisionals.shown.len();
        if first < wanted.len() {
            let mut ends = (
                self.instances.end(),
                self.components.each_ref().map(|list| list.end()),
            );
            for (place, new) in wanted.iter().enumerate().skip(first) {
                let shown = self.show_provisional(Provisional::frame(place), new, &mut ends);
                self.provisionals.shown.push(shown);
            }
            self.frames.resolve(&mut self.recent).ok();
        }
        (self.provisionals.wanted, self.frames.digest) = (wanted, digest);
    }

    /// `ends` are the first free slots of the instances and of each list.
    fn show_provisional(
        &mut self,
        frame: FrameId,
        new: &Provisional,
        ends: &mut (usize, [usize; ComponentList::ALL.len()]),
    ) -> Option<Vec<(ComponentList, u32)>> {
        let (entity, parent, local) = (new.entity, new.parent, new.local.clone());
        self.frames
            .add_previewed(FrameRecord {
                id: frame,
                parent,
                local,
            })
            .ok()?;
        for template in &new.instances {
            let object: ObjectId = first_id(ends.0);
            let record = InstanceRecord {
                object,
                entity,
                frame,
                ..template.clone()
            };
            self.carvings.touch(object.slot(), &record);
            if self.instances.insert(object.slot(), record).is_ok() {
                self.frames
                    .attach(frame, RenderInstanceId(object.slot()))
                    .ok();
                ends.0 += 1;
            }
        }
        let mut shown = Vec::new();
        for data in &new.components {
            let class = registry().get(data.type_id).and_then(|info| info.class);
            let Some(list) =
                ComponentList::of(class).filter(|list| *list != ComponentList::Settings)
            else {
                continue;
            };
            let id: ComponentId = first_id(ends.1[list as usize]);
            let (data, recaptures) = (data.clone(), 0);
            let record = ComponentRecord {
                list,
                id,
                entity,
                frame,
                data,
                recaptures,
            };
            if self.resolve(&record).is_ok()
                && self.components[list as usize]
                    .insert(id.slot(), record)
                    .is_ok()
            {
                shown.push((list, id.slot()));
                ends.1[list as usize] += 1;
            }
        }
        Some(shown)
    }
}
