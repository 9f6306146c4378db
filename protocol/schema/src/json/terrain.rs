//! Strokes and heights as JSON.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::{Keys, number, numbers, text};
use crate::terrain::{Brush, Heights, Stroke, TileId};
use crate::text::excerpt;
use crate::{Command, Refusal};

pub(super) fn sculpt(keys: &mut Keys<'_, '_>) -> Result<Command, Refusal> {
    let brush = |given| {
        let (name, names) = (text(given)?, Brush::ALL.map(|row| row.1).join(", "));
        let found = Brush::ALL.into_iter().find(|row| row.1 == name);
        (found.map(|row| row.0)).ok_or_else(|| format!("expected one of {names}"))
    };
    let dabs = |given: &Value| {
        let dabs = given
            .as_array()
            .and_then(|list| list.iter().map(numbers).collect());
        dabs.ok_or_else(|| "expected a list of [x, z]".to_owned())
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
