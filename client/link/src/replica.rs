//! The client's copy of what the server streams.

use foldhash::HashMap;
use jarvig_protocol::components::registry;
use jarvig_protocol::history::HistoryHead;
use jarvig_protocol::play::{Pawn, PawnId, Run};
use jarvig_protocol::snapshot::{Removal, RenderSceneSnapshot};
use jarvig_protocol::wire::{Update, UpdateHeader, User, Welcome};
use jarvig_protocol::{
    EntityDetails, EntityOutlineInfo, EntityUuid, OutlineDelta, RowTable, TypeRegistry,
};

use crate::peers::{Peers, Presence};

/// Freeing more rows than this, and their scene, would hold up a frame.
const FREED_AT_ONCE: usize = 10_000;

/// The world as of the last update: its rows, its scene, and the details of subscribed entities.
/// It is empty until the first baseline, and keeps its content while the link is offline.
#[derive(Debug)]
pub struct Replica {
    pub(crate) welcome: Option<Welcome>,
    types: TypeRegistry,
    header: UpdateHeader,
    pub(crate) snapshot: RenderSceneSnapshot,
    pub(crate) peers: Peers,
    rows: RowTable,
    pub(crate) details: HashMap<EntityUuid, EntityDetails>,
    pub(crate) run: Option<Run>,
    /// Each with the tick that it is from.
    pub(crate) pawns: HashMap<PawnId, (u64, Pawn)>,
}

/// An update that the replica has taken in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Applied {
    /// Whether it replaced the replica. If so, `outline` holds every row.
    pub baseline: bool,
    /// The world's revision after it.
    pub revision: u64,
    /// Its size on the wire.
    pub bytes: usize,
    /// How the rows changed.
    pub outline: OutlineDelta,
    /// How many records of the scene came, went or changed.
    pub snapshot_changes: usize,
    /// Whether the [types](Replica::types) may be different.
    pub types_changed: bool,
}

impl Replica {
    pub(crate) fn new() -> Self {
        Self {
            welcome: None,
            types: registry().clone(),
            header: UpdateHeader::default(),
            snapshot: RenderSceneSnapshot::new(0),
            peers: Peers::default(),
            rows: RowTable::default(),
            details: HashMap::default(),
            run: None,
            pawns: HashMap::default(),
        }
    }

    /// Rises with each request that changes the world.
    pub fn revision(&self) -> u64 {
        self.header.revision
    }

    /// Rises with each request that changes a row.
    pub fn hierarchy_revision(&self) -> u64 {
        self.header.hierarchy_revision
    }

    /// What there is to draw.
    #[doc(hidden)]
    pub fn snapshot(&self) -> &RenderSceneSnapshot {
        &self.snapshot
    }

    /// How many entities there are, drawn or not.
    pub fn entity_count(&self) -> usize {
        self.rows.rows().len()
    }

    /// An entity's row.
    pub fn row(&self, entity: EntityUuid) -> Option<&EntityOutlineInfo> {
        self.rows.get(entity)
    }

    /// Every row, in no particular order.
    pub fn rows(&self) -> impl Iterator<Item = &EntityOutlineInfo> {
        self.rows.rows().iter()
    }

    /// What is authored about a subscribed entity, once the server has sent it.
    pub fn details(&self, entity: EntityUuid) -> Option<&EntityDetails> {
        self.details.get(&entity)
    }

    /// The other editors in the world, oldest first. A link sees them if it has
    /// [presence](crate::LinkOptions::subscription), and is online.
    #[doc(hidden)]
    pub fn colleagues(&self) -> impl Iterator<Item = &Presence> {
        self.peers.present.values()
    }

    /// The run that is under way. While this client plays, the rest of the replica is the run's copy
    /// of the world, which no edit reaches. A client that loses its connection leaves the run.
    #[doc(hidden)]
    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    /// A player's pawn, as the server last had it. Only players see pawns.
    #[doc(hidden)]
    pub fn pawn(&self, id: PawnId) -> Option<&Pawn> {
        self.pawns.get(&id).map(|(_, pawn)| pawn)
    }

