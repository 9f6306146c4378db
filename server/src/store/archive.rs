//! Reading the journal backwards, beside the thread that appends to it.

use std::sync::{Arc, Mutex};

use super::index::Index;
use super::rows::{PAGE_BYTES, Row, SearchableRows};
use crate::authority::{Archive, StepVisitor};
use crate::journal::{Entry, StepRecord};
use crate::system::lock;

type Failure = Box<dyn std::error::Error>;

pub struct JournalArchive {
    rows: Arc<dyn SearchableRows>,
    /// The batch at which the last scan began: one undo after another reads the same one.
    recent: Mutex<Option<Arc<Batch>>>,
    pub(super) index: Index,
}

struct Batch {
    first_row: u64,
    steps: Vec<StepRecord>,
}

impl JournalArchive {
    pub(super) fn new(rows: Arc<dyn SearchableRows>, index: Index) -> Self {
        Self {
            rows,
            recent: Mutex::default(),
            index,
        }
    }

    /// From one to `count` batches, newest first, each with its first row. The newest ends at `last`.
    fn batches(&self, last: u64, count: u64) -> Result<Vec<(u64, Vec<u8>)>, Failure> {
        let (mut batches, mut bytes) = (Vec::<(u64, Vec<Vec<u8>>)>::new(), 0);
        let mut page = Vec::new().into_iter();
        for number in (1..=last).rev() {
            if page.len() == 0 {
                // One row more than the batches have shows that the oldest is whole.
                let oldest = number.saturating_sub(count).max(1);
                page = self.rows.page(number, oldest)?.into_iter();
            }
            let row = page.next();
            if row
                .as_ref()
                .is_some_and(|row| row.number == number && !row.more)
            {
                if batches.len() as u64 == count || bytes >= PAGE_BYTES {
                    break;
                }
                batches.push((number, Vec::new()));
            }
            let row = Row::checked(row.filter(|_| !batches.is_empty()), number)?;
            bytes += size_of::<Row>() + row.entries.len();
            if let Some((first_row, pieces)) = batches.last_mut() {
                *first_row = number;
                pieces.insert(0, row.entries);
            }
        }
        let whole = |(first_row, pieces): (u64, Vec<Vec<u8>>)| (first_row, pieces.concat());
        Ok(batches.into_iter().map(whole).collect())
    }

    fn batch_of(&self, revision: u64) -> Result<Arc<Batch>, Failure> {
        let holds = |batch: &Arc<Batch>| {
            let revision_of = |step: &StepRecord| step.counters.revision;
            batch
                .steps
                .binary_search_by_key(&revision, revision_of)
                .is_ok()
        };
        if let Some(batch) = lock(&self.recent).clone().filter(holds) {
            return Ok(batch);
        }
        let found = self.batches(self.rows.last_row_of(revision)?, 1)?.pop();
        let (first_row, bytes) = found.ok_or("the journal is empty")?;
        let steps = Entry::steps(&bytes)?;
        let batch = Some(Arc::new(Batch { first_row, steps })).filter(holds);
        let batch = batch.ok_or_else(|| format!("revision {revision} is missing"))?;
        *lock(&self.recent) = (bytes.len() <= PAGE_BYTES).then(|| batch.clone());
        Ok(batch)
    }

    /// Visits the steps above `after` and up to `until`, in no particular order and in little
    /// memory: a large one comes many times, each with a few of its edits.
    pub(super) fn scan_unordered(
        &self,
        (after, until): (u64, u64),
        mut visit: impl FnMut(&StepRecord) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut row = self.rows.last_row_of(until)? + 1;
        let (mut count, mut is_done) = (1, false);
        while !is_done {
            if row == 1 {
                return Err(format!("revision {} is missing", after + 1).into());
            }
            for (first_row, bytes) in self.batches(row - 1, count)? {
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

    fn scan_from(&self, newest: u64, visit: &mut StepVisitor<'_>) -> Result<(), Failure> {
        let batch = self.batch_of(newest)?;
        let mut stops_within = |steps: &[StepRecord]| {
            let steps = steps.iter().rev();
            let mut steps = steps.skip_while(|step| step.counters.revision > newest);
            steps.any(|step| visit(step).is_break())
        };
        if stops_within(&batch.steps) {
            return Ok(());
        }
        let (mut row, mut count) = (batch.first_row, 1);
        drop(batch);
        while row > 1 {
            for (first_row, bytes) in self.batches(row - 1, count)? {
                if stops_within(&Entry::steps(&bytes)?) {
                    return Ok(());
                }
                row = first_row;
            }
            count = count.saturating_mul(2);
        }
        Ok(())
    }
}

impl Archive for JournalArchive {
    fn scan(&self, newest: u64, visit: &mut StepVisitor<'_>) -> Result<(), String> {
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use jarvig_world::Template;

    use super::*;
    use crate::store::rows::Journal;
    use crate::store::{first_batch, journal};

    #[test]
    fn an_unordered_scan_visits_every_edit_of_its_steps_and_no_other() {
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

        let archive = JournalArchive::new(
            Arc::new(journal::SqliteRows::new(path)),
            Index::new(folder.path().join("index")),
        );
        for (after, until) in (1..=8).flat_map(|until| (0..until).map(move |it| (it, until))) {
            let mut seen = BTreeMap::<_, Vec<_>>::new();
            let scanned = archive.scan_unordered((after, until), |piece| {
                let edits = seen.entry(piece.counters.revision).or_default();
                edits.extend_from_slice(&piece.edits);
                Ok(())
            });
            scanned.unwrap();
            let expected = (after + 1..=until).map(|it| (it, step.edits.clone()));
            assert!(seen.into_iter().eq(expected), "{after} to {until}");
        }
    }
}
