import pytest

from foldwise.cli.commands.metrics import main
from foldwise.errors import InputError
from foldwise.metrics.catalog import METRICS
from foldwise.paths import BUNDLED


def test_a_typo_gets_the_nearest_metric():
    with pytest.raises(InputError, match="Did you mean 'roc_auc'"):
        main(["rocauc"])


def test_directions():
    higher = {name for name, metric in METRICS.items() if metric.higher_is_better}
    assert higher == {
        *("accuracy", "balanced_accuracy", "precision", "recall", "f1", "mcc", "kappa", "tp", "tn"),
        *("roc_auc", "average_precision", "r2", "specificity", "npv"),
    }


def test_the_docs_name_every_metric():
    page = (BUNDLED / "docs" / "metrics.md").read_text()
    assert [name for name in METRICS if f"`{name}`" not in page] == []


def test_the_command_lists_all_metrics_or_a_tasks(capsys):
    assert main([]) == 0
    assert set(METRICS) <= set(capsys.readouterr().out.split())
    main(["regression"])
    words = capsys.readouterr().out.split()
    assert "nrmse" in words and "fit_seconds" in words and "accuracy" not in words


def test_the_command_describes_one_metric(capsys):
    main(["precision"])
    assert "Undefined when no row is predicted as that class." in capsys.readouterr().out
    with pytest.raises(InputError, match="Did you mean 'recall'"):
        main(["recal"])
