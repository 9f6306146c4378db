//! Finding the damage in a stored world, and making a sound one of all that is left of it.
//!
//! A repair changes nothing of the original, which is hidden under another name. The new world's
//! journal has the history that could be read, and then the world as it was rebuilt.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use jarvig_journal::JOURNAL;
use jarvig_protocol::BlobHash;
use jarvig_world::Edit;

use super::blobs::intact_size;
use super::journal::{SqliteJournal, SqliteRows};
use super::loader::stored_blob;
use super::recovery::{Recovery, describe_numbers};
use super::rows::{Journal, PAGE_BYTES, Row, Rows};
use super::snapshot::SNAPSHOT;
use super::watermark::{Acknowledged, Mark};
use super::world_reader::{StoredBlob, WorldReader};
use super::{StorageBackend, StoreError, audit, files, snapshot};
use crate::authority::Image;
use crate::journal::{Entry, SERVER};
use crate::system::{random, unix_millis};

/// What a new world is called, after its name, until it takes the damaged one's place.
pub(super) const REPAIRED: &str = ".repaired";

/// What the damaged original is called, after its name and before the time.
pub(super) const DAMAGED: &str = ".damaged-";

/// What is wrong with one world.
pub struct Diagnosis {
    /// For people. It is empty if the world is sound.
    pub damage: Vec<String>,
    pub revision: u64,
    /// Where the journal ended before any of it was read.
    end: Option<(u64, u64)>,
    /// Whether a repair would change anything, other worlds' blobs aside.
    is_repairable: bool,
    /// The blobs that are stored and sound.
    intact: BTreeMap<BlobHash, StoredBlob>,
    /// Those that are named, and are not.
    lost: BTreeSet<BlobHash>,
}

/// Reads every byte of a world, and changes none.
pub fn verify(storage: &dyn StorageBackend, name: &str) -> Result<Diagnosis, StoreError> {
    let reader = storage.reader(name)?;
    let end = reader.end().ok();
    let recovery = Recovery::of(&*reader, None, false, &mut |_, _| Ok(()))?;
    let (stored, mut intact) = (reader.blobs()?, BTreeMap::new());
    for (&hash, &blob) in &stored {
        if intact_size(reader.open_blob(hash), hash)?.is_some() {
            intact.insert(hash, blob);
        }
    }
    let in_use = blobs_in_use(&recovery);
    let mut lost = recovery.named.0;
    lost.extend(in_use.keys().chain(stored.keys()));
    lost.retain(|hash| !intact.contains_key(hash));
    let (mut damage, revision) = (recovery.damage, recovery.loader.session.counters().revision);
    let is_repairable = !damage.is_empty() || lost.iter().any(|hash| !in_use.contains_key(hash));
    damage.extend(lost.iter().map(|hash| {
        let fault = if stored.contains_key(hash) {
            "damaged"
        } else {
            "missing"
        };
        let user = in_use.get(hash).map_or("no asset uses it now", |user| user);
        format!("blob {hash} is {fault}: {user}")
    }));
    Ok(Diagnosis {
        damage,
        revision,
        end,
        is_repairable,
        intact,
        lost,
    })
}

/// Gives what was done and what is lost for good, for people: nothing, if nothing can be mended.
pub fn repair(
    storage: &dyn StorageBackend,
    name: &str,
    diagnosis: Diagnosis,
) -> Result<Vec<String>, StoreError> {
    let (original, mut report) = (storage.reader(name)?, Vec::new());
    let with_source = |(hash, blob)| (hash, (blob, original.clone()));
    let mut blobs: Blobs = diagnosis.intact.into_iter().map(with_source).collect();
    let found = find_elsewhere(storage, &diagnosis.lost)?;
    if !diagnosis.is_repairable && found.is_empty() {
        return Ok(report);
    }
    for hash in found.keys() {
        report.push(format!("blob {hash} was taken from another world"));
    }
    blobs.extend(found);

    let draft = format!("{name}{REPAIRED}");
    let kept = format!("{name}{DAMAGED}{}", unix_millis());
    discard_draft(storage, name)?;
    let scratch = files::begin_folder(storage.path())?;
    let salvaged = original.salvage(scratch.path());
    let mut rebuilt = Rebuilt::new(&*original, salvaged.as_deref(), false, scratch.path())?;
    if rebuilt.recovery.loader.check().is_err() {
        rebuilt = Rebuilt::new(&*original, salvaged.as_deref(), true, scratch.path())?;
    }
    if rebuilt.recovery.is_total_loss {
        let advice = "nothing of it can be read: put it back from a backup, or delete it";
        return Err(io::Error::other(advice).into());
    }
    let sound = rebuilt.finish(blobs, original.is_foreign(), &mut report)?;

    let in_use =
        || io::Error::other("it was changed meanwhile: try again while nobody edits it").into();
    if !(storage.create(&draft, &sound)? && storage.rename(name, &kept)?) {
        return Err(in_use());
    }
    // In shared hosting a server may have had it, until the rename.
    if storage.reader(&kept)?.end().ok() != diagnosis.end {
        storage.rename(&kept, name)?;
        return storage.remove(&draft).and(Err(in_use()));
    }
    install_repaired(storage)?;
    report.push(format!("the damaged original is kept as {kept}"));
    audit::record(storage, SERVER, "repair", name, &report.join("; "));
    Ok(report)
}

