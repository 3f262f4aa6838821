import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as cv
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge

from foldwise import InputError
from foldwise.api import study_config
from foldwise.engine.plan import Plan
from foldwise.resampling.draw import inner_splits
from foldwise.study.build import build_study
from resampling_support import dataset_of, resolved, splits_of
from support import call, evaluate, value

RANDOM = np.random.RandomState(0)
X = RANDOM.normal(size=(40, 3))
y = X[:, 0] + RANDOM.normal(size=40)
FRAME = pd.DataFrame(X, columns=list("abc")).assign(y=y)
ROWS = np.arange(40)
PLAIN = {"ridge": {"estimator": Ridge(), "scale": "none"}, "dummy": {}}
ALPHAS = [0.01, 3.0, 30.0, 1000.0]
TUNED = {"ridge": {"estimator": Ridge(), "scale": "none", "tune": {"alpha": ALPHAS}}}


def built(resampling=None, frame=FRAME, models=PLAIN, **entry):
    datasets = {"d": {"data": frame, "target": "y", **entry}}
    return build_study(study_config({"datasets": datasets, "models": models, "resampling": resampling}))


def planned(*arguments, **entry):
    return built(*arguments, **entry).evaluations[0]


def listed(pairs):
    return [(list(train), list(test)) for train, test in pairs]


def sides(evaluation):
    return listed((split.train, split.test) for split in evaluation.splits)


def codes(evaluation):
    return {notice["code"] for notice in evaluation.record.notices}


@pytest.mark.parametrize(
    ("splitter", "repeats", "test"),
    [
        (cv.KFold(4), 1, "corrected_t"),
        (cv.RepeatedKFold(n_splits=4, n_repeats=3, random_state=1), 3, "corrected_t"),
        (cv.RepeatedKFold(n_splits=2, n_repeats=5, random_state=1), 5, "five_by_two_f"),
        (cv.ShuffleSplit(10, test_size=3, random_state=1), 10, "corrected_t"),
        (cv.TimeSeriesSplit(3), 1, "corrected_t"),
        (cv.LeaveOneOut(), 1, "corrected_t"),
    ],
)
def test_a_splitter_and_its_pairs_give_its_splits_and_the_test_that_suits_them(splitter, repeats, test):
    for given in (splitter, splitter.split(X)):
        found = planned(given)
        assert sides(found) == listed(splitter.split(X))
        assert len({split.repeat for split in found.splits}) == repeats
        traits = found.record.traits
        assert traits.test.name == test
        assert traits.time_ordered == isinstance(splitter, cv.TimeSeriesSplit)
        assert traits.pools_predictions == isinstance(splitter, cv.LeaveOneOut)


def test_scores_equal_cross_val_score_and_five_by_two_is_tested_as_such():
    splitter = cv.RepeatedKFold(n_splits=2, n_repeats=5, random_state=3)
    results = evaluate((X, y), PLAIN, splitter, workers=1)
    expected = -cv.cross_val_score(Ridge(), X, y, cv=splitter, scoring="neg_root_mean_squared_error")
    assert value(results, "ridge", "rmse") == pytest.approx(expected.mean(), rel=1e-10)
    assert results.compare().datasets["data"]["test"] == "five_by_two_f"


@pytest.mark.parametrize(("repeats", "folds"), [(5, 2), (3, 4)])
def test_splits_that_come_with_the_data_are_numbered_as_repeats_in_any_order(repeats, folds):
    pairs = list(cv.RepeatedKFold(n_splits=folds, n_repeats=repeats, random_state=0).split(X))
    by_fold = [pairs[repeat * folds + fold] for fold in range(folds) for repeat in range(repeats)]
    for given in (pairs, by_fold):
        dataset = dataset_of(y, given_splits=tuple(given))
        splits = splits_of(dataset, "auto")
        assert [(s.repeat, s.fold) for s in splits] == list(np.ndindex(repeats, folds))
        assert listed((s.train, s.test) for s in splits) == listed(pairs)
        assert (resolved(dataset, "auto").traits.test.name == "five_by_two_f") == (folds == 2)


def test_a_number_is_that_many_folds():
    assert sides(planned(4)) == sides(planned({"name": "kfold", "folds": 4}))


