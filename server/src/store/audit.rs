//! The server's own audit log: backups, new keys, and what is done to whole worlds. It is a JSON
//! object on each line. Invites are in their world's journal, so that they move with it.

use std::io;

use jarvig_protocol::access::AuditEvent;

use super::StorageBackend;
use crate::journal::log_audit_event;
use crate::system::unix_millis;

/// The action whose `detail` is this, and then the world's earlier name.
pub const RENAMED: (&str, &str) = ("rename", "from ");

pub fn event(author: &str, action: &str, subject: &str, detail: &str) -> AuditEvent {
    AuditEvent {
        time: unix_millis(),
        author: author.into(),
        action: action.into(),
        subject: subject.into(),
        detail: detail.into(),
    }
}

/// What it describes goes ahead even if this fails: a backup is most wanted on a full disk.
pub fn record(storage: &dyn StorageBackend, author: &str, action: &str, world: &str, detail: &str) {
    let event = event(author, action, world, detail);
    log_audit_event(&event);
    let line = serde_json::to_string(&event).map_err(io::Error::from);
    if let Err(error) = line.and_then(|line| storage.append_to_audit(&(line + "\n"))) {
        tracing::error!("cannot add to the audit log: {error}");
    }
}

/// Oldest first. A line that a kill or a full disk has cut short is passed over.
pub fn read(storage: &dyn StorageBackend) -> io::Result<Vec<AuditEvent>> {
    let text = storage.read_audit()?;
    let parse = |line| serde_json::from_str(line).ok();
    Ok(text.lines().filter_map(parse).collect())
}

/// The events that decide where an old name leads. Any stranger's hello can ask, so the log is read
/// again only when it has changed.
#[derive(Default)]
pub struct RenameCache {
    version: Option<u64>,
    events: Vec<AuditEvent>,
}

impl RenameCache {
    /// See [`present_name`]. It may block.
    pub fn present_name(
        &mut self,
        storage: &dyn StorageBackend,
        name: &str,
    ) -> io::Result<Option<String>> {
        // The version comes first, so that a line which is added meanwhile is read next time.
        let version = Some(storage.audit_version()?);
        if self.version != version {
            let is_needed =
                |event: &AuditEvent| [RENAMED.0, "delete", "undelete"].contains(&&*event.action);
            self.events = read(storage)?.into_iter().filter(is_needed).collect();
            self.events.shrink_to_fit();
            self.version = version;
        }
        Ok(present_name(&self.events, name))
    }
}

/// What the world that once had this name is called now, if it has been renamed.
pub fn present_name(events: &[AuditEvent], name: &str) -> Option<String> {
    // While it is deleted, what is done under its name is done to other worlds.
    let (mut present, mut deletions): (Option<&str>, u32) = (None, 0);
    for event in events {
        let (action, subject) = (&*event.action, &event.subject);
        let from = event
            .detail
            .strip_prefix(RENAMED.1)
            .filter(|_| action == RENAMED.0);
        match action {
            _ if from == Some(name) => (present, deletions) = (Some(subject.as_str()), 0),
            _ if from.is_some() && from == present && deletions == 0 => present = Some(subject),
            "delete" if present == Some(subject) => deletions += 1,
            "undelete" if present == Some(subject) => deletions = deletions.saturating_sub(1),
            _ => {}
        }
    }
    present.map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::folder::{AUDIT_FILE, DataFolder};

    fn rename(from: &str, to: &str) -> AuditEvent {
        event("admin", RENAMED.0, to, &format!("{}{from}", RENAMED.1))
    }

    #[test]
    fn the_log_is_read_for_a_rename_only_when_it_has_grown() {
        let folder = tempfile::tempdir().unwrap();
        let storage = DataFolder::open(folder.path(), None).unwrap();
        let mut cache = RenameCache::default();
        let mut present = || cache.present_name(&storage, "a").unwrap();
        assert_eq!(present(), None);
        record(&storage, "admin", RENAMED.0, "b", "from a");
        assert_eq!(present().as_deref(), Some("b"));

        let (path, log) = (
            folder.path().join(AUDIT_FILE),
            storage.read_audit().unwrap(),
        );
        std::fs::write(&path, " ".repeat(log.len())).unwrap();
        assert_eq!(present().as_deref(), Some("b"));

        std::fs::write(&path, log).unwrap();
        record(&storage, "admin", RENAMED.0, "c", "from b");
        assert_eq!(present().as_deref(), Some("c"));
    }

    #[test]
    fn a_world_is_followed_through_renames_and_not_into_a_namesake() {
        let other = |action| event("admin", action, "b", "");
        let events = [
            rename("a", "b"),
            other("delete"),
            other("create"),
            rename("b", "c"),
            other("undelete"),
            rename("b", "d"),
        ];
        let after = |count| present_name(&events[..count], "a");
        assert_eq!(
            [0, 1, 5, 6].map(after),
            [None, Some("b".into()), Some("b".into()), Some("d".into())]
        );
    }
}
