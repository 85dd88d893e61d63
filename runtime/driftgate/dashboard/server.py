"""Serving the web application on a thread beside the scheduler."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import uvicorn
from fastapi import FastAPI

from driftgate.errors import DriftgateError

_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@contextmanager
def serving(app: FastAPI, host: str, port: int) -> Iterator[str]:
    """Listens, and gives an address that opens the dashboard. Port 0 takes any free port."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:  # A name that cannot be encoded is a TypeError.
        what = f"cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}"
        raise DriftgateError(what, fix="Choose another --port or --host.") from error
    # asyncio leaves this off on a socket that it did not make, and short answers would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none"))
    thread = Thread(target=server.run, args=([listener],), daemon=True)
    name = _EVERYWHERE.get(host, host) or "127.0.0.1"
    with listener:
        thread.start()
        try:
            yield f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(5)
