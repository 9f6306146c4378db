use std::fs;
use std::path::Path;

use jarvig_protocol::Invite;

use super::recent::Destination;
use super::*;
use crate::testing::invite;

impl Folders {
    pub fn under(root: &Path) -> Self {
        Self {
            config: root.join("config"),
            state: root.join("state"),
            worlds: root.join("worlds"),
        }
    }
}

fn settings(root: &Path) -> UserSettings {
    UserSettings::new(Some(Folders::under(root)))
}

fn destinations(settings: &UserSettings) -> Vec<Destination> {
    let visits = settings.recent().into_iter();
    visits.map(|visit| visit.destination).collect()
}

#[test]
fn the_last_of_what_was_kept_is_recalled_by_the_next_editor_at_any_address() {
    let (root, world) = (tempfile::tempdir().unwrap(), invite("main"));
    let first = settings(root.path());
    (1..=3).for_each(|number| first.save(SettingsFile::World(&world), &number));
    drop(first);
    let (next, moved) = (settings(root.path()), Invite { port: 1, ..world });
    assert_eq!(next.load(SettingsFile::World(&moved)), Some(3));
    assert_eq!(next.load::<u8>(SettingsFile::World(&invite("other"))), None);
    assert_eq!(next.errors().count(), 0);
}

#[test]
fn a_damaged_or_newer_file_is_set_aside_whole_and_never_quoted() {
    let root = tempfile::tempdir().unwrap();
    let (settings, folder) = (settings(root.path()), root.path().join("state"));
    fs::create_dir(&folder).unwrap();
    let files = [
        (r#"{"version": 1, "content": [{"destin"#, "is damaged"),
        (r#"{"version": 1, "content": "secret"}"#, "is damaged"),
        (r#"{"version": 2, "content": []}"#, "from a newer JARVIG"),
        ("[]", "is damaged"),
    ];
    for (index, (text, fault)) in files.into_iter().enumerate() {
        fs::write(folder.join("recent.json"), text).unwrap();
        assert_eq!(settings.recent(), []);
        let said: String = settings.errors().collect();
        assert!(said.contains(fault) && !said.contains("secret"), "{said}");
        let aside = folder.join(format!("recent.{}.aside", index + 1));
        assert_eq!(fs::read_to_string(aside).unwrap(), text);
    }
}

#[test]
fn a_folder_that_cannot_be_written_is_a_complaint() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let settings = settings(file.path());
    settings.visit(&Destination::Invite(invite("main")));
    assert!(settings.errors().any(|it| it.contains("Cannot write")));
}

#[test]
fn editors_that_write_at_once_lose_none_of_each_others_visits() {
    let root = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for editor in 0..4 {
            let (settings, name) = (settings(root.path()), move |n| format!("w{editor}-{n}"));
            let visit = move |n| settings.visit(&Destination::Invite(invite(&name(n))));
            scope.spawn(move || (0..5).for_each(visit));
        }
    });
    assert_eq!(settings(root.path()).recent().len(), 20);
}

#[test]
fn a_world_is_listed_once_and_a_local_one_as_long_as_its_folder_is_there() {
    let root = tempfile::tempdir().unwrap();
    let settings = settings(root.path());
    let moved = Invite {
        port: 1,
        ..invite("main")
    };
    let [old, new] = [invite("main"), moved].map(Destination::Invite);
    let [gone, unvisited] = ["Gone", "Yard"].map(|name| Destination::Local(name.into()));
    fs::create_dir_all(root.path().join("worlds/Yard")).unwrap();
    for destination in [&old, &gone, &new] {
        settings.visit(destination);
    }
    assert_eq!(destinations(&settings), [new, unvisited.clone()]);
    settings.forget(&old);
    assert_eq!(destinations(&settings), [unvisited]);
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_the_file_with_the_invites() {
    use std::os::unix::fs::PermissionsExt;
    let root = tempfile::tempdir().unwrap();
    settings(root.path()).visit(&Destination::Invite(invite("main")));
    let file = fs::metadata(root.path().join("state/recent.json")).unwrap();
    assert_eq!(file.permissions().mode() & 0o777, 0o600);
    let folder = fs::metadata(root.path().join("state")).unwrap();
    assert_eq!(folder.permissions().mode() & 0o777, 0o700);
}

#[test]
fn preferences_that_a_text_editor_saved_as_utf_16_are_read() {
    let root = tempfile::tempdir().unwrap();
    let text = "\u{feff}{\"version\": 1,\r\n\"content\": {\"swaps_duplicate_keys\": true}}";
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::create_dir(root.path().join("config")).unwrap();
    fs::write(root.path().join("config/preferences.json"), bytes).unwrap();
    let preferences: Value = settings(root.path())
        .load(SettingsFile::Preferences)
        .unwrap();
    assert_eq!(preferences["swaps_duplicate_keys"], true);
}
