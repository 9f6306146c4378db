//! No error, file mode or backup gives anyone a token.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use jarvig_tests::{Server, binary, files, run};

use crate::support::{create, execute, is_waiting, refusal_of};

/// What others than its owner may use, in and below a folder.
pub fn open_to_others(path: &Path) -> Vec<String> {
    let mode = path.metadata().expect("it is there").permissions().mode();
    let inside = path.read_dir().into_iter().flatten().flatten();
    let own = (mode & 0o077 != 0).then(|| path.display().to_string());
    (own.into_iter()
        .chain(inside.flat_map(|it| open_to_others(&it.path()))))
    .collect()
}

#[test]
fn only_its_owner_can_read_anything_in_a_data_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("data")).unwrap();
    let mut server = Server::start_in(folder, "bootstrap");
    server.restart_under(&["sh", "-c", "umask 0; exec \"$@\"", "sh"]);
    server.run(&["world", "copy", "main", "attic"]).success();
    server.run(&["-w", "attic", "checkpoint", "one"]).success();
    execute(&mut server.link(), &[create("Lamp", None)]);
    assert!(
        server
            .data()
            .join("worlds/attic/journal.sqlite-wal")
            .exists()
    );
    assert_eq!(open_to_others(&server.data()), [""; 0]);
}

#[test]
fn a_link_in_the_wrong_place_is_never_quoted() {
    let server = Server::start();
    let link = server.invite.to_link();
    let token = link.rsplit_once('=').unwrap().1;
    let (as_world, cut) = (format!("--world={link}"), link.replace("jarvig://", ""));
    let wrong: [&[&str]; 9] = [
        &[&link],
        &[&cut],
        &["status", &link, &link],
        &["show", &link],
        &["import", &link],
        &["load", "--", &link],
        &["-w", &link, "status"],
        &[&as_world, "status"],
        &["--sever", &link, "status"],
    ];
    for arguments in wrong {
        let mut jarvig = server.jarvig();
        jarvig.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        jarvig
            .env("HOME", server.scratch())
            .env_remove("XDG_STATE_HOME");
        let finished = run(jarvig.args(arguments), b"");
        assert!(
            finished.code != Some(0) && !(finished.stdout + &finished.stderr).contains(token),
            "{arguments:?}"
        );
    }
    let mut jarvig = server.jarvig();
    run(
        jarvig.env_remove("JARVIG_SERVER").args([&link, "status"]),
        b"",
    )
    .success();
    let finished = run(
        std::process::Command::new(binary("jarvig-server")).arg(&link),
        b"",
    );
    assert!(
        !finished
            .failure(2, "is for `jarvig`")
            .stderr
            .contains(token)
    );
}

#[test]
fn an_invite_file_is_read_as_windows_saves_it() {
    let server = Server::with_template("empty");
    let (text, file) = (
        format!("\u{feff}{}\r\n", server.invite.to_link()),
        server.scratch().join("invite"),
    );
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        fs::write(
            &file,
            text.encode_utf16().flat_map(order).collect::<Vec<_>>(),
        )
        .unwrap();
        server
            .run(&["-s", file.to_str().unwrap(), "status"])
            .success();
    }
}

#[test]
fn a_backup_gives_nobody_the_admins_token_and_revives_no_replaced_one() {
    let (mut server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let backup = folder.path().join("data");
    server.json(&["backup", backup.to_str().unwrap()]);
    let secret = fs::read_to_string(server.data().join("secret")).unwrap();
    let seed = secret
        .lines()
        .find_map(|it| it.strip_prefix("admin "))
        .unwrap();
    assert!(
        files(&backup)
            .values()
            .all(|it| !String::from_utf8_lossy(it).contains(seed))
    );

    let mut restored = Server::start_in(folder, "empty");
    assert_eq!(restored.invite.key, server.invite.key);
    assert!(refusal_of(&server.redirect(&restored.invite)).is_some());
    let former = restored.redirect(&server.invite);
    restored.run(&["invites", "--resume"]).success();
    assert!(is_waiting(&former));
    restored.run(&["invites", "--resume", "admin"]).success();
    assert_eq!(refusal_of(&former), None);
    assert_eq!(restored.json(&["invites"])[0]["name"], "admin");
    (restored.run(&["-s", &former.to_link(), "world", "list"])).failure(1, "only the server's own");

    restored.stop();
    restored.upkeep(&["rotate"]).success();
    restored.restart();
    assert_eq!(refusal_of(&former), Some(jarvig_link::LinkError::BadToken));
    server.stop();
}

#[test]
fn a_link_that_only_this_machine_can_use_is_said_to_be_one() {
    let server = Server::with_template("empty");
    let finished = server
        .run(&["invite", "user-1", "--role", "viewer"])
        .success();
    assert!(finished.stderr.contains("--listen 0.0.0.0"), "{finished:?}");
}

/// Where the tests do not run as root, the folder is their own user's throughout.
#[test]
fn what_root_does_to_another_users_folder_stays_that_users() {
    use std::os::unix::fs::MetadataExt;
    let mut server = Server::start();
    server.stop();
    fs::write(server.data().join("worlds/main/snapshot"), "damaged").unwrap();
    run(
        std::process::Command::new("chown")
            .args(["-R", "65534"])
            .arg(server.data()),
        b"",
    );
    server.upkeep(&["rotate"]).success();
    server.upkeep(&["verify", "--repair"]).success();
    let owner = |path: &Path| path.metadata().unwrap().uid();
    let paths = files(&server.data()).into_keys();
    let mut paths = paths.flat_map(|it| [it.parent().unwrap().to_owned(), it]);
    assert_eq!(paths.find(|it| owner(it) != owner(&server.data())), None);
}
