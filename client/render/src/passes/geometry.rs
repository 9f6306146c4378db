//! Recording the scene's draws into a pass.

use std::sync::Arc;

use wgpu::BufferUsages;

use super::Passes;
use super::pipelines::{Phase, PipelineKey};
use crate::camera::Eye;
use crate::scene::{Batches, Draw, Scene};

impl Passes {
    /// Draws what culling left, and returns the number of draws. In a lit picture, blended
    /// surfaces wait for [`Self::draw_blended`].
    pub(super) fn draw_culled(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        scene: &Scene,
        phase: Phase,
    ) -> u32 {
        let batches = &scene.batches;
        let (mut previous, mut count) = (None, 0);
        for (index, draw) in (0..).zip(&batches.draws) {
            if matches!(phase, Phase::Depth(_) | Phase::Color(_)) && draw.is_blended() {
                continue;
            }
            self.bind(pass, phase, previous.replace(draw), draw);
            pass.set_vertex_buffer(1, batches.visible_members(draw.group));
            pass.draw_indexed_indirect(&batches.arguments.buffer, index * Batches::ARGUMENT_BYTES);
            count += 1;
        }
        count
    }

    /// Draws blended surfaces from back to front, and returns the number of draws.
    pub(super) fn draw_blended(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        scene: &Scene,
        eye: &Eye,
        phase: Phase,
    ) -> u32 {
        let layers = scene.blended_layers(eye);
        if layers.is_empty() {
            return 0;
        }
        let slots: Vec<_> = layers.iter().map(|layer| layer.slot).collect();
        let slots = (self.gpu).buffer_of("blended instances", &slots, BufferUsages::VERTEX);
        pass.set_vertex_buffer(1, slots.slice(..));

        let (mut previous, mut first, mut count) = (None, 0, 0);
        // With several primitives, one draw for each would take the instances out of order.
        for run in layers.chunk_by(|a, b| a.group == b.group && a.draws.len() == 1) {
            let end = first + run.len() as u32;
            for draw in run[0].draws {
                self.bind(pass, phase, previous.replace(draw), draw);
                pass.draw_indexed(draw.indices.clone(), 0, first..end);
                count += 1;
            }
            first = end;
        }
        count
    }

    /// Draws the instances that have outlines.
    pub(super) fn draw_outlined(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        scene: &Scene,
        phase: Phase,
    ) {
        pass.set_vertex_buffer(1, scene.outlined.table.buffer.slice(..));
        let mut previous = None;
        for draw in &scene.batches.draws {
            if let Some(members) = scene.outlined.members(draw.group) {
                self.bind(pass, phase, previous.replace(draw), draw);
                pass.draw_indexed(draw.indices.clone(), 0, members);
            }
        }
    }

    /// Binds whatever `draw` does not share with the one before.
    fn bind(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        phase: Phase,
        previous: Option<&Draw>,
        draw: &Draw,
    ) {
        let key = PipelineKey::of(phase, draw);
        if previous.is_none_or(|previous| PipelineKey::of(phase, previous) != key) {
            pass.set_pipeline(self.pipelines.get(key));
        }
        if previous.is_none_or(|previous| !Arc::ptr_eq(&previous.material, &draw.material)) {
            pass.set_bind_group(1, &draw.material.bind_group, &[]);
        }
        if previous.is_none_or(|previous| !Arc::ptr_eq(&previous.mesh, &draw.mesh)) {
            pass.set_vertex_buffer(0, draw.mesh.vertices.slice(..));
            pass.set_index_buffer(draw.mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
        }
    }
}
