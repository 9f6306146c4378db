//! The window. It borrows the editor, so that losing the GPU loses no edit.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::anyhow;
use eframe::egui_wgpu::{WgpuError, WgpuSetup};
use egui::{Context, ViewportBuilder, ViewportCommand};
use jarvig_render::{BlobSource, Gpu, RenderError};

use super::actions::Action;
use super::graphics::Graphics;
use super::input::{self, InputPacer};
use super::model::log::Level;
use super::state::{Editor, Intent, Leaving};
use super::{panels, theme};

/// Asks for a frame, from any thread, of whichever window is open.
#[derive(Clone, Default)]
pub struct Waker(Arc<Mutex<Option<Context>>>);

impl Waker {
    pub fn wake(&self) {
        if let Some(ctx) = &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            ctx.request_repaint();
        }
    }

    fn attach(&self, ctx: &Context) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(ctx.clone());
    }
}

/// Why a window went away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Closed,
    DeviceLost,
}

struct Window<'a> {
    editor: &'a mut Editor,
    blobs: &'a dyn BlobSource,
    graphics: Graphics,
    pacer: InputPacer,
}

/// Opens a window, and returns when it is gone.
pub fn show(editor: &mut Editor, blobs: &dyn BlobSource, waker: &Waker) -> anyhow::Result<Ending> {
    let mut options = eframe::NativeOptions {
        viewport: ViewportBuilder::default()
            .with_title(format!("{} – JARVIG", editor.world_name))
            .with_app_id("jarvig")
            .with_inner_size([1440.0, 900.0])
            .with_min_inner_size([960.0, 540.0]),
        // The renderer dithers its own picture.
        dithering: false,
        ..Default::default()
    };
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        // eframe would fall back on OpenGL, which the renderer cannot use.
        let backends = wgpu::Backends::from_env().unwrap_or(wgpu::Backends::PRIMARY);
        setup.instance_descriptor.backends = backends;
        setup.device_descriptor = Arc::new(Gpu::device_descriptor);
    }
    let mut device = None;
    let create: eframe::AppCreator<'_> = Box::new(|creation| {
        let state = creation.wgpu_render_state.as_ref();
        let state = state.ok_or(RenderError::NoAdapter(String::new()))?;
        let graphics = Graphics::new(state)?;
        device = Some((graphics.gpu().clone(), state.device.clone()));
        let line = format!("Drawing with {}", graphics.gpu().adapter_name());
        editor.log.write(Level::Info, &line);
        theme::install(&creation.egui_ctx);
        input::configure(&creation.egui_ctx);
        waker.attach(&creation.egui_ctx);
        Ok(Box::new(Window {
            editor,
            blobs,
            graphics,
            pacer: InputPacer::default(),
        }))
    });
    // egui's painter panics on a device that is lost in mid-frame, by when the editor is at rest.
    let ran = catch_unwind(AssertUnwindSafe(|| {
        eframe::run_native("JARVIG", options, create)
    }));
    let lost = device.is_some_and(|(gpu, device)| {
        // A loss may be reported only once the device's work has ended.
        if !gpu.is_lost() {
            device.poll(wgpu::PollType::wait_indefinitely()).ok();
        }
        gpu.is_lost()
    });
    if lost && editor.leaving != Leaving::Now {
        return Ok(Ending::DeviceLost);
    }
    (ran.unwrap_or_else(|panic| resume_unwind(panic))).map_err(explain)?;
    Ok(Ending::Closed)
}

fn explain(error: eframe::Error) -> anyhow::Error {
    match error {
        eframe::Error::WinitEventLoop(cause) => {
            tracing::debug!("no display: {cause}");
            anyhow!(
                "no display was found: the editor needs a desktop session (on Linux, DISPLAY or \
                 WAYLAND_DISPLAY must name a running one). `jarvig render --out world.png` and \
                 the other commands work without one"
            )
        }
        eframe::Error::Wgpu(WgpuError::RequestDeviceError(cause)) => {
            RenderError::Device(cause.to_string()).into()
        }
        eframe::Error::Wgpu(cause) => RenderError::NoAdapter(cause.to_string()).into(),
        eframe::Error::AppCreation(cause) => anyhow!("{cause}"),
        other => anyhow!("the editor's window could not be opened: {other}"),
    }
}

impl eframe::App for Window<'_> {
    fn raw_input_hook(&mut self, ctx: &Context, raw: &mut egui::RawInput) {
        if self.pacer.pace(&mut raw.events) {
            ctx.request_repaint();
        }
    }

    /// This runs while the window is hidden too, so the link is always read.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        self.editor.update(Instant::now());
        if let Some(delay) = self.editor.next_frame_in() {
            ctx.request_repaint_after(delay);
        }
        let closing = |it: &Self| it.editor.leaving == Leaving::Now || it.graphics.gpu().is_lost();
        if ctx.input(|input| input.viewport().close_requested()) && !closing(self) {
            self.editor.apply([Intent::Run(Action::Quit)]);
            if !closing(self) {
                ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            }
        }
        if closing(self) {
            ctx.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        if self.graphics.gpu().is_lost() {
            return;
        }
        tracing::trace!(target: "jarvig::frames", "frame {}", ui.cumulative_frame_nr());
        if let Some(delay) = self.graphics.prepare(self.editor, self.blobs) {
            ui.request_repaint_after(delay);
        }
        panels::show(ui, self.editor, &mut self.graphics);
    }

    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        theme::PANEL.to_normalized_gamma_f32()
    }
}
