//! egui's painter panics on a device that is lost in mid-frame. Were that to unwind through the
//! event loop, the loop could never open another window.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use eframe::{EframeWinitApplication as Eframe, UserEvent};
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, StartCause, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::window::WindowId;

type Panic = Box<dyn Any + Send>;

/// Passes events on to eframe. At a panic it ends the loop in good order.
pub struct Guard<'a> {
    inner: Eframe<'a>,
    panic: Option<Panic>,
}

impl<'a> Guard<'a> {
    pub fn new(inner: Eframe<'a>) -> Self {
        Self { inner, panic: None }
    }

    /// Closes the window, and returns the panic if there was one.
    pub fn finish(self) -> Option<Panic> {
        let dropped = catch_unwind(AssertUnwindSafe(|| drop(self.inner)));
        self.panic.or(dropped.err())
    }

    fn pass(&mut self, events: &ActiveEventLoop, call: impl FnOnce(&mut Eframe<'a>)) {
        if self.panic.is_none() {
            self.panic = catch_unwind(AssertUnwindSafe(|| call(&mut self.inner))).err();
        }
        if self.panic.is_some() {
            events.exit();
        }
    }
}

impl ApplicationHandler<UserEvent> for Guard<'_> {
    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        self.pass(events, |app| app.new_events(events, cause));
    }

    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.pass(events, |app| app.resumed(events));
    }

    fn user_event(&mut self, events: &ActiveEventLoop, event: UserEvent) {
        self.pass(events, |app| app.user_event(events, event));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        self.pass(events, |app| app.window_event(events, window, event));
    }

    fn device_event(&mut self, events: &ActiveEventLoop, device: DeviceId, event: DeviceEvent) {
        self.pass(events, |app| app.device_event(events, device, event));
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.pass(events, |app| app.about_to_wait(events));
    }

    fn suspended(&mut self, events: &ActiveEventLoop) {
        self.pass(events, |app| app.suspended(events));
    }

    fn exiting(&mut self, events: &ActiveEventLoop) {
        self.pass(events, |app| app.exiting(events));
    }
}
