import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldwise
from foldwise.cli.main import main
from foldwise.errors import InputError
from support import evaluate


def visits(rows, seed):
    random = np.random.default_rng(seed)
    age, ward = random.normal(60, 9, rows).round(1), random.choice(["east", "north", "west"], rows)
    ill = (age - 60) / 3 + 2 * (ward == "west") + random.logistic(size=rows) > 0
    chol = np.where(random.random(rows) < 0.15, 0, random.integers(150, 300, rows))
    columns = {"visit": [f"{row:04}" for row in range(rows)], "age": age, "chol": chol, "ward": ward}
    return pd.DataFrame(columns | {"outcome": np.where(ill, "ill", "well")})


KNOWN, NEW = visits(120, 0), visits(25, 1).drop(columns="outcome")
ENTRY = {"target": "outcome", "id": "visit", "positive": "ill", "missing": {"chol": [0]}}


def plain_pipeline(rows):
    numbers = make_pipeline(SimpleImputer(missing_values=0, strategy="median"), StandardScaler())
    columns = make_column_transformer((numbers, ["age", "chol"]), (OneHotEncoder(), ["ward"]))
    return make_pipeline(columns, LogisticRegression(max_iter=1000)).fit(rows, rows.outcome)


def run(folder, models, **entry):
    KNOWN.to_csv(folder / "known.csv", index=False, sep=";", decimal=",")
    entry = {"path": folder / "known.csv", **ENTRY, **entry}
    return evaluate([entry], models, None if "test_path" in entry else 3, out=folder / "study", cache=False)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return run(tmp_path_factory.mktemp("study"), ["dummy", "logistic"]).folder


def predict(study, rows, *settings, **saved):
    rows.to_csv("new.csv", index=False, **saved)
    return main(["predict", str(study), "new.csv", *settings])


@pytest.mark.parametrize("saved", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}])
def test_predict_gives_the_plain_pipelines_predictions_with_the_recommended_model(study, saved, capsys):
    plain = plain_pipeline(KNOWN)

    assert predict(study, NEW[NEW.columns[::-1]].assign(note="x"), **saved) == 0

    written = pd.read_csv("predictions.csv", dtype={"visit": str})
    assert list(written) == ["visit", "prediction", "proba_ill", "proba_well"]
    assert written.visit.tolist() == NEW.visit.tolist()
    assert written.prediction.tolist() == plain.predict(NEW).tolist()
    assert written.iloc[:, 2:].to_numpy() == pytest.approx(plain.predict_proba(NEW), abs=1e-9)
    assert capsys.readouterr() == (
        "Fitted logistic, the recommended model, on all 120 rows of known.\n"
        "Predicted 25 rows: predictions.csv\n",
        "",
    )


def test_unseen_levels_are_counted_and_text_stays_text(study, capsys):
    assert predict(study, NEW.assign(ward=["W"] * 3 + ["west"] * 22, visit="=1+1")) == 0

    said = " ".join(capsys.readouterr().err.split())
    assert "In 3 of 25 new rows, 'ward' has a value that the model never saw: 'W'" in said
    assert set(pd.read_csv("predictions.csv").visit) == {"'=1+1"}


@pytest.mark.parametrize(
    ("rows", "settings", "expected"),
    [
        (NEW.drop(columns=["age", "ward"]), [], "lacks 2 columns that the model needs: 'age' and 'ward'"),
        (NEW.assign(age="old"), [], "new.csv, line 2"),
        (NEW, ["model=logistc"], "Did you mean 'logistic'"),
        (NEW, ["out=new.csv"], "would overwrite"),
        (NEW, ["refit=train"], "each row is tested in turn"),
    ],
)
def test_what_cannot_be_predicted_is_refused(study, rows, settings, expected, capsys):
    assert predict(study, rows, *settings) == 2

    assert expected in capsys.readouterr().err and not Path("predictions.csv").exists()


