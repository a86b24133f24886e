"""Prometheus metrics. No label holds a memory's name or anything else that a caller wrote."""

from collections.abc import Iterable, Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ..graph import Store, UnavailableError
from ..graph.engine.system_tables import read_heads
from ..graph.stores.backend import Mode
from .silent_streams import SilentStreams

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics(Collector):
    """Counts requests as they end, and reads the cache and the backlog when scraped."""

    def __init__(self, store: Store) -> None:
        self._engine, self._silent = store.engine, SilentStreams()
        self._registry = registry = CollectorRegistry()
        self._seconds = Histogram(
            "pulsemem_request_seconds", "Time to answer.", ["operation"], buckets=_BUCKETS, registry=registry
        )
        self._errors = Counter("pulsemem_errors", "Responses that held an error.", ["code"], registry=registry)
        self.in_flight = Gauge("pulsemem_requests_in_flight", "Requests running or queued.", registry=registry)
        self.subscriptions = Gauge("pulsemem_subscriptions", "Subscriptions that are open.", registry=registry)
        self.alarms = Counter("pulsemem_alarms", "Steps fed through this server that alarmed.", registry=registry)
        ProcessCollector(registry=registry)
        registry.register(self)

    def record(self, operation: str, seconds: float, error_codes: Iterable[str]) -> None:
        self._seconds.labels(operation).observe(seconds)
        self.count_errors(error_codes)

    def count_errors(self, error_codes: Iterable[str]) -> None:
        for code in error_codes:
            self._errors.labels(code).inc()

    def render(self) -> bytes:
        """Return the text that Prometheus reads. This waits for the store."""
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        cache = self._engine.cache
        yield GaugeMetricFamily("pulsemem_cache_bytes", "Estimated size of what is loaded.", cache.nbytes)
        yield GaugeMetricFamily("pulsemem_cache_budget_bytes", "The memory budget.", cache.budget)
        yield GaugeMetricFamily("pulsemem_cache_parts", "Parts of memories that are loaded.", len(cache))
        yield CounterMetricFamily("pulsemem_cache_hits", "Uses of a part that was loaded.", cache.hits)
        yield CounterMetricFamily("pulsemem_cache_misses", "Uses of a part that had to be loaded.", cache.misses)
        yield CounterMetricFamily("pulsemem_cache_evictions", "Parts evicted to meet the budget.", cache.evictions)
        try:
            backlog, silent = self._backlog(), self._engine.backend.run(Mode.READ, self._silent.count)
        except UnavailableError:
            backlog, silent = None, 0
        yield GaugeMetricFamily("pulsemem_store_up", "Whether the store answers.", backlog is not None)
        if backlog is not None:
            yield GaugeMetricFamily("pulsemem_silent_streams", "Streams whose silence has raised the alarm.", silent)
            yield GaugeMetricFamily("pulsemem_backlog_memories", "Memories with work to consolidate.", len(backlog))
            yield GaugeMetricFamily("pulsemem_backlog_items", "Items that are not consolidated yet.", sum(backlog))

    def _backlog(self) -> list[int]:
        """Return how many items are pending in each memory that has any."""
        consolidator = self._engine.consolidator
        names = consolidator.backlog()
        heads = self._engine.backend.run(Mode.READ, lambda tx: read_heads(tx, names))
        return [pending for head in heads.values() if (pending := consolidator.pending(head))]
