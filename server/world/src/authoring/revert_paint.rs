//! Selective undo of paint. Everyone who paints a material shares its slot, so a slot is given up
//! only with the last of its paint, and paint that comes back finds its material wherever that is.

use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::limits::TERRAIN_LAYERS;
use jarvig_protocol::terrain::Heights;
use jarvig_protocol::{AssetUuid, FieldId, PropertyValue};

use crate::edit::{Edit, EntityState};

/// Whether it changes a terrain's layers, or the paint of one.
pub(super) fn concerns_layers(edit: &Edit) -> bool {
    match edit {
        Edit::SetField {
            component, field, ..
        } => (*component, *field) == (Terrain::TYPE, Terrain::LAYERS),
        Edit::Paint { field, .. } => Terrain::slot_of(*field).is_some(),
        _ => false,
    }
}

/// What some edits did to one slot.
#[derive(Default)]
struct SlotChange {
    /// Its material before and after, if they set it.
    materials: Option<[Option<AssetUuid>; 2]>,
    /// The material of the paint that it had before them, if it had any.
    found: Option<AssetUuid>,
    rise: Heights,
}

impl SlotChange {
    fn of(edits: &[&Edit], slot: usize) -> Self {
        let mut change = Self::default();
        for edit in edits {
            match edit {
                Edit::SetField {
                    old: PropertyValue::Assets(old),
                    new: PropertyValue::Assets(new),
                    ..
                } => {
                    let [old, new] = [old, new].map(|layers| layers.get(slot).copied().flatten());
                    change.materials = Some([old, change.materials.map_or(new, |[_, last]| last)]);
                }
                Edit::Paint {
                    field,
                    material,
                    rise,
                    ..
                } if Terrain::slot_of(*field) == Some(slot) => {
                    (change.found, change.rise) = (*material, change.rise.plus(rise));
                }
                _ => {}
            }
        }
        change
    }

    /// Whether it takes paint away anywhere, and whether it adds any.
    fn signs(&self) -> [bool; 2] {
        let ranges = || self.rise.tiles().map(|(id, _)| self.rise.tile_range(id));
        [
            ranges().any(|[low, _]| low < 0),
            ranges().any(|[_, high]| high > 0),
        ]
    }
}

/// Reverts a run of edits that [concern layers](concerns_layers), given newest first. `None`, with
/// nothing changed, if they paint nothing or the terrain is gone.
pub(super) fn revert_paint(edits: &[&Edit], state: &mut EntityState) -> Option<()> {
    edits
        .iter()
        .find(|edit| concerns_layers(edit) && edit.sum().is_some())?;
    let mut ground = Terrain::from_fields(&state.component(Terrain::TYPE)?.fields)?.ground();
    let mut displaced = Vec::new();
    for slot in 0..TERRAIN_LAYERS {
        let change = SlotChange::of(edits, slot);
        let (now, signs) = (&ground.paint[slot], change.signs());
        let before = now.plus(&change.rise.negated());
        // Only a change such as a restore's both adds paint and takes it away.
        let is_shared = |old: Option<AssetUuid>| match signs {
            [true, false] if old.is_some() => !now.is_flat(),
            [false, true] | [true, false] => !before.is_flat(),
            _ => false,
        };
        if let Some([old, new]) = change.materials
            && ground.layer(slot) == new
            && (new.is_none() || !is_shared(old))
        {
            ground.set_layer(slot, old);
        }
        match change.found {
            Some(material) if ground.layer(slot) != Some(material) && signs[0] => {
                displaced.push((slot, material, change.rise.negated()));
                continue;
            }
            // The paint that they found has been taken back already.
            Some(material) if ground.layer(slot) == Some(material) && before.is_flat() => {
                ground.set_layer(slot, None);
            }
            _ => {}
        }
        ground.paint[slot] = before;
    }
    for (slot, material, paint) in displaced {
        let slot = ground.claim_slot(material).unwrap_or(slot);
        ground.paint[slot] = ground.paint[slot].plus(&paint);
    }
    let mut set = |field: FieldId, value| state.set_field(Terrain::TYPE, field, &value);
    for (field, plane) in Terrain::PLANES.into_iter().zip(ground.planes()) {
        set(field, plane.clone().into());
    }
    set(Terrain::LAYERS, PropertyValue::Assets(ground.layers));
    Some(())
}
