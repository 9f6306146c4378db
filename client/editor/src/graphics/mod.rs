//! The bridge from the renderer to the window. No GPU object reaches the features.

mod hidden;
mod native;
mod thumbnail_scene;
mod thumbnails;

use std::time::Duration;

use eframe::egui_wgpu::RenderState;
use egui::{Color32, TextureId};
use foldhash::HashMap;
use jarvig_platform::Instant;
use jarvig_protocol::snapshot::{ChangeCursor, RenderSceneSnapshot};
use jarvig_protocol::{AssetUuid, EntityUuid};
use jarvig_render::{
    Camera, Gpu, Overlays, ProbeStatus, Progress, RenderError, Renderer, SceneOverrides, View,
};
use jarvig_view::{LinkBlobs, ViewId};

use self::hidden::HiddenEntities;
use self::thumbnails::Thumbnails;
pub use self::thumbnails::texture_descriptor;
use crate::framework::{Context, Level, OutputLog, ViewRenderer, set_if_changed};
use crate::scene::GizmoMode;
use crate::theme;

/// How long a draft must have stood still before the whole picture is drawn.
const REST: Duration = Duration::from_millis(400);

/// What a target is the picture of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Picture {
    View(ViewId),
    CameraPreview,
}

struct Target {
    view: View,
    texture: TextureId,
    /// What it was last drawn from.
    camera: Camera,
    /// Whether the scene has changed since.
    outdated: bool,
    /// When it was drawn, if that was as a draft.
    drafted: Option<Instant>,
    /// Whether the last frame showed it.
    is_shown: bool,
}

/// The renderer, on the window's device.
pub struct Graphics {
    state: RenderState,
    pub gpu: Gpu,
    renderer: Renderer,
    targets: HashMap<Picture, Target>,
    progress: Progress,
    overrides: SceneOverrides,
    /// The snapshot that the renderer has caught up with.
    prepared: Option<ChangeCursor>,
    /// The version of the outlines, copies and props in `overrides`.
    staged: u64,
    hidden: HiddenEntities,
    thumbnails: Thumbnails,
}

impl Graphics {
    pub fn new(state: &RenderState) -> Result<Self, RenderError> {
        let gpu = Gpu::new(&state.adapter, state.device.clone(), state.queue.clone())?;
        Ok(Self {
            state: state.clone(),
            renderer: Renderer::new(&gpu),
            gpu,
            targets: HashMap::default(),
            progress: Progress::default(),
            overrides: SceneOverrides::default(),
            prepared: None,
            staged: 0,
            hidden: HiddenEntities::default(),
            thumbnails: Thumbnails::default(),
        })
    }

    /// Catches up with the editor's world. Returns when to do so again, if work is left.
    pub fn prepare(&mut self, cx: &mut Context) -> Option<Duration> {
        self.restage(cx);
        self.catch_up(cx);
        let blobs = &LinkBlobs(cx.link.blobs().clone());
        self.release(|_, target| !std::mem::take(&mut target.is_shown));
        let thumbnails = (self.thumbnails).prepare(&self.state, cx, blobs);
        self.report(&mut cx.log);
        let online = cx.is_online();
        let scene = match self.progress.assets_pending {
            _ if self.progress.is_settled() => None,
            _ if self.progress.instances_pending > 0 => Some(Duration::ZERO),
            0 => Some(Duration::ZERO),
            _ if online => Some(Duration::from_millis(30)),
            // Only what is in the cache can still come.
            _ => Some(Duration::from_secs(1)),
        };
        scene.into_iter().chain(thumbnails).min()
    }

    /// Tells the renderer what this editor shows besides the world, and says whether that is new.
    fn restage(&mut self, cx: &Context) -> bool {
        let (world, extras, overrides) = (&cx.world, &cx.views.extras, &mut self.overrides);
        let rgb = |color: Color32| [color.r(), color.g(), color.b()];
        let work_light = cx.views.options.keeps_work_light || world.markers.has_no_lights();
        let mut has_changed = set_if_changed(&mut overrides.work_light, work_light);
        has_changed |= set_if_changed(&mut overrides.shading, cx.views.shading);
        has_changed |= set_if_changed(&mut overrides.section, cx.section());
        has_changed |= self.hidden.follow(cx, &mut overrides.hidden);
        if set_if_changed(&mut self.staged, extras.version) {
            let theirs =
                (extras.peer_outlines.iter()).map(|(name, ids)| (theme::colleague(name), ids));
            // The renderer dims all that has no outline.
            let undimmed = extras.undimmed.iter().map(|ids| (theme::PREFAB, ids));
            let outlines = undimmed
                .chain(theirs)
                .chain([(theme::ACCENT, &extras.outlines)]);
            overrides.outlines = (outlines
                .flat_map(|(color, ids)| ids.iter().map(move |id| (*id, rgb(color)))))
            .collect();
            overrides.copies.clone_from(&extras.copies);
            let props = extras.props.iter().map(|(_, prop)| prop);
            let props = props.filter(|prop| prop.tint.is_some() || extras.collision.is_none());
            let solids = extras.collision.iter().flat_map(|(_, solids)| solids);
            overrides.props = props.chain(solids).copied().collect();
            has_changed = true;
        }
        let pawns = (extras.pawns.iter()).map(|(pose, name)| (*pose, rgb(theme::colleague(name))));
        has_changed |= set_if_changed(&mut overrides.pawns, pawns.collect());
        if has_changed {
            self.renderer.set_overrides(overrides);
        }
        has_changed
    }

