//! The brush that paints materials and cuts holes.

use serde::{Deserialize, Serialize};

use super::canvas::{Canvas, Dab, check_stroke};
use super::window::{Area, Window};
use super::{Heightfield, StrokeError, TILE_SIDE, UNITS_PER_METRE};
use crate::{AssetUuid, limits};

/// The weight of paint that covers all, and of a hole.
pub const FULL_WEIGHT: i32 = 1000;
/// A sample of paint counts once for each plane that it changes, and at least this often.
const LEAST_WORK: usize = 4;
/// How far past a limit of slope paint fades out, in degrees.
const SLOPE_FADE: f64 = 4.0;

/// What a [`PaintStroke`] puts on the ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Paint {
    /// A material, in place of the others. The terrain's own material erases paint.
    Material(AssetUuid),
    /// Holes, in the cells whose middle a dab reaches.
    Hole,
    /// Ground, in place of holes.
    Fill,
}

/// One pull of the paint brush. Lengths are in the terrain's own frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaintStroke {
    /// What it paints.
    pub paint: Paint,
    /// A dab has its full strength out to about half this distance, and fades to nothing at it.
    pub radius: f64,
    /// The share of the way to full cover that a dab of a material goes, from 0 to 1.
    pub strength: f64,
    /// The least and the greatest slope that it paints, in degrees.
    pub slope: Option<[f64; 2]>,
    /// The least and the greatest height that it paints.
    pub height: Option<[f64; 2]>,
    /// The X and Z of each dab, in order. With none, it covers the whole terrain.
    pub dabs: Vec<[f64; 2]>,
}

impl PaintStroke {
    /// At full strength, over all of a terrain.
    pub fn everywhere(paint: Paint) -> Self {
        Self {
            paint,
            radius: 1.0,
            strength: 1.0,
            slope: None,
            height: None,
            dabs: Vec::new(),
        }
    }

    /// Says which of its numbers is out of range, if one is.
    pub fn check(&self) -> Result<(), String> {
        let high = limits::TERRAIN_HEIGHT;
        let mut settings = vec![("strength", self.strength, 0.0, 1.0)];
        for (name, range, min, max) in [
            ("slope", self.slope, 0.0, 90.0),
            ("height", self.height, -high, high),
        ] {
            let Some([from, to]) = range else { continue };
            if from > to {
                return Err(format!("{name}: {from} is more than {to}"));
            }
            settings.extend([from, to].map(|end| (name, end, min, max)));
        }
        check_stroke(self.radius, &self.dabs, settings)
    }

    /// What it counts towards [`limits::STROKE_SAMPLES`].
    pub fn work(&self, ground: &Heightfield) -> usize {
        let planes = match self.paint {
            Paint::Material(material) => {
                let own = ground
                    .slot_for(material)
                    .filter(|_| material != ground.material);
                let changes = |slot: &usize| own == Some(*slot) || !ground.paint[*slot].is_flat();
                (0..ground.paint.len()).filter(changes).count()
            }
            Paint::Hole | Paint::Fill => 1,
        };
        let each = planes.max(LEAST_WORK);
        match self.dabs.len() {
            // Any terrain can be filled, if by a request of its own.
            0 => (each * ground.area().count()).min(limits::STROKE_SAMPLES),
            dabs => (each * Dab::work(self.radius, ground)).saturating_mul(dabs),
        }
    }

    /// The ground that it leaves. A material gets a slot only if some of it is painted.
    pub(crate) fn apply(&self, before: &Heightfield) -> Result<Heightfield, StrokeError> {
        let mut ground = before.clone();
        let slot = match self.paint {
            Paint::Material(material) if material != ground.material => Some(
                ground
                    .claim_slot(material)
                    .ok_or(StrokeError::NoFreeLayer)?,
            ),
            _ => None,
        };
        let radius = self.radius;
        let dabs = self.dabs.iter().map(|&centre| Dab { centre, radius });
        let dabs = dabs.map(|dab| (dab.area(before), Some(dab)));
        self.stamp(&mut ground, slot, dabs);
        if self.dabs.is_empty() {
            // Band by band, so that few tiles are unpacked at once.
            let all = before.area();
            for row in all.low[1].div_euclid(TILE_SIDE)..=all.high[1].div_euclid(TILE_SIDE) {
                let z = row * TILE_SIDE;
                let band = Area::new([all.low[0], z], [all.high[0], z + TILE_SIDE - 1]);
                self.stamp(&mut ground, slot, [(band.within(all), None)].into_iter());
            }
        }
        let is_unused = slot.is_some_and(|slot| ground.paint[slot].is_flat());
        Ok(if is_unused { before.clone() } else { ground })
    }

