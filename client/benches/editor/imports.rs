//! Import, export and load at two sizes, in each shape that could make them cost more than their
//! size.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use jarvig_tests::report::{heading, median, table, time, verdict};
use jarvig_tests::{Process, Server};
use serde_json::{Value, json};

/// A round runs both sizes. A shape with a ratio above `NEAR` gets more, and the median of all counts.
const ROUNDS: [usize; 2] = [3, 7];
const NEAR: f64 = 11.0;
const GROWTH: usize = 10;
const TARGET: f64 = 12.0;
const COMMANDS: [&str; 7] = [
    "Import",
    "Import again",
    "Import from another folder",
    "Import a new version",
    "Export a GLB",
    "Export level text",
    "Load",
];

#[derive(Clone, Copy)]
enum Shape {
    Files,
    Namesakes,
    Nodes,
    Assets,
    Depth,
}

/// Each with its name and its smaller size.
const SHAPES: [(Shape, &str, usize); 5] = [
    (Shape::Files, "files", 200),
    (Shape::Namesakes, "files named scene.gltf", 200),
    (Shape::Nodes, "siblings of one name", 10_000),
    (Shape::Assets, "meshes and materials of one name", 200),
    (Shape::Depth, "levels of depth", 100),
];

/// How long a command takes, and the most memory that its process holds.
type Cost = (Duration, u64);

pub fn run() -> Result<()> {
    heading("Import, export and load at ten times the size");
    let (mut rows, mut verdicts) = (Vec::new(), Vec::new());
    for (shape, name, size) in SHAPES {
        let [small, large] = median_costs(shape, size)?;
        let mut worst = [(0.0, ""); 2];
        for ((command, small), large) in COMMANDS.into_iter().zip(small).zip(large) {
            let ratios = [
                large.0.div_duration_f64(small.0),
                large.1 as f64 / small.1 as f64,
            ];
            for (worst, ratio) in worst
                .iter_mut()
                .zip(ratios)
                .filter(|(it, ratio)| *ratio > it.0)
            {
                *worst = (ratio, command);
            }
            let [slower, larger] = ratios.map(|it| format!("{it:.1}×"));
            let (shape, memory) = (
                format!("{size} {name}"),
                format!("{} MB", large.1 / 1_000_000),
            );
            rows.push([
                shape,
                command.into(),
                time(small.0),
                time(large.0),
                slower,
                memory,
                larger,
            ]);
        }
        verdicts.push((name, worst));
    }
    let header = [
        "Shape",
        "Command",
        "Time",
        "At 10×",
        "Ratio",
        "Memory at 10×",
        "Ratio",
    ];
    table(header, &rows);
    for (name, [(slower, slowest), (larger, largest)]) in verdicts {
        let target = format!(
            "Ten times the {name} cost import, export and load at most {TARGET}× the time and memory"
        );
        let figure =
            format!("{slower:.1}× the time ({slowest}), {larger:.1}× the memory ({largest})");
        verdict(slower.max(larger) <= TARGET, &target, &figure);
    }
    Ok(())
}

/// The median cost of each of `COMMANDS`, at both sizes. The sizes take turns, since the disk has
/// slow spells.
fn median_costs(shape: Shape, size: usize) -> Result<[[Cost; 7]; 2]> {
    let models = tempfile::tempdir()?;
    let versions = |size: usize| {
        let folders =
            ["first", "moved", "newer"].map(|it| models.path().join(format!("{size}/{it}")));
        for (folder, is_newer) in folders.iter().zip([false, false, true]) {
            write(shape, size, folder, is_newer)?;
        }
        anyhow::Ok(folders)
    };
    let (versions, mut runs) = (
        [versions(size)?, versions(GROWTH * size)?],
        [Vec::new(), Vec::new()],
    );
    let medians = |runs: &Vec<[Cost; 7]>| -> [Cost; 7] {
        std::array::from_fn(|command| {
            let (times, peaks): (Vec<_>, Vec<_>) = runs.iter().map(|it| it[command]).unzip();
            (median(&times), median(&peaks))
        })
    };
    for rounds in ROUNDS {
        while runs[0].len() < rounds {
            for (runs, folders) in runs.iter_mut().zip(&versions) {
                runs.push(costs(folders)?);
            }
        }
        let [small, large] = runs.each_ref().map(medians);
        if (small.iter().zip(large)).all(|(small, large)| large.0 <= small.0.mul_f64(NEAR)) {
            break;
        }
    }
    Ok(runs.each_ref().map(medians))
}

