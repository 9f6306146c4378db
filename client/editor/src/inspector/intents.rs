//! Sending what the user does in the inspector.

use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{Command, Fields, TypeId, builtin, excerpt};

use super::model::{Draft, Edit, InspectorModel};
use super::sheet::{FieldKey, Section};
use super::{Inspector, PANE};
use crate::framework::{Context, Feature, Intent, Level};

/// Has the keyboard type into a slot. What was typed into another is sent first.
pub fn type_in(draft: Draft) -> Intent {
    let intent = Intent::with(|inspector: &mut Inspector, cx| {
        if (inspector.model.draft.as_ref()).is_some_and(|other| other.slot != draft.slot) {
            inspector.commit(cx);
        }
        inspector.model.type_in(draft);
    });
    intent.in_panel(PANE).keeping_drafts()
}

/// Sends the edit of a field that `make` gives.
pub fn edit(field: FieldKey, make: impl FnOnce(&InspectorModel) -> Edit + 'static) -> Intent {
    Intent::with(move |inspector: &mut Inspector, cx| {
        inspector.edit(cx, Some(field), make(&inspector.model))
    })
    .in_panel(PANE)
}

/// Says that the request for the keyboard has been met.
pub fn focused() -> Intent {
    Intent::with(|inspector: &mut Inspector, _| inspector.focus = None).keeping_drafts()
}

impl Inspector {
    /// Sends an edit of a field or, with none, of the name.
    pub(super) fn edit(&self, cx: &mut Context, field: Option<FieldKey>, edit: Edit) {
        cx.requests.last_edit_was_unsent |= edit.is_err();
        let Some(sheet) = self.model.sheet() else {
            if let Err(cause) = edit {
                cx.tell(PANE, Level::Warning, &cause);
            }
            return;
        };
        let is_material = field.is_some_and(|key| key.0 == Material::TYPE);
        let what = match (&sheet.material, sheet.asset) {
            // A built-in material stays as it is: the entities get a copy.
            (Some(material), _) if is_material && !builtin::is_reserved(material.uuid) => {
                excerpt(&material.name)
            }
            (_, Some((_, kind))) => {
                format!("{kind} {}", excerpt(sheet.name.as_deref().unwrap_or("")))
            }
            _ => cx.describe(&sheet.entities),
        };
        let label = match field.and_then(|key| sheet.field(key)) {
            Some(field) => format!("Set {} of {what}", field.label.to_lowercase()),
            None => format!("Rename {what}"),
        };
        match edit {
            Err(cause) => cx.tell(PANE, Level::Error, &format!("{what}: {cause}")),
            Ok(commands) if commands.is_empty() => {}
            Ok(commands) => cx.send_predicted(PANE, label, commands),
        }
    }

    /// Those of the sheet's entities that have it already are left alone.
    pub(super) fn add_component(&self, cx: &mut Context, component: TypeId) {
        let mut addable = self
            .model
            .sheet()
            .into_iter()
            .flat_map(|sheet| &sheet.addable);
        let Some((_, title, lacking)) = addable.find(|&&(id, _, _)| id == component) else {
            return;
        };
        let add = |&target| Command::AddComponent {
            target,
            component,
            fields: Fields::new(),
        };
        let label = format!("Add {title} to {}", cx.describe(lacking));
        cx.send_predicted(PANE, label, lacking.iter().map(add).collect());
    }

    pub(super) fn remove_component(&self, cx: &mut Context, component: TypeId) {
        let Some(sheet) = self.model.sheet() else {
            return;
        };
        let mut sections = sheet.sections.iter();
        let Some(Section { title, .. }) = sections.find(|other| other.component == component)
        else {
            return;
        };
        let remove = |&target| Command::RemoveComponent { target, component };
        let label = format!("Remove {title} from {}", cx.describe(&sheet.entities));
        cx.send_predicted(PANE, label, sheet.entities.iter().map(remove).collect());
    }

    /// Gives the selection a copy of its material.
    pub(super) fn copy_material(&mut self, cx: &mut Context) {
        let what = cx.describe(cx.selection.entities());
        let label = format!("Give {what} a material of its own");
        match self.model.copy_material(Fields::new()) {
            Ok(commands) => cx.send_predicted(PANE, label, commands),
            Err(cause) => cx.tell(PANE, Level::Error, &cause),
        }
    }
}
