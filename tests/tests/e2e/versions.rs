//! Clients and servers of different versions.

use std::num::NonZeroU32;

use jarvig_link::{Event, LinkState};
use jarvig_protocol::block::BlockForm;
use jarvig_protocol::components::{BlockShape, Described, Material, PointLight};
use jarvig_protocol::digest::Streamed;
use jarvig_protocol::json::components_to_json;
use jarvig_protocol::snapshot::InstanceRecord;
use jarvig_protocol::wire::{
    ClientMessage, CloseCode, Query, QueryResult, Section, ServerDecoder, ServerMessage,
    UpdateHeader, Welcome, decode, encode,
};
use jarvig_protocol::{
    AssetUuid, Class, ComponentList, Content, EntityDetails, EntityOutlineInfo, EntityUuid,
    ErrorKind, FieldId, FieldKind, FrameId, Marker, OrderKey, PropertyValue, SlotId, TypeId, hash,
};
use jarvig_tests::Server;
use serde_json::json;

use crate::memory_link::Pair;
use crate::raw::{RawClient, frame, hello};
use crate::support::create;

const DOOR: TypeId = TypeId(200);
/// The tag of an enum's variant, and the kind of a frame or a section, that this version lacks.
const LATER: u8 = 77;
/// What a later version has appended to a struct.
const APPENDED: &str = "more";

fn later_value() -> (u8, Vec<u8>) {
    (LATER, vec![1, 2, 3])
}

fn id<T: SlotId>() -> T {
    T::new(40, NonZeroU32::MIN)
}

fn door() -> EntityUuid {
    EntityUuid::from_random_bits(1)
}

/// Turns this version's stream into that of a later server, whose world also has a door. It has a
/// class, a component, a block's shape and a field of its light that this version lacks.
#[derive(Default)]
struct LaterServer {
    decoder: ServerDecoder,
    /// What the door adds to the replica hash.
    door_hash: u64,
}

impl LaterServer {
    fn rewrite(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.decoder.push(bytes);
        let message = match self
            .decoder
            .next_message()
            .ok()
            .flatten()
            .expect("one whole message")
        {
            ServerMessage::Welcome(welcome) => frame(1, &Self::welcome(welcome)),
            ServerMessage::Update(update) if update.header.baseline => {
                let sections = self.door(update.outline.rows[0].frame);
                [bytes, &self.diff(update.header, &sections)].concat()
            }
            ServerMessage::Update(update) => self.diff(
                update.header,
                &bytes[5 + encode(&update.header).len() + 1..],
            ),
            ServerMessage::Reply(number, Err(refusal)) => frame(
                4,
                &encode(&(number, Err::<(), _>((LATER, refusal.message)), APPENDED)),
            ),
            ServerMessage::QueryResult(number, Ok(QueryResult::Checkpoints(_))) => {
                frame(6, &encode(&(number, Ok::<_, ()>(later_value()))))
            }
            _ => bytes.to_vec(),
        };
        [message, frame(LATER, b"a new message")].concat()
    }

    fn welcome(welcome: Welcome) -> Vec<u8> {
        let kind = encode(&(LATER, "its options"));
        let key = encode(&(
            FieldId(0),
            "key",
            kind,
            "",
            later_value(),
            "What opens it.",
            false,
            Vec::<jarvig_protocol::RenamedOption>::new(),
            APPENDED,
        ));
        let door = (DOOR, "Door", true, Some(LATER), vec![key]);
        let door = encode(&(door, "A way in.", Marker::default(), APPENDED));
        let types: Vec<_> = welcome
            .types
            .types
            .iter()
            .map(encode)
            .chain([door])
            .collect();
        let types = (types, welcome.types.reserved);
        encode(&(
            welcome.user,
            welcome.epoch,
            types,
            welcome.subscription,
            welcome.history_head,
            welcome.world,
            APPENDED,
        ))
    }

    fn diff(&self, mut header: UpdateHeader, sections: &[u8]) -> Vec<u8> {
        let hash = u64::from_le_bytes(header.replica_hash).wrapping_add(self.door_hash);
        (header.baseline, header.replica_hash) = (false, hash.to_le_bytes());
        let unknown = frame(LATER, b"a new section");
        frame(2, &[&encode(&(header, false)), &unknown, sections].concat())
    }

