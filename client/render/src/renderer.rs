//! The frame: prepare once, then draw each view.

use jarvig_protocol::EntityUuid;
use jarvig_protocol::snapshot::RenderSceneSnapshot;

use crate::passes::{
    ColorPass, Developer, GridPass, MOST_CASCADES, Mipmapper, Passes, Samples, stored_gain,
};
use crate::probes::Probes;
use crate::scene::{Scene, Totals};
use crate::view::Canvas;
use crate::{BlobSource, Camera, FrameStats, Gpu, ProbeStatus, RenderError, Staging, View};

/// What one [`Renderer::prepare`] did, and what is left for later ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The meshes and textures that instances use and that have neither arrived nor failed.
    pub assets_pending: usize,
    /// The instances of a large baseline that are still to be read. They are not drawn yet.
    pub instances_pending: usize,
    /// The probes that are still to be captured.
    pub probes_pending: usize,
    /// Whether a view that was drawn before would now look different.
    pub changed: bool,
    /// What could not be drawn as it was authored. Each is reported once, and is safe to print.
    pub warnings: Vec<String>,
    /// How much of the GPU's list of instances was rewritten.
    pub instance_bytes_uploaded: u64,
}

impl Progress {
    /// Whether the picture is final until the snapshot changes. Until then, keep preparing.
    pub fn is_settled(&self) -> bool {
        self.assets_pending == 0 && self.instances_pending == 0 && self.probes_pending == 0
    }
}

/// The work that a renderer spares itself: by default, all that it can. Tests and benchmarks turn
/// these off to see what they change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Savings {
    /// Leaves out the instances that are outside a pass's frustum or fall between its samples, and
    /// keeps shadow maps from one `prepare` to the next. It changes no pixel.
    pub culling: bool,
    /// With `culling`, leaves out the instances that others cover. It changes no pixel.
    pub occlusion: bool,
    /// Draws a mesh with fewer triangles where that moves its surface by under half a pixel.
    pub levels: bool,
}

impl Default for Savings {
    fn default() -> Self {
        Self {
            culling: true,
            occlusion: true,
            levels: true,
        }
    }
}

/// Draws snapshots. It outlives any one of them, and keeps assets and probe cubes across them.
pub struct Renderer {
    gpu: Gpu,
    scene: Scene,
    probes: Probes,
    passes: Passes,
    mipmapper: Mipmapper,
    /// For each of [`Samples::BOTH`].
    finishers: [(Developer, GridPass); 2],
    /// What has happened since the last `prepare` returned.
    progress: Progress,
}

impl Renderer {
    /// A renderer with an empty scene.
    pub fn new(gpu: &Gpu) -> Renderer {
        let passes = Passes::new(gpu);
        Renderer {
            gpu: gpu.clone(),
            scene: Scene::new(gpu, passes.material_layout()),
            probes: Probes::new(gpu),
            passes,
            mipmapper: Mipmapper::new(gpu),
            finishers: Samples::BOTH.map(|it| (Developer::new(gpu, it), GridPass::new(gpu, it))),
            progress: Progress::default(),
        }
    }

    /// Takes effect at the next draw.
    pub fn set_savings(&mut self, savings: Savings) {
        self.passes.savings = savings;
        self.scene.invalidate();
    }

    /// Sets what the next [`Self::prepare`] hides, copies, outlines and lights. The same staging a second
    /// time changes nothing, and costs a comparison.
    pub fn stage(&mut self, staging: &Staging) {
        self.scene.stage(staging);
    }

    /// Catches up with the snapshot, takes in the assets that have arrived, and does a slice of
    /// probe capture. Call it once a frame, before drawing; with nothing to do it costs next to
    /// nothing.
    pub fn prepare(&mut self, snapshot: &RenderSceneSnapshot, blobs: &dyn BlobSource) -> Progress {
        self.follow(snapshot);
        if !self.passes.savings.culling {
            self.scene.invalidate();
        }
        let mut progress = std::mem::take(&mut self.progress);
        (self.scene).load(snapshot, blobs, &self.mipmapper, &mut progress);
        let (passes, scene) = (&mut self.passes, &self.scene);
        (self.probes).capture(passes, &self.mipmapper, scene, &mut progress);
        progress.assets_pending = self.scene.assets.pending();
        progress.instances_pending = self.scene.instances_pending();
        progress.probes_pending = self.probes.pending();
        progress
    }

    fn follow(&mut self, snapshot: &RenderSceneSnapshot) {
        if self.scene.follow(snapshot, &mut self.progress) {
            self.probes.follow(snapshot, &mut self.progress);
        }
    }

