//! Full-screen passes, which work out each pixel of their target from other textures.

use wgpu::{BlendState, CommandEncoder, TextureView};

use super::Gpu;
use super::binding::{Input, filtered};
use super::render_pass::{Attachment, begin_pass};
use super::resources::slice;
use crate::shaders::{MIP, Shader};

impl Gpu {
    /// Runs a fragment shader over a whole target. What a loaded target holds is blended with.
    pub(crate) fn fullscreen(
        &self,
        encoder: &mut CommandEncoder,
        shader: Shader,
        inputs: &[Input<'_>],
        target: Attachment<'_>,
    ) {
        let state = Some(wgpu::ColorTargetState {
            blend: matches!(target, Attachment::Load(_)).then_some(BlendState::ALPHA_BLENDING),
            ..target.view().texture().format().into()
        });
        let (cache, targets) = (&self.shared.fullscreen_passes, [state.clone()]);
        let (pipeline, group) = self.bind_shader(cache, shader, inputs, state, |program| {
            let descriptor = program.descriptor("vertex", Some("fragment"), &targets);
            self.device.create_render_pipeline(&descriptor)
        });
        let mut pass = begin_pass(encoder, shader.0, Some(target), None);
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }

    /// Works out every mip level of a layer from its first.
    pub(crate) fn mipmap(&self, encoder: &mut CommandEncoder, texture: &wgpu::Texture, layer: u32) {
        for level in 1..texture.mip_level_count() {
            let [larger, smaller] = [level - 1, level].map(|level| slice(texture, layer, level));
            self.blit(encoder, &larger, &smaller);
        }
    }

    /// Fills one texture with another, whatever their sizes.
    pub(crate) fn blit(&self, encoder: &mut CommandEncoder, from: &TextureView, to: &TextureView) {
        let inputs = [filtered(from), self.sampler()];
        self.fullscreen(encoder, MIP, &inputs, Attachment::Clear(to));
    }
}
