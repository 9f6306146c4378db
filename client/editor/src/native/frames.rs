//! What happens in each frame of a window: the start screen, or a world.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use eframe::egui_wgpu::RenderState;
use egui::{Context, Vec2, ViewportCommand};
use jarvig_render::Gpu;
use wgpu::PollType;

use super::App;
use super::visit::{close_session, keep_served, open_session, start_screen};
use super::window::Health;
use crate::framework::{FeatureSettings, Intent, Keymap, Leaving, Level, Registry};
use crate::graphics::Graphics;
use crate::settings::SettingsFile;
use crate::shell::QUIT;
use crate::shell::input::InputPacer;
use crate::start::{Section, show_start_screen};
use crate::{features, theme};

pub struct Window<'a> {
    app: &'a mut App,
    state: RenderState,
    gpu: Gpu,
    /// Of the world that is open.
    graphics: Option<Graphics>,
    health: &'a Health,
    size: &'a mut Vec2,
    pacer: InputPacer,
    /// For the keys, which are known before any world is.
    registry: Registry,
    preferences: FeatureSettings,
    title: String,
}

impl<'a> Window<'a> {
    pub(super) fn new(
        app: &'a mut App,
        (state, gpu): (RenderState, Gpu),
        health: &'a Health,
        size: &'a mut Vec2,
    ) -> Self {
        Self {
            preferences: (app.settings.load(SettingsFile::Preferences)).unwrap_or_default(),
            app,
            state,
            gpu,
            graphics: None,
            health,
            size,
            pacer: InputPacer::default(),
            registry: features::registry(),
            title: String::new(),
        }
    }

    fn is_ending(&self) -> bool {
        self.health.is_closed.load(Relaxed)
            || self.health.is_lost.load(Relaxed)
            || self.gpu.is_lost()
    }

    fn update_start_screen(&mut self, is_asked_to_close: bool) {
        let app = &mut *self.app;
        self.health.is_closed.fetch_or(is_asked_to_close, Relaxed);
        app.start.warnings.extend(app.settings.errors());
        match (app.start.take_target())
            .map(|target| open_session(target, &app.settings, &app.waker))
        {
            Some(Ok(session)) => app.session = Some(session),
            Some(Err(error)) => app.start.fail(Section::Join, &error),
            None => {}
        }
    }

    fn update_world(&mut self, ctx: &Context, is_asked_to_close: bool) -> Option<()> {
        let session = self.app.session.as_mut()?;
        session.editor.update(Instant::now());
        keep_served(session, &mut self.app.takeover, &self.app.settings);
        let editor = &mut session.editor;
        if self.graphics.is_none() {
            let line = format!("Drawing with {}", self.gpu.adapter_name());
            editor.context_mut().log.write(Level::Info, &line);
            // It takes over the device's reports, that of its loss among them.
            let graphics = self.graphics.insert(Graphics::new(&self.state).ok()?);
            self.gpu = graphics.gpu.clone();
        }
        if let Some(delay) = editor.next_frame_in() {
            ctx.request_repaint_after(delay);
        }
        if is_asked_to_close && editor.window.leaving != Leaving::Now {
            editor.apply([Intent::run(QUIT)]);
        }
        if std::mem::take(&mut editor.context_mut().window.restarts_graphics) {
            self.state.device.destroy();
            self.state.device.poll(PollType::wait_indefinitely()).ok();
        }
        if editor.window.leaving == Leaving::Now && editor.window.quits {
            self.health.is_closed.store(true, Relaxed);
        } else if editor.window.leaving == Leaving::Now {
            self.preferences = editor.preferences.clone();
            close_session(self.app.session.take()?, &self.app.settings, true);
            self.app.takeover = None;
            (self.app.start, self.graphics) = (start_screen(&self.app.settings), None);
        }
        Some(())
    }

    fn keep_title(&mut self, ctx: &Context) {
        let title = match &self.app.session {
            Some(session) => format!("{} – JARVIG", session.editor.title()),
            None => "JARVIG".into(),
        };
        if self.title != title {
            self.title.clone_from(&title);
            ctx.send_viewport_cmd(ViewportCommand::Title(title));
        }
    }

    fn remember_size(&mut self, ctx: &Context) {
        let fills_screen =
            |info: &egui::ViewportInfo| info.maximized.or(info.fullscreen) == Some(true);
        let size = ctx.viewport_rect().size() * ctx.zoom_factor();
        if !ctx.input(|input| fills_screen(input.viewport())) && (size - *self.size).length() > 1.0
        {
            *self.size = size;
            let size: [f32; 2] = size.round().into();
            self.app.settings.save(SettingsFile::Window, &size);
        }
    }
}

impl Drop for Window<'_> {
    fn drop(&mut self) {
        // A loss may be reported only once the device's work has ended.
        if !self.gpu.is_lost() {
            self.state.device.poll(PollType::wait_indefinitely()).ok();
        }
        self.health.is_lost.fetch_or(self.gpu.is_lost(), Relaxed);
    }
}

impl eframe::App for Window<'_> {
    fn raw_input_hook(&mut self, ctx: &Context, raw: &mut egui::RawInput) {
        let keymap = match &self.app.session {
            Some(session) => session.editor.keymap(),
            None => Keymap {
                registry: &self.registry,
                preferences: &self.preferences,
            },
        };
        if self.pacer.pace(ctx, keymap, &mut raw.events) {
            ctx.request_repaint();
        }
    }

    /// This runs while the window is hidden too, so the link is always read.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        let is_asked = ctx.input(|input| input.viewport().close_requested()) && !self.is_ending();
        if self.app.session.is_none() {
            self.update_start_screen(is_asked);
        }
        if !self.is_ending() {
            self.update_world(ctx, is_asked);
        }
        self.keep_title(ctx);
        if self.is_ending() {
            ctx.send_viewport_cmd(ViewportCommand::Close);
        } else if is_asked {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        if self.is_ending() {
            return;
        }
        tracing::trace!(target: "jarvig::frames", "frame {}", ui.cumulative_frame_nr());
        self.remember_size(ui);
        let app = &mut *self.app;
        if let (Some(session), Some(graphics)) = (&mut app.session, &mut self.graphics) {
            session.show(ui, graphics, &app.settings);
        } else if let Some(choice) = show_start_screen(ui, &mut app.start) {
            app.start.choose(choice, &app.settings, &app.waker);
        } else if (QUIT.binding().keys(&self.preferences).iter())
            .filter(|key| key.modifiers.command || !ui.text_edit_focused())
            .any(|key| ui.input_mut(|input| input.consume_shortcut(key)))
        {
            ui.send_viewport_cmd(ViewportCommand::Close);
        }
        ui.output(|output| self.pacer.follow_copies(output));
    }

    /// Quit in the macOS Dock, or logging out, cannot be refused, and the process ends after this.
    fn on_exit(&mut self) {
        let is_forced = cfg!(target_os = "macos") && !self.is_ending();
        if let Some(session) = self.app.session.take_if(|_| is_forced) {
            close_session(session, &self.app.settings, false);
        }
    }

    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        theme::PANEL.to_normalized_gamma_f32()
    }
}
