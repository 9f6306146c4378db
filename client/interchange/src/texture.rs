//! Textures: the file's own image bytes where they decode, and otherwise a placeholder.

mod channels;
pub mod ktx;

use std::io::Cursor;
use std::panic;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use image::{
    DynamicImage, GenericImageView, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits,
};
use jarvig_protocol::blob::{ImageEncoding, TextureData};
use jarvig_protocol::{AssetContent, AssetKind, AssetUuid, BlobHash, Sampler, limits};
use percent_encoding::percent_decode_str;

use crate::file::{Budget, Document, Int, SideFileKind, schema};
use crate::lookup;
use crate::output::{MatchHint, Output};
use crate::report::{At, ImportError, Result, Warnings, check_blob_size, refuse};

/// Above what run lengths and palettes can give for each byte of a TGA or BMP file.
const PIXELS_PER_BYTE: u64 = 256;

/// What a material uses a texture for: a name, and a texel that leaves a surface plain. Materials
/// with a texture tend to set its factor to 1, so white would make them glow or turn to metal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Role(&'static str, [u8; 4]);

impl Role {
    pub const BASE_COLOR: Self = Self("baseColor", [255; 4]);
    pub const METALLIC_ROUGHNESS: Self = Self("metallicRoughness", [255, 255, 0, 255]);
    pub const NORMAL: Self = Self("normal", [128, 128, 255, 255]);
    pub const OCCLUSION: Self = Self("occlusion", [255; 4]);
    pub const EMISSIVE: Self = Self("emissive", [0, 0, 0, 255]);
    pub const ANISOTROPY: Self = Self("anisotropy", [255, 128, 255, 255]);
    /// Any other texture of an extension, which multiplies a factor.
    pub const FACTOR: Self = Self("factor", [255; 4]);
}

/// Makes texture assets as materials ask for them.
#[derive(Default)]
pub(crate) struct Textures {
    images: HashMap<Int, Result<BlobHash>>,
    /// A placeholder has its role in the key, and a real texture serves any.
    assets: HashMap<(Int, Option<Role>), AssetUuid>,
    /// Blender gives each material its own copy of a texture that our export had them share.
    shared: HashMap<(String, BlobHash, Sampler), AssetUuid>,
}

impl Textures {
    pub fn asset(
        &mut self,
        document: &Document<'_>,
        index: Int,
        role: Role,
        output: &mut Output,
    ) -> Result<AssetUuid> {
        let known = |role| self.assets.get(&(index, role));
        if let Some(&uuid) = known(None).or(known(Some(role))) {
            return Ok(uuid);
        }
        let texture = document.json.textures.find("textures", index)?;
        let mut place = format!("textures/{index}");
        let sampler = read_sampler(&document.json, texture, &mut output.warnings).at(&place)?;
        let given = texture_name(&document.json, texture);
        let own_name = output.surface_name(given.as_deref(), AssetKind::Texture, index.0);
        let mut name = own_name.clone();

        let (blob, role) = match self.best_image(document, texture, role, output) {
            Ok(blob) => (blob, None),
            Err(error) if error.past_limit => return Err(error),
            Err(error) => {
                let cause = format!("a placeholder stands in for {error}");
                output.warnings.add(&place, cause);
                let Role(role_name, texel) = role;
                place = format!("{place}/{role_name}");
                name.push_str(" (placeholder)");
                let data = TextureData {
                    width: 1,
                    height: 1,
                    encoding: ImageEncoding::Rgba8,
                    bytes: &texel,
                };
                (output.add_blob(data.encode())?, Some(role))
            }
        };
        let hint = role.map(|_| MatchHint::Placeholder(own_name));
        let key = (name.clone(), blob, sampler);
        let uuid = match self.shared.get(&key) {
            Some(&uuid) => uuid,
            None => {
                output.add_asset(place, &name, AssetContent::Texture { blob, sampler }, hint)?
            }
        };
        let file = &document.json.asset;
        if role.is_none() && file.has_our_extras && !file.is_our_export() {
            self.shared.insert(key, uuid);
        }
        self.assets.insert((index, role), uuid);
        Ok(uuid)
    }

    /// Names the textures that no material has asked for.
    pub fn warn_of_unused(&self, json: &schema::Root, warnings: &mut Warnings) {
        let used: HashSet<_> = self.assets.keys().map(|(index, _)| index.0).collect();
        for index in (0..json.textures.len()).filter(|index| !used.contains(index)) {
            let cause = "textures that no imported material has are left out";
            warnings.add(format_args!("textures/{index}"), cause);
        }
    }

    /// The first of a texture's images that can be read, or why the first cannot.
    fn best_image(
        &mut self,
        document: &Document<'_>,
        texture: &schema::Texture,
        role: Role,
        output: &mut Output,
    ) -> Result<BlobHash> {
        let mut first_error = None;
        for index in texture.sources() {
            let image = self.images.entry(index).or_insert_with(|| {
                let image = document.json.images.find("images", index)?;
                let blob = read_image(document, image, role).and_then(|blob| output.add_blob(blob));
                blob.at(format_args!("images/{index}"))
            });
            match image.clone() {
                Err(error) if !error.past_limit => first_error = first_error.or(Some(error)),
                settled => return settled,
            }
        }
        Err(first_error.unwrap_or_else(|| ImportError::new("the image that it lacks")))
    }
}

fn texture_name(json: &schema::Root, texture: &schema::Texture) -> Option<String> {
    let image = texture.sources().find_map(|index| json.images.get(index.0));
    if let Some(name) = texture.name.get().or_else(|| image?.name.get()) {
        return Some(name.to_owned());
    }
    let uri = image?.uri.as_deref().filter(|uri| !uri.contains(':'))?;
    let path = percent_decode_str(uri).decode_utf8_lossy();
    let path = path.replace('\\', "/");
    Some(Path::new(&path).file_stem()?.to_string_lossy().into_owned())
}

