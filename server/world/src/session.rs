//! The door through which every change to a world goes.

use jarvig_protocol::wire::UpdateWriter;
use jarvig_protocol::{Command, Content, EntityUuid, Outcome, Refusal, Subscription};

use crate::authoring::Transaction;
use crate::blobs::BlobCatalog;
use crate::edit::{Counters, Edit, EditError};
use crate::history::{Conflict, Past};
use crate::mint::Mint;
use crate::scene::{Savepoint, SceneWorld};
use crate::template::Template;
use crate::view::WorldView;

/// How many checkpoints' pasts are kept after a restore.
const KEPT_PASTS: usize = 8;
/// Of the pasts with more entities and assets than this, only the newest is kept.
const SMALL_PAST: usize = 4096;
/// Unused, that one lasts a step for every so many of them. Reading it again then adds a constant
/// to the cost of each step.
const ENTITIES_PER_STEP: usize = 16;

/// What a request asks of a world.
pub enum Work<'a> {
    /// Its commands.
    Commands(Vec<Command>),
    /// Taking back the edits of an earlier step, as far as they still stand.
    Invert(&'a [Edit]),
    /// Putting these entities back as they were; with none, the whole world.
    Restore(Past, &'a [EntityUuid]),
    /// Replacing all that the world holds.
    Load(Content),
}

impl From<Vec<Command>> for Work<'_> {
    fn from(commands: Vec<Command>) -> Self {
        Self::Commands(commands)
    }
}

/// What one request did.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// What its author is told.
    pub outcome: Outcome,
    /// Empty if it changed nothing.
    pub edits: Vec<Edit>,
    /// The first few things that [`Work::Invert`] left standing.
    pub conflicts: Vec<Conflict>,
    /// The world's counters after it.
    pub counters: Counters,
}

/// A world, and the only way to change it.
///
/// Steps are tentative until [`Self::publish`], which the owner calls once they are on disk;
/// [`Self::abandon`] takes them back instead.
pub struct EngineSession {
    world: SceneWorld,
    counters: Counters,
    mint: Mint,
    published: (Savepoint, Counters),
    /// The world before the latest step, or as published if that is later.
    before_last: (Savepoint, Counters),
    /// Those of the latest restores, oldest first.
    pasts: Vec<Past>,
}

impl EngineSession {
    /// A session with no entities, to be filled by [`Self::create`] or [`Self::replay`]. New uuids
    /// come from `seed`, which must be random and never used again.
    pub fn new(seed: [u8; 32]) -> Self {
        let world = SceneWorld::new();
        Self {
            published: (world.savepoint(), Counters::default()),
            before_last: (world.savepoint(), Counters::default()),
            world,
            counters: Counters::default(),
            mint: Mint::new(seed),
            pasts: Vec::new(),
        }
    }

    /// The first step of a new world: the template's content, then World Settings.
    pub fn create(&mut self, template: Template) -> Result<Step, Refusal> {
        let (commands, blobs) = template.content(&mut self.mint);
        self.step(&blobs, false, |transaction| {
            transaction.execute(commands)?;
            transaction.create_world_settings(&template.sky())
        })
    }

    /// Applies stored edits as final, all or none, and takes the counters that were stored with them.
    pub fn replay(&mut self, edits: &[Edit], counters: Counters) -> Result<(), EditError> {
        let savepoint = self.world.savepoint();
        let applied = edits.iter().try_for_each(|edit| self.world.apply(edit));
        applied.inspect_err(|_| self.world.roll_back(&savepoint))?;
        self.counters = counters;
        self.settle();
        Ok(())
    }

