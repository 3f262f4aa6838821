import re
import time

import pytest

from foldwise.cli.commands.datasets import main
from foldwise.errors import InputError
from registry_support import closed_address, files_in, isolate, registry_with, serving, sha256

TABLE = b"dose,ward,outcome\n1.5,a,ill\n2.5,b,well\n3.5,a,well\n"


@pytest.fixture(autouse=True)
def downloads(monkeypatch, tmp_path):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between attempts to download
    return isolate(monkeypatch, tmp_path)[1]


@pytest.fixture
def run(capsys):
    def printed(*arguments):
        assert main(list(arguments)) == 0
        return re.sub(" +", " ", capsys.readouterr().out)

    return printed


def far(address, name="far"):
    return {"name": name, "url": f"{address}/{name}.csv", "sha256": sha256(TABLE), "target": "outcome"}


def test_the_list_gives_rows_inputs_task_and_status(run, tmp_path):
    registry_with(tmp_path, {"name": "[red]mine", "path": "gone.csv"})
    printed = run("registry=mine.yaml")

    for line in [
        "iris classification 150 4 3 built in",
        "led_noise classification 2,000 4,000 24 10 built in",
        "abalone regression 4,177 8 to download",
        "bcw_noise classification 683 18 2 to download",
        "phenetylamines regression 22 628 bring your own",
        "[red]mine file missing",
        "lim2000 (16)",
    ]:
        assert line in printed


def test_the_benchmark_folder_puts_everything_at_hand(run, benchmark_data, monkeypatch):
    monkeypatch.setenv("FOLDWISE_DATA", str(benchmark_data))

    assert [line.split()[0] for line in run().splitlines() if "to download" in line] == ["phenetyl1"]
    assert "thyroid classification 3,772 3,428 21 3 at hand" in run()
    assert "sex (3 levels)" in run("show", "abalone") and "abalone.data" in run("show", "abalone")


def test_show_describes_the_data(run):
    printed = run("show", "wdbc")
    assert "benign (357) and malignant (212)" in printed and "positive malignant" in printed
    assert "569 rows, 30 inputs, 2 classes" in printed and "Wolberg" in printed


def test_show_says_what_to_supply_and_lists_a_suite(run):
    assert "put phenetylamines.csv (22 rows)" in run("show", "phenetylamines")
    assert run("show", "abe_regression").count("bring your own") == 3


def test_show_downloads_nothing_and_fetch_does(run, tmp_path, downloads):
    with serving() as server:
        server.pages["/far.csv"] = TABLE
        registry_with(tmp_path, far(server.address), suites={"mine": ["far", "iris", "phenetylamines"]})
        before = run("show", "far", "registry=mine.yaml")
        assert not server.hits
        fetched = run("fetch", "mine", "registry=mine.yaml")

    assert "to download" in before and sha256(TABLE) in before and f"{server.address}/far.csv" in before
    assert "far: at hand, 3 rows, 2 inputs, 2 classes" in fetched and "phenetylamines: left out" in fetched
    assert f"found at {files_in(downloads)[0]}" in run("show", "far", "registry=mine.yaml")


def test_fetch_gets_what_it_can_and_names_the_rest(tmp_path, downloads):
    with serving() as server:
        server.pages["/far.csv"] = TABLE
        entries = far(closed_address(), "first"), far(server.address), far(server.address, "last")
        registry_with(tmp_path, *entries)
        with pytest.raises(InputError, match=r"(?s)first\.csv.*offline.*last\.csv.*404"):
            main(["fetch", "first", "far", "last", "registry=mine.yaml"])

    assert [path.name for path in files_in(downloads)] == ["far.csv"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["fecth", "iris"], "Did you mean 'fetch'"),
        (["show"], "Name a data set or a suite"),
        (["show", "irs"], "Did you mean 'iris'"),
        (["fetch", "phenetylamines"], "no public source"),
    ],
)
def test_a_bad_command_is_refused(arguments, expected):
    with pytest.raises(InputError, match=expected):
        main(arguments)
