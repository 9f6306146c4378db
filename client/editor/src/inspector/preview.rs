//! Showing in the views what is being typed or dragged in the inspector, and what the server has
//! yet to answer.

use jarvig_protocol::components::{Block, Described, MeshRenderer, Solid, Terrain, Transform};
use jarvig_protocol::snapshot::{ComponentPreview, FieldPreviews};
use jarvig_protocol::{AssetContent, Command, PropertyValue};

use super::Inspector;
use crate::framework::{Context, set_if_changed};
use crate::tools::transform::TransformTool;

impl Inspector {
    /// Call it when the draft, the sheet or the unanswered edits have changed.
    pub(super) fn show_edits(&mut self, cx: &mut Context) {
        let draft = self.model.draft.as_ref();
        let drafted = draft.and_then(|draft| self.model.typed(draft).ok());
        let drafted = drafted.unwrap_or_default();
        let mut fields = FieldPreviews::default();
        for command in cx.requests.predictions.sent().chain(&drafted) {
            add(cx, command, &mut fields);
        }
        if cx.link.preview_fields(fields) {
            cx.request_frame();
        }
        let poses = cx.get::<TransformTool>().poses_after(cx, &drafted);
        if set_if_changed(&mut self.drafted_poses, poses) {
            cx.invalidate_preview();
        }
    }
}

fn add(cx: &Context, command: &Command, fields: &mut FieldPreviews) -> Option<()> {
    match *command {
        Command::SetProperty {
            target,
            component,
            field,
            ref value,
        } if component != Transform::TYPE => {
            let frame = cx.world.hierarchy.info(target)?.frame;
            match ((component, field), value) {
                ((MeshRenderer::TYPE, MeshRenderer::MATERIALS), PropertyValue::Assets(assets)) => {
                    fields.assignments.push((frame, assets.clone()));
                }
                (
                    (Block::TYPE, Block::MATERIAL)
                    | (Solid::TYPE, Solid::MATERIAL)
                    | (Terrain::TYPE, Terrain::MATERIAL),
                    PropertyValue::Asset(asset),
                ) => fields.assignments.push((frame, vec![Some(*asset)])),
                _ => fields.components.push(ComponentPreview {
                    entity: target,
                    frame,
                    component,
                    field,
                    value: value.clone(),
                }),
            }
        }
        Command::SetMaterialProperty {
            material,
            field,
            ref value,
        } => (fields.materials).push((material, vec![(field, value.clone())])),
        Command::CreateAsset(ref asset) => {
            if let AssetContent::Material(own) = &asset.content {
                fields.materials.push((asset.uuid, own.clone()));
            }
        }
        _ => {}
    }
    Some(())
}
