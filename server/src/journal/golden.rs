//! Format 2, byte for byte. Stored worlds hold these bytes, so no line of `format_2.hex` may change.

use jarvig_protocol::access::{AuditEvent, InviteTerms};
use jarvig_protocol::history::Checkpoint;
use jarvig_protocol::solid::{FaceStyle, Polyhedron};
use jarvig_protocol::terrain::{Heights, TileId};
use jarvig_protocol::wire::{Role, Tool};
use jarvig_protocol::{
    Asset, AssetContent, AssetSource, AssetUuid, BlobHash, ComponentData, EntityUuid, ErrorKind,
    FieldId, Filter, OrderKey, Outcome, PropertyValue, Sampler, TextureBinding, TypeId, Wrap,
};
use jarvig_world::{Counters, Edit, EntityState, Place};

use super::*;

const COUNTERS: Counters = Counters {
    revision: 300,
    hierarchy_revision: 2,
    order_serial: u64::MAX,
};

fn entity() -> EntityUuid {
    EntityUuid::try_from([0x44; 16]).expect("a uuid")
}

fn asset_uuid() -> AssetUuid {
    AssetUuid::try_from([0x45; 16]).expect("a uuid")
}

fn heights() -> Heights {
    // Each sample is -100.
    let tile = (TileId([-1, 2]), vec![0xc7, 0x01, 0, 0xfe, 0x07]);
    Heights::from_tiles([tile]).expect("a tile")
}

fn values() -> Vec<PropertyValue> {
    let binding = TextureBinding {
        texture: asset_uuid(),
        uv_set: 200,
        offset: [1.0, 2.0],
        rotation: 3.0,
        scale: [4.0, 5.0],
    };
    vec![
        PropertyValue::Bool(true),
        PropertyValue::Int(100),
        PropertyValue::Int(-2),
        PropertyValue::Float(0.1),
        PropertyValue::Vec3([1.0, 2.0, 3.0]),
        PropertyValue::Vec4([1.0, 2.0, 3.0, -4.0]),
        PropertyValue::Text("灯".into()),
        PropertyValue::Asset(asset_uuid()),
        PropertyValue::Assets(vec![None, Some(asset_uuid())]),
        PropertyValue::Texture(None),
        PropertyValue::Texture(Some(binding.into())),
        PropertyValue::Heights(heights()),
        PropertyValue::Polyhedron(
            Polyhedron::new(vec![[1.0, 2.0, 3.0]; 3], vec![vec![0, 2, 1]]).expect("in range"),
        ),
        PropertyValue::Faces(vec![FaceStyle {
            material: Some(asset_uuid()),
            offset: [1.0, 2.0],
            scale: [3.0, 4.0],
            rotation: 5.0,
        }]),
    ]
}

fn edits() -> Vec<Edit> {
    let (entity, fields) = (entity(), vec![(FieldId(200), PropertyValue::Bool(false))]);
    let component = ComponentData {
        type_id: TypeId(300),
        fields: fields.clone(),
    };
    let place = |parent, digits: &[u64]| Place {
        parent,
        order: OrderKey::from_digits(digits).expect("a key"),
    };
    let state = EntityState {
        uuid: entity,
        name: "a".into(),
        place: place(None, &[7]),
        components: vec![component.clone()],
    };
    let source = AssetSource {
        file: "b".into(),
        place: "c".into(),
    };
    let asset = |source, content| {
        Box::new(Asset {
            uuid: asset_uuid(),
            name: "d".into(),
            folder: String::new(),
            source,
            content,
        })
    };
    let blob = BlobHash([6; 32]);
    let texture = |wrap_u, wrap_v, magnify| {
        asset(
            None,
            AssetContent::Texture {
                blob,
                sampler: Sampler {
                    wrap_u,
                    wrap_v,
                    magnify,
                    ..Sampler::default()
                },
            },
        )
    };
    let mut edits = vec![
        Edit::InsertEntity(state.clone()),
        Edit::RemoveEntity(state),
        Edit::Rename {
            entity,
            old: "".into(),
            new: "e".into(),
        },
        Edit::Move {
            entity,
            old: place(None, &[7]),
            new: place(Some(entity), &[7, 1 << 40, 9]),
        },
        Edit::InsertComponent {
            entity,
            component: component.clone(),
        },
        Edit::RemoveComponent { entity, component },
        Edit::Recapture {
            entity,
            times: 70_000,
        },
        Edit::InsertAsset(asset(
            Some(source),
            AssetContent::Mesh {
                blob,
                materials: vec![asset_uuid()],
            },
        )),
        Edit::RemoveAsset(asset(None, AssetContent::Material(fields))),
        Edit::ReplaceAsset {
            old: texture(Wrap::Repeat, Wrap::Mirror, Filter::Linear),
            new: texture(Wrap::Clamp, Wrap::Repeat, Filter::Nearest),
        },
        Edit::Sculpt {
            entity,
            rise: heights(),
        },
    ];
    edits.extend(values().into_iter().map(|new| Edit::SetField {
        entity,
        component: TypeId(1),
        field: FieldId(2),
        old: PropertyValue::Bool(false),
        new,
    }));
    edits
}

