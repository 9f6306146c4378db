//! How long the GPU takes over each pass, by its own clock.

use std::time::Duration;

use jarvig_platform::lock;
use wgpu::{BufferUsages, Features};

use super::Gpu;
use crate::RenderError;

pub(crate) const FEATURES: Features =
    Features::TIMESTAMP_QUERY.union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);
/// Later passes are not timed.
const MAX_TIMESTAMPS: u32 = wgpu::QUERY_SET_MAX_QUERIES;

#[derive(Debug)]
pub(crate) struct GpuTimers {
    queries: wgpu::QuerySet,
    /// What ended at each stamp. `None` is the wait for a submission.
    names: Vec<Option<&'static str>>,
}

impl Gpu {
    /// Times the passes of the work that `submit` gives this device, and waits for them. They are
    /// listed in order, or not at all if the device has no clock.
    pub fn time_passes(
        &self,
        submit: impl FnOnce(),
    ) -> Result<Vec<(&'static str, Duration)>, RenderError> {
        let descriptor = wgpu::QuerySetDescriptor {
            label: Some("timestamps"),
            ty: wgpu::QueryType::Timestamp,
            count: MAX_TIMESTAMPS,
        };
        let has_clock = self.device.features().contains(FEATURES);
        *lock(&self.shared.timers) = has_clock.then(|| GpuTimers {
            queries: self.device.create_query_set(&descriptor),
            names: Vec::new(),
        });
        submit();
        let timers = lock(&self.shared.timers).take();
        let Some(GpuTimers { queries, names }) = timers.filter(|all| all.names.len() > 1) else {
            return Ok(Vec::new());
        };

        let size = names.len() * size_of::<u64>();
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        let resolved = self.buffer("timestamps", size, usage);
        self.run(|encoder| {
            encoder.resolve_query_set(&queries, 0..names.len() as u32, &resolved, 0)
        });
        let bytes = self.read_copy(&resolved)?;
        let ticks = bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
        let ticks: Vec<_> = ticks.collect();
        let nanoseconds = f64::from(self.queue.get_timestamp_period());
        let timestamp = |(name, ends): (&Option<_>, &[u64])| {
            let length = ends[1].saturating_sub(ends[0]) as f64 * nanoseconds;
            Some(((*name)?, Duration::from_nanos(length as u64)))
        };
        let timers = names[1..].iter().zip(ticks.windows(2));
        Ok(timers.filter_map(timestamp).collect())
    }

    /// Counts the time since the last timestamp as the pass `name`, if passes are being timed.
    pub(crate) fn timestamp(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        name: impl Into<Option<&'static str>>,
    ) {
        if let Some(timers) = &mut *lock(&self.shared.timers)
            && timers.names.len() < MAX_TIMESTAMPS as usize
        {
            encoder.write_timestamp(&timers.queries, timers.names.len() as u32);
            timers.names.push(name.into());
        }
    }
}
