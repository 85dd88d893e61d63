"""A loopback HTTP server that misbehaves on request.

with JiraCloud() as jira:
    config = jira.config()                  # an entry for `signals` in a project file
    jira.fail("drop", on="POST /issue$")    # the next create is done, and its answer lost
    ...
    assert len(jira.open_tickets()) == 1
"""

import json
import random
import re
import sys
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

PAGE = "<html><body>Please wait while we wake your instance.</body></html>"

# "drop" and "500 after" do the work first. "hang" waits until the server closes.
FAULTS = ("drop", "429", "500", "500 after", "503", "html", "404 page", "redirect", "hang")


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def __str__(self):
        return f"{self.method} {self.path}"


@dataclass
class Answer:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Record:
    """A ticket, in the same terms for every system. `fields` are as the client sent them."""

    id: str
    name: str
    title: str
    description: str
    fields: dict
    created: float
    state: str
    open: bool = True
    comments: list = field(default_factory=list)
    attachments: list = field(default_factory=list)


class Server:
    """Subclasses list `ROUTES` of (pattern, method name), and may override `admit`.

    `clock` gives seconds. `outage` is a fault for every request, and `on_request` is called with each
    request that has been dealt with, before it is answered.
    """

    ROUTES = ()

    def __init__(self, clock=time.monotonic):
        self.clock = clock
        self.tickets = []
        self.requests = []
        self.faults_shown = []
        self.outage = None
        self.retry_after = 120
        self.on_request = None
        self._planned = []
        self._chaos = None
        self._lock = threading.RLock()
        self._closing = threading.Event()

    def __enter__(self):
        self._http = _QuietServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def fail(self, fault, on="", times=1):
        """Shows a fault to the next requests whose "METHOD /path" matches. A space is a wildcard."""
        assert fault in FAULTS
        self._planned += [(on.replace(" ", " .*"), fault)] * times

    def misbehave(self, seed, reads=0.0, writes=0.0, faults=("drop", "429", "500", "500 after", "html")):
        """Shows random faults to these shares of requests."""
        self._chaos = (random.Random(seed), reads, writes, faults)

    def open_tickets(self):
        return [ticket for ticket in self.tickets if ticket.open]

    def count(self, on):
        return sum(bool(re.search(on.replace(" ", " .*"), str(request))) for request in self.requests)

    def admit(self, request):
        """An answer that stops the request, or None."""

    def answer(self, request):
        """What to send back. None closes the connection."""
        with self._lock:
            self.requests.append(request)
            fault = self._fault(request)
            done = self._route(request) if fault in (None, "drop", "500 after") else None
            if fault:
                self.faults_shown.append(fault)
        if self.on_request:
            self.on_request(request)
        if fault == "hang":
            self._closing.wait()
        wait = {"Retry-After": str(self.retry_after)}
        return {
            None: done,
            "429": Answer(429, {}, wait),
            "503": Answer(503, PAGE, wait),
            "500": Answer(500, PAGE),
            "500 after": Answer(500, PAGE),
            "html": Answer(200, PAGE),
            "404 page": Answer(404, PAGE),
            "redirect": Answer(302, PAGE, {"Location": f"{self.url}/login"}),
        }.get(fault)

    def _fault(self, request):
        if self.outage:
            return self.outage
        for planned in self._planned:
            if re.search(planned[0], str(request)):
                self._planned.remove(planned)
                return planned[1]
        if self._chaos:
            dice, reads, writes, faults = self._chaos
            if dice.random() < (reads if request.method == "GET" else writes):
                return dice.choice(faults)
        return None

    def _route(self, request):
        if refusal := self.admit(request):
            return refusal
        for pattern, name in self.ROUTES:
            if match := re.fullmatch(pattern, str(request)):
                return getattr(self, name)(request, *match.groups())
        return Answer(404, PAGE)

    def _by_id(self, identifier):
        return next((ticket for ticket in self.tickets if identifier in (ticket.id, ticket.name)), None)


class _QuietServer(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # Clients get killed.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, length = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return
        query = {name: ",".join(values) for name, values in parse_qs(url.query).items()}
        answer = self.server.owner.answer(Request(self.command, url.path, query, self.headers, body))
        if answer is None:
            return
        page = isinstance(answer.body, str)
        content = b"" if answer.body is None else (answer.body if page else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        self.send_header("Content-Type", "text/html" if page else "application/json")
        self.send_header("Content-Length", str(len(content)))
        for name, value in answer.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PUT = do_PATCH = do_OPTIONS = do_GET

    def log_message(self, *_):
        pass
