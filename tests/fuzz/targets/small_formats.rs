//! Mesh and texture blobs, a blob stream's request, the lobby's messages, presence updates, a run's
//! datagrams, invite links, a server's secrets, and requests in JSON. What is accepted must read
//! back the same once it is written again.
#![no_main]

use std::fmt::Debug;

use jarvig_fuzz::input::sow;
use jarvig_fuzz::samples;
use jarvig_protocol::blob::{
    Attribute, BlobInfo, MeshData, Primitive, TextureData, decode_commands, encode_commands,
};
use jarvig_protocol::components::registry;
use jarvig_protocol::json::request_from_json;
use jarvig_protocol::play::{InputBatch, Pawn, PawnId, PawnInput};
use jarvig_protocol::presence::{PeerId, PresenceUpdate};
use jarvig_protocol::wire::{
    self, BlobRequest, ClientMessage, Frame, FrameReader, LobbyHello, LobbyReply, LobbyRequest,
    WorldSummary,
};
use jarvig_protocol::{BlobHash, Invite, KeyFingerprint, printable};
use jarvig_server::store::Secrets;
use jarvig_world::Template;

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    blob(input);
    framed(input, |it| BlobRequest::decode(it).ok(), BlobRequest::encode);
    framed(input, |it| LobbyReply::decode(it).ok()?, LobbyReply::encode);
    framed(input, lobby_hello, ClientMessage::encode);
    presence_updates(input);
    play(input);
    if let Some(secrets) = Secrets::from_text(input) {
        assert!(Secrets::from_text(secrets.to_text().as_bytes()) == Some(secrets));
    }
    if let Ok(text) = str::from_utf8(input) {
        assert!(!printable(text).contains(char::is_control));
        invite(text);
        request(text);
    }
});

fn blob(bytes: &[u8]) {
    let (mesh, texture) = (MeshData::decode(bytes), TextureData::decode(bytes));
    assert_eq!(
        BlobInfo::validate(bytes).is_ok(),
        mesh.is_ok() || texture.is_ok() || decode_commands(bytes).is_ok()
    );
    if let Ok(mesh) = mesh {
        assert_eq!(mesh.encode(), bytes);
        for it in &mesh.primitives {
            assert!(
                it.indices
                    .iter()
                    .all(|index| (*index as usize) < it.positions.len())
            );
        }
    }
    if let Ok(texture) = texture {
        assert_eq!(texture.encode(), bytes);
    }
}

fn framed<T: Debug + PartialEq>(
    bytes: &[u8],
    decode: fn(Frame<'_>) -> Option<T>,
    encode: fn(&T) -> Vec<u8>,
) {
    let read = |bytes: &[u8]| {
        let mut reader = FrameReader::default();
        reader.push(bytes);
        decode(reader.next(1024).ok()??)
    };
    if let Some(message) = read(bytes) {
        assert_eq!(read(&encode(&message)), Some(message));
    }
}

fn lobby_hello(frame: Frame<'_>) -> Option<ClientMessage> {
    let message = ClientMessage::decode(frame).ok()?;
    message.filter(|it| matches!(it, ClientMessage::LobbyHello(_)))
}

fn presence_updates(bytes: &[u8]) {
    if let Some(presence_update) = wire::decode_own_presence(bytes) {
        assert_eq!(
            wire::decode_own_presence(&wire::encode_own_presence(&presence_update)),
            Some(presence_update)
        );
    }
    for (_, presence_update) in wire::decode_presence_updates(bytes) {
        assert!(presence_update.is_valid());
    }
}

fn play(bytes: &[u8]) {
    if let Some(input_batch) = wire::decode_input_batch(bytes) {
        let again = wire::decode_input_batch(&wire::encode_input_batch(&input_batch));
        assert_eq!(again, Some(input_batch));
    }
    let pawns = wire::decode_pawns(bytes).unwrap_or_default().1;
    assert!(pawns.iter().all(|(_, pawn)| pawn.pose.is_valid()));
}

fn invite(text: &str) {
    if let Ok(invite) = text.parse::<Invite>() {
        assert_eq!(invite.to_link().parse(), Ok(invite));
    }
}

fn request(text: &str) {
    if let Ok(json) = text.parse()
        && let Ok(commands) = request_from_json(registry(), &json)
    {
        assert_eq!(wire::decode(&wire::encode(&commands)), Ok(commands));
    }
}

fn mesh_with_attributes() -> Vec<u8> {
    let attribute = |(name, width): (&str, usize)| Attribute {
        name: name.into(),
        width,
        values: vec![0.5; 3 * width],
    };
    let primitive = Primitive {
        positions: vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
        normals: vec![[0.0, 0.0, 1.0]; 3],
        uv0: vec![[0.0; 2]; 3],
        uv1: vec![[0.0; 2]; 3],
        colors: vec![[1.0; 4]; 3],
        attributes: [("TEXCOORD_2", 2), ("COLOR_1", 3), ("_WIND", 1)]
            .map(attribute)
            .into(),
        indices: vec![0, 1, 2],
        ..Primitive::default()
    };
    let primitives = vec![primitive];
    let blob = MeshData { primitives }.encode();
    BlobInfo::validate(&blob).expect("a seed is valid");
    blob
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Template::Bootstrap.blobs();
    let hash = BlobHash::of(&seeds[0]);
    seeds.push(mesh_with_attributes());
    let requests = [
        BlobRequest::Get(hash, 100),
        BlobRequest::Put(hash, 300),
        BlobRequest::Backup(2),
    ];
    seeds.extend(requests.map(|it| it.encode()));
    seeds.push(Secrets::of_format_1([7; 32]).to_text().into());
    let (name, template) = (String::from("main"), Some("empty".into()));
    let world = WorldSummary {
        name: name.clone(),
        server: Some("host.example:7667".into()),
    };
    seeds.push(LobbyReply(Ok(vec![world])).encode());
    for request in [
        LobbyRequest::ListWorlds,
        LobbyRequest::CreateWorld { name, template },
    ] {
        let token = samples::token(0);
        seeds.push(ClientMessage::LobbyHello(LobbyHello { token, request }).encode());
    }
    let presence_update = PresenceUpdate {
        drag: Some((1, Default::default())),
        ..PresenceUpdate::default()
    };
    seeds.extend(wire::encode_presence_updates(
        [(PeerId(1), presence_update); 2],
    ));
    seeds.extend(wire::encode_pawns(1, &[(PawnId(1), Pawn::default())]));
    seeds.extend([
        wire::encode_input_batch(&InputBatch {
            pawn: PawnId(1),
            first: 0,
            inputs: vec![PawnInput::default(); 2],
        }),
        wire::encode_own_presence(&presence_update),
        encode_commands(&samples::requests()[0]),
    ]);
    for host in ["127.0.0.1", "::1", "host.example"] {
        let invite = Invite {
            host: host.into(),
            port: 7667,
            world: "main".into(),
            key: KeyFingerprint::of(b"key"),
            token: samples::token(0),
            others: vec![("other.example".into(), 7668)],
        };
        seeds.push(invite.to_link().into());
    }
    seeds.extend(
        samples::json_requests()
            .iter()
            .map(|it| it.to_string().into()),
    );
    seeds
}