@pytest.mark.parametrize("model", ["logistic", "raw"])
def test_numbers_in_another_unit_are_named_and_decimal_settles_them(model, capsys):
    amounts = np.linspace(0.5, 5, 60).round(2)
    known = pd.DataFrame({"dose": amounts, "outcome": np.where(amounts > 3, "ill", "well")})
    known.to_csv("known.csv", sep=";", decimal=",", index=False)
    models = {"logistic": {"decide": 0.4}, "raw": {"preset": "boosting", "encode": "none", "decide": 0.4}}
    evaluate(["known.csv"], {model: models[model]}, 3, target="outcome", out="doses")

    def predicted(text, *settings):
        Path("new.csv").write_text(f"dose;note\n{text};a\n")
        capsys.readouterr()
        assert main(["predict", "doses", "new.csv", *settings]) == 0
        said = capsys.readouterr()
        assert "reaches 0.4." in said.out
        return pd.read_csv("predictions.csv").prediction[0], " ".join(said.err.split())

    assert predicted("1,250") == predicted("1.250", "decimal=point") == ("well", "")
    assert predicted("9,5") == ("ill", "")
    assert "'dose' is 1250, and was 0.5 to 5." in predicted("1.250")[1]
    assert "'dose' is 0.004, and was" in predicted("0,004")[1]


def test_columns_without_a_header_keep_their_meaning_when_the_target_is_absent(capsys):
    known = KNOWN[["outcome", "age", "chol"]].assign(spare=KNOWN.chol % 7)
    known.to_csv("known.csv", index=False, header=False)
    folder = evaluate([{"path": "known.csv", "target": "1", "drop": ["4"]}], ["logistic"]).folder
    assert predict(folder, known, header=False) == 0
    expected = Path("predictions.csv").read_text()

    assert predict(folder, known.drop(columns="outcome"), header=False) == 0
    assert Path("predictions.csv").read_text() == expected
    assert "taken to be the target, '1'" in " ".join(capsys.readouterr().err.split())

    assert predict(folder, known[["age", "chol"]], "columns=[2,3]", header=False) == 0
    assert Path("predictions.csv").read_text() == expected
    assert predict(folder, known.reset_index(), header=False) == 2
    assert "5 columns, where the training file has 4" in " ".join(capsys.readouterr().err.split())


def test_the_coefficients_have_names_and_a_class(study):
    plain, model = plain_pipeline(KNOWN), foldwise.load(study).fit()

    assert model.feature_names == ["age", "chol", "ward=east", "ward=north", "ward=west"]
    assert model.classes == ["ill", "well"]
    assert model.estimator.coef_ == pytest.approx(plain[-1].coef_, abs=1e-9)


def test_a_test_set_is_learned_from_unless_refit_is_train_and_changed_data_are_refused(tmp_path):
    test = visits(40, 2).assign(visit=lambda rows: "t" + rows.visit).replace({"ward": {"east": "south"}})
    test.to_csv("test.csv", index=False)
    results = foldwise.load(run(tmp_path, ["logistic"], test_path="test.csv").folder)

    on_all, on_train = results.fit(), results.fit(refit="train")

    assert on_all.trained_on.startswith("all 160 rows (the 40 test rows too")
    assert on_train.trained_on == "the 120 training rows"
    assert on_all.estimator.coef_ == pytest.approx(plain_pipeline(pd.concat([KNOWN, test]))[-1].coef_)
    with pytest.warns(UserWarning, match="never saw: 'south'"):
        again = on_train.predict_proba(test)["ill"]
    assert again.to_numpy() == pytest.approx(results.predictions("known", "logistic").proba_ill, abs=1e-12)

    test.assign(age=test.age + 1).to_csv("test.csv", index=False)
    with pytest.raises(InputError, match="have changed since the study"):
        results.fit()


def test_data_from_python_are_known_to_the_results_of_evaluate_alone():
    X, y = KNOWN[["chol", "age"]].astype(float), KNOWN.outcome
    steps = {"select": {"_target_": "sklearn.feature_selection.SelectKBest", "k": 1}}
    results = evaluate((X, y), {"logistic": {"steps": steps, "decide": 0.2}}, positive="ill")

    model = results.fit()

    assert model.feature_names == ["age"]
    assert ((model.predict(X) == "ill") == (model.predict_proba(X)["ill"] >= 0.2)).all()
    with pytest.raises(InputError, match="was given from Python"):
        pickle.loads(pickle.dumps(results)).fit()


def test_only_the_data_set_that_is_asked_for_must_be_at_hand(tmp_path):
    for name in "ab":
        KNOWN.to_csv(f"{name}.csv", index=False)
    entries = [{"path": "a.csv", **ENTRY}, {"path": "b.csv", "target": "age", "id": "visit"}]
    results = foldwise.load(evaluate(entries, ["dummy"]).folder)
    Path("a.csv").unlink()

    assert results.fit("b").predict(KNOWN) == pytest.approx(KNOWN.age.mean())
    with pytest.raises(InputError, match="dataset=NAME: a and b"):
        results.fit()
