//! Reading and showing text that someone else wrote.

use std::borrow::Cow;

/// A text file's bytes as text: UTF-8, or what its byte order mark says. `None` if they are neither.
pub fn decode_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, is_malformed) = decode_text_lossy(bytes);
    (!is_malformed).then_some(text)
}

/// Like [`decode_text`], with U+FFFD for what is malformed. Says whether anything was.
pub fn decode_text_lossy(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, is_malformed)
}

/// Escapes whatever would act on a terminal or a log instead of showing in it: control
/// characters, line separators and the marks that reverse the direction of what follows.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(acts) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if acts(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

fn acts(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// How a name is shown: as it is, or `Unnamed`.
pub fn or_unnamed(name: &str) -> &str {
    if name.is_empty() { "Unnamed" } else { name }
}

/// The start of `text`, short enough to quote in an error.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_and_line_breaks_stay_text() {
        assert_eq!(
            printable("a\x1b[2J\nb\u{202e}\u{9b}"),
            "a\\u{1b}[2J\\nb\\u{202e}\\u{9b}"
        );
        assert_eq!(printable("Lampe é 灯 \"1\""), "Lampe é 灯 \"1\"");
    }
}
