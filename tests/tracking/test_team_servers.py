"""Against a real `mlflow server` with proxied artifacts, and against PostgreSQL."""

import base64
import http.client
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cloudpickle
import pytest
from sklearn.dummy import DummyRegressor

from foldwise.cli.commands import sync, ui
from foldwise.tracking.tracker import Tracker
from tracking_support import client_of, runs_in, wait_for

pytestmark = pytest.mark.slow

PASSWORD = "hunter2@/"


class Gate(BaseHTTPRequestHandler):
    """Stands before the server: asks for a login, and drops all requests from the one to `dies_at` on."""

    def forward(self):
        gate = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        gate.dead = gate.dead or (gate.dies_at is not None and gate.dies_at in self.path)
        if gate.dead:
            return
        if self.headers["Authorization"] != "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode():
            self.send_error(401)
            return
        behind = http.client.HTTPConnection(gate.behind)
        behind.request(self.command, self.path, body, {"Content-Type": self.headers.get("Content-Type", "")})
        answer = behind.getresponse()
        self.send_response(answer.status)
        self.end_headers()
        self.wfile.write(answer.read())
        behind.close()

    do_GET = do_POST = do_PUT = do_PATCH = forward

    def log_message(self, *_):
        pass


@pytest.fixture
def gate(server):
    with ThreadingHTTPServer(("127.0.0.1", 0), Gate) as gate:
        gate.behind, gate.dead, gate.dies_at = server.removeprefix("http://"), False, None
        gate.uri = f"http://ann:hunter2%40%2F@127.0.0.1:{gate.server_port}"
        threading.Thread(target=gate.serve_forever).start()
        yield gate
        gate.shutdown()


def check_runs(uri, experiment, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client_of(uri).tracking_uri)
    client = client_of(uri)
    runs = runs_in(client, experiment)
    assert [run.info.status for run in runs.values()] == ["FINISHED"] * 3
    for name in ("iris / lda", "iris / knn(n_neighbors=5)"):
        run = runs[name]
        folds = [point.value for point in client.get_metric_history(run.info.run_id, "folds/accuracy")]
        assert (len(folds), len(run.inputs.dataset_inputs)) == (3, 1)
        assert run.data.metrics["accuracy"] == pytest.approx(sum(folds) / 3)
        assert len(client.list_artifacts(run.info.run_id)) == 3
    report = client.download_artifacts(runs["study (summary)"].info.run_id, "report.html", ".")
    assert Path(report).read_text() == "<h1>The report</h1>"
    return runs


def test_runs_and_models_go_through_a_server_with_a_login(
    server, gate, study, experiment, tmp_path, monkeypatch
):
    import mlflow

    (tmp_path / "model.pkl").write_bytes(cloudpickle.dumps(DummyRegressor().fit([[0], [0]], [1, 2])))
    with Tracker(gate.uri, experiment) as tracker:
        delivery = tracker.finish(study, {("iris", "lda"): tmp_path / "model.pkl"})
        assert delivery.ok, delivery.message
        assert (delivery.runs_created, tracker.finish(study).runs_created) == (3, 0)
    runs = check_runs(server, experiment, monkeypatch)
    assert all(run.info.artifact_uri.startswith("mlflow-artifacts:") for run in runs.values())
    assert list(mlflow.pyfunc.load_model(delivery.model_uris["iris", "lda"]).predict([[0]])) == [1.5]
    assert delivery.view.startswith(f"http://127.0.0.1:{gate.server_port}/#/experiments/")
    assert "hunter2" not in repr((delivery, runs))
    assert not (tmp_path / "outputs").exists()


def test_a_wrong_login_is_said_to_be_one(gate):
    with Tracker(gate.uri.replace("ann", "bob")) as tracker:
        assert "the login was refused" in wait_for(tracker.problem)


def test_a_server_that_dies_during_the_fits_is_noticed_and_so_is_its_return(server, gate, experiment):
    with Tracker(gate.uri, experiment) as tracker:
        wait_for(lambda: client_of(server).get_experiment_by_name(experiment), pause=0.2)
        gate.dead = True
        assert "the connection was cut" in wait_for(tracker.problem)
        gate.dead = False
        wait_for(lambda: tracker.problem() is None)


def test_sync_completes_what_a_dying_server_cut_short(server, gate, study, experiment, capsys, monkeypatch):
    gate.dies_at = "/artifacts/"
    settings = [f"tracking.uri={gate.uri}", f"tracking.experiment={experiment}"]
    assert sync.main([str(study.folder), *settings]) == 1
    assert [run.info.status for run in runs_in(client_of(server), experiment).values()] == ["RUNNING"]
    gate.dead, gate.dies_at = False, None
    assert sync.main([str(study.folder), *settings]) == 0
    assert ui.main(settings) == 0
    check_runs(server, experiment, monkeypatch)
    said = capsys.readouterr()
    assert "Deliver them later with: foldwise sync" in said.err
    assert said.out.count("searchFilter=tags.study_") == 2
    assert "hunter2" not in said.out + said.err


def test_two_studies_at_once_share_an_empty_postgresql_database(postgres, study, monkeypatch):
    def track(_):
        with Tracker(postgres) as tracker:
            return tracker.finish(study)

    with ThreadPoolExecutor(2) as pool:
        deliveries = list(pool.map(track, range(2)))
    assert [delivery.message for delivery in deliveries if not delivery.ok] == []
    assert sum(delivery.runs_created for delivery in deliveries) == 3
    runs = check_runs(postgres, "foldwise", monkeypatch)
    password = postgres.rpartition("@")[0].rpartition(":")[2]
    assert password not in repr((deliveries, runs))


def test_a_wrong_postgresql_password_is_not_repeated(postgres):
    with Tracker("postgresql://foldwise:hunter2@" + postgres.rpartition("@")[2]) as tracker:
        problem = wait_for(tracker.problem)
    assert "password authentication failed" in problem
    assert "hunter2" not in problem
