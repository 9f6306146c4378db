//! Reflection probes: which have a cube, which are owed one, and in what order they light a point.

mod capture;
mod cubes;
mod faces;

use std::cmp::Reverse;

use foldhash::HashMap;
use glam::DVec3;
use jarvig_protocol::snapshot::{RenderProbe, RenderSceneSnapshot};
use jarvig_protocol::{EntityUuid, ProbeId};

use self::capture::{Capture, CaptureSource};
use self::cubes::{Cube, CubeArray};
use crate::passes::{Passes, ProbeBindings, ProbeLight};
use crate::position::Position;
use crate::scene::Scene;
use crate::{Gpu, Progress};

/// How a probe's cube stands in one renderer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProbeStatus {
    /// A capture is still to come: the first, or one that was asked for.
    Waiting,
    /// The cube shows the scene as it is.
    Current,
    /// Instances, lights, materials, the environment or the probe's position have changed since
    /// the capture.
    Stale,
}

struct Probe {
    record: RenderProbe,
    position: DVec3,
    picture: Option<(Cube, CaptureSource)>,
    /// Whether a capture is owed.
    due: bool,
    capture: Option<Box<Capture>>,
    /// Whether it has a cube, or there is room for one.
    admitted: bool,
}

/// What makes a probe in one snapshot the same as a probe in the one before.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Id(ProbeId),
    Entity(EntityUuid),
}

#[derive(Default)]
pub(crate) struct Probes {
    epoch: u64,
    /// Enabled probes first, the highest priority first among them.
    probes: Vec<Probe>,
    pub pending: usize,
    over_limit: bool,
    cubes: CubeArray,
    rows: Vec<ProbeLight>,
    /// Changes when the light that they give does.
    pub revision: u64,
}

impl Probes {
    pub fn cube_count(&self) -> usize {
        self.probes.iter().flat_map(|probe| probe.picture).count()
    }

