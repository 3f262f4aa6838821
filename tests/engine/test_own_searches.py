"""What an estimator that splits, searches or encodes by itself is given."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise import InputError
from foldwise.models.frames import frame_of, frame_of_new_rows
from foldwise.models.model import Preparation
from support import evaluate, study

random = np.random.RandomState(0)
GROUPS = np.arange(60) % 12
X = random.normal(size=(12, 8))[GROUPS] + random.normal(size=(60, 8)) / 100
Y = random.normal(size=12)[GROUPS]  # rows of one group give each other away, so the splitter decides alpha


def search(cv=None):
    return GridSearchCV(
        Ridge(), {"alpha": [0.01, 1000]}, cv=cv or GroupKFold(2), scoring="neg_mean_squared_error"
    )


def messages(code, datasets, models, **config):
    [evaluation] = study(datasets=datasets, models=models, **config).evaluations
    return [notice["message"] for notice in evaluation.record.notices if notice["code"] == code]


def test_an_own_group_splitter_gets_the_groups():
    models = {"own": search(), "piped": make_pipeline(StandardScaler(), search()), "blind": search(3)}
    results = evaluate({"d": (X, Y, GROUPS)}, models, workers=1)
    expected = np.empty(60)
    for train, test in results.splits("d"):
        expected[test] = search().fit(X[train], Y[train], groups=GROUPS[train]).predict(X[test])
    found = {name: results.predictions("d", name).sort_values("row").y_pred for name in models}
    np.testing.assert_allclose(found["own"], expected)
    assert not np.allclose(found["blind"], expected) and (results.fits.status == "ok").all()
    [warning] = [n["message"] for n in results.datasets["d"].notices if n["code"] == "own_cross_validation"]
    assert warning.startswith("Model 'blind'")


def test_an_own_group_splitter_without_groups_is_refused():
    with pytest.raises(InputError, match="GroupKFold needs groups, and 'd' has none"):
        study(datasets=[{"name": "d", "in_memory": (X, Y)}], models={"own": search()})


def test_column_parameters_in_an_own_grid_get_a_warning_where_encoding_moves_columns():
    own = GridSearchCV(HistGradientBoostingRegressor(), {"monotonic_cst": [None, [0, 1]]})
    frame = pd.DataFrame({"kind": list("abc") * 20, "x": X[:, 0]})
    [warning] = messages("column_positions", [{"name": "d", "in_memory": (frame, Y)}], {"own": own})
    assert "its own search tries monotonic_cst" in warning
    assert not messages("column_positions", [{"name": "d", "in_memory": (X[:, :2], Y)}], {"own": own})


@pytest.mark.parametrize("resampling", [[], 0])
def test_an_entry_with_no_splits_is_refused(resampling):
    with pytest.raises(InputError, match="resampling"):
        study(datasets=[{"name": "d", "in_memory": (X, Y), "resampling": resampling}], models=["ridge"])


@pytest.mark.parametrize("dtype", [str, "datetime64[s]"])
def test_marks_for_missing_dates_hold_in_raw_columns(dtype):
    seen = pd.Series(["1900-01-01", *pd.date_range("2024-01-01", periods=59).astype(str)]).astype(dtype)
    frame = pd.DataFrame({"seen": seen, "y": Y})
    entry = {"name": "d", "in_memory": frame, "target": "y", "missing": {"seen": ["1900-01-01"]}}
    dataset = study(datasets=[entry], models=["ridge"]).evaluations[0].dataset
    raw = Preparation(encode="none")
    new = frame_of_new_rows(frame, dataset.columns, ["seen"], raw, {})
    for given in (frame_of(dataset, np.arange(60), raw), new):
        assert pd.isna(given.seen[0]) and given.seen[1:].equals(seen[1:])
