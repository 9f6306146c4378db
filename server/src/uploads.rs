//! Uploads that a lost connection has cut short, kept for their user's next try.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jarvig_protocol::{BlobHash, wire};
use tokio::time::Instant;

use crate::store::Upload;
use crate::system::lock;

/// How long one is kept.
const LIFE: Duration = Duration::from_secs(10 * 60);
/// How long a new try waits for the last one's task, which ends with its connection.
const HANDOVER: Duration = Duration::from_secs(1);

/// A user, and a blob's hash and length.
type Key = (Arc<str>, BlobHash, u64);

#[derive(Clone, Default)]
pub struct Uploads(Arc<Mutex<BTreeMap<Key, State>>>);

enum State {
    UnderWay,
    Interrupted(Upload, Instant),
}

/// One try at an upload, for as long as it is under way.
pub struct Attempt(Uploads, Key);

impl Uploads {
    /// Begins a try, and gives what an earlier one has left.
    pub async fn begin(
        &self,
        user: Arc<str>,
        hash: BlobHash,
        length: u64,
    ) -> (Attempt, Option<Upload>) {
        let (key, start) = ((user, hash, length), Instant::now());
        let is_under_way = || matches!(lock(&self.0).get(&key), Some(State::UnderWay));
        while is_under_way() && start.elapsed() < HANDOVER {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        let earlier = match lock(&self.0).insert(key.clone(), State::UnderWay) {
            Some(State::Interrupted(upload, _)) => Some(upload),
            _ => None,
        };
        (Attempt(self.clone(), key), earlier)
    }
}

impl Attempt {
    /// Each holds room in the world's quota, so a user keeps only as many as a connection can have.
    pub fn keep(&self, upload: Upload) {
        let (Self(Uploads(all), key), now) = (self, Instant::now());
        let mut uploads = lock(all);
        uploads.insert(key.clone(), State::Interrupted(upload, now));
        let own = uploads.iter().filter_map(|(other, state)| match state {
            State::Interrupted(_, time) if other.0 == key.0 => Some((*time, other.clone())),
            _ => None,
        });
        let own: Vec<_> = own.collect();
        let is_too_many = own.len() > wire::BLOB_STREAMS as usize;
        if is_too_many && let Some((_, oldest)) = own.iter().min() {
            uploads.remove(oldest);
        }
        let all = Arc::downgrade(all);
        tokio::spawn(async move {
            tokio::time::sleep_until(now + LIFE).await;
            let is_old =
                |state: &State| matches!(state, State::Interrupted(_, time) if *time <= now);
            all.upgrade()
                .inspect(|all| lock(all).retain(|_, state| !is_old(state)));
        });
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let mut uploads = lock(&self.0.0);
        if let Some(State::UnderWay) = uploads.get(&self.1) {
            uploads.remove(&self.1);
        }
    }
}
