"""A web server on loopback, and folders that keep downloads away from the user's own."""

import hashlib
import socket
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from foldwise.data.catalog.registry import load_registry
from foldwise.yamlfile import dump_yaml


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def closed_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}"


def isolate(monkeypatch, folder):
    """Empty data and download folders. Any address but loopback leads to a closed port."""
    data, downloads = folder / "data", folder / "downloads"
    data.mkdir()
    monkeypatch.setenv("FOLDWISE_DATA", str(data))
    monkeypatch.setenv("FOLDWISE_DOWNLOADS", str(downloads))
    for name, value in (
        ("http_proxy", closed_address()),
        ("https_proxy", closed_address()),
        ("no_proxy", "127.0.0.1"),
    ):
        monkeypatch.setenv(name, value)
        monkeypatch.setenv(name.upper(), value)
    return data, downloads


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def registry_with(folder, *entries, suites=None):
    path = folder / "mine.yaml"
    path.write_text(dump_yaml({"datasets": list(entries), "suites": suites or {}}), encoding="utf-8")
    return load_registry(path)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.hits[self.path] += 1
        page = self.server.pages.get(self.path, 404)
        if isinstance(page, list):  # one answer after another, the last for good
            page = page[min(self.server.hits[self.path], len(page)) - 1]
        if isinstance(page, int):
            self.send_error(page)
        elif isinstance(page, bytes):
            self.begin(len(page))
            self.wfile.write(page)
        else:
            page(self)

    def begin(self, length):
        self.send_response(200)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    """`pages` maps a path to bytes, a status, a function of the handler, or a list of these."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.pages, server.hits = {}, Counter()
        server.address = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
