//! The commands that read a world.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use foldhash::HashMap;
use glam::DAffine3;
use jarvig_link::{Event, Link, Replica};
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::json::{components_to_json, instance_report_to_json, value_to_json};
use jarvig_protocol::or_unnamed;
use jarvig_protocol::snapshot::RenderSceneSnapshot;
use jarvig_protocol::wire::{Query, User};
use jarvig_protocol::{Class, EntityOutlineInfo, EntityUuid, FieldKind, SlotId};
use serde_json::{Value, json};

use super::output::{Output, print_error};

pub fn status(link: &mut Link, out: &mut Output) -> Result<()> {
    let status = link.status()?;
    let hash = format!("{:032x}", status.hash);
    if out.wants_json {
        let user = |User { name, role, tool }: &User| json!({"name": name, "role": role.to_string(), "tool": tool.to_string()});
        return out.json(&json!({
            "revision": status.revision,
            "hierarchy_revision": status.hierarchy_revision,
            "entity_count": status.entity_count,
            "hash": hash,
            "users": status.users.iter().map(user).collect::<Value>(),
        }));
    }
    let (revision, hierarchy) = (status.revision, status.hierarchy_revision);
    out.line(format_args!("Revision  {revision} (hierarchy {hierarchy})"))?;
    out.line(format_args!("Entities  {}", status.entity_count))?;
    out.line(format_args!("Hash      {hash}"))?;
    let users = (status.users.iter()).map(|user| format!("{} ({})", user.name, user.tool));
    let users = Vec::from_iter(users).join(", ");
    out.line(format_args!("Users     {users}"))
}

pub fn outline(link: &Link, out: &mut Output) -> Result<()> {
    if !out.wants_json {
        out.line("World")?;
    }
    let rows = tree_order(link.replica()).map(|(depth, row)| Row {
        depth,
        uuid: row.uuid,
        name: &row.name,
        parent: row.parent,
        class: row.class,
    });
    out.list(rows, Row::into_json, Row::into_text)
}

/// What `outline` and `find` print of an entity.
pub struct Row<'a> {
    pub depth: usize,
    pub uuid: EntityUuid,
    pub name: &'a str,
    pub parent: Option<EntityUuid>,
    pub class: Option<Class>,
}

impl Row<'_> {
    pub fn into_json(self) -> Value {
        json!({
            "uuid": self.uuid.to_string(),
            "name": self.name,
            "parent": self.parent.map(|parent| parent.to_string()),
            "class": self.class.map(|class| class.to_string()),
        })
    }

    pub fn into_text(self) -> String {
        let name = format!(
            "{:indent$}{}",
            "",
            or_unnamed(self.name),
            indent = 2 * self.depth
        );
        let class = self
            .class
            .map(|class| class.to_string())
            .unwrap_or_default();
        format!("{name:36} {class:7} {}", self.uuid)
    }
}

/// Every row with its depth: parents before their children, siblings in order.
fn tree_order(replica: &Replica) -> impl Iterator<Item = (usize, &EntityOutlineInfo)> {
    let mut children: HashMap<_, Vec<_>> = HashMap::default();
    for row in replica.rows() {
        children.entry(row.parent).or_default().push(row);
    }
    let mut last_first = move |parent, depth| {
        let mut rows = children.remove(&parent).unwrap_or_default();
        rows.sort_unstable_by(|a, b| b.order.cmp(&a.order));
        rows.into_iter().map(move |row| (depth, row))
    };
    let mut stack: Vec<_> = last_first(None, 1).collect();
    std::iter::from_fn(move || {
        let (depth, row) = stack.pop()?;
        stack.extend(last_first(Some(row.uuid), depth + 1));
        Some((depth, row))
    })
}

pub fn show(link: &mut Link, uuid: EntityUuid, out: &mut Output) -> Result<()> {
    let lineage = link.reports(Query::Lineage(uuid))?;
    let entity = lineage.first().context("the server sent no entity")?;
    let belongs = entity.details.is_part() || entity.details.instance().is_some();
    let instance = belongs.then(|| link.instance(uuid)).transpose()?.flatten();
    let prefab =
        json!(instance.map(|report| instance_report_to_json(link.replica().types(), &report)));
    let (details, replica) = (&entity.details, link.replica());
    // World Settings is nowhere; a folder is where its parent is.
    let downward = lineage.iter().rev();
    let locals = downward.filter_map(|entity| entity.details.component(Transform::TYPE));
    let pose = locals.fold(DAffine3::IDENTITY, |above, local| {
        above * Transform::from_known_fields(local).to_affine()
    });
    let pose = (entity.class != Some(Class::World)).then_some(&pose);
    let world_position = json!(pose.map(position));
    if out.wants_json {
        return out.json(&json!({
            "uuid": uuid.to_string(),
            "name": details.name,
            "parent": details.parent.map(|parent| parent.to_string()),
            "world_position": world_position,
            "locked_by": entity.locked_by,
            "prefab": prefab,
            "components": components_to_json(replica.types(), &details.components),
        }));
    }
    out.line(entity.label())?;
    out.line(format_args!("  {:16}{uuid}", "uuid"))?;
    let parent = lineage.get(1).map_or("World".into(), |parent| {
        format!("{} ({})", parent.label(), parent.details.uuid)
    });
    out.line(format_args!("  {:16}{parent}", "parent"))?;
    if let Some(user) = &entity.locked_by {
        out.line(format_args!("  {:16}{user}", "locked by"))?;
    }
    if pose.is_some() {
        let position = plain(&world_position);
        out.line(format_args!("  {:16}{position} m", "world position"))?;
    }
    if !prefab.is_null() {
        out.line(format_args!(
            "  {:16}{}, placed as {}",
            "prefab",
            plain(&prefab["asset"]),
            plain(&prefab["root"])
        ))?;
    }
    for found in prefab["overrides"].as_array().into_iter().flatten() {
        let what = match (&found["component"], &found["field"]) {
            (Value::String(component), Value::String(field)) => format!("{component}.{field}"),
            (Value::String(component), _) => component.clone(),
            _ => plain(&found["kind"]),
        };
        let value = found
            .get("value")
            .map_or(String::new(), |value| format!(" = {}", plain(value)));
        let note = if found["orphaned"] == true {
            ", orphaned"
        } else {
            ""
        };
        out.line(format_args!(
            "  {:16}{what}{value} ({}{note})",
            "override",
            plain(&found["part"])
        ))?;
    }
    for component in &details.components {
        let Some(info) = replica.types().get(component.type_id) else {
            continue;
        };
        out.line(&info.name)?;
        for field in (info.fields.iter()).filter(|field| field.kind != FieldKind::Heights) {
            let value = plain(&value_to_json(field.value_in(&component.fields)));
            out.line(format!("  {:16}{value} {}", field.name, field.unit).trim_end())?;
        }
    }
    Ok(())
}

