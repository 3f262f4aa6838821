"""`foldwise sync` and `foldwise ui`, the latter in a real browser."""

import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from sklearn.datasets import load_breast_cancer

import foldwise
from foldwise.analyses.registry import analyse
from foldwise.cli.commands import report, sync, ui
from foldwise.comparison.compare import compare_results
from foldwise.errors import InputError
from foldwise.report.write import write_report
from foldwise.results.merge import find_results
from foldwise.tracking.search import filtered_page, find_summary, study_key_of
from foldwise.tracking.ui import serve
from tracking_support import KNN, TIMEOUT, client_of, has_ended, runs_in, wait_for, write_study

UI = "import sys; from foldwise.cli.commands.ui import main; sys.exit(main(sys.argv[1:]))"


def test_sync_delivers_every_folder_under_a_path_without_duplicates(store, tmp_path, capsys):
    write_study(tmp_path / "outputs" / "a")
    write_study(tmp_path / "outputs" / "b", models=["lda", "dummy"], name="b")
    assert sync.main(["outputs", "outputs/a"]) == 0
    assert len(runs_in(client_of(store.raw))) == 5
    assert "2 new, 1 already there" in capsys.readouterr().out
    assert len(find_results("outputs")) == 2  # no folder of artifacts passes for one


def test_sync_adds_a_rebuilt_report_once_and_keeps_the_earlier_one(store, tmp_path, capsys):
    folder = write_study(tmp_path / "outputs" / "a").folder
    sync.main([str(folder)])
    report.main([str(folder), "metric=f1", "models=[lda]", "formats=svg"])
    for said in ("1 new, 2 already there", ": 3 already there"):
        assert sync.main([str(folder)]) == 0
        assert said in capsys.readouterr().out
    client = client_of(store.raw)
    runs = runs_in(client, query="tags.kind = 'summary'")
    found = {
        name: (run.data.params["metric"], Path(client.download_artifacts(run.info.run_id, "report.html")))
        for name, run in runs.items()
    }
    assert {name: (metric, page.read_text()) for name, (metric, page) in found.items()} == {
        "study (summary)": ("accuracy", "<h1>The report</h1>"),
        "study (rebuilt summary)": ("f1", (folder / "report.html").read_text()),
    }
    rebuilt = runs["study (rebuilt summary)"].data
    assert rebuilt.params["hidden.models"] == '["knn(n_neighbors=5)"]'
    assert rebuilt.tags["mlflow.note.content"].startswith("This report leaves out these models: knn")
    key = runs["study (summary)"].data.tags["foldwise.key"]
    newest = find_summary(client, key, None)
    assert (newest.info.run_name, study_key_of(newest)) == ("study (rebuilt summary)", key)
    assert len(runs_in(client, query=f"tags.study_{key} = 'yes'")) == 4


def test_runs_hold_subgroup_scores_importance_and_the_model_to_use(store):
    rows = load_breast_cancer(as_frame=True).frame[["mean radius", "mean texture", "target"]]
    rows["site / ward"] = np.resize(["north", "../south", "x" * 300], len(rows))
    study = {"datasets": {"d": rows}, "models": ["lda", "dummy"], "resampling": "kfold", "target": "target"}
    foldwise.evaluate(**study, quiet=True, tracking={"uri": store.raw})
    results = foldwise.evaluate(
        **study, subgroups=["site / ward"], importance=True, quiet=True, tracking={"uri": store.raw}
    )
    client = client_of(store.raw)
    metrics = runs_in(client, query="tags.kind = 'model'")["d / lda"].data.metrics
    levels = results.subgroups.query("model == 'lda' and metric == 'accuracy'").set_index("level").value
    logged = {key: value for key, value in metrics.items() if key.startswith("subgroup/accuracy/")}
    assert sorted(logged.values()) == sorted(levels) and len(levels) == 3
    assert [value for key, value in logged.items() if key.endswith("/north")] == [levels["north"]]
    inputs = results.importance.query("model == 'lda'").set_index("input").value
    assert metrics["importance/accuracy/mean radius"] == inputs["mean radius"] > 0.1
    assert find_summary(client, None, None).data.tags["use"] == "lda"