    fn stamp(
        &self,
        ground: &mut Heightfield,
        slot: Option<usize>,
        areas: impl Iterator<Item = (Area, Option<Dab>)>,
    ) {
        let shape = ground.clone();
        let goals: Vec<_> = match self.paint {
            Paint::Hole => vec![(&mut ground.holes, FULL_WEIGHT)],
            Paint::Fill => vec![(&mut ground.holes, 0)],
            Paint::Material(_) => (ground.paint.iter_mut().enumerate())
                .map(|(own, plane)| (plane, i32::from(Some(own) == slot) * FULL_WEIGHT))
                .collect(),
        };
        let goals = goals
            .into_iter()
            .filter(|(plane, goal)| *goal > 0 || !plane.is_flat());
        let mut planes: Vec<_> = goals
            .map(|(plane, goal)| (Canvas::new(plane), plane, goal))
            .collect();
        let mut heights = self
            .slope
            .or(self.height)
            .map(|_| Canvas::new(&shape.heights));
        for (area, dab) in areas.filter(|(area, _)| area.count() > 0) {
            let heights =
                (heights.as_mut()).map(|all| all.read(area.grown(1).within(shape.area())));
            let share = |sample| {
                let allowed =
                    (heights.as_ref()).map_or(1.0, |heights| self.mask(&shape, heights, sample));
                self.share(&shape, dab, sample, allowed)
            };
            let shares: Vec<_> = area.samples().map(share).collect();
            for (canvas, _, goal) in &mut planes {
                canvas.update(area, |sample, now| {
                    towards(now, *goal, shares[area.place(sample)])
                });
            }
        }
        for (canvas, plane, _) in planes {
            *plane = canvas.finish();
        }
    }

    /// How far a sample goes towards its goal.
    fn share(&self, ground: &Heightfield, dab: Option<Dab>, sample: [i32; 2], allowed: f64) -> f64 {
        let fade = |point| dab.map_or(1.0, |dab| dab.fade(point));
        let point = ground.point(sample);
        match self.paint {
            Paint::Material(_) => {
                (2.0 * fade(point) * fade(point)).min(1.0) * self.strength * allowed
            }
            Paint::Hole | Paint::Fill => {
                f64::from(fade(point + ground.spacing / 2.0) > 0.0 && allowed == 1.0)
            }
        }
    }

    /// 1 within the limits of slope and height, and fading to 0 just beyond them.
    fn mask(&self, ground: &Heightfield, heights: &Window, [x, z]: [i32; 2]) -> f64 {
        let metres = |sample| f64::from(heights.get(sample)) / UNITS_PER_METRE;
        let rise =
            |from, to| (metres(to) - metres(from)) / ground.point(to).distance(ground.point(from));
        let inside = |value: f64, [from, to]: [f64; 2], fade: f64| {
            (1.0 - (from - value).max(value - to) / fade).clamp(0.0, 1.0)
        };
        let by_slope = self.slope.map_or(1.0, |range| {
            let steepness = rise([x - 1, z], [x + 1, z]).hypot(rise([x, z - 1], [x, z + 1]));
            inside(steepness.atan().to_degrees(), range, SLOPE_FADE)
        });
        let by_height = (self.height).map_or(1.0, |range| {
            inside(metres([x, z]), range, ground.spacing / 4.0)
        });
        by_slope * by_height
    }
}

/// An undo from under later strokes can leave a weight out of range. It stays so unless what shows
/// must change, so that undoing those strokes too leaves nothing behind.
fn towards(weight: i32, goal: i32, share: f64) -> i32 {
    let shown = weight.clamp(0, FULL_WEIGHT);
    match (f64::from((goal - shown).abs()) * share).ceil() as i32 {
        0 => weight,
        step => shown + step * (goal - shown).signum(),
    }
}
