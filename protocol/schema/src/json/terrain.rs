//! Strokes and heights as JSON.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::{Keys, boolean, id, number, numbers, text};
use crate::terrain::{Brush, Heights, Paint, PaintStroke, Stroke, TileId};
use crate::text::excerpt;
use crate::{Command, ErrorKind, Refusal};

pub(super) fn sculpt(keys: &mut Keys<'_, '_>) -> Result<Command, Refusal> {
    let brush = |given| {
        let (name, names) = (text(given)?, Brush::ALL.map(|row| row.1).join(", "));
        let found = Brush::ALL.into_iter().find(|row| row.1 == name);
        (found.map(|row| row.0)).ok_or_else(|| format!("expected one of {names}"))
    };
    Ok(Command::Sculpt {
        target: keys.target()?,
        stroke: Box::new(Stroke {
            brush: keys.required("brush", brush)?,
            radius: keys.required("radius", number)?,
            strength: keys.required("strength", number)?,
            height: keys.optional("height", number)?,
            dabs: keys.required("dabs", dabs)?,
        }),
    })
}

pub(super) fn paint(keys: &mut Keys<'_, '_>) -> Result<Command, Refusal> {
    let target = keys.target()?;
    let paint = match (
        keys.optional("material", id)?,
        keys.optional("hole", boolean)?,
    ) {
        (Some(material), None) => Paint::Material(material),
        (None, Some(true)) => Paint::Hole,
        (None, Some(false)) => Paint::Fill,
        _ => {
            let message = "Paint needs either \"material\" or \"hole\"";
            return Err(ErrorKind::InvalidValue.because(message));
        }
    };
    let mut stroke = Box::new(PaintStroke::everywhere(paint));
    let some_dabs = |given| match dabs(given)? {
        none if none.is_empty() => Err("leave it out to paint the whole terrain".into()),
        some => Ok(some),
    };
    if let Some(dabs) = keys.optional("dabs", some_dabs)? {
        (stroke.dabs, stroke.radius) = (dabs, keys.required("radius", number)?);
    }
    let range = |given| numbers(given).ok_or_else(|| "expected [least, greatest]".to_owned());
    stroke.strength = keys
        .optional("strength", number)?
        .unwrap_or(stroke.strength);
    stroke.slope = keys.optional("slope", range)?;
    stroke.height = keys.optional("height", range)?;
    Ok(Command::Paint { target, stroke })
}

fn dabs(given: &Value) -> Result<Vec<[f64; 2]>, String> {
    let dabs = (given.as_array()).and_then(|list| list.iter().map(numbers).collect());
    dabs.ok_or_else(|| "expected a list of [x, z]".to_owned())
}

/// Each tile's bytes in Base64, under its X and Z.
pub(super) fn heights_to_json(heights: &Heights) -> Value {
    let tile = |(TileId([x, z]), bytes)| (format!("{x},{z}"), BASE64_STANDARD.encode(bytes));
    heights.tiles().map(tile).collect()
}

pub(super) fn heights_from_json(given: &Map<String, Value>) -> Result<Heights, String> {
    let tile = |(key, bytes): (&String, &Value)| {
        let id = (key.split_once(',')).and_then(|(x, z)| Some([x.parse().ok()?, z.parse().ok()?]));
        let bytes = bytes
            .as_str()
            .and_then(|text| BASE64_STANDARD.decode(text).ok());
        (id.map(TileId).zip(bytes))
            .ok_or_else(|| format!("\"{}\" is not \"X,Z\" with a tile in Base64", excerpt(key)))
    };
    let tiles = given.iter().map(tile).collect::<Result<Vec<_>, _>>()?;
    Heights::from_tiles(tiles).map_err(|error| error.to_string())
}
