//! The images of FBX and OBJ materials. Those that glTF has no form for are converted to PNG.

use std::path::Path;

use image::imageops::{self, FilterType};
use image::{DynamicImage, GrayImage, ImageFormat, RgbaImage};
use jarvig_protocol::{BlobHash, limits};
use serde_json::{Value, json};

use super::Builder;
use crate::file::SideFileKind;
use crate::find::has_extension;
use crate::images::packed;
use crate::report::{At, Result, quoted, refuse};
use crate::texture::{self, png};

/// An image that a model names or holds.
#[derive(Clone)]
pub struct Image<'a> {
    /// With `/` between its parts.
    path: String,
    /// Empty unless it is embedded.
    content: &'a [u8],
}

impl<'a> Image<'a> {
    pub fn new(path: &str, content: &'a [u8]) -> Self {
        let path = path.replace('\\', "/");
        Self { path, content }
    }

    fn name(&self) -> String {
        let stem = Path::new(&self.path).file_stem().unwrap_or_default();
        stem.to_string_lossy().into_owned()
    }

    /// The format, if it is one that a texture cannot be stored in. TGA has no magic.
    fn foreign_format(&self) -> Option<ImageFormat> {
        let is_named = |extension| has_extension(self.path.as_ref(), &[extension]);
        match self.content.starts_with(b"BM") || is_named("bmp") {
            true => Some(ImageFormat::Bmp),
            false => is_named("tga").then_some(ImageFormat::Tga),
        }
    }
}

impl PartialEq for Image<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
            && (std::ptr::eq(self.content, other.content) || self.content == other.content)
    }
}

/// An image's path, and the hash of what is embedded.
type Identity = (String, BlobHash);

/// How an image of the document is made.
#[derive(Clone, Copy)]
pub enum Recipe<'a> {
    Plain(&'a Image<'a>),
    /// A colour, or white, and what gives its alpha.
    WithOpacity(Option<&'a Image<'a>>, &'a Image<'a>),
    /// Roughness in green, and metallic in blue.
    Packed {
        rough: Option<&'a Image<'a>>,
        is_gloss: bool,
        metallic: Option<&'a Image<'a>>,
    },
}

#[derive(PartialEq, Eq, Hash)]
pub enum Key {
    Plain(Identity),
    WithOpacity(Option<Identity>, Identity),
    Packed([Option<Identity>; 2], bool),
    /// Not an image of the document: only whether it holds heights.
    Bump(Identity),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Alpha {
    #[default]
    Opaque,
    Cutout,
    Blended,
}

#[derive(Clone, Copy, Default)]
pub struct Made {
    pub index: usize,
    pub alpha: Alpha,
    /// Whether the roughness, and the metallic, of a packed image could not be read.
    pub lacks: [bool; 2],
    is_height: bool,
}

impl Builder<'_> {
    /// An image that cannot be read is in the document too, where it gives a placeholder.
    pub(super) fn image(&mut self, recipe: Recipe<'_>, place: &str) -> Result<Made> {
        let key = match recipe {
            Recipe::Plain(image) => Key::Plain(self.identity(image)),
            Recipe::WithOpacity(color, alpha) => {
                Key::WithOpacity(color.map(|it| self.identity(it)), self.identity(alpha))
            }
            Recipe::Packed {
                rough,
                is_gloss,
                metallic,
            } => Key::Packed(
                [rough, metallic].map(|it| it.map(|it| self.identity(it))),
                is_gloss,
            ),
        };
        if let Some(&made) = self.images.get(&key) {
            return Ok(made);
        }
        let made = match recipe {
            Recipe::Plain(image) => self.plain(image)?,
            Recipe::WithOpacity(color, alpha) => self.with_opacity(color, alpha, place)?,
            Recipe::Packed {
                rough,
                is_gloss,
                metallic,
            } => self.pack(rough, is_gloss, metallic, place)?,
        };
        self.images.insert(key, made);
        Ok(made)
    }

    /// Whether it is all grey, which no normal map is.
    pub(super) fn is_height(&mut self, image: &Image<'_>) -> Result<bool> {
        let key = Key::Bump(self.identity(image));
        if let Some(known) = self.images.get(&key) {
            return Ok(known.is_height);
        }
        let is_height = within_limits(self.decode(image))?.is_ok_and(|pixels| {
            let pixels = pixels.into_rgb8();
            // JPEG tints greys a little.
            (pixels.pixels()).all(|it| it[2].abs_diff(it[0]) < 16 && it[2].abs_diff(it[1]) < 16)
        });
        self.images.insert(
            key,
            Made {
                is_height,
                ..Made::default()
            },
        );
        Ok(is_height)
    }

    fn identity(&mut self, image: &Image<'_>) -> Identity {
        let hash = self.hashes.entry(image.content);
        (
            image.path.clone(),
            *hash.or_insert_with(|| BlobHash::of(image.content)),
        )
    }

    fn plain(&mut self, image: &Image<'_>) -> Result<Made> {
        if image.foreign_format().is_some() {
            let png = self.decode(image).and_then(|pixels| png(&pixels));
            self.add_bytes(image.name(), png)
        } else if image.content.is_empty() && !image.path.to_ascii_lowercase().starts_with("data:")
        {
            Ok(self.add(json!({"name": image.name(), "uri": image.path})))
        } else {
            self.add_bytes(image.name(), Ok(image.content.to_vec()))
        }
    }

