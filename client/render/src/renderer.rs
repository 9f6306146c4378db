//! The frame: prepare once, then draw each view.

use jarvig_protocol::EntityUuid;
use jarvig_protocol::snapshot::RenderSceneSnapshot;

use crate::instance_flags::AUTHORED;
use crate::passes::{
    ColorPass, MAX_CASCADES, Optimizations, Passes, Samples, ViewTargets, draw_grid, stored_gain,
};
use crate::probes::Probes;
use crate::scene::{CullTotals, Progress, Scene};
use crate::{BlobSource, Camera, FrameStats, Gpu, ProbeStatus, RenderError, SceneOverrides, View};

/// Draws snapshots. It outlives any one of them, and keeps assets and probe cubes across them.
pub struct Renderer {
    gpu: Gpu,
    scene: Scene,
    probes: Probes,
    passes: Passes,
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
            probes: Probes::default(),
            passes,
            progress: Progress::default(),
        }
    }

    /// Takes effect at the next draw.
    pub fn set_optimizations(&mut self, optimizations: Optimizations) {
        self.passes.optimizations = optimizations;
        self.scene.invalidate();
    }

    /// Sets what the next [`Self::prepare`] hides, copies, outlines and lights. The same overrides a second
    /// time change nothing, and cost a comparison.
    pub fn set_overrides(&mut self, overrides: &SceneOverrides) {
        self.scene.set_overrides(overrides);
    }

    /// Catches up with the snapshot, takes in the assets that have arrived, and does a slice of
    /// probe capture. Call it once a frame, before drawing; with nothing to do it costs next to
    /// nothing.
    pub fn prepare(&mut self, snapshot: &RenderSceneSnapshot, blobs: &dyn BlobSource) -> Progress {
        self.sync(snapshot);
        if !self.passes.optimizations.culling {
            self.scene.invalidate();
        }
        let mut progress = std::mem::take(&mut self.progress);
        self.scene.load(snapshot, blobs, &mut progress);
        (self.probes).capture(&self.gpu, &mut self.passes, &self.scene, &mut progress);
        progress.assets_pending = self.scene.assets.pending;
        progress.instances_pending = self.scene.instances_pending();
        progress.probes_pending = self.probes.pending;
        progress
    }

    fn sync(&mut self, snapshot: &RenderSceneSnapshot) {
        if self.scene.sync(snapshot, &mut self.progress) {
            self.probes.sync(&self.gpu, snapshot, &mut self.progress);
        }
    }

    /// Draws the prepared scene into `view`. It submits the work and does not wait for it. If only
    /// overlays have changed since the view's last draw, the scene is not lit again.
    pub fn draw(&mut self, view: &mut View, camera: &Camera) {
        let (gpu, passes, scene) = (&self.gpu, &mut self.passes, &self.scene);
        let (size, output) = (view.size(), view.full.picture.clone());
        let mut eye = camera.eye(size);
        eye.required_flags |= AUTHORED * u32::from(view.is_world_only);
        let mut camera = *camera;
        if scene.style(eye.required_flags).0 != crate::Shading::Lit {
            (camera.exposure, camera.auto_exposure) = (0.0, false);
        }
        let camera = &camera;
        let content = Some(([scene.revision, self.probes.revision], *camera));
        let mut overlays = view.overlays;
        let targets = if view.draft && view.full.shows != content {
            overlays.pixels_per_point /= 2.0;
            let half = size.map(|side| side.div_ceil(2));
            (view.half_size).get_or_insert_with(|| ViewTargets::new(gpu, half, Samples::One))
        } else {
            &mut view.full
        };
        view.stats.shadow_maps_drawn = 0;
        // Each slice of a baseline puts all maps out of date, and its picture is not final.
        let most_maps = match scene.instances_pending() {
            0 => usize::MAX,
            _ => MAX_CASCADES,
        };
        gpu.run(|encoder| {
            if std::mem::replace(&mut targets.shows, content) != content {
                let stale = passes.draw_shadows(encoder, scene, &mut view.shadows, &eye, most_maps);
                view.stats.shadow_maps_drawn = stale.min(most_maps) as u32;
                let gain = stored_gain(camera, scene.lights(eye.required_flags));
                let picture = ColorPass {
                    eye,
                    gain,
                    target: &targets.hdr,
                    resolve: None,
                    shadows: &view.shadows,
                    probes: self.probes.bindings(),
                    occlusion: targets.occlusion.as_ref(),
                    pyramid: passes.pyramid(scene, &targets.hdr, &mut targets.pyramid),
                };
                view.stats.draw_calls = passes.draw_color(encoder, scene, &picture);
                let counts = &scene.batches.lists.counts.buffer;
                encoder.copy_buffer_to_buffer(counts, 0, &view.totals, 0, view.totals.size());
                targets.expose(gpu, encoder, camera, gain);
            }
            targets.tone_map(gpu, encoder);
            draw_grid(gpu, encoder, targets, &overlays, &eye);
            passes.draw_outlines(encoder, scene, targets, &overlays, &eye);
            if targets.picture != output {
                gpu.blit(encoder, &targets.picture, &output);
            }
            gpu.timestamp(encoder, "overlays");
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
        self.sync(snapshot);
        let eye = camera.eye_through(size, pixel);
        let found = self.passes.pick(&self.scene, &eye)?;
        Ok(found.and_then(|id| Some(snapshot.instance(id)?.record.entity)))
    }

    /// The view's picture as sRGB RGBA8, top row first. It waits for the GPU.
    pub fn read_pixels(&self, view: &View) -> Result<Vec<u8>, RenderError> {
        self.gpu.read_texture(view.full.picture.texture())
    }

    /// The statistics of the view's last draw. It waits for the GPU.
    pub fn read_stats(&self, view: &View) -> Result<FrameStats, RenderError> {
        let totals: CullTotals = bytemuck::pod_read_unaligned(&self.gpu.read_copy(&view.totals)?);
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
