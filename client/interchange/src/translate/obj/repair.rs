//! The geometry of an OBJ file that ufbx refuses, written again in a form that it reads. ufbx names
//! no line, and stops at faults that do no harm.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::lines::{finite, statement, words};
use crate::report::{Result, refuse};
use crate::translate::Builder;

/// What a corner's three indices count.
const LISTS: [&str; 3] = ["v", "vt", "vn"];

const MISSING_ATTRIBUTE: &str =
    "a face names texture coordinates or a normal that the file lacks, and does without";

/// Only the vertices and the faces of `text`. A fault that cannot be mended is refused with its line.
pub fn repaired(text: &str, builder: &mut Builder<'_>) -> Result<String> {
    let list_of = |keyword| LISTS.iter().position(|list| *list == keyword);
    let (mut totals, mut counts) = ([0; 3], [0; 3]);
    for list in text.lines().filter_map(|line| list_of(statement(line).0)) {
        totals[list] += 1;
    }
    let (mut repaired, mut faults) = (String::with_capacity(text.len()), BTreeMap::new());
    for (number, line) in (1..).zip(text.lines()) {
        let (keyword, rest) = statement(line);
        if let Some(list) = list_of(keyword) {
            counts[list] += 1;
            let mut numbers: Vec<_> = words(rest).take(7).map(finite).collect();
            match keyword {
                "v" if numbers.iter().take(3).flatten().count() < 3 => {
                    refuse!("line {number}: a vertex does not have three finite numbers")
                }
                "vt" | "vn" => numbers.resize(3, Some(0.0)),
                _ => {}
            }
            if numbers.contains(&None) {
                let cause = "what is not a finite number is read as 0, or in a colour as 1";
                faults.entry(cause).or_insert(number);
            }
            repaired.push_str(keyword);
            for value in numbers {
                let value = value.unwrap_or(f64::from(keyword == "v"));
                write!(repaired, " {value:?}").ok();
            }
        } else if keyword == "f" && words(rest).nth(2).is_some() {
            repaired.push('f');
            for corner in words(rest) {
                let mut parts = corner.split(['/', '#']);
                for list in 0..LISTS.len() {
                    let part = parts.next().unwrap_or_default();
                    repaired.push(if list == 0 { ' ' } else { '/' });
                    if let Some(index) = index(part, counts[list], totals[list]) {
                        write!(repaired, "{index}").ok();
                    } else if list == 0 {
                        refuse!("line {number}: a face names a vertex that does not exist");
                    } else if !matches!(part, "" | "0") {
                        faults.entry(MISSING_ATTRIBUTE).or_insert(number);
                    }
                }
            }
        }
        repaired.push('\n');
    }
    for (cause, line) in faults {
        builder.warn(format_args!("line {line}"), cause);
    }
    Ok(repaired)
}

/// From 1, if it is one of `total`. A negative one counts back from the `count` so far.
fn index(word: &str, count: i64, total: i64) -> Option<i64> {
    let index: i64 = word.trim_end_matches(['\0', '\x1a']).parse().ok()?;
    let index = if index < 0 { index + count + 1 } else { index };
    (1..=total).contains(&index).then_some(index)
}
