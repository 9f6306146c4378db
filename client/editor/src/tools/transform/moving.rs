//! Moving the selection, and showing it moved until the server has answered.

use foldhash::HashMap;
use glam::{DQuat, DVec3};
use jarvig_link::RequestId;
use jarvig_protocol::components::{Block, Described, Transform};
use jarvig_protocol::presence::DragDelta;
use jarvig_protocol::{Command, EntityUuid, PropertyValue};

use super::TransformTool;
use super::gizmo::{Faces, Gizmo};
use crate::framework::{Context, Level, Then};
use crate::scene::{DragTarget, GizmoMode, Pose, axes_of, children, round_to};

/// A direction as the user sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Left,
    Right,
    Forward,
    Back,
    Up,
    Down,
}

/// One copy of each of several entities.
pub type Copies = Vec<(DragTarget, Pose)>;

/// The poses in requests that have no answer yet.
#[derive(Default)]
pub(super) struct Unsaved {
    /// The latest for each entity.
    pub moved: HashMap<EntityUuid, (RequestId, Pose)>,
}

impl Unsaved {
    /// Says whether the request had any.
    pub fn forget(&mut self, request: RequestId) -> bool {
        let before = self.moved.len();
        self.moved.retain(|_, &mut (id, _)| id != request);
        before != self.moved.len()
    }

    fn pose(&self, entity: EntityUuid) -> Option<&Pose> {
        self.moved.get(&entity).map(|(_, pose)| pose)
    }
}

impl TransformTool {
    fn target(&self, cx: &Context, entity: EntityUuid) -> Option<DragTarget> {
        DragTarget::new(cx.scene(), entity, self.unsaved.pose(entity))
    }

    /// The selection's roots. A block with children is resized only by itself and in place, and is
    /// otherwise scaled with them.
    pub fn targets(&self, cx: &Context, copies: bool) -> Vec<DragTarget> {
        let roots = &cx.world.roots.entities;
        let target = |root: &EntityUuid| {
            let mut target = self.target(cx, *root)?;
            target
                .size
                .take_if(|_| target.has_children && (copies || roots.len() > 1));
            Some(target)
        };
        roots.iter().filter_map(target).collect()
    }

    /// A move, and those that keep the children of a resized block where they are.
    pub(super) fn with_children(
        &self,
        cx: &Context,
        target: &DragTarget,
        pose: Pose,
    ) -> Vec<(DragTarget, Pose)> {
        let mut moves = Vec::new();
        if pose.size != target.base.size {
            let children =
                children(cx.scene(), target.entity).filter_map(|child| self.target(cx, child));
            moves.extend(children.map(|child| {
                let kept = target.leaving(&pose, &child);
                (child, kept)
            }));
        }
        moves.push((target.clone(), pose));
        moves
    }

    /// Where commands that set fields would leave entities whose pose or size they change.
    pub fn poses_after(&self, cx: &Context, commands: &[Command]) -> Vec<(EntityUuid, Pose)> {
        let pose = |command: &Command| {
            let Command::SetProperty {
                target,
                component: component @ (Transform::TYPE | Block::TYPE),
                field,
                ref value,
            } = *command
            else {
                return None;
            };
            let DragTarget { mut base, size, .. } = self.target(cx, target)?;
            match (component, field, value) {
                (Transform::TYPE, ..) => base.local.set(field, value)?,
                (Block::TYPE, Block::SIZE, PropertyValue::Vec3(new)) => {
                    base.size = Some(size.and(Some(*new))?);
                }
                _ => return None,
            }
            Some((target, base))
        };
        commands.iter().filter_map(pose).collect()
    }

    /// Shows the poses of a request, so that a drag goes on from them.
    pub fn show_until_answered(
        &mut self,
        cx: &mut Context,
        request: RequestId,
        poses: Vec<(EntityUuid, Pose)>,
    ) {
        for (entity, pose) in poses {
            self.unsaved.moved.insert(entity, (request, pose));
            cx.invalidate_preview();
        }
    }

    fn has_transform(&self, cx: &Context, target: &DragTarget) -> bool {
        self.unsaved.pose(target.entity).is_some() || cx.has_transform(target)
    }

