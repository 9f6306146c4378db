//! A device, a renderer and a view, looking at a [`World`].

use std::thread;
use std::time::Duration;

use glam::DVec3;
use jarvig_protocol::EntityUuid;
use jarvig_render::{Camera, FrameStats, Gpu, Progress, Renderer, View};

use crate::picture::Picture;
use crate::world::World;

/// Odd, so that one pixel lies on the camera's axis.
pub const SIDE: u32 = 65;
pub const CENTER: [u32; 2] = [SIDE / 2; 2];

pub struct Harness {
    pub world: World,
    pub gpu: Gpu,
    pub renderer: Renderer,
    pub view: View,
    pub camera: Camera,
    pub warnings: Vec<String>,
}

impl Harness {
    /// An empty black world, seen from the origin along −Z.
    pub fn new() -> Self {
        let gpu = Gpu::headless().unwrap_or_else(|error| panic!("{error}"));
        Self {
            world: World::new(),
            renderer: Renderer::new(&gpu),
            view: View::new(&gpu, [SIDE; 2]).unwrap(),
            camera: Camera::default(),
            warnings: Vec::new(),
            gpu,
        }
    }

    pub fn resize(&mut self, size: [u32; 2]) {
        self.view = View::new(&self.gpu, size).unwrap();
    }

    pub fn look(&mut self, eye: [f64; 3], target: [f64; 3]) {
        self.camera = Camera::looking_at(eye.into(), target.into());
    }

    pub fn prepare(&mut self) -> Progress {
        let progress = (self.renderer).prepare(&self.world.snapshot, &self.world.blobs);
        self.warnings.extend_from_slice(&progress.warnings);
        progress
    }

    /// Prepares frames until `done`. The bound only turns a hang into a failure.
    pub fn prepare_until(&mut self, done: impl Fn(&Progress) -> bool) {
        for _ in 0..200_000 {
            if done(&self.prepare()) {
                return;
            }
            thread::sleep(Duration::from_millis(1));
        }
        panic!("the renderer is stuck at {:?}", self.prepare());
    }

    pub fn settle(&mut self) {
        self.prepare_until(Progress::is_settled);
    }

    /// Draws what was last prepared.
    pub fn draw(&mut self) -> Picture {
        self.renderer.draw(&mut self.view, &self.camera);
        let rgba = self.renderer.read_pixels(&self.view);
        self.assert_no_errors();
        Picture::new(self.view.size(), rgba.unwrap())
    }

    /// Draws the world once assets and probes have caught up.
    pub fn picture(&mut self) -> Picture {
        self.settle();
        self.draw()
    }

    /// The radiance at the middle of [`Self::picture`].
    pub fn center(&mut self) -> DVec3 {
        self.picture().center()
    }

    pub fn stats(&self) -> FrameStats {
        self.renderer.read_stats(&self.view).unwrap()
    }

    pub fn pick(&mut self, pixel: [u32; 2]) -> Option<EntityUuid> {
        let (snapshot, view) = (&self.world.snapshot, &mut self.view);
        let found = self.renderer.pick(snapshot, view, &self.camera, pixel);
        found.unwrap()
    }

    /// The direction in the world that a pixel's centre shows, for a vertical field of 60°.
    pub fn ray(&self, [x, y]: [u32; 2]) -> DVec3 {
        let [width, height] = self.view.size().map(f64::from);
        let right = f64::from(x) + 0.5 - width / 2.0;
        let up = height / 2.0 - f64::from(y) - 0.5;
        let depth = height / 2.0 / 30f64.to_radians().tan();
        self.camera.orientation * DVec3::new(right, up, -depth).normalize()
    }

    /// Where a pixel's ray meets the plane y = 0.
    pub fn ground(&self, pixel: [u32; 2]) -> DVec3 {
        let (eye, ray) = (self.camera.position, self.ray(pixel));
        eye - ray * (eye.y / ray.y)
    }

    fn assert_no_errors(&self) {
        let errors = self.gpu.take_errors();
        assert!(errors.is_empty(), "{}", errors.join("\n"));
    }
}

impl Drop for Harness {
    fn drop(&mut self) {
        if !thread::panicking() {
            self.assert_no_errors();
        }
    }
}
