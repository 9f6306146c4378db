//! Adding and removing components, from the inspector.

use jarvig_protocol::{Command, Fields, TypeId};

use crate::editor::model::log::Level;
use crate::editor::state::{Editor, Place};

impl Editor {
    /// Those of the sheet's entities that have it already are left alone.
    pub(super) fn add_component(&mut self, component: TypeId) {
        let mut addable = self
            .inspector
            .sheet()
            .into_iter()
            .flat_map(|it| &it.addable);
        let Some((_, title, lacking)) = addable.find(|it| it.0 == component) else {
            return;
        };
        let add = |&target| Command::AddComponent {
            target,
            component,
            fields: Fields::new(),
        };
        let label = format!("Add {title} to {}", self.describe(lacking));
        self.send_predicted(Place::Inspector, label, lacking.iter().map(add).collect());
    }

    pub(super) fn remove_component(&mut self, component: TypeId) {
        let Some(sheet) = self.inspector.sheet() else {
            return;
        };
        let Some(section) = sheet.sections.iter().find(|it| it.component == component) else {
            return;
        };
        let remove = |&target| Command::RemoveComponent { target, component };
        let label = format!(
            "Remove {} from {}",
            section.title,
            self.describe(&sheet.entities)
        );
        self.send_predicted(
            Place::Inspector,
            label,
            sheet.entities.iter().map(remove).collect(),
        );
    }

    pub(super) fn copy_material(&mut self) {
        let label = format!(
            "Give {} a material of its own",
            self.describe(self.selection.entities())
        );
        match self.inspector.copy_material(Fields::new()) {
            Ok(commands) => self.send_predicted(Place::Inspector, label, commands),
            Err(cause) => self.tell(Place::Inspector, Level::Error, &cause),
        }
    }
}
