//! Wrong links and garbled frames get an error that names the cause, and harm nobody else.

use std::net::UdpSocket;

use jarvig_protocol::wire::{ClientMessage, CloseCode, Request, ServerMessage};
use jarvig_protocol::{ErrorKind, Invite, Token};
use jarvig_tests::Server;

use crate::raw::{RawClient, frame, hello};
use crate::support::create;

#[test]
fn a_wrong_link_is_refused_by_name_and_its_token_is_not_echoed() {
    let (server, other) = (Server::start(), Server::with_template("empty"));
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let good = || server.invite.clone();
    let link = good().to_link();
    let token = link.rsplit_once('=').unwrap().1;
    for (link, cause) in [
        (
            Invite {
                key: other.invite.key,
                ..good()
            }
            .to_link(),
            "wrong key",
        ),
        (
            Invite {
                token: other.invite.token.clone(),
                ..good()
            }
            .to_link(),
            "bad token",
        ),
        (
            Invite {
                world: "attic".into(),
                ..good()
            }
            .to_link(),
            "no world named \"attic\"",
        ),
        (
            Invite {
                port: silent.local_addr().unwrap().port(),
                ..good()
            }
            .to_link(),
            "UDP blocked?",
        ),
        (link.split('&').next().unwrap().into(), "no token"),
        (
            link.replace("jarvig://", "https://"),
            "does not start with jarvig://",
        ),
        (
            link.replace("jarvig://", ""),
            "does not start with jarvig://",
        ),
        (
            server.scratch().join("absent").display().to_string(),
            "cannot read the invite file",
        ),
    ] {
        let finished = server.run(&["-s", &link, "outline"]).failure(1, cause);
        assert!(
            finished.stdout.is_empty() && !finished.stderr.contains(token),
            "{finished:?}"
        );
    }
    server.run(&["-s", &link, "status"]).success();
}

#[tokio::test]
async fn a_bad_token_gets_nothing_and_changes_nothing() {
    let mut server = Server::start();
    server.invite.token = Token::from_secret([0; 32]);
    let request = ClientMessage::Request(Request::new(1, "", &[create("", None)]).unwrap());
    let mut client = RawClient::connect(&server).await;
    client
        .write(&[hello(&server, 1), request.encode()].concat())
        .await;
    assert_eq!(client.next().await, None);
    assert_eq!(client.farewell().await.0, CloseCode::BadToken as u64);
    assert_eq!(server.json(&["status"])["revision"], 1);
}

#[tokio::test]
async fn another_wire_version_fails_in_the_handshake() {
    let server = Server::start();
    let error = RawClient::speaking(b"jarvig/999", &server)
        .await
        .err()
        .unwrap();
    assert!(error.to_string().contains("protocol"), "{error}");
}

#[tokio::test]
async fn a_garbled_stream_ends_that_connection_alone() {
    let server = Server::start();
    let mut bystander = server.link();
    let after_hello = |bytes: Vec<u8>| [hello(&server, 1), bytes].concat();
    let unconfirmed = ClientMessage::Request(Request::new(1 << 40, "", &[]).unwrap());
    for (bytes, cause) in [
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), "over the limit"),
        (frame(1, &[0; 5000]), "over the limit"),
        (frame(1, &[0xff; 40]), "garbled"),
        (ClientMessage::Resync.encode(), "not a hello"),
        (after_hello(vec![0xff; 5]), "over the limit"),
        (after_hello(frame(2, &[0xfe])), "garbled"),
        (after_hello(frame(3, &[1; 10])), "garbled"),
        (after_hello(hello(&server, 2)), "does not belong"),
        (after_hello(unconfirmed.encode()), "window"),
    ] {
        let mut client = RawClient::connect(&server).await;
        client.write(&bytes).await;
        let (code, reason) = client.farewell().await;
        assert!(
            code == CloseCode::Protocol as u64 && reason.contains(cause),
            "{cause}: {reason}"
        );
    }
    assert_eq!(bystander.status().unwrap().revision, 1);
    assert!(!server.log().contains("panicked"));
}

#[tokio::test]
async fn an_unknown_frame_is_skipped_and_an_unknown_command_costs_one_request() {
    let server = Server::start();
    let mut client = RawClient::connect(&server).await;
    // Request 1, confirming 0, with no label, of one command whose tag is 200.
    let unknown_command = frame(2, &[1, 0, 0, 2, 1, 200]);
    let good = ClientMessage::Request(Request::new(2, "", &[create("", None)]).unwrap());
    client
        .write(
            &[
                hello(&server, 1),
                frame(99, b"later"),
                unknown_command,
                good.encode(),
            ]
            .concat(),
        )
        .await;
    assert!(matches!(
        client.next().await,
        Some(ServerMessage::Welcome(_))
    ));
    assert_eq!(
        client.next_reply().await.1.unwrap_err().kind,
        ErrorKind::InvalidValue
    );
    assert_eq!(client.next_reply().await.1.unwrap().revision, 2);
}

#[tokio::test]
async fn a_client_that_never_says_hello_is_sent_away() {
    let server = Server::start();
    let client = RawClient::connect(&server).await;
    assert!(client.farewell().await.1.contains("no hello"));
}
