//! The brushes that change heights. The server applies a stroke to the ground as it then is, and an
//! editor previews it with the same code.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::canvas::{Canvas, Dab, check_stroke};
use super::window::{Area, Window};
use super::{Heightfield, Heights, UNITS_PER_METRE, value_noise};
use crate::limits;

/// What a stroke does to the ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Brush {
    /// Each dab adds the strength, in metres.
    Raise,
    /// Each dab takes the strength away, in metres.
    Lower,
    /// Each dab goes the strength's share of the way to the mean of the surroundings.
    Smooth,
    /// Each dab goes the strength's share of the way to one height.
    Flatten,
    /// Goes the strength's share of the way to an even slope from the first dab to the last.
    Ramp,
    /// Each dab adds bumps and dips of up to the strength, in metres.
    Noise,
}

impl Brush {
    /// Each, with its name in JSON.
    #[doc(hidden)]
    pub const ALL: [(Self, &str); 6] = [
        (Self::Raise, "raise"),
        (Self::Lower, "lower"),
        (Self::Smooth, "smooth"),
        (Self::Flatten, "flatten"),
        (Self::Ramp, "ramp"),
        (Self::Noise, "noise"),
    ];
}

/// One pull of a brush. Lengths are in the terrain's own frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stroke {
    /// What it does.
    pub brush: Brush,
    /// A dab has its full strength in the middle, and fades to nothing at this distance.
    pub radius: f64,
    /// See [`Brush`].
    pub strength: f64,
    /// What it flattens to, or where a ramp ends. Without one, it is the height at the first dab,
    /// or for a ramp at the last.
    pub height: Option<f64>,
    /// The X and Z of each dab, in order.
    pub dabs: Vec<[f64; 2]>,
}

impl Stroke {
    /// Says which of its numbers is out of range, if one is.
    pub fn check(&self) -> Result<(), String> {
        let height = limits::TERRAIN_HEIGHT;
        let strongest = match self.brush {
            Brush::Raise | Brush::Lower | Brush::Noise => height,
            Brush::Smooth | Brush::Flatten | Brush::Ramp => 1.0,
        };
        let settings = [
            ("strength", self.strength, 0.0, strongest),
            ("height", self.height.unwrap_or(0.0), -height, height),
        ];
        check_stroke(self.radius, &self.dabs, settings)
    }

    /// The most samples that one dab changes on this ground.
    pub fn work_of_a_dab(&self, ground: &Heightfield) -> usize {
        Dab::work(self.radius, ground)
    }

    /// What it counts towards [`limits::STROKE_SAMPLES`].
    pub fn work(&self, ground: &Heightfield) -> usize {
        let ramp = self
            .ramp_ends()
            .map_or(0, |ends| self.ramp_area(ground, ends).count());
        ramp.max(self.work_of_a_dab(ground).saturating_mul(self.dabs.len()))
    }

    /// The heights that it leaves.
    pub fn apply(&self, ground: &Heightfield) -> Heights {
        let mut canvas = Canvas::new(&ground.heights);
        if let Some(ends) = self.ramp_ends() {
            self.ramp(&mut canvas, ground, ends);
        } else if let Some(first) = self.dabs.first() {
            let level = self.height.unwrap_or_else(|| ground.height_at(*first));
            for &centre in &self.dabs {
                let radius = self.radius;
                self.dab(&mut canvas, ground, Dab { centre, radius }, level);
            }
        }
        canvas.finish()
    }

    fn dab(&self, canvas: &mut Canvas, ground: &Heightfield, dab: Dab, level: f64) {
        let area = dab.area(ground);
        let blur = ((self.radius / 8.0 / ground.spacing) as i32).clamp(1, 64);
        let means = (self.brush == Brush::Smooth && area.count() > 0)
            .then(|| SummedAreaTable::of(&canvas.read(area.grown(blur).within(ground.area()))));
        let bump = (self.radius / 2.0).max(2.0 * ground.spacing);
        canvas.update(area, |sample, value| {
            let (point, now) = (ground.point(sample), f64::from(value));
            let noise = |seed, size: f64| value_noise(seed, (point / size).into(), [i32::MAX; 2]);
            let way = match (self.brush, &means) {
                (_, Some(sums)) => sums.mean(Area::new(sample, sample).grown(blur)) - now,
                (Brush::Raise, _) => UNITS_PER_METRE,
                (Brush::Lower, _) => -UNITS_PER_METRE,
                (Brush::Noise, _) => {
                    (0.75 * noise(0, bump) + 0.25 * noise(1, bump / 2.3)) * UNITS_PER_METRE
                }
                _ => level * UNITS_PER_METRE - now,
            };
            let fade = dab.fade(point);
            (now + way * self.strength * fade * fade).round() as i32
        });
    }

    fn ramp_ends(&self) -> Option<[DVec2; 2]> {
        let ends = [*self.dabs.first()?, *self.dabs.last()?];
        (self.brush == Brush::Ramp).then(|| ends.map(DVec2::from))
    }

    fn ramp_area(&self, ground: &Heightfield, [from, to]: [DVec2; 2]) -> Area {
        let (low, high) = (from.min(to) - self.radius, from.max(to) + self.radius);
        ground.area_between(low.into(), high.into())
    }

    /// It is even out to half its radius on each side, and meets the ground beyond that.
    fn ramp(&self, canvas: &mut Canvas, ground: &Heightfield, [from, to]: [DVec2; 2]) {
        let (start, way) = (ground.height_at(from.into()), to - from);
        let end = self.height.unwrap_or_else(|| ground.height_at(to.into()));
        canvas.update(self.ramp_area(ground, [from, to]), |sample, value| {
            let (offset, now) = (ground.point(sample) - from, f64::from(value));
            let along = (offset.dot(way) / way.length_squared().max(1e-12)).clamp(0.0, 1.0);
            let near = (2.0 - 2.0 * offset.distance(way * along) / self.radius).clamp(0.0, 1.0);
            let level = (start + (end - start) * along) * UNITS_PER_METRE;
            (now + (level - now) * self.strength * near * near * (3.0 - 2.0 * near)).round() as i32
        });
    }
}

/// For each sample of a window, the sum of all before it along both axes, which gives any
/// rectangle's mean in constant time.
struct SummedAreaTable {
    samples: Area,
    corners: Area,
    sums: Vec<i64>,
}

impl SummedAreaTable {
    fn of(window: &Window) -> Self {
        let samples = window.area;
        let corners = Area::new(samples.low, samples.high.map(|i| i + 1));
        let mut sums = vec![0; corners.count()];
        for ([x, z], value) in samples.samples().zip(&window.values) {
            let at = |sample| sums[corners.place(sample)];
            let sum = i64::from(*value) + at([x + 1, z]) + at([x, z + 1]) - at([x, z]);
            sums[corners.place([x + 1, z + 1])] = sum;
        }
        Self {
            samples,
            corners,
            sums,
        }
    }

    fn mean(&self, area: Area) -> f64 {
        let area = area.within(self.samples);
        let ([left, near], [right, far]) = (area.low, area.high.map(|i| i + 1));
        let at = |sample| self.sums[self.corners.place(sample)];
        let sum = at([right, far]) - at([left, far]) - at([right, near]) + at([left, near]);
        sum as f64 / area.count() as f64
    }
}
