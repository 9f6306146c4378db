//! The materials and textures that the files of a kit share.
//!
//! Such an asset has the provenance of the first file that had it, and the others *borrow* it.
//! Nothing records that: it shows in what their meshes and materials name.

use foldhash::{HashMap, HashSet};
use jarvig_protocol::{AssetKind, AssetUuid};

use super::part::Part;

/// Equal for materials or textures that may be one asset.
pub type Likeness = (u64, u64);

pub fn likeness(part: &Part) -> Option<Likeness> {
    match part.kind() {
        AssetKind::Texture if !part.is_placeholder() => Some((part.provenance.content, 0)),
        AssetKind::Material => Some((part.provenance.content, part.provenance.own_name())),
        _ => None,
    }
}

#[derive(Default)]
pub struct Kit {
    /// What a file may borrow.
    offered: HashMap<Likeness, AssetUuid>,
    /// What those are like now, since a file may have replaced one.
    likenesses: HashMap<AssetUuid, Likeness>,
    shared: HashSet<AssetUuid>,
}

/// What a file adds to its kit, once it has landed.
#[derive(Default)]
pub struct KitChanges {
    pub written: Vec<(AssetUuid, Likeness)>,
    pub borrowed: Vec<AssetUuid>,
}

impl Kit {
    /// Adds to each import the parts that it borrows. Those that came from one of `folders` are on
    /// offer.
    pub fn new(imports: &mut [Vec<Part>], folders: &HashSet<u64>) -> Self {
        let (mut kit, mut owners) = (Self::default(), HashMap::default());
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
                    if let Some(&(_, part)) = lent.filter(|_| seen.insert(uuid)) {
                        kit.shared.insert(uuid);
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
        self.shared.contains(&part.asset.uuid)
    }

    /// Another file's asset that is equal to this part.
    pub fn equal_to(&self, part: &Part) -> Option<AssetUuid> {
        let likeness = likeness(part)?;
        let uuid = *self.offered.get(&likeness)?;
        (self.likenesses.get(&uuid) == Some(&likeness)).then_some(uuid)
    }

    pub fn apply(&mut self, changes: KitChanges) {
        self.shared.extend(changes.borrowed);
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
