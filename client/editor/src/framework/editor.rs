//! Runs the features: link events and intents go in, and the panels read the result.

use std::ops::Deref;
use std::time::Duration;

use egui::{Key, Modifiers};
use jarvig_link::{Event as LinkEvent, Link};
use jarvig_platform::Instant;
use jarvig_view::{CameraSettings, EditorCamera, ViewId};
use serde::{Deserialize, Serialize};

use super::action::Action;
use super::context::{Context, Leaving};
use super::feature::{Feature, FeatureSettings, Pointer, Tool};
use super::intent::{Intent, Work};
use super::log::Level;
use super::registry::Registry;
use super::world::World;
use crate::scene::{GizmoMode, Options};

/// A flood of updates is spread over frames, so that the window still answers.
const POLL_TIME: Duration = Duration::from_millis(25);
/// How often a world that is loading is looked in on.
const LOADING_INTERVAL: Duration = Duration::from_millis(30);

/// The editor apart from its window. It lends its context only to be read.
pub struct Editor {
    cx: Context,
}

impl Deref for Editor {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.cx
    }
}

impl Editor {
    pub fn new(registry: Registry, link: Link, world: World) -> Self {
        let cx = Context::new(registry, link, world);
        Self { cx }
    }

    /// For the window and the session. A feature changes the context through an [`Intent`].
    pub fn context_mut(&mut self) -> &mut Context {
        &mut self.cx
    }

    /// Takes in what the server has sent. Call it before each frame.
    pub fn update(&mut self, now: Instant) {
        let (cx, start) = (&mut self.cx, Instant::now());
        cx.now = now;
        cx.notice.take_if(|notice| notice.until <= now);
        cx.finish_loading();
        while self.cx.world.loading.is_none()
            && let Some(event) = self.cx.link.poll()
        {
            self.receive(event);
            if start.elapsed() > POLL_TIME {
                self.cx.request_frame();
                break;
            }
        }
        self.cx.each_feature(|feature, cx| feature.begin_frame(cx));
        self.update_features();
        if self.window.leaving == Leaving::WhenSaved && self.is_safe_to_leave() {
            self.cx.window.leaving = Leaving::Now;
        }
        self.cx.measure_scene();
    }

    fn receive(&mut self, event: LinkEvent) {
        let cx = &mut self.cx;
        match event {
            LinkEvent::Updated(update) => {
                cx.world.types_version += u64::from(update.types_changed);
                return cx.take_update(update.baseline, update.outline);
            }
            LinkEvent::Answered(request, answer) => return cx.take_answer(request, answer),
            LinkEvent::Found(query, result) => return cx.take_result(query, *result),
            LinkEvent::Disconnected(_) => cx.note_outage(),
            LinkEvent::Recovered(ref requests) => cx.adopt_recovered(requests),
            LinkEvent::QueueWarning(_) => cx.requests.queue_has_failed = true,
            _ => {}
        }
        cx.each_feature(|feature, cx| feature.link_event(cx, &event));
    }

    /// Has the features follow the context, and again if that changed what they follow. So the order
    /// in which they are registered does not matter.
    fn update_features(&mut self) {
        let cx = &mut self.cx;
        loop {
            let selection = cx.selection.version();
            cx.follow_tool();
            cx.follow_selection();
            if cx.is_preview_stale() {
                cx.refresh_preview();
            }
            cx.follow_snapshot();
            cx.each_feature(|feature, cx| feature.update(cx));
            let has_cancelled = cx.views.gesture.is_none() && cx.views.gesture_tool.is_some();
            if !has_cancelled && !cx.is_preview_stale() && selection == cx.selection.version() {
                break;
            }
        }
    }

    pub fn apply(&mut self, intents: impl IntoIterator<Item = Intent>) {
        for intent in intents {
            self.cx.window.needs_frame |= intent.redraws;
            match intent.work {
                Work::Run(action) => self.run(action),
                Work::Call(work) => {
                    if intent.commits {
                        self.commit();
                    }
                    self.cx.pane = intent.pane.unwrap_or(self.cx.pane);
                    work(&mut self.cx);
                }
            }
            self.update_features();
        }
    }

    fn commit(&mut self) {
        let before = self.requests.predictions.version;
        self.cx.each_feature(|feature, cx| feature.commit(cx));
        // The next edit builds on this one.
        if before != self.requests.predictions.version {
            self.update_features();
        }
    }

    fn run(&mut self, action: Action) {
        if action.has_key(&self.preferences, Modifiers::NONE, Key::Escape) && self.can_escape() {
            self.escape();
        } else if action.can_run(self) {
            self.commit();
            action.run(&mut self.cx);
            // The link may just have failed to put the last edit on disk.
            if self.window.leaving == Leaving::WhenSaved {
                self.update(self.now);
            }
        } else if let Some(obstacle) = self.obstacle().filter(|_| action.edits) {
            self.cx.requests.last_edit_was_unsent |= action.makes_step;
            self.cx.tell(self.cx.pane, Level::Warning, obstacle);
        }
    }

