//! The bridge from the renderer to the window. No GPU object reaches the panels or the models.

use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui_wgpu::RenderState;
use egui::TextureId;
use foldhash::HashMap;
use glam::DAffine3;
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::{AssetUuid, EntityUuid};
use jarvig_render::{
    BlobSource, Camera, Gpu, Overlays, ProbeStatus, Progress, RenderError, Renderer, Staging, View,
};

use super::model::log::{Level, OutputLog};
use super::model::stage::ViewId;
use super::model::stage::options::Tool;
use super::model::status::Connection;
use super::state::Editor;
use super::theme;
use super::thumbnails::Thumbnails;
use crate::blobs::LinkBlobs;

/// How long a draft must have stood still before the whole picture is drawn.
const REST: Duration = Duration::from_millis(400);

/// What the panels ask of the renderer. Tests put a stand-in without a GPU in its place.
pub trait Viewports {
    /// The editor's world as a view has it now, `size` pixels large.
    fn picture(
        &mut self,
        editor: &Editor,
        view: ViewId,
        size: [u32; 2],
        pixels_per_point: f32,
    ) -> Result<TextureId, RenderError>;

    /// Without a GPU a picture is first a draft. This finishes one that has been at rest, or says
    /// how long to wait.
    fn refine(&mut self, view: ViewId) -> Option<Duration>;

    /// The entity whose mesh shows at a pixel of a view's last picture.
    fn pick(
        &mut self,
        view: ViewId,
        snapshot: &RenderSceneSnapshot,
        pixel: [u32; 2],
    ) -> Result<Option<EntityUuid>, RenderError>;

    fn probe_status(&self, probe: EntityUuid) -> Option<ProbeStatus>;

    /// How many meshes and textures are still on their way.
    fn assets_pending(&self) -> usize;

    /// How many instances of a large world are not drawn yet.
    fn instances_pending(&self) -> usize;

