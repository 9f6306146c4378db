//! Small pictures of assets.

use std::time::Duration;

use eframe::egui_wgpu::RenderState;
use egui::TextureId;
use foldhash::HashMap;
use jarvig_protocol::AssetUuid;
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_render::{BlobSource, Gpu};

#[derive(Default)]
pub struct Thumbnails {
    drawn: HashMap<AssetUuid, TextureId>,
}

impl Thumbnails {
    /// An asset's picture, if it has been drawn.
    pub fn get(&mut self, asset: AssetUuid) -> Option<TextureId> {
        self.drawn.get(&asset).copied()
    }

    /// Call it before each frame. Returns when to do so again, if work is left.
    pub fn prepare(
        &mut self,
        _gpu: &Gpu,
        _window: &RenderState,
        _snapshot: &RenderSceneSnapshot,
        _blobs: &dyn BlobSource,
    ) -> Option<Duration> {
        None
    }
}
