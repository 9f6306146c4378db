//! Level text. It is refused, or else loads into a world that exports and reads back the same.
#![no_main]

use std::io;
use std::sync::{Arc, LazyLock};

use jarvig_fuzz::imports::FOLDER;
use jarvig_fuzz::input::sow;
use jarvig_interchange::{
    CollisionFormat, GlbOptions, Placement, parse_level, read_level, read_model, write_glb,
    write_level,
};
use jarvig_protocol::components::registry;
use jarvig_protocol::{BlobHash, Content};
use jarvig_world::{EngineSession, Template, Work};

const LEVEL: &[u8] = include_bytes!("../../../client/interchange/tests/data/level-1.json");

static BLOBS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../client/interchange/tests/data/jarvig-assets"
    );
    let files = std::fs::read_dir(folder)
        .expect("the sample's blobs")
        .flatten();
    files
        .map(|it| std::fs::read(it.path()).expect("a blob"))
        .collect()
});

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    if let Ok(content) = parse_level(input, registry())
        && let Some(hash) = load(content.clone())
    {
        export(&content, hash);
    }
});

/// The hash of a new world with this content, unless it is refused.
fn load(content: Content) -> Option<u128> {
    let mut session = EngineSession::new([0; 32]);
    session
        .create(Template::Empty)
        .expect("the template is valid");
    let loaded = session.execute_authoring(Work::Load(content), &*BLOBS);
    assert_eq!(session.world().audit(), Ok(()));
    loaded.ok().map(|_| session.world().authored_hash())
}

fn export(content: &Content, hash: u128) {
    let mut fetch = |hash| {
        let blob = BLOBS.iter().find(|it| BlobHash::of(it) == hash);
        let blob = blob
            .map(|it| &it[..])
            .or_else(|| jarvig_protocol::builtin::blob(hash));
        blob.map(Arc::from)
            .ok_or_else(|| io::Error::other("no such blob"))
    };
    let (text, model) = (FOLDER.join("level.json"), FOLDER.join("level.glb"));
    let types = &registry().with_custom(content.types().cloned());
    write_level(&text, content, types, &mut fetch, &|| Ok(())).expect("level text is written");
    let again = read_level(&text, registry()).expect("what was written is read");
    assert_eq!(load(again), Some(hash));
    for (collision, merges_static) in [(CollisionFormat::Ucx, true), (CollisionFormat::Omi, false)]
    {
        let options = GlbOptions {
            collision,
            merges_static,
        };
        write_glb(&model, (content, types), options, &mut fetch, &|| Ok(()))
            .expect("a GLB is written");
    }
    read_model(&model, Placement::Library, &[]).expect("an export imports");
}

fn seeds() -> Vec<Vec<u8>> {
    let least = r#"{"format":"jarvig-level","version":1,"entities":[
        {"uuid":"6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e5f","components":{"Environment":{}}}]}"#;
    let land = r#"{"format":"jarvig-level","version":1,"entities":[
        {"uuid":"6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e5f","components":{"Environment":{}}},
        {"uuid":"6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e60","components":{"Transform":{},"Spawn":{},
            "Terrain":{"size":8,"heights":{"-1,0":"AB4yMQAdlgaVBgAd0gnRCQAdlgaVBgAdMjEA3gY="}}}}]}"#;
    let game = r#"{"format":"jarvig-level","version":2,
        "types":[{"name":"Door","fields":[{"name":"key","type":"entity"}]}],
        "assets":[{"uuid":"6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e01","prefab":{
            "6a617276-6967-4000-8000-0000726f6f74":{"components":{"Door":{"key":"6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e02"}}},
            "6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e02":{"name":"Lamp","components":{"PointLight":{}}}}}],
        "entities":[{"uuid":"6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e5f","components":{"Environment":{}}},
        {"uuid":"6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e60","components":{"Prefab":{"asset":"6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e01",
            "overrides":[{"source":"6f1c2a9e-3b4d-4c5e-8f60-0a1b2c3d4e02","component":"PointLight","field":"range","value":2}]}}}]}"#;
    let seeds = vec![LEVEL.to_vec(), least.into(), land.into(), game.into()];
    for seed in &seeds {
        load(parse_level(seed, registry()).expect("the seed is read")).expect("the seed loads");
    }
    seeds
}
