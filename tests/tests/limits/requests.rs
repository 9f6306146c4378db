//! The size of a request, and of the names and numbers in it.

use jarvig_protocol::ErrorKind::{InvalidOperation, InvalidValue, LimitExceeded};
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::wire::{self, Role};
use jarvig_protocol::{Asset, AssetContent, AssetUuid, Command, EntityUuid, Token, limits};

use crate::capped::{Budget, CHEAP, Capped, folder};

/// The server holds a request twice for a moment: as it arrived, and as a message.
const LARGEST_REQUEST: Budget = Budget {
    mebibytes: 3 * 64,
    seconds: 30.0,
};

#[test]
fn a_name_or_a_label_has_1024_bytes_and_no_more() {
    let capped = Capped::start();
    let mut client = capped.client();
    let target = client.accepts(&[folder(None, None)]).created[0];
    let commands = |name: &str| {
        let name = || name.to_owned();
        let material = Asset {
            uuid: AssetUuid::random(),
            name: name(),
            folder: String::new(),
            source: None,
            content: AssetContent::Material(Vec::new()),
        };
        [
            Command::CreateEntity {
                uuid: None,
                name: name(),
                parent: None,
                components: Vec::new(),
            },
            Command::Rename {
                target,
                name: name(),
            },
            Command::CreateAsset(Box::new(material)),
            Command::Checkpoint { name: name() },
            Command::Invite {
                name: name(),
                role: Role::Viewer,
                token_hash: Token::random().hashed(),
            },
        ]
    };
    let (longest, limit) = ("é".repeat(512), (LimitExceeded, "limit is 1024"));
    let over = format!("{longest}x");
    for (good, bad) in commands(&longest).into_iter().zip(commands(&over)) {
        capped.refuses("a name of 1,025 bytes", CHEAP, limit, || {
            client.execute(&[bad])
        });
        client.accepts(&[good]);
    }
    let create = wire::encode(&vec![folder(None, None)]);
    capped.refuses("a label of 1,025 bytes", CHEAP, limit, || {
        client.send(&over, &create)
    });
    client.send(&longest, &create).unwrap();
}

#[test]
fn a_position_and_a_scale_reach_their_bounds_and_no_further() {
    let capped = Capped::start();
    let mut client = capped.client();
    let mut create = |position: f64, scale: f64| {
        let pose = Transform {
            scale: [1.0, scale, 1.0],
            ..Transform::at([0.0, 0.0, position])
        };
        client.execute(&[Command::CreateEntity {
            uuid: None,
            name: String::new(),
            parent: None,
            components: vec![pose.to_data()],
        }])
    };
    let (far, tiny, huge) = (limits::POSITION, limits::SCALE_MIN, limits::SCALE_MAX);
    for (position, scale, range) in [
        (far.next_up(), 1.0, "-1e12 to 1e12"),
        (-far.next_up(), 1.0, "-1e12 to 1e12"),
        (0.0, tiny.next_down(), "1e-6 to 1e6"),
        (0.0, -huge.next_up(), "1e-6 to 1e6"),
    ] {
        let attempt = || create(position, scale);
        capped.refuses("a pose out of range", CHEAP, (InvalidValue, range), attempt);
    }
    create(far, tiny).unwrap();
    create(-far, -huge).unwrap();
}

#[test]
fn a_request_has_64_mebibytes_and_no_more() {
    let capped = Capped::start();
    let mut client = capped.client();
    // Bytes after the last command are allowed, and cost a debug build less than more commands.
    let mut commands = wire::encode(&vec![folder(None, None)]);
    commands.resize(limits::REQUEST_BYTES + 1, 0);
    let limit = (LimitExceeded, "limit is 67108864");
    capped.refuses(
        "a request of 64 MiB and a byte",
        LARGEST_REQUEST,
        limit,
        || client.send("", &commands),
    );
    let largest = || client.send("", &commands[..limits::REQUEST_BYTES]);
    capped
        .measure("a request of 64 MiB", LARGEST_REQUEST, largest)
        .unwrap();

    capped.measure("the header of a larger frame", CHEAP, || {
        client.write(&[&(limits::FRAME_BYTES as u32 + 1).to_le_bytes()[..], &[2]].concat());
        client.assert_sent_away(&format!("limit of {}", limits::FRAME_BYTES));
    });
    capped.assert_goes_on();
}

/// A `SetProperty` whose value is a list of gaps: one byte each, and seventeen once decoded.
fn gaps(count: usize) -> Vec<u8> {
    let mut bytes = wire::encode(&Command::SetProperty {
        target: EntityUuid::random(),
        component: Transform::TYPE,
        field: Transform::POSITION,
        value: jarvig_protocol::PropertyValue::Assets(Vec::new()),
    });
    bytes.pop();
    [bytes, wire::encode(&count), vec![0; count]].concat()
}

const DECODED: (jarvig_protocol::ErrorKind, &str) = (InvalidValue, "limit of 384 MiB");

#[test]
fn tiny_values_are_refused_before_they_grow() {
    let capped = Capped::start();
    let mut client = capped.client();
    let budget = Budget {
        mebibytes: 3 * 24,
        ..LARGEST_REQUEST
    };
    let commands = [vec![1], gaps(limits::DECODED_BYTES / 17 + 1)].concat();
    capped.refuses("23 MiB of gaps in one list", budget, DECODED, || {
        client.send("", &commands)
    });

    let count = limits::STEP_ENTITIES + 1;
    let undos = [
        wire::encode(&count),
        wire::encode(&Command::Undo).repeat(count),
    ]
    .concat();
    let limit = (LimitExceeded, "limit is 4000000");
    capped.refuses("4,000,001 commands", CHEAP, limit, || {
        client.send("", &undos)
    });
    capped.assert_goes_on();
}

#[test]
#[ignore = "takes 400 MB, and a minute in a debug build"]
fn a_request_decodes_to_384_mebibytes_and_no_more() {
    let capped = Capped::start();
    let mut client = capped.client();
    let (list, count) = (gaps(limits::MESH_PRIMITIVES), 4000);
    let commands = [wire::encode(&(count as u64)), list.repeat(count)].concat();
    capped.refuses(
        "63 MiB of gaps in short lists",
        LARGEST_REQUEST,
        DECODED,
        || client.send("", &commands),
    );

    // These two are read, and then refused for what they say.
    let budget = Budget {
        mebibytes: 384 + 64,
        seconds: 10.0,
    };
    let commands = [vec![1], gaps(limits::DECODED_BYTES / 17 - 16)].concat();
    let absent = (jarvig_protocol::ErrorKind::NotFound, "does not exist");
    capped.refuses("gaps that decode to 384 MiB", budget, absent, || {
        client.send("", &commands)
    });
    let undos = vec![Command::Undo; limits::STEP_ENTITIES];
    let alone = (InvalidOperation, "a request of their own");
    capped.refuses("4,000,000 commands", budget, alone, || {
        client.execute(&undos)
    });
    capped.assert_goes_on();
}
