//! The high bits of an instance's `group_and_flags`. A pass draws the instances that have all the
//! flags that its eye requires.

/// It blocks light.
pub(crate) const CASTS_SHADOWS: u32 = 1 << 31;
pub(crate) const MIRRORED: u32 = 1 << 30;
pub(crate) const BLOCK: u32 = 1 << 29;
/// Views show it: it is not hidden.
pub(crate) const VISIBLE: u32 = 1 << 28;
/// Probes capture it: it is in the world, and is no editor's preview.
pub(crate) const AUTHORED: u32 = 1 << 27;
