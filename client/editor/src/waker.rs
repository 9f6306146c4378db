//! Asking for a frame from another thread.

use std::sync::{Arc, Mutex};

use egui::Context;
use jarvig_platform::lock;

/// Asks for a frame, from any thread, of whichever window is open.
#[derive(Clone, Default)]
pub struct Waker(Arc<Mutex<Option<Context>>>);

impl Waker {
    pub fn wake(&self) {
        if let Some(ctx) = &*lock(&self.0) {
            ctx.request_repaint();
        }
    }

    pub fn attach(&self, ctx: &Context) {
        *lock(&self.0) = Some(ctx.clone());
    }
}
