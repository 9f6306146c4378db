//! Ceilings on the work that one model can cause.
//!
//! glTF lets a few bytes ask for a great deal: an accessor needs no data, and any number of
//! meshes may use the same one. So work is charged to a budget before it is done.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use foldhash::HashSet;

use crate::report::{ImportError, Result, check_blob_size};

const READ_BYTES: u64 = 4 << 30;
const UNPACKED_BYTES: u64 = 4 << 30;
/// What even the smallest file may unpack to.
const FREE_UNPACKED_BYTES: u64 = 128 << 20;
/// Well above what a quantized mesh grows by when it gets flat normals and tangents.
const UNPACKED_PER_BYTE_READ: u64 = 64;
/// The same for Draco and meshopt, which pack a triangle into a byte or two.
const UNPACKED_PER_COMPRESSED_BYTE: u64 = 512;
/// Sixteen textures of the largest size.
const PIXELS: u64 = 1 << 32;

#[derive(Default)]
pub struct Budget {
    files: RefCell<HashSet<PathBuf>>,
    read: Cell<u64>,
    unpacked: Cell<u64>,
    pixels: Cell<u64>,
    is_compressed: Cell<bool>,
}

impl Budget {
    /// Charges for bytes about to be read from the file with this canonical path. Reading a file
    /// again counts as unpacking, since that makes the model no larger.
    pub fn read(&self, file: PathBuf, bytes: u64) -> Result<()> {
        if !self.files.borrow_mut().insert(file) {
            return self.unpack(bytes as usize);
        }
        spend(&self.read, bytes, READ_BYTES, || {
            let limit = READ_BYTES >> 30;
            format!("the model's files are larger than the limit of {limit} GiB")
        })
    }

    /// Charges for bytes about to be made from those that were read.
    pub fn unpack(&self, bytes: usize) -> Result<()> {
        let limit = self.unpack_limit();
        spend(&self.unpacked, bytes as u64, limit, || {
            let limit = limit >> 20;
            format!("the data unpacks past the limit of {limit} MiB for a model of this size")
        })
    }

    /// Charges for an array about to be allocated, which must also fit in one asset.
    pub fn reserve(&self, count: usize, size: usize) -> Result<()> {
        let bytes = count.saturating_mul(size);
        check_blob_size(bytes)?;
        self.unpack(bytes)
    }

    /// How much more may be unpacked.
    pub fn unpackable(&self) -> u64 {
        self.unpack_limit().saturating_sub(self.unpacked.get())
    }

    /// Allows for geometry that is compressed.
    pub fn expect_compression(&self) {
        self.is_compressed.set(true);
    }

    fn unpack_limit(&self) -> u64 {
        let per_byte = match self.is_compressed.get() {
            true => UNPACKED_PER_COMPRESSED_BYTE,
            false => UNPACKED_PER_BYTE_READ,
        };
        let earned = self.read.get().saturating_mul(per_byte);
        UNPACKED_BYTES.min(FREE_UNPACKED_BYTES.saturating_add(earned))
    }

    /// Charges for an image about to be decoded.
    pub fn decode(&self, width: u32, height: u32) -> Result<()> {
        let pixels = u64::from(width) * u64::from(height);
        spend(&self.pixels, pixels, PIXELS, || {
            format!("the model's images have more than the limit of {PIXELS} pixels")
        })
    }
}

fn spend(spent: &Cell<u64>, cost: u64, limit: u64, cause: impl Fn() -> String) -> Result<()> {
    let total = spent.get().saturating_add(cost);
    if total > limit {
        return Err(ImportError::limit(cause()));
    }
    spent.set(total);
    Ok(())
}
