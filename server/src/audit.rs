//! The server's own audit log: backups, new keys, and what is done to whole worlds. It is a JSON
//! object on each line. Invites are in their world's journal, so that they move with it.

use std::io;

use jarvig_protocol::access::AuditEvent;
use jarvig_protocol::printable;

use crate::host::unix_millis;
use crate::store::Depot;

/// The action whose `detail` is this, and then the world's earlier name.
pub const RENAMED: (&str, &str) = ("rename", "from ");

pub fn event(author: &str, action: &str, subject: &str, detail: impl Into<String>) -> AuditEvent {
    AuditEvent {
        time: unix_millis(),
        author: author.into(),
        action: action.into(),
        subject: subject.into(),
        detail: detail.into(),
    }
}

/// Puts an event in the log on standard error.
pub fn trace(event: &AuditEvent) {
    let [author, subject, detail] =
        [&event.author, &event.subject, &event.detail].map(|it| printable(it));
    tracing::info!(
        action = event.action,
        author = &*author,
        subject = &*subject,
        detail = &*detail,
        "audit"
    );
}

/// What it describes goes ahead even if this fails: a backup is most wanted on a full disk.
pub fn record(depot: &dyn Depot, event: &AuditEvent) {
    trace(event);
    let line = serde_json::to_string(event).map_err(io::Error::from);
    if let Err(error) = line.and_then(|it| depot.append_to_audit(&(it + "\n"))) {
        tracing::error!("cannot add to the audit log: {error}");
    }
}

/// Oldest first. A line that a kill or a full disk has cut short is passed over.
pub fn read(depot: &dyn Depot) -> io::Result<Vec<AuditEvent>> {
    let text = depot.read_audit()?;
    Ok(text
        .lines()
        .filter_map(|it| serde_json::from_str(it).ok())
        .collect())
}

/// What the world that once had this name is called now, if it has been renamed.
pub fn present_name(depot: &dyn Depot, name: &str) -> io::Result<Option<String>> {
    let (events, mut present) = (read(depot)?, None);
    for event in events.into_iter().filter(|it| it.action == RENAMED.0) {
        let from = event.detail.strip_prefix(RENAMED.1);
        if from == Some(name) || from == present.as_deref() {
            present = Some(event.subject);
        }
    }
    Ok(present)
}
