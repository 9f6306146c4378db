//! A renderer with a scene, and the clock on its frames.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use jarvig_render::{Camera, FrameStats, Gpu, Progress, Renderer, View};

use crate::Options;
use crate::scene::Scene;

/// Opened as the editor's window opens it.
pub struct Device {
    pub gpu: Gpu,
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Device {
    pub fn open() -> Result<Self> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = wgpu::Backends::PRIMARY;
        let instance = wgpu::Instance::new(descriptor.with_env());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let opened = adapter.request_device(&Gpu::device_descriptor(&adapter));
        let (raw, queue) = pollster::block_on(opened)?;
        let gpu = Gpu::new(&adapter, raw.clone(), queue.clone())?;
        Ok(Self { gpu, raw, queue })
    }

    /// Until all that was submitted is done.
    pub fn wait(&self) -> Result<()> {
        self.raw.poll(wgpu::PollType::wait_indefinitely())?;
        match self.gpu.take_errors().first() {
            Some(error) => bail!("the GPU reported an error: {error}"),
            None => Ok(()),
        }
    }
}

pub struct Frame {
    /// What the calling thread spent.
    pub thread: Duration,
    /// Until the GPU had finished. No two frames overlap.
    pub whole: Duration,
    pub progress: Progress,
}

pub struct Rig<'a> {
    pub device: &'a Device,
    pub scene: Scene,
    pub renderer: Renderer,
    pub view: View,
    /// Each `prepare` that read a part of the baseline.
    pub loading: Vec<Duration>,
}

impl<'a> Rig<'a> {
    /// With its assets loaded, its probes captured and its pipelines compiled.
    pub fn new(device: &'a Device, options: &Options, entities: usize) -> Result<Self> {
        let mut rig = Self {
            device,
            scene: Scene::new(entities)?,
            renderer: Renderer::new(&device.gpu),
            view: View::new(&device.gpu, options.size)?,
            loading: Vec::new(),
        };
        rig.view.draft = options.draft;
        loop {
            let start = Instant::now();
            let progress = rig.renderer.prepare(&rig.scene.snapshot, &rig.scene);
            if progress.instance_bytes_uploaded > 0 {
                rig.loading.push(start.elapsed());
            }
            device.wait()?;
            if let Some(warning) = progress.warnings.first() {
                bail!("the scene is not drawn whole: {warning}");
            }
            if progress.is_settled() {
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        rig.warm_up()?;
        Ok(rig)
    }

    /// Draws the two frames that come before the flight's first.
    pub fn warm_up(&mut self) -> Result<()> {
        for back in [2, 1] {
            self.frame(&self.scene.camera(crate::scene::FLIGHT - back))?;
        }
        Ok(())
    }

    /// Does what the editor does in a frame, and does not wait.
    pub fn submit(&mut self, camera: &Camera) -> Progress {
        let progress = self.renderer.prepare(&self.scene.snapshot, &self.scene);
        self.renderer.draw(&mut self.view, camera);
        progress
    }

    pub fn frame(&mut self, camera: &Camera) -> Result<Frame> {
        let start = Instant::now();
        let progress = self.submit(camera);
        let thread = start.elapsed();
        self.device.wait()?;
        Ok(Frame {
            thread,
            whole: start.elapsed(),
            progress,
        })
    }

    /// The whole time of each of the flight's first frames.
    pub fn fly(&mut self, frames: usize) -> Result<Vec<Duration>> {
        self.warm_up()?;
        let frame = |number| Ok(self.frame(&self.scene.camera(number))?.whole);
        (0..frames).map(frame).collect()
    }

    /// The mean time of a frame when each is prepared while the GPU draws the one before, as it is
    /// in a window.
    pub fn stream(&mut self, frames: usize) -> Result<Duration> {
        self.warm_up()?;
        let (start, mut before) = (Instant::now(), None);
        for number in 0..frames {
            self.submit(&self.scene.camera(number));
            if let Some(index) = before.replace(self.device.queue.submit([])) {
                self.device.raw.poll(wgpu::PollType::Wait {
                    submission_index: Some(index),
                    timeout: None,
                })?;
            }
        }
        self.device.wait()?;
        Ok(start.elapsed() / frames as u32)
    }

    pub fn stats(&self) -> Result<FrameStats> {
        Ok(self.renderer.read_stats(&self.view)?)
    }
}

pub fn mean(times: &[Duration]) -> Duration {
    times.iter().sum::<Duration>() / times.len() as u32
}

pub fn worst(times: &[Duration]) -> Duration {
    times.iter().copied().max().unwrap_or_default()
}
