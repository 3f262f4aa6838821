import re

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import confusion_matrix
from sklearn.neighbors import KNeighborsClassifier

import foldwise
from foldwise.analyses.scaling import SCALING
from foldwise.comparison.compare import compare_results, compare_table
from foldwise.document.blocks import BulletList, Paragraph, Switch
from foldwise.document.text_tables import to_csv
from foldwise.document.view import study_view
from foldwise.plot.axes import Axis
from foldwise.plot.charts import labelled_point, xy_chart
from foldwise.plot.drawing import Box, Label, Line, Markers, text_width
from foldwise.plot.style import style_at
from foldwise.report.compose import comparison_html, results_html, table_report
from foldwise.report.differences import BETTER, WORSE
from foldwise.report.methods import describe_methods
from foldwise.results.stored import load_results
from foldwise.score_tables.table import ScoreTable
from foldwise.scoring.methods import statistical_tests
from report_support import (
    HOSTILE,
    PANEL,
    classes_data,
    composed,
    figures_of,
    fit_study,
    labels_of,
    tables_of,
    values_data,
    visible_text,
    written,
)


@pytest.fixture(scope="module")
def several(tmp_path_factory):
    datasets = {f"set{seed}": classes_data(seed, 2 + seed % 2) for seed in range(8)}
    return fit_study(tmp_path_factory.mktemp("several"), datasets)


def column_of(table, heading):
    position = [cell.text for cell in table.header].index(heading)
    return {row[0].text: row[position] for row in (*table.rows, *table.footer)}


def test_the_report_opens_with_the_model_to_use_and_then_the_verdict(several):
    (comparison,), (answer, verdict, *_) = compare_results(several), composed(several).answer
    assert answer.kind == "verdict" and answer.text.startswith(f"Use {comparison['best']}: ")
    assert verdict == Paragraph(comparison["verdict"])


def test_every_metrics_table_holds_the_summarys_values_and_marks_the_best(several):
    (switch,) = (block for block in composed(several).blocks() if isinstance(block, Switch))
    assert next(iter(switch.tables)) == "accuracy"
    for metric, best_of in (("accuracy", max), ("log_loss", min)):
        values = several.summary.query("metric == @metric").set_index(["dataset", "model"])["value"]
        for model in PANEL:
            for dataset in several.datasets:
                cell = column_of(switch.tables[metric], model)[dataset]
                assert cell.value == values[dataset, model]
                assert cell.bold == (abs(cell.value - best_of(values[dataset])) < 1e-12)


@pytest.mark.parametrize("metric", ["accuracy", "error"])
@pytest.mark.parametrize(("control", "model", "mark"), [("dummy", "lda", "○"), ("lda", "dummy", "●")])
def test_marks_and_the_record_follow_the_tests(several, metric, control, model, mark):
    results = load_results(several.folder, metric=metric, control=control)
    (comparison,) = compare_results(results)
    column = column_of(tables_of(composed(results))[f"scores-{metric}"], model)
    significant = {
        dataset
        for dataset, pairs in comparison["per_dataset"].items()
        for pair in pairs
        if pair["b"] == model and pair["p_holm"] <= 0.05
    }
    assert len(significant) >= 4
    assert {dataset for dataset, cell in column.items() if cell.mark == mark} == significant
    won, tied = len(significant), 8 - len(significant)
    assert column["Win/tie/loss"].text == (f"{won}/{tied}/0" if mark == "○" else f"0/{tied}/{won}")
    assert column["Mean rank"].value == comparison["mean_ranks"][model]


def test_a_difference_is_the_model_minus_the_reference(several):
    table = tables_of(composed(load_results(several.folder, control="lda", rope=0.01)))["differences-set0"]
    accuracy = several.summary.query("metric == 'accuracy' and dataset == 'set0'").set_index("model")["value"]
    difference, low, high, worse = (
        column_of(table, name)["dummy"].value for name in ("Difference", "Low", "High", "P(worse)")
    )
    assert difference == pytest.approx(accuracy["dummy"] - accuracy["lda"])
    assert low < difference < high < 0
    assert worse > 0.95


