//! Reading image files, and converting the maps that glTF lays out otherwise.

use std::io::Cursor;
use std::path::Path;

use image::codecs::png::PngDecoder;
use image::imageops::FilterType;
use image::{ColorType, DynamicImage, GenericImageView, ImageDecoder, RgbImage};
use jarvig_protocol::limits;

use crate::file::{Budget, read_regular};
use crate::report::{ImportError, Result};
use crate::texture::{Role, encode_image, encode_image_as, encode_pixels, ktx};

fn read(path: &Path) -> Result<Vec<u8>> {
    read_regular(path, limits::BLOB_BYTES + 1, &Budget::default())
}

/// Whether it is a 16-bit PNG of greys, which some programs save as three equal channels.
pub fn is_deep_grey(path: &Path) -> bool {
    let check = |bytes: Vec<u8>| match PngDecoder::new(Cursor::new(&bytes)).ok()?.color_type() {
        ColorType::L16 | ColorType::La16 => Some(true),
        ColorType::Rgb16 | ColorType::Rgba16 => {
            let pixels = image::load_from_memory(&bytes).ok()?.into_rgb16();
            Some(pixels.pixels().all(|it| it[0] == it[1] && it[1] == it[2]))
        }
        _ => None,
    };
    read(path).ok().and_then(check) == Some(true)
}

/// The blob of an image as it is.
pub(super) fn unchanged(path: &Path, role: Option<Role>) -> Result<Vec<u8>> {
    encode_image_as(role, &Budget::default(), &read(path)?)
}

pub(super) fn decode(path: &Path, role: Role) -> Result<DynamicImage> {
    let bytes = read(path)?;
    if ktx::is_ktx2(&bytes) {
        return ktx::decode(&bytes, Some(role), &Budget::default());
    }
    // This holds it to the limits of a texture.
    encode_image(&Budget::default(), &bytes)?;
    image::load_from_memory(&bytes)
        .map_err(|error| ImportError::new(format_args!("it does not decode: {error}")))
}

/// The blob of a normal map whose green points the other way.
pub(super) fn with_green_flipped(path: &Path) -> Result<Vec<u8>> {
    let mut pixels = decode(path, Role::NORMAL)?.into_rgb8();
    pixels.pixels_mut().for_each(|pixel| pixel[1] = !pixel[1]);
    encode_pixels(&pixels.into())
}

/// Roughness in green and metallic in blue, at the size of the roughness. One that is missing is white.
pub(crate) fn packed(
    roughness: Option<DynamicImage>,
    metallic: Option<DynamicImage>,
) -> DynamicImage {
    let first = roughness.as_ref().or(metallic.as_ref());
    let (width, height) = first.map_or((1, 1), DynamicImage::dimensions);
    let metallic = metallic.map(|it| it.resize_exact(width, height, FilterType::Triangle));
    let maps = [None, roughness, metallic].map(|map| map.map(DynamicImage::into_luma8));
    let pixel = |x, y| {
        let channels = maps.each_ref();
        channels
            .map(|map| map.as_ref().map_or(u8::MAX, |it| it[(x, y)][0]))
            .into()
    };
    RgbImage::from_fn(width, height, pixel).into()
}
