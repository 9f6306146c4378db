use std::fs;
use std::path::{Path, PathBuf};

use jarvig_protocol::{Invite, KeyFingerprint, Token};

use super::*;
use crate::native::queue_folder::QueueFolder;

fn start(root: &Path, link: u8) -> Conversation {
    let invite = Invite {
        host: "localhost".into(),
        port: 1,
        world: "main".into(),
        key: KeyFingerprint::of(b"key"),
        token: Token::from_secret([1; 32]),
        others: Vec::new(),
    };
    let folder = QueueFolder::new(root, &invite);
    let mut link = Conversation::new(identity(link), Some(folder.file([link; 16])));
    link.take_over(folder.orphaned_queues(), Timestamp::now());
    link
}

fn files(root: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let files = entries(root).flat_map(|folder| entries(&folder));
    files
        .filter(|it| it.extension().unwrap() == extension)
        .collect()
}

fn recovered(events: &[Event]) -> Vec<&str> {
    match events.last() {
        Some(Event::Recovered(requests)) => requests.iter().map(|(_, it)| &it[..]).collect(),
        _ => Vec::new(),
    }
}

fn warns(events: &[Event], cause: &str) -> bool {
    matches!(events.first(), Some(Event::QueueWarning(text)) if text.contains(cause))
}

#[test]
fn orphaned_queues_are_drained_each_under_its_own_identity_before_new_requests() {
    let root = tempfile::tempdir().unwrap();
    let [mut one, mut two] = [1, 2].map(|link| start(root.path(), link));
    ask(&mut one, "one");
    ask(&mut two, "two");
    assert_eq!(events(&mut start(root.path(), 3)), []);
    drop((one, two));
    let draft = files(root.path(), "queue")[0].with_extension("queueDraft");
    fs::write(&draft, "left by a kill").unwrap();

    let mut link = start(root.path(), 4);
    assert_eq!(recovered(&events(&mut link)), ["one", "two"]);
    ask(&mut link, "new");
    for owner in [1, 2, 4] {
        assert_eq!(link.identity(), identity(owner));
        rejoin(&mut link, history_head(1));
        assert_eq!(requests(&mut link), [(1, 0)]);
        hear(&mut link, reply(1));
        assert_eq!(link.wants_new_connection(), owner != 4);
    }
    link.leave();
    drop(link);
    assert!(!draft.exists());
    assert_eq!(
        [files(root.path(), "queue"), files(root.path(), "lock")]
            .concat()
            .len(),
        0
    );
}

#[test]
fn a_file_stays_small_while_requests_stream_through_it() {
    let root = tempfile::tempdir().unwrap();
    let (mut link, label) = (start(root.path(), 1), "x".repeat(1000));
    rejoin(&mut link, history_head(1));
    ask(&mut link, &label);
    for number in 1..600 {
        ask(&mut link, &label);
        hear(&mut link, reply(number));
    }
    drop(link);
    assert!(fs::metadata(&files(root.path(), "queue")[0]).unwrap().len() < 300 << 10);
    assert_eq!(recovered(&events(&mut start(root.path(), 2))), [label]);
}

#[test]
fn a_queue_that_cannot_be_written_warns_once_and_catches_up_when_it_can() {
    let root = tempfile::tempdir().unwrap();
    let blocked = root.path().join("queue");
    let mut link = start(&blocked, 1);
    fs::write(&blocked, "not a folder").unwrap();
    rejoin(&mut link, history_head(1));
    ask(&mut link, "one");
    assert!(warns(&events(&mut link), "will be lost"));
    ask(&mut link, "two");
    assert_eq!((events(&mut link), requests(&mut link).len()), (vec![], 2));
    assert!(warns(&events(&mut start(&blocked, 2)), "cannot read"));

    fs::remove_file(&blocked).unwrap();
    ask(&mut link, "three");
    drop(link);
    assert_eq!(
        recovered(&events(&mut start(&blocked, 3))),
        ["one", "two", "three"]
    );
}

#[test]
fn a_newer_file_is_left_alone_and_a_damaged_one_gives_what_it_can() {
    let root = tempfile::tempdir().unwrap();
    let mut link = start(root.path(), 1);
    ask(&mut link, "one");
    ask(&mut link, "two");
    drop(link);
    let path = &files(root.path(), "queue")[0];
    let mut bytes = fs::read(path).unwrap();

    let newer = [&bytes[..8], &[2], &bytes[9..]].concat();
    fs::write(path, &newer).unwrap();
    assert!(warns(&events(&mut start(root.path(), 2)), "newer jarvig"));
    assert_eq!(fs::read(path).unwrap(), newer);

    *bytes.last_mut().unwrap() ^= 1;
    fs::write(path, &bytes).unwrap();
    let events = events(&mut start(root.path(), 3));
    assert!(warns(&events, "damaged"));
    assert_eq!(recovered(&events), ["one"]);
    assert_eq!(fs::read(&files(root.path(), "damaged")[0]).unwrap(), bytes);
}
