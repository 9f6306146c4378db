//! What a run did: to compare two runs, to count what the seeds reach, and to read a failure.

use std::collections::BTreeMap;
use std::fmt::Arguments;
use std::hash::{DefaultHasher, Hash, Hasher};

pub const ONE_SEED: &str = "JARVIG_SEED";

pub struct Trace {
    /// Of every byte that was stored or received.
    pub digest: u64,
    pub counts: BTreeMap<String, u64>,
    is_printed: bool,
}

impl Trace {
    pub fn new() -> Self {
        Self {
            digest: 0,
            counts: BTreeMap::new(),
            is_printed: std::env::var_os(ONE_SEED).is_some(),
        }
    }

    pub fn absorb(&mut self, bytes: &[u8]) {
        let mut hasher = DefaultHasher::new();
        (self.digest, bytes).hash(&mut hasher);
        self.digest = hasher.finish();
    }

    pub fn count(&mut self, what: &str) {
        self.say(format_args!("* {what}"));
        *self.counts.entry(what.into()).or_default() += 1;
    }

    pub fn say(&self, line: Arguments<'_>) {
        if self.is_printed {
            println!("{line}");
        }
    }
}
