//! What one lease has committed. After a failover to a standby that was behind, the database lacks
//! the last of it, and only the lease can tell.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use jarvig_protocol::BlobHash;

use super::database::{Database, column};
use crate::system::lock;

/// How many commits are remembered, to say where a loss begins.
const REMEMBERED: usize = 4096;

/// The row that ends a commit.
#[derive(Clone, Default)]
pub struct Commit {
    pub row: i64,
    pub revision: i64,
    pub checksum: Vec<u8>,
}

#[derive(Default)]
pub struct Commits {
    pub name: String,
    pub world: OnceLock<i64>,
    recent: Mutex<VecDeque<Commit>>,
    /// Those recorded since the last commit. A standby that has a commit has all that came before.
    pub new_blobs: Mutex<BTreeSet<BlobHash>>,
}

impl Commits {
    pub fn of(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    pub fn last(&self) -> Option<Commit> {
        lock(&self.recent).back().cloned()
    }

    pub fn push(&self, commit: Commit) {
        let mut recent = lock(&self.recent);
        if recent.len() == REMEMBERED {
            recent.pop_front();
        }
        recent.push_back(commit);
    }

    /// Those of `all` whose last commit the database lacks. The log is told what each has lost.
    pub fn find_lost(
        all: &[Arc<Self>],
        database: &Database,
        time: Duration,
    ) -> io::Result<Vec<Arc<Self>>> {
        const ABSENT: &str = "SELECT place - 1 FROM unnest($1::bigint[], $2::bigint[], $3::bytea[])
                WITH ORDINALITY own (world, number, checksum, place)
            WHERE own.checksum IS DISTINCT FROM (SELECT checksum FROM jarvig_journal j
                WHERE j.world = own.world AND j.number = own.number)";
        let ends = (all.iter())
            .filter_map(|commits| Some((commits, *commits.world.get()?, commits.last()?)));
        let ends: Vec<_> = ends.collect();
        if ends.is_empty() {
            return Ok(Vec::new());
        }
        let worlds: Vec<_> = ends.iter().map(|(_, world, _)| *world).collect();
        let rows: Vec<_> = ends.iter().map(|(.., last)| last.row).collect();
        let sums: Vec<_> = ends.iter().map(|(.., last)| &last.checksum).collect();
        let mut lost = Vec::new();
        for row in database.query_within(time, ABSENT, &[&worlds, &rows, &sums])? {
            let place = column::<i64>(&row, 0)? as usize;
            let (commits, world, last) = ends.get(place).ok_or(io::ErrorKind::InvalidData)?;
            let kept = commits.last_kept_revision(*world, database, time)?;
            let newest = last.revision;
            let revisions = match newest - kept {
                ..=0 => "no revision".into(),
                1 => format!("the acknowledged revision {newest}"),
                _ => format!("the acknowledged revisions {} to {newest}", kept + 1),
            };
            tracing::error!(
                world = commits.name,
                "the database has lost commits, as in a failover to a standby that was behind: it \
                 lacks {revisions}, and may lack invites, revocations, checkpoints and locks that \
                 came after revision {kept}"
            );
            lost.push(Arc::clone(commits));
        }
        Ok(lost)
    }

    /// The journal's own end does not say, since a later lease may have added to it.
    fn last_kept_revision(
        &self,
        world: i64,
        database: &Database,
        time: Duration,
    ) -> io::Result<i64> {
        const KEPT: &str = "SELECT coalesce(
            (SELECT max(revision) FROM unnest($2::bigint[], $3::bytea[]) own (number, checksum)
                JOIN jarvig_journal USING (number, checksum) WHERE world = $1),
            (SELECT max(revision) FROM jarvig_journal WHERE world = $1 AND revision < $4), 0)";
        let recent = lock(&self.recent).clone();
        let rows: Vec<_> = recent.iter().map(|commit| commit.row).collect();
        let sums: Vec<_> = recent.iter().map(|commit| &commit.checksum).collect();
        let oldest = recent.front().map_or(0, |commit| commit.revision);
        let found = database.query_within(time, KEPT, &[&world, &rows, &sums, &oldest])?;
        column(found.first().ok_or(io::ErrorKind::InvalidData)?, 0)
    }
}
