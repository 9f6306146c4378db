//! A store with no disk, for tests, simulations and fuzzing.

use std::sync::{Arc, Mutex};

use jarvig_world::{BlobCatalog, Template};

use super::{Loader, first_batch};
use crate::authority::{Archive, Authority, StepVisitor, Store};
use crate::journal::{Entry, StepRecord};
use crate::system::lock;

pub struct MemoryStore {
    /// The journal.
    pub batches: Vec<Vec<u8>>,
    pub blobs: Vec<Vec<u8>>,
    /// While it is set, every append fails.
    pub is_full: bool,
    steps: Arc<Steps>,
}

#[derive(Default)]
struct Steps(Mutex<Vec<StepRecord>>);

impl MemoryStore {
    /// A new world.
    pub fn new(template: Template, seed: [u8; 32]) -> Result<Self, String> {
        let mut store = Self {
            batches: Vec::new(),
            blobs: template.blobs(),
            is_full: false,
            steps: Arc::default(),
        };
        store.append(&first_batch(template, seed, 0)?, 1)?;
        Ok(store)
    }

    /// What a server that started now would have. No two loads may share a `seed`.
    pub fn load(&self, seed: [u8; 32], admin_token_hash: [u8; 32]) -> Result<Authority, String> {
        let mut loader = Loader::new(seed);
        for batch in &self.batches {
            loader.apply_batch(batch)?;
        }
        let epoch = jarvig_protocol::digest::hash128(1, &seed) as u64;
        let (session, records) = (loader.session, loader.records);
        Ok(Authority::new(session, records, epoch, admin_token_hash))
    }
}

impl Store for MemoryStore {
    fn append(&mut self, batch: &[u8], _revision: u64) -> Result<(), String> {
        if self.is_full {
            return Err("the disk is full".into());
        }
        let steps = Entry::steps(batch).map_err(|error| error.to_string())?;
        lock(&self.steps.0).extend(steps);
        self.batches.push(batch.into());
        Ok(())
    }

    fn archive(&self) -> Arc<dyn Archive> {
        self.steps.clone()
    }

    fn blobs(&self) -> &dyn BlobCatalog {
        &self.blobs
    }
}

impl Archive for Steps {
    fn scan(&self, newest: u64, visit: &mut StepVisitor<'_>) -> Result<(), String> {
        let steps = lock(&self.0);
        let steps = steps
            .get(..newest as usize)
            .ok_or("there is no such revision")?;
        steps.iter().rev().find(|step| visit(step).is_break());
        Ok(())
    }
}
