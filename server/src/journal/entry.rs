//! What journals and snapshots hold. The tags and field orders here are the stored format: add to
//! them, and change none.

use std::sync::Arc;

use jarvig_protocol::EntityDetails;
use jarvig_protocol::access::{AuditEvent, InviteTerms};
use jarvig_protocol::history::Checkpoint;
use jarvig_protocol::layers::LayerFlags;
use jarvig_protocol::prefab::{Instance, Override, OverrideKey, Prefab, Property, Salt};
use jarvig_protocol::solid::{FaceStyle, Polyhedron};
use jarvig_protocol::terrain::{Heights, TileId};
use jarvig_protocol::wire::{Role, Tool};
use jarvig_protocol::{
    Asset, AssetContent, AssetKind, AssetUuid, BlobHash, ComponentData, EncodedSampler, EntityUuid,
    ErrorKind, FieldId, FieldInfo, FieldKind, ItemKind, Marker, OrderKey, Outcome, PropertyValue,
    Refusal, RenamedOption, Sampler, TextureBinding, TypeId, TypeInfo, Wrap,
};
use jarvig_world::{Counters, Edit, EntityState, OverrideChange, Place};

use super::codec::{self, Malformed, Stored, stored_by_serde, stored_enums, stored_structs};
use super::{Author, Decision, Grant, LinkKey, LinkRecord, Stack, Stacks, Timeline};

