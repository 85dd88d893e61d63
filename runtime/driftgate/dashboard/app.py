"""The web application of `serve`."""

from fastapi import FastAPI
from fastapi.responses import PlainTextResponse
from starlette.middleware.trustedhost import TrustedHostMiddleware

from driftgate.errors import DriftgateError
from driftgate.scheduling.instance import real_time
from driftgate.scheduling.metrics import prometheus_text
from driftgate.scheduling.service import Service


def make_app(service: Service) -> FastAPI:
    app = FastAPI(title="driftgate", docs_url=None, redoc_url=None)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])

    @app.exception_handler(DriftgateError)
    def unavailable(_request: object, error: DriftgateError) -> PlainTextResponse:
        return PlainTextResponse(f"{error}\n", 503)

    @app.get("/healthz", response_class=PlainTextResponse)
    def health() -> str:
        """200 while the scheduler is doing its work, else 503 with the reason."""
        if fault := service.fault:
            raise DriftgateError(fault)
        return "ok\n"

    @app.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> PlainTextResponse:
        """The scheduler's state, for Prometheus."""
        text = prometheus_text(service.store, service.project, service.fault is None, real_time())
        return PlainTextResponse(text, media_type="text/plain; version=0.0.4")

    return app
