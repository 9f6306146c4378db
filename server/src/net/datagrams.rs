//! A client's datagrams: its presence updates go to the relay, and its pawn's inputs to the run.

use std::convert::Infallible;

use jarvig_protocol::presence::PeerId;
use jarvig_protocol::wire;
use quinn::Connection;

use super::{CloseReason, ended};
use crate::authority::ClientId;
use crate::worlds::World;

pub(super) async fn serve(
    id: ClientId,
    connection: &Connection,
    has_presence: bool,
    world: &World,
) -> Result<Infallible, CloseReason> {
    let (peer_id, outlet) = (PeerId(id.0), connection.clone());
    // A connection that has ended is about to be unregistered.
    let channel =
        (world.thread.channels).register(id, move |bytes| drop(outlet.send_datagram(bytes)));
    let listen = async {
        loop {
            let datagram = connection.read_datagram().await.map_err(ended)?;
            if has_presence && let Some(update) = wire::decode_own_presence(&datagram) {
                world.relay.post(peer_id, update);
            } else if let Some(input_batch) = wire::decode_input_batch(&datagram) {
                channel.steer(input_batch);
            }
        }
    };
    tokio::select! {
        // The client is subscribed before its first update is posted.
        biased;
        never = world.relay.subscribe(peer_id, connection), if has_presence => match never {},
        result = listen => result,
    }
}