/// Gives each repaired world the name of its original, once that is hidden. After a kill, this
/// is what is left to do.
pub fn install_repaired(storage: &dyn StorageBackend) -> Result<(), StoreError> {
    for draft in storage.hidden_worlds()? {
        if let Some(name) = draft.strip_suffix(REPAIRED) {
            storage.rename(&draft, name)?;
        }
    }
    Ok(())
}

/// Call it before a world gives up its name, which what a killed repair has left would then take.
pub fn discard_draft(storage: &dyn StorageBackend, name: &str) -> Result<(), StoreError> {
    storage.remove(&format!("{name}{REPAIRED}"))
}

/// The blobs of the world's present assets, each with how to get it back.
fn blobs_in_use(recovery: &Recovery) -> BTreeMap<BlobHash, String> {
    let describe = |edit| {
        let Edit::InsertAsset(asset) = edit else {
            return None;
        };
        let (blob, kind, name) = (stored_blob(&asset)?, asset.content.kind(), asset.name);
        let model = asset
            .source
            .map_or("its model".into(), |source| source.file);
        let advice =
            format!("it is the {kind} \"{name}\"; import {model} again, or delete the asset");
        Some((blob, advice))
    };
    let world = recovery.loader.session.view();
    world.edits().filter_map(describe).collect()
}

/// Sound blobs, and where each is.
type Blobs = BTreeMap<BlobHash, (StoredBlob, Arc<dyn WorldReader>)>;

fn find_elsewhere(
    storage: &dyn StorageBackend,
    lost: &BTreeSet<BlobHash>,
) -> Result<Blobs, StoreError> {
    let mut found = Blobs::new();
    let names = [storage.world_names()?, storage.hidden_worlds()?].concat();
    for name in names.into_iter().filter(|_| !lost.is_empty()) {
        let reader = storage.reader(&name)?;
        for (hash, blob) in reader.blobs().into_iter().flatten() {
            if lost.contains(&hash)
                && !found.contains_key(&hash)
                && intact_size(reader.open_blob(hash), hash)?.is_some()
            {
                found.insert(hash, (blob, reader.clone()));
            }
        }
    }
    Ok(found)
}

/// The history that is left, in a journal of its own.
struct Rebuilt {
    recovery: Recovery,
    journal: SqliteJournal,
    folder: tempfile::TempDir,
}

impl Rebuilt {
    fn new(
        original: &dyn WorldReader,
        salvaged: Option<&dyn Rows>,
        skips_later_steps: bool,
        scratch: &Path,
    ) -> Result<Self, StoreError> {
        let folder = files::begin_folder(scratch)?;
        let mut journal = SqliteJournal::create(&folder.path().join(JOURNAL))?;
        // Small batches are joined, since each append is a sync.
        let (mut batch, mut last) = (Vec::new(), 0);
        let mut keep = |entries: &[Entry], revision| {
            // The index would take the content after a base for part of a step before it.
            let is_due = batch.len() >= PAGE_BYTES / 8 || entries.first() == Some(&Entry::Base);
            if is_due && !batch.is_empty() {
                journal.append(&batch, last).map_err(io::Error::other)?;
                batch = Vec::new();
            }
            Entry::encode_all_into(entries, &mut batch);
            last = revision;
            Ok(())
        };
        let recovery = Recovery::of(original, salvaged, skips_later_steps, &mut keep)?;
        if !batch.is_empty() {
            journal.append(&batch, last).map_err(io::Error::other)?;
        }
        Ok(Self {
            recovery,
            journal,
            folder,
        })
    }

