//! Finding the instance under a pixel, by drawing ids into a target of that pixel alone.

use jarvig_protocol::RenderInstanceId;
use wgpu::TextureUsages;

use super::cull::{CullSet, Raster};
use super::pipelines::Phase;
use super::{DEPTH_FORMAT, ID_FORMAT, Passes, Samples};
use crate::RenderError;
use crate::camera::Eye;
use crate::gpu::render_pass::Attachment::Clear;
use crate::gpu::render_pass::begin_pass;
use crate::gpu::resources::{TextureShape, slice};
use crate::instance_flags::{AUTHORED, VISIBLE};
use crate::scene::Scene;

impl Passes {
    /// The nearest instance at the centre of `eye`. Waits for the GPU.
    pub fn pick(
        &mut self,
        scene: &Scene,
        eye: &Eye,
    ) -> Result<Option<RenderInstanceId>, RenderError> {
        let gpu = self.gpu.clone();
        let target = |format, usage| {
            let usage = TextureUsages::RENDER_ATTACHMENT | usage;
            let texture = gpu.texture("pick", TextureShape::flat([1, 1], format), usage);
            slice(&texture, 0, 0)
        };
        let ids = target(ID_FORMAT, TextureUsages::COPY_SRC);
        let depth = target(DEPTH_FORMAT, TextureUsages::empty());
        gpu.run(|encoder| {
            let eye = Eye {
                required_flags: VISIBLE | AUTHORED,
                ..*eye
            };
            let raster = Raster {
                size: [1, 1],
                samples: Samples::One,
                tolerance: 0.0,
            };
            let eye = self.cull(encoder, scene, &eye, raster, CullSet::All);
            let mut pass = begin_pass(encoder, "pick", Some(Clear(&ids)), Some(Clear(&depth)));
            pass.set_bind_group(0, &eye, &[]);
            self.draw_culled(&mut pass, scene, Phase::Pick);
        });
        let id: u32 = bytemuck::pod_read_unaligned(&gpu.read_texture(ids.texture())?);
        Ok(id.checked_sub(1).map(RenderInstanceId))
    }
}
