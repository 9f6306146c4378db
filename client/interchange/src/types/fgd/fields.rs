//! The properties of an FGD class, as fields.

use jarvig_protocol::limits;
use serde_json::{Value, json};

use super::tokens::{Token, Tokens};
use crate::report::{Result, Warnings, quoted, refuse};

/// Far more than any menu could show.
const MOST_CHOICES: usize = 4096;

/// One line of a property's choices or flags: its value, then its columns.
type Choice<'a> = (&'a str, Vec<String>);

/// Most properties are one field. Flags are one each, and inputs and outputs none.
pub fn read_property(tokens: &mut Tokens<'_>, warnings: &mut Warnings) -> Result<Vec<Value>> {
    let key = tokens.name("a property or ]")?;
    let is_signal = matches!(tokens.peek()?, Token::Word(_));
    if is_signal {
        tokens.next()?;
    }
    tokens.expect('(')?;
    let (kind, line) = (tokens.until_closed()?.concat().to_lowercase(), tokens.line);
    while let Token::Word("readonly" | "report") = tokens.peek()? {
        tokens.next()?;
    }
    let columns = tokens.columns()?;
    let mut choices = Vec::new();
    if tokens.eat('=')? {
        tokens.expect('[')?;
        while !tokens.eat(']')? {
            choices.push((tokens.name("a choice or ]")?, tokens.columns()?));
            if choices.len() > MOST_CHOICES {
                refuse!("line {line}: the limit is {MOST_CHOICES} choices");
            }
        }
    }
    if is_signal {
        warnings.add(format!("line {line}"), "inputs and outputs are left out");
        return Ok(Vec::new());
    }
    if kind == "flags" {
        return Ok(choices.iter().map(flag).collect());
    }
    let mut about = [0, 2]
        .map(|index| column(&columns, index).trim_end_matches('.'))
        .to_vec();
    let default = column(&columns, 1);
    let (mut field, legend) = match choices.is_empty() {
        true => (plain(&kind, default), String::new()),
        false => choice(&choices, default),
    };
    if field["default"].is_null() && !default.is_empty() && field["type"] != "entity" {
        let cause = format!(
            "the default {} does not suit {}, and is left out",
            quoted(default),
            quoted(key)
        );
        warnings.add(format!("line {line}"), cause);
    }
    about.push(&legend);
    about.retain(|part| !part.is_empty());
    field["name"] = identifier(key).into();
    field["description"] = shortened(&about.join(". "), limits::DESCRIPTION_BYTES).into();
    Ok(vec![field])
}

fn column(columns: &[String], index: usize) -> &str {
    columns.get(index).map_or("", |text| text.trim())
}

fn plain(kind: &str, default: &str) -> Value {
    let numbers = default
        .split_whitespace()
        .map(|word| word.parse::<f64>().ok().filter(|x| x.is_finite()));
    let numbers: Vec<f64> = numbers.collect::<Option<_>>().unwrap_or_default();
    let (one, three) = (
        numbers.first().filter(|_| numbers.len() == 1),
        numbers.first_chunk::<3>(),
    );
    let (kind, default) = match kind {
        "integer" | "int" if one.is_none_or(|x| x.fract() == 0.0) => (
            "int",
            json!(default.parse::<i64>().ok().or(one.map(|x| *x as i64))),
        ),
        "integer" | "int" | "float" => ("float", json!(one)),
        "boolean" | "bool" => (
            "bool",
            json!(one.map(|x| *x != 0.0).or(default.parse().ok())),
        ),
        "vector" | "origin" | "vecline" | "angle" if one.is_none() => ("vector", json!(three)),
        "angle" => ("float", json!(one)),
        "color" | "color1" | "color255" => {
            let is_bytes = kind == "color255" || numbers.iter().any(|x| *x > 1.0);
            let channel = |x: f64| (x / if is_bytes { 255.0 } else { 1.0 }).clamp(0.0, 1.0);
            (
                "color",
                json!(three.map(|rgb| rgb.map(|x| jarvig_protocol::srgb_to_linear(channel(x))))),
            )
        }
        "target_destination" => ("entity", Value::Null),
        _ => ("text", default.into()),
    };
    json!({"type": kind, "default": default})
}

/// Numbered choices go by their labels, and the legend gives the numbers.
fn choice(choices: &[Choice<'_>], default: &str) -> (Value, String) {
    let (mut options, mut legend, mut chosen) = (Vec::new(), Vec::new(), None);
    let number = |text: &str| text.parse::<f64>().ok();
    for (value, columns) in choices {
        let label = Some(column(columns, 0)).filter(|label| !label.is_empty());
        let label = label.filter(|_| value.is_empty() || number(value).is_some());
        let mut option = shortened(label.unwrap_or(value), limits::IDENTIFIER_BYTES / 2).to_owned();
        if options.contains(&option) {
            option = format!("{option} ({})", options.len() + 1);
        }
        legend.extend(label.map(|_| format!("{value} = {option}")));
        if *value == default || number(value).is_some_and(|value| Some(value) == number(default)) {
            chosen = Some(option.clone());
        }
        options.push(option);
    }
    (
        json!({"type": "enum", "options": options, "default": chosen}),
        legend.join(", "),
    )
}

fn flag((bit, columns): &Choice<'_>) -> Value {
    let label = column(columns, 0);
    let about = format!("Flag {bit}. {}", column(columns, 2));
    json!({
        "name": identifier(&if label.is_empty() { format!("flag_{bit}") } else { label.into() }),
        "type": "bool",
        "default": !matches!(column(columns, 1), "" | "0"),
        "description": shortened(about.trim_end(), limits::DESCRIPTION_BYTES),
    })
}

/// The name with `_` between its words.
pub fn identifier(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-'));
    let joined = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_");
    match shortened(&joined, limits::IDENTIFIER_BYTES / 2) {
        "" => "_".into(),
        name => name.into(),
    }
}

pub fn shortened(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
