//! What a client can ask of a world, and what it hears back.

use std::fmt;

use jarvig_codec::heap;
use serde::{Deserialize, Serialize};

use crate::access::Role;
use crate::solid::{SolidEdit, StyleChange};
use crate::terrain::{PaintStroke, Stroke};
use crate::value::Overrides;
use crate::{
    Asset, AssetContent, AssetUuid, BlobHash, Class, ComponentData, EntityDetails, EntityUuid,
    FieldId, FieldKind, Fields, OrderKey, PropertyValue, TypeId, TypeInfo, TypeRegistry,
};

/// One change to a world. A request is a list of these, applied whole or not at all.
///
/// A `parent` of `None` is World.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(feature = "exhaustive"), non_exhaustive)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Command {
    /// Adds an entity, last in order. The server picks the uuid if there is none.
    CreateEntity {
        uuid: Option<EntityUuid>,
        name: String,
        parent: Option<EntityUuid>,
        components: Vec<ComponentData>,
    },
    /// Copies an entity without its children, or a prefab's instance with its parts.
    DuplicateEntity { target: EntityUuid },
    /// Deletes an entity. Its children move to World and stay where they are. The parts of a
    /// prefab's instance go with its root.
    DestroyEntity { target: EntityUuid },
    /// Copies entities and their descendants.
    DuplicateTree { targets: Vec<EntityUuid> },
    /// Deletes entities and their descendants.
    DestroyTree { targets: Vec<EntityUuid> },
    /// Names an entity.
    Rename { target: EntityUuid, name: String },
    /// Moves an entity in the hierarchy and not in space. Without `before`, it takes its place
    /// among its new siblings by the order key that it has.
    Reparent {
        target: EntityUuid,
        parent: Option<EntityUuid>,
        before: Option<EntityUuid>,
    },
    /// Adds a component, and a Transform if the component needs one.
    AddComponent {
        target: EntityUuid,
        component: TypeId,
        fields: Fields,
    },
    /// Removes a component.
    RemoveComponent {
        target: EntityUuid,
        component: TypeId,
    },
    /// Sets one field of a component, or with [`PropertyValue::Unset`] resets it.
    SetProperty {
        target: EntityUuid,
        component: TypeId,
        field: FieldId,
        value: PropertyValue,
    },
    /// Has every editor capture a reflection probe again.
    RecaptureProbe { target: EntityUuid },
    /// Adds an asset. The blob and the assets that it names must be there already.
    CreateAsset(#[serde(deserialize_with = "heap::boxed")] Box<Asset>),
    /// Takes back the last step that this user made with this tool. What someone has since changed
    /// or built on is left standing, with a warning that names them.
    Undo,
    /// Takes back the last undo, by the same rule.
    Redo,
    /// Takes back any one step by the same rule, as a new step.
    Revert { revision: u64 },
    /// Names the present revision.
    Checkpoint { name: String },
    /// Puts entities back as they were at a checkpoint, as a new step. With no `entities`, it puts
    /// back the whole world.
    Restore {
        checkpoint: String,
        entities: Vec<EntityUuid>,
    },
    /// Lets a new user in. The admin makes the token, and sends only its
    /// [hash](crate::Token::hashed).
    Invite {
        name: String,
        role: Role,
        token_hash: [u8; 32],
    },
    /// Voids a user's token, and ends their connections.
    Revoke { name: String },
    /// [`Self::DuplicateTree`] of the first of each pair, whose copy gets the second as its uuid,
    /// so that the same request can go on to change it.
    DuplicateTreeAs {
        pairs: Vec<(EntityUuid, EntityUuid)>,
    },
    /// Sets one field of a material.
    SetMaterialProperty {
        material: AssetUuid,
        field: FieldId,
        value: PropertyValue,
    },
    /// Names an asset.
    RenameAsset { asset: AssetUuid, name: String },
    /// Replaces the asset that has this uuid and kind, for all that name it. It keeps its folder.
    ReplaceAsset(#[serde(deserialize_with = "heap::boxed")] Box<Asset>),
    /// Deletes assets that nothing else names.
    DestroyAssets { assets: Vec<AssetUuid> },
    /// Makes entities refuse every edit as [`ErrorKind::Busy`], or lets them be edited again. Like
    /// a checkpoint, it is no step of history.
    Lock {
        targets: Vec<EntityUuid>,
        locked: bool,
    },
    /// Replaces all entities and assets. One entity must have an Environment. What is the same
    /// already is left alone.
    Load(#[serde(deserialize_with = "heap::boxed")] Box<Content>),
    /// Stands for the [commands in a blob](crate::blob::encode_commands), which may be larger than
    /// a request.
    Uploaded(BlobHash),
    /// Pulls a brush over a terrain. It is kept as a change of heights, so undoing it leaves
    /// everyone else's strokes standing.
    Sculpt {
        target: EntityUuid,
        #[serde(deserialize_with = "heap::boxed")]
        stroke: Box<Stroke>,
    },
    /// Removes a checkpoint's name, and nothing of the history. Its author may, and any admin.
    DeleteCheckpoint { name: String },
    /// An [`Self::Invite`] that stops working after this many seconds.
    InviteFor {
        name: String,
        role: Role,
        token_hash: [u8; 32],
        seconds: u64,
    },
    /// Lets an invite work again that has waited since a start from a backup; with no `name`, all.
    ResumeInvites { name: Option<String> },
    /// [`Self::DestroyTree`], refused as [`ErrorKind::Busy`] unless the trees are still as a read of
    /// them was. `digest` is the [digest](EntityDetails::digest) of that read's entities.
    DestroyTreeIfUnchanged {
        targets: Vec<EntityUuid>,
        digest: [u8; 32],
    },
    /// Makes or revises a custom type. `old` is the type as its author saw it, so that what others
    /// have changed meanwhile is kept. Values that no longer fit are dropped, with a warning.
    DefineType {
        #[serde(deserialize_with = "heap::boxed_if_any")]
        old: Option<Box<TypeInfo>>,
        #[serde(deserialize_with = "heap::boxed")]
        new: Box<TypeInfo>,
    },
    /// Removes a custom type, and takes it from every entity.
    RemoveType { component: TypeId },
    /// Makes a prefab of an entity and its descendants, which become its first instance.
    CreatePrefab {
        uuid: Option<AssetUuid>,
        name: String,
        from: EntityUuid,
    },
    /// Adds an instance of a prefab, last in order. Without a `name` it takes the prefab's, and the
    /// fields of a Transform that `pose` lacks are as the prefab's root has them.
    PlacePrefab {
        uuid: Option<EntityUuid>,
        prefab: AssetUuid,
        name: Option<Box<str>>,
        parent: Option<EntityUuid>,
        pose: Box<[(FieldId, PropertyValue)]>,
    },
    /// Makes overrides and added children part of the prefab, for every instance.
    ApplyOverrides(Overrides),
    /// Drops overrides, and deletes added children.
    RevertOverrides(Overrides),
    /// Makes plain entities of an instance. Those nested in it stay instances.
    UnpackPrefab { target: EntityUuid },
    /// Makes an instance one of another prefab. Its overrides are kept.
    SwapPrefab {
        target: EntityUuid,
        prefab: AssetUuid,
    },
    /// What the rest of the request does to this instance is done to its prefab.
    EditPrefab { target: EntityUuid },
    /// Makes a layer, or changes the one that has this name or uuid. What is `None` stays.
    DefineLayer {
        name: Box<str>,
        renamed_from: Option<Box<str>>,
        locked: Option<bool>,
        exported: Option<bool>,
    },
    /// Removes the layer with this name or uuid. Its entities go to their parents' layers.
    RemoveLayer { name: Box<str> },
    /// Puts an entity in the layer with this name or uuid, or with none in its parent's.
    SetLayer {
        target: EntityUuid,
        layer: Option<Box<str>>,
    },
    /// Puts assets in a folder of Content, given as a path such as `Props/Doors`.
    MoveAssets {
        assets: Vec<AssetUuid>,
        folder: String,
    },
    /// Gives a folder of Content another path, with all that is in it. It joins any that is there.
    RenameFolder { from: String, to: String },
    /// Makes the changes from `old`, an asset as its author read it, to `new`. What others have
    /// changed meanwhile is kept, with a warning where that leaves a change out.
    ReviseAsset {
        #[serde(deserialize_with = "heap::boxed")]
        old: Box<Asset>,
        #[serde(deserialize_with = "heap::boxed")]
        new: Box<Asset>,
    },
    /// Paints a material on a terrain, or cuts or fills holes. Like a [`Self::Sculpt`], it is
    /// undone without harm to everyone else's strokes.
    Paint {
        target: EntityUuid,
        #[serde(deserialize_with = "heap::boxed")]
        stroke: Box<PaintStroke>,
    },
    /// Makes a room of a block, with walls this many metres thick.
    Hollow { target: EntityUuid, thickness: f64 },
    /// Gives an entity a Solid in place of its Block, with the same shape and looks. A solid stays
    /// as it is.
    ConvertToSolid { target: EntityUuid },
    /// Changes a solid's shape. It is refused as [`ErrorKind::Busy`] unless that still has this
    /// [version](crate::solid::Polyhedron::version).
    EditSolid {
        target: EntityUuid,
        version: u64,
        #[serde(deserialize_with = "heap::boxed")]
        edit: Box<SolidEdit>,
    },
    /// Changes the looks of some of a block's six sides, or of a solid's faces, and leaves the others
    /// as they are by then. A solid needs its shape's `version`, as for [`Self::EditSolid`].
    StyleFaces {
        target: EntityUuid,
        version: Option<u64>,
        faces: Box<[u32]>,
        #[serde(deserialize_with = "heap::boxed")]
        change: Box<StyleChange>,
    },
}

impl Command {
    /// A [`Self::DefineType`].
    pub fn define_type(old: Option<TypeInfo>, new: TypeInfo) -> Self {
        Self::DefineType {
            old: old.map(Box::new),
            new: Box::new(new),
        }
    }

    /// Whether it must be the only command of its request, as those of history and access must.
    pub fn stands_alone(&self) -> bool {
        use Command::{
            Checkpoint, DeleteCheckpoint, Invite, InviteFor, Load, Lock, Redo, Restore,
            ResumeInvites, Revert, Revoke, Undo, Uploaded,
        };
        matches!(
            self,
            Undo | Redo
                | Revert { .. }
                | Checkpoint { .. }
                | Restore { .. }
                | Invite { .. }
                | InviteFor { .. }
                | ResumeInvites { .. }
                | DeleteCheckpoint { .. }
                | Revoke { .. }
                | Lock { .. }
                | Load(_)
                | Uploaded(_)
        )
    }

    /// Whether the world's types may be different after it.
    #[doc(hidden)]
    pub fn may_change_types(&self) -> bool {
        use Command::{DefineType, Load, Redo, RemoveType, Restore, Revert, Undo};
        matches!(
            self,
            DefineType { .. }
                | RemoveType { .. }
                | Undo
                | Redo
                | Revert { .. }
                | Restore { .. }
                | Load(_)
        )
    }
}

/// What became of a request.
pub type Answer = Result<Outcome, Refusal>;

/// A request that was carried out, and is on disk.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// The world's revision just after it.
    pub revision: u64,
    /// Whether the world is any different for it.
    pub changed: bool,
    /// The entities that it made, in the order that it made them.
    pub created: Vec<EntityUuid>,
    /// What could be done only approximately.
    pub warnings: Vec<String>,
}

/// A request that was not carried out, in any part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{kind}: {message}")]
pub struct Refusal {
    /// The cause, for programs.
    pub kind: ErrorKind,
    /// The cause, for people. It may quote names: pass it through [`printable`](crate::printable)
    /// before it reaches a terminal.
    pub message: String,
}

impl Refusal {
    /// For what this version cannot handle whole, because the server is newer.
    #[doc(hidden)]
    pub fn too_new(what: &str) -> Self {
        ErrorKind::Unsupported.because(format!(
            "{what} holds values that this version of JARVIG does not know: upgrade it"
        ))
    }
}

/// Why a request was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(feature = "exhaustive"), non_exhaustive)]
pub enum ErrorKind {
    /// The target, parent, asset or component to remove does not exist.
    NotFound,
    /// The server does not do this.
    Unsupported,
    /// World Settings and its Environment cannot be changed this way.
    ProtectedEntity,
    /// It would break the world's structure.
    InvalidOperation,
    /// A field is unknown, or its value has the wrong type or is out of range.
    InvalidValue,
    /// The user's role does not allow it.
    Forbidden,
    /// Someone else holds the entity.
    Busy,
    /// It is past one of the [`limits`](crate::limits).
    LimitExceeded,
    /// It could not be written to disk, and is known to be absent from it.
    Storage,
    /// A cause that only a newer server knows.
    #[serde(other)]
    Other,
}

impl ErrorKind {
    /// A refusal of this kind.
    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal {
            kind: self,
            message: message.into(),
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl TypeRegistry {
    /// The command that sets one value, by the names of its component and field.
    pub fn set(
        &self,
        target: EntityUuid,
        component: &str,
        field: &str,
        value: impl Into<PropertyValue>,
    ) -> Option<Command> {
        let info = self.named(component)?;
        Some(Command::SetProperty {
            target,
            component: info.id,
            field: info.field_named(field)?.id,
            value: value.into(),
        })
    }
}

/// An entity, with what is known about it beside its content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntityReport {
    /// Its content.
    pub details: EntityDetails,
    /// Its class, if it has a payload.
    pub class: Option<Class>,
    /// Its place among its siblings.
    pub order: OrderKey,
    /// Who has locked it.
    pub locked_by: Option<String>,
    /// The name of its layer, if that is locked.
    pub locked_layer: Option<String>,
}

impl EntityReport {
    /// The name, or `Unnamed`.
    pub fn label(&self) -> &str {
        crate::or_unnamed(&self.details.name)
    }
}

/// Authored entities and assets, free of every id that holds only within one server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// Textures, materials, meshes, custom types, layers and prefabs, each by uuid. Built-in
    /// assets are left out.
    pub assets: Vec<Asset>,
    /// In tree order: each entity is followed by its descendants, and siblings are in their order.
    pub entities: Vec<EntityDetails>,
}

impl Content {
    /// Whether this version understands all of its values, and so can write them to a file.
    pub fn is_known(&self) -> bool {
        let nodes = self
            .assets
            .iter()
            .filter_map(Asset::as_prefab)
            .flat_map(|prefab| &prefab.nodes);
        let components = (self.entities.iter().chain(nodes)).flat_map(|entity| &entity.components);
        let materials = self.assets.iter().filter_map(|asset| match &asset.content {
            AssetContent::Material(fields) => Some(fields),
            AssetContent::Mesh { .. }
            | AssetContent::Texture { .. }
            | AssetContent::Type(_)
            | AssetContent::Layer(_)
            | AssetContent::Prefab(_) => None,
        });
        let mut fields = components
            .map(|data| &data.fields)
            .chain(materials)
            .flatten();
        let mut defined = self.types().flat_map(|info| &info.fields);
        fields.all(|(_, value)| value.is_known())
            && defined.all(|field| *field.kind.item() != FieldKind::Unknown)
    }

    /// Its custom types.
    pub fn types(&self) -> impl Iterator<Item = &TypeInfo> {
        self.assets.iter().filter_map(Asset::as_type)
    }
}
