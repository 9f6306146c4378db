//! Whether a file is a version of an earlier one of the same name. `docs/manual/import.md` gives the rule.

use foldhash::HashSet;
use jarvig_protocol::{AssetKind, BlobHash};

use super::Part;

/// How well an earlier import fits a file. A greater one fits better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Similarity {
    pub is_version: bool,
    is_same_folder: bool,
    is_identical: bool,
    shared: usize,
}

/// What a comparison needs of a file's parts, so that it need not go through them again.
pub struct Fingerprint {
    names: HashSet<(AssetKind, u64)>,
    /// The names that the file itself has for its meshes, materials and nodes.
    own_names: HashSet<u32>,
    blobs: HashSet<BlobHash>,
    node_ids: HashSet<u64>,
    /// How many parts of each kind its latest version has.
    counts: [usize; 3],
    /// Whether people chose its names.
    is_distinct: bool,
}

impl Fingerprint {
    pub fn of(
        parts: &[Part],
        node_names: impl Iterator<Item = u32>,
        node_ids: impl Iterator<Item = u64>,
    ) -> Self {
        let own_names = parts.iter().filter_map(Part::own_name);
        let mut counts = [0; 3];
        for part in parts.iter().filter(|part| !part.is_removed()) {
            counts[part.kind() as usize] += 1;
        }
        let mut named = parts.iter().filter(|part| part.provenance.is_distinctive);
        let names = parts.iter().map(|part| (part.kind(), part.provenance.name));
        Self {
            names: names.collect(),
            own_names: own_names
                .map(|name| name as u32)
                .chain(node_names)
                .collect(),
            blobs: parts.iter().flat_map(Part::blobs).collect(),
            node_ids: node_ids.collect(),
            counts,
            is_distinct: named.clone().count() > 1
                || named.any(|part| part.kind() == AssetKind::Mesh),
        }
    }

    pub fn count(&self, kind: AssetKind) -> usize {
        self.counts[kind as usize]
    }

    pub fn has_same_names(&self, other: &Self) -> bool {
        self.own_names == other.own_names
    }
}

/// Whether that is most of the smaller side, and a quarter of the larger.
fn is_most(found: usize, [one, other]: [usize; 2]) -> bool {
    2 * found > one.min(other) && 4 * found >= one.max(other)
}

/// `distinctive` are the new file's blobs that are large enough to identify it.
pub fn similarity(
    old: &Fingerprint,
    (new, parts): (&Fingerprint, &[Part]),
    distinctive: &HashSet<BlobHash>,
    is_same_folder: bool,
    is_identical: bool,
) -> Similarity {
    let has_name = |part: &Part| {
        let is_old = |name| old.names.contains(&(part.kind(), name));
        is_old(part.provenance.name) || is_old(part.name_in_file())
    };
    let is_known = |part: &Part| {
        let has_blob = part.blobs().any(|blob| distinctive.contains(&blob))
            && part.blobs().any(|blob| old.blobs.contains(&blob));
        part.provenance.is_distinctive && has_name(part) || has_blob
    };
    let mostly = |kind, test: &dyn Fn(&Part) -> bool| {
        let found = (parts.iter()).filter(|part| part.kind() == kind && test(part));
        is_most(found.count(), [old.count(kind), new.count(kind)])
    };
    let shared_nodes = old.node_ids.intersection(&new.node_ids).count();
    let shared = shared_nodes + parts.iter().filter(|part| is_known(part)).count();

    let has_same_nodes = is_most(shared_nodes, [old, new].map(|it| it.node_ids.len()));
    let is_version = if is_identical || has_same_nodes {
        true
    } else if is_same_folder {
        let mut readable = parts.iter().filter(|part| !part.asset.is_placeholder());
        shared > 0
            || !old.own_names.is_disjoint(&new.own_names)
            || readable.any(|part| part.blobs().any(|blob| old.blobs.contains(&blob)))
            || !old.is_distinct
            || !new.is_distinct
    } else {
        let same_surfaces =
            mostly(AssetKind::Material, &is_known) || mostly(AssetKind::Texture, &is_known);
        match new.count(AssetKind::Mesh) + old.count(AssetKind::Mesh) {
            0 => same_surfaces,
            _ => mostly(AssetKind::Mesh, &|part| {
                is_known(part) || same_surfaces && has_name(part)
            }),
        }
    };
    Similarity {
        is_version,
        is_same_folder,
        is_identical,
        shared,
    }
}
