//! The commands that read and use a world's past.

use anyhow::{Result, bail};
use jarvig_link::Link;
use jarvig_protocol::history::{Change, Checkpoint, EntityChange, HistoryFilter, StepSummary};
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Command, EntityUuid, limits};
use jarvig_view::time;
use serde_json::{Value, json};

use super::OTHER_ANSWER;
use super::output::Output;
use super::requests::execute;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only the steps that changed this entity, which may since have been deleted
    #[arg(long, value_name = "UUID")]
    entity: Option<EntityUuid>,
    /// Only this user's steps
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Only the newest N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub fn list(link: &mut Link, arguments: Arguments, out: &mut Output) -> Result<()> {
    let mut filter = HistoryFilter {
        entity: arguments.entity,
        author: arguments.author,
        ..HistoryFilter::default()
    };
    let (mut left, mut failure) = (arguments.limit.unwrap_or(usize::MAX), Ok(()));
    let pages = std::iter::from_fn(|| {
        filter.limit = (left > 0).then_some(left.min(limits::HISTORY_PAGE))?;
        let page = read_page(link, &filter);
        let steps = page.map_err(|error| failure = Err(error)).ok()?;
        let is_last = steps.len() < filter.limit;
        left = if is_last { 0 } else { left - filter.limit };
        filter.before = steps.last()?.revision;
        Some(steps)
    });
    let to_json = |step: StepSummary| {
        json!({
            "revision": step.revision,
            "author": step.author,
            "time": time::utc(step.time),
            "label": step.label,
            "tool": step.tool.to_string(),
        })
    };
    let to_text = |step: StepSummary| row(step.revision, step.time, &step.author, &step.label);
    out.list(pages.flatten(), to_json, to_text)?;
    failure
}

/// A line in a list of steps or checkpoints.
fn row(revision: u64, time: u64, author: &str, name: &str) -> String {
    format!("{revision:>7}  {}  {author:12} {name}", time::local(time))
}

fn read_page(link: &mut Link, filter: &HistoryFilter) -> Result<Vec<StepSummary>> {
    while link.poll().is_some() {}
    match link.read(Query::History(filter.clone()))? {
        QueryResult::History(steps) => Ok(steps),
        _ => bail!(OTHER_ANSWER),
    }
}

pub fn checkpoint(link: &mut Link, name: Option<String>, out: &mut Output) -> Result<()> {
    if let Some(name) = name {
        let command = Command::Checkpoint { name: name.clone() };
        return execute(link, command, out, |outcome| {
            format!("\"{name}\" names revision {}", outcome.revision)
        });
    }
    let QueryResult::Checkpoints(checkpoints) = link.read(Query::Checkpoints)? else {
        bail!(OTHER_ANSWER)
    };
    let to_json = |point: &Checkpoint| {
        let time = time::utc(point.time);
        json!({"name": point.name, "revision": point.revision, "author": point.author, "time": time})
    };
    let to_text = |point: &Checkpoint| row(point.revision, point.time, &point.author, &point.name);
    out.list(&checkpoints, to_json, to_text)?;
    let none = "There are no checkpoints. `jarvig checkpoint NAME` makes one.";
    out.note_if(checkpoints.is_empty(), none)
}

pub fn delete_checkpoint(link: &mut Link, name: String, out: &mut Output) -> Result<()> {
    let done = format!("Deleted the checkpoint \"{name}\"");
    execute(link, Command::DeleteCheckpoint { name }, out, |_| done)
}

pub fn locks(link: &mut Link, out: &mut Output) -> Result<()> {
    // The locks come before the answer to any query.
    link.status()?;
    let replica = link.replica();
    let describe = |uuid| Some((replica.locked_by(uuid)?, &replica.row(uuid)?.name, uuid));
    let mut locks: Vec<_> = replica.locked().filter_map(describe).collect();
    locks.sort_unstable();
    out.list(
        &locks,
        |(holder, name, uuid)| json!({"uuid": uuid.to_string(), "name": name, "locked_by": holder}),
        |(holder, name, uuid)| format!("{uuid}  {holder:12} {name}"),
    )?;
    out.note_if(locks.is_empty(), "Nothing is locked.")
}

pub fn restore(
    link: &mut Link,
    name: String,
    entities: Vec<EntityUuid>,
    out: &mut Output,
) -> Result<()> {
    let command = Command::Restore {
        checkpoint: name.clone(),
        entities,
    };
    execute(link, command, out, |outcome| match outcome.changed {
        true => format!("Restored to \"{name}\", as revision {}", outcome.revision),
        false => format!("Nothing to restore: it is as it was at \"{name}\""),
    })
}

pub fn diff(link: &mut Link, name: String, out: &mut Output) -> Result<()> {
    let QueryResult::Diff(found) = link.read(Query::Diff(name.clone()))? else {
        bail!(OTHER_ANSWER)
    };
    let (added, removed) = (found.assets_added, found.assets_removed);
    let (changed, count) = (found.assets_changed, found.entity_count);
    if out.wants_json {
        let entity = |EntityChange { uuid, name, change }: &EntityChange| {
            let (change, fields) = describe(change);
            json!({"uuid": uuid.to_string(), "name": name, "change": change, "fields": fields})
        };
        return out.json(&json!({
            "entities": found.entities.iter().map(entity).collect::<Value>(),
            "entity_count": count,
            "assets_added": added,
            "assets_removed": removed,
            "assets_changed": changed,
        }));
    }
    for EntityChange { uuid, name, change } in &found.entities {
        let (change, fields) = describe(change);
        let colon = if fields.is_empty() { "" } else { ": " };
        let fields = fields.join(", ");
        out.line(format_args!("{change:8} {uuid}  {name}{colon}{fields}"))?;
    }
    if let more @ 1.. = count.saturating_sub(found.entities.len() as u64) {
        out.line(format_args!("and {more} more entities"))?;
    }
    if (added, removed, changed) == (0, 0, 0) {
        return out.note_if(count == 0, &format!("Nothing has changed since \"{name}\""));
    }
    out.line(format_args!(
        "Assets: {added} added, {removed} removed, {changed} changed"
    ))
}

fn describe(change: &Change) -> (&str, &[String]) {
    match change {
        Change::Added => ("added", &[]),
        Change::Removed => ("removed", &[]),
        Change::Changed(fields) => ("changed", fields),
    }
}