/// A batch in the journal, or a chunk of a snapshot, is entries back to back.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// A request that changed the world.
    Step(StepRecord),
    /// The answer to any request.
    Decision(LinkKey, Decision),
    /// All that is known of a link, in place of what was.
    Link(LinkKey, LinkRecord),
    /// A link that will not be back.
    Goodbye(LinkKey),
    /// Part of a snapshot's world.
    Content(Counters, Vec<Edit>),
    /// The end of a snapshot, and the last journal row that it covers.
    End(u64),
    /// The tops of an author's undo and redo stacks.
    Stacks(Author, Stacks),
    Checkpoint(Checkpoint),
    /// A user's invite, or its revocation.
    Invite(Arc<str>, Option<Grant>),
    /// The last revision that a user's editor is known to have had.
    Seen(Arc<str>, u64),
    /// The line of history from here on.
    Timeline(Timeline),
    /// The revision of a restore of the whole world.
    Restored(u64),
    /// Entities that a user has locked, or with no name that are unlocked.
    Locks(Option<Arc<str>>, Vec<EntityUuid>),
    /// Who made a user's invite, and until when it lasts.
    Terms(Arc<str>, InviteTerms),
    /// Whether these users' invites wait for an admin.
    Waiting(bool, Vec<Arc<str>>),
    Audit(AuditEvent),
    CheckpointDeleted(String),
    /// A new timeline's id, and the last revision before it.
    Fork(u64, u64),
    /// From here on the world is a copy, without the users of the original.
    Copied,
    /// Something is lost here, so what follows is only history until the next [`Self::Base`].
    Gap,
    /// The rest of its batch is the whole world and its records, in place of all that was.
    Base,
    /// Lost blobs that only old steps name.
    WrittenOff(Vec<BlobHash>),
    /// The journal lacks what a server had acknowledged, as described.
    Shortfall(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct StepRecord {
    pub author: Arc<str>,
    pub tool: Tool,
    /// In milliseconds since 1970.
    pub time: u64,
    pub label: String,
    /// The undo or redo stack that the step was pushed onto.
    pub below: Stack,
    /// The world's, after the step.
    pub counters: Counters,
    pub edits: Vec<Edit>,
}

impl StepRecord {
    /// A step that is on nobody's undo stack.
    pub fn by_server(label: &str, time: u64, counters: Counters, edits: Vec<Edit>) -> Self {
        Self {
            author: super::SERVER.into(),
            tool: Tool::Script,
            time,
            label: label.into(),
            below: Stack::default(),
            counters,
            edits,
        }
    }
}

impl Entry {
    pub fn encode_into(&self, out: &mut Vec<u8>) {
        self.put(out);
    }

    /// Encodes a batch.
    pub fn encode_all(entries: &[Self]) -> Vec<u8> {
        let mut batch = Vec::new();
        Self::encode_all_into(entries, &mut batch);
        batch
    }

    pub fn encode_all_into(entries: &[Self], out: &mut Vec<u8>) {
        entries.iter().for_each(|entry| entry.put(out));
    }

    /// Encodes an [`Entry::Decision`] without taking its parts.
    pub fn encode_decision(link: &LinkKey, decision: &Decision, out: &mut Vec<u8>) {
        out.push(2);
        link.put(out);
        decision.put(out);
    }

    /// The steps of a batch.
    pub fn steps(batch: &[u8]) -> Result<Vec<StepRecord>, Malformed> {
        let step = |entry| match entry {
            Ok(Self::Step(step)) => Some(Ok(step)),
            other => other.err().map(Err),
        };
        Self::decode_all(batch).filter_map(step).collect()
    }

    pub fn decode_all(mut bytes: &[u8]) -> impl Iterator<Item = Result<Self, Malformed>> {
        std::iter::from_fn(move || {
            (!bytes.is_empty()).then(|| Self::take(&mut bytes).inspect_err(|_| bytes = &[]))
        })
    }
}

stored_enums! {
    Entry {
        1 => Step(step),
        2 => Decision(link, decision),
        3 => Link(link, record),
        4 => Goodbye(link),
        5 => Content(counters, edits),
        6 => End(row),
        7 => Stacks(author, stacks),
        8 => Checkpoint(checkpoint),
        9 => Invite(name, grant),
        10 => Seen(name, revision),
        11 => Timeline(timeline),
        12 => Restored(revision),
        13 => Locks(holder, entities),
        14 => Terms(name, terms),
        15 => Waiting(is_waiting, names),
        16 => Audit(event),
        17 => CheckpointDeleted(name),
        18 => Fork(id, revision),
        19 => Copied,
        20 => Gap,
        21 => Base,
        22 => WrittenOff(blobs),
        23 => Shortfall(what),
    }
    Edit {
        1 => InsertEntity(state),
        2 => RemoveEntity(state),
        3 => Rename { entity, old, new },
        4 => Move { entity, old, new },
        5 => InsertComponent { entity, component },
        6 => RemoveComponent { entity, component },
        7 => SetField { entity, component, field, old, new },
        8 => Recapture { entity, times },
        9 => InsertAsset(asset),
        10 => RemoveAsset(asset),
        11 => ReplaceAsset { old, new },
        12 => Sculpt { entity, rise },
        13 => SetOverride(change),
        14 => Paint { entity, field, material, rise },
    }
    PropertyValue {
        1 => Bool(value),
        2 => Int(value),
        3 => Float(value),
        4 => Vec3(value),
        5 => Vec4(value),
        6 => Text(value),
        7 => Asset(value),
        8 => Assets(value),
        9 => Texture(value),
        10 => Heights(value),
        11 => List(items) read by take_list,
        12 => Entity(entity),
        13 => Null,
        14 => Unset,
        15 => Instance(instance),
        16 => Polyhedron(shape),
        17 => Faces(styles),
        // No field takes it, so a request that holds one is refused.
        ; never Self::Unknown(_)
    }
    AssetContent {
        1 => Mesh { blob, materials },
        2 => Texture { blob, sampler },
        3 => Material(fields),
        4 => Type(info),
        5 => Prefab(prefab),
        6 => Layer(flags),
    }
    Property { 1 => Removed, 2 => Parent, 3 => Name, 4 => Component(id), 5 => Field(id, field), }
    FieldKind {
        1 => Bool,
        2 => Int { min, max },
        3 => Float { min, max },
        4 => Vector { min, max },
        5 => Color { max },
        6 => Choice(options),
        7 => Text,
        8 => Entity,
        9 => OptionalAsset(kind),
        10 => List(item),
        // Only custom types are stored.
        ; never Self::IntChoice(_) | Self::Scale | Self::Rotation | Self::ColorAlpha | Self::Asset(_)
            | Self::Assets(_) | Self::Texture | Self::Heights | Self::Polyhedron | Self::Faces | Self::Unknown
    }
    AssetKind { 1 => Mesh, 2 => Texture, 3 => Material, 4 => Type, 5 => Prefab, 6 => Layer, }
    Wrap { 1 => Repeat, 2 => Mirror, 3 => Clamp, }
    Tool { 1 => Editor, 2 => Script, }
    Role { 1 => Viewer, 2 => Editor, 3 => Admin, }
    ErrorKind {
        1 => NotFound,
        2 => Unsupported,
        3 => ProtectedEntity,
        4 => InvalidOperation,
        5 => InvalidValue,
        6 => Forbidden,
        7 => Busy,
        8 => LimitExceeded,
        9 => Storage,
        ; never Self::Other
    }
}

stored_by_serde!(Stack, Stacks, Timeline, LinkKey, TypeId, FieldId);
stored_by_serde!(Checkpoint, InviteTerms, AuditEvent);

stored_structs! {
    StepRecord { author, tool, time, label, below, counters, edits }
    Grant { role, token_hash }
    Counters { revision, hierarchy_revision, order_serial }
    LinkRecord { last_used, answers }
    Decision { number, confirmed, time, answer }
    Outcome { revision, changed, created, warnings }
    Refusal { kind, message }
    EntityState { uuid, name, place, components }
    Place { parent, order }
    ComponentData { type_id, fields }
    TextureBinding { texture, uv_set, offset, rotation, scale }
    FaceStyle { material, offset, scale, rotation }
    BlobHash { 0 }
    FieldInfo { id, name, kind, unit, default, description, required, renamed_options }
    RenamedOption { old, new }
    Prefab { nodes }
    LayerFlags { locked, exported }
    EntityDetails { uuid, name, parent, components }
    Instance { prefab, salt, overrides }
    Salt { 0 }
    OverrideKey { source, property }
    OverrideChange { root, part, key, old, new }
    Marker { color, label, size, model }
}

macro_rules! stored_uuids {
    ($($name:ty),*) => {$(
        impl Stored for $name {
            fn put(&self, out: &mut Vec<u8>) {
                self.to_bytes().put(out);
            }

            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                <[u8; 16]>::take(input)?.try_into().map_err(|_| Malformed("a uuid has version 0"))
            }
        }
    )*};
}

