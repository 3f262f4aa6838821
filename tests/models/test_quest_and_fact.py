import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from sklearn.datasets import load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.tree import DecisionTreeClassifier

from foldwise.models.fact import FactClassifier
from foldwise.models.quest import QuestClassifier

IRIS = load_iris(as_frame=True)
BOTH = pytest.mark.parametrize(
    "tree", [QuestClassifier(se_rule=0, folds=3, random_state=0), FactClassifier()], ids=["quest", "fact"]
)


def test_quest_on_iris():
    tree = QuestClassifier(random_state=0).fit(IRIS.data, IRIS.target_names[IRIS.target])

    assert tree.to_text().splitlines() == [
        "petal length (cm) <= 2.09578: setosa (50, 0, 0)",
        "petal length (cm) > 2.09578",
        "|   petal width (cm) <= 1.64421: versicolor (0, 48, 4)",
        "|   petal width (cm) > 1.64421: virginica (0, 2, 46)",
    ]
    assert tree.model_size_ == 3
    assert tree.predict_proba(IRIS.data.iloc[[60]])[0] == pytest.approx([0, 48 / 52, 4 / 52])


def test_fact_on_iris():
    tree = FactClassifier(max_depth=1).fit(IRIS.data, IRIS.target)

    assert tree.to_text(IRIS.target_names).splitlines() == [
        "petal length (cm) <= 2.861: setosa (50, 0, 0)",
        "2.861 < petal length (cm) <= 4.906: versicolor (0, 48, 6)",
        "petal length (cm) > 4.906: virginica (0, 2, 44)",
    ]


@pytest.mark.parametrize(("spread", "offset"), [(0.5, 0), (1, 0), (2, 0), (2, 1e7)])
@pytest.mark.parametrize("side", [1, -1])
def test_quest_cuts_where_the_weighted_densities_cross(spread, offset, side):
    z = stats.zscore(np.random.default_rng(0).normal(size=(100, 2)), ddof=1)
    a, b = stats.zscore(z.ravel(), ddof=1), side * (3 + spread * z[:, 0])
    crossing = optimize.brentq(
        lambda x: 2 * stats.norm.pdf(x) - stats.norm.pdf(x, side * 3, spread), 0, side * 3
    )

    tree = QuestClassifier(None, max_depth=1).fit(np.r_[a, b][:, None] + offset, [0] * 200 + [1] * 100)

    assert tree.nodes_[0].rule.cuts - offset == pytest.approx([crossing], abs=1e-6)


def test_facts_branches_are_the_classes_of_lda_with_unequal_priors():
    X, y = load_wine(return_X_y=True)
    x = X[:, [6]]
    lda = LinearDiscriminantAnalysis().fit(x, y)
    grid = np.linspace(x.min(), x.max(), 300)[:, None]

    assert np.mean(FactClassifier(max_depth=1).fit(x, y).predict(grid) != lda.predict(grid)) <= 1 / 300


def test_without_signal_quest_is_not_drawn_to_many_levels_as_cart_is():
    random, picks = np.random.default_rng(0), []
    for _ in range(300):
        X, y = random.integers([2, 20], size=(200, 2)), random.integers(2, size=200)
        quest = QuestClassifier(None, max_depth=1, categorical_features=[0, 1]).fit(X, y)
        cart = DecisionTreeClassifier(max_depth=1).fit(np.c_[X[:, 0], np.eye(20)[X[:, 1]]], y)
        picks.append([quest.nodes_[0].rule.feature == 1, cart.tree_.feature[0] > 0])

    by_quest, by_cart = np.mean(picks, axis=0)

    assert 0.41 < by_quest < 0.59 and by_cart > 0.9


@BOTH
def test_classes_that_differ_only_in_spread_are_found(tree):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200, 5)), np.tile(np.arange(200) % 2, 2)
    X[:, 3] *= np.where(y[:200], 8, 1)
    X = np.vstack([X, -X])  # so that all means are equal

    tree.fit(X, y)

    assert tree.nodes_[0].rule.feature == 3 and tree.score(X, y) > 0.85


@pytest.fixture
def visits():
    random = np.random.default_rng(0)
    site = random.choice(list("abcdef"), 300, p=[0.4, 0.12, 0.12, 0.12, 0.12, 0.12])
    return pd.DataFrame({"age": random.normal(size=300), "site": site}), np.isin(site, list("ade"))


@BOTH
@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_a_category_is_split_by_subsets_and_a_gap_follows_the_commonest_level(tree, visits, dtype):
    X, y = visits
    new = pd.DataFrame({"age": 0.0, "site": ["f", "d", None, "never seen"]})

    tree.fit(X.astype({"site": dtype}), y)

    assert sorted(line.split(" (")[0] for line in tree.to_text().splitlines()) == [
        "site in {a, d, e}: True",
        "site in {b, c, f}: False",
    ]
    assert tree.predict(new.astype({"site": dtype})).tolist() == [False, True, True, True]


@BOTH
def test_an_ordered_category_is_cut_in_its_order(tree):
    stage = pd.Categorical(["low", "medium", "high"] * 20, ["low", "medium", "high"], ordered=True)

    tree.fit(pd.DataFrame({"stage": stage}), stage == "high")

    assert tree.to_text() == "stage <= medium: False (40, 0)\nstage > medium: True (0, 20)"


@BOTH
def test_a_missing_number_follows_the_mean_whatever_its_class(tree):
    x = np.r_[np.arange(40), np.arange(100, 110), [np.nan] * 6][:, None]

    tree.fit(x, [0] * 40 + [1] * 16)

    assert tree.predict_proba([[np.nan]]) == pytest.approx(tree.predict_proba([[np.nanmean(x)]]))
    assert tree.nodes_[1].counts.tolist() == [40, 6]


@BOTH
def test_renaming_levels_and_classes_changes_nothing(tree, visits):
    X, y = visits
    y = np.where(np.random.default_rng(1).random(300) < 0.1, 2, y & (X.age > -0.5))
    renamed = X.assign(site=X.site.map(dict(zip("abcdef", "zmyakx", strict=True))))
    if hasattr(tree, "se_rule"):  # the inner folds are a random draw by class
        tree = QuestClassifier(None)

    expected = tree.fit(X, y).predict_proba(X)

    assert tree.fit(renamed, 2 - y).predict_proba(renamed)[:, ::-1] == pytest.approx(expected)


def test_pruning_removes_what_noise_grows_unless_copies_cross_its_folds():
    random = np.random.default_rng(0)
    X, y = (np.repeat(part, 5, axis=0) for part in (random.normal(size=(60, 3)), random.integers(2, size=60)))
    quest = QuestClassifier(random_state=0)

    assert quest.fit(X, y).model_size_ > 10
    assert quest.fit(X, y, groups=np.arange(300) // 5).model_size_ <= 2


@BOTH
def test_inputs_that_say_nothing_give_one_leaf(tree):
    X = pd.DataFrame({"same": 0.1, "empty": np.nan, "level": ["a", "a", "b", "b"] * 5})

    assert tree.fit(X, [0, 1] * 10).to_text() == "all rows: 0 (10, 10)"


def test_a_wrong_position_of_a_category_is_refused():
    with pytest.raises(ValueError, match="Give positions from 0 to 3"):
        FactClassifier(categorical_features=[4]).fit(IRIS.data, IRIS.target)
