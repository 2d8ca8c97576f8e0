"""Servers on loopback for the tests: the real one, and some that misbehave."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

from hierrun.bundle.files import ModelFiles
from hierrun.bundle.live import LiveModel
from hierrun.cli.serve import listen
from hierrun.models.workers import Workers

ESTIMATE = {"runtime_low_s": 100, "predicted_runtime_s": 300, "runtime_high_s": 900, "summary": "."}
FAULTS = ["down", "hanging", "dripping", "error", "page", "list", "zero", "nan", "disordered"]


def live_model(*files, warn=print, **more):
    from hierrun.server.questions import rehearse

    return LiveModel(ModelFiles(*files, **more), Workers(warn=warn), rehearse)


@contextmanager
def serving(bundle, token=None):
    import uvicorn

    from hierrun.server.app import make_app

    # An earlier test's Streamlit may have pointed uvicorn's loggers at a stream that is now closed.
    app = make_app(live_model(bundle), token)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="critical"))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        url = _url(listener)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def replying(document, status=200, drip=False):
    """Yield the address, and the list of the jobs that arrive."""
    asked, over = [], threading.Event()
    body = document if isinstance(document, bytes) else json.dumps(document).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(status)
            self.end_headers()
            with suppress(OSError):
                while drip and not over.wait(0.02):
                    self.wfile.write(b" ")
                self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield _url(server.socket), asked
        finally:
            over.set()
            server.shutdown()
            thread.join()


@contextmanager
def faulty(fault):
    if fault in ("down", "hanging"):
        with socket.socket() as port:
            port.bind(("127.0.0.1", 0))
            if fault == "hanging":
                port.listen()
            yield _url(port)
        return
    replies = {
        "dripping": (ESTIMATE, 200, True),
        "error": (ESTIMATE, 500),
        "page": (b"<html>\x1b[2J",),
        "list": ([ESTIMATE],),
        "zero": (ESTIMATE | {"recommended_walltime_s": 0},),
        "nan": (ESTIMATE | {"runtime_high_s": float("nan")},),
        "disordered": (ESTIMATE | {"runtime_high_s": 1},),
    }
    with replying(*replies[fault]) as (url, _):
        yield url


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _url(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}"
