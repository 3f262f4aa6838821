import pytest

import foldwise
from foldwise.document.blocks import BulletList
from report_support import composed, figures_of, labels_of, tables_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    models = {
        "starved": {"preset": "logistic", "estimator": {"max_iter": 1}},
        "tree": {"tune": {"max_depth": [1, 3]}},
    }
    variants = {"noise": {"labels": [0.3]}, "learning_curve": [0.5], "scaling": [200, 400, 800]}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("analyses"))
        folds, off = {"name": "kfold", "folds": 3}, {"enabled": False}
        study = foldwise.evaluate(
            ["iris"], models, folds, quiet=True, workers=1, share=False, tracking=off, **variants
        )
        return foldwise.load(study.folder.resolve())


@pytest.fixture(scope="module")
def report(results):
    return composed(results)


def records(table):
    return [
        {
            head.text: cell.text if cell.value is None else cell.value
            for head, cell in zip(table.header, row, strict=True)
        }
        for row in table.rows
    ]


def test_each_analysis_has_its_section_and_figure(report):
    titles = [section.title for section in report.sections]
    assert titles[3:-3] == ["Time and size", "Tuning", "Noise", "Learning curves", "Scaling"]
    for name in ("score_against_time", "noise-labels_30-error", "learning_curve-iris", "scaling-iris"):
        assert {"starved", "tree"} < set(labels_of(figures_of(report)[name].drawing))


def test_the_noise_table_has_the_errors_of_the_summary(results, report):
    noisy = next(name for name, record in results.datasets.items() if record.variant == "label_noise")
    error = results.summary.query("metric == 'error'").set_index(["dataset", "model"])["value"]
    shown = {
        row["Model"]: (row["Clean"], row["Noisy"])
        for row in records(tables_of(report)["noise-labels_30-error"])
    }
    assert shown == {model: (error["iris", model], error[noisy, model]) for model in results.models}


def test_each_splits_tuned_choice_is_listed(results, report):
    fits = results.fits.query("dataset == 'iris' and model == 'tree'")
    shown = [(row["Fold"], row["max_depth"]) for row in records(tables_of(report)["tuning-iris-tree"])]
    assert shown == [(fit.fold, fit.chosen["max_depth"]) for fit in fits.itertuples()]
    assert len(shown) == 3


def test_warnings_are_counted(results, report):
    (row,) = records(tables_of(report)["warnings"])
    fits = int((results.fits["model"] == "starved").sum())
    assert (row["Models"], row["Fits"]) == ("starved", fits)
    assert any(
        f"raised {fits} warnings" in item
        for block in report.answer
        if isinstance(block, BulletList)
        for item in block.items
    )


def test_the_data_are_credited(report):
    (credits,) = (
        block for block in report.blocks() if isinstance(block, BulletList) and block.title == "Credits"
    )
    assert "Fisher" in credits.items[0]
