//! How much a read of history gives, and how much the server keeps beside the world.

use jarvig_protocol::ErrorKind::LimitExceeded;
use jarvig_protocol::history::HistoryFilter;
use jarvig_protocol::wire::{self, Query, QueryResult, Role};
use jarvig_protocol::{Command, Outcome, Token, limits};
use jarvig_server::authority::Authority;
use jarvig_server::journal::{Decision, LinkKey, Records};
use jarvig_world::EngineSession;

use crate::capped::{Budget, CHEAP, Capped, Client, folder, request};

fn page(limit: usize) -> Query {
    Query::History(HistoryFilter {
        limit,
        ..HistoryFilter::default()
    })
}

#[test]
fn a_page_of_history_has_1000_steps_and_no_more() {
    let (capped, most) = (Capped::start(), limits::HISTORY_PAGE);
    let (mut client, create) = (capped.client(), wire::encode(&vec![folder(None, None)]));
    let requests = (1..=most as u64).flat_map(|number| request(number, 0, "", &create));
    client.write(&requests.collect::<Vec<_>>());
    let found = client.read(page(most));
    assert!(matches!(found, Ok(QueryResult::History(it)) if it.len() == most));
    let limit = (LimitExceeded, "1000 steps");
    capped.refuses("a page of 1,001 steps", CHEAP, limit, || {
        client.read(page(most + 1))
    });
}

#[test]
fn a_summary_lists_256_entities_and_a_comparison_20_000_and_both_count_the_rest() {
    let capped = Capped::start();
    let mut client = capped.client();
    client.accepts(&[Command::Checkpoint { name: "a".into() }]);
    let mut made = 0;
    for count in [limits::SUMMARY_ENTITIES, limits::SUMMARY_ENTITIES + 1] {
        made += client
            .accepts(&vec![folder(None, None); count])
            .created
            .len();
        let Ok(QueryResult::History(steps)) = client.read(page(1)) else {
            panic!("no history")
        };
        assert_eq!(
            (steps[0].entities.len(), steps[0].entity_count),
            (256, count as u64)
        );
    }
    for total in [limits::DIFFERENCES, limits::DIFFERENCES + 1] {
        made += client
            .accepts(&vec![folder(None, None); total - made])
            .created
            .len();
        let Ok(QueryResult::Diff(it)) = client.read(Query::Diff("a".into())) else {
            panic!("no comparison")
        };
        assert_eq!((it.entities.len(), it.entity_count), (20_000, total as u64));
    }
}

#[test]
#[ignore = "syncs the disk 20,000 times"]
fn a_world_has_10_000_checkpoints_and_as_many_invites_and_no_more() {
    let capped = Capped::start();
    let mut client = capped.client();
    let budget = Budget {
        mebibytes: 64,
        seconds: 50.0,
    };
    let checkpoint: fn(String) -> Command = |name| Command::Checkpoint { name };
    let invite: fn(String) -> Command = |name| Command::Invite {
        name,
        role: Role::Viewer,
        token_hash: Token::random().hashed(),
    };
    for (what, most, make) in [
        ("checkpoints", limits::CHECKPOINTS, checkpoint),
        ("invites", limits::INVITES, invite),
    ] {
        let add =
            |client: &mut Client<'_>, number: usize| client.execute(&[make(number.to_string())]);
        capped.measure(&format!("10,000 {what}"), budget, || {
            (0..most).for_each(|number| drop(add(&mut client, number).unwrap()));
        });
        let limit = (LimitExceeded, &*format!("limit of 10000 {what}"));
        capped.refuses(&format!("10,001 {what}"), CHEAP, limit, || {
            add(&mut client, most)
        });
    }
    capped.assert_goes_on();
}

/// A real server's clock cannot be moved, so this drives its authority.
#[test]
fn a_link_is_remembered_for_30_days_and_no_longer() {
    let (mut records, time) = (Records::default(), 5000);
    let link = LinkKey {
        user: "admin".into(),
        link: [1; 16],
    };
    let decision = Decision {
        number: 7,
        confirmed: 6,
        time,
        answer: Ok(Outcome::default()),
    };
    records.reply_cache.record(link.clone(), decision);
    let mut authority = Authority::new(EngineSession::new([0; 32]), records, 1, [0; 32]);
    let end = time + limits::LINK_LIFE.as_millis() as u64;
    let known = [end - 1, end].map(|now| authority.image(now).records.reply_cache.highest(&link));
    assert_eq!(known, [7, 0]);
}
