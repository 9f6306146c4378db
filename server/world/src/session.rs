//! The session, through which every change to a world goes.

use jarvig_protocol::wire::UpdateWriter;
use jarvig_protocol::{Command, Content, EntityUuid, Outcome, Refusal, Subscription};

use crate::authoring::Transaction;
use crate::blobs::BlobCatalog;
use crate::edit::{Counters, Edit, EditError};
use crate::history::{Conflict, PastRevision};
use crate::id_generator::IdGenerator;
use crate::scene::{Savepoint, SceneWorld};
use crate::template::Template;
use crate::view::WorldView;

/// How many past revisions are cached for later restores.
const KEPT_REVISIONS: usize = 8;
/// Of the cached revisions with more entities and assets than this, only the newest is kept.
const SMALL_REVISION: usize = 4096;
/// An unused large revision stays cached for one step per this many of its entities. Rebuilding it
/// then has a constant amortised cost per step.
const ENTITIES_PER_STEP: usize = 16;

/// What a request asks of a world.
pub enum Work<'a> {
    /// Its commands.
    Commands(Vec<Command>),
    /// Reverting the edits of an earlier step, except where they have been overwritten.
    Invert(&'a [Edit]),
    /// Putting these entities back as they were; with none, the whole world.
    Restore(PastRevision, &'a [EntityUuid]),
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
    /// The first few things that [`Work::Invert`] could not revert.
    pub conflicts: Vec<Conflict>,
    /// The world's counters after it.
    pub counters: Counters,
}

/// A world, and the only way to change it.
///
/// Steps are tentative until [`Self::publish`], which the owner calls once they are on disk;
/// [`Self::roll_back_tentative`] discards them instead.
pub struct EngineSession {
    world: SceneWorld,
    counters: Counters,
    id_generator: IdGenerator,
    published: (Savepoint, Counters),
    /// The world before the latest step, or as published if that is later.
    before_last: (Savepoint, Counters),
    /// The revisions that the latest restores went back to, oldest first.
    past_revisions: Vec<PastRevision>,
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
            id_generator: IdGenerator::new(seed),
            past_revisions: Vec::new(),
        }
    }

    /// The first step of a new world: the template's content, then World Settings.
    pub fn create(&mut self, template: Template) -> Result<Step, Refusal> {
        let (commands, blobs) = template.content(&mut self.id_generator);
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
        self.commit();
        Ok(())
    }

    /// Carries out a request, whole or not at all.
    pub fn execute_authoring<'a>(
        &mut self,
        work: impl Into<Work<'a>>,
        blobs: &dyn BlobCatalog,
    ) -> Result<Step, Refusal> {
        self.trim_past_revisions();
        match work.into() {
            Work::Commands(commands) => self.step(blobs, false, |step| step.execute(commands)),
            Work::Invert(edits) => self.step(blobs, true, |step| step.invert(edits)),
            Work::Restore(past, chosen) => self.restore(past, chosen, blobs),
            Work::Load(content) => self.step(blobs, false, |step| step.load(content)),
        }
    }

    /// What is known of an earlier revision, for [`Work::Restore`] once it has been
    /// [advanced](PastRevision::advance) to the present. A restore leaves it here, so that the next
    /// need not read the same steps again.
    pub fn take_past_revision(&mut self, revision: u64) -> PastRevision {
        let kept = (self
            .past_revisions
            .extract_if(.., |past| past.revision() == revision))
        .next();
        kept.unwrap_or_else(|| PastRevision::unchanged(revision, revision))
    }

    fn trim_past_revisions(&mut self) {
        let is_large = |past: &PastRevision| past.size() > SMALL_REVISION;
        let is_recent = |past: &&PastRevision| {
            self.counters.revision <= past.present() + (past.size() / ENTITIES_PER_STEP) as u64
        };
        let newest = self.past_revisions.iter().rfind(|past| is_large(past));
        let kept = newest.filter(is_recent).map(PastRevision::revision);
        (self.past_revisions).retain(|past| !is_large(past) || Some(past.revision()) == kept);
    }

    fn restore(
        &mut self,
        mut past: PastRevision,
        chosen: &[EntityUuid],
        blobs: &dyn BlobCatalog,
    ) -> Result<Step, Refusal> {
        let step = self.step(blobs, true, |step| step.restore(&past, chosen));
        if step.is_ok() && chosen.is_empty() {
            past = PastRevision::unchanged(past.revision(), self.counters.revision);
        }
        if self.past_revisions.len() == KEPT_REVISIONS {
            self.past_revisions.remove(0);
        }
        self.past_revisions.push(past);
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
        self.before_last = (self.world.savepoint(), self.counters);
        let savepoint = &self.before_last.0;
        let (hash, rows) = (self.world.authored_hash(), self.rows_digest());
        self.id_generator.order_serial = self.counters.order_serial;
        let mut transaction = Transaction::new(&mut self.world, &mut self.id_generator, blobs);
        let result = run(&mut transaction).and_then(|()| transaction.finish());
        let (mut edits, mut outcome, conflicts) =
            result.inspect_err(|_| self.world.roll_back(savepoint))?;

        // An instance may have been set back to its prefab, so that nothing is left of the edits.
        let is_exact = is_exact && !edits.iter().any(Edit::concerns_prefabs);
        // Capture counters are the one change that the authored hash leaves out.
        outcome.changed = self.world.authored_hash() != hash
            || edits
                .iter()
                .any(|edit| is_exact || self.recaptures_a_probe(edit));
        if outcome.changed {
            self.counters.revision += 1;
            self.counters.hierarchy_revision += u64::from(self.rows_digest() != rows);
            self.counters.order_serial = self.id_generator.order_serial;
        } else {
            self.world.roll_back(savepoint);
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
            self.commit();
        }
    }

    /// Rolls back the tentative steps, as if they had never been asked for.
    pub fn roll_back_tentative(&mut self) {
        self.before_last = self.published;
        self.roll_back_last();
    }

    /// Rolls back the latest step alone, if it is tentative.
    pub fn roll_back_last(&mut self) {
        self.world.roll_back(&self.before_last.0);
        self.counters = self.before_last.1;
        (self.past_revisions).retain(|past| past.present() <= self.counters.revision);
    }

    /// The revision that clients have been shown.
    pub fn published_revision(&self) -> u64 {
        self.published.1.revision
    }

    fn has_tentative_steps(&self) -> bool {
        self.counters != self.published.1
    }

    fn commit(&mut self) {
        self.world.commit();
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
