//! What this client shows its colleagues, and what it hears of them.

use jarvig_protocol::presence::{Drag, DragDelta, PresenceUpdate, Viewpoint};
use jarvig_protocol::wire::{self, ClientMessage};
use jarvig_protocol::{Command, EntityUuid, ErrorKind, Refusal, limits};

use super::Conversation;
use crate::{Event, RequestId};

/// What colleagues see of this client. Each new connection is told it again.
#[derive(Default)]
pub(super) struct LocalPresence {
    selection: Vec<EntityUuid>,
    drag: Option<Drag>,
    drags: u32,
    /// If the server has yet to hear of `drag`, the last request that must go out first.
    announce_after: Option<RequestId>,
    sketch: Vec<u8>,
    /// Likewise for `sketch`.
    sketch_after: Option<RequestId>,
    presence_update: PresenceUpdate,
}

impl Conversation {
    /// See [`Link::show_selection`](crate::Link::show_selection).
    pub fn show_selection(&mut self, entities: &[EntityUuid]) {
        let entities = &entities[entities.len().saturating_sub(limits::SHOWN_SELECTION)..];
        if self.shown.selection != entities {
            self.shown.selection = entities.to_vec();
            self.send(&ClientMessage::Select(entities.to_vec()));
        }
    }

    /// See [`Link::show_sketch`](crate::Link::show_sketch).
    pub fn show_sketch(&mut self, commands: &[Command]) {
        let sketch =
            (!commands.is_empty()).then(|| jarvig_protocol::blob::encode_commands(commands));
        let sketch = sketch.unwrap_or_default();
        if sketch != self.shown.sketch && sketch.len() <= limits::SKETCH_BYTES {
            self.shown.sketch = sketch;
            self.shown.sketch_after = Some(RequestId(self.last_request));
            self.send_queries();
        }
    }

    /// See [`Link::show_viewpoint`](crate::Link::show_viewpoint).
    pub fn show_viewpoint(&mut self, viewpoint: Viewpoint) {
        self.change_presence(|presence_update| presence_update.viewpoint = Some(viewpoint));
    }

    /// See [`Link::grab`](crate::Link::grab).
    pub fn grab(&mut self, entities: Vec<EntityUuid>, copies: bool) -> Result<(), Refusal> {
        let (count, limit) = (entities.len(), limits::DRAGGED_ENTITIES);
        if count > limit {
            let message = format!("a drag of {count} entities is over the limit of {limit}");
            return Err(ErrorKind::LimitExceeded.because(message));
        }
        self.shown.drags = self.shown.drags.wrapping_add(1);
        self.shown.drag = Some(Drag {
            number: self.shown.drags,
            entities,
            copies,
        });
        self.announce_drag();
        Ok(())
    }

    /// See [`Link::drag`](crate::Link::drag).
    pub fn drag(&mut self, delta: DragDelta) {
        let drag = self.shown.drag.as_ref().map(|drag| (drag.number, delta));
        self.change_presence(|presence_update| presence_update.drag = drag);
    }

    /// See [`Link::release`](crate::Link::release). The presence update keeps the drag's last
    /// delta, which may not have left yet, until it next changes.
    pub fn release(&mut self) {
        if self.shown.drag.take().is_some() {
            self.announce_drag();
        }
    }

    /// What to send in datagrams.
    pub fn presence_update(&self) -> PresenceUpdate {
        self.shown.presence_update
    }

    pub(super) fn receive_presence(&mut self, datagram: &[u8]) {
        let mut has_moved = false;
        for (peer_id, presence_update) in wire::decode_presence_updates(datagram) {
            has_moved |= self.replica.peers.apply_datagram(peer_id, &presence_update);
        }
        if has_moved {
            self.unread.push(Event::Presence);
        }
    }

    fn announce_drag(&mut self) {
        self.shown.announce_after = Some(RequestId(self.last_request));
        self.send_queries();
    }

    /// A drag or a sketch must not end before the request that saves it has gone out.
    pub(super) fn send_drag(&mut self, first_unsent: Option<RequestId>) {
        let is_due = |after: &mut RequestId| first_unsent.is_none_or(|first| first > *after);
        if self.shown.announce_after.take_if(is_due).is_some() {
            self.send(&ClientMessage::Drag(self.shown.drag.clone()));
        }
        if self.shown.sketch_after.take_if(is_due).is_some() {
            self.send(&ClientMessage::Sketch(self.shown.sketch.clone()));
        }
    }

    fn change_presence(&mut self, change: impl FnOnce(&mut PresenceUpdate)) {
        let mut presence_update = self.shown.presence_update;
        change(&mut presence_update);
        if presence_update != self.shown.presence_update {
            presence_update.sequence += 1;
            presence_update.drag = presence_update.drag.filter(|_| self.shown.drag.is_some());
            self.shown.presence_update = presence_update;
        }
    }

    pub(super) fn resend_presence(&mut self) {
        if !self.shown.selection.is_empty() {
            self.send(&ClientMessage::Select(self.shown.selection.clone()));
        }
        if self.shown.drag.is_some() {
            self.announce_drag();
        }
    }

    pub(super) fn drag_refused(&mut self, number: u32, refusal: Refusal) {
        let is_refused = |drag: &mut Drag| drag.number == number;
        if self.shown.drag.take_if(is_refused).is_some() {
            self.unread.push(Event::DragRefused(refusal));
        }
    }
}
