//! What panels ask of the renderer. No GPU object reaches them.

use std::time::Duration;

use egui::TextureId;
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::{AssetUuid, EntityUuid};
use jarvig_render::{Camera, ProbeStatus, Progress, RenderError};
use jarvig_view::ViewId;

use super::context::Context;

/// What the panels ask of the renderer. Tests put a stand-in without a GPU in its place.
pub trait ViewRenderer {
    /// The editor's world as a view has it now, `size` pixels large.
    fn picture(
        &mut self,
        cx: &Context,
        view: ViewId,
        size: [u32; 2],
        pixels_per_point: f32,
    ) -> Result<TextureId, RenderError>;

    /// The same world as a game's camera sees it, without overlays. There is one such picture.
    fn camera_preview(&mut self, camera: &Camera, size: [u32; 2])
    -> Result<TextureId, RenderError>;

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

    /// How many assets are still on their way, and how many instances are not drawn yet.
    fn progress(&self) -> &Progress;

    /// A small picture of an asset, once it has been drawn.
    fn thumbnail(&mut self, asset: AssetUuid) -> Option<TextureId>;
}
