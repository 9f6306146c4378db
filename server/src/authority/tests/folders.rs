//! The folders of Content.

use jarvig_protocol::wire::Query;
use jarvig_protocol::{Command, ErrorKind, limits};
use serde_json::{Value, json};

use super::content::read;
use super::fixture::{Fixture, ONE, ROOT, TWO};

/// Materials 1 to 3, which are named so.
fn stocked() -> Fixture {
    let mut server = Fixture::new();
    let material = |(n, folder)| json!({"op": "CreateMaterial", "uuid": format!("@{n}"), "name": format!("{n}"), "folder": folder});
    let materials = [(1, "Kit"), (2, "/Kit/ Doors /"), (3, "Kitchen")].map(material);
    server.run(ROOT, json!(materials));
    server
}

fn folders(server: &mut Fixture) -> Vec<String> {
    let mut assets = read(server, Query::Assets).assets;
    assets.sort_by(|a, b| a.name.cmp(&b.name));
    assets.into_iter().map(|asset| asset.folder).collect()
}

fn put(asset: &str, folder: &str) -> Value {
    json!({"op": "MoveAssets", "assets": [asset], "folder": folder})
}

fn rename(from: &str, to: &str) -> Value {
    json!({"op": "RenameFolder", "from": from, "to": to})
}

#[test]
fn a_renamed_folder_takes_all_that_is_in_it_and_that_lasts_until_it_is_undone() {
    let mut server = stocked();
    let before = server.hash();
    server.run(ONE, rename("Kit", "Old/Kit"));
    assert_ne!(server.hash(), before);
    server.restart();
    assert_eq!(
        folders(&mut server),
        ["Old/Kit", "Old/Kit/Doors", "Kitchen"]
    );
    server.run(ONE, rename("Old/Kit", ""));
    assert_eq!(folders(&mut server), ["", "Doors", "Kitchen"]);
    server.undo(ONE);
    server.undo(ONE);
    assert_eq!(server.hash(), before);
}

#[test]
fn an_undo_keeps_a_colleagues_later_move_and_a_replacement_keeps_any() {
    let mut server = stocked();
    let stale = read(&mut server, Query::Assets).assets;
    server.run(ONE, rename("Kit", "Set"));
    server.run(TWO, put("@1", "Mine"));
    let warning = server.undo(ONE).warnings.concat();
    assert!(
        warning.contains("user-2 has since changed its folder"),
        "{warning}"
    );
    let replace = stale.into_iter().map(|it| Command::ReplaceAsset(it.into()));
    assert!(
        !server
            .execute(ONE, &Vec::from_iter(replace))
            .unwrap()
            .changed
    );
    assert_eq!(folders(&mut server), ["Mine", "Kit/Doors", "Kitchen"]);
}

#[test]
fn what_cannot_move_is_refused_by_name() {
    let mut server = stocked();
    let (before, longest) = (server.hash(), "x".repeat(limits::NAME_BYTES));
    for (request, kind, words) in [
        (put("@7", "A"), ErrorKind::NotFound, "does not exist"),
        (
            put("builtin:cube", "A"),
            ErrorKind::InvalidOperation,
            "built in",
        ),
        (
            put("@1", &format!("{longest}x")),
            ErrorKind::LimitExceeded,
            "1024",
        ),
        (
            rename("Kit", &longest),
            ErrorKind::LimitExceeded,
            "material \"2\"",
        ),
        (rename("Ki", "A"), ErrorKind::NotFound, "\"Ki\""),
        (rename("/", "A"), ErrorKind::InvalidValue, "the top"),
    ] {
        let refusal = server.attempt(ONE, request).unwrap_err();
        assert!(
            refusal.kind == kind && refusal.message.contains(words),
            "{refusal}"
        );
    }
    assert_eq!(server.hash(), before);
    assert!(server.run(ONE, put("@1", &longest)).changed);
}
