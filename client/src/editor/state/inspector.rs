//! Sending what the user does to the inspector's fields.

use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{Command, builtin};

use super::requests::{Then, quoted};
use super::{Editor, Place};
use crate::editor::model::inspector::{Edit, FieldKey, Slot};
use crate::editor::model::log::Level;

impl Editor {
    /// Sends what has been typed into the inspector or on a row, if anything has.
    pub(super) fn commit(&mut self) {
        self.finish_renaming();
        match self.inspector.commit() {
            Some((Slot::Name, edit)) => self.edit(None, edit),
            Some((Slot::Part(field, _), edit)) => self.edit(Some(field), edit),
            None => {}
        }
    }

    /// Sends an edit of a field or, with none, of the name.
    pub(super) fn edit(&mut self, field: Option<FieldKey>, edit: Edit) {
        self.last_edit_was_unsent |= edit.is_err();
        let Some(sheet) = self.inspector.sheet() else {
            if let Err(cause) = edit {
                self.tell(Place::Inspector, Level::Warning, &cause);
            }
            return;
        };
        let is_material = field.is_some_and(|key| key.0 == Material::TYPE);
        let what = match (&sheet.material, sheet.asset) {
            // A built-in material stays as it is: the entities get a copy.
            (Some(material), _) if is_material && !builtin::is_reserved(material.uuid) => {
                quoted(&material.name)
            }
            (_, Some((_, kind))) => {
                format!("{kind} {}", quoted(sheet.name.as_deref().unwrap_or("")))
            }
            _ => self.describe(&sheet.entities),
        };
        let label = match field.and_then(|key| sheet.field(key)) {
            Some(field) => format!("Set {} of {what}", field.label.to_lowercase()),
            None => format!("Rename {what}"),
        };
        match edit {
            Err(cause) => self.tell(Place::Inspector, Level::Error, &format!("{what}: {cause}")),
            Ok(commands) if commands.is_empty() => {}
            Ok(commands) => self.send_predicted(Place::Inspector, label, commands),
        }
    }

    /// Sends commands whose values the inspector shows until they are answered.
    pub(super) fn send_predicted(&mut self, place: Place, label: String, commands: Vec<Command>) {
        if let Some(ticket) = self.send(place, label, &commands, Then::Nothing) {
            self.inspector.expect(ticket, commands);
            // The next edit builds on this one.
            self.inspector
                .refresh(self.selection.entities(), &*self.link);
        }
    }
}
