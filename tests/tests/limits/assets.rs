//! The size of a blob, of a texture and of a mesh, and the number of assets.

use jarvig_link::LinkError;
use jarvig_protocol::ErrorKind::{InvalidValue, LimitExceeded};
use jarvig_protocol::blob::{ImageEncoding, MeshData, Primitive, TextureData};
use jarvig_protocol::components::{Described, MeshRenderer};
use jarvig_protocol::wire::{BlobReply, BlobRequest, FrameReader};
use jarvig_protocol::{
    Asset, AssetContent, AssetUuid, BlobHash, Command, Refusal, Sampler, builtin, limits,
};

use crate::capped::{Budget, CHEAP, Capped};

fn upload(capped: &Capped, bytes: Vec<u8>) -> Result<BlobHash, Refusal> {
    let (hash, link) = (BlobHash::of(&bytes), capped.server.link());
    match link.blobs().upload(vec![(hash, bytes)], |_| {}) {
        Ok(()) => Ok(hash),
        Err(LinkError::Refused(refusal)) => Err(refusal),
        Err(other) => panic!("{other}"),
    }
}

/// The server decodes no image, so any bytes will do for one.
fn texture(width: u32, height: u32, bytes: &[u8]) -> Vec<u8> {
    let encoding = ImageEncoding::Png;
    let texture = TextureData {
        width,
        height,
        encoding,
        bytes,
    };
    texture.encode()
}

fn create(content: AssetContent) -> Command {
    Command::CreateAsset(Box::new(Asset {
        uuid: AssetUuid::random(),
        name: String::new(),
        folder: String::new(),
        source: None,
        content,
    }))
}

fn create_texture(blob: BlobHash) -> Command {
    let sampler = Sampler::default();
    create(AssetContent::Texture { blob, sampler })
}

#[test]
fn a_side_of_a_texture_has_16_384_pixels_and_no_more() {
    let (capped, side) = (Capped::start(), limits::TEXTURE_SIDE);
    for (width, height) in [(side + 1, 1), (1, side + 1)] {
        capped.refuses(
            "a side of 16,385",
            CHEAP,
            (InvalidValue, "1 to 16384"),
            || upload(&capped, texture(width, height, b"x")),
        );
    }
    let blob = upload(&capped, texture(side, side, b"x")).unwrap();
    capped.client().accepts(&[create_texture(blob)]);
}

#[test]
fn a_mesh_has_16_384_primitives_and_an_entity_as_many_materials() {
    let (capped, most) = (Capped::start(), limits::MESH_PRIMITIVES);
    let mut client = capped.client();
    let mesh = |count| {
        let primitive = Primitive {
            positions: vec![[0.0; 3]],
            normals: vec![[0.0, 0.0, 1.0]],
            indices: vec![0; 3],
            ..Primitive::default()
        };
        let primitives = vec![primitive; count];
        MeshData { primitives }.encode()
    };
    let limit = (InvalidValue, "limit is 16384");
    capped.refuses("16,385 primitives", CHEAP, limit, || {
        upload(&capped, mesh(most + 1))
    });
    let (blob, materials) = (
        upload(&capped, mesh(most)).unwrap(),
        vec![builtin::MATERIAL; most],
    );
    client.accepts(&[create(AssetContent::Mesh { blob, materials })]);

    let entity = |count| {
        let renderer = MeshRenderer {
            materials: vec![Some(builtin::MATERIAL); count],
            ..MeshRenderer::default()
        };
        [Command::CreateEntity {
            uuid: None,
            name: String::new(),
            parent: None,
            components: vec![renderer.to_data()],
        }]
    };
    let limit = (InvalidValue, "limit of 16384");
    capped.refuses("16,385 materials", CHEAP, limit, || {
        client.execute(&entity(most + 1))
    });
    client.accepts(&entity(most));
}

#[test]
fn a_blob_over_512_mebibytes_is_refused_before_its_bytes() {
    let capped = Capped::start();
    let client = capped.client();
    let offer = |length: usize| {
        capped.runtime.block_on(async {
            let (mut send, mut receive) = client.raw.connection.open_bi().await.unwrap();
            let put = BlobRequest::Put(BlobHash([1; 32]), length as u64);
            send.write_all(&put.encode()).await.unwrap();
            let mut frames = FrameReader::default();
            loop {
                match frames
                    .next(1024)
                    .unwrap()
                    .map(|it| BlobReply::decode(it).unwrap())
                {
                    Some(BlobReply::Refused(refusal)) => return Err(refusal),
                    Some(reply) => return Ok(reply),
                    None => {}
                }
                frames.push(&receive.read_chunk(1024, true).await.unwrap().unwrap().bytes);
            }
        })
    };
    let limit = (LimitExceeded, "limit of 512 MiB");
    capped.refuses("an offer of 512 MiB and a byte", CHEAP, limit, || {
        offer(limits::BLOB_BYTES + 1)
    });
    let largest = capped.measure("an offer of 512 MiB", CHEAP, || offer(limits::BLOB_BYTES));
    assert_eq!(largest, Ok(BlobReply::Send(0)));
    capped.assert_goes_on();
}

#[test]
#[ignore = "moves 512 MiB each way"]
fn a_blob_of_512_mebibytes_is_stored_and_served() {
    let capped = Capped::within(1024, 300);
    let bytes = texture(1, 1, &vec![7; limits::BLOB_BYTES - 16]);
    assert_eq!(bytes.len(), limits::BLOB_BYTES);
    let budget = |mebibytes| Budget {
        mebibytes,
        seconds: 60.0,
    };
    let blob = capped.measure("an upload of 512 MiB", budget(512 + 64), || {
        upload(&capped, bytes)
    });
    let blob = blob.unwrap();
    capped.client().accepts(&[create_texture(blob)]);
    let fetch = || capped.server.link().blobs().fetch(blob).unwrap().len();
    assert_eq!(
        capped.measure("a download of 512 MiB", budget(64), fetch),
        limits::BLOB_BYTES
    );
}

#[test]
#[ignore = "takes 1 GB, and minutes in a debug build"]
fn a_world_holds_1_000_000_assets_of_a_kind_and_no_more() {
    let capped = Capped::within(4 << 10, 300);
    let mut client = capped.client();
    let blob = upload(&capped, texture(1, 1, b"x")).unwrap();
    let textures: Vec<_> = (0..limits::ASSETS).map(|_| create_texture(blob)).collect();
    let budget = Budget {
        mebibytes: 2 << 10,
        seconds: 60.0,
    };
    capped.measure("1,000,000 textures", budget, || client.accepts(&textures));
    capped.wait_until_idle();
    let (limit, more) = ((LimitExceeded, "limit is 1000000"), [create_texture(blob)]);
    capped.refuses("the 1,000,001st texture", CHEAP, limit, || {
        client.execute(&more)
    });
    client.accepts(&[create(AssetContent::Material(Vec::new()))]);
}
