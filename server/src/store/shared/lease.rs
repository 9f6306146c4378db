//! The right to write one shared world. Each write names the lease's fence, and takes a share lock
//! on the world's row: so it lands before a takeover, which then sees it, or not at all. One
//! that rests on earlier writes also checks that the database still has those.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jarvig_protocol::BlobHash;
use jarvig_protocol::blob::BlobInfo;

use super::Outage;
use super::commits::Commit;
use super::database::{PATIENCE, Values, column};
use super::heartbeat::{BEHIND, LeaseState, TAKEN};
use super::world_reader::SharedWorld;
use crate::journal::Entry;
use crate::store::folder_world::BLOBS;
use crate::store::quota::Quota;
use crate::store::rows::{Journal, PAGE_BYTES, Position, ROW_BYTES, Row, read_batches};
use crate::store::snapshot::Extent;
use crate::store::watermark::{Acknowledged, Mark, Watermark};
use crate::store::world::Parts;
use crate::store::world_reader::WorldReader;
use crate::store::{BlobStore, CacheFolder, Collected, Loaded, Loader, StoreError, files};
use crate::system::{first_cause, lock, random};

/// The slowest that a database is expected to take a large commit.
const BYTES_PER_SECOND: usize = 2 << 20;

/// Starts a statement that has the world's id for `$1` and the fence for `$2`.
macro_rules! fenced {
    ($rest:literal) => {
        concat!(
            "WITH held AS (SELECT id FROM jarvig_worlds WHERE id = $1 AND fence = $2 FOR SHARE) ",
            $rest
        )
    };
}

/// Starts a statement for [`Lease::write_on_top`], whose own values begin at `$7`. A failover can
/// take back a raise of the fence, so that two servers get the same: hence the holder.
///
/// A `SELECT` around an array hides its length. Otherwise PostgreSQL plans each commit anew, which
/// takes longer than to run it.
macro_rules! on_top {
    ($lock:literal, $rest:literal) => {
        concat!(
            "WITH held AS (SELECT id, snapshot,
                ($4::bigint = 0 OR EXISTS (SELECT FROM jarvig_journal
                    WHERE world = $1 AND number = $4 AND checksum = $5))
                AND NOT EXISTS (SELECT FROM unnest((SELECT $6::bytea[])) own (hash) WHERE (
                    SELECT true FROM jarvig_blobs b WHERE world = $1 AND b.hash = own.hash
                ) IS NULL) AS is_whole
                FROM jarvig_worlds WHERE id = $1 AND fence = $2 AND (holder = $3) IS NOT FALSE ",
            $lock,
            ") ",
            $rest
        )
    };
}

/// What a write rests on: the lease's last commit, and the blobs that it has recorded since.
struct Base {
    commit: Commit,
    blobs: Vec<BlobHash>,
}

pub struct Lease {
    pub(in crate::store) world: SharedWorld,
    fence: i64,
    state: Arc<LeaseState>,
}

impl Lease {
    pub(super) fn new(world: SharedWorld, fence: i64, state: Arc<LeaseState>) -> Self {
        state.fence.get_or_init(|| fence);
        state.commits.world.get_or_init(|| world.id);
        Self {
            world,
            fence,
            state,
        }
    }

    /// Why the lease has ended, if it is known to have. Any client may be told.
    pub fn loss(&self) -> Option<String> {
        self.state.loss.borrow().clone()
    }

    pub async fn lost(&self) -> String {
        first_cause(&mut self.state.loss.subscribe()).await
    }

    /// Asks the database whether the lease holds. A server that was frozen does not know by itself,
    /// and would show a client a world that is older than the client has seen.
    pub fn confirm(&self) -> io::Result<()> {
        const HOLDS: &str = on_top!("", "SELECT is_whole FROM held");
        self.write_on_top(HOLDS, &[]).map(drop)
    }

    /// `guests` are the hashes of the invites' tokens. They are left out after a loss, since a
    /// commit whose fate is open may have changed them.
    pub fn release(&self, guests: Option<&[[u8; 32]]>) {
        const RELEASE: &str = "UPDATE jarvig_worlds SET holder = NULL, guests = $3
            WHERE id = $1 AND fence = $2 RETURNING id";
        if self.state.end("the server has let it go") {
            let guests: Option<Vec<&[u8]>> =
                guests.map(|hashes| hashes.iter().map(|hash| &hash[..]).collect());
            // If this fails, a later heartbeat gives the world back.
            self.write(PATIENCE, RELEASE, &[&guests]).ok();
        }
    }

