//! The clock, random bytes and locks, as the whole server uses them.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use tokio::sync::watch;

pub fn unix_millis() -> u64 {
    (SystemTime::now().duration_since(UNIX_EPOCH)).map_or(0, |time| time.as_millis() as u64)
}

pub fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes)
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits until a channel says why something has ended.
pub async fn first_cause(ending: &mut watch::Receiver<Option<String>>) -> String {
    let cause = ending.wait_for(Option::is_some).await.ok();
    cause.and_then(|cause| cause.clone()).unwrap_or_default()
}
