//! `jarvig find` and `jarvig check`.

use std::process::ExitCode;

use anyhow::Result;
use jarvig_link::Link;
use jarvig_protocol::problems::Problem;
use jarvig_protocol::wire::Query;
use serde_json::json;

use super::inspect::Row;
use super::output::{Output, print_error};

/// How many matches are read at once.
const PAGE: usize = 4096;

pub fn find(link: &mut Link, search: &str, out: &mut Output) -> Result<()> {
    let mut found = Vec::new();
    for page in link.find(search)?.chunks(PAGE) {
        for mut report in link.reports(Query::Existing(page.into()))? {
            report.details.components = Vec::new();
            found.push((report.details, report.class));
        }
    }
    let rows = found.iter().map(|(details, class)| Row {
        depth: 0,
        uuid: details.uuid,
        name: &details.name,
        parent: details.parent,
        class: *class,
    });
    out.list(rows, Row::into_json, Row::into_text)?;
    out.note_if(found.is_empty(), "Nothing matches")
}

pub fn check(link: &mut Link, out: &mut Output) -> Result<ExitCode> {
    let problems = link.problems()?;
    let to_json = |problem: &Problem| {
        json!({
            "entity": problem.entity.to_string(),
            "problem": problem.kind.to_string(),
            "message": problem.message,
        })
    };
    out.list(&problems.listed, to_json, |problem| problem.message.clone())?;
    out.note_if(problems.count == 0, "No problems")?;
    out.flush()?;
    if let more @ 1.. = problems.count.saturating_sub(problems.listed.len() as u64) {
        print_error(format_args!("{more} more problems are not listed"));
    }
    Ok(ExitCode::from(u8::from(problems.count > 0)))
}
