"""A stand-in for the download server, on loopback."""

import hashlib
import os
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from tempfile import TemporaryDirectory
from threading import Thread
from unittest.mock import patch

from orangecontrib.discern.data.benchmarks import downloads

_ARFF = b"@attribute area real\n@attribute red {0,1}\n@data\n" + b"1.5,1\n" * 1000
FILES = {
    "flags-train.arff": _ARFF,
    "flags-test.arff": _ARFF + b"2,0\n",
    "flags.xml": b'<labels><label name="red"/></labels>',
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body, fault = FILES[self.path.rpartition("/")[2]], self.server.fault
        self.send_response(404 if fault == "absent" else 200)
        if fault != "unsized":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:2000], "altered": body[::-1]}.get(fault, body))

    def log_message(self, *_):
        pass


@contextmanager
def flags_server():
    """Serve a made-up Flags set to an empty cache. Set the server's `fault` to make it fail."""
    checksums = {f"mulan/flags/{n}": hashlib.sha256(body).hexdigest() for n, body in FILES.items()}
    with (
        HTTPServer(("127.0.0.1", 0), Handler) as server,
        TemporaryDirectory() as cache,
        patch.dict(os.environ, DISCERN_DATA="", DISCERN_CACHE=cache, no_proxy="127.0.0.1"),
        patch.dict(downloads.CHECKSUMS, checksums),
        patch.object(downloads, "SERVER", f"http://127.0.0.1:{server.server_port}"),
    ):
        server.requests, server.fault = [], None
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
