//! Recording the scene's draws into a pass.

use std::sync::Arc;

use jarvig_protocol::components::AlphaMode;
use wgpu::util::DrawIndexedIndirectArgs;
use wgpu::{BufferUsages, RenderPass};

use super::Passes;
use super::pipelines::{Phase, PipelineKey};
use crate::camera::Eye;
use crate::scene::{Draw, Entry, Scene};

impl Passes {
    /// Draws what culling left, and returns the number of draws. In a lit picture, blended
    /// surfaces wait for [`Self::draw_blended`].
    pub(super) fn draw_culled(
        &mut self,
        pass: &mut RenderPass<'_>,
        scene: &Scene,
        phase: Phase,
    ) -> u32 {
        self.draw_indirect(pass, scene, phase, 0)
    }

    /// Passes over `skipped` sets of arguments. After one for each sub-draw come those for
    /// what [`Self::retest`] found to be uncovered after all.
    pub(super) fn draw_indirect(
        &mut self,
        pass: &mut RenderPass<'_>,
        scene: &Scene,
        phase: Phase,
        skipped: u32,
    ) -> u32 {
        let wanted = |draw: &Draw| match phase {
            Phase::Color(_) => !draw.is_blended,
            _ if draw.material.layer.is_some() => false,
            Phase::Depth(_) => !draw.is_blended,
            Phase::Caps(_) => !draw.is_blended && !draw.material.variant.two_sided,
            Phase::Edges(_) | Phase::Shadow | Phase::Pick => true,
            Phase::Silhouette(_) | Phase::SeenSilhouette(_) => {
                scene.outlined.groups.contains(&draw.group)
            }
        };
        let together = |a: &Draw, b: &Draw| {
            // Only the colour pass reads an opaque material.
            let opaque = a.material.variant.alpha_mode == AlphaMode::Opaque;
            let unread = opaque && !matches!(phase, Phase::Color(_));
            (unread || Arc::ptr_eq(&a.material, &b.material))
                && Arc::ptr_eq(&a.mesh.slab, &b.mesh.slab)
                && PipelineKey::of(phase, a) == PipelineKey::of(phase, b)
                && wanted(a) == wanted(b)
        };
        let lists = &scene.batches.lists;
        pass.set_vertex_buffer(1, lists.entries.buffer.slice(..));
        let (mut previous, mut count) = (None, 0);
        for run in (scene.batches.draws.chunk_by(together)).filter(|run| wanted(&run[0])) {
            self.bind(pass, phase, previous.replace(&run[0]), &run[0]);
            let (first, end) = (run[0].sub_draws.start, run[run.len() - 1].sub_draws.end);
            let offset = (skipped + first) as usize * size_of::<DrawIndexedIndirectArgs>();
            pass.multi_draw_indexed_indirect(&lists.arguments.buffer, offset as u64, end - first);
            count += run.len() as u32;
        }
        count
    }

    /// Draws blended surfaces from back to front at their finest, and returns the number of draws.
    pub(super) fn draw_blended(
        &mut self,
        pass: &mut RenderPass<'_>,
        scene: &Scene,
        eye: &Eye,
        phase: Phase,
    ) -> u32 {
        let layers = scene.blended_instances(eye);
        if layers.is_empty() {
            return 0;
        }
        // See `Surface.error` in `surface.wgsl`.
        let error = |has_levels| 1e-20 * f32::from(has_levels && self.optimizations.levels);
        let entries = (layers.iter()).map(|layer| [layer.slot, error(layer.has_levels).to_bits()]);
        let entries: Vec<Entry> = entries.collect();
        let entries = (self.gpu).buffer_of("blended instances", &entries, BufferUsages::VERTEX);
        pass.set_vertex_buffer(1, entries.slice(..));

        let (mut previous, mut first, mut count) = (None, 0, 0);
        // With several primitives, one draw for each would take the instances out of order.
        for run in layers.chunk_by(|a, b| a.group == b.group && a.draws.len() == 1) {
            let end = first + run.len() as u32;
            for draw in run[0].draws {
                self.bind(pass, phase, previous.replace(draw), draw);
                pass.draw_indexed(draw.indices(), draw.mesh.base_vertex, first..end);
                count += 1;
            }
            first = end;
        }
        count
    }

    /// Binds whatever `draw` does not share with the one before.
    fn bind(
        &mut self,
        pass: &mut RenderPass<'_>,
        phase: Phase,
        previous: Option<&Draw>,
        draw: &Draw,
    ) {
        let (key, slab) = (PipelineKey::of(phase, draw), &draw.mesh.slab);
        if previous.is_none_or(|previous| PipelineKey::of(phase, previous) != key) {
            pass.set_pipeline(self.pipelines.get(key));
        }
        if previous.is_none_or(|previous| !Arc::ptr_eq(&previous.material, &draw.material)) {
            pass.set_bind_group(1, &draw.material.bind_group, &[]);
        }
        if previous.is_none_or(|previous| !Arc::ptr_eq(&previous.mesh.slab, slab)) {
            pass.set_vertex_buffer(0, slab.vertices.slice(..));
            pass.set_index_buffer(slab.indices.slice(..), wgpu::IndexFormat::Uint32);
        }
    }
}
