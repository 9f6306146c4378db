//! Instances that look alike, and so share their draws.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use jarvig_protocol::block::UnitShape;
use jarvig_protocol::cut::Carving;
use jarvig_protocol::snapshot::{Geometry, InstanceRecord, RenderSceneSnapshot};
use jarvig_protocol::terrain::ChunkId;
use jarvig_protocol::{EntityUuid, MaterialInstanceId, MeshId};

use crate::instance_flags::AUTHORED;
use crate::serial::next_serial;

/// The group of slots that draw nothing.
pub(super) const NO_GROUP: u32 = 0;

/// Those with one digest are the same.
#[derive(Clone)]
pub(super) struct Carved(pub Arc<Carving>);

impl PartialEq for Carved {
    fn eq(&self, other: &Self) -> bool {
        self.0.digest() == other.0.digest()
    }
}

impl Eq for Carved {}

impl Hash for Carved {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.digest().hash(state);
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Mesh(MeshId),
    Block(UnitShape),
    Carved(Carved),
    /// With its digest, so that a chunk that is sculpted or painted joins another group.
    Chunk(EntityUuid, ChunkId, u64),
    /// With its sRGB colour.
    Pawn([u8; 3]),
    /// A mesh in one translucent sRGB colour.
    Volume(MeshId, [u8; 4]),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct GroupKey {
    pub shape: Shape,
    pub overrides: Vec<Option<MaterialInstanceId>>,
    /// A mirror reverses the winding of triangles, which takes another pipeline.
    pub mirrored: bool,
}

impl Shape {
    /// `None` for what has no geometry.
    pub fn of(record: &InstanceRecord, snapshot: &RenderSceneSnapshot) -> Option<Self> {
        Some(match snapshot.geometry(record)? {
            Geometry::Mesh(mesh) => Self::Mesh(mesh),
            Geometry::Unit(unit) => Self::Block(unit),
            Geometry::Carved(carving) => Self::Carved(Carved(carving.clone())),
            Geometry::Chunk(chunk) => Self::Chunk(
                record.entity,
                chunk.id(),
                super::digest((chunk.digest(), chunk.paint_digest())),
            ),
        })
    }
}

impl GroupKey {
    pub fn new(shape: Shape, overrides: &[Option<MaterialInstanceId>], mirrored: bool) -> Self {
        let last = overrides.iter().rposition(Option::is_some);
        Self {
            shape,
            overrides: overrides[..last.map_or(0, |last| last + 1)].to_vec(),
            mirrored,
        }
    }
}

pub(super) struct Group {
    pub key: GroupKey,
    /// Tells it from the groups that had its index before.
    pub serial: u64,
    pub members: u32,
    /// The sum of the digests of the authored members' poses.
    pub poses: u64,
}

/// What a group remembers of one instance.
#[derive(Clone, Copy, Default)]
pub(super) struct Member {
    pub group: u32,
    pub pose: u32,
    pub flags: u32,
}

impl Member {
    pub fn has(self, flags: u32) -> bool {
        self.flags & flags == flags
    }

    fn authored_pose(self) -> u64 {
        u64::from(self.pose) * u64::from(self.has(AUTHORED))
    }
}

pub(super) struct Groups {
    by_index: Vec<Option<Group>>,
    by_key: HashMap<GroupKey, u32>,
    vacant: Vec<u32>,
    /// Set when a group comes or goes.
    pub reshaped: bool,
}

impl Groups {
    pub fn new() -> Self {
        Self {
            by_index: vec![None],
            by_key: HashMap::default(),
            vacant: Vec::new(),
            reshaped: true,
        }
    }

    /// Every index, [`NO_GROUP`] and vacant ones included.
    pub fn all(&self) -> &[Option<Group>] {
        &self.by_index
    }

    pub fn join(&mut self, key: GroupKey, pose: u32, flags: u32) -> Member {
        let index = *self.by_key.entry(key).or_insert_with_key(|key| {
            let index = self.vacant.pop().unwrap_or_else(|| {
                self.by_index.push(None);
                self.by_index.len() as u32 - 1
            });
            self.by_index[index as usize] = Some(Group {
                key: key.clone(),
                serial: next_serial(),
                members: 0,
                poses: 0,
            });
            self.reshaped = true;
            index
        });
        let member = Member {
            group: index,
            pose,
            flags,
        };
        if let Some(group) = &mut self.by_index[index as usize] {
            group.members += 1;
            group.poses += member.authored_pose();
        }
        member
    }

    pub fn leave(&mut self, member: Member) {
        let place = &mut self.by_index[member.group as usize];
        let Some(group) = place else {
            return;
        };
        group.members -= 1;
        group.poses -= member.authored_pose();
        if group.members == 0 {
            self.by_key.remove(&group.key);
            self.vacant.push(member.group);
            self.reshaped = true;
            *place = None;
        }
    }
}
