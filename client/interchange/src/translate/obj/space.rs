//! The unit and the up axis of an OBJ file, which the format has no statement for.

use std::str::FromStr;

use glam::DMat3;

use crate::translate::geometry::Z_UP;

/// How many lines at a file's start are searched for comments.
const HEADER_LINES: usize = 40;

/// A unit of length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LengthUnit {
    metres: f64,
}

/// Each unit's symbol, its other names, and its length.
const UNITS: [(&str, &str, f64); 5] = [
    ("m", "meter meters metre metres", 1.0),
    ("cm", "centimeter centimeters centimetre centimetres", 0.01),
    ("mm", "millimeter millimeters millimetre millimetres", 0.001),
    ("in", "inch inches", 0.0254),
    ("ft", "foot feet", 0.3048),
];

impl FromStr for LengthUnit {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let is_word = |name: &str| name.eq_ignore_ascii_case(word);
        let found = (UNITS.iter())
            .find(|(symbol, names, _)| is_word(symbol) || names.split(' ').any(is_word));
        found
            .map(|&(.., metres)| Self { metres })
            .ok_or("the units are m, cm, mm, in and ft")
    }
}

/// The axis that points up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpAxis {
    /// As in a world.
    Y,
    /// As in Blender and 3ds Max.
    Z,
}

impl FromStr for UpAxis {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match word {
            "y" | "Y" => Ok(Self::Y),
            "z" | "Z" => Ok(Self::Z),
            _ => Err("the up axis is y or z"),
        }
    }
}

/// How to read OBJ files. What is not given is taken from a file's comments, or else is metres and
/// Y up. glTF and FBX files state their own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ObjSpace {
    /// The unit of their positions.
    pub unit: Option<LengthUnit>,
    /// Their up axis.
    pub up: Option<UpAxis>,
}

impl ObjSpace {
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            unit: self.unit.or(other.unit),
            up: self.up.or(other.up),
        }
    }

    /// What comments such as `File units = inches`, `uses centimeters as units` and `Z-up` say.
    pub(super) fn stated_in(text: &str) -> Self {
        let lines = text.lines().take(HEADER_LINES);
        let comments = lines.filter_map(|line| line.trim_start().strip_prefix('#'));
        comments.fold(Self::default(), |found, comment| {
            let comment = comment.to_lowercase();
            let words = comment.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
            let words = words.map(|word| word.trim_end_matches('.'));
            let mut words: Vec<_> = words
                .filter(|word| !["", "axis", "is", "are", "as"].contains(word))
                .collect();
            // `in` is a unit only as the last word.
            let last = words.pop();
            words.retain(|&word| word != "in");
            words.extend(last);
            found.or(Self {
                unit: beside(&words, &["unit", "units"]),
                up: beside(&words, &["up", "upaxis", "up_axis"]),
            })
        })
    }

    /// Into metres with Y up.
    pub(super) fn map(self) -> DMat3 {
        let axes = if self.up == Some(UpAxis::Z) {
            Z_UP
        } else {
            DMat3::IDENTITY
        };
        axes * self.unit.map_or(1.0, |unit| unit.metres)
    }
}

/// The word after or before one of `keys`, if it is a `T`.
fn beside<T: FromStr>(words: &[&str], keys: &[&str]) -> Option<T> {
    let at = words.iter().position(|word| keys.contains(word))?;
    [at + 1, at.wrapping_sub(1)]
        .into_iter()
        .find_map(|at| words.get(at)?.parse().ok())
}
