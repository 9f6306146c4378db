//! Updates: baselines and diffs alike, in pages that apply together.
//!
//! A page is a frame that holds a header, a flag for "more pages follow", then sections. A section
//! is framed like a frame, and holds records of one sort back to back, or a baseline's entities in
//! columns.

use serde::{Deserialize, Serialize};

use super::codec::decode_next;
use super::entities::{self, BaselineEntity};
use super::frame::{self, Frame};
use super::message::server_kind;
use super::{WireError, encode_into};
use crate::components::Environment;
use crate::digest::{self, Streamed};
use crate::snapshot::{
    FrameMove, FrameRecord, InstanceRecord, LightRecord, MaterialRecord, MeshRecord, ProbeRecord,
    Removal, SnapshotDiff, SpawnRecord, TerrainChange, TerrainRecord, TextureRecord,
};
use crate::{EntityOutlineInfo, EntityUuid, OutlineDelta, RowTable, limits};

/// A page is closed once it is this large.
const PAGE_BYTES: usize = 256 << 10;
/// Below 1, zstd finds repeats and leaves other bytes as they are. Most of those are in uuids and
/// poses, which are as good as random.
const LEVEL: i32 = -1;

/// Where an update leaves the replica.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UpdateHeader {
    /// Whether the update starts from nothing, and replaces the replica.
    pub baseline: bool,
    /// Rises with each request that changes the world.
    pub revision: u64,
    /// Rises with each request that changes a row.
    pub hierarchy_revision: u64,
    /// The sum of the digests of every streamed record, little-endian.
    pub replica_hash: [u8; 8],
}

/// A whole update.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Update {
    /// Where it leaves the replica.
    pub header: UpdateHeader,
    /// How the rows changed.
    pub outline: OutlineDelta,
    /// For a baseline, the rows again, ready to be looked up.
    pub rows: Option<RowTable>,
    /// How the scene changed.
    pub snapshot: SnapshotDiff,
    /// Its size on the wire.
    pub bytes: usize,
}

macro_rules! sections {
    ($($name:ident = $kind:literal: $record:ty => $($list:ident).+ $(| $digest:path)?),* $(,)?) => {
        /// The sorts of record in an update. A reader skips sections that it does not know.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Section {$(
            #[doc = concat!("[`", stringify!($record), "`] records.")]
            $name = $kind,
        )*}

        $(impl Streamed for $record {
            const SECTION: Section = Section::$name;

            $(fn digest(&self) -> u64 {
                $digest(self)
            })?
        })*

        impl Update {
            fn read_section(&mut self, Frame { kind, mut body }: Frame<'_>) -> Result<(), WireError> {
                while !body.is_empty() {
                    match kind {
                        $($kind => self.$($list).+.keep(decode_next::<$record>(&mut body)?),)*
                        _ => break,
                    }
                }
                Ok(())
            }
        }
    };
}

sections! {
    RemovedRows = 1: EntityUuid => outline.removed,
    Rows = 2: EntityOutlineInfo => outline.rows | digest::of_row,
    Removals = 3: Removal => snapshot.removals,
    Frames = 4: FrameRecord => snapshot.frames | digest::of_frame,
    Moves = 5: FrameMove => snapshot.moves,
    Instances = 6: InstanceRecord => snapshot.instances | digest::of_instance,
    Lights = 7: LightRecord => snapshot.lights,
    Probes = 8: ProbeRecord => snapshot.probes,
    Meshes = 9: MeshRecord => snapshot.meshes,
    Materials = 10: MaterialRecord => snapshot.materials,
    Textures = 11: TextureRecord => snapshot.textures,
    Environment = 12: Environment => snapshot.environment,
    Terrains = 14: TerrainRecord => snapshot.terrains | digest::of_terrain,
    TerrainChanges = 15: TerrainChange => snapshot.terrain_changes,
    Spawns = 16: SpawnRecord => snapshot.spawns,
}

/// Where a section's records go: all of them into a list, or the last into an option.
trait Keep<T> {
    fn keep(&mut self, record: T);
}

impl<T> Keep<T> for Vec<T> {
    fn keep(&mut self, record: T) {
        self.push(record);
    }
}

impl<T> Keep<T> for Option<T> {
    fn keep(&mut self, record: T) {
        *self = Some(record);
    }
}