@pytest.mark.parametrize(
    ("resampling", "message"),
    [
        ([(ROWS[:30], [40])], "names row 40. Give positions from 0 to 39"),
        ([(ROWS[:30], [-1])], "names row -1"),
        ([(ROWS[:30], ROWS[25:])], "5 rows in both training and test"),
        ([(ROWS, [])], "has no test rows"),
        ([([], ROWS)], "has no training rows"),
        ([(ROWS[:30], [35, 35])], "lists a test row twice"),
        ([(ROWS[:30], [35.5])], "whole numbers, or a boolean mask"),
        ([(ROWS[:39] < 30, ROWS[:39] >= 30)], "mask of 39 values for 40 rows"),
        ([((ROWS < 30) * 1, [39])], "mask of 0 and 1"),
        ([{"test": "0-999999999999"}], "names row 999999999999"),
        ((ROWS[:30], ROWS[30:]), r"list of \(train, test\) pairs"),
        (iter([]), "holds no splits"),
        (cv.KFold, "splitter object"),
        (cv.GroupKFold(3), "Declare a group column"),
        (cv.LeavePOut(15), "raise limits.fits"),
        (1, "2 or more"),
    ],
)
def test_faulty_designs_are_refused(resampling, message):
    with pytest.raises(InputError, match=message):
        planned(resampling)


def test_a_splitter_gets_the_groups_and_may_not_divide_them():
    frame = FRAME.assign(site=ROWS % 5)
    expected = listed(cv.GroupKFold(5).split(X, y, frame.site))
    assert sides(planned(cv.GroupKFold(5), frame, group="site")) == expected
    with pytest.raises(InputError, match="5 groups in both training and test"):
        planned(cv.KFold(4), frame, group="site")


def test_row_numbers_and_masks_count_the_rows_that_lack_a_target():
    frame, expected = FRAME.assign(y=FRAME.y.drop([3, 35])), [(list(range(29)), list(range(29, 38)))]
    for given in ([(ROWS[:30], ROWS[30:])], [(ROWS < 30, ROWS >= 30)], cv.PredefinedSplit((ROWS >= 30) - 1)):
        assert sides(planned(given, frame)) == expected
    with pytest.raises(InputError, match="Drop the rows without a target"):
        planned(expected, frame)
    assert "rows_in_no_split" in codes(planned([(ROWS[:10], ROWS[30:])]))


@pytest.mark.parametrize("in_entry", [False, True])
@pytest.mark.parametrize(
    "given",
    [
        cv.RepeatedKFold(n_splits=3, n_repeats=2),
        cv.ShuffleSplit(3, random_state=np.random.RandomState(0)),
        [(ROWS[:20], ROWS[20:]), (ROWS[25:], ROWS[:9])],
    ],
)
def test_study_yaml_repeats_the_splits(given, in_entry, tmp_path):
    FRAME.assign(y=FRAME.y.drop([3])).to_csv(tmp_path / "d.csv", index=False)
    entry = {"path": tmp_path / "d.csv", "target": "y"} | ({"resampling": given} if in_entry else {})
    arguments = {"datasets": [entry], "models": ["dummy"], "resampling": None if in_entry else given}
    first = build_study(study_config(arguments))
    (tmp_path / "study.yaml").write_text(first.text)
    again = build_study(study_config({"experiment": tmp_path / "study.yaml"}))
    assert again.evaluations[0].record.splits_fingerprint == first.evaluations[0].record.splits_fingerprint
    assert again.text == first.text
    if not in_entry:
        assert call("plan", tmp_path / "study.yaml") == 0


def test_a_forward_splitter_follows_the_time_column_and_is_tuned_on_the_past():
    time = RANDOM.permutation(40)
    found = planned(cv.TimeSeriesSplit(2, gap=2), FRAME.assign(day=time), time="day")
    in_time = listed((time[train], time[test]) for train, test in sides(found))
    assert in_time == listed(cv.TimeSeriesSplit(2, gap=2).split(X))
    for found, time in ((found, time), (planned(cv.TimeSeriesSplit(2, gap=2)), ROWS)):  # noqa: B020
        train = found.splits[-1].train
        inner = inner_splits(None, found.resampling, found.dataset, train, y[train], 0)
        assert {time[train[s.test]].min() - time[train[s.train]].max() for s in inner} == {3}


