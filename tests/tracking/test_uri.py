import shlex

import pytest

from foldwise.errors import InputError
from foldwise.tracking.uri import resolve_uri


def test_the_setting_wins_over_the_variable_which_wins_over_the_default(tmp_path, monkeypatch):
    assert resolve_uri(None).file == tmp_path / "outputs" / "mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://127.0.0.1:1")
    assert resolve_uri(None).raw == "http://127.0.0.1:1"
    assert resolve_uri("sqlite:///mine.db").file == tmp_path / "mine.db"
    assert resolve_uri("mine.db").file == tmp_path / "mine.db"


def test_an_odd_path_survives_the_trip_to_the_child(tmp_path):
    uri = resolve_uri(str(tmp_path / "a b%20?#é@" / "mlflow.db"))
    assert resolve_uri(uri.raw).file == tmp_path / "a b%20?#é@" / "mlflow.db"


@pytest.mark.parametrize("uri", ["sqlite://", "sqlite:///:memory:", "sqlite://x.db", "localhost:5000"])
def test_a_misspelt_uri_is_refused(uri):
    with pytest.raises(InputError, match=r"tracking\.uri: .* [Ww]rite"):
        resolve_uri(uri)


@pytest.mark.parametrize(
    "uri",
    [
        "https://ann:hunter2@127.0.0.1/mlflow",
        "https://hunter2@127.0.0.1",
        "postgresql://ann:a@b/hunter2@127.0.0.1/runs",
        "postgresql://ann:hunter2%40@127.0.0.1/runs",
        "postgresql://127.0.0.1/runs?user=ann&password=hunter2",
        "http://127.0.0.1?token=hunter2",
    ],
)
def test_no_form_of_a_uri_holds_its_secret(uri):
    resolved = resolve_uri(uri)
    for text in (
        str(resolved),
        resolved.command("sync"),
        resolved.redact_secrets(f"cannot reach {uri}: sorry"),
    ):
        assert "hunter2" not in text
        assert "127.0.0.1" in text
    assert "hunter2" not in repr(resolved)


def test_a_token_in_the_environment_is_hidden(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "hunter2")
    assert (
        resolve_uri("http://127.0.0.1").redact_secrets("bad header 'Bearer hunter2'")
        == "bad header 'Bearer ***'"
    )


def test_a_command_names_only_what_is_not_the_default():
    assert resolve_uri(None).command("sync", "my results") == "foldwise sync 'my results'"
    words = shlex.split(resolve_uri("http://127.0.0.1:1").command("ui", experiment="a; b"))
    assert words == ["foldwise", "ui", "tracking.uri=http://127.0.0.1:1", "tracking.experiment=a; b"]
