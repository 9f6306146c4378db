//! What users get: the archive, and the example bot.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use jarvig_tests::{Process, Server, binary, run, wait_until};
use serde_json::json;

#[test]
fn the_archive_serves_and_renders_from_anywhere_and_has_completions_and_a_unit() {
    let folder = tempfile::tempdir().unwrap();
    let here = |program: &Path, words: &str| {
        let mut command = Command::new(program);
        command.current_dir(&folder).args(words.split(' '));
        command.env("XDG_CACHE_HOME", folder.path());
        command
    };
    let mut package = here(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/package"),
        ".",
    );
    package.env("JARVIG_BIN", binary("jarvig").parent().unwrap());
    let archive = run(&mut package, b"").success().stdout;
    let unpack = format!("--strip-components=1 -xzf {}", archive.trim());
    run(&mut here("tar".as_ref(), &unpack), b"").success();

    let path = |name| folder.path().join(name);
    let mut server = here(&path("bin/jarvig-server"), "--listen 127.0.0.1:0");
    let _server = Process::spawn(server.stdout(Stdio::null()).stderr(Stdio::null()));
    wait_until("an invite", || {
        path("jarvig-data/admin.invite").metadata().ok()
    });
    let render = "-s jarvig-data/admin.invite --json render --size 64x64 --out world.png";
    let report = run(&mut here(&path("bin/jarvig"), render), b"")
        .success()
        .json_lines();
    assert!(report[0]["instances_drawn"] == 2 && path("world.png").exists());

    let complete = "source share/bash-completion/completions/jarvig; COMP_WORDS=(jarvig wor); \
                    COMP_CWORD=1; _jarvig jarvig wor jarvig; echo ${COMPREPLY[*]}";
    let completed = run(here("bash".as_ref(), "-c").arg(complete), b"");
    assert_eq!(completed.success().stdout, "world\n");
    let unit = fs::read_to_string(path("lib/systemd/system/jarvig-server.service")).unwrap();
    assert!(unit.contains("ExecStart=/usr/local/bin/jarvig-server"));
}

#[test]
fn the_unit_keeps_its_passwords_and_its_state_from_other_users() {
    let unit = include_str!("../../../packaging/jarvig-server.service");
    let value = |key: &str| {
        let found = unit.lines().find_map(|it| it.strip_prefix(key));
        found.unwrap_or_else(|| panic!("the unit has no {key}"))
    };
    assert_eq!(
        [value("UMask="), value("StateDirectoryMode=")],
        ["0077", "0700"]
    );

    // As `tee` leaves it.
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    let line =
        value("ExecStartPre=-+").replace(value("EnvironmentFile=-"), file.path().to_str().unwrap());
    run(Command::new("sh").args(["-c", &line]), b"").success();
    let mode = fs::metadata(&file).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn the_example_bot_lights_a_lamp_and_ends_when_it_is_revoked() {
    let server = Server::with_template("empty");
    let file = server.scratch().join("bot.invite");
    fs::write(&file, server.invite("lamplighter", "editor").to_link()).unwrap();
    let mut bot = Command::new(binary("examples/lamplighter"));
    let mut bot = Process::spawn(bot.arg(file).stderr(Stdio::null()));
    server.request(&json!({"op": "CreateEntity", "name": "Lamp"}));
    let lamp = server.uuid("Lamp");
    wait_until("a light", || {
        (server.json(&["show", &lamp])["components"]["PointLight"]["intensity"] == 20.0)
            .then_some(())
    });
    server.run(&["revoke", "lamplighter"]).success();
    let ended = wait_until("the bot to end", || bot.0.try_wait().unwrap());
    assert_eq!(ended.code(), Some(1));
}
