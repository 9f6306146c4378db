//! A client's datagrams: its pulses go to the relay, and its pawn's inputs to the run.

use std::convert::Infallible;

use jarvig_protocol::presence::SeatId;
use jarvig_protocol::wire;
use quinn::Connection;

use super::CloseReason;
use crate::authority::ClientId;
use crate::worlds::World;

pub(super) async fn serve(
    id: ClientId,
    connection: &Connection,
    has_presence: bool,
    world: &World,
) -> Result<Infallible, CloseReason> {
    let (seat, outlet) = (SeatId(id.0), connection.clone());
    // A connection that has ended is about to be unregistered.
    let channel = (world.thread.channels).register(id, move |it| drop(outlet.send_datagram(it)));
    let listen = async {
        loop {
            let datagram = connection
                .read_datagram()
                .await
                .map_err(CloseReason::ended)?;
            if let Some(pulse) = wire::decode_own_pulse(&datagram).filter(|_| has_presence) {
                world.relay.post(seat, pulse);
            } else if let Some(steering) = wire::decode_steering(&datagram) {
                channel.steer(steering);
            }
        }
    };
    tokio::select! {
        // The seat is taken before its first pulse is posted.
        biased;
        never = world.relay.subscribe(seat, connection), if has_presence => match never {},
        result = listen => result,
    }
}
