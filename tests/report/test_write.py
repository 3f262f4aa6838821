import json
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge

from foldwise.cli.commands.report import main
from foldwise.comparison.compare import compare_table
from foldwise.errors import InputError
from foldwise.report.write import write_table_report
from foldwise.score_tables.table import ScoreTable
from report_support import classes_data, composed, figures_of, fit_study, values_data, visible_text, written


@pytest.fixture
def results(tmp_path):
    return fit_study(tmp_path / "study", {"d": classes_data(weights=[0.8])}, labels=["well", "ill"])


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_run_leaves_the_tables_and_the_headline_figure(results):
    folder = written(results)
    assert names_in(folder / "figures") == {"intervals-d.svg", "captions.md"}
    assert {"scores-accuracy.tex", "scores-accuracy.md", "scores-accuracy.csv", "methods.tex"} < names_in(
        folder / "tables"
    )
    assert "Rebuilt" not in (folder / "report.html").read_text()


@pytest.mark.slow
def test_a_run_does_not_import_matplotlib(results):
    script = (
        "import sys; from foldwise.cli.commands.report import main;"
        "main([sys.argv[1], 'formats=svg']); sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, str(results.folder)], timeout=300).returncode == 0


def test_the_command_writes_every_figure_in_the_formats_asked_for(results):
    assert main([str(results.folder), "formats=pdf,png"]) == 0
    expected = {f"{name}.{kind}" for name in figures_of(composed(results)) for kind in ("pdf", "png")}
    assert len(expected) > 10
    assert names_in(results.folder / "figures") == expected | {"captions.md"}


def test_by_default_a_small_study_gets_every_figure_as_svg_and_pdf(tmp_path):
    results = fit_study(tmp_path / "study", {"d": values_data()}, {"linear": LinearRegression()})
    main(["study"])
    expected = {f"{name}.{kind}" for name in figures_of(composed(results)) for kind in ("pdf", "svg")}
    assert names_in(results.folder / "figures") == expected | {"captions.md"}


def test_by_default_a_large_study_gets_only_its_overall_figures_as_pdf_and_is_told(tmp_path, capsys):
    datasets = {f"d{seed}": values_data(seed, 20) for seed in range(27)}
    results = fit_study(tmp_path / "study", datasets, {"linear": LinearRegression(), "ridge": Ridge()})
    main(["study"])
    assert len(list(results.folder.glob("figures/*.svg"))) == 27 * 3 + 2
    assert {path.stem for path in results.folder.glob("figures/*.pdf")} == {"critical_difference", "nemenyi"}
    assert "formats=pdf" in capsys.readouterr().out


def test_other_choices_change_the_report_and_the_json_but_not_the_scores(results, capsys):
    summary = (results.folder / "summary.csv").read_bytes()
    main([str(results.folder), "metric=cost", "costs={ill: {well: 10}}", "alpha=0.1", "formats=svg"])
    (comparison,) = json.loads((results.folder / "comparison.json").read_text())["comparisons"]
    analyses = json.loads((results.folder / "analysis.json").read_text())
    text = visible_text((results.folder / "report.html").read_text())
    rows = results.predictions("d", "lda")
    cost = (rows["y_true"] != rows["y_pred"]) * rows["y_true"].map({"ill": 10, "well": 1})
    assert comparison["datasets"]["d"]["values"]["lda"] == pytest.approx(cost.mean())
    assert (comparison["alpha"], analyses["costs"]["entries"][0]["ratio"]) == (0.1, 10)
    assert comparison["verdict"] in text
    assert "tuned settings and thresholds stay as fitted" in text
    assert """foldwise report study metric=cost alpha=0.1 'costs={"ill": {"well": 10.0}}'""" in text
    assert "stay as fitted" in capsys.readouterr().out
    assert (results.folder / "summary.csv").read_bytes() == summary


def test_a_rebuild_clears_its_own_stale_files_and_spares_the_users(results):
    folder = written(results, figure_formats=["svg"])
    (folder / "figures" / "mine.svg").write_text("mine")
    main([str(folder), "metric=f1", "formats=[]"])
    assert names_in(folder / "figures") == {"intervals-d.svg", "captions.md", "mine.svg"}
    assert {name for name in names_in(folder / "tables") if name.endswith(".csv") and "scores" in name} == {
        "scores-f1.csv"
    }


def test_out_leaves_the_results_as_they_are(results, tmp_path):
    before = contents(written(results))
    for metric in ("f1", "recall"):
        main([str(results.folder), f"metric={metric}", f"out={tmp_path / 'elsewhere'}", "formats=svg"])
    assert contents(results.folder) == before
    assert {"report.html", "comparison.json", "analysis.json"} < names_in(tmp_path / "elsewhere")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "takes one results folder"),
        (["study", "study"], "use foldwise compare"),
        (["study", "formats=pgn"], "Did you mean 'png'"),
        (["study", "metrc=f1"], "Did you mean 'metric'"),
        (["study", "control=ldaa"], "Did you mean 'lda'"),
        (["study", "out=."], "will not overwrite"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(results, tmp_path, arguments, message):
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        main(arguments)
    assert contents(tmp_path) == before


def test_a_folder_that_cannot_be_written_gets_a_clear_message(results):
    (results.folder / "tables").write_text("a file in the way")
    with pytest.raises(InputError, match=r"Cannot write .*tables"):
        written(results)


def test_a_table_made_elsewhere_gets_a_report_and_its_csv_reads_back(tmp_path):
    values = pd.DataFrame([[0.9, 0.8, 0.1], [0.7, 0.75, None], [1 / 3, 0.2, 0.1]], list("xyz"), list("abc"))
    table = ScoreTable("scores.csv", "score", True, values)
    comparisons = compare_table(table)
    write_table_report(table, comparisons, tmp_path)
    assert comparisons[0]["verdict"] in visible_text((tmp_path / "report.html").read_text())
    assert "critical_difference.svg" in names_in(tmp_path / "figures")
    read = pd.read_csv(tmp_path / "tables" / "scores-score.csv", index_col=0)
    pd.testing.assert_frame_equal(read, values, check_names=False)
