//! The entities of a baseline, in columns. An entity's row, frame and instances travel together, so
//! that what they share is sent once, and it follows its parent, so that a reader can put it in its
//! place at once.

mod read;
#[cfg(test)]
mod tests;
mod write;

pub(super) use read::read;
pub use write::BaselineEntity;
pub(super) use write::Writer;

/// The kind of their section.
pub(super) const KIND: u8 = 13;

/// The bits of an entity's shape. What a clear bit stands for is left out of its column.
const ROTATED: u8 = 1;
const SCALED: u8 = 2;
const LONG_KEY: u8 = 4;
const IS_PART: u8 = 8;
/// The bits of an instance's shape.
const CASTS_SHADOWS: u8 = 1;
const HAS_EXTRAS: u8 = 2;

macro_rules! columns {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {
        /// In a section, each is its length and then its bytes. Like values lie side by side, and
        /// most numbers are steps from the last in their column, so that zstd makes little of them.
        #[derive(Default)]
        struct Columns<T> {
            $($(#[$doc])* $name: T),*
        }

        impl<T> Columns<T> {
            fn each(&mut self) -> impl Iterator<Item = &mut T> {
                [$(&mut self.$name),*].into_iter()
            }
        }
    };
}

columns! {
    /// A byte for each entity.
    shapes,
    classes,
    /// The parent's place among the baseline's rows, from 1; World is 0.
    parents,
    /// The first digit of each order key.
    orders,
    /// For a long key, how many more digits it has, and those.
    more_digits,
    frame_slots,
    frame_generations,
    name_lengths,
    instance_counts,
    /// A byte for each instance.
    instance_shapes,
    object_slots,
    object_generations,
    mesh_slots,
    mesh_generations,
    /// Overrides and block, as an instance's own section has them.
    extras,
    names,
    scales,
    rotations,
    positions,
    uuids,
}