def test_the_pairwise_matrix_shows_who_won_head_to_head_not_who_ranks_better():
    # b beats a narrowly on 14 data sets; on 4 more, a is first and b is last, which gives a the better rank.
    narrow = [[0.9, 0.91 + row / 1000, *[0.5] * 5] for row in range(14)]
    upset = [[0.9, 0.899, *[0.8995] * 5]] * 4
    table = ScoreTable("t", "score", True, pd.DataFrame(narrow + upset, map(str, range(18)), list("abcdefg")))
    (comparison,) = compare_table(table)
    assert comparison["models"][:2] == ["a", "b"]
    drawing = figures_of(table_report(table, [comparison]))["pairwise"].drawing
    tiles = [
        shape for shape in drawing.shapes if isinstance(shape, Box) and shape.tooltip.startswith("a and b")
    ]
    assert [tile.colour for tile in sorted(tiles, key=lambda tile: tile.y)] == [WORSE, BETTER]


def test_a_model_has_one_colour_everywhere_whatever_ranks(several):
    styles = {
        (shape.model, shape.colour)
        for metric in ("accuracy", "log_loss")
        for figure in figures_of(composed(load_results(several.folder, metric=metric))).values()
        for shape in figure.drawing.shapes
        if isinstance(shape, Line | Markers) and shape.model is not None
    }
    assert len(styles) == len({colour for _, colour in styles}) == len(PANEL)


def test_the_confusion_matrix_has_actual_classes_down(tmp_path):
    results = fit_study(
        tmp_path, {"d": classes_data(3, 3, weights=[0.6, 0.3])}, {"lda": PANEL["lda"]}, labels="xyz"
    )
    predictions = results.predictions("d", "lda")
    shapes = figures_of(composed(results))["confusion-d"].drawing.shapes
    counts = sorted((s.y, s.x, int(s.text)) for s in shapes if isinstance(s, Label) and s.text.isdigit())
    expected = confusion_matrix(predictions["y_true"], predictions["y_pred"])
    assert not np.array_equal(expected, expected.T)
    assert [count for *_, count in counts] == expected.ravel().tolist()


@pytest.mark.parametrize(("weights", "first"), [([0.5], "roc-d"), ([0.85], "precision_recall-d")])
def test_precision_recall_comes_first_for_imbalanced_classes(tmp_path, weights, first):
    names = figures_of(composed(fit_study(tmp_path, {"d": classes_data(weights=weights)})))
    assert next(name for name in names if name in ("roc-d", "precision_recall-d")) == first
    assert {"calibration-d", "cost-d"} < set(names)


def test_regression_gets_its_own_figures_only(tmp_path):
    report = composed(
        fit_study(tmp_path, {"d": values_data()}, {"linear": LinearRegression(), "ridge": Ridge(50)})
    )
    assert set(figures_of(report)) == {"intervals-d", "predicted-d", "residuals-d"}


def test_a_grid_over_one_parameter_gets_a_curve_and_operating_points(tmp_path):
    points = {f"knn(k={k})": {"k": k} for k in (25, 1, 5)}
    models = {name: KNeighborsClassifier(point["k"]) for name, point in points.items()}
    figures = figures_of(
        composed(fit_study(tmp_path, {"d": classes_data(flip_y=0.3)}, models, points=points))
    )
    assert {"1", "5", "25", "k"} < set(labels_of(figures["grid-d-knn"].drawing))
    assert {"k=1", "k=5", "k=25"} < set(labels_of(figures["roc_points-d-knn"].drawing))


def test_a_grid_over_two_gets_a_heat_map_with_each_score_in_its_place(tmp_path):
    points = {f"knn({k}, {p})": {"n_neighbors": k, "p": p} for k in (25, 1, 5) for p in (2, 1)}
    models = {name: KNeighborsClassifier(**point) for name, point in points.items()}
    results = fit_study(tmp_path, {"d": classes_data(flip_y=0.3)}, models, points=points)
    shapes = figures_of(composed(results))["grid-d-knn"].drawing.shapes
    shown = sorted((s.y, s.x, s.text) for s in shapes if isinstance(s, Label) and s.text.startswith("0."))
    accuracy = results.summary.query("metric == 'accuracy'").set_index("model")["value"]
    assert [text for *_, text in shown] == [
        f"{accuracy[f'knn({k}, {p})']:.4f}" for k in (1, 5, 25) for p in (1, 2)
    ]