    /// The gizmo stands on the entity that was selected last.
    pub(super) fn place_gizmo(&self, cx: &Context) -> Option<Gizmo> {
        let (scene, roots) = (cx.scene(), &cx.world.roots.entities);
        let target = self.target(cx, *roots.last()?)?;
        let (entity, mode) = (target.entity, self.mode);
        let frame = scene.frame(Some(entity));
        let is_unplaced = cx.world.is_group(entity) && target.base.local == Transform::default();
        let middle = is_unplaced.then(|| {
            let frame = target.base.frame(scene, entity)?;
            Some(frame.transform_point3(target.middle(scene)?))
        });
        let has_faces = mode == GizmoMode::Scale && roots.len() == 1;
        let block = (scene.instance(entity)).zip(target.size.filter(|_| has_faces));
        let origin = middle.flatten().unwrap_or(frame.translation);
        let anchor = block_corner(cx, entity).unwrap_or(frame.translation);
        let gizmo = Gizmo {
            mode,
            origin,
            anchor: (!self.is_local).then_some(anchor - origin),
            // A stretch along any other axes would shear.
            axes: match self.is_local || mode == GizmoMode::Scale {
                true => axes_of(&frame),
                false => DQuat::IDENTITY,
            },
            faces: block.map(|(instance, size)| Faces {
                extent: {
                    let own = scene.index.own_bounds(scene.snapshot, &instance).size();
                    own * DVec3::from(
                        DVec3::AXES.map(|axis| (instance.world.matrix3 * axis).length()),
                    )
                },
                size: size.into(),
            }),
        };
        (gizmo.origin.is_finite() && gizmo.axes.is_finite()).then_some(gizmo)
    }

    /// Sends one move of all the targets, or of copies of them, as one step.
    pub(super) fn save_move(
        &mut self,
        cx: &mut Context,
        gizmo: Gizmo,
        targets: &[DragTarget],
        delta: DragDelta,
        copies: bool,
    ) {
        let moves = (targets.iter()).map(|target| (target.clone(), target.after(&delta)));
        let moves: Vec<_> = moves.collect();
        // Copies that have not left their originals would lie unseen inside them.
        if moves.iter().all(|(target, pose)| *pose == target.base) {
            return;
        }
        match gizmo.mode {
            // Without the turn of a slide over surfaces.
            GizmoMode::Move => self.last_move = Some(gizmo.shift(delta.translation.into())),
            GizmoMode::Rotate => self.last_move = Some(delta),
            GizmoMode::Scale => {}
        }
        match copies {
            true => self.save_copies(cx, "Duplicate", vec![moves]),
            false => self.save_poses(cx, gizmo.verb(), moves),
        }
    }

    /// Sends poses as one step. They show from now until it is answered.
    pub fn save_poses(
        &mut self,
        cx: &mut Context,
        verb: &str,
        moves: impl IntoIterator<Item = (DragTarget, Pose)>,
    ) {
        let (mut commands, mut poses, mut moved) = (Vec::new(), Vec::new(), Vec::new());
        for (root, pose) in moves {
            for (target, pose) in self.with_children(cx, &root, pose) {
                let own = target.commands(target.entity, &pose, self.has_transform(cx, &target));
                if !own.is_empty() {
                    moved.extend((target.entity == root.entity).then_some(root.entity));
                    poses.push((target.entity, pose));
                    commands.extend(own);
                }
            }
        }
        let label = format!("{verb} {}", cx.describe(&moved));
        // An axis that is typed next must build on this, not on the saved pose.
        if !commands.is_empty()
            && let Some(request) = cx.send_predicted(cx.views.pane(), label, commands)
        {
            self.show_until_answered(cx, request, poses);
        }
    }

    /// Likewise for copies, which become the selection.
    pub fn save_copies(&mut self, cx: &mut Context, verb: &str, rounds: Vec<Copies>) {
        let (mut commands, mut made) = (Vec::new(), Vec::new());
        for round in &rounds {
            let pairs: Vec<_> = (round.iter())
                .map(|(target, _)| (target.entity, EntityUuid::random()))
                .collect();
            commands.push(Command::DuplicateTreeAs {
                pairs: pairs.clone(),
            });
            for ((target, pose), (_, copy)) in round.iter().zip(pairs) {
                commands.extend(target.commands(copy, pose, self.has_transform(cx, target)));
                made.push(copy);
            }
        }
        let sources = rounds
            .iter()
            .take(1)
            .flatten()
            .map(|(target, _)| target.entity);
        let label = format!("{verb} {}", cx.describe(&Vec::from_iter(sources)));
        if !made.is_empty()
            && let Some(request) = cx.send(cx.views.pane(), label, &commands, Then::Nothing)
        {
            cx.select_when_saved(request, made);
            cx.invalidate_preview();
        }
    }

