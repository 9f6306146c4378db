//! Things to put in a world, and a way to see what a folder holds.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use jarvig_protocol::blob::{ImageEncoding, TextureData};
use jarvig_protocol::{Asset, AssetContent, AssetUuid, BlobHash, Command, Sampler};

/// Letters and digits that compression cannot do much with.
pub fn noise(length: usize, seed: u64) -> String {
    let mut dice = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| dice.alphanumeric()).collect()
}

/// The blob of a square texture, which differs for each `shade`.
pub fn texture(side: u32, shade: u8) -> (BlobHash, Vec<u8>) {
    let texture = TextureData {
        width: side,
        height: side,
        encoding: ImageEncoding::Rgba8,
        bytes: &vec![shade; (side * side * 4) as usize],
    };
    let blob = texture.encode();
    (BlobHash::of(&blob), blob)
}

/// Makes an asset of a texture's blob.
pub fn create_texture(blob: BlobHash) -> Command {
    let sampler = Sampler::default();
    Command::CreateAsset(Box::new(Asset {
        uuid: AssetUuid::random(),
        name: "Texture".into(),
        folder: String::new(),
        source: None,
        content: AssetContent::Texture { blob, sampler },
    }))
}

/// Every file in and below a folder, with its bytes.
pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder).expect("a folder").flatten();
    let read = |path: PathBuf| match fs::read(&path) {
        Ok(bytes) => BTreeMap::from([(path, bytes)]),
        Err(_) if path.is_dir() => files(&path),
        Err(_) => BTreeMap::new(),
    };
    entries.map(|entry| entry.path()).flat_map(read).collect()
}
