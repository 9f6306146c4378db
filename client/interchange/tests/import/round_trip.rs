//! Writes what a model imports as, for tests of what must come out again.

use std::fs;

use jarvig_interchange::{Model, read_level, write_glb, write_level};
use jarvig_protocol::components::{Described, Environment, registry};
use jarvig_protocol::{BlobHash, Command, Content, EntityDetails, EntityUuid, builtin};
use serde_json::Value;
use tempfile::TempDir;

/// A world that holds only the model.
fn content(model: &Model) -> Content {
    let mut content = Content::default();
    content.entities.push(EntityDetails {
        uuid: EntityUuid::random(),
        name: "World Settings".into(),
        parent: None,
        components: vec![Environment::default().to_data()],
    });
    for command in model.commands.iter().cloned() {
        match command {
            Command::CreateAsset(asset) => content.assets.push(*asset),
            Command::CreateEntity {
                uuid: Some(uuid),
                name,
                parent,
                components,
            } => {
                content.entities.push(EntityDetails {
                    uuid,
                    name,
                    parent,
                    components,
                });
            }
            other => panic!("{other:?} creates nothing"),
        }
    }
    content
}

fn blob(model: &Model, hash: BlobHash) -> Vec<u8> {
    let found = model.blobs.iter().find(|(known, _)| *known == hash);
    found.expect("the blob").1.clone()
}

/// The JSON of its GLB.
pub fn export(model: &Model) -> Value {
    let folder = TempDir::new().expect("a folder");
    let path = folder.path().join("level.glb");
    let mut fetch =
        |hash| Ok(builtin::blob(hash).map_or_else(|| blob(model, hash).into(), Into::into));
    write_glb(
        &path,
        (&content(model), registry()),
        Default::default(),
        &mut fetch,
        &|| Ok(()),
    )
    .expect("an export");
    let bytes = fs::read(path).expect("a file");
    let mut values = serde_json::Deserializer::from_slice(&bytes[20..]).into_iter();
    values.next().expect("a chunk").expect("JSON")
}

/// Its level text, which must give the same assets when it is read, and the same text when it is
/// written over itself.
pub fn level_text(model: &Model) -> Value {
    let folder = TempDir::new().expect("a folder");
    let (path, content) = (folder.path().join("level.json"), content(model));
    let mut fetch = |hash| Ok(blob(model, hash).into());
    let [first, second] = [(); 2].map(|()| {
        write_level(&path, &content, registry(), &mut fetch, &|| Ok(())).expect("level text");
        fs::read_to_string(&path).expect("a file")
    });
    assert_eq!(first, second);
    let read = read_level(&path, registry()).expect("a level");
    assert_eq!(read.assets.len(), content.assets.len());
    assert!(
        content
            .assets
            .iter()
            .all(|asset| read.assets.contains(asset))
    );
    first.parse().expect("JSON")
}
