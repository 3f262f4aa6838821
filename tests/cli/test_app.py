"""The command as a whole: how it composes a config, turns sweeps into studies and reports mistakes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.svm import SVC

import foldwise
from foldwise.cli.main import main
from foldwise.config.presets import preset_names
from support import call, evaluate, fit_counts, study

QUICK = ("resampling=kfold", "resampling.folds=2")
STUDY = """
datasets: [iris, wine]
models:
  lda: {}
  knn: {grid: {n_neighbors: [1, 5]}}
resampling: {name: repeated_kfold, folds: 3, repeats: 2}
seed: 7
"""


def run(*arguments):
    assert call(*arguments, "out=run") == 0
    return foldwise.load("run")


def shown(capsys, *arguments):
    assert main([*arguments, "--cfg", "job", "--resolve"]) == 0
    return yaml.safe_load(capsys.readouterr().out)


@pytest.fixture(autouse=True)
def _study_file():
    Path("mine.yaml").write_text(STUDY)


def test_the_order_is_defaults_then_file_then_command_line(capsys):
    assert [shown(capsys, *given)["seed"] for given in ([], ["mine.yaml"], ["seed=3", "mine.yaml"])] == [
        0,
        7,
        3,
    ]
    assert shown(capsys, "mine.yaml", "resampling.folds=4")["resampling"] == {
        "name": "repeated_kfold", "folds": 4, "repeats": 2,
    }  # fmt: skip


def test_a_study_file_needs_no_header_and_its_grid_gives_models():
    results = run("mine.yaml")
    assert list(results.models) == ["lda", "knn(n_neighbors=1)", "knn(n_neighbors=5)"]
    assert results.manifest["fits"]["planned"] == 2 * 3 * 6


@pytest.mark.parametrize(
    "later",
    [("datasets=[wdbc]", "models=[tree]"), ("dataset=wdbc", "model=tree"), ("dataset=[wdbc]", "models=tree")],
)
def test_later_datasets_models_and_resampling_replace_the_earlier_whole(later):
    results = run("mine.yaml", *later, "resampling=holdout")
    assert (list(results.datasets), list(results.models)) == (["wdbc"], ["tree"])
    assert results.manifest["fits"]["planned"] == 1  # the file's `repeats: 2` is gone


def test_a_later_list_of_datasets_replaces_an_earlier_one_but_no_file(capsys):
    Path("own.csv").touch()
    assert shown(capsys, "datasets=[iris]", "own.csv", "datasets=[wine]")["datasets"] == [
        {"path": str(Path("own.csv").absolute())},
        "wine",
    ]


def test_lists_can_be_swept():
    results = run("-m", "datasets=[iris],[wine]", "models=[lda],[dummy]", *QUICK)
    assert (list(results.datasets), list(results.models)) == (["iris", "wine"], ["lda", "dummy"])


def test_a_run_says_how_it_read_the_columns_of_a_file(capsys):
    pd.DataFrame({"x": np.arange(20) % 7, "ward": list("aabb") * 5, "y": ["p", "q"] * 10}).to_csv(
        "d.csv", index=False
    )
    run("d.csv", "target=y", "model=dummy", *QUICK)
    out = capsys.readouterr().out
    assert "numeric: x" in out and "categorical: ward" in out


def test_the_singular_replaces_the_plural():
    results = run("dataset=iris", "datasets=[wine,wdbc]", "model=lda", "models=[knn,tree]", *QUICK)
    assert (list(results.datasets), list(results.models)) == (["iris"], ["lda"])


def test_a_parameter_needs_no_plus_and_may_be_interpolated():
    results = run("dataset=iris", "model=tree", "model.estimator.max_depth=${seed}", "seed=1", *QUICK)
    assert results.models["tree"].params["max_depth"] == 1
    assert results.fits.model_size.tolist() == [2, 2]


@pytest.mark.parametrize("label", [">50K", "007", "yes", "a,b", "${x}", "it's (1e3)", "\\${x"])
def test_paths_columns_and_labels_are_literal(label):
    name, random = "dä ta,${x}=1.csv", np.random.RandomState(0)
    columns = {"x": random.rand(40), "größe": [label, "7"] * 20, "a b=c": np.arange(40) // 2}
    pd.DataFrame(columns).to_csv(name, index=False)
    results = run(name, "target=größe", f"positive={label}", "group=a b=c", "model=lda", *QUICK)
    [record] = results.datasets.values()
    assert (record.target, record.positive, record.inputs) == ("größe", label, 1)

    assert call("run/study.yaml", "out=again") == 0
    assert fit_counts("again")["computed"] == 0
    assert next(iter(foldwise.load("again").datasets.values())).positive == label


def test_paths_and_code_of_a_study_file_are_found_beside_it():
    Path("project").mkdir()
    pd.DataFrame({"x": np.arange(20) % 7, "y": ["yes", "no"] * 10}).to_csv("project/d.csv", index=False)
    Path("project/beside.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\nclass Mine(GaussianNB): pass"
    )
    Path("project/s.yml").write_text(
        "datasets: [{name: v, path: d.csv, target: y, positive: yes}]\n"
        "models: {mine: {estimator: {_target_: beside.Mine, var_smoothing: 1e-3}}}"
    )
    results = run("project/s.yml", *QUICK)
    assert results.datasets["v"].positive == "yes"
    assert results.models["mine"].params == {"var_smoothing": 0.001}
    assert yaml.safe_load(Path("run/study.yaml").read_text())["python_path"] == [
        str(Path("project").absolute())
    ]


def test_a_sweep_over_data_models_and_settings_is_one_study():
    results = run("dataset=iris,wine", "-m", "model=svm_rbf,logistic", "model.estimator.C=1,10", *QUICK)
    assert list(results.models) == ["svm_rbf(C=1)", "svm_rbf(C=10)", "logistic(C=1)", "logistic(C=10)"]
    assert results.manifest["fits"]["planned"] == 16
    assert len(json.loads(Path("run/comparison.json").read_text())["comparisons"]) == 1
    assert [path.name for path in Path("outputs").iterdir()] == ["cache"]
    assert call("run/study.yaml", "out=again") == 0
    assert fit_counts("again") == {"planned": 16, "computed": 0, "cached": 16, "failed": 0}


def test_range_and_glob():
    results = run(
        "-m",
        "dataset=glob([iris,wi*])",
        "model=glob(kn*)",
        "model.estimator.n_neighbors=range(1,4,2)",
        *QUICK,
    )
    assert list(results.datasets) == ["iris", "wine"]
    assert list(results.models) == ["knn(n_neighbors=1)", "knn(n_neighbors=3)"]


def test_a_sweep_over_one_model_of_a_study_file():
    results = run("-m", "mine.yaml", "models.knn.scale=none,standard", *QUICK)
    assert len(results.models) == 5
    assert results.models["knn(n_neighbors=5, scale=none)"].preparation["scale"] == "none"


def test_a_setting_that_follows_a_swept_one_is_swept_too():
    linked = ("dataset=iris", "model=svm_rbf", "model.estimator.gamma=${model.estimator.C}", *QUICK)
    results = run("-m", *linked, "model.estimator.C=0.1,100")
    assert list(results.models) == ["svm_rbf(C=0.1, gamma=0.1)", "svm_rbf(C=100, gamma=100)"]
    assert call(*linked, "model.estimator.C=100", "out=alone") == 0
    assert fit_counts("alone")["computed"] == 0


def test_a_key_of_the_study_that_follows_a_swept_setting_gives_a_study_for_each_value():
    swept = ("model.estimator.n_neighbors=1,3", "seed=${model.estimator.n_neighbors}")
    assert call("-m", "dataset=iris", "model=knn", *swept, *QUICK, "out=run") == 0
    results = foldwise.load("run/seed=3")
    assert (results.settings.seed, list(results.models)) == (3, ["knn(n_neighbors=3)"])


@pytest.mark.parametrize(
    ("given", "key", "values"),
    [
        (
            "dataset=wine model=sklearn.ensemble.BaggingClassifier "
            "model.estimator.estimator._target_=sklearn.tree.DecisionTreeClassifier",
            "model.estimator.estimator.max_features",
            "1,13",
        ),
        ("dataset=wdbc model=logistic", "model.estimator.class_weight.malignant", "1,50"),
        ("dataset=diabetes model=svm_rbf", "model.regressor.epsilon", "1,30"),
        (
            "dataset=wine model=lda model.steps.pca._target_=sklearn.decomposition.PCA",
            "model.steps.pca.n_components",
            "2,5",
        ),
    ],
)
def test_a_job_of_a_sweep_is_the_model_that_it_is_alone(given, key, values):
    assert run("-m", *given.split(), f"{key}={values}", *QUICK).manifest["fits"]["computed"] == 4
    for value in values.split(","):
        assert call(*given.split(), f"{key}={value}", *QUICK, f"out=alone{value}") == 0
        assert fit_counts(f"alone{value}")["computed"] == 0


@pytest.mark.parametrize("key", ["estimator._target_={}", "grid={{estimator:[{}]}}"])
def test_another_estimator_does_not_inherit_the_presets_regressor(key):
    other = "sklearn.tree.ExtraTreeRegressor"
    [model] = run("dataset=diabetes", "model=forest", f"model.{key.format(other)}", *QUICK).models.values()
    assert model.estimator == {"regression": other}


def test_another_estimator_takes_the_parameters_that_were_written_and_not_the_presets():
    other = ("model.estimator._target_=sklearn.svm.NuSVC", "model.estimator.kernel=linear")
    [model] = run("dataset=iris", "model=svm_linear", *other, *QUICK).models.values()
    assert (model.params, model.preparation["scale"]) == ({"kernel": "linear"}, "standard")


def test_a_study_file_may_ask_for_a_sweep_without_the_flag():
    Path("s.yaml").write_text("{datasets: [iris], models: [lda], hydra: {mode: MULTIRUN}}")
    results = run("s.yaml", "models.lda.scale=none,minmax", *QUICK)
    assert list(results.models) == ["lda(scale=none)", "lda(scale=minmax)"]


def test_a_value_on_the_command_line_replaces_that_key_of_a_grid():
    results = run("mine.yaml", "models.knn.estimator.n_neighbors=3", *QUICK)
    assert list(results.models) == ["lda", "knn(n_neighbors=3)"]


def test_a_varied_value_reaches_a_regressor_that_has_its_own():
    results = run(
        "-m", "dataset=diabetes", "model=svm_rbf", "model.regressor.C=50", "model.estimator.C=1,99", *QUICK
    )
    assert results.summary.query("metric == 'rmse'").value.nunique() == 2


def test_a_repeated_study_takes_another_estimator():
    run("dataset=diabetes", "model=tree", *QUICK)
    other = "sklearn.tree.ExtraTreeRegressor"
    assert call("run/study.yaml", f"models.tree.estimator._target_={other}", "out=again") == 0
    assert foldwise.load("again").models["tree"].estimator == {"regression": other}


def test_a_key_of_a_grid_is_replaced_however_it_is_spelt():
    Path("s.yaml").write_text("{datasets: [iris], models: {knn: {grid: {estimator.p: [1, 2]}}}}")
    assert list(run("s.yaml", "models.knn.estimator.p=3", *QUICK).models) == ["knn(p=3)"]


def test_an_entrys_own_resampling_is_said_to_outweigh_the_studys(capsys):
    Path("s.yaml").write_text(
        "{datasets: [{name: iris, resampling: holdout}], models: [lda], resampling: kfold}"
    )
    assert call("plan", "s.yaml", "resampling.folds=4") == 0
    assert "the study's `resampling` is not used here" in capsys.readouterr().out


def test_a_study_from_python_with_an_object_over_a_preset_repeats():
    results = evaluate(["wine"], {"m": {"preset": "svm_linear", "estimator": SVC(C=3)}})
    assert call(results.folder / "study.yaml", "out=again") == 0
    assert fit_counts("again")["computed"] == 0


def test_hydras_sweep_folder_is_the_results_folder():
    assert call("-m", "dataset=iris", "model=lda,knn", *QUICK, "hydra.sweep.dir=swept") == 0
    assert list(foldwise.load("swept").models) == ["lda", "knn"]


def test_sweeping_another_key_gives_a_study_for_each_value(capsys):
    assert (
        call("-m", "dataset=iris", "model=lda,knn", "seed=1,2", "resampling=holdout,five_by_two", "out=run")
        == 0
    )
    folders = sorted(path.parent for path in Path("run").glob("*/manifest.json"))
    assert len(folders) == 4
    assert list(foldwise.load("run/seed=2,resampling=holdout").models) == ["lda", "knn"]
    closing = capsys.readouterr().out.split("side by side")[1]
    assert "seed=1,resampling=holdout" in closing and "seed=2,resampling=five_by_two" in closing


def test_defaults_fill_in_what_is_not_named():
    assert "dummy" in [model.name for model in study(datasets=["diabetes"]).models]
    assert len(study(models=["lda"]).evaluations) == 10
    assert {case.record.task for case in study(models=["ridge"]).evaluations} == {"regression"}


def test_in_a_mixed_study_each_model_runs_on_its_task():
    cases = study(datasets=["iris", "diabetes"], models=["lda", "ridge", "knn"]).evaluations
    assert [[model.name for model in case.models] for case in cases] == [["lda", "knn"], ["ridge", "knn"]]


def test_deciding_by_cost_applies_to_the_datasets_that_have_costs(capsys):
    Path("s.yaml").write_text("""
