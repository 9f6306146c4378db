//! Small pictures of assets. Each is a scene of its own, drawn on another thread when it is first
//! asked for, and again when the asset has changed.

use std::sync::mpsc;
use std::time::Duration;

use eframe::egui_wgpu::RenderState;
use egui::TextureId;
use foldhash::HashMap;

use jarvig_protocol::AssetUuid;
use jarvig_protocol::snapshot::ChangeCursor;
use jarvig_render::BlobSource;
use wgpu::util::{DeviceExt, TextureDataOrder};

use super::native::ThumbnailWorker;
use super::thumbnail_scene::ThumbnailScene;
use crate::framework::Context;
use crate::prefabs::PrefabShapes;

/// In pixels: sharp at a scale factor of 2.
pub const SIDE: u32 = 160;
/// Past this many, the one that has gone unseen for longest is dropped.
const KEPT: usize = 1024;
const POLL_INTERVAL: Duration = Duration::from_millis(30);

#[derive(Default)]
pub struct Thumbnails {
    drawn: HashMap<AssetUuid, Thumbnail>,
    /// What the last frame showed, in its order.
    wanted: Vec<AssetUuid>,
    frame: u64,
    /// The snapshot as of which the thumbnails' `is_current` holds.
    checked: Option<ChangeCursor>,
    job: Option<Job>,
    painter: Option<ThumbnailWorker>,
}

#[derive(Default)]
struct Thumbnail {
    /// Clear if the asset cannot be drawn.
    texture: Option<TextureId>,
    /// Of the records that it was drawn from.
    digest: Option<u64>,
    is_current: bool,
    seen: u64,
}

struct Job {
    asset: AssetUuid,
    digest: u64,
    /// Here until its blobs have come, and then with the painter.
    scene: Option<ThumbnailScene>,
}

impl Thumbnails {
    /// An asset's picture. Without one, ask for another frame: that is when work on it starts.
    pub fn get(&mut self, asset: AssetUuid) -> Option<TextureId> {
        self.wanted.push(asset);
        let thumbnail = self.drawn.get_mut(&asset)?;
        let was_in_sight = std::mem::replace(&mut thumbnail.seen, self.frame) + 1 >= self.frame;
        (thumbnail.texture).filter(|_| thumbnail.is_current || was_in_sight)
    }

    /// Ends its thread, and gives the window its textures back.
    pub fn release(&mut self, window: &RenderState) {
        if let Some(painter) = self.painter.take() {
            painter.stop();
        }
        for texture in self.drawn.drain().filter_map(|(_, drawn)| drawn.texture) {
            window.renderer.write().free_texture(&texture);
        }
    }

    fn is_current(&self, asset: AssetUuid) -> bool {
        self.drawn.get(&asset).is_some_and(|drawn| drawn.is_current)
    }

    /// Call it before each frame. Returns when to do so again, if work is left.
    pub fn prepare(
        &mut self,
        window: &RenderState,
        cx: &Context,
        blobs: &dyn BlobSource,
    ) -> Option<Duration> {
        let snapshot = cx.snapshot();
        self.frame += 1;
        self.take_picture(window);
        let before = self.checked.replace(snapshot.cursor());
        if (before.and_then(|cursor| snapshot.changes_since(cursor)))
            .is_none_or(|changes| changes.assets)
        {
            self.drawn
                .values_mut()
                .for_each(|drawn| drawn.is_current = false);
        }
        for asset in std::mem::take(&mut self.wanted) {
            if self.job.is_none() && !self.is_current(asset) {
                self.job = self.job_for(asset, cx, window);
            }
        }
        let job = self.job.as_mut()?;
        if let Some(scene) = job.scene.take_if(|scene| scene.gather(blobs)) {
            let painter = self.painter.get_or_insert_with(ThumbnailWorker::start);
            painter.jobs.send(scene).ok();
        }
        Some(POLL_INTERVAL)
    }

    fn job_for(&mut self, asset: AssetUuid, cx: &Context, window: &RenderState) -> Option<Job> {
        let scene = match cx.snapshot().prefab(asset) {
            Some(_) => {
                // It is asked for again in the frame after its tree has come.
                let shape = cx.get::<PrefabShapes>().get(cx, asset)?;
                ThumbnailScene::of_shape(shape.clone(), cx.snapshot())
            }
            None => ThumbnailScene::of(asset, cx.snapshot()),
        };
        let digest = scene.as_ref().map_or(0, ThumbnailScene::digest);
        let thumbnail = self.drawn.entry(asset).or_default();
        thumbnail.seen = self.frame;
        // A change that comes while it is drawn takes this back, and has the digest compared anew.
        thumbnail.is_current = true;
        if scene.is_none() {
            self.keep(asset, digest, None, window);
            return None;
        }
        (thumbnail.digest != Some(digest)).then_some(Job {
            asset,
            digest,
            scene,
        })
    }

    fn take_picture(&mut self, window: &RenderState) {
        let pixels = match self
            .painter
            .as_ref()
            .map(|painter| painter.pictures.try_recv())
        {
            None | Some(Err(mpsc::TryRecvError::Empty)) => return,
            Some(result) => result.ok().flatten(),
        };
        if let Some(Job { asset, digest, .. }) = self.job.take() {
            self.keep(asset, digest, pixels, window);
        }
    }

    fn keep(
        &mut self,
        asset: AssetUuid,
        digest: u64,
        pixels: Option<Vec<u8>>,
        window: &RenderState,
    ) {
        let pixels = pixels.unwrap_or_else(|| vec![0; (4 * SIDE * SIDE) as usize]);
        let thumbnail = self.drawn.entry(asset).or_default();
        thumbnail.digest = Some(digest);
        let old = thumbnail.texture.replace(upload(window, &pixels));
        let oldest = self.drawn.iter().min_by_key(|(_, drawn)| drawn.seen);
        let oldest = oldest
            .map(|(asset, _)| *asset)
            .filter(|_| self.drawn.len() > KEPT);
        let dropped = oldest.and_then(|asset| self.drawn.remove(&asset)?.texture);
        for texture in old.iter().chain(&dropped) {
            window.renderer.write().free_texture(texture);
        }
    }
}

/// Describes a flat texture of one level.
pub fn texture_descriptor(
    label: &str,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

fn upload(window: &RenderState, pixels: &[u8]) -> TextureId {
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let usage = wgpu::TextureUsages::TEXTURE_BINDING;
    let descriptor = texture_descriptor("thumbnail", [SIDE; 2], format, usage);
    let (device, order) = (&window.device, TextureDataOrder::default());
    let texture = device.create_texture_with_data(&window.queue, &descriptor, order, pixels);
    let view = texture.create_view(&wgpu::TextureViewDescriptor::default());
    (window.renderer.write()).register_native_texture(device, &view, wgpu::FilterMode::Linear)
}
