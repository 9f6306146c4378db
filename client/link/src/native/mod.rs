//! What a link needs an operating system for: QUIC, files, and calls that block.

mod blocking;
mod cache;
mod memory;
pub(crate) mod queue_folder;
mod quic;
pub(crate) mod worlds;

use jarvig_protocol::Invite;

use self::cache::Cache;
pub use self::memory::{BlobTransfer, MemoryNetwork};
use self::queue_folder::QueueFolder;
pub use self::quic::BackupPause;
use self::quic::QuicTransport;
use crate::conversation::Conversation;
use crate::queue::{Identity, Timestamp};
use crate::{Link, LinkError, LinkOptions};

impl Link {
    /// Starts to connect, and returns at once.
    pub fn open(invite: &Invite, options: LinkOptions) -> Result<Self, LinkError> {
        let (runtime, cache) = (quic::runtime()?, Cache::new(options.cache.clone()));
        let conversation = start_conversation(invite, &options)?;
        let start = |hello, inbox| {
            let (invite, has_presence) = (
                invite.clone(),
                options
                    .subscription
                    .has(jarvig_protocol::Subscription::PRESENCE),
            );
            QuicTransport::start(runtime, invite, hello, has_presence, inbox, cache) as _
        };
        Ok(Self::with_transport(invite, &options, conversation, start))
    }

    /// A link for tests, whose bytes the caller carries. It caches no blobs.
    #[doc(hidden)]
    pub fn in_memory(
        invite: &Invite,
        options: LinkOptions,
    ) -> Result<(Self, MemoryNetwork), LinkError> {
        let conversation = start_conversation(invite, &options)?;
        Ok(MemoryNetwork::open(invite, &options, conversation))
    }
}

/// Gives a link its id and its queue's file, and takes over the queues of links that have ended.
fn start_conversation(invite: &Invite, options: &LinkOptions) -> Result<Conversation, LinkError> {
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
    Ok(conversation)
}