datasets: [iris, wdbc]
models: {lda: {}, careful: {preset: lda, decide: min_cost}}
costs: {malignant: {benign: 100}}
""")
    results = run("s.yaml", *QUICK)
    for dataset, same in (("iris", True), ("wdbc", False)):
        plain, careful = (results.predictions(dataset, model).y_pred for model in ("lda", "careful"))
        assert plain.equals(careful) == same
    assert "Warning (iris): No costs name these classes" in capsys.readouterr().out


def test_config_containers_reach_the_estimator_as_plain_values():
    Path("s.yaml").write_text("""
datasets: [digits]
models:
  weighted: {preset: tree, estimator: {class_weight: {0: 1, 1: 5}}}
  nested:
    estimator:
      _target_: sklearn.pipeline.Pipeline
      steps:
        - [scale, {_target_: sklearn.preprocessing.MinMaxScaler, feature_range: [-1, 1]}]
        - [select, {_target_: sklearn.feature_selection.SelectKBest,
                    score_func: {_target_: sklearn.feature_selection.f_classif, _partial_: true}}]
        - [model, {_target_: sklearn.naive_bayes.GaussianNB}]
    grid: {select__k: [5, 20]}
""")
    assert run("s.yaml", *QUICK).manifest["fits"]["computed"] == 6


def test_own_options_through_config_dir():
    for group, text in (
        ("model", "preset: tree\nestimator: {max_depth: 1}"),
        ("experiment", "datasets: [wine]"),
    ):
        Path("conf", group).mkdir(parents=True)
        Path("conf", group, "stump.yaml").write_text(text)
    results = run("--config-dir", "conf", "experiment=stump", "model=stump", *QUICK)
    assert results.fits[["dataset", "model", "model_size"]].iloc[0].tolist() == ["wine", "stump", 2]


def test_variants_for_noise_learning_curves_and_scaling():
    results = run("dataset=wine", "models=[lda,tree]", "noise.attributes=5", "noise.labels=[0.4]",
                  "learning_curve=[0.3]", "scaling=[200,400,800]", *QUICK)  # fmt: skip
    kinds = {record.variant: record for record in results.datasets.values()}
    assert kinds["noise_attributes"].inputs == 18
    noisy, clean = (results.predictions(name, "tree") for name in (kinds["label_noise"].name, "wine"))
    assert noisy.y_true.equals(clean.y_true)
    assert (noisy.y_pred != noisy.y_true).mean() > (clean.y_pred != clean.y_true).mean() + 0.1
    assert "accuracy" not in set(results.summary[results.summary.dataset == kinds["growth"].name].metric)
    assert {"noise", "learning_curves", "scaling"} <= json.loads(Path("run/analysis.json").read_text()).keys()


def test_plan_fits_nothing_and_shows_columns_sharing_and_fits(capsys):
    assert call("plan", "mine.yaml") == 0
    out = capsys.readouterr().out
    assert "alcohol" in out and "one neighbour search" in out and "36 fits: 36 to compute" in out
    assert not Path("outputs").exists()


@pytest.mark.parametrize("name", preset_names("experiment"))
def test_every_experiment_composes(name, benchmark_data):
    assert call("plan", f"experiment={name}") == 0


def test_completion(capsys, monkeypatch):
    for line, expected in (
        ("foldwise dataset=wi", "dataset=wine"),
        ("foldwise experiment=abe_t", "abe_thyroid"),
        ("foldwise plan mine.yaml seed=1 model=sv", "model=svm_rbf"),
    ):
        monkeypatch.setenv("COMP_LINE", line)
        assert main(["-sc", "query=bash"]) == 0
        assert expected in capsys.readouterr().out


def test_addresses_leave_no_password_behind(capsys):
    secret = "tracking.uri=http://me:hunter2@127.0.0.1:9/?token=hunter2"
    assert "hunter2" not in str(shown(capsys, secret))
    run("dataset=iris", "model=lda", *QUICK, secret)
    assert not any(b"hunter2" in path.read_bytes() for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sead=3", "Did you mean 'seed'?"),
        ("+sead=3", "Did you mean 'seed'?"),
        ("C=10", "model.estimator.C=10"),
        ("dataset=irsi", "Did you mean 'iris'?"),
        ("datasets=[iris,wien]", "Did you mean 'wine'?"),
        ("model=svm_rfb", "Did you mean 'svm_rbf'?"),
        ("models=[lda,forrest]", "Did you mean 'forest'?"),
        ("experiment=abe_tyroid", "Did you mean 'abe_thyroid'?"),
        ("resampling=kfolds", "Did you mean 'kfold'?"),
        ("resampling=kfold resampling.fold=3", "Did you mean 'folds'?"),
        ("model=knn model.estimator.n_neighbours=3", "Did you mean 'n_neighbors'?"),
        ("model=svm_rbf model.C=3", "estimator.C"),
        ("model=lightgbm model.estimator.n_estimator=3", "Did you mean 'n_estimators'?"),
        ("dataset=iris model.estimator.C=3", "Add model=NAME"),
        ("dataset=iris model=sklearn.svm.SCV", "Did you mean"),
        ("dataset=iris model=my_modles.Mine", "there is no module 'my_modles'"),
        ("dataset=iris metric=acuracy", "Did you mean 'accuracy'?"),
        ("dataset=iris metric=rmse", "is for regression"),
        ("dataset=diabetes model=lda", "is for classification"),
        ("dataset=iris control=lad models=[lda,knn]", "Did you mean 'lda'?"),
        ("tracking.url=x", "Did you mean 'uri'?"),
        ("seed=abc", "a whole number"),
        ("alpha=5", "between 0 and 1"),
        ("dataset=iris,wine", "Add -m"),
        ("model=svm_rbf model.estimator.C=1,10", "Add -m"),
        ("-m dataset=glob(zz*)", "no jobs"),
        ("-m dataset=iris seed=range(3,3)", "no jobs"),
        ("-m dataset=iris model=lda,svm_rbf model.estimator.C=1,2", "has no parameter 'C'"),
        ("dataset=iris seed=${nothing}", "nothing"),
        ("dataset=iris seed=(", "Cannot read seed"),
        ("dataset=iris limits.fits=10", "raise limits.fits"),
        ("dataset=wdbc costs={malignant:{bening:10}}", "Did you mean 'benign'?"),
        ("mine.yml", "Did you mean 'mine.yaml'?"),
        ("iris", "dataset=iris"),
        ("compair", "Did you mean 'compare'?"),
        ("--seed 3", "key=value"),
        ("mine.yaml target outcome", "key=value"),
        ("mine.yaml seed= ", "seed= has no value"),
        ("mine.yaml out=", "out= has no value"),
        ("models=lda knn", "lists are [a,b]"),
        ("dataset=iris plan", "The command comes first"),
        (".", "Name a data file or a study file in it"),
        ("own.csv dataset=iris", "would replace own.csv"),
        ("own.py", "model=own.MyClassifier"),
        ("target=outcome", "no data are named"),
        ("path=own.csv model=lda", "no data are named"),
        ("model=knn models.knn.estimator.n_neighbors=3", "would be lost"),
        ("model=RandomForestClassifier", "Did you mean 'forest'?"),
        ("model=my_models", "import path"),
        ("model=forest model.estimator.max_depth=None", "Write null"),
        ("model=forest model.estimator.bootstrap=no", "Write true or false"),
        ("-m model=knn model.tune.p=[1,2] model.estimator.p=1,2", "p is tuned"),
        ("model=knn model.tune.p=[1,2] model.estimator.p=1", "p is tuned"),
        ("-m model=lda model.estimator._target_=sklearn.svm.SVC,sklearn.svm.NuSVC", "whole models"),
        ("model=lda model.grid._target_=[sklearn.svm.SVC]", "estimator._target_"),
        ("model=svm_rbf model.estimator.kernel=rfb", "Did you mean 'rbf'?"),
        ("-m dataset=iris --cfg job", "do not go together"),
        ("mine.yaml experiment=default", "Several studies"),
        ("model=knn model.grid.p=[1,2] model.tune={estimator.p:[1]}", "p is tuned"),
        ("model=knn ~model.scale", "cannot remove a preset's setting"),
        ("model=svm_rbf model.preset=svm_linear", "Name svm_linear as a model"),
        ("-m models=[lda],[knn] models.knn.scale=none", "Give one list"),
        ("folds=5", "resampling.folds"),
        ("cv=5", "Did you mean 'resampling'?"),
        ("scale=standard", "model.scale"),
        ("mine.yaml cache=no", "true, false or a folder"),
    ],
)
def test_a_mistake_gets_one_message_before_any_fit(arguments, message, capsys):
    Path("own.csv").touch()
    Path("own.py").touch()
    assert call(*arguments.split()) == 2
    errors = capsys.readouterr().err
    assert message in errors
    assert errors.count("\n") == 1
    assert not Path("outputs").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modles: [lda]", "Did you mean 'models'?"),
        ("seed: 1\nseed: 2", "line 2: the key 'seed' is given twice"),
        ("models:\n\tlda: {}", "Indent with spaces"),
        ("", "is empty"),
        ("models: lda, knn", "[lda, knn]"),
        ("datasets: iris, wine", "[iris, wine]"),
        ("datasets:\n  - path: visits.csv\n  - target: outcome", "Only the first key"),
        ("models:\n  knn:\n  n_neighbors: 3", "parameters go under it"),
        ("models:\n  knn:\n  grid: {p: [1, 2]}", "Indent it under"),
        ("models: {knn: {params: {p: 1}}}", "estimator.PARAMETER"),
        ("models: {knn: {estimator: {n_neighbors:3}}}", "Write n_neighbors: 3"),
        ("models: {knn: {estimator: {n_neighbors=3}}}", "Write n_neighbors: 3"),
        ("models: {knn: {grid: {p: 'range(1,5)'}}}", "[1, 2, 4]"),
        ("models: {tree: {grid: {max_depth: [3, None]}}}", "Write null"),
        ("models: {mine: {estimator: {target: a.B}}}", "_target_"),
        ("drop: [id]", "data set's entry"),
        ("experiment: lim2000", "cannot start from another"),
        ("cache: no", "true, false or a folder"),
        ("```yaml\nseed: 1\n```", "line 1: ``` is a code fence"),
        ("models:\n\xa0\xa0lda: {}", "line 2: a no-break space"),
        ("seed: 1\nalpha:\xa00.1", "line 2: a no-break space"),
        ("hydra: 3", "Hydra's settings"),
        ("python_path: [3]", "a list of folders"),
        ("models: {knn: {grid: {n_neighbors: '1,3'}}}", "brackets"),
        ("models: {m: {_target_: sklearn.svm.SVC}}", "belongs under `estimator`"),
        ("models: {knn: {estimator: {weights: '${'}}}", "write \\${"),
        ("a: " + "[" * 5000 + "]" * 5000, "limits.yaml_depth"),
        (
            "\n".join(["a0: &a0 [1]", *(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]" for i in range(12))]),
            "limits.expanded_values",
        ),
    ],
    ids=lambda text: text[:24],
)
def test_a_faulty_study_file(text, message, capsys):
    Path("s.yaml").write_text(text)
    assert call("s.yaml") == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "searched"),
    [
        (["model=svm_rbf", "model.tune=auto", "model.space={C:[1,2]}"], {"C": [1, 2]}),
        (["-m", "model=svm_rbf,logistic", "model.tune=auto", "model.space={C:[1,2]}"], {"C": [1, 2]}),
        (["model=logistic", "model.tune=auto", "model.space.C={uniform:[1,2]}"], {"C": {"uniform": [1, 2]}}),
        (["ranged.yaml", "models.svm_rbf.tune.C=[1,2]"], {"C": [1, 2], "gamma": [0.1]}),
    ],
)
def test_values_to_search_replace_the_earlier_ones(words, searched):
    Path("ranged.yaml").write_text("models: {svm_rbf: {tune: {C: {loguniform: [1, 9]}, gamma: [0.1]}}}")
    results = run(*words, "dataset=iris", "resampling=holdout", "tuning.draws=2")
    assert all(model.tune == searched for model in results.models.values())
