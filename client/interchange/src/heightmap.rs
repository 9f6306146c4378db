//! A 16-bit greyscale PNG as a terrain.

use std::io::Cursor;
use std::path::Path;

use image::codecs::png::PngDecoder;
use image::{DynamicImage, ImageDecoder, ImageFormat};
use jarvig_protocol::components::{Described, Terrain, registry};
use jarvig_protocol::terrain::Heights;
use jarvig_protocol::{Command, EntityUuid, limits};

use crate::Model;
use crate::file::{Budget, read_regular};
use crate::names::model_name;
use crate::report::{ImportError, Result, refuse};

/// What heightmaps are saved as. All but PNG are here to be refused for what they are.
const EXTENSIONS: [&str; 11] = [
    "png", "bmp", "exr", "jpeg", "jpg", "r16", "r32", "raw", "tif", "tiff", "webp",
];
/// Twice what the largest heightmap takes with four channels and no compression.
const FILE_BYTES: usize = 64 << 20;

/// How large a heightmap is in the world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HeightmapScale {
    /// The metres between two pixels. The default is 1.
    pub spacing: Option<f64>,
    /// The metres from black up to white. The default is an eighth of the terrain's size.
    pub height: Option<f64>,
}

/// Whether a file's name says that it is an image, and so can only be meant as a heightmap.
pub fn is_heightmap(path: &Path) -> bool {
    let found = path.extension().unwrap_or_default();
    (EXTENSIONS.iter()).any(|known| found.eq_ignore_ascii_case(known))
}

/// One entity with a Terrain. The image's top is towards −Z, and its left towards −X.
pub fn read_heightmap(path: &Path, heightmap_scale: HeightmapScale) -> Result<Model> {
    let (side, pixels) = greys(&read_regular(path, FILE_BYTES, &Budget::default())?)?;
    let (reach, spacing) = (side / 2, heightmap_scale.spacing.unwrap_or(1.0));
    let size = (2 * reach) as f64 * spacing;
    let info = registry().get(Terrain::TYPE);
    for (field, value) in [(Terrain::SPACING, spacing), (Terrain::SIZE, size)] {
        if let Some(field) = info.and_then(|info| info.field(field))
            && let Err(cause) = field.kind.check(value.into())
        {
            refuse!("the terrain's {}: {cause}", field.name);
        }
    }
    let most = limits::TERRAIN_HEIGHT;
    let height = heightmap_scale.height.unwrap_or(most.min(size / 8.0));
    if !(0.0..=most).contains(&height) {
        refuse!("the terrain's height: {height} is outside the range 0 to {most}");
    }

    let pixel = |sample: i32| ((sample + reach as i32) as usize).min(side - 1);
    let metres =
        |x, z| f64::from(pixels[pixel(z) * side + pixel(x)]) / f64::from(u16::MAX) * height;
    let terrain = Terrain {
        size,
        spacing,
        heights: Heights::from_fn(reach, metres),
        ..Terrain::default()
    };
    let uneven = format!(
        "a terrain has an odd number of heights across, so the last of the image's {side} rows and \
         columns are repeated"
    );
    let root = Some(EntityUuid::random());
    Ok(Model {
        root,
        commands: vec![Command::CreateEntity {
            uuid: root,
            name: model_name(path),
            parent: None,
            components: vec![terrain.to_data()],
        }],
        warnings: Vec::from_iter(side.is_multiple_of(2).then_some(uneven)),
        ..Model::default()
    })
}

/// The length of a side, and the pixels row after row.
fn greys(bytes: &[u8]) -> Result<(usize, Vec<u16>)> {
    const WANTED: &str = "a heightmap must be a 16-bit greyscale PNG";
    match image::guess_format(bytes) {
        Ok(ImageFormat::Png) => {}
        Ok(other) => refuse!(
            "it is a {} image, and {WANTED}",
            format!("{other:?}").to_uppercase()
        ),
        Err(_) => refuse!("it is not a PNG image, and {WANTED}"),
    }
    let damaged = |error| ImportError::new(format_args!("its PNG data is damaged: {error}"));
    let decoder = PngDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
    let ((width, height), most) = (decoder.dimensions(), limits::TERRAIN_CELLS as u32 + 1);
    if width != height || !(2..=most).contains(&width) {
        refuse!(
            "it is {width}×{height} pixels, and a heightmap must be square, from 2 to {most} pixels wide"
        );
    }
    let color = decoder.color_type();
    if color.bytes_per_pixel() != 2 * color.channel_count() {
        refuse!("it has 8 bits a channel or fewer, which would show as terraces: {WANTED}");
    }
    // Some programs save their greys as three equal channels.
    let pixels = DynamicImage::from_decoder(decoder)
        .map_err(damaged)?
        .into_rgb16();
    let grey = |&[r, g, b]: &[u16; 3]| (r == g && g == b).then_some(r);
    match pixels.as_raw().as_chunks().0.iter().map(grey).collect() {
        Some(greys) => Ok((width as usize, greys)),
        None => refuse!("it is in colour, and {WANTED}"),
    }
}
