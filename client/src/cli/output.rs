//! Standard output and standard error, on which users' text stays text.

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::Result;
use jarvig_protocol::printable;
use serde_json::Value;

pub struct Output {
    /// Whether `--json` was given.
    pub wants_json: bool,
    stdout: BufWriter<StdoutLock<'static>>,
}

impl Output {
    pub fn new(wants_json: bool) -> Self {
        Self {
            wants_json,
            stdout: BufWriter::new(io::stdout().lock()),
        }
    }

    /// A line for people.
    pub fn line(&mut self, text: impl Display) -> Result<()> {
        Ok(writeln!(self.stdout, "{}", printable(&text.to_string()))?)
    }

    /// A line of JSON.
    pub fn json(&mut self, value: &Value) -> Result<()> {
        Ok(writeln!(self.stdout, "{}", json_text(value))?)
    }

    /// Whichever of the two was asked for.
    pub fn either(&mut self, json: Value, text: impl Display) -> Result<()> {
        match self.wants_json {
            true => self.json(&json),
            false => self.line(text),
        }
    }

    /// One JSON array, or a line for each item.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        to_json: impl Fn(T) -> Value,
        to_text: impl Fn(T) -> String,
    ) -> Result<()> {
        let mut items = items.into_iter();
        if !self.wants_json {
            return items.try_for_each(|item| self.line(to_text(item)));
        }
        self.json_array(items.map(to_json))?;
        self.json_piece('\n')
    }

    /// A line for people if `is_due`, and nothing for programs.
    pub fn note_if(&mut self, is_due: bool, text: &str) -> Result<()> {
        match is_due && !self.wants_json {
            true => self.line(text),
            false => Ok(()),
        }
    }

    /// Punctuation between the values of a line that is too long to build whole.
    pub fn json_piece(&mut self, piece: impl Display) -> Result<()> {
        Ok(write!(self.stdout, "{piece}")?)
    }

    /// An array within such a line.
    pub fn json_array(&mut self, values: impl Iterator<Item = Value>) -> Result<()> {
        self.json_piece('[')?;
        for (index, value) in values.enumerate() {
            let comma = if index == 0 { "" } else { "," };
            self.json_piece(format_args!("{comma}{}", json_text(&value)))?;
        }
        self.json_piece(']')
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.stdout.flush()?)
    }
}

/// JSON needs only the ASCII controls escaped; a terminal acts on more than those.
fn json_text(value: &Value) -> String {
    let text = value.to_string();
    if printable(&text).len() == text.len() {
        return text;
    }
    let escape = |c: char| match printable(c.encode_utf8(&mut [0; 4])).len() == c.len_utf8() {
        true => c.to_string(),
        false => format!("\\u{:04x}", u32::from(c)),
    };
    text.chars().map(escape).collect()
}

/// A line on standard error.
pub fn print_error(message: impl Display) {
    writeln!(io::stderr(), "jarvig: {}", printable(&message.to_string())).ok();
}

/// A line on standard error for each, after `prefix`.
pub fn print_each(prefix: &str, messages: &[impl Display]) {
    for message in messages {
        print_error(format_args!("{prefix}: {message}"));
    }
}

/// Whether the error is that of `jarvig outline | head`, which deserves no message.
pub fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_escapes_what_a_terminal_would_act_on_and_reads_back_the_same() {
        let value = Value::from("é\u{1b}\u{9b}\u{202e}灯");
        assert_eq!(json_text(&value), r#""é\u001b\u009b\u202e灯""#);
        assert_eq!(json_text(&value).parse::<Value>().unwrap(), value);
    }
}