impl Update {
    /// Adds a page, and says whether it was the last.
    pub(super) fn read_page(&mut self, mut page: &[u8]) -> Result<bool, WireError> {
        let (header, more): (UpdateHeader, bool) = decode_next(&mut page)?;
        if self.rows.is_some() && !header.baseline {
            return Err(WireError::Garbled("a baseline goes on as a diff".into()));
        }
        self.header = header;
        while !page.is_empty() {
            let section = Frame::first(page, limits::FRAME_BYTES)?;
            let section =
                section.ok_or_else(|| WireError::Garbled("a section ends early".into()))?;
            page = &page[section.size()..];
            if section.kind != entities::KIND {
                self.read_section(section)?;
            } else if header.baseline {
                let scene = self.snapshot.placed.get_or_insert_default();
                entities::read(section.body, &mut self.outline.rows, scene)?;
            } else {
                let cause = "only a baseline has entities in columns";
                return Err(WireError::Garbled(cause.into()));
            }
        }
        // Every record of a full world removed, and as many put in their place.
        if self.outline.len() + self.snapshot.len() > limits::ENTITIES * 16 {
            let cause = "an update holds more records than a world can";
            return Err(WireError::Garbled(cause.into()));
        }
        if header.baseline {
            let table = self.rows.get_or_insert_default();
            table.keep_up_with(&self.outline.rows);
            if !more && table.finish().is_none() {
                return Err(WireError::Garbled("two rows have one uuid".into()));
            }
        }
        Ok(!more)
    }
}

/// Encodes an update record by record, handing each finished page to `emit`.
pub struct UpdateWriter<F> {
    header: UpdateHeader,
    page: Vec<u8>,
    /// The offset of the "more pages follow" flag.
    more_flag: usize,
    /// The open section and its offset.
    section: Option<(Section, usize)>,
    /// Those that are to be this page's next section.
    entities: Option<Box<entities::Writer>>,
    compressor: Option<zstd::bulk::Compressor<'static>>,
    emit: F,
}

impl<F: FnMut(Vec<u8>)> UpdateWriter<F> {
    /// Starts an update.
    pub fn new(header: UpdateHeader, emit: F) -> Self {
        let mut writer = Self {
            header,
            page: Vec::new(),
            more_flag: 0,
            section: None,
            entities: None,
            compressor: None,
            emit,
        };
        writer.open_page();
        writer
    }

    /// Compresses the pages, which is worth its time off the world thread.
    pub fn compressed(mut self) -> Self {
        self.compressor = zstd::bulk::Compressor::new(LEVEL).ok();
        self
    }

    /// Adds a record.
    pub fn push<T: Streamed>(&mut self, record: &T) {
        self.write_entities();
        if self.page.len() >= PAGE_BYTES {
            self.turn_page();
        }
        if self.section.is_none_or(|(open, _)| open != T::SECTION) {
            self.close_section();
            self.section = Some((T::SECTION, frame::open(&mut self.page, T::SECTION as u8)));
        }
        encode_into(record, &mut self.page);
    }

    /// Adds an entity to a baseline, after its parent.
    pub fn push_entity(&mut self, entity: &BaselineEntity<'_>) {
        let waiting = self.entities.as_ref().map_or(0, |it| it.size());
        if self.page.len() + waiting >= PAGE_BYTES {
            self.turn_page();
        }
        self.entities.get_or_insert_default().push(entity);
    }

    /// Emits the last page.
    pub fn finish(mut self) {
        self.close_page();
    }

    fn write_entities(&mut self) {
        if self.entities.as_ref().is_some_and(|it| it.size() > 0) {
            self.close_section();
            let entities = self.entities.get_or_insert_default();
            self.page.reserve(entities.size());
            let start = frame::open(&mut self.page, entities::KIND);
            entities.flush(&mut self.page);
            frame::close(&mut self.page, start);
        }
    }

    fn turn_page(&mut self) {
        self.page[self.more_flag] = 1;
        self.close_page();
        self.open_page();
    }

    fn open_page(&mut self) {
        self.page.reserve(256);
        frame::open(&mut self.page, server_kind::UPDATE);
        encode_into(&(self.header, false), &mut self.page);
        self.more_flag = self.page.len() - 1;
    }

    fn close_section(&mut self) {
        if let Some((_, start)) = self.section.take() {
            frame::close(&mut self.page, start);
        }
    }

    fn close_page(&mut self) {
        self.write_entities();
        self.close_section();
        let mut page = std::mem::take(&mut self.page);
        if let Some(compressor) = &mut self.compressor
            && let Ok(packed) = compressor.compress(&page[frame::HEADER_BYTES..])
        {
            page.clear();
            frame::open(&mut page, server_kind::PACKED_UPDATE);
            page.extend(packed);
        }
        frame::close(&mut page, 0);
        (self.emit)(page);
    }
}

/// The page inside a compressed one.
pub(super) fn unpack(packed: &[u8]) -> Result<Vec<u8>, WireError> {
    let garbled = |cause: String| WireError::Garbled(format!("a compressed page: {cause}"));
    let length = zstd::zstd_safe::get_frame_content_size(packed)
        .ok()
        .flatten();
    let length = length.ok_or_else(|| garbled("it does not give its size".into()))?;
    let (length, limit) = (
        usize::try_from(length).unwrap_or(usize::MAX),
        limits::FRAME_BYTES,
    );
    if length > limit {
        return Err(WireError::TooLarge { length, limit });
    }
    zstd::bulk::decompress(packed, length).map_err(|error| garbled(error.to_string()))
}
