//! Decoding the image in a texture blob.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};
use jarvig_protocol::blob::{ImageEncoding, TextureData};

/// The most that one texture's first level may take: 8,192 pixels square.
const TEXTURE_BYTES: u64 = 256 << 20;
/// The most that decoding one image may take: 16,384 pixels square, at four bytes each.
const DECODER_BYTES: u64 = 1 << 30;

/// An RGBA8 image that the device can hold.
pub(super) struct Pixels {
    pub size: [u32; 2],
    pub rgba: Vec<u8>,
    /// Whether it was scaled down to fit.
    pub shrunk: bool,
}

impl Pixels {
    pub fn decode(blob: &[u8], limits: &wgpu::Limits) -> Result<Self, String> {
        let texture = TextureData::decode(blob).map_err(|error| error.to_string())?;
        let stated = [texture.width, texture.height];
        let mut image = match texture.encoding {
            ImageEncoding::Rgba8 => {
                RgbaImage::from_raw(texture.width, texture.height, texture.bytes.to_vec())
                    .ok_or("its pixels do not fill it")?
                    .into()
            }
            ImageEncoding::Png => read(&texture, ImageFormat::Png)?,
            ImageEncoding::Jpeg => read(&texture, ImageFormat::Jpeg)?,
            ImageEncoding::WebP => read(&texture, ImageFormat::WebP)?,
        };

        let fits = |[width, height]: [u32; 2]| {
            let bytes = u64::from(width) * u64::from(height) * 4;
            width.max(height) <= limits.max_texture_dimension_2d
                && bytes <= TEXTURE_BYTES.min(limits.max_buffer_size)
        };
        let mut size = stated;
        while !fits(size) && size != [1, 1] {
            size = size.map(|side| side.div_ceil(2));
        }
        if size != stated {
            image = image.thumbnail_exact(size[0], size[1]);
        }
        Ok(Self {
            size,
            rgba: image.into_rgba8().into_raw(),
            shrunk: size != stated,
        })
    }
}

fn read(texture: &TextureData<'_>, format: ImageFormat) -> Result<DynamicImage, String> {
    let unreadable = |error| format!("its image is unreadable: {error}");
    let reader = ImageReader::with_format(Cursor::new(texture.bytes), format);
    let decoder = reader.into_decoder().map_err(unreadable)?;
    // Checked before any room is made for pixels, since the stated size is what was budgeted.
    let (width, height) = decoder.dimensions();
    if (width, height) != (texture.width, texture.height) {
        return Err(format!(
            "its image is {width}×{height} pixels, and its header says {}×{}",
            texture.width, texture.height
        ));
    }
    if decoder.total_bytes() > DECODER_BYTES {
        let limit = DECODER_BYTES >> 20;
        return Err(format!("its pixels exceed the limit of {limit} MiB"));
    }
    DynamicImage::from_decoder(decoder).map_err(unreadable)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_too_large_for_the_device_is_halved_until_it_fits() {
        let texture = TextureData {
            width: 64,
            height: 4,
            encoding: ImageEncoding::Rgba8,
            bytes: &[200; 64 * 4 * 4],
        };
        let limits = wgpu::Limits {
            max_texture_dimension_2d: 20,
            ..wgpu::Limits::default()
        };
        let pixels = Pixels::decode(&texture.encode(), &limits).unwrap();
        assert_eq!((pixels.size, pixels.shrunk), ([16, 1], true));
        assert_eq!(pixels.rgba, [200; 16 * 4]);
    }
}