def test_a_split_tuned_forward_is_not_cached_as_one_tuned_on_shuffled_folds():
    pairs = list(cv.TimeSeriesSplit(2).split(X))
    plans = [Plan(built(given, models=TUNED)) for given in (pairs, pairs[:1])]
    assert len({plan.cache_key(plan.fits[0]) for plan in plans}) == 2


# A role column and test_data

PARTS = np.array(["train", "valid", "train", "Test"])[ROWS % 4]


def test_a_role_column_tunes_on_valid_and_reports_on_test():
    entry = {"data": FRAME.assign(part=PARTS), "target": "y", "role_column": "part"}
    results, known = evaluate({"d": entry}, TUNED, None, workers=1), PARTS != "Test"
    folds = cv.PredefinedSplit((PARTS[known] == "valid") - 1)
    search = cv.GridSearchCV(Ridge(), {"alpha": ALPHAS}, cv=folds, scoring="neg_root_mean_squared_error")
    search.fit(X[known], y[known])
    assert list(results.fits.chosen) == [search.best_params_]
    np.testing.assert_allclose(results.predictions("d", "ridge").y_pred, search.predict(X[~known]))
    found, train = planned(None, entry["data"], role_column="part"), ROWS[known]
    [inner] = inner_splits(None, found.resampling, found.dataset, train, y[train], 0)
    assert listed([(inner.train, inner.test)]) == listed(folds.split())


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [("train", "T", "F"), ("train", True, False), ("in_train", 1, 0), ("isTest", "no", "yes")],
)
def test_a_flag_gives_one_split(name, first, last):
    found = planned(None, FRAME.assign(**{name: [first] * 30 + [last] * 10}), role_column=name)
    assert sides(found) == listed([(ROWS[:30], ROWS[30:])])
    assert [column.name for column in found.dataset.columns] == list("abc")


@pytest.mark.parametrize(
    ("parts", "entry", "message"),
    [
        (["train", "tset"] * 20, {}, "has 'tset'"),
        (["train", "test", "test", None] * 10, {}, "has no value"),
        (["train", "valid"] * 20, {}, "marks no row with a target as test"),
        (PARTS, {"fold_column": "site"}, "both fold_column and role_column"),
        (PARTS, {"group": "site"}, "1 group in both train and valid"),
    ],
)
def test_faulty_roles_are_refused(parts, entry, message):
    with pytest.raises(InputError, match=message):
        planned(None, FRAME.assign(part=parts, site=PARTS == "Test"), role_column="part", **entry)


def test_valid_rows_before_train_rows_get_a_warning():
    assert "tunes_on_future" in codes(planned(None, FRAME.assign(p=PARTS, t=ROWS), role_column="p", time="t"))


@pytest.mark.parametrize(
    "entry",
    [
        {"data": FRAME[:30], "target": "y", "test_data": FRAME.iloc[30:, ::-1]},
        {"X": X[:30], "y": y[:30], "test_data": (X[30:], list(y[30:]))},
        {"X": FRAME.iloc[:30, :3], "y": FRAME.y[:30], "test_data": (FRAME.iloc[30:, 2::-1], FRAME.y[30:])},
    ],
)
def test_test_data_is_the_given_test_set(entry):
    study = build_study(study_config({"datasets": {"d": entry}, "models": ["dummy"]}))
    [found] = study.evaluations
    assert sides(found) == listed([(ROWS[:30], ROWS[30:])])
    np.testing.assert_array_equal(np.column_stack([found.dataset.X, found.dataset.y]), FRAME)
    assert found.dataset.frame is None or found.dataset.frame.equals(FRAME.iloc[:, :3])
    assert "test_data" not in study.text


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"data": FRAME, "target": "y", "test_data": FRAME[["a", "y"]]}, "lacks the column 'b'"),
        ({"data": FRAME, "target": "y", "test_data": (X, y)}, "Give a DataFrame"),
        ({"X": X, "y": y, "test_data": (X[:, :2], y)}, "the same columns"),
        ({"X": X, "y": y[1:], "test_data": (X[1:], y)}, "They must agree"),
        ({"X": X, "y": y, "groups": ROWS, "test_data": (X, y)}, "groups is given for only one"),
        ({"path": "d.csv", "test_data": FRAME}, "test_path"),
    ],
)
def test_faulty_test_data_are_refused(entry, message):
    with pytest.raises(InputError, match=message):
        build_study(study_config({"datasets": {"d": entry}, "models": ["dummy"]}))


