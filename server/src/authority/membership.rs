//! Who may come in, and their coming and going.

use std::collections::VecDeque;
use std::time::Duration;

use jarvig_protocol::components::registry;
use jarvig_protocol::history::HistoryHead;
use jarvig_protocol::wire::{self, CloseCode, Hello, Role, Subscription, Tool, User, Welcome};

use super::client::Client;
use super::presence::PeerPresence;
use super::{Admission, Authority, ClientId, Peer, Store};
use crate::journal::{ADMIN, Entry, LinkKey};

pub const EXPIRED: &str = "the invite has expired";
const WAITING: &str = "it was restored from a backup or a copy, and this invite waits until an admin \
                       runs `jarvig invites --resume`";
const FORMER_ADMIN: &str = "it was restored from a backup, and the server has written a new admin.invite; \
                            with that, `jarvig invites --resume admin` lets this link in again";

/// How long a link may have been dead when the server notices, in milliseconds.
const UNNOTICED: u64 = 2 * wire::IDLE_TIMEOUT.as_millis() as u64;

/// The world's revision at about each of the last few seconds.
#[derive(Default)]
pub(super) struct RecentRevisions(VecDeque<(u64, u64)>);

impl RecentRevisions {
    pub fn note(&mut self, now: u64, revision: u64) {
        let latest = self.0.back();
        if latest.is_none_or(|(time, _)| now.abs_diff(*time) >= 1000) {
            self.0.retain(|(time, _)| now.abs_diff(*time) <= UNNOTICED);
            self.0.push_back((now, revision));
        }
    }
}

impl Authority {
    pub(super) fn join(
        &mut self,
        id: ClientId,
        hello: Hello,
        mut peer: Box<dyn Peer>,
        now: u64,
        store: &mut dyn Store,
    ) {
        let admission = match self.authenticate(hello.token.hashed(), now) {
            Ok(admission) => admission,
            Err((code, reason)) => return peer.close(code, reason),
        };
        let name = &admission.name;
        // Were the old connection left open, what is still in flight on it could run twice.
        let link = LinkKey {
            user: name.clone(),
            link: hello.link,
        };
        if let Some((&old, _)) = self.clients.iter().find(|(_, client)| client.link == link) {
            let reason = "the same link has connected again";
            self.disconnect(old, Some((CloseCode::Replaced, reason)));
        }
        // The welcome, too, tells only of what is on disk.
        self.commit(store);
        if let Some(loss) = store.loss() {
            return peer.close(CloseCode::Unavailable, &loss);
        }
        let history_head = HistoryHead {
            revision: self.session.counters().revision,
            timeline: self.records.timeline.id,
            ancestors: self.records.timeline.ancestors.clone(),
            restored_at: self.records.restored_at,
            decided: self.records.reply_cache.highest(&link),
            left_at: self.records.seen.get(name).copied(),
        };
        if hello.tool == Tool::Editor && history_head.left_at.is_none() {
            let seen = Entry::Seen(name.clone(), history_head.revision);
            self.batch.notes.push(seen);
        }
        let user = User {
            name: name.to_string(),
            role: admission.role,
            tool: hello.tool,
        };
        let welcome = Welcome {
            user,
            epoch: self.epoch,
            types: registry().clone(),
            subscription: hello.subscription.granted(),
            history_head,
            world: hello.world,
        };
        let has_presence = welcome.subscription.has(Subscription::PRESENCE);
        peer.admit(admission);
        let mut client = Client::new(welcome, link, peer);
        client.has_old_locks =
            client.subscription.has(Subscription::ROWS) && !self.records.locks.is_empty();
        if has_presence {
            let version = self.next_presence_version();
            client.presence = Some(PeerPresence::new(id, client.user.clone(), version));
        }
        self.clients.insert(id, client);
        self.tell_of_run(Some(id));
        self.batch.waiting.push(id);
    }

    fn authenticate(
        &self,
        token_hash: [u8; 32],
        now: u64,
    ) -> Result<Admission, (CloseCode, &'static str)> {
        if token_hash == self.admin_token_hash {
            return Ok(Admission {
                name: ADMIN.into(),
                role: Role::Admin,
                time_left: None,
            });
        }
        let holder = self.records.invites.holder(token_hash);
        let (name, invite) = holder.ok_or((CloseCode::BadToken, "bad token"))?;
        match invite.time_left(now) {
            Some(0) => Err((CloseCode::Expired, EXPIRED)),
            _ if invite.is_waiting && **name == *ADMIN => {
                Err((CloseCode::Unavailable, FORMER_ADMIN))
            }
            _ if invite.is_waiting => Err((CloseCode::Unavailable, WAITING)),
            left => Ok(Admission {
                name: name.clone(),
                role: invite.grant.role,
                time_left: left.map(Duration::from_millis),
            }),
        }
    }

    pub(super) fn goodbye(&mut self, id: ClientId) {
        let Some(client) = self.clients.remove(&id) else {
            return;
        };
        client.close(CloseCode::Done, "goodbye");
        self.note_seen(&client, self.session.published_revision());
        let is_deciding = self
            .batch
            .decisions
            .iter()
            .any(|(link, _)| *link == client.link);
        // The entry is worth no sync of its own: if it is lost, the link merely expires.
        if !is_deciding && self.records.reply_cache.forget(&client.link) {
            Entry::Goodbye(client.link).encode_into(&mut self.batch.entries);
        }
    }

    /// Lets a client go that has said no goodbye, and so may have missed the last few seconds.
    pub(super) fn disconnect(&mut self, id: ClientId, close: Option<(CloseCode, &str)>) {
        let Some(client) = self.clients.remove(&id) else {
            return;
        };
        if let Some((code, reason)) = close {
            client.close(code, reason);
        }
        let surely_had = self.recent.0.front().map_or(0, |(_, revision)| *revision);
        self.note_seen(&client, surely_had);
    }

    /// For a server that is stopping.
    pub fn disconnect_all(&mut self) {
        for client in std::mem::take(&mut self.clients).values() {
            self.note_seen(client, self.session.published_revision());
        }
    }

    fn note_seen(&mut self, client: &Client, revision: u64) {
        let name = &client.link.user;
        let revision = client.revision_had().unwrap_or(revision).min(revision);
        let seen = self.records.seen.get(name);
        if client.user.tool == Tool::Editor && seen.is_some_and(|seen| *seen < revision) {
            self.batch.notes.push(Entry::Seen(name.clone(), revision));
        }
    }
}
