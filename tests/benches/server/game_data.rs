//! Custom components against built-in ones, and prefabs against plain entities.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use jarvig_protocol::components::{Described, MeshRenderer, PointLight, Transform};
use jarvig_protocol::json::request_from_json;
use jarvig_protocol::{AssetUuid, Command, EntityUuid};
use jarvig_tests::report::{heading, median, table, time, verdict};
use jarvig_tests::standard::position;
use serde_json::json;

use crate::in_process::InProcess;

const HOLDERS: usize = 100_000;
const INSTANCES: usize = 10_000;
/// Of an instance, in the world of a million.
const PARTS: usize = 100;

pub fn run() -> Result<()> {
    heading("Custom components and prefabs");
    let rows = [
        (
            "An edit of a custom component, against a light's",
            custom_edit()?,
            1.25,
        ),
        (
            "An edit of a prefab with 10,000 instances, against one request of 10,000 edits",
            prefab_edit()?,
            1.0,
        ),
        (
            "Joining 1,000,000 parts of prefabs, against plain entities",
            join()?,
            1.25,
        ),
    ];
    let ratio = |[ours, other]: [Duration; 2]| ours.div_duration_f64(other);
    let lines = rows.map(|(work, times, _)| {
        [
            work.into(),
            time(times[0]),
            time(times[1]),
            format!("{:.2}×", ratio(times)),
        ]
    });
    table(["Work", "Time", "The other", "Ratio"], &lines);
    for (work, times, most) in rows {
        verdict(
            ratio(times) <= most,
            &format!("{work}: at most {most}×"),
            &format!("{:.2}×", ratio(times)),
        );
    }
    Ok(())
}

/// The two sides take turns, and each gives its median.
fn compare(
    turns: usize,
    mut measure: impl FnMut(usize) -> Result<Duration>,
) -> Result<[Duration; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for side in (0..2 * turns).map(|turn| turn % 2) {
        times[side].push(measure(side)?);
    }
    Ok(times.map(|times| median(&times)))
}

/// The world's thread's time for each request.
fn serve<'a>(
    server: &mut InProcess,
    requests: impl Iterator<Item = &'a [Command]>,
) -> Result<Duration> {
    let requests: Vec<_> = requests
        .map(|commands| server.request(commands))
        .collect::<Result<_>>()?;
    let (count, start) = (requests.len() as u32, Instant::now());
    requests
        .into_iter()
        .for_each(|request| server.serve(request));
    let elapsed = start.elapsed();
    (0..count).try_for_each(|_| server.receive().map(drop))?;
    Ok(elapsed / count)
}

fn create(
    server: &mut InProcess,
    commands: impl Iterator<Item = Command>,
) -> Result<Vec<EntityUuid>> {
    let mut created = Vec::new();
    for request in Vec::from_iter(commands).chunks(1000) {
        created.extend(server.execute(request)?.1.created);
    }
    Ok(created)
}

fn entity(
    uuid: Option<EntityUuid>,
    parent: Option<EntityUuid>,
    components: Vec<jarvig_protocol::ComponentData>,
) -> Command {
    Command::CreateEntity {
        uuid,
        name: "Prop".into(),
        parent,
        components,
    }
}

fn custom_edit() -> Result<[Duration; 2]> {
    let (mut server, mut random) = (InProcess::start(1000)?, Rng::with_seed(1));
    let fields = json!([{"name": "intensity", "type": "float"}, {"name": "key", "type": "entity"}]);
    let define = json!({"op": "DefineType", "name": "Door", "fields": fields});
    server.execute(&request_from_json(server.types(), &define)?)?;
    let both = json!({"op": "CreateEntity", "components": {"Door": {}, "PointLight": {}}});
    let both = request_from_json(server.types(), &both)?.remove(0);
    let holders = create(&mut server, std::iter::repeat_n(both, HOLDERS))?;
    compare(400, |side| {
        let component = ["Door", "PointLight"][side];
        let set = |_| {
            server.types().set(
                holders[random.usize(..HOLDERS)],
                component,
                "intensity",
                random.f64(),
            )
        };
        let commands: Vec<_> = (0..50)
            .map(set)
            .collect::<Option<_>>()
            .context("the field")?;
        serve(&mut server, commands.chunks(1))
    })
}

/// A world of trees of a root and these children: instances of one prefab, or else plain. Each root
/// is followed by its children.
fn trees(
    children: &[Vec<jarvig_protocol::ComponentData>],
    are_instances: bool,
) -> Result<(InProcess, Vec<EntityUuid>)> {
    let (mut server, mut random, prefab) = (
        InProcess::start(1000)?,
        Rng::with_seed(1),
        AssetUuid::random(),
    );
    let mut commands = Vec::new();
    for number in 0..INSTANCES {
        let (root, pose) = (EntityUuid::random(), Transform::at(position(&mut random)));
        if are_instances && number > 0 {
            commands.push(Command::PlacePrefab {
                uuid: None,
                prefab,
                name: None,
                parent: None,
                pose: pose.to_fields().into(),
            });
            continue;
        }
        commands.push(entity(Some(root), None, vec![pose.to_data()]));
        commands.extend(
            children
                .iter()
                .map(|components| entity(None, Some(root), components.clone())),
        );
        if are_instances {
            commands.push(Command::CreatePrefab {
                uuid: Some(prefab),
                name: "Prop".into(),
                from: root,
            });
        }
    }
    let created = create(&mut server, commands.into_iter())?;
    ensure!(
        created.len() == INSTANCES * (children.len() + 1),
        "entities are missing"
    );
    Ok((server, created))
}

fn prefab_edit() -> Result<[Duration; 2]> {
    let children = [
        vec![PointLight::default().to_data()],
        vec![MeshRenderer::default().to_data()],
    ];
    let (mut worlds, mut random) = (
        [trees(&children, true)?, trees(&children, false)?],
        Rng::with_seed(1),
    );
    compare(21, |side| {
        let ((server, entities), value) = (&mut worlds[side], random.f64());
        let set = |tree: &[EntityUuid]| Command::SetProperty {
            target: tree[1],
            component: PointLight::TYPE,
            field: PointLight::INTENSITY,
            value: value.into(),
        };
        let commands = match side {
            0 => vec![
                Command::EditPrefab {
                    target: entities[0],
                },
                set(entities),
            ],
            _ => entities.chunks(children.len() + 1).map(set).collect(),
        };
        serve(server, [&commands[..]].into_iter())
    })
}

fn join() -> Result<[Duration; 2]> {
    let mut random = Rng::with_seed(2);
    let child = |_| {
        vec![
            Transform::at(position(&mut random)).to_data(),
            MeshRenderer::default().to_data(),
        ]
    };
    let children: Vec<_> = (1..PARTS).map(child).collect();
    let mut worlds = [trees(&children, true)?.0, trees(&children, false)?.0];
    compare(7, |side| {
        let start = Instant::now();
        let client = worlds[side].join()?;
        let elapsed = start.elapsed();
        ensure!(
            client.replica().entity_count() > INSTANCES * PARTS,
            "entities are missing"
        );
        Ok(elapsed)
    })
}
