//! What a world costs while its editors do nothing.

use std::time::Duration;

use anyhow::{Result, ensure};
use jarvig_link::{Link, LinkState};
use jarvig_protocol::presence::Viewpoint;
use jarvig_protocol::wire::Tool;
use jarvig_tests::report::{heading, median, table, time, verdict};
use jarvig_tests::{Conditions, Proxy, connect};

use crate::live::{DISK, Live};

const SIZES: [usize; 2] = [1000, 1_000_000];
const EDITORS: usize = 8;
const TURNS: u32 = 7;
const TURN: Duration = Duration::from_secs(3);

/// What noise may make of two equal costs.
const MAX_RATIO: f64 = 1.25;
/// Each end pings once a second at most, and the other acknowledges that.
const MAX_PACKETS_A_SECOND: f64 = 4.0;
/// QUIC's header and tag, and a ping or an acknowledgement.
const MAX_PACKET_BYTES: usize = 48;

struct Room {
    editors: Vec<Link>,
    proxy: Proxy,
    live: Live,
}

pub fn run() -> Result<()> {
    heading("An idle world with 8 editors");
    let [small, large] = SIZES.map(open);
    let mut rooms = [small?, large?];
    // The last repeats of their cameras are still to come.
    std::thread::sleep(TURN);
    rooms.iter().for_each(|room| drop(room.proxy.take_sizes()));

    let mut costs = [Vec::new(), Vec::new()];
    for _ in 0..TURNS {
        let used = || rooms.each_ref().map(|it| it.live.server.process.cpu_time());
        let before = used();
        std::thread::sleep(TURN);
        for ((costs, after), before) in costs.iter_mut().zip(used()).zip(before) {
            costs.push(after.saturating_sub(before).div_f64(TURN.as_secs_f64()));
        }
    }
    let costs = costs.map(|it| median(&it));
    let traffic = rooms.each_ref().map(|room| {
        let sizes = room.proxy.take_sizes();
        let rate = sizes.len() as f64 / (TURN * TURNS).as_secs_f64() / EDITORS as f64;
        (rate, sizes.into_iter().max().unwrap_or(0))
    });
    for editor in rooms.iter_mut().flat_map(|room| &mut room.editors) {
        while editor.poll().is_some() {}
        ensure!(
            *editor.state() == LinkState::Online,
            "an editor was cut off"
        );
    }

    let rows = [0, 1].map(|room| {
        let (rate, largest) = traffic[room];
        [
            SIZES[room].to_string(),
            time(costs[room]),
            format!("{rate:.1}"),
            format!("{largest} B"),
        ]
    });
    let header = [
        "Entities",
        "Server CPU a second",
        "An editor's packets a second",
        "Largest",
    ];
    table(header, &rows);
    let ratio = costs[1].div_duration_f64(costs[0]);
    let target = "an idle world of 1,000,000 takes the same CPU as one of 1,000";
    verdict(ratio <= MAX_RATIO, target, &format!("{ratio:.2}×"));
    let (rate, largest) = traffic[1];
    verdict(
        rate <= MAX_PACKETS_A_SECOND && largest <= MAX_PACKET_BYTES,
        "its editors exchange only keep-alives",
        &format!("{rate:.1} packets a second, of at most {largest} B"),
    );
    Ok(())
}

/// Each editor has a camera, a selection and an inspector.
fn open(entities: usize) -> Result<Room> {
    let live = Live::start(DISK, entities)?;
    let proxy = Proxy::start(&live.server.invite, Conditions::PERFECT);
    let editors = live.world.entities[..EDITORS].iter().map(|&entity| {
        let mut editor = connect(&proxy.invite, Tool::Editor);
        editor.show_selection(&[entity]);
        editor.subscribe(vec![entity]);
        editor.show_viewpoint(Viewpoint {
            position: [0.0, 2.0, 0.0],
            rotation: [0.0, 0.0, 0.0, 1.0],
            ortho_height: None,
        });
        editor
    });
    Ok(Room {
        editors: editors.collect(),
        proxy,
        live,
    })
}
