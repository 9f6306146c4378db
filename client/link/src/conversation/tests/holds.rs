use jarvig_protocol::ErrorKind;

use super::*;
use crate::HoldReason;

fn restored(decided: u64) -> HistoryHead {
    HistoryHead {
        restored_at: 2,
        decided,
        ..history_head(3)
    }
}

#[test]
fn after_a_restore_what_was_decided_is_answered_and_the_rest_waits() {
    let mut link = online();
    let [_, second] = ["first", "second"].map(|label| ask(&mut link, label));
    assert_eq!(rejoin(&mut link, restored(1)), []);
    assert_eq!(requests(&mut link), [(1, 0)]);
    assert_eq!(hear(&mut link, reply(1))[1..], [Event::Held]);
    let hold = Hold {
        reason: HoldReason::Restored { revision: 2 },
        requests: vec![(second, "second".into())],
    };
    assert_eq!(link.held(), Some(&hold));
    assert_eq!(link.longest_wait(Timestamp::now().steady), None);

    assert_eq!(rejoin(&mut link, restored(1)), []);
    let refusal = link.request("", &[], Timestamp::now()).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::Busy);
    assert_eq!((requests(&mut link), link.held()), (vec![], Some(&hold)));

    link.send_held(Timestamp::now());
    assert_eq!(requests(&mut link), [(2, 1)]);
    assert_eq!(rejoin(&mut link, restored(1)), []);
    assert_eq!(requests(&mut link), [(2, 1)]);
}

#[test]
fn a_restore_that_the_link_has_seen_holds_nothing() {
    let mut link = online();
    hear(&mut link, update(false, 2, 0));
    ask(&mut link, "");
    assert_eq!(rejoin(&mut link, restored(0)), []);
    assert_eq!(requests(&mut link), [(1, 0)]);
}

#[test]
fn a_request_made_before_the_baseline_comes_is_held_too() {
    let mut link = online();
    link.disconnect(lost());
    hear(&mut link, welcome(restored(0)));
    ask(&mut link, "");
    assert_eq!(hear(&mut link, update(true, 3, 0))[1..], [Event::Held]);
    assert_eq!(requests(&mut link), []);
}

#[test]
fn a_server_from_a_backup_is_told_of_once_and_discarding_refuses() {
    let backup = HistoryHead {
        timeline: 7,
        ancestors: vec![(0, 4)],
        ..history_head(20)
    };
    let rewound = Event::Rewound { knew: 9, shared: 4 };
    let [mut idle, mut link] = [online(), online()];
    hear(&mut idle, update(false, 9, 0));
    assert_eq!(
        rejoin(&mut idle, backup.clone()),
        std::slice::from_ref(&rewound)
    );
    assert_eq!(rejoin(&mut idle, backup.clone()), []);

    hear(&mut link, update(false, 9, 0));
    let id = ask(&mut link, "");
    assert_eq!(rejoin(&mut link, backup), [rewound, Event::Held]);
    link.discard_held();
    let refusal = HoldReason::OtherTimeline.refusal();
    assert_eq!(events(&mut link), [Event::Answered(id, Err(refusal))]);
    ask(&mut link, "");
    assert_eq!(requests(&mut link), [(2, 1)]);
}

#[test]
fn an_old_request_is_held_only_if_the_server_does_not_know_the_link() {
    let now = Timestamp::now();
    let wall = now.wall - limits::LINK_LIFE.as_millis() as u64;
    for (decided, reason) in [(1, None), (0, Some(HoldReason::Expired))] {
        let mut link = online();
        link.request("", &[], Timestamp { wall, ..now }).unwrap();
        rejoin(
            &mut link,
            HistoryHead {
                decided,
                ..history_head(1)
            },
        );
        assert_eq!(link.held().map(|hold| hold.reason), reason);
        link.send_held(now);
        assert_eq!(
            rejoin(
                &mut link,
                HistoryHead {
                    decided,
                    ..history_head(1)
                }
            ),
            []
        );
    }
}
