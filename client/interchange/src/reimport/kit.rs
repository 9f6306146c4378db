//! The materials and textures that the files of a kit share.
//!
//! Such an asset has the provenance of the first file that had it, and the others *borrow* it.
//! Nothing records that: it shows in what their meshes and materials name.

use std::cell::OnceCell;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::{AssetContent, AssetKind, AssetUuid, Command, PropertyValue};

use super::hashes::of_content;
use super::part::Part;
use crate::{Model, Placement, read_model};

/// Equal for materials or textures that may be one asset.
pub type Likeness = (u64, u64);

pub fn likeness(part: &Part) -> Option<Likeness> {
    match part.kind() {
        AssetKind::Texture if !part.asset.is_placeholder() => Some((part.provenance.content, 0)),
        AssetKind::Material => Some((part.provenance.content, part.provenance.own_name())),
        _ => None,
    }
}

/// A hash of each texture and material of a model that was just read, which leaves out uuids.
pub fn essences(model: &Model) -> HashMap<AssetUuid, u64> {
    let mut found: HashMap<AssetUuid, u64> = HashMap::default();
    for command in &model.commands {
        let Command::CreateAsset(asset) = command else {
            break;
        };
        let essence = match &asset.content {
            AssetContent::Texture { .. } => of_content(&asset.content),
            AssetContent::Material(fields) => {
                let hashes = fields.iter().map(|(id, value)| match value {
                    PropertyValue::Texture(Some(slot)) => {
                        let mapping = (slot.uv_set, slot.offset, slot.rotation, slot.scale);
                        of_content(&(id, found.get(&slot.texture), mapping))
                    }
                    _ => of_content(&(id, value)),
                });
                of_content(&Vec::from_iter(hashes))
            }
            _ => continue,
        };
        found.insert(asset.uuid, essence);
    }
    found
}

/// The file that is about to update an earlier import.
struct NextVersion {
    path: PathBuf,
    essences: OnceCell<HashSet<u64>>,
}

impl NextVersion {
    fn has(&self, essence: u64) -> bool {
        let read = || {
            let model = read_model(&self.path, Placement::Library, &[]).unwrap_or_default();
            essences(&model).into_values().collect()
        };
        self.essences.get_or_init(read).contains(&essence)
    }
}

#[derive(Default)]
pub struct Kit {
    /// What a file may borrow.
    offered: HashMap<Likeness, AssetUuid>,
    /// What those are like now, since a file may have replaced one.
    likenesses: HashMap<AssetUuid, Likeness>,
    /// The earlier imports that use each shared asset. `None` stands for a file that has just begun to.
    users: HashMap<AssetUuid, Vec<Option<usize>>>,
    /// By earlier import.
    next_versions: Vec<Option<NextVersion>>,
}

/// What a file adds to its kit, once it has landed.
#[derive(Default)]
pub struct KitChanges {
    pub written: Vec<(AssetUuid, Likeness)>,
    pub borrowed: Vec<AssetUuid>,
}

impl Kit {
    /// Adds to each import the parts that it borrows. Those that came from one of `folders` are on
    /// offer. `paths` has each import's file, if that is among those to be imported.
    pub fn new(
        imports: &mut [Vec<Part>],
        paths: Vec<Option<PathBuf>>,
        folders: &HashSet<u64>,
    ) -> Self {
        let next = |path| NextVersion {
            path,
            essences: OnceCell::new(),
        };
        let mut kit = Self {
            next_versions: paths.into_iter().map(|path| path.map(next)).collect(),
            ..Self::default()
        };
        let mut owners = HashMap::default();
        for (owner, parts) in imports.iter().enumerate() {
            for part in parts.iter().filter(|part| part.provenance.import.is_some()) {
                let Some(likeness) = likeness(part) else {
                    continue;
                };
                owners.insert(part.asset.uuid, (owner, part));
                if folders.contains(&part.provenance.folder) {
                    kit.offer(part.asset.uuid, likeness);
                }
            }
        }
        let mut loans = Vec::new();
        for (import, parts) in imports.iter().enumerate() {
            let users = parts.iter().filter(|part| part.kind() != AssetKind::Prefab);
            let mut users = Vec::from_iter(users.filter(|part| !part.is_removed()));
            let mut seen = HashSet::default();
            while let Some(user) = users.pop() {
                for uuid in user.asset.needs() {
                    let lent = owners.get(&uuid).filter(|(owner, _)| *owner != import);
                    if let Some(&(owner, part)) = lent.filter(|_| seen.insert(uuid)) {
                        let sharers = kit.users.entry(uuid).or_insert_with(|| vec![Some(owner)]);
                        sharers.push(Some(import));
                        loans.push((import, part.clone()));
                        users.push(part);
                    }
                }
            }
        }
        for (import, part) in loans {
            imports[import].push_mut(part).is_borrowed = true;
        }
        kit
    }

    /// Leaves on offer only what lands from now on.
    pub fn withdraw_offers(&mut self) {
        self.offered.clear();
    }

    pub fn is_shared(&self, part: &Part) -> bool {
        self.users.contains_key(&part.asset.uuid)
    }

    /// Whether every file that shares `old` is being imported, and has `new`. It may read them.
    pub fn is_changed_by_all(&self, old: &Part, new: &Part) -> bool {
        let users = self.users.get(&old.asset.uuid).into_iter().flatten();
        let mut files = users.map(|user| self.next_versions.get((*user)?)?.as_ref());
        files.clone().all(|file| file.is_some())
            && files.all(|file| {
                file.zip(new.essence)
                    .is_some_and(|(file, new)| file.has(new))
            })
    }

    /// Another file's asset that is equal to this part.
    pub fn equal_to(&self, part: &Part) -> Option<AssetUuid> {
        let likeness = likeness(part)?;
        let uuid = *self.offered.get(&likeness)?;
        (self.likenesses.get(&uuid) == Some(&likeness)).then_some(uuid)
    }

    pub fn apply(&mut self, changes: KitChanges) {
        for uuid in changes.borrowed {
            self.users.entry(uuid).or_default().push(None);
        }
        for (uuid, likeness) in changes.written {
            self.offer(uuid, likeness);
        }
    }

    fn offer(&mut self, uuid: AssetUuid, likeness: Likeness) {
        self.likenesses.insert(uuid, likeness);
        let first = self.offered.entry(likeness).or_insert(uuid);
        if self.likenesses.get(first) != Some(&likeness) {
            *first = uuid;
        }
    }
}
