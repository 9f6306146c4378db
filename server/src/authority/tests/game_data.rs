//! Random edits of types, references, prefabs and layers by several users. The fixture audits the
//! world after each, which compares every instance with its prefab and overrides.

use std::collections::BTreeMap;

use fastrand::Rng;
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::wire::{Query, QueryResult, ServerMessage};
use jarvig_protocol::{Asset, Command, Content, EntityUuid, RowTable};
use serde_json::{Value, json};

use super::fixture::{Fixture, ONE, ONES_SCRIPT, ROOT, Socket, TWO, Who};

const USERS: [Who; 3] = [ONE, TWO, ONES_SCRIPT];
const STEPS: usize = 60;

/// The runs would show little of a command that hardly ever changed the world.
const MUST_LAND: [&str; 17] = [
    "ApplyOverrides",
    "CreatePrefab",
    "DefineLayer",
    "DefineType",
    "DestroyEntity",
    "DuplicateEntity",
    "DuplicateTree",
    "EditPrefab",
    "PlacePrefab",
    "RemoveLayer",
    "RemoveType",
    "RevertOverrides",
    "SetLayer",
    "SwapPrefab",
    "UnpackPrefab",
    "nested prefab",
    "reference",
];

/// How often each thing has been part of a step.
#[derive(Default)]
struct Landed(BTreeMap<String, usize>);

impl Landed {
    fn count(&mut self, what: &str) {
        *self.0.entry(what.into()).or_default() += 1;
    }

    fn check(&self) {
        let is_rare = |what: &&str| self.0.get(*what).is_none_or(|count| *count < 10);
        let rare = Vec::from_iter(MUST_LAND.into_iter().filter(is_rare));
        assert_eq!(rare, [""; 0], "{:?}", self.0);
    }
}

/// `JARVIG_SEEDS` asks for more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("JARVIG_SEEDS").map_or(40, |count| count.parse().unwrap())
}

struct Run<'a> {
    world: Fixture,
    landed: &'a mut Landed,
    random: Rng,
    watcher: Socket,
    replica: (RowTable, RenderSceneSnapshot),
    /// Printed if the test fails.
    log: Vec<String>,
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.log.join("\n"));
        }
    }
}

impl<'a> Run<'a> {
    fn new(seed: u64, landed: &'a mut Landed) -> Self {
        let mut world = Fixture::new();
        Self {
            watcher: world.connect(1 << 40, 1 << 40, ROOT.0),
            world,
            landed,
            random: Rng::with_seed(seed),
            replica: (RowTable::default(), RenderSceneSnapshot::new(0)),
            log: vec![format!("seed {seed}")],
        }
    }

    fn content(&mut self) -> Content {
        match self.world.read(ROOT, Query::World) {
            Ok(QueryResult::Content(content)) => *content,
            other => panic!("{other:?}"),
        }
    }

    fn definition(&mut self) -> Value {
        let random = &mut self.random;
        let hp = [
            json!({"type": "int", "default": random.u8(..3), "max": random.u8(2..9)}),
            json!({"type": "float"}),
        ];
        let mut hp = random.choice(hp).unwrap();
        hp["name"] = "hp".into();
        let to = [
            json!({"name": "to", "type": "entity"}),
            json!({"name": "to", "type": "list", "of": "entity"}),
        ];
        let options = [
            json!(["wood", "iron"]),
            json!(["wood"]),
            json!(["wood", {"name": "steel", "renamed_from": "iron"}]),
        ];
        let mut fields = vec![
            json!({"name": "kind", "type": "enum", "options": random.choice(options)}),
            hp,
            random.choice(to).unwrap(),
            json!({"name": "spawns", "type": "asset"}),
        ];
        fields.retain(|_| random.u8(..8) > 0);
        json!({"op": "DefineType", "name": "Door", "fields": fields})
    }