    fn catch_up(&mut self, cx: &Context) {
        let blobs = &LinkBlobs(cx.link.blobs().clone());
        self.prepared = Some(cx.snapshot().cursor());
        let unreported = std::mem::take(&mut self.progress.warnings);
        let blobs = cx.world.shapes.watching(blobs);
        self.progress = self.renderer.prepare(cx.snapshot(), &blobs);
        self.progress.warnings.extend(unreported);
        for target in self.targets.values_mut() {
            target.outdated |= self.progress.changed;
        }
    }

    fn report(&mut self, log: &mut OutputLog) {
        for warning in self.progress.warnings.drain(..) {
            log.write(Level::Warning, &warning);
        }
        for error in self.gpu.take_errors() {
            log.write(Level::Error, &format!("Graphics error: {error}"));
        }
    }

    fn release(&mut self, is_done: impl FnMut(&Picture, &mut Target) -> bool) {
        for (_, target) in self.targets.extract_if(is_done) {
            self.state.renderer.write().free_texture(&target.texture);
        }
    }

    /// Draws a picture again if it is out of date.
    fn draw(
        &mut self,
        picture: Picture,
        camera: &Camera,
        size: [u32; 2],
        overlays: Overlays,
    ) -> Result<TextureId, RenderError> {
        self.release(|own, target| *own == picture && target.view.size() != size);
        let mut target = match self.targets.remove(&picture) {
            Some(target) => target,
            None => self.target(size)?,
        };
        target.view.is_world_only = picture == Picture::CameraPreview;
        target.is_shown = true;
        if target.outdated || target.camera != *camera || target.view.overlays != overlays {
            let is_draft = self.gpu.is_software() && picture != Picture::CameraPreview;
            (target.view.overlays, target.view.draft) = (overlays, is_draft);
            self.renderer.draw(&mut target.view, camera);
            (target.camera, target.outdated) = (*camera, false);
            target.drafted = is_draft.then(Instant::now);
        }
        Ok(self.targets.entry(picture).or_insert(target).texture)
    }

    fn target(&self, size: [u32; 2]) -> Result<Target, RenderError> {
        let view = View::new(&self.gpu, size)?;
        let (device, filter) = (&self.state.device, wgpu::FilterMode::Nearest);
        let mut painter = self.state.renderer.write();
        Ok(Target {
            texture: painter.register_native_texture(device, view.texture_view(), filter),
            view,
            camera: Camera::default(),
            outdated: true,
            drafted: None,
            is_shown: true,
        })
    }
}

impl Drop for Graphics {
    /// The window outlives a world, and would keep its pictures.
    fn drop(&mut self) {
        self.release(|_, _| true);
        self.thumbnails.release(&self.state);
    }
}

impl ViewRenderer for Graphics {
    fn picture(
        &mut self,
        cx: &Context,
        view: ViewId,
        size: [u32; 2],
        pixels_per_point: f32,
    ) -> Result<TextureId, RenderError> {
        // A drag or a step has moved entities since the frame began, and must not trail behind.
        if self.restage(cx) || self.prepared != Some(cx.snapshot().cursor()) {
            self.catch_up(cx);
        }
        let (camera, options) = (&cx.views.camera(view).camera(), &cx.views.options);
        let shows_grid = options.shows_grid && options.shows_markers && !cx.is_playing();
        let overlays = Overlays {
            grid: shows_grid.then(|| options.steps.of(GizmoMode::Move)),
            outlines: true,
            dimming: (cx.views.extras.undimmed.as_ref()).map_or(0.0, |_| theme::viewport::DIMMING),
            pixels_per_point,
        };
        self.draw(Picture::View(view), camera, size, overlays)
    }

    fn camera_preview(
        &mut self,
        camera: &Camera,
        size: [u32; 2],
    ) -> Result<TextureId, RenderError> {
        self.draw(Picture::CameraPreview, camera, size, Overlays::default())
    }

    fn refine(&mut self, view: ViewId) -> Option<Duration> {
        let target = self.targets.get_mut(&Picture::View(view))?;
        let wait = REST.saturating_sub(target.drafted?.elapsed());
        if !wait.is_zero() {
            return Some(wait);
        }
        // Probes and assets that are still to come ask for frames of their own.
        if self.progress.is_settled() {
            (target.view.draft, target.drafted) = (false, None);
            self.renderer.draw(&mut target.view, &target.camera);
        }
        None
    }

    fn pick(
        &mut self,
        view: ViewId,
        snapshot: &RenderSceneSnapshot,
        pixel: [u32; 2],
    ) -> Result<Option<EntityUuid>, RenderError> {
        let Some(target) = self.targets.get_mut(&Picture::View(view)) else {
            return Ok(None);
        };
        (self.renderer).pick(snapshot, &mut target.view, &target.camera, pixel)
    }

    fn probe_status(&self, probe: EntityUuid) -> Option<ProbeStatus> {
        self.renderer.probe_status(probe)
    }

    fn progress(&self) -> &Progress {
        &self.progress
    }

    fn thumbnail(&mut self, asset: AssetUuid) -> Option<TextureId> {
        self.thumbnails.get(asset)
    }
}
