//! The worlds that the user has been in.

use std::cmp::Reverse;

use jarvig_protocol::Invite;
use jarvig_view::time;
use serde::{Deserialize, Serialize};

use super::file::LockedFile;
use super::{UserSettings, cannot_write};

const KEPT_VISITS: usize = 20;
const FILE: &str = "recent.json";

/// A world, and how to get there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Destination {
    /// By the name of its folder. The editor runs its server.
    Local(String),
    Invite(#[serde(with = "link")] Invite),
}

impl Destination {
    fn is_same_world(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Invite(a), Self::Invite(b)) => (a.key, &a.world) == (b.key, &b.world),
            _ => self == other,
        }
    }
}

mod link {
    use jarvig_protocol::Invite;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(invite: &Invite, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&invite.to_link())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Invite, D::Error> {
        (String::deserialize(from)?.parse()).map_err(de::Error::custom)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub destination: Destination,
    /// In milliseconds since 1970.
    pub time: Option<u64>,
}

impl UserSettings {
    /// Latest first. A local world is listed for as long as its folder is there, visited or not.
    pub fn recent(&self) -> Vec<Visit> {
        let Some(folders) = &self.folders else {
            return Vec::new();
        };
        let mut names = jarvig_platform::files::subfolders(&folders.worlds).unwrap_or_default();

        let mut visits: Vec<Visit> = self.read(&folders.state.join(FILE)).unwrap_or_default();
        visits.retain(|visit| match &visit.destination {
            Destination::Local(name) => names.extract_if(.., |folder| folder == name).count() > 0,
            Destination::Invite(_) => true,
        });
        visits.extend(names.into_iter().map(|name| Visit {
            destination: Destination::Local(name),
            time: None,
        }));
        visits.sort_by_key(|visit| Reverse(visit.time));
        visits
    }

    pub fn visit(&self, destination: &Destination) {
        let visit = Visit {
            destination: destination.clone(),
            time: Some(time::now()),
        };
        self.replace_visit(destination, Some(visit));
    }

    pub fn forget(&self, destination: &Destination) {
        self.replace_visit(destination, None);
    }

    /// Reads and writes under one lock, so that another editor's visit is not lost.
    fn replace_visit(&self, destination: &Destination, visit: Option<Visit>) -> Option<()> {
        let path = self.folders.as_ref()?.state.join(FILE);
        let written = LockedFile::take(&path).and_then(|locked| {
            let old: Vec<Visit> = self.reporting(locked.read()).flatten().unwrap_or_default();
            let others =
                (old.into_iter()).filter(|old| !old.destination.is_same_world(destination));
            let visits: Vec<_> = visit.into_iter().chain(others).take(KEPT_VISITS).collect();
            locked.write(&visits)
        });
        self.reporting(written.map_err(|error| cannot_write(&path, error)))
    }
}
