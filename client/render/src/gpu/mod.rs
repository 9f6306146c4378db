//! The device, and short ways to use it that know nothing of scenes.

pub(crate) mod binding;
pub(crate) mod compute;
mod fullscreen;
mod native;
pub(crate) mod program;
pub(crate) mod render_pass;
pub(crate) mod resources;
mod timers;
mod uniforms;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use jarvig_platform::lock;
use wgpu::{DownlevelFlags, Features};

use self::program::PipelineCache;
use self::timers::GpuTimers;
use self::uniforms::UniformPage;
use crate::RenderError;

pub(crate) const HDR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// A fault that repeats every frame must not fill the memory.
const KEPT_ERRORS: usize = 64;

/// A device and its queue. Clones share both.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) smooth_sampler: wgpu::Sampler,
    info: Arc<wgpu::AdapterInfo>,
    faults: Arc<Faults>,
    shared: Arc<Shared>,
}

#[derive(Debug, Default)]
struct Shared {
    timers: Mutex<Option<GpuTimers>>,
    uniforms: Mutex<UniformPage>,
    kernels: PipelineCache<wgpu::ComputePipeline>,
    fullscreen_passes: PipelineCache<wgpu::RenderPipeline>,
    uploaded: AtomicU64,
}

/// The device's callbacks hold it, so a resource in it would keep the device for ever.
#[derive(Debug, Default)]
struct Faults {
    errors: Mutex<Vec<String>>,
    lost: AtomicBool,
}

impl Faults {
    fn report(&self, error: String) {
        let mut errors = lock(&self.errors);
        if errors.len() < KEPT_ERRORS {
            errors.push(error);
        }
    }
}

impl Gpu {
    /// The device to ask for when someone else opens it.
    pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        let wanted =
            Features::INDIRECT_FIRST_INSTANCE | Features::POLYGON_MODE_LINE | timers::FEATURES;
        wgpu::DeviceDescriptor {
            label: Some("jarvig"),
            required_features: adapter.features() & wanted,
            required_limits: adapter.limits(),
            ..Default::default()
        }
    }

    /// Adopts a device that was opened with [`Self::device_descriptor`]. From now on its errors
    /// are kept for [`Self::take_errors`], where they would have been panics.
    pub fn new(
        adapter: &wgpu::Adapter,
        device: wgpu::Device,
        queue: wgpu::Queue,
    ) -> Result<Gpu, RenderError> {
        let info = adapter.get_info();
        if let Some(missing) = missing_ability(adapter, &device) {
            return Err(RenderError::Unsupported {
                adapter: info.name,
                missing: missing.into(),
            });
        }
        let faults = Arc::<Faults>::default();
        let sink = faults.clone();
        device.on_uncaptured_error(Arc::new(move |error| sink.report(error.to_string())));
        let sink = faults.clone();
        device.set_device_lost_callback(move |_, cause| {
            sink.lost.store(true, Ordering::Relaxed);
            sink.report(format!("the graphics device was lost: {cause}"));
        });
        Ok(Gpu {
            smooth_sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                ..Default::default()
            }),
            device,
            queue,
            info: info.into(),
            faults,
            shared: Arc::default(),
        })
    }

    /// What the driver calls the adapter.
    pub fn adapter_name(&self) -> &str {
        &self.info.name
    }

    /// Whether the adapter draws on the CPU, where a full frame may take a second.
    pub fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }

    /// The errors that wgpu has reported since this was last called.
    pub fn take_errors(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.faults.errors))
    }

    /// Whether the device is gone. If so, make a new `Gpu`, `Renderer` and `View`s.
    pub fn is_lost(&self) -> bool {
        self.faults.lost.load(Ordering::Relaxed)
    }

    /// All that has been sent to the device so far: assets, instances, lights and uniforms.
    pub fn bytes_uploaded(&self) -> u64 {
        self.shared.uploaded.load(Ordering::Relaxed)
    }

    pub(crate) fn count_upload(&self, bytes: &[u8]) {
        (self.shared.uploaded).fetch_add(bytes.len() as u64, Ordering::Relaxed);
    }

    /// How many `T`s one storage binding holds.
    pub(crate) fn storage_capacity<T>(&self) -> usize {
        let limits = self.device.limits();
        let bytes = (limits.max_storage_buffer_binding_size).min(limits.max_buffer_size);
        usize::try_from(bytes).unwrap_or(usize::MAX) / size_of::<T>()
    }
}

fn missing_ability(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Option<&'static str> {
    let (limits, features) = (device.limits(), device.features());
    let has = |flag| adapter.get_downlevel_capabilities().flags.contains(flag);
    // On OpenGL, wgpu accepts views of single layers and then cannot bind them.
    let is_gl = adapter.get_info().backend == wgpu::Backend::Gl;
    let indirect = has(DownlevelFlags::INDIRECT_EXECUTION)
        && features.contains(Features::INDIRECT_FIRST_INSTANCE);
    let storage =
        has(DownlevelFlags::VERTEX_STORAGE) && limits.max_storage_buffers_per_shader_stage >= 8;
    let threads = limits.max_compute_invocations_per_workgroup;
    let needs = [
        (!is_gl, "a driver other than OpenGL"),
        (has(DownlevelFlags::COMPUTE_SHADERS), "compute shaders"),
        (indirect, "indirect draws"),
        (has(DownlevelFlags::CUBE_ARRAY_TEXTURES), "cube map arrays"),
        (storage, "storage buffers"),
        (threads >= 256, "workgroups of 256"),
    ];
    needs.into_iter().find(|need| !need.0).map(|need| need.1)
}