    /// Says why not, if the selection cannot be moved by a key.
    pub fn can_move(&mut self, cx: &mut Context) -> bool {
        // The key is meant for what has just been made, not for what is still selected.
        let early = || "What you have just made cannot be moved until it is saved".to_owned();
        let early = cx.awaits_selection().then(early);
        if let Some(obstacle) = early.or_else(|| self.obstacle.clone()) {
            cx.reject_edit(cx.views.pane(), &obstacle);
            return false;
        }
        cx.views.gesture.is_none()
    }

    pub(super) fn drop_to_surface(&mut self, cx: &mut Context) {
        if !self.can_move(cx) {
            return;
        }
        let falls = cx.scene().falls(&cx.world.roots.entities);
        if falls.is_empty() {
            let text = "There is nothing under the selection to drop it on";
            return cx.show_notice(cx.views.pane(), Level::Info, text);
        }
        let fall = |(entity, by)| {
            let delta = DragDelta {
                translation: [0.0, by, 0.0],
                ..DragDelta::default()
            };
            let target = self.target(cx, entity)?;
            let pose = target.after(&delta);
            Some((target, pose))
        };
        let falls: Vec<_> = falls.into_iter().filter_map(fall).collect();
        self.save_poses(cx, "Drop", falls);
    }

    pub(super) fn nudge(&mut self, cx: &mut Context, way: Direction) {
        let (true, Some(mut gizmo)) = (self.can_move(cx), self.place_gizmo(cx)) else {
            return;
        };
        gizmo.anchor.take_if(|_| !cx.views.options.snaps);
        let (camera, steps) = (cx.views.camera(cx.views.active), cx.views.options.steps);
        let [x, y, z] = DVec3::AXES.map(|axis| camera.orientation() * axis);
        let [right, forward, up] = match camera.projection().is_flat() {
            true => [x, y, z],
            false => [x, DVec3::Y.cross(x), DVec3::Y],
        };
        let along = match (way, gizmo.mode) {
            (Direction::Left | Direction::Right, GizmoMode::Rotate) => -up,
            (Direction::Forward | Direction::Back, GizmoMode::Rotate) => -right,
            (Direction::Up | Direction::Down, GizmoMode::Rotate) => -forward,
            (Direction::Left | Direction::Right, _) => right,
            (Direction::Forward | Direction::Back, _) => forward,
            (Direction::Up | Direction::Down, _) => up,
        };
        let step = match way {
            Direction::Right | Direction::Forward | Direction::Up => steps.of(gizmo.mode),
            Direction::Left | Direction::Back | Direction::Down => -steps.of(gizmo.mode),
        };
        if let Some(delta) = gizmo.nudge(along, step, steps.of(GizmoMode::Move)) {
            self.save_move(cx, gizmo, &self.targets(cx, false), delta, false);
        }
    }
}

/// Of a block that is square to the world, the corner that is nearest to the grid.
fn block_corner(cx: &Context, entity: EntityUuid) -> Option<DVec3> {
    let block = (cx.scene().instance(entity)).filter(|it| it.record.block.is_some())?;
    let is_square = |axis: &DVec3| {
        (block.world.matrix3 * *axis)
            .normalize()
            .abs()
            .max_element()
            > 1.0 - 1e-9
    };
    let (bounds, grid) = (
        cx.scene().extent(&block),
        cx.views.options.steps.of(GizmoMode::Move),
    );
    let miss = |corner: DVec3| corner.map(|value| (value - round_to(value, Some(grid))).abs());
    let is_nearer = (miss(bounds.max) + 1e-6).cmplt(miss(bounds.min));
    (DVec3::AXES.iter().all(is_square)).then(|| DVec3::select(is_nearer, bounds.max, bounds.min))
}
