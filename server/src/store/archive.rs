//! Reading the journal backwards, beside the thread that appends to it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rusqlite::Connection;

use super::index::Index;
use super::{Entry, StepRecord, checksum, journal, lock};
use crate::authority::{Archive, Visitor};

/// The most that one read transaction takes, and that is kept for the next reader. A long
/// transaction would make the journal's log grow.
const PAGE_BYTES: usize = 2 << 20;
const IDLE_CONNECTIONS: usize = 4;

type Failure = Box<dyn std::error::Error>;

pub struct SqliteArchive {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
    /// The batch at which the last scan began: one undo after another reads the same one.
    recent: Mutex<Option<Arc<Batch>>>,
    pub(super) index: Index,
}

struct Batch {
    first_row: u64,
    steps: Vec<StepRecord>,
}

impl SqliteArchive {
    pub(super) fn new(journal: PathBuf, index: Index) -> Self {
        Self {
            path: journal,
            idle: Mutex::default(),
            recent: Mutex::default(),
            index,
        }
    }

    pub(super) fn with_connection<T>(
        &self,
        read: impl FnOnce(&Connection) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let idle = lock(&self.idle).pop();
        let database = idle.map_or_else(|| journal::connect(&self.path), Ok)?;
        let result = read(&database)?;
        let mut idle = lock(&self.idle);
        if idle.len() < IDLE_CONNECTIONS {
            idle.push(database);
        }
        Ok(result)
    }

    fn batch_of(&self, revision: u64) -> Result<Arc<Batch>, Failure> {
        let holds = |batch: &Arc<Batch>| {
            batch
                .steps
                .binary_search_by_key(&revision, |step| step.counters.revision)
                .is_ok()
        };
        if let Some(batch) = lock(&self.recent).clone().filter(holds) {
            return Ok(batch);
        }
        let found = self
            .with_connection(|it| read_batches(it, last_row_of(it, revision)?, 1))?
            .pop();
        let (first_row, bytes) = found.ok_or("the journal is empty")?;
        let batch = Some(Arc::new(Batch {
            first_row,
            steps: Entry::steps(&bytes)?,
        }))
        .filter(holds);
        let batch = batch.ok_or_else(|| format!("revision {revision} is missing"))?;
        *lock(&self.recent) = (bytes.len() <= PAGE_BYTES).then(|| batch.clone());
        Ok(batch)
    }

    /// Visits the steps above `after` and up to `until`, in no particular order and in little
    /// memory: a large one comes many times, each with a few of its edits.
    pub(super) fn skim(
        &self,
        (after, until): (u64, u64),
        mut visit: impl FnMut(&StepRecord) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut row = self.with_connection(|it| last_row_of(it, until))? + 1;
        let (mut count, mut is_done) = (1, false);
        while !is_done {
            if row == 1 {
                return Err(format!("revision {} is missing", after + 1).into());
            }
            for (first_row, bytes) in self.with_connection(|it| read_batches(it, row - 1, count))? {
                let mut step = None;
                for piece in Entry::decode_in_pieces(&bytes) {
                    let step = match (piece?, &mut step) {
                        (Entry::Step(head), step) => step.insert(head),
                        (Entry::Content(_, edits), Some(step)) => {
                            step.edits = edits;
                            step
                        }
                        _ => continue,
                    };
                    is_done |= step.counters.revision <= after + 1;
                    if (after + 1..=until).contains(&step.counters.revision) {
                        visit(step)?;
                    }
                }
                if is_done {
                    break;
                }
                row = first_row;
            }
            count = count.saturating_mul(2);
        }
        Ok(())
    }

    fn scan_from(&self, newest: u64, visit: &mut Visitor<'_>) -> Result<(), Failure> {
        let batch = self.batch_of(newest)?;
        let mut steps = batch
            .steps
            .iter()
            .rev()
            .skip_while(|it| it.counters.revision > newest);
        if steps.any(|step| visit(step).is_break()) {
            return Ok(());
        }
        let (mut row, mut count) = (batch.first_row, 1);
        drop(batch);
        while row > 1 {
            for (first_row, bytes) in self.with_connection(|it| read_batches(it, row - 1, count))? {
                if Entry::steps(&bytes)?
                    .iter()
                    .rev()
                    .any(|step| visit(step).is_break())
                {
                    return Ok(());
                }
                row = first_row;
            }
            count = count.saturating_mul(2);
        }
        Ok(())
    }
}