stored_uuids!(EntityUuid, AssetUuid);

/// No list holds another, so damaged bytes cannot overflow the stack.
fn take_list(input: &mut &[u8]) -> Result<PropertyValue, Malformed> {
    let count = u64::take(input)?;
    let item = |_| match input.first() {
        Some(11 | 15) => Err(Malformed("a list holds a list")),
        _ => PropertyValue::take(input),
    };
    let items: Result<_, _> = (0..count).map(item).collect();
    items.map(PropertyValue::List)
}

/// No override holds an instance, for the same reason.
impl Stored for Override {
    fn put(&self, out: &mut Vec<u8>) {
        self.key.put(out);
        self.value.put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let key = Stored::take(input)?;
        match input.first() {
            Some(15) => Err(Malformed("an override holds an instance")),
            _ => Stored::take(input).map(|value| Self { key, value }),
        }
    }
}

impl Stored for Polyhedron {
    fn put(&self, out: &mut Vec<u8>) {
        codec::serialize(&(self.vertices(), self.faces()), out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let (vertices, faces) = Stored::take(input)?;
        Self::new(vertices, faces).map_err(|_| Malformed("a solid's shape is malformed"))
    }
}

impl Stored for Asset {
    fn put(&self, out: &mut Vec<u8>) {
        self.uuid.put(out);
        self.name.put(out);
        codec::serialize(&self.origin(), out);
        self.content.put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let (uuid, name) = Stored::take(input)?;
        let origin = codec::deserialize(input)?;
        Ok(Self::with_origin(uuid, name, origin, Stored::take(input)?))
    }
}

/// The number of its filters counts from 1, as tags do.
impl Stored for Sampler {
    fn put(&self, out: &mut Vec<u8>) {
        let (wrap_u, wrap_v, filters) = EncodedSampler::from(*self);
        ((wrap_u, wrap_v), filters + 1).put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let ((wrap_u, wrap_v), filters): (_, u8) = Stored::take(input)?;
        Self::try_from((wrap_u, wrap_v, filters.wrapping_sub(1))).map_err(Malformed)
    }
}

impl Stored for ItemKind {
    fn put(&self, out: &mut Vec<u8>) {
        (**self).put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        if input.first() == Some(&10) {
            return Err(Malformed("a list holds a list"));
        }
        vec![FieldKind::take(input)?].try_into().map_err(Malformed)
    }
}

impl Stored for TypeInfo {
    fn put(&self, out: &mut Vec<u8>) {
        self.id.put(out);
        self.name.put(out);
        self.fields.put(out);
        self.description.put(out);
        self.marker.put(out);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(Self {
            id: Stored::take(input)?,
            name: Stored::take(input)?,
            is_component: true,
            class: None,
            fields: Stored::take(input)?,
            description: Stored::take(input)?,
            marker: Stored::take(input)?,
        })
    }
}

impl Stored for OrderKey {
    fn put(&self, out: &mut Vec<u8>) {
        self.digits().count().put(out);
        self.digits().for_each(|digit| digit.put(out));
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Self::from_digits(&Vec::take(input)?).ok_or(Malformed("an order key has no digits"))
    }
}

/// A tile's own bytes are the one thing that is stored as it is sent.
impl Stored for Heights {
    fn put(&self, out: &mut Vec<u8>) {
        self.tiles().len().put(out);
        for (TileId(id), bytes) in self.tiles() {
            (id.map(i8::cast_unsigned), bytes.len()).put(out);
            out.extend_from_slice(bytes);
        }
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        let tiles = Vec::<([u8; 2], Vec<u8>)>::take(input)?.into_iter();
        Self::from_tiles(tiles.map(|(id, bytes)| (TileId(id.map(u8::cast_signed)), bytes)))
            .map_err(|error| Malformed(error.0))
    }
}

#[cfg(test)]
mod tests {
    use jarvig_protocol::MinFilter;
    use jarvig_protocol::components::registry;
    use jarvig_world::{EngineSession, Template};

