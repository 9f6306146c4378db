//! What admins decide: inviting, revoking and resuming, and the audit log of it.

use std::sync::Arc;

use jarvig_protocol::ErrorKind::{
    Forbidden, InvalidOperation, InvalidValue, LimitExceeded, NotFound,
};
use jarvig_protocol::access::{AuditEvent, InviteSummary, InviteTerms};
use jarvig_protocol::wire::Role;
use jarvig_protocol::{Answer, Refusal, limits};

use super::history::check_name;
use super::requests::Requester;
use super::{Authority, Store};
use crate::journal::user_names::{check_user_name, look_alike};
use crate::journal::{ADMIN, Entry, Grant, SERVER};

impl Authority {
    /// `seconds` is how long the invite lasts, if not for good.
    pub(super) fn invite(
        &mut self,
        requester: &Requester,
        name: &str,
        grant: Grant,
        seconds: Option<u64>,
    ) -> Answer {
        require_admin(requester.role, "invite")?;
        check_name("a user", name)?;
        check_user_name(name)?;
        if seconds == Some(0) {
            return Err(InvalidValue.because("an invite must last for at least a second"));
        }
        self.check_name_is_free(name, requester.time)?;
        let invites = &self.records.invites;
        if grant.token_hash == self.admin_token_hash || invites.holder(grant.token_hash).is_some() {
            return Err(InvalidOperation.because("that token is in use"));
        }
        if invites.iter().len() >= limits::INVITES && invites.get(name).is_none() {
            let message = format!("the world is at its limit of {} invites", limits::INVITES);
            return Err(LimitExceeded.because(message));
        }
        let detail = match seconds {
            Some(seconds) => format!("as {}, for {seconds} s", grant.role),
            None => format!("as {}", grant.role),
        };
        let terms = InviteTerms {
            author: requester.author.0.to_string(),
            time: requester.time,
            expires: seconds.map(|span| requester.time.saturating_add(span.saturating_mul(1000))),
        };
        // The first clears away whatever an earlier holder of the name has left.
        self.batch.notes.extend([
            Entry::Invite(name.into(), None),
            Entry::Invite(name.into(), Some(grant)),
            Entry::Terms(name.into(), terms),
        ]);
        self.audited(requester, "invite", name, detail)
    }

    fn check_name_is_free(&self, name: &str, now: u64) -> Result<(), Refusal> {
        let invites = &self.records.invites;
        let message = if let Some(own) = [ADMIN, SERVER].iter().find(|own| look_alike(name, own)) {
            format!("the name \"{own}\" is the server's own, as is any that looks like it")
        } else if invites
            .get(name)
            .is_some_and(|invite| invite.time_left(now) != Some(0))
        {
            format!("\"{name}\" has an invite: revoke it first")
        } else if let Some(other) = invites.look_alike(name) {
            format!("\"{name}\" looks like \"{other}\", who has an invite")
        } else {
            return Ok(());
        };
        Err(InvalidOperation.because(message))
    }

    pub(super) fn revoke(
        &mut self,
        requester: &Requester,
        name: &str,
        store: &dyn Store,
    ) -> Answer {
        require_admin(requester.role, "revoke")?;
        check_name("a user", name)?;
        if name == ADMIN {
            let message = "the data folder's own invite cannot be revoked: `jarvig-server rotate` replaces it";
            return Err(InvalidOperation.because(message));
        }
        // The answer would never reach them, and they could not ask for it again.
        if name == &*requester.author.0 {
            return Err(InvalidOperation.because("only another admin can revoke your invite"));
        }
        let invites = &self.records.invites;
        let invite = invites.get(name).ok_or_else(|| no_invite(name))?;
        store.note_revocation(invite.grant.token_hash);
        self.batch.notes.push(Entry::Invite(name.into(), None));
        self.audited(requester, "revoke", name, String::new())
    }

    /// The admin's token from before a backup may have been replaced since, so it has to be named.
    pub(super) fn resume_invites(&mut self, requester: &Requester, name: Option<&str>) -> Answer {
        require_admin(requester.role, "resume invites")?;
        let invites = &self.records.invites;
        let names: Vec<Arc<str>> = match name {
            Some(name) => {
                check_name("a user", name)?;
                let invite = invites.get(name).ok_or_else(|| no_invite(name))?;
                invite.is_waiting.then(|| name.into()).into_iter().collect()
            }
            None => invites
                .iter()
                .filter(|(name, invite)| invite.is_waiting && ***name != *ADMIN)
                .map(|(name, _)| name.clone())
                .collect(),
        };
        if names.is_empty() {
            return Ok(self.unchanged(vec!["no such invite was waiting".into()]));
        }
        let detail = name.map_or(format!("all {} that were waiting", names.len()), |_| {
            String::new()
        });
        self.batch.notes.push(Entry::Waiting(false, names));
        self.audited(requester, "resume", name.unwrap_or_default(), detail)
    }

    /// Ends a request that only an admin can make.
    pub(super) fn audited(
        &mut self,
        requester: &Requester,
        action: &str,
        subject: &str,
        detail: String,
    ) -> Answer {
        self.batch.notes.push(Entry::Audit(AuditEvent {
            time: requester.time,
            author: requester.author.0.to_string(),
            action: action.into(),
            subject: subject.into(),
            detail,
        }));
        self.batch.is_above_quota = true;
        Ok(self.unchanged(Vec::new()))
    }

    /// An earlier token of the admin's is listed once it opens something.
    pub(super) fn list_invites(&self) -> Vec<InviteSummary> {
        let invites = self.records.invites.iter();
        let invites = invites.filter(|(name, invite)| ***name != *ADMIN || !invite.is_waiting);
        invites
            .map(|(name, invite)| InviteSummary {
                name: name.to_string(),
                role: invite.grant.role,
                terms: invite.terms.clone(),
                is_waiting: invite.is_waiting,
            })
            .collect()
    }
}

fn no_invite(name: &str) -> Refusal {
    NotFound.because(format!("\"{name}\" has no invite"))
}

pub(super) fn require_admin(role: Role, verb: &str) -> Result<(), Refusal> {
    if role < Role::Admin {
        return Err(Forbidden.because(format!("only an admin can {verb}")));
    }
    Ok(())
}