    /// Runs a statement that gives no row unless the fence stands.
    fn write(
        &self,
        time: Duration,
        sql: &str,
        rest: &Values<'_>,
    ) -> io::Result<tokio_postgres::Row> {
        let own: &Values<'_> = &[&self.world.id, &self.fence];
        let database = self.world.database();
        let mut rows = database.query_within(time, sql, &[own, rest].concat())?;
        rows.pop().ok_or_else(|| self.lose(TAKEN))
    }

    fn lose(&self, cause: &'static str) -> io::Error {
        self.state.lose(cause);
        let detail = format!("the lease with fence {} has ended", self.fence);
        Outage::error(cause, &io::Error::other(detail))
    }

    fn base(&self) -> Base {
        let commits = &self.state.commits;
        // In this order, a commit in between cannot hide a blob.
        let blobs = lock(&commits.new_blobs).iter().copied().collect();
        let commit = commits.last().unwrap_or_default();
        Base { commit, blobs }
    }

    /// Runs a statement that gives no row unless the fence stands, and `is_whole` first.
    fn write_on_top(&self, sql: &str, rest: &Values<'_>) -> io::Result<tokio_postgres::Row> {
        let database = self.world.database();
        self.write_on(&self.base(), rest, |values| database.query(sql, values))
    }

    fn write_on(
        &self,
        Base { commit, blobs }: &Base,
        rest: &Values<'_>,
        run: impl FnOnce(&Values<'_>) -> io::Result<Vec<tokio_postgres::Row>>,
    ) -> io::Result<tokio_postgres::Row> {
        let blobs: Vec<_> = blobs.iter().map(|hash| &hash.0[..]).collect();
        let lease: &Values<'_> = &[&self.world.id, &self.fence, &self.state.holder];
        let base: &Values<'_> = &[&commit.row, &commit.checksum, &blobs];
        let row = run(&[lease, base, rest].concat())?.pop();
        let row = row.ok_or_else(|| self.lose(TAKEN))?;
        match column(&row, 0)? {
            true => Ok(row),
            false => Err(self.lose(BEHIND)),
        }
    }

    /// Commits all of the rows or none.
    fn insert(&self, rows: &[Row]) -> io::Result<()> {
        let (database, mut base) = (self.world.database(), self.base());
        let time = |bytes: usize| PATIENCE + Duration::from_secs((bytes / BYTES_PER_SECOND) as u64);
        let bytes = rows.iter().map(|row| row.entries.len()).sum();
        if bytes <= ROW_BYTES {
            self.add(rows, &mut base, |sql, values| {
                database.query_within(time(bytes), sql, values)
            })?;
        } else {
            // PostgreSQL takes no message over 1 GB.
            let mut transaction = database.begin(time(ROW_BYTES))?;
            for row in rows.chunks(1) {
                self.add(row, &mut base, |sql, values| transaction.query(sql, values))?;
            }
            transaction.commit(time(bytes))?;
        }
        let commits = &self.state.commits;
        commits.push(base.commit);
        lock(&commits.new_blobs).retain(|hash| base.blobs.binary_search(hash).is_err());
        Ok(())
    }

    /// Sends rows in one statement, and makes their last the base.
    fn add(
        &self,
        rows: &[Row],
        base: &mut Base,
        run: impl FnOnce(&str, &Values<'_>) -> io::Result<Vec<tokio_postgres::Row>>,
    ) -> io::Result<()> {
        const INSERT: &str = on_top!(
            "FOR SHARE",
            ", added AS (INSERT INTO jarvig_journal SELECT id, new.* FROM held,
                unnest((SELECT $7::bigint[]), $8::bigint[], $9::boolean[], $10::bytea[],
                    $11::bytea[]) new WHERE is_whole)
            SELECT is_whole FROM held"
        );
        let numbers: Vec<_> = rows.iter().map(|row| row.number as i64).collect();
        let revisions: Vec<_> = rows.iter().map(|row| row.revision as i64).collect();
        let more: Vec<_> = rows.iter().map(|row| row.more).collect();
        let sums: Vec<_> = rows.iter().map(|row| &row.checksum[..]).collect();
        let entries: Vec<_> = rows.iter().map(|row| &row.entries[..]).collect();
        let columns: &Values<'_> = &[&numbers, &revisions, &more, &sums, &entries];
        self.write_on(base, columns, |values| run(INSERT, values))?;
        if let Some(last) = rows.last() {
            base.commit = Commit {
                row: last.number as i64,
                revision: last.revision as i64,
                checksum: last.checksum.into(),
            };
        }
        Ok(())
    }

    /// Copies in a whole journal.
    pub(super) fn fill(&self, rows: impl Iterator<Item = io::Result<Row>>) -> io::Result<()> {
        let (mut page, mut bytes) = (Vec::new(), 0);
        for row in rows {
            let row = row?;
            bytes += size_of::<Row>() + row.entries.len();
            page.push(row);
            if bytes >= PAGE_BYTES {
                self.insert(&std::mem::take(&mut page))?;
                bytes = 0;
            }
        }
        self.insert(&page)
    }

    /// Makes a draft a world, with no invites that are known. False if the name is taken.
    pub(super) fn name(&self, name: &str) -> io::Result<bool> {
        const NAME: &str = on_top!(
            "FOR UPDATE",
            ", named AS (UPDATE jarvig_worlds w SET name = $7, holder = NULL FROM held
                WHERE w.id = held.id AND is_whole)
            SELECT is_whole FROM held"
        );
        match self.write_on_top(NAME, &[&name]) {
            Err(error) if Outage::is_duplicate(&error) => Ok(false),
            named => named.map(|_| true),
        }
    }