pub fn snapshot(link: &Link, out: &mut Output) -> Result<()> {
    let (replica, scene) = (link.replica(), link.replica().snapshot());
    if out.wants_json {
        return snapshot_as_json(replica.revision(), scene, out);
    }
    let placed = |entity: EntityUuid, pose: &DAffine3| {
        let label = replica.row(entity).map_or("", EntityOutlineInfo::label);
        format!("  {entity}  {label} at {}", plain(&json!(position(pose))))
    };
    out.line(format_args!("Revision {}", replica.revision()))?;
    out.line(format_args!("Instances: {}", scene.instance_count()))?;
    for instance in scene.instances() {
        out.line(placed(instance.record.entity, &instance.world))?;
    }
    out.line(format_args!("Lights: {}", scene.lights().count()))?;
    for (light, pose) in scene.lights() {
        out.line(placed(light.entity, pose))?;
    }
    out.line(format_args!("Probes: {}", scene.probes().count()))?;
    for (probe, pose) in scene.probes() {
        out.line(placed(probe.entity, pose))?;
    }
    Ok(())
}

fn snapshot_as_json(revision: u64, scene: &RenderSceneSnapshot, out: &mut Output) -> Result<()> {
    out.json_piece(format_args!(r#"{{"revision":{revision},"instances":"#))?;
    out.json_array(scene.instances().map(|instance| {
        json!({
            "entity": instance.record.entity.to_string(),
            "object": instance.record.object.to_bits(),
            "mesh": instance.record.mesh.to_bits(),
            "materials": scene.materials_of(instance.record).map(SlotId::to_bits).collect::<Value>(),
            "position": position(&instance.world),
        })
    }))?;
    out.json_piece(r#","lights":"#)?;
    out.json_array(scene.lights().map(|(light, pose)| {
        json!({
            "entity": light.entity.to_string(),
            "light": light.id.to_bits(),
            "position": position(pose),
        })
    }))?;
    out.json_piece(r#","probes":"#)?;
    out.json_array(scene.probes().map(|(probe, pose)| {
        json!({
            "entity": probe.entity.to_string(),
            "probe": probe.id.to_bits(),
            "position": position(pose),
            "enabled": probe.settings.enabled,
            "recaptures": probe.recaptures,
        })
    }))?;
    out.json_piece("}\n")
}

pub fn watch(link: &mut Link, out: &mut Output) -> Result<()> {
    loop {
        match link.wait(Duration::from_secs(60)) {
            Some(Event::Updated(update)) => {
                let (revision, bytes) = (update.revision, update.bytes);
                let (rows, records) = (update.outline.len(), update.snapshot_changes);
                let json = json!({
                    "revision": revision,
                    "bytes": bytes,
                    "outline_changes": rows,
                    "snapshot_changes": records,
                    "baseline": update.baseline,
                });
                let kind = if update.baseline { "baseline" } else { "diff" };
                let size = format!("{bytes} bytes; rows {rows}, scene records {records}");
                out.either(json, format_args!("revision {revision}: {kind} of {size}"))?;
                out.flush()?;
            }
            Some(Event::Disconnected(cause)) if cause.is_transient() => {
                print_error(format_args!("{cause}; trying again"));
            }
            Some(Event::Disconnected(cause)) => bail!("{cause}"),
            _ => {}
        }
    }
}

/// Adding zero turns −0.0, which products of poses give, into 0.0.
fn position(pose: &DAffine3) -> [f64; 3] {
    (pose.translation + 0.0).to_array()
}

/// A value without JSON's punctuation.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => "none".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => {
            let item = |item: &Value| match item.as_str() {
                Some(text) if text.is_empty() || text.contains(',') => item.to_string(),
                _ => plain(item),
            };
            items.iter().map(item).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string().trim_end_matches(".0").into(),
    }
}
