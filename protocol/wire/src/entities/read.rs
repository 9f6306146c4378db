//! Columns into rows and a scene. No count is trusted: each value is read before it is kept.

use std::num::NonZeroU32;

use jarvig_codec::decode_next;
use jarvig_scene::EntityOutlineInfo;
use jarvig_scene::snapshot::{
    BaselineScene, FrameRecord, InstanceRecord, PREFETCH_BATCH, SnapshotError,
};
use jarvig_schema::components::Transform;
use jarvig_schema::{Class, EntityUuid, OrderKey, SlotId, limits};
use smallvec::SmallVec;

use super::{CASTS_SHADOWS, Columns, HAS_EXTRAS, IS_PART, LONG_KEY, ROTATED, SCALED};
use crate::WireError;

/// The reason is static, so that a result is small.
struct ColumnError(&'static str);

type Result<T> = std::result::Result<T, ColumnError>;

const EARLY: ColumnError = ColumnError("a column ends early");
const OUT_OF_RANGE: ColumnError = ColumnError("a number is out of range");
/// An entity can have a mesh and a block.
const INSTANCES: u64 = 8;

impl From<SnapshotError> for ColumnError {
    fn from(error: SnapshotError) -> Self {
        Self(error.0)
    }
}

#[derive(Clone, Default)]
struct Column<'a> {
    rest: &'a [u8],
    last: u64,
}

impl<'a> Column<'a> {
    #[inline]
    fn bytes(&mut self, length: u64) -> Result<&'a [u8]> {
        let length = usize::try_from(length).map_err(|_| EARLY)?;
        self.rest.split_off(..length).ok_or(EARLY)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or(EARLY)?;
        self.rest = rest;
        Ok(*bytes)
    }

    /// A length, and that many bytes. Were it inlined once for each column, LLVM 22 would spend more
    /// than a quarter of an hour on the chain of bounds checks.
    #[inline(never)]
    fn column(&mut self) -> Result<&'a [u8]> {
        let length = u32::from_le_bytes(self.array()?);
        self.bytes(length.into())
    }

    #[inline]
    fn number(&mut self) -> Result<u64> {
        leb128::read::unsigned(&mut self.rest).map_err(|error| match error {
            leb128::read::Error::IoError(_) => EARLY,
            leb128::read::Error::Overflow => OUT_OF_RANGE,
        })
    }

    #[inline]
    fn delta(&mut self) -> Result<u64> {
        let delta = self.number()?;
        self.last = (self.last).wrapping_add((delta >> 1) ^ (delta & 1).wrapping_neg());
        Ok(self.last)
    }

    /// The next values that are not adjacent to the one before, to prefetch. Errors are reported by
    /// the real read.
    fn jumps(&self) -> SmallVec<[u64; PREFETCH_BATCH]> {
        let mut ahead = self.clone();
        let deltas = (0..PREFETCH_BATCH).map_while(|_| Some((ahead.last, ahead.delta().ok()?)));
        let jumps = deltas.filter(|(last, next)| last.abs_diff(*next) > 1);
        jumps.map(|(_, next)| next).collect()
    }

    #[inline]
    fn floats<const N: usize>(&mut self) -> Result<[f64; N]> {
        let (numbers, _) = self.bytes(N as u64 * 8)?.as_chunks();
        Ok(std::array::from_fn(|i| f64::from_le_bytes(numbers[i])))
    }
}

#[inline]
fn id<T: SlotId>(slots: &mut Column<'_>, generations: &mut Column<'_>) -> Result<T> {
    let slot = u32::try_from(slots.delta()?).ok();
    let generation = u32::try_from(generations.number()?).ok();
    let id = slot.zip(generation.and_then(NonZeroU32::new));
    id.map(|(slot, generation)| T::new(slot, generation))
        .ok_or(OUT_OF_RANGE)
}

/// Adds the entities of a section to those that came before.
pub fn read(
    section: &[u8],
    rows: &mut Vec<EntityOutlineInfo>,
    scene: &mut BaselineScene,
) -> std::result::Result<(), WireError> {
    read_all(section, rows, scene)
        .map_err(|ColumnError(cause)| WireError::Garbled(format!("among its entities, {cause}")))
}

