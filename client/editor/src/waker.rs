//! Asking for a frame from another thread.

use std::sync::{Arc, Mutex, PoisonError};

use egui::Context;

/// Asks for a frame, from any thread, of whichever window is open.
#[derive(Clone, Default)]
pub struct Waker(Arc<Mutex<Option<Context>>>);

impl Waker {
    pub fn wake(&self) {
        if let Some(ctx) = &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            ctx.request_repaint();
        }
    }

    pub fn attach(&self, ctx: &Context) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(ctx.clone());
    }
}