def test_sync_refuses_a_folder_that_was_edited_and_delivers_the_rest(store, study, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "edited")
    (folder / "summary.csv").write_text((folder / "summary.csv").read_text().replace("0.9", "0.1"))
    with pytest.raises(InputError, match=r"summary\.csv was cut short, edited"):
        sync.main(["edited", str(study.folder)])
    assert len(runs_in(client_of(store.raw))) == 3


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        (sync, [], "name a results folder"),
        (sync, ["nowhere"], "nowhere"),
        (sync, [".", "tracking.url=x"], "Did you mean 'tracking.uri'"),
        (ui, [], "There is no MLflow store"),
        (ui, ["nowhere"], "nowhere is not a folder"),
        (ui, ["port=web"], "whole number"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing_behind(command, arguments, message, tmp_path):
    with pytest.raises(InputError, match=message):
        command.main(arguments)
    assert list(tmp_path.iterdir()) == []


def test_a_port_in_use_is_refused(store):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use"):
        serve(store, taken.getsockname()[1]).__enter__()


@contextmanager
def running_ui(*arguments):
    command = [sys.executable, "-P", "-c", UI, "port=0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, next(line.strip() for line in process.stdout if line.startswith("http"))
        finally:
            process.kill()


@contextmanager
def browser_page(server):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the path")
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=offline)
        context = browser.new_context(viewport={"width": 1600, "height": 1000})
        # MLflow's assistant would have the server look for language models on this machine.
        context.route(
            lambda url: not url.startswith(f"{server}/") or "/assistant/" in url, lambda route: route.abort()
        )
        context.set_default_timeout(TIMEOUT * 1000)
        yield context.new_page()
        browser.close()


def listed_runs(page, link, expected):
    page.goto("about:blank")
    page.goto(link)
    page.get_by_text(f"{expected} matching runs").wait_for()
    names = page.get_by_role("link", name=re.compile(r"^(iris|wine) |\(summary\)"))
    names.nth(expected - 1).wait_for()
    return set(names.all_inner_texts())


def wait_for_columns(page, expected):
    """Wait until the table's scores and settings are `expected`, from left to right."""
    page.wait_for_function(
        """expected => expected === [...document.querySelectorAll(".ag-header-cell")]
            .filter(cell => /^(metrics|params)/.test(cell.getAttribute("col-id")))
            .sort((a, b) => a.getBoundingClientRect().x - b.getBoundingClientRect().x)
            .map(cell => cell.innerText.trim()).join()""",
        arg=",".join(expected),
    )


@pytest.mark.slow
def test_the_button_that_the_command_names_keeps_the_columns_through_a_reload_and_back(deliver, study):
    deliver(study)
    columns = ["accuracy", "n_neighbors", "low/accuracy", "high/accuracy"]
    with running_ui() as (process, link), browser_page(link.partition("/#")[0]) as page:
        page.goto(link)
        wait_for_columns(page, columns)
        page.reload()  # if a later MLflow keeps the columns here, the advice can go
        page.get_by_text("3 matching runs").wait_for()
        wait_for_columns(page, [])

        page.goto(link)
        wait_for_columns(page, columns)
        [button] = re.findall(r'press "(.+?)"', process.stdout.readline())
        page.get_by_role("button", name=button).click()
        page.reload()
        wait_for_columns(page, columns)
        page.get_by_role("link", name="iris / lda").click()
        page.get_by_role("tab", name="Artifacts").wait_for()
        page.go_back()
        wait_for_columns(page, columns)


@pytest.mark.slow
def test_the_ui_lists_the_study_compares_two_runs_and_shows_the_report(deliver, study, tmp_path):
    (tmp_path / "uvicorn.py").write_text("raise SystemExit(9)")
    earlier = deliver(study)
    results = write_study(tmp_path / "wine", ["wine"], [KNN[0], KNN[8], "lda"], name="wines")
    comparisons = compare_results(results)
    write_report(results, comparisons, analyse(results, comparisons), results.folder)
    deliver(results)
    accuracy = results.summary.query("metric == 'accuracy'").set_index("model").value
    knn = [f"wine / {KNN[0]}", f"wine / {KNN[8]}"]

    with running_ui() as (process, link), browser_page(server := link.partition("/#")[0]) as page:
        assert server.startswith("http://127.0.0.1:")
        earlier_link = server + filtered_page(earlier["experiment_id"], earlier["study_key"])
        assert listed_runs(page, earlier_link, 3) == {"study (summary)", "iris / lda", f"iris / {KNN[4]}"}
        assert listed_runs(page, link, 4) == {"wines (summary)", "wine / lda", *knn}
        page.get_by_role("gridcell", name=f"{accuracy['lda']:.10f}"[:5]).first.wait_for()

        for name in knn:
            page.get_by_role("row").filter(has_text=name).get_by_role("checkbox").first.check()
        page.get_by_role("button", name="Compare", exact=True).click()
        page.get_by_text("Comparing 2 Runs").wait_for()
        axes = page.locator(".parcoords .axis-title")
        axes.first.wait_for()
        assert {"n_neighbors", "accuracy"} <= set(axes.all_text_contents())

        page.goto(link)
        page.get_by_role("link", name="wines (summary)").click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("report.html").first.click()
        page.frame_locator("iframe").get_by_text(comparisons[0]["verdict"]).first.wait_for()

        servers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT) == 130
    wait_for(lambda: all(map(has_ended, servers)))


@pytest.mark.slow
def test_the_ui_serves_postgresql_and_ends_when_its_command_is_killed(postgres, study):
    assert sync.main([str(study.folder), f"tracking.uri={postgres}"]) == 0
    with running_ui(study.folder, f"tracking.uri={postgres}") as (process, link):
        assert len(runs_in(client_of(link.partition("/#")[0]))) == 3
        servers = psutil.Process(process.pid).children(recursive=True)
        assert servers
        assert not any("postgresql" in word for server in servers for word in server.cmdline())
    wait_for(lambda: all(map(has_ended, servers)))


@pytest.mark.slow
def test_the_ui_says_how_to_deliver_a_study_that_is_not_in_the_store(store, study):
    with pytest.raises(InputError, match=re.escape(f"Deliver it with: foldwise sync {study.folder}")):
        ui.main([str(study.folder)])
