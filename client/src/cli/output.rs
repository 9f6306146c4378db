//! Standard output and standard error, on which users' text stays text.

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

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
    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.stdout, "{}", printable(&text.to_string()))
    }

    /// A line of JSON.
    pub fn json(&mut self, value: &Value) -> io::Result<()> {
        writeln!(self.stdout, "{}", json_text(value))
    }

    /// Punctuation between the values of a line that is too long to build whole.
    pub fn json_piece(&mut self, piece: impl Display) -> io::Result<()> {
        write!(self.stdout, "{piece}")
    }

    /// An array within such a line.
    pub fn json_array(&mut self, values: impl Iterator<Item = Value>) -> io::Result<()> {
        self.json_piece('[')?;
        for (index, value) in values.enumerate() {
            let comma = if index == 0 { "" } else { "," };
            self.json_piece(format_args!("{comma}{}", json_text(&value)))?;
        }
        self.json_piece(']')
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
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

/// Whether the error is that of `jarvig outline | head`, which deserves no message.
pub fn is_broken_pipe(error: &anyhow::Error) -> bool {
    (error.downcast_ref::<io::Error>()).is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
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
