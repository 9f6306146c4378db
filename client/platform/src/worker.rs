//! A stream of jobs, done off the frame's thread.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, iter};

use crate::Instant;

/// Passes each job to a handler in the background. Results go back by whatever the handler holds,
/// such as a channel. If it is dropped, the jobs that were sent are still done.
pub struct Worker<Job> {
    jobs: Sender<Job>,
    threads: Vec<JoinHandle<()>>,
}

impl<Job: Send + 'static> Worker<Job> {
    /// Does the jobs one at a time, in order.
    pub fn new(name: &str, handle: impl FnMut(Job) + Send + 'static) -> Self {
        let (jobs, queue) = mpsc::channel();
        Self::start(name, jobs, [move || queue.iter().for_each(handle)])
    }

    /// Does up to `limit` jobs at once, and leaves a core for the frame's thread if there are two.
    pub fn parallel(
        name: &str,
        limit: usize,
        handle: impl FnMut(Job) + Clone + Send + 'static,
    ) -> Self {
        let (jobs, queue) = mpsc::channel();
        let queue = Arc::new(Mutex::new(queue));
        let run = move || iter::from_fn(|| queue.lock().ok()?.recv().ok()).for_each(handle);
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let count = (cores - 1).min(limit).max(1);
        Self::start(name, jobs, iter::repeat_n(run, count))
    }

    /// Handles each job together with those that follow it within `delay`.
    pub fn batching(
        name: &str,
        delay: Duration,
        handle: impl FnMut(Vec<Job>) + Send + 'static,
    ) -> Self {
        let (jobs, queue) = mpsc::channel();
        let run = move || iter::from_fn(|| next_batch(&queue, delay)).for_each(handle);
        Self::start(name, jobs, [run])
    }

    fn start(
        name: &str,
        jobs: Sender<Job>,
        loops: impl IntoIterator<Item = impl FnOnce() + Send + 'static>,
    ) -> Self {
        let spawn = |run| thread::Builder::new().name(name.into()).spawn(run).ok();
        let threads = loops.into_iter().filter_map(spawn).collect();
        Self { jobs, threads }
    }
}

impl<Job> Worker<Job> {
    /// Queues a job. It fails if the worker could not start, or its handler has panicked.
    pub fn send(&self, job: Job) -> io::Result<()> {
        (self.jobs.send(job)).map_err(|_| io::Error::other("there is no thread to do it"))
    }

    /// Returns once the jobs that were sent are done. Call it as the program ends.
    pub fn finish(self) {
        drop(self.jobs);
        for thread in self.threads {
            thread.join().ok();
        }
    }
}

fn next_batch<Job>(queue: &Receiver<Job>, delay: Duration) -> Option<Vec<Job>> {
    let (mut batch, start) = (vec![queue.recv().ok()?], Instant::now());
    let next = || queue.recv_timeout(delay.checked_sub(start.elapsed())?).ok();
    batch.extend(iter::from_fn(next));
    Some(batch)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn send_all(worker: Worker<u32>) {
        (0..100).for_each(|job| worker.send(job).unwrap());
        worker.finish();
    }

    #[test]
    fn every_job_is_done_before_a_worker_finishes() {
        let (sender, done) = mpsc::channel();
        let handle = move |job| sender.send(job).unwrap();
        send_all(Worker::new("test", handle.clone()));
        assert!(done.try_iter().eq(0..100));

        send_all(Worker::parallel("test", 4, handle));
        let mut jobs: Vec<_> = done.try_iter().collect();
        jobs.sort_unstable();
        assert!(jobs.into_iter().eq(0..100));
    }

    #[test]
    fn to_finish_cuts_the_delay_of_a_batch_short() {
        let ((sender, done), delay) = (mpsc::channel(), Duration::from_hours(1));
        let handle = move |batch| sender.send(batch).unwrap();
        send_all(Worker::batching("test", delay, handle));
        assert_eq!(Vec::from_iter(done), [Vec::from_iter(0..100)]);
    }
}