    /// Adds the world as it was rebuilt, and a snapshot of it.
    fn finish(
        mut self,
        blobs: Blobs,
        is_foreign: bool,
        report: &mut Vec<String>,
    ) -> io::Result<RepairedWorld> {
        let no_world = |fault| io::Error::other(format!("what is left of it is no world: {fault}"));
        self.recovery.loader.check().map_err(no_world)?;
        let in_use = blobs_in_use(&self.recovery);
        let Recovery {
            loader,
            named,
            revoked,
            lost_steps,
            exact_until,
            ..
        } = self.recovery;
        let (mut records, world) = (loader.records, loader.session.view());
        let revision = world.counters().revision;
        let is_given_up = |hash: &BlobHash| !blobs.contains_key(hash) && !in_use.contains_key(hash);
        records.written_off.extend(named.0);
        records.written_off.retain(is_given_up);
        if let Some(&last) = lost_steps.last() {
            let lost = describe_numbers(&lost_steps);
            report.push(format!("the history has lost revision {lost}"));
            // To restore one would take back only some of what has happened since, or too much.
            let first_exact = last + u64::from(exact_until.is_some_and(|exact| exact < last));
            let checkpoints = &mut records.checkpoints;
            for (name, _) in checkpoints.extract_if(.., |_, old| old.revision < first_exact) {
                report.push(format!("the checkpoint \"{name}\" is gone with it"));
            }
        }
        for (name, checkpoint) in &records.checkpoints {
            if exact_until.is_some_and(|exact| checkpoint.revision > exact) {
                let line = format!("the checkpoint \"{name}\" is without the lost edits too");
                report.push(line);
            }
        }
        match exact_until {
            None => report.push(format!("nothing of the world is lost: it is at revision {revision}")),
            Some(exact) if exact == revision => report.push(format!("the world is as it was at revision {revision}")),
            Some(exact) => report.push(format!("the world is as it was at revision {exact}, with those later edits up to {revision} that still fit")),
        }
        if let Some(exact) = exact_until {
            (records.timeline.ancestors.iter_mut()).for_each(|(_, last)| *last = exact.min(*last));
            records.timeline.fork(u64::from_le_bytes(random()?), exact);
            records
                .locks
                .retain(|entity| loader.session.world().name(entity).is_some());
        }
        if exact_until.is_some() || is_foreign {
            for entry in records.suspension(&revoked) {
                records.apply(entry);
            }
            report.push("its invites wait for `jarvig invites --resume`".into());
        }
        let mut batch = Entry::encode_all(&[Entry::Base]);
        Entry::encode_content(world.counters(), world.edits(), &mut batch);
        for entry in records.clone().into_entries() {
            entry.encode_into(&mut batch);
        }
        self.journal
            .append(&batch, revision)
            .map_err(io::Error::other)?;
        let (folder, row) = (self.folder.path(), self.journal.end().row);
        snapshot::write(folder, Image { world, records }, row)?;
        let rows = SqliteRows::new(folder.join(JOURNAL));
        Ok(RepairedWorld {
            rows,
            revoked,
            blobs,
            folder: self.folder,
        })
    }
}

/// A repaired world, before it is stored.
struct RepairedWorld {
    rows: SqliteRows,
    revoked: Vec<[u8; 32]>,
    blobs: Blobs,
    folder: tempfile::TempDir,
}

impl Rows for RepairedWorld {
    fn end(&self) -> io::Result<(u64, u64)> {
        self.rows.end()
    }

    fn page(&self, first: u64, last: u64) -> io::Result<Vec<Row>> {
        self.rows.page(first, last)
    }
}

impl WorldReader for RepairedWorld {
    fn acknowledged(&self) -> io::Result<Option<Acknowledged>> {
        let (mark, revoked) = (Mark::default(), self.revoked.clone());
        Ok(Some(Acknowledged { mark, revoked }))
    }

    fn snapshot(&self) -> io::Result<Option<File>> {
        File::open(self.folder.path().join(SNAPSHOT)).map(Some)
    }

    fn blobs(&self) -> io::Result<BTreeMap<BlobHash, StoredBlob>> {
        let blobs = self.blobs.iter();
        Ok(blobs.map(|(hash, (blob, _))| (*hash, *blob)).collect())
    }

    fn open_blob(&self, hash: BlobHash) -> io::Result<Box<dyn Read>> {
        let (_, source) = self.blobs.get(&hash).ok_or(io::ErrorKind::NotFound)?;
        source.open_blob(hash)
    }
}
