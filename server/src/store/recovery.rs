//! Reading all of a world's snapshot and journal, and making of them what can still be made.

use std::io::{self, BufReader};

use jarvig_world::{Counters, Template};

use super::rows::{Cursor, Row, Rows};
use super::watermark::Acknowledged;
use super::world_reader::{NamedBlobs, WorldReader};
use super::{Loader, Outage, StoreError, first_batch};
use crate::journal::{Entry, StepRecord};
use crate::system::random;

/// How far past the last row that is known to be real a damaged journal is searched. Its own word
/// for where it ends may be damaged too.
pub(super) const SEARCHED_ROWS: u64 = 100_000;

/// Takes each batch of the history that is left, and the revision after it.
pub(super) type BatchSink<'a> = dyn FnMut(&[Entry], u64) -> io::Result<()> + 'a;

pub(super) struct Recovery {
    /// The world, as far as it could be rebuilt.
    pub loader: Loader,
    pub named: NamedBlobs,
    /// What is wrong, for people.
    pub damage: Vec<String>,
    /// The tokens that are known to have been revoked.
    pub revoked: Vec<[u8; 32]>,
    /// The revisions whose steps are gone from the history, rising.
    pub lost_steps: Vec<u64>,
    /// The last revision up to which the world is as it was acknowledged, if not all of it is.
    pub exact_until: Option<u64>,
    /// Whether neither the snapshot nor any step could be used.
    pub is_total_loss: bool,
    /// The last revision that the history has.
    revision: u64,
    skips_later_steps: bool,
    /// Whether it is reading what an earlier repair has left as history alone.
    is_in_gap: bool,
}

impl Recovery {
    /// `salvaged` is asked for the rows that the reader lacks. Steps that follow a loss are applied as
    /// far as they fit, unless it `skips_later_steps`.
    pub fn of(
        reader: &dyn WorldReader,
        salvaged: Option<&dyn Rows>,
        skips_later_steps: bool,
        keep: &mut BatchSink<'_>,
    ) -> io::Result<Self> {
        let mut recovery = Self {
            loader: Loader::new(random()?),
            named: NamedBlobs::default(),
            damage: Vec::new(),
            revoked: Vec::new(),
            lost_steps: Vec::new(),
            exact_until: None,
            is_total_loss: true,
            revision: 0,
            skips_later_steps,
            is_in_gap: false,
        };
        let covered = recovery.read_snapshot(reader)?;
        recovery.is_total_loss = covered == 0;
        let acknowledged = reader.acknowledged();
        let is_mark_lost = acknowledged.is_err();
        let acknowledged = acknowledged.unwrap_or_else(|error| {
            recovery.damage.push(error.to_string());
            None
        });
        let Acknowledged { mark, revoked } = acknowledged.unwrap_or_default();
        recovery.revoked = revoked;
        let sources: Vec<&dyn Rows> = [reader as &dyn Rows].into_iter().chain(salvaged).collect();
        let last = recovery.read_journal(&sources, covered, mark.row, keep)?;

        let revision = recovery.loader.session.counters().revision;
        let recorded = recovery.loader.records.shortfall.take();
        if let Some(what) = mark.shortfall((last.max(covered), revision)).or(recorded) {
            recovery.damage.push(what);
            recovery.note_loss();
        } else if last < covered {
            recovery
                .damage
                .push("the journal ends before its snapshot".into());
        }
        if is_mark_lost {
            recovery.note_loss();
        }
        recovery.start_if_empty()?;
        if let Some(exact) = recovery.exact_until.filter(|_| recovery.damage.is_empty()) {
            let what = format!("the steps after revision {exact} do not fit the world");
            recovery.damage.push(what);
        }
        // The world and its history must end at the same revision.
        let (mut rest, mut counters) = (Vec::new(), recovery.loader.session.counters());
        recovery.pad_history(counters.revision, &mut rest);
        counters.revision = recovery.revision;
        recovery
            .loader
            .session
            .replay(&[], counters)
            .map_err(io::Error::other)?;
        if !rest.is_empty() {
            keep(&rest, recovery.revision)?;
        }
        recovery.damage.extend(recovery.loader.check().err());
        Ok(recovery)
    }

    /// Gives the last row that it covers.
    fn read_snapshot(&mut self, reader: &dyn WorldReader) -> io::Result<u64> {
        let file = reader.snapshot().map_err(StoreError::from);
        let read = |file| self.loader.apply_snapshot(BufReader::new(file), "snapshot");
        let cause = match file.and_then(|file| file.map(read).transpose()) {
            Ok(extent) => return Ok(extent.unwrap_or_default().row),
            Err(StoreError::Other(error)) if Outage::within(&error).is_some() => return Err(error),
            Err(StoreError::Damaged(_, cause)) => cause,
            Err(error) => error.to_string(),
        };
        self.damage
            .push(format!("the snapshot is damaged: {cause}"));
        self.loader = Loader::new(random()?);
        Ok(0)
    }