    /// An object's name starts with the fence under which it was stored, and only that lease can
    /// make a row name it. So a later one may remove it if none does.
    fn object(&self, what: impl std::fmt::Display) -> String {
        format!("{}-{what}", self.fence)
    }

    /// Returns once the blob is durable.
    pub(in crate::store) fn put_blob(
        &self,
        hash: BlobHash,
        mut bytes: impl Read,
    ) -> io::Result<()> {
        const RECORD: &str = fenced!(
            "INSERT INTO jarvig_blobs SELECT id, $3, $4, $5, $6 FROM held
            ON CONFLICT (world, hash) DO UPDATE SET object = $4, header = $5, bytes = $6, stored = now()
            RETURNING world"
        );
        let (object, mut header) = (self.object(hash), Vec::new());
        (bytes.by_ref().take(BlobInfo::HEADER_BYTES as u64)).read_to_end(&mut header)?;
        let objects = &self.world.backend.objects;
        let size = objects.put(&self.world.key(&object), header.chain(bytes))? as i64;
        self.write(PATIENCE, RECORD, &[&&hash.0[..], &object, &header, &size])?;
        lock(&self.state.commits.new_blobs).insert(hash);
        Ok(())
    }

    /// Takes a snapshot's file away.
    pub(in crate::store) fn store_snapshot(&self, path: &Path, row: u64) -> io::Result<()> {
        let stored = self.put_snapshot(File::open(path)?, row);
        fs::remove_file(path).and(stored)
    }

