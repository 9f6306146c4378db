//! The floor: an unlit instanced draw of just the instances in the frustum, with no culling, no
//! levels of detail and one sample to a pixel.

use std::time::{Duration, Instant};

use anyhow::Result;
use glam::{DMat4, DVec4};
use jarvig_render::Camera;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, TextureFormat};

use crate::rig::Device;
use crate::scene::Scene;

const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

/// The rows of a pose.
type Rows = [[f32; 4]; 3];

/// How many instances it drew, and the time of each frame.
pub fn fly(
    device: &Device,
    scene: &Scene,
    size: [u32; 2],
    frames: usize,
) -> Result<(usize, Vec<Duration>)> {
    let raw = &device.raw;
    let buffer = |contents: &[u8], usage| {
        raw.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    };
    let meshes = scene.meshes()?;
    let poses = in_frustum(scene, meshes.len(), clip_from_world(&scene.camera(0), size));
    let batches = meshes.iter().zip(&poses).filter(|it| !it.1.is_empty());
    let batches = batches.map(|(mesh, poses)| {
        let buffers = [
            buffer(bytemuck::cast_slice(&mesh.positions), BufferUsages::VERTEX),
            buffer(bytemuck::cast_slice(poses), BufferUsages::VERTEX),
            buffer(bytemuck::cast_slice(&mesh.indices), BufferUsages::INDEX),
        ];
        (buffers, mesh.indices.len() as u32, poses.len() as u32)
    });
    let batches: Vec<_> = batches.collect();
    let (pipeline, [color, depth]) = (
        pipeline(raw),
        [COLOR, DEPTH].map(|it| target(raw, size, it)),
    );
    let uniform = buffer(&[0; 64], BufferUsages::UNIFORM | BufferUsages::COPY_DST);
    let bound = raw.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry {
            binding: 0,
            resource: uniform.as_entire_binding(),
        }],
    });

    let frame = |number| {
        let start = Instant::now();
        let matrix = clip_from_world(&scene.camera(number), size).as_mat4();
        (device.queue).write_buffer(&uniform, 0, bytemuck::bytes_of(&matrix));
        let mut encoder = raw.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &color,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bound, &[]);
        for ([points, poses, indices], index_count, instance_count) in &batches {
            pass.set_vertex_buffer(0, points.slice(..));
            pass.set_vertex_buffer(1, poses.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..*index_count, 0, 0..*instance_count);
        }
        drop(pass);
        device.queue.submit([encoder.finish()]);
        device.wait()?;
        Ok(start.elapsed())
    };
    frame(0)?;
    let times = (0..frames).map(frame).collect::<Result<_>>()?;
    Ok((poses.iter().map(Vec::len).sum(), times))
}

/// With depth reversed.
fn clip_from_world(camera: &Camera, [width, height]: [u32; 2]) -> DMat4 {
    let y = (Camera::FOV_Y / 2.0).tan().recip();
    let x = y * f64::from(height) / f64::from(width);
    let lens = DMat4::from_cols(
        DVec4::X * x,
        DVec4::Y * y,
        -DVec4::W,
        DVec4::Z * Camera::NEAR,
    );
    lens * DMat4::from_rotation_translation(camera.orientation, camera.position).inverse()
}

/// The instances whose origins are in view, mesh by mesh.
fn in_frustum(scene: &Scene, meshes: usize, clip_from_world: DMat4) -> Vec<Vec<Rows>> {
    let mut poses = vec![Vec::new(); meshes];
    for (mesh, instance) in scene.instances() {
        let clip = clip_from_world * instance.world.translation.extend(1.0);
        if clip.x.abs().max(clip.y.abs()) <= clip.w {
            let matrix = DMat4::from(instance.world).as_mat4();
            poses[mesh].push([0, 1, 2].map(|row| matrix.row(row).into()));
        }
    }
    poses
}

fn target(
    device: &wgpu::Device,
    [width, height]: [u32; 2],
    format: TextureFormat,
) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

fn pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("floor.wgsl"));
    let points = wgpu::VertexBufferLayout {
        array_stride: size_of::<[f32; 3]>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3],
    };
    let poses = wgpu::VertexBufferLayout {
        array_stride: size_of::<Rows>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![1 => Float32x4, 2 => Float32x4, 3 => Float32x4],
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("floor"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(points), Some(poses)],
        },
        primitive: wgpu::PrimitiveState {
            cull_mode: Some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(COLOR.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
