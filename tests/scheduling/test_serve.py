import re
import subprocess
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import httpx

from driftgate.store.runs import find_runs
from tests.support import COMMAND, open_store, rows, write_project


def eventually(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.1)
    raise AssertionError("it never happened")


@contextmanager
def served(folder):
    log = folder / "serve.log"
    with log.open("w") as file:
        process = subprocess.Popen([*COMMAND, "serve", "--port", "0"], cwd=folder, stderr=file)
    try:
        address = eventually(lambda: re.search(r"http://127.0.0.1:\d+", log.read_text()))[0]
        with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
            yield client
        process.terminate()
        assert process.wait(60) == 0
        assert "Traceback" not in log.read_text()
    finally:
        process.kill()


@contextmanager
def heartbeat_server(beats):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            beats.append(self.path)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/ping"
        server.shutdown()


def test_serve_runs_slots_follows_edits_and_survives_a_broken_one(tmp_path):
    every_second, beats = {"schedule": {"cron": "* * * * * *"}}, []
    rows(2, shift=3).to_parquet(tmp_path / "sample.parquet")
    with heartbeat_server(beats) as url:
        path = write_project(tmp_path, model=every_second, scheduler={"heartbeat": url})
        with open_store(path) as store, served(tmp_path) as client:

            def stored(monitor):
                with store.read() as connection:
                    return [
                        run
                        for run in find_runs(connection, limit=None, results=False)
                        if run.monitor == monitor
                    ]

            eventually(lambda: len(stored("drift")) >= 2 and beats)
            assert client.get("/healthz").text == "ok\n"
            assert (
                'driftgate_verdict{model="m",monitor="drift",verdict="fail"} 1\n'
                in client.get("/metrics").text
            )
            assert client.get("/metrics", headers={"Host": "other.test"}).status_code == 400

            write_project(tmp_path, {"edited": {"monitor": "data_drift"}}, every_second)
            eventually(lambda: stored("edited"))

            path.write_text("version: 1\nmodles: {}")
            (broken,) = eventually(lambda: stored("project_file"))
            assert "unknown key 'modles'" in broken.findings[0].reason
            eventually(lambda: stored("edited")[0].at > broken.at)
            assert "driftgate_broken_files 1\n" in client.get("/metrics").text
            slots = [run.at for run in stored("edited")]
            assert len(slots) == len(set(slots))
