//! The lights and the sky.

use std::collections::HashSet;

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3, Vec3};
use jarvig_protocol::EntityUuid;
use jarvig_protocol::snapshot::{LightKind, LightRecord, RenderSceneSnapshot};
use wgpu::BufferUsages;

use super::digest;
use crate::Gpu;
use crate::passes::MOST_SUNS;
use crate::position::Position;
use crate::resources::Table;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
struct GpuLight {
    cell: [i32; 3],
    inverse_range: f32,
    offset: [f32; 3],
    cone_scale: f32,
    back: [f32; 3],
    cone_offset: f32,
    color: [f32; 3],
    directional: u32,
}

pub(crate) struct Lights {
    pub table: Table,
    rows: Vec<GpuLight>,
    /// The direction towards each light that has cascades. These lights come first in `table`.
    pub suns: Vec<DVec3>,
    /// The sky's radiance straight up and straight down.
    pub sky: [Vec3; 2],
    reported_limit: bool,
    pub(super) digest: u64,
}

impl Lights {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            table: Table::new(gpu, "lights", BufferUsages::empty()),
            rows: Vec::new(),
            suns: Vec::new(),
            sky: [Vec3::ZERO; 2],
            reported_limit: false,
            digest: 0,
        }
    }

    pub fn count(&self) -> u32 {
        self.rows.len() as u32
    }

    /// The brightest channel of the light that is everywhere: the sky's and the directional.
    pub fn daylight(&self) -> f32 {
        let directional = self.rows.iter().filter(|light| light.directional != 0);
        let colors = directional.map(|light| light.color.into()).chain(self.sky);
        colors.fold(Vec3::ZERO, Vec3::max).max_element()
    }

    pub(super) fn read(
        &mut self,
        gpu: &Gpu,
        snapshot: &RenderSceneSnapshot,
        hidden: &HashSet<EntityUuid>,
        warnings: &mut Vec<String>,
    ) {
        let (mut suns, mut others) = (Vec::new(), Vec::new());
        for (record, world) in snapshot
            .lights()
            .filter(|it| !hidden.contains(&it.0.entity))
        {
            let list = match record.kind {
                LightKind::Directional if record.cast_shadows => &mut suns,
                _ => &mut others,
            };
            list.extend(pack(record, world));
        }
        let brightness = |light: &GpuLight| Vec3::from(light.color).element_sum();
        suns.sort_by(|a, b| brightness(b).total_cmp(&brightness(a)));
        let towards = |light: &GpuLight| Vec3::from(light.back).as_dvec3().normalize();
        self.suns = suns.iter().take(MOST_SUNS).map(towards).collect();

        let environment = snapshot.environment().filter(|sky| sky.enabled);
        self.sky = environment.map_or([Vec3::ZERO; 2], |sky| {
            [sky.upper_color, sky.lower_color].map(|c| (DVec3::from(c) * sky.intensity).as_vec3())
        });

        let sum = |lights: &[GpuLight]| {
            let digests = lights.iter().map(|light| digest(bytemuck::bytes_of(light)));
            digests.fold(0, u64::wrapping_add)
        };
        self.digest = digest((sum(&suns), sum(&others), bytemuck::bytes_of(&self.sky)));

        let mut rows = [suns, others].concat();
        let limit = gpu.storage_capacity::<GpuLight>();
        if rows.len() > limit && !std::mem::replace(&mut self.reported_limit, true) {
            warnings.push(format!(
                "this device has room for {limit} lights; the rest are dark"
            ));
        }
        rows.truncate(limit);
        if rows != self.rows {
            self.table.write(gpu, &rows);
            self.rows = rows;
        }
    }
}

/// `None` if the light is dark or its pose overflows.
fn pack(record: &LightRecord, world: &DAffine3) -> Option<GpuLight> {
    let color = (DVec3::from(record.color) * record.intensity).as_vec3();
    let mut light = GpuLight {
        color: (color.is_finite() && color.max_element() > 0.0).then_some(color.into())?,
        cone_offset: 1.0,
        ..GpuLight::zeroed()
    };
    if !matches!(record.kind, LightKind::Point { .. }) {
        light.back = world.matrix3.z_axis.try_normalize()?.as_vec3().into();
    }
    match record.kind {
        LightKind::Directional => light.directional = 1,
        LightKind::Point { range } | LightKind::Spot { range, .. } => {
            let position = Position::of(world.translation)?;
            (light.cell, light.offset) = (position.cell, position.offset);
            if range > 0.0 {
                light.inverse_range = range.max(1e-6).recip() as f32;
            }
        }
    }
    if let LightKind::Spot {
        inner_cone,
        outer_cone,
        ..
    } = record.kind
    {
        let scale = (inner_cone.cos() - outer_cone.cos()).max(1e-3).recip();
        light.cone_scale = scale as f32;
        light.cone_offset = (-outer_cone.cos() * scale) as f32;
    }
    Some(light)
}