    /// This client's. In a large world it comes a moment after the run starts.
    #[doc(hidden)]
    pub fn own_pawn(&self) -> Option<&Pawn> {
        self.pawn(self.run()?.own?)
    }

    /// Who has locked an entity.
    pub fn locked_by(&self, entity: EntityUuid) -> Option<&str> {
        self.peers.locks.get(&entity).map(|name| &**name)
    }

    /// The locked entities, in no particular order.
    pub fn locked(&self) -> impl Iterator<Item = EntityUuid> {
        self.peers.locks.keys().copied()
    }

    /// The server's built-in types and the world's own. Until it has sent them, this build's.
    pub fn types(&self) -> &TypeRegistry {
        &self.types
    }

    /// Who the server takes this client for.
    pub fn user(&self) -> Option<&User> {
        self.welcome.as_ref().map(|welcome| &welcome.user)
    }

    /// What the world was called when the link last connected. Its invite may have an older name.
    #[doc(hidden)]
    pub fn world_name(&self) -> Option<&str> {
        self.welcome.as_ref().map(|welcome| &*welcome.world)
    }

    /// Where the world's history stood when the link last connected.
    #[doc(hidden)]
    pub fn history_head(&self) -> Option<&HistoryHead> {
        self.welcome.as_ref().map(|welcome| &welcome.history_head)
    }

    /// The update that would make this replica from nothing.
    pub(crate) fn as_baseline(&self) -> Applied {
        let mut outline = OutlineDelta::default();
        outline.rows.extend_from_slice(self.rows.rows());
        Applied {
            baseline: true,
            revision: self.revision(),
            bytes: 0,
            outline,
            snapshot_changes: 0,
            types_changed: true,
        }
    }

    /// After an error, only a baseline makes the replica whole again.
    pub(crate) fn apply(&mut self, update: Update) -> Result<Applied, String> {
        let (header, outline) = (update.header, update.outline);
        if header.baseline {
            self.start_over(update.rows.unwrap_or_default());
        } else {
            for uuid in &outline.removed {
                self.details.remove(uuid);
            }
            self.rows.apply(&outline);
        }
        let snapshot_changes = update.snapshot.len();
        let removed = update
            .snapshot
            .removals
            .iter()
            .filter_map(|removal| match removal {
                Removal::Type(id) if id.is_custom() => Some(*id),
                _ => None,
            });
        let changed_types: Vec<_> = removed
            .chain(update.snapshot.types.iter().map(|record| record.0.id))
            .collect();
        (self.snapshot.apply(update.snapshot)).map_err(|error| error.to_string())?;
        for &id in &changed_types {
            match self.snapshot.custom_type(id) {
                Some(info) => self.types.insert(info.clone()),
                None => self.types.remove(id),
            }
        }
        let hash = self.snapshot.digest().wrapping_add(self.rows.digest());
        if hash.to_le_bytes() != header.replica_hash {
            return Err("its hash differs from the server's".into());
        }
        self.header = header;
        Ok(Applied {
            baseline: header.baseline,
            revision: header.revision,
            bytes: update.bytes,
            outline,
            snapshot_changes,
            types_changed: header.baseline || !changed_types.is_empty(),
        })
    }

    /// A baseline's rows and scene were built as it was decoded, so this costs the same at any size.
    fn start_over(&mut self, rows: RowTable) {
        self.details.retain(|uuid, _| rows.get(*uuid).is_some());
        if let Some(welcome) = &self.welcome {
            self.types.clone_from(&welcome.types);
        }
        let epoch = self.welcome.as_ref().map_or(0, |welcome| welcome.epoch);
        let scene = std::mem::replace(&mut self.snapshot, RenderSceneSnapshot::new(epoch));
        let rows = std::mem::replace(&mut self.rows, rows);
        if rows.rows().len() > FREED_AT_ONCE {
            jarvig_platform::drop_in_background((rows, scene));
        }
    }
}