fn costs([first, moved, newer]: &[PathBuf; 3]) -> Result<[Cost; 7]> {
    let [server, other] = ["empty"; 2].map(Server::with_template);
    let [glb, level] = ["level.glb", "level.json"].map(|it| server.scratch().join(it));
    let status = |server: &Server, key: &str| server.json(&["status"])[key].take();
    let import = measure(&server, "import", first)?;
    let (hash, entities) = (status(&server, "hash"), status(&server, "entity_count"));
    let (again, elsewhere) = (
        measure(&server, "import", first)?,
        measure(&server, "import", moved)?,
    );
    ensure!(
        status(&server, "hash") == hash,
        "the same files changed the world"
    );
    let costs = [
        import,
        again,
        elsewhere,
        measure(&server, "import", newer)?,
        measure(&server, "export", &glb)?,
        measure(&server, "export", &level)?,
        measure(&other, "load", &level)?,
    ];
    let is_updated = status(&other, "hash") != hash && status(&other, "entity_count") == entities;
    ensure!(
        is_updated,
        "the new version did not take the old one's place"
    );
    Ok(costs)
}

fn measure(server: &Server, command: &str, path: &Path) -> Result<Cost> {
    let (mut jarvig, start) = (server.jarvig(), Instant::now());
    jarvig.arg(command).arg(path);
    let process = Process::spawn(jarvig.stdout(Stdio::null()).stderr(Stdio::null()));
    let (exit, peak) = process.wait_for_peak();
    ensure!(exit.success(), "jarvig {command} failed");
    Ok((start.elapsed(), peak))
}

fn write(shape: Shape, size: usize, folder: &Path, is_newer: bool) -> Result<()> {
    let (files, meshes, nodes) = match shape {
        Shape::Files | Shape::Namesakes => (size, 1, 1),
        Shape::Nodes | Shape::Depth => (1, 1, size),
        Shape::Assets => (1, size, size),
    };
    for file in 0..files {
        let folder = folder.join(file.to_string());
        fs::create_dir_all(&folder)?;
        let (width, numbers) = (
            if is_newer { 2.0 } else { 1.0 },
            file * meshes..(file + 1) * meshes,
        );
        let triangle = |it: usize| [0.0, 0.0, 0.0, width, 0.0, 0.0, 0.0, 1.0 + it as f32, 0.0];
        let bytes: Vec<_> = numbers
            .flat_map(triangle)
            .flat_map(f32::to_le_bytes)
            .collect();
        fs::write(folder.join("scene.bin"), &bytes)?;

        // The new version's primitives change places, which has overrides looked for.
        let order = if is_newer { [1, 0] } else { [0, 1] };
        let mesh = |mesh: usize| {
            let part =
                |it: usize| json!({"attributes": {"POSITION": mesh}, "material": 2 * mesh + it});
            json!({"name": "Chair", "primitives": order.map(part)})
        };
        let node = |node: usize| {
            let child = (matches!(shape, Shape::Depth) && node + 1 < nodes).then_some(node + 1);
            json!({"name": "Chair", "mesh": node % meshes, "translation": [node, 0, 0], "children": child.as_slice()})
        };
        let accessor = |it: usize| json!({"bufferView": 0, "byteOffset": 36 * it, "componentType": 5126, "count": 3, "type": "VEC3"});
        let model = json!({
            "asset": {"version": "2.0"},
            "nodes": (0..nodes).map(node).collect::<Value>(),
            "meshes": (0..meshes).map(mesh).collect::<Value>(),
            "materials": vec![json!({"name": "Oak"}); 2 * meshes],
            "accessors": (0..meshes).map(accessor).collect::<Value>(),
            "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
            "buffers": [{"uri": "scene.bin", "byteLength": bytes.len()}],
        });
        let name = match shape {
            Shape::Files => format!("chair-{file}.gltf"),
            _ => "scene.gltf".into(),
        };
        fs::write(folder.join(name), model.to_string())?;
    }
    Ok(())
}
