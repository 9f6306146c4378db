//! Showing what the server does not have yet: the entities that unanswered requests make, and what the
//! gestures of this user and of colleagues would make or change if they ended now.

mod blocks;
mod entities;
mod sketches;
#[cfg(test)]
mod tests;

use std::time::Duration;

use foldhash::HashSet;
use jarvig_link::{Event as LinkEvent, RequestId};
use jarvig_protocol::{Answer, Command, EntityUuid, OutlineDelta};

use self::entities::Expected;
use self::sketches::{Broadcast, PeerSketches};
use crate::framework::{Context, Feature, Preview, Registry, Request, WorldChange, set_if_changed};

/// A request of more commands shows once it is answered.
const COMMANDS: usize = 100_000;

pub fn register(registry: &mut Registry) {
    registry.feature(Provisionals::default());
}

/// The snapshot lists the entities of the requests first, then those of this user's sketch, then those of
/// colleagues'.
#[derive(Default)]
pub struct Provisionals {
    /// Oldest first, each with whether it makes an entity.
    requests: Vec<(RequestId, Vec<Command>, bool)>,
    expected: Expected,
    is_stale: bool,
    /// How many entities are the requests', and how many are those and the sketch's.
    ends: [usize; 2],
    /// The version of this user's sketch, and how many of its commands have been read.
    sketched: (u64, usize),
    peers: PeerSketches,
    broadcast: Broadcast,
    /// The versions that the blocks' previews were made from.
    blocks: Option<[u64; 3]>,
}

impl Provisionals {
    fn expects_any(&self) -> bool {
        self.requests.iter().any(|(.., makes_one)| *makes_one)
    }

    /// Only the requests' entities are rows, and so can be selected and moved.
    fn read_requests(&mut self, cx: &mut Context) {
        self.expected = Expected::default();
        let (mut standing, mut undone) = (Vec::<&[Command]>::new(), Vec::new());
        for (_, commands, _) in &self.requests {
            match commands[..] {
                [Command::Undo] => undone.extend(standing.pop()),
                [Command::Redo] => standing.extend(undone.pop()),
                [Command::Lock { .. }] => {}
                _ => {
                    standing.push(commands);
                    undone.clear();
                }
            }
        }
        if self.expects_any() {
            (standing.into_iter().flatten()).for_each(|command| self.expected.read(cx, command));
        }
        self.expected.drop_destroyed();
        self.ends = [self.expected.len(); 2];

        let rows = self.expected.rows();
        let now: HashSet<_> = rows.iter().map(|row| row.uuid).collect();
        let before = std::mem::replace(&mut cx.world.provisional_rows, now);
        let is_gone = |uuid: &EntityUuid| {
            !cx.world.provisional_rows.contains(uuid) && cx.replica().row(*uuid).is_none()
        };
        let removed = before.into_iter().filter(is_gone).collect();
        let mut delta = OutlineDelta::default();
        (delta.removed, delta.rows) = (removed, rows);
        cx.change_provisional_rows(delta);
    }

    fn show_entities(&mut self, cx: &mut Context, peers_have_changed: bool) {
        let mut kept = self.expected.len();
        let is_stale = std::mem::take(&mut self.is_stale);
        if is_stale {
            self.read_requests(cx);
            kept = 0;
        }
        let sketch = &cx.views.sketch;
        let is_new = is_stale || self.sketched.0 != sketch.version;
        let first = if is_new { 0 } else { self.sketched.1 };
        if !(set_if_changed(&mut self.sketched, (sketch.version, sketch.commands.len()))
            || is_new
            || peers_have_changed)
        {
            return;
        }
        self.expected.truncate(self.ends[usize::from(!is_new)]);
        kept = kept.min(self.expected.len());
        (sketch.commands[first..].iter()).for_each(|command| self.expected.read(cx, command));
        self.ends[1] = self.expected.len();
        (self.peers.commands()).for_each(|command| self.expected.read(cx, command));
        if self.expected.len().max(cx.snapshot().provisional_count()) > kept {
            cx.link
                .preview_entities(kept, self.expected.for_snapshot(kept));
            cx.invalidate_preview();
            cx.request_frame();
        }
        cx.select_what_has_come();
    }
}

impl Feature for Provisionals {
    fn sent(&mut self, request: RequestId, commands: &[Command]) {
        if commands.len() <= COMMANDS {
            let makes_one = commands.iter().any(entities::makes_one);
            self.requests.push((request, commands.to_vec(), makes_one));
            self.is_stale |= self.expects_any();
        }
    }

    fn answered(&mut self, _: &mut Context, request: &Request, _: &Answer) {
        self.requests.retain(|(id, ..)| *id != request.id);
        self.is_stale |= self.ends[0] > 0 || self.expects_any();
    }

    fn link_event(&mut self, cx: &mut Context, event: &LinkEvent) {
        if *event == LinkEvent::Presence {
            self.peers.follow(cx);
        }
    }

    fn world_changed(&mut self, cx: &mut Context, change: WorldChange) {
        self.is_stale |= self.expected.is_outdated(cx, change.is_baseline);
        self.blocks = None;
        if change.is_baseline {
            self.peers.follow(cx);
        }
        // Other features must not find a selected entity without its row.
        self.show_entities(cx, false);
    }

    fn update(&mut self, cx: &mut Context) {
        let peers_have_changed = self.peers.take_change();
        self.show_entities(cx, peers_have_changed);
        let sources = [
            cx.requests.predictions.version,
            cx.views.sketch.version,
            self.peers.version,
        ];
        if set_if_changed(&mut self.blocks, Some(sources)) {
            blocks::show(cx, self.peers.commands());
        }
        self.broadcast.follow(cx);
    }

    fn preview(&mut self, _: &Context, preview: &mut Preview) {
        self.peers.preview(preview);
    }

    fn wakes_in(&self, cx: &Context) -> Option<Duration> {
        self.broadcast.wakes_in(cx)
    }
}
