"""Serving the web application on a thread beside the scheduler."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import uvicorn
from fastapi import FastAPI

from driftgate.errors import DriftgateError


@contextmanager
def serving(app: FastAPI, port: int) -> Iterator[str]:
    """Listens on loopback, and gives the address. Port 0 takes any free port."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        what = f"cannot listen on port {port}: {error.strerror}"
        raise DriftgateError(what, fix="Choose another with --port.") from error
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off"))
    thread = Thread(target=server.run, args=([listener],), daemon=True)
    with listener:
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(5)
