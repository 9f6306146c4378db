//! The standard world with a sun and four probes, and the camera's flight over it.

use std::f64::consts::TAU;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use glam::{DQuat, DVec3};
use jarvig_protocol::blob::{MeshData, Primitive};
use jarvig_protocol::components::{Described, DirectionalLight, SphereReflectionProbe, Transform};
use jarvig_protocol::snapshot::{RenderInstance, RenderSceneSnapshot, SnapshotDiff};
use jarvig_protocol::wire::{ServerDecoder, ServerMessage};
use jarvig_protocol::{BlobHash, Command};
use jarvig_render::{BlobSource, BlobState, Camera};
use jarvig_tests::standard::StandardWorld;
use jarvig_world::{EngineSession, Template};

/// The frames of one round of the flight.
pub const FLIGHT: usize = 240;
/// The side of the square on which 100,000 entities stand, in metres.
const SEEN: f64 = 1280.0;
/// Of the circle that the camera flies, in metres. At 60 frames a second it makes 31 m/s.
const RADIUS: f64 = 20.0;
const HEIGHT: f64 = 10.0;

pub struct Scene {
    pub world: StandardWorld,
    pub snapshot: RenderSceneSnapshot,
    hashes: Vec<BlobHash>,
}

impl Scene {
    /// As a client has it after joining.
    pub fn new(entities: usize) -> Result<Self> {
        let (world, mut session) = (StandardWorld::new(entities), EngineSession::new([0; 32]));
        session.create(Template::Empty)?;
        for commands in world.requests().chain([lighting(start(&world))]) {
            session.execute_authoring(commands, &world.blobs)?;
            session.publish(drop);
        }
        let mut decoder = ServerDecoder::default();
        (session.view()).write_update(None, |page| decoder.push(&page));
        let Some(ServerMessage::Update(baseline)) = decoder.next_message()? else {
            bail!("the world wrote no baseline");
        };
        let mut snapshot = RenderSceneSnapshot::new(1);
        snapshot.apply(baseline.snapshot)?;
        Ok(Self {
            hashes: world.blobs.iter().map(|it| BlobHash::of(it)).collect(),
            world,
            snapshot,
        })
    }

    /// The camera circles, sways a little, and looks 15° down towards the world's far corner. So
    /// it sees about 100,000 entities of any world that has so many.
    pub fn camera(&self, frame: usize) -> Camera {
        let (sin, cos) = (frame as f64 / FLIGHT as f64 * TAU).sin_cos();
        let turn = DQuat::from_rotation_y((225.0 + 3.0 * sin).to_radians());
        Camera {
            position: start(&self.world) + DVec3::new(cos, 0.0, sin) * RADIUS,
            orientation: turn * DQuat::from_rotation_x(-15f64.to_radians()),
            ..Camera::default()
        }
    }

    /// Has one probe captured again.
    pub fn recapture(&mut self, probe: usize) -> Result<()> {
        let found = self.snapshot.probes().nth(probe);
        let mut record = found.context("a probe is missing")?.0.clone();
        record.recaptures += 1;
        let mut diff = SnapshotDiff::default();
        diff.probes.push(record);
        Ok(self.snapshot.apply(diff)?)
    }

    pub fn meshes(&self) -> Result<Vec<Primitive>> {
        let decode = |blob: &Vec<u8>| Ok(MeshData::decode(blob)?.primitives.swap_remove(0));
        self.world.blobs.iter().map(decode).collect()
    }

    /// Each instance, with the place of its mesh among [`Self::meshes`].
    pub fn instances(&self) -> impl Iterator<Item = (usize, RenderInstance<'_>)> {
        self.snapshot.instances().filter_map(|instance| {
            let mesh = self.snapshot.mesh(instance.record.mesh)?;
            Some((self.index_of(mesh.blob)?, instance))
        })
    }

    fn index_of(&self, blob: BlobHash) -> Option<usize> {
        self.hashes.iter().position(|it| *it == blob)
    }
}

impl BlobSource for Scene {
    fn poll(&self, hash: BlobHash) -> BlobState {
        match self.index_of(hash) {
            Some(index) => BlobState::Ready(Arc::from(&self.world.blobs[index][..])),
            None => BlobState::Failed("it is not of the standard world".into()),
        }
    }
}

/// The middle of the camera's circle.
fn start(world: &StandardWorld) -> DVec3 {
    let along = world.side() / 2.0 - SEEN.min(world.side()) + RADIUS;
    DVec3::new(along, HEIGHT, along)
}

/// A sun 25° high, and four probes that overlap in front of the camera.
fn lighting(start: DVec3) -> Vec<Command> {
    let create = |pose: Transform, payload| Command::CreateEntity {
        uuid: None,
        name: "Lighting".into(),
        parent: None,
        components: vec![pose.to_data(), payload],
    };
    let aim = DQuat::from_rotation_y(2.4) * DQuat::from_rotation_x(-25f64.to_radians());
    let pose = Transform {
        rotation: aim.to_array(),
        ..Transform::default()
    };
    let probes = [[10.0, 10.0], [10.0, 60.0], [60.0, 10.0], [60.0, 60.0]].map(|[x, z]| {
        let probe = SphereReflectionProbe {
            radius: 50.0,
            ..SphereReflectionProbe::default()
        };
        create(
            Transform::at([start.x + x, 6.0, start.z + z]),
            probe.to_data(),
        )
    });
    let sun = create(pose, DirectionalLight::default().to_data());
    [sun].into_iter().chain(probes).collect()
}
