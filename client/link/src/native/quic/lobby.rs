//! A connection that asks one question, and joins no world.

use jarvig_protocol::wire::{
    ClientMessage, FrameReader, LobbyHello, LobbyReply, LobbyRequest, WorldSummary,
};
use jarvig_protocol::{Invite, limits};
use quinn::Connection;

use super::{close, close_error, dial, lost};
use crate::LinkError;

pub(crate) async fn ask_lobby(
    invite: &Invite,
    request: LobbyRequest,
) -> Result<Vec<WorldSummary>, LinkError> {
    let connection = dial::any(invite).await?.connection;
    let token = invite.token.clone();
    let answer = ask(&connection, LobbyHello { token, request }).await;
    let answer = answer.map_err(|cause| close_error(&connection, invite).unwrap_or(cause));
    close(&connection);
    answer?.0.map_err(LinkError::Refused)
}

async fn ask(connection: &Connection, lobby_hello: LobbyHello) -> Result<LobbyReply, LinkError> {
    let (mut send, mut receive) = connection.open_bi().await.map_err(lost)?;
    let frame = ClientMessage::LobbyHello(lobby_hello).encode();
    send.write_all(&frame).await.map_err(lost)?;
    let mut frames = FrameReader::default();
    loop {
        while let Some(frame) = frames.next(limits::FRAME_BYTES)? {
            if let Some(reply) = LobbyReply::decode(frame)? {
                return Ok(reply);
            }
        }
        let chunk = receive.read_chunk(usize::MAX, true).await.map_err(lost)?;
        frames.push(&chunk.ok_or_else(|| lost("it had no answer"))?.bytes);
    }
}
