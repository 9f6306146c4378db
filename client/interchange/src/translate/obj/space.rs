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
    /// What is given of it as words, such as `cm z`.
    pub(crate) fn to_words(self) -> String {
        let unit = UNITS
            .iter()
            .find(|it| self.unit == Some(LengthUnit { metres: it.2 }));
        let up = self.up.map(|up| if up == UpAxis::Z { "z" } else { "y" });
        Vec::from_iter(unit.map(|it| it.0).into_iter().chain(up)).join(" ")
    }

    pub(crate) fn from_words(words: &str) -> Self {
        Self {
            unit: words.split(' ').find_map(|word| word.parse().ok()),
            up: words.split(' ').find_map(|word| word.parse().ok()),
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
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
            let comment = spaced(comment);
            let words = comment.split_whitespace();
            let words: Vec<_> = words.map(|word| word.trim_end_matches('.')).collect();
            // 3ds Max names each object in a comment.
            if words.first() == Some(&"object") {
                return found;
            }
            found.or(Self {
                unit: stated(&words, &["unit", "units"], unit_between),
                up: stated(&words, &["up"], axis_between),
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

/// In lower case, with each sign as a word. A hyphen stays within a name such as `Wall-Unit-M`.
fn spaced(comment: &str) -> String {
    let mut spaced = String::new();
    for letter in comment.to_lowercase().chars() {
        match letter {
            ':' | '=' => spaced.push_str(" : "),
            '"' | '\'' | '+' | '#' => spaced.push(' '),
            '-' | '_' | '.' => spaced.push(letter),
            _ if letter.is_alphanumeric() || letter.is_whitespace() => spaced.push(letter),
            _ => spaced.push_str(" , "),
        }
    }
    let joined = ["-axis", "_axis"].iter();
    let spaced = joined.fold(spaced, |text, word| text.replace(word, " axis"));
    spaced.replace("upaxis", "up axis").replace("-up", " up")
}

/// What `read` makes of the words before and after each of `keys`, unless those disagree.
fn stated<T: PartialEq>(
    words: &[&str],
    keys: &[&str],
    read: fn(&[&str], &[&str]) -> Option<T>,
) -> Option<T> {
    let places = (0..words.len()).filter(|&at| keys.contains(&words[at]));
    let mut values = places.filter_map(|at| read(&words[..at], &words[at + 1..]));
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

/// `cm as units`, `units: cm` or `file units are in cm`, but not `kitchen unit in oak`.
fn unit_between(before: &[&str], after: &[&str]) -> Option<LengthUnit> {
    const LEADS: [&str; 9] = [
        ",", "the", "all", "file", "scene", "model", "length", "linear", "export",
    ];
    if let [.., unit, "as"] = before
        && let Ok(unit) = unit.parse()
    {
        return Some(unit);
    }
    let is_subject = before.last().is_none_or(|word| LEADS.contains(word));
    match after {
        [":", "in"] | [":", "in", ",", ..] => "in".parse().ok(),
        [":", "in", unit, ..] | [":", unit, ..] => unit.parse().ok(),
        ["is" | "are", "in", unit, ..] | ["is" | "are" | "in", unit, ..] | [unit, ..] => {
            unit.parse().ok().filter(|_| is_subject && *unit != "in")
        }
        [] => None,
    }
}

/// `Z up`, `Z axis is up`, `up: Z` or `up axis Z`, but not `up Z`, as in `Y up Z forward`.
fn axis_between(before: &[&str], after: &[&str]) -> Option<UpAxis> {
    let behind = match after {
        ["axis", ":" | "is", axis, ..] | ["axis" | ":", axis, ..] => axis.parse().ok(),
        _ => None,
    };
    let in_front = match before {
        // That axis belongs to another key, as in `forward: Y up: Z`.
        [.., ":" | "axis" | "forward", _] if behind.is_some() => None,
        [.., axis, "axis", "is"] | [.., axis, "axis" | "is"] | [.., axis] => axis.parse().ok(),
        [] => None,
    };
    in_front.or(behind)
}
