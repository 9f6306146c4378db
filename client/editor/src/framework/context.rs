//! What all features share. A feature keeps its own state; only what several of them read is here.

use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use egui::{Id, Ui};
use jarvig_link::Link;
use jarvig_platform::Instant;
use jarvig_protocol::printable;
use jarvig_view::ViewId;

use super::action::Action;
use super::feature::{Feature, FeatureSettings};
use super::layout::{DockArea, Layout, Pane};
use super::log::{Level, OutputLog};
use super::registry::{Registered, Registry};
use super::requests::Requests;
use super::views::Views;
use super::world::World;
use crate::selection::SelectionService;

const NOTICE_TIME: Duration = Duration::from_secs(8);

/// A refusal or a hint, shown for a while where the user acted.
#[derive(Clone)]
pub struct Notice {
    pub pane: Pane,
    pub level: Level,
    pub text: String,
    pub offer: Option<Offer>,
    pub(super) until: Instant,
}

/// A notice's button: its text, and what it does.
pub type Offer = (&'static str, Rc<dyn Fn(&mut Context)>);

/// What only the UI toolkit can do, at the start of the next frame.
#[derive(Clone, Debug)]
pub enum UiRequest {
    /// Run an action once the dialog is gone. Until then no field could take the keyboard.
    Run(Action),
    Call(fn(&Ui)),
    /// Give the keyboard to a text field that holds this text, all of it selected.
    FocusField(Id, String),
    FocusPanel(Pane),
}

/// How far the user has got with leaving.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Leaving {
    #[default]
    No,
    /// As soon as no edit would be lost, and no work abandoned.
    WhenSaved,
    Now,
}

/// How far this editor takes part in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlayState {
    Off,
    Joining,
    Playing,
}

pub struct Context {
    pub link: Link,
    pub world: World,
    pub selection: SelectionService,
    pub views: Views,
    pub requests: Requests,
    pub log: OutputLog,
    pub notice: Option<Notice>,
    pub layout: Layout,
    /// The panel in which the user last acted.
    pub pane: Pane,
    /// What the user has chosen for every world.
    pub preferences: FeatureSettings,
    pub play: PlayState,
    pub window: WindowState,
    /// When this frame began.
    pub now: Instant,
    pub registry: Rc<Registry>,
    /// Each is absent while it runs.
    features: Vec<(TypeId, Option<Registered>)>,
}

/// What the editor asks of its window.
#[derive(Default)]
pub struct WindowState {
    pub ui_requests: VecDeque<UiRequest>,
    pub restarts_graphics: bool,
    pub leaving: Leaving,
    /// Whether leaving ends the program, and not only the visit to this world.
    pub quits: bool,
    pub(super) needs_frame: bool,
}

impl Context {
    pub(super) fn new(mut registry: Registry, link: Link, world: World) -> Self {
        let mut panels = registry.panels.iter();
        let first = panels.find(|panel| panel.area == DockArea::UpperLeft);
        Self {
            link,
            world,
            selection: SelectionService::default(),
            views: Views::new(registry.default_tool),
            requests: Requests::default(),
            log: OutputLog::default(),
            notice: None,
            layout: Layout::new(&registry.panels),
            pane: first.map_or(Pane::VIEWPORT, |panel| panel.pane),
            preferences: FeatureSettings::new(),
            play: PlayState::Off,
            window: WindowState::default(),
            now: Instant::now(),
            features: std::mem::take(&mut registry.features),
            registry: Rc::new(registry),
        }
    }

    /// A feature's state. A feature may ask only for those whose folders it imports. As no folders
    /// import each other in a circle, the one that it asks for is then never running.
    pub fn get<T: Feature>(&self) -> &T {
        let registered = self.features[self.index_of::<T>()].1.as_ref();
        let state = registered.and_then(|state| (state.feature() as &dyn Any).downcast_ref());
        state.expect("a feature has its own state as `self`")
    }

