//! The rules: each command is checked, then carried out as edits.

mod assets;
mod blocks;
mod components;
mod constraints;
mod folders;
mod forecast;
mod hierarchy;
mod invert;
mod layer_locks;
mod layers;
mod lifecycle;
mod load;
mod prefabs;
mod reconcile;
mod reconcile_assets;
mod reconcile_types;
mod restore;
mod revert_paint;
mod revise;
mod terrain;
mod types;

use std::cell::Cell;
use std::fmt;

use foldhash::HashSet;
use jarvig_protocol::ErrorKind::{InvalidOperation, LimitExceeded, NotFound, ProtectedEntity};
use jarvig_protocol::{
    AssetContent, AssetUuid, Command, EntityUuid, FieldId, Outcome, Refusal, TypeId, limits,
};

use crate::blobs::BlobCatalog;
use crate::edit::Edit;
use crate::history::Conflict;
use crate::id_generator::IdGenerator;
use crate::prefetch;
use crate::registry::{EntityHandle, EntityRecord};
use crate::scene::{EntityOwnership, Named, SceneWorld};

/// More warnings than this would bury the reply, so the rest are only counted.
const WARNINGS: usize = 16;

const NOT_ALONE: &str = "undo, redo, revert, checkpoint, restore, load, lock, invite and revoke \
                         each need a request of their own";

/// One request in progress. It writes the world as it goes; the session rolls back a refusal.
pub(crate) struct Transaction<'a> {
    world: &'a mut SceneWorld,
    id_generator: &'a mut IdGenerator,
    blobs: &'a dyn BlobCatalog,
    edits: Vec<Edit>,
    outcome: Outcome,
    warnings: usize,
    conflicts: Vec<Conflict>,
    touched: usize,
    /// Of the text and lists in the entities that it has duplicated.
    copied_bytes: usize,
    constraints_to_check: Vec<(EntityUuid, TypeId)>,
    /// The references that it has written, each with the entity and the field that hold it.
    references: Vec<(EntityUuid, EntityUuid, (TypeId, FieldId))>,
    prefabs: prefabs::Tracker,
    /// The layer that was last looked up, and by what name.
    named_layer: Option<(Box<str>, AssetUuid)>,
    /// In height samples: the area that brushes have covered, and the cost of all edits to
    /// terrains.
    brush_samples: usize,
    terrain_samples: usize,
    /// The cost of all checks and edits of solids.
    solid_work: Cell<u64>,
}

/// An entity that a command names.
#[derive(Clone, Copy)]
struct Target<'a> {
    handle: EntityHandle,
    record: &'a EntityRecord,
    owns: EntityOwnership<'a>,
}

impl Target<'_> {
    /// Refuses what may not happen to World Settings. `verb` completes "cannot".
    fn unprotected(self, verb: &str) -> Result<Self, Refusal> {
        if !self.owns.is_world_settings() {
            return Ok(self);
        }
        Err(ProtectedEntity.because(match &*self.record.name {
            lifecycle::WORLD_SETTINGS => format!("World Settings cannot {verb}"),
            _ => format!("{self} is World Settings, which cannot {verb}"),
        }))
    }
}

impl fmt::Display for Target<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Named(&self.record.name, self.record.uuid).fmt(f)
    }
}

impl<'a> Transaction<'a> {
    pub fn new(
        world: &'a mut SceneWorld,
        id_generator: &'a mut IdGenerator,
        blobs: &'a dyn BlobCatalog,
    ) -> Self {
        Self {
            world,
            id_generator,
            blobs,
            edits: Vec::new(),
            outcome: Outcome::default(),
            warnings: 0,
            conflicts: Vec::new(),
            touched: 0,
            copied_bytes: 0,
            constraints_to_check: Vec::new(),
            references: Vec::new(),
            prefabs: prefabs::Tracker::default(),
            named_layer: None,
            brush_samples: 0,
            terrain_samples: 0,
            solid_work: Cell::new(0),
        }
    }

    pub fn execute(&mut self, commands: Vec<Command>) -> Result<(), Refusal> {
        forecast::check(self.world, &commands)?;
        // Most commands make one edit. A list that grew by doubling would leave as much again behind.
        self.edits.reserve(commands.len());
        let mut commands = commands.into_iter();
        while let Some(next) = commands.as_slice().chunks(prefetch::ENTITIES).next() {
            self.world.prefetch(next);
            let mut next = commands.by_ref().take(prefetch::ENTITIES);
            next.try_for_each(|command| self.execute_one(command).and_then(|()| self.follow()))?;
        }
        Ok(())
    }

