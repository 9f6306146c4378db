//! Play: walking a copy of the world, alone or with others.

mod run;
#[cfg(test)]
mod tests;
mod view;
mod walker;

use std::time::Duration;

use egui::Key;
use jarvig_link::Event as LinkEvent;
use jarvig_protocol::play::Control;
use jarvig_view::ViewId;

use self::run::Play;
use crate::framework::{
    Action, Context, Feature, Intent, Menu, PLAIN, Pane, Registry, SHIFT, UiSlot,
};

/// How often a collision world that is being built is looked in on.
const BUILDING_INTERVAL: Duration = Duration::from_millis(30);

const PLAY: Action = Action::outside_play("Play, or join the run", |cx| {
    cx.layout.open(Pane::VIEWPORT);
    cx.with(Play::start)
})
.key(PLAIN, Key::F5)
.when(|cx| cx.world.is_loaded && cx.is_online());
const PAUSE: Action = Action::new("Pause the run", |cx| {
    Play::send(cx, Control::Pause(!is_paused(cx)))
})
.key(PLAIN, Key::F6)
.when(Context::is_playing)
.checked(is_paused);
const STOP: Action = Action::new("Stop playing", |cx| cx.with(Play::stop))
    .key(SHIFT, Key::F5)
    .when(Context::is_playing);

pub fn register(registry: &mut Registry) {
    registry.feature(Play::default());
    registry.menu(Menu::Run, 100, &[PLAY, PAUSE, STOP]);
    registry.ui(UiSlot::Toolbar, view::toolbar);
    registry.view_inputs.push(|canvas, editor, view| {
        if editor.is_walking(view) {
            let input = view::walk_input(canvas, editor);
            editor.apply([Intent::with(move |play: &mut Play, cx| play.walk(cx, input)).quiet()]);
        }
    });
    (registry.view_overlays).push(|_, editor, _, painter| view::names(painter, editor));
    registry.movements.extend(view::MOVEMENTS);
    registry.help(
        "While playing",
        &[("Look around", "Drag"), ("Stop", "Escape")],
    );
}

fn is_paused(cx: &Context) -> bool {
    cx.is_playing() && cx.replica().run().is_some_and(|run| run.is_paused)
}

impl Feature for Play {
    fn link_event(&mut self, cx: &mut Context, event: &LinkEvent) {
        if *event == LinkEvent::RunChanged {
            self.run_changed(cx);
        }
    }

    fn update(&mut self, cx: &mut Context) {
        let pawns = (self.shown_pawns(cx)).map(|(shown, name, _)| (shown.pose(), name.to_owned()));
        cx.views.extras.pawns = pawns.collect();
    }

    fn wakes_in(&self, _: &Context) -> Option<Duration> {
        self.is_building().then_some(BUILDING_INTERVAL)
    }

    fn is_in_mode(&self, cx: &Context) -> bool {
        cx.is_playing()
    }

    fn escape(&mut self, cx: &mut Context) {
        self.stop(cx);
    }

    fn caption(&self, cx: &Context, view: ViewId) -> Option<String> {
        cx.is_walking(view).then(|| view::caption(cx))
    }
}
