//! Editors that keep making numbered entities, whatever becomes of their servers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jarvig_link::{Event, Link};
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{Command, Invite};

use crate::{connect, wait_until};

/// Between an editor's requests. It does not wait for one's answer to send the next.
const PAUSE: Duration = Duration::from_millis(50);
/// The most that it leaves unanswered.
const UNDER_WAY: usize = 20;

/// One for each invite, on a thread of its own.
pub struct Writers {
    is_done: Arc<AtomicBool>,
    each: Vec<(Arc<AtomicUsize>, JoinHandle<Link>)>,
}

impl Writers {
    /// Each world must be new and empty.
    pub fn start(invites: &[Invite]) -> Self {
        let is_done = Arc::<AtomicBool>::default();
        let start = |invite| {
            let (link, answered) = (connect(invite, Tool::Editor), Arc::<AtomicUsize>::default());
            let (count, is_done) = (answered.clone(), is_done.clone());
            (
                answered,
                std::thread::spawn(move || write(link, &count, &is_done)),
            )
        };
        let each = invites.iter().map(start).collect();
        Self { is_done, each }
    }

    /// Waits until each has had the answer to a request that it has not made yet.
    pub fn await_progress(&self) {
        let goals: Vec<_> = (self.each.iter())
            .map(|it| it.0.load(Relaxed) + UNDER_WAY + 1)
            .collect();
        for ((answered, thread), goal) in self.each.iter().zip(goals) {
            wait_until("an editor to carry on", || {
                assert!(!thread.is_finished(), "an editor has failed");
                (answered.load(Relaxed) >= goal).then_some(())
            });
        }
    }

    /// Asserts that each world, as a newcomer sees it, holds each acknowledged edit exactly once.
    pub fn finish(mut self) {
        self.is_done.store(true, Relaxed);
        for (answered, thread) in std::mem::take(&mut self.each) {
            let link = thread.join().expect("no editor fails");
            let (mut newcomer, count) = (
                connect(&link.invite(), Tool::Script),
                answered.load(Relaxed),
            );
            let rows = newcomer.replica().rows();
            let mut numbers: Vec<usize> = rows.filter_map(|row| row.name.parse().ok()).collect();
            numbers.sort_unstable();
            assert_eq!(numbers, (0..count).collect::<Vec<_>>());
            assert_eq!(
                newcomer.status().expect("an answer").revision,
                count as u64 + 1
            );
        }
    }
}

impl Drop for Writers {
    fn drop(&mut self) {
        self.is_done.store(true, Relaxed);
    }
}

fn write(mut link: Link, answered: &AtomicUsize, is_done: &AtomicBool) -> Link {
    let mut made = 0usize;
    let hear = |link: &mut Link| {
        let until = Instant::now() + PAUSE;
        while let Some(event) = link.wait(until.saturating_duration_since(Instant::now())) {
            match event {
                Event::Answered(_, Ok(_)) => drop(answered.fetch_add(1, Relaxed)),
                Event::Answered(..) | Event::Fault(_) | Event::Held | Event::Rewound { .. } => {
                    panic!("{event:?}")
                }
                _ => {}
            }
        }
    };
    while !is_done.load(Relaxed) {
        if link.pending() < UNDER_WAY {
            // With no uuid, a request that ran twice would show as two entities.
            let create = Command::CreateEntity {
                uuid: None,
                name: made.to_string(),
                parent: None,
                components: Vec::new(),
            };
            link.request("", &[create]).expect("room in the queue");
            made += 1;
        }
        hear(&mut link);
    }
    wait_until("the last answers", || {
        hear(&mut link);
        (link.pending() == 0).then_some(())
    });
    link
}
