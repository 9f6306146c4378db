//! The views without a GPU.

use std::time::Duration;

use egui::TextureId;
use foldhash::HashMap;
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::{AssetUuid, EntityUuid};
use jarvig_render::{Camera, ProbeStatus, Progress, RenderError};
use jarvig_view::ViewId;

use crate::framework::{Context, ViewRenderer};

/// Stands in for the renderer.
#[derive(Default)]
pub struct FakeRenderer {
    progress: Progress,
    /// What the last frame asked to have drawn.
    pub drawn: HashMap<ViewId, Camera>,
    /// The last camera that was previewed.
    pub previewed: Option<Camera>,
    /// The mesh that fills every view.
    pub mesh: Option<EntityUuid>,
    pub probes: Option<ProbeStatus>,
}

impl ViewRenderer for FakeRenderer {
    fn picture(
        &mut self,
        cx: &Context,
        view: ViewId,
        _: [u32; 2],
        _: f32,
    ) -> Result<TextureId, RenderError> {
        self.drawn.insert(view, cx.views.camera(view).camera());
        Ok(TextureId::default())
    }

    fn camera_preview(&mut self, camera: &Camera, _: [u32; 2]) -> Result<TextureId, RenderError> {
        self.previewed = Some(*camera);
        Ok(TextureId::default())
    }

    fn refine(&mut self, _: ViewId) -> Option<Duration> {
        None
    }

    fn pick(
        &mut self,
        _: ViewId,
        _: &RenderSceneSnapshot,
        _: [u32; 2],
    ) -> Result<Option<EntityUuid>, RenderError> {
        Ok(self.mesh)
    }

    fn probe_status(&self, _: EntityUuid) -> Option<ProbeStatus> {
        self.probes
    }

    fn progress(&self) -> &Progress {
        &self.progress
    }

    fn thumbnail(&mut self, _: AssetUuid) -> Option<TextureId> {
        Some(TextureId::default())
    }
}