    fn execute_one(&mut self, command: Command) -> Result<(), Refusal> {
        self.touch(1)?;
        match command {
            Command::CreateEntity {
                uuid,
                name,
                parent,
                components,
            } => self.create_entity(uuid, &name, parent, components),
            Command::DuplicateEntity { target } => self.duplicate_entity(target),
            Command::DestroyEntity { target } => self.destroy_entity(target),
            Command::DuplicateTree { targets } => self.duplicate_trees(&targets, &[]),
            Command::DuplicateTreeAs { pairs } => {
                let targets: Vec<_> = pairs.iter().map(|(target, _)| *target).collect();
                self.duplicate_trees(&targets, &pairs)
            }
            Command::DestroyTree { targets } => self.destroy_trees(&targets),
            Command::DestroyTreeIfUnchanged { targets, digest } => {
                self.destroy_trees_if_unchanged(&targets, digest)
            }
            Command::Rename { target, name } => self.rename(target, &name),
            Command::Reparent {
                target,
                parent,
                before,
            } => self.reparent(target, parent, before),
            Command::AddComponent {
                target,
                component,
                fields,
            } => self.add_component(target, component, fields),
            Command::RemoveComponent { target, component } => {
                self.remove_component(target, component)
            }
            Command::SetProperty {
                target,
                component,
                field,
                value,
            } => self.set_property_or_override(target, component, field, value),
            Command::Hollow { target, thickness } => self.hollow(target, thickness),
            Command::ConvertToSolid { target } => self.convert_to_solid(target),
            Command::EditSolid {
                target,
                version,
                edit,
            } => self.edit_solid(target, version, &edit),
            Command::StyleFaces {
                target,
                version,
                faces,
                change,
            } => self.style_faces(target, version, &faces, &change),
            Command::RecaptureProbe { target } => self.recapture_probe(target),
            Command::Sculpt { target, .. } | Command::Paint { target, .. } => {
                self.stroke(target, &command)
            }
            Command::CreateAsset(asset) => self.create_asset(asset),
            Command::ReplaceAsset(asset) => match asset.content {
                AssetContent::Type(info) => self.revise_type(*info),
                AssetContent::Mesh { .. }
                | AssetContent::Texture { .. }
                | AssetContent::Material(_)
                | AssetContent::Layer(_)
                | AssetContent::Prefab(_) => self.replace_in_its_folder(asset),
            },
            Command::ReviseAsset { old, new } => self.revise_asset(&old, new),
            Command::RenameAsset { asset, name } => self.rename_asset(asset, name),
            Command::SetMaterialProperty {
                material,
                field,
                value,
            } => self.set_material_property(material, field, value),
            Command::DestroyAssets { assets } => self.destroy_assets(&assets),
            Command::MoveAssets { assets, folder } => self.move_assets(&assets, &folder),
            Command::RenameFolder { from, to } => self.rename_folder(&from, &to),
            Command::DefineType { old, new } => self.define_type(old.as_deref(), *new),
            Command::RemoveType { component } => self.remove_type(component),
            Command::CreatePrefab { uuid, name, from } => self.create_prefab(uuid, name, from),
            Command::PlacePrefab {
                uuid,
                prefab,
                name,
                parent,
                pose,
            } => {
                let name = name.map(String::from);
                self.place_prefab(prefab, (uuid, name, parent), pose.into())
            }
            Command::ApplyOverrides(chosen) => self.apply_overrides(chosen),
            Command::RevertOverrides(chosen) => self.revert_overrides(chosen),
            Command::UnpackPrefab { target } => self.unpack_prefab(target),
            Command::SwapPrefab { target, prefab } => self.swap_prefab(target, prefab),
            Command::EditPrefab { target } => self.edit_prefab(Some(target)),
            Command::DefineLayer {
                name,
                renamed_from,
                locked,
                exported,
            } => self.define_layer(&name, renamed_from.as_deref(), locked, exported),
            Command::RemoveLayer { name } => self.remove_layer(&name),
            Command::SetLayer { target, layer } => self.set_layer(target, layer.as_deref()),
            Command::Undo
            | Command::Redo
            | Command::Load(_)
            | Command::Uploaded(_)
            | Command::Revert { .. }
            | Command::Checkpoint { .. }
            | Command::DeleteCheckpoint { .. }
            | Command::Restore { .. }
            | Command::Lock { .. }
            | Command::Invite { .. }
            | Command::InviteFor { .. }
            | Command::ResumeInvites { .. }
            | Command::Revoke { .. } => Err(InvalidOperation.because(NOT_ALONE)),
        }
    }