    fn door(&mut self, at: FrameId) -> Vec<u8> {
        let row = EntityOutlineInfo {
            uuid: door(),
            name: "Gate".into(),
            parent: None,
            order: OrderKey::last(99),
            class: Some(Class::Other),
            frame: at,
            is_part: false,
        };
        let block = InstanceRecord {
            object: id(),
            entity: door(),
            frame: at,
            mesh: id(),
            overrides: Vec::new(),
            cast_shadows: true,
            block: Some(Box::new(BlockForm::new(BlockShape::Box, [1.0; 3]))),
            chunk: None,
        };
        let (new, owner) = ((FieldId(30), later_value()), (id::<FrameId>(), door(), at));
        let bright = (PointLight::INTENSITY, PropertyValue::Float(9.0));
        let light = (
            ComponentList::Lights,
            owner,
            PointLight::TYPE,
            (2u8, bright, &new),
            0u32,
        );
        let component = (
            ComponentList::Data,
            owner,
            DOOR,
            vec![(FieldId(0), later_value())],
            0u32,
        );
        let mode = (Material::ALPHA_MODE, PropertyValue::Text("hashed".into()));
        let material = (
            id::<FrameId>(),
            AssetUuid::from_random_bits(2),
            "Brass",
            "Metals",
            (2u8, mode, &new),
        );

        self.door_hash = [
            row.digest(),
            block.digest(),
            hash::hash64(Section::Components as u64, &light),
            hash::hash64(Section::Components as u64, &component),
            hash::hash64(Section::Materials as u64, &material),
        ]
        .into_iter()
        .fold(0, u64::wrapping_add);
        let (none, shape) = (
            None::<()>,
            Some((LATER, [1.0f64; 3], false, false, 0u8, None::<()>)),
        );
        [
            (
                Section::Rows,
                encode(&(door(), "Gate", none, row.order, LATER, at, false)),
            ),
            (
                Section::Instances,
                encode(&(owner, block.mesh, block.overrides, true, shape, none)),
            ),
            (Section::Components, encode(&(light, component))),
            (Section::Materials, encode(&material)),
        ]
        .map(|(section, body)| frame(section as u8, &body))
        .concat()
    }
}

#[test]
fn a_client_keeps_working_with_a_server_that_has_more_of_everything() {
    let mut server = LaterServer::default();
    let mut pair = Pair::through(Box::new(move |bytes| server.rewrite(bytes)));
    pair.link.request("", &[create("Crate", None)]).unwrap();
    (pair
        .link
        .request("", &[create("Lost", Some(EntityUuid::random()))]))
    .unwrap();
    pair.link.ask(Query::Checkpoints);
    pair.link.ask(Query::Status);
    let mut outcomes = Vec::new();
    for event in pair.exchange() {
        match event {
            Event::Answered(_, answer) => outcomes.push(answer.err().map(|it| it.kind)),
            Event::Found(_, found) => outcomes.push(found.err().map(|it| it.kind)),
            Event::Updated(update) => assert!(!update.baseline),
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(
        outcomes,
        [
            None,
            Some(ErrorKind::Other),
            Some(ErrorKind::Unsupported),
            None
        ]
    );
    assert_eq!(*pair.link.state(), LinkState::Online);

    let (replica, scene) = (pair.link.replica(), pair.link.replica().snapshot());
    assert!(replica.rows().any(|row| &*row.name == "Crate"));
    assert_eq!(replica.row(door()).unwrap().class, Some(Class::Other));
    let shapes = scene
        .instances()
        .map(|it| it.record.block.as_ref().unwrap().shape);
    assert!(shapes.eq([BlockShape::Box]));
    assert!(scene.lights().map(|(light, _)| light.intensity).eq([9.0]));
    assert_eq!(scene.material_fields(id()).unwrap().len(), 2);
    assert_eq!(scene.material(id()).unwrap().material, Material::default());

    // What it cannot read, it can show as such and send back whole, and it writes none to a file.
    assert_eq!(
        replica.types().get(DOOR).unwrap().fields[0].kind,
        FieldKind::Unknown
    );
    let components = Vec::from_iter(
        scene
            .components(ComponentList::Data)
            .map(|it| it.data.clone()),
    );
    assert_eq!(
        components_to_json(replica.types(), &components),
        json!({"Door": {"key": null}})
    );
    assert_eq!(encode(&components[0].fields[0].1), encode(&later_value()));
    let entities = vec![EntityDetails {
        uuid: door(),
        name: String::new(),
        parent: None,
        components,
    }];
    assert!(
        !Content {
            entities,
            assets: Vec::new()
        }
        .is_known()
    );
}

#[test]
fn lists_within_lists_are_refused_before_the_stack_ends() {
    let nested = [10, 1].repeat(100_000);
    let error = decode::<PropertyValue>(&nested).unwrap_err();
    assert!(error.to_string().contains("too deep"), "{error}");
}

#[tokio::test]
async fn a_query_that_the_server_lacks_costs_that_query_alone() {
    let server = Server::start();
    let mut client = RawClient::connect(&server).await;
    let later = frame(4, &encode(&(1u64, later_value())));
    let status = ClientMessage::Query(2, Query::Status).encode();
    client
        .write(&[hello(&server, 1), later, status].concat())
        .await;
    let mut results = Vec::new();
    while results.len() < 2 {
        if let ServerMessage::QueryResult(number, result) = client.next().await.unwrap() {
            results.push((number, result.err().map(|it| it.kind)));
        }
    }
    assert_eq!(results, [(1, Some(ErrorKind::Unsupported)), (2, None)]);
}

#[tokio::test]
async fn a_client_of_the_first_wire_version_is_told_to_upgrade() {
    let server = Server::start();
    // The server may have closed the connection before the client has opened its stream.
    let reason = match RawClient::speaking(b"jarvig/1", &server).await {
        Ok(client) => {
            let (code, reason) = client.farewell().await;
            assert_eq!(code, CloseCode::Protocol as u64);
            reason
        }
        Err(error) => error.to_string(),
    };
    assert!(reason.contains("upgrade"), "{reason}");
}
