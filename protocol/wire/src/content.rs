//! Authored content, in compressed pages that come ahead of their query's result.

use jarvig_schema::{Asset, Content, EntityDetails, limits};

use super::frame::{self, Frame};
use super::kinds::server_kind;
use super::update::unpack;
use super::{WireError, decode, encode_into};

const PAGE_BYTES: usize = 1 << 20;

/// The frames of a [`Content`]. An empty one has none.
pub fn encode_content(
    assets: impl Iterator<Item = Asset>,
    entities: impl Iterator<Item = EntityDetails>,
) -> Vec<u8> {
    // A page is a `Content`: for its assets and then its entities, a count and the records.
    let (mut frames, mut lists) = (Vec::new(), [(0u64, Vec::new()), (0, Vec::new())]);
    let mut parts = (assets.map(Ok).chain(entities.map(Err))).peekable();
    while let Some(part) = parts.next() {
        let (count, records) = &mut lists[usize::from(part.is_err())];
        *count += 1;
        match part {
            Ok(asset) => encode_into(&asset, records),
            Err(entity) => encode_into(&entity, records),
        }
        if lists[0].1.len() + lists[1].1.len() >= PAGE_BYTES || parts.peek().is_none() {
            let mut page = Vec::new();
            for (count, records) in &mut lists {
                encode_into(&std::mem::take(count), &mut page);
                page.append(records);
            }
            let start = frame::open(&mut frames, server_kind::CONTENT);
            // Should this fail, the reader finds the page garbled.
            let packed = zstd::bulk::compress(&page, 1);
            frames.extend(packed.unwrap_or_default());
            frame::close(&mut frames, start);
        }
    }
    frames
}

/// Says false for a page that this version cannot read, such as one with a new kind of asset.
pub(super) fn read_page(content: &mut Content, frame: Frame<'_>) -> Result<bool, WireError> {
    let Ok(page) = decode::<Content>(&unpack(frame.body)?) else {
        return Ok(false);
    };
    content.assets.extend(page.assets);
    content.entities.extend(page.entities);
    if content.entities.len() > limits::ENTITIES
        || content.assets.len() > 4 * limits::ASSETS + limits::TYPES
    {
        let cause = "a read holds more than a world can";
        return Err(WireError::Garbled(cause.into()));
    }
    Ok(true)
}