    /// Carries out a request, whole or not at all.
    pub fn execute_authoring<'a>(
        &mut self,
        work: impl Into<Work<'a>>,
        blobs: &dyn BlobCatalog,
    ) -> Result<Step, Refusal> {
        self.trim_pasts();
        match work.into() {
            Work::Commands(commands) => self.step(blobs, false, |it| it.execute(commands)),
            Work::Invert(edits) => self.step(blobs, true, |it| it.invert(edits)),
            Work::Restore(past, chosen) => self.restore(past, chosen, blobs),
            Work::Load(content) => self.step(blobs, false, |it| it.load(content)),
        }
    }

    /// What is known of an earlier revision, for [`Work::Restore`] once it has been
    /// [advanced](Past::advance) to the present. A restore leaves it here, so that the next need not
    /// read the same steps again.
    pub fn take_past(&mut self, revision: u64) -> Past {
        let kept = (self.pasts.extract_if(.., |it| it.revision() == revision)).next();
        kept.unwrap_or_else(|| Past::unchanged(revision, revision))
    }

    fn trim_pasts(&mut self) {
        let is_large = |past: &Past| past.size() > SMALL_PAST;
        let is_recent = |past: &&Past| {
            self.counters.revision <= past.present() + (past.size() / ENTITIES_PER_STEP) as u64
        };
        let newest = self.pasts.iter().rfind(|past| is_large(past));
        let kept = newest.filter(is_recent).map(Past::revision);
        (self.pasts).retain(|past| !is_large(past) || Some(past.revision()) == kept);
    }

    fn restore(
        &mut self,
        mut past: Past,
        chosen: &[EntityUuid],
        blobs: &dyn BlobCatalog,
    ) -> Result<Step, Refusal> {
        let step = self.step(blobs, true, |it| it.restore(&past, chosen));
        if step.is_ok() && chosen.is_empty() {
            past = Past::unchanged(past.revision(), self.counters.revision);
        }
        if self.pasts.len() == KEPT_PASTS {
            self.pasts.remove(0);
        }
        self.pasts.push(past);
        step
    }

    /// With `is_exact`, even a change of order keys that reorders nothing is kept: a later undo
    /// will look for those keys.
    fn step(
        &mut self,
        blobs: &dyn BlobCatalog,
        is_exact: bool,
        run: impl FnOnce(&mut Transaction<'_>) -> Result<(), Refusal>,
    ) -> Result<Step, Refusal> {
        let savepoint = self.world.savepoint();
        self.before_last = (savepoint, self.counters);
        let (hash, rows) = (self.world.authored_hash(), self.rows_digest());
        self.mint.order_serial = self.counters.order_serial;
        let mut transaction = Transaction::new(&mut self.world, &mut self.mint, blobs);
        let result = run(&mut transaction).and_then(|()| transaction.finish());
        let (mut edits, mut outcome, conflicts) =
            result.inspect_err(|_| self.world.roll_back(&savepoint))?;

        // Capture counters are the one change that the authored hash leaves out.
        outcome.changed = self.world.authored_hash() != hash
            || edits
                .iter()
                .any(|edit| is_exact || self.recaptures_a_probe(edit));
        if outcome.changed {
            self.counters.revision += 1;
            self.counters.hierarchy_revision += u64::from(self.rows_digest() != rows);
            self.counters.order_serial = self.mint.order_serial;
        } else {
            self.world.roll_back(&savepoint);
            edits.clear();
            outcome.created.clear();
        }
        outcome.revision = self.counters.revision;
        Ok(Step {
            outcome,
            edits,
            conflicts,
            counters: self.counters,
        })
    }

    /// Whether an edit asks for a new capture of a probe that is still there.
    fn recaptures_a_probe(&self, edit: &Edit) -> bool {
        let Edit::Recapture { entity, .. } = edit else {
            return false;
        };
        let handle = self.world.registry.resolve(*entity);
        handle
            .and_then(|handle| self.world.entity_ownership(handle)?.probe())
            .is_some()
    }

    fn rows_digest(&self) -> u64 {
        self.world.registry.table.digest().streamed
    }

    /// Makes the tentative steps final, and encodes the one update that holds them all, if any.
    pub fn publish(&mut self, mut emit: impl FnMut(Vec<u8>)) {
        self.publish_to(&[Subscription::WORLD], &mut |_, page| emit(page));
    }

    /// Likewise, once for each of these subscriptions.
    // Not generic, so that it is compiled once, and here, where the tables' code can be inlined.
    pub fn publish_to(
        &mut self,
        subscriptions: &[Subscription],
        emit: &mut dyn FnMut(Subscription, Vec<u8>),
    ) {
        if self.has_tentative_steps() {
            let hashes = self.world.replica_hashes();
            for &wanted in subscriptions {
                let header = self.counters.header(false, hashes.of(wanted));
                let mut out = UpdateWriter::new(header, |page| emit(wanted, page));
                self.world.write_changes(wanted, &mut out);
                out.finish();
            }
            self.settle();
        }
    }

    /// Takes back the tentative steps, as if they had never been asked for.
    pub fn abandon(&mut self) {
        self.before_last = self.published;
        self.retract();
    }

    /// Takes back the latest step alone, if it is tentative.
    pub fn retract(&mut self) {
        self.world.roll_back(&self.before_last.0);
        self.counters = self.before_last.1;
        (self.pasts).retain(|past| past.present() <= self.counters.revision);
    }

    /// The revision that clients have been shown.
    pub fn published_revision(&self) -> u64 {
        self.published.1.revision
    }

    fn has_tentative_steps(&self) -> bool {
        self.counters != self.published.1
    }

    fn settle(&mut self) {
        self.world.settle();
        self.published = (self.world.savepoint(), self.counters);
        self.before_last = self.published;
    }

    /// The world, tentative steps included.
    pub fn world(&self) -> &SceneWorld {
        &self.world
    }

    /// The counters, tentative steps included.
    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// The published world.
    ///
    /// # Panics
    /// If there are tentative steps: nobody may be shown what is not on disk.
    pub fn view(&self) -> WorldView {
        assert!(
            !self.has_tentative_steps(),
            "a view must not hold tentative steps"
        );
        WorldView::new(&self.world, self.counters)
    }
}
