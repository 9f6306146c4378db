//! Numbers that tell one version of a thing from every other.

use std::sync::atomic::{AtomicU64, Ordering};

/// A number greater than any that was given before.
pub(crate) fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
