//! The editor apart from its window. News from the link and intents from the panels go in; the
//! panels read the models.

mod answers;
mod clipboard;
mod content;
mod duplicate;
mod history;
mod inspector;
mod intent;
mod leaving;
mod outliner;
mod places;
mod queries;
mod requests;
mod stage;
mod world;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use jarvig_protocol::{EntityUuid, printable};

use self::clipboard::Clipboard;
pub use self::content::*;
pub use self::history::HistoryIntent;
pub use self::intent::Intent;
pub use self::leaving::Leaving;
use self::outliner::RowWork;
pub use self::outliner::{Choosing, OutlinerIntent};
pub use self::places::Place;
use self::queries::Asker;
use self::requests::Sent;
pub use self::stage::*;
use self::world::Loading;
use super::actions::Action;
use super::layout::{Layout, Pane};
use super::link::{News, Ticket, WorldLink};
use super::memory::Preferences;
use super::model::bulletins::Bulletins;
use super::model::history::HistoryModel;
use super::model::inspector::{InspectorModel, inspectable};
use super::model::log::{Level, OutputLog};
use super::model::outliner::WorldOutlinerModel;
use super::model::selection::SelectionService;

const NOTICE_TIME: Duration = Duration::from_secs(8);
/// A flood of updates is spread over frames, so that the window still answers.
const POLL_TIME: Duration = Duration::from_millis(25);
/// How often a world that is loading is looked in on.
const LOADING_INTERVAL: Duration = Duration::from_millis(30);

/// A refusal or a hint, shown for a while where the user acted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub place: Place,
    pub level: Level,
    pub text: String,
    /// The entities that it offers to duplicate with their children.
    pub offer: Option<Vec<EntityUuid>>,
    until: Instant,
}

/// What lies over the whole window.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dialog {
    /// With what is typed, and the row that Enter runs.
    Palette {
        query: String,
        current: usize,
    },
    Help,
}

/// What the editor needs the toolkit to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wish {
    /// Run an action once the palette is gone. Until then no field could take the keyboard.
    Run(Action),
    /// Fetch the clipboard's text.
    Paste,
    /// Give the keyboard to the outliner's search, to the name on a row, or to a panel.
    Search,
    Rename,
    Keyboard(Pane),
}

/// Panels read its fields, and change them only through [`Editor::apply`].
pub struct Editor {
    world_name: String,
    /// Whether the world is served by this machine for its user, so that its address says nothing.
    pub is_local: bool,
    pub link: Box<dyn WorldLink>,
    pub outliner: WorldOutlinerModel,
    pub selection: SelectionService,
    pub inspector: InspectorModel,
    pub history: HistoryModel,
    pub bulletins: Bulletins,
    pub stage: Stage,
    pub content: ContentBrowser,
    pub log: OutputLog,
    pub notice: Option<Notice>,
    pub rows: RowWork,
    pub clipboard: Clipboard,
    pub layout: Layout,
    pub preferences: Preferences,
    pub dialog: Option<Dialog>,
    /// Taken at the start of each frame.
    pub wishes: Vec<Wish>,
    /// Taken by the window.
    pub restarts_graphics: bool,
    pub leaving: Leaving,
    /// Whether leaving ends the program, and not only the visit to this world.
    pub quits: bool,
    /// Whether a baseline has ever been taken in.
    pub has_world: bool,
    pub loading: Option<Loading>,
    /// Who awaits each query's answer, oldest first.
    askers: VecDeque<Asker>,
    sent: HashMap<Ticket, Sent>,
    /// Whether the last edit never reached the server, whose undo would take back the one before.
    last_edit_was_unsent: bool,
    /// Where the user last acted.
    place: Place,
    /// The version of the selection that the link is subscribed to.
    subscribed: u64,
    sheet_is_stale: bool,
    /// Whether something has changed that the last frame may not show.
    changed: bool,
    now: Instant,
}

impl Editor {
    pub fn new(world_name: &str, link: Box<dyn WorldLink>, stage: Stage) -> Self {
        Self {
            world_name: world_name.into(),
            is_local: false,
            link,
            outliner: WorldOutlinerModel::default(),
            selection: SelectionService::default(),
            inspector: InspectorModel::default(),
            history: HistoryModel::default(),
            bulletins: Bulletins::default(),
            stage,
            content: ContentBrowser::default(),
            log: OutputLog::default(),
            notice: None,
            rows: RowWork::default(),
            clipboard: Clipboard::default(),
            layout: Layout::default(),
            preferences: Preferences::default(),
            dialog: None,
            wishes: Vec::new(),
            restarts_graphics: false,
            quits: false,
            leaving: Leaving::No,
            has_world: false,
            loading: None,
            askers: VecDeque::new(),
            sent: HashMap::default(),
            last_edit_was_unsent: false,
            place: Place::Outliner,
            subscribed: 0,
            sheet_is_stale: false,
            changed: false,
            now: Instant::now(),
        }
    }

