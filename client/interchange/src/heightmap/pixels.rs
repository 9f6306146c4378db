//! An image's pixels as numbers, and what those mean as heights.

use std::io::Cursor;
use std::panic::{self, AssertUnwindSafe};

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use jarvig_protocol::limits;

use super::openexr;
use crate::report::{ImportError, Result, refuse};

pub(super) const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// The most pixels along a side.
const SIDE: usize = 16_385;
/// How far the channels of a grey may differ, as a share of white. Compression tints greys.
const TINT: f32 = 4.0 / 255.0;
/// Floats from 0 to 1 overshoot when they are filtered. A file that goes beyond this holds metres.
const OVERSHOOT: f32 = 2.0;
/// Maps mark a missing value with this or a lower one.
const NO_DATA: f32 = -9999.0;

pub(super) struct Pixels {
    /// Width and height.
    pub size: [usize; 2],
    /// Row after row, from the top.
    pub values: Vec<f32>,
    pub black: f64,
    pub white: f64,
}

pub(super) fn check_size([width, height]: [usize; 2]) -> Result<()> {
    if width.min(height) < 2 || width.max(height) > SIDE {
        refuse!("it is {width}×{height} pixels, and a heightmap's sides must be from 2 to {SIDE}");
    }
    Ok(())
}

/// Makes greys of colours.
#[derive(Default)]
pub(super) struct Greys {
    has_colour: bool,
}

impl Greys {
    /// The strongest channel, since some programs fill only red.
    pub fn of(&mut self, [red, green, blue]: [f32; 3], white: f32) -> f32 {
        let (least, most) = (red.min(green).min(blue), red.max(green).max(blue));
        self.has_colour |= most - least > TINT * white && (green != 0.0 || blue != 0.0);
        match (red + green + blue).is_nan() {
            true => f32::NAN,
            false if -least > most => least,
            false => most,
        }
    }

    pub fn warning(self) -> Option<String> {
        let warning = "it is in colour, so each pixel's strongest channel is taken as its height";
        self.has_colour.then(|| warning.into())
    }
}

impl Pixels {
    pub fn new(size: [usize; 2], values: Vec<f32>, white: f32) -> Self {
        Self {
            size,
            values,
            black: 0.0,
            white: white.into(),
        }
    }

