//! What a quantized mesh remembers of its unit, so that its next version can keep to it.
//!
//! A first import takes the scale that most nodes have. Nodes come and go, and that must not resize
//! the copies that people have placed.

use std::fmt;

use foldhash::HashMap;
use glam::{DVec3, Vec3};
use jarvig_protocol::BlobHash;

use super::hashes::of_text;
use crate::quantization::{KeptUnit, MeshUnit, Unit};

/// How many of a mesh's uses are remembered.
const SCALE_SAMPLES: usize = 5;
/// Two scales that differ by less than this share are the same but for rounding.
const ROUNDING: f64 = 1e-5;

/// How a mesh's vertices came from its file's.
#[derive(Clone)]
pub enum Frame {
    /// They are the same.
    Plain,
    /// They were dequantized.
    Quantized(Box<Quantized>),
}

#[derive(Clone)]
pub struct Quantized {
    /// The blob that its numbers give as the file has them.
    pub integers: BlobHash,
    unit: Unit,
    /// Its origin, and its least and greatest corner, in the frame of its node's parent.
    pub points: [Vec3; 3],
    /// The key and the scale of its first few uses.
    scale_samples: Vec<(u32, Vec3)>,
}

impl Frame {
    pub fn of(unit: &MeshUnit, integers: BlobHash) -> Self {
        if !unit.is_quantized {
            return Self::Plain;
        }
        let [least, greatest] = unit.metres().map(|corner| corner + unit.anchor);
        Self::Quantized(Box::new(Quantized {
            integers,
            unit: unit.to_metres,
            points: [unit.anchor, least, greatest].map(|point| point.as_vec3()),
            scale_samples: scale_samples(unit).take(SCALE_SAMPLES).collect(),
        }))
    }

    pub fn read(word: &str) -> Option<Self> {
        let Some(words) = word.strip_prefix('q') else {
            return Some(Self::Plain);
        };
        let mut words = words.split('_');
        let integers = BlobHash::from_hex(words.next()?)?;
        let wide = |word| u64::from_str_radix(word, 16).ok().map(f64::from_bits);
        let wide: Vec<_> = words.by_ref().take(6).map(wide).collect::<Option<_>>()?;
        let [scale, offset] = (*wide.as_chunks().0.first_chunk()?).map(DVec3::from_array);
        let narrow = words.map(|word| u32::from_str_radix(word, 16).ok());
        let narrow: Vec<_> = narrow.collect::<Option<_>>()?;
        let (points, scale_samples) = narrow.split_at_checked(9)?;
        let vector = |bits: [u32; 3]| Vec3::from_array(bits.map(f32::from_bits));
        let scale_samples = scale_samples.as_chunks().0.iter();
        let quantized = Quantized {
            integers,
            unit: Unit { scale, offset },
            points: (*points.as_chunks().0.first_chunk()?).map(vector),
            scale_samples: (scale_samples.map(|&[key, x, y, z]| (key, vector([x, y, z]))))
                .collect(),
        };
        (is_usable(scale) && offset.is_finite()).then(|| Self::Quantized(Box::new(quantized)))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Quantized(mesh) = self else {
            return f.write_str("p");
        };
        write!(f, "q{}", mesh.integers)?;
        let unit = [mesh.unit.scale, mesh.unit.offset];
        for number in unit.iter().flat_map(DVec3::to_array) {
            write!(f, "_{:x}", number.to_bits())?;
        }
        let bits = |vector: &Vec3| vector.to_array().map(f32::to_bits);
        let scale_samples = (mesh.scale_samples.iter())
            .flat_map(|(key, scale)| [*key].into_iter().chain(bits(scale)));
        let mut numbers = mesh.points.iter().flat_map(bits).chain(scale_samples);
        numbers.try_for_each(|number| write!(f, "_{number:x}"))
    }
}

impl Quantized {
    /// What the next version keeps of this unit. `integers` is the blob of its numbers.
    pub fn kept_by(&self, new: &MeshUnit, integers: BlobHash) -> Option<KeptUnit> {
        let ratios = self.ratios(new);
        let votes = |ratio| (ratios.iter().filter(|&&other| is_same(other, ratio))).count();
        let in_use = |scale| (new.uses.iter().map(|used| used.1)).find(|&own| is_same(own, scale));
        let old_scale = in_use(self.unit.scale);

        // If all nodes have changed alike, it is by chance that one has the old scale.
        let is_unanimous = ratios.len() > 1 && votes(ratios[0]) == ratios.len();
        let stands = votes(DVec3::ONE) > 0 || old_scale.is_some() && !is_unanimous;
        if integers == self.integers && stands {
            return Some(KeptUnit::Whole(self.unit));
        }
        // A factor that most nodes have changed by comes from the packer, not the artist.
        let ratio = (ratios.iter()).find(|&&ratio| 2 * votes(ratio) > ratios.len());
        let scale = ratio.map(|ratio| self.unit.scale * *ratio).or(old_scale)?;
        is_usable(scale).then(|| KeptUnit::Scale(in_use(scale).unwrap_or(scale)))
    }

    /// Whether nodes have changed so much that these samples must be replaced for the version after
    /// `new`.
    pub fn is_outdated_by(&self, new: &MeshUnit) -> bool {
        let ratios = self.ratios(new).into_iter();
        ratios.filter(|&ratio| is_same(ratio, DVec3::ONE)).count() < self.scale_samples.len()
            || new.is_quantized && new.anchor.as_vec3() != self.points[0]
    }

    /// The ratio of new to old scale, for each sampled use that still exists.
    fn ratios(&self, new: &MeshUnit) -> Vec<DVec3> {
        let ratios = scale_samples(new).filter_map(|(key, scale)| {
            let old = self.scale_samples.iter().find(|sample| sample.0 == key)?.1;
            Some(scale.as_dvec3() / old.as_dvec3())
        });
        ratios.take(self.scale_samples.len()).collect()
    }
}

/// Each use with a usable scale, keyed by its name and its index among the uses of that name.
fn scale_samples(unit: &MeshUnit) -> impl Iterator<Item = (u32, Vec3)> {
    let mut last_keys = HashMap::<&str, u32>::default();
    let all = unit.uses.iter().map(move |(name, scale)| {
        let key = (last_keys.entry(name))
            .and_modify(|key| *key = key.wrapping_add(1))
            .or_insert_with(|| of_text(name) as u32);
        (*key, scale.as_vec3())
    });
    all.filter(|sample| is_usable(sample.1.as_dvec3()))
}

fn is_usable(scale: DVec3) -> bool {
    (scale.to_array().iter()).all(|factor| factor.is_normal() && *factor > 0.0)
}

fn is_same(a: DVec3, b: DVec3) -> bool {
    (a / b).abs_diff_eq(DVec3::ONE, ROUNDING)
}
