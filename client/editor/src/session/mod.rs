//! One visit to one world: its editor, and what is remembered of it.

#[cfg(test)]
mod tests;

use jarvig_link::{Link, LinkError, LinkOptions};
use jarvig_protocol::EntityUuid;
use serde::{Deserialize, Serialize};

use crate::framework::{Editor, FeatureSettings, Intent, Layout, ViewSettings, World};
use crate::graphics::Graphics;
use crate::hierarchy::Folds;
use crate::settings::{Destination, SettingsFile, UserSettings};
use crate::start::JoinTarget;
use crate::waker::Waker;
use crate::{edit, features, shell};

/// What is remembered of a world.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct WorldSettings {
    #[serde(rename = "stage")]
    views: ViewSettings,
    /// A uuid, or none for World, and whether its row is expanded.
    folds: Vec<(Option<String>, bool)>,
}

/// What the files hold, so that only changes are written: another editor may write them too.
struct Saved {
    layout: Layout,
    preferences: FeatureSettings,
    views: ViewSettings,
    folds: Folds,
    is_visited: bool,
}

pub struct Session {
    pub editor: Editor,
    saved: Saved,
    /// Last, so that its server outlives the link.
    pub target: JoinTarget,
}

impl Session {
    pub fn open(
        options: LinkOptions,
        target: JoinTarget,
        settings: &UserSettings,
        waker: &Waker,
    ) -> Result<Self, LinkError> {
        let link_waker = waker.clone();
        let link = Link::open(&target.invite, options.waker(move || link_waker.wake()))?;
        Ok(Self::new(link, target, settings, waker))
    }

    fn new(link: Link, target: JoinTarget, settings: &UserSettings, waker: &Waker) -> Self {
        let (name, is_local) = match &target.destination {
            Destination::Local(name) => (name, true),
            Destination::Invite(_) => (&target.invite.world, false),
        };
        let waker = waker.clone();
        let world = World::new(name, is_local, move || waker.wake());
        let mut editor = Editor::new(features::registry(), link, world);
        let cx = editor.context_mut();
        if let Some(stored) = settings.load::<Layout>(SettingsFile::Layout) {
            cx.layout = stored.with_panels(&cx.registry.panels);
        }
        cx.preferences = settings.load(SettingsFile::Preferences).unwrap_or_default();
        edit::upgrade_preferences(&mut cx.preferences);
        let file = SettingsFile::World(&target.invite);
        if let Some(WorldSettings { views, folds }) = settings.load(file) {
            let fold = |(uuid, expanded): (Option<String>, bool)| {
                let uuid = uuid
                    .map(|text| text.parse::<EntityUuid>())
                    .transpose()
                    .ok()?;
                Some((uuid.into(), expanded))
            };
            editor.restore_view_settings(&views);
            (editor.context_mut().world.hierarchy)
                .restore_folds(folds.into_iter().filter_map(fold).collect());
        }
        let saved = Saved {
            layout: editor.layout.clone(),
            preferences: editor.preferences.clone(),
            views: ViewSettings::default(),
            folds: Folds::default(),
            is_visited: false,
        };
        Self {
            editor,
            saved,
            target,
        }
    }

    /// Draws a frame.
    pub fn show(&mut self, ui: &mut egui::Ui, graphics: &mut Graphics, settings: &UserSettings) {
        if let Some(delay) = graphics.prepare(self.editor.context_mut()) {
            ui.request_repaint_after(delay);
        }
        shell::show(ui, &mut self.editor, graphics);
        self.save_changes(settings);
    }

    /// Has whatever has changed written down.
    pub fn save_changes(&mut self, settings: &UserSettings) {
        let (editor, saved) = (&mut self.editor, &mut self.saved);
        if copy_if_changed(&mut saved.layout, &editor.layout) {
            settings.save(SettingsFile::Layout, &saved.layout);
        }
        if copy_if_changed(&mut saved.preferences, &editor.preferences) {
            settings.save(SettingsFile::Preferences, &saved.preferences);
        }
        // A world that was never reached is not worth going back to.
        if editor.world.is_loaded {
            if !std::mem::replace(&mut saved.is_visited, true) {
                settings.visit(&self.target.destination);
            }
            let has_moved = copy_if_changed(&mut saved.views, &editor.view_settings());
            if copy_if_changed(&mut saved.folds, editor.world.hierarchy.folds()) || has_moved {
                let folds = saved.folds.iter();
                let folds = folds.map(|(id, on)| (id.entity().map(|uuid| uuid.to_string()), *on));
                let (views, folds) = (saved.views.clone(), folds.collect());
                let file = SettingsFile::World(&self.target.invite);
                settings.save(file, &WorldSettings { views, folds });
            }
        }
        editor.apply(settings.errors().map(Intent::warn));
    }
}

/// Makes `saved` equal to `now`, and says whether it was not.
fn copy_if_changed<T: Clone + PartialEq>(saved: &mut T, now: &T) -> bool {
    let differs = saved != now;
    if differs {
        saved.clone_from(now);
    }
    differs
}
