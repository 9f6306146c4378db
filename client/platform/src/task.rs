//! One piece of work, done off the frame's thread.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, thread};

/// Work that runs in the background. To drop it discards the result, and does not stop the work.
pub struct Task<T>(Option<Receiver<io::Result<T>>>);

impl<T: Send + 'static> Task<T> {
    /// Starts `work`. Debuggers and panics call it `name`.
    pub fn spawn(name: &str, work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self::spawn_and_wake(name, work, || {})
    }

    /// Like [`Self::spawn`], and calls `wake` once the result can be polled.
    pub fn spawn_and_wake(
        name: &str,
        work: impl FnOnce() -> T + Send + 'static,
        wake: impl FnOnce() + Send + 'static,
    ) -> Self {
        let (sender, result) = mpsc::channel();
        let failure = sender.clone();
        let run = move || {
            // The panic has been printed, and the owner hears of it because the sender has gone.
            let run = move || sender.send(Ok(work())).is_ok();
            panic::catch_unwind(AssertUnwindSafe(run)).ok();
            wake();
        };
        if let Err(error) = thread::Builder::new().name(name.into()).spawn(run) {
            failure.send(Err(error)).ok();
        }
        Self(Some(result))
    }
}

impl<T> Task<T> {
    /// Hands over the result, once. An error says that the work could not start, or panicked.
    pub fn poll(&mut self) -> Option<io::Result<T>> {
        let outcome = match self.0.as_ref()?.try_recv() {
            Ok(outcome) => outcome,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => Err(io::Error::other("a background task crashed")),
        };
        self.0 = None;
        Some(outcome)
    }
}

/// Frees a value that is large enough to hold up a frame. If no thread can be had, it is freed here.
pub fn drop_in_background(value: impl Send + 'static) {
    Task::spawn("drop", move || drop(value));
}

/// Locks what tasks share, even if one of them has panicked while it held the lock.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_there_when_the_waker_is_called_and_is_handed_over_once() {
        let ((start, started), (wake, woken)) = (mpsc::channel(), mpsc::channel());
        let work = move || started.recv().unwrap();
        let mut task = Task::spawn_and_wake("test", work, move || wake.send(()).unwrap());
        assert!(task.poll().is_none());
        start.send(7).unwrap();
        woken.recv().unwrap();
        assert_eq!(task.poll().unwrap().unwrap(), 7);
        assert!(task.poll().is_none());
    }

    #[test]
    fn a_panic_is_an_error() {
        let mut task = Task::<()>::spawn("test", || std::panic::resume_unwind(Box::new(())));
        let outcome = std::iter::repeat_with(|| task.poll()).flatten().next();
        assert!(outcome.unwrap().is_err());
    }
}
