//! The calls that wait for the GPU or its driver.

use std::sync::mpsc;

use wgpu::BufferUsages;

use super::Gpu;
use crate::RenderError;

impl Gpu {
    /// Opens a device with no window. `WGPU_BACKEND`, `WGPU_POWER_PREF` and `WGPU_ADAPTER_NAME`
    /// steer the choice.
    pub fn headless() -> Result<Gpu, RenderError> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = wgpu::Backends::PRIMARY;
        let instance = wgpu::Instance::new(descriptor.with_env());
        let adapter = pollster::block_on(choose_adapter(&instance))?;
        let opened = pollster::block_on(adapter.request_device(&Self::device_descriptor(&adapter)));
        let (device, queue) = opened.map_err(failed)?;
        Self::new(&adapter, device, queue)
    }

    /// Makes resources, and fails if the device has no memory for one.
    pub(crate) fn try_allocate<T>(&self, allocate: impl FnOnce() -> T) -> Result<T, wgpu::Error> {
        // A texture that found no memory is invalid, and so is every use of it.
        let invalid_uses = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let memory = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let resources = allocate();
        let errors = [memory, invalid_uses].map(|scope| pollster::block_on(scope.pop()));
        let first = errors.into_iter().flatten().next();
        first.map_or(Ok(resources), Err)
    }

    /// Waits for the GPU, and returns a `COPY_SRC` buffer's bytes.
    pub(crate) fn read_copy(&self, buffer: &wgpu::Buffer) -> Result<Vec<u8>, RenderError> {
        let copy = self.buffer("read-back", buffer.size() as usize, BufferUsages::MAP_READ);
        self.run(|encoder| encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, None));
        self.read_buffer(&copy)
    }

    fn read_buffer(&self, buffer: &wgpu::Buffer) -> Result<Vec<u8>, RenderError> {
        let (sender, mapped) = mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| {
            sender.send(result).ok();
        });
        let wait = wgpu::PollType::wait_indefinitely();
        self.device.poll(wait).map_err(failed)?;
        mapped.recv().map_err(failed)?.map_err(failed)?;
        let bytes = buffer.get_mapped_range(..).map(|range| range.to_vec());
        buffer.unmap();
        bytes.map_err(failed)
    }

    /// Waits for the GPU, and returns the rows of a texture with four bytes to a pixel.
    pub(crate) fn read_texture(&self, texture: &wgpu::Texture) -> Result<Vec<u8>, RenderError> {
        let row = texture.width() as usize * 4;
        let padded = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let size = padded * texture.height() as usize;
        let buffer = self.buffer("read-back", size, BufferUsages::MAP_READ);
        let destination = wgpu::TexelCopyBufferInfo {
            buffer: &buffer,
            layout: wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some(padded as u32),
                ..Default::default()
            },
        };
        self.run(|encoder| {
            encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        });
        let bytes = self.read_buffer(&buffer)?;
        let rows: Vec<_> = bytes.chunks(padded).map(|bytes| &bytes[..row]).collect();
        Ok(rows.concat())
    }
}

async fn choose_adapter(instance: &wgpu::Instance) -> Result<wgpu::Adapter, RenderError> {
    // wgpu's own reader of this variable panics when nothing matches.
    if let Ok(name) = std::env::var("WGPU_ADAPTER_NAME") {
        let adapters = instance.enumerate_adapters(wgpu::Backends::all()).await;
        let part = name.to_lowercase();
        let matches = |found: &wgpu::Adapter| found.get_info().name.to_lowercase().contains(&part);
        return adapters.into_iter().find(matches).ok_or_else(|| {
            RenderError::NoAdapter(format!("None matches WGPU_ADAPTER_NAME={name:?}."))
        });
    }
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::from_env()
            .unwrap_or(wgpu::PowerPreference::HighPerformance),
        ..Default::default()
    };
    let found = instance.request_adapter(&options).await;
    found.map_err(|error| RenderError::NoAdapter(error.to_string()))
}

fn failed(error: impl ToString) -> RenderError {
    RenderError::Device(error.to_string())
}
