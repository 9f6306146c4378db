//! Numbers, names and the server's messages, as the editor writes and reads them.

mod sum;

use jarvig_protocol::{EntityUuid, limits};

pub use self::sum::Operator;

/// A number with its noun: "1 edit", "2 edits".
pub fn count(number: usize, one: &str, many: &str) -> String {
    let noun = if number == 1 { one } else { many };
    format!("{} {noun}", digits(number))
}

/// A number, with commas between its thousands.
pub fn digits(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", digits(thousands), number % 1000),
    }
}

/// The server's words for where room is short: begun with a capital, and without the uuid that it
/// puts in brackets after each name.
pub fn sentence(text: &str) -> String {
    let mut pieces = text.split(" (");
    let mut chars = pieces.next().unwrap_or_default().chars();
    let first = chars.next().into_iter().flat_map(char::to_uppercase);
    let mut sentence: String = first.chain(chars).collect();
    for piece in pieces {
        match piece.split_once(')') {
            Some((inside, rest)) if inside.parse::<EntityUuid>().is_ok() => sentence += rest,
            _ => sentence.extend([" (", piece]),
        }
    }
    sentence
}

/// `PointLight` as "Point Light", and `cast_shadows` as "Cast shadows".
pub fn words(name: &str) -> String {
    let mut words = String::new();
    for letter in name.chars() {
        match letter {
            _ if words.is_empty() => words.extend(letter.to_uppercase()),
            '_' => words.push(' '),
            _ if letter.is_uppercase() && words.ends_with(char::is_lowercase) => {
                words.extend([' ', letter])
            }
            _ => words.push(letter),
        }
    }
    words
}

/// `name` and then `suffix`, with as much of the name as a name has room for.
pub fn suffixed(name: &str, suffix: &str) -> String {
    let end = name.floor_char_boundary(limits::NAME_BYTES - suffix.len());
    [&name[..end], suffix].concat()
}

/// `base`, or that with the first number that makes a name which is not taken.
pub fn free_name(base: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| suffixed(base, &format!(" {number}")));
    let mut names = std::iter::once(base.to_owned()).chain(numbered);
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

/// At least three decimals and four significant digits, without trailing zeros.
pub fn format_number(x: f64) -> String {
    if x == 0.0 {
        return "0".into();
    }
    let trimmed = |text: &str| text.trim_end_matches('0').trim_end_matches('.').to_owned();
    if x.abs() >= 1e15 {
        return format!("{x:e}");
    } else if x.abs() < 1e-4 {
        let text = format!("{x:.2e}");
        let (digits, exponent) = text.split_once('e').unwrap_or_default();
        return format!("{}e{exponent}", trimmed(digits));
    }
    let decimals = (3.0 - x.abs().log10().floor()).max(3.0) as usize;
    trimmed(&format!("{x:.decimals$}"))
}

/// A length in metres, to the millimetre, without its unit.
pub fn format_length(metres: f64) -> String {
    format_number((metres * 1e3).round() / 1e3 + 0.0)
}

/// "2 × 0.25 × 3 m", to the millimetre.
pub fn format_size(sides: &[f64]) -> String {
    let sides = sides.iter().copied().map(format_length);
    Vec::from_iter(sides).join(" × ") + " m"
}

/// Reads a finite number, or a sum. A comma is a decimal point, and the field's unit may follow.
pub fn parse_number(text: &str, unit: &str) -> Option<f64> {
    let text = text.trim();
    sum::evaluate(text.strip_suffix(unit).unwrap_or(text))
}

/// Reads what to do to a number: `+=1`, `*=2`.
pub fn parse_adjustment(text: &str, unit: &str) -> Option<(Operator, f64)> {
    let (operator, rest) = Operator::split_off(text)?;
    Some((operator, parse_number(rest.strip_prefix('=')?, unit)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_number_is_written_in_threes() {
        let written = [0, 999, 1000, 1_020_003].map(digits);
        assert_eq!(written, ["0", "999", "1,000", "1,020,003"]);
    }

    #[test]
    fn a_sentence_drops_uuids_and_keeps_other_brackets() {
        let text = format!("the name of \"a (b)\" ({}) stays (", EntityUuid::random());
        assert_eq!(sentence(&text), "The name of \"a (b)\" stays (");
    }

    #[test]
    fn a_comma_is_a_decimal_point() {
        for text in ["1,5", " 1.5 ", "1,5 m", "15e-1", "+1,5m"] {
            assert_eq!(parse_number(text, "m"), Some(1.5), "{text}");
        }
        for text in ["", "m", "1,5,0", "1.5 cd", "nan", "inf", "1e999", "灯"] {
            assert_eq!(parse_number(text, "m"), None, "{text}");
        }
    }

    #[test]
    fn numbers_show_short_but_never_as_zero_unless_they_are() {
        for (number, text) in [
            (-0.0, "0"),
            (100.0, "100"),
            (0.1 + 0.2, "0.3"),
            (0.00125, "0.00125"),
            (-1e-6, "-1e-6"),
            (1.5e300, "1.5e300"),
            (1e9 + 0.125, "1000000000.125"),
        ] {
            assert_eq!(format_number(number), text);
        }
    }
}
