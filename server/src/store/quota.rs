//! How much of the disk one world may take, so that it cannot take it from the others.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jarvig_protocol::{ErrorKind, Refusal};

use super::files;
use crate::metrics::METRICS;
use crate::system::lock;

/// A world leaves a quarter of its own size free, up to this. So on a disk that is smaller than the
/// quota the largest world stops first, and the others go on.
const RESERVE_BYTES: u64 = 4 << 30;
/// The disk is looked at again after this many bytes, or this long.
const UNMEASURED_BYTES: u64 = 256 << 10;
const UNMEASURED_TIME: Duration = Duration::from_secs(1);

pub struct Quota(Mutex<Usage>);

#[derive(Default)]
struct Usage {
    limit: u64,
    /// The world's folder, unless it is in shared hosting.
    folder: Option<PathBuf>,
    /// With the snapshot and the index, in a folder.
    journal: u64,
    blobs: u64,
    /// For uploads that are under way.
    reserved: u64,
    free: u64,
    measured: Option<Instant>,
    unmeasured: u64,
    is_refusing: bool,
}

/// Room for one upload, which is given back when this is dropped.
pub struct Reservation(Arc<Quota>, u64);

impl Quota {
    /// It has no limit until it is [given one](Self::set_limit).
    pub(super) fn new(folder: Option<PathBuf>, journal: u64, blobs: u64) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Usage {
            limit: u64::MAX,
            folder,
            journal,
            blobs,
            free: u64::MAX,
            ..Usage::default()
        })))
    }

    pub(super) fn set_limit(&self, bytes: u64) {
        lock(&self.0).limit = bytes;
    }

    pub(super) fn check(&self, bytes: u64) -> Result<(), Refusal> {
        lock(&self.0).check(bytes)
    }

    pub(super) fn add_to_journal(&self, bytes: u64) {
        let mut usage = lock(&self.0);
        usage.journal += bytes;
        usage.unmeasured += bytes;
    }

    pub(super) fn reserve(self: &Arc<Self>, bytes: u64) -> Result<Reservation, Refusal> {
        let mut usage = lock(&self.0);
        usage.check(bytes)?;
        usage.reserved += bytes;
        Ok(Reservation(self.clone(), bytes))
    }
}

impl Reservation {
    /// The upload has become a blob.
    pub(super) fn keep(self) {
        let mut usage = lock(&self.0.0);
        usage.blobs += self.1;
        usage.unmeasured += self.1;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        lock(&self.0.0).reserved -= self.1;
    }
}

impl Usage {
    fn check(&mut self, bytes: u64) -> Result<(), Refusal> {
        let is_stale = self
            .measured
            .is_none_or(|time| time.elapsed() > UNMEASURED_TIME);
        if is_stale || self.unmeasured + bytes > UNMEASURED_BYTES || self.refusal(bytes).is_some() {
            self.measure();
        }
        let refusal = self.refusal(bytes);
        let was_refusing = std::mem::replace(&mut self.is_refusing, refusal.is_some());
        let Some(refusal) = refusal else {
            return Ok(());
        };
        METRICS.quota_refusals.inc();
        if !was_refusing {
            tracing::error!("edits are refused: {}", refusal.message);
        }
        Err(refusal)
    }

    fn refusal(&self, bytes: u64) -> Option<Refusal> {
        let size = self.journal + self.blobs + self.reserved + bytes;
        let free = self
            .free
            .saturating_sub(self.unmeasured + self.reserved + bytes);
        if size > self.limit {
            let limit = self.limit >> 20;
            let message = format!(
                "the world is at its quota of {limit} MiB, which the server's --world-quota sets"
            );
            Some(ErrorKind::LimitExceeded.because(message))
        } else if free < RESERVE_BYTES.min(size / 4) {
            Some(ErrorKind::Storage.because("the server's disk is too full for this world to grow"))
        } else {
            None
        }
    }

    fn measure(&mut self) {
        (self.measured, self.unmeasured) = (Some(Instant::now()), 0);
        if let Some(folder) = &self.folder {
            let entries = files::entries(folder).filter_map(|entry| entry.metadata().ok());
            let files = entries.filter(fs::Metadata::is_file);
            self.journal = files.map(|file| file.len()).sum();
            // A disk that cannot say is left to refuse by itself.
            self.free = fs4::available_space(folder).unwrap_or(u64::MAX);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_a_small_disk_the_large_world_stops_while_a_small_one_goes_on() {
        let on_a_disk_with = |free, size| {
            let quota = Quota::new(None, size, 0);
            lock(&quota.0).free = free;
            quota.check(100).map_err(|it| it.kind)
        };
        assert_eq!(on_a_disk_with(21 << 20, 80 << 20), Ok(()));
        assert_eq!(on_a_disk_with(19 << 20, 80 << 20), Err(ErrorKind::Storage));
        assert_eq!(on_a_disk_with(19 << 20, 1 << 20), Ok(()));
        assert_eq!(on_a_disk_with(5 << 30, 90 << 30), Ok(()));
    }

    #[test]
    fn uploads_count_while_they_last_and_once_they_are_kept() {
        let quota = Quota::new(None, 100, 100);
        quota.set_limit(1000);
        let upload = quota.reserve(800).unwrap();
        assert_eq!(quota.check(1).unwrap_err().kind, ErrorKind::LimitExceeded);
        drop(upload);
        quota.reserve(700).unwrap().keep();
        assert!(quota.check(100).is_ok() && quota.check(101).is_err());
    }
}
