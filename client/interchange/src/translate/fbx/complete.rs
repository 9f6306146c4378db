//! Whether an FBX file is all there. ufbx reads as far as it needs, and takes a file that ends
//! between two sections for one that has no more.

use crate::report::{Result, refuse};

/// Follows the top-level records, each of which starts with where it ends, to the empty last one.
pub fn check_binary(bytes: &[u8]) -> Result<()> {
    /// From this version on, offsets have 64 bits.
    const WIDE: u64 = 7500;
    let is_big_endian = bytes.get(22).is_some_and(|&flag| flag != 0);
    let number = |at: usize, size: usize| {
        let digits = bytes.get(at..at + size)?.iter();
        let append = |sum: u64, &digit: &u8| sum << 8 | u64::from(digit);
        Some(if is_big_endian {
            digits.fold(0, append)
        } else {
            digits.rfold(0, append)
        })
    };
    let (version, found) = (number(23, 4).unwrap_or(0), bytes.len());
    let (mut at, size) = (27, if version >= WIDE { 8 } else { 4 });
    loop {
        // Only the last record's zeros can pass for the start of a record that is not all there.
        match number(at, size).filter(|_| at + 3 * size < found) {
            Some(0) => return Ok(()),
            Some(end) if end > found as u64 => {
                refuse!("it is cut off: a section ends at byte {end}, and there are {found}")
            }
            Some(end) if end > at as u64 => at = end as usize,
            Some(_) => refuse!("it is damaged: the section at byte {at} ends before it starts"),
            None => refuse!("it is cut off after {found} bytes"),
        }
    }
}

/// Its braces must close, and its objects must be followed by their connections.
pub fn check_ascii(text: &str) -> Result<()> {
    let (mut depth, mut line_start, mut at) = (0_usize, 0, 0);
    let mut sections = foldhash::HashSet::default();
    let bytes = text.as_bytes();
    let past = |at: usize, end: char| Some(at + 1 + text[at + 1..].find(end)?);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => match past(at, '"') {
                Some(end) => at = end,
                None => refuse!("it is cut off within a string"),
            },
            b';' => {
                at = past(at, '\n').unwrap_or(bytes.len());
                line_start = at;
            }
            b'{' => {
                if depth == 0 {
                    let mut lines = text[line_start..at].trim_end().rsplit('\n');
                    sections.extend(lines.next().map(str::trim));
                    line_start = at;
                }
                depth += 1;
            }
            b'}' => {
                depth = depth.saturating_sub(1);
                line_start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    if depth > 0 {
        refuse!(
            "it is cut off: it ends within a section, at line {}",
            text.lines().count()
        );
    }
    if sections.contains("Objects:") && !sections.contains("Connections:") {
        refuse!("it is cut off: its objects are not followed by their connections");
    }
    if sections.is_empty() {
        refuse!("it holds no section of an FBX file");
    }
    Ok(())
}
