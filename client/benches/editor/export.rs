//! `jarvig export` from a real server, against glTF-Transform reading and writing the same file.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use jarvig_tests::report::{heading, median, table, time, verdict};
use jarvig_tests::standard::StandardWorld;
use jarvig_tests::{Server, binary, run as run_program};

const RUNS: usize = 5;
const TARGET: f64 = 2.0;

pub fn run() -> Result<()> {
    heading("Exporting a GLB");
    let (village, large) = (
        Server::with_template("village"),
        Server::with_template("empty"),
    );
    StandardWorld::new(100_000).fill(&mut large.link())?;
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for (name, server) in [("The village", village), ("100,000 entities", large)] {
        let file = server.scratch().join("level.glb");
        let export = |flags: &[&str]| {
            let start = Instant::now();
            run_program(server.jarvig().arg("export").arg(&file).args(flags), b"").success();
            start.elapsed()
        };
        let runs = |flags: &[&str]| median(&[(); RUNS].map(|()| export(flags)));
        let (first, ucx, ours) = (export(&[]), runs(&["--collision", "ucx"]), runs(&[]));
        let theirs = gltf_transform(&file)?;
        let ratio = theirs.div_duration_f64(ours);
        let megabytes = format!("{} MB", file.metadata()?.len() / 1_000_000);
        let [first, ours, ucx, theirs] = [first, ours, ucx, theirs].map(time);
        rows.push([
            name.into(),
            megabytes,
            ours,
            theirs,
            format!("{ratio:.2}×"),
            first,
            ucx,
        ]);
        ratios.push((name, ratio));
    }
    let header = [
        "World",
        "File",
        "`jarvig export`",
        "glTF-Transform",
        "Ratio",
        "With nothing cached",
        "With `UCX_` meshes",
    ];
    table(header, &rows);
    for (name, ratio) in ratios {
        let target = format!("{name}: exporting is {TARGET}× as fast as glTF-Transform");
        verdict(ratio >= TARGET, &target, &format!("{ratio:.2}×"));
    }
    Ok(())
}

/// Its median time, without that of starting Node.js and loading the library.
fn gltf_transform(file: &Path) -> Result<Duration> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/editor/gltf_transform.cjs");
    let mut node = Command::new("node");
    let modules = binary("jarvig").with_file_name("../gltf-transform/node_modules");
    node.env("NODE_PATH", modules)
        .arg(script)
        .arg(file)
        .arg(RUNS.to_string());
    let seconds = run_program(&mut node, b"").success().stdout;
    let runs = seconds
        .lines()
        .map(|line| Ok(Duration::from_secs_f64(line.parse()?)));
    Ok(median(&runs.collect::<Result<Vec<_>>>()?))
}
