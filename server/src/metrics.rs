//! What the server counts.

use std::sync::LazyLock;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

pub struct Metrics {
    pub connections: Gauge,
    pub worlds: Gauge,
    pub loads: Counter,
    pub failed_loads: Counter,
    pub commit_seconds: Histogram,
    pub failed_commits: Counter,
    pub quota_refusals: Counter,
    pub journal_bytes: Counter,
    pub redirects: Counter,
    pub lost_leases: Counter,
    pub registry: Registry,
}

impl Metrics {
    fn new() -> Self {
        fn add<M: Metric + Clone>(to: &mut Registry, name: &str, help: &str, metric: M) -> M {
            to.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("jarvig");
        let mut gauge = |name, help| add(&mut registry, name, help, Gauge::default());
        let connections = gauge("connections", "Clients that are connected");
        let worlds = gauge("worlds_loaded", "Worlds in memory");
        let mut counter = |name, help| add(&mut registry, name, help, Counter::default());
        Self {
            connections,
            worlds,
            loads: counter("world_loads", "Worlds that were loaded"),
            failed_loads: counter("failed_loads", "Worlds that could not be loaded"),
            failed_commits: counter("failed_commits", "Batches that could not be stored"),
            quota_refusals: counter(
                "quota_refusals",
                "Batches and uploads for which a world had no room",
            ),
            journal_bytes: counter("journal_bytes", "Bytes added to journals"),
            redirects: counter("redirects", "Clients sent to another server"),
            lost_leases: counter("lost_leases", "Worlds lost to an outage or a takeover"),
            commit_seconds: add(
                &mut registry,
                "commit_seconds",
                "The time to make a batch of edits durable",
                Histogram::new(exponential_buckets(0.000_125, 2.0, 16)),
            ),
            registry,
        }
    }
}
