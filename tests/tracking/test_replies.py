"""MLflow's client, in this process, against a small server that gives prepared replies."""

import base64
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from foldwise.tracking.store import Store
from foldwise.tracking.throttling import respecting_retry_after
from foldwise.tracking.uri import resolve_experiment, resolve_uri

FOUND = (200, '{"experiment": {"experiment_id": "1", "lifecycle_stage": "active"}}', {})


class Replies(BaseHTTPRequestHandler):
    def reply(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, text, headers = FOUND
        if "server-info" not in self.path:
            self.server.seen.append((time.monotonic(), self.headers["Authorization"], body))
            status, text, headers = self.server.replies.pop(0) if self.server.replies else FOUND
            time.sleep(self.server.delay)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = reply

    def log_message(self, *_):
        pass


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")  # as in the logger process
    for name in ("USERNAME", "PASSWORD"):
        monkeypatch.setenv(f"MLFLOW_TRACKING_{name}", "")
    with ThreadingHTTPServer(("127.0.0.1", 0), Replies) as mock, respecting_retry_after(lambda: None):
        mock.replies, mock.seen, mock.delay, mock.host = [], [], 0, f"127.0.0.1:{mock.server_port}"
        mock.store = Store(resolve_uri(f"http://{mock.host}"), "foldwise")
        threading.Thread(target=mock.serve_forever, args=(0.01,)).start()
        yield mock
        mock.shutdown()


def upload(mock):
    from mlflow.store.artifact.http_artifact_repo import HttpArtifactRepository

    Path("model.pkl").write_bytes(b"the model")
    with mock.store.uploading():
        HttpArtifactRepository(f"http://{mock.host}/artifacts").log_artifact("model.pkl")


def problem_of(mock, work):
    with pytest.raises(Exception) as caught:
        work()
    return mock.store.explain(caught.value)


@pytest.mark.parametrize(
    ("status", "reply", "call", "said"),
    [
        (401, "", "check", ["the login was refused"]),
        (403, "Invalid Host header - possible DNS rebinding", "check", ['"Invalid Host', "--allowed-hosts"]),
        (403, "Permission denied", "check", ['"Permission denied"', "permissions"]),
        (404, "<h1>No such\npage</h1>", "check", ['"No such page"', "address of an MLflow server"]),
        (404, "<h1>Not Found</h1>", "model", ['/logged-models: "Not Found"', "older MLflow"]),
        (413, "Too large", "upload", ['413 to /artifacts/model.pkl: "Too large"']),
        (502, "The gateway timed out", "check", ['"The gateway timed out"']),
    ],
)
def test_a_refusal_is_quoted(status, reply, call, said, mock):
    mock.replies.append((status, reply, {}))
    calls = {
        "check": mock.store.check,
        "model": lambda: mock.store.client.create_logged_model("1"),
        "upload": lambda: upload(mock),
    }
    problem = problem_of(mock, calls[call])
    assert [part for part in said if part not in problem] == [], problem


def test_an_upload_that_is_put_off_is_repeated_whole_after_the_time_asked_for(mock):
    mock.replies += [(503, "", {"Retry-After": "2"})]
    upload(mock)
    (first, _, _), (second, _, body) = mock.seen
    assert second - first >= 2 and body == b"the model"


def test_a_server_that_asks_for_a_long_wait_is_left_alone(mock):
    mock.replies += [(429, "", {"Retry-After": "3600"})]
    for _ in range(2):
        assert "it is busy" in problem_of(mock, mock.store.check)
    assert len(mock.seen) == 1


def test_an_upload_may_take_longer_than_a_check(mock, monkeypatch):
    monkeypatch.setattr("foldwise.tracking.store.CHECK_TIMEOUT", 1)
    mock.delay = 1.2
    assert "no answer came in time" in problem_of(mock, mock.store.check)
    upload(mock)
    assert "MLFLOW_HTTP_REQUEST_TIMEOUT" not in os.environ


@pytest.mark.parametrize(("login", "sent"), [("ann", "ann:set"), ("ann:own", "ann:own"), ("***", "bob:set")])
def test_the_variables_give_what_the_address_lacks_of_a_login(login, sent, mock, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "bob")
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "set")
    Store(resolve_uri(f"http://{login}@{mock.host}"), "foldwise").check()
    assert mock.seen[0][1] == "Basic " + base64.b64encode(sent.encode()).decode()


def test_mlflows_variable_names_the_experiment_unless_the_study_does(monkeypatch):
    from foldwise.config.schema import parse_config

    def experiment(**tracking):
        return resolve_experiment(parse_config({"tracking": tracking}).execution.tracking_experiment)

    assert experiment() == "foldwise"
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "churn")
    assert (experiment(), experiment(experiment="foldwise")) == ("churn", "foldwise")
    assert (
        resolve_uri(None).command("ui", experiment="foldwise") == "foldwise ui tracking.experiment=foldwise"
    )


def test_a_wait_during_an_upload_does_not_shorten_the_time_for_it():
    asked = []
    store = Store(resolve_uri("http://127.0.0.1:9"), None, asked.append)
    with store.uploading():
        store.heartbeat()
    assert asked == [3600, 3600, 0]
