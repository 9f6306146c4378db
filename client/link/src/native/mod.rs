//! What a link needs an operating system for: QUIC, files, and calls that block.

mod blocking;
mod cache;
pub(crate) mod queue_folder;
mod quic;
pub(crate) mod worlds;

use std::sync::Arc;

use jarvig_protocol::Invite;
use jarvig_protocol::wire::Hello;

use self::cache::Cache;
use self::queue_folder::QueueFolder;
pub use self::quic::BackupPause;
use self::quic::QuicTransport;
use crate::conversation::Conversation;
use crate::queue::{Identity, Timestamp};
use crate::transport::{Inbox, Transport};
use crate::{Link, LinkError, LinkOptions};

impl Link {
    /// Starts to connect, and returns at once.
    pub fn open(invite: &Invite, options: LinkOptions) -> Result<Self, LinkError> {
        let (runtime, cache) = (quic::runtime()?, Cache::new(options.cache.clone()));
        Self::open_with(invite, &options, |hello, inbox| {
            QuicTransport::start(runtime, invite, hello, inbox, cache)
        })
    }

    /// Gives a link its id and its queue's file, takes over the queues of links that have ended,
    /// and connects through the transport that `start` makes.
    #[doc(hidden)]
    pub fn open_with(
        invite: &Invite,
        options: &LinkOptions,
        start: impl FnOnce(Hello, Inbox) -> Arc<dyn Transport>,
    ) -> Result<Self, LinkError> {
        let (mut link, tool) = ([0; 16], options.tool);
        getrandom::fill(&mut link).map_err(LinkError::system)?;
        let folder = (options.queue.as_ref()).map(|root| QueueFolder::new(root, invite));
        let file = folder.as_ref().map(|folder| folder.file(link));
        let mut conversation = Conversation::new(Identity { link, tool }, file);
        let mut orphaned_queues = folder.map_or(Vec::new(), |folder| folder.orphaned_queues());
        if options.lacks_home {
            let warning = "there is no home folder to keep unsent edits in: \
                           they will be lost if this program ends";
            orphaned_queues.push(Err(warning.into()));
        }
        conversation.take_over(orphaned_queues, Timestamp::now());
        Ok(Self::with_transport(invite, options, conversation, start))
    }
}
