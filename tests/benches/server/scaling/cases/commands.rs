//! Queries, joining and Play.

use anyhow::Error;
use jarvig_protocol::components::Spawn;
use jarvig_protocol::history::HistoryFilter;
use jarvig_protocol::limits;
use jarvig_protocol::play::{Control, PawnId, Stance};
use jarvig_protocol::wire::Query;
use jarvig_server::play::Simulation;

use super::*;

pub const CASES: &[Case] = &[
    case(
        "Play, pause and stop",
        Read((
            |it| {
                it.run(
                    (0..it.size)
                        .step_by(10)
                        .map(|entity| add(entity, Spawn {}))
                        .collect(),
                )
            },
            play,
        )),
    ),
    case(
        "Join, with the list of locks",
        Read((
            |it| it.run(vec![lock(0..it.size, true)]),
            |it| {
                it.server.reconnect();
                ask(it, [Query::Status])
            },
        )),
    ),
    case(
        "Read each entity",
        Read((
            |_| Ok(()),
            |it| ask(it, it.each(|entity| Query::Entities(vec![uuid(entity)]))),
        )),
    ),
    case(
        "Read trees",
        Read((|_| Ok(()), |it| ask(it, [Query::Trees(it.each(uuid))]))),
    ),
    case(
        "Read the world",
        Read((|_| Ok(()), |it| ask(it, [Query::World]))),
    ),
    shapeless(
        "Read the assets",
        Read((add_textured_materials, |it| ask(it, [Query::Assets]))),
    ),
    case(
        "History, page by page",
        Read((
            |it| it.server.run(it.each(lift), 1),
            |it| {
                let ends = (1..=it.server.session().counters().revision + 1).rev();
                let page = |before| {
                    Query::History(HistoryFilter {
                        before,
                        ..HistoryFilter::default()
                    })
                };
                ask(it, ends.step_by(limits::HISTORY_PAGE).map(page))
            },
        )),
    ),
    case(
        "History of one entity",
        Read((
            |it| it.server.run(it.each(lift), 1),
            |it| {
                let entity = Some(uuid(0));
                ask(
                    it,
                    [Query::History(HistoryFilter {
                        entity,
                        ..HistoryFilter::default()
                    })],
                )
            },
        )),
    ),
    case(
        "Diff",
        Read((
            |it| after_checkpoint(it, it.each(lift), 1),
            |it| ask(it, [Query::Diff("0".into())]),
        )),
    ),
    shapeless(
        "List the checkpoints",
        Read((
            |it| it.server.run(checkpoints(it), 1),
            |it| ask(it, [Query::Checkpoints]),
        )),
    ),
];

fn ask(level: &mut Level, queries: impl IntoIterator<Item = Query>) -> Result<()> {
    queries.into_iter().for_each(|it| level.server.ask(it));
    Ok(())
}

/// With the work of the thread that moves the pawns, for a second of the run.
fn play(level: &mut Level) -> Result<()> {
    level
        .server
        .ask(Query::Play(Control::Play(Stance::default())));
    let view = level.server.session().view();
    let mut simulation = Simulation::new(&view, &Vec::new()).map_err(Error::msg)?;
    simulation.join(PawnId(1), Stance::default());
    (0..60).for_each(|_| simulation.tick());
    let controls = [Control::Pause(true), Control::Pause(false), Control::Stop];
    ask(level, controls.map(Query::Play))
}