    /// A small picture of an asset, once it has been drawn.
    fn thumbnail(&mut self, asset: AssetUuid) -> Option<TextureId>;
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
    gpu: Gpu,
    renderer: Renderer,
    targets: HashMap<ViewId, Target>,
    progress: Progress,
    staging: Staging,
    /// The version of the looks that the renderer has caught up with.
    looks: u64,
    /// The versions of the outlines and copies, and of the hidden entities, in `staging`.
    staged: u64,
    hidden: u64,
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
            staging: Staging::default(),
            looks: 0,
            staged: 0,
            hidden: 0,
            thumbnails: Thumbnails::default(),
        })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Catches up with the editor's world. Returns when to do so again, if work is left.
    pub fn prepare(&mut self, editor: &mut Editor, blobs: &dyn BlobSource) -> Option<Duration> {
        self.catch_up(editor, blobs);
        let snapshot = editor.link.snapshot();
        for view in ViewId::ALL {
            if (self.targets.get_mut(&view)).is_some_and(|it| !std::mem::take(&mut it.is_shown)) {
                self.release(view);
            }
        }
        let thumbnails = (self.thumbnails).prepare(&self.state, snapshot, blobs);
        self.report(&mut editor.log);
        let online = editor.link.status().connection == Connection::Online;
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

    /// Tells the renderer what this editor shows besides the world, if that has changed.
    fn restage(&mut self, editor: &Editor) {
        let stage = &editor.stage;
        let (looks, staging) = (&stage.looks, &mut self.staging);
        let work_light = stage.options.keeps_work_light || stage.lights.is_empty();
        let mut has_changed = std::mem::replace(&mut staging.work_light, work_light) != work_light;
        if std::mem::replace(&mut self.hidden, stage.hidden.version()) != self.hidden {
            staging.hidden = Arc::new(stage.hidden.all().clone());
            has_changed = true;
        }
        if std::mem::replace(&mut self.staged, looks.staged) != looks.staged {
            let outlines = looks.outlines.iter().flat_map(|(name, instances)| {
                let color = (name.as_deref()).map_or(theme::ACCENT, theme::colleague);
                (instances.iter()).map(move |it| (*it, [color.r(), color.g(), color.b()]))
            });
            staging.outlines = outlines.collect();
            staging.copies.clone_from(&looks.copies);
            has_changed = true;
        }
        let figures = figures(editor);
        has_changed |= std::mem::replace(&mut staging.figures, figures) != staging.figures;
        if has_changed {
            self.renderer.stage(staging);
        }
    }

    fn catch_up(&mut self, editor: &Editor, blobs: &dyn BlobSource) {
        let stage = &editor.stage;
        self.looks = stage.looks.version;
        self.restage(editor);
        let unreported = std::mem::take(&mut self.progress.warnings);
        let blobs = stage.shapes.watching(blobs);
        self.progress = self.renderer.prepare(editor.link.snapshot(), &blobs);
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

    fn release(&mut self, view: ViewId) {
        if let Some(target) = self.targets.remove(&view) {
            self.state.renderer.write().free_texture(&target.texture);
        }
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

fn figures(editor: &Editor) -> Vec<(DAffine3, [u8; 3])> {
    let figures = editor
        .figures()
        .map(|(figure, name, _)| (figure.pose(), theme::colleague(name)));
    figures
        .map(|(pose, it)| (pose, [it.r(), it.g(), it.b()]))
        .collect()
}

impl Drop for Graphics {
    /// The window outlives a world, and would keep its pictures.
    fn drop(&mut self) {
        ViewId::ALL.into_iter().for_each(|view| self.release(view));
        self.thumbnails.release(&self.state);
    }
}

impl Viewports for Graphics {
    fn picture(
        &mut self,
        editor: &Editor,
        view: ViewId,
        size: [u32; 2],
        pixels_per_point: f32,
    ) -> Result<TextureId, RenderError> {
        // A drag or a step has moved things since the frame began, and must not trail behind.
        let is_behind =
            self.looks != editor.stage.looks.version || self.staging.figures != figures(editor);
        if let Some(blobs) = editor.link.blobs().filter(|_| is_behind) {
            self.catch_up(editor, &LinkBlobs(blobs.clone()));
        }
        let (camera, options) = (&editor.stage.camera(view).camera(), &editor.stage.options);
        let shows_grid = options.shows_grid && options.shows_markers && !editor.stage.is_playing();
        let overlays = Overlays {
            grid: shows_grid.then(|| options.steps.of(Tool::Move)),
            outlines: true,
            pixels_per_point,
        };
        if (self.targets.get(&view)).is_some_and(|target| target.view.size() != size) {
            self.release(view);
        }
        let mut target = match self.targets.remove(&view) {
            Some(target) => target,
            None => self.target(size)?,
        };
        target.is_shown = true;
        if target.outdated || target.camera != *camera || target.view.overlays != overlays {
            (target.view.overlays, target.view.draft) = (overlays, self.gpu.is_software());
            self.renderer.draw(&mut target.view, camera);
            (target.camera, target.outdated) = (*camera, false);
            target.drafted = target.view.draft.then(Instant::now);
        }
        Ok(self.targets.entry(view).or_insert(target).texture)
    }

    fn refine(&mut self, view: ViewId) -> Option<Duration> {
        let target = self.targets.get_mut(&view)?;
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
        match self.targets.get_mut(&view) {
            Some(it) => self
                .renderer
                .pick(snapshot, &mut it.view, &it.camera, pixel),
            None => Ok(None),
        }
    }

    fn probe_status(&self, probe: EntityUuid) -> Option<ProbeStatus> {
        self.renderer.probe_status(probe)
    }

    fn assets_pending(&self) -> usize {
        self.progress.assets_pending
    }

    fn instances_pending(&self) -> usize {
        self.progress.instances_pending
    }

    fn thumbnail(&mut self, asset: AssetUuid) -> Option<TextureId> {
        self.thumbnails.get(asset)
    }
}
