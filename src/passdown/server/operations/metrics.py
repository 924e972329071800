"""The store's figures in Prometheus's text format."""

from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from passdown.journal.figures import PICKUP_BOUNDS, Figures
from passdown.runs.internals import figures
from passdown.server.access import require_whole_store
from passdown.server.operations import outbox
from passdown.server.web.caller import Calling

router = APIRouter(include_in_schema=False)


@router.get("/metrics")
def metrics(caller: Calling) -> Response:
    require_whole_store(caller.principal)
    reading = _Reading(figures(caller.store), len(caller.waiting), outbox.count_failing(caller.store))
    return Response(generate_latest(reading), media_type=CONTENT_TYPE_LATEST)


class _Reading(Collector):
    def __init__(self, found: Figures, workers: int, failing_webhooks: int) -> None:
        self._found = found
        self._gauges = (
            ("open_handoffs", "Handoffs that have not ended.", found.open_handoffs),
            ("escalations", "Things that are waiting for a person.", found.escalations),
            ("webhooks_failing", "Webhooks that have been tried and not yet delivered.", failing_webhooks),
            ("waiting_workers", "Long polls for work on this server.", workers),
        )

    def collect(self) -> Iterator[Metric]:
        depth = GaugeMetricFamily("passdown_queue_depth", "Handoffs that can be claimed now.", labels=["receiver"])
        oldest = GaugeMetricFamily("passdown_queue_oldest_seconds", "The longest wait among them.", labels=["receiver"])
        for receiver, count, waited in self._found.queues:
            depth.add_metric([receiver], count)
            oldest.add_metric([receiver], waited)
        yield from (depth, oldest)
        yield from (GaugeMetricFamily(f"passdown_{name}", about, value) for name, about, value in self._gauges)

        total = self._found.totals.get
        yield CounterMetricFamily("passdown_denials", "Calls recorded as denied.", total("denials", 0))
        yield CounterMetricFamily("passdown_expired_leases", "Attempts ended by expiry.", total("expired_leases", 0))
        buckets = [(str(bound), total(f"pickups_within_{bound}", 0)) for bound in PICKUP_BOUNDS]
        yield HistogramMetricFamily(
            "passdown_pickup_seconds",
            "From sending a handoff to its first claim.",
            buckets=[*buckets, ("+Inf", total("pickups", 0))],
            sum_value=total("pickup_seconds", 0),
        )
