//! The lines of the output log.

use std::collections::VecDeque;

use jarvig_protocol::printable;

const KEPT_LINES: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Info,
    Warning,
    Error,
}

#[derive(Debug)]
pub struct Line {
    pub level: Level,
    /// Free of control characters.
    pub text: String,
}

/// The most recent lines. Each also goes to `tracing`.
#[derive(Debug, Default)]
pub struct OutputLog {
    lines: VecDeque<Line>,
}

impl OutputLog {
    pub fn write(&mut self, level: Level, text: &str) {
        let text = printable(text).into_owned();
        match level {
            Level::Info => tracing::info!(target: "jarvig::output", "{text}"),
            Level::Warning => tracing::warn!(target: "jarvig::output", "{text}"),
            Level::Error => tracing::error!(target: "jarvig::output", "{text}"),
        }
        if self.lines.len() == KEPT_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(Line { level, text });
    }

    /// Oldest first.
    pub fn lines(&self) -> &VecDeque<Line> {
        &self.lines
    }

    pub fn clear(&mut self) {
        self.lines.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_forge_a_line_or_steer_a_terminal() {
        let mut log = OutputLog::default();
        log.write(Level::Info, "Deleted a\n\x1b[2Jb");
        assert_eq!(log.lines()[0].text, "Deleted a\\n\\u{1b}[2Jb");
    }

    #[test]
    fn the_oldest_lines_make_room() {
        let mut log = OutputLog::default();
        (0..=KEPT_LINES).for_each(|n| log.write(Level::Info, &n.to_string()));
        assert_eq!(log.lines().len(), KEPT_LINES);
        assert_eq!(log.lines()[0].text, "1");
    }
}