    pub fn bindings(&self) -> ProbeBindings<'_> {
        ProbeBindings {
            probes: &self.rows,
            steepness: 1.0,
            cubes: self.cubes.view.as_ref(),
        }
    }

    pub fn status(&self, entity: EntityUuid, scene: &Scene) -> Option<ProbeStatus> {
        let probe = (self.probes.iter()).find(|probe| probe.record.entity == entity)?;
        Some(match probe.picture.filter(|_| !probe.due) {
            None => ProbeStatus::Waiting,
            Some((_, was)) if (was.scene, was.position) == (scene.digest(), probe.position) => {
                ProbeStatus::Current
            }
            Some(_) => ProbeStatus::Stale,
        })
    }

    /// Reads the snapshot's probes. Those that it lacks lose their cubes.
    pub fn sync(&mut self, gpu: &Gpu, snapshot: &RenderSceneSnapshot, progress: &mut Progress) {
        let same_epoch = std::mem::replace(&mut self.epoch, snapshot.epoch()) == snapshot.epoch();
        let identity = |record: &RenderProbe| match same_epoch {
            true => Identity::Id(record.id),
            false => Identity::Entity(record.entity),
        };
        let known = (self.probes.drain(..)).map(|probe| (identity(&probe.record), probe));
        let mut known: HashMap<_, _> = known.collect();
        for (record, world) in snapshot.probes() {
            let mut probe = Probe {
                record: record.clone(),
                position: world.translation,
                picture: None,
                due: true,
                capture: None,
                admitted: false,
            };
            if let Some(old) = known.remove(&identity(record)) {
                probe.picture = old.picture;
                // The server stores the counter, so it holds across epochs.
                if old.record.recaptures == record.recaptures {
                    (probe.due, probe.capture) = (old.due, old.capture);
                }
            }
            self.probes.push(probe);
        }
        if self.cube_count() == 0 {
            self.cubes.view = None;
        }
        self.rank(gpu, progress);
    }

    /// Does one frame's share of capturing, unless the scene is still waiting for assets or instances.
    pub fn capture(
        &mut self,
        gpu: &Gpu,
        passes: &mut Passes,
        scene: &Scene,
        progress: &mut Progress,
    ) {
        if self.pending == 0 {
            return;
        }
        let begun = self.probes.iter().position(|probe| probe.capture.is_some());
        let next = || (self.probes.iter()).position(|probe| probe.due && probe.admitted);
        let Some(index) = begun.or_else(next) else {
            return;
        };
        let probe = &mut self.probes[index];
        let begun = probe.capture.take();
        if scene.assets.pending + scene.instances_pending() > 0 {
            return;
        }
        let side = (probe.record.settings.resolution.clamp(32, 256) as u32).next_power_of_two();
        let radius = probe.record.settings.radius;
        let mut capture = begun
            .unwrap_or_else(|| Box::new(Capture::begin(gpu, scene, probe.position, radius, side)));
        if capture.is_complete() {
            self.finish(gpu, index, &capture);
            self.rank(gpu, progress);
            self.revision += 1;
            progress.changed = true;
        } else {
            gpu.run(|encoder| capture.advance(gpu, encoder, passes, scene));
            probe.capture = Some(capture);
        }
    }

    /// A probe gets its layer only here, where the whole of it is overwritten: so none ever
    /// shows the picture of the layer's last owner.
    fn finish(&mut self, gpu: &Gpu, index: usize, capture: &Capture) {
        self.probes[index].picture = None;
        let pictures = self.probes.iter().filter_map(|probe| probe.picture);
        let kept: Vec<_> = pictures.map(|(cube, _)| cube).collect();
        let is_taken = |layer: &u32| kept.iter().any(|cube| cube.layer == *layer);
        let cube = Cube {
            layer: (0..).take_while(is_taken).count() as u32,
            side: capture.faces.side(),
        };
        gpu.run(|encoder| (capture.faces).prefilter(gpu, encoder, &mut self.cubes, cube, &kept));
        self.probes[index].picture = Some((cube, capture.source));
        self.probes[index].due = false;
    }

    /// Orders the probes, decides which may have a cube, and tells the GPU.
    fn rank(&mut self, gpu: &Gpu, progress: &mut Progress) {
        self.probes.sort_by_key(|probe| {
            let (settings, entity) = (&probe.record.settings, probe.record.entity);
            // Among equals a captured probe leads, so that a duplicate does not dim its original
            // while it waits; then the smaller, which knows its surroundings better.
            let tie = (probe.picture.is_none(), settings.radius.to_bits(), entity);
            (Reverse((settings.enabled, settings.priority)), tie)
        });

        let limit = CubeArray::limit(gpu);
        let mut cubes = self.cube_count();
        for probe in &mut self.probes {
            let placed = Position::of(probe.position).is_some();
            cubes += usize::from(placed && probe.picture.is_none());
            probe.admitted = placed && (probe.picture.is_some() || cubes <= limit);
            probe.capture.take_if(|_| !probe.admitted);
        }
        if cubes > limit && !self.over_limit {
            progress.warnings.push(format!(
                "there is room for {limit} reflection probes; the rest light nothing"
            ));
        }
        self.over_limit = cubes > limit;
        let admitted = || self.probes.iter().filter(|probe| probe.admitted);
        self.pending = admitted().filter(|probe| probe.due).count();

        let rows: Vec<_> = admitted().filter_map(|probe| self.row(probe)).collect();
        if rows != self.rows {
            self.revision += 1;
            self.rows = rows;
            progress.changed = true;
        }
    }

    fn row(&self, probe: &Probe) -> Option<ProbeLight> {
        let settings =
            Some(&probe.record.settings).filter(|set| set.enabled && set.radius > 0.0)?;
        Some(ProbeLight {
            position: probe.position,
            radius: settings.radius,
            gain: (probe.picture).map_or(0.0, |(_, was)| settings.intensity as f32 / was.gain),
            cube: probe.picture.map(|(cube, _)| self.cubes.address(cube)),
        })
    }
}
