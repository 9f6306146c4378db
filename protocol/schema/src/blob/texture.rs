//! Texture blobs: `JVT1`, then width, height and encoding as u32, then the image.

use super::{BlobError, Reader, fault};
use crate::limits;

pub(super) const MAGIC: &[u8] = b"JVT1";

/// An image as its author saved it. The material slot that uses it says whether it is sRGB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureData<'a> {
    /// In pixels. Only a client that decodes the image can tell whether this is true.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// How to read `bytes`.
    pub encoding: ImageEncoding,
    /// The image.
    pub bytes: &'a [u8],
}

/// The formats of a texture's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageEncoding {
    /// Four bytes for each pixel, row by row from the top.
    Rgba8 = 0,
    /// A PNG file.
    Png = 1,
    /// A JPEG file.
    Jpeg = 2,
    /// A WebP file.
    WebP = 3,
}

impl<'a> TextureData<'a> {
    /// The blob.
    pub fn encode(&self) -> Vec<u8> {
        let header = [self.width, self.height, self.encoding as u32].map(u32::to_le_bytes);
        [MAGIC, header.as_flattened(), self.bytes].concat()
    }

    /// Reads a blob and checks its sizes.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, BlobError> {
        let mut reader = Reader(bytes);
        if reader.take(4)? != MAGIC {
            return fault("it is not a texture");
        }
        let (width, height, limit) = (reader.u32()?, reader.u32()?, limits::TEXTURE_SIDE);
        if !(1..=limit).contains(&width) || !(1..=limit).contains(&height) {
            return fault(format!(
                "it is {width}×{height} pixels; a side must be from 1 to {limit}"
            ));
        }
        let encoding = match reader.u32()? {
            0 => ImageEncoding::Rgba8,
            1 => ImageEncoding::Png,
            2 => ImageEncoding::Jpeg,
            3 => ImageEncoding::WebP,
            other => return fault(format!("its image encoding {other} is unknown")),
        };
        let bytes = reader.0;
        if encoding == ImageEncoding::Rgba8 && bytes.len() != width as usize * height as usize * 4 {
            return fault(format!("its pixels do not fill {width}×{height} exactly"));
        }
        Ok(Self {
            width,
            height,
            encoding,
            bytes,
        })
    }
}