    /// Like [`Self::get`], to change it.
    pub fn with<T: Feature, R>(&mut self, work: impl FnOnce(&mut T, &mut Self) -> R) -> R {
        let done = self.with_index(self.index_of::<T>(), |state, cx| {
            let state = (state.feature_mut() as &mut dyn Any).downcast_mut()?;
            Some(work(state, cx))
        });
        done.flatten()
            .expect("a feature has its own state as `self`")
    }

    pub(super) fn index_of<T: Feature>(&self) -> usize {
        let index = (self.features.iter()).position(|(id, _)| *id == TypeId::of::<T>());
        index.expect("every feature is registered")
    }

    pub(super) fn with_index<R>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut Registered, &mut Self) -> R,
    ) -> Option<R> {
        let mut state = self.features.get_mut(index)?.1.take()?;
        let result = work(&mut state, self);
        self.features[index].1 = Some(state);
        Some(result)
    }

    pub(super) fn registered(&self) -> impl Iterator<Item = (usize, &Registered)> {
        let all = self.features.iter().enumerate();
        all.filter_map(|(index, (_, state))| Some((index, state.as_ref()?)))
    }

    /// Every feature but those that are running.
    pub fn features(&self) -> impl Iterator<Item = &dyn Feature> {
        self.registered().map(|(_, state)| state.feature())
    }

    pub(super) fn each_feature(&mut self, mut hook: impl FnMut(&mut dyn Feature, &mut Self)) {
        for index in 0..self.features.len() {
            self.with_index(index, |state, cx| hook(state.feature_mut(), cx));
        }
    }

    /// Whether the user is typing something that a new selection would disturb.
    pub fn has_draft(&self) -> bool {
        self.features().any(Feature::has_draft)
    }

    /// Says that something has changed which the last frame may not show.
    pub fn request_frame(&mut self) {
        self.window.needs_frame = true;
    }

    pub fn request_ui(&mut self, request: UiRequest) {
        self.window.ui_requests.push_back(request);
    }

    pub fn is_playing(&self) -> bool {
        self.play == PlayState::Playing
    }

    /// Whether a view shows what this user's pawn sees.
    pub fn is_walking(&self, view: ViewId) -> bool {
        self.is_playing() && view == ViewId::Main
    }

    /// Logs a line, and shows it in a panel.
    pub fn tell(&mut self, pane: Pane, level: Level, text: &str) {
        self.log.write(level, text);
        self.show_notice(pane, level, text);
    }

    pub fn show_notice(&mut self, pane: Pane, level: Level, text: &str) {
        self.notice = Some(Notice {
            pane: self.in_sight(pane),
            level,
            text: printable(text).into_owned(),
            offer: None,
            until: self.now + NOTICE_TIME,
        });
    }

    pub fn notice_in(&self, pane: Pane) -> Option<&Notice> {
        self.notice.as_ref().filter(|notice| notice.pane == pane)
    }

    /// The panel itself if it is showing, else one that is.
    fn in_sight(&self, pane: Pane) -> Pane {
        let panes = self.registry.panels.iter().map(|panel| panel.pane);
        let mut choices = std::iter::once(pane).chain(panes);
        choices
            .find(|pane| self.layout.shows(*pane))
            .unwrap_or(pane)
    }

    /// Makes a panel the one that keys act on.
    pub fn enter_panel(&mut self, pane: Pane) {
        self.pane = pane;
        if let Some(view) = ViewId::ALL.into_iter().find(|view| pane == (*view).into()) {
            self.enter_view(view);
        }
    }

    /// Opens a panel, and gives it the keyboard.
    pub fn go_to(&mut self, pane: Pane) {
        self.layout.open(pane);
        self.enter_panel(pane);
        self.each_feature(|feature, cx| feature.keyboard_jumped(cx));
        self.request_ui(UiRequest::FocusPanel(pane));
    }

    pub fn close_panel(&mut self, pane: Pane) {
        self.layout.close(pane);
        self.enter_panel(self.in_sight(self.pane));
    }

    /// Call it when something fails. Someone who waits for it before leaving should see that.
    pub fn cancel_leaving(&mut self) {
        if self.window.leaving == Leaving::WhenSaved {
            self.window.leaving = Leaving::No;
        }
    }
}
