//! Updates: baselines and diffs alike, in pages that apply together.
//!
//! A page is a frame that holds a header, a flag for "more pages follow", then sections. A section
//! is framed like a frame, and holds records of one sort back to back, or a baseline's entities in
//! columns.

use jarvig_codec::decode_next;
use jarvig_scene::digest::{Section, Streamed};
use jarvig_scene::snapshot::SnapshotDiff;
use jarvig_scene::{OutlineDelta, RowTable};
use jarvig_schema::limits;
use serde::{Deserialize, Serialize};

use super::entities::{self, BaselineEntity};
use super::frame::{self, Frame};
use super::kinds::server_kind;
use super::{WireError, encode_into};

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
    /// The sum of the digests of every record that the client subscribes to, little-endian.
    pub replica_hash: [u8; 8],
}

/// A whole update.
#[derive(Clone, Debug, Default, PartialEq)]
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

impl Update {
    fn read_section(&mut self, Frame { kind, mut body }: Frame<'_>) -> Result<(), WireError> {
        while let Some(section) = Section::from_number(kind).filter(|_| !body.is_empty()) {
            self.read_record(section, &mut body)?;
        }
        Ok(())
    }

    fn read_record(&mut self, section: Section, body: &mut &[u8]) -> Result<(), WireError> {
        let Self {
            outline, snapshot, ..
        } = self;
        match section {
            Section::RemovedRows => outline.removed.push(decode_next(body)?),
            Section::Rows => outline.rows.push(decode_next(body)?),
            Section::Removals => snapshot.removals.push(decode_next(body)?),
            Section::Frames => snapshot.frames.push(decode_next(body)?),
            Section::Moves => snapshot.moves.push(decode_next(body)?),
            Section::Instances => snapshot.instances.push(decode_next(body)?),
            Section::HiddenMeshes => snapshot.hidden_meshes.push(decode_next(body)?),
            Section::Components => snapshot.components.push(decode_next(body)?),
            Section::Meshes => snapshot.meshes.push(decode_next(body)?),
            Section::Materials => snapshot.material_records.push(decode_next(body)?),
            Section::Textures => snapshot.textures.push(decode_next(body)?),
            Section::Prefabs => snapshot.prefabs.push(decode_next(body)?),
            Section::Layers => snapshot.layers.push(decode_next(body)?),
            Section::Overrides => snapshot.overrides.push(decode_next(body)?),
            Section::Types => snapshot.types.push(decode_next(body)?),
            Section::Terrains => snapshot.terrains.push(decode_next(body)?),
            Section::TerrainChanges => snapshot.terrain_changes.push(decode_next(body)?),
        }
        Ok(())
    }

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
                let scene = self.snapshot.baseline_scene.get_or_insert_default();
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
            table.extend_from(&self.outline.rows);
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
    pub fn push(&mut self, record: &impl Streamed) {
        self.write_entities();
        if self.page.len() >= PAGE_BYTES {
            self.turn_page();
        }
        let section = record.section();
        if self.section.is_none_or(|(open, _)| open != section) {
            self.close_section();
            self.section = Some((section, frame::open(&mut self.page, section as u8)));
        }
        encode_into(record, &mut self.page);
    }

    /// Adds an entity to a baseline, after its parent.
    pub fn push_entity(&mut self, entity: &BaselineEntity<'_>) {
        let waiting = self.entities.as_ref().map_or(0, |writer| writer.size());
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
        if self
            .entities
            .as_ref()
            .is_some_and(|writer| writer.size() > 0)
        {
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