fn read_sampler(
    json: &schema::Root,
    texture: &schema::Texture,
    warnings: &mut Warnings,
) -> Result<Sampler> {
    fn mode<T: Copy + Default>(
        table: &[(T, usize)],
        Int(code): Int,
        unknown: &mut Option<usize>,
    ) -> T {
        lookup::value(table, code).unwrap_or_else(|| {
            *unknown = unknown.or((code != 0).then_some(code));
            T::default()
        })
    }
    let Some(index) = texture.sampler else {
        return Ok(Sampler::default());
    };
    let (json, mut unknown) = (json.samplers.find("samplers", index)?, None);
    let sampler = Sampler {
        wrap_u: mode(&schema::WRAPS, json.wrap_s, &mut unknown),
        wrap_v: mode(&schema::WRAPS, json.wrap_t, &mut unknown),
        magnify: mode(&schema::FILTERS, json.mag_filter, &mut unknown),
        minify: mode(&schema::MIN_FILTERS, json.min_filter, &mut unknown),
    };
    if let Some(code) = unknown {
        let cause = format!("its filter or wrap mode {code} is unknown, so the default is used");
        warnings.add(format_args!("samplers/{index}"), cause);
    }
    Ok(sampler)
}

/// An image as an encoded blob.
fn read_image(document: &Document<'_>, image: &schema::Image, role: Role) -> Result<Vec<u8>> {
    match (&image.uri, image.buffer_view) {
        (_, Some(view)) => {
            let bytes = document.view(view)?;
            // Any number of images may name the same view.
            document.budget.unpack(bytes.len())?;
            encode_image_as(Some(role), document.budget, bytes)
        }
        (Some(uri), None) => {
            let encode = |bytes: Vec<u8>| encode_image_as(Some(role), document.budget, &bytes);
            (document.resolver).fetch(uri, SideFileKind::Image, limits::BLOB_BYTES + 1, encode)
        }
        (None, None) => refuse!("it has neither a uri nor a bufferView"),
    }
}

/// The blob of an image file.
pub(crate) fn encode_image(budget: &Budget, bytes: &[u8]) -> Result<Vec<u8>> {
    encode_image_as(None, budget, bytes)
}

/// Likewise, for a role that says what the channels of a KTX2 image mean.
pub(crate) fn encode_image_as(
    role: Option<Role>,
    budget: &Budget,
    bytes: &[u8],
) -> Result<Vec<u8>> {
    if ktx::is_ktx2(bytes) {
        check_blob_size(bytes.len())?;
        let blob = encode_pixels(&ktx::decode(bytes, role, budget)?)?;
        budget.unpack(blob.len())?;
        return Ok(blob);
    }
    // The bytes decide, since exporters get the declared type wrong.
    let (format, encoding) = match image::guess_format(bytes) {
        Ok(format @ ImageFormat::Png) => (format, ImageEncoding::Png),
        Ok(format @ ImageFormat::Jpeg) => (format, ImageEncoding::Jpeg),
        Ok(format @ ImageFormat::WebP) => (format, ImageEncoding::WebP),
        _ => refuse!("it is not a PNG, JPEG, WebP or KTX2 image"),
    };
    check_blob_size(bytes.len())?;
    // All of it, so that a damaged one is found here and not by everyone who draws it.
    let (width, height) = decode(budget, bytes, format)?.dimensions();
    let data = TextureData {
        width,
        height,
        encoding,
        bytes,
    };
    Ok(data.encode())
}

/// The blob of these pixels, as a PNG.
pub(crate) fn encode_pixels(pixels: &DynamicImage) -> Result<Vec<u8>> {
    let png = png(pixels)?;
    let data = TextureData {
        width: pixels.width(),
        height: pixels.height(),
        encoding: ImageEncoding::Png,
        bytes: &png,
    };
    Ok(data.encode())
}

/// The PNG file of these pixels.
pub(crate) fn png(pixels: &DynamicImage) -> Result<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    (pixels.write_to(&mut bytes, ImageFormat::Png)).map_err(ImportError::new)?;
    Ok(bytes.into_inner())
}

/// The pixels of an image that is within the limits of a texture.
pub(crate) fn decode(budget: &Budget, bytes: &[u8], format: ImageFormat) -> Result<DynamicImage> {
    let read = || DynamicImage::from_decoder(decoder(budget, bytes, format)?).map_err(damaged);
    panic::catch_unwind(panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| refuse!("it does not decode"))
}

fn decoder<'a>(
    budget: &Budget,
    bytes: &'a [u8],
    format: ImageFormat,
) -> Result<impl ImageDecoder + 'a> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    // These bound the decoder's own memory. The pixels are bounded below.
    reader.limits(Limits::default());
    let decoder = reader.into_decoder().map_err(damaged)?;
    let ((width, height), limit) = (decoder.dimensions(), limits::TEXTURE_SIDE);
    if matches!(format, ImageFormat::Bmp | ImageFormat::Tga)
        && u64::from(width) * u64::from(height) > bytes.len() as u64 * PIXELS_PER_BYTE
    {
        refuse!("it does not hold the {width}×{height} pixels that its header says");
    }
    if width.max(height) > limit {
        refuse!(limit: "it is {width}×{height} pixels, and the limit for a side is {limit}");
    }
    if width.min(height) == 0 {
        refuse!("it has no pixels");
    }
    budget.decode(width, height)?;
    Ok(decoder)
}

fn damaged(error: ImageError) -> ImportError {
    ImportError::new(format_args!("it does not decode: {error}"))
}
