//! Sending what the user does in the inspector.

use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{Command, Fields, TypeId, builtin, excerpt};

use super::model::Edit;
use super::sheet::{FieldKey, Section};
use super::{Inspector, PANE};
use crate::form::{Change, Draft, FormOwner, Slot};
use crate::framework::{Context, Intent, Level, Pane};
use crate::tools::transform::TransformTool;

/// Says that the request for the keyboard has been met.
pub fn focused() -> Intent {
    Intent::with(|inspector: &mut Inspector, _| inspector.focus = None).keeping_drafts()
}

impl FormOwner for Inspector {
    const PANE: Pane = PANE;
    type Key = FieldKey;

    fn draft(&self) -> Option<&Draft<FieldKey>> {
        self.model.draft.as_ref()
    }

    fn set_draft(&mut self, draft: Option<Draft<FieldKey>>) {
        self.model.set_draft(draft);
    }

    fn change(&mut self, cx: &mut Context, key: FieldKey, change: Change) {
        self.edit(cx, ("Set", Some(key)), self.model.change(key, &change));
    }

    fn picking(&self) -> Option<Slot<FieldKey>> {
        self.picking
    }

    fn set_picking(&mut self, cx: &mut Context, slot: Option<Slot<FieldKey>>) {
        self.picking = slot;
        // Such a tool would take the click for itself.
        if slot.is_some() && cx.tool().is_some_and(|tool| tool.starts_on_press()) {
            cx.use_tool::<TransformTool>();
        }
    }
}

impl Inspector {
    pub(super) fn reset(&self, cx: &mut Context, key: FieldKey) {
        self.edit(cx, ("Reset", Some(key)), self.model.reset(key));
    }

    /// Sends an edit of a field, which history describes by `verb`, or with no field of the name.
    pub(super) fn edit(
        &self,
        cx: &mut Context,
        (verb, field): (&str, Option<FieldKey>),
        edit: Edit,
    ) {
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
            Some(field) => format!("{verb} {} of {what}", field.label.to_lowercase()),
            None => format!("Rename {what}"),
        };
        match edit {
            Err(cause) => cx.tell(PANE, Level::Error, &format!("{what}: {cause}")),
            Ok(commands) if commands.is_empty() => {}
            Ok(commands) => cx.with(|tool: &mut TransformTool, cx| {
                let poses = tool.poses_after(cx, &commands);
                if let Some(request) = cx.send_predicted(PANE, label, commands) {
                    tool.show_until_answered(cx, request, poses);
                }
            }),
        }
    }

    /// Those of the sheet's entities that have it already are left alone.
    pub(super) fn add_component(&self, cx: &mut Context, component: TypeId) {
        let mut addable = self
            .model
            .sheet()
            .into_iter()
            .flat_map(|sheet| &sheet.addable);
        let Some((_, title)) = addable.find(|(id, _)| *id == component) else {
            return;
        };
        let lacking = &self.model.lacking(component);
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
            Ok(commands) => {
                cx.send_predicted(PANE, label, commands);
            }
            Err(cause) => cx.tell(PANE, Level::Error, &cause),
        }
    }
}
