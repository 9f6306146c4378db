//! Laying an image's pixels on a terrain's samples.

use jarvig_protocol::limits;
use jarvig_protocol::terrain::{Area, FULL_WEIGHT, Heights, UNITS_PER_METRE};

use super::pixels::Pixels;

/// Where an image of some size lies on its terrain: in the centre, with its longer side across it.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pixels: [usize; 2],
    /// The number of the image's outermost samples, along X and Z.
    reaches: [i32; 2],
}

/// The pixels that make one sample along one axis: the first, and the weight of each.
type Taps = (usize, Vec<f64>);

impl Grid {
    pub fn of(pixels: [usize; 2]) -> Self {
        let half = pixels[0].max(pixels[1]) / 2;
        let shrink = half.min(limits::TERRAIN_CELLS / 2) as f64 / half as f64;
        let reaches = pixels.map(|side| ((side / 2) as f64 * shrink).round().max(1.0) as i32);
        Self { pixels, reaches }
    }

    /// The number of the terrain's outermost samples.
    pub fn reach(&self) -> i32 {
        self.reaches[0].max(self.reaches[1])
    }

    /// The pixels from one sample to the next.
    pub fn step(&self) -> f64 {
        (self.pixels[0].max(self.pixels[1]) / 2) as f64 / f64::from(self.reach())
    }

    /// Says how the image was fitted to a terrain with this spacing.
    pub fn warning(&self, spacing: f64) -> Option<String> {
        let [width, height] = self.pixels;
        if self.step() > 1.0 {
            let [across, down] = self.reaches.map(|reach| 2 * reach + 1);
            let spacing = (spacing * 1e4).round() / 1e4;
            return Some(format!(
                "its {width}×{height} pixels are more than a terrain holds, so they are resampled \
                 to {across}×{down} heights, {spacing} m apart, which cover the same ground"
            ));
        }
        let repeated = match self.pixels.map(|side| side.is_multiple_of(2)) {
            [false, false] => return None,
            [true, true] if width == height => format!("{width} rows and columns are"),
            [true, true] => format!("{height} rows and {width} columns are"),
            [true, false] => format!("{width} columns is"),
            [false, true] => format!("{height} rows is"),
        };
        Some(format!(
            "a terrain has an odd number of heights across, so the last of the image's {repeated} \
             repeated"
        ))
    }

    /// The holes on both sides of an oblong image.
    pub fn margin(&self) -> Heights {
        let reach = self.reach();
        if self.reaches == [reach; 2] {
            return Heights::default();
        }
        // A cell goes by its lowest sample.
        let is_beyond = |sample, own: i32| own < reach && !(-own..own).contains(&sample);
        let hole = f64::from(FULL_WEIGHT) / UNITS_PER_METRE;
        Heights::from_fn(reach as usize, |x, z| {
            f64::from(is_beyond(x, self.reaches[0]) || is_beyond(z, self.reaches[1])) * hole
        })
    }

    /// With white at `metres`. Under the margin, the image's edge goes on.
    pub fn heights(&self, pixels: &Pixels, metres: f64) -> Heights {
        let ([columns, rows], width) = ([0, 1].map(|axis| self.taps(axis)), self.pixels[0]);
        let mut samples = Vec::with_capacity(columns.len() * rows.len());
        let mut blend = vec![0.0; width];
        for (first, weights) in &rows {
            blend.fill(0.0);
            for (row, weight) in pixels.values[first * width..].chunks(width).zip(weights) {
                for (sum, value) in blend.iter_mut().zip(row) {
                    *sum += f64::from(*value) * weight;
                }
            }
            samples.extend(columns.iter().map(|(first, weights)| {
                let terms = blend[*first..].iter().zip(weights);
                terms.map(|(value, weight)| value * weight).sum::<f64>()
            }));
        }
        let place = |sample: i32, reach: i32| (sample.clamp(-reach, reach) + reach) as usize;
        Heights::from_fn(self.reach() as usize, |x, z| {
            let index = place(z, self.reaches[1]) * columns.len() + place(x, self.reaches[0]);
            (samples[index] - pixels.black) / (pixels.white - pixels.black) * metres
        })
    }

    /// A tent filter. It narrows towards the edges, so that a slope keeps its ends.
    fn taps(&self, axis: usize) -> Vec<Taps> {
        let (side, reach) = (self.pixels[axis], self.reaches[axis]);
        let (step, last) = ((side / 2) as f64 / f64::from(reach), (side - 1) as f64);
        let taps = |sample| {
            let centre = (f64::from(sample) * step).min(last);
            let radius = step.min(centre.min(last - centre) + 1.0).max(1.0);
            let first = ((centre - radius).floor() + 1.0).max(0.0) as usize;
            let weights = (first..side).map(|pixel| radius - (pixel as f64 - centre).abs());
            let weights = Vec::from_iter(weights.take_while(|weight| *weight > -1e-9));
            let total: f64 = weights.iter().sum();
            (first, weights.iter().map(|it| it / total).collect())
        };
        (0..=2 * reach).map(taps).collect()
    }
}

/// Paint or holes in the same places, for samples that are `factor` times as far apart.
pub(super) fn respaced(plane: &Heights, factor: f64, reach: i32) -> Heights {
    if plane.is_flat() {
        return Heights::default();
    }
    let most = limits::TERRAIN_CELLS as i32 / 2;
    let old = plane.window(Area::new([-most; 2], [most; 2]));
    Heights::from_fn(reach as usize, |x, z| {
        let nearest = [x, z].map(|sample| (f64::from(sample) * factor).round() as i32);
        let is_inside = nearest.iter().all(|sample| sample.abs() <= most);
        f64::from(if is_inside { old.get(nearest) } else { 0 }) / UNITS_PER_METRE
    })
}
