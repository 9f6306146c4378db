//! Who may come in, and their coming and going.

use std::collections::VecDeque;
use std::sync::Arc;

use jarvig_protocol::ErrorKind::{
    Forbidden, InvalidOperation, InvalidValue, LimitExceeded, NotFound,
};
use jarvig_protocol::components::registry;
use jarvig_protocol::history::Standing;
use jarvig_protocol::wire::{self, CloseCode, Hello, Role, Tool, User, Welcome};
use jarvig_protocol::{Answer, Refusal, limits, presence, printable};

use super::client::Client;
use super::history::check_name;
use super::presence::Seat;
use super::requests::Asker;
use super::{Authority, ClientId, Grant, LinkKey, Peer, Store};
use crate::store::Entry;

/// The holder of the invite in the data folder.
pub(super) const ADMIN: &str = "admin";
/// The author of a world's first step.
pub const SERVER: &str = "server";

/// How long a link may have been dead when the server notices, in milliseconds.
const UNNOTICED: u64 = 2 * wire::IDLE_TIMEOUT.as_millis() as u64;

/// The world's revision at about each of the last few seconds.
#[derive(Default)]
pub(super) struct RecentRevisions(VecDeque<(u64, u64)>);

impl RecentRevisions {
    pub fn note(&mut self, now: u64, revision: u64) {
        if self
            .0
            .back()
            .is_none_or(|(time, _)| now.abs_diff(*time) >= 1000)
        {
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
        peer: Box<dyn Peer>,
        store: &mut dyn Store,
    ) {
        let Some((name, role)) = self.authenticate(hello.token.hashed()) else {
            return peer.close(CloseCode::BadToken, "bad token");
        };
        // Were the old connection left open, what is still in flight on it could run twice.
        let link = LinkKey {
            user: name.clone(),
            link: hello.link,
        };
        if let Some((&old, _)) = self.clients.iter().find(|(_, client)| client.link == link) {
            self.part(
                old,
                Some((CloseCode::Replaced, "the same link has connected again")),
            );
        }
        // The welcome, too, tells only of what is on disk.
        self.commit(store);
        if let Some(loss) = store.loss() {
            return peer.close(CloseCode::Unavailable, &loss);
        }
        let standing = Standing {
            revision: self.session.counters().revision,
            timeline: self.records.timeline.id,
            ancestors: self.records.timeline.ancestors.clone(),
            restored_at: self.records.restored_at,
            decided: self.records.ledger.highest(&link),
            left_at: self.records.seen.get(&name).copied(),
        };
        if hello.tool == Tool::Editor && standing.left_at.is_none() {
            self.batch
                .notes
                .push(Entry::Seen(name.clone(), standing.revision));
        }
        let user = User {
            name: name.to_string(),
            role,
            tool: hello.tool,
        };
        let welcome = Welcome {
            user,
            epoch: self.epoch,
            types: registry().clone(),
            features: hello.features & presence::FEATURE,
            standing,
        };
        let has_presence = welcome.features != 0;
        let mut client = Client::new(welcome, link, peer);
        client.has_old_locks = !self.records.locks.is_empty();
        if has_presence {
            client.seat = Some(Seat::new(id, client.user.clone(), self.next_seat_version()));
        }
        self.clients.insert(id, client);
        self.tell_of_run(Some(id));
        self.batch.waiting.push(id);
    }

    /// Hashes are compared, so the time taken says nothing of a token.
    fn authenticate(&self, token_hash: [u8; 32]) -> Option<(Arc<str>, Role)> {
        if token_hash == self.admin_token_hash {
            return Some((ADMIN.into(), Role::Admin));
        }
        let mut invites = self.records.invites.iter();
        let (name, grant) = invites.find(|(_, grant)| grant.token_hash == token_hash)?;
        Some((name.clone(), grant.role))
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
        if !is_deciding && self.records.ledger.forget(&client.link) {
            Entry::Goodbye(client.link).encode_into(&mut self.batch.entries);
        }
    }

    /// Lets a client go that has said no goodbye, and so may have missed the last few seconds.
    pub(super) fn part(&mut self, id: ClientId, close: Option<(CloseCode, &str)>) {
        let Some(client) = self.clients.remove(&id) else {
            return;
        };
        if let Some((code, reason)) = close {
            client.close(code, reason);
        }
        self.note_seen(
            &client,
            self.recent.0.front().map_or(0, |(_, revision)| *revision),
        );
    }

    /// For a server that is stopping.
    pub fn part_with_all(&mut self) {
        for client in std::mem::take(&mut self.clients).values() {
            self.note_seen(client, self.session.published_revision());
        }
    }

    fn note_seen(&mut self, client: &Client, revision: u64) {
        let (name, revision) = (
            &client.link.user,
            client.revision_had().unwrap_or(revision).min(revision),
        );
        if client.user.tool == Tool::Editor
            && self.records.seen.get(name).is_some_and(|it| *it < revision)
        {
            self.batch.notes.push(Entry::Seen(name.clone(), revision));
        }
    }

    pub(super) fn invite(
        &mut self,
        asker: &Asker,
        name: &str,
        role: Role,
        token_hash: [u8; 32],
    ) -> Answer {
        require_admin(asker.role, "invite")?;
        check_name("a user", name)?;
        if name.trim() != name || printable(name) != name {
            let message = "a user's name has no control characters, and no space at either end";
            return Err(InvalidValue.because(message));
        }
        if [ADMIN, SERVER].contains(&name) {
            return Err(
                InvalidOperation.because(format!("the name \"{name}\" is the server's own"))
            );
        }
        if self.records.invites.contains_key(name) {
            return Err(
                InvalidOperation.because(format!("\"{name}\" has an invite: revoke it first"))
            );
        }
        if self.authenticate(token_hash).is_some() {
            return Err(InvalidOperation.because("that token is in use"));
        }
        if self.records.invites.len() >= limits::INVITES {
            let message = format!("the world is at its limit of {} invites", limits::INVITES);
            return Err(LimitExceeded.because(message));
        }
        self.batch
            .notes
            .push(Entry::Invite(name.into(), Some(Grant { role, token_hash })));
        Ok(self.unchanged(Vec::new()))
    }

    pub(super) fn revoke(&mut self, asker: &Asker, name: &str) -> Answer {
        require_admin(asker.role, "revoke")?;
        check_name("a user", name)?;
        if name == ADMIN {
            return Err(InvalidOperation.because("the data folder's own invite cannot be revoked"));
        }
        // The answer would never reach them, and they could not ask for it again.
        if name == &*asker.author.0 {
            return Err(InvalidOperation.because("only another admin can revoke your invite"));
        }
        if !self.records.invites.contains_key(name) {
            return Err(NotFound.because(format!("\"{name}\" has no invite")));
        }
        self.batch.notes.push(Entry::Invite(name.into(), None));
        Ok(self.unchanged(Vec::new()))
    }
}

pub(super) fn require_admin(role: Role, verb: &str) -> Result<(), Refusal> {
    if role < Role::Admin {
        return Err(Forbidden.because(format!("only an admin can {verb}")));
    }
    Ok(())
}