    /// Gives the last row that is there, intact or not.
    fn read_journal(
        &mut self,
        sources: &[&dyn Rows],
        covered: u64,
        acknowledged: u64,
        keep: &mut BatchSink<'_>,
    ) -> io::Result<u64> {
        let (known, mut end) = (covered.max(acknowledged), 0);
        for source in sources {
            match source.end() {
                Ok((row, _)) => end = end.max(row),
                Err(error) if Outage::within(&error).is_some() => return Err(error),
                Err(error) => {
                    self.damage
                        .push(format!("the journal cannot be read to its end: {error}"));
                    end = end.max(known + SEARCHED_ROWS);
                }
            }
        }
        let mut cursors: Vec<_> = sources.iter().map(|rows| Cursor::new(*rows, end)).collect();
        let (mut damaged, mut batch, mut last) = (Vec::new(), Vec::new(), 0);
        for number in 1..=end {
            if number > known.max(last) + SEARCHED_ROWS {
                break;
            }
            let found = cursors.iter_mut().map(|cursor| cursor.get(number));
            let found = found.collect::<io::Result<Vec<_>>>()?;
            if found.iter().all(Option::is_none) {
                continue;
            }
            let row = found.into_iter().flatten().find(Row::is_intact);
            let lost = last + 1..number + u64::from(row.is_none());
            if !lost.is_empty() {
                self.note_lost_row(lost.end - 1, covered);
                damaged.extend(lost);
                batch.clear();
            }
            last = number;
            let Some(row) = row else { continue };
            batch.extend(row.entries);
            if row.more && number < end {
                continue;
            }
            let Ok(entries) = Entry::decode_all(&std::mem::take(&mut batch)).collect() else {
                self.note_lost_row(number, covered);
                damaged.push(number);
                continue;
            };
            let kept = self.take_batch(entries, number <= covered)?;
            // Neither of these is under the row's checksum.
            if (row.more || row.revision != self.revision) && damaged.is_empty() {
                damaged.push(number);
            }
            keep(&kept, self.revision)?;
        }
        if last == 0 {
            self.note_lost_row(1, covered);
            damaged.push(1);
        }
        if !damaged.is_empty() {
            self.damage.push(describe_rows(&damaged));
        }
        Ok(last)
    }

    /// Gives the entries that stay in the history. The snapshot has applied those that it covers.
    fn take_batch(&mut self, entries: Vec<Entry>, is_covered: bool) -> io::Result<Vec<Entry>> {
        let mut kept = Vec::new();
        for entry in entries {
            self.is_in_gap = entry == Entry::Gap || (self.is_in_gap && entry != Entry::Base);
            let is_covered = is_covered || self.is_in_gap;
            let is_kept = match &entry {
                Entry::Step(step) if step.counters.revision <= self.revision => false,
                Entry::Step(step) => {
                    self.pad_history(step.counters.revision - 1, &mut kept);
                    let is_kept = is_covered || self.replay(step)?;
                    self.revision += u64::from(is_kept);
                    self.is_total_loss &= !is_kept;
                    is_kept
                }
                _ if is_covered => true,
                _ => {
                    // An earlier repair has settled all that came before.
                    if entry == Entry::Base {
                        self.exact_until = None;
                    }
                    self.loader.apply(entry.clone()).is_ok()
                }
            };
            if is_kept {
                self.named.note(&entry);
                kept.push(entry);
            } else {
                self.note_loss();
            }
        }
        Ok(kept)
    }

    fn replay(&mut self, step: &StepRecord) -> io::Result<bool> {
        if self.exact_until.is_some() && self.skips_later_steps {
            return Ok(false);
        }
        if step.counters.revision > 1 {
            self.start_if_empty()?;
        }
        let session = &mut self.loader.session;
        Ok(session.replay(&step.edits, step.counters).is_ok())
    }

    /// With its first step a world has lost World Settings, which it cannot be without.
    fn start_if_empty(&mut self) -> io::Result<()> {
        if self.loader.session.counters().revision == 0 {
            self.note_loss();
            let first = first_batch(Template::Empty, random()?, 0).map_err(io::Error::other)?;
            self.loader.apply_batch(&first).map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// Puts an empty step in the place of each that is lost, up to this revision.
    fn pad_history(&mut self, until: u64, kept: &mut Vec<Entry>) {
        kept.extend((self.revision < until).then_some(Entry::Gap));
        for revision in self.revision + 1..=until {
            self.lost_steps.push(revision);
            let counters = Counters {
                revision,
                ..Counters::default()
            };
            let step = StepRecord::by_server("Lost to damage", 0, counters, Vec::new());
            kept.push(Entry::Step(step));
        }
        self.revision = self.revision.max(until);
    }

    fn note_lost_row(&mut self, number: u64, covered: u64) {
        self.is_in_gap = false;
        if number > covered {
            self.note_loss();
        }
    }

    fn note_loss(&mut self) {
        (self.exact_until).get_or_insert(self.loader.session.counters().revision);
    }
}

/// Numbers that rise, in a few words: "2, 5 to 9 and 14 more".
pub(super) fn describe_numbers(numbers: &[u64]) -> String {
    const SHOWN: usize = 8;
    let runs: Vec<_> = numbers.chunk_by(|a, b| a + 1 == *b).collect();
    let describe = |run: &&[u64]| match run {
        [first, .., last] => format!("{first} to {last}"),
        _ => run[0].to_string(),
    };
    let shown: Vec<_> = runs.iter().take(SHOWN).map(describe).collect();
    let shown = shown.join(", ");
    match runs.iter().skip(SHOWN).map(|run| run.len()).sum::<usize>() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

pub(super) fn describe_rows(damaged: &[u64]) -> String {
    match damaged {
        [row] => format!("row {row} of the journal is damaged"),
        rows => format!("rows {} of the journal are damaged", describe_numbers(rows)),
    }
}
