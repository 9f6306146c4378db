//! A connection that asks one question, and joins no world.

use jarvig_protocol::wire::{
    ClientMessage, CloseCode, Errand, FrameReader, Inquiry, Listing, WorldSummary,
};
use jarvig_protocol::{Invite, limits};
use quinn::Connection;

use super::{close_error, dial, lost};
use crate::LinkError;

pub(crate) async fn inquire(
    invite: &Invite,
    errand: Errand,
) -> Result<Vec<WorldSummary>, LinkError> {
    let connection = dial::any(invite).await?.connection;
    let token = invite.token.clone();
    let answer = ask(&connection, Inquiry { token, errand }).await;
    let answer = answer.map_err(|cause| close_error(&connection, invite).unwrap_or(cause));
    connection.close((CloseCode::Done as u32).into(), b"");
    answer?.0.map_err(LinkError::Refused)
}

async fn ask(connection: &Connection, inquiry: Inquiry) -> Result<Listing, LinkError> {
    let (mut send, mut receive) = connection.open_bi().await.map_err(lost)?;
    let frame = ClientMessage::Inquiry(inquiry).encode();
    send.write_all(&frame).await.map_err(lost)?;
    let mut frames = FrameReader::default();
    loop {
        while let Some(frame) = frames.next(limits::FRAME_BYTES)? {
            if let Some(listing) = Listing::decode(frame)? {
                return Ok(listing);
            }
        }
        let chunk = receive.read_chunk(usize::MAX, true).await.map_err(lost)?;
        frames.push(&chunk.ok_or_else(|| lost("it had no answer"))?.bytes);
    }
}