    /// Any format that has a header. The bytes decide which it is.
    pub fn decode(bytes: &[u8], warnings: &mut Vec<String>) -> Result<Self> {
        const WANTED: &str = "a heightmap must be a PNG, EXR, JPEG, WebP, .r16, .raw or .r32 file";
        let decode = || match image::guess_format(bytes) {
            Ok(ImageFormat::OpenExr) => openexr::read(bytes, warnings),
            Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP)) => {
                Self::of_image(bytes, format, warnings)
            }
            Ok(other) => refuse!("it is a {} image, and {WANTED}", name(other)),
            Err(_) => refuse!("it is not an image, and {WANTED}"),
        };
        let decoded = panic::catch_unwind(AssertUnwindSafe(decode));
        decoded.unwrap_or_else(|_| refuse!("its data is damaged"))
    }

    fn of_image(bytes: &[u8], format: ImageFormat, warnings: &mut Vec<String>) -> Result<Self> {
        let name = name(format);
        let damaged = |error| ImportError::new(format_args!("its {name} data is damaged: {error}"));
        let reader = ImageReader::with_format(Cursor::new(bytes), format);
        let mut decoder = reader.into_decoder().map_err(damaged)?;
        let size = |(width, height)| [width as usize, height as usize];
        check_size(size(decoder.dimensions()))?;
        if is_cut_off(bytes, format) {
            refuse!("its {name} data is damaged: the file is cut off");
        }
        let orientation = decoder.orientation().map_err(damaged)?;
        let mut image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
        image.apply_orientation(orientation);

        let size = size((image.width(), image.height()));
        let channels = usize::from(image.color().channel_count());
        if let Some(deep) = image.as_flat_samples_u16() {
            let white = u16::MAX;
            return Ok(Self::of_samples(
                size,
                deep.samples,
                channels,
                white,
                warnings,
            ));
        }
        let warning = "it has 8 bits a channel or fewer, so its slopes will show terraces: save it \
            with 16 bits, or smooth the terrain";
        warnings.push(warning.into());
        let samples = image.as_bytes();
        Ok(Self::of_samples(size, samples, channels, u8::MAX, warnings))
    }

    fn of_samples<T: Copy + Into<f32>>(
        size: [usize; 2],
        samples: &[T],
        channels: usize,
        white: T,
        warnings: &mut Vec<String>,
    ) -> Self {
        let (mut greys, white) = (Greys::default(), white.into());
        let values = samples.chunks_exact(channels).map(|pixel| match *pixel {
            [red, green, blue, ..] => greys.of([red, green, blue].map(T::into), white),
            _ => pixel[0].into(),
        });
        let pixels = Self::new(size, values.collect(), white);
        warnings.extend(greys.warning());
        pixels
    }

    /// Fills in missing values, and gives the metres from black up to white, or none if the values
    /// are metres.
    pub fn fit(
        &mut self,
        height: Option<f64>,
        default: f64,
        warnings: &mut Vec<String>,
    ) -> Result<Option<f64>> {
        let most = limits::TERRAIN_HEIGHT;
        if let Some(height) = height.filter(|height| !(0.0..=most).contains(height)) {
            refuse!("the terrain's height: {height} is outside the range 0 to {most}");
        }
        let mut metres = Some(height.unwrap_or(default.min(most)));
        if self.white > 1.0 {
            return Ok(metres);
        }
        let [low, high] = self.fill_gaps(warnings)?;
        let range = format!("its values run from {low} to {high}");
        let [is_metres, overshoots] = [
            low < -OVERSHOOT || high > OVERSHOOT,
            low < 0.0 || high > 1.0,
        ];
        match height {
            Some(height) if is_metres => {
                self.black = if low < high { low.into() } else { 0.0 };
                self.white = high.into();
                warnings.push(format!("{range}, and are fitted to 0 to {height} m"));
            }
            None if is_metres => {
                metres = None;
                warnings.push(format!("{range}, and are taken as metres"));
            }
            _ if overshoots => warnings.push(format!(
                "{range}, so the ground goes beyond the heights of black and white"
            )),
            _ => {}
        }
        let farthest = (f64::from(high) - self.black).max(self.black - f64::from(low));
        if farthest / (self.white - self.black).abs() * metres.unwrap_or(1.0) > most {
            refuse!("{range}, which takes the ground beyond ±{most} m; give a smaller --height");
        }
        Ok(metres)
    }

    /// Gives the least and the greatest value.
    fn fill_gaps(&mut self, warnings: &mut Vec<String>) -> Result<[f32; 2]> {
        let is_known = |value: f32| value.is_finite() && value > NO_DATA;
        let known = self.values.iter().filter(|value| is_known(**value));
        let widen = |[low, high]: [f32; 2], value: &f32| [low.min(*value), high.max(*value)];
        let [low, high] = known.fold([f32::INFINITY, f32::NEG_INFINITY], widen);
        if low > high {
            refuse!("none of its pixels is a number");
        }
        let gaps = self.values.iter_mut().filter(|value| !is_known(**value));
        let count = gaps.fold(0, |count, value| {
            *value = low;
            count + 1
        });
        if count > 0 {
            warnings.push(format!(
                "pixels that have no value, such as NaN, are as low as the lowest: it has {count}"
            ));
        }
        Ok([low, high])
    }
}

fn name(format: ImageFormat) -> String {
    format!("{format:?}").to_uppercase()
}

/// The JPEG decoder would fill in what is missing, and the PNG decoder find it only at the end.
fn is_cut_off(bytes: &[u8], format: ImageFormat) -> bool {
    const SCAN: [u8; 2] = [0xff, 0xda];
    const END: [u8; 2] = [0xff, 0xd9];
    match format {
        ImageFormat::Png => !bytes.windows(4).rev().any(|word| word == b"IEND"),
        ImageFormat::Jpeg => {
            let mut markers = bytes.windows(2).rev();
            markers.find(|word| *word == SCAN || *word == END) != Some(&END)
        }
        _ => false,
    }
}