def test_failures_are_grouped_by_cause_and_stand_under_the_verdict(tmp_path):
    models = {**PANEL, "bad": LogisticRegression(C=-1), "worse": LogisticRegression(C=-1)}
    report = composed(fit_study(tmp_path, {"d": classes_data(), "e": classes_data(1)}, models))
    (alert,) = (
        block for block in report.answer if isinstance(block, BulletList) and block.title == "Failed fits"
    )
    (message,) = alert.items
    assert message.startswith("bad and worse on d and e, 20 fits: The 'C' parameter")
    assert column_of(tables_of(report)["scores-accuracy"], "bad")["d"].text == "failed"


def test_a_study_in_which_everything_failed_still_has_a_report(tmp_path):
    report = composed(fit_study(tmp_path, {"d": classes_data()}, {"bad": LogisticRegression(C=-1)}))
    assert "no model has a score" in report.answer[0].text
    assert not figures_of(report)
    assert len(tables_of(report)["failures"].rows) == 1


def test_the_methods_paragraph_cites_what_was_used_and_no_more(several, tmp_path):
    many, one = (
        composed(several).methods,
        composed(fit_study(tmp_path, {"d": classes_data()}, alpha=0.1)).methods,
    )
    assert many.startswith("We evaluated 3 models on 8 data sets, using 5-fold cross-validation.")
    assert "Demšar, 2006" in many and "Demšar" not in one
    assert "(Nadeau and Bengio, 2003)" in one and "level of 0.1," in one and "McNemar" not in one


def test_the_methods_paragraph_gives_the_version_of_each_library_of_models(tmp_path):
    results = fit_study(tmp_path, {"d": classes_data()})
    versions = {"python": "3.11", "foldwise": "1", "lightgbm": "4", "numpy": "2", "scikit-learn": "1.9"}
    results.manifest["versions"] = versions
    assert (
        "We used foldwise 1, scikit-learn 1.9 and lightgbm 4, with" in describe_methods([], results).paragraph
    )


def test_many_models_are_listed_downwards_but_the_csv_keeps_its_shape():
    values = pd.DataFrame(np.random.default_rng(0).random((3, 60)), list("xyz"), [f"m{n}" for n in range(60)])
    table = ScoreTable("t", "score", True, values)
    scores = tables_of(table_report(table, compare_table(table)))["scores-score"]
    assert len(scores.rows) == 60
    assert column_of(scores, "y")["m7"].value == values.loc["y", "m7"]
    assert [line.split(",")[0] for line in to_csv(scores).split()[1:]] == ["set", "x", "y", "z"]


@pytest.mark.parametrize("models", [1, 4, 16])
def test_no_label_is_clipped_however_long_the_names(tmp_path, models):
    names = [f"{'very_long_name_' * 6}{n}" if n % 2 else f"{'模型' * 25}{n}" for n in range(models)]
    datasets = {"d" * 90: classes_data(rows=40), "e": classes_data(1, rows=40)}
    results = fit_study(
        tmp_path, datasets, dict.fromkeys(names, PANEL["bayes"]), labels=["a" * 70, "類" * 30]
    )
    for figure in figures_of(composed(results)).values():
        drawing = figure.drawing
        for label in (shape for shape in drawing.shapes if isinstance(shape, Label)):
            length, share = (
                text_width(label.text, label.size),
                {"start": 0, "middle": 0.5, "end": 1}[label.anchor],
            )
            start = drawing.height - label.y if label.rotated else label.x
            room = drawing.height if label.rotated else drawing.width
            assert -1 <= start - share * length <= room - length + 1, (figure.name, label)


def test_a_notebook_gets_the_table_and_the_figure_without_scripts(tmp_path):
    results = fit_study(tmp_path, {"d": classes_data()}, dict.fromkeys(HOSTILE, PANEL["lda"]))
    comparisons = compare_results(results)
    for fragment in (results_html(results, comparisons, {}), comparison_html(comparisons)):
        assert "<table" in fragment and 'role="img"' in fragment
        assert "<script" not in fragment and "<img" not in fragment
        assert all(name in visible_text(fragment) for name in HOSTILE)


