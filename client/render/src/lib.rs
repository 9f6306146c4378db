//! JARVIG's renderer: a snapshot and assets in, pixels out.
//!
//! Once a frame, [`Renderer::prepare`] brings the GPU's copy of the scene up to date. Then
//! [`Renderer::draw`] draws it into any number of [`View`]s, each with its own [`Camera`].
//!
//! Each module uses only those before it: `gpu`, `assets`, `scene`, `passes`, `probes`, `view`,
//! `renderer`. The others are plain data that any may use.

mod assets;
mod camera;
mod error;
mod gpu;
mod instance_flags;
mod passes;
mod position;
mod probes;
mod renderer;
mod scene;
mod serial;
mod shaders;
mod view;

pub use assets::{BlobSource, BlobState};
pub use camera::{Camera, Lens, Projection};
pub use error::RenderError;
pub use gpu::Gpu;
pub use passes::{Optimizations, Overlays};
pub use probes::ProbeStatus;
pub use renderer::Renderer;
pub use scene::{Progress, Prop, SceneOverrides, Shading};
pub use view::{FrameStats, View};
