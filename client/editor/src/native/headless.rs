//! The editor with a texture in place of its window, for the benchmark. A frame does all that a
//! window's does, short of presenting it.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use eframe::egui_wgpu::{
    RenderState, RendererOptions, ScreenDescriptor, WgpuConfiguration, WgpuSetup,
};
use egui::{Context, Event, FullOutput, Pos2, RawInput, Rect, vec2};
use jarvig_link::LinkOptions;
use jarvig_protocol::Invite;
use jarvig_view::ViewId;

use super::window::choose_device;
use crate::framework::{Intent, Level, Pane, ViewRenderer};
use crate::graphics::{Graphics, texture_descriptor};
use crate::inspector::Inspector;
use crate::peers::Peers;
use crate::session::Session;
use crate::settings::UserSettings;
use crate::shell::input;
use crate::theme;
use crate::tools::scatter::{ScatterTool, Settings};
use crate::tools::transform::{HandleShape, TransformTool};
use crate::waker::Waker;
pub use crate::widgets::keys::keystroke;

/// In points.
const SIZE: [u32; 2] = [1440, 900];
/// Nobody sees the screen, so it has a pixel for this many points each way. That spares a software
/// adapter much, and the UI thread nothing.
const COARSENESS: u32 = 10;

/// An editor that remembers nothing.
pub struct Headless {
    session: Session,
    graphics: Graphics,
    state: RenderState,
    screen: wgpu::TextureView,
    ctx: Context,
    settings: UserSettings,
    opened: Instant,
}

/// What a person would read off the screen.
#[derive(Clone, Debug, PartialEq)]
pub struct Facts {
    /// None until the world has loaded.
    pub entities: usize,
    /// The outliner's rows that are not folded or filtered away.
    pub rows: usize,
    /// The row at the top of the outliner.
    pub scroll: f64,
    /// What the outliner's search has found, once it has ended.
    pub matches: Option<usize>,
    /// How many entities are selected.
    pub selected: usize,
    /// How many of them the inspector shows.
    pub inspected: usize,
    /// How many commands the gesture that is under way would send.
    pub sketched: usize,
    /// The world's revision.
    pub revision: u64,
    /// Whether an edit, an asset or a part of the scene is on its way.
    pub is_waiting: bool,
    /// Where the main camera is.
    pub eye: [f64; 3],
    /// Where colleagues' drags have come to.
    pub drags: Vec<[f64; 3]>,
    /// The last error in the output log.
    pub error: Option<String>,
}

impl Headless {
    /// Starts to join a world.
    pub fn open(invite: Invite, options: LinkOptions) -> Result<Self> {
        let mut config = WgpuConfiguration::default();
        if let WgpuSetup::CreateNew(setup) = &mut config.wgpu_setup {
            choose_device(setup, || {});
        }
        let state = pollster::block_on(async {
            let instance = config.wgpu_setup.new_instance().await;
            RenderState::create(&config, &instance, None, RendererOptions::default()).await
        })?;
        let size = SIZE.map(|side| side / COARSENESS);
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
        let screen = texture_descriptor("screen", size, state.target_format, usage);
        let screen = state.device.create_texture(&screen);
        let (ctx, settings) = (Context::default(), UserSettings::new(None));
        theme::install(&ctx);
        input::configure(&ctx);
        Ok(Self {
            graphics: Graphics::new(&state)?,
            session: Session::open(options, invite.into(), &settings, &Waker::default())?,
            screen: screen.create_view(&Default::default()),
            state,
            ctx,
            settings,
            opened: Instant::now(),
        })
    }

    /// The first part of a frame: takes in what the server has sent.
    pub fn update(&mut self) {
        self.session.editor.update(Instant::now());
    }

