//! Keeping entities in place when the new version of their mesh has another unit or origin.
//!
//! Version 0.1.0 stored a quantized mesh as its file had it, and left the unit in the poses of its
//! entities. It kept no record of that unit, so that is worked out from what the world holds.

use glam::{DQuat, DVec3};
use jarvig_protocol::BlobHash;
use jarvig_protocol::blob::MeshData;
use jarvig_protocol::components::Transform;

use super::Part;
use super::frame::Frame;
use crate::blob_of;
use crate::output::MatchHint;
use crate::quantization::{MeshUnit, Unit, bounds};

/// Two lengths that differ by less than this share are the same but for quantization.
const SAME: f64 = 0.01;
/// An entity whose scale gives a mesh over this many times its new size, or under its inverse, has
/// not got that scale from the file.
const MOST_GROWTH: f64 = 16.0;

/// How the frame of a mesh's vertices has changed.
pub enum FrameChange {
    /// From the old frame to the new.
    Known(Unit),
    /// The old version may be quantized.
    Unknown(Box<OldMesh>),
}

/// A mesh that version 0.1.0 stored, and what replaces it.
pub struct OldMesh {
    /// Its geometry.
    pub blob: BlobHash,
    new: MeshUnit,
}

/// What people have done to an entity since an import placed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edits {
    /// Nothing.
    None,
    /// Nothing to its scale.
    NotScaled,
    /// Anything, or no import placed it.
    Unknown,
}

impl FrameChange {
    /// For a mesh whose geometry `new` replaces.
    pub(super) fn between(old: &Part, new: &Part) -> Option<Self> {
        let Some(MatchHint::Mesh { unit, .. }) = &new.hint else {
            return None;
        };
        match (&old.provenance.frame, &new.provenance.frame) {
            (None, _) => Some(Self::Unknown(Box::new(OldMesh {
                blob: blob_of(&old.asset)?,
                new: MeshUnit::clone(unit),
            }))),
            // A packer that centres each mesh moves its origin as it grows or shrinks. On an axis
            // where neither box holds the other, it is the artist who has moved the node.
            (Some(Frame::Quantized(before)), Some(Frame::Quantized(after))) => {
                let [origin, least, greatest] =
                    [0, 1, 2].map(|i| (before.points[i] - after.points[i]).as_dvec3());
                let tolerance = DVec3::splat(tolerance(unit.metres()));
                let is_held =
                    least.min(greatest).cmple(tolerance) & least.max(greatest).cmpge(-tolerance);
                let offset =
                    DVec3::select(is_held & origin.abs().cmpgt(tolerance), origin, DVec3::ZERO);
                (offset != DVec3::ZERO).then_some(Self::Known(Unit {
                    offset,
                    ..Unit::default()
                }))
            }
            _ => None,
        }
    }
}

impl OldMesh {
    /// Whether it is in a unit of its own. `old` is its geometry, unless that is lost.
    pub fn is_quantized(&self, old: Option<&MeshData>) -> bool {
        let new = &self.new;
        let differs = |old: &&MeshData| !new.is_quantized || bounds(&old.primitives) != new.bounds;
        let Some(old) = old.filter(differs) else {
            return new.is_quantized;
        };
        let numbers = (old.primitives.iter()).flat_map(|part| part.positions.as_flattened());
        let are_steps_of = |largest: f32| {
            (numbers.clone()).all(|x| x.abs() <= 1.0 && (x * largest).round() / largest == *x)
        };
        // People model in whole numbers too, so its size must also disagree with the new version's.
        let are_whole = numbers.clone().all(|x| x.fract() == 0.0);
        let excess = size(bounds(&old.primitives)).max_element() / size(new.metres()).max_element();
        match new.is_quantized {
            true if are_whole && excess > 4.0 => true,
            true => ([127.0, 255.0, 32767.0, 65535.0].into_iter()).any(are_steps_of),
            false if are_whole => excess > 50.0,
            false => are_steps_of(32767.0),
        }
    }

    /// Whether an entity of this name that shows the mesh can be the reference from which its unit
    /// is derived.
    pub fn can_be_reference(&self, name: &str) -> bool {
        (self.new.node.as_ref())
            .is_some_and(|node| node.name.as_ref().is_none_or(|own| own == name))
    }

    /// From its quantized numbers to the frame of the new version. `reference` is the pose of the
    /// oldest entity that [`Self::can_be_reference`] takes.
    pub fn unit(&self, old: Option<&MeshData>, reference: Option<(&Transform, Edits)>) -> Unit {
        // The unit that would give the reference the pose that the file has for it.
        let told = (reference.zip(self.new.node.as_ref())).map(|((pose, edits), node)| {
            let (from, scale) = (&node.pose, DVec3::from(node.pose.scale));
            let way = DVec3::from(pose.position) - DVec3::from(from.position);
            let unit = Unit {
                scale: (DVec3::from(pose.scale) / scale).abs(),
                offset: DQuat::from_array(from.rotation).inverse() * way / scale,
            };
            (unit, edits)
        });
        let old = match (told, old.map(|old| bounds(&old.primitives))) {
            (Some((unit, Edits::None)), _) => return unit,
            (_, Some(old)) if old != self.new.bounds => old,
            _ => return self.new.to_metres,
        };

        let new = self.new.metres();
        let scale = match told {
            Some((unit, Edits::NotScaled)) => Some(unit.scale),
            _ => likely_scale(size(old), size(new), told.map(|(unit, _)| unit.scale)),
        };
        let scale = scale.unwrap_or(self.new.to_metres.scale);
        // On each axis the reference is right if it leaves a side or the middle of the mesh where
        // it was. Otherwise someone has moved it, and the mesh grows from its least corner.
        let [least, greatest] = [0, 1].map(|side| new[side] - old[side] * scale);
        let tolerance = DVec3::splat(tolerance(new));
        let told = told.map_or(least, |(unit, _)| unit.offset);
        let gaps = [least, greatest, least.midpoint(greatest)].map(|offset| (offset - told).abs());
        let is_right = gaps[0].min(gaps[1]).min(gaps[2]).cmple(tolerance);
        Unit {
            scale,
            offset: DVec3::select(is_right, told, least),
        }
    }
}

/// How far quantization may move a side of this box.
fn tolerance(bounds: [DVec3; 2]) -> f64 {
    size(bounds).max_element() / 1000.0
}

fn size([least, greatest]: [DVec3; 2]) -> DVec3 {
    greatest - least
}

/// The scale from the old numbers to metres. Two axes that agree on one have kept their length.
fn likely_scale(old: DVec3, new: DVec3, told: Option<DVec3>) -> Option<DVec3> {
    let ratios = (new / old).to_array().into_iter();
    let mut ratios: Vec<_> = ratios.filter(|ratio| ratio.is_normal()).collect();
    ratios.sort_by(f64::total_cmp);
    let median = *ratios.get(ratios.len().checked_sub(1)? / 2)?;
    let agreeing = (ratios.iter()).filter(|&ratio| (ratio / median - 1.0).abs() < SAME);
    let slack = match agreeing.count() {
        1 => MOST_GROWTH,
        _ => 1.0 + SAME,
    };
    let is_near = |scale: &DVec3| (1.0 / slack..=slack).contains(&(scale.max_element() / median));
    Some(told.filter(is_near).unwrap_or(DVec3::splat(median)))
}
