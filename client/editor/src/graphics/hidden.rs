//! The entities that the renderer is told not to draw.

use std::cell::LazyCell;
use std::sync::Arc;

use foldhash::HashSet;
use jarvig_protocol::EntityUuid;
use jarvig_protocol::snapshot::ChangeCursor;

use crate::framework::{Context, set_if_changed};

/// What the renderer's set was last made from. The renderer takes only what to hide, so during an
/// isolation that is most of the world, and only what has changed is looked at again.
#[derive(Default)]
pub struct HiddenEntities {
    hidden_version: u64,
    extras_version: u64,
    cursor: Option<ChangeCursor>,
    /// What the user has hidden, what is isolated, and what a collider shows in place of.
    chosen: HashSet<EntityUuid>,
    isolated: Option<HashSet<EntityUuid>>,
    not_solid: HashSet<EntityUuid>,
}

impl HiddenEntities {
    /// Brings the set up to date, and says whether it has changed.
    pub fn follow(&mut self, cx: &Context, set: &mut Arc<HashSet<EntityUuid>>) -> bool {
        let (hidden, extras, snapshot) = (&cx.world.hidden, &cx.views.extras, cx.snapshot());
        let (mut starts_over, mut touched) = (false, Vec::new());
        if set_if_changed(&mut self.extras_version, extras.version) {
            let replaced = extras.collision.iter().flat_map(|(replaced, _)| replaced);
            starts_over |= set_if_changed(&mut self.not_solid, replaced.copied().collect());
        }
        if set_if_changed(&mut self.hidden_version, hidden.version()) {
            starts_over |= set_if_changed(&mut self.chosen, hidden.all().clone());
            let before = std::mem::replace(&mut self.isolated, hidden.isolated().cloned());
            match (before, &self.isolated) {
                // Lights stay on, so that what is isolated looks the same.
                (Some(before), Some(now)) => {
                    let turned = before.symmetric_difference(now).copied();
                    touched.extend(turned.filter(|entity| cx.scene().instance(*entity).is_some()));
                }
                (before, now) => starts_over |= before.is_some() != now.is_some(),
            }
        }
        let then = self.cursor.replace(snapshot.cursor());
        if self.isolated.is_some() {
            let changes = then.and_then(|then| snapshot.changes_since(then));
            starts_over |= changes.is_none();
            let changed = changes.iter().flat_map(|changes| changes.instances);
            touched.extend(changed.filter_map(|id| Some(snapshot.instance(*id)?.record.entity)));
        }

        let unsaved = LazyCell::new(|| cx.unsaved_entities());
        let is_outside =
            |entity: &EntityUuid| hidden.contains(*entity) && !unsaved.contains(entity);
        if starts_over {
            let drawn = self.isolated.iter().flat_map(|_| snapshot.instances());
            let outside = drawn.map(|it| it.record.entity).filter(is_outside);
            let always = self.chosen.iter().chain(&self.not_solid).copied();
            *set = Arc::new(always.chain(outside).collect());
            return true;
        }
        let mut has_changed = false;
        for entity in touched {
            let hides = self.chosen.contains(&entity)
                || self.not_solid.contains(&entity)
                || is_outside(&entity);
            if hides != set.contains(&entity) {
                has_changed |= match hides {
                    true => Arc::make_mut(set).insert(entity),
                    false => Arc::make_mut(set).remove(&entity),
                };
            }
        }
        has_changed
    }
}

#[cfg(test)]
mod tests {
    use egui::Key;

    use super::*;
    use crate::framework::{PLAIN, SHIFT};
    use crate::testing::{TestApp, TestServer};

    #[test]
    fn what_is_made_while_isolating_shows_and_is_selected_and_leaves_the_set_alone() {
        let mut world = TestServer::bare();
        let [wall, other] = [("Wall", -4.0), ("Other", -8.0)]
            .map(|(name, x)| world.add_block(name, [x, 0.5, 0.0], [1.0; 3]));
        let mut app = TestApp::on(world);
        app.look_from([7.0, 9.0, 14.0], [1.0, 0.0, 0.0]);
        app.pick_all(&[wall]);
        app.key(Key::I);
        let (mut hidden, mut set) = (HiddenEntities::default(), Arc::default());
        assert!(hidden.follow(app.editor(), &mut set));
        assert_eq!(*set, HashSet::from_iter([other]));

        app.key(Key::D);
        app.drag_in_world([0.0; 3], [3.0, 0.0, 2.0]);
        assert_eq!(app.editor().snapshot().instance_count(), 3);
        assert!(!hidden.follow(app.editor(), &mut set));
        let mut known = vec![wall];
        for (held, key) in [(PLAIN, Key::Enter), (SHIFT, Key::D)] {
            app.press(held, key);
            let made = app.selected().to_vec();
            assert!(made.len() == 1 && !known.contains(&made[0]));
            assert!(!hidden.follow(app.editor(), &mut set));
            app.serve_all();
            assert_eq!(app.selected(), made);
            assert!(!hidden.follow(app.editor(), &mut set));
            known.extend(made);
        }

        let theirs = app.elsewhere(|world| world.add_block("Theirs", [0.0; 3], [1.0; 3]));
        assert!(hidden.follow(app.editor(), &mut set));
        assert_eq!(*set, HashSet::from_iter([other, theirs]));
        app.key(Key::I);
        assert!(hidden.follow(app.editor(), &mut set) && set.is_empty());
    }
}
