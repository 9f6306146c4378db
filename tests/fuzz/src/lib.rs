//! What the fuzz targets share. A panic anywhere here is a finding.

pub mod imports;
pub mod input;
pub mod link;
pub mod samples;
pub mod server;
