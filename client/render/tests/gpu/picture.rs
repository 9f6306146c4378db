//! Reading radiance back out of a finished picture.

use glam::DVec3;

#[derive(PartialEq)]
pub struct Picture {
    pub size: [u32; 2],
    pub rgba: Vec<u8>,
}

impl Picture {
    pub fn new(size: [u32; 2], rgba: Vec<u8>) -> Self {
        assert_eq!(rgba.len(), size[0] as usize * size[1] as usize * 4);
        Self { size, rgba }
    }

    pub fn pixels(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let [width, height] = self.size;
        (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
    }

    /// The exposed radiance that a pixel stands for, to within a step of its encoding.
    pub fn pixel(&self, [x, y]: [u32; 2]) -> DVec3 {
        let bytes = &self.rgba[(y * self.size[0] + x) as usize * 4..];
        DVec3::from([0, 1, 2].map(|channel| undo_aces(undo_srgb(bytes[channel]))))
    }

    /// A pixel's sRGB bytes.
    pub fn bytes(&self, [x, y]: [u32; 2]) -> [u8; 3] {
        [0, 1, 2].map(|channel| self.rgba[(y * self.size[0] + x) as usize * 4 + channel])
    }

    /// The radiance at a pixel, with the dither averaged away.
    pub fn around(&self, pixel: [u32; 2]) -> DVec3 {
        mean_around(pixel, |pixel| self.pixel(pixel))
    }

    pub fn center(&self) -> DVec3 {
        self.around(self.size.map(|side| side / 2))
    }

    /// How many pixels differ from another picture's by more than `allowed` in some byte.
    pub fn count_differing(&self, other: &Picture, allowed: u8) -> usize {
        let differs = |pixel: &[u32; 2]| {
            let (a, b) = (self.bytes(*pixel), other.bytes(*pixel));
            (0..3).any(|channel| a[channel].abs_diff(b[channel]) > allowed)
        };
        self.pixels().filter(differs).count()
    }

    /// The most by which a byte differs between two pictures.
    pub fn difference(&self, other: &Picture) -> u8 {
        assert_eq!(self.size, other.size);
        let pairs = self.rgba.iter().zip(&other.rgba);
        pairs.map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0)
    }
}

/// The mean over a pixel and its eight neighbours.
pub fn mean_around([x, y]: [u32; 2], value: impl Fn([u32; 2]) -> DVec3) -> DVec3 {
    let values = (0..9).map(|i| value([x + i % 3 - 1, y + i / 3 - 1]));
    values.sum::<DVec3>() / 9.0
}

pub fn undo_srgb(byte: u8) -> f64 {
    match f64::from(byte) / 255.0 {
        value if value <= 0.04045 => value / 12.92,
        value => ((value + 0.055) / 1.055).powf(2.4),
    }
}

/// Solves y = x (2.51 x + 0.03) / (x (2.43 x + 0.59) + 0.14) for x.
fn undo_aces(y: f64) -> f64 {
    let (a, b, c) = (2.51 - 2.43 * y, 0.03 - 0.59 * y, -0.14 * y);
    (-b + (b * b - 4.0 * a * c).sqrt()) / (2.0 * a)
}

/// Asserts that each channel is within 3%, or within what the darkest step of a byte hides.
#[track_caller]
pub fn assert_close(measured: DVec3, expected: impl Into<DVec3>) {
    assert_within(0.03, measured, expected.into());
}

#[track_caller]
pub fn assert_within(share: f64, measured: DVec3, expected: DVec3) {
    let allowed = (expected * share).max(DVec3::splat(0.0015));
    let within = (measured - expected).abs().cmple(allowed).all();
    assert!(within, "measured {measured:.4}, expected {expected:.4}");
}
