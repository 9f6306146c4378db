//! OpenEXR files. The `image` crate reads only those that have red, green and blue.

use std::io::Cursor;

use exr::meta::header::Header;
use exr::prelude::{ReadChannels, ReadLayers, ReadSpecificChannel, Text, Vec2};

use super::pixels::{Greys, Pixels, check_size};
use crate::report::{ImportError, Result, quoted, refuse};

/// The most that one block may unpack to, with all its channels.
const BLOCK_BYTES: usize = 1 << 30;
/// The channels that hold heights, in lower case and with the likeliest first.
const NAMES: [&str; 7] = ["height", "elevation", "y", "v", "r", "z", "g"];

/// The pixels so far.
struct Canvas {
    width: usize,
    values: Vec<f32>,
    filled: usize,
    greys: Greys,
}

impl Canvas {
    fn new<Channels>(size: Vec2<usize>, _: &Channels) -> Self {
        Self {
            width: size.width(),
            values: vec![0.0; size.area()],
            filled: 0,
            greys: Greys::default(),
        }
    }

    fn set(&mut self, at: Vec2<usize>, value: f32) {
        if let Some(pixel) = self.values.get_mut(at.y() * self.width + at.x()) {
            (*pixel, self.filled) = (value, self.filled + 1);
        }
    }
}

pub(super) fn read(bytes: &[u8], warnings: &mut Vec<String>) -> Result<Pixels> {
    let damaged = |error| match error {
        exr::error::Error::NotSupported(what) => {
            ImportError::new(format_args!("its kind of EXR is not read: {what}"))
        }
        error => ImportError::new(format_args!("its EXR data is damaged: {error}")),
    };
    let file = exr::block::read(Cursor::new(bytes), false).map_err(damaged)?;
    for header in file.headers() {
        check_size([header.layer_size.0, header.layer_size.1])?;
        let block = header.max_block_pixel_size().area();
        if block.saturating_mul(header.channels.bytes_per_pixel) > BLOCK_BYTES {
            refuse!(limit: "its blocks are over the limit of {} GiB", BLOCK_BYTES >> 30);
        }
    }
    let Some(header) = file.headers().iter().find(|header| !header.deep) else {
        refuse!("it is a deep EXR, which has no single value for a pixel");
    };
    let reader = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .specific_channels();
    let layer = match channels(header)? {
        Channels::One(name) => (reader.required(name))
            .collect_pixels(Canvas::new, |canvas: &mut Canvas, at, (value,): (f32,)| {
                canvas.set(at, value);
            })
            .first_valid_layer()
            .all_attributes()
            .non_parallel()
            .from_chunks(file)
            .map(|image| (image.layer_data.size, image.layer_data.channel_data.pixels)),
        Channels::Rgb([red, green, blue]) => (reader.required(red).required(green).required(blue))
            .collect_pixels(
                Canvas::new,
                |canvas: &mut Canvas, at, rgb: (f32, f32, f32)| {
                    let value = canvas.greys.of(rgb.into(), 1.0);
                    canvas.set(at, value);
                },
            )
            .first_valid_layer()
            .all_attributes()
            .non_parallel()
            .from_chunks(file)
            .map(|image| (image.layer_data.size, image.layer_data.channel_data.pixels)),
    };
    let (size, canvas) = layer.map_err(damaged)?;
    if canvas.filled != size.area() {
        refuse!("its EXR data is damaged: pixels are missing");
    }
    warnings.extend(canvas.greys.warning());
    Ok(Pixels::new([size.0, size.1], canvas.values, 1.0))
}

enum Channels {
    One(Text),
    Rgb([Text; 3]),
}

/// A channel's name may start with its layer's, as in `ViewLayer.Combined.R`.
fn channels(header: &Header) -> Result<Channels> {
    let all = header.channels.list.iter().map(|channel| &channel.name);
    let lower = |name: &Text| name.to_string().to_lowercase();
    let is_named = |name: &Text, own: &str| lower(name).rsplit('.').next() == Some(own);
    let named = |own: &&str| all.clone().find(|name| is_named(name, own));
    let only = || match Vec::from_iter(all.clone().filter(|name| !is_named(name, "a")))[..] {
        [only] => Some(only),
        _ => None,
    };
    let Some(first) = NAMES.iter().find_map(named).or_else(only) else {
        let names = quoted(&Vec::from_iter(all.map(Text::to_string)).join(", "));
        refuse!("none of its channels, {names}, is known to hold heights: name it Y or height");
    };
    let beside_red = |own: &str| {
        let wanted = format!("{}{own}", lower(first).strip_suffix('r')?);
        all.clone().find(|name| lower(name) == wanted).cloned()
    };
    Ok(match (beside_red("g"), beside_red("b")) {
        (Some(green), Some(blue)) => Channels::Rgb([first.clone(), green, blue]),
        _ => Channels::One(first.clone()),
    })
}
