//! Following one entity or asset back through its edits, to whoever caused a conflict.

use super::aspect::{Aspect, component_differences, differences};
use crate::edit::Edit;

/// The search for one cause of a conflict. It is shown edits from the newest backwards.
///
/// Deleting something and bringing it back rewrites all of it, yet changes nothing. So the author
/// of an insertion is blamed only if the removal before it shows a difference.
pub struct BlameSearch<Who> {
    subject: [u8; 16],
    aspect: Aspect,
    /// Insertions whose matching removal has not been seen yet, newest first.
    insertions: Vec<(Edit, Who)>,
}

impl<Who: Clone> BlameSearch<Who> {
    pub(super) fn new(subject: [u8; 16], aspect: Aspect) -> Self {
        Self {
            subject,
            aspect,
            insertions: Vec::new(),
        }
    }

    /// The uuid of the entity or asset whose edits matter.
    pub fn subject(&self) -> [u8; 16] {
        self.subject
    }

    /// Looks at the next older edit, made by `who`. The result is someone who is to blame.
    pub fn follow(&mut self, edit: &Edit, who: &Who) -> Option<Who> {
        let aspect = Aspect::of(edit).filter(|aspect| aspect.covers(self.aspect))?;
        if edit.subject() != self.subject {
            return None;
        }
        match edit {
            Edit::InsertEntity(_) | Edit::InsertComponent { .. } | Edit::InsertAsset(_) => {
                self.insertions.push((edit.clone(), who.clone()));
                None
            }
            _ => match (self.insertions)
                .pop_if(|(inserted, _)| Aspect::of(inserted) == Some(aspect))
            {
                Some((insertion, author)) => self.differs(edit, &insertion).then_some(author),
                None => Some(who.clone()),
            },
        }
    }

    /// Ends the search. Returns the author of an insertion that had no removal before it.
    pub fn end(self) -> Option<Who> {
        self.insertions.into_iter().next().map(|(_, who)| who)
    }

    fn differs(&self, removal: &Edit, insertion: &Edit) -> bool {
        let mut changed = Vec::new();
        match (removal, insertion) {
            (Edit::RemoveEntity(old), Edit::InsertEntity(new)) => changed = differences(old, new),
            (
                Edit::RemoveComponent { component: old, .. },
                Edit::InsertComponent { component: new, .. },
            ) => component_differences(old.type_id, Some(old), Some(new), &mut changed),
            (Edit::RemoveAsset(old), Edit::InsertAsset(new)) => return old != new,
            _ => return true,
        }
        changed.iter().any(|aspect| aspect.covers(self.aspect))
    }
}
