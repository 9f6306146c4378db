//! What one editor shows that the world does not hold: gaps, copies, pawns, props and outlines.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::DAffine3;
use jarvig_protocol::snapshot::{RenderInstance, RenderSceneSnapshot};
use jarvig_protocol::{EntityUuid, MeshId, RenderInstanceId};

use super::groups::Member;
use crate::Gpu;
use crate::gpu::resources::StorageBuffer;
use crate::instance_flags::{AUTHORED, VISIBLE};

/// How views differ from the snapshot. Probes capture the snapshot as it is, so none of this
/// makes one stale.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SceneOverrides {
    /// The entities whose instances and lights are not drawn, not picked and cast no shadow. Setting
    /// the same `Arc` again costs nothing, however large the set.
    pub hidden: Arc<HashSet<EntityUuid>>,
    /// Instances to draw once more, each with the pose that replaces its
    /// [`world`](RenderInstance::world). A copy is not picked, and takes over its source's outline.
    pub copies: Vec<(RenderInstanceId, DAffine3)>,
    /// Pawns, each with the pose of its feet and an sRGB colour. They are not picked.
    pub pawns: Vec<(DAffine3, [u8; 3])>,
    /// Meshes that stand for what the world does not draw.
    pub props: Vec<Prop>,
    /// Instances to outline, each with an sRGB colour. The last colour given to one wins.
    pub outlines: Vec<(RenderInstanceId, [u8; 3])>,
    /// Whether a neutral key and fill light shine, without shadows, for work in a dark world.
    pub work_light: bool,
    /// How surfaces look.
    pub shading: Shading,
    /// The height above which nothing is drawn or picked, or casts a shadow.
    pub section: Option<f64>,
}

/// How a view shows surfaces. All but the first ignore lights and exposure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shading {
    /// As the game has them.
    #[default]
    Lit,
    /// In their base colours.
    Unlit,
    /// Dark, with the edges of their triangles.
    Wireframe,
    /// In one colour, with those edges.
    Collision,
}

/// One of the snapshot's meshes, drawn where it has no instance. It is not picked, and casts no shadow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prop {
    /// What it looks like.
    pub mesh: MeshId,
    /// The map from that mesh into the world.
    pub world: DAffine3,
    /// An sRGB colour and an opacity, to draw it as a translucent volume in place of its materials.
    pub tint: Option<[u8; 4]>,
}

impl SceneOverrides {
    /// How many slots it fills after the snapshot's.
    pub(super) fn slots(&self) -> usize {
        self.copies.len() + self.pawns.len() + self.props.len()
    }

    pub(super) fn has_same_slots(&self, other: &Self) -> bool {
        self.copies == other.copies && self.pawns == other.pawns && self.props == other.props
    }

    /// Whether views have other lights than the snapshot's.
    pub(super) fn changes_lights(&self) -> bool {
        self.work_light || !self.hidden.is_empty()
    }
}

/// A snapshot's instances, followed by the copies, pawns and props of the overrides.
#[derive(Clone, Copy)]
pub(super) struct OverriddenSnapshot<'a> {
    pub snapshot: &'a RenderSceneSnapshot,
    pub overrides: &'a SceneOverrides,
    /// A slot past all of the snapshot's.
    pub first_copy: u32,
}

impl<'a> OverriddenSnapshot<'a> {
    /// What is in a slot, and the flags that say who sees it.
    pub fn instance(self, id: RenderInstanceId) -> Option<(RenderInstance<'a>, u32)> {
        let Some(copy) = id.0.checked_sub(self.first_copy) else {
            let instance = self.snapshot.instance(id)?;
            let shown = !self.overrides.hidden.contains(&instance.record.entity);
            return Some((instance, AUTHORED | (VISIBLE * u32::from(shown))));
        };
        let &(source, world) = self.overrides.copies.get(copy as usize)?;
        let record = self.snapshot.instance(source)?.record;
        Some((RenderInstance { id, record, world }, VISIBLE))
    }

    pub fn pawn(self, id: RenderInstanceId) -> Option<&'a (DAffine3, [u8; 3])> {
        let overridden = id.0.checked_sub(self.first_copy)? as usize;
        (self.overrides.pawns).get(overridden.checked_sub(self.overrides.copies.len())?)
    }

    pub fn prop(self, id: RenderInstanceId) -> Option<&'a Prop> {
        let overridden = id.0.checked_sub(self.first_copy)? as usize;
        let before = self.overrides.copies.len() + self.overrides.pawns.len();
        self.overrides.props.get(overridden.checked_sub(before)?)
    }
}

/// The slot and the colour of each outlined instance.
pub(crate) struct Outlined {
    pub table: StorageBuffer,
    pub count: usize,
    /// Those that have an outlined member.
    pub groups: HashSet<u32>,
}

impl Outlined {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            table: StorageBuffer::new(gpu, "outlined instances", wgpu::BufferUsages::empty()),
            count: 0,
            groups: Default::default(),
        }
    }

    pub(super) fn read(
        &mut self,
        gpu: &Gpu,
        overridden: OverriddenSnapshot<'_>,
        members: &[Member],
    ) {
        let (copies, outlines) = (&overridden.overrides.copies, &overridden.overrides.outlines);
        let real = (outlines.iter()).filter(|(id, _)| id.0 < overridden.first_copy);
        let mut colors: HashMap<u32, u32> = real
            .map(|&(id, [r, g, b])| (id.0, u32::from_le_bytes([r, g, b, 0])))
            .collect();
        let inherited: Vec<_> = ((overridden.first_copy..).zip(copies))
            .filter_map(|(slot, (source, _))| Some((slot, *colors.get(&source.0)?)))
            .collect();
        for (source, _) in copies {
            colors.remove(&source.0);
        }
        self.groups.clear();
        let row = |(slot, color): (u32, u32)| {
            let member = members
                .get(slot as usize)
                .filter(|member| member.has(VISIBLE))?;
            self.groups.insert(member.group);
            Some([slot, color])
        };
        let rows = colors.into_iter().chain(inherited).filter_map(row);
        let mut rows: Vec<_> = rows.collect();
        rows.sort_unstable();
        self.count = rows.len();
        self.table.write(gpu, &rows);
    }
}
