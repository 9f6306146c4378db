//! Entities into columns.

use jarvig_scene::OutlineRow;
use jarvig_scene::snapshot::InstanceRecord;
use jarvig_schema::components::Transform;
use jarvig_schema::{Class, SlotId};

use super::{CASTS_SHADOWS, Columns, HAS_EXTRAS, IS_PART, LONG_KEY, ROTATED, SCALED};
use crate::encode_into;

/// All that a baseline says of an entity, but for its terrain and its components in lists.
pub struct BaselineEntity<'a> {
    /// Its row.
    pub row: OutlineRow<'a>,
    /// How many entities of this baseline came before its parent.
    pub parent_place: Option<u32>,
    /// The pose of its frame, which stands in its parent's.
    pub local: &'a Transform,
    /// Its instances, which stand in its frame. None is a chunk.
    pub instances: &'a [InstanceRecord],
}

#[derive(Default)]
struct Column {
    bytes: Vec<u8>,
    last: u64,
}

impl Column {
    #[inline]
    fn number(&mut self, number: u64) {
        leb128::write::unsigned(&mut self.bytes, number).expect("a Vec takes any bytes");
    }

    /// The difference from the last, with its sign in the lowest bit.
    #[inline]
    fn delta(&mut self, number: impl Into<u64>) {
        let number = number.into();
        let delta = (number.wrapping_sub(std::mem::replace(&mut self.last, number))).cast_signed();
        self.number(((delta << 1) ^ (delta >> 63)).cast_unsigned());
    }

    #[inline]
    fn floats<const N: usize>(&mut self, numbers: [f64; N]) {
        for number in numbers {
            self.bytes.extend_from_slice(&number.to_le_bytes());
        }
    }
}

#[inline]
fn id(slots: &mut Column, generations: &mut Column, id: impl SlotId) {
    slots.delta(id.slot());
    generations.number(u64::from(id.generation().get()));
}

/// The entities that wait for their section to be closed.
#[derive(Default)]
pub struct Writer(Columns<Column>);

impl Writer {
    /// About the size of the section.
    pub fn size(&self) -> usize {
        let it = &self.0;
        let large = [&it.names, &it.extras, &it.more_digits, &it.scales];
        let always = it.shapes.bytes.len() * 56 + it.rotations.bytes.len();
        always + large.iter().map(|column| column.bytes.len()).sum::<usize>()
    }

    pub fn push(&mut self, entity: &BaselineEntity<'_>) {
        let (it, row, local) = (&mut self.0, &entity.row, entity.local);
        (it.uuids.bytes).extend_from_slice(&row.uuid.to_bytes());
        it.name_lengths.number(row.name.len() as u64);
        it.names.bytes.extend_from_slice(row.name.as_bytes());
        (it.classes).number(Class::number(row.class).into());
        (it.parents).delta(entity.parent_place.map_or(0, |place| u64::from(place) + 1));
        id(&mut it.frame_slots, &mut it.frame_generations, row.frame);

        let (mut shape, mut digits) = (u8::from(row.is_part) * IS_PART, row.order.digits());
        it.orders.delta(digits.next().unwrap_or(0));
        if let more @ 1.. = digits.count() {
            shape |= LONG_KEY;
            it.more_digits.number(more as u64);
            (row.order.digits().skip(1)).for_each(|digit| it.more_digits.number(digit));
        }

        // By their bits, since the replica hash tells 0.0 from −0.0.
        let plain = Transform::default();
        it.positions.floats(local.position);
        if local.rotation.map(f64::to_bits) != plain.rotation.map(f64::to_bits) {
            shape |= ROTATED;
            it.rotations.floats(local.rotation);
        }
        if local.scale != plain.scale {
            shape |= SCALED;
            it.scales.floats(local.scale);
        }
        it.shapes.bytes.push(shape);

        it.instance_counts.number(entity.instances.len() as u64);
        for instance in entity.instances {
            let (object, mesh) = (instance.object, instance.mesh);
            id(&mut it.object_slots, &mut it.object_generations, object);
            id(&mut it.mesh_slots, &mut it.mesh_generations, mesh);
            let mut shape = u8::from(instance.cast_shadows) * CASTS_SHADOWS;
            if !instance.overrides.is_empty() || instance.block.is_some() {
                shape |= HAS_EXTRAS;
                let extras = (&instance.overrides, &instance.block);
                encode_into(&extras, &mut it.extras.bytes);
            }
            it.instance_shapes.bytes.push(shape);
        }
    }

    /// Moves the columns to the end of `page`.
    pub fn flush(&mut self, page: &mut Vec<u8>) {
        for Column { bytes, last } in self.0.each() {
            page.extend((bytes.len() as u32).to_le_bytes());
            page.append(bytes);
            *last = 0;
        }
    }
}
