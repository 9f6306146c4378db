//! Taking one probe's picture, a face each frame, in two rounds.
//!
//! The first round is small, and sees the surroundings by direct light alone. Its cube then
//! lights them in the second, in place of the sky. So a closed room does not capture skylight
//! that cannot get in, and no other probe lights a capture, so their order makes no difference.

use glam::DVec3;

use super::cubes::{Cube, CubeArray};
use super::faces::Faces;
use crate::Gpu;
use crate::camera::Eye;
use crate::instance_flags::AUTHORED;
use crate::passes::{ColorPass, Passes, ProbeBindings, ProbeLight, Shadows};
use crate::scene::Scene;

/// The cube of the first round.
const BOUNCE: Cube = Cube { layer: 0, side: 32 };

/// How many shadow maps one step draws ahead of the first face.
const MAPS_PER_STEP: usize = 12;

/// What a capture was taken of.
#[derive(Clone, Copy)]
pub(super) struct CaptureSource {
    pub position: DVec3,
    pub scene: u64,
    /// What radiance was multiplied by, so that daylight in lux fits a 16-bit float.
    pub gain: f32,
}

/// A capture in progress. Its faces are its own, so the probe shows its old cube until the end.
pub(super) struct Capture {
    pub source: CaptureSource,
    pub faces: Faces,
    radius: f64,
    side: u32,
    /// Empty during the first round.
    bounce: CubeArray,
    shadows: Shadows,
    /// How many more shadow maps may be drawn in steps of their own, once that is known. It runs
    /// out even if the scene never stops changing.
    maps_ahead: Option<usize>,
}

impl Capture {
    pub fn begin(gpu: &Gpu, scene: &Scene, position: DVec3, radius: f64, side: u32) -> Self {
        Self {
            source: CaptureSource {
                position,
                scene: scene.digest(),
                gain: scene.lights(AUTHORED).brightest_at(position).recip(),
            },
            faces: Faces::new(gpu, BOUNCE.side),
            radius,
            side,
            bounce: CubeArray::default(),
            shadows: Shadows::for_probe(),
            maps_ahead: None,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.bounce.view.is_some() && self.faces.next().is_none()
    }

    /// Draws some shadow maps or the next face, or ends the first round.
    pub fn advance(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        passes: &mut Passes,
        scene: &Scene,
    ) {
        let Some(rays) = self.faces.next() else {
            (self.faces).prefilter(gpu, encoder, &mut self.bounce, BOUNCE, &[]);
            self.faces = Faces::new(gpu, self.side);
            return;
        };
        let CaptureSource { position, gain, .. } = self.source;
        let eye = Eye {
            required_flags: AUTHORED,
            ..Eye::perspective(position, rays)
        };
        // It has all of the probe's sphere. What is seen far outside that is left to the sky.
        let bounce = ProbeLight {
            position,
            radius: self.radius * 2.0,
            gain: self.bounce.view.as_ref().map_or(0.0, |_| gain.recip()),
            cube: Some(self.bounce.address(BOUNCE)),
        };
        let most = match self.maps_ahead {
            Some(0) => usize::MAX,
            _ => MAPS_PER_STEP,
        };
        let stale = passes.draw_shadows(encoder, scene, &mut self.shadows, &eye, most);
        if stale > most {
            self.maps_ahead = Some(self.maps_ahead.unwrap_or(stale).saturating_sub(most));
            return;
        }
        self.maps_ahead = Some(0);
        let picture = ColorPass {
            eye,
            gain,
            target: &self.faces.target,
            resolve: Some(&self.faces.resolved),
            shadows: &self.shadows,
            probes: ProbeBindings {
                probes: &[bounce],
                cubes: self.bounce.view.as_ref(),
                steepness: 2.0,
            },
            occlusion: None,
            pyramid: None,
        };
        passes.draw_color(encoder, scene, &picture);
        self.faces.keep(gpu, encoder);
        gpu.timestamp(encoder, "probe filter");
    }
}
