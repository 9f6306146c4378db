//! A device that someone else opened, as the editor's window does.

use jarvig_protocol::snapshot::LightKind;
use jarvig_render::{Camera, Gpu, Renderer, View};

use crate::world::{RED, World, cube, sized, unlit};

fn adopt() -> (wgpu::Device, Gpu) {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let instance = wgpu::Instance::new(descriptor);
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let opened = adapter.request_device(&Gpu::device_descriptor(&adapter));
    let (device, queue) = pollster::block_on(opened).unwrap();
    (device.clone(), Gpu::new(&adapter, device, queue).unwrap())
}

/// Every other test relies on this to see its errors.
#[test]
fn a_validation_error_is_kept_until_it_is_taken() {
    let (device, gpu) = adopt();
    let _invalid = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("unusable"),
        size: 4,
        usage: wgpu::BufferUsages::empty(),
        mapped_at_creation: false,
    });
    assert!(gpu.take_errors()[0].contains("unusable"));
    assert!(gpu.take_errors().is_empty() && !gpu.is_lost());
}

#[test]
fn a_lost_device_is_reported_and_gives_errors_rather_than_panics() {
    let (device, gpu) = adopt();
    let mut world = World::new();
    let pose = sized([0.0, 0.0, -3.0], 1.0);
    world.object(&cube(), unlit(RED), pose.clone());
    let (mut renderer, camera) = (Renderer::new(&gpu), Camera::default());
    let mut view = View::new(&gpu, [16; 2]).unwrap();
    renderer.prepare(&world.snapshot, &world.blobs);
    renderer.draw(&mut view, &camera);
    assert!(renderer.read_pixels(&view).is_ok() && gpu.take_errors().is_empty());

    device.destroy();
    world.light(LightKind::Directional, 1.0, pose);
    world.probe([0.0; 3], 8.0, 0);
    while !renderer.prepare(&world.snapshot, &world.blobs).is_settled() {
        std::thread::yield_now();
    }
    renderer.draw(&mut view, &camera);
    assert!(renderer.read_pixels(&view).is_err());
    assert!(renderer.read_stats(&view).is_err());
    assert!((renderer.pick(&world.snapshot, &mut view, &camera, [8; 2])).is_err());
    assert!(gpu.is_lost());
}