    fn command(&mut self, content: &Content) -> Value {
        let (definition, random) = (self.definition(), &mut self.random);
        let mut pick = |suits: fn(&jarvig_protocol::EntityDetails) -> bool| {
            let suitable = Vec::from_iter(
                content
                    .entities
                    .iter()
                    .skip(1)
                    .filter(|entity| suits(entity)),
            );
            random.choice(suitable).map(|entity| {
                (
                    entity.uuid.to_string(),
                    entity.parent.map(|parent| parent.to_string()),
                )
            })
        };
        let [(a, _), (b, above_b)] =
            [pick(|_| true), pick(|_| true)].map(Option::unwrap_or_default);
        let (root, _) = pick(|entity| entity.instance().is_some()).unwrap_or_default();
        let (door, _) = pick(|entity| {
            entity
                .components
                .iter()
                .any(|data| data.type_id.is_custom())
        })
        .unwrap_or_default();
        let prefabs = Vec::from_iter(
            content
                .assets
                .iter()
                .filter(|asset| asset.as_prefab().is_some()),
        );
        let prefab = random.choice(prefabs).map(|asset| asset.uuid.to_string());
        let parent = (random.u8(..4) > 0 && !b.is_empty()).then_some(&b);
        let (uuid, n) = (
            EntityUuid::from_random_bits(random.u128(..)).to_string(),
            random.u8(..4),
        );
        let set = |target: &str, component, field, value: Value| json!({"op": "SetProperty", "target": target, "component": component, "field": field, "value": value});
        let component = random.choice(["Door", "Door", "PointLight", "Transform"]);
        let is_small = content.entities.len() < 60;
        match random.u8(..46) {
            0..4 => {
                json!({"op": "CreateEntity", "uuid": uuid, "name": "e", "parent": parent, "components": {"PointLight": {}}})
            }
            4 => json!({"op": "CreateEntity", "uuid": uuid, "name": "f", "parent": parent}),
            5..8 => json!({"op": "CreatePrefab", "uuid": uuid, "from": a}),
            8..11 if is_small => {
                json!({"op": "PlacePrefab", "uuid": uuid, "prefab": prefab, "parent": parent})
            }
            11 if is_small => json!({"op": "DuplicateEntity", "target": a}),
            12 if is_small => json!({"op": "DuplicateTree", "targets": [a, b]}),
            8..14 => json!({"op": "DestroyEntity", "target": a}),
            14 => json!({"op": "DestroyTree", "targets": [a]}),
            15 | 16 => json!({"op": "Reparent", "target": a, "parent": parent}),
            17 => json!({"op": "Reparent", "target": a, "parent": above_b, "before": b}),
            18 => json!({"op": "Rename", "target": a, "name": n.to_string()}),
            19 | 20 => set(&a, "PointLight", "intensity", n.into()),
            21 => set(&a, "Transform", "position", json!([n, 0, 1])),
            22 => set(&door, "Door", "hp", (2 * n).into()),
            23 => set(&door, "Door", "to", json!(b)),
            24 => set(&door, "Door", "to", json!([a, b])),
            25 => set(&door, "Door", "spawns", json!(prefab)),
            26 => {
                json!({"op": "ResetProperty", "target": door, "component": "Door", "field": "hp"})
            }
            27 | 28 => json!({"op": "AddComponent", "target": a, "component": component}),
            29 => json!({"op": "RemoveComponent", "target": a, "component": component}),
            30 => json!({"op": "ApplyOverrides", "target": root}),
            31 => json!({"op": "ApplyOverrides", "target": a}),
            32 => json!({"op": "RevertOverrides", "target": if n == 0 { root } else { a }}),
            33 => json!({"op": "UnpackPrefab", "target": root}),
            34 => json!({"op": "SwapPrefab", "target": root, "prefab": prefab}),
            35 if n == 0 => json!({"op": "RemoveType", "name": "Door"}),
            35 => json!({"op": "DestroyAssets", "assets": [prefab]}),
            36 | 37 => set(
                &door,
                "Door",
                "kind",
                ["wood", "iron", "iron", "steel"][usize::from(n)].into(),
            ),
            38 | 39 => json!({"op": "DefineLayer", "name": "Props", "locked": n == 0}),
            40 if n < 2 => json!({"op": "RemoveLayer", "name": "Props"}),
            40..43 => json!({"op": "SetLayer", "target": a, "layer": (n > 0).then_some("Props")}),
            _ => definition,
        }
    }

    /// Says whether it changed the world.
    fn send(&mut self, who: Who, request: Value) -> bool {
        self.log.push(format!("{}: {request}", who.0));
        let before = self.world.hash();
        let answer = self.world.attempt(who, request);
        self.log
            .push(format!("    {answer:?} {}", self.world.tree()));
        if let Err(refusal) = &answer {
            assert_eq!(self.world.hash(), before);
            let faults = [
                "order key",
                "still has children",
                "own ancestor",
                "record is missing",
                "malformed",
                "already an entity",
                "there is no entity",
                " twice",
                "names an asset",
            ];
            assert!(
                !faults.iter().any(|fault| refusal.message.contains(fault)),
                "{refusal}"
            );
        }
        for message in self.watcher.messages() {
            if let ServerMessage::Update(update) = message {
                let (rows, scene) = &mut self.replica;
                match update.rows {
                    Some(all) => *rows = all,
                    None => rows.apply(&update.outline),
                }
                scene.apply(update.snapshot).unwrap();
                assert_eq!(
                    scene.digest().wrapping_add(rows.digest()).to_le_bytes(),
                    update.header.replica_hash
                );
            }
        }
        answer.is_ok_and(|outcome| outcome.changed)
    }