    fn with_opacity(
        &mut self,
        color: Option<&Image<'_>>,
        opacity: &Image<'_>,
        place: &str,
    ) -> Result<Made> {
        let pixels = match within_limits(self.decode(opacity))? {
            Ok(pixels) => pixels,
            Err(error) => {
                let Some(color) = color else {
                    return self.add_bytes(opacity.name(), Err(error));
                };
                if color != opacity {
                    self.warn(place, format!("its opacity map is left out: {error}"));
                }
                return self.image(Recipe::Plain(color), place);
            }
        };
        let pixels = pixels.into_luma_alpha8();
        let has_alpha = pixels.pixels().any(|it| it[1] < u8::MAX);
        let channel = usize::from(has_alpha || color == Some(opacity));
        let (width, height) = pixels.dimensions();
        let mask = GrayImage::from_fn(width, height, |x, y| [pixels[(x, y)][channel]].into());
        let made = match color {
            Some(color) if color == opacity => self.image(Recipe::Plain(color), place)?,
            _ => {
                let pixels = within_limits(color.map(|it| self.decode(it)).transpose())?;
                let pixels = pixels.unwrap_or_else(|error| {
                    self.warn(place, format!("its colour map is left out: {error}"));
                    None
                });
                let white = || RgbaImage::from_pixel(width, height, [u8::MAX; 4].into());
                let mut pixels = pixels.map_or_else(white, DynamicImage::into_rgba8);
                let mask = resized(mask.clone(), pixels.dimensions());
                (pixels.pixels_mut().zip(&*mask)).for_each(|(pixel, &alpha)| pixel[3] = alpha);
                self.add_bytes(color.unwrap_or(opacity).name(), png(&pixels.into()))?
            }
        };
        Ok(Made {
            alpha: alpha_of(&mask),
            ..made
        })
    }

    /// Packs those of the two maps that can be read.
    fn pack(
        &mut self,
        rough: Option<&Image<'_>>,
        is_gloss: bool,
        metallic: Option<&Image<'_>>,
        place: &str,
    ) -> Result<Made> {
        let name = rough.or(metallic).map(Image::name).unwrap_or_default();
        let name = format!("{name}_rough_metal");
        let decode = |image: Option<_>| within_limits(image.map(|it| self.decode(it)).transpose());
        let maps = [decode(rough)?, decode(metallic)?];
        if let [Err(error), Err(_) | Ok(None)] | [Ok(None), Err(error)] = &maps {
            return self.add_bytes(name, Err(error.clone()));
        }
        for (map, noun) in maps.iter().zip(["roughness", "metallic"]) {
            if let Err(error) = map {
                self.warn(place, format!("its {noun} map is left out: {error}"));
            }
        }
        let lacks = maps.each_ref().map(Result::is_err);
        let [mut rough, metallic] = maps.map(Result::unwrap_or_default);
        if let Some(gloss) = rough.as_mut().filter(|_| is_gloss) {
            gloss.invert();
        }
        let made = self.add_bytes(name, png(&packed(rough, metallic)))?;
        Ok(Made { lacks, ..made })
    }

    fn add(&mut self, json: Value) -> Made {
        Made {
            index: self.push("images", json),
            ..Made::default()
        }
    }

    fn add_bytes(&mut self, name: String, bytes: Result<Vec<u8>>) -> Result<Made> {
        let bytes = within_limits(bytes)?;
        if let Ok(bytes) = &bytes {
            self.budget.unpack(bytes.len())?;
        }
        let view = self.view(bytes, 0);
        Ok(self.add(json!({"name": name, "bufferView": view})))
    }

    fn decode(&self, image: &Image<'_>) -> Result<DynamicImage> {
        let decode = |bytes: &[u8]| self.decode_bytes(bytes, image.foreign_format());
        if !image.content.is_empty() {
            return decode(image.content).at(quoted(&image.path));
        }
        let most = limits::BLOB_BYTES + 1;
        let kind = (image.foreign_format()).map_or(SideFileKind::Image, |_| SideFileKind::Bitmap);
        (self.resolver).fetch(&image.path, kind, most, |bytes| decode(&bytes))
    }

    fn decode_bytes(&self, bytes: &[u8], named: Option<ImageFormat>) -> Result<DynamicImage> {
        use ImageFormat::{Bmp, Jpeg, Png, WebP};
        let guessed = image::guess_format(bytes).ok();
        let Some(format) = guessed
            .filter(|it| matches!(it, Jpeg | Png | WebP) || *it == Bmp && named.is_some())
            .or(named)
        else {
            refuse!("it is not a PNG, JPEG, WebP, TGA or BMP image");
        };
        texture::decode(self.budget, bytes, format)
    }
}

/// Takes out an error that refuses the model. Any other only costs it a texture.
fn within_limits<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if error.past_limit => Err(error),
        other => Ok(other),
    }
}

fn resized(pixels: GrayImage, (width, height): (u32, u32)) -> GrayImage {
    match pixels.dimensions() == (width, height) {
        true => pixels,
        false => imageops::resize(&pixels, width, height, FilterType::Triangle),
    }
}

/// A cutout has holes, and values between only along their edges.
fn alpha_of(mask: &GrayImage) -> Alpha {
    let count = |range: std::ops::Range<u8>| mask.iter().filter(|it| range.contains(it)).count();
    match (count(0..16), count(16..240)) {
        (0, 0) => Alpha::Opaque,
        (holes, between) if between <= holes.min(mask.len() / 5) => Alpha::Cutout,
        _ => Alpha::Blended,
    }
}