    /// Makes the checks that span commands, and returns what was done.
    pub fn finish(mut self) -> Result<(Vec<Edit>, Outcome, Vec<Conflict>), Refusal> {
        self.edit_prefab(None)?;
        self.check_written_prefabs()?;
        self.check_constraints()?;
        self.check_terrain_count()?;
        self.check_types()?;
        self.check_locked_layers()?;
        self.warn_of_broken_references();
        self.forget_destroyed();
        if let Some(more @ 1..) = self.warnings.checked_sub(WARNINGS) {
            self.outcome
                .warnings
                .push(format!("and {more} more warnings"));
        }
        Ok((self.edits, self.outcome, self.conflicts))
    }

    /// Drops repeats, and entities that were destroyed again, from the list of created entities.
    fn forget_destroyed(&mut self) {
        let removes = |edit: &Edit| matches!(edit, Edit::RemoveEntity(_));
        let created = &mut self.outcome.created;
        if created.is_empty() || !self.edits.iter().any(removes) {
            return;
        }
        let mut listed = HashSet::default();
        created.reverse();
        created.retain(|&uuid| self.world.registry.resolve(uuid).is_some() && listed.insert(uuid));
        created.reverse();
    }

    fn emit(&mut self, edit: Edit) -> Result<(), Refusal> {
        self.count_terrain_samples(&edit)?;
        self.count_solid_work(&edit)?;
        self.pin_face_styles(&edit)?;
        self.track(&edit);
        (self.world.apply(&edit)).map_err(|error| InvalidOperation.because(error.to_string()))?;
        self.check_entity_size(&edit)?;
        self.edits.push(edit);
        Ok(())
    }

    fn warn(&mut self, warning: String) {
        self.warnings += 1;
        if self.warnings <= WARNINGS {
            self.outcome.warnings.push(warning);
        }
    }

    /// Counts entities that are about to be changed.
    fn touch(&mut self, entities: usize) -> Result<(), Refusal> {
        self.touched += entities;
        check_touched(self.touched)
    }

    fn target(&self, uuid: EntityUuid) -> Result<Target<'_>, Refusal> {
        self.find("entity", uuid)
    }

    /// `role` is what the command wanted the entity for.
    fn find(&self, role: &str, uuid: EntityUuid) -> Result<Target<'_>, Refusal> {
        let target = self
            .world
            .registry
            .resolve(uuid)
            .map(|handle| self.at(handle));
        target.ok_or_else(|| NotFound.because(format!("{role} {uuid} does not exist")))
    }

    /// For a handle that the registry has just given.
    fn at(&self, handle: EntityHandle) -> Target<'_> {
        let found = self
            .world
            .registry
            .table
            .get(handle)
            .zip(self.world.entity_ownership(handle));
        let (record, owns) = found.expect("the handle is fresh from the registry");
        Target {
            handle,
            record,
            owns,
        }
    }
}

fn check_touched(entities: usize) -> Result<(), Refusal> {
    let limit = limits::STEP_ENTITIES;
    if entities > limit {
        return Err(LimitExceeded.because(format!("a request may touch {limit} entities at most")));
    }
    Ok(())
}

fn check_total(entities: usize) -> Result<(), Refusal> {
    let limit = limits::ENTITIES;
    if entities > limit {
        let message = format!("the world would hold {entities} entities; the limit is {limit}");
        return Err(LimitExceeded.because(message));
    }
    Ok(())
}

fn check_name(name: &str, owner: impl fmt::Display) -> Result<(), Refusal> {
    let (length, limit) = (name.len(), limits::NAME_BYTES);
    if length > limit {
        let message = format!("a name for {owner} has {length} bytes; the limit is {limit}");
        return Err(LimitExceeded.because(message));
    }
    Ok(())
}
