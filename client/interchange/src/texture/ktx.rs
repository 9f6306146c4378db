//! KTX2 images. Their largest level is decoded, and stored as a PNG, which every engine reads.
//!
//! The transcoder allocates whatever a file declares, and inflates without a bound. So sizes are
//! checked and levels inflated here, and it is shown only what has passed.

use std::borrow::Cow;
use std::panic;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{DynamicImage, RgbaImage, imageops};
use jarvig_protocol::limits;
use ktx2::{ColorModel, Format, Header, LevelIndex, SupercompressionScheme};

use super::Role;
use super::channels::{self, Swizzle};
use crate::file::Budget;
use crate::report::{ImportError, Result, refuse};

type Reader<'a> = ktx2::Reader<&'a [u8]>;

const UASTC_BLOCK_BYTES: usize = 16;

/// The formats that are not compressed: how many bytes a channel has, and the channels in their order.
const PLAIN: [(Format, usize, &str); 16] = [
    (Format::R8_UNORM, 1, "r"),
    (Format::R8_SRGB, 1, "r"),
    (Format::R8G8_UNORM, 1, "rg"),
    (Format::R8G8_SRGB, 1, "rg"),
    (Format::R8G8B8_UNORM, 1, "rgb"),
    (Format::R8G8B8_SRGB, 1, "rgb"),
    (Format::B8G8R8_UNORM, 1, "bgr"),
    (Format::B8G8R8_SRGB, 1, "bgr"),
    (Format::R8G8B8A8_UNORM, 1, "rgba"),
    (Format::R8G8B8A8_SRGB, 1, "rgba"),
    (Format::B8G8R8A8_UNORM, 1, "bgra"),
    (Format::B8G8R8A8_SRGB, 1, "bgra"),
    (Format::R16_UNORM, 2, "r"),
    (Format::R16G16_UNORM, 2, "rg"),
    (Format::R16G16B16_UNORM, 2, "rgb"),
    (Format::R16G16B16A16_UNORM, 2, "rgba"),
];

pub fn is_ktx2(bytes: &[u8]) -> bool {
    bytes.starts_with(&ktx2::MAGIC)
}

/// The pixels of a KTX2 file. `role` is what it is used for, if that is known.
pub fn decode(bytes: &[u8], role: Option<Role>, budget: &Budget) -> Result<DynamicImage> {
    if has_largest_texel_block(bytes) == Some(true) {
        return Err(damaged());
    }
    // Neither library promises not to panic on damaged data.
    let decode = panic::AssertUnwindSafe(|| read(bytes, role, budget));
    panic::catch_unwind(decode).unwrap_or_else(|_| Err(damaged()))
}

/// Whether its descriptor gives a side of 256 texels to a block, on which the parser overflows.
fn has_largest_texel_block(bytes: &[u8]) -> Option<bool> {
    let header = Header::from_bytes(bytes.first_chunk()?).ok()?;
    let descriptor = bytes.get(header.index.dfd_byte_offset as usize..)?;
    Some(descriptor.get(16..20)?.contains(&u8::MAX))
}

fn damaged() -> ImportError {
    ImportError::new("its KTX2 data does not decode")
}

fn read(bytes: &[u8], role: Option<Role>, budget: &Budget) -> Result<DynamicImage> {
    let reader = Reader::new(bytes).map_err(|error| {
        ImportError::new(format_args!("its KTX2 data is cut off or damaged: {error}"))
    })?;
    let header = reader.header();
    let (width, height, limit) = (
        header.pixel_width,
        header.pixel_height,
        limits::TEXTURE_SIDE,
    );
    if width.max(height) > limit {
        refuse!(
            "it is a KTX2 image of {width}×{height} pixels, and the limit for a side is {limit}"
        );
    }
    if height == 0 || header.pixel_depth > 0 || header.layer_count > 1 || header.face_count > 1 {
        refuse!("it is a KTX2 cube map, array, volume or line, and not one picture");
    }
    budget.decode(width, height)?;

    let plain = PLAIN.iter().find(|row| Some(row.0) == header.format);
    let (pixels, implied) = match (plain, reader.color_model()) {
        (Some(&(_, depth, order)), _) => read_plain(&reader, depth, order)?,
        (None, Some(ColorModel::ETC1S)) => (transcode(bytes)?, basis_swizzle(&reader)),
        (None, Some(ColorModel::UASTC)) => {
            (transcode(&inflated(&reader)?)?, basis_swizzle(&reader))
        }
        _ => refuse!(
            "its KTX2 format is not ETC1S, UASTC, or uncompressed with 8 or 16-bit integers"
        ),
    };
    let mut image = RgbaImage::from_raw(width, height, pixels).ok_or_else(damaged)?;
    let value = |key| Some(reader.key_value_data().find(|entry| entry.0 == key)?.1);
    let swizzle = implied.then(value("KTXswizzle").unwrap_or_default());
    let is_premultiplied = reader.is_alpha_premultiplied() == Some(true);
    channels::arrange(&mut image, swizzle, role, is_premultiplied);
    let orientation = value("KTXorientation").unwrap_or_default();
    if orientation.first() == Some(&b'l') {
        imageops::flip_horizontal_in_place(&mut image);
    }
    if orientation.get(1) == Some(&b'u') {
        imageops::flip_vertical_in_place(&mut image);
    }
    let is_opaque = image.pixels().all(|pixel| pixel[3] == u8::MAX);
    let image = DynamicImage::from(image);
    Ok(if is_opaque {
        image.into_rgb8().into()
    } else {
        image
    })
}

