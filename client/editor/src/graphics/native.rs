//! The thread that draws thumbnails. It waits for the renderer and for its own device.

use std::sync::mpsc;
use std::time::Duration;

use jarvig_platform::Worker;
use jarvig_render::{Gpu, Renderer, View};

use super::thumbnail_scene::ThumbnailScene;
use super::thumbnails::SIDE;

pub struct ThumbnailWorker {
    pub jobs: Worker<ThumbnailScene>,
    pub pictures: mpsc::Receiver<Option<Vec<u8>>>,
}

impl ThumbnailWorker {
    /// It has a device of its own: wgpu cannot resize a window while another thread uses that one's.
    /// If there is no thread or device, each job ends with no picture.
    pub fn start() -> Self {
        let ((outbox, pictures), mut device) = (mpsc::channel(), None);
        let paint = move |scene: ThumbnailScene| {
            let device = device.get_or_insert_with(|| {
                let gpu = Gpu::headless().ok()?;
                Some((Renderer::new(&gpu), View::new(&gpu, [SIDE; 2]).ok()?))
            });
            let picture =
                (device.as_mut()).and_then(|(renderer, view)| draw(scene, renderer, view));
            outbox.send(picture).ok();
        };
        let jobs = Worker::new("thumbnails", paint);
        Self { jobs, pictures }
    }

    /// Waits for the picture under way. A driver may crash if the process ends while it works.
    pub fn stop(self) {
        self.jobs.finish();
    }
}

/// The pixels, unless the mesh is broken or the device is lost.
fn draw(mut scene: ThumbnailScene, renderer: &mut Renderer, view: &mut View) -> Option<Vec<u8>> {
    let (snapshot, camera) = scene.take_snapshot()?;
    while !renderer.prepare(&snapshot, &scene).is_settled() {
        std::thread::sleep(Duration::from_millis(2));
    }
    renderer.draw(view, &camera);
    renderer.read_pixels(view).ok()
}
