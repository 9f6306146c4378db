//! A world at one revision, to read on another thread while the world moves on.

use jarvig_protocol::history::Difference;
use jarvig_protocol::wire::{UpdateHeader, UpdateWriter};
use jarvig_protocol::{SlotId, builtin};

use crate::assets::{MaterialEntry, MeshEntry, TextureEntry};
use crate::edit::Edit;
use crate::history::Past;
use crate::registry::EntityRecord;
use crate::scene::{EntityOwnership, SceneWorld};
use crate::session::Counters;
use crate::subsystems::{Frame, Light, Lists, Object, Probe, Sky};
use crate::table::Pages;

/// A world at one revision. It shares the world's pages until they are written, so taking one
/// costs a pointer for every 512 records.
#[derive(Clone, Default)]
pub struct WorldView {
    counters: Counters,
    header: UpdateHeader,
    entities: Pages<EntityRecord>,
    frames: Pages<Frame>,
    objects: Pages<Object>,
    lights: Pages<Light>,
    probes: Pages<Probe>,
    skies: Pages<Sky>,
    meshes: Pages<MeshEntry>,
    materials: Pages<MaterialEntry>,
    textures: Pages<TextureEntry>,
}

impl WorldView {
    pub(crate) fn new(world: &SceneWorld, counters: Counters, header: UpdateHeader) -> Self {
        let SceneWorld {
            registry,
            subsystems,
            assets,
        } = world;
        Self {
            counters,
            header,
            entities: Pages::clone(&registry.table),
            frames: Pages::clone(&subsystems.frames),
            objects: Pages::clone(&subsystems.objects),
            lights: Pages::clone(&subsystems.lights),
            probes: Pages::clone(&subsystems.probes),
            skies: Pages::clone(&subsystems.skies),
            meshes: Pages::clone(&assets.meshes),
            materials: Pages::clone(&assets.materials),
            textures: Pages::clone(&assets.textures),
        }
    }

    /// The world's counters at this revision.
    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// Encodes the update that brings a client from an earlier view of the same session to this
    /// one. From no view, that is a baseline.
    pub fn write_update(&self, from: Option<&Self>, emit: impl FnMut(Vec<u8>)) {
        let header = UpdateHeader {
            baseline: from.is_none(),
            ..self.header
        };
        let mut out = UpdateWriter::new(header, emit).compressed();
        let nothing = Self::default();
        let from = from.unwrap_or(&nothing);
        self.entities.write_diff(&from.entities, &mut out);
        self.frames.write_diff(&from.frames, &mut out);
        self.objects.write_diff(&from.objects, &mut out);
        self.lights.write_diff(&from.lights, &mut out);
        self.probes.write_diff(&from.probes, &mut out);
        self.skies.write_diff(&from.skies, &mut out);
        self.meshes.write_diff(&from.meshes, &mut out);
        self.materials.write_diff(&from.materials, &mut out);
        self.textures.write_diff(&from.textures, &mut out);
        out.finish();
    }

    /// Edits that build this world from nothing, each after those that it depends on.
    pub fn edits(&self) -> impl Iterator<Item = Edit> {
        let assets = (self.textures.iter().map(|(_, entry)| &entry.0))
            .chain(self.materials.iter().map(|(_, entry)| &entry.0))
            .chain(self.meshes.iter().map(|(_, entry)| &entry.asset))
            .filter(|asset| !builtin::is_reserved(asset.uuid))
            .map(|asset| Edit::InsertAsset(Box::new((**asset).clone())));
        let lists = self.lists();
        let entities = (self.parents_first())
            .map(move |record| Edit::InsertEntity(EntityOwnership::new(record, lists).state()));
        let recaptures = (self.probes.iter())
            .filter(|(_, probe)| probe.recaptures != 0)
            .map(|(_, probe)| Edit::Recapture {
                entity: probe.entity,
                times: probe.recaptures,
            });
        assets.chain(entities).chain(recaptures)
    }

    /// How this world differs from its past.
    pub fn difference(&self, past: &Past) -> Difference {
        let touched = self
            .entities
            .iter()
            .filter(|(_, record)| past.touches(record.uuid));
        let states = touched.map(|(_, record)| EntityOwnership::new(record, self.lists()).state());
        let assets = (self.textures.iter().map(|(_, entry)| entry.0.uuid))
            .chain(self.materials.iter().map(|(_, entry)| entry.0.uuid))
            .chain(self.meshes.iter().map(|(_, entry)| entry.asset.uuid));
        past.difference(states, assets)
    }

    fn lists(&self) -> Lists<'_> {
        Lists {
            frames: &self.frames,
            objects: &self.objects,
            lights: &self.lights,
            probes: &self.probes,
            skies: &self.skies,
        }
    }

    fn parents_first(&self) -> impl Iterator<Item = &EntityRecord> {
        let mut listed = vec![false; self.entities.capacity()];
        self.entities.iter().flat_map(move |(handle, _)| {
            let mut unlisted = Vec::new();
            let mut next = Some(handle);
            while let Some(handle) = next
                && !std::mem::replace(&mut listed[handle.slot() as usize], true)
                && let Some(record) = self.entities.get(handle)
            {
                unlisted.push(record);
                next = record.parent_handle();
            }
            unlisted.into_iter().rev()
        })
    }
}
