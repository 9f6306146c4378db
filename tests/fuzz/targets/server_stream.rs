//! What a server sends: the edit stream into a link and its replica, and the replies on blob and
//! backup streams.
#![no_main]

use std::collections::HashMap;
use std::hint::black_box;

use jarvig_fuzz::input::{frame, join, pieces, sow};
use jarvig_fuzz::link::{IDENTITY, now};
use jarvig_fuzz::samples::{self, uuid};
use jarvig_fuzz::server::{Server, hello};
use jarvig_link::sans_io::Conversation;
use jarvig_link::{LinkError, Replica};
use jarvig_protocol::digest::Streamed;
use jarvig_protocol::play::{PawnId, Run};
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::wire::{
    BackupPiece, BlobReply, ClientMessage, Frame, FrameReader, Query, ServerDecoder, ServerMessage,
    Tool, Update,
};
use jarvig_protocol::{Command, EntityUuid, ErrorKind, json, limits};

// A piece's first byte is a frame's kind, or one of these.
const UPDATE: u8 = 2;
const PACKED_UPDATE: u8 = 3;
const BLOB: u8 = 7;
const BYTES: u8 = 0;
const RECONNECT: u8 = 255;

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| run(input));

fn run(input: &[u8]) {
    let mut link = Conversation::new(IDENTITY, None);
    link.subscribe((1..6).map(uuid).collect());
    for _ in 0..4 {
        link.ask(Query::Status);
        link.request("", &[Command::Undo], now())
            .expect("the request is small");
    }
    link.connect(IDENTITY);
    let (mut decoder, mut forger) = (ServerDecoder::default(), Forger::new());
    for (kind, body) in pieces(input) {
        match kind {
            BLOB => drop(black_box(BlobReply::decode(Frame { kind, body }))),
            BYTES => decoder.push(body),
            RECONNECT => {
                link.disconnect(LinkError::Lost(String::new()));
                link.send_held(now());
                link.connect(IDENTITY);
                decoder = ServerDecoder::default();
            }
            _ => decoder.push(&frame(kind, body)),
        }
        while let Some(message) = decoder.next_message().transpose() {
            let Ok(mut message) = message else { return };
            if let ServerMessage::Update(update) = &mut message {
                forger.sign(update);
            }
            link.receive(message, now());
        }
    }
    while link.poll().is_some() {}
    read(&link.replica);
}

/// Reads a replica as an editor or a script would.
fn read(replica: &Replica) {
    let scene = replica.snapshot();
    let materials = scene
        .instances()
        .flat_map(|it| scene.materials_of(it.record));
    black_box(materials.filter_map(|id| scene.material(id)).count());
    black_box(scene.lights().count() + scene.probes().count());
    black_box(
        replica
            .rows()
            .filter_map(|it| scene.world_pose(it.frame))
            .count(),
    );
    black_box(json::types_to_json(replica.types()));
    for details in (1..6).filter_map(|number| replica.details(uuid(number))) {
        black_box(json::components_to_json(
            replica.types(),
            &details.components,
        ));
    }
}

/// Gives updates the hash that a replica will find, so that it goes on to those that follow.
struct Forger {
    scene: RenderSceneSnapshot,
    rows: HashMap<EntityUuid, u64>,
    is_broken: bool,
}

impl Forger {
    fn new() -> Self {
        Self {
            scene: RenderSceneSnapshot::new(0),
            rows: HashMap::new(),
            is_broken: false,
        }
    }

    fn sign(&mut self, update: &mut Update) {
        if update.header.baseline {
            *self = Self::new();
        }
        self.is_broken = self.is_broken || self.scene.apply(update.snapshot.clone()).is_err();
        for uuid in &update.outline.removed {
            self.rows.remove(uuid);
        }
        (self.rows).extend(update.outline.rows.iter().map(|it| (it.uuid, it.digest())));
        let rows = self.rows.values().copied();
        update.header.replica_hash = rows
            .fold(self.scene.digest(), u64::wrapping_add)
            .to_le_bytes();
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let mut server = Server::start();
    let mut client = server.join(hello(0, 0, Tool::Editor));
    let subscribe = ClientMessage::Subscribe((1..6).map(uuid).collect());
    server.feed(&mut client, &subscribe.encode(), |_| true);
    let _colleague = server.join(hello(1, 1, Tool::Editor));
    for commands in samples::requests() {
        server.request(&mut client, &commands);
    }
    for (number, query) in (1..).zip(samples::queries()) {
        server.feed(
            &mut client,
            &ClientMessage::Query(number, query).encode(),
            |_| true,
        );
    }
    server.commit();

    let (mut reader, mut frames) = (FrameReader::default(), Vec::new());
    reader.push(&server.drain(&client));
    while let Some(frame) = reader
        .next(limits::FRAME_BYTES)
        .expect("the server makes sense")
    {
        frames.push((frame.kind, frame.body.to_vec()));
    }
    let packed = frames.iter().position(|(kind, _)| *kind == PACKED_UPDATE);
    let packed = packed.expect("a baseline is compressed");
    let mut seeds = vec![join([frames[packed].clone()])];
    let page = zstd::decode_all(&frames[packed].1[..]).expect("it is zstd");
    frames[packed] = (UPDATE, page);

    seeds.push(join(frames.clone()));
    let updates = frames.iter().filter(|(kind, _)| *kind == UPDATE);
    seeds.extend((1..8).map(|count| join(updates.clone().take(count).cloned())));
    seeds.extend(frames.iter().map(|it| join([it.clone()])));
    let start = || frames[..=packed].iter().cloned();
    seeds.push(join(
        start().chain([(RECONNECT, Vec::new())]).chain(start()),
    ));
    let run = Run {
        revision: 1,
        is_paused: false,
        players: vec![(PawnId(1), "a".into())],
        own: Some(PawnId(1)),
    };
    for message in [
        ServerMessage::encode_checkpoints_changed(),
        ServerMessage::encode_run(Some(&run)),
        ServerMessage::encode_servers(&["host.example:7667".into(), "[::1]:7668".into()]),
    ] {
        seeds.push(join(start().chain([(message[4], message[5..].to_vec())])));
    }

    let (revision, bytes) = (7, 3);
    let backup = [
        BackupPiece::Begin { revision, bytes },
        BackupPiece::File("a/b".into()),
        BackupPiece::Data(vec![1, 2, 3]),
        BackupPiece::Hash([4; 32]),
        BackupPiece::Warning("w".into()),
        BackupPiece::End,
    ];
    let refused = BlobReply::Refused(ErrorKind::NotFound.because("no"));
    let replies = [BlobReply::Bytes(300), BlobReply::Send(0), refused].into_iter();
    let replies = replies.chain(backup.map(BlobReply::Backup));
    seeds.extend(replies.map(|it| join([(BLOB, it.encode()[5..].to_vec())])));
    seeds
}