fn entries() -> Vec<Entry> {
    use ErrorKind::*;
    let link = LinkKey {
        user: "a".into(),
        link: [1; 16],
    };
    let outcome = Outcome {
        revision: 3,
        changed: true,
        created: vec![entity()],
        warnings: vec!["b".into()],
    };
    let kinds = [
        NotFound,
        Unsupported,
        ProtectedEntity,
        InvalidOperation,
        InvalidValue,
        Forbidden,
        Busy,
        LimitExceeded,
        Storage,
    ];
    let answers = (1..)
        .zip(kinds.map(|kind| Err(kind.because("c"))))
        .collect();
    let (undo, redo) = (
        Stack { blanks: 1, step: 2 },
        Stack {
            blanks: 3,
            step: 400,
        },
    );
    let invite = |role| {
        Entry::Invite(
            "a".into(),
            Some(Grant {
                role,
                token_hash: [2; 32],
            }),
        )
    };
    let mut entries = vec![
        Entry::Step(StepRecord {
            author: "a".into(),
            tool: Tool::Script,
            time: 1 << 40,
            label: "b".into(),
            below: undo,
            counters: COUNTERS,
            edits: edits()[..1].into(),
        }),
        Entry::Decision(
            link.clone(),
            Decision {
                number: 5,
                confirmed: 4,
                time: 6,
                answer: Ok(outcome),
            },
        ),
        Entry::Link(
            link.clone(),
            LinkRecord {
                last_used: 7,
                answers,
            },
        ),
        Entry::Goodbye(link),
        Entry::End(8),
        Entry::Stacks(("a".into(), Tool::Editor), Stacks { undo, redo }),
        Entry::Checkpoint(Checkpoint {
            name: "a".into(),
            revision: 1,
            author: "b".into(),
            time: 2,
        }),
        invite(Role::Viewer),
        invite(Role::Editor),
        invite(Role::Admin),
        Entry::Invite("a".into(), None),
        Entry::Seen("a".into(), 9),
        Entry::Timeline(Timeline {
            id: 1,
            ancestors: vec![(2, 3), (4, 5)],
        }),
        Entry::Restored(10),
        Entry::Locks(Some("a".into()), vec![entity()]),
        Entry::Terms(
            "a".into(),
            InviteTerms {
                author: "b".into(),
                time: 1,
                expires: Some(2),
            },
        ),
        Entry::Waiting(true, vec!["a".into()]),
        Entry::Audit(AuditEvent {
            time: 1,
            author: "a".into(),
            action: "b".into(),
            subject: "c".into(),
            detail: "d".into(),
        }),
        Entry::CheckpointDeleted("a".into()),
        Entry::Fork(1, 2),
        Entry::Copied,
        Entry::Gap,
        Entry::Base,
        Entry::WrittenOff(vec![BlobHash([3; 32])]),
        Entry::Shortfall("a".into()),
    ];
    entries.extend(
        edits()
            .into_iter()
            .map(|edit| Entry::Content(COUNTERS, vec![edit])),
    );
    entries
}

#[test]
fn every_kind_of_entry_edit_and_value_keeps_its_bytes() {
    let (entries, lines) = (entries(), include_str!("format_2.hex").lines());
    assert_eq!(entries.len(), lines.clone().count());
    for (entry, line) in entries.into_iter().zip(lines) {
        let mut bytes = Vec::new();
        entry.encode_into(&mut bytes);
        assert_eq!(hex(&bytes), line, "{entry:?}");
        assert_eq!(Entry::decode_all(&bytes).collect::<Vec<_>>(), [Ok(entry)]);
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
