//! The lines and words of OBJ and MTL files.

use std::borrow::Cow;

/// With each statement on one line, and no line that ends in a backslash. Lines keep their numbers.
pub fn joined(text: Cow<'_, str>) -> Cow<'_, str> {
    let ends_a_line = |(at, _)| {
        let rest: &str = &text[at + 1..];
        rest.trim_start_matches([' ', '\t', '\r']).starts_with('\n')
    };
    if !text.match_indices('\\').any(ends_a_line) {
        return text;
    }
    let (mut joined, mut breaks) = (String::with_capacity(text.len() + 1), 0);
    let mut lines = text.split('\n').peekable();
    while let Some(line) = lines.next() {
        let start = line.trim_ascii_end().strip_suffix('\\');
        joined.push_str(start.map_or(line, |start| start.trim_end_matches('\\')));
        let Some(next) = lines.peek() else {
            break;
        };
        breaks += 1;
        match start.is_some_and(|start| continues(start, next)) {
            true => joined.push(' '),
            false => joined.extend(std::iter::repeat_n('\n', std::mem::take(&mut breaks))),
        }
    }
    joined.into()
}

/// Whether the backslash after `start` continues a statement. One may also end a comment or a path.
fn continues(start: &str, next: &str) -> bool {
    let has_comment = (start.split_ascii_whitespace()).any(|word| word.starts_with('#'));
    let is_apart = start.is_empty() || start.ends_with([' ', '\t']);
    let starts_a_number = |letter: char| letter.is_ascii_digit() || "+-.".contains(letter);
    !has_comment && (is_apart || next.trim_ascii_start().starts_with(starts_a_number))
}

/// A line's first word, and the rest.
pub fn statement(line: &str) -> (&str, &str) {
    let line = line.trim_ascii();
    let end = line.bytes().position(|it| it.is_ascii_whitespace());
    let (keyword, rest) = line.split_at(end.unwrap_or(line.len()));
    (keyword, rest.trim_ascii_start())
}

/// A name or path without the comment after it. The `#` of `Material #25` starts none.
pub fn name(rest: &str) -> &str {
    rest.split(" # ").next().unwrap_or(rest).trim_ascii()
}

/// The words before a comment.
pub fn words(rest: &str) -> impl Iterator<Item = &str> + Clone {
    rest.split_ascii_whitespace()
        .take_while(|word| !word.starts_with('#'))
}

/// A finite number. Some exporters write the decimal comma of their user's language.
pub fn finite(word: &str) -> Option<f64> {
    let with_point = |_| word.trim_end_matches(',').replace(',', ".").parse();
    let number: f64 = word.parse().or_else(with_point).ok()?;
    number.is_finite().then_some(number)
}