    /// Draws the prepared scene into `view`. It submits the work and does not wait for it. If only
    /// overlays have changed since the view's last draw, the scene is not lit again.
    pub fn draw(&mut self, view: &mut View, camera: &Camera) {
        let (gpu, passes, scene) = (&self.gpu, &mut self.passes, &self.scene);
        let (size, output) = (view.size(), view.full.picture.clone());
        let eye = camera.eye(size);
        let subject = Some(([scene.revision, self.probes.revision], *camera));
        let mut overlays = view.overlays;
        let canvas = if view.draft && view.full.shows != subject {
            overlays.pixels_per_point /= 2.0;
            let half = size.map(|side| side.div_ceil(2));
            (view.rough).get_or_insert_with(|| Canvas::new(gpu, half, Samples::One))
        } else {
            &mut view.full
        };
        let (developer, grid) = &self.finishers[canvas.hdr.samples as usize];
        view.stats.shadow_maps_drawn = 0;
        // Each slice of a baseline puts all maps out of date, and its picture is not final.
        let most_maps = match scene.instances_pending() {
            0 => usize::MAX,
            _ => MOST_CASCADES,
        };
        gpu.run(|encoder| {
            if std::mem::replace(&mut canvas.shows, subject) != subject {
                let stale = passes.draw_shadows(encoder, scene, &mut view.shadows, &eye, most_maps);
                view.stats.shadow_maps_drawn = stale.min(most_maps) as u32;
                let picture = ColorPass {
                    eye,
                    gain: stored_gain(camera, scene.lights(eye.required_flags)),
                    target: &canvas.hdr,
                    resolve: None,
                    shadows: &view.shadows,
                    probes: self.probes.bindings(),
                    occlusion: canvas.occlusion.as_ref(),
                    pyramid: passes.pyramid(scene, &canvas.hdr, &mut canvas.pyramid),
                };
                view.stats.draw_calls = passes.draw_color(encoder, scene, &picture);
                let counts = &scene.batches.lists.counts.buffer;
                encoder.copy_buffer_to_buffer(counts, 0, &view.totals, 0, view.totals.size());
                developer.expose(encoder, &canvas.hdr, &canvas.develop, camera, picture.gain);
                gpu.lap(encoder, "bloom");
            }
            developer.print(encoder, &canvas.hdr, &canvas.develop, &canvas.picture);
            gpu.lap(encoder, "tone map");
            grid.draw(encoder, canvas, &overlays, &eye);
            passes.draw_outlines(encoder, scene, canvas, &overlays, &eye);
            if canvas.picture != output {
                self.mipmapper.stretch(encoder, &canvas.picture, &output);
            }
            gpu.lap(encoder, "overlays");
        });
        view.stats.probe_cubes = self.probes.cube_count() as u32;
    }

    /// The entity whose mesh shows at `pixel`, counted from the view's top left. It waits for one
    /// small read-back, and leaves the view's picture as it is.
    pub fn pick(
        &mut self,
        snapshot: &RenderSceneSnapshot,
        view: &mut View,
        camera: &Camera,
        pixel: [u32; 2],
    ) -> Result<Option<EntityUuid>, RenderError> {
        let size = view.size();
        if pixel[0] >= size[0] || pixel[1] >= size[1] {
            return Ok(None);
        }
        // Since the last `prepare`, a slot may have passed to another entity.
        self.follow(snapshot);
        let eye = camera.eye_through(size, pixel);
        let found = self.passes.pick(&self.scene, &eye)?;
        Ok(found.and_then(|id| Some(snapshot.instance(id)?.record.entity)))
    }

    /// The view's picture as sRGB RGBA8, top row first. It waits for the GPU.
    pub fn read_pixels(&self, view: &View) -> Result<Vec<u8>, RenderError> {
        self.gpu.read_texture(view.full.picture.texture())
    }

    /// The figures of the view's last draw. It waits for the GPU.
    pub fn read_stats(&self, view: &View) -> Result<FrameStats, RenderError> {
        let totals: Totals = bytemuck::pod_read_unaligned(&self.gpu.read_copy(&view.totals)?);
        let (meshes, textures) = self.scene.assets.resident();
        Ok(FrameStats {
            instances_drawn: totals.in_frustum,
            instances_shaded: totals.shaded,
            triangles_shaded: totals.triangles,
            meshes,
            textures,
            ..view.stats
        })
    }

    /// How the cube of an entity's probe stands. `None` if the prepared scene has no such probe.
    pub fn probe_status(&self, entity: EntityUuid) -> Option<ProbeStatus> {
        self.probes.status(entity, &self.scene)
    }
}