    /// The rest of a frame, up to handing it to the GPU. Says whether the next is due at once.
    pub fn draw(&mut self, events: Vec<Event>) -> bool {
        let size = vec2(SIZE[0] as f32, SIZE[1] as f32);
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, size)),
            time: Some(self.opened.elapsed().as_secs_f64()),
            events,
            ..RawInput::default()
        };
        let output = self.ctx.run_ui(input, |ui| {
            self.session.show(ui, &mut self.graphics, &self.settings);
        });
        let is_due =
            (output.viewport_output.values()).any(|output| output.repaint_delay == Duration::ZERO);
        self.paint(output);
        is_due
    }

    fn paint(&self, mut output: FullOutput) {
        let RenderState { device, queue, .. } = &self.state;
        let mut painter = self.state.renderer.write();
        for (id, changes) in output.textures_delta.set.drain() {
            (changes.iter()).for_each(|change| painter.update_texture(device, queue, id, change));
        }
        let meshes = self.ctx.tessellate(output.shapes, output.pixels_per_point);
        let screen = ScreenDescriptor {
            size_in_pixels: SIZE.map(|side| side / COARSENESS),
            pixels_per_point: 1.0 / COARSENESS as f32,
        };
        let mut encoder = device.create_command_encoder(&Default::default());
        let uploads = painter.update_buffers(device, queue, &mut encoder, &meshes, &screen);
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.screen,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations::default(),
            })],
            ..Default::default()
        });
        painter.render(&mut pass.forget_lifetime(), &meshes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        (output.textures_delta.free.drain()).for_each(|id| painter.free_texture(&id));
    }

    /// Returns when the GPU has drawn every frame.
    pub fn wait_for_gpu(&self) -> Result<()> {
        (self.state.device).poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    /// The name of what it draws with.
    pub fn adapter(&self) -> String {
        self.graphics.gpu.adapter_name().to_string()
    }

    /// Chooses the menu entry with this label.
    pub fn run(&mut self, label: &str) -> Result<()> {
        let action = self.session.editor.registry.action(label);
        let action = action.with_context(|| format!("no menu has \"{label}\""))?;
        self.session.editor.apply([Intent::run(action)]);
        Ok(())
    }

    /// Where the panel with this title is, if it shows.
    pub fn panel(&self, title: &str) -> Option<Rect> {
        let editor = &self.session.editor;
        let panel = (editor.registry.panels.iter()).find(|panel| panel.title == title)?;
        editor.layout.shown_rect(panel.pane)
    }

    /// Where the tip of one of the gizmo's arrows is.
    pub fn handle(&self) -> Option<Pos2> {
        let editor = &self.session.editor;
        let view = editor.views.camera(ViewId::Main).projection();
        let shapes = editor.get::<TransformTool>().gizmo?.shapes(&view);
        let tip = shapes.into_iter().find_map(|(_, shape)| match shape {
            HandleShape::Shaft([_, tip]) => Some((tip - view.size).as_vec2()),
            _ => None,
        })?;
        Some(editor.layout.rect(Pane::VIEWPORT)?.max + vec2(tip.x, tip.y))
    }

    /// Where a point of the world shows.
    pub fn place_of(&self, point: [f64; 3]) -> Option<Pos2> {
        let editor = &self.session.editor;
        let view = editor.views.camera(ViewId::Main).projection();
        let at = (view.point(point.into())?.0 - view.size).as_vec2();
        Some(editor.layout.rect(Pane::VIEWPORT)?.max + vec2(at.x, at.y))
    }

    /// Sets the scatter brush's radius, and how many it places in 100 m².
    pub fn set_scatter_brush(&mut self, radius: f64, density: f64) {
        let set = move |tool: &mut ScatterTool, _: &mut _| {
            tool.settings = Settings {
                radius,
                density,
                spacing: 0.5,
                ..tool.settings
            };
        };
        self.session
            .editor
            .apply([crate::framework::Intent::with(set)]);
    }

    /// How things stand.
    pub fn facts(&self) -> Facts {
        let editor = &self.session.editor;
        let outliner = &editor.world.hierarchy;
        let error = (editor.log.lines().iter()).rfind(|line| line.level == Level::Error);
        let progress = self.graphics.progress();
        let loading = progress.assets_pending + progress.instances_pending;
        let sheet = editor.get::<Inspector>().model.sheet();
        let labels = editor.get::<Peers>().labels.iter();
        Facts {
            entities: outliner.entity_count(),
            rows: outliner.row_count(),
            scroll: outliner.scroll(),
            matches: outliner.match_count().filter(|_| !outliner.is_searching()),
            selected: editor.selection.entities().len(),
            inspected: sheet.map_or(0, |sheet| sheet.entities.len()),
            sketched: editor.views.sketch.commands.len(),
            revision: editor.replica().revision(),
            is_waiting: editor.status().pending + loading > 0,
            eye: editor.views.camera(ViewId::Main).camera().position.into(),
            drags: labels.map(|(at, _)| at.to_array()).collect(),
            error: error.map(|line| line.text.clone()),
        }
    }
}
