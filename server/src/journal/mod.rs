//! What a journal holds: its entries, their stored encoding, and the records that they add up to.
//! The authority makes entries and the store keeps them, so this lies below both.

mod codec;
mod entry;
#[cfg(test)]
mod golden;
mod invites;
mod locks;
mod pieces;
mod records;
mod reply_cache;
pub(crate) mod user_names;

use jarvig_protocol::access::AuditEvent;
use jarvig_protocol::printable;

pub use entry::{Entry, StepRecord};
pub use invites::Grant;
pub use locks::Locks;
pub use records::{Author, Records, Stack, Stacks, Timeline};
pub use reply_cache::{Decision, LinkKey, LinkRecord, ReplyCache};

/// The holder of the invite in the data folder.
pub const ADMIN: &str = "admin";
/// The author of a world's first step.
pub const SERVER: &str = "server";

/// Puts an event in the log on standard error.
pub(crate) fn log_audit_event(event: &AuditEvent) {
    let [author, subject, detail] =
        [&event.author, &event.subject, &event.detail].map(|text| printable(text));
    tracing::info!(
        action = event.action,
        author = &*author,
        subject = &*subject,
        detail = &*detail,
        "audit"
    );
}
