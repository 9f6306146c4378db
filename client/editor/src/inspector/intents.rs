//! Sending what the user does in the inspector.

use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{Command, Fields, TypeId, builtin};

use super::model::{Draft, Edit};
use super::sheet::FieldKey;
use super::value::Part;
use super::{Inspector, PANE};
use crate::framework::{Context, Feature, Intent, Level};
use crate::text::quoted;

/// What the inspector's panel tells the editor.
#[derive(Clone, Debug, PartialEq)]
pub enum InspectorIntent {
    Type(Draft),
    Revert,
    Set(FieldKey, Vec<(usize, Part)>),
    /// By its place in a list.
    RemoveItem(FieldKey, usize),
    AddComponent(TypeId),
    RemoveComponent(TypeId),
    /// Gives the selection a copy of its material.
    CopyMaterial,
    /// The [`FocusRequest`] has been met.
    Focused,
}

impl From<InspectorIntent> for Intent {
    fn from(intent: InspectorIntent) -> Self {
        use InspectorIntent::*;
        let keeps_draft = matches!(intent, Type(_) | Revert | Focused);
        let intent = Self::with(|inspector: &mut Inspector, cx| match intent {
            Type(draft) => {
                cx.pane = PANE;
                if (inspector.model.draft()).is_some_and(|other| other.slot != draft.slot) {
                    inspector.commit(cx);
                }
                inspector.model.type_in(draft);
            }
            Revert => inspector.model.revert(),
            Set(field, parts) => {
                cx.pane = PANE;
                inspector.edit(cx, Some(field), inspector.model.set(field, &parts));
            }
            RemoveItem(field, index) => {
                inspector.edit(cx, Some(field), inspector.model.remove_item(field, index))
            }
            AddComponent(component) => inspector.add_component(cx, component),
            RemoveComponent(component) => inspector.remove_component(cx, component),
            CopyMaterial => inspector.copy_material(cx),
            Focused => inspector.focus = None,
        });
        if keeps_draft {
            intent.keeping_drafts()
        } else {
            intent
        }
    }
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
                quoted(&material.name)
            }
            (_, Some((_, kind))) => {
                format!("{kind} {}", quoted(sheet.name.as_deref().unwrap_or("")))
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
    fn add_component(&self, cx: &mut Context, component: TypeId) {
        let mut addable = self.model.sheet().into_iter().flat_map(|it| &it.addable);
        let Some((_, title, lacking)) = addable.find(|it| it.0 == component) else {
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

    fn remove_component(&self, cx: &mut Context, component: TypeId) {
        let Some(sheet) = self.model.sheet() else {
            return;
        };
        let Some(section) = sheet.sections.iter().find(|it| it.component == component) else {
            return;
        };
        let remove = |&target| Command::RemoveComponent { target, component };
        let label = format!(
            "Remove {} from {}",
            section.title,
            cx.describe(&sheet.entities)
        );
        cx.send_predicted(PANE, label, sheet.entities.iter().map(remove).collect());
    }

    fn copy_material(&self, cx: &mut Context) {
        let label = format!(
            "Give {} a material of its own",
            cx.describe(cx.selection.entities())
        );
        match self.model.copy_material(Fields::new()) {
            Ok(commands) => cx.send_predicted(PANE, label, commands),
            Err(cause) => cx.tell(PANE, Level::Error, &cause),
        }
    }
}
