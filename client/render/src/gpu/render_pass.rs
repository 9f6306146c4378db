//! Beginning a render pass.

use wgpu::TextureView;

/// A target of a pass, and what becomes of its contents.
#[derive(Clone, Copy)]
pub(crate) enum Attachment<'a> {
    /// To zero, which in reversed depth is the far end.
    Clear(&'a TextureView),
    Load(&'a TextureView),
    /// The first is cleared, and the second receives the mean of its samples.
    Resolve(&'a TextureView, &'a TextureView),
}

impl<'a> Attachment<'a> {
    pub(super) fn view(self) -> &'a TextureView {
        let (Self::Clear(view) | Self::Load(view) | Self::Resolve(view, _)) = self;
        view
    }

    fn operations<V: Default>(self) -> wgpu::Operations<V> {
        let load = match self {
            Self::Load(_) => wgpu::LoadOp::Load,
            Self::Clear(_) | Self::Resolve(..) => wgpu::LoadOp::Clear(V::default()),
        };
        let store = wgpu::StoreOp::Store;
        wgpu::Operations { load, store }
    }
}

pub(crate) fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    color: Option<Attachment<'_>>,
    depth: Option<Attachment<'_>>,
) -> wgpu::RenderPass<'a> {
    let color = color.map(|color| wgpu::RenderPassColorAttachment {
        view: color.view(),
        depth_slice: None,
        resolve_target: match color {
            Attachment::Resolve(_, mean) => Some(mean),
            Attachment::Clear(_) | Attachment::Load(_) => None,
        },
        ops: color.operations(),
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments: color.map(Some).as_slice(),
        depth_stencil_attachment: depth.map(|depth| wgpu::RenderPassDepthStencilAttachment {
            view: depth.view(),
            depth_ops: Some(depth.operations()),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