    pub(super) fn put_snapshot(&self, file: File, row: u64) -> io::Result<()> {
        const POINT: &str = on_top!(
            "FOR UPDATE",
            ", pointed AS (UPDATE jarvig_worlds w SET snapshot = $7 FROM held
                WHERE w.id = held.id AND is_whole)
            SELECT is_whole, snapshot FROM held"
        );
        let objects = &self.world.backend.objects;
        let object = self.object(format_args!("snapshot-{row}"));
        objects.put(&self.world.key(&object), file)?;
        let old: Option<String> = column(&self.write_on_top(POINT, &[&object])?, 1)?;
        if let Some(old) = old.filter(|old| *old != object)
            && let Err(error) = objects.delete(&self.world.key(&old))
        {
            tracing::warn!("an old snapshot stays until the next collection: {error}");
        }
        Ok(())
    }

    pub(super) fn collect(&self, age: Duration) -> io::Result<Collected> {
        const FORGET: &str = fenced!(
            ", gone AS (DELETE FROM jarvig_blobs USING held WHERE world = id AND hash = ANY ($3))
            SELECT FROM held"
        );
        const IN_USE: &str = "SELECT object FROM jarvig_blobs WHERE world = $1
            UNION ALL SELECT snapshot FROM jarvig_worlds WHERE id = $1 AND snapshot IS NOT NULL";
        let (world, mut collected) = (&self.world, Collected::default());
        let unnamed = (world as &dyn WorldReader).unnamed_blobs(age)?;
        let hashes: Vec<_> = unnamed.keys().map(|hash| &hash.0[..]).collect();
        self.write(PATIENCE, FORGET, &[&hashes])?;
        let in_use = BTreeSet::from_iter(world.database().list::<String>(IN_USE, &[&world.id])?);
        for (object, bytes) in world.backend.objects.list(&world.folder())? {
            let fence = object
                .split_once('-')
                .and_then(|(fence, _)| fence.parse::<i64>().ok());
            if fence.is_some_and(|fence| fence < self.fence) && !in_use.contains(&object) {
                world.backend.objects.delete(&world.key(&object))?;
                collected.add(bytes);
            }
        }
        Ok(collected)
    }

    pub(super) fn load(self: Arc<Self>, cache: &CacheFolder) -> Result<Loaded, StoreError> {
        let (world, last) = (&self.world, self.find_last_commit()?);
        // The journal alone is enough, so a world loads while the object store is away.
        let (mut loader, snapshot) = self.read_snapshot(last).or_else(|error| {
            tracing::warn!("a snapshot is passed over, so all of its journal is read: {error}");
            io::Result::Ok((Loader::new(random()?), Extent::default()))
        })?;
        let bytes = read_batches(world, (snapshot.row, last), |batch| {
            loader.apply_batch(batch)
        })?;
        let damaged = |cause| {
            io::Error::other(format!(
                "it is damaged: {cause}; `jarvig-server verify --repair` saves what it can"
            ))
        };
        loader.check().map_err(damaged)?;
        let mut journal = SharedJournal(self.clone(), Position { row: last, bytes });
        let watermark = cache.watermark(world.id);
        self.check_watermark(&watermark, &mut loader, &mut journal)?;
        if let Some(shortfall) = loader.records.shortfall.take() {
            return Err(damaged(shortfall).into());
        }
        let catalog = world.catalog()?;
        loader.report_missing_blobs(|hash| catalog.contains_key(hash));
        let (journal_bytes, blob_bytes) = world.sizes()?;
        let quota = Quota::new(None, journal_bytes, blob_bytes);

        let path = cache.world(&world.folder())?;
        files::sweep(&path);
        files::sweep(&path.join(BLOBS));
        let blobs = BlobStore::in_folder(path.join(BLOBS), quota);
        let parts = Parts {
            blobs: blobs.shared(self.clone(), cache.trimmer.clone(), catalog),
            path,
            journal: Box::new(journal),
            watermark: Watermark::open(&watermark)?,
            rows: Arc::new(world.clone()),
            snapshot,
            lease: Some(self.clone()),
        };
        parts.assemble(loader)
    }

    /// If the database has lost what this server acknowledged, as by a restore or a failover, the
    /// journal is made to say so, and every server then refuses the world.
    fn check_watermark(
        &self,
        path: &Path,
        loader: &mut Loader,
        journal: &mut SharedJournal,
    ) -> io::Result<()> {
        // It is this server's own, so a damaged one is no fault of the world's.
        let known = Acknowledged::read(path).ok().flatten().unwrap_or_default();
        if !known.mark.is_in(&self.world)? {
            let reached = (journal.1.row, loader.session.counters().revision);
            let shortfall = known.mark.shortfall(reached).unwrap_or_else(|| {
                format!(
                    "what was acknowledged up to revision {} is missing, and other edits have taken its place",
                    known.mark.revision
                )
            });
            let mut entries = loader.records.suspension(&known.revoked);
            entries.push(Entry::Shortfall(shortfall));
            loader.append(entries, journal).map_err(io::Error::other)?;
        }
        let mark = Mark::at_end_of(&self.world)?;
        Acknowledged { mark, ..known }.write(path)
    }

    /// The journal's last row is what the first write will rest on. Gives its number.
    fn find_last_commit(&self) -> io::Result<u64> {
        const LAST: &str = "SELECT number, revision, checksum FROM jarvig_journal
            WHERE world = $1 ORDER BY number DESC LIMIT 1";
        let found = self.world.database().query_one(LAST, &[&self.world.id])?;
        let row = column(&found, 0)?;
        self.state.commits.push(Commit {
            row,
            revision: column(&found, 1)?,
            checksum: column(&found, 2)?,
        });
        Ok(row as u64)
    }

    fn read_snapshot(&self, last_row: u64) -> Result<(Loader, Extent), StoreError> {
        let (mut loader, name) = (Loader::new(random()?), self.world.key("snapshot"));
        let Some(file) = self.world.snapshot()? else {
            return Ok((loader, Extent::default()));
        };
        let extent = loader.apply_snapshot(BufReader::new(file), &name)?;
        match extent.row <= last_row {
            true => Ok((loader, extent)),
            false => Err(io::Error::other("it is newer than the journal").into()),
        }
    }
}

struct SharedJournal(Arc<Lease>, Position);

impl Journal for SharedJournal {
    /// Any failure ends the lease. The next load settles what became of the batch, and clients
    /// then send again what has no answer.
    fn append(&mut self, batch: &[u8], revision: u64) -> Result<(), String> {
        let Self(lease, end) = self;
        if let Some(cause) = lease.loss() {
            return Err(cause);
        }
        let rows = Row::of_batch(batch, end.row, revision);
        if let Err(error) = lease.insert(&rows) {
            tracing::error!("a commit has failed: {error}");
            let cause =
                Outage::within(&error).map_or("a commit has failed", |outage| outage.summary);
            lease.state.lose(cause);
            return Err(cause.into());
        }
        end.row += rows.len() as u64;
        end.bytes += batch.len() as u64;
        Ok(())
    }

    fn end(&self) -> Position {
        self.1
    }
}
