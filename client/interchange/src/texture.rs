//! Textures: the file's own image bytes where they decode, and otherwise a placeholder.

use std::io::Cursor;
use std::panic;
use std::path::Path;

use foldhash::HashMap;
use image::{ImageDecoder, ImageFormat, ImageReader, Limits};
use jarvig_protocol::blob::{ImageEncoding, TextureData};
use jarvig_protocol::{AssetContent, AssetKind, AssetUuid, BlobHash, Sampler, limits};
use percent_encoding::percent_decode_str;

use crate::file::{Budget, Document, Int, SideFileKind, schema};
use crate::lookup;
use crate::output::{MatchHint, Output};
use crate::report::{At, ImportError, Result, check_blob_size, refuse};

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
}

/// Makes texture assets as materials ask for them.
#[derive(Default)]
pub(crate) struct Textures {
    images: HashMap<Int, Result<BlobHash>>,
    /// A placeholder has its role in the key, and a real texture serves any.
    assets: HashMap<(Int, Option<Role>), AssetUuid>,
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
        let sampler = read_sampler(&document.json, texture).at(&place)?;
        let given = texture_name(&document.json, texture);
        let own_name = output.surface_name(given.as_deref(), AssetKind::Texture, index.0);
        let mut name = own_name.clone();

        let (blob, role) = match self.best_image(document, texture, output) {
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
        let uuid = output.add_asset(place, &name, AssetContent::Texture { blob, sampler }, hint)?;
        self.assets.insert((index, role), uuid);
        Ok(uuid)
    }

    /// The first of a texture's images that can be read, or why the first cannot.
    fn best_image(
        &mut self,
        document: &Document<'_>,
        texture: &schema::Texture,
        output: &mut Output,
    ) -> Result<BlobHash> {
        let mut first_error = None;
        for index in sources(texture) {
            let image = self.images.entry(index).or_insert_with(|| {
                let image = document.json.images.find("images", index)?;
                let blob = read_image(document, image).and_then(|blob| output.add_blob(blob));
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

/// A texture's images, best first. The last two are tried only to say why they cannot be used.
fn sources(texture: &schema::Texture) -> impl Iterator<Item = Int> {
    let of = |extension: &Option<schema::TextureSource>| extension.as_ref()?.source;
    let schema::TextureExtensions { webp, avif, ktx2 } = &texture.extensions;
    let ranked = [of(webp), texture.source, of(ktx2), of(avif)];
    ranked.into_iter().flatten()
}

fn texture_name(json: &schema::Root, texture: &schema::Texture) -> Option<String> {
    let image = sources(texture).find_map(|index| json.images.get(index.0));
    if let Some(name) = texture.name.get().or_else(|| image?.name.get()) {
        return Some(name.to_owned());
    }
    let uri = image?.uri.as_deref().filter(|uri| !uri.contains(':'))?;
    let path = percent_decode_str(uri).decode_utf8_lossy();
    let path = path.replace('\\', "/");
    Some(Path::new(&path).file_stem()?.to_string_lossy().into_owned())
}

fn read_sampler(json: &schema::Root, texture: &schema::Texture) -> Result<Sampler> {
    let Some(index) = texture.sampler else {
        return Ok(Sampler::default());
    };
    let sampler = json.samplers.find("samplers", index)?;
    Ok(Sampler {
        wrap_u: lookup::value(&schema::WRAPS, sampler.wrap_s.0).unwrap_or_default(),
        wrap_v: lookup::value(&schema::WRAPS, sampler.wrap_t.0).unwrap_or_default(),
        magnify: lookup::value(&schema::FILTERS, sampler.mag_filter.0).unwrap_or_default(),
        minify: lookup::value(&schema::MIN_FILTERS, sampler.min_filter.0).unwrap_or_default(),
    })
}

/// An image as an encoded blob.
fn read_image(document: &Document<'_>, image: &schema::Image) -> Result<Vec<u8>> {
    match (&image.uri, image.buffer_view) {
        (_, Some(view)) => {
            let bytes = document.view(view)?;
            // Any number of images may name the same view.
            document.budget.unpack(bytes.len())?;
            encode_image(document.budget, bytes)
        }
        (Some(uri), None) => {
            let encode = |bytes: Vec<u8>| encode_image(document.budget, &bytes);
            (document.resolver).fetch(uri, SideFileKind::Image, limits::BLOB_BYTES + 1, encode)
        }
        (None, None) => refuse!("it has neither a uri nor a bufferView"),
    }
}

/// The blob of an image file.
pub(crate) fn encode_image(budget: &Budget, bytes: &[u8]) -> Result<Vec<u8>> {
    // The bytes decide, since exporters get the declared type wrong.
    let (format, encoding) = match image::guess_format(bytes) {
        Ok(format @ ImageFormat::Png) => (format, ImageEncoding::Png),
        Ok(format @ ImageFormat::Jpeg) => (format, ImageEncoding::Jpeg),
        Ok(format @ ImageFormat::WebP) => (format, ImageEncoding::WebP),
        _ if bytes.starts_with(b"\xabKTX 20") => refuse!("KTX2 images are not supported"),
        _ => refuse!("it is not a PNG, JPEG or WebP image"),
    };
    check_blob_size(bytes.len())?;
    let decode = panic::AssertUnwindSafe(|| decoded_size(budget, bytes, format));
    let Ok(size) = panic::catch_unwind(decode) else {
        refuse!("it does not decode");
    };
    let (width, height) = size?;
    let data = TextureData {
        width,
        height,
        encoding,
        bytes,
    };
    Ok(data.encode())
}

/// Decodes all of an image, so that a damaged one is found here and not by everyone who draws it.
fn decoded_size(budget: &Budget, bytes: &[u8], format: ImageFormat) -> Result<(u32, u32)> {
    let damaged = |error| ImportError::new(format_args!("it does not decode: {error}"));
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    // These bound the decoder's own memory. The pixels are bounded below.
    reader.limits(Limits::default());
    let decoder = reader.into_decoder().map_err(damaged)?;
    let ((width, height), limit) = (decoder.dimensions(), limits::TEXTURE_SIDE);
    if width.max(height) > limit {
        refuse!(limit: "it is {width}×{height} pixels, and the limit for a side is {limit}");
    }
    if width.min(height) == 0 {
        refuse!("it has no pixels");
    }
    budget.decode(width, height)?;
    let mut pixels = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut pixels).map_err(damaged)?;
    Ok((width, height))
}
