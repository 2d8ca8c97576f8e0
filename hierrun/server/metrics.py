"""What Prometheus scrapes."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from hierrun.bundle.live import LiveModel

_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5)


class Metrics:
    def __init__(self, live: LiveModel) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "hierrun_requests", "Requests for predictions.", ["status"], registry=registry
        )
        self.jobs = Counter("hierrun_jobs", "Jobs that got an answer.", registry=registry)
        self.seconds = Histogram(
            "hierrun_request_seconds", "Time to answer.", buckets=_BUCKETS_S, registry=registry
        )
        Gauge(
            "hierrun_stale_inputs", "Inputs whose latest files were refused.", registry=registry
        ).set_function(lambda: len(live.stale))
        Gauge(
            "hierrun_loaded_timestamp_seconds", "When an input last loaded.", registry=registry
        ).set_function(lambda: live.loaded_at.timestamp())
        Gauge(
            "hierrun_history_timestamp_seconds", "The last event known.", registry=registry
        ).set_function(lambda: live.model.past.known_until)