def test_a_model_that_is_far_off_does_not_flatten_the_others(tmp_path):
    wild = TransformedTargetRegressor(func=np.positive, inverse_func=lambda y: 1000 * y, check_inverse=False)
    models = {"linear": LinearRegression(), "ridge": Ridge(), "wild": wild}
    drawing = figures_of(composed(fit_study(tmp_path, {"d": values_data()}, models)))["predicted-d"].drawing
    linear, _, far = (np.array(shape.points) for shape in drawing.shapes if isinstance(shape, Markers))
    assert len(linear) == 80 and np.ptp(linear[:, 1]) > 150
    assert f"{80 - len(far)} beyond the axes" in labels_of(drawing)


@pytest.mark.parametrize("test", [*statistical_tests(), "none"])
def test_every_test_on_one_data_set_has_its_words(several, test):
    (comparison,) = compare_results(several)
    for alone in comparison["datasets"].values():
        alone["test"] = test
    assert ("within each data set" in describe_methods([comparison]).paragraph) == (test != "none")


def test_the_conditions_behind_the_recommendation_are_those_of_the_comparison(several):
    (comparison,), table = compare_results(several), tables_of(composed(several))["level_with_best"]
    for heading, level in {
        "Verdict": comparison["not_separated_from_best"],
        "Mean (Tukey)": comparison["tukey"]["equivalent_to_best"],
        "Rank (Nemenyi)": comparison["nemenyi"]["equivalent_to_best"],
    }.items():
        assert {model for model, cell in column_of(table, heading).items() if cell.text == "yes"} == set(
            level
        )
    assert column_of(table, "Candidate")["dummy"].text == "no"


def test_no_local_folder_reaches_the_page_or_its_tables(tmp_path):
    models = {**PANEL, "broken": LogisticRegression(C="/home/ann/w.bin")}
    results = fit_study(
        tmp_path, {"a": classes_data()}, models, manifest={"left_out": {"b": "/home/ann/b.csv"}}
    )
    (tmp_path / "study.yaml").write_text("datasets:\n- path: /home/ann/a.csv\n")
    page = (written(results) / "report.html").read_text()
    assert all(f"…/{name}" in page for name in ("w.bin", "a.csv", "b.csv"))
    assert "/home/ann" not in page + (tmp_path / "tables" / "failures.csv").read_text()


def test_a_point_in_a_crowd_keeps_its_label():
    crowd = [labelled_point(f"model {at}", 1 + at / 100, 1, style_at(at), f"model {at}") for at in range(8)]
    corners = [labelled_point("", at, at, style_at(9)) for at in (0, 2)]
    assert {point.name for point in crowd} <= set(labels_of(xy_chart(crowd + corners, Axis("x"), Axis("y"))))


def test_the_slopes_of_several_data_sets_stand_in_one_table(several):
    entries = [
        {"dataset": name, "models": {"lda": {"slope": lda}, "bayes": {"slope": bayes}}}
        for name, lda, bayes in (("a", 1.0, None), ("b", 2.0, 0.5))
    ]
    findings = {"sentences": [], "notes": [], "entries": entries}
    (table,) = SCALING.overview_blocks(study_view(several, compare_results(several)), findings)
    shown = [[cell.text for cell in row] for row in table.rows]
    assert shown == [["lda", "1.50", "1.00", "2.00"], ["bayes", "0.50", "–", "0.50"]]


def test_the_methods_paragraph_names_given_test_sets_together():
    for name, rows in (("train", 40), ("test_a", 30), ("test_b", 20)):
        X, y = classes_data(rows, rows=rows)
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(f"{name}.csv", index=False)
    datasets = {name: {"path": "train.csv", "test_path": f"test_{name}.csv", "target": "y"} for name in "ab"}
    datasets["c"] = {"path": "test_a.csv", "target": "y", "resampling": {"name": "holdout", "repeats": 8}}
    results = foldwise.evaluate(datasets, ["dummy"], quiet=True, workers=1, tracking={"enabled": False})
    paragraph = describe_methods([], results).paragraph
    assert (
        "the given test set (a and b) and 8 repeats of stratified holdout of 33.3% of the rows (c)"
        in paragraph
    )


def test_the_references_are_those_that_the_paragraph_cites(several):
    report = composed(load_results(several.folder, rope=0.01))
    cited = sorted(set(re.findall(r"\((\w+)[^()]*, (\d{4})\)", report.methods)))
    assert len(cited) == 6
    assert [re.match(r"(\w+).*?\((\d{4})\)", entry).groups() for entry in report.references] == cited