    /// Ends a gesture, else a mode, else the use of a tool.
    fn escape(&mut self) {
        let cx = &mut self.cx;
        let features = cx.registered();
        let in_mode = features.filter(|(_, state)| state.feature().is_in_mode(cx));
        let latest = in_mode.map(|(index, _)| index).max();
        match latest {
            _ if cx.views.gesture.is_some() => cx.views.gesture = None,
            Some(index) => {
                cx.with_index(index, |state, cx| state.feature_mut().escape(cx));
            }
            None => cx.views.tool = cx.registry.default_tool,
        }
    }

    /// Offers a press in a view to the tool in use, and then to the tool `Fallback`.
    pub fn press<Fallback: Tool>(&mut self, view: ViewId, pointer: Pointer) {
        self.cancel_gesture();
        self.apply([Intent::new(move |cx| {
            cx.enter_view(view);
            let mut tools = [cx.views.tool, cx.index_of::<Fallback>()].into_iter();
            let taker = tools.find(|index| {
                cx.with_tool(*index, |tool, cx| tool.press(cx, view, pointer)) == Some(true)
            });
            (cx.views.gesture, cx.views.gesture_tool) = (taker.map(|_| view), taker);
        })]);
    }

    pub fn drag(&mut self, pointer: Pointer, seconds: f64) {
        if let Some((view, index)) = self.views.gesture.zip(self.views.gesture_tool) {
            self.cx
                .with_tool(index, |tool, cx| tool.drag(cx, view, pointer, seconds));
            self.update_features();
        }
    }

    pub fn release(&mut self, pointer: Pointer) {
        self.apply([Intent::new(move |cx| {
            if let Some((view, index)) = cx.views.gesture.take().zip(cx.views.gesture_tool.take()) {
                cx.with_tool(index, |tool, cx| tool.release(cx, view, pointer));
            }
        })]);
    }

    pub fn cancel_gesture(&mut self) {
        self.apply([Intent::new(|cx| cx.views.gesture = None).keeping_drafts()]);
    }

    /// When the next frame is due if nothing happens. `None` is never.
    pub fn next_frame_in(&mut self) -> Option<Duration> {
        let own = [
            std::mem::take(&mut self.cx.window.needs_frame).then_some(Duration::ZERO),
            (self.notice.as_ref()).map(|notice| notice.until.saturating_duration_since(self.now)),
            self.world.loading.as_ref().map(|_| LOADING_INTERVAL),
            self.status().changes_in(),
        ];
        let features = self.features().map(|feature| feature.wakes_in(self));
        own.into_iter().chain(features).flatten().min()
    }

    /// What is under way and would not outlive this editor, such as "An import".
    pub fn unfinished_work(&self) -> Option<&'static str> {
        self.features().find_map(Feature::unfinished_work)
    }

    pub fn is_safe_to_leave(&self) -> bool {
        self.unfinished_work().is_none() && self.status().is_safe_to_leave()
    }

    /// Leaves without waiting for unfinished work.
    pub fn leave_now(&mut self) {
        self.cx.window.leaving = Leaving::Now;
        self.cx.each_feature(|feature, _| feature.abandon_work());
        self.cx.request_frame();
    }

    pub fn view_settings(&self) -> ViewSettings {
        let (views, mut features) = (&self.views, FeatureSettings::new());
        (self.features()).for_each(|feature| feature.save_settings(&mut features));
        let mut cameras = Vec::from(views.cameras.map(|camera| camera.settings()));
        let homes = ViewId::ALL.map(|view| EditorCamera::home(view).settings());
        while cameras
            .last()
            .is_some_and(|last| *last == homes[cameras.len() - 1])
        {
            cameras.pop();
        }
        ViewSettings {
            cameras: (!views.frames_world).then_some(cameras),
            options: StoredOptions {
                shared: views.options,
                features,
            },
        }
    }

    pub fn restore_view_settings(&mut self, settings: &ViewSettings) {
        let (views, StoredOptions { shared, features }) = (&mut self.cx.views, &settings.options);
        views.options = *shared;
        for mode in GizmoMode::ALL {
            views.options.steps.set(mode, shared.steps.of(mode));
        }
        views.frames_world &= settings.cameras.is_none();
        let stored = settings.cameras.iter().flatten();
        for (camera, stored) in views.cameras.iter_mut().zip(stored) {
            camera.restore(stored);
        }
        self.cx
            .each_feature(|feature, _| feature.restore_settings(features));
    }
}

/// What is kept of the views and the tools until a world is next opened.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ViewSettings {
    /// None until the user has moved one. Those at the end that are still at home are left out.
    pub cameras: Option<Vec<CameraSettings>>,
    options: StoredOptions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct StoredOptions {
    #[serde(flatten)]
    shared: Options,
    #[serde(flatten)]
    features: FeatureSettings,
}