    use super::*;

    fn round_trip(entry: &Entry) -> Vec<u8> {
        let mut bytes = Vec::new();
        entry.encode_into(&mut bytes);
        assert_eq!(
            Entry::decode_all(&bytes).collect::<Vec<_>>(),
            [Ok(entry.clone())]
        );
        bytes
    }

    #[test]
    fn every_field_of_every_type_has_a_stored_form() {
        let edits = registry().types.iter().flat_map(|info| {
            let fields = info
                .fields
                .iter()
                .map(|field| (field.id, field.default.clone()));
            let component = ComponentData {
                type_id: info.id,
                fields: fields.collect(),
            };
            [Edit::InsertComponent {
                entity: EntityUuid::random(),
                component,
            }]
        });
        round_trip(&Entry::Content(Counters::default(), edits.collect()));
    }

    #[test]
    fn a_step_keeps_its_bytes() {
        let entity = EntityUuid::try_from([0x44; 16]).unwrap();
        let step = StepRecord {
            author: "ab".into(),
            tool: Tool::Script,
            time: 300,
            label: "c".into(),
            below: Stack { blanks: 0, step: 2 },
            counters: Counters {
                revision: 5,
                hierarchy_revision: 4,
                order_serial: 3,
            },
            edits: vec![Edit::Rename {
                entity,
                old: "".into(),
                new: "d".into(),
            }],
        };
        let expected = [
            b"\x01\x02ab\x02\xac\x02\x01c\0\x02\x05\x04\x03\x01\x03",
            &[0x44; 16][..],
            b"\0\x01d",
        ];
        assert_eq!(round_trip(&Entry::Step(step)), expected.concat());
    }

    #[test]
    fn paint_keeps_its_bytes() {
        let tile = (TileId([1, 2]), vec![2, 0, 0xfe, 0x07]);
        let paint = Edit::Paint {
            entity: EntityUuid::try_from([0x44; 16]).unwrap(),
            field: FieldId(5),
            material: AssetUuid::try_from([0x45; 16]).ok(),
            rise: Heights::from_tiles([tile]).unwrap(),
        };
        let expected = [
            b"\x05\0\0\0\x01\x0e",
            &[0x44; 16][..],
            b"\x05\x01",
            &[0x45; 16],
            b"\x01\x01\x02\x04\x02\0\xfe\x07",
        ];
        assert_eq!(
            round_trip(&Entry::Content(Counters::default(), vec![paint])),
            expected.concat()
        );
    }

    #[test]
    fn a_sampler_keeps_its_bytes() {
        for (minify, filters) in MinFilter::ALL.into_iter().zip([1, 3, 5, 7, 9, 11]) {
            let mut bytes = Vec::new();
            let sampler = Sampler {
                minify,
                ..Sampler::default()
            };
            sampler.put(&mut bytes);
            assert_eq!(bytes, [1, 1, filters]);
            assert_eq!(Sampler::take(&mut &bytes[..]), Ok(sampler));
        }
    }

    #[test]
    fn a_borrowed_decision_encodes_as_its_entry() {
        let link = LinkKey {
            user: "admin".into(),
            link: [1; 16],
        };
        let answer = Err(ErrorKind::Busy.because("no"));
        let decision = Decision {
            number: 2,
            confirmed: 1,
            time: u64::MAX,
            answer,
        };
        let mut bytes = Vec::new();
        Entry::encode_decision(&link, &decision, &mut bytes);
        assert_eq!(bytes, round_trip(&Entry::Decision(link, decision)));
    }

    #[test]
    fn bytes_cut_short_are_an_error_wherever_the_cut_is() {
        let step = EngineSession::new([1; 32])
            .create(Template::Bootstrap)
            .unwrap();
        let bytes = round_trip(&Entry::Content(step.counters, step.edits));
        for end in 1..bytes.len() {
            assert!(
                Entry::decode_all(&bytes[..end]).all(|entry| entry.is_err()),
                "{end}"
            );
        }
    }
}
