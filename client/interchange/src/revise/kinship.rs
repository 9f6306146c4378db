//! Whether a file is a version of an earlier one of the same name. `docs/import.md` gives the rule.

use foldhash::HashSet;
use jarvig_protocol::{AssetKind, BlobHash};

use super::Part;
use crate::blob_of;

/// A smaller mesh or image, such as a cube or a placeholder, is the same in unrelated files.
pub const TELLING_BYTES: usize = 2048;

/// How well an earlier import fits a file. A greater one fits better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Kinship {
    pub is_version: bool,
    is_same_folder: bool,
    is_identical: bool,
    shared: usize,
}

struct Traits {
    names: HashSet<(AssetKind, u64)>,
    blobs: HashSet<BlobHash>,
}

/// `telling` are the new file's blobs that are large enough to be its own.
pub fn kinship(
    (old, new): (&[Part], &[Part]),
    telling: &HashSet<BlobHash>,
    is_same_folder: bool,
    is_identical: bool,
) -> Kinship {
    let known = Traits {
        names: old.iter().map(|it| (it.kind(), it.marks.name)).collect(),
        blobs: old.iter().filter_map(|it| blob_of(&it.asset)).collect(),
    };
    let has_name = |part: &Part| known.names.contains(&(part.kind(), part.marks.name));
    let is_known = |part: &Part| {
        let blob = blob_of(&part.asset).filter(|it| telling.contains(it));
        part.marks.is_telling && has_name(part) || blob.is_some_and(|it| known.blobs.contains(&it))
    };
    let count = |parts: &[Part], kind, test: &dyn Fn(&Part) -> bool| {
        parts
            .iter()
            .filter(|it| it.kind() == kind && test(it))
            .count()
    };
    let is_current = |part: &Part| !part.is_removed();
    let mostly = |kind, test: &dyn Fn(&Part) -> bool| {
        let (found, sides) = (
            count(new, kind, test),
            [old, new].map(|it| count(it, kind, &is_current)),
        );
        2 * found > sides[0].min(sides[1]) && 4 * found >= sides[0].max(sides[1])
    };
    let shared = new.iter().filter(|it| is_known(it)).count();

    let is_version = if is_identical {
        true
    } else if is_same_folder {
        let is_distinct = |parts: &[Part]| {
            let mut named = parts.iter().filter(|it| it.marks.is_telling);
            named.clone().count() > 1 || named.any(|it| it.kind() == AssetKind::Mesh)
        };
        shared > 0 || !is_distinct(old) || !is_distinct(new)
    } else {
        let same_surfaces =
            mostly(AssetKind::Material, &is_known) || mostly(AssetKind::Texture, &is_known);
        match count(new, AssetKind::Mesh, &is_current) + count(old, AssetKind::Mesh, &is_current) {
            0 => same_surfaces,
            _ => mostly(AssetKind::Mesh, &|it| {
                is_known(it) || same_surfaces && has_name(it)
            }),
        }
    };
    Kinship {
        is_version,
        is_same_folder,
        is_identical,
        shared,
    }
}
