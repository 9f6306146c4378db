//! The earlier imports that have one file name. There may be thousands of `scene.gltf`, so a file
//! is compared only with the few that an index finds for it.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

use foldhash::HashSet;
use foldhash::quality::FixedState;
use jarvig_protocol::{AssetContent, AssetKind, PropertyValue, wire};

use super::Part;
use super::similarity::Fingerprint;

/// The most imports that one search gives.
const CANDIDATES: usize = 16;
/// The key that every import has, unless it is kept for its own folder.
const ANY: u64 = 0;

pub struct Import {
    /// Its textures, materials and meshes.
    pub parts: Vec<Part>,
    /// Imports from before there were prefabs have none.
    pub prefab: Option<Part>,
    pub fingerprint: Fingerprint,
    keys: Vec<u64>,
}

#[derive(Default)]
pub struct SameNameImports {
    /// `None` once a file has updated it.
    imports: Vec<Option<Import>>,
    /// Pairs of a key and the number of an import that has it.
    index: BTreeSet<(u64, usize)>,
}

impl SameNameImports {
    /// An import from one of `folders` is kept for the file in that folder, even if another file
    /// that is like it comes first.
    pub fn add(&mut self, mut parts: Vec<Part>, folders: &HashSet<u64>) {
        let prefabs = parts.extract_if(.., |part| part.kind() == AssetKind::Prefab);
        let prefab = prefabs.last();
        let own = parts.iter().filter(|part| !part.is_borrowed);
        let mut origins = own.chain(&prefab).map(|part| part.provenance.folder);
        let mut keys: Vec<_> = origins.clone().map(folder_key).collect();
        if !origins.any(|folder| folders.contains(&folder)) {
            keys.extend(part_keys(&parts).chain([whole_key(&parts), ANY]));
        }
        let number = self.imports.len();
        self.index.extend(keys.iter().map(|&key| (key, number)));
        let nodes = prefab.iter().flat_map(|part| &part.provenance.nodes);
        let names = nodes.clone().skip(1).map(|node| node.name);
        self.imports.push(Some(Import {
            fingerprint: Fingerprint::of(&parts, names, nodes.filter_map(|node| node.id)),
            prefab,
            parts,
            keys,
        }));
    }

    /// Those that came from a folder.
    pub fn in_folder(&self, folder: u64) -> Vec<(usize, &Import)> {
        self.search([folder_key(folder)])
    }

    /// The imports that are equal to `parts`, then those that share the rarest keys with them.
    pub fn like(&self, parts: &[Part]) -> Vec<(usize, &Import)> {
        let mut keys: Vec<_> = part_keys(parts).collect();
        keys.sort_by_cached_key(|&key| self.holders(key).count());
        self.search([whole_key(parts)].into_iter().chain(keys).chain([ANY]))
    }

    pub fn take(&mut self, number: usize) -> Option<Import> {
        let import = self.imports.get_mut(number)?.take()?;
        for &key in &import.keys {
            self.index.remove(&(key, number));
        }
        Some(import)
    }

    fn holders(&self, key: u64) -> impl Iterator<Item = usize> {
        let holders = self.index.range((key, 0)..=(key, usize::MAX));
        holders.take(CANDIDATES).map(|&(_, number)| number)
    }

    fn search(&self, keys: impl IntoIterator<Item = u64>) -> Vec<(usize, &Import)> {
        let mut seen = HashSet::default();
        let numbers = keys.into_iter().flat_map(|key| self.holders(key));
        let numbers = (numbers.filter(|&number| seen.insert(number))).take(CANDIDATES);
        (numbers.filter_map(|number| Some((number, self.imports[number].as_ref()?)))).collect()
    }
}

/// Keys only choose candidates, so two that collide do no harm.
fn key(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn folder_key(folder: u64) -> u64 {
    key(("folder", folder))
}

/// One for each name, mesh and image.
fn part_keys(parts: &[Part]) -> impl Iterator<Item = u64> {
    parts.iter().flat_map(|part| {
        let name = key((part.kind(), part.name_in_file()));
        part.blobs().map(key).chain([name])
    })
}

/// Equal for equal files. It leaves out uuids, which are made up at each reading.
fn whole_key(parts: &[Part]) -> u64 {
    let of_part = |part: &Part| {
        let mut factors = match &part.asset.content {
            AssetContent::Material(fields) => fields.clone(),
            _ => Default::default(),
        };
        factors.retain(|(_, value)| !matches!(value, PropertyValue::Texture(_)));
        let (name, blob) = (part.provenance.name, part.blobs().next());
        key((&part.place, name, blob, wire::encode(&factors)))
    };
    let current = parts.iter().filter(|part| !part.is_removed());
    current.map(of_part).fold(0, u64::wrapping_add)
}
