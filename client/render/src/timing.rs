//! How long the GPU takes over each pass, by its own clock.

use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use wgpu::{BufferUsages, Features};

use crate::{Gpu, RenderError};

pub(crate) const FEATURES: Features =
    Features::TIMESTAMP_QUERY.union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);
/// Later laps are not timed.
const MOST_LAPS: u32 = wgpu::QUERY_SET_MAX_QUERIES;

#[derive(Debug)]
pub(crate) struct Laps {
    stamps: wgpu::QuerySet,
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
        *self.laps() = self.device.features().contains(FEATURES).then(|| Laps {
            stamps: self.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("laps"),
                ty: wgpu::QueryType::Timestamp,
                count: MOST_LAPS,
            }),
            names: Vec::new(),
        });
        submit();
        let Some(Laps { stamps, names }) = self.laps().take().filter(|it| it.names.len() > 1)
        else {
            return Ok(Vec::new());
        };

        let size = names.len() * size_of::<u64>();
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        let resolved = self.buffer("laps", size, usage);
        self.run(|it| it.resolve_query_set(&stamps, 0..names.len() as u32, &resolved, 0));
        let bytes = self.read_copy(&resolved)?;
        let ticks = bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
        let ticks: Vec<_> = ticks.collect();
        let nanoseconds = f64::from(self.queue.get_timestamp_period());
        let lap = |(name, ends): (&Option<_>, &[u64])| {
            let length = ends[1].saturating_sub(ends[0]) as f64 * nanoseconds;
            Some(((*name)?, Duration::from_nanos(length as u64)))
        };
        let laps = names[1..].iter().zip(ticks.windows(2));
        Ok(laps.filter_map(lap).collect())
    }

    /// Puts the time since the last lap down to `name`, if passes are being timed.
    pub(crate) fn lap(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        name: impl Into<Option<&'static str>>,
    ) {
        if let Some(laps) = &mut *self.laps()
            && laps.names.len() < MOST_LAPS as usize
        {
            encoder.write_timestamp(&laps.stamps, laps.names.len() as u32);
            laps.names.push(name.into());
        }
    }

    fn laps(&self) -> MutexGuard<'_, Option<Laps>> {
        self.laps.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