# Time order


class RecentMean(RegressorMixin, BaseEstimator):
    def __init__(self, window=3):
        self.window = window

    def fit(self, X, y):
        if (np.diff(y) < 0).any():
            raise ValueError("the rows are not in time order")
        self.level_ = np.mean(y[-self.window :])
        return self

    def predict(self, X):
        return np.full(len(X), self.level_)


@pytest.mark.parametrize("scheme", ["auto", {"name": "bootstrap", "replicates": 2, "estimate": "oob"}])
def test_timed_rows_reach_every_fit_in_time_order(scheme):
    frame = FRAME.assign(y=ROWS + 0.5, day=ROWS)
    orders = {"oldest": frame, "newest": frame[::-1]}
    datasets = {name: {"data": data, "target": "y", "time": "day"} for name, data in orders.items()}
    models = {"recent": {"estimator": RecentMean(), "tune": {"window": [1, 3]}}}
    results = evaluate(datasets, models, scheme, workers=1)
    assert set(results.fits.status) == {"ok"}
    assert not any(results.fits.warnings)
    if scheme == "auto":  # each window of 6 days is forecast by the day before it
        assert value(results, "recent", "mae", "newest") == value(results, "recent", "mae", "oldest") == 3.5


# Settings that cannot apply


@pytest.mark.parametrize(
    ("outer", "inner", "noted"),
    [
        ("time_series", {"name": "repeated_kfold", "repeats": 2}, True),
        ("kfold", {"name": "bootstrap", "estimate": "b632plus"}, True),
        ("kfold", {"name": "conservative_z", "halvings": 3}, True),
        ("kfold", "bootstrap", False),
    ],
)
def test_an_inner_setting_that_cannot_apply_gets_a_note(outer, inner, noted):
    models = {"ridge": TUNED["ridge"] | {"tuning": {"resampling": inner}}}
    assert ("tuning_setting" in codes(planned(outer, models=models))) == noted


def test_given_splits_as_the_inner_scheme_are_refused_before_any_fit():
    with pytest.raises(InputError, match="no splits of its own"):
        built(models={"ridge": TUNED["ridge"] | {"tuning": {"resampling": "predefined"}}})


def test_folds_for_the_study_get_a_note_where_an_entry_overrides_them():
    datasets = {"d": {"data": FRAME, "target": "y", "resampling": "holdout"}}
    for resampling, noted in ((None, False), ({"folds": 3}, True), (cv.KFold(3), True)):
        study = build_study(study_config({"datasets": datasets, "models": PLAIN, "resampling": resampling}))
        assert ("entry_setting" in codes(study.evaluations[0])) == noted


# The command line


@pytest.mark.parametrize(
    ("setting", "shown"),
    [
        ("resampling=4", "4-fold"),
        ("resampling=null", "10 x 10-fold"),
        ("role_column=part", "10 validation rows"),
    ],
)
def test_the_command_takes_a_number_null_and_a_role_column(setting, shown, tmp_path, capsys):
    FRAME.assign(part=PARTS).to_csv(tmp_path / "d.csv", index=False)
    assert (
        call("plan", tmp_path / "d.csv", "target=y", "model=dummy", setting, "engine=null", "noise=null") == 0
    )
    assert shown in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "values", "warned"),
    [("part", ["T", "F"], True), ("train", [1, 0], True), ("fold", [1, 0], False)],
)
def test_a_flag_as_the_fold_column_points_to_role_column(name, values, warned):
    notices = planned(None, FRAME.assign(**{name: values * 20}), fold_column=name).record.notices
    assert any(n["level"] == "warning" and "role_column" in n["message"] for n in notices) == warned