fn read_all(
    rest: &[u8],
    rows: &mut Vec<EntityOutlineInfo>,
    scene: &mut BaselineScene,
) -> Result<()> {
    let (mut section, mut columns) = (Column { rest, last: 0 }, Columns::<Column>::default());
    for column in columns.each() {
        column.rest = section.column()?;
    }
    let shapes = std::mem::take(&mut columns.shapes.rest);
    if rows.len() + shapes.len() > limits::ENTITIES {
        return Err(ColumnError("there are more than a world can hold"));
    }
    for shapes in shapes.chunks(PREFETCH_BATCH) {
        columns.prefetch(rows, scene);
        for &shape in shapes {
            let row = columns.entity(shape, rows, scene)?;
            rows.push(row);
        }
    }
    match columns.each().all(|column| column.rest.is_empty()) {
        true => Ok(()),
        false => Err(ColumnError("a column is too long")),
    }
}

impl Columns<Column<'_>> {
    /// After many edits, the next entities' parents and instances can be anywhere in memory.
    fn prefetch(&self, earlier: &[EntityOutlineInfo], scene: &BaselineScene) {
        let parents = self.parents.jumps().into_iter();
        let parents = parents.filter_map(|number| numbered(earlier, number)?);
        let frames: SmallVec<[_; PREFETCH_BATCH]> = parents.map(|row| row.frame.slot()).collect();
        scene.prefetch(&frames, &self.object_slots.jumps());
    }

    #[inline]
    fn entity(
        &mut self,
        shape: u8,
        earlier: &[EntityOutlineInfo],
        scene: &mut BaselineScene,
    ) -> Result<EntityOutlineInfo> {
        let uuid = EntityUuid::try_from(self.uuids.array::<16>()?);
        let uuid = uuid.map_err(|_| ColumnError("a uuid has version 0"))?;
        let name = str::from_utf8(self.names.bytes(self.name_lengths.number()?)?);
        let name = name.map_err(|_| ColumnError("a name is not UTF-8"))?;
        let parent = numbered(earlier, self.parents.delta()?);
        let parent = parent.ok_or(ColumnError("a child comes before its parent"))?;
        let class = u32::try_from(self.classes.number()?).map_err(|_| OUT_OF_RANGE)?;
        let order = self.order(shape)?;

        let frame = id(&mut self.frame_slots, &mut self.frame_generations)?;
        let mut local = Transform::at(self.positions.floats()?);
        if shape & ROTATED != 0 {
            local.rotation = self.rotations.floats()?;
        }
        if shape & SCALED != 0 {
            local.scale = self.scales.floats()?;
        }
        scene.add_frame(FrameRecord {
            id: frame,
            parent: parent.map(|parent| parent.frame),
            local,
        })?;

        let count = Some(self.instance_counts.number()?).filter(|count| *count <= INSTANCES);
        for _ in 0..count.ok_or(OUT_OF_RANGE)? {
            let [shape] = self.instance_shapes.array()?;
            let (overrides, block) = match shape & HAS_EXTRAS {
                0 => (Vec::new(), None),
                _ => decode_next(&mut self.extras.rest)
                    .map_err(|_| ColumnError("overrides or a block do not decode"))?,
            };
            scene.add_instance(InstanceRecord {
                object: id(&mut self.object_slots, &mut self.object_generations)?,
                entity: uuid,
                frame,
                mesh: id(&mut self.mesh_slots, &mut self.mesh_generations)?,
                overrides,
                cast_shadows: shape & CASTS_SHADOWS != 0,
                block,
                chunk: None,
            })?;
        }
        Ok(EntityOutlineInfo {
            uuid,
            name: name.into(),
            parent: parent.map(|parent| parent.uuid),
            order,
            class: Class::from_number(class),
            frame,
            is_part: shape & IS_PART != 0,
        })
    }

    #[inline]
    fn order(&mut self, shape: u8) -> Result<OrderKey> {
        let first = self.orders.delta()?;
        if shape & LONG_KEY == 0 {
            return Ok(OrderKey::last(first));
        }
        let mut digits: SmallVec<[u64; 4]> = SmallVec::new();
        for _ in 0..self.more_digits.number()? {
            digits.push(self.more_digits.number()?);
        }
        Ok(OrderKey::new(first, &digits))
    }
}

/// The item with this number, counting from 1, or none for 0. `None` if the list is too short.
#[inline]
fn numbered<T>(list: &[T], number: u64) -> Option<Option<&T>> {
    match number.checked_sub(1) {
        Some(place) => list.get(usize::try_from(place).ok()?).map(Some),
        None => Some(None),
    }
}
