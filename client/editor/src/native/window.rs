//! The window. It borrows the editor, so that losing the GPU loses nothing else.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::anyhow;
use eframe::UserEvent;
use eframe::egui_wgpu::{SurfaceErrorAction, WgpuSetup, WgpuSetupCreateNew};
use egui::{Vec2, ViewportBuilder, vec2};
use jarvig_render::{Gpu, RenderError};
use winit::event_loop::EventLoop;
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;

use super::App;
use super::frames::Window;
use super::guard::Guard;
use crate::settings::SettingsFile;
use crate::shell::input;
use crate::theme;
use crate::widgets::grab;

/// In points. eframe keeps a new window within the screen.
const FIRST_SIZE: Vec2 = vec2(1440.0, 900.0);
const SMALLEST: Vec2 = vec2(640.0, 360.0);

/// Why a window went away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Closed,
    /// Its device or its surface was lost.
    GraphicsLost,
}

/// What a window's graphics have gone through.
#[derive(Default)]
pub(super) struct Health {
    has_adapter: AtomicBool,
    has_device: AtomicBool,
    pub is_lost: AtomicBool,
    /// Whether the user has closed it.
    pub is_closed: AtomicBool,
}

/// The user's display, on which windows can be opened one after another.
pub struct Desktop {
    events: EventLoop<UserEvent>,
    /// Of the last window.
    size: Option<Vec2>,
}

impl Desktop {
    pub fn open() -> anyhow::Result<Self> {
        let mut builder = EventLoop::with_user_event();
        // The default menu takes Cmd+Q for itself, and ends the process with no request to close.
        #[cfg(target_os = "macos")]
        winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
        let events = builder.build().map_err(|cause| {
            tracing::debug!("no display: {cause}");
            anyhow!(
                "no display was found: the editor needs a desktop session (on Linux, DISPLAY or \
                 WAYLAND_DISPLAY must name a running one). `jarvig render --out world.png` and \
                 the other commands work without one"
            )
        })?;
        Ok(Self { events, size: None })
    }

    /// Opens a window, and returns when it is gone.
    pub(super) fn show(&mut self, app: &mut App) -> anyhow::Result<Ending> {
        let remembered = || (app.settings.load::<[f32; 2]>(SettingsFile::Window)).map(Vec2::from);
        let size = self
            .size
            .or_else(remembered)
            .filter(|size| size.is_finite());
        let size = self.size.insert(size.unwrap_or(FIRST_SIZE).max(SMALLEST));
        let health = Arc::new(Health::default());
        let (options, mut failure) = (options(*size, &health), None);
        let create: eframe::AppCreator<'_> = Box::new(|creation| {
            let state = creation.wgpu_render_state.clone().ok_or("no renderer")?;
            health.has_device.store(true, Relaxed);
            let gpu = Gpu::new(&state.adapter, state.device.clone(), state.queue.clone());
            let gpu = gpu.map_err(|error| failure.insert(error).to_string())?;
            theme::install(&creation.egui_ctx);
            input::configure(&creation.egui_ctx);
            let is_wayland = std::env::var_os("WAYLAND_DISPLAY").is_some_and(|it| !it.is_empty());
            if cfg!(target_os = "macos") || cfg!(unix) && is_wayland {
                grab::use_lock(&creation.egui_ctx);
            }
            app.waker.attach(&creation.egui_ctx);
            Ok(Box::new(Window::new(app, (state, gpu), &health, size)))
        });
        let native = eframe::create_native("JARVIG", options, create, &self.events);
        let mut guard = Guard::new(native);
        let ran = self.events.run_app_on_demand(&mut guard);
        let panic = guard.finish();

        let is_lost = health.is_lost.load(Relaxed);
        if is_lost && !health.is_closed.load(Relaxed) {
            return Ok(Ending::GraphicsLost);
        }
        if let Some(panic) = panic.filter(|_| !is_lost) {
            std::panic::resume_unwind(panic);
        }
        ran.map_err(|cause| anyhow!("the editor's window has failed: {cause}"))?;
        // eframe logs why it could not start, and keeps the error to itself.
        match failure {
            Some(error) => Err(error.into()),
            None if health.has_device.load(Relaxed) => Ok(Ending::Closed),
            None if health.has_adapter.load(Relaxed) => {
                Err(RenderError::Device("the window could not get one".into()).into())
            }
            None => Err(RenderError::NoAdapter("none can draw in a window".into()).into()),
        }
    }
}

fn options(size: Vec2, health: &Arc<Health>) -> eframe::NativeOptions {
    let mut options = eframe::NativeOptions {
        viewport: ViewportBuilder::default()
            .with_title("JARVIG")
            .with_app_id("jarvig")
            .with_inner_size(size)
            .with_min_inner_size(SMALLEST),
        // The renderer dithers its own picture.
        dithering: false,
        ..Default::default()
    };
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        let health = health.clone();
        choose_device(setup, move || health.has_adapter.store(true, Relaxed));
    }
    let health = health.clone();
    let otherwise = options.wgpu_options.on_surface_status.clone();
    options.wgpu_options.on_surface_status = Arc::new(move |status| match status {
        wgpu::CurrentSurfaceTexture::Lost => {
            health.is_lost.store(true, Relaxed);
            // This also asks for the frame in which the window closes.
            SurfaceErrorAction::RecreateSurface
        }
        status => otherwise(status),
    });
    options
}

/// Asks for a device that the renderer can use. `found` is called once there is an adapter.
pub fn choose_device(setup: &mut WgpuSetupCreateNew, found: impl Fn() + Send + Sync + 'static) {
    // eframe would fall back on OpenGL, which the renderer cannot use.
    let backends = wgpu::Backends::from_env().unwrap_or(wgpu::Backends::PRIMARY);
    setup.instance_descriptor.backends = backends;
    setup.device_descriptor = Arc::new(move |adapter| {
        found();
        Gpu::device_descriptor(adapter)
    });
}
