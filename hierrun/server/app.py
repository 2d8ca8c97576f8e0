"""The routes, their metrics, and the watcher that takes in changed files beside them."""

import json
import secrets
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

import prometheus_client as prometheus
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from prometheus_client import Counter, Gauge, Histogram
from starlette.requests import ClientDisconnect

from hierrun.bundle.live import LiveModel
from hierrun.bundle.model import SiteModel
from hierrun.display import size
from hierrun.server import questions, schema
from hierrun.server.batching import Batcher
from hierrun.server.limits import MAX_BODY_BYTES
from hierrun.server.questions import Fields, Refusal

_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5)
_POLL_S = 1.0
# Watching and reloading may take this share of the time, however often the files change.
_MOST_BUSY = 0.1
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": schema.Refused, "description": description}
    for status, description in (
        (401, "The token is missing or wrong."),
        (413, "The body or the batch is too large."),
        (422, "The request is malformed."),
    )
}


class _Metrics:
    """What Prometheus scrapes."""

    def __init__(self, live: LiveModel) -> None:
        self.registry = prometheus.CollectorRegistry()
        own: dict[str, Any] = {"registry": self.registry, "namespace": "hierrun"}
        prometheus.ProcessCollector(registry=self.registry)
        self.requests = Counter("requests", "Requests for predictions.", ["status"], **own)
        self.jobs = Counter("jobs", "Jobs that got an answer.", **own)
        self.seconds = Histogram("request_seconds", "Time to answer.", buckets=_BUCKETS_S, **own)
        stale = Gauge("stale_inputs", "Inputs whose latest files were refused.", **own)
        stale.set_function(lambda: len(live.stale))
        loaded = Gauge("loaded_timestamp_seconds", "When an input last loaded.", **own)
        loaded.set_function(lambda: live.loaded_at.timestamp())
        known = Gauge("history_timestamp_seconds", "The last event known.", **own)
        known.set_function(lambda: live.model.past.known_until)


def make_app(live: LiveModel, token: str | None = None) -> FastAPI:
    """The server. With a token, only the health check and the API's description are open."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        watcher = threading.Thread(target=_watch, args=(live, stop), name="watcher")
        watcher.start()
        try:
            yield
        finally:
            stop.set()
            watcher.join()

    app = FastAPI(
        title="hierrun",
        version=version("hierrun"),
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
        lifespan=lifespan,
    )
    app.exception_handler(Refusal)(lambda _, refusal: _refused(refusal))
    metrics, batcher = _Metrics(live), Batcher()
    security: dict[str, Any] = {"security": [{"token": []}]} if token else {}

    @app.post(
        "/v1/predict",
        response_model=schema.Prediction | list[schema.Prediction],  # type: ignore[valid-type]
        responses=_REFUSALS,
        openapi_extra=schema.predict_request(live.model) | security,
    )
    async def predict(request: Request) -> Response:
        """Estimate one job, or a list of them. The answer has the shape of the request."""
        started = time.perf_counter()
        try:
            _check_token(request, token)
            answers = await _answered(request, live.model, batcher)
            metrics.jobs.inc(len(answers) if isinstance(answers, list) else 1)
            response = _json(answers)
        except Refusal as refusal:
            response = _refused(refusal)
        metrics.requests.labels(response.status_code).inc()
        metrics.seconds.observe(time.perf_counter() - started)
        return response

    @app.get("/v1/health", response_model=schema.Health)
    async def health() -> Response:
        """Whether the server answers, and whether it has had to keep older inputs."""
        loaded = live.loaded_at.isoformat().replace("+00:00", "Z")
        return _json({"status": "ok", "loaded_time": loaded, "stale": sorted(live.stale)})

    @app.get("/metrics", include_in_schema=False)
    async def scrape(request: Request) -> Response:
        _check_token(request, token)
        text = prometheus.generate_latest(metrics.registry)
        return Response(text, media_type=prometheus.CONTENT_TYPE_LATEST)

    if token:
        bearer = {"type": "http", "scheme": "bearer"}
        app.openapi()["components"]["securitySchemes"] = {"token": bearer}
    return app


def _watch(live: LiveModel, stop: threading.Event) -> None:
    """Reload what has changed, so that no request waits for a file to load."""
    busy_s = 0.0
    while not stop.wait(max(_POLL_S, busy_s / _MOST_BUSY)):
        started = time.thread_time()
        live.refresh()
        busy_s = time.thread_time() - started


async def _answered(request: Request, model: SiteModel, batcher: Batcher) -> Fields | list[Fields]:
    risk = questions.parse_risk(request.query_params.get("risk"))
    document = questions.parse_body(await _body(request))
    if isinstance(document, dict):
        return await batcher.answer(model, questions.checked_job(document, model), risk)
    return await run_in_threadpool(questions.answer_list, model, document, risk)


async def _body(request: Request) -> bytes:
    """Read the body. A long one is refused unread, or as soon as its chunks pass the limit."""
    body = bytearray()
    if int(request.headers.get("content-length", 0)) <= MAX_BODY_BYTES:
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    break
            else:
                return bytes(body)
        except ClientDisconnect:
            raise Refusal("The body was cut short.") from None
    raise Refusal(f"The body may be {size(MAX_BODY_BYTES)} at most. Send several.", status=413)


def _check_token(request: Request, token: str | None) -> None:
    if token is None:
        return
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode(), token.encode()):
        raise Refusal("Send Authorization: Bearer TOKEN.", ("header", "authorization"), 401)


def _refused(refusal: Refusal) -> Response:
    response = _json({"detail": [{"loc": refusal.place, "msg": str(refusal)}]}, refusal.status)
    if refusal.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _json(document: object, status: int = 200) -> Response:
    """A response in ASCII, since JSON can spell half a character, which UTF-8 cannot."""
    return Response(json.dumps(document, allow_nan=False), status, media_type="application/json")
