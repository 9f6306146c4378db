//! Runs `jarvig-peers`, which measures other replication libraries on the standard world.

use std::process::Command as Program;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jarvig_protocol::Command;
use jarvig_tests::run;
use jarvig_tests::standard::{StandardWorld, is_parent, parent_of};
use serde_json::Value;

pub const LIBRARIES: [&str; 3] = ["yrs", "loro", "replicon"];

/// What one library's run found.
pub struct Report {
    /// Its name in [`LIBRARIES`].
    pub library: &'static str,
    /// Its name and version.
    pub name: String,
    figures: Value,
}

impl Report {
    pub fn bytes(&self, work: &str) -> Result<usize> {
        Ok(self.figure(&format!("{work}_bytes"))? as usize)
    }

    pub fn time(&self, work: &str) -> Result<Duration> {
        let seconds = self.figure(&format!("{work}_seconds"))?;
        Ok(Duration::try_from_secs_f64(seconds)?)
    }

    fn figure(&self, name: &str) -> Result<f64> {
        (self.figures[name].as_f64()).with_context(|| format!("{} gave no {name}", self.name))
    }
}

/// Runs each library in a process of its own. With no `program` there are no reports.
pub fn measure(
    program: Option<&str>,
    work: &str,
    libraries: &[&'static str],
    entities: usize,
) -> Result<Vec<Report>> {
    let Some(program) = program else {
        return Ok(Vec::new());
    };
    let world = encode(&StandardWorld::new(entities))?;
    let measure = |&library| {
        let finished = run(Program::new(program).args([work, library]), &world);
        ensure!(finished.code == Some(0), "{library}: {}", finished.stderr);
        let figures: Value = finished.stdout.parse()?;
        let name = figures["peer"].as_str().unwrap_or(library).into();
        Ok(Report {
            library,
            name,
            figures,
        })
    };
    libraries.iter().map(measure).collect()
}

/// For each entity: its uuid; its parent's index and its mesh's number, from 1 or else 0; its pose;
/// and its name.
fn encode(world: &StandardWorld) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for (index, uuid) in world.entities.iter().enumerate() {
        let Command::CreateEntity { name, .. } = world.create(index) else {
            bail!("entity {index} has no name");
        };
        bytes.extend(uuid.to_bytes());
        let parent = (!is_parent(index)).then(|| parent_of(index));
        for number in [parent, world.mesh(index)] {
            bytes.extend(number.map_or(0, |it| it as u32 + 1).to_le_bytes());
        }
        let pose = world.pose(index);
        let numbers = (pose.position.iter().chain(&pose.rotation)).chain(&pose.scale);
        bytes.extend(numbers.flat_map(|it| it.to_le_bytes()));
        bytes.push(name.len().try_into()?);
        bytes.extend(name.bytes());
    }
    Ok(bytes)
}
