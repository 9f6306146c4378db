//! JARVIG's renderer: a snapshot and assets in, pixels out.
//!
//! Once a frame, [`Renderer::prepare`] brings the GPU's copy of the scene up to date. Then
//! [`Renderer::draw`] draws it into any number of [`View`]s, each with its own [`Camera`].

mod assets;
mod camera;
mod compute;
mod error;
mod gpu;
mod passes;
mod position;
mod probes;
mod renderer;
mod resources;
mod scene;
mod timing;
mod uniforms;
mod view;

pub use assets::{BlobSource, BlobState};
pub use camera::{Camera, Projection};
pub use error::RenderError;
pub use gpu::Gpu;
pub use probes::ProbeStatus;
pub use renderer::{Progress, Renderer, Savings};
pub use scene::Staging;
pub use view::{FrameStats, Overlays, View};