/// The largest level, which must have `length` bytes once it is inflated.
fn level<'a>(reader: &'a Reader<'_>, length: usize) -> Result<Cow<'a, [u8]>> {
    let level = reader.levels().next().ok_or_else(damaged)?;
    let bytes = match reader.header().supercompression_scheme {
        None => Cow::Borrowed(level.data),
        Some(SupercompressionScheme::Zstandard)
            if level.uncompressed_byte_length == length as u64 =>
        {
            zstd::bulk::decompress(level.data, length)
                .map_err(|_| damaged())?
                .into()
        }
        Some(SupercompressionScheme::Zstandard) => Cow::default(),
        Some(_) => refuse!("its KTX2 data has a supercompression other than Zstandard"),
    };
    if bytes.len() != length {
        refuse!("its KTX2 data is not the {length} bytes that its size calls for");
    }
    Ok(bytes)
}

/// RGBA pixels with the file's channels in their places, and where a sampler finds each.
fn read_plain(reader: &Reader<'_>, depth: usize, order: &str) -> Result<(Vec<u8>, Swizzle)> {
    let header = reader.header();
    let (count, size) = (
        header.pixel_width as usize * header.pixel_height as usize,
        depth * order.len(),
    );
    let bytes = level(reader, count * size)?;
    // A channel's last byte is its most significant.
    let places = ['r', 'g', 'b', 'a'].map(|name| order.find(name).map(|at| (at + 1) * depth - 1));
    let pixel = |texel: &[u8]| places.map(|place| place.map_or(u8::MAX, |at| texel[at]));
    let swizzle = match order {
        "r" => Swizzle::GREY,
        "rg" => Swizzle::RED_GREEN,
        _ => Swizzle::PLAIN,
    };
    Ok((bytes.chunks_exact(size).flat_map(pixel).collect(), swizzle))
}

/// A UASTC file again, with its largest level alone and not supercompressed.
fn inflated(reader: &Reader<'_>) -> Result<Vec<u8>> {
    let header = reader.header();
    let blocks = header.pixel_width.div_ceil(4) as usize * header.pixel_height.div_ceil(4) as usize;
    let level = level(reader, blocks * UASTC_BLOCK_BYTES)?;
    let (start, length) = (header.index.dfd_byte_offset, header.index.dfd_byte_length);
    let descriptor = &reader.data()[start as usize..][..length as usize];
    let start = Header::LENGTH + LevelIndex::LENGTH;
    let header = Header {
        level_count: 1,
        supercompression_scheme: None,
        index: ktx2::Index {
            dfd_byte_offset: start as u32,
            kvd_byte_length: 0,
            ..header.index
        },
        ..header
    };
    let index = LevelIndex {
        byte_offset: (start + descriptor.len()) as u64,
        byte_length: level.len() as u64,
        uncompressed_byte_length: level.len() as u64,
    };
    Ok([
        &header.as_bytes()[..],
        &index.as_bytes(),
        descriptor,
        &level,
    ]
    .concat())
}

fn transcode(file: &[u8]) -> Result<Vec<u8>> {
    let rgba = |it: Transcoder<'_>| it.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE);
    Transcoder::new(file).and_then(rgba).map_err(|_| damaged())
}

/// Where the channels are among transcoded pixels, by the ids of the file's samples.
fn basis_swizzle(reader: &Reader<'_>) -> Swizzle {
    let samples = reader
        .basic_dfd()
        .into_iter()
        .flat_map(|it| &it.sample_information);
    let ids: Vec<_> = samples.map(|sample| sample.channel_type).collect();
    match (reader.color_model(), &ids[..]) {
        // RRR and GGG, and RRRG.
        (Some(ColorModel::ETC1S), [3, 4]) | (Some(ColorModel::UASTC), [5]) => Swizzle::RED_ALPHA,
        (Some(ColorModel::UASTC), [6]) => Swizzle::RED_GREEN,
        _ => Swizzle::PLAIN,
    }
}