    /// Until it changes the world, since an editor's refused edits each take a press too.
    fn press(&mut self, who: Who, op: &str) {
        let mut presses = std::iter::repeat_with(|| self.send(who, json!({"op": op})));
        assert!(presses.by_ref().take(2 * STEPS).any(|changed| changed));
    }

    fn edit(&mut self, who: Who) -> bool {
        let content = self.content();
        let mut commands = Vec::from_iter(
            (0..self.random.choice([1, 1, 1, 2, 3]).unwrap()).map(|_| self.command(&content)),
        );
        // The undo of an edit between an unlocking and a locking would be refused.
        if commands
            .iter()
            .filter(|it| it["op"] == "DefineLayer")
            .count()
            > 1
        {
            commands.truncate(1);
        }
        let named = commands[0]["target"]
            .as_str()
            .or(commands[0]["parent"].as_str());
        let report = named.and_then(|uuid| {
            self.world
                .world()
                .instance_report(uuid.parse().ok()?)
                .unwrap()
        });
        if let Some(report) = report.filter(|_| self.random.bool()) {
            commands.insert(
                0,
                json!({"op": "EditPrefab", "target": report.root.to_string()}),
            );
        }
        let has_landed = self.send(who, commands.clone().into());
        for command in commands.iter().filter(|_| has_landed) {
            self.landed.count(command["op"].as_str().unwrap());
            if command["field"] == "to" {
                self.landed.count("reference");
            }
        }
        let mut prefabs = content.assets.iter().filter_map(Asset::as_prefab);
        if has_landed && prefabs.any(|prefab| prefab.nested().next().is_some()) {
            self.landed.count("nested prefab");
        }
        has_landed
    }
}

#[test]
fn undoing_everything_gives_each_earlier_hash_and_redoing_it_the_last() {
    let mut landed = Landed::default();
    for seed in seeds() {
        let (mut run, mut steps) = (Run::new(seed, &mut landed), Vec::new());
        for _ in 0..2 * STEPS {
            let (who, before) = (run.random.choice(USERS).unwrap(), run.world.hash());
            steps.extend(run.edit(who).then(|| (who, before, run.world.hash())));
        }
        for (who, before, _) in steps.iter().rev() {
            run.press(*who, "Undo");
            assert_eq!(run.world.hash(), *before);
        }
        for (who, _, after) in steps {
            run.press(who, "Redo");
            assert_eq!(run.world.hash(), after);
        }
    }
    landed.check();
}

#[test]
fn undos_and_restores_among_colleagues_keep_every_instance_whole() {
    let mut landed = Landed::default();
    for seed in seeds() {
        let (mut run, mut checkpoints) = (Run::new(seed, &mut landed), Vec::new());
        for step in 0..3 * STEPS {
            let (who, content) = (run.random.choice(USERS).unwrap(), run.content());
            match run.random.u8(..40) {
                0..8 => run.send(who, json!({"op": "Undo"})),
                8..10 => run.send(who, json!({"op": "Redo"})),
                10..13 => {
                    let revision = run.random.u64(2..3 + step as u64 / 2);
                    run.send(who, json!({"op": "Revert", "revision": revision}))
                }
                13 | 14 => {
                    checkpoints.push((step.to_string(), run.world.hash(), content));
                    run.send(who, json!({"op": "Checkpoint", "name": step.to_string()}))
                }
                kind @ 15..19 if let Some((name, hash, then)) = run.random.choice(&checkpoints) => {
                    let some = run
                        .random
                        .choice(&then.entities)
                        .map(|entity| entity.uuid.to_string());
                    // A locked layer would refuse these.
                    run.send(
                        who,
                        json!({"op": "DefineLayer", "name": "Props", "locked": false}),
                    );
                    match kind {
                        15 => drop(
                            run.world
                                .execute(who, &[Command::Load(Box::new(then.clone()))])
                                .unwrap(),
                        ),
                        16 => _ = run.send(who, json!({"op": "Restore", "checkpoint": name})),
                        _ => {
                            _ = run.send(
                                who,
                                json!({"op": "Restore", "checkpoint": name, "entities": [some]}),
                            )
                        }
                    }
                    run.log.push(format!("back to {name}, in way {kind}"));
                    assert!(kind > 16 || run.world.hash() == *hash);
                    true
                }
                _ => run.edit(who),
            };
        }
        let (hash, content) = (run.world.hash(), run.content());
        run.world.restart();
        assert_eq!(run.world.hash(), hash);
        run.world.read(ROOT, Query::Problems).unwrap();
        let mut other = Fixture::new();
        other
            .execute(ROOT, &[Command::Load(Box::new(content))])
            .unwrap();
        assert_eq!(other.hash(), hash);
    }
    landed.check();
}
