//! The commands that read and use a world's past.

use anyhow::{Result, bail};
use jarvig_link::Link;
use jarvig_protocol::history::{Change, EntityChange, HistoryFilter, StepSummary};
use jarvig_protocol::wire::{Query, QueryResult};
use jarvig_protocol::{Command, EntityUuid, limits};
use serde_json::{Value, json};

use super::output::Output;
use super::requests::execute;
use jarvig_view::time;

pub const OTHER_ANSWER: &str = "the server answered another question";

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
    let Arguments {
        entity,
        author,
        limit,
    } = arguments;
    let mut filter = HistoryFilter {
        entity,
        author,
        ..HistoryFilter::default()
    };
    let (mut left, mut failure, mut page) =
        (limit.unwrap_or(usize::MAX), Ok(()), Vec::new().into_iter());
    let steps = std::iter::from_fn(|| {
        if page.len() == 0 && left > 0 {
            filter.limit = left.min(limits::HISTORY_PAGE);
            let steps = read_page(link, &filter)
                .map_err(|error| failure = Err(error))
                .ok()?;
            left = if steps.len() < filter.limit {
                0
            } else {
                left - filter.limit
            };
            filter.before = steps.last()?.revision;
            page = steps.into_iter();
        }
        page.next()
    });
    if out.wants_json {
        out.json_array(steps.map(|step| {
            json!({
                "revision": step.revision,
                "author": step.author,
                "time": time::utc(step.time),
                "label": step.label,
                "tool": step.tool.to_string(),
            })
        }))?;
        out.json_piece('\n')?;
    } else {
        for StepSummary {
            revision,
            author,
            time,
            label,
            ..
        } in steps
        {
            out.line(format_args!(
                "{revision:>7}  {}  {author:12} {label}",
                time::local(time)
            ))?;
        }
    }
    failure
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
        return execute(link, command, out, |it| {
            format!("\"{name}\" names revision {}", it.revision)
        });
    }
    let QueryResult::Checkpoints(checkpoints) = link.read(Query::Checkpoints)? else {
        bail!(OTHER_ANSWER)
    };
    if out.wants_json {
        let list = checkpoints.iter().map(|it| {
            json!({"name": it.name, "revision": it.revision, "author": it.author, "time": time::utc(it.time)})
        });
        return Ok(out.json(&list.collect())?);
    }
    for it in &checkpoints {
        out.line(format_args!(
            "{:>7}  {}  {:12} {}",
            it.revision,
            time::local(it.time),
            it.author,
            it.name
        ))?;
    }
    if checkpoints.is_empty() {
        out.line("There are no checkpoints. `jarvig checkpoint NAME` makes one.")?;
    }
    Ok(())
}

pub fn delete_checkpoint(link: &mut Link, name: String, out: &mut Output) -> Result<()> {
    let command = Command::DeleteCheckpoint { name: name.clone() };
    execute(link, command, out, |_| {
        format!("Deleted the checkpoint \"{name}\"")
    })
}

pub fn locks(link: &mut Link, out: &mut Output) -> Result<()> {
    // The locks come before the answer to any query.
    link.status()?;
    let replica = link.replica();
    let describe = |uuid| Some((replica.locked_by(uuid)?, &replica.row(uuid)?.name, uuid));
    let mut locks: Vec<_> = replica.locked().filter_map(describe).collect();
    locks.sort_unstable();
    if out.wants_json {
        out.json_array(locks.iter().map(|(holder, name, uuid)| {
            json!({"uuid": uuid.to_string(), "name": name, "locked_by": holder})
        }))?;
        return Ok(out.json_piece('\n')?);
    }
    for (holder, name, uuid) in &locks {
        out.line(format_args!("{uuid}  {holder:12} {name}"))?;
    }
    if locks.is_empty() {
        out.line("Nothing is locked.")?;
    }
    Ok(())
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
    let (added, removed, changed) = (
        found.assets_added,
        found.assets_removed,
        found.assets_changed,
    );
    if out.wants_json {
        let entity = |it: &EntityChange| {
            let (change, fields) = describe(&it.change);
            json!({"uuid": it.uuid.to_string(), "name": it.name, "change": change, "fields": fields})
        };
        return Ok(out.json(&json!({
                   "entities": found.entities.iter().map(entity).collect::<Value>(),
                   "entity_count": found.entity_count,
                   "assets_added": added,
                   "assets_removed": removed,
        "assets_changed": changed,
               }))?);
    }
    for EntityChange { uuid, name, change } in &found.entities {
        let (change, fields) = describe(change);
        let fields = if fields.is_empty() {
            String::new()
        } else {
            format!(": {}", fields.join(", "))
        };
        out.line(format_args!("{change:8} {uuid}  {name}{fields}"))?;
    }
    if let more @ 1.. = found
        .entity_count
        .saturating_sub(found.entities.len() as u64)
    {
        out.line(format_args!("and {more} more entities"))?;
    }
    if (added, removed, changed) != (0, 0, 0) {
        out.line(format_args!(
            "Assets: {added} added, {removed} removed, {changed} changed"
        ))?;
    } else if found.entity_count == 0 {
        out.line(format_args!("Nothing has changed since \"{name}\""))?;
    }
    Ok(())
}

fn describe(change: &Change) -> (&str, &[String]) {
    match change {
        Change::Added => ("added", &[]),
        Change::Removed => ("removed", &[]),
        Change::Changed(fields) => ("changed", fields),
    }
}
