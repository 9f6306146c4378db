//! Authored content, in compressed pages that come ahead of their query's result.

use super::frame::{self, Frame};
use super::message::server_kind;
use super::update::unpack;
use super::{WireError, decode, encode};
use crate::{Asset, Content, EntityDetails, limits};

const PAGE_BYTES: usize = 1 << 20;

/// The frames of a [`Content`]. An empty one has none.
pub fn encode_content(
    assets: impl Iterator<Item = Asset>,
    entities: impl Iterator<Item = EntityDetails>,
) -> Vec<u8> {
    let (mut frames, mut page, mut size) = (Vec::new(), Content::default(), 0);
    let mut parts = (assets.map(Ok).chain(entities.map(Err))).peekable();
    while let Some(part) = parts.next() {
        match part {
            Ok(asset) => size += encode(page.assets.push_mut(asset)).len(),
            Err(entity) => size += encode(page.entities.push_mut(entity)).len(),
        }
        if size >= PAGE_BYTES || parts.peek().is_none() {
            let start = frame::open(&mut frames, server_kind::CONTENT);
            // Should this fail, the reader finds the page garbled.
            let packed = zstd::bulk::compress(&encode(&std::mem::take(&mut page)), 1);
            frames.extend(packed.unwrap_or_default());
            frame::close(&mut frames, start);
            size = 0;
        }
    }
    frames
}

pub(super) fn read_page(content: &mut Content, frame: Frame<'_>) -> Result<(), WireError> {
    let page: Content = decode(&unpack(frame.body)?)?;
    content.assets.extend(page.assets);
    content.entities.extend(page.entities);
    if content.entities.len() > limits::ENTITIES || content.assets.len() > 3 * limits::ASSETS {
        let cause = "a read holds more than a world can";
        return Err(WireError::Garbled(cause.into()));
    }
    Ok(())
}
