//! A client that writes whatever bytes it is given, as a broken or a newer one might.

use jarvig_protocol::wire::{self, ClientMessage, Hello, ServerDecoder, ServerMessage, Tool};
use jarvig_tests::{Server, trusting_client};
use quinn::{Connection, ConnectionError, RecvStream, SendStream};

pub struct RawClient {
    pub connection: Connection,
    send: SendStream,
    receive: RecvStream,
    decoder: ServerDecoder,
}

pub fn hello(server: &Server, link: u8) -> Vec<u8> {
    let (world, token) = (server.invite.world.clone(), server.invite.token.clone());
    let hello = Hello {
        world,
        token,
        link: [link; 16],
        tool: Tool::Script,
        subscription: jarvig_protocol::Subscription::WORLD,
    };
    ClientMessage::Hello(hello).encode()
}

pub fn frame(kind: u8, body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_le_bytes()[..], &[kind], body].concat()
}

impl RawClient {
    pub async fn connect(server: &Server) -> Self {
        Self::speaking(wire::ALPN, server)
            .await
            .expect("the server speaks its own version")
    }

    pub async fn speaking(version: &[u8], server: &Server) -> anyhow::Result<Self> {
        let config = trusting_client(&[version])?;
        let endpoint = quinn::Endpoint::client(([127, 0, 0, 1], 0).into())?;
        let address = server.invite.address().parse()?;
        let connection = endpoint.connect_with(config, address, "jarvig")?.await?;
        let (send, receive) = connection.open_bi().await?;
        Ok(Self {
            connection,
            send,
            receive,
            decoder: ServerDecoder::default(),
        })
    }

    /// The server may close the connection before it has read them all.
    pub async fn write(&mut self, bytes: &[u8]) {
        self.send.write_all(bytes).await.ok();
    }

    /// `None` once the connection has ended.
    pub async fn next(&mut self) -> Option<ServerMessage> {
        loop {
            if let Some(message) = self.decoder.next_message().expect("the server makes sense") {
                return Some(message);
            }
            let bytes = self.next_bytes().await?;
            self.decoder.push(&bytes);
        }
    }

    /// What [`Self::next`] then does not see.
    pub async fn next_bytes(&mut self) -> Option<bytes::Bytes> {
        Some(self.receive.read_chunk(usize::MAX, true).await.ok()??.bytes)
    }

    pub async fn next_reply(&mut self) -> (u64, jarvig_protocol::Answer) {
        loop {
            if let ServerMessage::Reply(number, answer) = self.next().await.expect("a reply") {
                return (number, answer);
            }
        }
    }

    /// The code and the reason with which the server closes the connection.
    pub async fn farewell(&self) -> (u64, String) {
        match self.connection.closed().await {
            ConnectionError::ApplicationClosed(close) => (
                close.error_code.into(),
                String::from_utf8_lossy(&close.reason).into(),
            ),
            other => panic!("the connection ended with {other}"),
        }
    }
}
