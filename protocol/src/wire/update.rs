//! Updates: baselines and diffs alike, in pages that apply together.
//!
//! A page is a frame that holds a header, a flag for "more pages follow", then sections. A section
//! is framed like a frame, and holds records of one sort back to back.

use serde::{Deserialize, Serialize};

use super::codec::decode_next;
use super::frame::{self, Frame};
use super::message::server_kind;
use super::{WireError, encode_into};
use crate::components::Environment;
use crate::digest::Streamed;
use crate::snapshot::{
    FrameMove, FrameRecord, InstanceRecord, LightRecord, MaterialRecord, MeshRecord, ProbeRecord,
    Removal, SnapshotDiff, TextureRecord,
};
use crate::{EntityOutlineInfo, EntityUuid, OutlineDelta, limits};

/// A page is closed once it is this large.
const PAGE_BYTES: usize = 256 << 10;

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
    /// How the scene changed.
    pub snapshot: SnapshotDiff,
    /// Its size on the wire.
    pub bytes: usize,
}

macro_rules! sections {
    ($($name:ident = $kind:literal: $record:ty => $($list:ident).+),* $(,)?) => {
        /// The sorts of record in an update. A reader skips sections that it does not know.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Section {$(
            #[doc = concat!("[`", stringify!($record), "`] records.")]
            $name = $kind,
        )*}

        $(impl Streamed for $record {
            const SECTION: Section = Section::$name;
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
    Rows = 2: EntityOutlineInfo => outline.rows,
    Removals = 3: Removal => snapshot.removals,
    Frames = 4: FrameRecord => snapshot.frames,
    Moves = 5: FrameMove => snapshot.moves,
    Instances = 6: InstanceRecord => snapshot.instances,
    Lights = 7: LightRecord => snapshot.lights,
    Probes = 8: ProbeRecord => snapshot.probes,
    Meshes = 9: MeshRecord => snapshot.meshes,
    Materials = 10: MaterialRecord => snapshot.materials,
    Textures = 11: TextureRecord => snapshot.textures,
    Environment = 12: Environment => snapshot.environment,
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
        self.header = header;
        while !page.is_empty() {
            let section = Frame::first(page, limits::FRAME_BYTES)?;
            let section =
                section.ok_or_else(|| WireError::Garbled("a section ends early".into()))?;
            page = &page[section.size()..];
            self.read_section(section)?;
        }
        // Every record of a full world removed, and as many put in their place.
        if self.outline.len() + self.snapshot.len() > limits::ENTITIES * 16 {
            let cause = "an update holds more records than a world can";
            return Err(WireError::Garbled(cause.into()));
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
    compress: bool,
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
            compress: false,
            emit,
        };
        writer.open_page();
        writer
    }

    /// Compresses the pages, which is worth its time off the world thread.
    pub fn compressed(mut self) -> Self {
        self.compress = true;
        self
    }

    /// Adds a record.
    pub fn push<T: Streamed>(&mut self, record: &T) {
        if self.page.len() >= PAGE_BYTES {
            self.page[self.more_flag] = 1;
            self.close_page();
            self.open_page();
        }
        if self.section.is_none_or(|(open, _)| open != T::SECTION) {
            self.close_section();
            self.section = Some((T::SECTION, frame::open(&mut self.page, T::SECTION as u8)));
        }
        encode_into(record, &mut self.page);
    }

    /// Emits the last page.
    pub fn finish(mut self) {
        self.close_page();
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
        self.close_section();
        let mut page = std::mem::take(&mut self.page);
        if self.compress
            && let Ok(packed) = zstd::bulk::compress(&page[frame::HEADER_BYTES..], 1)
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
