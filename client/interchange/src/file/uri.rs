//! What a model's URIs may reach: their own data, and regular files by relative path.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use percent_encoding::percent_decode_str;

use super::Budget;
use crate::report::{At, ImportError, Result, quoted, refuse};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// The bytes that `uri` stands for. Of a file, no more than `most` are read.
pub fn fetch(folder: &Path, uri: &str, most: usize, budget: &Budget) -> Result<Vec<u8>> {
    match uri.split_once(':') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("data") => decode_data(rest),
        _ => locate(folder, uri)
            .and_then(|path| read_regular(&path, most, budget))
            .at(quoted(uri)),
    }
}

/// The first `most` bytes of a file. A device or a pipe is never opened, as that alone can block.
pub fn read_regular(path: &Path, most: usize, budget: &Budget) -> Result<Vec<u8>> {
    let unreadable = |error| ImportError::new(format_args!("it cannot be read: {error}"));
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        refuse!("it is not a regular file");
    }
    // Stopping at the stated length also keeps out the kernel's endless files, which state none.
    let length = metadata.len().min(most as u64);
    budget.read(fs::canonicalize(path).map_err(unreadable)?, length)?;
    let mut bytes = Vec::with_capacity(length as usize);
    File::open(path)
        .and_then(|file| file.take(length).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    Ok(bytes)
}

fn decode_data(uri: &str) -> Result<Vec<u8>> {
    let Some((media_type, data)) = uri.split_once(',') else {
        refuse!("its data URI has no comma");
    };
    let mut bytes: Vec<u8> = percent_decode_str(data).collect();
    if !media_type.to_ascii_lowercase().ends_with(";base64") {
        return Ok(bytes);
    }
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    match BASE64.decode(bytes) {
        Ok(bytes) => Ok(bytes),
        Err(error) => refuse!("its data URI is not valid base64: {error}"),
    }
}

fn locate(folder: &Path, uri: &str) -> Result<PathBuf> {
    let decoded = folder.join(relative(&percent_decode_str(uri).decode_utf8_lossy())?);
    // Some exporters do not escape the names that they write, and a name may hold a `%`.
    let literal = folder.join(relative(uri)?);
    Ok(if !decoded.exists() && literal.exists() {
        literal
    } else {
        decoded
    })
}

fn relative(path: &str) -> Result<String> {
    let path = path.replace('\\', "/");
    // A colon in the first segment marks a scheme or a drive.
    let first = path.split('/').next().unwrap_or_default();
    if first.is_empty() || first.contains(':') {
        refuse!("only relative paths and data URIs are followed");
    }
    Ok(path)
}