    /// Takes in what the server has sent. Call it before each frame.
    pub fn update(&mut self, now: Instant) {
        self.now = now;
        self.notice.take_if(|notice| notice.until <= now);
        let start = Instant::now();
        self.finish_loading();
        while self.loading.is_none()
            && let Some(news) = self.link.poll()
        {
            self.receive(news);
            if start.elapsed() > POLL_TIME {
                self.changed = true;
                break;
            }
        }
        self.search_on();
        self.settle();
        self.leave_if_safe();
        self.measure_scene();
    }

    /// The world's name, and where it is now.
    pub fn title(&self) -> String {
        let name = printable(&self.world_name);
        match self.link.server().filter(|_| !self.is_local) {
            Some(server) => format!("{name} on {server}"),
            None => name.into_owned(),
        }
    }

    /// When the next frame is due if nothing happens. `None` is never.
    pub fn next_frame_in(&mut self) -> Option<Duration> {
        let at_once = std::mem::take(&mut self.changed).then_some(Duration::ZERO);
        let notice = (self.notice.as_ref()).map(|it| it.until.saturating_duration_since(self.now));
        let history = self.history.wakes_in(self.link.revision(), self.now);
        let times = [
            at_once,
            notice,
            history,
            self.loading.as_ref().map(|_| LOADING_INTERVAL),
            self.link.status().changes_in(),
            self.clipboard.wakes_in(),
            self.content_wakes_in(),
            self.play_wakes_in(),
        ];
        times.into_iter().flatten().min()
    }

    fn receive(&mut self, news: News) {
        match news {
            News::Connected => {
                let line = format!("Connected to {}", self.title());
                self.log.write(Level::Info, &line);
                self.note_absence();
            }
            News::Disconnected(cause) => {
                let line = format!("Not connected: {cause}");
                self.log.write(Level::Warning, &line);
                (self.sent.values_mut()).for_each(|sent| sent.has_waited = true);
            }
            News::Updated { baseline, rows } => self.follow(baseline, rows),
            News::Answered(ticket, answer) => self.answered(ticket, answer),
            News::Presence => self.colleagues_changed(),
            News::LocksChanged => {
                self.stage.locks_changed();
                self.sheet_is_stale = true;
            }
            News::DragRefused(refusal) => self.drag_refused(&refusal),
            News::RunChanged => self.run_changed(),
            News::Inspected => self.sheet_is_stale = true,
            News::Fault(cause) => {
                let line = format!("This copy of the world went wrong and is reloading: {cause}");
                self.log.write(Level::Error, &line);
            }
            News::Found(result) => self.found(*result),
            News::CheckpointsChanged => self.history.checkpoints.mark_stale(),
            News::Recovered(requests) => self.adopt(requests),
            News::Held => self.announce_hold(),
            News::Rewound { knew, shared } => {
                (self.log).write(Level::Warning, &self.bulletins.rewound(knew, shared));
                self.history.rewind();
                if let Some(user) = self.link.user() {
                    (self.history.absence).note(&user.name, shared, self.link.revision());
                }
            }
            News::QueueFailed(cause) => {
                (self.log).write(Level::Error, &self.bulletins.queue_failed(&cause));
            }
        }
    }

    /// Brings up to date all that follows from the selection and the replica.
    fn settle(&mut self) {
        let selected = self.selection.entities();
        if self.subscribed != self.selection.version() {
            self.subscribed = self.selection.version();
            self.link.subscribe(inspectable(selected));
            self.sheet_is_stale = true;
        }
        if std::mem::take(&mut self.sheet_is_stale) {
            self.inspector.refresh(selected, &*self.link);
        }
        self.settle_stage();
        self.settle_content();
        self.settle_clipboard();
        self.read_history();
    }

    /// Logs a line, and shows it where the user acted.
    fn tell(&mut self, place: Place, level: Level, text: &str) {
        self.log.write(level, text);
        self.show_notice(place, level, text);
    }

    fn show_notice(&mut self, place: Place, level: Level, text: &str) {
        self.notice = Some(Notice {
            place: self.in_sight(place),
            level,
            text: printable(text).into_owned(),
            offer: None,
            until: self.now + NOTICE_TIME,
        });
    }
}
