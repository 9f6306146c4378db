//! The commands of `jarvig` other than `do`. The benchmark `imports` has `import`.

use jarvig_protocol::components::Spawn;

use super::link::{guests, invite};
use super::*;

pub const CASES: &[Case] = &[
    case(
        "Play, pause and stop",
        Run(|it| {
            let spawns = (0..it.size).step_by(10).map(|entity| add(entity, Spawn {}));
            it.run(spawns.collect())?;
            let ops =
                ["Play", "Pause", "Resume", "Stop"].map(|op| format!("{{\"op\":\"{op}\"}}\n"));
            std::fs::write(it.server.file("play.jsonl"), ops.concat())?;
            words("do play.jsonl")
        }),
    ),
    case("status", Run(|_| words("status"))),
    case("outline", Run(|_| words("outline"))),
    case(
        "show",
        Run(|it| words(&format!("show {}", uuid(it.size - 1)))),
    ),
    case("snapshot", Run(|_| words("snapshot"))),
    case("export of a model", Run(|_| words("export level.glb"))),
    case("export of level text", Run(|_| words("export level.json"))),
    case(
        "load",
        Run(|it| {
            it.server.jarvig(&["export", "level.json"]);
            it.run(vec![destroy_trees([ROOT])])?;
            words("load level.json")
        }),
    ),
    case("backup", Run(|_| words("backup copy"))),
    case("world copy", Run(|_| words("world copy main copy"))),
    case(
        "locks",
        Run(|it| {
            it.run(vec![lock(0..it.size, true)])?;
            words("locks")
        }),
    ),
    shapeless(
        "assets",
        Run(|it| add_textured_materials(it).and_then(|()| words("assets"))),
    ),
    case(
        "history",
        Run(|it| {
            it.server.run(it.each(lift), 1)?;
            words(&format!("history --limit {}", it.size))
        }),
    ),
    case(
        "history of one entity",
        Run(|it| {
            it.server.run(it.each(lift), 1)?;
            words(&format!("history --entity {}", uuid(0)))
        }),
    ),
    case(
        "diff",
        Run(|it| after_checkpoint(it, it.each(lift), 1).and_then(|()| words("diff 0"))),
    ),
    shapeless(
        "checkpoint",
        Run(|it| (it.server.run(checkpoints(it), 1)).and_then(|()| words("checkpoint"))),
    ),
    shapeless(
        "invite",
        Run(|it| among_guests(it, "invite Newcomer --role editor")),
    ),
    shapeless("invites", Run(|it| among_guests(it, "invites"))),
    shapeless("revoke", Run(|it| among_guests(it, "revoke Guest-0"))),
    shapeless("audit", Run(|it| among_guests(it, "audit"))),
];

fn words(line: &str) -> Result<Vec<String>> {
    Ok(line.split(' ').map(String::from).collect())
}

fn among_guests(level: &mut Level, line: &str) -> Result<Vec<String>> {
    let invites = guests(level).map(invite).collect();
    level.server.run(invites, 1).and_then(|()| words(line))
}
