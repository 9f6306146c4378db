//! `jarvig import` of a kit into a real server, against the least that it must do.

use std::time::Instant;

use anyhow::{Result, ensure};
use jarvig_tests::report::{heading, median, table, time, verdict};
use jarvig_tests::{Server, run as run_program};

use crate::floor::Floor;
use crate::kit::Kit;

const RUNS: usize = 3;
const TARGET: f64 = 1.0;
const KITS: [Kit; 3] = [
    Kit {
        name: "textured models",
        meshes_per_file: 8,
        is_textured: true,
        is_fbx: false,
    },
    // Nothing to compute, and a step for each file: the hardest case for the ratio.
    Kit {
        name: "bare meshes",
        meshes_per_file: 1,
        is_textured: false,
        is_fbx: false,
    },
    Kit {
        name: "FBX models",
        meshes_per_file: 8,
        is_textured: true,
        is_fbx: true,
    },
];

pub fn run() -> Result<()> {
    heading("Importing a kit of 200 MB");
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for kit in KITS {
        let folder = tempfile::tempdir()?;
        let files = kit.write(folder.path())?;
        let (mut floors, mut imports) = (Vec::new(), Vec::new());
        for _ in 0..RUNS {
            let server = Server::with_template("empty");
            let store = tempfile::tempdir_in(server.scratch())?;
            floors.push(Floor::measure(folder.path(), store.path())?);
            // Each of the two then writes into memory that the other has just freed.
            store.close()?;
            let start = Instant::now();
            run_program(server.jarvig().arg("import").arg(folder.path()), b"").success();
            imports.push(start.elapsed());
            let instances = server.link().replica().snapshot().instance_count();
            ensure!(instances == files * kit.meshes_per_file, "a mesh is amiss");
        }
        floors.sort_by_key(Floor::total);
        let (floor, import) = (floors[RUNS / 2], median(&imports));
        ratios.push((kit.name, import.div_duration_f64(floor.total())));
        rows.push([
            format!("{files} {}", kit.name),
            time(floor.parse),
            time(floor.decode),
            time(floor.tangents),
            time(floor.hash),
            time(floor.write),
            time(floor.total()),
            time(import),
        ]);
    }
    let header = [
        "Kit",
        "Parse",
        "Decode",
        "Tangents",
        "Hash",
        "Write",
        "Their sum",
        "Import",
    ];
    table(header, &rows);
    for (kit, ratio) in ratios {
        let target = format!(
            "Importing 200 MB of {kit} takes at most {TARGET}× parsing, decoding, tangents, \
             hashing and a durable write"
        );
        verdict(ratio <= TARGET, &target, &format!("{ratio:.2}×"));
    }
    Ok(())
}
