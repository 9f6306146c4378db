//! What a role does not allow, what a revoked invite no longer gets, and where tokens never are.

use jarvig_link::{Link, LinkError, LinkOptions, LinkState};
use jarvig_protocol::components::{Described, PointLight, SpotLight};
use jarvig_protocol::wire::{BlobReply, BlobRequest, CloseCode, FrameReader, Query, Role, Tool};
use jarvig_protocol::{Command, ErrorKind, Invite, Token};
use jarvig_tests::{
    Conditions, Proxy, Server, connect, create_texture, files, run, texture, wait_until,
};
use quinn::ConnectionError;

use crate::raw::{RawClient, hello};
use crate::support::{create, execute, move_to, named, poll_until};

async fn join_as(invite: &Invite, server: &mut Server) -> RawClient {
    let admin = std::mem::replace(&mut server.invite, invite.clone());
    let mut client = RawClient::connect(server).await;
    client.write(&hello(server, 1)).await;
    server.invite = admin;
    client
}

fn admin_commands() -> [Command; 2] {
    let invite = Command::Invite {
        name: "user-9".into(),
        role: Role::Admin,
        token_hash: Token::random().hashed(),
    };
    let name = "user-2".into();
    [invite, Command::Revoke { name }]
}

fn every_command(link: &Link) -> Vec<Command> {
    let (target, name) = (named(link, "Blue Point Light"), || "Start".to_owned());
    let edits = [
        create("New", None),
        Command::DuplicateEntity { target },
        Command::DestroyEntity { target },
        Command::DuplicateTree {
            targets: vec![target],
        },
        Command::DestroyTree {
            targets: vec![target],
        },
        Command::Rename {
            target,
            name: name(),
        },
        Command::Reparent {
            target,
            parent: Some(named(link, "Near Triangle")),
            before: None,
        },
        Command::AddComponent {
            target,
            component: SpotLight::TYPE,
            fields: Default::default(),
        },
        Command::RemoveComponent {
            target,
            component: PointLight::TYPE,
        },
        move_to(target, [1.0; 3]),
        Command::RecaptureProbe {
            target: named(link, "Reflection Probe"),
        },
        create_texture(texture(2, 1).0),
        Command::Undo,
        Command::Redo,
        Command::Revert { revision: 2 },
        Command::Checkpoint {
            name: "Other".into(),
        },
        Command::Restore {
            checkpoint: name(),
            entities: Vec::new(),
        },
    ];
    edits.into_iter().chain(admin_commands()).collect()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_viewer_changes_no_stored_byte_by_any_message() {
    let mut server = Server::start();
    let viewer = server.invite("user-1", "viewer");
    server.invite("user-2", "editor");
    let mut admin = server.link();
    admin.blobs().upload(vec![texture(2, 1)], drop).unwrap();
    let name = "Start".into();
    execute(&mut admin, &[Command::Checkpoint { name }]);
    execute(&mut admin, &[create("Later", None)]);
    // The index follows the journal in its own time.
    let stored = |server: &Server| {
        let mut stored = files(&server.data());
        stored.retain(|path, _| !path.to_string_lossy().contains("index.sqlite"));
        stored
    };
    let (before, hash) = (stored(&server), admin.status().unwrap().hash);

    let mut link = connect(&viewer, Tool::Script);
    for command in every_command(&link) {
        let answer = link.execute("", std::slice::from_ref(&command)).unwrap();
        assert_eq!(
            answer.unwrap_err().kind,
            ErrorKind::Forbidden,
            "{command:?}"
        );
    }
    link.subscribe(vec![named(&link, "Later")]);
    link.read(Query::Diff("Start".into())).unwrap();
    link.read(Query::History(Default::default())).unwrap();
    link.blobs().fetch(texture(2, 1).0).unwrap();
    drop(link);

    // This one does not wait to be asked for the bytes.
    let client = join_as(&viewer, &mut server).await;
    let (blob, bytes) = texture(2, 2);
    let put = BlobRequest::Put(blob, bytes.len() as u64);
    for request in [
        [put.encode(), bytes].concat(),
        BlobRequest::Backup(0).encode(),
    ] {
        let (mut send, mut receive) = client.connection.open_bi().await.unwrap();
        send.write_all(&request).await.unwrap();
        let mut frames = FrameReader::default();
        frames.push(&receive.read_to_end(1000).await.unwrap());
        let reply = BlobReply::decode(frames.next(1000).unwrap().unwrap()).unwrap();
        assert!(matches!(reply, BlobReply::Refused(it) if it.kind == ErrorKind::Forbidden));
        assert!(frames.remainder().is_empty());
    }
    assert_eq!(admin.status().unwrap().hash, hash);
    assert!(stored(&server) == before);
}

#[test]
fn an_editor_edits_and_uploads_but_neither_grants_access_nor_backs_up() {
    let server = Server::start();
    let editor = server.invite("user-1", "editor");
    server.invite("user-2", "editor");
    let mut link = connect(&editor, Tool::Script);
    let (hash, bytes) = texture(2, 1);
    link.blobs().upload(vec![(hash, bytes)], drop).unwrap();
    execute(&mut link, &[create_texture(hash)]);
    let invites = server.json(&["invites"]);
    for command in admin_commands() {
        let alone = link.execute("", std::slice::from_ref(&command)).unwrap();
        assert_eq!(alone.unwrap_err().kind, ErrorKind::Forbidden);
        let among_others = link.execute("", &[create("", None), command]).unwrap();
        assert!(among_others.is_err());
    }
    assert_eq!(server.json(&["invites"]), invites);

    let (editor, folder) = (editor.to_link(), server.scratch().join("new/backup"));
    for command in [&["invites"][..], &["backup", folder.to_str().unwrap()]] {
        let arguments = [&["-s", &editor], command].concat();
        server.run(&arguments).failure(1, "only an admin");
    }
    assert!(!server.scratch().join("new").exists());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn revoking_ends_every_connection_and_transfer_of_the_user_at_once() {
    let mut server = Server::start();
    let (invite, mut admin) = (server.invite("user-1", "admin"), server.link());
    let (hash, bytes) = texture(2048, 1);
    admin.blobs().upload(vec![(hash, bytes)], drop).unwrap();
    let blobs = server.data().join("worlds/main/blobs");
    let blob_count = || blobs.read_dir().unwrap().count();
    let stored_blobs = blob_count();

    let mut link = connect(&invite, Tool::Editor);
    let client = join_as(&invite, &mut server).await;
    let mut downloads = Vec::new();
    for request in [BlobRequest::Get(hash, 0), BlobRequest::Backup(0)] {
        let (mut send, mut receive) = client.connection.open_bi().await.unwrap();
        send.write_all(&request.encode()).await.unwrap();
        receive.read_exact(&mut [0; 1000]).await.unwrap();
        downloads.push((send, receive));
    }
    let (other, bytes) = texture(64, 2);
    let put = BlobRequest::Put(other, bytes.len() as u64).encode();
    let (mut upload, _replies) = client.connection.open_bi().await.unwrap();
    upload.write_all(&put).await.unwrap();
    upload.write_all(&bytes[..1000]).await.unwrap();
    wait_until("the upload", || (blob_count() > stored_blobs).then_some(()));

    let name = "user-1".into();
    execute(&mut admin, &[Command::Revoke { name }]);
    let users = admin.status().unwrap().users;
    assert!(users.iter().all(|user| user.name == "admin"), "{users:?}");
    upload.write_all(&bytes[1000..]).await.ok();
    for (_send, mut receive) in downloads {
        assert!(receive.read_to_end(usize::MAX).await.is_err());
    }
    // On a busy connection the packet with the reason can be lost, and a reset then stands for it.
    match client.connection.closed().await {
        ConnectionError::ApplicationClosed(close) => {
            assert_eq!(close.error_code.into_inner(), CloseCode::Revoked as u64);
        }
        other => assert_eq!(other, ConnectionError::Reset),
    }
    let has_stopped = |link: &Link| matches!(link.state(), LinkState::Refused(_));
    poll_until(&mut link, "the end", has_stopped);
    assert_eq!(*link.state(), LinkState::Refused(LinkError::Revoked));
    assert_eq!(link.blobs().fetch(hash), Err(LinkError::Revoked));
    wait_until("its file to go", || {
        (blob_count() == stored_blobs).then_some(())
    });
}

#[test]
fn a_revoked_invite_stays_void_after_a_kill_and_when_its_name_is_invited_again() {
    let mut server = Server::start();
    let (old, kept) = (
        server.invite("user-1", "editor"),
        server.invite("user-2", "viewer"),
    );
    let proxy = Proxy::start(&old, Conditions::PERFECT);
    let mut away = connect(&proxy.invite, Tool::Script);
    proxy.cut();
    away.request("", &[create("Too late", None)]).unwrap();
    server.run(&["revoke", "user-1"]).success();
    server.restart();
    let new = server.invite("user-1", "editor");

    proxy.mend();
    poll_until(&mut away, "the refusal", |link| {
        *link.state() == LinkState::Refused(LinkError::BadToken)
    });
    let again = Link::connect(&old, LinkOptions::new(Tool::Script).cache(None));
    assert_eq!(again.err(), Some(LinkError::BadToken));
    for invite in [kept, new] {
        assert_eq!(connect(&invite, Tool::Script).replica().revision(), 1);
    }
}

/// The ways in which a token could be written: as text, and its text or its bytes as a dump.
fn forms_of(invite: &Invite) -> Vec<Vec<u8>> {
    let link = invite.to_link();
    let text = &link.rsplit_once('=').expect("a link has a token").1[..24];
    let byte = |at| u8::from_str_radix(&text[at..at + 2], 16).expect("a token is in hex");
    let bytes: Vec<u8> = (0..text.len()).step_by(2).map(byte).collect();
    let list = |bytes: &[u8]| format!("{bytes:?}").trim_matches(['[', ']']).into();
    let hex: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
    vec![
        text.into(),
        hex.into(),
        list(text.as_bytes()),
        list(&bytes),
        bytes,
    ]
}

#[cfg(unix)]
#[test]
fn no_token_is_in_the_most_verbose_logs_the_store_or_a_backup() {
    let mut server = Server::start();
    server.restart_under(&["env", "RUST_LOG=trace"]);
    let mut logs = String::new();
    let mut traced = |invite: &Invite, arguments: &[&str], input: &str| {
        let mut jarvig = server.jarvig();
        jarvig
            .env("RUST_LOG", "trace")
            .args(["-s", &invite.to_link()]);
        let finished = run(jarvig.args(arguments), input.as_bytes());
        logs += &finished.stderr;
        finished
    };
    let admin = &server.invite;
    let invited = traced(admin, &["invite", "user-1", "--role", "editor"], "");
    let user: Invite = invited.success().stdout.parse().unwrap();
    traced(&user, &["do"], r#"{"op":"CreateEntity","name":"Lamp"}"#).success();
    let backup = server.scratch().join("backup");
    traced(admin, &["backup", backup.to_str().unwrap()], "").success();
    traced(admin, &["revoke", "user-1"], "").success();
    traced(&user, &["status"], "").failure(1, "bad token");
    let world = "attic".into();
    traced(
        &Invite {
            world,
            ..admin.clone()
        },
        &["status"],
        "",
    )
    .failure(1, "no world");
    assert!(logs.contains("TRACE") && server.log().contains("TRACE"));

    let mut written = files(server.scratch());
    written.insert("the clients' logs".into(), logs.into());
    let holders = |invite| {
        let forms = forms_of(invite);
        let holds = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            forms.iter().any(|form| match std::str::from_utf8(form) {
                Ok(form) => text.contains(form),
                Err(_) => bytes.windows(form.len()).any(|window| window == form),
            })
        };
        let found = written.iter().filter(|(_, bytes)| holds(bytes));
        found.map(|(path, _)| path.clone()).collect::<Vec<_>>()
    };
    assert_eq!(holders(admin), [server.data().join("admin.invite")]);
    assert_eq!(holders(&user).first(), None);
}