impl Archive for SqliteArchive {
    fn scan(&self, newest: u64, visit: &mut Visitor<'_>) -> Result<(), String> {
        self.scan_from(newest, visit)
            .map_err(|error| error.to_string())
    }

    fn indexed(&self) -> u64 {
        self.index.revision()
    }

    fn search(&self, key: &[u8], newest: u64) -> Option<Vec<u64>> {
        self.index.search(key, newest)
    }
}

/// Revisions rise with rows, so a bisection finds one, and a commit has no index to keep.
fn last_row_of(database: &Connection, revision: u64) -> Result<u64, Failure> {
    let _one_view = database.unchecked_transaction()?;
    let mut last = database.prepare_cached("SELECT max(row) FROM journal")?;
    let (mut low, mut high): (i64, i64) = (1, last.query_one([], |row| row.get(0))?);
    let mut reaches = database.prepare_cached("SELECT revision >= ? FROM journal WHERE row = ?")?;
    while low < high {
        let middle = low.midpoint(high);
        match reaches.query_one([revision as i64, middle], |row| row.get(0))? {
            true => high = middle,
            false => low = middle + 1,
        }
    }
    const END: &str = "SELECT row FROM journal WHERE row >= ? AND NOT more ORDER BY row LIMIT 1";
    Ok(database
        .prepare_cached(END)?
        .query_one([low], |row| row.get::<_, i64>(0))? as u64)
}

/// From one to `count` batches, newest first, each with its first row. The newest ends at `last`.
fn read_batches(
    database: &Connection,
    last: u64,
    count: usize,
) -> Result<Vec<(u64, Vec<u8>)>, Failure> {
    const SELECT: &str =
        "SELECT more, checksum, entries FROM journal WHERE row <= ? ORDER BY row DESC";
    let mut select = database.prepare_cached(SELECT)?;
    let mut rows = select.query([last as i64])?;
    let (mut batches, mut bytes) = (Vec::<(u64, Vec<Vec<u8>>)>::new(), 0);
    for number in (1..=last).rev() {
        let row = rows
            .next()?
            .ok_or_else(|| format!("row {number} is missing"))?;
        if !row.get::<_, bool>(0)? {
            if batches.len() == count || bytes >= PAGE_BYTES {
                break;
            }
            batches.push((number, Vec::new()));
        }
        let piece = row.get_ref(2)?.as_blob()?;
        let is_intact = row.get_ref(1)?.as_blob()? == checksum(number, piece);
        let batch = batches.last_mut().filter(|_| is_intact);
        let batch = batch.ok_or_else(|| format!("row {number} of the journal is damaged"))?;
        batch.0 = number;
        batch.1.insert(0, piece.into());
        bytes += piece.len();
    }
    Ok(batches
        .into_iter()
        .map(|(first_row, pieces)| (first_row, pieces.concat()))
        .collect())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use jarvig_world::Template;

    use super::*;
    use crate::store::first_batch;

    #[test]
    fn a_skim_visits_every_edit_of_its_steps_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let mut journal = journal::SqliteJournal::create(&path).unwrap();
        let first = first_batch(Template::Bootstrap, [1; 32], 0).unwrap();
        let mut step = Entry::steps(&first).unwrap().remove(0);
        step.counters.revision = 0;
        for steps in [1, 3, 0, 1, 1, 2, 0] {
            let mut batch = Vec::new();
            for _ in 0..steps {
                step.counters.revision += 1;
                Entry::Step(step.clone()).encode_into(&mut batch);
            }
            Entry::Restored(1).encode_into(&mut batch);
            journal.append(&batch, step.counters.revision).unwrap();
        }

        let archive = SqliteArchive::new(path, Index::new(folder.path().join("index")));
        for (after, until) in (1..=8).flat_map(|until| (0..until).map(move |it| (it, until))) {
            let mut seen = BTreeMap::<_, Vec<_>>::new();
            let skimmed = archive.skim((after, until), |piece| {
                let edits = seen.entry(piece.counters.revision).or_default();
                edits.extend_from_slice(&piece.edits);
                Ok(())
            });
            skimmed.unwrap();
            let expected = (after + 1..=until).map(|it| (it, step.edits.clone()));
            assert!(seen.into_iter().eq(expected), "{after} to {until}");
        }
    }
}
